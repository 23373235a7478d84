"""The top of the first screen: what schedlab is for, and the ways in."""

from schedlab.design import gallery
from schedlab.design.model import Design
from schedlab.ui import controls, opening
from schedlab.ui.controls import Node
from schedlab.ui.workspace.opening import open_design


def is_first(design: Design) -> bool:
    """Edits of its numbers leave the welcome in place, so that the chart does not jump."""
    return design.origin is None and design.exercise is None and design.title == gallery.example(gallery.FIRST).title


def welcome() -> Node:
    return controls.group(
        "welcome",
        controls.text("See what your schedule or curriculum will do, before you train.", "heading"),
        controls.row(
            controls.Button("welcome.code", "Open your code or config", opening.for_code, kind="primary"),
            controls.Button("welcome.run", "Open a run", opening.for_a_run),
            controls.Link("welcome.recipe", "Start from a recipe", "gallery", kind="plain"),
            controls.Button(
                "welcome.chained",
                "Chain two torch schedulers",
                lambda space: open_design(space, gallery.example("chained")),
                kind="quiet",
                help="ConstantLR and ExponentialLR on one rate. Does it come back?",
            ),
        ),
    )
