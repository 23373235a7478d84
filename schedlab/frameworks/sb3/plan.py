"""Which of an algorithm's settings each schedule goes into, and how its steps fall on the run's."""

from dataclasses import dataclass, replace

import numpy as np

from schedlab.core.arrays import Floats
from schedlab.core.errors import ExportRefused
from schedlab.core.location import in_design
from schedlab.design.model import Design
from schedlab.frameworks.export import ExportOptions
from schedlab.frameworks.report import Report
from schedlab.frameworks.sb3 import rules
from schedlab.frameworks.sb3.run import SCRIPT_FORMAT, ZOO_FORMAT, ModelRun
from schedlab.frameworks.stored import findings_in
from schedlab.schedules import Schedule
from schedlab.schedules.fitting.clock_map import ClockMap, counts_updates
from schedlab.schedules.fitting.knots import sample
from schedlab.schedules.roles import EPSILON, LEARNING_RATE

ENTROPY = "ent_coef"
_KEYS = {LEARNING_RATE: LEARNING_RATE, "clip": "clip_range", "exploration": EPSILON, "entropy": ENTROPY}
"""By role. The other settings go by their own names."""


@dataclass(frozen=True)
class Wanted:
    """A schedule of the design, on its way into a setting."""

    name: str
    schedule: Schedule
    clock: ClockMap

    @property
    def constant(self) -> float | None:
        values = sample(self.name, self.schedule)[1]
        return float(values[0]) if (values == values[0]).all() else None

    @property
    def end(self) -> int:
        """The environment step of its last update. A run of n updates uses the values 0 to n - 1."""
        if counts_updates(self.schedule):
            return self.clock.step(self.schedule.length - 1) if self.clock.ratio >= 1 else self.clock.end(self.schedule)
        return self.clock.end(self.schedule)

    def at(self, steps: Floats) -> Floats:
        """Its values at these environment steps. The last one holds."""
        own = np.floor(self.clock.back(steps) + 1e-9)
        return self.schedule.values(np.clip(own, 0, self.schedule.length))


@dataclass(frozen=True)
class Plan:
    report: Report
    settings: dict[str, Wanted]
    """By the algorithm's key."""
    total: int
    rollout: int | None


def plan(design: Design, options: ExportOptions, run: ModelRun, is_own: bool = False) -> Plan:
    """`run` is that of the file as it is. Its own design keeps the total for as long as it keeps its length."""
    report = Report(design, options)
    algorithm = run.algorithm
    learn = run.learns[0]
    keys = [*algorithm.schedules, *([ENTROPY] if algorithm.has_entropy_bonus else [])]
    names = report.main_schedules()
    by_key = {name: name for name in names if name in keys and name not in _KEYS.values()}
    roles = [role for role, key in _KEYS.items() if key in keys]
    by_role = report.assign([name for name in names if name not in by_key], roles, algorithm.name)
    by_key = {_KEYS[role]: name for role, name in by_role.items()} | by_key
    if not by_key and not has_lessons(design):
        what = f"None of the design's schedules is a setting of {algorithm.name}."
        raise ExportRefused(in_design("schedules"), what, "Call the main one learning_rate.")
    figures = design.run.replace(steps_per_update=learn.rollout or design.run.steps_per_update)
    first = replace(learn, rollout=figures.steps_per_update).first_update
    settings = {}
    for key, name in by_key.items():
        schedule = _taken(report, name)
        settings[key] = Wanted(name, schedule, ClockMap.of(name, schedule, figures, offset=first))
        if schedule.clock != "env_steps":
            report.note("clock-converted", _arithmetic(settings[key]))
    leader = settings.get(LEARNING_RATE) or next(iter(settings.values()), None)
    steps = (design.curriculum and design.curriculum.max_steps) or (max(leader.end, 1) if leader else learn.total)
    if not steps:
        raise ExportRefused(
            in_design("curriculum.max_steps"), "The design does not say how long the run is.", "Set it."
        )
    total = learn.total if is_own and steps == run.length else steps
    return Plan(report, settings, int(total), learn.rollout)


def has_lessons(design: Design) -> bool:
    return bool(design.curriculum and design.curriculum.parameters)


def _taken(report: Report, name: str) -> Schedule:
    """A rate that its own file takes below 0 in the last rollout may stay so."""
    origin = report.design.origin
    findings = findings_in(origin) if origin and origin.format in (SCRIPT_FORMAT, ZOO_FORMAT) else []
    schedule = report.design.schedules[name]
    overshoots = any(each.code == rules.NEGATIVE.code for each in findings) and not schedule.failure()
    if overshoots and name == LEARNING_RATE and sample(name, schedule)[1].min() < 0:
        report.warn(
            rules.NEGATIVE.code, f"{name} goes below 0, as it does in {origin and origin.name}. A clamp keeps it at 0."
        )
        return schedule.first_group()
    return report.take(name).first_group()


def _arithmetic(wanted: Wanted) -> str:
    clock = wanted.clock
    start = f", and the first update comes at step {clock.offset:,}" if clock.offset else ""
    return (
        f"{wanted.name} counts {wanted.schedule.clock}. Each is {float(clock.ratio):,.10g} environment steps{start}, "
        f"so {wanted.schedule.length:,} of them take {wanted.end:,}."
    )
