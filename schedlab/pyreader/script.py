"""The reader's front door: a script becomes a trace of events, and probes of those become curves."""

import ast
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from schedlab.core import limits
from schedlab.core.errors import InputError
from schedlab.pyreader.curve import Curve
from schedlab.pyreader.errors import Refusal
from schedlab.pyreader.inputs import Inputs
from schedlab.pyreader.interpreter.loops import repeat
from schedlab.pyreader.loops.slicing import Slice, Slicer
from schedlab.pyreader.loops.stepping import Segment, Stepper
from schedlab.pyreader.packages import Library, ScriptReader
from schedlab.pyreader.project import Files
from schedlab.pyreader.reader import Interpreter
from schedlab.pyreader.trace import AnyEvent, Chain, Event, Loop, Placed, Probes, Statement, events
from schedlab.pyreader.values import Unknown, Value, whole_of, within
from schedlab.sources.spans import Place

_DEEPEST_CONFIG = 6
Doubts = list[tuple[Unknown, Place]]
"""The unknowns that a curve depends on, each with a line that needs it."""


@dataclass(frozen=True)
class Observed:
    curves: list[Curve]
    """One for each term of the probes."""
    slice: Slice
    is_stopped: bool = False
    """Whether a stop has ended one of the loops."""


@dataclass(frozen=True)
class Gaps:
    """What the caller does about all that a script leaves open."""

    count: Callable[[Loop, Chain], Value | None]
    """Gives the iterations of a loop that the script does not bound, or None to let it run on."""
    settle: Callable[[Doubts], None]
    """Raises if there are any doubts, since no curve can be worked out with them."""
    length: int | None = None
    """Where a loop that runs on is cut off, in steps of the curve."""


class Script:
    """One reading of a script."""

    def __init__(self, files: Files, library: Library, inputs: Inputs) -> None:
        self._interpreter = Interpreter(library, files, inputs)
        self._arithmetic = 0
        self.library = library
        self.files = files
        self.events: list[Placed[Event]] = []
        """All of them, in the order of the code."""

    @property
    def reader(self) -> ScriptReader:
        """For asking about the script's objects, and for calls after its end. `take_events` then adds their events."""
        return self._interpreter

    @property
    def trace(self) -> list[Statement]:
        return self._interpreter.trace

    @property
    def unreadable(self) -> list[InputError]:
        """What is wrong with each module of the project that is not valid Python."""
        return self._interpreter.unreadable

    @property
    def work(self) -> int:
        """About how many statements and expressions were read."""
        return self._interpreter.work

    def count_in(self, work: int) -> None:
        """Has the work of an earlier reading count towards this one's limit."""
        self._interpreter.work += work

    def follow(self, tree: ast.Module, sought: type[Event] | None = None) -> None:
        """Reads the script. If that gives no event of the sought kind, functions that nothing calls are tried too."""
        sought = sought or self.library.sought
        interpreter = self._interpreter

        def has_found() -> bool:
            return any(isinstance(event, sought) for event, _ in events(interpreter.imported + interpreter.trace))

        interpreter.follow(tree, has_found)
        self.take_events()

    def take_events(self) -> None:
        self.events = events(self.trace)
        for event, _ in self.events if self.library.needs_whole_events else ():
            for value in within([each for each in vars(event).values() if isinstance(each, Value)], _DEEPEST_CONFIG):
                self.reader.need(value)

    def imagine(self, count: Value, iteration: Callable[[Value], None]) -> None:
        """Adds a loop to the script's end. The function is its body, and takes its index."""
        repeat(self._interpreter, count, "", iteration)
        self.take_events()

    def of_kind(self, *kinds: type[AnyEvent], subjects: Iterable[Value] | None = None) -> list[Placed[AnyEvent]]:
        """The events of these kinds, each with the loops around it. With `subjects`, only those that happen to them."""
        among = None if subjects is None else set(subjects)
        found = [(event, chain) for event, chain in self.events if isinstance(event, kinds)]
        return [(event, chain) for event, chain in found if among is None or event.subject in among]

    def observe(self, probes: Probes, gaps: Gaps, once: Chain = (), lifted: int | None = None) -> Observed:
        """The probes' terms over the whole run, counted in the iterations of the innermost loop that changes them.

        Only the first iteration of each loop in `once` is gone through. `lifted` overrules how many of the innermost
        loops count as one step.
        """
        slicer = Slicer(self.trace, gaps.count, once)
        if lifted is None:
            deepest = max(len(chain) for _, chain in probes) - len(once)
            lifted = min(max(deepest - 1, 0), *(slicer.steady_loops(*each) for each in probes))
        found = slicer.slice(probes, lifted)
        for source in (*(unknown for unknown, _ in found.doubts), *filter(_may_be_known, found.sources)):
            self.reader.need(source)
        if any(not root.name and not root.skipped for unknown, _ in found.doubts for root in unknown.roots):
            self._interpreter.inputs.needs |= self._interpreter.skipped  # It is not known where this has come from.
        gaps.settle(sorted(found.doubts, key=lambda doubt: doubt[0].roots[0].serial))
        for loop in () if found.stops else (*found.chain, *found.inner):
            if loop not in once:
                _check_length(whole_of(loop.count) or 0, loop.place)
        is_endless = any(isinstance(each, Loop) and each.count is None for each in found.body)
        stepper = Stepper(gaps.length if is_endless else None, self._arithmetic)
        segments = _run(stepper, found, probes[0][0].place)
        self._arithmetic = stepper.work
        first = probes[0][0]
        if not segments:
            raise Refusal(first.place, "As it stands, the script never gets to this line.")
        length = sum(segment.count for segment in segments)
        _check_length(length, found.chain[0].place if found.chain else first.place)
        if lifted and length == 1:
            return self.observe(probes, gaps, once, lifted - 1)
        curves = [Curve.of(segments, column) for column in range(len(first.values))]
        return Observed(curves, found, stepper.is_stopped)


def _may_be_known(source: Value) -> bool:
    """Whether it is an unknown that the data have no say in, for all that this reading can tell."""
    return isinstance(source, Unknown) and all(root.askable or root.skipped for root in source.roots)


def _run(stepper: Stepper, found: Slice, place: Place) -> list[Segment]:
    try:
        return stepper.run(found.body)
    except OverflowError:
        raise Refusal(
            place, "A number that this depends on is too large to compute with.", "script-too-complex"
        ) from None


def _check_length(steps: int, place: Place) -> None:
    if steps > limits.STEPS:
        raise Refusal(place, f"The run is longer than the limit of {limits.STEPS:,} steps.", "script-too-long")
