"""Resumed runs and runs of several behaviors, against what their logs recorded."""

import pytest

import schedlab
from schedlab.forecast.lessons.plan_and_fact import partings
from tests.frameworks.designs import CASES, RUNS
from tests.results_folders import opened


@pytest.mark.parametrize(("name", "step"), [("resumed_longer", 260_000), ("resumed_lower", 510_000)])
def test_resumes_with_a_changed_config(name, step):
    [run] = schedlab.status(CASES / name).runs
    [parameter] = run.parameters.values()
    assert (parameter.lesson, parameter.changes[-1].by) == (1, step)
    first = schedlab.simulate(*opened(CASES / name)).changes[0]
    assert (first.step, first.probability) == (step, 1)


def test_each_behavior_follows_its_own_rate():
    design, trace = opened(CASES / "two_rates")
    assert [parting.step for parting in partings(design, trace)] == [None, None]
    name = design.learning_rate("Zed")
    doubled = design.with_schedule(name, design.schedules[name].replace(base=2 * design.schedules[name].base))
    assert [parting.subject for parting in partings(doubled, trace) if parting.step] == [name]


def test_tuning_on_a_table_of_episodes_promises_what_simulate_then_shows():
    folder = RUNS / "one_parameter"
    design, trace = opened(folder)[0], schedlab.read_trace(folder / "episodes.csv")
    proposal = schedlab.tune(design, trace)
    assert not any("min_lesson_length" in note for note in proposal.notes)
    assert schedlab.simulate(proposal.design, trace, new_run=True).changes == proposal.forecast.changes
