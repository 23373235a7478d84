import pytest

from harness.curricula import design_of, lessons
from schedlab.design import editing
from schedlab.design.model import Design
from schedlab.schedules import Schedule

WARM_UP = {"sequence": {"stages": [{"linear": {"start": 0, "end": 1, "length": 100}}, {"linear": {"length": 900}}]}}


def test_a_decay_that_ended_with_the_run_still_does_at_another_length():
    design = editing.with_length(Design(schedules={"lr": Schedule(base=1, length=1000, stack=WARM_UP)}), "lr", 2100)
    assert design.schedules["lr"].values([100, 1100, 2100]) == pytest.approx([1, 0.5, 0])


def test_a_new_length_is_that_of_the_schedules_on_the_same_run_only():
    rate = Schedule(base=1, length=1000, stack=WARM_UP)
    design = Design(schedules={"lr": rate, "entropy": rate, "other": rate.replace(clock="epochs")})
    assert [one.length for one in editing.with_length(design, "lr", 500).schedules.values()] == [500, 500, 1000]


def test_max_steps_stretches_a_schedule_that_took_the_whole_run():
    design = editing.with_max_steps(design_of(lessons(0.5), max_steps=1000), 4000)
    assert design.max_steps() == 4000 and design.schedules["learning_rate"].values(2000) == pytest.approx([1.5e-4])
