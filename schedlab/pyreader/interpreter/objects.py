"""Attributes: of the script's own objects and classes, of modules, and of what is not known."""

import re
from collections import OrderedDict
from dataclasses import dataclass

from schedlab.pyreader.interpreter import aliases, enums, modules
from schedlab.pyreader.interpreter.catching import classes_of
from schedlab.pyreader.interpreter.machine import Machine
from schedlab.pyreader.packages import Native, base_names
from schedlab.pyreader.provenance import has_placeholder
from schedlab.pyreader.syntax import ends_the_run
from schedlab.pyreader.terms import NOWHERE, or_else, present, unknown_from
from schedlab.pyreader.trace import Unfollowed
from schedlab.pyreader.values import (
    ABSENT,
    NONE,
    Box,
    Class,
    Dict,
    Function,
    Instance,
    Items,
    Key,
    Known,
    Lazy,
    Method,
    Op,
    Partial,
    Slot,
    Unknown,
    Value,
    View,
    alternatives,
    is_numeric,
    provenance_of,
    text_of,
    watched_in,
    within,
)

MAPPING_METHODS = frozenset(
    [name for name in dir(OrderedDict) if not name.startswith("_")]
    + ["to_dict", "__getitem__", "__setitem__", "__delitem__", "__contains__", "__ior__"]
)
_CONTENTS = ("tensors", "indices", "datasets")
"""The attributes in which a data set keeps what it is as long as."""
_STEPS_OF_PARSING = re.compile(r"parse_known\w+|convert_arg_line_to_args|_(parse|get|match|read|add|check)_\w+")
_LARGEST_KEPT = 30
"""An entry that has been forgotten under many tests is forgotten outright, so that its choice stops growing."""


@dataclass(frozen=True)
class Super(Value):
    cls: Class
    instance: Value


def is_mapping(value: Value) -> bool:
    if isinstance(value, Instance) and value.cls:
        return any("dict" in name.lower() or name in ("CfgNode", "Munch") for name in base_names(value.cls))
    return isinstance(value, Dict)


def inherited(machine: Machine, classes: list[Class], name: str) -> Value:
    return next((machine.get(cls, name) for cls in classes if name in cls.slots), ABSENT)


def special(machine: Machine, owner: Value, name: str) -> Value | None:
    """A method such as `__len__`, if the owner's class has it."""
    if isinstance(owner, Instance) and owner.cls and (found := inherited(machine, owner.cls.order, name)) is not ABSENT:
        return Partial(found, (owner,))
    return None


def _bound(machine: Machine, found: Value, owner: Value, cls: Class) -> Value:
    if not isinstance(found, Function) or found.binding == "staticmethod":
        return found
    if found.binding == "classmethod":
        return Partial(found, (cls,))
    if owner is cls:
        return found
    if found.binding == "cached_property" and isinstance(owner, Instance):
        machine.put(owner, found.name, or_else(machine.get(owner, found.name), machine.call(found, owner)))
        return machine.get(owner, found.name)
    return machine.call(found, owner) if found.binding == "property" else Partial(found, (owner,))


def part_of(machine: Machine, owner: Unknown, key: Key, suffix: str) -> Value:
    """An attribute or an item of an unknown. Asked for twice, it is the same."""
    if (stored := machine.get(owner, key)) is not ABSENT and ABSENT not in alternatives(stored):
        return stored
    if owner.causes:
        return owner
    if key not in owner.parts:
        name = owner.name + suffix
        if owner.askable and machine.inputs.has(name):
            owner.parts[key] = machine.setting(name, owner)
        else:
            part = owner.parts[key] = Unknown(owner.birth, name[-120:], machine.place)
            part.askable = owner.askable
            part.why = owner.why
            part.reason = owner.reason
            part.holds = owner.holds
            part.lost_in = owner.lost_in
            part.nameless = owner.nameless
            part.heir = owner.heir
            part.owner = owner
            part.rows = owner.rows
    return or_else(stored, owner.parts[key])


def _of_unknown(machine: Machine, owner: Unknown, name: str) -> Value:
    if owner.stands_for is None and name.startswith("add_argument") and not owner.causes:
        owner.stands_for = machine.call(machine.from_outside("reader.unseen_parser"))
    if owner.stands_for is not None:
        return lookup(machine, owner.stands_for, name)
    if owner.lost_in is not None and watched_in([owner]):
        machine.use_lost(owner)
    if owner.path and name not in owner.slots:
        return machine.from_outside(f"{owner.path}.{name}")
    return machine.library.attribute(machine, owner, name) or part_of(machine, owner, name, f".{name}")


def _of_instance(machine: Machine, owner: Instance, name: str) -> Value:
    own = machine.get(owner, name)
    cls = owner.cls
    if own is not ABSENT and ABSENT not in alternatives(own):
        return own
    if name == "__class__" and cls:
        return cls
    if name in owner.may_have and Slot.REST not in owner.slots:
        machine.inputs.needs.add(owner.may_have[name].place)
    if cls and (found := inherited(machine, cls.order, name)) is not ABSENT:
        return or_else(own, _bound(machine, found, owner, cls))
    if is_mapping(owner) and name in MAPPING_METHODS:
        return Method(owner, name)
    if own is ABSENT and len(machine.calling) < 30 and (fallback := special(machine, owner, "__getattr__")):
        return machine.call(fallback, Known(name))
    rest = machine.get(owner, Slot.REST)
    if cls and isinstance(rest, Unknown) and rest.stands_for is not None:
        return or_else(own, _of_base_object(machine, cls, rest.stands_for, name))
    return or_else(own, part_of(machine, rest, name, f".{name}")) if isinstance(rest, Unknown) else own


def _of_base_object(machine: Machine, cls: Class, base: Value, name: str) -> Value:
    """A parser's own methods call each other, and would get to those that a subclass has replaced."""
    replaced = sorted(str(key) for own in cls.order for key in own.slots if _STEPS_OF_PARSING.fullmatch(str(key)))
    if replaced and name.startswith("parse_"):
        machine.unfollowed(f"schedlab does not follow how {name}() uses {cls.name}.{replaced[0]}.")
    return lookup(machine, base, name)


def lookup(machine: Machine, owner: Value, name: str) -> Value:
    """`ABSENT` where the owner has no such attribute."""
    match owner:
        case Unknown():
            return _of_unknown(machine, owner, name)
        case Instance() if name == "__dict__":
            machine.inputs.needs.update(each.place for each in owner.may_have.values() if each.adds_settings)
            return View(owner)
        case Class() | Dict() if name == "__dict__":
            return View(owner)
        case Instance():
            return _of_instance(machine, owner, name)
        case modules.Module():
            return View(modules.load(machine, owner)) if name == "__dict__" else modules.member(machine, owner, name)
        case Class() | Function() if name == "__name__":
            return Known(owner.name)
        case Class():
            return _of_class(machine, owner, name)
        case Super():
            return _of_super(machine, owner, name)
        case Native(path):
            return machine.from_outside(f"{path}.{name}")
        case Function():
            return Method(owner, name) if name == "setter" else machine.get(owner.attributes, name)
        case Op() if not owner.numeric:
            return machine.each(owner, lambda each: lookup(machine, each, name))
    return _of_built_in(machine, owner, name)


def _of_class(machine: Machine, owner: Class, name: str) -> Value:
    found = inherited(machine, owner.order, name)
    if found is ABSENT and owner.outside_bases:
        return Method(owner, name)
    return _bound(machine, found, owner, owner)


def _of_super(machine: Machine, owner: Super, name: str) -> Value:
    own = (owner.instance.cls if isinstance(owner.instance, Instance) else None) or owner.cls
    later = own.order[own.order.index(owner.cls) + 1 :] if owner.cls in own.order else []
    found = inherited(machine, later, name)
    return Method(owner, name) if found is ABSENT else _bound(machine, found, owner.instance, own)


def _of_built_in(machine: Machine, owner: Value, name: str) -> Value:
    """An attribute of a number, a text, a list, a mapping, a function, or a value that is the library's own."""
    match owner:
        case Dict() if name not in (*MAPPING_METHODS, *owner.own_methods):
            found = machine.library.attribute(machine, owner, name) or machine.get(owner, name)
            rest = machine.get(owner, Slot.REST)
            return or_else(found, part_of(machine, rest, name, f".{name}")) if isinstance(rest, Unknown) else found
        case Known(value=None) | Partial():
            return ABSENT
        case Box() if name == "_actions" and name in owner.slots:
            return machine.get(owner, name)
        case Items() if name in ("T", "flat", "real", "data") and owner.kind == "array":
            return owner
        case Items() if name in ("shape", "size") and owner.kind == "array":
            length = machine.call(machine.from_outside("len"), owner)
            return machine.items([length], "tuple") if name == "shape" else length
    if (found_by_library := machine.library.attribute(machine, owner, name)) is not None:
        return found_by_library
    if text_of(owner) is not None and name in _PATH_PARTS:
        return enums.spelt_out(machine, owner, machine.call(Method(owner, name)))
    is_scalar = is_numeric(owner) or isinstance(owner, Known)
    return enums.value_of(machine, owner) if is_scalar and name in ("value", "data") else Method(owner, name)


_PATH_PARTS = ("parent", "parents", "name", "stem", "suffix")
"""A path is held as its text."""


def attribute(machine: Machine, owner: Value, name: str) -> Value:
    found = present(lookup(machine, owner, name))
    if found is not ABSENT:
        return found
    if isinstance(owner, Known):
        return unknown_from([machine.fail("AttributeError", f"None has no attribute '{name}'.")])
    machine.fail("AttributeError")
    return machine.missing(f"{owner.name or 'self'}.{name}") if isinstance(owner, Box) else machine.unknown(name)


def set_attribute(machine: Machine, owner: Value, name: str, value: Value, is_plain: bool = False) -> Value:
    """With `is_plain`, as `object.__setattr__` does it."""
    if machine.handlers and _is_guarded_config(machine, owner):
        value = machine.doubt(
            value, "A locked config would refuse this, and the exception is caught. It is drawn as set."
        )
    match owner:
        case Op() if not owner.numeric:
            machine.each(owner, lambda each: set_attribute(machine, each, name, value))
        case Unknown() if owner.stands_for is not None:
            set_attribute(machine, owner.stands_for, name, value)
        case modules.Module():
            machine.put(modules.load(machine, owner), name, value)
        case Instance() if name == "__dict__":
            if value is not owner:
                machine.call(Method(View(owner), "update"), value)
        case Instance() if not is_plain and (method := special(machine, owner, "__setattr__")):
            machine.call(method, Known(name), value)
        case Instance() if owner.cls and isinstance(found := inherited(machine, owner.cls.order, name), Function):
            if found.setter:
                machine.call(found.setter, owner, value)
            else:
                machine.put(owner, name, value)
        case Box():
            hand_to(machine, owner, name, value)
            machine.put(owner, name, value)
        case Function():
            machine.put(owner.attributes, name, value)
        case Known() if name in ("value", "data") and owner.provenance:
            machine.emit(Unfollowed(NONE, f"schedlab does not follow a write to .{name}.", owner.provenance))
    return value


def _is_guarded_config(machine: Machine, owner: Value) -> bool:
    """Whether it is a config that may be locked, and this line stands in a `try` that goes on after an exception."""
    is_yacs = isinstance(owner, Instance) and owner.cls and any(cls.name == "CfgNode" for cls in owner.cls.order)
    if machine.in_stub or not (is_yacs or (isinstance(owner, Dict) and owner.type_names)):
        return False
    catcher = machine.handlers[-1]
    handler = catcher.handler_for(classes_of("AttributeError"))
    is_inside = catcher.node.lineno <= machine.place.line <= (catcher.node.end_lineno or 0)
    return is_inside and handler is not None and not ends_the_run(handler.body)


def delete_attribute(machine: Machine, owner: Value, name: str) -> None:
    if isinstance(owner, Instance | Dict | Class):
        machine.put(owner, name, ABSENT)


def hand_to(machine: Machine, owner: Value, key: Key, value: Value) -> None:
    """A write into an unknown that may be a known object, or of a watched one into an unknown that keeps nothing."""
    if not isinstance(owner, Unknown):
        return
    for skipped in owner.skipped:
        aliases.write_through(machine, skipped, key)
    if key in _CONTENTS and owner.length is not None and not has_placeholder(provenance_of(owner.length)):
        owner.length = machine.doubt(
            owner.length, f"This replaces the {key} of {owner.name}. Its first length is drawn."
        )
    if watched_in([*owner.holds, *([value] if owner.birth is NOWHERE else [])]):
        machine.call(part_of(machine, owner, "__setattr__", ""), value)
    for held in within(list(owner.holds), 2):
        if isinstance(held, Items) and held.kind == "array":
            forget(machine, held, value)
        elif isinstance(held, Dict | Instance | Items) and not held.watched and key in held.slots:
            message = "schedlab cannot tell which object this writes to. It may be one that the rate comes from."
            machine.set(held, key, machine.doubt(held.slots[key], message))
        elif isinstance(held, Dict) and not held.watched and owner.made_by:
            machine.doubt(held, f"A write to the result of {owner.made_by} may reach this mapping.")


def forget(machine: Machine, box: Box, cause: Value) -> None:
    """Any entry of the box may have been given another value, and so any of an array that shares its items."""
    for skipped in box.skipped if isinstance(box, Unknown) else ():
        aliases.call_through(machine, skipped, "update")
    while isinstance(box, Items) and box.window is not None:
        box = box.window.base
    _forget(machine, box, cause)


def _forget(machine: Machine, box: Box, cause: Value) -> None:
    for view in box.views if isinstance(box, Items) else ():
        _forget(machine, view, cause)
    why = cause.why if isinstance(cause, Unknown) else ""
    holds = [cause, *(cause.skipped if isinstance(cause, Unknown) else ())]
    rest = machine.unknown(
        box.name, why or "A setting may be replaced by one that is only known while the script runs.", holds
    )
    rest.askable = bool(box.name)
    rest.nameless = False
    if isinstance(cause, Unknown):
        rest.reason = cause.reason
    elif isinstance(box, Items):
        for each in machine.passes_since(box):
            each.loses_items = True
    machine.spend(len(box.slots))
    for key, value in list(box.slots.items()):
        is_forgotten = isinstance(value, Unknown) and value.owner is cause
        is_data = isinstance(value, Known | Op | Items | Dict | Lazy) or is_numeric(value) or is_forgotten
        if is_data and key is not Slot.LEFT and not watched_in([value]):
            suffix = f"[{key!r}]" if isinstance(box, Dict | Items) else f".{key}"
            machine.put(box, key, lost := part_of(machine, rest, key, suffix))
            if isinstance(value, Op) and value.size > _LARGEST_KEPT:
                machine.set(box, key, lost)
    machine.put(box, Slot.REST, rest)
