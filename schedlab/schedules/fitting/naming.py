"""What to call a recognised stack, and how many numbers it takes to say it."""

from schedlab.schedules import Stage
from schedlab.schedules.operators import Clamp, Multiply, Repeat, Sequence
from schedlab.schedules.shapes import Constant, Piecewise, Ramp
from schedlab.schedules.torch.chainable import ExponentialLR, MultiStepLR


def name_of(stack: Stage) -> str:
    """
    >>> from schedlab.schedules.shapes import Cosine, Linear
    >>> name_of(Sequence(stages=(Linear(start=0, end=1, length=5), Constant(length=5), Cosine(length=9))))
    'linear warm-up, then a hold, then cosine to 0'
    """
    if isinstance(stack, Multiply):
        return f"linear warm-up, times {name_of(stack.stages[-1])}"
    if not isinstance(stack, Sequence):
        return _name_of_one(stack)
    is_late = isinstance(stack.stages[0], Constant) and stack.stages[0].value == 0
    names = [_name_of_one(stage) for stage in stack.stages]
    for index, stage in enumerate(stack.stages[:-1]):
        if isinstance(stage, Constant):
            # A warm-up that counts from 1 has its peak twice, and nobody calls that a hold.
            names[index] = "" if stage.length == 1 else "a hold"
        elif isinstance(stage, Clamp):
            names[index] = "linear warm-up"
        elif isinstance(stage, Ramp) and index <= is_late and stage.start < stage.end:
            names[index] = f"{stage.kind} warm-up"
        elif _is_restarted(stage, stack.stages[index + 1]):
            names[index] = ""
            names[index + 1] = f"{stage.kind} restarts"
    return ", then ".join(filter(None, names))


def _is_restarted(stage: Stage, after: Stage) -> bool:
    return isinstance(stage, Ramp) and isinstance(after, Ramp) and after.replace(length=stage.length) == stage


def _name_of_one(stage: Stage) -> str:
    match stage:
        case Ramp(end=0):
            return f"{stage.kind} to 0"
        case Piecewise():
            return f"{len(stage.points)} {'held levels' if stage.interpolation == 'hold' else 'knots'}"
        case MultiStepLR():
            return f"{len(stage.milestones) + 1} held levels"
        case ExponentialLR():
            return "exponential"
        case Repeat(stage=Sequence()):
            return "triangles"
        case Repeat():
            change = " that stretch" if stage.stretch != 1 else " that decay" if stage.decay != 1 else ""
            return f"{stage.stage.kind} restarts{change}"
    return stage.kind


def count_numbers(stack: Stage) -> int:
    """Those of its fields and its members' that differ from a plain 0 or 1."""
    return sum(_count(value) for name, value in stack if name != "muted")


def _count(value: object) -> int:
    if isinstance(value, Stage):
        return count_numbers(value)
    if isinstance(value, tuple):
        return sum(map(_count, value))
    return int(isinstance(value, int | float) and value not in (0, 1))
