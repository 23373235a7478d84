"""The rules, against arithmetic and against a plain loop that takes one test at a time."""

from collections import deque

import numpy as np
import pytest

from harness.curricula import events_of, lessons, random_case, replay

RULES = ("mlagents", "mlagents_legacy", "lesson_controller")


def steps_of(ends, rewards, rules="mlagents"):
    episodes = {"A": (range(1, len(rewards) + 1), rewards)}
    return [step for *_, step in replay({"p": ends}, episodes, {"A": len(rewards)}, rules)]


def test_smoothing_starts_at_zero_so_minus_one_passes_minus_point_eight():
    assert steps_of(lessons(-0.8, min_lesson_length=5), [-1] * 20) == [5]
    assert steps_of(lessons(-0.8, min_lesson_length=5, signal_smoothing=False), [-1] * 20) == []


@pytest.mark.parametrize(("rules", "steps"), list(zip(RULES, ([], [], [3]), strict=True)))
def test_only_the_lesson_controller_passes_at_the_threshold(rules, steps):
    assert steps_of(lessons(0.1, min_lesson_length=3, signal_smoothing=False), [0.1] * 2000, rules) == steps


@pytest.mark.parametrize(("rules", "steps"), list(zip(RULES, ([1], [], []), strict=True)))
def test_the_older_rules_skip_a_measure_of_zero_and_keep_no_rewards_without_a_gate(rules, steps):
    assert steps_of(lessons(-1, min_lesson_length=1), [0] * 9, rules) == steps
    assert steps_of(lessons(0.5), [1] * 9, rules) == steps


def test_the_longest_gate_sets_every_lessons_window():
    ends = lessons(
        {"threshold": 0.5, "min_lesson_length": 2}, {"threshold": 9, "min_lesson_length": 50}, signal_smoothing=False
    )
    assert steps_of(ends, [0] * 10 + [1] * 20) == [21]


def one_test_at_a_time(parameters, episodes, max_steps, test_steps, rules):
    legacy, shared = rules != "mlagents", rules == "lesson_controller"
    by_parameter = {name: [lesson["completion_criteria"] for lesson in ends[:-1]] for name, ends in parameters.items()}
    every = [criteria for ends in by_parameter.values() for criteria in ends]
    named = [name for name in max_steps if name in {criteria["behavior"] for criteria in every}]
    buffers = {
        name: deque(
            maxlen=max([int(not legacy), *(c["min_lesson_length"] for c in every if shared or c["behavior"] == name)])
        )
        for name in max_steps
    }
    at, smoothed, changes = dict.fromkeys(by_parameter, 0), dict.fromkeys(by_parameter, 0.0), []
    for step, *episode in events_of(episodes, test_steps):
        if episode:
            buffers[episode[0]].append(episode[1])
            continue
        emptied = []
        for name, ends in by_parameter.items():
            for behavior in named if shared else [criteria["behavior"] for criteria in ends[at[name] :][:1]]:
                if at[name] == len(ends) or behavior not in buffers:
                    continue
                criteria, buffer = ends[at[name]], buffers[behavior]
                by_reward = criteria["measure"] == "reward"
                if len(buffer) < max(criteria["min_lesson_length"], by_reward):
                    continue
                measure = sum(buffer) / len(buffer) if by_reward else step / max_steps[behavior]
                if legacy and not measure:
                    continue
                if criteria["signal_smoothing"] and (by_reward or legacy):
                    measure = smoothed[name] = 0.25 * smoothed[name] + 0.75 * measure
                if round(measure - criteria["threshold"], 11) > (-1e-12 if shared else 0):
                    at[name] += 1
                    changes.append([name, at[name], step])
                    emptied += [behavior] if legacy else buffers
        for behavior in emptied:
            buffers[behavior].clear()
    return changes


@pytest.mark.parametrize("rules", RULES)
def test_random_curricula(rules):
    total = 0
    for seed in range(80):
        parameters, episodes, max_steps, test_steps = random_case(seed)
        parameters = {"p0": parameters["p0"]} if rules == "lesson_controller" else parameters
        expected = one_test_at_a_time(parameters, episodes, max_steps, test_steps, rules)
        assert replay(parameters, episodes, max_steps, rules, test_steps) == expected, seed
        total += len(expected)
    assert total > 50


def test_under_the_lesson_controller_all_parameters_share_one_number():
    parameters = {"p": lessons(0.5, min_lesson_length=4), "q": lessons(9, min_lesson_length=4)}
    changes = replay(parameters, {"A": (np.arange(1, 10), np.ones(9))}, {"A": 9}, "lesson_controller")
    assert changes == [["p", 1, 4], ["q", 1, 4]]
