"""An address of its own for the forecast from a real run."""

from schedlab.ui import learn
from schedlab.ui.workspace import Workspace


def render(space: Workspace) -> None:
    learn.render(space, learn.REAL_RUN)
