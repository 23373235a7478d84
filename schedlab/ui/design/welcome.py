"""The top of the first screen: what schedlab is for, and the ways in."""

from schedlab.design import gallery
from schedlab.ui import controls, opening
from schedlab.ui.controls import Node
from schedlab.ui.workspace import Workspace
from schedlab.ui.workspace.opening import open_design

_CLOSED = "always.welcome.closed"


def is_shown(space: Workspace) -> bool:
    """It stands over the first design. Edits of its numbers leave it in place, so that the chart does not jump."""
    design, first = space.design, gallery.example(gallery.FIRST)
    is_first = design.origin is None and design.exercise is None and design.title == first.title
    return is_first and not space.choice(_CLOSED, False)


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
            controls.Button("welcome.close", "Hide this", lambda space: space.choose(_CLOSED, True), kind="quiet"),
        ),
    )
