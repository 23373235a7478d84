"""Real runs with one planted fault or none. `check --trace` names the cause and its size."""

import pytest

from harness.planted_runs.generation import generate
from harness.planted_runs.scenarios import FAULTS, scenario_of
from harness.planted_runs.scoring import score, shows_clock_fault_early


def first_of_each_kind():
    """For each framework, the first seed with no fault, the first with a proper resume, and the first of each fault."""
    found = {}
    for scenario in map(scenario_of, range(400)):
        found.setdefault((scenario.framework, scenario.fault, scenario.resumed_at is None), scenario)
    return list(found.values())


SCENARIOS = first_of_each_kind()


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("planted")
    generate(folder, [scenario.seed for scenario in SCENARIOS])
    return folder


def test_the_share_has_every_fault_in_every_framework():
    wanted = {(framework, fault) for framework, faults in FAULTS.items() for fault in (None, *faults)}
    assert {(scenario.framework, scenario.fault) for scenario in SCENARIOS} == wanted


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario.name)
def test_the_cause_and_its_size_are_named(scenario, runs):
    outcome, answer = score(runs / scenario.name)
    # A run that was stopped may not have logged enough to tell the length of its loader.
    may_be_open = scenario.fault is None and scenario.has_placeholder and scenario.stopped_at is not None
    assert outcome == "right" or (may_be_open and outcome == "undecided"), answer


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario.name)
def test_the_first_twentieth_shows_a_fault_of_the_clock_and_no_false_one(scenario, runs):
    folder = runs / scenario.name
    outcome, answer = score(folder, "early")
    if shows_clock_fault_early(folder):
        assert outcome != "wrong" and answer.cause not in ("agrees", "refused"), answer
    elif scenario.fault is None:
        assert outcome != "wrong", answer
