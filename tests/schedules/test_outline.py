import numpy as np
import pytest

from schedlab.schedules import Schedule
from schedlab.schedules.members import member_outlines
from schedlab.schedules.outline import outline
from tests.random_designs import closed_schedule


def test_a_short_run_has_every_step():
    assert outline(Schedule(base=1, length=700, stack="cosine")).steps.tolist() == list(range(701))


def test_a_spike_one_step_wide_survives_in_a_torch_run():
    spike = {"LambdaLR": {"lr_lambda": "5 if step == 654_321 else 0.1 if step == 99 else 1"}}
    curve = outline(Schedule(base=1, length=10**6, stack=spike))
    assert len(curve.steps) < 2100
    assert curve.steps[[curve.values.argmax(), curve.values.argmin()]].tolist() == [654_321, 99]


def test_a_spike_survives_in_ten_billion_steps():
    at = 7_777_777_777
    spike = {"piecewise": {"points": [[at - 1, 1], [at, 9], [at + 1, 1]]}}
    curve = outline(Schedule(base=1, length=10**10, stack={"multiply": {"stages": [spike, "linear"]}}))
    assert (curve.steps[curve.values.argmax()], curve.peak) == (at, pytest.approx(9 * (1 - at / 1e10)))


@pytest.mark.parametrize("cycles", [40, 10**3, 10**6])
def test_every_pixel_of_many_restarts_reaches_the_top_and_the_bottom(cycles):
    period = 10**10 // cycles + 7
    inner = {"repeat": {"stage": {"linear": {"length": 100}}}}
    curve = outline(Schedule(base=1, length=10**10, stack={"repeat": {"stage": inner, "length": period}}))
    for part in np.array_split(curve.values, 200):
        assert (part.max(), part.min()) == (1, pytest.approx(0.01))


def test_the_outline_of_a_closed_form_has_its_true_values_and_extremes():
    for seed in range(40):
        schedule = closed_schedule(seed, lengths=[90_001])
        whole, curve = schedule.values(), outline(schedule)
        assert curve.values.tolist() == whole[curve.steps.astype(int)].tolist()
        assert [curve.values.min(), curve.values.max()] == pytest.approx(
            [whole.min(), whole.max()], abs=1e-4 * curve.peak
        )


def test_a_window_shows_every_step_in_it():
    schedule = Schedule(base=1, length=10**9, stack={"step_decay": {"length": 10**8, "rate": 0.5}})
    assert outline(schedule, 10**8 - 2, 10**8 + 1).values.tolist() == [1, 1, 0.5, 0.5]


def test_members_are_drawn_alone_in_their_turns():
    members = [{"ConstantLR": {"factor": 0.5}}, {"ExponentialLR": {"gamma": 0.5}}]
    schedule = Schedule(base=4, length=4, stack={"SequentialLR": {"schedulers": members, "milestones": [2]}})
    drawn = [(own.steps.tolist(), own.values.tolist()) for _, own in member_outlines(schedule, 0, 4)]
    assert drawn == [([0, 1], [2, 2]), ([2, 3, 4], [4, 2, 1])]


def test_members_of_a_long_run_are_true_to_a_thousandth():
    members = [{"LinearLR": {"start_factor": 0.5, "total_iters": 333_333}}, {"ExponentialLR": {"gamma": 0.999_998}}]
    schedule = Schedule(base=1, length=10**6, stack={"ChainedScheduler": {"schedulers": members}})
    (_, rise), (_, fall) = member_outlines(schedule, 0, 10**6)
    assert rise.values == pytest.approx(0.5 + 0.5 * np.minimum(rise.steps / 333_333, 1), abs=1e-3)
    assert fall.values == pytest.approx(0.999_998**fall.steps, abs=1e-3)
