"""`fit`: the design that follows a logged learning rate."""

from pathlib import Path
from typing import Annotated

import typer

from schedlab.cli.log_options import Decimal, Rows, StepColumn, read_with
from schedlab.cli.messages import tell, tell_notes
from schedlab.cli.options import Out
from schedlab.cli.output import deliver
from schedlab.overwriting import protect
from schedlab.schedules.clocks import Clock
from schedlab.schedules.fitting.fidelity import Tolerance


def fit(
    log: Annotated[Path, typer.Argument(metavar="LOG", help="A log with a learning rate, a run's folder or a zip.")],
    out: Out = None,
    tolerance: Annotated[str, typer.Option(metavar="T", help="The error to allow, as a share of the peak.")] = "1%",
    clock: Annotated[Clock | None, typer.Option(help="What the log's steps count; by default updates.")] = None,
    run: Annotated[
        str | None, typer.Option(metavar="NAME", help="Which of the log's runs; by default the first.")
    ] = None,
    rate: Annotated[str | None, typer.Option(metavar="NAME", help="The column or tag of the learning rate.")] = None,
    step: StepColumn = None,
    rows: Rows = None,
    decimal: Decimal = None,
) -> None:
    """Write the simplest design that follows a logged learning rate."""
    from schedlab.design.file import dumps
    from schedlab.logs import LogOptions
    from schedlab.runs.logged_rate import fit_log

    within = Tolerance.parse(tolerance).amount
    protect(out, [log])
    options = LogOptions(step=step, learning_rate=rate, rows=rows, decimal=decimal, wanted="learning_rate")
    fitted = fit_log(read_with([log], options), run, clock, within)
    deliver(dumps(fitted.design).encode(), out)
    tell_notes(fitted.notes)
    tell([fitted.verdict])
