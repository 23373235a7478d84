"""What every export goes through."""

from contextlib import suppress
from dataclasses import replace

from schedlab.core.diagnostics import Diagnostic, info
from schedlab.core.errors import ExportRefused, InputError, quoted, suggestion
from schedlab.core.hints import Hint, Option
from schedlab.core.location import in_option
from schedlab.curriculum.model import Rules
from schedlab.design.model import Design
from schedlab.design.origin import Origin
from schedlab.design.pins import pins_for
from schedlab.frameworks import registry
from schedlab.frameworks.adapter import Format, Target
from schedlab.frameworks.detection import format_of
from schedlab.frameworks.export import Export, ExportOptions
from schedlab.frameworks.importing import origin_format
from schedlab.frameworks.source import Source
from schedlab.schedules.clocks import MissingFigure
from schedlab.sources.shell.detection import is_shell

_DEFAULTS = ExportOptions()


def home_target(design: Design) -> str:
    """The target that takes the design back to where it came from. Without an origin, its lessons' rules decide."""
    format = origin_format(design)
    if format is None and design.curriculum and design.curriculum.is_for_gymnasium:
        return "sb3" if design.schedules else "gymnasium"
    return format.home_target(design) if format else next(iter(registry.targets()))


def _meant_for(design: Design) -> Target | None:
    return None if design.origin or design.source else registry.targets().get((design.trainer or "").lower())


def fitting_target(design: Design) -> str:
    """Where it came from; or else its `trainer`; or else the target for its clock, if it has no lessons."""
    if target := _meant_for(design):
        return target.name
    has_lessons = design.curriculum and design.curriculum.parameters
    if design.origin or design.source or has_lessons or not design.schedules:
        return home_target(design)
    clock = design.schedules[design.schedule_name()].clock
    return next((name for name, target in registry.targets().items() if clock in target.suits), home_target(design))


def fitting_rules(design: Design) -> Rules:
    """For lessons that are added to a design: Gymnasium's, if its trainer takes Gymnasium environments."""
    is_gymnasium = (design.origin or design.trainer) and fitting_target(design).startswith(("sb3", "rllib"))
    return "gymnasium" if is_gymnasium else "mlagents"


def pinned_grid(design: Design) -> dict[str, Design]:
    """The design with each pinned variant of its main schedule in the place of that, by label."""
    name = design.schedule_name()
    return {label: design.with_schedule(name, variant) for label, variant in pins_for(design, name).items()}


def target_named(to: str) -> Target:
    targets = registry.targets()
    if to.lower() not in targets:
        raise InputError(in_option("to"), f"There is no target {quoted(to)}.", suggestion(to, targets))
    return targets[to.lower()]


def default_target(design: Design, into: Source | None = None) -> str:
    """That of the file to go into, or else of the file that the design came from."""
    if into is not None and not (design.origin and design.origin.text == _as_origin(into, design.origin).text):
        fitting = _targets_into(_format_of_into(design, into))
        if origin_format(design) and home_target(design) in fitting:
            return home_target(design)
        if fitting:
            return fitting[0]
    if origin_format(design) is None and design.trainer:
        return design.trainer
    if origin_format(design) is None and not (design.curriculum and design.curriculum.is_for_gymnasium):
        what = "The design came from no trainer's file, so there is none to go back to."
        raise InputError(in_option("to"), what, f"Name a target. {suggestion('', registry.targets())}")
    return home_target(design)


def _format_of_into(design: Design, into: Source) -> Format | None:
    try:
        return format_of(into)
    except InputError:
        if not (design.origin and design.origin.arguments and is_shell(into.name, into.text)):
            raise
        what = f"The design is that of {design.origin.name}, so an edit cannot go into this launch script."
        raise ExportRefused(into.name, what, Hint("Get its command with ", Option("flags", True), ".")) from None


def _targets_into(format: Format | None) -> list[str]:
    return [name for name, target in registry.targets().items() if format and format.name in target.formats]


def export_design(design: Design, to: str, options: ExportOptions = _DEFAULTS) -> Export:
    target = target_named(to)
    prepared = _prepared(design, target, options)
    format = _format_to_go_into(design, prepared.into, target)
    source = prepared.into or (Source.from_origin(design.origin) if design.origin else Source("", ""))
    try:
        with source.locating_errors():
            export = target.write(design, prepared)
    except MissingFigure as error:
        raise ExportRefused(error.location, error.what, error.hint) from None
    export = replace(export, diagnostics=tuple(map(source.located, export.diagnostics)))
    of_encoding = prepared.into.diagnostics if prepared.into else []
    findings = _findings_in(export, format, options.variant)
    export = replace(export, file_warnings=tuple(each for each in findings if each.severity == "warning"))
    errors = [each for each in findings if each.severity == "error"]
    return export.noting(*_unheeded(target, options), *of_encoding, *errors)


def _prepared(design: Design, target: Target, options: ExportOptions) -> ExportOptions:
    """The options as a target's writer gets them."""
    if options.grid and "grid" not in target.heeds:
        searching = " or ".join(name for name, other in registry.targets().items() if "grid" in other.heeds)
        hint = f"Export several to {searching}, as a grid search."
        raise ExportRefused(in_option("to"), f"{target.label} takes one design.", hint)
    home = origin_format(design)
    if (meant := _meant_for(design)) and meant.formats:
        home = registry.formats()[meant.formats[0]]
    into = _as_origin(options.into, design.origin) if options.into and design.origin else options.into
    return replace(options, into=into, own=_own_options(target, options), origin_roles=home.roles if home else {})


def _as_origin(into: Source, origin: Origin) -> Source:
    """The design's own file with its fixes in it, if `into` is that file as it was opened, or one that it loads."""
    if origin.is_from(into.text):
        return replace(into, text=origin.text)
    if any(file.text == into.text for file in (*origin.files, *origin.opened)):
        return replace(Source.from_origin(origin), project=into.project)
    return into


def _findings_in(export: Export, format: Format | None, variant: str | None) -> list[Diagnostic]:
    """The mistakes in the exported file. `format` is that of the file which it went into, if any."""
    source = export.after or Source(export.file_name, export.text)
    # A config may have been converted on its way, and a new one has the mistakes of the file that lent its settings.
    if format is None or format.syntax == "yaml":
        format = _config_format(source)
    elif not export.is_edit:
        return []
    if format is None:
        return []
    # An edit of a grid's point renames its variant.
    for chosen in dict.fromkeys([variant or source.read_with.variant, None]):
        with suppress(InputError):
            return [source.located(replace(each, fix=None)) for each in format.lint(source, chosen)]
    return []


def _config_format(source: Source) -> Format | None:
    """None for generated code, which is not read again only to be checked."""
    if not source.name.endswith(".py"):
        with suppress(InputError):
            return format_of(source)
    return None


def _format_to_go_into(design: Design, into: Source | None, target: Target) -> Format | None:
    """The format of `into`, which must be one of the target's."""
    if into is None:
        return None
    is_origin = design.origin is not None and design.origin.text == into.text
    format = (origin_format(design) if is_origin else None) or _format_of_into(design, into)
    if format is not None and format.name in target.formats:
        return format
    fitting = _targets_into(format)
    raise ExportRefused(
        into.name,
        f"This is {format.label if format else 'a design'}, and an export to {target.name} cannot go into it.",
        f"Export to {fitting[0]}, or choose another file." if fitting else "Export to a new file.",
    )


def _own_options(target: Target, options: ExportOptions) -> dict[str, str | bool | None]:
    """Those that the target has, with each choice spelt as it spells it."""
    own = {}
    for option in target.options:
        value = own[option.name] = options.own.get(option.name)
        if option.choices and value:
            known = {choice.lower(): choice for choice in option.choices}
            if str(value).lower() not in known:
                what = f"{target.label} has no {option.name} {quoted(value)}."
                raise InputError(in_option(option.name), what, suggestion(value, option.choices))
            own[option.name] = known[str(value).lower()]
    return own


def _unheeded(target: Target, options: ExportOptions) -> list[Diagnostic]:
    given = {"variant": options.variant, "tolerance": options.tolerance, "schedule": options.schedule, **options.own}
    given["resume"] = options.resume is not None
    keywords = {"schedule": "param", "resume": "from_now"}
    message = f"This option means nothing to {target.label}, and was not used."
    heeded = {*target.heeds, *(option.name for option in target.options)}
    return [
        info("option-unused", message, at=in_option(keywords.get(name, name)))
        for name, value in given.items()
        if value and name not in heeded
    ]
