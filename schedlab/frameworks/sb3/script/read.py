"""A script that trains with Stable-Baselines3, as a design."""

import re
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from schedlab.core.errors import InputError, quoted
from schedlab.design.model import Design
from schedlab.frameworks.sb3 import rules
from schedlab.frameworks.sb3.curves import schedule_of
from schedlab.frameworks.sb3.run import SCRIPT_FORMAT
from schedlab.frameworks.sb3.script import models
from schedlab.frameworks.sb3.script.events import Built, Learns, Site, UnknownLearns
from schedlab.frameworks.sb3.script.rules import mark_all
from schedlab.frameworks.sb3.script.runs import Trained, trained
from schedlab.frameworks.sb3.script.stubs import StableBaselines
from schedlab.frameworks.sb3.settings import ALGORITHMS
from schedlab.frameworks.scripts.reading import UNFOLLOWED, Reading, read_with
from schedlab.frameworks.source import Imported, NeedsValues, ReadOptions, Source
from schedlab.pyreader.errors import Refusal
from schedlab.pyreader.inputs import typed
from schedlab.pyreader.packages import Call
from schedlab.pyreader.provenance import Literal
from schedlab.pyreader.trace import Event
from schedlab.pyreader.values import Instance, Known, Unknown, Value, leaves, provenance_of
from schedlab.schedules import Run, Schedule
from schedlab.schedules.roles import EPSILON
from schedlab.sources.edits import Edit
from schedlab.sources.settings import Setting
from schedlab.sources.spans import Place, Span

_SB3 = StableBaselines()
_NAMES = "|".join(ALGORITHMS)
_TAKES_ALGORITHM = re.compile(
    rf"\bfrom +(stable_baselines3|sb3_contrib|rl_zoo3)[\w.]* +import +(\([^)]*|[^\n]*)(\b({_NAMES}|ALGOS)\b|\*)"
    rf"|\b(stable_baselines3|sb3_contrib|sb3)[\w.]*\.({_NAMES})\b"
)
_SNIPPET = re.compile(rf"\b({_NAMES})\(\s*(policy *= *)?[\"']\w*Policy")
_USUAL_TOTAL = 1_000_000
_MOST_MODELS = 12
_SCORE = 5
"""Above that of any framework which the script may use beside it."""


class Script(NamedTuple):
    design: Design
    reading: Reading
    first: Trained
    """The model whose schedules have the plain names."""


class _NoModel(Exception):
    pass


def detect(source: Source) -> int:
    """Many a torch script takes only a buffer or a wrapper from Stable-Baselines3, so an algorithm is asked for."""
    text = source.text
    if snippet := _SNIPPET.search(text):
        is_defined = re.search(rf"\b(import|class|def)\b[^\n]*\b{snippet[1]}\b|^\s*{snippet[1]},?$", text, re.MULTILINE)
        if not is_defined and "stable_baselines." not in text:
            return _SCORE
    is_direct = bool(_TAKES_ALGORITHM.search(text))
    if is_direct and (".learn(" in text or (re.search(rf"\b({_NAMES})\(", text) and "optim" not in text)):
        return _SCORE
    if is_direct or "stable_baselines3" in text or any(map(_TAKES_ALGORITHM.search, source.imported_texts())):
        with suppress(InputError):
            return _SCORE * read_with(source, ReadOptions(), _SB3, _learns)
    return 0


def _learns(reading: Reading) -> bool:
    reading.follow(Learns)
    return bool(reading.of_kind(Learns))


def read_script(source: Source, options: ReadOptions) -> Script:
    """A function that only builds a model is entered if none trains one."""
    for sought in (Learns, Built, UnknownLearns):
        with suppress(_NoModel):
            return read_with(source, options, _SB3, partial(_script, sought=sought))
    what = (
        "No model of Stable-Baselines3 is built or trained in this code, or in the files of its project that are here."
    )
    raise InputError(source.name, what, "Open the script that calls learn().")


def read(source: Source, options: ReadOptions) -> Imported:
    design, reading, _ = read_script(source, options)
    return Imported(design, reading.diagnostics(design.origin) if design.origin else ())


def design_and_reading(source: Source, options: ReadOptions) -> tuple[Design, Reading]:
    return read_script(source, options)[:2]


def _ask_for(reading: Reading, doubts: list[tuple[Unknown, Place]]) -> None:
    reading.settle([(doubt, place) for doubt, place in doubts if all(cause.askable for cause in doubt.roots)])


def _require_choice(reading: Reading, trained_models: list[Value]) -> None:
    """Where a missing value decides which of several models is built, that value is asked for."""
    births = [event for event, _ in reading.of_kind(Built, subjects=trained_models)]
    outcomes = {condition for event in births for condition in event.path}
    deciding = [(test, event.place) for event in births for test, taken in event.path if (test, not taken) in outcomes]
    _ask_for(reading, [(leaf, place) for test, place in deciding for leaf in leaves(test) if isinstance(leaf, Unknown)])


def _imagine_learn(reading: Reading) -> None:
    """A snippet without `learn()` is trained as one call would train it."""
    for event, _ in reading.of_kind(UnknownLearns):
        _ask_for(reading, [(each, event.place) for each in [event.method] if isinstance(each, Unknown) and each.causes])
        raise Refusal(event.place, "schedlab cannot tell which model learns here.")
    if not (built := reading.of_kind(Built)):
        raise _NoModel
    reader = reading.reader
    birth = built[0][0]
    reader.go_to(birth.place)
    total = Known(reading.length) if reading.length else reading.placeholder(models.TOTAL, _USUAL_TOTAL, birth.place)
    reading.note("learn-assumed", "No call of learn() is reached, so the model is drawn as if there were one.")
    models.learn(birth.subject, Call(reader, total, [total]))
    reading.script.take_events()


def _script(reading: Reading, sought: type[Event]) -> Script:
    reading.follow(sought)
    if not reading.of_kind(Learns):
        _imagine_learn(reading)
    every = list(dict.fromkeys(event.subject for event, _ in reading.of_kind(Learns)))
    _require_choice(reading, every)
    drawn: list[tuple[Trained, dict[str, Schedule]]] = []
    failures: list[tuple[Place, Refusal | NeedsValues]] = []
    for model in every[:_MOST_MODELS]:
        algorithm = models.algorithm_of(reading.reader, model)
        if algorithm is None or not isinstance(model, Instance):
            continue
        try:
            own = trained(reading, model, algorithm)
            schedules = _schedules(reading, own)
        except (Refusal, NeedsValues) as error:
            failures.append((reading.of_kind(Learns, subjects=[model])[0][0].place, error))
            continue
        if not any(schedules == others and own.birth.place == other.birth.place for other, others in drawn):
            drawn.append((own, schedules))
    if not drawn:
        raise failures[0][1] if failures else _NoModel
    for place, failure in failures:
        reading.finding(UNFOLLOWED, place, f"The model that learns here is not drawn. {failure.what}")
    if len(every) > _MOST_MODELS:
        reading.note(
            "models-cut", f"The script trains {len(every):,} models, and only the first {_MOST_MODELS} are read."
        )
    named = _named(reading, drawn)
    first = drawn[0][0]
    run = Run(steps_per_update=first.run.learns[0].rollout)
    return Script(Design(schedules=named, run=run, origin=reading.origin(SCRIPT_FORMAT)), reading, first)


def _schedules(reading: Reading, own: Trained) -> dict[str, Schedule]:
    schedules = {}
    mark_all(reading, own)
    for name in own.run.names:
        schedules[name], note = schedule_of(own.run, name, stretches=reading.length is None)
        if note:
            reading.note("approximated", f"{name}: {note}")
    reading.notes += rules.update_notes(own.run)
    for fault in rules.faults(own.run, models.TOTAL):
        span = _span_of_total(reading, own, fault) if fault.total else None
        edits = [Edit(span, f"{fault.total:_}")] if span else []
        reading.cause(fault.rule, fault.learn.place, fault.message, f"Set the total to {fault.total or 0:,}", *edits)
    return schedules


def _span_of_total(reading: Reading, own: Trained, fault: rules.Fault) -> Span | None:
    """Where the total is written as the number that it is."""
    calls = reading.of_kind(Learns, subjects=[own.model])
    total = next(event for event, _ in calls if event.place == fault.learn.place).figures["total"]
    for part in sorted(provenance_of(total), key=str):
        if isinstance(part, Setting) and part.kind == "default" and typed(part.value) == fault.learn.total:
            return part.span
        if isinstance(part, Literal) and part.value == fault.learn.total:
            return part.span
    return None


def _named(reading: Reading, drawn: list[tuple[Trained, dict[str, Schedule]]]) -> dict[str, Schedule]:
    named = {}
    for number, (own, schedules) in enumerate(drawn, 1):
        ordinal = f"_{number}" if number > 1 else ""
        if len(drawn) > 1:
            title = quoted(own.model.name) if own.model.name else f"this {own.run.algorithm.name}"
            reading.note("schedule-named", f"learning_rate{ordinal} is the rate of {title}.", own.birth.place)
        for name, schedule in schedules.items():
            named[name + ordinal] = schedule
            reading.anchor(name + ordinal, _place_of(own.site, name) or own.birth.place)
    return named


def _place_of(site: Site | None, name: str) -> Place | None:
    node = site and site.written("exploration_fraction" if name == EPSILON else name)
    return Place(site.file, node.lineno) if site and node else None
