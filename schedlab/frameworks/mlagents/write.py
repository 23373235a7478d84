"""A design as an ML-Agents config, with the trainer's own two schedules or with the plugin's points."""

from typing import Any

from schedlab.core.errors import ExportRefused, quoted, suggestion
from schedlab.core.hints import Hint, Option
from schedlab.design.model import Design
from schedlab.frameworks.export import Export, ExportOptions
from schedlab.frameworks.mlagents import schema
from schedlab.frameworks.mlagents.start import flags_as_it_stands, prepare_new_run, prepare_resume
from schedlab.frameworks.mlagents.write_parameters import write_parameters
from schedlab.frameworks.mlagents.write_schedules import write_behavior
from schedlab.frameworks.mlagents.writer import Writer
from schedlab.frameworks.report import behavior_of, title_and_notes
from schedlab.frameworks.write_back.draft import Draft
from schedlab.frameworks.write_back.result import as_export
from schedlab.sources.edits import edits_between
from schedlab.sources.yaml.emitter import dump_config

_UNITY_DEFAULT = "My Behavior"


def write(design: Design, options: ExportOptions, plugin: bool = False) -> Export:
    writer = Writer(design, options, plugin)
    targets = _target_behaviors(writer)
    groups: dict[Any, list[str]] = {}
    for name in design.schedules:
        groups.setdefault(targets[behavior_of(design, name)], []).append(name)
    behaviors = {behavior.name: behavior for behavior in writer.config.behaviors()}
    for index, (target, names) in enumerate(groups.items()):
        write_behavior(writer, behaviors[target], names, first=index == 0)
    main = behaviors.get(targets[None])
    if main and not groups and (steps := design.max_steps()) not in (None, main.max_steps):
        writer.config.section(main.name)["max_steps"] = steps
    write_parameters(writer, targets)
    if options.resume is not None:
        flags = prepare_resume(writer, options.resume)
    else:
        flags = prepare_new_run(writer) if options.new_run else flags_as_it_stands(writer)
    command = f"mlagents-learn FILE {flags}".strip()
    if writer.config.legacy:
        command += " --train"
    if writer.before is None:
        text = dump_config(writer.config.data, *title_and_notes(design))
        return writer.report.new_file(text, "config.yaml", command)
    draft = Draft.of(design, writer.before)
    # A legacy file that is converted is written anew.
    draft = draft.edited(edits_between(draft.path, writer.before.text, writer.config.source.text))
    return as_export(writer.report, draft.edited(writer.config.edits()), "config.yaml", command)


def _target_behaviors(writer: Writer) -> dict[str | None, Any]:
    """The file's behavior for each one that the design names. None stands for the first."""
    named = _named_behaviors(writer.design)
    listed = {behavior.label: behavior.name for behavior in writer.config.behaviors()}
    main = _main_behavior(writer, named, list(listed))
    first = named[0] if named else None
    labels: dict[str | None, str | None] = {name: name for name in named} | {None: main, first: main}
    for label in dict.fromkeys([main, *labels.values()]):
        if label not in listed and (writer.design.schedules or not writer.before):
            _add_behavior(writer, label)
    if writer.options.text("algorithm") and listed:
        writer.report.note("option-unused", "Each behavior in the file keeps its own trainer type.")
    return {name: listed.get(label, label) for name, label in labels.items()}


def _named_behaviors(design: Design) -> list[str]:
    """Those that the design's schedules name, or else its lessons."""
    named = [behavior for name in design.schedules if (behavior := behavior_of(design, name))]
    if not named and design.curriculum:
        lessons = [lesson for listed in design.curriculum.parameters.values() for lesson in listed]
        named = [end.behavior for lesson in lessons if (end := lesson.completion_criteria) and end.behavior]
    return list(dict.fromkeys(named))


def _main_behavior(writer: Writer, named: list[str], listed: list[str | None]) -> str | None:
    """Where the design's first behavior goes: to the user's choice, to its namesake, or to the file's first."""
    if chosen := writer.options.text("behavior"):
        if listed and chosen not in listed and None not in listed:
            what = f"It has no behavior {quoted(chosen)}."
            raise ExportRefused(writer.config.source.name, what, suggestion(chosen, map(str, listed)))
        return chosen
    first = named[0] if named else None
    if listed and first not in listed and len(named) <= 1:
        if len(listed) > 1:
            hint = Hint("Name another with ", Option("behavior"), ".")
            writer.report.note("behavior-chosen", f"The design goes to the behavior {quoted(listed[0])}.", hint)
        return listed[0]
    if first is None and not listed:
        message = f"The behavior is called '{_UNITY_DEFAULT}'. It must match Behavior Name in your scene."
        writer.report.warn("behavior-chosen", message, Hint("Set it with ", Option("behavior"), "."))
        return _UNITY_DEFAULT
    return first


def _add_behavior(writer: Writer, name: str | None) -> None:
    section = writer.config.section(name)
    trainer = writer.options.text("algorithm") or "ppo"
    if not writer.config.legacy and not writer.config.data.get("default_settings"):
        sizes = {key: schema.DEFAULTS[trainer][key] for key in ("batch_size", "buffer_size")}
        section |= {"trainer_type": trainer, "hyperparameters": sizes, "max_steps": schema.MAX_STEPS}
