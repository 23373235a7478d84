"""The Learn page: short lessons, a forecast from a real run, and exercises."""

import streamlit as st

from schedlab.learn import LESSONS
from schedlab.ui import controls, gallery, page
from schedlab.ui.controls import Outcome
from schedlab.ui.learn import prediction, real_run
from schedlab.ui.workspace import Workspace
from schedlab.ui.workspace.opening import Opened

LESSON = "learn.lesson"
REAL_RUN = "try_it"
_TITLES = {**{key: lesson.title for key, lesson in LESSONS.items()}, REAL_RUN: "Try it: forecast a real run's loss"}
_NUMBERED = {key: f"{number}. {title}" for number, (key, title) in enumerate(_TITLES.items(), 1)}


def _addressed() -> str:
    """The lesson that the address names by its key, or else the first."""
    named = st.query_params.get("lesson", "")
    return named if named in _TITLES else next(iter(_TITLES))


def _go(space: Workspace, key: str) -> Outcome:
    return Opened(space.choose(LESSON, key), "learn")


def render(space: Workspace) -> None:
    key = space.choice(LESSON, _addressed(), _TITLES)
    keys = list(_TITLES)
    following = keys[(keys.index(key) + 1) % len(keys)]
    page.form(
        "lesson",
        controls.row(
            controls.select(LESSON, "Lesson", key, _NUMBERED, _go),
            controls.button("learn.next", "Next lesson", lambda space: _go(space, following)),
        ),
    )
    with st.container():
        if key == REAL_RUN:
            real_run.render()
        else:
            prediction.render(space, LESSONS[key])
    page.form(
        "exercises", controls.fold("Exercises: edit a stack until it is right", gallery.exercise_cards(), open=True)
    )
