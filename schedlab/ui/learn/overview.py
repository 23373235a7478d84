"""All lessons by chapter, with the reader's progress, and the exercises."""

from schedlab.design.gallery import exercises
from schedlab.learn import CHAPTERS, LESSONS
from schedlab.ui import controls, gallery
from schedlab.ui.controls import Node, Nodes
from schedlab.ui.learn import course
from schedlab.ui.learn.course import REAL_RUN, TITLES
from schedlab.ui.workspace import Workspace

_ABOUT = "In each lesson you look at a picture, predict what happens, see the answer, and play with it."
_RESULTS = {True: "✓ Right", False: "Missed"}


def _entry(key: str, label: str, summary: str, result: bool | None = None) -> Node:
    return controls.group(
        "entry",
        controls.Button(f"learn.go.{key}", label, course.going_to(key), kind="quiet"),
        controls.text(summary, "caption"),
        None if result is None else controls.text(_RESULTS[result], "success" if result else "warning"),
        label=TITLES[key],
    )


def _chapters(results: dict[str, bool]) -> Node:
    numbers = {key: number for number, key in enumerate(LESSONS, 1)}
    chapters = {
        title: [
            _entry(lesson.key, f"{numbers[lesson.key]}. {lesson.title}", lesson.summary, results.get(lesson.key))
            for lesson in lessons
        ]
        for title, lessons in CHAPTERS.items()
    }
    chapters[list(chapters)[-1]].append(_entry(REAL_RUN, TITLES[REAL_RUN], "Three schedules, ranked from one log."))
    sheets = (controls.group("sheet", controls.text(title, "heading"), *entries) for title, entries in chapters.items())
    return controls.group("halves", *sheets)


def _progress(results: dict[str, bool]) -> Node:
    following = next((key for key in LESSONS if key not in results), REAL_RUN)
    label = f"Continue: {TITLES[following]}" if results else "Start the first lesson"
    return controls.row(
        controls.Button("learn.continue", label, course.going_to(following), kind="primary"),
        controls.Progress(f"{len(results)} of {len(LESSONS)} lessons done", len(results) / len(LESSONS)),
    )


def _open_exercise(space: Workspace) -> Node | None:
    """A link that is made on this page holds the design, and so this exercise."""
    if space.design.exercise is None:
        return None
    return controls.row(
        controls.text(space.design.title or "Untitled", strong="Your open exercise:"),
        controls.Link("learn.exercise", "Go to the exercise", "design", kind="plain"),
    )


def _exercises(space: Workspace, title: str, is_own: bool) -> Nodes:
    chosen = {name: design for name, design in exercises().items() if gallery.is_own(name) == is_own}
    return [controls.text(title, "heading"), gallery.exercise_cards(space, chosen)] if chosen else []


def render(space: Workspace) -> Node:
    results = course.results(space)
    return controls.group(
        "article",
        controls.text("Learn", "heading"),
        _open_exercise(space),
        *_exercises(space, "Exercises for this course", is_own=True),
        controls.text(_ABOUT),
        _progress(results),
        _chapters(results),
        *_exercises(space, "Exercises: edit a stack until it is right", is_own=False),
    )
