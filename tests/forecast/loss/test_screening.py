"""Logs that are untidy, and logs to which the law does not apply."""

from dataclasses import replace

import numpy as np
import pytest

from schedlab import InputError
from schedlab.forecast.loss import fit_loss, forecast_loss
from schedlab.forecast.loss.runs import loss_runs
from schedlab.forecast.loss.screening import screen
from tests.loss_runs import CONSTANT, COSINE, LENGTH, RESTARTS, STEPS, codes, noise, papers_losses, trace_of

CLEAN = papers_losses(COSINE)
LATE = np.clip(STEPS / LENGTH - 0.5, 0, None)


def screened(*arguments, **others):
    return screen(loss_runs(trace_of(*arguments, **others))[0][0])


def test_spikes_in_a_noisy_loss_are_left_out_and_told():
    losses = CLEAN + noise(0.02)
    losses[[60, 199]] += 3
    losses[120:126] += 2 * 0.6 ** np.arange(6)
    model = fit_loss(trace_of(COSINE, losses))
    assert model.notes == ("Left out as spikes of the loss: 8 rows, from step 1,220 on.",) and codes(model) == []
    assert forecast_loss(model, COSINE, STEPS[30:]).loss == pytest.approx(CLEAN[30:], abs=0.015)


@pytest.mark.parametrize("planned", [COSINE, CONSTANT, RESTARTS, RESTARTS.replace(length=2900)])
@pytest.mark.parametrize("size", [0, 0.003, 0.05])
def test_neither_noise_nor_a_restart_of_the_rate_raises_an_alarm(planned, size):
    steps = STEPS[planned.length >= STEPS]
    for seed in range(5):
        losses = papers_losses(planned, steps) + noise(size, len(steps), seed)
        found = screened(planned, losses + noise(0.05, len(steps), seed + 9), steps, validation_loss=losses)
        assert {each.code for each in found.diagnostics} <= {"rate-jumps"}


def test_a_validation_loss_that_turns_up_is_overfitting():
    model = fit_loss(trace_of(COSINE, CLEAN - LATE, validation_loss=CLEAN + LATE + noise(0.002)))
    assert codes(model)[0] == "overfitting" and "while its training loss falls" in model.cautions[0].message
    assert 1800 < model.screened[0].points.steps[-1] < 2300
    assert forecast_loss(model, COSINE).final.high > CLEAN[-1] + LATE[-1]


def test_a_validation_loss_that_stalls_is_overfitting():
    found = screened(COSINE, CLEAN - LATE, validation_loss=np.maximum(CLEAN, CLEAN[100]) + noise(0.001))
    assert codes(found) == ["overfitting"]


def test_a_few_validations_still_show_overfitting():
    trace = trace_of(COSINE)
    few = trace_of(COSINE, np.array([3, 3.1, 3.15, 3.17]), STEPS[49::50]).logged[1]._replace(name="validation_loss")
    [run], _ = loss_runs(replace(trace, logged=(*trace.logged, few)))
    assert (
        not run.is_validation and "only 4 rows" in run.diagnostics[0].message and codes(screen(run)) == ["overfitting"]
    )


def test_stairs_at_each_epoch_are_repeated_data():
    assert "repeated data" in screened(COSINE, CLEAN - 0.5 * (STEPS // 1500) + noise(0.02)).diagnostics[0].message


def test_a_log_that_leaves_the_law_fails_the_test_on_its_last_part():
    model = fit_loss(trace_of(COSINE, CLEAN - np.clip(STEPS / LENGTH - 0.75, 0, None) + noise(0.001)))
    assert codes(model) == ["poor-fit"] and model.backtest.error == pytest.approx(0.125, abs=0.03)


@pytest.mark.parametrize(
    ("losses", "reason"),
    [
        (np.where(STEPS > 3000, 7, CLEAN) + noise(0.01), "diverged: its loss rises"),
        (np.where(STEPS > 3000, 0, CLEAN), "diverged: after step 3,000"),
        (3 + noise(0.05), "does not fall"),
        (np.full(len(STEPS), 3.0), "does not fall"),
        (-CLEAN, "overfits or diverges"),
    ],
)
def test_a_run_that_does_not_learn_is_refused_with_the_reason(losses, reason):
    with pytest.raises(InputError, match=reason):
        fit_loss(trace_of(COSINE, losses))


def test_a_short_log_is_doubted_or_refused():
    assert codes(screened(COSINE, steps=STEPS[::14])) == ["short-log"]
    with pytest.raises(InputError, match="too short: it has 5 losses after the warm-up"):
        fit_loss(trace_of(COSINE, steps=STEPS[:14]))


def test_a_diverged_run_among_others_is_left_out_and_its_peak_with_it():
    wild = trace_of(COSINE.replace(base=0.1), np.where(STEPS > 3000, 7, CLEAN)).renamed(lambda _: "wild")
    model = fit_loss(replace(wild, logged=wild.logged + trace_of(COSINE).logged))
    assert model.peak == COSINE.base and model.notes[0].startswith("wild: It is left out. The run diverged")


@pytest.mark.parametrize(("first", "given", "warmup"), [(9, None, 200), (9, 50, 50), (120, None, 200), (0, 50, 200)])
def test_the_warmup_before_a_log_is_assumed_unless_given_or_logged(first, given, warmup):
    [run], _ = loss_runs(trace_of(COSINE, steps=STEPS[first:]), given)
    assert run.rates.warmup == warmup and len(run.diagnostics) == (first > 0 and given is None)
