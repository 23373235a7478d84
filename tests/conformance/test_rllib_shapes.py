"""The shapes that carry RLlib's formulas, against RLlib's own classes."""

import pytest
from ray.rllib.utils.schedules import ExponentialSchedule, PiecewiseSchedule, PolynomialSchedule

from schedlab.schedules import Schedule


@pytest.mark.parametrize(
    ("stack", "real"),
    [
        ({"polynomial": {"end": 0.1, "length": 40}}, PolynomialSchedule(40, 0.1, None)),
        ({"polynomial": {"start": 0.2, "end": 3, "length": 7, "power": 0.5}}, PolynomialSchedule(7, 3, None, 0.2, 0.5)),
        ({"exponential": {"length": 40}}, ExponentialSchedule(40, None)),
        ({"exponential": {"start": 2, "rate": 0.7, "length": 9}}, ExponentialSchedule(9, None, 2, 0.7)),
        (
            {"piecewise": {"points": [[0, 1], [30, 0.4], [30, 0.2], [70, 0.5]]}},
            PiecewiseSchedule([(0, 1), (30, 0.4), (30, 0.2), (70, 0.5)], None, outside_value=0.5),
        ),
    ],
)
def test_a_shape_is_rllibs(stack, real):
    expected = [real.value(step) for step in range(101)]
    assert Schedule(base=1, length=100, stack=stack).values() == pytest.approx(expected, rel=1e-12)
