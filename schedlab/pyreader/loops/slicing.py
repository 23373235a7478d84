"""The part of a trace that some events depend on, and all that is unknown in it."""

import ast
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import pairwise

from schedlab.pyreader.provenance import NO_PROVENANCE, Provenance, has_placeholder
from schedlab.pyreader.terms import apply, conditions, holds, negation, substitute, written
from schedlab.pyreader.trace import (
    Chain,
    Event,
    Loop,
    Peeled,
    Probe,
    Probes,
    Statement,
    Stop,
    Write,
    walk,
)
from schedlab.pyreader.values import (
    FALSE,
    ONE,
    TRUE,
    Carried,
    Context,
    Known,
    Op,
    Path,
    Read,
    Slot,
    Unknown,
    Value,
    leaves,
    provenance_of,
)
from schedlab.sources.settings import Kind, Setting
from schedlab.sources.spans import Place

Iterations = Callable[[Loop, Chain], Value | None]
"""The count of a loop that the script does not bound."""


@dataclass
class Slice:
    body: list[Statement] = field(default_factory=list)
    doubts: list[tuple[Unknown, Place]] = field(default_factory=list)
    provenance: Provenance = NO_PROVENANCE
    sources: set[Value] = field(default_factory=set)
    """All that the probes, their loops and their stops are computed from, before anything was presumed."""
    early_stops: list[Place] = field(default_factory=list)
    unmeasured: list[Place] = field(default_factory=list)
    """The loops whose data are taken to last until their own stop."""
    stops: bool = False
    """Whether anything but its count can end a loop."""
    repeats: bool = False
    """Whether one iteration passes the same line several times, as it does in an unrolled loop."""
    chain: Chain = ()
    """The loops around the first event."""
    inner: Chain = ()
    """Those inside them, whose iterations all have the same values and count as one."""


@dataclass
class _Needs:
    statements: set[Statement] = field(default_factory=set)
    variables: set[Carried] = field(default_factory=set)
    terms: list[tuple[Value, Place]] = field(default_factory=list)
    """Those that are still to be followed."""


class Slicer:
    def __init__(self, trace: list[Statement], iterations: Iterations, once: Chain = ()) -> None:
        self.trace = trace
        self.iterations = iterations
        self.once = once
        self.chains: dict[Statement, Chain] = dict(walk(trace))
        self.writes: dict[Carried, list[Write]] = {}
        for statement in self.chains:
            if isinstance(statement, Write):
                self.writes.setdefault(statement.variable, []).append(statement)
        self.homes: dict[Value, Chain] = {s: chain for s, chain in self.chains.items() if isinstance(s, Read)}
        self.homes |= {s.index: (*chain, s) for s, chain in self.chains.items() if isinstance(s, Loop)}
        self.stops = {s: holds(s.path) for s in self.chains if isinstance(s, Stop)}
        runs = {loop for s, chain in self.chains.items() if isinstance(s, Event) and s.is_training for loop in chain}
        self.searches = {s.index for s in self.chains if isinstance(s, Loop) and s not in runs} if runs else set()
        """The indices of the loops that do not train. What one of them is left with is a result."""
        self.presumed: dict[Value, Value] = {}
        self.counts: dict[Loop, Value | None] = {}
        self.tainted: set[Carried] = set()
        self.decisive: set[Value] = set()
        self.result = Slice()

    def steady_loops(self, probe: Probe, chain: Chain) -> int:
        """How many of the loops around a probe, from the innermost, leave its values as they are."""
        homes = [self.homes.get(leaf, ()) for value in probe.values for leaf in leaves(value)]
        return next(
            (count for count, loop in enumerate(reversed(chain)) if any(loop in home for home in homes)), len(chain)
        )

    def slice(self, probes: Probes, lifted: int, is_reached: bool = True) -> Slice:
        """With each probe lifted out of its `lifted` innermost loops. `is_reached` takes it that the data skip none."""
        moved = self._moved(probes, lifted)
        values = [value for probe, _ in probes for value in probe.values]
        self.decisive = self._sources(values)
        self.result.sources = self._sources([*values, *self._controls(probes)])
        first = max((chain for _, chain in probes), key=len)
        depth = max(len(first) - lifted, 0)
        self.result.chain = tuple(loop for loop in first[:depth] if loop not in self.once)
        self.result.inner = first[depth:]
        self.result.repeats = any(
            one.place == other.place and self.chains[a] == self.chains[b] != () and not _excludes(one.path, other.path)
            for (a, one), (b, other) in pairwise(moved.items())
        )
        for _ in range(2):
            self._presume([(probe, self.chains[anchor]) for anchor, probe in moved.items() if is_reached])
            self._find_tainted()
        self._fold_constants()
        needed = self._needed(moved)
        self.result.stops = any(isinstance(each, Stop) for each in needed)
        self.result.body = self._rebuilt(self.trace, needed, moved)
        return self.result

    def _moved(self, probes: Probes, lifted: int) -> dict[Statement, Probe]:
        """Probes by the statement that they stand before. Alternatives, and one iteration's repeats, become one."""
        moved: dict[Statement, Probe] = {}
        last: Statement | None = None
        for probe, chain in probes:
            anchor: Event | Loop = chain[-min(lifted, len(chain))] if lifted and chain else probe.event
            own = replace(probe, path=anchor.path)
            if last is not None and self.chains[last] == self.chains[anchor] and moved[last].values == own.values:
                earlier = moved[last].path
                is_other_way = _excludes(earlier, own.path)
                if anchor is last or is_other_way or (lifted and self.chains[anchor]):
                    del moved[last]
                    test = written(holds(earlier), own.path, TRUE)
                    own.path = () if test == TRUE else conditions(test, True)
            moved[last := anchor] = own
        return moved

    def _is_open(self, term: Value) -> bool:
        """Whether it hangs on the data, as `loss > best` does. `step >= args.limit` only lacks a number."""
        for leaf in leaves(term):
            if isinstance(leaf, Unknown):
                is_asked = leaf.counters and leaf.causes and leaf.causes[0].askable
                if not is_asked or any(map(self._is_open, leaf.counters)):
                    return True
            elif isinstance(leaf, Read) and leaf.variable in self.tainted:
                return True
        return False

    def _decide(self, test: Value, wanted: bool, is_stop: bool) -> Value:
        """The test with its open parts settled: towards `wanted`, or so that its other parts still decide."""
        if not self._is_open(test):
            return test
        if isinstance(test, Op) and test.name == "not":
            return negation(self._decide(test.args[0], not wanted, is_stop))
        if isinstance(test, Op) and test.name == "if":
            first, yes, no = test.args
            for fixed, other, side in ((no, yes, True), (yes, no, False)):
                if isinstance(fixed, Known):
                    mixed = (
                        not is_stop and not isinstance(other, Known) and self._is_open(first) != self._is_open(other)
                    )
                    goal = (not fixed.value) if mixed else wanted
                    decided = self._decide(first, side == (goal != bool(fixed.value)), is_stop)
                    rest = self._decide(other, goal, is_stop)
                    return apply("if", decided, *((rest, fixed) if side else (fixed, rest)))
        return Known(wanted, NO_PROVENANCE if is_stop else self._record(test, wanted))

    def _record(self, test: Value, wanted: bool) -> Provenance:
        if not isinstance(test, Unknown) or test.test is None:
            return NO_PROVENANCE
        kind: Kind = "placeholder"
        provenance = frozenset([Setting(ast.unparse(test.test[0]), str(wanted), test.test[1], kind)])
        self.presumed[test] = Known(wanted, provenance)
        return provenance

    def _presume(self, probes: Probes) -> None:
        """A probe is reached whatever the data are, and the data end no loop early."""
        for probe, chain in probes:
            for test, outcome in [*(condition for loop in chain for condition in loop.path), *probe.path]:
                if self._is_open(own := self.settled(test)):
                    self.presumed[test] = self._decide(own, outcome, False)
        for stop, guard in self.stops.items():
            if self._is_open(own := self.settled(guard)):
                self.stops[stop] = self._decide(own, False, True)
                chain = self.chains[stop]
                test, outcome = stop.path[-1]
                ends_episode = chain and chain[-1].count is None and stop.loop is chain[-1].index and len(chain) > 1
                is_only_end = isinstance(test, Unknown) and len(stop.path) == 1
                if not (ends_episode and is_only_end) or self._stops_of(chain[-1]):
                    if isinstance(test, Unknown) and test not in self.decisive:
                        self.presumed.setdefault(test, Known(not outcome))
                elif (count := self._count(chain[-1])) is not None:
                    last = apply("==", chain[-1].index, apply("-", count, ONE))
                    self.presumed[test] = last if outcome else negation(last)

    def settled(self, term: Value) -> Value:
        if term in self.presumed:
            return self.presumed[term]
        if isinstance(term, Op) and term.name in ("if", "not") and any(isinstance(key, Op) for key in self.presumed):
            args = [self.settled(arg) for arg in term.args]
            term = term if args == list(term.args) else apply(term.name, *args)
        return substitute(term, self.presumed)

    def guard(self, path: Path) -> Value:
        return holds(tuple((self.settled(test), outcome) for test, outcome in path))

    def _controls(self, probes: Probes) -> list[Value]:
        """The tests and counts that decide how often the probes are reached."""
        loops = {loop for _, chain in probes for loop in chain}
        ended = {None, *(loop.index for loop in loops)}
        paths = [*(probe.path for probe, _ in probes), *(loop.path for loop in loops)]
        paths += [stop.path for stop in self.stops if stop.loop in ended]
        return [*(test for path in paths for test, _ in path), *(loop.count for loop in loops if loop.count)]

    def _sources(self, values: list[Value]) -> set[Value]:
        """All that the values are computed from, and the tests that their variables are written under."""
        found: set[Value] = set()
        terms = list(values)
        while terms:
            for leaf in leaves(terms.pop()) - found:
                found.add(leaf)
                for write in self.writes.get(leaf.variable, ()) if isinstance(leaf, Read) else ():
                    terms += [write.value, *(test for test, _ in write.path)]
        return found

    def _live(self, variable: Carried) -> list[Write]:
        """Less the flags that are only set on the way to a stop that never comes. A search has no such stop."""
        never = (stop for stop, guard in self.stops.items() if guard == FALSE and stop.loop not in self.searches)
        dropped = [(stop.path, self.chains[stop]) for stop in never]

        def is_dropped(write: Write) -> bool:
            is_flag = write.value in (TRUE, FALSE) or variable.name == str(Slot.RESULT)
            return is_flag and (write.path, self.chains[write]) in dropped

        return [
            each for each in self.writes.get(variable, ()) if self.guard(each.path) != FALSE and not is_dropped(each)
        ]

    def _find_tainted(self) -> None:
        """The variables that the data change as loops run. A counter whose start is unknown is asked for instead."""
        sources = {
            variable: {
                leaf
                for w in self._live(variable)
                if self.chains[w]
                for term in (self.settled(w.value), self.guard(w.path))
                for leaf in leaves(term)
            }
            for variable in self.writes
        }
        self.tainted = set()
        while more := {
            variable
            for variable, own in sources.items()
            if variable not in self.tainted and any(map(self._is_open, own))
        }:
            self.tainted |= more

    def _fold_constants(self) -> None:
        steady = {variable: live[0].value for variable in self.writes if len(live := self._live(variable)) == 1}
        reads = (read for read in self.homes if isinstance(read, Read) and isinstance(steady.get(read.variable), Known))
        self.presumed |= {read: steady[read.variable] for read in reads}

    def _stops_of(self, loop: Loop) -> list[Stop]:
        outer = {None, loop.index, *(each.index for each in self.chains[loop])}
        return [s for s, guard in self.stops.items() if guard != FALSE and loop in self.chains[s] and s.loop in outer]

    def _outlasts(self, loop: Loop) -> bool:
        """Whether it is the whole run, goes through data of a length that is not known, and has a stop of its own."""
        provenance = provenance_of(loop.count or ONE)
        if any(isinstance(each, Peeled) for each in self.trace):
            return False
        if (
            not isinstance(loop.count, Known)
            or not has_placeholder(provenance)
            or set(self.chains[loop]) - set(self.once)
        ):
            return False
        guards = [self.stops[stop] for stop in self._stops_of(loop) if self.chains[stop][-1] is loop]
        is_over_data = all(part.name.startswith("len(") for part in provenance if isinstance(part, Setting))
        return is_over_data and bool(guards) and not any(has_placeholder(provenance_of(guard)) for guard in guards)

    def _count(self, loop: Loop) -> Value | None:
        if loop not in self.counts:
            count = ONE if loop in self.once else loop.count and self.settled(loop.count)
            opaque = [leaf for leaf in leaves(count or ONE) if isinstance(leaf, Unknown)]
            is_asked = opaque and all(leaf.roots[0].askable for leaf in opaque)
            if self._outlasts(loop):
                self.result.unmeasured.append(loop.place)
                count = None
            elif count is None or (self._is_open(count) and not is_asked):
                self.result.doubts += (
                    self._unknown_bounds(loop) if loop.count is None and loop in self.result.chain else []
                )
                count = None if self._stops_of(loop) else self.iterations(loop, self.chains[loop])
            self.counts[loop] = count
        return self.counts[loop]

    def _unknown_bounds(self, loop: Loop) -> list[tuple[Unknown, Place]]:
        """Those of a `while` loop's own test that were there before it. The data have no say in such an end."""
        tests = [
            test
            for stop in self.stops
            if self.chains[stop][-1:] == (loop,) and stop.place == loop.place
            for test, _ in stop.path
        ]
        unknowns = [leaf for test in tests for leaf in leaves(test) if isinstance(leaf, Unknown)]
        is_older = all(loop.index not in root.birth.loops for each in unknowns for root in each.roots)
        is_computed = all(each.causes for each in unknowns)
        return (
            [(each, loop.place) for each in unknowns] if is_older and is_computed and not self._stops_of(loop) else []
        )

    def _needed(self, moved: dict[Statement, Probe]) -> set[Statement]:
        """The statements that the probes depend on, found by following each term back to what it reads."""
        needs = _Needs()
        for anchor, probe in moved.items():
            needs.terms += [(term, probe.place) for term in (*map(self.settled, probe.values), self.guard(probe.path))]
            for loop in self.chains[anchor]:
                self._include(loop, needs)
        for stop, guard in self.stops.items():
            if stop.loop is None and not self.chains[stop] and guard != FALSE:
                self._include(stop, needs)
        while needs.terms:
            self._follow(*needs.terms.pop(), needs)
        return needs.statements

    def _follow(self, term: Value, place: Place, needs: _Needs) -> None:
        """Includes the writes of each variable that the term reads. What else it depends on is a doubt."""
        self.result.provenance |= provenance_of(term)
        for leaf in leaves(term):
            if isinstance(leaf, Read) and leaf in self.chains:
                self._include(leaf, needs)
                for write in () if leaf.variable in needs.variables else self._live(leaf.variable):
                    self._include(write, needs)
                needs.variables.add(leaf.variable)
            elif leaf not in self.homes:
                self.result.doubts.append((leaf if isinstance(leaf, Unknown) else _odd(place), place))

    def _include(self, statement: Statement, needs: _Needs) -> None:
        """Includes it with the loops around it, and leaves their terms to be followed."""
        for each in (*self.chains[statement], statement):
            if each in needs.statements:
                continue
            needs.statements.add(each)
            if isinstance(each, Loop):
                self._include_bounds(each, needs)
            elif isinstance(each, Stop):
                needs.terms.append((self.settled(self.stops[each]), each.place))
            elif isinstance(each, Write):
                needs.terms += [(self.settled(each.value), each.place), (self.guard(each.path), each.place)]

    def _include_bounds(self, loop: Loop, needs: _Needs) -> None:
        needs.terms += [(self.guard(loop.path), loop.place), (self._count(loop) or ONE, loop.place)]
        for stop in self._stops_of(loop):
            self._include(stop, needs)
        dropped = (stop for stop, guard in self.stops.items() if stop.loop in (None, loop.index) and guard == FALSE)
        self.result.early_stops += [stop.place for stop in dropped if loop.count and loop in self.chains[stop]]

    def _rebuilt(self, body: list[Statement], needed: set[Statement], moved: dict[Statement, Probe]) -> list[Statement]:
        kept: list[Statement] = []

        def path(test: Value) -> Path:
            return () if test == TRUE else conditions(test, True)

        for statement in body:
            if probe := moved.get(statement):
                kept.append(
                    replace(probe, values=tuple(map(self.settled, probe.values)), path=path(self.guard(probe.path)))
                )
            match statement if statement in needed else None:
                case Loop() as loop:
                    inner = self._rebuilt(loop.body, needed, moved)
                    kept.append(replace(loop, count=self._count(loop), path=path(self.guard(loop.path)), body=inner))
                case Write() as write:
                    value = self.settled(write.value)
                    before = self.settled(write.before)
                    kept.append(replace(write, value=value, before=before, path=path(self.guard(write.path))))
                case Stop() as stop:
                    kept.append(replace(stop, path=path(self.settled(self.stops[stop]))))
                case Read():
                    kept.append(statement)
        return kept


def _excludes(one: Path, other: Path) -> bool:
    return any((test, not outcome) in other for test, outcome in one)


def _odd(place: Place) -> Unknown:
    made = Unknown(Context(), "", place)
    made.why = "This is not a number."
    return made
