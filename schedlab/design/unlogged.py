"""What a fitted schedule is taken to do before its log's first row, and after the last."""

import numpy as np

from schedlab.core import limits
from schedlab.core.arrays import Floats
from schedlab.schedules import Schedule, Stage
from schedlab.schedules.fitting.line import tidy
from schedlab.schedules.fitting.parts import with_length
from schedlab.schedules.fitting.samples import FLOAT_NOISE
from schedlab.schedules.operators import Multiply, Sequence
from schedlab.schedules.shapes import Constant, Linear

NEARLY = 1.02
"""A run that has no more than this many times its logged steps is as good as over."""
_LONGEST_WARMUP = 0.4
"""A log that begins later than this share of its last step was resumed, and did not begin at the warm-up's end."""
_USUAL_WARMUP = 0.05
_LATE = 1.5
"""A log begins late if its first row comes after this many of its usual gaps."""
_SHORTEST_WARMUP = 5
"""A line that starts fewer steps late was rather held up by skipped updates."""
_TYPED_DIGITS = 2
"""People type a peak with no more digits than this."""


def usual_warmup(first: float, last: float) -> float:
    """The warm-up to assume where nothing tells it, for a log between these two steps."""
    return first if first <= _LONGEST_WARMUP * last else round(_USUAL_WARMUP * last)


def usual_gap(steps: Floats) -> float:
    return float(np.median(np.diff(steps))) if len(steps) > 1 else 0.0


def with_warmup(schedule: Schedule, steps: Floats, error: float) -> tuple[Schedule, int]:
    """The schedule with a warm-up before the first of the logged `steps`, and its length, which may be 0.

    There is one if the decay starts after step 0, if a line has a round peak only later, or if the log begins late
    and flat. `error` is that of the fit, as a share of the peak. The values at the logged steps stay as they are.
    """
    if schedule.clock not in ("updates", "epochs"):  # Reinforcement learning seldom warms up, and logs late.
        return schedule, 0
    first = int(steps[0])
    stack = schedule.stack
    held = _hold_of(stack)
    if 1 < held <= first:
        return _held_after_warmup(schedule, held, held), held
    if isinstance(stack, Linear) and stack.start > stack.end:
        return _line_from_round_peak(schedule, stack, first, error)
    start, at_first = schedule.values([0, first])
    length = int(usual_warmup(first, steps[-1]))
    if first <= _LATE * usual_gap(steps) or start != at_first or start == 0 or length < 2:
        return schedule, 0
    if held > length:
        return _held_after_warmup(schedule, length, held), length
    if isinstance(stack, Constant):
        return schedule.replace(stack=Sequence(stages=(_warmup(length), stack))), length
    return schedule.replace(stack=Multiply(stages=(_warmup(length), stack))), length


def _warmup(length: int) -> Linear:
    return Linear(start=0, end=1, length=length)


def _hold_of(stack: Stage) -> int:
    """The steps for which a stack begins by holding its base."""
    if not isinstance(stack, Sequence) or stack.milestones is not None:
        return 0
    hold = stack.stages[0]
    return hold.length if isinstance(hold, Constant) and hold.value == 1 and isinstance(hold.length, int) else 0


def _held_after_warmup(schedule: Schedule, length: int, held: int) -> Schedule:
    hold = [Constant(length=held - length)] if held > length else []
    return schedule.replace(stack=Sequence(stages=(_warmup(length), *hold, *schedule.stack.children[1:])))


def _line_from_round_peak(schedule: Schedule, line: Linear, first: int, error: float) -> tuple[Schedule, int]:
    """A line looks the same wherever it starts, so it is started where its value has the fewest digits."""
    span = line.span(schedule.context())
    slope = schedule.base * (line.start - line.end) / span
    allowed = schedule.base * max(error, FLOAT_NOISE)
    latest = min(first, int(_LONGEST_WARMUP * span))
    for digits in range(1, _TYPED_DIGITS + 1):
        peak = _rounded_down(schedule.base * line.start + allowed, digits)
        length = max(round((schedule.base * line.start - peak) / slope), 0)
        if length > latest or abs(schedule.values(length)[0] - peak) > allowed:
            continue
        if length < _SHORTEST_WARMUP:
            break
        decay = Linear(end=tidy(schedule.base * line.end / peak, 6), length=span - length)
        return schedule.replace(base=peak, stack=Sequence(stages=(_warmup(length), decay))), length
    return schedule, 0


def _rounded_down(number: float, digits: int) -> float:
    """
    >>> _rounded_down(5.27e-5, 2)
    5.2e-05
    """
    unit = 10 ** (np.floor(np.log10(number)) - digits + 1)
    return tidy(float(np.floor(number / unit) * unit))


def with_end(schedule: Schedule, steps: Floats, done: int, planned: int | None) -> Schedule:
    """The schedule for the whole run, of which `done` steps are known to have been made.

    A log's last row often comes before the run's end. The trainer may have logged that, or the stages tell it.
    """
    if planned and schedule.length <= planned <= limits.STEPS:
        return _drawn_on(schedule, planned)
    span = schedule.stack.span(schedule.context()) or 0
    is_nearly_over = done < span <= max(NEARLY * done, steps[-1] + usual_gap(steps))
    return schedule.replace(length=span if is_nearly_over else done)


def _drawn_on(schedule: Schedule, length: int) -> Schedule:
    """A falling line that ends with the log has not reached a floor. It goes on to the run's end, or to 0."""
    stack = schedule.stack
    *before, line = stack.stages if isinstance(stack, Sequence) else (stack,)
    context = schedule.context()
    span = stack.span(context) or 0
    if isinstance(line, Linear) and line.start > line.end > 0 and schedule.length <= span < length:
        own = line.span(context)
        to_zero = round(own * line.start / (line.start - line.end))
        to_end = own + length - span
        longer = line.replace(end=0, length=to_zero) if to_zero <= to_end else with_length(line, to_end)
        stack = stack.replace(stages=(*before, longer)) if before else longer
    return schedule.replace(length=length, stack=stack)
