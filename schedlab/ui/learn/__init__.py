"""The Learn page: an overview, and an article for each lesson."""

from schedlab.learn import LESSONS
from schedlab.ui import controls
from schedlab.ui.controls import Node, Nodes
from schedlab.ui.learn import overview, prediction, real_run
from schedlab.ui.learn.course import LESSON, REAL_RUN, TITLES, going_to
from schedlab.ui.workspace import Workspace


def _neighbours(key: str) -> Node:
    """The overview comes before the first lesson, and after the last."""
    keys = [None, *TITLES, None]
    before, after = keys[keys.index(key) - 1], keys[keys.index(key) + 1]
    return controls.group(
        "pager",
        controls.Button("learn.previous", "Previous lesson", going_to(before), help=TITLES[before]) if before else None,
        controls.Button("learn.next", "Next lesson" if after else "On to the exercises", going_to(after)),
        controls.text(TITLES[after], "caption") if after else None,
    )


def render(space: Workspace) -> Nodes:
    key = space.choice(LESSON, None, TITLES)
    if key is None:
        return [overview.render(space)]
    place = "To finish" if key == REAL_RUN else f"Lesson {list(LESSONS).index(key) + 1} of {len(LESSONS)}"
    article = controls.group(
        "article",
        controls.row(
            controls.Button("learn.overview", "All lessons", going_to(None), kind="quiet"),
            controls.text(place, "caption"),
        ),
        controls.text(TITLES[key], "heading"),
        real_run.render() if key == REAL_RUN else prediction.render(space, LESSONS[key]),
        _neighbours(key),
    )
    return [article]
