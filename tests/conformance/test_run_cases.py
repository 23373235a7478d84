"""Real Unity runs and resumed ones, against what their logs recorded."""

from pathlib import Path

import pytest

import schedlab
from benchmarks.curriculum_cuts import until
from schedlab.forecast.lessons.plan_and_fact import partings
from schedlab.logs import read_uploads

SHARED = Path(__file__).resolve().parents[3] / "shared"
UNITY, CASES = SHARED / "corpus" / "unity_runs", SHARED / "cases"


def opened(folder, *edits):
    text = (folder / "configuration.yaml").read_text()
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    return schedlab.loads(text), schedlab.read_trace(folder)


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
    assert 700_000 < change.low <= 830_000 and 820_000 <= change.high < 1_000_000


def test_a_resumed_run_without_a_curriculum():
    [run] = schedlab.status(UNITY / "resumed").runs
    found = {name: (facts.step, len(facts.resumes)) for name, facts in run.behaviors.items()}
    assert found == {"HumanBehavior": (1_370_000, 1), "RobotBrain": (141_500, 1)}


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


def test_tuning_on_a_table_of_episodes_promises_what_simulate_then_shows():
    folder = SHARED / "runs" / "one_parameter"
    design, trace = opened(folder)[0], schedlab.read_trace(folder / "episodes.csv")
    proposal = schedlab.tune(design, trace)
    assert not any("min_lesson_length" in note for note in proposal.notes)
    assert schedlab.simulate(proposal.design, trace, new_run=True).changes == proposal.forecast.changes
