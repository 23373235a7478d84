"""The options that every command with a log shares."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from schedlab.cli.messages import show_progress, tell, told

if TYPE_CHECKING:
    from schedlab.logs import Trace

Logs = Annotated[
    list[Path] | None,
    typer.Option("--trace", metavar="PATH", help="A log, a run's folder or a zip. Give several to pool them."),
]
FromNow = Annotated[
    bool, typer.Option("--from-now", help="Keep the run in --trace as it was logged, and go on from its last step.")
]
AvoidLeaps = Annotated[
    bool, typer.Option("--avoid-leaps", help="With --from-now, set each schedule's base so that it does not leap.")
]
RewardColumn = Annotated[str | None, typer.Option("--reward", metavar="NAME", help="The column or tag of rewards.")]
RateColumn = Annotated[
    str | None, typer.Option("--rate", metavar="NAME", help="The column or tag of the learning rate.")
]
LossColumn = Annotated[
    str | None,
    typer.Option("--loss", metavar="NAME", help="The column or tag of the loss; by default the validation's."),
]
StepColumn = Annotated[str | None, typer.Option("--step", metavar="NAME", help="The column or tag of steps, or none.")]
Rows = Annotated[Literal["episodes", "summaries"] | None, typer.Option(help="What each row of the log is.")]
Decimal = Annotated[Literal[".", ","] | None, typer.Option(help="The log's decimal mark.")]


def read_logs(paths: list[Path], **options: Any) -> "Trace":
    """The options are the keywords of `read_trace`. What the reader took, dropped or guessed goes to stderr."""
    from schedlab.api import traces

    with show_progress("Reading") as progress:
        result = traces.read_trace(paths, **options, progress=progress)
    tell([result.value.describe()])
    return told(result)
