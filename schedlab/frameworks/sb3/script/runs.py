"""A model's calls of `learn()`, with the loops around them worked out."""

import math
from dataclasses import dataclass

import numpy as np

from schedlab.core import limits
from schedlab.core.errors import InputError
from schedlab.frameworks.sb3.run import PROGRESS, Learn, ModelRun
from schedlab.frameworks.sb3.script import models
from schedlab.frameworks.sb3.script.events import Built, Learns, Loaded, Site
from schedlab.frameworks.sb3.settings import Algorithm
from schedlab.frameworks.scripts.reading import Reading
from schedlab.pyreader.errors import Refusal
from schedlab.pyreader.trace import Chain, Event, probes
from schedlab.pyreader.values import NONE, ZERO, Instance, Known, Op, Value, is_numeric, leaves, provenance_of, text_of
from schedlab.schedules.roles import LEARNING_RATE

MOST_CALLS = 1000
Row = tuple[int, list[float]]
"""One call: the number of its event, and that event's values."""


@dataclass(frozen=True)
class Trained:
    model: Instance
    birth: Event
    """Where it is built or loaded."""
    run: ModelRun

    @property
    def site(self) -> Site | None:
        return self.birth.site if isinstance(self.birth, Built) else None


def _inputs(term: Value) -> list[Value]:
    """The largest parts of a term that only the run around it decides."""
    if isinstance(term, Known) or term is PROGRESS:
        return []
    if isinstance(term, Op) and PROGRESS in term.leaves:
        return list(dict.fromkeys(part for arg in term.args for part in _inputs(arg)))
    return [term]


def _filled(term: Value, values: dict[Value, Value]) -> Value:
    if isinstance(term, Op) and PROGRESS in term.leaves:
        return Op(term.name, tuple(_filled(arg, values) for arg in term.args))
    return values.get(term, term)


def _number(value: float) -> Known:
    return Known(int(value) if value.is_integer() else value)


class _Calls:
    def __init__(self, reading: Reading, model: Instance, home: Chain) -> None:
        """Each round of `home` builds the model anew, so only the first is drawn."""
        self.reading = reading
        self.home = home
        self.events = reading.of_kind(Learns, subjects=[model])

    def rows(self, values: list[list[Value]]) -> list[Row]:
        """In the order of the run. `values` has a list for each event."""
        width = max(map(len, values))
        asked = {
            event: (Known(number), *own, *[ZERO] * (width - len(own)))
            for number, ((event, _), own) in enumerate(zip(self.events, values, strict=True))
        }
        observed = self.reading.observe(probes(self.events, asked.__getitem__), self.home, lifted=0)
        self.reading.rest_on(observed)
        count = observed.curves[0].length
        if count > MOST_CALLS and self.reading.length is None:
            self.reading.note(
                "calls-cut", f"learn() is called {count:,} times, and the first {MOST_CALLS:,} are drawn."
            )
        calls = np.arange(float(min(count, MOST_CALLS)))
        table = np.array([curve.values(calls) for curve in observed.curves]).T.tolist()
        return [(int(number), own) for number, *own in table]

    def terms(self, name: str) -> list[Value] | None:
        """One for each call. None for a setting that is switched off."""
        terms = [event.terms[name] for event, _ in self.events]
        if name != LEARNING_RATE and all(term == NONE for term in terms):
            return None
        for (event, _), term in zip(self.events, terms, strict=True):
            if isinstance(term, Known) and not is_numeric(term):
                raise Refusal(event.place, f"{name} is {term.value!r:.40} here, and not a number.")
        inputs = [_inputs(term) for term in terms]
        found = [
            _filled(terms[number], dict(zip(inputs[number], map(_number, values), strict=False)))
            for number, values in self.rows(inputs)
        ]
        if any(leaves(term) - {PROGRESS} for term in found):
            raise Refusal(self.events[0][0].place, f"{name} is not a function of progress_remaining alone.")
        self.reading.provenance = self.reading.provenance.union(*map(provenance_of, terms))
        return found


def trained(reading: Reading, model: Instance, algorithm: Algorithm) -> Trained:
    birth, home = reading.of_kind(Built, Loaded, subjects=[model])[0]
    calls = _Calls(reading, model, home)
    if home:
        reading.note("first-round", "A loop makes this model anew. Its first round is drawn.", birth.place)
    figures = calls.rows([list(event.figures.values()) for event, _ in calls.events])
    terms: dict[str, list[Value]] = {}
    for name in algorithm.schedules:
        try:
            if found := calls.terms(name):
                terms[name] = found
        except (Refusal, InputError) as error:
            if name == LEARNING_RATE:
                raise
            reading.note("not-drawn", f"{name} is not drawn. {error.what}")
    learns: list[Learn] = []
    length = 0
    for call, (number, (start, total, horizon, rollout, wait, _)) in enumerate(figures):
        place = calls.events[number][0].place
        if not all(map(math.isfinite, (start, rollout, wait))) or rollout < 0 or not rollout.is_integer():
            raise Refusal(place, "The steps of a rollout, or those before learning starts, are no whole number here.")
        if not total + rollout + length <= limits.STEPS:
            what = f"The run has no end, or is longer than the limit of {limits.STEPS:,} steps."
            raise InputError(reading.where(place), what, f"Give a smaller {models.TOTAL}.")
        if total > 0 and length < (reading.length or math.inf):
            own = {name: each[call] for name, each in terms.items()}
            learns.append(Learn(place, int(start), total, horizon, int(rollout) or None, wait, own))
            length += learns[-1].steps
    if not learns:
        raise Refusal(calls.events[0][0].place, f"{models.TOTAL} is not above 0 here, so nothing is trained.")
    env = text_of(birth.env_id) if isinstance(birth, Built) else None
    return Trained(model, birth, ModelRun(algorithm, tuple(learns), max(int(figures[0][1][-1]), 1), env))
