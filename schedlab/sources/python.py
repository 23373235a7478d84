"""Edits of a Python file, which follow the layout and the spelling of the code around them."""

import ast
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from schedlab.sources.edits import Edit
from schedlab.sources.settings import Setting, is_number_as_written
from schedlab.sources.spans import Span

_WIDEST = 80
_COMMENT = re.compile(rb"#(?! %%)")
"""`# %%` is no comment on the code below it, but the start of a cell."""


def spelt(value: Any, like: str = "") -> str:
    """Plain data as Python, on one line. A number takes the notation of the text `like` that it replaces.

    >>> spelt(6e-4, "3e-4"), spelt(6e-4, "0.0003"), spelt(2_000_000, "1_000_000"), spelt({"a": [[0, 1e-5]]})
    ('6e-4', '0.0006', '2_000_000', '{"a": [[0, 1e-5]]}')
    """
    if isinstance(value, dict):
        return "{" + ", ".join(f"{spelt(key)}: {spelt(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(spelt(item, like) for item in value) + "]"
    if isinstance(value, float):
        return _spelt_float(float(value), like)
    if type(value) is int and "_" in like:
        return f"{value:_}"
    text = repr(value if isinstance(value, int | None) else str(value))
    return text if '"' in text or "\\" in text else text.replace("'", '"')


def _spelt_float(value: float, like: str) -> str:
    if not math.isfinite(value):
        return f'float("{value}")'
    short = re.sub(r"\.?0*e", "e", f"{value:.14e}")
    takes_exponent = "e-" in like and 0 < abs(value) < 0.01 and float(short) == value
    return (short if takes_exponent else repr(value)).replace("e-0", "e-")


@dataclass(frozen=True)
class PythonFile:
    """A script's text, with the edits that can be made at the nodes of its syntax tree."""

    path: str
    text: str

    @cached_property
    def lines(self) -> list[bytes]:
        return self.text.encode().splitlines()

    @property
    def newline(self) -> str:
        return "\r\n" if "\r\n" in self.text else "\n"

    def span(self, node: ast.expr) -> Span:
        return Span.of(node, self.path)

    def text_at(self, span: Span) -> str:
        lines = self.lines[span.line - 1 : span.end_line] or [b""]
        lines[-1] = lines[-1][: span.end_column]
        lines[0] = lines[0][span.column :]
        return self.newline.join(line.decode(errors="replace") for line in lines)

    def text_of(self, node: ast.expr) -> str:
        return self.text_at(self.span(node))

    def margin(self, line: int) -> str:
        text = self.lines[line - 1].decode()
        return text[: len(text) - len(text.lstrip())]

    def starts_line(self, node: ast.expr | ast.stmt | ast.keyword) -> bool:
        own = self.lines[node.lineno - 1 : node.lineno]
        return bool(own) and not own[0][: node.col_offset].strip()

    def gap_before(self, node: ast.expr | ast.stmt | ast.keyword) -> str:
        """What goes before another such item: a new line if this one starts its own, or else a space."""
        return self.newline + self.margin(node.lineno) if self.starts_line(node) else " "

    def end_of(self, node: ast.expr | ast.keyword, back: int = 0) -> Span:
        return Span.at(self.path, node.end_lineno or node.lineno, (node.end_col_offset or 0) - back)

    def laid_out(self, value: Any, line: int, like: str = "") -> str:
        """A value as it is written on that line. A list that is too long for it gets a line for each item."""
        flat = spelt(value, like)
        if not isinstance(value, list) or (len(flat) <= _WIDEST and "\n" not in like):
            return flat
        margin = self.margin(line)
        inner = margin + ("\t" if "\t" in margin else "    ")
        return self.newline.join(["[", *(f"{inner}{spelt(item, like)}," for item in value), f"{margin}]"])

    def room_for(self, name: str, call: ast.Call) -> tuple[Span, str]:
        """Where one more keyword goes, and its text there with `{}` for the value."""
        passed: list[ast.expr | ast.keyword] = [*call.args, *call.keywords]
        if not passed:
            return self.end_of(call, back=1), f"{name}={{}}, "
        last = max(passed, key=lambda each: (each.lineno, each.col_offset))
        return self.end_of(last), f",{self.gap_before(last)}{name}={{}}"

    def add_keywords(self, call: ast.Call, keywords: Mapping[str, str]) -> Edit:
        """More keywords at the end of a call. Their values are code."""
        rooms = {name: self.room_for(name, call) for name in keywords}
        added = "".join(template.replace("{}", keywords[name]) for name, (_, template) in rooms.items())
        return Edit(next(iter(rooms.values()))[0], added.removesuffix(", "))

    def add_entries(self, node: ast.Dict | ast.Call, entries: Mapping[str, Any]) -> Edit:
        """More entries at the end of a mapping, or more keywords at the end of a call. Their values are data."""
        if isinstance(node, ast.Call):
            line = self.room_for("", node)[0].line
            return self.add_keywords(node, {key: self.laid_out(value, line) for key, value in entries.items()})
        quote = "'" if any(key and self.text_of(key).startswith("'") for key in node.keys) else '"'
        last = (node.keys[-1] or node.values[-1]) if node.values else node
        items = [f"{quote}{key}{quote}: {self.laid_out(value, last.lineno)}" for key, value in entries.items()]
        if not node.values:
            return Edit(self.end_of(node, back=1), ", ".join(items))
        return Edit(self.end_of(node.values[-1]), "".join(f",{self.gap_before(last)}{item}" for item in items))

    def add_line(self, statement: ast.stmt, code: str) -> Edit | None:
        """One more line below a statement. None if the statement shares its line, as after `if x:`."""
        if not self.starts_line(statement):
            return None
        last = statement.end_lineno or statement.lineno
        return Edit(Span.at(self.path, last, len(self.lines[last - 1])), self.gap_before(statement) + code)

    def add_definitions(self, module: ast.Module, line: int, definitions: list[str], imports: list[str]) -> list[Edit]:
        """The definitions go above the top-level statement that holds `line`, and above that one's comments."""
        top = next(each for each in module.body if line <= (each.end_lineno or 0))
        first = min([top.lineno, *(each.lineno for each in getattr(top, "decorator_list", ()))])
        while first > 3 and _COMMENT.match(self.lines[first - 2]):
            first -= 1
        earlier = [
            each for each in module.body if isinstance(each, ast.Import | ast.ImportFrom) and each.lineno < first
        ]
        import_line = next((each.lineno for each in earlier if getattr(each, "module", "") != "__future__"), first)
        above = {text.decode().rstrip() for text in self.lines[: first - 1]}
        missing = "".join(f"{text}\n" for text in imports if text not in above)
        line_above = self.lines[first - 2].strip() if first > 1 else b""
        gap = "\n\n" if line_above and not line_above.startswith(b"# %%") else ""
        texts = [(import_line, missing), (first, gap + "\n\n\n".join([*definitions, ""]))]
        return [Edit(Span.at(self.path, number, 0), text.replace("\n", self.newline)) for number, text in texts]


def setting_edits(path: str, text: str, changes: Iterable[tuple[Setting, Any]]) -> list[Edit]:
    """The edits that write each value where the script has its setting, or would have."""
    file = PythonFile(path, text)
    return [
        Edit(setting.span, setting.template.replace("{}", spelt(value)))
        for setting, value in changes
        if setting.span and not is_number_as_written(file.text_at(setting.span), value)
    ]
