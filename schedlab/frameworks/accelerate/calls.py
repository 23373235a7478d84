"""What the model of the Accelerator cannot say in plain Python."""

import re

from schedlab.pyreader.interpreter.machine import Call
from schedlab.pyreader.values import ABSENT, NONE, Index, Instance, Known, Series, Unknown, Value, leaves, whole_of

_LOADER = re.compile(r"loader|(\b|_)(dl|data_?iter)(\b|_)", re.IGNORECASE)
_LAUNCHED = "launched processes"


def _processes(call: Call) -> Value:
    machine = call.machine
    if machine.inputs.has("world_size"):
        return machine.call(machine.from_outside("reader.processes"))
    count, launched = machine.inputs.command.processes, machine.get(machine.state, _LAUNCHED)
    return machine.setting(
        "num_processes", Known(count) if launched is ABSENT else launched, "given" if count > 1 else "default"
    )


def _launched_with(call: Call) -> Value:
    if whole_of(call.get(0)):
        call.machine.set(call.machine.state, _LAUNCHED, call.get(0))
    return NONE


def _is_loader(call: Call) -> Value:
    """One that code which cannot be seen has made is told by its name."""
    given = call.get(0)
    name = (
        given.name
        if isinstance(given, Unknown)
        else given.cls.name
        if isinstance(given, Instance) and given.cls
        else ""
    )
    return Known(bool(_LOADER.search(name)))


def _going_through(call: Call) -> Value:
    """The batches of a prepared loader, which tells its Accelerator how far it is."""
    machine, count, reached = call.machine, call.get(1), call.get(2)

    def batch(index: Value) -> Value:
        machine.call(reached, index, count)
        made = machine.unknown("batch")
        made.askable = False
        return made

    return Series(count, batch)


def _is_in_round(call: Call) -> Value:
    """Whether a batch's number is that of the innermost loop, so that this call comes once for each batch."""
    loops, own = call.machine.context.loops, leaves(call.get(0))
    return Known(bool(loops) and own == {loops[-1]} and all(isinstance(each, Index) for each in own))


NATIVES = {
    "reader.accelerate.going_through": _going_through,
    "reader.accelerate.is_in_round": _is_in_round,
    "reader.accelerate.is_loader": _is_loader,
    "reader.accelerate.launched_with": _launched_with,
    "reader.accelerate.processes": _processes,
}
