"""Plotly figures on a page. Unlike Streamlit's own chart, this one keeps its zoom when the data changes, tells of
zooms and clicks, has handles to drag, and saves as PNG or SVG."""

import base64
import json
from collections.abc import Callable, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import streamlit as st
from streamlit.components.v1 import declare_component

_HERE = Path(__file__).parent


@cache
def _assets() -> dict[str, str]:
    return {kind: (_HERE / f"chart.{kind}").read_text(encoding="utf-8") for kind in ("js", "css")}


def _mount() -> tuple[Callable[..., Any], str]:
    """The component, and the address at which the server gives out the plotly.js of the installed Plotly."""
    if "chart" not in st.session_state:
        spec = find_spec("plotly")
        folder = Path(spec.origin if spec and spec.origin else "").parent / "package_data"
        script = f"component/{declare_component('plotly', path=folder).name}/plotly.min.js"
        st.session_state.chart = (st.components.v2.component("chart", isolate_styles=False, **_assets()), script)
    return st.session_state.chart


def _packed(value: Any) -> Any:
    if isinstance(value, np.ndarray) and value.ndim == 1 and value.dtype.kind in "fiu":
        return {"dtype": "f8", "bdata": base64.b64encode(value.astype("<f8").tobytes()).decode()}
    return value.tolist()


def _key(key: str) -> str:
    """A component's key may not hold two underscores in a row, and a schedule's name may."""
    return key.replace("_", "_.")


def zoom(key: str) -> tuple[float, float] | None:
    """The range of the x axis, if the user has zoomed the chart of that key."""
    window = st.session_state.get(_key(key), {}).get("window")
    return (float(window[0]), float(window[1])) if window else None


def show(
    figure: Any,
    key: str,
    *,
    name: str = "schedlab",
    zooms: bool = False,
    handles: Sequence[dict[str, Any]] = (),
    on_click: Callable[[float], Any] | None = None,
    on_drag: Callable[[str, float, float], Any] | None = None,
) -> None:
    """Draw a Plotly figure, or its dict. A change of the layout's `uirevision` resets the zoom.

    With `zooms`, a zoom reruns the page, which asks `zoom(key)`. A handle has an `id`, a `label`, an `x`, and a `y`
    unless it is a vertical line. `name` names the saved image.
    """
    spec = figure if isinstance(figure, dict) else figure.to_plotly_json()
    layout = {part: value for part, value in spec["layout"].items() if part != "template"}
    (mount, script), key = _mount(), _key(key)

    def clicked() -> None:
        if on_click and (x := st.session_state[key].click) is not None:
            on_click(float(x))

    def dragged() -> None:
        if on_drag and (drag := st.session_state[key].drag):
            on_drag(drag["id"], float(drag["x"]), float(drag["y"]))

    text = json.dumps({"data": spec["data"], "layout": layout}, default=_packed)
    if "NaN" in text or "Infinity" in text:  # JSON has no such numbers.
        text = json.dumps(json.loads(text, parse_constant=lambda _: None))
    mount(
        key=key,
        data={
            "figure": text,
            "script": script,
            "name": name,
            "zooms": zooms,
            "clicks": on_click is not None,
            "handles": list(handles),
        },
        height=layout.get("height", 400),
        on_window_change=lambda: None,
        on_click_change=clicked,
        on_drag_change=dragged,
    )
