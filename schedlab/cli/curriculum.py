"""`trace`, `simulate` and `tune`."""

import json
import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from schedlab.cli.log_options import (
    AvoidLeaps,
    Decimal,
    FromNow,
    Logs,
    LossColumn,
    RateColumn,
    RewardColumn,
    Rows,
    StepColumn,
    read_logs,
)
from schedlab.cli.messages import show, show_progress, tell, told
from schedlab.cli.options import File, FileOptions, Json
from schedlab.cli.spelling import as_flags
from schedlab.curriculum.model import Rules

if TYPE_CHECKING:
    from schedlab.api.lessons import Simulation
    from schedlab.design.model import Design
    from schedlab.logs import Trace

EpisodeLength = Annotated[str | None, typer.Option(metavar="STEPS", help="For a log that does not give it.")]
Noise = Annotated[
    str | None, typer.Option(metavar="DEVIATION", help="Of one episode's reward, for a log that does not give it.")
]
Seed = Annotated[int, typer.Option(help="The seed of the draws.")]


def _print(simulated: "Simulation", as_json: bool, **more: object) -> None:
    if simulated.forecast is not None:
        tell([simulated.forecast.basis])
    if not as_json:
        show(simulated.sentences)
        return
    data: dict[str, object] = {
        "changes": [asdict(c) | {"doubt": c.doubt and c.doubt.text(as_flags)} for c in simulated.changes],
        "stuck": simulated.stuck,
        "notes": [each.text(as_flags) for each in simulated.diagnostics],
        **more,
    }
    if simulated.status:
        data["status"] = simulated.status
    if simulated.goes_on:
        data["leaps"] = [asdict(leap) for leap in simulated.leaps]
    typer.echo(json.dumps(data, indent=2))
    tell(simulated.stuck)


def trace(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A log, a run's folder or a zip.")],
    reward: RewardColumn = None,
    rate: RateColumn = None,
    loss: LossColumn = None,
    step: StepColumn = None,
    rows: Rows = None,
    decimal: Decimal = None,
) -> None:
    """Print a log as schedlab reads it, as CSV: its rewards, or else its learning rate and loss."""
    from schedlab.logs.csv_output import write_csv

    log = read_logs([path], reward=reward, rate=rate, loss=loss, step=step, rows=rows, decimal=decimal)
    write_csv(log, sys.stdout)


def simulate(
    file: File,
    trace: Logs = None,
    from_now: FromNow = False,
    seed: Seed = 0,
    as_json: Json = False,
    at: Annotated[str | None, typer.Option(metavar="N", help="Also say how the lessons stand at this step.")] = None,
    new_run: Annotated[
        bool | None, typer.Option("--new-run/--logged-run", help="Which to ask about; by default the log decides.")
    ] = None,
    rules: Annotated[
        Rules | None,
        typer.Option(help="Other rules than the file's."),
    ] = None,
    draws: Annotated[int | None, typer.Option(help="How many runs to draw; by default 200.")] = None,
    episode_length: EpisodeLength = None,
    noise: Noise = None,
    reward: RewardColumn = None,
    step: StepColumn = None,
    rows: Rows = None,
    decimal: Decimal = None,
) -> None:
    """Forecast when the lessons change, on a log's rewards or on a synthetic learner's."""
    from schedlab.api import lessons
    from schedlab.frameworks.export import shell_word
    from schedlab.runs.exported_runs import exported_by

    design = FileOptions().load(file)
    log = read_logs(trace, reward=reward, step=step, rows=rows, decimal=decimal, wanted="reward") if trace else None
    with show_progress("Drawing") as progress:
        result = lessons.simulate(
            design,
            log,
            seed=seed,
            draws=draws,
            new_run=new_run,
            from_now=from_now,
            rules=rules,
            episode_length=episode_length,
            noise=noise,
            at=at,
            progress=progress,
        )
    _print(told(result), as_json)
    tell(parting.text(as_flags) for parting in result.value.partings)
    run = result.value.forecast.run if result.value.forecast else None
    if log is not None and exported_by(log) and run is not None and not run.is_over:
        words = " ".join(map(shell_word, [str(file), "--trace", str(log.paths[0])]))
        tell([f"note: To resume with this design: schedlab export {words} --from-now -o FILE"])


def tune(
    file: File,
    trace: Logs = None,
    from_now: FromNow = False,
    starts: Annotated[
        str | None,
        typer.Option(metavar="N,N,…", help="A step or a percentage for each lesson to come; by default even."),
    ] = None,
    parameter: Annotated[str | None, typer.Option(metavar="NAME", help="By default the first with lessons.")] = None,
    out: Annotated[
        Path | None,
        typer.Option("-o", "--out", help="Write the design with the new thresholds; with --from-now, the config."),
    ] = None,
    avoid_leaps: AvoidLeaps = False,
    seed: Seed = 0,
    as_json: Json = False,
    episode_length: EpisodeLength = None,
    noise: Noise = None,
    reward: RewardColumn = None,
    step: StepColumn = None,
    rows: Rows = None,
    decimal: Decimal = None,
) -> None:
    """Find the thresholds that make the lessons start when you want."""
    from schedlab.api import designs, lessons

    design = FileOptions().load(file)
    log = read_logs(trace, reward=reward, step=step, rows=rows, decimal=decimal, wanted="reward") if trace else None
    with show_progress("Tuning") as progress:
        result = lessons.tune(
            design,
            log,
            starts=starts,
            parameter=parameter,
            from_now=from_now,
            avoid_leaps=avoid_leaps,
            seed=seed,
            episode_length=episode_length,
            noise=noise,
            progress=progress,
        )
    tuned = told(result)
    if not as_json:
        show([f"Thresholds of {tuned.parameter}: {', '.join(f'{threshold:g}' for threshold in tuned.thresholds)}"])
    _print(tuned.forecast, as_json, parameter=tuned.parameter, thresholds=tuned.thresholds)
    if from_now:
        _save_resumed(tuned.design, log, out)
    elif out is not None:
        told(designs.save(tuned.design, out))


def _save_resumed(design: "Design", log: "Trace | None", out: Path | None) -> None:
    """Write the design as the run's trainer takes it, and say how to resume with it. Its leaps are already told."""
    from schedlab.api import exporting
    from schedlab.core.errors import InputError
    from schedlab.core.location import in_option
    from schedlab.frameworks.exporting import home_target
    from schedlab.runs.exported_runs import exported_by
    from schedlab.runs.leaps import RESUME_LEAP

    if out is None:
        tell(["note: Add -o FILE to get the config, and the command that resumes the run with it."])
        return
    made_by = exported_by(log) if log else None
    if made_by and out.suffix.lower() in (".yaml", ".yml", ".json"):
        mend = "Give a .py file. Its run's configuration.yaml gets the new design once it is resumed."
        raise InputError(in_option("out"), "This run is resumed with Python code, and not with a config.", mend)
    to = made_by.target if made_by else home_target(design)
    export = exporting.export(design, to, trace=log, from_now=True, out=out).value
    missed = tuple(fidelity for fidelity in export.fidelity if not fidelity.faithful)
    from schedlab.cli.export import tell_export

    tell_export(replace(export, fidelity=missed), [each for each in export.diagnostics if each.code != RESUME_LEAP])
