"""Assignment to names, attributes, items and tuples of them."""

import ast
import builtins
from pathlib import PurePosixPath

from schedlab.pyreader.interpreter import containers, in_place, objects, sequences
from schedlab.pyreader.interpreter.iteration import collected
from schedlab.pyreader.interpreter.machine import Machine
from schedlab.pyreader.syntax import is_constant, last_name
from schedlab.pyreader.values import (
    ABSENT,
    NONE,
    Box,
    Class,
    Dict,
    Frame,
    Items,
    Known,
    Method,
    Op,
    Slot,
    Unknown,
    Value,
    Variable,
    changeable_in,
)
from schedlab.schedules.formula.scalar import dotted_name
from schedlab.sources.settings import Setting
from schedlab.sources.spans import Place, Span


def assign(machine: Machine, target: ast.expr, value: Value, frame: Frame) -> None:
    if isinstance(target, ast.Tuple | ast.List):
        _unpack(machine, target.elts, value, frame)
        return
    if isinstance(value, Box) and frame.file:
        value = _named(machine, target, value)
    if frame.file and not machine.passes:
        value = _asked_for(machine, target, value, frame)
    owner: Value = frame
    if isinstance(target, ast.Name):
        owner = frame.shared.get(target.id, frame)
    elif isinstance(target, ast.Attribute | ast.Subscript):
        owner = machine.evaluate(target.value, frame)
    if machine.passes and frame.file and isinstance(owner, Box) and not owner.watched and (name := last_name(target)):
        machine.library.assigned(machine, name, machine.get(owner, name), value)
    match target:
        case ast.Name(name) if isinstance(owner, Frame):
            machine.put(owner, name, value)
        case ast.Attribute(_, name):
            objects.set_attribute(machine, owner, name, value)
        case ast.Subscript(_, ast.Slice() as part):
            cut = slice_parts(machine, part, frame)
            machine.each(owner, lambda each: in_place.set_slice(machine, each, cut, value))
        case ast.Subscript(_, ast.Constant(builtins.Ellipsis)):
            machine.each(owner, lambda each: in_place.set_slice(machine, each, (NONE, NONE, NONE), value))
        case ast.Subscript(_, index):
            containers.set_item(machine, owner, machine.evaluate(index, frame), value)


def slice_parts(machine: Machine, node: ast.Slice, frame: Frame) -> tuple[Value, Value, Value]:
    low, high, stride = (
        machine.evaluate(part, frame) if part else NONE for part in (node.lower, node.upper, node.step)
    )
    return low, high, stride


def delete(machine: Machine, target: ast.expr, frame: Frame) -> None:
    match target:
        case ast.Tuple(parts) | ast.List(parts):
            for part in parts:
                delete(machine, part, frame)
        case ast.Attribute(owner, name):
            machine.each(machine.evaluate(owner, frame), lambda each: objects.delete_attribute(machine, each, name))
        case ast.Subscript(owner, ast.Slice() as part):
            sequence = machine.evaluate(owner, frame)
            cut = slice_parts(machine, part, frame)
            machine.each(sequence, lambda each: in_place.set_slice(machine, each, cut, ABSENT))
        case ast.Subscript(owner, index):
            container = machine.evaluate(owner, frame)
            key = machine.evaluate(index, frame)
            machine.each(container, lambda each: _delete_item(machine, each, key))


def _delete_item(machine: Machine, container: Value, key: Value) -> None:
    if method := objects.special(machine, container, "__delitem__"):
        machine.call(method, key)
    elif isinstance(container, Items) or sequences.mapping_of(container):
        machine.call(Method(container, "pop"), key)


def evaluated_once(machine: Machine, target: ast.Attribute | ast.Subscript, frame: Frame) -> tuple[ast.expr, Frame]:
    """For `f().x += 1`: the same target without its calls, and a frame that has their results."""
    inner = Frame(machine.context, frame)
    inner.method_of = frame.method_of
    inner.slots["<owner>"] = machine.evaluate(target.value, frame)
    if isinstance(target, ast.Attribute):
        return ast.Attribute(ast.Name("<owner>"), target.attr), inner
    if isinstance(target.slice, ast.Slice | ast.Constant):
        return ast.Subscript(ast.Name("<owner>"), target.slice), inner
    inner.slots["<index>"] = machine.evaluate(target.slice, frame)
    return ast.Subscript(ast.Name("<owner>"), ast.Name("<index>")), inner


def _named(machine: Machine, target: ast.expr, value: Box) -> Value:
    """An object goes by the name that it is first assigned to, so that it can be asked for or measured."""
    is_nameless = value.nameless and not value.causes if isinstance(value, Unknown) else not value.name
    if not is_nameless or isinstance(value, Class | Frame) or not (name := dotted_name(target) or last_name(target)):
        return value
    value.name = name
    if isinstance(value, Dict) and isinstance(rest := value.slots.get(Slot.REST), Unknown) and not rest.name:
        objects.forget(machine, value, rest)  # Now its entries can be asked for.
    if isinstance(value, Unknown):
        value.nameless = False
        if value.askable and machine.inputs.has(name):
            return machine.setting(name, value)
    return value


def _asked_for(machine: Machine, target: ast.expr, value: Value, frame: Frame) -> Value:
    """What cannot be worked out, such as a count of parameters, is asked for under the name that it is assigned to.

    Only the first variable of a name serves, as a given value replaces that. One of the script's own is preferred.
    """
    name = dotted_name(target)
    if not name or machine.first_targets.setdefault(name, target) is not target:
        return value
    if not isinstance(value, Unknown) or not value.causes or value.counters:
        return value
    inputs = machine.inputs
    if name in inputs.arguments and name in inputs.taken and machine.claims.get(name) is not target:
        return value  # The given value is a function's argument, which this assignment changes.
    if inputs.has(name):
        machine.claims.setdefault(name, target)
        return machine.setting(name, value)
    script = machine.files.script
    for cause in value.causes:
        earlier = value.through.get(cause)
        if not cause.can_be_given and (earlier is None or frame.file == script != earlier.file):
            value.through = {**value.through, cause: Variable(name, frame.file)}
    return value


def _unpack(machine: Machine, targets: list[ast.expr], value: Value, frame: Frame) -> None:
    if isinstance(value, Op) and not value.numeric:
        machine.each(value, lambda each: _unpack(machine, targets, each, frame))
        return
    items = None if isinstance(value, Unknown) else sequences.listed(machine, collected(machine, value))
    star = next((place for place, target in enumerate(targets) if isinstance(target, ast.Starred)), None)
    if items is not None and star is not None and len(items) >= len(targets) - 1:
        end = len(items) - (len(targets) - star - 1)
        items = [*items[:star], machine.items(items[star:end]), *items[end:]]
    if items is not None and len(items) != len(targets):
        machine.fail("ValueError")
    if items is None or len(items) != len(targets):
        parts = [machine.unknown(holds=changeable_in(value)) for _ in targets]
        for part in parts if isinstance(value, Unknown) else ():
            part.made_by = getattr(value, "made_by", "")
            part.rows = getattr(value, "rows", None)
        items = list(parts)
    for target, item in zip(targets, items, strict=True):
        assign(machine, target.value if isinstance(target, ast.Starred) else target, item, frame)


def _written_entries(node: ast.expr) -> list[tuple[str, ast.expr]]:
    """Those of `{"lr": 0.1}` or `dict(lr=0.1)`."""
    match node:
        case ast.Dict(keys, values) if len(keys) <= 100:
            pairs = ((getattr(key, "value", None), part) for key, part in zip(keys, values, strict=True))
            return [(key, part) for key, part in pairs if isinstance(key, str)]
        case ast.Call(ast.Name("dict"), [], keywords):
            return [(keyword.arg, keyword.value) for keyword in keywords if keyword.arg]
    return []


def _entries_as_settings(machine: Machine, name: str, node: ast.expr, made: Dict, file: str) -> None:
    for key, part in _written_entries(node):
        value = made.slots.get(key, ABSENT)
        own = f"{name}[{key!r}]"
        if isinstance(value, Dict):
            _entries_as_settings(machine, own, part, value, file)
        elif is_constant(part) and isinstance(value, Known | Items):
            like = Setting(own, "", Place(file, part.lineno), "default", span=Span.of(part, file))
            machine.set(made, key, machine.setting(own, value, like=like))


def with_settings(machine: Machine, target: ast.expr, node: ast.expr, value: Value, frame: Frame) -> Value:
    """A constant of a module, a class or a named dict is a setting. A given value replaces a first assignment."""
    if isinstance(target, ast.Tuple) and isinstance(node, ast.Tuple) and isinstance(value, Items):
        if len(target.elts) == len(node.elts) == value.size:
            parts = zip(target.elts, node.elts, value.slots.values(), strict=False)
            return machine.items([with_settings(machine, *part, frame) for part in parts], "tuple")
        return value
    if not isinstance(target, ast.Name) or not frame.file or machine.passes:
        return value
    is_shared = frame.is_class or frame is frame.module
    is_entry = frame.file == machine.files.script
    owner = frame.name.rpartition(".")[2] if frame.is_class or (is_shared and not is_entry) else ""
    if owner == "__main__":  # A file that the script runs with exec().
        owner = PurePosixPath(frame.file).stem
    name = f"{owner}.{target.id}" if owner else target.id
    if isinstance(value, Dict) and _written_entries(node) and not machine.inputs.has(name):
        if machine.claims.setdefault(name, target) is target:
            _entries_as_settings(machine, name, node, value, frame.file)
        return value
    if isinstance(node, ast.Call) and last_name(node.func) in ("field", "Field"):
        node = next((keyword.value for keyword in node.keywords if keyword.arg == "default"), node)
    if is_shared:
        is_setting = is_constant(node) and not (is_entry and target.id in machine.counters and not frame.is_class)
    else:
        is_setting = False
        if name in machine.globals or name in machine.inputs.arguments:
            return value
    if not (is_setting or machine.inputs.has(name)) or machine.claims.setdefault(name, target) is not target:
        return value
    if value is ABSENT:
        return value
    like = Setting(name, "", Place(frame.file, node.lineno), "default", span=Span.of(node, frame.file))
    return machine.setting(name, value, like=like)
