import numpy as np
import pytest

from schedlab.core.errors import InputError
from schedlab.design.fit import fit
from schedlab.logs import LogOptions, read_trace
from schedlab.schedules import Run, Schedule
from schedlab.schedules import comparison as compare
from tests.logs.reading import CASES

STEPS = np.arange(0, 10_001, 50.0)
DONE = STEPS / 10_000


def test_the_figures_of_a_triangle():
    up = {"piecewise": {"points": [[0, 0], ["25%", 1], ["100%", 0]]}}
    for length in (100, 10**10):
        figures = compare.summary(Schedule(base=2, length=length, stack=up))
        assert (figures.peak, figures.warm_up) == (2, length // 4)
        assert figures.final == pytest.approx(2 / (0.75 * length), rel=1e-5)
        assert (figures.mean, figures.area) == pytest.approx((1, length), rel=1e-6)


def test_a_variant_on_which_torch_raises_is_marked():
    stacks = {
        "sound": {"ExponentialLR": {"gamma": 0.5}},
        "late": {"ConstantLR": {"factor": 0, "total_iters": 2}},
        "at once": {"LinearLR": {"start_factor": 0}},
    }
    variants = {label: Schedule(base=1, length=4, stack=stack) for label, stack in stacks.items()}
    rows = compare.table(variants)
    problems = ["", "torch raises ZeroDivisionError at step 2", "torch raises ValueError at step 0"]
    assert [row["Problem"] for row in rows] == problems
    assert [row["Final"] for row in rows] == ["0.125", "–", "–"] and "nan" not in str(rows)
    assert "Problem" not in compare.table({"sound": variants["sound"]})[0]


def test_a_sweep_changes_one_field():
    schedule = Schedule(base=1, length=2, stack={"ExponentialLR": {"gamma": 0.5}})
    variants = compare.sweep(schedule, "ExponentialLR.gamma", ["0,1", 2])
    assert [variant.values(2)[0] for variant in variants.values()] == pytest.approx([0.01, 4])
    with pytest.raises(InputError, match=r"ExponentialLR\.gamma"):
        compare.sweep(schedule, "ExponentialLR.gama", [1])


def test_clocks_are_converted_or_else_said_to_differ():
    variants = {"a": Schedule(base=1, length=10), "b": Schedule(base=1, length=500, clock="env_steps")}
    curves, title = compare.on_one_axis(variants, Run(steps_per_update=100))
    assert (curves["b"].steps[-1], title) == (5, "updates")
    assert "clocks differ" in compare.on_one_axis(variants, Run())[1]


@pytest.mark.parametrize(
    ("name", "factors"),
    [
        ("constant", np.ones(len(STEPS))),
        ("linear to 0", 1 - DONE),
        ("polynomial", 0.1 + 0.9 * (1 - DONE) ** 3),
        ("exponential", 0.9997**STEPS),
        ("step_decay", 0.5 ** (STEPS // 3000)),
        ("3 held levels", np.select([STEPS < 5000, STEPS < 8000], [1, 0.2], 0.1)),
        (
            "linear warm-up, then cosine to 0",
            np.where(DONE < 0.07, DONE / 0.07, np.cos(np.pi / 2 * (DONE - 0.07) / 0.93) ** 2),
        ),
        ("linear warm-up, then a hold, then linear", np.interp(DONE, [0, 0.1, 0.7, 1], [0, 1, 1, 0.3])),
        ("linear warm-up, then inverse_sqrt", np.minimum(STEPS / 730, np.sqrt(730 / np.maximum(STEPS, 1)))),
        ("cosine restarts that decay", 0.8 ** (STEPS // 3000) * (1 + np.cos(np.pi * (STEPS % 3000) / 3000)) / 2),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_logged_recipe_is_recovered(name, factors):
    best = fit(STEPS[1:], (3e-4 * factors[1:]).astype(np.float32))[0]
    assert best.name == name
    assert best.schedule.values(STEPS[1:]) == pytest.approx(3e-4 * factors[1:], abs=3e-9)


def test_noise_does_not_make_it_complicated_and_the_error_is_true():
    logged = 0.1 * (1 - DONE) + np.random.default_rng(0).uniform(-4e-4, 4e-4, len(STEPS))
    best = fit(STEPS, logged)[0]
    assert best.name == "linear to 0"
    assert best.error == pytest.approx(np.abs(best.schedule.values(STEPS) - logged).max() / logged.max())


def test_a_curve_of_no_known_shape_gets_knots():
    best = fit(STEPS, 2 + np.sin(9 * DONE**2))[0]
    assert best.name.endswith("knots") and best.error <= 0.01


@pytest.mark.parametrize(("steps", "values"), [([0, 1], [1, 1]), ([0, 1, 2], [0, 0, 0]), ([0, 1, 2], [1, np.nan, 1])])
def test_a_log_that_cannot_be_fitted(steps, values):
    with pytest.raises(InputError, match="the log"):
        fit(steps, values)


def fit_of(name):
    return fit(*read_trace(CASES / name, LogOptions(wanted="learning_rate")).require("learning_rate"))[0]


@pytest.mark.parametrize("name", ["fit_iter.csv", "fit_epoch_step.csv"])
def test_iterations_and_steps_within_epochs_are_the_clock(name):
    warm_up, decay = fit_of(name).schedule.stack.stages
    assert (warm_up.kind, warm_up.length, decay.kind, decay.length) == ("linear", 200, "cosine", 1800)


def test_a_polynomial_ends_at_0_and_not_below():
    stack = fit_of("fit_polynomial.csv").schedule.stack
    assert (stack.kind, stack.power, stack.end, stack.length) == ("polynomial", 0.9, 0, 1000)


def test_a_late_drop_counts_though_it_is_small_beside_the_peak():
    best = fit_of("fit_steps.csv")
    assert best.name == "linear warm-up, then 4 held levels"
    assert best.schedule.values([0, 5, 29, 30, 59, 60, 79, 80]) == pytest.approx(
        [0.01, 0.1, 0.1, 0.01, 0.01, 1e-3, 1e-3, 1e-4]
    )


@pytest.mark.parametrize("floor", [0.01, 0.001])
def test_a_cosine_keeps_its_floor(floor):
    decay = floor + (1 - floor) * np.cos(np.pi / 2 * (STEPS - 500) / 9500) ** 2
    rates = 3e-4 * np.where(STEPS < 500, 0.01 + 0.99 * STEPS / 500, decay)
    assert fit(STEPS, rates)[0].schedule.values(STEPS) == pytest.approx(rates, rel=1e-3)


def test_knots_follow_small_rates_too():
    rates = np.exp(-9 * DONE + np.sin(12 * DONE))
    best = fit(STEPS, rates)[0]
    assert best.name.endswith("knots")
    assert np.all(np.abs(best.schedule.values(STEPS) - rates) <= 0.1 * rates + 2e-5)


@pytest.mark.parametrize(
    ("name", "steps", "rates"),
    [
        ("trainer_state.json", [10, 20, 30], [0.002, 0.001, 0]),
        ("lightning_lr_only.csv", [9, 19, 29], [0.1, 0.05, 0.025]),
    ],
)
def test_a_trainers_history_is_fitted(name, steps, rates):
    assert fit_of(name).schedule.values(steps) == pytest.approx(rates, rel=1e-4)


def test_restarts_that_stretch_keep_their_floor():
    stack = {"repeat": {"stage": {"cosine": {"end": 0.02, "length": 1000}}, "decay": 0.7, "stretch": 2}}
    schedule, steps = Schedule(base=0.05, length=14_500, stack=stack), np.linspace(0, 14_500, 2000).astype(int)
    assert fit(steps, schedule.values(steps))[0].schedule.stack == schedule.stack
