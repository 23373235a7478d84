"""Real Unity runs, against what their logs recorded."""

from dataclasses import replace

import pytest

import schedlab
from harness.event_files import until
from schedlab.forecast.lessons.lesson_status import why_stuck
from schedlab.forecast.lessons.simulation import simulate
from schedlab.frameworks import open_design
from schedlab.logs import read_trace, read_uploads
from tests.corpus.files import UNITY
from tests.results_folders import opened


def test_two_paces():
    [run] = schedlab.status(UNITY / "two_paces").runs
    assert {name: facts.step for name, facts in run.behaviors.items()} == {
        "HumanBehavior": 1_860_000,
        "RobotBrain": 120_000,
    }
    first, second, *later = schedlab.simulate(*opened(UNITY / "two_paces")).changes
    assert [(change.step, change.probability) for change in (first, second)] == [(250_000, 1), (830_000, 1)]
    assert later and all(change.step is None or 1_860_000 <= change.low <= change.high <= 5_000_000 for change in later)


@pytest.mark.parametrize("step", [430_000, 600_000])
def test_a_gate_is_timed_though_the_episodes_end_in_bursts(step):
    [events] = (UNITY / "two_paces" / "HumanBehavior").iterdir()
    trace = read_uploads([("HumanBehavior/events", until(events.read_bytes(), step))])
    change = schedlab.simulate(opened(UNITY / "two_paces")[0], trace, from_now=True).changes[1]
    assert 650_000 < change.low <= 830_000 and 820_000 <= change.high < 1_200_000
    assert change.step == pytest.approx(825_000, rel=0.05)


def test_a_resumed_run_without_a_curriculum():
    [run] = schedlab.status(UNITY / "resumed").runs
    found = {name: (facts.step, len(facts.resumes)) for name, facts in run.behaviors.items()}
    assert found == {"HumanBehavior": (1_370_000, 1), "RobotBrain": (141_500, 1)}


def test_the_stuck_run_with_more_steps():
    design, trace = opened(UNITY / "stuck", ("max_steps: 2000000", "max_steps: 6000000"))
    [leap] = [f for f in schedlab.check(design, trace) if f.code == "resume-leap" and "learning_rate" in f.message]
    assert "from 1.5e-4 to 2.5e-4" in leap.message and "1.8e-4" in leap.message


def test_the_stuck_run_with_the_advised_threshold():
    design, trace = opened(UNITY / "stuck")
    fix = next(f.fix for f in schedlab.check(design, trace, from_now=True) if f.fix and "threshold" in f.fix.label)
    first = schedlab.simulate(fix.apply(design), trace, from_now=True).changes[0]
    assert 1_000_000 < first.low <= first.step < 1_150_000


def test_tuning_the_stuck_run_does_not_blame_its_open_gate():
    notes = schedlab.tune(*opened(UNITY / "stuck"), from_now=True).notes
    assert notes and not any("min_lesson_length" in note for note in notes)


@pytest.mark.parametrize("with_config", [True, False])
def test_the_unity_run_that_advanced(with_config):
    trace = read_trace(UNITY / "advancing")
    trace = trace if with_config else replace(trace, config=None)
    first, second = simulate(open_design(UNITY / "advancing" / "configuration.yaml"), trace).changes
    assert 500_000 <= first.step <= 510_000
    assert 1_000_000 <= second.step <= 1_010_000


def test_the_unity_run_that_stuck():
    forecast = simulate(open_design(UNITY / "stuck" / "configuration.yaml"), read_trace(UNITY / "stuck"))
    assert [change.step for change in forecast.changes] == [None, None]
    [sentence] = why_stuck(forecast).values()
    assert "mean reward of -0.5" in sentence and "short of the threshold of -0.25" in sentence
