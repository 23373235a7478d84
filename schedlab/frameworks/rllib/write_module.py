"""A design as a script that trains RLlib; several designs as one Ray Tune grid search."""

import json
from dataclasses import dataclass, field, replace
from textwrap import indent
from typing import Any

from schedlab.core.errors import ExportRefused, quoted
from schedlab.core.location import in_design
from schedlab.design.model import Design
from schedlab.frameworks.export import LEFT_OUT, Export, ExportOptions
from schedlab.frameworks.gymnasium import code
from schedlab.frameworks.gymnasium import script as resumable
from schedlab.frameworks.gymnasium.stand_ins import tell_if_unfit
from schedlab.frameworks.python_literals import listed, literal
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

_ITERATION = """result = algo.train()
done = result.get("num_env_steps_sampled_lifetime") or result.get("timesteps_total", 0)
learner = result.get("learners", {}).get("default_policy", {})
row = {"steps": done, "return": result.get("env_runners", {}).get("episode_return_mean")}
row |= {key: value for key, value in learner.items() if key.endswith("learning_rate")}
report(row | {f"lesson/{name}": number for name, number in result.get("lesson", {}).items()})"""

_TRAIN = f'''def train(config, steps, report=print):
    """Train for `steps` environment steps, and report each iteration."""
    algo, done = config.build_algo(), 0
    while done < steps:
{indent(_ITERATION, " " * 8)}
    algo.stop()'''

_TRAIN_RESUMABLY = f'''def train(config, steps, report=print, checkpoint=None, stop=None):
    """Train up to `steps` environment steps, and report each iteration.

    It goes on from the folder `checkpoint` if that exists, and saves there after each iteration.
    Setting the event `stop` ends it early.
    """
    algo = config.build_algo()
    if checkpoint and checkpoint.exists():
        algo.restore_from_path(str(checkpoint))
    done = algo.curriculum_run.env_steps
    while done < steps:
{indent(_ITERATION, " " * 8)}
        if checkpoint:
            save(algo, checkpoint)
        if stop and stop.is_set():
            break
    algo.curriculum_run.save_status(stopped=True)
    algo.stop()


def save(algo, checkpoint):
    """Replace the checkpoint only with a whole one, since the process can be killed at any time."""
    new, old = checkpoint.with_name(".new"), checkpoint.with_name(".old")
    shutil.rmtree(old, ignore_errors=True)
    algo.save_to_path(str(new))
    if checkpoint.exists():
        checkpoint.rename(old)
    new.rename(checkpoint)
    shutil.rmtree(old, ignore_errors=True)'''

_ONE_RESUMABLY = """if __name__ == "__main__":
    run_dir, _ = parse_flags()
    train(make_config(run_dir), TOTAL_STEPS, checkpoint=run_dir / CHECKPOINT, stop=StopOnSignal())"""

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
    elif script.classes:
        script.imports |= {*resumable.IMPORTS, "import shutil"}
        script.constants.append('CHECKPOINT = "checkpoint"')
        ending = [_TRAIN_RESUMABLY, resumable.HELPERS, _ONE_RESUMABLY]
    if script.classes:
        script.constants.append(
            code.exported_with("rllib-python", {**options.own, **({} if options.grid else _trained(writer))})
        )
    code.tell_no_resume(report)
    # The docstring takes the first two lines, where a user's comment could name an encoding.
    head = [
        '"""Trains RLlib. Run it with Python, after: pip install "ray[rllib]" torch."""',
        "\n".join(comment_lines(*title_and_notes(design))),
        code.import_block(script.imports),
        *script.constants,
    ]
    text = "\n\n\n".join(filter(None, ["\n\n".join(filter(None, head)), script.classes, *script.parts, *ending]))
    return report.new_file(text + "\n", "train_rllib.py", "python FILE")


@dataclass
class _Script:
    imports: set[str] = field(default_factory=set)
    constants: list[str] = field(default_factory=list)
    classes: str = ""
    """The code that runs a curriculum, if any design has one."""
    parts: list[str] = field(default_factory=list)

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
            calls.append(_call("experimental", [f"_torch_lr_scheduler_classes={listed(schedulers, '[]')}"]))
        if lessons := self.lessons(writer, suffix):
            constants.append(lessons)
            calls.append(_call("callbacks", [f"lambda: {CURRICULUM_CALLBACK}(DESIGN{suffix}, run_dir)"]))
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
        self.constants += constants
        self.parts.append(f"def make_config{suffix}({'run_dir=None' if lessons else ''}):\n    return (\n{body}\n    )")
        return writer

    def torch_schedulers(self, writer: Writer) -> tuple[str | None, list[str]]:
        """The learning rate's name and its partials, where RLlib can run torch's own classes."""
        design = writer.design
        settings = writer.settings
        names = [name for name in writer.report.main_schedules() if role_of(name) == "learning_rate"]
        if not names or design.schedules[names[0]].live.closed_form:
            return None, []
        schedule = design.schedules[names[0]].first_group()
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

    def lessons(self, writer: Writer, suffix: str) -> str | None:
        """The constants that hold the design's curriculum, if it has one that the callback can run."""
        report = writer.report
        curriculum = writer.design.curriculum
        if curriculum is None or not curriculum.parameters:
            return None
        if writer.settings.old_stack:
            report.leave_out_lessons("its callback needs the new API stack")
            return None
        imports, self.classes = code.classes("rllib")
        self.imports |= imports
        tell_if_unfit(report, _trained(writer)["env"])
        if any(end.require_reset for ends in curriculum.criteria.values() for end in ends):
            report.leave_out("require_reset: a new lesson starts with each environment's next episode.")
        report.note(
            "usage",
            "The environments take up a new lesson after the iteration in which the old one ended. "
            "That iteration's later episodes count for neither.",
        )
        return code.constants(report, "rllib-python", writer.steps, suffix)


def _trained(writer: Writer) -> dict[str, object]:
    """The options that give this algorithm and this environment, whichever file lent them."""
    config = mapping(writer.experiment.get("config"))
    env = config.get("env") or writer.experiment.get("env")
    settings = json.dumps(config["env_config"], default=str) if config.get("env_config") else None
    return {"algorithm": writer.settings.algorithm, "env": env, "env_config": settings}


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
        settings = [f"env_config={literal(config.pop('env_config'))}"] if "env_config" in config else []
        calls.append(_call("environment", [literal(env), *settings]))
    if "num_env_runners" in config:
        calls.append(_call("env_runners", [f"num_env_runners={literal(config.pop('num_env_runners'))}"]))
    keys = [key for key in _TRAINING.split() if config.get(key) is not None]
    keys = [key for key in keys if key != "epsilon" or writer.settings.algorithm not in ON_POLICY]
    training = [f"{key}={literal(config.pop(key))}" for key in keys]
    if rest := {key: value for key, value in config.items() if key not in STACK_FLAGS}:
        calls.append(_call("update_from_dict", [literal(rest)]))
    return [*calls, _call("training", training)] if training else calls


def _call(method: str, arguments: list[str]) -> str:
    return f".{method}{listed(arguments, '()')}"
