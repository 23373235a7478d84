"""Forecasts, explanations, tuning and plan against fact."""

from dataclasses import replace

import numpy as np
import pytest

from harness.curricula import REACH, REACH_CHANGES, design_of, lessons, table
from schedlab.core.errors import InputError
from schedlab.forecast.lessons import simulation
from schedlab.forecast.lessons.lesson_status import why, why_stuck
from schedlab.forecast.lessons.plan_and_fact import partings
from schedlab.forecast.lessons.simulation import simulate, under_each_rule_set
from schedlab.forecast.lessons.synthetic_learner import PRESETS
from schedlab.forecast.lessons.tuning import sweep, tune
from schedlab.frameworks import open_design
from schedlab.logs import read_trace
from schedlab.render.curriculum import forecast_chart
from schedlab.render.figures import figure
from schedlab.render.logs import trace_chart
from schedlab.runs.episodes import Logged, completed

DESIGN, EVENTS = open_design(REACH / "configuration.yaml"), read_trace(REACH / "Reach")
EXACT = {"half_time": 0.1, "drop": 0.5, "ceiling_drop": 0, "noise": 0}
RAMP = table(step=range(10, 100_001, 10), reward=np.arange(1, 10_001) / 10_000, length=[10] * 10_000)


def steps(forecast):
    return [change.step for change in forecast.changes]


def changed(design, index, **criteria):
    return design.replace(curriculum=design.curriculum.with_criteria("distance", index, **criteria))


def test_episodes_give_the_real_changes():
    assert steps(simulate(DESIGN, read_trace(REACH / "episodes.csv"), draws=20)) == pytest.approx(
        REACH_CHANGES, abs=150
    )


def test_summaries_hold_the_real_changes_in_their_bands():
    forecast = simulate(DESIGN, EVENTS)
    assert not forecast.fresh
    assert all(
        c.low <= true <= c.high and c.high - c.low < 6000
        for c, true in zip(forecast.changes, REACH_CHANGES, strict=True)
    )
    assert all(change.logged and change.probability == 1 for change in forecast.changes)
    assert steps(simulate(DESIGN, EVENTS, seed=1)) == steps(forecast) == [4000, 7000, 10_000]


def test_a_new_run_depends_on_the_seed_alone():
    first, again, other = (steps(simulate(DESIGN, EVENTS, seed, fresh=True, draws=40)) for seed in (0, 0, 1))
    assert first == again != other


def test_drawn_episodes_agree_with_each_summary():
    [track], rng = EVENTS.tracks, np.random.default_rng(0)
    logged = Logged(completed(track, 1, None), [], rng)
    for row in (0, 4, 20):
        rewards = logged.between(track.steps[row] - 1000, track.steps[row], rng).values
        assert (
            len(rewards) == track.counts[row] and track.lows[row] <= rewards.min() <= rewards.max() <= track.highs[row]
        )
        assert (rewards.mean(), rewards.std()) == pytest.approx((track.rewards[row], track.deviations[row]), abs=0.005)


def test_logged_lesson_numbers_are_not_echoed():
    [track] = RAMP.tracks
    early = replace(RAMP, tracks=(replace(track, lessons={"p": (track.steps > 20_000) * 1.0}),))
    assert steps(simulate(design_of(lessons(0.6)), early, draws=20)) == pytest.approx([60_000], rel=0.1)


def test_moving_a_threshold_moves_the_drop_after_it():
    """The reward climbs by 1 over the run, and lesson 1 costs 0.3. The log changed at 0.4; the design waits."""
    at = np.arange(10, 100_001, 10)
    log = table(step=at, reward=at / 1e5 - 0.3 * (at > 40_000), length=[10] * len(at), lesson=(at > 40_000) * 1)
    forecast = simulate(design_of(lessons(0.7, 0.5, min_lesson_length=20)), log, draws=40)
    assert forecast.fresh and forecast.changes[0].beyond_data
    assert steps(forecast) == pytest.approx([70_000, 80_000], rel=0.12)


def test_a_band_widens_beyond_the_data():
    near, far = (
        simulate(changed(DESIGN, 0, threshold=t), EVENTS, draws=60, fresh=True).changes[0] for t in (0.65, 0.93)
    )
    assert (near.beyond_data, far.beyond_data) == (False, True) and far.high - far.low > 1.5 * (near.high - near.low)


def test_what_a_log_lacks_is_said_and_can_be_set():
    means, design = (
        table(step=range(1000, 100_001, 1000), reward=[1.0] * 100),
        design_of(lessons(0.5, min_lesson_length=200)),
    )
    assert sum("assumed" in note for note in simulate(design, means, draws=3).notes) == 2
    told = simulate(
        design_of(lessons(0.5, min_lesson_length=200), episode_length=50, reward_noise=0.1), means, draws=21
    )
    assert "assumed" not in str(told.notes) and steps(told) == pytest.approx([200 * 50], abs=300)


def test_noise_is_judged_from_the_means_nearby():
    means = np.append(np.zeros(100), np.random.default_rng(0).normal(0, 0.3, 400))
    [track] = table(step=range(1000, 500_001, 1000), reward=means).tracks
    deviations = completed(track, 10, None).deviations
    assert deviations[:80].max() == 0 and np.median(deviations[120:]) == pytest.approx(0.3 * 100**0.5, rel=0.15)


def test_a_clip_keeps_a_threshold_out_of_reach():
    assert steps(simulate(design_of(lessons(0.6), clip_max=0.5), RAMP, draws=3)) == [None]


def test_a_synthetic_learner_reacts_to_its_lessons():
    """Two half times close the gap to 0.25. The drop leaves a gap of 0.625, which takes log2(2.5) more."""
    design = design_of(lessons(0.75, 0.75), episode_length=10, learner=EXACT)
    assert steps(simulate(design)) == pytest.approx([20_000, 20_000 + 13_219], rel=0.04)


@pytest.mark.parametrize(
    ("trouble", "step"), [({"plateau_at": 0.1, "plateau_length": 0.3}, 50_000), ({"collapse_at": 0.1}, None)]
)
def test_plateau_and_collapse(trouble, step):
    assert steps(simulate(design_of(lessons(0.75), learner=EXACT | trouble), draws=99)) == [
        step and pytest.approx(step, rel=0.03)
    ]


def test_noise_passes_a_threshold_before_the_mean_does():
    ends = lessons(0.75, min_lesson_length=10)
    quiet, noisy = (simulate(design_of(ends, learner=EXACT | n), draws=30) for n in ({}, {"noise_type": "win_lose"}))
    assert steps(noisy)[0] < 0.7 * steps(quiet)[0]
    assert len({steps(simulate(design_of(ends, learner=p), draws=5))[0] for p in PRESETS.values()}) > 4


def test_progress_and_an_unknown_behavior():
    design = design_of({"p": lessons(0.25, measure="progress"), "q": lessons(0, behavior="B")})
    forecast = simulate(design, draws=9)
    assert steps(forecast) == pytest.approx([25_000, None], abs=150)
    assert "watches 'B', and no such behavior trains" in "".join(why_stuck(forecast).values())


def test_behaviors_keep_their_own_clocks():
    log = table(
        step=[*range(10, 1001, 10), *range(20, 2001, 20)],
        behavior="A" * 100 + "B" * 100,
        reward=[1] * 200,
        length=[10] * 200,
    )
    design = design_of({"p": lessons(0, behavior="B", min_lesson_length=30)}, 2000)
    assert steps(simulate(design, log, draws=5)) == [600]
    with pytest.raises(InputError, match="rewards only of"):
        simulate(design_of(lessons(0, behavior="A")), table(step=[1, 2], behavior="XY", reward=[1, 1]))


def test_rule_sets_compare():
    ones = table(reward=[1] * 100, length=[10] * 100)
    forecasts = under_each_rule_set(design_of(lessons(1, min_lesson_length=5, signal_smoothing=False), 1000), ones)
    assert [steps(forecast) for forecast in forecasts.values()] == [[None], [None], [50], [None]]


def test_why_names_the_gate_the_buffer_and_the_distance():
    design = design_of(lessons(0.9, min_lesson_length=101, signal_smoothing=False))
    forecast = simulate(design, RAMP, draws=3)
    assert "The gate is shut" in why(forecast, "p", 500) and "last lesson" in why(forecast, "p", 99_000)
    sentence = why(forecast, "p", 40_500)
    assert "101 of 101 episodes, with a mean reward of 0.4. That is 0.5 short of the threshold of 0.9." in sentence
    ones = table(reward=[1] * 100, length=[10] * 100)
    assert "must be strictly above" in why_stuck(simulate(design_of(lessons(1), 1000), ones, draws=3))["p"]


def test_tuning_finds_the_thresholds_of_a_known_curve():
    design = design_of(lessons(0.1, {"measure": "progress"}), episode_length=50, learner=EXACT)
    proposal = tune(design, starts=[20_000, "60%"])
    assert proposal.thresholds == pytest.approx((0.75, 0.6), abs=0.02) and not proposal.notes
    assert tune(design).starts == (33_333, 66_667)


def test_tuning_says_what_a_gate_forbids():
    design = design_of(lessons(0.5, min_lesson_length=500), episode_length=100, learner=EXACT)
    assert "needs 500 episodes" in tune(design, starts=[10_000]).notes[0]
    with pytest.raises(InputError, match="do not rise"):
        tune(design, starts=["120%"])


def test_a_sweep_rises_with_threshold_and_gate():
    grid = sweep(design_of(lessons(0.5, min_lesson_length=40), episode_length=200, learner=EXACT), None, "p", 0)
    assert 0.5 in grid.thresholds and grid.gates == (10, 20, 40, 80, 160) and grid.steps[-1, 0] == 160 * 200
    assert np.all(np.diff(grid.steps, axis=0) >= 0) and np.all(np.diff(grid.steps, axis=1) >= 0)


def test_a_run_agrees_with_its_own_config_and_parts_from_another():
    [rate] = partings(DESIGN, EVENTS, simulate(DESIGN, EVENTS, draws=60))
    assert rate.step is None and "follows the design" in rate.message
    held = {"piecewise": {"points": [[0, 1], [15_000, 0.5], [30_000, 0.5]]}}
    other = DESIGN.with_schedule("learning_rate", DESIGN.schedules["learning_rate"].replace(stack=held))
    other = changed(other, 0, threshold=0.95)
    lesson, rate = partings(other, EVENTS, simulation.replay(other, EVENTS))
    assert (lesson.step, rate.step) == (4000, 16_000) and "between steps 3,000 and 4,000" in lesson.message


def test_the_figure_has_one_step_axis_and_keeps_names_as_text():
    design = design_of({"<b>p": lessons(0.5)}, rolling_window=50)
    drawn = figure(forecast_chart(design, simulate(design, RAMP, draws=3)))
    lines = {line.name: line for line in drawn.data}
    assert set(lines) == {
        "logged reward",
        "rolling mean of 50",
        "smoothed measure",
        "threshold",
        "&lt;b&gt;p",
        "learning rate",
    }
    assert lines["&lt;b&gt;p"].x[1] == pytest.approx(50_000, abs=50) and {line.xaxis for line in drawn.data} == {None}
    assert max(trace_chart(design_of({}, clip_max=0.5), RAMP).lines[0].y) == 0.5
