"""The tab that fits a schedule to another batch, another number of devices or another budget."""

from contextlib import suppress

from schedlab.api.rescaling import rescale
from schedlab.api.result import Result
from schedlab.core.errors import InputError
from schedlab.core.numerals import show
from schedlab.design.model import Design
from schedlab.design.rescaling import PEAKS, tokens_per_update
from schedlab.schedules import Schedule
from schedlab.ui import controls, fields
from schedlab.ui.controls import Node, Nodes
from schedlab.ui.workspace import Workspace

_CHOICE = "design.rescale"
_COUNTS = {"batch_size": "New batch size", "accumulation": "New accumulation", "devices": "New devices"}
_BUDGETS = {"epochs": "Run for epochs", "tokens": "Or for tokens"}


def _rescaled(space: Workspace) -> Result[Design]:
    typed = {name: space.choice(f"{_CHOICE}.{name}", "").strip() or None for name in _COUNTS | _BUDGETS}
    return rescale(space.design, **typed, peak=space.choice(f"{_CHOICE}.peak", "keep", PEAKS))


def _applied(space: Workspace) -> Workspace:
    return space.edited(lambda _: _rescaled(space).value).without_choices(_CHOICE)


def nodes(space: Workspace, name: str, schedule: Schedule) -> Nodes:
    run = space.design.run
    now: dict[str, float | None] = {field: getattr(run, field) for field in _COUNTS}
    with suppress(InputError):
        now["epochs"] = schedule.length * float(run.ratio(schedule.clock, "epochs"))
    with suppress(InputError):
        now["tokens"] = schedule.length * float(run.ratio(schedule.clock, "updates")) * tokens_per_update(run)

    def box(field: str, label: str) -> Node:
        key, usual = f"{_CHOICE}.{field}", now.get(field)
        return controls.Box(
            key, label, space.choice(key, ""), controls.choosing(key), placeholder=show(usual) if usual else ""
        )

    peak = f"{_CHOICE}.peak"
    found: Nodes = [
        controls.text("The run as it is", "heading"),
        fields.several(fields.run_part("rescale"), run, ["dataset_size", "batch_size", "sequence_length"]),
        controls.text("The new run", "heading"),
        controls.group("fields", *(box(field, label) for field, label in (_COUNTS | _BUDGETS).items())),
        controls.row(
            controls.Select(peak, "The peak", space.choice(peak, "keep", PEAKS), PEAKS, controls.choosing(peak))
        ),
        controls.text(
            "The linear rule is usual for SGD, and the square-root rule for Adam. Neither is a law.", "caption"
        ),
    ]
    try:
        result = _rescaled(space)
    except InputError as error:
        label = (_COUNTS | _BUDGETS).get(error.location.option or "")
        return [*found, controls.text(error.diagnostic, "error", f"{label}:" if label else "")]
    if result.value == space.design:
        return found
    return [
        *found,
        controls.text(" ".join(change.message for change in result.diagnostics)),
        controls.row(controls.Button("rescale.apply", "Apply", _applied, kind="primary")),
    ]
