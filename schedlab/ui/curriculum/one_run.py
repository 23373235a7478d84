"""The schedules and the lessons share one run. The page says when it has joined them, or offers to."""

from schedlab.design.editing import apart_from_run, on_one_run
from schedlab.design.model import Design
from schedlab.forecast.lessons.draws import Forecast
from schedlab.schedules.clocks import UNIT_NAMES
from schedlab.ui import controls
from schedlab.ui.controls import Node
from schedlab.ui.curriculum import forecasts
from schedlab.ui.workspace import Workspace


def remarks(space: Workspace, forecast: Forecast) -> list[Node]:
    design, steps = forecasts.shown(space), round(forecast.plan.horizon)
    if apart := apart_from_run(design, design.max_steps() or steps):
        said = f"The lessons' run has {steps:,} steps, which need not be the {_lengths(design, apart)}."
        spread = controls.Button(
            "schedules.spread",
            "Spread the schedules over the lessons' run",
            lambda space: forecasts.edited(space, lambda design: on_one_run(design, design.max_steps() or steps)),
        )
        return [controls.group("finding", controls.text(said, "warning"), spread)]
    past = space.history.past
    before = past[-1].design if past and not forecasts.is_example(space) else space.design
    moved = [] if before.max_steps() else apart_from_run(before, steps)
    if not moved or on_one_run(before, steps).schedules != design.schedules:
        return []
    said = f"The {_lengths(before, moved)} are spread over the lessons' {steps:,} steps. The shape stays."
    return [controls.text(said, "caption" if forecasts.is_example(space) else "info")]


def _lengths(design: Design, names: list[str]) -> str:
    schedules = {name: design.schedules[name] for name in names}
    return " and the ".join(f"{each.length:,} {UNIT_NAMES[each.clock]} of {name}" for name, each in schedules.items())
