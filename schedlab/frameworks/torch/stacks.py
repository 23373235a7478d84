"""torch's own schedulers as stages, where nothing else touches the rate."""

import math
from dataclasses import dataclass

from schedlab.core.errors import InputError, quoted
from schedlab.core.frozen import build
from schedlab.frameworks.scripts.reading import Reading
from schedlab.frameworks.source import NeedsValues
from schedlab.frameworks.torch import stubs
from schedlab.frameworks.torch.events import Irregular, OptimizerBuilt, RulesSeen, SchedulerBuilt, SteppedDirectly
from schedlab.pyreader.errors import Refusal
from schedlab.pyreader.formulas import NoFormula, formula_text
from schedlab.pyreader.terms import substitute
from schedlab.pyreader.trace import Touched
from schedlab.pyreader.values import (
    FLAT_INDEX,
    NONE,
    ZERO,
    Box,
    Dict,
    Instance,
    Items,
    Known,
    Unknown,
    Value,
    leaves,
    provenance_of,
    whole_of,
)
from schedlab.schedules import STAGES, Schedule, Stage
from schedlab.schedules.formula import Formula
from schedlab.schedules.torch.base import TorchStage
from schedlab.schedules.torch.state import Group
from schedlab.schedules.torch.walk import Machine
from schedlab.sources.spans import Place

_WHOLE = ("T_0", "T_mult", "total_steps", "anneal_epochs")
_WORDS = ("mode", "threshold_mode", "scale_mode", "anneal_strategy")
_LONGER = 100
_RATE_KEYS = ("lr", "initial_lr", "max_lr", "min_lr")


class NotPlain(Exception):
    """The curve must be worked out from the stubs' arithmetic."""


@dataclass(frozen=True)
class Stack:
    schedule: Schedule
    """Of length 1."""
    roots: list[Instance]


def members(scheduler: Instance) -> list[Instance]:
    own = scheduler.slots.get("schedulers")
    return [each for each in own.slots.values() if isinstance(each, Instance)] if isinstance(own, Items) else []


def planned_steps(scheduler: Instance) -> int | None:
    """The length of the run, if the scheduler is told it."""
    return next(
        filter(None, (whole_of(scheduler.slots.get(key)) for key in ("_planned", "total_steps", "T_max"))), None
    )


class Builder:
    def __init__(self, reading: Reading, optimizer: Instance) -> None:
        self.reading = reading
        self.reader = reading.reader
        self.optimizer = optimizer
        self.built = {m.subject: (m, chain) for m, chain in reading.of_kind(SchedulerBuilt) if m.optimizer is optimizer}
        self.schedulers = [each for each in self.built if isinstance(each, Instance)]
        self.order: list[Instance] = []

    def stack(self) -> Stack:
        reading = self.reading
        optimizer = self.optimizer
        inner = [member for each in self.schedulers for member in members(each)]
        stepped = [event.subject for event, _ in reading.of_kind(SteppedDirectly, subjects=self.schedulers)]
        roots = [each for each in self.schedulers if each not in inner]
        if len(roots) > 1:
            roots = sorted(roots, key=lambda each: stepped.index(each) if each in stepped else -1)
        home = reading.of_kind(OptimizerBuilt, subjects=[optimizer])[0]
        is_plain = roots and not set(stepped) & set(inner) and len(set(inner)) == len(inner)
        if not is_plain or (len(roots) > 1 and sorted(map(id, stepped)) != sorted(map(id, roots))):
            raise NotPlain
        if reading.of_kind(Irregular, subjects=[optimizer]) or self._is_touched():
            raise NotPlain
        if any(chain != home[1] or event.last_epoch != Known(-1) for event, chain in self.built.values()):
            raise NotPlain
        schedule = self.schedule_of(roots)
        self._check_order(schedule, len(roots) > 1)
        return Stack(schedule, roots)

    def schedule_of(self, roots: list[Instance]) -> Schedule:
        """Of length 1, as if they were built for a fresh run."""
        reading = self.reading
        first = self.built[self.schedulers[0]][0]
        self.order = []
        stages = [self._stage(root) for root in roots]
        peak = roots[0].slots.get("max_lr") if len(self.schedulers) == 1 else None
        rates = [
            peak if isinstance(rate, Unknown) and isinstance(peak, Known) else rate for rate in self._items(first.rates)
        ]
        bases = [self._plain(rate, "lr", first.place) for rate in rates]
        if any(isinstance(base, int | float) and base <= 0 for base in bases):
            raise NotPlain
        stack = stages[0] if len(stages) == 1 else {"ChainedScheduler": {"schedulers": stages}}
        fields = {"base": bases[0], "groups": bases[1:] or None, "length": 1, "stack": stack}
        try:
            return build(Schedule, fields, lambda keys: reading.where(first.place, str(keys[-1]) if keys else ""))
        except InputError as error:
            guessed = [each for each in reading.settings() if each.kind == "placeholder"]
            if not guessed:
                raise
            for each in guessed:  # A long warm-up needs a run that outlasts it.
                if each.name.startswith("len(") and each.value.isdigit():
                    self.reader.guess_better(each.name, _LONGER * int(each.value))
            why = f"With a made-up {guessed[0].name} of {guessed[0].value}, {error.location.subject} is not possible."
            raise NeedsValues(reading.where(first.place), {each.name: "" for each in guessed}, why) from None

    def _items(self, value: Value) -> list[Value]:
        if (items := self.reader.listed(value)) is None:
            raise NotPlain
        return items

    def _is_touched(self) -> bool:
        """Whether the user's code writes a rate or a scheduler's state once a scheduler is built."""
        lists = [each for own in self.schedulers for each in own.slots.values() if isinstance(each, Items)]
        own = {*self.schedulers, *lists, *stubs.groups(self.reader, self.optimizer), self.optimizer}
        is_built = False
        for event, _ in self.reading.of_kind(SchedulerBuilt, Touched, subjects=own):
            is_built |= isinstance(event, SchedulerBuilt)
            if isinstance(event, Touched):
                bears_on_rate = not isinstance(event.subject, Dict) or event.key in _RATE_KEYS
                if bears_on_rate and (is_built or event.key != "lr"):
                    return True
        return any(
            "initial_lr" in group.places and group.places["initial_lr"] not in [m.place for m, _ in self.built.values()]
            for group in own
            if isinstance(group, Dict)
        )

    def _stage(self, scheduler: Instance) -> dict[str, object]:
        kind = scheduler.cls.name if scheduler.cls else ""
        if (
            scheduler not in self.built
            or not scheduler.cls
            or scheduler.cls.frame.file
            or kind not in STAGES
            or len(self.order) > 200
        ):
            raise NotPlain
        place = self.built[scheduler][0].place
        fields = dict[str, object]()
        self.order.append(scheduler)
        for name in STAGES[kind].model_fields.keys() & scheduler.slots.keys():
            value = self.reader.get(scheduler, name)
            if name == "schedulers":
                fields[name] = [self._stage(each) for each in members(scheduler)]
            elif name in ("lr_lambda", "scale_fn") and value != NONE:
                formulas = self._formulas(scheduler)
                fields[name] = formulas if isinstance(value, Items) else formulas[0]
            else:
                fields[name] = self._plain(value, name, place)
        defaults = self.optimizer.slots.get("defaults")
        if (
            fields.get("cycle_momentum")
            and isinstance(defaults, Box)
            and not defaults.slots.keys() & {"momentum", "betas"}
        ):
            raise Refusal(place, "torch raises ValueError: this optimizer has no momentum. Pass cycle_momentum=False.")
        return {kind: fields}

    def _formulas(self, scheduler: Instance) -> list[Formula]:
        """Only if its functions are the same at every step."""
        seen = [event.terms for event, _ in self.reading.of_kind(RulesSeen, subjects=[scheduler])]
        terms = seen[-1] if len(seen) > 1 else stubs.rules_of(self.reader, scheduler)
        if not seen or any(own != terms for own in seen[1:]) or not all(leaves(term) <= {FLAT_INDEX} for term in terms):
            raise NotPlain
        try:
            formulas = [Formula.parse(formula_text(term)) for term in terms]
            is_same_start = all(
                substitute(a, {FLAT_INDEX: ZERO}) == substitute(b, {FLAT_INDEX: ZERO})
                for a, b in zip(seen[0], terms, strict=True)
            )
        except (NoFormula, ValueError):
            raise NotPlain from None
        if not is_same_start:
            raise NotPlain
        self.reading.provenance = self.reading.provenance.union(*map(provenance_of, terms))
        return formulas

    def _plain(self, value: Value, name: str, place: Place) -> object:
        if isinstance(value, Unknown) and value.roots[0].askable:
            unknown = [
                each
                for own in self.schedulers
                for each in own.slots.values()
                if isinstance(each, Unknown) and each.roots[0].askable
            ]
            if any(own.cls and own.cls.name == "ReduceLROnPlateau" for own in self.schedulers):
                self.reading.settle([(each, place) for each in (value, *unknown)])
        if isinstance(value, Items) and not any(isinstance(each, Items) for each in value.slots.values()):
            return [self._plain(each, name, place) for each in self._items(value)]
        if not isinstance(value, Known) or value.value == math.inf:
            raise NotPlain
        if value.value != value.value:
            raise Refusal(place, f"Python cannot compute {name}: it raises, or the number is too large.")
        self.reading.provenance |= value.provenance
        if isinstance(value.value, str) and name not in _WORDS:
            raise Refusal(
                place, f"{quoted(value.value)} is text here, and torch does not read it as a number. Convert it first."
            )
        wrong = float if name in _WHOLE else int if name == "pct_start" else None
        if wrong and type(value.value) is wrong:
            cure = "Wrap it in int()." if wrong is float else "Write it with a decimal point."
            raise Refusal(place, f"torch raises ValueError: {name} is the {wrong.__name__} {value.value}. {cure}")
        return value.value

    def _check_order(self, schedule: Schedule, is_chained: bool) -> None:
        """A design builds the members as listed. Building them in another order sometimes gives another curve."""
        stack = schedule.stack
        context = schedule.context()
        ranks = [len(self.schedulers)] * is_chained + [self.schedulers.index(each) for each in self.order]
        order = [path for _, path in sorted(zip(ranks, (path for path, _ in Stage.walk(stack)), strict=True))]
        assert isinstance(stack, TorchStage)
        listed, written = (Machine.built(stack, Group(context, context.base), way) for way in (None, order))
        if not listed.starts_as(written):
            raise NotPlain
