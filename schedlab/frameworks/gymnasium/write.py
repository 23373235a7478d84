"""A design's curriculum as a module: a wrapper for one environment, and a callback for Stable-Baselines3."""

from schedlab.core.errors import ExportRefused
from schedlab.core.hints import Hint, Option
from schedlab.core.location import in_design
from schedlab.design.model import Design
from schedlab.frameworks.export import Export, ExportOptions
from schedlab.frameworks.gymnasium import code
from schedlab.frameworks.report import Report, title_and_notes
from schedlab.sources.yaml.emitter import comment_lines

_HEAD = '''"""A curriculum for Gymnasium environments.

One environment advances its own lessons:

    env = CurriculumWrapper(gymnasium.make(...), run_dir="runs/first")  # Add resume=True to go on with that run.

With Stable-Baselines3, the callback keeps all environments in one lesson:

    env = make_vec_env(..., n_envs=4, wrapper_class=CurriculumWrapper)
    PPO("MlpPolicy", env).learn(100_000, callback=CurriculumCallback("runs/first"))
"""'''
_OPTIONAL_IMPORT = """try:
    from stable_baselines3.common.callbacks import BaseCallback
except ImportError:  # Only CurriculumCallback needs it.
    BaseCallback = object"""


def write(design: Design, options: ExportOptions) -> Export:
    if design.curriculum is None or not design.curriculum.parameters:
        raise ExportRefused(in_design("curriculum"), "The design has no lessons.", "Add a curriculum first.")
    report = Report(design, options)
    if design.schedules:
        hint = Hint(Option("to", "sb3"), " and ", Option("to", "rllib-python"), " have both.")
        report.note("schedules-elsewhere", "This module holds the lessons. The schedules are the trainer's.", hint)
    constants = code.constants(report, "gymnasium", design.max_steps())
    imports, classes = code.classes("sb3")
    # The docstring takes the first lines, where a user's comment could name an encoding.
    head = [
        _HEAD,
        "\n".join(comment_lines(*title_and_notes(design))),
        code.import_block(imports),
        _OPTIONAL_IMPORT,
        constants + "\n" + code.exported_with("gymnasium", options.own),
    ]
    report.note(
        "usage",
        "Wrap your environment in its CurriculumWrapper. With Stable-Baselines3, also give learn() its "
        "CurriculumCallback, which keeps all environments in one lesson.",
    )
    code.tell_no_resume(report)
    text = "\n\n".join(filter(None, head)) + f"\n\n\n{classes}\n"
    return report.new_file(text, "curriculum.py")


def excerpt(export: Export) -> str:
    start = export.text.index("\nCURRICULUM = ") + 1
    return export.text[start : export.text.index("\n\n", start)]
