"""One optimizer's schedules: the rate that each update, or each epoch, really gets."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from schedlab.core import limits
from schedlab.core.errors import InputError
from schedlab.core.frozen import build
from schedlab.frameworks.scripts.reading import Reading
from schedlab.frameworks.scripts.shapes import formula_of, shape_of
from schedlab.frameworks.source import LENGTH
from schedlab.frameworks.torch import stubs
from schedlab.frameworks.torch.events import (
    Handed,
    Imagined,
    OptimizerBuilt,
    RatesUsed,
    SchedulerStepped,
    Updated,
    UpdatedUnseen,
)
from schedlab.frameworks.torch.extension import Drawn
from schedlab.frameworks.torch.short_runs import reach_the_stop
from schedlab.frameworks.torch.stacks import Builder, NotPlain, Stack, members
from schedlab.pyreader.curve import Curve
from schedlab.pyreader.errors import Refusal
from schedlab.pyreader.provenance import has_placeholder
from schedlab.pyreader.script import Observed
from schedlab.pyreader.terms import apply
from schedlab.pyreader.trace import AnyEvent, Chain, Peeled, Placed, Probes, Touched, probes
from schedlab.pyreader.values import ONE, Instance, Known, Unknown, Value, leaves, provenance_of, whole_of
from schedlab.schedules import Schedule
from schedlab.schedules.fitting.measure import agree
from schedlab.schedules.fitting.recognition import recognise
from schedlab.schedules.fitting.samples import Samples
from schedlab.schedules.formula import Formula
from schedlab.schedules.operators import Sequence
from schedlab.schedules.shapes import Constant
from schedlab.schedules.torch.absolute import LambdaLR
from schedlab.schedules.torch.annealing import CosineAnnealingLR
from schedlab.sources.settings import Setting
from schedlab.sources.spans import Place

_EPOCHS = re.compile(r"epoch|^ep?$", re.IGNORECASE | re.MULTILINE)
_ENV_STEPS = re.compile(r"timesteps|frame|env_step", re.IGNORECASE)
_LOADER = re.compile(r"len\(.*loader.*\)", re.IGNORECASE)
_TABLE = 5_000_000


def clock_of(observed: Observed) -> str:
    chain = observed.slice.chain
    inner = observed.slice.inner
    if observed.slice.repeats:
        return "updates"
    title = chain[-1].title if chain else ""
    over_data = len(inner) == 1 and has_placeholder(provenance_of(inner[0].count or ONE)) and len(chain) <= 1
    if over_data or (_EPOCHS.search(title) and len(chain) <= 1 and not re.search("step|iter|batch", title)):
        return "epochs"
    is_each_round = _rounds(chain) == observed.curves[0].length or (len(chain) == 1 and chain[0].count is None)
    return "env_steps" if _ENV_STEPS.search(title) and not inner and is_each_round else "updates"


def _rounds(chain: Chain) -> int | None:
    counts = [whole_of(loop.count) for loop in chain]
    return None if None in counts or not counts else math.prod(count or 0 for count in counts)


class Rates:
    def __init__(self, reading: Reading, optimizers: list[Instance]) -> None:
        """Several optimizers are one run where each takes the place of the one before."""
        self.reading = reading
        self.optimizers = optimizers
        self.optimizer = optimizers[0]
        [(birth, self.home)] = reading.of_kind(OptimizerBuilt, subjects=optimizers[:1])[:1]
        self.place: Place = birth.place
        self.builder = Builder(reading, self.optimizer)
        self.ignored_base: float | None = None
        """The optimizer's own rate, if the script's scheduler makes no use of it."""
        kinds: tuple[type[RatesUsed], ...] = (Updated, UpdatedUnseen, SchedulerStepped)
        self.is_stepped = self._is_run(self._events(SchedulerStepped))
        """Whether a loop steps one of its schedulers."""
        self.kind = next((kind for kind in kinds if self._is_run(self._events(kind))), None)

    @property
    def size(self) -> float:
        """About how often the optimizer is stepped."""
        counts = (_rounds(chain) for _, chain in self._events(self.kind) if chain)
        return sum(min(count, limits.STEPS) if count else math.inf for count in counts)

    @property
    def is_idle(self) -> bool:
        """Only its scheduler is stepped, and no code that cannot be seen could step the optimizer."""
        return self.kind is SchedulerStepped and not self._events(Handed)

    def _events(self, kind: type[AnyEvent] | None) -> list[Placed[AnyEvent]]:
        return self.reading.of_kind(kind, subjects=self.optimizers) if kind else []

    def _is_run(self, events: list[Placed[AnyEvent]]) -> bool:
        return len(events) > 2 or any(chain for _, chain in events)

    def _once(self, events: Probes) -> Chain:
        """The loops that only start the same run again, as one over seeds does."""
        inside = {leaf for event, _ in events for value in event.values for leaf in leaves(value)}
        own = [loop for loop in self.home if not inside & {loop.index, *loop.body}]
        return (
            tuple(own) if all(len(chain) > len(self.home) + 1 for _, chain in events) or self.builder.schedulers else ()
        )

    def _observe(self, asked: Probes) -> Observed:
        # A group that is added later has no value in the earlier events.
        fewest = min(len(probe.values) for probe, _ in asked)
        asked = [(replace(probe, values=probe.values[:fewest]), chain) for probe, chain in asked]
        observed = self.reading.observe(asked, self._once(asked))
        reach_the_stop(self.reading, observed)
        return observed

    def _first_group(self, key: str) -> Observed:
        return self._observe(probes(self._events(self.kind), lambda event: event.groups[key][:1]))

    def drawn(self) -> Drawn:
        drawn = None
        with suppress(NotPlain):
            if len(self.optimizers) == 1:
                drawn = self._plain(self.builder.stack())
        drawn = drawn or self._by_arithmetic()
        written_in_loops = {event.key for event, chain in self.reading.of_kind(Touched) if chain}
        for key in stubs.GROUP_KEYS[1:]:
            if key in written_in_loops and self._events(self.kind):
                add_varying(self.reading, drawn, key, partial(self._first_group, key), self.place)
        return drawn

    def _plain(self, stack: Stack) -> Drawn:
        reading = self.reading
        schedule = stack.schedule
        events = self._events(self.kind)
        is_stepped = self.is_stepped
        if not is_stepped and (self.kind is None or reading.of_kind(Handed, subjects=stack.roots)):
            return Drawn({"": _named(schedule.replace(length=self._planned(stack)))}, is_plain=True)
        columns = [self.builder.schedulers.index(root) for root in stack.roots]
        if not is_stepped or any(len(event.scheduler_steps) <= max(columns) for event, _ in events):
            raise NotPlain
        observed = self._observe(probes(events, lambda event: [event.scheduler_steps[each] for each in columns]))
        calls = observed.curves[0]
        steps = observed.curves[0].telling_steps
        if any(not agree(other.told, calls.told) for other in observed.curves[1:]):
            raise NotPlain
        watches = any(stage.kind == "ReduceLROnPlateau" for _, stage in schedule.stack.walk())
        delay = calls.length - 1 - int(calls.told[-1])
        clock = clock_of(observed)
        length = calls.length
        every = int(steps[(calls.told > 0).argmax()]) if clock == "updates" else 1
        if agree(calls.told, steps):
            schedule = _named(schedule.replace(length=reading.length or length, clock=clock))
        elif watches:
            reading.note(
                "plateau-clock",
                "ReduceLROnPlateau is not stepped once in each round, so the curve counts its own steps.",
            )
            schedule = schedule.replace(length=max(int(calls.told[-1]), 1))
        elif delay > 0 and agree(calls.told, np.maximum(steps - delay, 0)) and not schedule.groups and calls.told[-1]:
            hold = Constant(value=float(schedule.values(0)[0]) / schedule.base, length=delay)
            schedule = schedule.replace(length=length, clock=clock, stack=Sequence(stages=(hold, schedule.stack)))
        elif every > 1 and length % every == 0 and agree(calls.told, steps // every):
            reading.note(
                "scheduler-clock",
                f"The scheduler is stepped after every {every:,} updates, and the curve counts its steps.",
            )
            reading.rest_on(observed)
            run = {"accumulation": every * self._run(observed).get("accumulation", 1)}
            return Drawn({"": _named(schedule.replace(length=length // every))}, run, is_plain=True)
        else:
            return self._shifted(schedule, observed)
        reading.rest_on(observed)
        return Drawn({"": schedule}, self._run(observed), is_plain=True)

    def _shifted(self, schedule: Schedule, observed: Observed) -> Drawn:
        """The stack's values, at the number of its steps that each update comes after."""
        calls = observed.curves[0]
        if calls.told[0] > 0:
            self.reading.note(
                "first-value-unused", "The scheduler is stepped before the optimizer, so its first value is never used."
            )
        rule = getattr(schedule.stack, "lr_lambda", None)
        times = int(calls.values(np.ones(1))[0])
        if (
            isinstance(schedule.stack, LambdaLR)
            and isinstance(rule, Formula)
            and agree(calls.told, times * calls.telling_steps)
        ):
            faster = LambdaLR(lr_lambda=Formula.parse(re.sub(r"\bstep\b", f"({times} * step)", rule.text)))
            self.reading.rest_on(observed)
            own = schedule.replace(stack=faster, length=calls.length, clock=clock_of(observed))
            return Drawn({"": _named(own)}, self._run(observed))
        if isinstance(schedule.stack, CosineAnnealingLR) and (count := calls.formula()) is not None:
            curves = [Curve((0,), (_cosine(schedule.stack, base, count),), calls.length) for base in schedule.bases]
            return self._of_curves(replace(observed, curves=curves), schedule.base)
        if calls.length > _TABLE or not any("Cosine" in s.kind or s.children for _, s in schedule.stack.walk()):
            raise NotPlain
        counts = calls.values(np.arange(float(calls.length)))
        whole = schedule.replace(length=max(int(counts.max()), 1))
        tables = [Curve((0,), (whole.values(counts, group),), calls.length) for group in range(len(whole.bases))]
        return self._of_curves(replace(observed, curves=tables), whole.base)

    def _planned(self, stack: Stack) -> int:
        """The length of a run that the code does not show."""
        root = stack.roots[0]
        stated = root.slots.get("_planned") or root.slots.get("total_steps")
        if self.reading.length or whole_of(stated):
            self.reading.provenance |= provenance_of(stated or ONE)
            return self.reading.length or whole_of(stated) or 1
        span = stack.schedule.stack.span(stack.schedule.context())
        return self._placeholder_length(span or 100)

    def _placeholder_length(self, usual: int) -> int:
        self.reading.provenance |= {Setting(LENGTH, str(usual), self.place, "placeholder")}
        return usual

    def _by_arithmetic(self) -> Drawn:
        groups = stubs.groups(self.reading.reader, self.optimizer)
        asked = probes(self._events(self.kind), lambda event: event.groups["lr"][: len(groups)])
        asked = asked or self._writes_of_rate(groups[0]) or self._imagined_run()
        observed = self._observe(asked)
        defaults = self.optimizer.slots.get("defaults")
        usual = getattr(defaults, "slots", {}).get("lr")
        stated = usual.value if isinstance(usual, Known) and usual.provenance else None
        stated = stated if isinstance(stated, int | float) else None
        has_own_class = any(each.cls and each.cls.frame.file for each in self.builder.schedulers)
        if stated and has_own_class and self.is_stepped and not provenance_of(usual or ONE) & observed.slice.provenance:
            self.ignored_base = stated
        return self._of_curves(observed, None if self.ignored_base else stated)

    def _writes_of_rate(self, group: Value) -> Probes:
        """Where no step of the optimizer is seen, only a write in every iteration tells how long the run is."""
        writes = [each for each in self.reading.of_kind(Touched, subjects=[group]) if each[0].key == "lr"]
        is_told = self._is_run(writes) and (len(writes) > 1 or not writes[0][0].path)
        return probes(writes, lambda write: [write.value]) if is_told else []

    def _imagined_run(self) -> Probes:
        """A snippet without a loop is stepped as a loop would step it."""
        reader = self.reading.reader
        schedulers = self.builder.schedulers
        inner = [member for each in schedulers for member in members(each)]
        roots = [each for each in schedulers if each not in inner]
        built = (event for event, _ in self.builder.built.values() if len(roots) > 1)
        tests = [(leaf, event.place) for event in built for test, _ in event.path for leaf in leaves(test)]
        self.reading.settle([(leaf, place) for leaf, place in tests if isinstance(leaf, Unknown)])
        if len(roots) > 1:
            raise Refusal(
                self.builder.built[roots[0]][0].place,
                "This optimizer has several schedulers, and no loop shows when each is stepped.",
            )
        if not roots:
            raise Refusal(self.place, "No training loop that steps this optimizer is reached, and it has no scheduler.")
        count = Known(self.reading.length or self._placeholder_length(100))

        def iteration(index: Value) -> None:
            stubs.use_rates(reader, self.optimizer, Imagined)
            reader.call(reader.attribute(roots[0], "step"))

        self.reading.script.imagine(count, iteration)
        return probes(self._events(Imagined), lambda event: event.groups["lr"])

    def _of_curves(self, observed: Observed, usual: float | None) -> Drawn:
        reading = self.reading
        (first, *others) = observed.curves
        reading.rest_on(observed)
        if usual and others and first.told.max() < usual <= max(other.told.max() for other in others):
            usual = None  # The first group has a rate of its own.
        shape = shape_of(first, usual, self.place)
        clock = clock_of(observed)
        fields = {"base": shape.base, "clock": clock, "length": first.length, "stack": shape.stack}
        drawn = Drawn(run=self._run(observed))
        top = int(np.abs(first.told).argmax())
        if shape.note:
            reading.note("approximated", f"learning_rate: {shape.note}")
        ratios = [float(other.told[top] / first.told[top]) if first.told[top] else 1.0 for other in others]
        formulas = []
        if all(
            ratio > 0 and agree(other.told, ratio * first.told, shape.base)
            for other, ratio in zip(others, ratios, strict=True)
        ):
            fields["groups"] = [float(f"{shape.base * ratio:.14g}") for ratio in ratios] or None
        elif None not in (formulas := [formula_of(curve, shape.base) for curve in observed.curves]):
            fields |= {"groups": [shape.base] * len(others), "stack": {"LambdaLR": {"lr_lambda": formulas}}}
        else:
            for number, other in enumerate(others, 1):
                own = shape_of(other, shape.base, self.place)
                drawn.schedules[f"_group_{number}"] = Schedule(
                    base=own.base, clock=clock, length=other.length, stack=own.stack
                )
        drawn.schedules = {"": build(Schedule, fields, lambda keys: reading.where(self.place))} | drawn.schedules
        return drawn

    def _run(self, observed: Observed) -> dict[str, int]:
        chain = observed.slice.chain
        inner = observed.slice.inner
        length = observed.curves[0].length
        if inner and clock_of(observed) != "epochs" and chain:
            held = "One step of the curve is one round of this loop, whose updates all have the same rate."
            self.reading.note("loop-round", held, chain[-1].place)
        if inner:
            each = _rounds(inner)
            provenance = provenance_of(inner[-1].count or ONE)
            is_told = not has_placeholder(provenance) or provenance <= self.reading.provenance
            return {"updates_per_epoch": each} if each and is_told and clock_of(observed) == "epochs" else {}
        rounds = _rounds(chain)
        epochs = _rounds(chain[:1])
        if not rounds or not epochs or observed.slice.stops or self.reading.of_kind(Peeled):
            return {}
        per_epoch = {"updates_per_epoch": max(round(length / epochs), 1)} if len(chain) > 1 else {}
        loaders = [
            part for part in self.reading.provenance if isinstance(part, Setting) and _LOADER.fullmatch(part.name)
        ]
        if not per_epoch and len(loaders) == 1 and loaders[0].value.isdigit() and clock_of(observed) == "epochs":
            per_epoch = {"updates_per_epoch": max(int(loaders[0].value), 1)}
        return {"accumulation": max(round(rounds / length), 1)} | per_epoch


def _cosine(stage: CosineAnnealingLR, base: float, count: Value) -> Value:
    """Its closed form, after `count` steps."""
    angle = apply("/", apply("*", Known(math.pi), count), Known(stage.T_max))
    height = apply("/", apply("+", ONE, apply("math.cos", angle)), Known(2))
    return apply("+", Known(stage.eta_min), apply("*", Known(base - stage.eta_min), height))


def _named(schedule: Schedule) -> Schedule:
    """A LambdaLR that is exactly some named stages is shown as those."""
    stack = schedule.stack
    if not isinstance(stack, LambdaLR) or isinstance(stack.lr_lambda, tuple) or schedule.length > _TABLE:
        return schedule
    if stages := recognise(Samples.of_every_step(schedule.values()), schedule.base):
        own = schedule.replace(stack=stages)
        return own if agree(own.values(), schedule.values(), 100 * schedule.base) else schedule
    return schedule


def add_varying(reading: Reading, drawn: Drawn, name: str, observe: Callable[[], Observed], place: Place) -> None:
    """A value beside the rate is drawn if it changes, and only missed if it cannot be followed."""
    try:
        observed = observe()
        [curve] = observed.curves
        if (curve.told != curve.told[0]).any():
            shape = shape_of(curve, None, place)
            drawn.schedules[name] = Schedule(
                base=shape.base, clock=clock_of(observed), length=curve.length, stack=shape.stack
            )
            reading.rest_on(observed)
    except (Refusal, InputError) as error:
        reading.note("not-drawn", f"{name} is not drawn. {error.what}")
