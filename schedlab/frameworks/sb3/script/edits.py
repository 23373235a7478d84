"""Changes to the text of a script: an argument, a line after a call, and definitions before it."""

import ast
import re
from dataclasses import dataclass, field

from schedlab.frameworks.sb3.script.events import Site
from schedlab.pyreader.keywords import room_for
from schedlab.pyreader.syntax import parse_script
from schedlab.sources.edits import Edit, apply_edits
from schedlab.sources.spans import Span


class NoRoom(Exception):
    """The script has no place for the change. The argument says why."""


@dataclass
class Edits:
    file: str
    text: str
    changes: dict[Span, str] = field(default_factory=dict)

    def result(self) -> str:
        return apply_edits(self.text, [Edit(*each) for each in self.changes.items()])

    def _add(self, span: Span, text: str) -> None:
        self.changes[span] = self.changes.get(span, "") + text

    def _lines(self, text: str) -> str:
        return text.replace("\n", "\r\n") if "\r\n" in self.text else text

    def _node(self, site: Site | None) -> ast.Call:
        if site is None or site.node is None or site.file != self.file:
            raise NoRoom("the call that would change is not in this file")
        return site.node

    def _statements(self, node: ast.Call) -> list[ast.stmt]:
        """Those around the call, from the outermost."""
        statements = (each for each in ast.walk(parse_script(self.text, self.file)) if isinstance(each, ast.stmt))
        return [each for each in statements if each.lineno <= node.lineno <= (each.end_lineno or 0)]

    def argument(self, site: Site | None, name: str, value: str) -> None:
        node = self._node(site)
        if site and (written := site.written(name)):
            self.changes[Span.of(written, self.file)] = value
        elif site is None or site.unpacked is None or name in site.unpacked:
            raise NoRoom(f"{name} comes out of a mapping")
        else:
            span, template = room_for(name, node, self.file, self.text)
            self._add(span, template.replace("{}", value))

    def attribute(self, site: Site | None, name: str, value: str) -> None:
        """Set it on the model, on a line after the one that builds it."""
        node, lines = self._node(site), self.text.encode().splitlines()
        statement = self._statements(node)[-1]
        margin, last = lines[statement.lineno - 1][: statement.col_offset].decode(), statement.end_lineno or 0
        if not isinstance(statement, ast.Assign) or statement.value.col_offset != node.col_offset or margin.strip():
            raise NoRoom("the model is not given a name of its own")
        end = len(lines[last - 1])
        line = f"\n{margin}{ast.unparse(statement.targets[0])}.{name} = {value}"
        self._add(Span(self.file, last, end, last, end), self._lines(line))

    def define(self, site: Site | None, definitions: list[str], imports: list[str]) -> None:
        """The definitions go before the top-level statement that holds the call, and before its comments."""
        top, lines = self._statements(self._node(site))[0], self.text.encode().splitlines()
        first = min([top.lineno, *(each.lineno for each in getattr(top, "decorator_list", ()))])
        while first > 3 and lines[first - 2].startswith(b"#"):
            first -= 1
        body = parse_script(self.text, self.file).body
        plain = [each for each in body if isinstance(each, ast.Import | ast.ImportFrom) and each.lineno < first]
        at = next((each.lineno for each in plain if getattr(each, "module", "") != "__future__"), first)
        for line in imports:
            if not re.search(rf"^{line}\s*$", b"\n".join(lines[: first - 1]).decode(), re.MULTILINE):
                self._add(Span(self.file, at, 0, at, 0), self._lines(f"{line}\n"))
        gap = "\n\n" if first > 1 and lines[first - 2].strip() else ""
        self._add(Span(self.file, first, 0, first, 0), self._lines(gap + "\n\n\n".join([*definitions, ""])))
