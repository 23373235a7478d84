"""A design in plain sentences, and the arithmetic behind one step. All of it is read off the model."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from schedlab.core.numerals import show
from schedlab.curriculum.model import MEASURE_NAMES, Curriculum, Sampler
from schedlab.design.model import Design
from schedlab.render.course import describe_course
from schedlab.schedules import Schedule, Stage
from schedlab.schedules.clocks import UNIT_NAMES
from schedlab.schedules.contributions import contributions
from schedlab.schedules.conversion import rounding_notes
from schedlab.schedules.editing import stage_at
from schedlab.schedules.operators import Clamp, Repeat, Sequential
from schedlab.schedules.outline import outline, turns
from schedlab.schedules.shapes import Piecewise, Shape
from schedlab.schedules.stage import Context, Path, labels
from schedlab.schedules.torch.base import TorchStage
from schedlab.schedules.torch.chainable import ConstantLR, Geometric
from schedlab.schedules.torch.plateau import ReduceLROnPlateau
from schedlab.schedules.torch.walk import walker

_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True)
class Sentence:
    text: str
    depth: int = 0
    """How deep in the stack its subject is."""


def indented(sentences: Iterable[Sentence], depth: int = 0) -> list[str]:
    return ["  " * (depth + sentence.depth) + sentence.text for sentence in sentences]


def describe_design(design: Design, name: str | None = None) -> list[str]:
    """The lines that describe each schedule and the curriculum under its title, or one schedule."""
    names = design.schedules if name is None else [design.schedule_name(name)]
    parts = [(each, [*describe(design.schedules[each]), *_about_base(design, each)]) for each in names]
    if design.curriculum and design.curriculum.parameters and name is None:
        parts.append(("curriculum", describe_curriculum(design.curriculum)))
    lines = [line for title, sentences in parts for line in ("", title, *indented(sentences, 1))]
    return lines[1:] or ["The design is empty."]


def _about_base(design: Design, name: str) -> list[Sentence]:
    """That the script's scheduler makes no use of the optimizer's rate, if its reader has found so."""
    anchors = design.origin.anchors if design.origin else ()
    lines = {(anchor.file, anchor.line) for anchor in anchors if anchor.schedule == name}
    remarks = design.origin.remarks if design.origin else ()
    return [
        Sentence(each.message) for each in remarks if each.code == "base-ignored" and (each.file, each.line) in lines
    ]


def describe(schedule: Schedule) -> list[Sentence]:
    """The curve by its phases, and then the stages that make it."""
    live, context = schedule.live, schedule.context()
    names = labels(live)
    groups = f" Further groups have the base {', '.join(map(show, schedule.groups))}." if schedule.groups else ""
    run = f"{schedule.length:,} {UNIT_NAMES[schedule.clock]}"
    found = [Sentence(course)] if (course := describe_course(schedule)) else []
    found.append(Sentence(f"The base is {show(schedule.base, 6)}, and the run has {run}.{groups}"))
    for turn in turns(live, context):
        after = turn.path and isinstance(stage_at(live, turn.path[:-1]), Sequential)
        when = f"From step {turn.start:,}, " if after else ""
        found.append(Sentence(f"{when}{names[turn.path]} {turn.stage.describe(context)}.", len(turn.path) + 1))
    found += map(Sentence, rounding_notes(schedule))
    curve = outline(schedule)
    if len(curve.steps):
        top = int(curve.values.argmax())
        peak = f", peaks at {show(curve.values[top])} at step {curve.steps[top]:,.0f}"
        found.append(
            Sentence(
                f"So the value starts at {show(curve.values[0])}{peak if 0 < top < len(curve.steps) - 1 else ''}, "
                f"and is {show(curve.values[-1])} at step {curve.steps[-1]:,.0f}."
            )
        )
    if failure := schedule.failure():
        found.append(Sentence(str(failure)))
    return found


def describe_curriculum(curriculum: Curriculum) -> list[Sentence]:
    found = []
    for parameter, lessons in curriculum.parameters.items():
        values = [f"a {v.sampler_type} draw" if isinstance(v := one.value, Sampler) else show(v, 6) for one in lessons]
        if len(lessons) == 1:
            found.append(Sentence(f"{parameter} is fixed at {values[0]}."))
            continue
        found.append(Sentence(f"{parameter} has {len(lessons)} lessons."))
        for index, (lesson, value) in enumerate(zip(lessons, values, strict=True)):
            end = "to the end of the run"
            if (criteria := lesson.completion_criteria) and index < len(lessons) - 1:
                measure = "progress" if criteria.measure == "progress" else f"the {MEASURE_NAMES[criteria.measure]}"
                end = f"until {measure} passes {show(criteria.threshold, 6)}"
                end += f", for at least {criteria.min_lesson_length:,} episodes" if criteria.min_lesson_length else ""
            found.append(Sentence(f"{lesson.name or f'Lesson {index}'} sets it to {value} {end}.", 1))
    return found


def explain_step(schedule: Schedule, step: int) -> list[str]:
    """The product that gives the value at `step`, and then what the members did there.

    >>> stack = {"ChainedScheduler": {"schedulers": [
    ...     {"ConstantLR": {"factor": 0.1, "total_iters": 10}}, {"ExponentialLR": {"gamma": 0.3}}]}}
    >>> print(*explain_step(Schedule(base=0.03, length=20, stack=stack), 10)[:2], sep="\\n")
    0.03 × 0.3¹⁰ = 1.77e-7.
    ConstantLR ended here, so its ×0.1 was undone; the rate does not return to 0.03.
    """
    shares = {path: float(share[0]) for path, share in contributions(schedule, schedule.steps(step)).items()}
    value = float(schedule.values(step)[0])
    if math.isnan(value):
        failure = schedule.failure(step)
        return [f"There is no value at step {step:,}. {failure or 'The arithmetic overflows before it.'}"]
    live = schedule.live
    names = labels(live)
    terms = {path: _term(stage_at(live, path), share) for path, share in shares.items() if abs(share - 1) > 1e-9}
    product = " × ".join([show(schedule.base, 6), *terms.values()])
    found = [f"{product} = {show(value)}." if terms else f"{product}: the base, with no factor on it."]
    found += _Notes(schedule, names, value).of(live, (), float(step))
    if terms:
        found.append("The factors: " + ", ".join(f"{names[path]} ×{term}" for path, term in terms.items()) + ".")
    return found


def _term(stage: Stage, share: float) -> str:
    """A factor, as a power where the stage multiplies by one number again and again."""
    gamma = getattr(stage, "gamma", 0) if isinstance(stage, Geometric) else 0
    gamma = (
        stage.decay if isinstance(stage, Repeat) else stage.factor if isinstance(stage, ReduceLROnPlateau) else gamma
    )
    if gamma > 0 and gamma != 1 and 1e-300 < share < math.inf:
        times = round(math.log(share, gamma))
        if times >= 1 and math.isclose(math.log(share), times * math.log(gamma), abs_tol=1e-7):
            return show(gamma, 10) + (str(times).translate(_RAISED) if times > 1 else "")
    return show(share, 4)


@dataclass(frozen=True)
class _Notes:
    schedule: Schedule
    names: dict[Path, str]
    value: float

    def of(self, stage: Stage, path: Path, step: float) -> Iterator[str]:
        context, name = self.schedule.context(), self.names[path]
        at = np.array([step])
        if isinstance(stage, TorchStage):
            yield from self.of_torch(stage, path, int(step), context)
            return
        if isinstance(stage, Piecewise):
            yield (
                f"{name} is at its step {show(step, 6)}, where its knots give {show(stage.factors(at, context)[0], 4)}."
            )
        elif isinstance(stage, Shape) and "step" in (expression := stage.expression(context)):
            filled = re.sub(r"\bstep\b", f"{step:.15g}", expression).replace("math.", "").replace("**", "^")
            yield f"{name} gives {filled.replace('*', '×')} = {show(stage.factors(at, context)[0], 4)}."
        elif isinstance(stage, Repeat):
            yield f"{name} is in cycle {stage.cycle_of(at, context)[0] + 1:,.0f}."
        elif isinstance(stage, Clamp) and (free := stage.stage.factors(at, context)) != (held := stage.clip(free)):
            yield f"{name} holds the factor at {show(held[0])}; its member alone would give {show(free[0])}."
        for index, own in stage.members_at(step, context):
            if isinstance(stage, Sequential) and index and own == 0:
                yield f"{self.names[*path, index]} took over here, at its own step 0."
            yield from self.of(stage.children[index], (*path, index), own)

    def of_torch(self, stage: TorchStage, path: Path, step: int, context: Context) -> Iterator[str]:
        machine = walker(stage, context).machine(max(step - 1, 0))
        active = stage.active(machine.root)
        machine.run(min(step, 1))
        for index, node in enumerate(active):
            name = self.names[*path, *node.path]
            if step and node.last_epoch == 0:
                start = "from the rate it found" if node.stage.kind in ("MultiplicativeLR", "SWALR") else "afresh"
                yield f"{name} took over here, and started {start}."
            elif event := node.stage.event(node.last_epoch):
                if isinstance(node.stage, ConstantLR) and not math.isclose(self.value, context.base, rel_tol=1e-9):
                    event += f"; the rate does not return to {show(context.base, 6)}"
                yield f"{name} {event}."
            if node.stage.overwrites and index:
                lost = " and ".join(self.names[*path, *other.path] for other in active[:index])
                yield f"{name} overwrites the rate at every step, which erases {lost}."
