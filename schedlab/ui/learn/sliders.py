"""A lesson's sliders, and the frames that its chart shows while one is dragged."""

from dataclasses import replace
from typing import Any

import numpy as np

from schedlab.core.errors import InputError
from schedlab.core.frozen import to_count, to_number
from schedlab.learn.tutorial import Control, Scene, Tutorial
from schedlab.render.chart import Line
from schedlab.schedules.thinning import extremes
from schedlab.ui import charts, controls, fields, typed
from schedlab.ui.controls import Node
from schedlab.ui.outcomes import Preview
from schedlab.ui.workspace import Workspace

_FRAME_POINTS = 200


def choices_of(lesson: Tutorial) -> str:
    """What the names of its sliders' choices begin with."""
    return f"learn.{lesson.key}.set."


def values(space: Workspace, lesson: Tutorial) -> dict[str, float]:
    found = {name: space.choice(choices_of(lesson) + name, each.default) for name, each in lesson.controls.items()}
    return {name: found[name] if each.takes(found[name]) else each.default for name, each in lesson.controls.items()}


def _thinned(line: Line) -> Line:
    if line.fill or np.isnan(line.y).any():
        return line
    x, y = extremes(line.x, line.y, _FRAME_POINTS)
    return replace(line, x=x, y=y)


def _frame(scene: Scene) -> dict[str, Any]:
    plot = charts.chart("", scene.marked(scene.chart).with_lines(lambda lines: [_thinned(line) for line in lines]))
    return {"panels": plot.panels, "end": plot.end, "uprights": plot.uprights}


def _slider(lesson: Tutorial, name: str, control: Control, value: float, is_live: bool) -> Node:
    id, stops = choices_of(lesson) + name, list(control.options)

    def typed_in(space: Workspace, text: str) -> Workspace:
        try:
            number = to_count(text) if control.is_whole else to_number(text)
        except ValueError as error:
            raise InputError("", str(error)) from None
        if not control.takes(number):
            raise InputError("", "That is outside this lesson.", f"Type a value from {stops[0]:,} to {stops[-1]:,}.")
        return space.choose(id, int(number) if number == int(number) else number)

    def sketch(space: Workspace) -> dict[str, Any]:
        return _frame(lesson.scene(**values(space, lesson)))

    def preview(space: Workspace, whole: bool) -> Preview:
        fan = fields.fan(stops, lambda stop: space.choose(id, stop), sketch, None if whole else value)
        return Preview(fan | {"stops": stops})

    position = int(np.abs(np.array(stops) - value).argmin())
    slider = controls.Slider([typed.to_text(stop) for stop in stops], position)
    shown = typed.to_text(value)
    return controls.Box(id, control.label, shown, typed_in, slider=slider, preview=preview if is_live else None)


def sliders(space: Workspace, lesson: Tutorial, scene: Scene) -> Node:
    """A simulation is too slow for a frame at every stop, so its chart follows at the release."""
    now, is_live = values(space, lesson), scene.design.curriculum is None
    boxes = (_slider(lesson, name, control, now[name], is_live) for name, control in lesson.controls.items())
    return controls.group("fields", *boxes, label="Play with it")
