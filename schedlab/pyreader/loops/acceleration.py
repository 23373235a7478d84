"""Loop acceleration: many iterations of a loop at once.

The loop's nest is laid out along one flattened index, and each loop-carried variable gets a formula in that index. The
formulas hold for as long as every test that guards a write keeps to a pattern, and no `Stop` is reached.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from schedlab.pyreader.loops.integers import cycle, is_whole, tidy
from schedlab.pyreader.loops.patterns import LONGEST_PERIOD, Pattern, Unsolved, first_true
from schedlab.pyreader.terms import apply, both, choose, either, narrowed, negation, substitute, truth
from schedlab.pyreader.trace import Loop, Probe, Stop, Write, walk
from schedlab.pyreader.values import (
    FALSE,
    FLAT_INDEX,
    ONE,
    TRUE,
    ZERO,
    Carried,
    Known,
    Op,
    Path,
    Read,
    Scalar,
    Value,
    leaves,
    whole_of,
)

State = dict[object, Scalar]
"""What each loop-carried variable, read and index holds."""
_GUESSES = 6
_LONGEST_SUM = 5_000_000


class Circular(Unsolved):
    """A loop-carried variable is needed to work itself out."""


@dataclass(frozen=True)
class Change:
    kind: str
    """"=", "+" or "*"."""
    value: Value
    pattern: Pattern
    position: int


@dataclass
class Solution:
    iterations: int
    events: int
    values: tuple[Value, ...]
    """Formulas in the event's own number."""
    state: State


@dataclass
class Acceleration:
    loop: Loop
    first: int
    """The iteration at flattened index 0."""
    most: int
    state: State
    flips: dict[Value, list[int]] = field(default_factory=dict)
    """For each test that depends on what it guards: the indices at which it was seen to differ from its first value."""

    def __post_init__(self) -> None:
        self.known: dict[Value, Value] = {}
        self.reads: dict[Value, tuple[int, Value]] = {}
        self.placed: list[tuple[Write | Stop | Probe, Path, int]] = []
        self.changes: dict[Carried, list[Change] | None] = {}
        self.guessed: dict[Value, Value] = {}
        self.size = self._lay_out(self.loop, (), True)
        self.horizon = self.size * self.most

    def _lay_out(self, loop: Loop, outer: Path, is_outermost: bool) -> int:
        """Gives the flattened indices in one of the loop's iterations."""
        inner = [statement for statement in loop.body if isinstance(statement, Loop)]
        if len(inner) > 1:
            raise Unsolved
        size = self._size_of(inner[0]) if inner else 1
        iterations, inside = (apply(name, FLAT_INDEX, Known(size)) for name in ("//", "%"))
        own = Known(self.first) if is_outermost else Known(self._size_of(loop) // size)
        self.known[loop.index] = apply("+" if is_outermost else "%", iterations, own)
        when = apply("==", inside, ZERO)
        index = apply("*", iterations, Known(size))
        for statement in loop.body:
            position = len(self.placed) + len(self.reads)
            if isinstance(statement, Loop):
                self._lay_out(statement, outer + statement.path, False)
                when = apply("==", inside, Known(size - 1))
                index = FLAT_INDEX
            elif isinstance(statement, Read):
                self.reads[statement] = (position, index if inner else FLAT_INDEX)
            elif isinstance(statement, Write | Stop | Probe):
                self.placed.append(
                    (statement, (*([(when, True)] if size > 1 else []), *outer, *statement.path), position)
                )
        return size

    def _size_of(self, loop: Loop) -> int:
        outside = {
            leaf: Known(self.state[leaf]) for leaf in leaves(loop.count or ONE) if leaf not in self._own_leaves()
        }
        count = whole_of(substitute(loop.count, outside)) if loop.count else None
        if not count or count < 0:
            raise Unsolved
        return count * math.prod(self._size_of(each) for each in loop.body if isinstance(each, Loop))

    def _own_leaves(self) -> set[Value]:
        inside = [statement for statement, _ in walk([self.loop])]
        return {each.index if isinstance(each, Loop) else each for each in inside if isinstance(each, Loop | Read)}

    def resolved(self, term: Value) -> Value:
        for leaf in leaves(term) - self.known.keys() - {FLAT_INDEX}:
            if isinstance(leaf, Read) and leaf in self.reads:
                position, index = self.reads[leaf]
                self.known[leaf] = tidy(
                    substitute(self._value_of(leaf.variable, position), {FLAT_INDEX: index}), self.horizon
                )
            elif leaf in self.state:
                self.known[leaf] = Known(self.state[leaf])
        result = tidy(substitute(term, self.known), self.horizon)
        if not leaves(result) <= {FLAT_INDEX} or (isinstance(result, Op) and result.size > 4000):
            raise Unsolved
        return result

    def _periodic(self, test: Value) -> Value:
        """The test with each part that does not repeat held at its first value, which bounds the horizon."""
        repeats = cycle(test)
        if repeats is not None and repeats[1] == 0 and repeats[0] <= LONGEST_PERIOD:
            return test
        if isinstance(test, Op) and test.name == "if":
            first = self._periodic(test.args[0])
            if isinstance(first, Known):
                return self._periodic(test.args[1 if first.value else 2])
            return choose(first, self._periodic(test.args[1]), self._periodic(test.args[2]))
        now = truth(substitute(test, {FLAT_INDEX: ZERO}))
        self.horizon = first_true(negation(test) if now == TRUE else test, self.horizon)
        return now

    def _guess(self, test: Value) -> Value:
        """It keeps its first value, or departs from it at even intervals. `solve` verifies that."""
        if test not in self.guessed:
            now: dict[Value, Value] = {
                leaf: Known(self.state[leaf.variable])
                for leaf in leaves(test)
                if isinstance(leaf, Read)
                and leaf in self.reads
                and leaf.variable in self.state
                and self.changes.get(leaf.variable, []) is None
            }
            first = truth(substitute(self.resolved(substitute(test, now)), {FLAT_INDEX: ZERO}))
            flips = self.flips.get(test, [])
            period = flips[1] - flips[0] if len(flips) > 1 else LONGEST_PERIOD
            departs = apply("==", apply("%", FLAT_INDEX, Known(period)), Known(flips[0] % period)) if flips else FALSE
            if len(flips) == 1:
                self.horizon = min(self.horizon, 4 * flips[0] + 100_000, LONGEST_PERIOD)
            self.guessed[test] = negation(departs) if first == TRUE else departs
        return self.guessed[test]

    def _guard(self, path: Path) -> Value:
        guard: Value = TRUE
        for test, outcome in path:
            try:
                own = self._periodic(self.guessed[test] if test in self.guessed else truth(self.resolved(test)))
            except Circular:
                own = self._guess(test)
            if (guard := both(guard, own if outcome else negation(own))) == FALSE:
                break
        return guard

    def _pattern(self, guard: Value) -> Pattern:
        period = min((cycle(guard) or (self.horizon, 0))[0], max(self.horizon, 1))
        if period > LONGEST_PERIOD:
            period = self.horizon = LONGEST_PERIOD
        return Pattern.of(guard, period)

    def _cases(self, variable: Carried, value: Value, before: Value, path: Path, position: int) -> list[Change]:
        if value == before or not len((pattern := self._pattern(self._guard(path))).places):
            return []
        if not any(
            isinstance(leaf, Read) and leaf.variable is variable and leaf in self.reads for leaf in leaves(value)
        ):
            return [Change("=", self.resolved(value), pattern, position)]
        if not isinstance(value, Op):
            raise Unsolved
        if value.name in ("min", "max") and len(value.args) == 2:
            value = Op("if", (apply("<=" if value.name == "min" else ">=", *value.args), *value.args))
        if value.name == "if":
            arms = [
                (((value.args[0], outcome),), arm) for outcome, arm in zip((True, False), value.args[1:], strict=True)
            ]
            return [
                c for own, arm in arms for c in self._cases(variable, arm, narrowed(before, own), path + own, position)
            ]
        if value.name not in ("+", "-", "*", "/") or before not in value.args[: 2 if value.name in "+*" else 1]:
            raise Unsolved
        amount = self.resolved(value.args[1] if value.args[0] == before else value.args[0])
        now = substitute(amount, {FLAT_INDEX: ZERO})
        if not isinstance(amount, Known):
            self.horizon = first_true(apply("!=", amount, now), self.horizon)
        now = apply("neg", now) if value.name == "-" else apply("/", ONE, now) if value.name == "/" else now
        return [Change("+" if value.name in "+-" else "*", now, pattern, position)]

    def _changes(self, variable: Carried) -> list[Change]:
        if variable not in self.changes:
            self.changes[variable] = None
            try:
                own = [(w, path, at) for w, path, at in self.placed if isinstance(w, Write) and w.variable is variable]
                self.changes[variable] = [
                    c for w, path, at in own for c in self._cases(variable, w.value, w.before, path, at)
                ]
            except Circular:
                del self.changes[variable]
                raise
        if (changes := self.changes[variable]) is None:
            raise Circular
        return changes

    def _value_of(self, variable: Carried, position: int) -> Value:
        """What it holds at a position in the flattened index's code."""
        changes = self._changes(variable)
        updates = [change for change in changes if change.kind != "="]
        if len({change.kind for change in updates}) > 1:
            raise Unsolved

        def done(change: Change, index: Value, at: int) -> Value:
            return change.pattern.before(apply("+", index, Known(int(change.position < at))))

        def updated(value: Value, since: Value | None, at: int) -> Value:
            for change in updates:
                times = apply("-", done(change, FLAT_INDEX, position), done(change, since, at) if since else ZERO)
                value = apply(change.kind, value, apply("*" if change.kind == "+" else "**", change.value, times))
            return value

        result = updated(Known(self.state.get(variable)), None, 0)
        latest = Known(-1)
        newest: Value = latest
        for change in (change for change in changes if change.kind == "="):
            times = done(change, FLAT_INDEX, position)
            index = tidy(change.pattern.nth(apply("-", times, ONE)), self.horizon)
            is_later = (
                apply(">", times, ZERO)
                if newest is latest
                else both(apply(">", times, ZERO), apply(">=", index, newest))
            )
            result = choose(
                is_later, updated(substitute(change.value, {FLAT_INDEX: index}), index, change.position), result
            )
            newest = choose(is_later, index, newest)
        return result

    def solve(self) -> Solution:
        for _ in range(_GUESSES):
            variables = list(dict.fromkeys(each.variable for each, _, _ in self.placed if isinstance(each, Write)))
            finals = {variable: self._value_of(variable, len(self.placed) + len(self.reads)) for variable in variables}
            guard, values = self._events()
            for stop, path, _ in self.placed:
                if isinstance(stop, Stop) and len((pattern := self._pattern(self._guard(path))).places):
                    self.horizon = min(self.horizon, int(pattern.places[0]))
            misses = {}
            for test, guess in list(self.guessed.items()):
                actual = truth(self.resolved(test))
                misses[test] = first_true(choose(actual, negation(guess), guess), self.horizon)
            worst = min(misses, key=misses.__getitem__, default=None)
            if worst is None or misses[worst] == self.horizon or len(self.flips.get(worst, ())) > 1:
                break
            flips = [*self.flips.get(worst, ()), misses[worst]]
            if len(flips) == 2 and flips[1] - flips[0] <= max(flips[0], 1):
                self.flips[worst] = []  # It has changed for good.
                self.most = flips[0] // self.size
            else:
                self.flips[worst] = flips
            self.__post_init__()
        else:
            raise Unsolved
        return self._solution(min([self.horizon, *misses.values()]), guard, values, finals)

    def _events(self) -> tuple[Pattern, tuple[Value, ...]]:
        guard: Value = FALSE
        values: tuple[Value, ...] = ()
        for event, path, _ in self.placed:
            if isinstance(event, Probe) and len(self._pattern(own := self._guard(path)).places):
                if len(self._pattern(both(own, guard)).places):
                    raise Unsolved
                new = [self.resolved(value) for value in event.values]
                guard = either(own, guard)
                values = tuple(choose(own, a, b) for a, b in zip(new, values or new, strict=True))
        return self._pattern(guard), values

    def _solution(
        self, horizon: int, pattern: Pattern, values: tuple[Value, ...], finals: dict[Carried, Value]
    ) -> Solution:
        running = {
            variable: own[0]
            for variable, own in self.changes.items()
            if own and own[0].kind != "=" and not is_whole(finals.get(variable, ONE))
        }
        # A running float rounds otherwise than its closed form, so an iteration that flips a test is left to stepping.
        iterations = (horizon - bool(running and self.guessed and horizon < self.size * self.most)) // self.size
        if iterations <= 0:
            raise Unsolved
        state: State = {}
        for variable, final in finals.items():
            last = substitute(final, {FLAT_INDEX: Known(iterations * self.size - 1)})
            state[variable] = last.value if isinstance(last, Known) else math.nan
            change = running.get(variable) if len(self.changes[variable] or ()) == 1 else None
            if change is None or not isinstance(change.value, Known):
                continue
            if (times := change.pattern.count(iterations * self.size)) <= _LONGEST_SUM:
                series = np.append(np.array(self.state[variable], float), np.full(times, change.value.value, float))
                with np.errstate(all="ignore"):
                    state[variable] = float((np.add if change.kind == "+" else np.multiply).accumulate(series)[-1])
        events = pattern.count(iterations * self.size)
        own = (
            tuple(tidy(substitute(value, {FLAT_INDEX: pattern.nth(FLAT_INDEX)}), events + 1) for value in values)
            if events
            else ()
        )
        return Solution(iterations, events, own, state)
