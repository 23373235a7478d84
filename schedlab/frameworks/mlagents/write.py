"""A design as an ML-Agents config, with the trainer's own two schedules or with the plugin's points."""

from typing import Any

from schedlab.core.errors import ExportRefused, quoted, suggestion
from schedlab.design.model import Design
from schedlab.frameworks.export import Export, ExportOptions
from schedlab.frameworks.mlagents import legacy, schema
from schedlab.frameworks.mlagents.check import check
from schedlab.frameworks.mlagents.draft import Draft
from schedlab.frameworks.mlagents.resume import prepare_resume
from schedlab.frameworks.mlagents.write_parameters import write_parameters
from schedlab.frameworks.mlagents.write_schedules import write_behavior
from schedlab.frameworks.report import behavior_of, remarks
from schedlab.frameworks.source import Source
from schedlab.sources.yaml.emitter import dump_config

_UNITY_DEFAULT = "My Behavior"


def write(design: Design, options: ExportOptions, plugin: bool = False) -> Export:
    draft = Draft(design, options, plugin)
    targets = _target_behaviors(draft)
    groups: dict[Any, list[str]] = {}
    for name in design.schedules:
        groups.setdefault(targets[behavior_of(design, name)], []).append(name)
    behaviors = {behavior.name: behavior for behavior in draft.config.behaviors()}
    for index, (target, names) in enumerate(groups.items()):
        write_behavior(draft, behaviors[target], names, first=index == 0)
    main = behaviors.get(targets[None])
    if main and not groups and (steps := design.max_steps()) not in (None, main.max_steps):
        draft.config.section(main.name)["max_steps"] = steps
    write_parameters(draft, targets)
    flags = "--run-id=run1" if options.resume is None else prepare_resume(draft, options.resume)
    text = draft.config.text() if draft.before else dump_config(draft.config.data, *remarks(design))
    name = draft.config.source.file_name("config.yaml")
    for mistake in (legacy.check if draft.config.legacy else check)(Source(name, text)):
        if mistake.severity == "error":
            draft.report.notes.append(f"Still to mend, at {mistake.place}: {mistake.message}")
    command = f"mlagents-learn FILE {flags}"
    if draft.config.legacy:
        command += " --train"
    return Export(text, name, *draft.report.parts(), command=command, before=draft.before)


def _target_behaviors(draft: Draft) -> dict[str | None, Any]:
    """The file's behavior for each one that the design names. None stands for the first."""
    design, chosen = draft.design, draft.options.text("behavior")
    named = list(dict.fromkeys(filter(None, (behavior_of(design, name) for name in design.schedules))))
    if not named and design.curriculum:
        criteria = [lesson.completion_criteria for ls in design.curriculum.parameters.values() for lesson in ls]
        named = list(dict.fromkeys(c.behavior for c in criteria if c and c.behavior))
    listed = {behavior.label: behavior.name for behavior in draft.config.behaviors()}
    first = named[0] if named else None
    if chosen and listed and chosen not in listed and None not in listed:
        raise ExportRefused(
            draft.config.source.name, f"It has no behavior {quoted(chosen)}.", suggestion(chosen, map(str, listed))
        )
    main = chosen or first
    if listed and not chosen and main not in listed and len(named) <= 1:
        main = next(iter(listed))
        if len(listed) > 1:
            draft.report.notes.append(f"The design goes to the behavior {quoted(main)}. Name another to change that.")
    elif main is None and not listed:
        main = _UNITY_DEFAULT
        draft.report.notes.append(f"The behavior is called '{main}'. It must match Behavior Name in your scene.")
    labels: dict[str | None, str | None] = {name: name for name in named} | {None: main, first: main}
    for label in dict.fromkeys([main, *labels.values()]):
        if label not in listed and (design.schedules or not draft.before):
            _add_behavior(draft, label)
    if draft.options.text("algorithm") and listed:
        draft.report.notes.append("Each behavior in the file keeps its own trainer type.")
    return {name: listed.get(label, label) for name, label in labels.items()}


def _add_behavior(draft: Draft, name: str | None) -> None:
    section, trainer = draft.config.section(name), draft.options.text("algorithm") or "ppo"
    if not draft.config.legacy and not draft.config.data.get("default_settings"):
        sizes = {key: schema.DEFAULTS[trainer][key] for key in ("batch_size", "buffer_size")}
        section |= {"trainer_type": trainer, "hyperparameters": sizes, "max_steps": schema.MAX_STEPS}
