"""A design as a script that trains RLlib; several designs as one Ray Tune grid search."""

import math
from dataclasses import dataclass, field, replace
from importlib.resources import files
from textwrap import indent
from typing import Any

from schedlab.core.errors import ExportRefused, quoted
from schedlab.core.location import in_design
from schedlab.curriculum.model import Curriculum, Lesson
from schedlab.design.model import Design
from schedlab.frameworks.export import LEFT_OUT, Export, ExportOptions
from schedlab.frameworks.report import Report, title_and_notes
from schedlab.frameworks.rllib import stops
from schedlab.frameworks.rllib.keys import CURRICULUM_CALLBACK, STACK_FLAGS
from schedlab.frameworks.rllib.python.configs import base_config
from schedlab.frameworks.rllib.settings import ALGORITHMS, ON_POLICY
from schedlab.frameworks.rllib.writer import Writer
from schedlab.frameworks.torch.write_module import partials
from schedlab.schedules import Schedule
from schedlab.schedules.fitting.fidelity import Fidelity
from schedlab.schedules.roles import role_of
from schedlab.sources.yaml.data import mapping
from schedlab.sources.yaml.emitter import comment_lines

_TRAINING = (
    "lr lr_schedule actor_lr critic_lr alpha_lr entropy_coeff entropy_coeff_schedule clip_param epsilon "
    "train_batch_size train_batch_size_per_learner minibatch_size num_epochs"
)

_TRAIN = '''def train(config, steps, report=print):
    """Train for `steps` environment steps, and report each iteration."""
    algo, done = config.build_algo(), 0
    while done < steps:
        result = algo.train()
        done = result.get("num_env_steps_sampled_lifetime") or result.get("timesteps_total", 0)
        learner = result.get("learners", {}).get("default_policy", {})
        row = {"steps": done, "return": result.get("env_runners", {}).get("episode_return_mean")}
        row |= {key: value for key, value in learner.items() if key.endswith("learning_rate")}
        report(row | {f"lesson/{name}": number for name, number in result.get("lessons", {}).items()})
    algo.stop()'''

_ONE = """if __name__ == "__main__":
    train(make_config(), TOTAL_STEPS)"""

_GRID = """def trial(point):
    make_config, steps = DESIGNS[point["design"]]
    train(make_config(), steps, tune.report)


def resources(point):
    config = DESIGNS[point["design"]][0]()
    return config.algo_class.default_resource_request(config)


if __name__ == "__main__":
    space = {"design": tune.grid_search(list(DESIGNS))}
    results = tune.Tuner(tune.with_resources(trial, resources), param_space=space).fit()
    print(results.get_dataframe().to_string())"""


def write(design: Design, options: ExportOptions) -> Export:
    script = _Script()
    report = Report(design, options)
    entries = []
    for number, (label, each) in enumerate((options.grid or {"": design}).items(), 1):
        suffix, lead = (f"_{number}", f"{label}: ") if options.grid else ("", "")
        writer = script.add(each, options, suffix)
        report.fidelity += [replace(fidelity, name=lead + fidelity.name) for fidelity in writer.report.fidelity]
        report.diagnostics += [
            replace(each, message=lead + each.message) if each.code == LEFT_OUT else each
            for each in writer.report.diagnostics
        ]
        entries.append(f"    {label!r}: (make_config{suffix}, TOTAL_STEPS{suffix}),")
    ending = [_TRAIN, _ONE]
    if options.grid:
        script.imports.add("from ray import tune")
        ending = ["\n".join(["DESIGNS = {", *entries, "}"]), _TRAIN, _GRID]
    # The docstring takes the first two lines, where a user's comment could name an encoding.
    head = ['"""Trains RLlib. Run it with Python, after: pip install "ray[rllib]" torch."""', ""]
    head += [*comments, ""] if (comments := comment_lines(*title_and_notes(design))) else []
    text = "\n\n\n".join(["\n".join([*head, *script.import_lines()]), *script.helpers, *script.parts, *ending])
    return report.new_file(text + "\n", "train_rllib.py", "python FILE")


@dataclass
class _Script:
    imports: set[str] = field(default_factory=set)
    helpers: list[str] = field(default_factory=list)
    parts: list[str] = field(default_factory=list)

    def import_lines(self) -> list[str]:
        ordered = sorted(self.imports, key=lambda line: (line.startswith("from"), line))
        outside = [line for line in ordered if line.split()[1].startswith(("ray", "torch"))]
        own = [line for line in ordered if line not in outside]
        return [*own, "", *outside] if own else outside

    def add(self, design: Design, options: ExportOptions, suffix: str) -> Writer:
        """Define `make_config` and `TOTAL_STEPS` for one design."""
        writer = Writer(design, options, base_config(design, options), alone=True)
        algorithm = writer.settings.algorithm
        if algorithm not in ALGORITHMS:
            what = f"It is for {quoted(algorithm)}, and a script is written only for {', '.join(ALGORITHMS)}."
            raise ExportRefused(design.origin.name if design.origin else "", what, "Export to rllib instead.")
        self.imports.add(f"from ray.rllib.algorithms.{algorithm.lower()} import {algorithm}Config")
        name, schedulers = self.torch_schedulers(writer)
        writer.write(skip=name)
        config = dict(mapping(writer.experiment.get("config")))
        calls = []
        constants = [f"TOTAL_STEPS{suffix} = {writer.steps:_}"]
        if name is not None:
            config |= {"lr": design.schedules[name].base}
            writer.report.fidelity.insert(0, Fidelity(name, design.schedules[name], "_torch_lr_scheduler_classes"))
            calls.append(_call("experimental", [f"_torch_lr_scheduler_classes={_listed(schedulers, '[]')}"]))
        if design.curriculum and design.curriculum.parameters and (lessons := self.lessons(writer, design.curriculum)):
            constants.append(f"CURRICULUM{suffix} = {literal(lessons)}")
            made = f"{CURRICULUM_CALLBACK}(CURRICULUM{suffix}, {design.curriculum.rules!r}, TOTAL_STEPS{suffix})"
            calls.append(_call("callbacks", [f"lambda: {made}"]))
        elif not writer.report.fidelity:
            what = f"None of the design's schedules is a setting of {algorithm}."
            raise ExportRefused(in_design("schedules"), what, "Call the main one learning_rate.")
        if not writer.steps:
            raise ExportRefused(
                in_design("curriculum.max_steps"), "The design does not say how long the run is.", "Set it."
            )
        if others := [
            key for key in mapping(writer.experiment.get("stop")) if key != stops.first_to_fire(writer.settings)
        ]:
            writer.report.leave_out(f"The other stop criteria: {', '.join(map(quoted, others))}.")
        calls = [*_config_calls(config, writer), *calls]
        body = indent("\n".join([f"{algorithm}Config()", *calls]), " " * 8)
        self.parts += ["\n".join(constants), f"def make_config{suffix}():\n    return (\n{body}\n    )"]
        return writer

    def torch_schedulers(self, writer: Writer) -> tuple[str | None, list[str]]:
        """The learning rate's name and its partials, where RLlib can run torch's own classes."""
        design = writer.design
        settings = writer.settings
        names = [name for name in writer.report.main_schedules() if role_of(name) == "learning_rate"]
        if not names or design.schedules[names[0]].live.closed_form:
            return None, []
        schedule = design.schedules[names[0]].replace(groups=None)
        if why := _obstacle(schedule, settings.algorithm, settings.old_stack):
            writer.report.note("as-knots", f"{names[0]} is given as knots, not as torch schedulers: {why}.")
            return None, []
        schedulers = partials(schedule) or []
        self.imports |= {"import torch", "from functools import partial"}
        self.imports |= {"import math"} if "math." in "".join(schedulers) else set()
        writer.report.note(
            "scheduler-clock",
            "RLlib steps torch schedulers once for each Learner update, and starts them again after a restore.",
        )
        return names[0], schedulers

    def lessons(self, writer: Writer, curriculum: Curriculum) -> dict[str, list[dict[str, Any]]]:
        report = writer.report
        if writer.settings.old_stack:
            report.leave_out("The curriculum: its callback needs the new API stack.")
            return {}
        if not self.helpers:
            package = files(__package__)
            rules = package.joinpath("lessons.py").read_text("utf-8").partition("\n\n\n")[2]
            self.helpers = [rules.strip(), package.joinpath("callback.py.txt").read_text("utf-8").strip()]
            self.imports |= {"import math", "import random", "from collections import deque", "from typing import Any"}
            self.imports |= {
                "from itertools import zip_longest",
                "from ray.rllib.callbacks.callbacks import RLlibCallback",
            }
        ends = [
            c for listed in curriculum.parameters.values() for lesson in listed if (c := lesson.completion_criteria)
        ]
        if len({end.behavior for end in ends} - {None}) > 1:
            report.leave_out("The lessons' behaviors: every lesson is judged by the return of whole episodes.")
        if any(end.require_reset for end in ends):
            report.leave_out("require_reset: a new lesson starts with each environment's next episode.")
        report.note(
            "usage",
            "The callback sets each parameter as an attribute of your environment. A lesson that ends during an "
            "iteration changes after that iteration. A checkpoint does not hold the lesson numbers.",
        )
        return {name: [lesson_data(lesson) for lesson in listed] for name, listed in curriculum.parameters.items()}


def lesson_data(lesson: Lesson) -> dict[str, Any]:
    """A lesson as `lessons.Lessons` takes it."""
    data = lesson.model_dump(mode="json", exclude_none=True)
    criteria = data.pop("completion_criteria", {})
    return data | {key: value for key, value in criteria.items() if key not in ("behavior", "require_reset")}


def _obstacle(schedule: Schedule, algorithm: str | None, old_stack: bool) -> str:
    if old_stack:
        return "the old API stack has none"
    if algorithm == "SAC":
        return "RLlib does not keep them for an algorithm with several optimizers"
    if algorithm == "APPO":
        return "APPO would step them several times for each train batch"
    if schedule.clock != "updates":
        return "RLlib steps those once an update, and this schedule has another clock"
    return "" if partials(schedule) else "RLlib only chains single schedulers"


def _config_calls(config: dict[Any, Any], writer: Writer) -> list[str]:
    """The schedules and the batch by their methods, and the user's other settings as they were."""
    calls = []
    if writer.settings.old_stack:
        calls.append(_call("api_stack", [f"{flag}=False" for flag in STACK_FLAGS]))
    if (env := config.pop("env", None)) is not None:
        calls.append(_call("environment", [literal(env)]))
    if "num_env_runners" in config:
        calls.append(_call("env_runners", [f"num_env_runners={literal(config.pop('num_env_runners'))}"]))
    keys = [key for key in _TRAINING.split() if config.get(key) is not None]
    keys = [key for key in keys if key != "epsilon" or writer.settings.algorithm not in ON_POLICY]
    training = [f"{key}={literal(config.pop(key))}" for key in keys]
    if rest := {key: value for key, value in config.items() if key not in STACK_FLAGS}:
        calls.append(_call("update_from_dict", [literal(rest)]))
    return [*calls, _call("training", training)] if training else calls


def _call(method: str, arguments: list[str]) -> str:
    return f".{method}{_listed(arguments, '()')}"


def _listed(items: list[str], brackets: str) -> str:
    line = brackets[0] + ", ".join(items) + brackets[1]
    if len(line) <= 88 and "\n" not in line:
        return line
    return "\n".join([brackets[0], *(indent(f"{item},", "    ") for item in items), brackets[1]])


def literal(value: Any) -> str:
    """Plain data as Python source. Text stays text.

    >>> print(literal({"a": [1, 2.5, float("inf")], "b": "x')"}))
    {'a': [1, 2.5, float('inf')], 'b': "x')"}
    """
    if isinstance(value, dict):
        return _listed([f"{literal(key)}: {literal(item)}" for key, item in value.items()], "{}")
    if isinstance(value, list | tuple):
        return _listed([literal(item) for item in value], "[]")
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{value}')"
    return repr(value if isinstance(value, int | float | str | None) else str(value))
