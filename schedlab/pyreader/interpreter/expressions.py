"""The value of an expression."""

import ast
from collections.abc import Callable
from typing import Any

from schedlab.pyreader.interpreter import calls, containers, methods, modules, objects, sequences, sets
from schedlab.pyreader.interpreter.branching import choice, decided, either_way, test
from schedlab.pyreader.interpreter.containers import as_test
from schedlab.pyreader.interpreter.iteration import collected, iterate, source_of
from schedlab.pyreader.interpreter.iterators import as_iterator, used
from schedlab.pyreader.interpreter.machine import Call, Machine
from schedlab.pyreader.interpreter.operators import binary
from schedlab.pyreader.interpreter.raising import checked
from schedlab.pyreader.interpreter.targets import assign, slice_parts
from schedlab.pyreader.provenance import Caveat, Literal
from schedlab.pyreader.terms import (
    COMPARISONS,
    apply,
    both,
    is_boolean,
    negation,
    present,
    substitute,
    truth,
    unknown_from,
)
from schedlab.pyreader.values import (
    ABSENT,
    NONE,
    TRUE,
    Dict,
    Frame,
    Function,
    Index,
    Items,
    Known,
    Op,
    Series,
    Unknown,
    Value,
    is_numeric,
    leaves,
    name_of,
    whole_of,
)
from schedlab.sources.spans import Place, Span

Comprehension = ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp


def evaluate(machine: Machine, node: ast.expr, frame: Frame) -> Value:
    machine.spend()
    reader = _READERS.get(type(node))
    if reader is None:
        return machine.unknown(why="schedlab does not follow this expression.")
    value = reader(machine, node, frame)
    if type(value) is Items and (value.is_iterator or value.mirrors) and frame.file:
        return used(machine, value) if isinstance(node, ast.Name | ast.Attribute | ast.Subscript) else value
    return value


def _constant(machine: Machine, node: ast.Constant, frame: Frame) -> Value:
    value = node.value
    if frame.file and isinstance(value, int | float) and not isinstance(value, bool):
        return Known(value, frozenset([Literal(Span.of(node, frame.file), value)]))
    return Known(value) if isinstance(value, int | float | str | None) else machine.unknown()


def _name(machine: Machine, node: ast.Name, frame: Frame) -> Value:
    name = node.id
    home: Frame | None = frame.shared.get(name, frame)
    while home is not None:
        if name in home.slots and (value := machine.get(home, name)) is not ABSENT:
            return present(value) if isinstance(value, Op) else modules.resolved(machine, value)
        home = home.parent
    return modules.from_stars(machine, frame.module, name) or machine.free_name(name)


def _attribute(machine: Machine, node: ast.Attribute, frame: Frame) -> Value:
    return objects.attribute(machine, evaluate(machine, node.value, frame), node.attr)


def _subscript(machine: Machine, node: ast.Subscript, frame: Frame) -> Value:
    owner = evaluate(machine, node.value, frame)
    if isinstance(node.slice, ast.Slice):
        cut = slice_parts(machine, node.slice, frame)
        return machine.each(owner, lambda each: sequences.sliced(machine, each, *cut))
    index = evaluate(machine, node.slice, frame)
    return checked(machine, containers.item(machine, owner, index), [owner, index])


def _binary(machine: Machine, node: ast.BinOp, frame: Frame) -> Value:
    return binary(machine, node.op, evaluate(machine, node.left, frame), evaluate(machine, node.right, frame))


def _unary(machine: Machine, node: ast.UnaryOp, frame: Frame) -> Value:
    if isinstance(node.op, ast.Not):
        return negation(test(machine, node.operand, frame))
    value = evaluate(machine, node.operand, frame)
    if isinstance(node.op, ast.USub):
        return sequences.mapped(machine, [value], lambda each: apply("neg", each))
    if isinstance(node.op, ast.Invert) and isinstance(value, Items) and value.dtype is bool:
        return sequences.mapped(machine, [value], lambda each: negation(truth(each)))
    return value if isinstance(node.op, ast.UAdd) else unknown_from([value], "schedlab does not follow '~'.")


def _connective(machine: Machine, node: ast.BoolOp, frame: Frame, first: int = 0) -> Value:
    value = evaluate(machine, node.values[first], frame)
    if first == len(node.values) - 1:
        return value
    is_true = decided(machine, as_test(machine, value))
    is_and = isinstance(node.op, ast.And)
    own = Known(not is_and) if is_boolean(value) and not isinstance(value, Known) else value
    branches: list[Callable[[], Value]] = [lambda: _connective(machine, node, frame, first + 1), lambda: own]
    return either_way(machine, is_true, *(branches if is_and else branches[::-1]))


def _comparison(machine: Machine, node: ast.Compare, frame: Frame) -> Value:
    left = evaluate(machine, node.left, frame)
    result = None
    for op, side in zip(node.ops, node.comparators, strict=True):
        right = evaluate(machine, side, frame)
        if type(op) in COMPARISONS:
            found = checked(machine, containers.compare(machine, COMPARISONS[type(op)], left, right), [left, right])
        else:
            is_membership = isinstance(op, ast.In | ast.NotIn)
            found = (
                containers.contains(machine, right, left) if is_membership else containers.same(machine, left, right)
            )
            found = negation(found) if isinstance(op, ast.NotIn | ast.IsNot) else found
        left = right
        result = found if result is None else both(result, found)
    return result or TRUE


def _conditional(machine: Machine, node: ast.IfExp, frame: Frame) -> Value:
    is_true = choice(machine, node, frame)
    result = either_way(
        machine, is_true, lambda: evaluate(machine, node.body, frame), lambda: evaluate(machine, node.orelse, frame)
    )
    if not isinstance(result, Known | Op) and machine.library.concerns.search(ast.unparse(node)):
        machine.consult(is_true)
    return result


def _sequence(machine: Machine, node: ast.List | ast.Tuple | ast.Set, frame: Frame) -> Value:
    if isinstance(node, ast.Set):
        return sets.as_set(machine, _written_out(machine, node, "list", frame))
    return _written_out(machine, node, type(node).__name__.lower(), frame)


def _written_out(machine: Machine, node: ast.List | ast.Tuple | ast.Set, kind: str, frame: Frame) -> Items:
    if not any(isinstance(part, ast.Starred) for part in node.elts):
        return machine.items([evaluate(machine, part, frame) for part in node.elts], kind)
    made = machine.items([], kind)
    for part in node.elts:
        if isinstance(part, ast.Starred):
            sequences.extend(machine, made, collected(machine, evaluate(machine, part.value, frame)))
        else:
            sequences.append(machine, made, evaluate(machine, part, frame))
    return made


def _mapping(machine: Machine, node: ast.Dict, frame: Frame) -> Value:
    made = Dict(machine.context)
    for key, part in zip(node.keys, node.values, strict=True):
        index = evaluate(machine, key, frame) if key else None
        value = evaluate(machine, part, frame)
        if index is None:
            machine.each(value, lambda each: methods.update(machine, made, each))
        else:
            containers.set_item(machine, made, index, value)
            if isinstance(index, Known) and is_numeric(index):
                made.key_provenances[index.value] = index.provenance
            if isinstance(index, Known):
                made.caveats |= {part for part in index.provenance if isinstance(part, Caveat)}
            if frame.file:
                made.places[containers.key_of(index)] = Place(frame.file, part.lineno)
    return made


def _comprehension(machine: Machine, node: Comprehension, frame: Frame) -> Value:
    made = _comprehended(machine, node, frame)
    if isinstance(node, ast.SetComp) and isinstance(made, Items):
        return sets.as_set(machine, made)
    return as_iterator(machine, made) if isinstance(node, ast.GeneratorExp) else made


def _comprehended(machine: Machine, node: Comprehension, frame: Frame) -> Value:
    inner = Frame(machine.context, frame)
    inner.method_of = frame.method_of
    made = Dict(machine.context) if isinstance(node, ast.DictComp) else machine.items([])
    outermost = source_of(machine, evaluate(machine, node.generators[0].iter, frame))
    if isinstance(outermost, Series) and not isinstance(node, ast.DictComp):
        short = sequences.entries(machine, outermost)
        if short is None and (series := _as_series(machine, node, outermost, inner)):
            return sequences.holding(machine, series)

    def add() -> Value:
        if isinstance(node, ast.DictComp):
            containers.set_item(machine, made, evaluate(machine, node.key, inner), evaluate(machine, node.value, inner))
        elif isinstance(made, Items):
            sequences.append(machine, made, evaluate(machine, node.elt, inner))
        return NONE

    def level(depth: int, tested: int = 0) -> Value:
        """The clauses after the `for` at `depth` and its first few tests."""
        if tested < len(tests := node.generators[depth].ifs):
            return either_way(
                machine, test(machine, tests[tested], inner), lambda: level(depth, tested + 1), lambda: NONE
            )
        return add() if depth + 1 == len(node.generators) else through(depth + 1)

    def through(depth: int) -> Value:
        def receive(value: Value) -> None:
            assign(machine, node.generators[depth].target, value, inner)
            level(depth)

        return iterate(machine, evaluate(machine, node.generators[depth].iter, inner) if depth else outermost, receive)

    through(0)
    return made


def _as_series(
    machine: Machine, node: ast.ListComp | ast.SetComp | ast.GeneratorExp, source: Series, inner: Frame
) -> Series | None:
    """A long list whose items are a formula of their place."""
    if len(node.generators) > 1 or node.generators[0].ifs:
        return None
    index = Index()
    start = machine.checkpoint()
    assign(machine, node.generators[0].target, source.at(index), inner)
    value = evaluate(machine, node.elt, inner)
    has_effects = len(machine.body) > start.statements or any(
        box is not inner and not (isinstance(box, Frame) and box.parent)
        for box, _, _ in machine.journal[start.journal :]
    )
    if is_numeric(value) and not has_effects and not any(isinstance(leaf, Unknown) for leaf in leaves(value)):
        return Series(source.count, lambda at: substitute(value, {index: at}))
    machine.roll_back(start)
    return None


def _text(machine: Machine, node: ast.JoinedStr, frame: Frame) -> Value:
    result: Value = Known("")
    for part in node.values:
        value = evaluate(machine, part.value if isinstance(part, ast.FormattedValue) else part, frame)
        is_plain = not isinstance(part, ast.FormattedValue) or (part.format_spec is None and part.conversion < 0)
        if is_plain and isinstance(value, Known) and isinstance(result, Known) and abs(whole_of(value) or 0) < 1e100:
            result = apply("+", result, Known(str(value.value), value.provenance))
        elif isinstance(result, Known):
            result = machine.unknown(why="A text is only known while the script runs.")
    return result


def define(machine: Machine, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda, frame: Frame) -> Function:
    spec = node.args
    pairs = [*zip(reversed([*spec.posonlyargs, *spec.args]), reversed(spec.defaults), strict=False)]
    pairs += [(arg, default) for arg, default in zip(spec.kwonlyargs, spec.kw_defaults, strict=True) if default]
    defaults = {arg.arg: evaluate(machine, default, frame) for arg, default in pairs}
    return Function(node, frame.parent if frame.is_class and frame.parent else frame, defaults)


def call(machine: Machine, node: ast.Call, frame: Frame, is_statement: bool = False) -> Value:
    if isinstance(node.func, ast.Attribute):
        receiver = evaluate(machine, node.func.value, frame)
        function = objects.attribute(machine, receiver, node.func.attr)
    else:
        receiver = NONE
        function = evaluate(machine, node.func, frame)
    made = Call(machine, function, [], {}, node, frame, is_statement=is_statement, receiver=receiver)
    for arg in node.args:
        if not isinstance(arg, ast.Starred):
            made.args.append(evaluate(machine, arg, frame))
            continue
        unpacked = collected(machine, source := evaluate(machine, arg.value, frame))
        if (items := sequences.listed(machine, unpacked)) is None:
            made.further = machine.unknown(name_of(source), holds=[unpacked])
        made.args += items or []
    for keyword in node.keywords:
        value = evaluate(machine, keyword.value, frame)
        if keyword.arg is None:
            calls.unpack_keywords(made, value)
        else:
            made.keywords[keyword.arg], made.places[keyword.arg] = value, Place(frame.file, keyword.lineno)
    if frame.file:
        machine.place = Place(frame.file, node.lineno)
    return calls.dispatch(made)


def _named(machine: Machine, node: ast.NamedExpr, frame: Frame) -> Value:
    assign(machine, node.target, value := evaluate(machine, node.value, frame), frame)
    return value


def _yield(machine: Machine, node: ast.Yield | ast.YieldFrom, frame: Frame) -> Value:
    value = evaluate(machine, node.value, frame) if node.value else NONE
    if frame.receiver and isinstance(node, ast.YieldFrom):
        iterate(machine, value, frame.receiver)
    elif frame.receiver:
        frame.receiver(value)
    return NONE


_READERS: dict[type[ast.expr], Callable[[Machine, Any, Frame], Value]] = {
    ast.Constant: _constant,
    ast.Name: _name,
    ast.Attribute: _attribute,
    ast.Subscript: _subscript,
    ast.BinOp: _binary,
    ast.UnaryOp: _unary,
    ast.BoolOp: _connective,
    ast.Compare: _comparison,
    ast.IfExp: _conditional,
    ast.Dict: _mapping,
    ast.JoinedStr: _text,
    ast.Lambda: define,
    ast.Call: call,
    ast.NamedExpr: _named,
    **dict.fromkeys([ast.List, ast.Tuple, ast.Set], _sequence),
    **dict.fromkeys([ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp], _comprehension),
    **dict.fromkeys([ast.Yield, ast.YieldFrom], _yield),
}
