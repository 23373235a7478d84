"""A current ML-Agents config as a design."""

from collections.abc import Callable, Iterable
from typing import Any

from pydantic import ValidationError

from schedlab.core import limits
from schedlab.core.diagnostics import warning
from schedlab.core.errors import InputError
from schedlab.core.frozen import build
from schedlab.core.keys import Keys
from schedlab.core.location import Location
from schedlab.curriculum.model import Curriculum
from schedlab.design.model import Design
from schedlab.design.origin import Anchor
from schedlab.frameworks import lint
from schedlab.frameworks.adapter import Behaviors
from schedlab.frameworks.mlagents import schema
from schedlab.frameworks.mlagents.merged import Merged
from schedlab.frameworks.mlagents.rules import check
from schedlab.frameworks.mlagents.settings import Behavior, behaviors_of
from schedlab.frameworks.mlagents.walk import Walk
from schedlab.frameworks.source import Imported, ReadOptions, Source
from schedlab.schedules import Run, Schedule
from schedlab.sources.yaml.data import mapping

_SECTIONS = {"behaviors", "behaviours", "behavior", "behaviour"}
_RUN_SECTIONS = {"env_settings", "engine_settings", "checkpoint_settings", "torch_settings"}
_TELLING = {"trainer_type", "network_settings", "reward_signals", "time_horizon", "summary_freq", "self_play"}
_USUAL = _TELLING | {"hyperparameters", "max_steps", "trainer"}


def detect(source: Source) -> int:
    """A section of its own that holds a trainer's settings. Under a misspelt name, they must be telling ones."""
    score = 1 if len(source.data.keys() & _RUN_SECTIONS) > 1 else 0
    for key, value in source.data.items():
        name = str(key).lower()
        entries = mapping(value)
        settings = [mapping(entry).keys() for entry in entries.values()]
        if name == "default_settings":
            score += bool(entries.keys() & _USUAL)
        elif name == "environment_parameters":
            score += bool(entries)
        elif name in _SECTIONS:
            is_bare = name == "behaviors" and isinstance(value, dict | None) and not any(entries.values())
            score += is_bare or any(keys & _USUAL for keys in settings)
        else:
            score += any("trainer_type" in keys and len(keys & _USUAL) > 1 for keys in settings)
    return 2 * score


def uses_plugin(source: Source) -> bool:
    return any(behavior.trainer.endswith(schema.PLUGIN_SUFFIX) for behavior in behaviors_of(Walk(source).config()))


def behavior_facts(source: Source) -> Behaviors:
    config = Walk(source).config()
    defaults = config.get("default_settings")
    settings = {str(name): (defaults or {}) | own for name, own in config["behaviors"].items()} | {None: defaults or {}}
    # Once there are default_settings, or no behaviors at all, the trainer takes any name.
    takes_any = defaults is not None or not config["behaviors"]
    return Behaviors(
        default_max_steps=max(int(settings[None].get("max_steps", schema.MAX_STEPS)), 1) if takes_any else None,
        self_play=frozenset(name for name, own in settings.items() if own.get("self_play") is not None),
    )


def read(source: Source, options: ReadOptions) -> Imported:
    config = Walk(source).config()
    behaviors = behaviors_of(config)
    if not behaviors and not config["environment_parameters"]:
        raise InputError(source.place(()), "The config has no behavior.", "Add one under 'behaviors'.")

    def written_at(behavior: Behavior, setting: str) -> Keys:
        key = f"{setting}_points" if behavior.points(setting) else setting
        return Merged.of(config, behavior).place("hyperparameters", key)

    lessons = _lesson_anchors(source, config["environment_parameters"])
    design = design_of(source, "mlagents", behaviors, ["behaviors"], written_at, lessons)
    plugins = [
        warning(
            "plugin-unknown",
            f"{behavior.trainer} is a trainer plugin that schedlab does not know. It is drawn with the base trainer's "
            "learning rate, and the plugin may do otherwise.",
        )
        for behavior in behaviors
        if behavior.trainer not in schema.TRAINERS
    ]
    curriculum = curriculum_of(source, config["environment_parameters"])
    return Imported(design.replace(curriculum=curriculum), (*dict.fromkeys(plugins), *lint.summary(check(source))))


def _lesson_anchors(source: Source, parameters: dict[Any, Any]) -> list[Anchor]:
    return [
        source.anchor(str(name), ["environment_parameters", name, "curriculum", index, "completion_criteria"], index)
        for name, lessons in parameters.items()
        if isinstance(lessons, list)
        for index in range(len(lessons) - 1)
    ]


def design_of(
    source: Source,
    format: str,
    behaviors: list[Behavior],
    parent: Keys,
    written_at: Callable[[Behavior, str], Keys],
    lessons: Iterable[Anchor] = (),
) -> Design:
    """The first behavior's schedules have plain names, and the others' are `Behavior/setting`."""
    if (count := sum(len(behavior.settings) for behavior in behaviors)) > limits.SCHEDULES:
        what = f"Its behaviors have {count:,} schedules, and the limit is {limits.SCHEDULES}."
        raise InputError(source.name, what, "Split the file.")
    schedules: dict[str, Schedule] = {}
    anchors: list[Anchor] = []
    for index, behavior in enumerate(behaviors):
        keys = [*parent, behavior.name]
        if not 1 <= behavior.max_steps <= limits.STEPS:
            what = f"max_steps is {behavior.max_steps:.6g}, so there is no run to draw."
            raise InputError(source.place([*keys, "max_steps"]), what, f"Write 1 to {limits.STEPS:,}.")
        for setting in behavior.settings:
            name = f"{behavior.name}/{setting}" if index else setting
            anchors.append(source.anchor(name, written_at(behavior, setting)))
            try:
                schedules[name] = behavior.schedule(setting)
            except (ValidationError, ValueError):
                hint = "Check the behavior's name and this value. Points are [step, value] pairs in rising order."
                raise InputError(source.place([*keys, "hyperparameters"]), f"{setting} gives no curve.", hint) from None
    run = behaviors[0].run() if behaviors else Run()
    origin = source.origin(format, anchors=[*anchors, *lessons])
    return build(Design, {"schedules": schedules, "run": run, "origin": origin})


def curriculum_of(source: Source, parameters: dict[Any, Any]) -> Curriculum | None:
    """A parameter with a plain value or sampler has one lesson, named after it as in the trainer."""
    lessons = {
        str(name): [lesson | {"name": str(lesson.get("name", ""))} for lesson in value]
        if isinstance(value, list)
        else [{"name": str(name), "value": value}]
        for name, value in parameters.items()
    }

    def place(keys: Keys) -> Location:
        return source.place(["environment_parameters", *keys[1:2], "curriculum", *keys[2:]])

    return build(Curriculum, {"parameters": lessons}, place) if lessons else None
