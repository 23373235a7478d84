"""The Recipes page: example designs and exercises to start from."""

import re
from collections.abc import Mapping
from functools import cache

from schedlab.design.gallery import FIRST, OWN, examples, exercises
from schedlab.design.marking import mark
from schedlab.design.model import Design, Exercise
from schedlab.render.fit import thumbnail
from schedlab.ui import controls
from schedlab.ui.controls import Node, Nodes
from schedlab.ui.workspace import Workspace
from schedlab.ui.workspace.model import digest_of
from schedlab.ui.workspace.opening import Opened, open_design

_COMMONEST = ("warmup_cosine", "warmup_stable_decay", "step_decay", "one_cycle", "inverse_sqrt", "decaying_restarts")
"""These come first, after a teacher's own."""
_SOLVED = "always.exercises.solved"
_picture = cache(thumbnail)


def is_own(name: str) -> bool:
    """Whether it was added by whoever published the site."""
    return name.startswith(f"{OWN}/")


def _key(design: Design) -> str:
    """It tells an exercise from others, whatever a student has done to its stack or its title."""
    return digest_of((design.exercise or Exercise()).model_dump_json().encode())


def _solved(space: Workspace) -> list[str]:
    """The keys of the exercises that were solved when they were left, and of the open one if it is."""
    keys, marked = space.choice(_SOLVED, []), mark(space.design)
    return sorted({*keys, _key(space.design)}) if marked and marked.passed else keys


def _opened(space: Workspace, design: Design) -> Opened:
    """An exercise opens as it was left, for as long as Undo remembers that."""
    solved = _solved(space)
    space = space.choose(_SOLVED, solved) if solved else space
    earlier = (work.design for work in space.history.nearest_first())
    attempt = next((each for each in earlier if design.exercise and each.exercise == design.exercise), design)
    return open_design(space, attempt)


def start_again_button(design: Design) -> Node | None:
    """For an exercise of the gallery whose schedules were changed."""
    first = next((each for each in exercises().values() if each.exercise == design.exercise), None)
    if first is None or first.schedules == design.schedules:
        return None
    return controls.action("exercise.again", "Start again", lambda design: design.replace(schedules=first.schedules))


def _card(name: str, design: Design, is_solved: bool = False) -> Node:
    note = re.sub(r"[*`]", "", design.notes[0].text.partition("\n\n")[0]) if design.notes else ""
    title = design.title or name.rpartition("/")[2]
    return controls.group(
        "card",
        controls.Button(f"recipe.{name}", title, lambda space: _opened(space, design), picture=_picture(design)),
        controls.text(note, "caption") if note else None,
        controls.text("✓ Solved", "success") if is_solved else None,
    )


def exercise_cards(space: Workspace, designs: Mapping[str, Design]) -> Node:
    solved = _solved(space)
    cards = (_card(f"exercise.{name}", design, _key(design) in solved) for name, design in designs.items())
    return controls.group("cards", *cards)


def _rank(name: str) -> int:
    return -1 if is_own(name) else (*_COMMONEST, name).index(name)


def _cards(with_lessons: bool) -> Node:
    recipes = {name: design for name, design in examples().items() if name != FIRST}  # New gives that one.
    chosen = [n for n, d in recipes.items() if bool(d.curriculum and d.curriculum.criteria) == with_lessons]
    return controls.group("cards", *(_card(name, recipes[name]) for name in sorted(chosen, key=_rank)))


def render(space: Workspace) -> Nodes:
    return [
        controls.text("Opening a recipe replaces your design, and Undo brings yours back.", "caption"),
        controls.text("Schedules", "heading"),
        _cards(False),
        controls.text("Curricula", "heading"),
        _cards(True),
        controls.text("Exercises", "heading"),
        exercise_cards(space, exercises()),
    ]
