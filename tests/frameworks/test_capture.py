"""Functions of the step. tests/conformance has live torch schedulers."""

import math
import re

import numpy as np
import pytest

import schedlab
from schedlab.design.file import dumps


def test_a_function_in_single_precision_becomes_its_named_shape():
    design = schedlab.capture(lambda step: np.float32(0.1) * np.cos(np.float32(np.pi * step / 2000)) ** 2, 1000)
    schedule = design.schedules["learning_rate"]
    assert (schedule.base, schedule.stack.kind, schedule.stack.length) == (0.1, "cosine", 1000)


def test_an_odd_function_is_followed_by_knots_and_the_stated_error_is_true():
    def wavy(step):
        return 1 + math.sin(step / 50) / 2

    design = schedlab.capture(wavy, 20_000, clock="epochs")
    schedule = schedlab.loads(dumps(design)).schedules["learning_rate"]
    error = np.abs(schedule.values() - [wavy(step) for step in range(20_001)]).max()
    assert float(re.search(r"off by up to (\S+),", design.notes[0].text)[1]) == pytest.approx(error, rel=0.01)
    assert error < 0.03 and schedule.clock == "epochs"


@pytest.mark.parametrize("values", [[0, 0, 0], [1, 2], [-1, 0.5, -2], [3, 3, 3, 3]])
def test_short_flat_and_negative_curves(values):
    assert schedlab.capture(values.__getitem__, len(values) - 1).schedules["learning_rate"].values().tolist() == values


def test_plot_takes_a_function_in_one_line():
    assert list(schedlab.plot(lambda step: 0.5**step, length=3).data[-1].y) == pytest.approx([1, 0.5, 0.25, 0.125])
    with pytest.raises(schedlab.InputError, match="with length="):
        schedlab.plot(abs)


@pytest.mark.parametrize(
    ("subject", "length", "words"),
    [
        (lambda step: 1 / (5 - step), 9, "At step 5 it raised ZeroDivisionError"),
        (lambda epoch, lr: lr, 9, "takes the step alone"),
        (lambda step: math.nan if step == 4 else 1, 9, "At step 4 its value is not a finite number"),
        ("cosine", 9, "has no step"),
        (abs, 0, "The length is 0"),
        (abs, 10**9, "from 1 to 10,000,000"),
    ],
)
def test_what_cannot_be_captured_is_refused_with_its_cause(subject, length, words):
    with pytest.raises(schedlab.InputError, match=words):
        schedlab.capture(subject, length)
