"""The value of an expression in a config. What only running it would tell is `Untold`."""

import ast
import math
from collections.abc import Callable
from typing import Any

from schedlab.core import limits
from schedlab.core.errors import InputError, quoted
from schedlab.core.location import Location
from schedlab.frameworks.flat.files import Untold
from schedlab.frameworks.mmengine.config.values import Imported, Row, Site, Table, merged
from schedlab.schedules.formula.scalar import FUNCTIONS, OPERATORS, dotted_name

_LONGEST = 10_000
"""Of a list that is worked out."""
_ONLY_LOOK = ("len", "list", "tuple", "sum", "print", "str", "range", "enumerate", "zip", "sorted", "isinstance")
_FAILURES = (ArithmeticError, LookupError, TypeError, ValueError)


class NotFollowed(Exception):
    pass


class Budget:
    """The work that is left for one config with all its bases."""

    def __init__(self) -> None:
        self.left = limits.SCRIPT_STEPS

    def spend(self, amount: int, file: str) -> None:
        self.left -= amount
        if self.left < 0:
            what = f"Reading it takes more than the limit of {limits.SCRIPT_STEPS:,} expressions."
            raise InputError(file, what, "Open the whole config that mmengine writes into the run's folder.")


class Scope:
    """The names of one file."""

    def __init__(self, path: str, shown: str, budget: Budget) -> None:
        """`shown` is the file's name in messages."""
        self.path = path
        self.shown = shown
        self.budget = budget
        self.names = Table()

    def untold(self, node: ast.AST, why: str = "") -> Untold:
        why = why or f"Only running the config would tell what {quoted(ast.unparse(node).partition(chr(10))[0])} does."
        return Untold(why, Location(self.shown, getattr(node, "lineno", 1)))

    def site(self, node: ast.expr) -> Site:
        named = self.names.sites.get(node.id) if isinstance(node, ast.Name) else None
        return Site(self.path, node, named and (named.behind or named))

    def value(self, node: ast.expr) -> Any:
        self.budget.spend(1, self.shown)
        try:
            return self._value(node)
        except (NotFollowed, *_FAILURES) as error:
            cause = error.args[0] if error.args else None
            return cause if isinstance(cause, Untold) else self.untold(node)

    def known(self, node: ast.expr) -> Any:
        value = self.value(node)
        untold = value.spoilt if isinstance(value, Table | Row) else value
        if isinstance(untold, Untold):
            raise NotFollowed(untold)
        return value

    def spoil(self, node: ast.AST) -> None:
        """Mark the mappings and lists that some code names, as it is not followed and may change them."""
        if isinstance(node, ast.Name | ast.Attribute | ast.Subscript) and not _has_call(node):
            value = self.value(node)
            if isinstance(value, Table | Row):
                value.spoilt = value.spoilt or self.untold(node, "Code that is not followed may change this value.")
            if isinstance(value, Table | Row) or (not isinstance(value, Untold) and isinstance(node.ctx, ast.Load)):
                return
        for child in ast.iter_child_nodes(node):
            self.spoil(child)

    def _value(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name):
                return self.names[name]
            case ast.Set([ast.Set([ast.Attribute() as reference])]):
                return self.copied(self.known(reference))  # {{_base_.name}}
            case ast.List(items) | ast.Tuple(items):
                return self._row(items)
            case ast.Dict(keys, values):
                pairs = zip(keys, values, strict=True)
                return self._table(node, [(key and (self.known(key),), value) for key, value in pairs])
            case ast.Attribute() | ast.Subscript():
                return self._item(node)
            case ast.Call():
                return self._call(node)
            case ast.IfExp(test, body, orelse):
                return self.value(body if self.known(test) else orelse)
            case ast.ListComp(item, [ast.comprehension(ast.Name(name), source, tests)]):
                return self._comprehension(item, name, source, tests)
        return self._arithmetic(node)

    def _arithmetic(self, node: ast.expr) -> Any:
        match node:
            case ast.BinOp(left, operator, right):
                return self.combined(self.known(left), operator, self.known(right))
            case ast.UnaryOp(operator, operand):
                return OPERATORS[type(operator)](self.known(operand))
            case ast.Compare(left, [ast.Is() | ast.IsNot() as operator], [ast.Constant(None)]):
                return (self.known(left) is None) == isinstance(operator, ast.Is)
            case ast.Compare(left, [operator], [right]):
                return OPERATORS[type(operator)](_plain(self.known(left)), _plain(self.known(right)))
            case ast.BoolOp(operator, [first, second]):
                value = self.known(first)
                return value if bool(value) == isinstance(operator, ast.Or) else self.value(second)
        if _has_call(node) and not isinstance(node, ast.JoinedStr | ast.Lambda):
            self.spoil(node)
        raise NotFollowed

    def combined(self, left: Any, operator: ast.operator, right: Any) -> Any:
        if isinstance(left, int | float) and isinstance(right, int | float):
            return OPERATORS[type(operator)](left, right)
        if isinstance(operator, ast.Add) and type(left) is type(right) and len(left) + len(right) <= _LONGEST:
            self.budget.spend(isinstance(left, Row) * (len(left) + len(right)), self.shown)
            return Row([*left, *right]) if isinstance(left, Row) else left + right
        if isinstance(operator, ast.Mult) and isinstance(left, Row) and len(left) * right <= _LONGEST:
            return Row(list(left) * right)
        raise NotFollowed

    def _row(self, items: list[ast.expr]) -> Row:
        row = Row()
        for item in items:
            if isinstance(item, ast.Starred):
                row.extend(self.known(item.value))
                self.budget.spend(len(row), self.shown)
            else:
                row.sites[len(row)] = self.site(item)
                row.append(self.value(item))
        return row

    def _table(self, node: ast.expr, entries: list[tuple[Any, ast.expr]]) -> Table:
        """A key comes in a tuple, and None stands for `**`."""
        table = Table(Site(self.path, node))
        for key, value in entries:
            if key:
                table.put(key[0], self.value(value), self.site(value))
            else:
                table.take_from(_as_table(self.known(value)))
        return table

    def _item(self, node: ast.Attribute | ast.Subscript) -> Any:
        if dotted_name(node) == "math.pi":
            return math.pi
        owner = self.known(node.value)
        if isinstance(node, ast.Attribute):
            return Imported(node.attr) if isinstance(owner, Imported) and node.attr[0].isupper() else owner[node.attr]
        if isinstance(node.slice, ast.Slice) and isinstance(owner, Row):
            parts = (node.slice.lower, node.slice.upper, node.slice.step)
            ends: list[Any] = [each and self.known(each) for each in parts]
            return Row(owner[slice(*ends)])
        return owner[self.known(node.slice)]

    def _comprehension(self, item: ast.expr, name: str, source: ast.expr, tests: list[ast.expr]) -> Row:
        inner = Scope(self.path, self.shown, self.budget)
        inner.names = self.names.shallow_copy()
        row = Row()
        for each in self.known(source):
            inner.names[name] = each
            if all(inner.known(test) for test in tests):
                row.append(inner.value(item))
        return row

    def copied(self, value: Any) -> Any:
        self.budget.spend(1, self.shown)
        if isinstance(value, Table):
            made = value.shallow_copy()
            made.update({key: self.copied(item) for key, item in value.items()})
            return made
        if isinstance(value, Row) and value.spoilt is None:
            return Row(map(self.copied, value), dict(value.sites))
        return value

    def _mapping_from(self, node: ast.Call) -> Table:
        """What `dict` makes of the call's arguments."""
        entries = [(keyword.arg and (keyword.arg,), keyword.value) for keyword in node.keywords]
        return self._table(node, [*((None, each) for each in node.args), *entries])

    def _call(self, node: ast.Call) -> Any:
        name = dotted_name(node.func)
        if name in ("dict", "ConfigDict"):
            return self._mapping_from(node)
        if name in ("globals", "locals", "vars", "exec"):
            self.names.spoilt = self.untold(node)
        if name in ("deepcopy", "copy.deepcopy"):
            return self.copied(self.known(node.args[0]))
        function = FUNCTIONS[name][0] if name in FUNCTIONS else _BUILT_IN.get(name)
        if function is not None and not node.keywords:
            return function(*(self.known(each) for each in node.args))
        if isinstance(node.func, ast.Attribute) and isinstance(owner := self.value(node.func.value), Table | Row):
            try:
                return self._method(owner, node.func.attr, node)
            except (NotFollowed, *_FAILURES):
                owner.spoilt = owner.spoilt or self.untold(node)
        elif name not in _ONLY_LOOK:
            self.spoil(node)
        raise NotFollowed

    def _method(self, owner: Table | Row, name: str, node: ast.Call) -> Any:
        if isinstance(owner, Table) and name in ("update", "merge"):
            given = self._mapping_from(node)
            # A mapping from a base is mmengine's own kind, which merges at every depth.
            if owner.literal is None or owner.literal.file != self.path:
                is_replaced = name == "merge" and given.get("_delete_")
                given = merged(given, Table() if is_replaced else owner, is_update=True)
                owner.clear()
            owner.take_from(given)
            return None
        if name == "copy" and owner.spoilt is None:
            return owner.shallow_copy() if isinstance(owner, Table) else Row(owner, dict(owner.sites))
        if name in ("get", "pop", "append", "extend", "insert") and not node.keywords:
            arguments = [self.value(each) if name == "append" else self.known(each) for each in node.args]
            self.budget.spend(len(owner), self.shown)
            if isinstance(owner, Row) and name in ("pop", "insert"):
                owner.sites.clear()
            return getattr(owner, name)(*arguments)
        raise NotFollowed


def _range(*ends: int) -> Row:
    if len(range(*ends)) > _LONGEST:
        raise NotFollowed
    return Row(range(*ends))


_BUILT_IN: dict[str, Callable[..., Any]] = {"len": len, "list": Row, "tuple": Row, "range": _range, "sum": sum}


def _as_table(value: Any) -> Table:
    if not isinstance(value, Table):
        raise NotFollowed
    return value


def _plain(value: Any) -> Any:
    if isinstance(value, Table | Row | Imported):
        raise NotFollowed
    return value


def _has_call(node: ast.AST) -> bool:
    return any(isinstance(each, ast.Call) for each in ast.walk(node))
