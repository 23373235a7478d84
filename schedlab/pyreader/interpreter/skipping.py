"""Calls that cannot reach the rate are not read, so that the model, the data and the logging cost next to nothing.

What such a call gives or may change becomes an unknown that holds a `Skipped`. If a curve turns out to depend on one,
the script is read again with that function in it (`Inputs.needed`). So a wrong guess costs time, and never the curve.
"""

import ast
from collections.abc import Callable, Iterator

from schedlab.pyreader.interpreter import objects
from schedlab.pyreader.interpreter.aliases import call_through, left_out, lose
from schedlab.pyreader.interpreter.catching import classes_of
from schedlab.pyreader.interpreter.machine import Call, Machine
from schedlab.pyreader.interpreter.memory import Address
from schedlab.pyreader.interpreter.raising import checked
from schedlab.pyreader.interpreter.reach import Reach, ReachesRate, names_the_rate
from schedlab.pyreader.mentions import mentions
from schedlab.pyreader.syntax import ends_the_run
from schedlab.pyreader.values import (
    ABSENT,
    Box,
    Class,
    Dict,
    Function,
    Instance,
    Items,
    Key,
    Known,
    Partial,
    Skipped,
    Slot,
    Unknown,
    Value,
    is_numeric,
    within,
)
from schedlab.sources.spans import Place

_BRIEFLY = 600
"""The work that a call may cost if its result is used, or it changes something. Most that give a number need less."""
_BRIEFLY_IF_UNNAMED = 5000
"""That of a call which runs code that it does not name."""
_OFTEN = 2000
"""The work of all its calls, after which even a short function is looked at first."""


def unless_skipped(call: Call, function: Function, read: Callable[[], Value]) -> Value:
    """The result of a call of the user's function. `read` goes through its body."""
    machine = call.machine
    node = function.node
    reach = _reach_of(call, function)
    if reach is None or (reach.may_mark and node not in machine.unmarking):
        return _in_full(machine, node, read)
    has_effects = reach.runs_any_code or any(_changes(reach)) or _may_change_objects(reach)
    if (has_effects or not (call.is_statement or _works_on_data(call))) and node not in machine.costly:
        if (brief := _briefly(machine, node, read, reach)) is not None:
            return brief
        if node in machine.reaching:
            return read()
    shared = tuple(box for box in reach.boxes if isinstance(box, Instance | Dict | Items))
    skipped = Skipped(Place(function.frame.file, node.lineno), function.name, reach.code.adds_settings, shared, reach)
    if has_effects or not call.is_statement:
        machine.skipped.add(skipped.place)
    if reach.runs_any_code:
        machine.unnamed.add(skipped.place)
    _lose_changes(machine, skipped, reach)
    return checked(machine, left_out(machine, skipped, f"{function.name}()"), [])


def _works_on_data(call: Call) -> bool:
    """Whether it is given a batch or a tensor, and no count of the run. Its result is then most likely data too."""
    is_given_data = any(isinstance(each, Unknown) and not each.askable and not each.skipped for each in call.passed)
    return is_given_data and not any(is_numeric(each) and not isinstance(each, Known) for each in call.passed)


def _in_full(machine: Machine, node: ast.AST, read: Callable[[], Value]) -> Value:
    work = machine.work
    doubts = machine.doubts
    result = read()
    machine.spent[node] += machine.work - work
    if machine.doubts == doubts:
        machine.unmarking.add(node)
    return result


def _may_change_objects(reach: Reach) -> bool:
    has_objects = any(isinstance(box, Instance | Dict | Items) for box in reach.boxes)
    return has_objects and bool(reach.hands_over or reach.code.other_writes)


def _briefly(machine: Machine, node: ast.AST, read: Callable[[], Value], reach: Reach) -> Value | None:
    """None if that takes too long. The function is then costly, or has shown that it reaches the rate after all."""
    emitted = machine.emitted
    work = machine.work
    result = machine.briefly(read, _BRIEFLY_IF_UNNAMED if reach.runs_any_code else _BRIEFLY)
    machine.spent[node] += machine.work - work
    if (
        result is not None
        and machine.spent[node] > 2 * _OFTEN
        and machine.emitted == emitted
        and not is_numeric(result)
    ):
        machine.costly.add(node)
    if result is None:
        (machine.reaching if machine.emitted > emitted else machine.costly).add(node)
    return result


def _reach_of(call: Call, function: Function) -> Reach | None:
    """None if the call has to be read, or is so short that this is quicker."""
    machine = call.machine
    node = function.node
    if machine.is_brief or node in machine.reaching or not (mentions(node).is_long or machine.spent[node] > _OFTEN):
        return None
    if names_the_rate(machine, function) or Place(function.frame.file, node.lineno) in machine.inputs.needed:
        return None
    if function.name == "__init__" and function.owner and _has_method_for_the_rate(machine, function.owner):
        return None
    reach = Reach(machine)
    try:
        reach.add([*call.passed, *filter(None, [call.further]), function])
        _refuse_settings(reach)
    except ReachesRate:
        machine.reaching.add(node)
        return None
    return None if _may_be_caught(machine, reach) else reach


def _has_method_for_the_rate(machine: Machine, cls: Class) -> bool:
    """Such a method, as `configure_optimizers`, is likely to need what the constructor has set."""
    return any(isinstance(each, Function) and names_the_rate(machine, each) for each in cls.slots.values())


def _may_be_caught(machine: Machine, reach: Reach) -> bool:
    """Whether an exception that the call raises would choose another way for the script."""
    classes = [name for raised in reach.code.raised for name in classes_of(raised)]
    handlers = (each.handler_for(classes) for each in machine.handlers if each.may_split)
    is_raised = any(handler and not ends_the_run(handler.body) for handler in handlers)
    return is_raised or any(each.expects_mistakes for each in machine.handlers)


def _refuse_settings(reach: Reach) -> None:
    """Only plain data are ever lost. A setting such as `epochs` would be needed, and an object's methods may act."""
    machine = reach.machine
    for box, key in _changes(reach):
        is_whole = key is Slot.REST
        if machine.holds_settings(box) if is_whole else machine.library.concerns.search(str(key)):
            raise ReachesRate
        values = list(box.slots.values()) if is_whole else [box.slots.get(key, ABSENT)]
        if not isinstance(box, Class) and any(map(_can_act, within(values, 2))):
            raise ReachesRate


def _can_act(value: Value) -> bool:
    if isinstance(value, Instance) and value.cls:
        return any(isinstance(each, Function) for cls in value.cls.order for each in cls.slots.values())
    return isinstance(value, Function | Partial | Class) or (isinstance(value, Box) and value.watched)


def _changes(reach: Reach) -> Iterator[Address]:
    """The slots that the call may write. `Slot.REST` stands for all of a box."""
    code = reach.code
    yield from reach.names
    yield from ((module, name) for module in reach.modules for name in code.other_writes & module.slots.keys())
    for box in reach.boxes:
        if isinstance(box, Items):
            if code.changes_containers and box.kind != "tuple":
                yield box, Slot.REST
        elif code.sets_any or (isinstance(box, Dict) and (code.changes_containers or code.other_writes)):
            if not isinstance(box, Unknown | Class) or _has_data(box):
                yield box, Slot.REST
        elif isinstance(box, Instance):
            yield from ((box, name) for name in reach.writes_to(box) | (code.other_writes & _attributes_of(box)))
        else:
            yield from ((box, name) for name in code.other_writes & box.slots.keys())


def _attributes_of(box: Instance) -> set[Key]:
    return set(box.slots).union(*(cls.slots for cls in (box.cls.order if box.cls else ())))


def _has_data(box: Box) -> bool:
    return any(isinstance(value, Known) for value in box.slots.values())


def _lose_changes(machine: Machine, skipped: Skipped, reach: Reach) -> None:
    added = dict.fromkeys(reach.code.other_writes, skipped)
    for box in reach.boxes:
        if isinstance(box, Instance) and not added.keys() <= box.may_have.keys():
            box.may_have = {**box.may_have, **added}
    for box, key in list(_changes(reach)):
        if key is not Slot.REST:
            lose(machine, skipped, box, key)
        elif isinstance(box, Items) and (box.window or box.views):
            objects.forget(machine, box, left_out(machine, skipped, box.name))
        else:
            data = [own for own, value in box.slots.items() if not isinstance(value, Function | Class)]
            for each in (*data, Slot.REST):
                lose(machine, skipped, box, each)


def call_skipped(call: Call, function: Unknown) -> bool:
    """For a call of what a skipped call gave, or of a method of that. True if it may be that call's own code."""
    machine = call.machine
    method = function.name.rpartition(".")[2]
    is_own = False
    for skipped in function.skipped:
        reach = skipped.reach
        assert isinstance(reach, Reach)
        if method in reach.methods or (function.owner is None and reach.gives_code):
            is_own = True
            known = len(reach.boxes)
            try:
                reach.add(call.passed)
                if len(reach.boxes) > known:
                    _refuse_settings(reach)
            except ReachesRate:
                machine.inputs.needs.add(skipped.place)
            else:
                _lose_changes(machine, skipped, reach)
        elif function.owner is not None:
            call_through(machine, skipped, method)
    return is_own
