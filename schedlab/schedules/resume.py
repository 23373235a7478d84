"""What a run does after it is stopped and resumed from a checkpoint."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from schedlab.core.arrays import Floats
from schedlab.core.errors import InputError
from schedlab.core.location import in_design
from schedlab.schedules import Schedule
from schedlab.schedules.outline import Outline, outline, thinned
from schedlab.schedules.schedule import Resume
from schedlab.schedules.stage import BLOCK
from schedlab.schedules.torch.base import TorchStage
from schedlab.schedules.torch.state import Failure, Group
from schedlab.schedules.torch.walk import Machine, walker

_SAMPLES = 2000


@dataclass(frozen=True)
class Resumed:
    at: int
    curve: Outline
    """From the checkpoint to the end of the resumed run."""
    gap_step: int
    """Where, within the first run's steps, it differs most from the run that never stopped."""
    planned: float
    actual: float
    failure: Failure | None = None


def fits(schedule: Schedule, resume: Resume) -> bool:
    """Whether the run gets to the stop, and has steps left after it. A finished run can be resumed as a longer one."""
    return resume.at is None or (resume.at <= schedule.length and resume.at < (resume.length or schedule.length))


def misfit(schedule: Schedule, resume: Resume) -> str:
    """Why a resume does not fit, in a sentence."""
    at = resume.at or 0
    if at > schedule.length:
        return f"The run ends at step {schedule.length:,}, so it never gets to the stop at step {at:,}."
    return f"The resumed run ends at step {resume.length or schedule.length:,}, so nothing follows a stop at {at:,}."


def resumed(schedule: Schedule, resume: Resume) -> Resumed:
    """Closed forms behave as the LambdaLR that they export to."""
    if not fits(schedule, resume):
        raise InputError(in_design("resume"), misfit(schedule, resume), "Stop earlier, or lengthen the run.")
    longer = schedule.replace(length=resume.length or schedule.length, resume=None)
    shared = min(schedule.length, longer.length)
    at = resume.at or shared // 2
    if resume.restores == "rllib":
        resume = Resume(restores="optimizer", built_last=True)
    steps = np.unique(np.rint(np.concatenate([np.linspace(at, shared, _SAMPLES), [min(at + 1, longer.length)]])))
    live, failure = schedule.live, None
    if isinstance(live, TorchStage):
        machine, actual = _restored(schedule, longer, live, at, resume), np.full(len(steps), np.nan)

        def blocks() -> Iterator[tuple[int, Floats]]:
            for first in range(at, longer.length + 1, BLOCK):
                values = machine.run(min(BLOCK, longer.length - first))[:BLOCK]
                inside = (steps >= first) & (steps < first + BLOCK)
                actual[inside] = values[(steps[inside] - first).astype(int)]
                yield first, values

        curve, failure = thinned(blocks(), longer.length - at + 1), machine.failure
    else:
        # Without its state the scheduler counts from 0 again. The checkpoint's own step has the optimizer's rate.
        lost = 0 if resume.restores in ("both", "scheduler") else at
        kept = resume.restores in ("both", "optimizer") and not resume.built_last
        first = schedule.values(at) if kept else longer.values(0)
        actual = np.concatenate([first, longer.values(steps[1:] - lost)])
        rest = outline(longer, min(at + 1, longer.length) - lost, longer.length - lost)
        curve = Outline(np.concatenate([[at], rest.steps + lost]), np.concatenate([first, rest.values]))
    planned = schedule.values(steps)
    worst = int(np.nan_to_num(np.abs(actual - planned)).argmax())
    return Resumed(at, curve, int(steps[worst]), float(planned[worst]), float(actual[worst]), failure)


def _restored(schedule: Schedule, longer: Schedule, live: TorchStage, at: int, resume: Resume) -> Machine:
    saved, context = walker(live, schedule.context()).machine(at), longer.context()
    if saved.failure:
        return saved
    saved.group.context = context
    has_optimizer = resume.restores in ("both", "optimizer")
    early = has_optimizer and resume.built_last
    machine = Machine.built(live, saved.group if early else Group(context, context.base, step=at))
    if has_optimizer:
        machine.group = saved.group
    if resume.restores in ("both", "scheduler"):
        machine.root = saved.root
    return machine
