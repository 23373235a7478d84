"""The keywords of a call into a library, as settings: those that are written out, and those left to their defaults."""

import ast
from collections.abc import Mapping

from schedlab.pyreader.inputs import Data
from schedlab.pyreader.packages import Call
from schedlab.pyreader.syntax import is_constant
from schedlab.pyreader.values import Value, provenance_of
from schedlab.sources.settings import Setting
from schedlab.sources.spans import Place, Span


def room_for(name: str, node: ast.Call, file: str, text: str) -> tuple[Span, str]:
    """Where one more keyword goes, and its text there with `{}` for the value. It follows the call's own layout."""
    passed: list[ast.expr | ast.keyword] = [*node.args, *node.keywords]
    last = max(passed, key=lambda each: (each.lineno, each.col_offset), default=None)
    if last is None:
        line = node.end_lineno or node.lineno
        column = (node.end_col_offset or 1) - 1
        return Span(file, line, column, line, column), f"{name}={{}}, "
    line = last.end_lineno or last.lineno
    column = last.end_col_offset or 0
    own = text.encode().splitlines()[last.lineno - 1 : last.lineno]
    margin = own[0][: last.col_offset].decode() if own else "-"
    gap = " " if margin.strip() else ("\r\n" if "\r\n" in text else "\n") + margin
    return Span(file, line, column, line, column), f",{gap}{name}={{}}"


def keyword_settings(call: Call, defaults: Mapping[str, Data | Value]) -> dict[str, Value]:
    """Each under its own name. One that the script works out keeps what it rests on, unless it is given."""
    reader = call.reader
    node = call.node
    file = call.frame.file if call.frame else ""
    written = {keyword.arg: keyword.value for keyword in node.keywords} if node and file else {}
    found = {}
    for name, default in defaults.items():
        like = Setting(name, "", reader.place, "default")
        if name in call.keywords:
            value = call.keywords[name]
            own = written.get(name)
            if any(isinstance(part, Setting) and part.name == name and part.flag for part in provenance_of(value)):
                found[name] = value
                continue
            if own is not None and (is_constant(own) or reader.is_given(name)):
                like = like._replace(place=Place(file, own.lineno), span=Span.of(own, file))
            elif not reader.is_given(name):
                found[name] = value
                continue
        elif call.further is not None and not reader.is_given(name):
            found[name] = reader.part_of(call.further, name, f"[{name!r}]")
            continue
        else:
            value = default if isinstance(default, Value) else reader.from_data(default)
            if node and file:
                span, template = room_for(name, node, file, reader.source_of(file))
                like = like._replace(span=span, template=template)
        found[name] = reader.setting(name, value, like=like)
    return found
