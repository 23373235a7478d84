"""Goes through a slice: by loop acceleration where iterations have a closed form, and else one by one."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

from schedlab.core import limits
from schedlab.pyreader.errors import Refusal
from schedlab.pyreader.formulas import NoFormula
from schedlab.pyreader.loops.acceleration import Acceleration, State
from schedlab.pyreader.loops.patterns import Unsolved
from schedlab.pyreader.terms import OPERATIONS, holds
from schedlab.pyreader.trace import Loop, Probe, Statement, Stop, Write
from schedlab.pyreader.values import Index, Known, Op, Read, Scalar, Value

Compiled = Callable[[], Scalar]
_ATTEMPT = 25_000
"""What an attempt at acceleration costs, in operations of stepping."""
_PATIENCE = limits.SCRIPT_ARITHMETIC // 3
"""After so much work, a loop with a count is given up as soon as its pace says that it will pass the limit."""


@dataclass
class Segment:
    """Consecutive events: a formula in `FLAT_INDEX` for each of their values, or else the values themselves."""

    count: int
    formulas: tuple[Value, ...] = ()
    rows: list[list[Scalar]] = field(default_factory=list)


class _Left(Exception):
    def __init__(self, loop: Index | None) -> None:
        self.loop = loop


def _cost(term: Value) -> int:
    if isinstance(term, Op) and term.name == "if":
        return 1 + _cost(term.args[0]) + max(map(_cost, term.args[1:]))
    return 1 + sum(map(_cost, term.args)) if isinstance(term, Op) else 1


class Stepper:
    def __init__(self, most: int | None = None, work: int = 0) -> None:
        self.state: State = {}
        self.segments: list[Segment] = []
        self.count = 0
        self.most = most
        self.work = work
        self.is_stopped = False
        """Whether a `Stop` has been reached."""

    def run(self, body: list[Statement]) -> list[Segment]:
        try:
            self._block(body, True)[0]()
        except _Left:
            return self.segments
        return self.segments

    def compiled(self, term: Value) -> Compiled:
        if isinstance(term, Known):
            return lambda: term.value
        state = self.state
        if not isinstance(term, Op):
            return lambda: state[term]
        first, *others = map(self.compiled, term.args)
        if term.name == "if":
            yes, no = others
            return lambda: yes() if first() else no()
        operation = OPERATIONS[term.name]
        if len(others) == 1:
            second = others[0]
            return lambda: operation(first(), second())
        return lambda: operation(first(), *[other() for other in others])

    def guarded(self, term: Value) -> Compiled:
        """NaN where Python would raise."""
        compiled = self.compiled(term)

        def value() -> Scalar:
            try:
                return compiled()
            except (ArithmeticError, ValueError, TypeError):
                return math.nan

        return value

    def _block(self, body: list[Statement], is_top: bool) -> tuple[Callable[[], None], int]:
        """A function that goes through the statements, and what that costs but for their inner loops."""
        steps = []
        cost = 1
        for statement in body:
            path = () if isinstance(statement, Read) else statement.path
            terms = [statement.value] if isinstance(statement, Write) else getattr(statement, "values", ())
            cost += 2 + sum(map(_cost, terms)) + len(path)
            steps.append((self.guarded(holds(path)) if path else None, self._action(statement, is_top)))

        def run() -> None:
            for guard, action in steps:
                if guard is None or guard():
                    action()

        return run, cost

    def _action(self, statement: Statement, is_top: bool) -> Callable[[], None]:
        state = self.state
        match statement:
            case Read(variable):
                return lambda: state.__setitem__(statement, state.get(variable))
            case Write(variable, value):
                compiled = self.guarded(value)
                return lambda: state.__setitem__(variable, compiled())
            case Probe():
                values = [self.guarded(value) for value in statement.values]
                return lambda: self._add_row([value() for value in values])
            case Loop():
                return self._loop(statement, is_top)
        assert isinstance(statement, Stop), "A slice holds no events."

        def leave() -> None:
            self.is_stopped = True
            raise _Left(statement.loop)

        return leave

    def _add_row(self, row: list[Scalar]) -> None:
        if not self.segments or self.segments[-1].formulas:
            self.segments.append(Segment(0))
        self.segments[-1].rows.append(row)
        self.segments[-1].count += 1
        self._counted(1)

    def _counted(self, events: int) -> None:
        self.count += events
        if self.most is not None and self.count >= self.most:
            raise _Left(None)

    def _loop(self, loop: Loop, is_top: bool) -> Callable[[], None]:
        one_iteration, cost = self._block(loop.body, False)
        count = self.guarded(loop.count or Known(limits.STEPS + 1))
        is_nest = any(isinstance(each, Loop) for each in loop.body)
        patience = 1
        waiting = 0

        def run() -> None:
            nonlocal patience, waiting
            iterations = count()
            done = 0
            start = self.work
            if not isinstance(iterations, int):
                raise Refusal(
                    loop.place, "The number of this loop's iterations is not a whole number.", "script-raises"
                )
            try:
                while done < iterations:
                    is_worthwhile = is_nest or (iterations - done) * cost > _ATTEMPT or (is_top and patience < 16)
                    if waiting <= 0 and is_worthwhile and iterations - done > 1:
                        accelerated = self._accelerate(loop, done, iterations - done)
                        done += accelerated
                        patience = 1 if accelerated > 50 or (accelerated and is_nest) else 2 * patience
                        waiting = patience // 2
                        if done == iterations:
                            break
                    self.work += cost
                    has_pace = loop.count is not None and self.work > _PATIENCE and done > 9
                    to_come = (self.work - start) / done * (iterations - done) if has_pace else 0
                    if self.work + to_come > limits.SCRIPT_ARITHMETIC:
                        what = "This loop has no closed form, and is too long to go through one iteration at a time."
                        raise Refusal(loop.place, what, "script-too-complex")
                    self.state[loop.index] = done
                    done = done + 1
                    waiting = waiting - 1
                    one_iteration()
            except _Left as left:
                if left.loop is not loop.index:
                    raise

        return run

    def _accelerate(self, loop: Loop, first: int, most: int) -> int:
        self.work += _ATTEMPT
        try:
            solution = Acceleration(loop, first, most, self.state).solve()
        except (Unsolved, NoFormula):
            return 0
        self.state |= solution.state
        if solution.events:
            count = solution.events if self.most is None else min(solution.events, self.most - self.count)
            self.segments.append(Segment(count, solution.values))
            self._counted(count)
        return solution.iterations
