"""The Recipes page: example designs and exercises to start from."""

import re
from functools import cache

from schedlab.design.gallery import FIRST, examples, exercises
from schedlab.design.model import Design
from schedlab.render.fit import thumbnail
from schedlab.ui import controls
from schedlab.ui.controls import Node, Nodes
from schedlab.ui.workspace import Workspace
from schedlab.ui.workspace.opening import open_design


def _card(name: str, design: Design) -> Node:
    note = re.sub(r"[*`]", "", design.notes[0].text.partition("\n\n")[0]) if design.notes else ""
    return controls.group(
        "card",
        controls.Button(f"recipe.{name}", design.title, lambda s: open_design(s, design), picture=thumbnail(design)),
        controls.text(note, "caption"),
    )


@cache
def exercise_cards() -> Node:
    return controls.group("cards", *(_card(f"exercise.{name}", design) for name, design in exercises().items()))


@cache
def _cards(with_lessons: bool) -> Node:
    recipes = {name: design for name, design in examples().items() if name != FIRST}  # New gives that one.
    chosen = {n: d for n, d in recipes.items() if bool(d.curriculum and d.curriculum.criteria) == with_lessons}
    return controls.group("cards", *(_card(name, design) for name, design in chosen.items()))


def render(space: Workspace) -> Nodes:
    return [
        controls.text("Opening a recipe replaces your design, and Undo brings yours back.", "caption"),
        controls.text("Schedules", "heading"),
        _cards(False),
        controls.text("Curricula", "heading"),
        _cards(True),
        controls.text("Exercises on chained schedulers", "heading"),
        exercise_cards(),
    ]
