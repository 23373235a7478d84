"""A training script or snippet as a design."""

import math
import posixpath
import re
from functools import partial

from schedlab.core.errors import quoted
from schedlab.core.frozen import build
from schedlab.core.location import Location
from schedlab.design.model import Design
from schedlab.frameworks.lookalikes import unread_library
from schedlab.frameworks.scripts.reading import UNFOLLOWED, Reading, read_with
from schedlab.frameworks.source import Imported, ReadOptions, Source
from schedlab.frameworks.torch import rules, stubs
from schedlab.frameworks.torch.events import (
    Annealed,
    Doubted,
    Handed,
    Loaded,
    MayLoad,
    OptimizerBuilt,
    SchedulerStepped,
    SetsRate,
    UnknownStepped,
    Updated,
)
from schedlab.frameworks.torch.extension import Drawn
from schedlab.frameworks.torch.rates import Rates, add_varying
from schedlab.pyreader.errors import Refusal
from schedlab.pyreader.trace import Peeled, Placed, Touched, probes
from schedlab.pyreader.values import NONE, Dict, Instance, Value, text_of
from schedlab.schedules import Run, Schedule
from schedlab.schedules.roles import LEARNING_RATE
from schedlab.sources.spans import Place

RULES = (UNFOLLOWED, *rules.RULES)

_SIGNS = re.compile(r"\btorch\b|lr_scheduler|\boptim\.|\w(LR|Plateau|Restarts)\(|param_groups")
_LOCAL_IMPORT = re.compile(r"^\s*(?:from|import) +([\w.]+)", re.MULTILINE)
_MOST_OPTIMIZERS = 12


def detect(torch: stubs.Torch, source: Source) -> int:
    """A snippet may have no import, so a scheduler's name is evidence too. So is an import of the project's own."""
    stems = [name.replace(".", "/") for name in _LOCAL_IMPORT.findall(source.text)[:50]]
    paths = (
        posixpath.join(top, stem + end)
        for top in {source.folder, ""}
        for stem in stems
        for end in (".py", "/__init__.py")
    )
    signs = (_SIGNS, *(each.signs for each in torch.extensions))
    return int(any(each.search(source.text) for each in signs) or any(map(source.project.has, paths)))


def read(torch: stubs.Torch, source: Source, options: ReadOptions) -> tuple[Imported, Reading]:
    return read_with(source, options, torch, lambda reading: (_imported(reading), reading))


def _runs(reading: Reading) -> list[list[Instance]]:
    """The optimizers, with those that take each other's place in one loop together."""
    runs: list[list[Instance]] = []
    is_split = False
    for event, _ in reading.of_kind(OptimizerBuilt, Peeled):
        if isinstance(event, Peeled):
            is_split = event.begins
        elif isinstance(own := event.subject, Instance):
            earlier = next((run for run in reversed(runs) if run[-1].name == own.name), None) if is_split else None
            if earlier:
                earlier.append(own)
            else:
                runs.append([own])
    return runs


def _imported(reading: Reading) -> Imported:
    reading.follow(OptimizerBuilt)
    return as_imported(reading, *schedules_of(reading))


def schedules_of(reading: Reading) -> tuple[dict[str, Schedule], dict[str, int]]:
    """Those of the optimizers in a trace, with the figures of the run."""
    drawings = _drawings(reading, _in_use(reading))
    _, first = drawings[0]
    for name in dict.fromkeys(event.subject for event, _ in reading.of_kind(Annealed)):
        own = reading.of_kind(Annealed, subjects=[name])[:1]
        observe = partial(reading.observe, probes(own, lambda event: [event.value]))
        add_varying(reading, first, text_of(name) or "", observe, own[0][0].place)
    schedules = _named(reading, drawings)
    if any(stage.kind == "ReduceLROnPlateau" for each in schedules.values() for _, stage in each.stack.walk()):
        message = "The script's metric is not known, so ReduceLROnPlateau runs on a synthetic one."
        reading.note("synthetic-metric", message)
    return schedules, first.run


def as_imported(
    reading: Reading, schedules: dict[str, Schedule], run: dict[str, int], variant: str | None = None
) -> Imported:
    origin = reading.origin("torch").replace(variant=variant)
    fields = {"schedules": schedules, "run": build(Run, run), "origin": origin}
    return Imported(build(Design, fields, lambda keys: Location(reading.source.name)), reading.diagnostics(origin))


def _in_use(reading: Reading) -> list[Rates]:
    """The optimizers that train, or else those with a scheduler, or else all. The main one comes first."""
    every = [Rates(reading, run) for run in _runs(reading)[:200]]
    if not every:
        what = "No optimizer of torch is built in this code, as far as schedlab can follow it through its project."
        raise Refusal(Place("", 1), unread_library(reading.source.text) or what)
    used = [rates for rates in every if rates.kind] or [rates for rates in every if rates.builder.schedulers] or every
    # A short run beside a long one, such as a search for the rate, comes after it.
    longest = max(rates.size for rates in used)
    used.sort(key=lambda rates: (rates.size < longest / 10 < math.inf, rates.is_idle))
    if used[0].kind == Updated and not used[0].builder.schedulers:
        for idle in (rates for rates in every if rates.kind in (None, SchedulerStepped)):
            rules.on_idle(reading, idle)
    return used


def _drawings(reading: Reading, used: list[Rates]) -> list[tuple[Rates, Drawn]]:
    """Each optimizer with its schedules. One that a loop builds again with the same curve is given once."""
    drawings: list[tuple[Rates, Drawn]] = []
    for index, rates in enumerate(used[:_MOST_OPTIMIZERS]):
        try:
            drawn = _checked(reading, rates, [other for other in used if other is not rates])
        except Refusal as refusal:
            if index == 0:
                raise
            reading.finding(UNFOLLOWED, refusal.place, f"The rate of another optimizer is not drawn. {refusal.what}")
            continue
        earlier = {(other.place, other.optimizer.name) for other in used[:index]}
        if (rates.place, rates.optimizer.name) not in earlier or all(drawn != other for _, other in drawings):
            drawings.append((rates, drawn))
    return drawings


def _named(reading: Reading, drawings: list[tuple[Rates, Drawn]]) -> dict[str, Schedule]:
    """The schedules as `learning_rate`, `learning_rate_2` and so on, each with the line that findings point to."""
    schedules = {}
    for number, (rates, drawn) in enumerate(drawings, 1):
        ordinal = f"_{number}" if number > 1 else ""
        if len(drawings) > 1:
            title = quoted(rates.optimizer.name) if rates.optimizer.name else "this optimizer"
            reading.note("schedule-named", f"{LEARNING_RATE}{ordinal} is the rate of {title}.", rates.place)
        built = [rates.place, *(event.entry or event.place for event, _ in rates.builder.built.values())]
        for key, schedule in drawn.schedules.items():
            name = f"{LEARNING_RATE}{ordinal}{key}" if key[:1] in ("", "_") else f"{key}{ordinal}"
            schedules[name] = schedule
            reading.anchor(name, drawn.place or built[-1], None if key else drawn.remedy)
    return schedules


def _refuse_unseen(reading: Reading, subjects: list[Value]) -> None:
    for event, _ in reading.of_kind(SetsRate, subjects=subjects):
        raise Refusal(event.place, f"{event.message} It seems to set the rate.")


def _before_the_end(reading: Reading, subjects: list[Value]) -> list[Placed[Handed]]:
    """Unseen code that is given the optimizer after its last update matters only if it may train on."""
    own = reading.of_kind(Handed, Updated, subjects=subjects)
    last = max(
        (number for number, (event, chain) in enumerate(own) if isinstance(event, Updated) and chain),
        default=len(own),
    )
    return [
        (event, chain)
        for number, (event, chain) in enumerate(own)
        if isinstance(event, Handed) and (number < last or chain or event.may_train)
    ]


def _checked(reading: Reading, rates: Rates, others: list[Rates]) -> Drawn:
    """The optimizer's schedules, refused or marked for all that reaches it and cannot be followed."""
    schedulers = rates.builder.schedulers
    groups = [group for each in rates.optimizers for group in stubs.groups(reading.reader, each)]
    own = [*rates.optimizers, *schedulers, *groups, NONE]
    _refuse_unseen(reading, own)
    defaults = rates.optimizer.slots.get("defaults")
    if isinstance(defaults, Dict) and defaults.slots.keys() & {"warmup", "t_total", "schedule", "warmup_steps"}:
        raise Refusal(rates.place, "This optimizer has a schedule of its own, which its groups do not show.")
    handed = _before_the_end(reading, own)
    is_trained_unseen = not any(chain for _, chain in reading.of_kind(Updated, Touched, subjects=own))
    if handed and not schedulers and (is_trained_unseen or reading.script.unreadable):
        raise Refusal(handed[0][0].place, f"{handed[0][0].message} Open the whole project.")
    try:
        drawn = rates.drawn()
    except Refusal as refusal:
        raise Refusal(refusal.place, f"{refusal.what} {rules.why_not_drawn(rates)}".strip(), refusal.code) from None
    _refuse_unseen(reading, own)  # A snippet has only now been stepped.
    for event, _ in handed[:1]:
        reading.finding(UNFOLLOWED, event.place, f"{event.message} What it does to the rate is not drawn.")
    for stepped, _ in reading.of_kind(UnknownStepped)[:1]:
        reading.finding(UNFOLLOWED, stepped.place, f"{stepped.message} What it does to the rate is not drawn.")
    for doubt, _ in reading.of_kind(Doubted, subjects=own):
        reading.finding(UNFOLLOWED, doubt.place, doubt.message)
    for load, _ in reading.of_kind(Loaded, MayLoad, subjects=own)[:1]:
        reading.note("may-resume", "This may load a checkpoint. A fresh run is drawn.", load.place)
    training = rules.Training(reading, rates, drawn, bool(handed), others, len(reading.findings))
    if drawn.is_plain:
        drawn.schedules[""] = rules.with_resume(training)
    for each in getattr(reading.script.library, "extensions", ()):
        each.finish(reading, rates.optimizer, drawn)
    rules.check(training)
    return drawn
