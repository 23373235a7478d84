"""Forecasts, rankings and suggestions, held against the paper's formula."""

import numpy as np
import pytest

from schedlab import Design, InputError, Schedule
from schedlab.forecast.loss import chance_below, fit_loss, forecast_loss, next_run, rank_losses
from schedlab.forecast.loss.logged_design import logged_design
from schedlab.forecast.loss.sentences import length_sentences, ranking_lines
from schedlab.forecast.loss.suggestion import suggest_schedule
from tests.loss_runs import (
    CONSTANT,
    COSINE,
    EARLY_DROP,
    LATE_DECAY,
    LENGTH,
    PEAK,
    RESTARTS,
    STEPS,
    codes,
    example_model,
    model_of,
    noise,
    papers_losses,
    schedule,
    trace_of,
)


def width(forecast):
    return forecast.final.high - forecast.final.low


def true_end(planned):
    return papers_losses(planned, [planned.length])[0]


@pytest.mark.parametrize("planned", [CONSTANT, LATE_DECAY, EARLY_DROP, RESTARTS])
def test_one_cosine_run_gives_a_band_that_holds_other_schedules(planned):
    found, truth = forecast_loss(model_of(COSINE), planned, STEPS[10:]), papers_losses(planned)[10:]
    assert np.mean((found.low <= truth) & (truth <= found.high)) > 0.85
    assert width(found) < 0.15 and np.abs(found.loss - truth).mean() < 0.02


def test_the_real_example_is_followed_and_its_design_recovered():
    model = example_model()
    planned = logged_design(model.runs[0]).schedules["learning_rate"]
    assert planned.values([0, 1080, 2160, 13_080]) == pytest.approx([0, 1.5e-4, 3e-4, 1.65e-4], abs=1e-8)
    steps, losses = model.runs[0].loss
    assert np.abs(forecast_loss(model, planned, steps).loss - losses).mean() < 0.003
    assert model.backtest.passed and model.cautions == ()
    assert "warm-up from 0 over 2,160 steps is assumed" in model.notes[0]


def test_a_design_with_no_warmup_gains_nothing_on_a_log_that_shows_none():
    stages = [{"constant": {"length": 2160}}, {"cosine": {"end": 0.1, "length": 21_840}}]
    found = forecast_loss(example_model(), Schedule(base=3e-4, length=23_920, stack={"sequence": {"stages": stages}}))
    assert rank_losses({"same": found}).places[0].chance == pytest.approx(0.5, abs=0.2)
    assert "has no warm-up" in found.notes[0]


def test_the_units_of_rate_step_and_loss_make_no_difference():
    def stretched(decay):
        return schedule(decay, length=250 * LENGTH, peak=0.4, warmup=50_000)

    losses = 7 + 100 * (papers_losses(COSINE) + noise(0.001))
    model = fit_loss(trace_of(stretched({"cosine": {"end": 0.1, "length": "95%"}}), losses, 250 * STEPS))
    found = forecast_loss(model, stretched({"linear": {"length": "95%"}})).final
    plain = forecast_loss(model_of(COSINE), schedule({"linear": {"length": "95%"}})).final
    assert (np.array(found) - 7) / 100 == pytest.approx(plain, abs=0.003)


def test_a_constant_run_leaves_a_decay_open_and_asks_for_a_run_that_decays():
    model = model_of(CONSTANT)
    held, decayed = forecast_loss(model, CONSTANT), forecast_loss(model, LATE_DECAY)
    assert codes(model) == ["no-decay"] and codes(model_of(COSINE)) == []
    assert decayed.final.low < true_end(LATE_DECAY) < decayed.final.high
    assert width(decayed) > 8 * width(held) and width(decayed) > 2 * width(forecast_loss(model_of(COSINE), LATE_DECAY))
    asked = next_run([decayed])
    assert asked.schedule.length < LENGTH / 2 and asked.schedule.values()[-1] < PEAK / 2
    both = [
        trace_of(CONSTANT).renamed(lambda _: "a"),
        trace_of(asked.schedule, steps=STEPS[:65]).renamed(lambda _: "b"),
    ]
    after = forecast_loss(fit_loss(type(both[0])("runs", "Table", (), both[0].logged + both[1].logged)), LATE_DECAY)
    assert 1 - width(after) / width(decayed) == pytest.approx(asked.narrowing, abs=0.2)


def test_a_ranking_orders_what_it_can_and_says_what_it_cannot():
    twin = schedule({"constant": {"length": 2990}}, {"linear": {"length": 810}})
    planned = {"drop": EARLY_DROP, "cosine": COSINE, "late": LATE_DECAY, "twin": twin}
    assert true_end(LATE_DECAY) + 0.03 < true_end(COSINE) < true_end(EARLY_DROP) - 0.03
    forecasts = {label: forecast_loss(model_of(COSINE), each) for label, each in planned.items()}
    ranking = rank_losses(forecasts)
    first, second, cosine, drop = ranking.places
    assert ({first.label, second.label}, cosine.label, drop.label) == ({"late", "twin"}, "cosine", "drop")
    assert first.chance > 0.85 and 0.3 < cosine.chance < 0.7 and drop.chance < 0.05
    assert ranking.logged_loss == pytest.approx(true_end(COSINE), abs=0.002)
    assert first.tied_with[0] == second.label and cosine.tied_with == ()
    assert any(line.startswith(f"The data cannot separate {first.label} from") for line in ranking_lines(ranking))
    both_ways = chance_below(first.forecast, cosine.forecast) + chance_below(cosine.forecast, first.forecast)
    assert both_ways == pytest.approx(1)


@pytest.mark.parametrize(
    ("planned", "code"),
    [
        (COSINE.replace(base=2 * PEAK), "higher-peak"),
        (COSINE.replace(base=PEAK / 2), "lower-peak"),
        (CONSTANT.replace(length=10 * LENGTH), "longer-run"),
        (schedule({"constant": {}}, length=150, warmup=100), "shorter-run"),
        (schedule({"constant": {}}, warmup=5), "shorter-warmup"),
    ],
)
def test_a_schedule_beyond_the_log_gets_a_caution(planned, code):
    assert codes(forecast_loss(model_of(COSINE), planned)) == [code]
    assert codes(forecast_loss(model_of(COSINE), LATE_DECAY)) == []


def test_a_design_in_epochs_is_put_on_the_logs_clock():
    in_epochs = Schedule(base=PEAK, clock="epochs", length=40, stack={"StepLR": {"step_size": 30, "gamma": 0.1}})
    in_steps = Schedule(base=PEAK, length=4000, stack={"StepLR": {"step_size": 3000, "gamma": 0.1}})
    design = Design(schedules={"learning_rate": in_epochs}, run={"updates_per_epoch": 100})
    found = forecast_loss(model_of(COSINE), design, [20, 31, 40])
    assert found.loss == pytest.approx(forecast_loss(model_of(COSINE), in_steps, [2000, 3100, 4000]).loss, abs=1e-3)
    with pytest.raises(InputError, match="counts epochs, and the log counts updates"):
        forecast_loss(model_of(COSINE), in_epochs)


@pytest.mark.parametrize("at", [[], [-1], [np.nan], "soon", [[1, 2]]])
def test_bad_steps_are_refused(at):
    with pytest.raises(InputError, match="not a list of steps"):
        forecast_loss(model_of(COSINE), COSINE, at)


def test_the_suggestion_really_beats_the_usual_schedules_at_no_higher_a_peak():
    found = suggest_schedule(model_of(COSINE), LENGTH)
    planned = found.design.schedules["learning_rate"]
    assert planned.length == LENGTH and planned.values().max() == PEAK and len(planned.stack.stages) <= 3
    assert true_end(planned) < min(true_end(COSINE) - 0.03, true_end(LATE_DECAY) + 0.005)
    bought = true_end(planned) - true_end(found.longer.schedule)
    assert found.longer.schedule.length == 4800
    assert found.forecast.final.loss - found.longer.final.loss == pytest.approx(bought, abs=0.008)


def test_from_the_middle_of_a_run_the_past_stands():
    model = fit_loss(trace_of(COSINE, steps=STEPS[:120]))
    found = suggest_schedule(model, LENGTH, from_now=True)
    for forecast in (found.forecast, found.decay_now, found.longer):
        assert forecast.schedule.values(range(2401)) == pytest.approx(COSINE.values(range(2401)), abs=PEAK / 100)
        assert forecast.schedule.values().max() <= PEAK
        assert forecast.final.low < true_end(forecast.schedule) < forecast.final.high
    assert np.all(np.diff(found.decay_now.schedule.values(range(2400, LENGTH + 1))) < 0)
    # Whatever a schedule says of the past, it is the log's.
    on_from_here = forecast_loss(model, CONSTANT, [2400], from_now=True)
    assert on_from_here.loss == pytest.approx(papers_losses(COSINE, [2400]), abs=0.002)
    with pytest.raises(InputError, match="already at step 2,400"):
        suggest_schedule(model, 2000, from_now=True)


def test_a_run_that_has_decayed_to_0_is_warmed_up_again():
    found = suggest_schedule(fit_loss(trace_of(LATE_DECAY)), 2 * LENGTH, from_now=True)
    assert found.decay_now is None and true_end(found.forecast.schedule) < true_end(LATE_DECAY) - 0.03


@pytest.mark.parametrize(("times", "is_told"), [(1, False), (2, True)])
def test_a_ranking_of_unlike_lengths_says_so(times, is_told):
    planned = {"cosine": COSINE, "constant": CONSTANT.replace(length=times * LENGTH)}
    ranking = rank_losses({label: forecast_loss(model_of(COSINE), each) for label, each in planned.items()})
    assert bool(length_sentences(ranking)) == is_told
