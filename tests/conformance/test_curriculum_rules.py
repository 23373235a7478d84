"""The replay against the real EnvironmentParameterManager."""

from harness.curricula import events_of, for_mlagents, random_case, replay
from tests.conformance.real_mlagents import lesson_changes


def test_random_curricula_change_where_the_real_manager_does():
    cases = [random_case(seed) for seed in range(600)]
    sent = [
        {"parameters": for_mlagents(parameters), "max_steps": max_steps, "events": events_of(episodes, test_steps)}
        for parameters, episodes, max_steps, test_steps in cases
    ]
    real = lesson_changes(sent)
    assert sum(map(len, real)) > len(cases)
    for seed, (parameters, episodes, max_steps, test_steps) in enumerate(cases):
        assert replay(parameters, episodes, max_steps, test_steps=test_steps) == real[seed], seed
