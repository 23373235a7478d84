"""The other uses of a name whose value an edit changes, such as `ent_coef=LR` beside `learning_rate=LR`.

Uses are found in the syntax. One belongs to the curves if they change when the script is read with another value there.
"""

import ast
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from schedlab.core.errors import InputError
from schedlab.core.location import Location
from schedlab.frameworks.report import Report
from schedlab.frameworks.write_back.draft import Draft
from schedlab.frameworks.write_back.engine import Proposal, WriteBack
from schedlab.frameworks.write_back.settings import is_named
from schedlab.pyreader.inputs import typed
from schedlab.pyreader.syntax import last_name, parse_pasted
from schedlab.schedules.roles import is_learning_rate, role_of
from schedlab.sources.edits import Edit
from schedlab.sources.python import PythonFile, spelt
from schedlab.sources.settings import Setting
from schedlab.sources.spans import Span

_MOST_READINGS = 24
_MOST_NAMED = 10
_SCOPES = (ast.Module, ast.ClassDef, ast.FunctionDef)


@dataclass(frozen=True)
class Definition:
    """A name whose value changes."""

    name: str
    file: str
    old: str | None
    """Its value before the edit, as code. None if that is not plain."""
    scope: ast.AST | None = None
    """The module, class or function whose variable it is. None for a flag or for a key of a config."""
    owner: str = ""
    """For a key, the name of its mapping."""


class Use(NamedTuple):
    definition: Definition
    span: Span
    keyword: str | None
    """The keyword of a call that it is given for, alone or in arithmetic, if its value there is certain."""

    @property
    def can_keep_its_value(self) -> bool:
        """Whether it sets another of the trainer's hyperparameters, and its old value can be written there."""
        name = self.keyword or ""
        return bool(self.definition.old and role_of(name) and not is_learning_rate(name))


def other_uses(write_back: WriteBack, proposal: Proposal) -> list[Use]:
    """The uses that no curve rests on, and that the proposal or a value that was given by name reaches."""
    draft = write_back.draft
    before = write_back.tried(Proposal())
    expected = write_back.tried(proposal)
    if before is None or expected is None:
        return []
    given = [each for each in before.settings if each.syntax and each.kind == "given"]
    given = [each for each in given if is_named(each, draft.options.values)]
    if proposal == Proposal() and not given:
        return []
    as_written = replace(write_back, draft=draft.launched(draft.arguments, without=given)).tried(Proposal())
    names = {*proposal.values, *(each.name for each in given)}
    changed = [each for each in (as_written or before).settings if each.name in names]
    code = _Code(draft)
    definitions = [each for setting in changed for each in code.defined_by(setting)]
    definitions += [each for edit in proposal.edits for each in code.defined_at(edit.span)]
    found: list[tuple[Use, ast.expr]] = []
    seen: set[Span] = set()
    in_curves: set[str] = set()
    for definition in definitions:
        for path, node in code.uses_of(definition):
            span = Span.of(node, path)
            if span in seen:
                continue
            seen.add(span)
            if len(seen) <= _MOST_READINGS and not code.is_in_text(node):
                trial = Edit(span, f"({ast.unparse(node)} * 2 + 1)")
                drawing = write_back.tried(replace(proposal, edits=(*proposal.edits, trial)))
                if drawing is None or drawing.schedules != expected.schedules:
                    definitions += [replace(each, old=None) for each in code.defined_at(span)]
                    in_curves.add(ast.unparse(node))
                    continue
            found.append((Use(definition, span, code.keyword_of(node)), node))
    return [use if code.has_old_value(use, node, in_curves) else use._replace(keyword=None) for use, node in found]


def keeping(proposal: Proposal, uses: list[Use]) -> Proposal:
    """The proposal, with the old value written out at each of the uses."""
    return replace(proposal, edits=(*proposal.edits, *(Edit(use.span, use.definition.old or "") for use in uses)))


def note_uses(report: Report, draft: Draft, uses: list[Use], kept: list[Use]) -> None:
    def where(span: Span) -> Location:
        return Location(draft.opened.name if span.file == draft.path else span.file, span.line)

    reached: dict[str, list[Use]] = {}
    for use in uses:
        if use in kept:
            message = f"{use.keyword} also used {use.definition.name}, so its old value is written out here."
            report.note("value-kept", message, at=where(use.span))
        else:
            reached.setdefault(use.definition.name, []).append(use)
    for name, own in reached.items():
        places = list(dict.fromkeys(draft.opened.in_cell(where(use.span)) for use in own))
        more = f" and {len(places) - _MOST_NAMED} more" if len(places) > _MOST_NAMED else ""
        listed = "; ".join(map(str, places[:_MOST_NAMED]))
        message = f"The new value of {name} also reaches {listed}{more}."
        report.warn("shared-name", message, "Write the old value where it should stay.")


class _Code:
    """The syntax trees of a draft's Python files."""

    def __init__(self, draft: Draft) -> None:
        self.texts = draft.texts
        self.trees: dict[str, ast.Module] = {}
        for path, text in draft.texts.items():
            if path == draft.path or path.endswith(".py"):
                with suppress(InputError):
                    self.trees[path] = parse_pasted(text, path)
        nodes = (node for tree in self.trees.values() for node in ast.walk(tree))
        self.parents = {child: node for node in nodes for child in ast.iter_child_nodes(node)}

    def _ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            node = self.parents[node]
            yield node

    def is_in_text(self, node: ast.expr) -> bool:
        return any(isinstance(each, ast.JoinedStr) for each in self._ancestors(node))

    def keyword_of(self, node: ast.expr) -> str | None:
        outer = next(each for each in self._ancestors(node) if not isinstance(each, ast.BinOp | ast.UnaryOp))
        return outer.arg if isinstance(outer, ast.keyword) else None

    def has_old_value(self, use: Use, node: ast.expr, in_curves: set[str]) -> bool:
        """Whether the use is certain to have its definition's value: nothing else assigns it, and no caller does."""
        name = use.definition.name
        if isinstance(node, ast.Name):
            is_global = any(isinstance(each, ast.Global | ast.Nonlocal) and name in each.names for each in self.parents)
            stores = _stores(use.definition.scope or node, name)
            return not is_global and len(stores) == 1 and isinstance(stores[0], ast.Name)
        parts = (each for each in self.parents if isinstance(each, ast.Attribute | ast.Subscript))
        stored = {ast.unparse(each) for each in parts if isinstance(each.ctx, ast.Store)}
        return ast.unparse(node) in in_curves - stored

    def defined_by(self, setting: Setting) -> list[Definition]:
        *owners, name = re.findall(r"\w+", setting.name) or [""]
        value = typed(setting.value)
        old = spelt(value) if isinstance(value, int | float) and value >= 0 else None
        if setting.flag or setting.keys or setting.name.endswith("]"):
            is_nested = len(setting.keys) > 1 or not (setting.flag or setting.keys)
            return [Definition(name, setting.file, old, owner=owners[-1] if is_nested and owners else "")]
        variables = self.defined_at(setting.span) if setting.span else []
        return [replace(each, old=old) for each in variables] if setting.kind == "given" else variables

    def defined_at(self, span: Span) -> list[Definition]:
        """The variables and the parameters whose value holds the range, alone or in arithmetic."""
        if span.file not in self.trees:
            return []
        found = []
        for node in ast.walk(self.trees[span.file]):
            for name, value in _bindings(node):
                own = Span.of(value, span.file)
                if own.holds(span) and not any(isinstance(each, ast.Call | ast.Lambda) for each in ast.walk(value)):
                    scope = next(each for each in (node, *self._ancestors(node)) if isinstance(each, _SCOPES))
                    text = PythonFile(span.file, self.texts[span.file]).text_at(own)
                    is_plain = isinstance(value, ast.Constant)
                    found.append(Definition(name, span.file, text if is_plain else None, scope))
        return found

    def uses_of(self, definition: Definition) -> Iterator[tuple[str, ast.expr]]:
        for path, tree in self.trees.items():
            nodes = (node for node in ast.walk(tree) if isinstance(node, ast.Name | ast.Attribute | ast.Subscript))
            own = [node for node in nodes if isinstance(node.ctx, ast.Load) and self._is_use(definition, path, node)]
            yield from ((path, node) for node in sorted(own, key=lambda node: (node.lineno, node.col_offset)))

    def _is_use(self, definition: Definition, path: str, node: ast.expr) -> bool:
        if last_name(node) != definition.name:
            return False
        scope = definition.scope
        if isinstance(node, ast.Attribute | ast.Subscript):
            owner = last_name(node.value)
            if isinstance(scope, ast.Module):
                return owner == posixpath.splitext(posixpath.basename(definition.file))[0]
            if definition.owner:
                return owner == definition.owner
            is_group = not owner or bool(re.search(r"group|^p?g$", owner))
            return not is_group and not isinstance(scope, ast.FunctionDef)
        binding = next(each for each in self._ancestors(node) if _binds(each, definition.name))
        is_imported = isinstance(scope, ast.Module) and binding is self.trees[path] and _imports(binding, definition)
        return binding is scope or is_imported


def _bindings(node: ast.AST) -> list[tuple[str, ast.expr]]:
    pairs: list[tuple[ast.expr, ast.expr]] = []
    match node:
        case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
            pairs = list(zip(targets, values, strict=False))
        case ast.Assign(targets, value):
            pairs = [(target, value) for target in targets]
        case ast.AnnAssign(target, _, ast.expr() as value):
            pairs = [(target, value)]
        case ast.FunctionDef(_, own):
            positional = zip(reversed([*own.posonlyargs, *own.args]), reversed(own.defaults), strict=False)
            defaults = [*positional, *zip(own.kwonlyargs, own.kw_defaults, strict=True)]
            return [(parameter.arg, default) for parameter, default in defaults if default]
    return [(target.id, value) for target, value in pairs if isinstance(target, ast.Name)]


def _stores(scope: ast.AST, name: str) -> list[ast.AST]:
    """The parameters and the assignments that give the name a value in this very scope."""
    found: list[ast.AST] = []
    for node in ast.iter_child_nodes(scope):
        is_stored = isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Store)
        if is_stored or (isinstance(node, ast.arg) and node.arg == name):
            found.append(node)
        elif not isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Lambda):
            found += _stores(node, name)
    return found


def _binds(node: ast.AST, name: str) -> bool:
    return isinstance(node, ast.Module) or (
        isinstance(node, ast.FunctionDef | ast.Lambda) and bool(_stores(node, name))
    )


def _imports(tree: ast.AST, definition: Definition) -> bool:
    module = posixpath.splitext(posixpath.basename(definition.file))[0]
    return any(
        (node.module or "").rpartition(".")[2] == module and {each.name for each in node.names} & {definition.name, "*"}
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom)
    )
