"""Random trees of every class against real torch. SCHEDLAB_TREES sets how many."""

import os

import numpy as np
import pytest
import torch

from schedlab.schedules import STAGES, Schedule, real_torch
from tests.random_designs import torch_schedule

TREES = int(os.environ.get("SCHEDLAB_TREES", 1000))
COSINES = ("CosineAnnealingLR", "CosineAnnealingWarmRestarts", "OneCycleLR")


def in_torch(schedule):
    rates, momenta, raised = [], [], None
    try:
        for optimizer in real_torch.optimizers(schedule.stack, schedule.bases, schedule.context()):
            rates.append([group["lr"] for group in optimizer.param_groups])
            momenta.append(optimizer.param_groups[0]["momentum"])
    except real_torch.TORCH_ERRORS as error:
        raised = (len(rates), type(error).__name__)
    return np.array(rates).reshape(-1, len(schedule.bases)), np.array(momenta), raised


def assert_as_torch(schedule, label=""):
    rates, momenta, raised = in_torch(schedule)
    failure = schedule.failure()
    assert (failure and (failure.step, failure.exception)) == raised, label
    has_cosine = any(stage.kind in COSINES for _, stage in schedule.stack.walk())
    for group, expected in enumerate(rates.T):
        values = schedule.values(group=group)
        peak = np.abs(expected).max(initial=0, where=np.isfinite(expected))
        floor = 1e-9 * peak if has_cosine else 1e-300
        np.testing.assert_allclose(values[: len(expected)], expected, rtol=1e-9, atol=floor, err_msg=label)
        assert np.isnan(values[len(expected) :]).all(), label
    if (drawn := schedule.momentum()) is None:
        assert (momenta == 0.9).all(), label
    else:
        np.testing.assert_allclose(drawn[: len(momenta)], momenta, rtol=1e-9, err_msg=label)


@pytest.mark.parametrize("part", range(10))
def test_random_trees(part):
    for seed in range(part, TREES, 10):
        assert_as_torch(torch_schedule(seed), f"seed {seed}")


@pytest.mark.parametrize("seed", range(12))
def test_random_trees_over_several_blocks(seed):
    assert_as_torch(torch_schedule(seed, lengths=[70_000]))


@pytest.mark.parametrize("period", [900, 3000, 3001, 100_000])
def test_a_cosine_with_a_floor_rebounds_with_torchs_own_rounding(period):
    stack = {"CosineAnnealingLR": {"T_max": period, "eta_min": 0.03}}
    assert_as_torch(Schedule(base=0.1, length=max(2 * period, 50_000), stack=stack))


def test_triangular2_overflows_where_torch_does():
    stack = {"CyclicLR": {"base_lr": 0.01, "max_lr": 0.1, "step_size_up": 1, "mode": "triangular2"}}
    schedule = Schedule(base=0.1, length=3000, stack=stack)
    assert_as_torch(schedule)
    assert schedule.failure().exception == "OverflowError"


def test_every_class_of_torch_is_a_stage_and_is_drawn_at_random():
    classes = {*torch.optim.lr_scheduler.__all__, "SWALR"} - {"LRScheduler"}
    assert {kind for kind, stage in STAGES.items() if stage.family == "torch"} == classes
    assert {stage.kind for seed in range(300) for _, stage in torch_schedule(seed).stack.walk()} == classes
