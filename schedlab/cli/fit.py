"""`fit`: the design that follows a logged learning rate."""

from pathlib import Path
from typing import Annotated

import typer

from schedlab.cli.log_options import Decimal, RateColumn, Rows, StepColumn, read_logs
from schedlab.cli.messages import tell, told
from schedlab.cli.options import Out
from schedlab.cli.output import deliver_design
from schedlab.schedules.clocks import Clock


def fit(
    log: Annotated[Path, typer.Argument(metavar="LOG", help="A log with a learning rate, a run's folder or a zip.")],
    out: Out = None,
    tolerance: Annotated[str, typer.Option(metavar="T", help="The error to allow, as a share of the peak.")] = "1%",
    clock: Annotated[
        Clock | None, typer.Option(help="What the log's steps count, if its format does not tell.")
    ] = None,
    run: Annotated[
        str | None, typer.Option(metavar="NAME", help="Which of the log's runs; by default the first.")
    ] = None,
    rate: RateColumn = None,
    step: StepColumn = None,
    rows: Rows = None,
    decimal: Decimal = None,
) -> None:
    """Write the simplest design that follows a logged learning rate."""
    from schedlab.api import fitting

    trace = read_logs([log], rate=rate, step=step, rows=rows, decimal=decimal, wanted="learning_rate")
    fitted = told(fitting.fit(trace, clock=clock, tolerance=tolerance, run=run))
    deliver_design(fitted.design, out)
    tell([fitted.verdict])
