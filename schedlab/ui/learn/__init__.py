"""The Learn page: short lessons, a forecast from a real run, and exercises."""

from schedlab.learn import LESSONS
from schedlab.ui import controls, gallery
from schedlab.ui.controls import Nodes
from schedlab.ui.learn import prediction, real_run
from schedlab.ui.outcomes import Outcome
from schedlab.ui.workspace import Workspace
from schedlab.ui.workspace.opening import Opened

LESSON = "learn.lesson"
REAL_RUN = "try_it"
_TITLES = {**{key: lesson.title for key, lesson in LESSONS.items()}, REAL_RUN: "Try it: forecast a real run's loss"}
_NUMBERED = {key: f"{number}. {title}" for number, (key, title) in enumerate(_TITLES.items(), 1)}


def _go(space: Workspace, key: str) -> Outcome:
    return Opened(space.choose(LESSON, key), "learn")


def render(space: Workspace) -> Nodes:
    keys = list(_TITLES)
    key = space.choice(LESSON, keys[0], _TITLES)
    following = keys[(keys.index(key) + 1) % len(keys)]
    return [
        controls.row(
            controls.Select(LESSON, "Lesson", key, _NUMBERED, _go),
            controls.Button("learn.next", "Next lesson", lambda space: _go(space, following)),
        ),
        real_run.render() if key == REAL_RUN else prediction.render(space, LESSONS[key]),
        controls.fold("Exercises: edit a stack until it is right", gallery.exercise_cards(), open=True),
    ]
