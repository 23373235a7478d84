"""`trace`, `simulate` and `tune`."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from schedlab.cli.export import save_resumed
from schedlab.cli.log_options import (
    AvoidLeaps,
    Decimal,
    FromNow,
    Logs,
    RewardColumn,
    Rows,
    StepColumn,
    read_logs,
    require_from_now,
)
from schedlab.cli.messages import show_progress, tell, tell_notes
from schedlab.cli.options import File, Json, count, load
from schedlab.core.errors import InputError
from schedlab.curriculum.model import Rules
from schedlab.overwriting import is_design_file, protect

if TYPE_CHECKING:
    from schedlab.design.model import Design
    from schedlab.forecast.lessons.draws import Forecast
    from schedlab.logs import Trace

EpisodeLength = Annotated[str | None, typer.Option(metavar="STEPS", help="For a log that does not give it.")]
Noise = Annotated[
    str | None, typer.Option(metavar="DEVIATION", help="Of one episode's reward, for a log that does not give it.")
]
Seed = Annotated[int, typer.Option(help="The seed of the draws.")]


def _report(design: "Design", forecast: "Forecast", log: "Trace | None", as_json: bool, **more: object) -> None:
    """The log's own notes were told when it was read."""
    from schedlab.forecast.lessons.lesson_status import describe_change, why_stuck
    from schedlab.runs.leaps import describe_leap, leaps_of

    tell([forecast.basis, *(f"note: {note}" for note in forecast.notes if log is None or note not in log.notes)])
    stuck, leaps = why_stuck(forecast), leaps_of(design, log) if log and forecast.run else []
    if as_json:
        more |= {"leaps": list(map(asdict, leaps))} if forecast.run else {}
        changes = [asdict(change) for change in forecast.changes]
        typer.echo(json.dumps({"changes": changes, "stuck": stuck, "notes": forecast.notes, **more}, indent=2))
        tell(stuck)
    else:
        told = [describe_change(forecast, change) for change in forecast.changes]
        typer.echo("\n".join([*told, *stuck, *map(describe_leap, leaps)]))


def _report_leaps(design: "Design", log: "Trace | None", as_json: bool) -> None:
    """A design with no lessons still has schedules that go on from now."""
    from schedlab.runs.leaps import describe_leap, leaps_of
    from schedlab.runs.resuming import require_one_run

    leaps = leaps_of(design, require_one_run(log))
    if as_json:
        typer.echo(json.dumps({"changes": [], "stuck": [], "notes": [], "leaps": list(map(asdict, leaps))}, indent=2))
    else:
        typer.echo("\n".join(map(describe_leap, leaps)) or "The design has no lesson changes, and no schedule leaps.")


def trace(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A log, a run's folder or a zip.")],
    reward: RewardColumn = None,
    step: StepColumn = None,
    rows: Rows = None,
    decimal: Decimal = None,
) -> None:
    """Print a log as schedlab reads it, as CSV: its rewards, or else its learning rate and loss."""
    from schedlab.logs.csv_output import write_csv

    write_csv(read_logs([path], reward, step, rows, decimal), sys.stdout)


def simulate(
    file: File,
    logs: Logs = None,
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
    from schedlab.forecast.lessons import plan_and_fact, plans, simulation
    from schedlab.forecast.lessons.lesson_status import why

    design, asked = load(file), None if at is None else count(at, "--at")
    log = read_logs(logs, reward, step, rows, decimal) if logs else None
    if not (design.curriculum and design.curriculum.criteria):
        if from_now:
            _report_leaps(design, log, as_json)
            return
        if log is not None:
            mend = "schedlab status RUN says where the run stands, and --from-now what a resume does to its schedules."
            raise InputError("curriculum", "The design has no lesson changes.", mend)
    design = plans.assuming(design, episode_length, noise, rules)
    with show_progress("Drawing") as progress:
        forecast = simulation.simulate(
            design, log, seed, draws=draws, fresh=new_run, from_now=from_now, progress=progress
        )
    status = [] if asked is None else [why(forecast, parameter, asked) for parameter in forecast.plan.criteria]
    _report(design, forecast, log, as_json, **({"status": status} if status else {}))
    if status and not as_json:
        typer.echo("\n".join(status))
    if log is not None and not from_now:
        tell(parting.message for parting in plan_and_fact.partings(design, log, forecast))


def tune(
    file: File,
    logs: Logs = None,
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
    from schedlab.core.files import write_atomic
    from schedlab.design.file import dumps
    from schedlab.forecast.lessons import plans, tuning
    from schedlab.runs import resuming

    wanted = None if starts is None else tuning.parse_starts(starts)
    design = plans.assuming(load(file), episode_length, noise)
    require_from_now(avoid_leaps, from_now)
    protect(out, [None if is_design_file(file) != from_now else file, *(logs or ())])
    log = read_logs(logs, reward, step, rows, decimal) if logs else None
    if avoid_leaps:
        design, changed = resuming.without_leaps(design, resuming.require_one_run(log))
        tell_notes(changed)
    with show_progress("Tuning") as progress:
        proposal = tuning.tune(design, log, wanted, parameter, seed, progress, from_now)
    if not as_json:
        typer.echo(f"Thresholds of {proposal.parameter}: {', '.join(f'{t:g}' for t in proposal.thresholds)}")
    tuned = {"parameter": proposal.parameter, "thresholds": proposal.thresholds}
    _report(proposal.design, proposal.forecast, log, as_json, **tuned)
    tell_notes(proposal.notes)
    if log is not None and not from_now:
        tell_notes(["These steps are those of a new run, which simulate gives with --new-run."])
    if from_now and log is not None:
        save_resumed(proposal.design, log, file, out)
    elif out is not None:
        write_atomic(out, dumps(proposal.design, out.parent))
