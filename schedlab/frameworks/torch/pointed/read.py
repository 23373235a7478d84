"""A function or a scheduler's class as a design: its value at each step."""

import ast
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

import numpy as np

from schedlab.core import limits
from schedlab.core.diagnostics import info
from schedlab.core.errors import InputError, quoted
from schedlab.core.hints import Hint, Option, given_values
from schedlab.frameworks.functions import names
from schedlab.frameworks.functions.excerpt import excerpt_of, locate, replaced_defaults
from schedlab.frameworks.functions.overrides import overrides
from schedlab.frameworks.functions.syntax import Definition, deciding_at, unpacked_in
from schedlab.frameworks.scripts.reading import UNFOLLOWED, Reading, read_with
from schedlab.frameworks.scripts.shapes import shape_of
from schedlab.frameworks.source import LENGTH, Imported, NeedsValues, ReadOptions, Source
from schedlab.frameworks.torch import read as script
from schedlab.frameworks.torch.events import SchedulerBuilt, SchedulerStepped, SetsRate
from schedlab.frameworks.torch.pointed.driving import Driver, Returned
from schedlab.frameworks.torch.stubs import Torch
from schedlab.pyreader.errors import Refusal, ScriptRefused
from schedlab.pyreader.inputs import spelt
from schedlab.pyreader.packages import Call, ScriptReader
from schedlab.pyreader.syntax import parse_pasted
from schedlab.pyreader.trace import Event, Touched, probes
from schedlab.pyreader.values import (
    FALSE,
    NONE,
    Read,
    Unknown,
    Value,
    alternatives,
    is_numeric,
    name_of,
    provenance_of,
    whole_of,
)
from schedlab.schedules import Schedule
from schedlab.schedules.fitting.measure import agree
from schedlab.schedules.roles import LEARNING_RATE
from schedlab.sources.settings import Setting
from schedlab.sources.spans import Place

_WORK_AFTER_THE_LIMIT = 20_000
"""What a second attempt may cost, where the first has run into the limit of work."""
_ONLY_WARMS_UP = re.compile(r"_*(get_)?(linear|gradual)?_?warm_?up_?(lr)?_?(scheduler?)?", re.IGNORECASE)


class _Driven(Event):
    """The run with the function is over."""


def _is_instance(call: Call) -> Value:
    """What is still to be asked for is no tensor, since a tensor cannot be given."""
    value = call.get(0)
    is_open = isinstance(value, Read) or (isinstance(value, Unknown) and not value.made_by)
    return FALSE if is_open and name_of(call.get(1)).endswith("Tensor") else call.reader.builtin("isinstance", call)


class _Pointing(Torch):
    """Reads an excerpt, and at its end goes through a run with the function."""

    driver: Driver

    def __init__(self, torch: Torch) -> None:
        super().__init__(torch.extensions)
        self.natives = {**self.natives, "isinstance": _is_instance}

    def unseen_call(self, call: Call) -> Value | None:
        return self.driver.caller.unseen_call(call) or super().unseen_call(call)

    def complete(self, reader: ScriptReader) -> None:
        self.driver.run()
        reader.emit(_Driven(NONE))


class _FollowsLength(Exception):
    """A value that would be asked for is plainly the run's length."""


class _FailsAtTheEnd(Exception):
    """The function may have no value for the step after the run's last."""


def read(torch: Torch, source: Source, options: ReadOptions, function: str) -> tuple[Imported, Reading]:
    """If the code around the function cannot be followed, only its constants are taken and the rest is asked for."""
    tree = parse_pasted(source.text, source.name)
    attempt = _Attempt(tree, locate(tree, function, source.name), function)
    library = _Pointing(torch)

    def read_one_way_or_other(options: ReadOptions) -> tuple[Imported, Reading]:
        try:
            return attempt.read(source, options, library)
        except ScriptRefused as refusal:
            has_run_out = library.driver.reading.script.work > limits.SCRIPT_STEPS
            spent = limits.SCRIPT_STEPS - _WORK_AFTER_THE_LIMIT if has_run_out else 0
            try:
                return replace(attempt, is_bare=True, work_spent=spent).read(source, options, library)
            except ScriptRefused:
                raise refusal from None

    try:
        return read_one_way_or_other(options)
    except NeedsValues as needed:
        further = _needed_next(read_one_way_or_other, options, needed.names) if options.assume else []
        raise NeedsValues(needed.location, needed.names | dict.fromkeys(further, ""), needed.why) from None


def _needed_next(read: Callable[[ReadOptions], object], options: ReadOptions, asked: Collection[str]) -> list[str]:
    """Some values hide others, as an array's length does its items. Made-up numbers show what is asked for next."""
    if any(map(names.is_choice, asked)):
        return []
    trial = {name: "1000" if name == LENGTH or names.is_length(name) else "10" for name in asked}
    trial |= {name: "100" for name in asked if names.is_length(name, in_epochs=True)}
    try:
        read(replace(options, values={**options.values, **trial}))
    except NeedsValues as needed:
        return list(needed.names)
    except InputError:
        pass
    return []


@dataclass(frozen=True)
class _Attempt:
    tree: ast.Module
    chain: tuple[Definition, ...]
    title: str
    is_bare: bool = False
    work_spent: int = 0
    has_end: bool = True
    length_name: str | None = None
    """The value that follows the run's length."""

    def read(self, source: Source, options: ReadOptions, library: _Pointing) -> tuple[Imported, Reading]:
        try:
            return read_with(source, options, library, lambda reading: (self._imported(reading, library), reading))
        except _FailsAtTheEnd:
            return replace(self, has_end=False).read(source, options, library)
        except _FollowsLength as found:
            return replace(self, length_name=str(found)).read(source, options, library)

    def _imported(self, reading: Reading, library: _Pointing) -> Imported:
        inputs = reading.inputs
        reading.script.count_in(max(self.work_spent - reading.script.work, 0))
        if self.length_name and reading.length:
            inputs.values[spelt(self.length_name)] = reading.length
            inputs.implied.add(self.length_name)
        inputs.arguments |= inputs.values.keys()
        excerpt = excerpt_of(self.tree, self.chain, reading.source.name, inputs.values.keys(), self.is_bare)
        driver = library.driver = Driver(reading, excerpt, self.title, self.is_bare, self.has_end)
        try:
            reading.script.follow(excerpt.tree, _Driven)
            schedules, run = _schedules(reading, driver)
        except NeedsValues as needed:
            raise self._asking(reading, driver, needed.names, needed.why) from None
        except Refusal as refusal:
            # The run may never take the branch that is refused.
            line = refusal.place.line if refusal.place.file == reading.path else 0
            deciding = driver.caller.among(deciding_at(self.tree.body, line))
            if unasked := driver.caller.lists() or driver.caller.choices() or deciding:
                raise self._asking(reading, driver, unasked, "") from None
            if driver.has_end and reading.of_kind(_Driven):
                raise _FailsAtTheEnd from None
            if mappings := driver.caller.among(unpacked_in(self.chain[-1])):
                raise self._asking(reading, driver, mappings, "Write each as {'key': value}.") from None
            raise
        if lists := [name for name in driver.caller.lists() if f"len({name})" in (s.name for s in reading.settings())]:
            raise self._asking(reading, driver, lists, "")
        if driver.length is None:
            raise self._asking(reading, driver, (), "")
        self._tell(reading, driver)
        _note_rise_to_the_end(reading, schedules[LEARNING_RATE])
        if driver.in_epochs:
            schedules = {name: each.replace(clock="epochs") for name, each in schedules.items()}
        return script.as_imported(reading, schedules, run, variant=f"{reading.path}:{self.title}")

    def _asking(self, reading: Reading, driver: Driver, asked: Collection[str], why: str) -> Exception:
        """All that is missing at once, but for the one value that is plainly the run's length."""
        asked = list(dict.fromkeys(name.removesuffix("[:]") for name in asked))  # A slice is given as its whole.
        reading.inputs.offered |= set(asked)
        lengths = [name for name in asked if names.is_length(name, driver.in_epochs)]
        is_of_warm_up = _ONLY_WARMS_UP.fullmatch(self.title) and "warm" not in " ".join(driver.caller.filled)
        follows = len(lengths) == 1 and not self.length_name and not is_of_warm_up
        if follows and reading.length and not reading.inputs.respelt():
            return _FollowsLength(lengths[0])
        wanted = [name for name in asked if not (follows and name == lengths[0] and not driver.length)]
        wanted += [] if driver.length else [LENGTH]
        if any(formula is None and name in asked for name, formula in driver.counters):
            why = f"{why} It has several counters. Write each in terms of the step, such as step // 100 or step % 100."
        return NeedsValues(reading.source.name, dict.fromkeys(wanted, ""), why.strip())

    def _tell(self, reading: Reading, driver: Driver) -> None:
        """What the curve takes for granted, beside its settings."""
        if reading.length and reading.options.length is None:
            reading.provenance |= {Setting(LENGTH, str(reading.length), driver.place, "given")}
        if self.length_name:
            reading.note("length-followed", f"{self.length_name} is taken to be the run's length.", driver.place)
        if driver.excerpt.route[-1] is not self.chain[-1]:
            message = f"Of {quoted(self.title)}, only the lines that build its scheduler or set its rate are read."
            reading.note("function-cut", message, driver.place)
        _note_other_lengths(reading, driver)
        counters = {each.name for each in driver.counters}
        for target in driver.excerpt.changed_later:
            if (name := ast.unparse(target)) not in counters:
                message = f"This changes {quoted(name)}, which is drawn with the value that it had before."
                reading.finding(UNFOLLOWED, Place(reading.path, target.lineno), message)
        self._warn_of_defaults(reading, driver)

    def _warn_of_defaults(self, reading: Reading, driver: Driver) -> None:
        """The curve rests on a parameter's default, and the project gives that parameter something else."""
        defaults = {each.name: each.value for each in reading.settings() if each.kind == "default"}
        defaults = {name: value for name, value in defaults.items() if name in driver.caller.defaulted}
        for call in driver.excerpt.other_calls[:3]:
            if passed := sorted(defaults.keys() & replaced_defaults(call, self.chain[0]).keys()):
                message = f"This call passes its own {', '.join(passed)}. The curve has the function's default."
                reading.finding(UNFOLLOWED, Place(reading.path, call.lineno), message)
        for name, value, place in overrides(reading.source, self.chain[0], defaults):
            message = f"This sets {name} to {value[:60]}. The curve has the default, {defaults[name]}."
            reading.finding(UNFOLLOWED, place, message, f"Give {name} the value that your run has.")


def _note_other_lengths(reading: Reading, driver: Driver) -> None:
    """A length that the function reads only through another value may be in other units, so no change is proposed."""
    filled = driver.caller.filled
    for each in reading.settings():
        is_length = each.kind == "default" and names.is_length(each.name, driver.in_epochs)
        if not (is_length and each.value.isdigit() and int(each.value) != driver.length):
            continue
        derived = {name: whole_of(value) for name, value in filled.items() if each in provenance_of(value)}
        if driver.length in derived.values():
            continue
        message = f"{each.name} stays at {int(each.value):,}, though the run has {driver.length:,} steps."
        hint = Hint("To change it too, give ", given_values({each.name: str(driver.length)}), ".")
        if derived and int(each.value) not in derived.values():
            read = ", ".join(f"{name} = {count:,}" if count else name for name, count in derived.items())
            hint = Hint(f"It may count in other units: the function reads it as {read}.")
        reading.notes.append(info("length-differs", message, hint, reading.where(each.place)))


def _note_rise_to_the_end(reading: Reading, schedule: Schedule) -> None:
    """The base of such a curve is only the highest value so far, and not the function's own peak."""
    if schedule.length < 2 or schedule.failure():
        return
    before, last = schedule.values(np.array([schedule.length - 2, schedule.length - 1]))
    if before < last and np.isclose(last, schedule.base, rtol=2 / schedule.length, atol=0):
        message = "The run ends while the rate still rises, so the base is the highest rate so far, and not the peak."
        hint = Hint("To see and edit the peak, give a longer ", Option("length"), ".")
        reading.notes.append(info("ends-rising", message, hint))


def _schedules(reading: Reading, driver: Driver) -> tuple[dict[str, Schedule], dict[str, int]]:
    """The optimizer's rates where the code sets them, and else what the function returns."""
    sets_rate = any(chain and event.key == "lr" for event, chain in reading.of_kind(Touched))
    if sets_rate or (
        reading.of_kind(SchedulerBuilt, SchedulerStepped) and (driver.is_stepped or not _returns_number(reading))
    ):
        schedules, run = script.schedules_of(reading)
        # The code's other schedulers are idle only because this run leaves them out.
        reading.findings = {each: cause for each, cause in reading.findings.items() if each.code != "scheduler-unused"}
    else:
        schedules = {LEARNING_RATE: _of_results(reading, driver)}
        run = {}
    for note in reading.notes:
        if note.code == "early-stop":
            what = "schedlab cannot tell where this loop ends."
            raise Refusal(Place(note.file or "", note.line or 1), what)
    length = driver.length or 0
    reached = schedules[LEARNING_RATE].length
    if length and reached not in (length, length + driver.has_end):
        what = f"With these values {driver.title} raises at step {reached:,}."
        if reached > length:
            what = f"{driver.title} steps the optimizer more than once in a call."
        raise InputError(reading.where(driver.place), what, "Check the values, and the run's length.")
    return {name: _cut(each, length or each.length) for name, each in schedules.items()}, run


def _cut(schedule: Schedule, length: int) -> Schedule:
    """The schedule over a run that is one step shorter. A stage that filled the longer run would be squeezed."""
    if schedule.length == length:
        return schedule
    cut = schedule.replace(length=length)
    steps = np.unique(np.linspace(0, length, 1000).round())
    if not agree(cut.values(steps), schedule.values(steps), schedule.base):
        raise _FailsAtTheEnd
    return cut


def _of_results(reading: Reading, driver: Driver) -> Schedule:
    for event, _ in reading.of_kind(SetsRate):
        raise Refusal(event.place, f"{event.message} It seems to set the rate.")
    if not _returns_number(reading):
        raise Refusal(driver.place, f"{driver.title} neither returns a number nor sets an optimizer's rate.")
    observed = reading.observe(probes(reading.of_kind(Returned), lambda event: [event.value]))
    reading.rest_on(observed)
    [curve] = observed.curves
    shape = shape_of(curve, None, driver.place)
    if shape.note:
        reading.note("approximated", f"{LEARNING_RATE}: {shape.note}")
    reading.anchor(LEARNING_RATE, driver.place)
    return Schedule(base=shape.base, clock="updates", length=curve.length, stack=shape.stack)


def _returns_number(reading: Reading) -> bool:
    results = (each for event, _ in reading.of_kind(Returned) for each in alternatives(event.value))
    return any(is_numeric(each) or isinstance(each, Unknown | Read) for each in results)
