import pytest

from schedlab.core.errors import InputError
from schedlab.design.model import Design
from schedlab.design.rescaling import Rescale, rescaled

RUN = {"dataset_size": 10_000, "batch_size": 8, "sequence_length": 500}
WARMED = {"sequence": {"stages": [{"linear": {"start": 0, "end": 1, "length": 375}}, {"cosine": {"length": 3375}}]}}


def after(wanted, run=RUN, **fields):
    schedule = {"base": 1e-3, "length": 3750, "stack": WARMED} | fields
    return rescaled(Design(schedules={"learning_rate": schedule}, run=run), wanted)[0].schedules["learning_rate"]


@pytest.mark.parametrize(
    ("wanted", "warm", "length"),
    [
        (Rescale(batch_size=32), 94, 3 * 313),
        (Rescale(accumulation=2, devices=3), 63, 3 * 209),
        (Rescale(epochs=1.5), 188, 1875),
        (Rescale(tokens=1e9, batch_size=100), 2000, 20_000),
    ],
)
def test_the_lengths_follow_and_the_decay_still_ends_with_the_run(wanted, warm, length):
    schedule = after(wanted)
    assert (schedule.length, [stage.length for stage in schedule.live.stages]) == (length, [warm, length - warm])


@pytest.mark.parametrize(("peak", "times"), [("keep", 1), ("linear", 4), ("sqrt", 2)])
def test_the_peak_follows_its_rule_in_torchs_own_rates_too(peak, times):
    schedule = after(
        Rescale(devices=4, peak=peak), {}, length=4000, stack={"OneCycleLR": {"max_lr": 0.1, "total_steps": 4000}}
    )
    assert schedule.length == 1000 and schedule.values().max() == pytest.approx(0.1 * times)


def test_a_schedule_in_epochs_keeps_its_length():
    assert after(Rescale(batch_size=64), clock="epochs", length=90, stack="cosine").length == 90


@pytest.mark.parametrize(
    ("wanted", "words"),
    [
        (Rescale(batch_size=64), "needs the run's batch size"),
        (Rescale(tokens=1e9), "needs the run's batch size"),
        (Rescale(epochs=3), "run.dataset_size"),
        (Rescale(epochs=3, tokens=5), "both"),
        (Rescale(devices=0), "out of range"),
    ],
)
def test_what_is_missing_is_named(wanted, words):
    with pytest.raises(InputError, match=words):
        after(wanted, {})
