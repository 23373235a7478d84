"""A chart of one panel as a PNG, an SVG or a page. Matplotlib draws the first two, which Plotly needs a browser for."""

import io
import textwrap
import warnings
from collections.abc import Sequence
from pathlib import PurePath
from typing import Literal

from schedlab.core.errors import InputError
from schedlab.core.files import StrPath
from schedlab.core.terminal import printable
from schedlab.render.chart import Chart

Kind = Literal["png", "svg", "html"]
_KINDS: dict[str, Kind] = {".png": "png", ".svg": "svg", ".html": "html", ".htm": "html"}
_DASHES = {"solid": "solid", "dash": "dashed", "dot": "dotted", "dashdot": "dashdot"}
_CAPTION_LINES, _CAPTION_WIDTH = 12, 150
_STYLE = {"text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": "schedlab"}
"""A user's `$` is no formula, an SVG's words stay words, and the same curves give the same file."""


def kind_of(out: StrPath) -> Kind:
    if (kind := _KINDS.get(PurePath(out).suffix.lower())) is None:
        raise InputError(str(out), "Its suffix names no kind of plot.", "End it in .png, .svg or .html.")
    return kind


def image(chart: Chart, kind: Kind, notes: Sequence[str]) -> bytes:
    """What was assumed or left out stands under the plot, so that it travels with the file."""
    if kind == "html":
        from schedlab.render.report import chart_html

        return chart_html(", ".join(line.name for line in chart.lines), chart, notes).encode(errors="replace")
    from matplotlib import style

    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        return _drawn(chart, kind, _caption(notes))


def _text(text: str) -> str:
    return printable(text).encode(errors="replace").decode()


def _caption(notes: Sequence[str]) -> list[str]:
    lines = [line for note in notes for line in textwrap.wrap(_text(note), _CAPTION_WIDTH)]
    return lines if len(lines) <= _CAPTION_LINES else [*lines[:_CAPTION_LINES], "… An HTML plot has all the notes."]


def _drawn(chart: Chart, kind: Kind, caption: list[str]) -> bytes:
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogFormatter, StrMethodFormatter

    figure = Figure(figsize=(9, 4.5), dpi=150)
    axes = figure.subplots()
    [panel] = chart.panels
    lines = [axes.plot(line.x, line.y, color=line.color, linestyle=_DASHES[line.dash])[0] for line in panel.lines]
    if panel.log:
        axes.set_yscale("log")
        axes.yaxis.set_minor_formatter(LogFormatter())
    else:
        axes.set_ylim(bottom=min(axes.dataLim.y0 * 1.05, 0), top=max(axes.dataLim.y1 * 1.05, 0) or None)
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.12g}"))
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:.6g}"))
    axes.locator_params(axis="x", nbins=6)
    axes.set(xlabel=chart.x_title, ylabel=_text(panel.title))
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    legend = axes.legend(lines, [""] * len(lines), loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False)
    # Set afterwards, since a legend leaves out a label that begins with an underscore.
    for text, line in zip(legend.get_texts(), panel.lines, strict=True):
        text.set_text(_text(line.name))
    if caption:
        axes.text(0, -0.17, "\n".join(caption), transform=axes.transAxes, va="top", fontsize=6.5, color="#555555")
    buffer = io.BytesIO()
    figure.savefig(buffer, format=kind, bbox_inches="tight", metadata={"Date": None} if kind == "svg" else None)
    return buffer.getvalue()
