"""`try` and `raise`. A run is taken to have no errors but those that the script's own code is seen to raise."""

import ast
import re
from collections.abc import Callable
from functools import partial

from schedlab.pyreader.interpreter import branching
from schedlab.pyreader.interpreter.catching import (
    ENDS_LOOP,
    UNSEEN,
    UNSURE,
    Catcher,
    MayThrow,
    Thrown,
    classes_of,
    throw,
)
from schedlab.pyreader.interpreter.machine import Machine
from schedlab.pyreader.interpreter.memory import Checkpoint
from schedlab.pyreader.packages import base_names
from schedlab.pyreader.provenance import Caveat
from schedlab.pyreader.syntax import ends_the_run, facts, last_name
from schedlab.pyreader.terms import based
from schedlab.pyreader.trace import Unfollowed
from schedlab.pyreader.values import NONE, TRUE, Class, Frame, Instance, Known, Op, Slot

_MOST_SPLITS = 4
_TRAINS = re.compile(r"(\.step|backward)$|train|fit$", re.MULTILINE)


def read_try(machine: Machine, node: ast.Try, frame: Frame) -> None:
    outer = machine.context
    try:
        _read_each_way(machine, node, frame, 0)
    except Thrown:
        _read_finally(machine, node, frame)
        raise
    machine.context = outer
    _read_finally(machine, node, frame)


def _read_finally(machine: Machine, node: ast.Try, frame: Frame) -> None:
    for statement in node.finalbody:
        machine.execute([statement], frame)


def _read_each_way(machine: Machine, node: ast.Try, frame: Frame, splits: int) -> None:
    """Where the body raises only in some iterations, it is read once for those and once for the others."""
    start = machine.checkpoint()
    catcher = Catcher(machine.context, node, may_split=splits < _MOST_SPLITS and not _trains(node))
    try:
        _read_once(machine, catcher, frame, start)
    except MayThrow as split:
        if split.catcher is not catcher:
            raise
        machine.roll_back(start)
        again: Callable[[], None] = partial(_read_each_way, machine, node, frame, splits + 1)
        branching.either_way(machine, split.test, again, again)


def _trains(node: ast.Try) -> bool:
    """Such a `try` guards the run against failures, and is no part of a rate's formula."""
    return any(_TRAINS.search(facts(line).calls) for line in node.body)


def _read_once(machine: Machine, catcher: Catcher, frame: Frame, start: Checkpoint) -> None:
    node = catcher.node
    body, handler = branching.fresh_start(machine, node) or (node.body, None)
    optional = branching.optional_import(machine, node) if frame.file else None
    if optional and not optional[0].value:
        body = []
        handler = optional[1]
    handler = _read_body(machine, catcher, body, frame, start) or handler
    if handler is None and frame.file and not optional:
        _doubt_handlers(machine, catcher, frame, start)
    if branching.goes_on(machine, frame):
        if handler and handler.name:
            machine.put(frame, handler.name, machine.unknown(handler.name))
        machine.execute(handler.body if handler else node.orelse, frame)
        if any(call.endswith(("next", "__next__")) for line in node.body for call in facts(line).calls.split("\n")):
            for other in node.handlers if handler is None else ():
                with machine.under(machine.unknown("next(…)", "It is not known when an iterator runs out.")):
                    machine.execute(other.body, frame)
    machine.context = start.context
    if optional:
        branching.rest_on_test(machine, node, frame, optional[0])


def _read_body(
    machine: Machine, catcher: Catcher, body: list[ast.stmt], frame: Frame, start: Checkpoint
) -> ast.ExceptHandler | None:
    """Gives the handler that an exception has gone to."""
    outer = machine.handlers
    calling = machine.calling[:]
    exits = frame.exits
    machine.handlers = [*outer, catcher]
    try:
        machine.execute(body, frame)
    except Thrown as thrown:
        if thrown.catcher is not catcher:
            raise
        machine.resume(start)
        return thrown.handler
    finally:
        machine.handlers = outer
        machine.calling = calling
        frame.exits = exits
    return None


def _doubt_handlers(machine: Machine, catcher: Catcher, frame: Frame, start: Checkpoint) -> None:
    """No handler was taken. If that is only presumed, what one would have changed is marked."""
    handlers = [each for each in catcher.node.handlers if not ends_the_run(each.body)]
    handlers = [each for each in handlers if each.type is None or last_name(each.type) != "KeyboardInterrupt"]
    if not handlers or not catcher.slots.keys() & {UNSEEN, UNSURE}:
        return
    place = machine.place._replace(line=handlers[0].lineno)
    message = "schedlab cannot tell whether this exception is raised. The curve is drawn as if it were not."
    caveats = frozenset([Caveat(place, message)])
    addresses = [address for each in handlers for address in branching.assigned_in(each, frame)]
    if any(isinstance(part, ast.Return) and part.value for each in handlers for part in ast.walk(each)):
        addresses.append((frame, Slot.RESULT))
    if UNSURE in catcher.slots and not _trains(catcher.node):
        addresses += [(box, key) for box, key, _ in machine.journal[start.journal :]]
    for box, key in dict.fromkeys(addresses):
        if isinstance(value := box.slots.get(key), Known | Op):
            machine.set(box, key, based(value, caveats))
        elif value is not None and key is not Slot.LEFT and UNSURE in catcher.slots:
            machine.resting_on(value, caveats)
    if ENDS_LOOP in catcher.slots and _trains(catcher.node):
        machine.go_to(place)
        machine.emit(Unfollowed(NONE, "This exception may end the training early. All its rounds are drawn."))
    elif any(machine.library.sets_rate(each) for each in handlers):
        machine.go_to(place)
        machine.emit(Unfollowed(NONE, message))


def read_raise(machine: Machine, node: ast.Raise, frame: Frame) -> None:
    if machine.handlers:
        throw(machine, machine.handlers, _classes_raised(machine, node, frame), TRUE)


def _classes_raised(machine: Machine, node: ast.Raise, frame: Frame) -> list[str]:
    if node.exc is None:
        return classes_of("Exception")
    named = node.exc.func if isinstance(node.exc, ast.Call) else node.exc
    raised = machine.evaluate(named, frame)
    cls = raised.cls if isinstance(raised, Instance) else raised
    if not isinstance(cls, Class):
        return classes_of(last_name(named))
    return [each.name for each in cls.order] + [name for base in base_names(cls) for name in classes_of(base)]


def read_assert(machine: Machine, node: ast.Assert, frame: Frame) -> None:
    """An assertion that nothing catches is taken to hold."""
    if any(each.handler_for(classes_of("AssertionError")) for each in machine.handlers):
        fails = branching.test(machine, ast.UnaryOp(ast.Not(), node.test), frame)
        throw(machine, machine.handlers, classes_of("AssertionError"), fails)


def suppressing(item: ast.withitem, body: list[ast.stmt]) -> ast.Try | None:
    """`with suppress(KeyError):` as the `try` that it stands for."""
    call = item.context_expr
    if not isinstance(call, ast.Call) or last_name(call.func) != "suppress":
        return None
    handler = ast.copy_location(ast.ExceptHandler(ast.Tuple(call.args, ast.Load()), None, []), call)
    return ast.copy_location(ast.Try(body, [handler], [], []), call)
