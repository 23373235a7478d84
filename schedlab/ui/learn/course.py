"""The order of the lessons, and how far the reader has come."""

from collections.abc import Callable

from schedlab.learn import LESSONS
from schedlab.ui.workspace import Workspace
from schedlab.ui.workspace.opening import Opened

LESSON = "learn.lesson"
"""The one on show. Without it, the page is the overview."""
REAL_RUN = "try_it"
TITLES = {**{key: lesson.title for key, lesson in LESSONS.items()}, REAL_RUN: "Try it: forecast a real run's loss"}
_RESULTS = "always.learn.results"


def going_to(key: str | None) -> Callable[[Workspace], Opened]:
    return lambda space: Opened(space.choose(LESSON, key), "learn")


def results(space: Workspace) -> dict[str, bool]:
    """For each lesson that has been answered, whether the latest answer was right."""
    return {key: is_right for key, is_right in space.choice(_RESULTS, {}).items() if key in LESSONS}


def with_result(space: Workspace, key: str, is_right: bool) -> Workspace:
    return space.choose(_RESULTS, results(space) | {key: is_right})
