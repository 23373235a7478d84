"""A user's Markdown as HTML that runs nothing and fetches nothing. Formulas between dollars become MathML."""

import html
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any
from xml.etree import ElementTree

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_ACTIVE_ATTRIBUTES = ("href", "style", "class", "id")
"""LaTeX commands can set these, and they reach beyond the formula."""


def _formula(latex: str, options: Mapping[str, Any]) -> str:
    """One that cannot be read stays as it was typed."""
    from latex2mathml.converter import convert_to_element

    try:
        formula = convert_to_element(latex, display="block" if options["display_mode"] else "inline")
    except Exception:  # The converter's errors have no common class.
        return f"<code>{html.escape(latex)}</code>"
    for element in formula.iter():
        element.text = html.unescape(element.text or "")  # It holds signs as character references.
        for name in _ACTIVE_ATTRIBUTES:
            element.attrib.pop(name, None)
    return ElementTree.tostring(formula, encoding="unicode", short_empty_elements=False)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt
    from mdit_py_plugins.dollarmath import dollarmath_plugin

    parser = MarkdownIt("js-default").disable("image")
    return parser.use(dollarmath_plugin, allow_labels=False, allow_space=False, allow_digits=False, renderer=_formula)


@lru_cache(maxsize=256)
def to_html(source: str) -> str:
    """Tags stay text, and an image becomes a link.

    >>> to_html("*Costs* $5 or $10, <b>")
    '<p><em>Costs</em> $5 or $10, &lt;b&gt;</p>\\n'
    """
    return _parser().render(source)
