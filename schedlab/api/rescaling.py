"""`rescale`: a design for another batch, another number of devices or another budget."""

from schedlab.api.arguments import Count, as_design, optional_amount, optional_count
from schedlab.api.result import Result
from schedlab.core.errors import InputError
from schedlab.core.hints import Hint, Option
from schedlab.core.location import in_option
from schedlab.design.model import Design
from schedlab.design.rescaling import Peak, Rescale, rescaled
from schedlab.frameworks.editing import with_settings
from schedlab.schedules import Schedule
from schedlab.schedules.clocks import MissingFigure

_OPTIONS = {"batch_size": "old_batch_size", "dataset_size": "dataset_size", "sequence_length": "sequence_length"}
"""The option that gives each figure of the run as it is."""


def rescale(
    design: Design | Schedule,
    *,
    batch_size: Count | None = None,
    accumulation: Count | None = None,
    devices: Count | None = None,
    epochs: float | str | None = None,
    tokens: float | str | None = None,
    peak: Peak = "keep",
    old_batch_size: Count | None = None,
    dataset_size: Count | None = None,
    sequence_length: Count | None = None,
) -> Result[Design]:
    """The design for these figures. Without `epochs` or `tokens`, the run sees as many samples as before.

    The last three keywords describe the run as it is, where the design does not.
    """
    wanted = Rescale(
        optional_count(batch_size, "batch_size", 1),
        optional_count(accumulation, "accumulation", 1),
        optional_count(devices, "devices", 1),
        optional_amount(epochs, "epochs"),
        optional_amount(tokens, "tokens"),
        peak,
    )
    design = as_design(design)
    figures = {"batch_size": old_batch_size, "dataset_size": dataset_size, "sequence_length": sequence_length}
    for name, given in figures.items():
        if (figure := optional_count(given, _OPTIONS[name], 1)) is not None:
            design = _with_figure(design, name, figure)
    try:
        changed, changes = rescaled(design, wanted)
    except MissingFigure as error:
        if error.field not in _OPTIONS:
            raise
        raise InputError(
            error.location, error.what, Hint("Give it with ", Option(_OPTIONS[error.field]), ".")
        ) from None
    return Result(with_settings(design, changed), tuple(changes))


def _with_figure(design: Design, name: str, figure: int) -> Design:
    """The curve was drawn from the batch and the data set that the file states, so those cannot be overruled."""
    stated = getattr(design.run, name)
    if stated not in (None, figure) and name != "sequence_length":
        hint = Hint("Change that in the file, or with ", Option("values"), ".")
        raise InputError(in_option(_OPTIONS[name]), f"The design is read with a {name} of {stated:,}.", hint)
    return design.replace(run=design.run.replace(**{name: figure}))
