"""The torch schedulers that a script gives RLlib, as a schedule."""

from schedlab.frameworks.rllib.keys import TORCH_SCHEDULERS
from schedlab.frameworks.rllib.python.configs import Run
from schedlab.frameworks.rllib.python.mappings import stated
from schedlab.frameworks.scripts.reading import Reading
from schedlab.frameworks.torch import stubs
from schedlab.frameworks.torch.events import Handed, SetsRate
from schedlab.frameworks.torch.rates import Rates
from schedlab.frameworks.torch.stacks import Builder
from schedlab.pyreader.errors import Refusal
from schedlab.pyreader.values import Dict, Instance, Known, Op, Unknown, Value, leaves
from schedlab.schedules import Schedule
from schedlab.schedules.schedule import Resume

_UNTOLD = "schedlab cannot tell which torch schedulers these are. Give them as one list of classes or partials."


def chained(reading: Reading, run: Run, rate: float, updates: int | None) -> Schedule:
    """RLlib builds each class on its optimizer, and steps them all after each update."""
    reader = reading.reader
    place = run.place("config", TORCH_SCHEDULERS)
    reader.go_to(place)
    optimizer = reader.call(reader.from_outside("torch.optim.Adam"), reader.unknown(), Known(rate))
    assert isinstance(optimizer, Instance)
    members = [reader.call(each, optimizer) for each in _classes(reading, run)]
    if not all(stubs.is_a(reader, member, "lr_scheduler.LRScheduler") for member in members):
        _ask(reading, run, [member for member in members if isinstance(member, Op)])
        raise Refusal(place, _UNTOLD)
    if len(members) > 1:
        reader.call(reader.from_outside("torch.optim.lr_scheduler.ChainedScheduler"), reader.items(members))
    reading.script.take_events()
    reading.length = updates
    for event, _ in reading.of_kind(SetsRate, Handed, subjects=[optimizer, *members]):
        raise Refusal(event.place, event.message or _UNTOLD)
    drawn = Rates(reading, [optimizer]).drawn()
    schedule = drawn.schedules[""].replace(resume=Resume(restores="rllib"))
    # As torch's own classes, and not as named stages, they can be exported to RLlib again.
    return schedule.replace(stack=Builder(reading, optimizer).stack().schedule.stack) if drawn.is_plain else schedule


def _classes(reading: Reading, run: Run) -> list[Value]:
    reader = reading.reader
    given = run.values[TORCH_SCHEDULERS]
    if isinstance(given, Dict) and len(by_module := stated(reader, given)) == 1:
        [given] = by_module.values()
    classes = None if isinstance(given, Dict | Known) else reader.listed(given)
    if not classes:
        _ask(reading, run, [given, *(reader.entries(given) or ())])
        raise Refusal(run.place("config", TORCH_SCHEDULERS), _UNTOLD)
    return classes


def _ask(reading: Reading, run: Run, values: list[Value]) -> None:
    """For the values that would settle which schedulers there are."""
    unknowns = [leaf for value in values for leaf in leaves(value) if isinstance(leaf, Unknown)]
    reading.settle([(unknown, run.place("config", TORCH_SCHEDULERS)) for unknown in unknowns])
