"""What is amiss in how a script builds, steps and restores its schedulers."""

from contextlib import suppress

from schedlab.core.diagnostics import Rule
from schedlab.core.errors import InputError
from schedlab.core.numerals import show
from schedlab.frameworks.scripts.reading import Reading
from schedlab.frameworks.torch import stubs
from schedlab.frameworks.torch.events import Loaded, MayLoad, SchedulerBuilt, SchedulerStepped, WouldLoad
from schedlab.frameworks.torch.extension import Drawn
from schedlab.frameworks.torch.rates import Rates
from schedlab.frameworks.torch.stacks import NotPlain, members
from schedlab.pyreader.values import NONE, Dict, Instance, provenance_of, whole_of
from schedlab.schedules import Schedule
from schedlab.schedules.schedule import Resume

NEVER_STEPPED = Rule("scheduler-unused", "warning", "A script builds a scheduler that its training loop never steps")
RESTART = Rule(
    "scheduler-restart", "warning", "A scheduler is built again, or with `last_epoch`, and does not start as meant"
)
REMOVED_ARGUMENT = Rule("torch-version", "warning", "A scheduler is given `verbose`, which torch refuses after 2.6")
RULES = (NEVER_STEPPED, RESTART, REMOVED_ARGUMENT)


def on_schedulers(reading: Reading, rates: Rates, drawn: Drawn, is_handed: bool) -> None:
    schedule = drawn.schedules[""]
    is_stepped = False
    built = {scheduler: event for scheduler, (event, _) in rates.builder.built.items()}
    for event, _ in reading.of_kind(SchedulerBuilt, SchedulerStepped, subjects=[*built, *rates.optimizers]):
        if not isinstance(event, SchedulerBuilt):
            is_stepped = True
            continue
        if event.verbose != NONE:
            reading.finding(REMOVED_ARGUMENT, event.place, "torch after 2.6 raises TypeError on verbose=. Remove it.")
        _on_last_epoch(reading, rates, event, schedule)
        late = schedule.values([schedule.length * 3 // 4, schedule.length - 1])
        if is_stepped and (late <= 1e-9 * schedule.base).all():
            message = "This scheduler goes on from the rate that the last one left, so the rate stays at 0."
            reading.finding(RESTART, event.place, f"{message} Set each group's lr before you build it.")
    first = next(iter(rates.builder.schedulers), None)
    is_torchs = first is not None and first.cls is not None and not first.cls.frame.file
    if first and is_torchs and rates.kind and not is_handed and not rates.is_stepped:
        message = "The training loop never steps this scheduler. Call its step() in the loop."
        reading.finding(NEVER_STEPPED, built[first].place, message)


def on_idle(reading: Reading, rates: Rates) -> None:
    """For an optimizer that the training loop does not step, though it steps another."""
    for event, _ in list(rates.builder.built.values())[:1]:
        message = "This scheduler belongs to an optimizer that the training loop never steps."
        reading.finding(NEVER_STEPPED, event.place, f"{message} Build it on the one that trains.")


def _on_last_epoch(reading: Reading, rates: Rates, built: SchedulerBuilt, schedule: Schedule) -> None:
    scheduler = built.subject
    last_epoch = whole_of(built.last_epoch) or 0
    if last_epoch <= 0 or not isinstance(scheduler, Instance):
        return
    if not members(scheduler):
        groups = [each for each in stubs.groups(reading.reader, rates.optimizer) if isinstance(each, Dict)]
        is_loaded = reading.of_kind(Loaded, MayLoad, subjects=rates.optimizers)
        if not is_loaded and any(group.places.get("initial_lr") == built.place for group in groups):
            message = "With last_epoch, torch raises KeyError unless each group has an initial_lr."
            reading.finding(RESTART, built.place, f"{message} Load the optimizer's state first.")
        return
    message = f"last_epoch does not reach the members, so the run starts at {show(schedule.values(0)[0])}"
    with suppress(NotPlain, InputError):
        meant = rates.builder.schedule_of([scheduler]).replace(length=last_epoch + 1).values(last_epoch + 1)[0]
        message += f", where step {last_epoch + 1:,} of the schedule is {show(meant)}"
    reading.finding(RESTART, built.place, f"{message}. Build it without last_epoch, and load its state_dict.")


def with_resume(reading: Reading, rates: Rates, schedule: Schedule) -> Schedule:
    """What the script would restore from a checkpoint, unless it hands `last_epoch` on itself."""
    subjects = [*rates.optimizers, *rates.builder.schedulers]
    events = [event for event, _ in reading.of_kind(Loaded, WouldLoad, SchedulerBuilt, subjects=subjects)]
    loaded = {event.subject is rates.optimizer for event in events if not isinstance(event, SchedulerBuilt)}
    if not loaded or any(provenance_of(event.last_epoch) for event in events if isinstance(event, SchedulerBuilt)):
        return schedule
    restores = "both" if len(loaded) == 2 else "optimizer" if True in loaded else "scheduler"
    return schedule.replace(resume=Resume(restores=restores, built_last=events[0].subject is rates.optimizer))
