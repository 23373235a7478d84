"""A config with its bases, merged as mmengine merges them."""

import ast
import posixpath
from functools import lru_cache
from typing import Any, TypeGuard

from schedlab.core.errors import InputError, quoted
from schedlab.core.location import Location
from schedlab.frameworks.flat.files import Untold
from schedlab.frameworks.mmengine.config.expressions import Budget, NotFollowed, Scope
from schedlab.frameworks.mmengine.config.values import Imported, Row, Site, Table, merged
from schedlab.frameworks.source import Source, TrainerStops
from schedlab.pyreader.project import Files
from schedlab.pyreader.syntax import parse_script
from schedlab.schedules.formula.scalar import dotted_name

BASE = "_base_"
_DEEPEST = 40


@lru_cache(maxsize=256)
def _tree(text: str, name: str) -> ast.Module:
    """Most configs of a project have the same few bases."""
    return parse_script(text, name)


class Loader:
    """One reading of a config."""

    def __init__(self, source: Source, files: Files, texts: dict[str, str] | None = None) -> None:
        """`texts` take the place of the project's files."""
        self.source = source
        self.files = files
        self.texts = {source.path: source.text} | (texts or {})
        self.budget = Budget()
        self.missing: list[Untold] = []
        """The bases that are not there."""
        self._open: list[str] = []
        try:
            self.config = self._load(source.path)
        except RecursionError:
            raise InputError(source.name, "Its values are nested too deeply.", "Simplify it.") from None

    def shown(self, path: str) -> str:
        return self.source.name if path == self.source.path else path

    def _load(self, path: str) -> Table:
        if path in self._open or len(self._open) > _DEEPEST:
            raise InputError(self.shown(path), "Its bases lead back to it, or go on too far.", f"Correct {BASE}.")
        self._open.append(path)
        body = _tree(self.texts[path], self.shown(path)).body
        scope = Scope(path, self.shown(path), self.budget)
        naming = [each for each in body if _names_bases(each)]
        base = self._bases(scope, naming[0].value) if naming else Table()
        scope.names[BASE] = base
        self._execute(scope, [each for each in body if each not in naming])
        del scope.names[BASE]
        self._open.pop()
        return merged(scope.names, base)

    def _bases(self, scope: Scope, node: ast.expr) -> Table:
        listed = scope.value(node)
        together = Table()
        for name in listed if isinstance(listed, Row) else [listed]:
            package, _, inner = str(name).rpartition("::")
            path = self._in_package(package, f"configs/{inner}") if package else self._beside(scope, inner)
            base = self._base(scope, node, name if isinstance(name, str) else ast.unparse(node), path)
            if twice := sorted(key for key in together.keys() & base.keys() if not isinstance(base[key], Imported)):
                what = f"Two of its bases have {quoted(twice[0])}, so mmengine raises KeyError."
                raise TrainerStops(Location(scope.shown, node.lineno), what, "Keep it in one of them.")
            together.take_from(base)
        return together

    def _in_package(self, package: str, path: str) -> str:
        """A package's configs are at hand only in that package's own project."""
        return path if self.files.text_of(f"{package}/__init__.py") is not None else ""

    @staticmethod
    def _beside(scope: Scope, path: str) -> str:
        return posixpath.normpath(posixpath.join(posixpath.dirname(scope.path), path))

    def _base(self, scope: Scope, node: ast.AST, name: str, path: str) -> Table:
        is_there = path.endswith(".py") and self.files.has(path)
        text = self.texts.get(path) or (self.files.read(path) if is_there else None)
        if text is not None:
            self.texts[path] = text
            return self._load(path)
        self.missing.append(scope.untold(node, f"The base {name} is not here."))
        return Table()

    def _execute(self, scope: Scope, body: list[ast.stmt]) -> None:
        for statement in body:
            try:
                self._statement(scope, statement)
            except (NotFollowed, ArithmeticError, LookupError, TypeError, ValueError):
                _give_up(scope, statement)

    def _statement(self, scope: Scope, statement: ast.stmt) -> None:
        match statement:
            case ast.Assign(targets, node):
                value = scope.value(node)
                for target in targets:
                    _assign(scope, target, value, scope.site(node))
            case ast.AnnAssign(target, _, ast.expr() as node):
                _assign(scope, target, scope.value(node), scope.site(node))
            case ast.AugAssign(target, operator, node):
                _assign_in_place(scope, target, operator, node)
            case ast.Expr(node):
                scope.value(node)
            case ast.If(test, body, orelse):
                self._execute(scope, body if scope.known(test) else orelse)
            case ast.For(target, source, body, []) if not _leaves_early(statement):
                for item in list(scope.known(source)):
                    _assign(scope, target, item, None)
                    self._execute(scope, body)
            case ast.With([ast.withitem(ast.Call(function))], body) if dotted_name(function).endswith("read_base"):
                for line in body:
                    self._inherit(scope, line)
            case ast.Import(names) | ast.ImportFrom(_, names):
                scope.names.update({each.asname or each.name.partition(".")[0]: Imported(each.name) for each in names})
            case ast.Delete([ast.Name(name)]):
                del scope.names[name]
            case ast.Pass() | ast.Assert():
                pass
            case _:
                raise NotFollowed

    def _inherit(self, scope: Scope, line: ast.stmt) -> None:
        """One import below `with read_base():`."""
        if not isinstance(line, ast.ImportFrom):
            raise NotFollowed
        path = f"{(line.module or '').replace('.', '/')}.py"
        path = self._beside(scope, "../" * (line.level - 1) + path) if line.level else path
        base = self._base(scope, line, "." * line.level + (line.module or ""), path)
        for each in line.names:
            if each.name == "*":
                scope.names.take_from(base)
            else:
                value = base.get(each.name, scope.untold(line))
                scope.names.put(each.asname or each.name, value, base.sites.get(each.name))


def _names_bases(statement: ast.stmt) -> TypeGuard[ast.Assign]:
    return isinstance(statement, ast.Assign) and dotted_name(statement.targets[0]) == BASE


def _leaves_early(loop: ast.stmt) -> bool:
    return any(isinstance(each, ast.Break | ast.Continue) for each in ast.walk(loop))


def _assign(scope: Scope, target: ast.expr, value: Any, site: Site | None) -> None:
    scope.budget.spend(1, scope.shown)
    match target:
        case ast.Name(name):
            scope.names.put(name, value, site)
        case ast.Tuple(parts) if isinstance(value, Row) and value.spoilt is None:
            for index, (part, item) in enumerate(zip(parts, value, strict=True)):
                _assign(scope, part, item, value.sites.get(index))
        case ast.Attribute(holder) | ast.Subscript(holder):
            owner = scope.value(holder)
            key: Any = target.attr if isinstance(target, ast.Attribute) else scope.known(target.slice)
            if isinstance(owner, Table | Row):
                owner[key] = value
                owner.sites.update({key % len(owner) if isinstance(owner, Row) else key: site} if site else {})
        case _:
            raise NotFollowed


def _assign_in_place(scope: Scope, target: ast.expr, operator: ast.operator, node: ast.expr) -> None:
    old = scope.known(target)
    new = scope.combined(old, operator, scope.known(node))
    if isinstance(old, Row):
        old[:] = new
    else:
        _assign(scope, target, new, None)


def _give_up(scope: Scope, statement: ast.stmt) -> None:
    """All that a statement which is not followed may set or change is untold from here on."""
    scope.spoil(statement)
    is_definition = isinstance(statement, ast.FunctionDef | ast.ClassDef)
    for node in () if is_definition else ast.walk(statement):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            scope.names[node.id] = scope.untold(statement)
