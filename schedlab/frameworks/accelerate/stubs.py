"""What the stub of the Accelerator cannot say in plain Python."""

import re
from dataclasses import dataclass

from schedlab.pyreader.packages import Call, Natives, emitters
from schedlab.pyreader.trace import Event
from schedlab.pyreader.values import ABSENT, NONE, Index, Instance, Known, Series, Unknown, Value, leaves, whole_of

_LOADER = re.compile(r"loader|(\b|_)(dl|data_?iter)(\b|_)", re.IGNORECASE)
_LAUNCHED = "launched processes"


@dataclass(eq=False)
class SchedulerPrepared(Event):
    accelerator: Value
    steps_per_call: Value
    accumulation: Value


def _processes(call: Call) -> Value:
    reader = call.reader
    if reader.is_given("world_size"):
        return reader.call(reader.from_outside("reader.processes"))
    count = reader.processes()
    launched = reader.recall(_LAUNCHED)
    return reader.setting(
        "num_processes", Known(count) if launched is ABSENT else launched, "given" if count > 1 else "default"
    )


def _launched_with(call: Call) -> Value:
    if whole_of(call.get(0)):
        call.reader.remember(_LAUNCHED, call.get(0))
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
    reader = call.reader
    count = call.get(1)
    reached = call.get(2)

    def batch(index: Value) -> Value:
        reader.call(reached, index, count)
        made = reader.unknown("batch")
        made.askable = False
        return made

    return Series(count, batch)


def _is_in_iteration(call: Call) -> Value:
    """Whether a batch's number is that of the innermost loop, so that this call comes once for each batch."""
    loops = call.reader.context.loops
    own = leaves(call.get(0))
    return Known(bool(loops) and own == {loops[-1]} and all(isinstance(each, Index) for each in own))


NATIVES: Natives = {
    **emitters(SchedulerPrepared),
    "reader.accelerate.going_through": _going_through,
    "reader.accelerate.is_in_iteration": _is_in_iteration,
    "reader.accelerate.is_loader": _is_loader,
    "reader.accelerate.launched_with": _launched_with,
    "reader.accelerate.processes": _processes,
}
