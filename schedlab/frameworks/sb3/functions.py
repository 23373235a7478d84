"""Schedules as Python functions of `progress_remaining`."""

import re
from dataclasses import dataclass

import numpy as np

from schedlab.frameworks.sb3.exploration import closest_exploration
from schedlab.frameworks.sb3.plan import Wanted
from schedlab.frameworks.sb3.settings import EXPLORATION
from schedlab.frameworks.torch.write_module import Code
from schedlab.schedules import Schedule, Stage
from schedlab.schedules.fitting.fidelity import Tolerance
from schedlab.schedules.fitting.knots import knots_through
from schedlab.schedules.fitting.measure import measure
from schedlab.schedules.formula import Formula
from schedlab.schedules.shapes import Piecewise
from schedlab.schedules.torch.absolute import LambdaLR
from schedlab.schedules.torch.plateau import ReduceLROnPlateau


@dataclass
class Functions(Code):
    taken: str = ""
    """The code that they go into, whose names they keep clear of."""

    def define(self, kind: str, parameters: str, body: list[str]) -> str:
        while re.search(rf"\b{kind}_{self.used[kind] + 1}\b", self.taken):
            self.used[kind] += 1
        return super().define(kind, parameters, body)

    def function(self, stage: Stage, schedule: Schedule) -> str:
        if isinstance(stage, LambdaLR) and isinstance(stage.lr_lambda, Formula):
            return self.define("formula", "step", [f"return {stage.lr_lambda.text}"])
        return super().function(stage, schedule)

    def of_progress(self, key: str, wanted: Wanted, total: str) -> str:
        """Define the setting's schedule for a run of `total` steps, and give its name."""
        schedule = _without_metric(wanted.schedule)
        clock = wanted.clock
        factor = self.function(schedule.live, schedule)
        body = [f"timesteps = round((1 - progress_remaining) * {total})"]
        step = f"max(timesteps - {clock.offset:_}, 0)" if clock.offset else "timesteps"
        step += f" * {clock.ratio.denominator:_}" if clock.ratio.denominator > 1 else ""
        step += f" // {clock.ratio.numerator:_}" if clock.ratio.numerator > 1 else ""
        body.append(f"return {schedule.base!r} * {factor}(min({step}, {schedule.length:_}))")
        name = f"{key}_schedule"
        if re.search(rf"\b{name}\b", self.taken):
            return self.define(name, "progress_remaining", body)
        self.definitions.append("\n    ".join([f"def {name}(progress_remaining):", *body]))
        return name

    def import_lines(self) -> list[str]:
        body = "\n".join(self.definitions)
        return self.imports(body) if self.classes else ["import math"] if "math." in body else []


def _without_metric(schedule: Schedule) -> Schedule:
    """The trainer has no metric to give, so the drops stay where the design has them."""
    if not any(isinstance(stage, ReduceLROnPlateau) for _, stage in schedule.live.walk()):
        return schedule
    factors = schedule.values() / schedule.base
    steps = np.arange(float(len(factors)))
    knots = knots_through(steps, factors, 1e-12 * np.abs(factors), steps[:0])
    return schedule.replace(stack=Piecewise(points=tuple((int(step), float(value)) for step, value in knots)))


def exploration_keywords(wanted: Wanted, total: int) -> dict[str, float] | None:
    """DQN's own arguments, if they give the schedule exactly."""
    own = closest_exploration(wanted, total)
    is_exact = measure(wanted.name, wanted.schedule, "", own.line(total), wanted.clock, Tolerance()).exact
    return dict(zip(EXPLORATION, own, strict=True)) if is_exact and wanted.schedule.clock == "env_steps" else None
