"""The torch schedulers that a script gives RLlib, as a schedule."""

from schedlab.frameworks.rllib.keys import TORCH_SCHEDULERS
from schedlab.frameworks.rllib.python.configs import Run
from schedlab.frameworks.rllib.python.mappings import stated
from schedlab.frameworks.scripts.reading import Reading
from schedlab.frameworks.torch import library
from schedlab.frameworks.torch.rates import Rates
from schedlab.frameworks.torch.stacks import Builder
from schedlab.pyreader.errors import Refusal
from schedlab.pyreader.interpreter import sequences
from schedlab.pyreader.trace import events
from schedlab.pyreader.values import Dict, Instance, Known, Op, Unknown, Value, leaves, text_of
from schedlab.schedules import Schedule
from schedlab.schedules.schedule import Resume

_UNTOLD = "schedlab cannot tell which torch schedulers these are. Give them as one list of classes or partials."


def chained(reading: Reading, run: Run, rate: float, updates: int | None) -> Schedule:
    """RLlib builds each class on its optimizer, and steps them all after each update."""
    machine, place = reading.machine, run.place("config", TORCH_SCHEDULERS)
    machine.place = place
    optimizer = machine.call(machine.from_outside("torch.optim.Adam"), machine.unknown(), Known(rate))
    assert isinstance(optimizer, Instance)
    members = [machine.call(each, optimizer) for each in _classes(reading, run)]
    if not all(library.is_a(machine, member, "lr_scheduler.LRScheduler") for member in members):
        _ask(reading, run, [member for member in members if isinstance(member, Op)])
        raise Refusal(place, _UNTOLD)
    if len(members) > 1:
        machine.call(machine.from_outside("torch.optim.lr_scheduler.ChainedScheduler"), machine.items(members))
    reading.events, reading.length = events(machine.trace), updates
    for event, _ in reading.of_kind(library.SETS_RATE, library.HANDED, subjects=[optimizer, *members]):
        raise Refusal(event.place, text_of(event.values[0]) or _UNTOLD)
    drawn = Rates(reading, [optimizer]).drawn()
    schedule = drawn.schedules[""].replace(resume=Resume(restores="rllib"))
    # As torch's own classes, and not as named stages, they can be exported to RLlib again.
    return schedule.replace(stack=Builder(reading, optimizer).stack().schedule.stack) if drawn.is_plain else schedule


def _classes(reading: Reading, run: Run) -> list[Value]:
    machine, given = reading.machine, run.values[TORCH_SCHEDULERS]
    if isinstance(given, Dict) and len(by_module := stated(machine, given)) == 1:
        [given] = by_module.values()
    classes = None if isinstance(given, Dict | Known) else sequences.listed(machine, given)
    if not classes:
        _ask(reading, run, [given, *(sequences.entries(machine, given) or ())])
        raise Refusal(run.place("config", TORCH_SCHEDULERS), _UNTOLD)
    return classes


def _ask(reading: Reading, run: Run, values: list[Value]) -> None:
    """For the values that would settle which schedulers there are."""
    unknowns = [leaf for value in values for leaf in leaves(value) if isinstance(leaf, Unknown)]
    reading.settle([(unknown, run.place("config", TORCH_SCHEDULERS)) for unknown in unknowns])
