"""Lets Jupyter show a value as its plot."""

from importlib import import_module
from typing import Any


class NotebookDisplay:
    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> dict[str, Any]:
        # By name, because the plots are built on the values, and Plotly is slow to import.
        return import_module("schedlab.render.display").mimebundle(self)
