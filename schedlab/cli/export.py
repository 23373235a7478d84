"""`export`: a design as a trainer's config. Its targets and their own flags come from the registry."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from schedlab.cli.log_options import AvoidLeaps, FromNow, read_logs
from schedlab.cli.messages import tell, tell_diagnostics
from schedlab.cli.options import Assume, FileOptions, Out, Param, RunLength, Values, Variant, Verbose, split_arguments
from schedlab.cli.output import print_bytes
from schedlab.cli.spelling import as_flags, flag_of
from schedlab.core.diagnostics import Diagnostic
from schedlab.frameworks import Export, registry
from schedlab.frameworks.adapter import TargetOption
from schedlab.frameworks.export import LEFT_OUT
from schedlab.schedules.fitting.fidelity import Mode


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
    verbose: Verbose = False,
    trace: Annotated[
        Path | None, typer.Option("--trace", metavar="RUN", help="The folder of the run to resume, or to start anew.")
    ] = None,
    from_now: FromNow = False,
    new_run: Annotated[
        bool, typer.Option("--new-run", help="Start RUN anew, without the bases that only avoid a leap at a resume.")
    ] = False,
    avoid_leaps: AvoidLeaps = False,
    **own: str | bool | None,
) -> None:
    """Write a design as a trainer's config. How faithful that is goes to stderr."""
    from schedlab.api import exporting, overwriting
    from schedlab.frameworks.functions.pointers import file_of

    files, arguments = split_arguments(files)
    # With another file to go into, the variant is that file's.
    goes_elsewhere = into is not None and not overwriting.same_file(file_of(into), file_of(files[0]))
    designs = FileOptions(values, length, None if goes_elsewhere else variant, arguments, assume).load_each(files)
    result = exporting.export(
        next(iter(designs.values())),
        to,
        into=into,
        tolerance=tolerance,
        tolerance_mode=tolerance_mode,
        new=new,
        param=param,
        variant=variant if goes_elsewhere else None,
        grid=designs if len(designs) > 1 else None,
        trace=read_logs([trace]) if trace else None,
        from_now=from_now,
        new_run=new_run,
        avoid_leaps=avoid_leaps,
        out=out,
        **own,
    )
    exported = result.value
    if out is None:
        print_bytes(exported.content)
        exported = replace(exported, command=exported.command_for(exported.file_name, "FOLDER"))
    tell_export(exported, result.diagnostics)
    if exported.package and out is None:
        tell(["note: The plugin was not written. Add -o FOLDER to get it with the config."])


def tell_export(exported: Export, diagnostics: Iterable[Diagnostic]) -> None:
    """Its fidelity, its diagnostics, what changes in the user's files, and how to run it."""
    tell(map(str, exported.fidelity))
    for each in diagnostics:
        if each.code == LEFT_OUT:
            tell([f"left out: {each.text(as_flags)}"])
        elif each.severity == "error":
            tell([f"still wrong: {each.text(as_flags)}"])
        else:
            tell_diagnostics([each])
    if exported.is_edit:
        tell(exported.diff.expandtabs().splitlines() or [exported.why_unchanged])
    tell(f"run: {line}" for line in exported.command.splitlines())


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
    labels: dict[str, list[str]] = {}
    for label, option in uses.items():
        choices = f" One of: {', '.join(option.choices)}." if option.choices else ""
        labels.setdefault(option.help + choices, []).append(label)
    sentences = [f"{', '.join(sharing)}: {text}" for text, sharing in labels.items()]
    flag = typer.Option(flag_of(name), help=" ".join(sentences))
    if any(option.kind == "flag" for option in uses.values()):
        return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=False, annotation=Annotated[bool, flag])
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[str | None, flag])
