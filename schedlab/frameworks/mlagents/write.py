"""A design as an ML-Agents config, with the trainer's own two schedules or with the plugin's points."""

from typing import Any

from schedlab.core.errors import ExportRefused, quoted, suggestion
from schedlab.core.hints import Hint, Option
from schedlab.design.model import Design
from schedlab.frameworks.export import Export, ExportOptions
from schedlab.frameworks.mlagents import schema
from schedlab.frameworks.mlagents.resume import prepare_resume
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
    flags = "--run-id=run1" if options.resume is None else prepare_resume(writer, options.resume)
    command = f"mlagents-learn FILE {flags}"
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
    design, chosen = writer.design, writer.options.text("behavior")
    named = list(dict.fromkeys(filter(None, (behavior_of(design, name) for name in design.schedules))))
    if not named and design.curriculum:
        criteria = [lesson.completion_criteria for ls in design.curriculum.parameters.values() for lesson in ls]
        named = list(dict.fromkeys(c.behavior for c in criteria if c and c.behavior))
    listed = {behavior.label: behavior.name for behavior in writer.config.behaviors()}
    first = named[0] if named else None
    if chosen and listed and chosen not in listed and None not in listed:
        raise ExportRefused(
            writer.config.source.name, f"It has no behavior {quoted(chosen)}.", suggestion(chosen, map(str, listed))
        )
    main = chosen or first
    if listed and not chosen and main not in listed and len(named) <= 1:
        main = next(iter(listed))
        if len(listed) > 1:
            writer.report.note(
                "behavior-chosen",
                f"The design goes to the behavior {quoted(main)}.",
                Hint("Name another with ", Option("behavior"), "."),
            )
    elif main is None and not listed:
        main = _UNITY_DEFAULT
        writer.report.note(
            "behavior-chosen", f"The behavior is called '{main}'. It must match Behavior Name in your scene."
        )
    labels: dict[str | None, str | None] = {name: name for name in named} | {None: main, first: main}
    for label in dict.fromkeys([main, *labels.values()]):
        if label not in listed and (design.schedules or not writer.before):
            _add_behavior(writer, label)
    if writer.options.text("algorithm") and listed:
        writer.report.note("option-unused", "Each behavior in the file keeps its own trainer type.")
    return {name: listed.get(label, label) for name, label in labels.items()}


def _add_behavior(writer: Writer, name: str | None) -> None:
    section, trainer = writer.config.section(name), writer.options.text("algorithm") or "ppo"
    if not writer.config.legacy and not writer.config.data.get("default_settings"):
        sizes = {key: schema.DEFAULTS[trainer][key] for key in ("batch_size", "buffer_size")}
        section |= {"trainer_type": trainer, "hyperparameters": sizes, "max_steps": schema.MAX_STEPS}
