"""The last stop of the lessons: three schedules ranked from one real run, and the way to the editor."""

from schedlab.learn import real_runs
from schedlab.ui import controls
from schedlab.ui.controls import Node
from schedlab.ui.loss import opening, ranking
from schedlab.ui.workspace import Workspace
from schedlab.ui.workspace.opening import Opened


def _in_the_editor(space: Workspace) -> Opened:
    return opening.as_lesson(space, opening.open_example(space))


def render() -> Node:
    forecasts = real_runs.rivals()
    about = "A language model was trained once, under a cosine. Its log gives a forecast for any other schedule."
    return controls.column(
        controls.row(
            controls.markdown(about),
            controls.Button("learn.example", "Open this run in the editor", _in_the_editor, kind="primary"),
        ),
        *ranking.ranked(real_runs.model_of(real_runs.COSINE), forecasts, list(forecasts)),
        controls.text(real_runs.CREDIT, "caption"),
    )
