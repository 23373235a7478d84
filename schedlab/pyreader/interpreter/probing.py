"""When a run first gets to some events, if the data have no say in that."""

import numpy as np

from schedlab.pyreader.curve import Curve
from schedlab.pyreader.errors import Refusal
from schedlab.pyreader.interpreter.machine import Machine
from schedlab.pyreader.loops.slicing import Slicer
from schedlab.pyreader.loops.stepping import Stepper
from schedlab.pyreader.terms import conditions
from schedlab.pyreader.trace import Chain, Event, Loop, Probes, Stop, events, probes
from schedlab.pyreader.values import NONE, ONE, Index, Known, Value

_OPERATIONS_IN_A_STEP = 40


class Undecided(Exception):
    """Only running the script would tell."""


def _unbounded(loop: Loop, chain: Chain) -> Value:
    raise Undecided


def first_reached(machine: Machine, placed: Probes) -> Known | None:
    """The number that the first of them holds, in the trace so far. None if none is reached."""
    if not placed:
        return None
    found = Slicer(machine.body, _unbounded).slice(placed, 0, is_reached=False)
    stepper = Stepper(most=1)
    if found.doubts:
        raise Undecided
    try:
        segments = stepper.run(found.body)
    except Refusal:
        raise Undecided from None
    finally:
        machine.spend(stepper.work // _OPERATIONS_IN_A_STEP)
    if not segments:
        return None
    number = float(Curve.of(segments, 0).values(np.zeros(1))[0])
    return Known(int(number) if number.is_integer() else number, found.provenance)


def worked_out(machine: Machine, term: Value) -> Known | None:
    """The number that a term has where the trace ends, if the data have no say in it."""
    start = machine.checkpoint()
    machine.emit(Event(NONE))
    try:
        return first_reached(machine, probes(events(machine.body[start.statements :]), lambda _: [term]))
    except Undecided:
        return None
    finally:
        machine.roll_back(start)


def is_passed(machine: Machine, left: Value) -> bool:
    """Whether the run gets past a `break` under this test where the trace ends. The data end no loop early."""
    start = machine.checkpoint()
    loop = Loop(Index(), ONE, machine.local_path, machine.place, "")
    loop.body = [Stop(loop.index, conditions(left, True), loop.place), Event(NONE, place=loop.place)]
    machine.body.append(loop)
    try:
        return first_reached(machine, probes(events([loop]), lambda _: [ONE])) is not None
    finally:
        machine.roll_back(start)
