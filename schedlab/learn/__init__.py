"""Short lessons. Each asks for a prediction, and computes the right answer from the same model as the rest."""

from schedlab.learn import chains, curricula, losses, runs
from schedlab.learn.tutorial import Tutorial

CHAPTERS: dict[str, list[Tutorial]] = {
    "Two schedulers on one rate": chains.LESSONS,
    "A schedule meets its run": runs.LESSONS,
    "When a curriculum moves on": curricula.LESSONS,
    "What a schedule does to the loss": losses.LESSONS,
}
LESSONS: dict[str, Tutorial] = {lesson.key: lesson for chapter in CHAPTERS.values() for lesson in chapter}
