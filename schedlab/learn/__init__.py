"""Short lessons. Each asks for a prediction, and computes the right answer from the same model as the rest."""

from schedlab.learn import chains, curricula, losses, runs
from schedlab.learn.tutorial import Tutorial

LESSONS: dict[str, Tutorial] = {
    lesson.key: lesson for part in (chains, runs, curricula, losses) for lesson in part.LESSONS
}
