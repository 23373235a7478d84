import math
from functools import cache
from itertools import product

import numpy as np
import pytest

from schedlab.core.numerals import percent
from schedlab.design.file import dumps, loads
from schedlab.forecast.lessons.simulation import simulate
from schedlab.learn import LESSONS
from schedlab.learn.real_runs import LATE_DECAY
from schedlab.render.curves import actual_lines


@cache
def scenes(key):
    """The lesson at every stop of each slider, with the others at their ends and defaults."""
    controls = LESSONS[key].controls
    few = {name: (control.options[0], control.default, control.options[-1]) for name, control in controls.items()}
    rows = {row for name in controls for row in product(*(few | {name: controls[name].options}).values())}
    settings = [dict(zip(controls, row, strict=True)) for row in sorted(rows)]
    return [(setting, LESSONS[key].scene(**setting)) for setting in settings]


def rebound(period, times):
    rate = 0.05 * (1 + math.cos(math.pi * round(period * times) / period))
    return rate, "Back at 0.1"


def resume(stop, milestone):
    drops = (milestone <= stop) + (stop + milestone <= 100)
    return 0.1 * 0.1**drops, ["0.1: the drop is lost", "0.01: it drops once", "0.001: it drops twice"][drops]


def linear(share):
    return share / 2, "About an eighth of it"


# What each question comes to by arithmetic, and how the right guess ends where it is asked.
ANSWERS = {
    "chained": lambda factor, steps, gamma: (0.03 * gamma**steps, "all the decay so far stays"),
    "sequence": lambda factor, steps, gamma: (0.03, "Back at 0.03"),
    "order": lambda floor, gamma: (-1, "The cosine first is lower") if floor else (0, "They are the same"),
    "overwrite": lambda steps, start: (0.1, "no warm-up"),
    "rebound": rebound,
    "step": lambda collected, batch: (3e-4 * (1 - 1 / collected), "Still nearly 3e-4"),
    "resume": resume,
    "longer": lambda done, times: (3e-4 * (1 - (done + 1 / 500_000) / times), "higher, but below 3e-4"),
    "linear": linear,
    "power": lambda exponent: (3e-4 / 2**exponent, f" {100 / 2**exponent:.3g}% of the start"),
    "smoothing": lambda reward, threshold: (1, "episodes are in") if 0.75 * reward > threshold else (0, "threshold"),
    "buffer": lambda later_gate: (1, "Later"),
}


@pytest.mark.parametrize("key", ANSWERS)
def test_the_answer_is_right_at_every_setting(key):
    for setting, scene in scenes(key):
        truth, _ = ANSWERS[key](**setting)
        assert scene.truth == pytest.approx(truth, rel=1e-9, abs=1e-30 if truth else 1e-15), setting


@pytest.mark.parametrize("key", ANSWERS)
def test_one_guess_fits_the_question_as_it_is_asked(key):
    scene = LESSONS[key].scene()
    truth, words = ANSWERS[key](**{name: control.default for name, control in LESSONS[key].controls.items()})
    assert scene.right.endswith(words)
    assert scene.guesses[scene.right] == pytest.approx(truth, rel=0.06)
    assert len(set(scene.guesses.values())) == len(scene.guesses) > 1


@pytest.mark.parametrize(
    ("key", "line"), [("chained", "ChainedScheduler"), ("sequence", "SequentialLR"), ("rebound", "CosineAnnealingLR")]
)
def test_the_picture_stops_short_of_the_asked_step(key, line):
    scene = LESSONS[key].scene()
    [before], [after] = ([each for each in chart.lines if each.name == line] for chart in (scene.picture, scene.chart))
    assert np.isfinite(before.y[0]) and np.isnan(before.y[before.x >= scene.step]).all()
    assert np.interp(scene.step, after.x, after.y) == pytest.approx(scene.truth)


@pytest.mark.parametrize("lesson", LESSONS.values(), ids=LESSONS)
def test_a_lesson_has_a_picture_with_its_step_in_view_and_pins_nothing(lesson):
    scene = lesson.scene()
    assert any(np.isfinite(line.y).any() for line in scene.picture.lines)
    assert scene.step is None or scene.step <= min(scene.picture.last_step, scene.chart.last_step)
    assert not scene.design.pinned


@pytest.mark.parametrize(("key", "at_end"), [("step", 3e-4 * (1 - 1 / 4000)), ("resume", 0.001), ("longer", 0)])
def test_the_design_of_a_lesson_on_a_run_has_what_the_run_gets(key, at_end):
    design = LESSONS[key].scene().design
    [line] = actual_lines(design.schedules["learning_rate"], design.run)
    assert line.y[-1] == pytest.approx(at_end)


def test_the_chance_of_a_lucky_stretch_at_every_setting():
    noise = np.random.default_rng(0).standard_normal((1000, 3000))
    sums = np.pad(noise.cumsum(axis=1), ((0, 0), (1, 0)))
    for setting, scene in scenes("noise"):
        gate = setting["gate"]
        best = 0.7 + setting["spread"] * (sums[:, gate:] - sums[:, :-gate]).max(axis=1) / gate
        chance = (best > 0.8).mean()
        assert scene.truth == pytest.approx(chance, abs=0.12), setting
        assert scene.right == min(scene.guesses, key=lambda guess: abs(scene.guesses[guess] - chance)), setting


@pytest.mark.parametrize("key", ["smoothing", "buffer", "noise"])
def test_a_lesson_shows_the_forecast_of_its_own_design(key):
    for setting, scene in scenes(key):
        change = simulate(loads(dumps(scene.design))).changes[0]
        assert change.step is None or f"step {change.step:,}" in scene.moral, setting
        assert key != "noise" or f"in {percent(change.probability)} of the runs" in scene.moral, setting


def test_the_late_decay_is_the_logs_and_the_first_term_alone_misses_it():
    steps, _, losses = np.loadtxt(LATE_DECAY, delimiter=",", skiprows=1).T
    earlier, before = np.interp([16_000, 20_000], steps, losses)
    scene = LESSONS["decay"].scene()
    assert scene.truth == pytest.approx((before - losses[-1]) / (earlier - before))
    assert scene.right.startswith("Three times")
    *_, both, first = (np.interp([20_000, steps[-1]], line.x, line.y) for line in scene.chart.lines)
    assert both == pytest.approx([before, losses[-1]], abs=0.005)
    # The decay has 55% of the rates of the 4,000 steps before it, and the loss falls ever more slowly.
    assert 0.3 < (first[0] - first[1]) / (earlier - before) < 0.55


def test_every_lesson_is_checked():
    assert set(LESSONS) == {*ANSWERS, "noise", "decay"}


@pytest.mark.parametrize("lesson", LESSONS.values(), ids=LESSONS)
def test_the_numbers_follow_each_control_to_its_ends(lesson):
    for name, control in lesson.controls.items():
        first, last = (lesson.scene(**{name: value}) for value in (control.options[0], control.options[-1]))
        assert control.default in control.options
        assert first.setup + first.moral != last.setup + last.moral
        assert loads(dumps(last.design)) == last.design
