"""Lets Jupyter show a value as its plot."""

import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


class NotebookDisplay:
    """Plots are built on the values that they show, so the API hands down the function that draws them."""

    __draw__: "ClassVar[Callable[[Any], Figure] | None]" = None

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> dict[str, Any]:
        """Plotly's own type, and whatever more its renderer for this kind of notebook adds."""
        if NotebookDisplay.__draw__ is None:
            return {}
        figure = NotebookDisplay.__draw__(self)
        return {"application/vnd.plotly.v1+json": json.loads(figure.to_json())} | figure._repr_mimebundle_()


def draw_with(draw: "Callable[[Any], Figure]") -> None:
    NotebookDisplay.__draw__ = draw
