"""`export`: a design as a trainer's config. Its targets and their own flags come from the registry."""

import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from schedlab.api.sources import with_source_for_export
from schedlab.cli.log_options import AvoidLeaps, FromNow, read_logs, require_from_now
from schedlab.cli.messages import tell
from schedlab.cli.options import Assume, Out, Param, RunLength, Values, Variant, load, reading, split_arguments
from schedlab.cli.output import deliver
from schedlab.core.errors import InputError
from schedlab.core.files import read_bytes, write_atomic
from schedlab.frameworks import Export, ExportOptions, export_design, registry
from schedlab.frameworks.adapter import TargetOption
from schedlab.frameworks.exporting import default_target, home_target, target_named
from schedlab.frameworks.importing import file_source
from schedlab.frameworks.source import Source
from schedlab.overwriting import protect, protect_project, same_file
from schedlab.schedules.fitting.fidelity import Mode, Tolerance

if TYPE_CHECKING:
    from schedlab.design.model import Design
    from schedlab.logs import Trace


def export(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="A design, config or script. Several make one grid search.")
    ],
    to: Annotated[
        str | None,
        typer.Option(
            metavar="TARGET",
            help=f"One of: {', '.join(registry.targets())}. By default that of CONFIG, or the one that FILE came from.",
        ),
    ] = None,
    into: Annotated[
        Path | None,
        typer.Option(metavar="CONFIG", help="Your config, with only the changed values changed. -o CONFIG saves it."),
    ] = None,
    new: Annotated[
        bool, typer.Option("--new", help="Write a new file, with no other settings from the design's own config.")
    ] = False,
    out: Out = None,
    tolerance: Annotated[
        str | None, typer.Option(metavar="T", help="The error to allow: 0.01 or 1% is a hundredth of the peak.")
    ] = None,
    tolerance_mode: Annotated[
        Mode, typer.Option(help="T is a share of the peak, a share of the value at each step, or a plain difference.")
    ] = "peak",
    param: Param = None,
    values: Values = None,
    length: RunLength = None,
    variant: Variant = None,
    assume: Assume = True,
    run: Annotated[Path | None, typer.Option("--trace", metavar="RUN", help="The folder of the run to resume.")] = None,
    from_now: FromNow = False,
    avoid_leaps: AvoidLeaps = False,
    **own: str | bool | None,
) -> None:
    """Write a design as a trainer's config. How faithful that is goes to stderr."""
    named = None if to is None else target_named(to)
    if new and into is not None:
        raise InputError("--new", "An export cannot be a new file and go into a config.", "Leave out --new or --into.")
    require_from_now(avoid_leaps, from_now)
    if run is not None and not from_now:
        raise InputError("--trace", "An export takes a run only to resume it.", "Add --from-now.")
    files, arguments = split_arguments(files)
    # With another file to go into, the variant is that file's.
    elsewhere = into is not None and not same_file(into, files[0])
    base = None if into is None else Source.from_bytes(read_bytes(into), str(into))
    read_options = reading(values, length, None if elsewhere else variant, arguments, assume)
    designs = {str(file): load(file, read_options) for file in files}
    options = ExportOptions(
        into=base,
        new=new,
        variant=variant if elsewhere else None,
        tolerance=Tolerance.chosen(tolerance, tolerance_mode),
        schedule=param,
        grid=designs if len(designs) > 1 else {},
        own=own,
    )
    design = next(iter(designs.values()))
    design = with_source_for_export(design, named and named.name, into and file_source(into), new)
    target = named or target_named(default_target(design, base))
    if from_now:
        from schedlab.runs.resuming import export_resumed, require_one_run

        trace = require_one_run(read_logs([run], None, None, None, None) if run else None)
        result = export_resumed(design, trace, target.name, options, avoid_leaps)
    else:
        result = export_design(design, target.name, options)
    for each in designs.values():
        protect_project(out, each, result.before.text if result.before else None)
    saved, package = _save(result, out, [path for path in (*files, into, run) if path])
    lines = [*map(str, result.fidelity), *(f"note: {note}" for note in result.notes)]
    lines += [f"left out: {part}" for part in result.left_out]
    lines += [f"still wrong: {error.place}: {error.message}" for error in result.errors]
    if named is None:
        lines.insert(0, f"note: This is an export to {target.name}. --to chooses another target.")
    if target.fallback and not result.faithful:
        lines.append(f"note: {target.fallback.reason} Use --to {target.fallback.target}.")
    if result.package and out is None:
        lines.append("note: The plugin was not written. Add -o FOLDER to get it with the config.")
    if result.is_edit:
        lines.append(result.diff or result.why_unchanged)
    if result.command:
        lines += [f"run: {line}" for line in result.command_for(str(saved), str(package)).splitlines()]
    tell(lines)


def save_resumed(design: "Design", trace: "Trace", file: Path, out: Path | None) -> None:
    """The end of a command that changed a design from now on: the config that it came from, and how to resume."""
    from schedlab.runs.leaps import describe_leap, leaps_of
    from schedlab.runs.resuming import export_resumed

    if out is None:
        tell(["note: Add -o FILE to get the config, and the command that resumes the run with it."])
        return
    result = export_resumed(design, trace, home_target(design), ExportOptions())
    saved, package = _save(result, out, [file])
    told = set(map(describe_leap, leaps_of(design, trace)))
    lines = [*map(str, (each for each in result.fidelity if not each.faithful))]
    lines += [*(f"note: {note}" for note in result.notes if note not in told), *filter(None, [result.diff])]
    tell([*lines, *(f"run: {line}" for line in result.command_for(str(saved), str(package)).splitlines())])


def with_target_options(command: Callable[..., None]) -> Callable[..., None]:
    """Typer reads a command's flags off its signature, so `**own` is spelt out there."""
    by_name: dict[str, dict[str, TargetOption]] = {}
    for framework in registry.frameworks():
        for target in framework.targets:
            for option in target.options:
                by_name.setdefault(option.name, {})[framework.label] = option

    def wrapped(**arguments: Any) -> None:
        command(**arguments)

    signature = inspect.signature(command)
    stated = [parameter for parameter in signature.parameters.values() if parameter.kind != parameter.VAR_KEYWORD]
    parameters = [*stated, *(_parameter(name, uses) for name, uses in by_name.items())]
    vars(wrapped)["__signature__"] = signature.replace(parameters=parameters)
    wrapped.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    wrapped.__doc__ = command.__doc__
    return wrapped


def _parameter(name: str, uses: dict[str, TargetOption]) -> inspect.Parameter:
    """One flag for the options of that name, by framework."""
    sentences = []
    for label, option in uses.items():
        sentences.append(f"{label}: {option.help}")
        if option.choices:
            sentences.append(f"One of: {', '.join(option.choices)}.")
    flag = typer.Option(f"--{name.replace('_', '-')}", help=" ".join(sentences))
    if any(option.kind == "flag" for option in uses.values()):
        return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=False, annotation=Annotated[bool, flag])
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[str | None, flag])


def _save(result: Export, out: Path | None, inputs: list[Path]) -> tuple[Path, Path]:
    """Write the export, and give the places of its text and of its package."""
    others = [path for path in inputs if not _is_edited(path, result)]
    if out is None or not result.package:
        protect(out, others)
        deliver(result.content, out)
        return out or Path(result.file_name), Path("FOLDER")
    if out.suffix.lower() == ".zip":
        protect(out, inputs)
        write_atomic(out, result.archive())
        return Path(result.file_name), out
    whole = os.path.isdir(out) or out.suffix.lower() not in (".yaml", ".yml")
    saved, folder = (out / result.file_name, out) if whole else (out, out.parent / result.package_name)
    protect(saved, others)
    _save_package(result, folder, inputs)
    write_atomic(saved, result.content)
    return saved, folder.absolute()


def _is_edited(path: Path, result: Export) -> bool:
    if result.before is None or not os.path.isfile(path):
        return False
    return Source.from_bytes(read_bytes(path), str(path)).text == result.before.text


def _save_package(result: Export, folder: Path, inputs: list[Path]) -> None:
    for name in result.package:
        protect(folder / name, inputs)
    project = folder / "pyproject.toml"
    if os.path.isfile(project) and result.package_name.encode() not in read_bytes(project):
        raise InputError(str(project), "The plugin would replace this file.", "Choose an empty folder.")
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise InputError(str(folder), f"The folder cannot be made: {error.strerror}.", "Choose another.") from None
    for name, text in result.package.items():
        write_atomic(folder / name, text)
