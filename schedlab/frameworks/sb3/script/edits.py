"""Edits at the calls of a script that build a model and train it."""

import ast
from dataclasses import dataclass, field

from schedlab.frameworks.sb3.script.events import Site
from schedlab.pyreader.syntax import parse_script
from schedlab.sources.edits import Edit
from schedlab.sources.python import PythonFile


class NoRoom(Exception):
    """The script has no place for the change. The argument says why."""


@dataclass
class CallEdits:
    file: PythonFile
    edits: list[Edit] = field(default_factory=list)

    @property
    def _module(self) -> ast.Module:
        return parse_script(self.file.text, self.file.path)

    def _call(self, site: Site | None) -> ast.Call:
        if site is None or site.node is None or site.file != self.file.path:
            raise NoRoom("the call that would change is not in this file")
        return site.node

    def set_argument(self, site: Site | None, name: str, code: str) -> None:
        call = self._call(site)
        if site and (written := site.written(name)):
            self.edits.append(Edit(self.file.span(written), code))
        elif site is None or site.unpacked is None or name in site.unpacked:
            raise NoRoom(f"{name} comes out of a mapping")
        else:
            span, template = self.file.room_for(name, call)
            self.edits.append(Edit(span, template.replace("{}", code)))

    def set_attribute(self, site: Site | None, name: str, code: str) -> None:
        """Set it on the model, on a line after the one that builds it."""
        call = self.file.span(self._call(site))
        for node in ast.walk(self._module):
            if isinstance(node, ast.Assign) and self.file.span(node.value)[:3] == call[:3]:
                edit = self.file.add_line(node, f"{ast.unparse(node.targets[0])}.{name} = {code}")
                if edit is not None:
                    self.edits.append(edit)
                    return
        raise NoRoom("the model is not given a name of its own")

    def define(self, site: Site | None, definitions: list[str], imports: list[str]) -> None:
        self.edits += self.file.add_definitions(self._module, self._call(site).lineno, definitions, imports)
