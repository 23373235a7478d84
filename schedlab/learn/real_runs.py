"""The two real runs that ship with schedlab, and forecasts from them."""

from functools import cache
from pathlib import Path

from schedlab.core.bundle import EXAMPLES
from schedlab.forecast.loss import LossForecast, LossModel, fit_loss, forecast_loss
from schedlab.logs import LogOptions, read_uploads
from schedlab.schedules import Schedule, Stage
from schedlab.schedules.operators import Sequence
from schedlab.schedules.shapes import Constant, Cosine, Linear

COSINE = EXAMPLES / "loss_run" / "cosine_24000.csv"
LATE_DECAY = EXAMPLES / "late_decay" / "wsdld_20000_24000.csv"
PEAK, WARMUP, LENGTH = 3e-4, 2160, 24_000
CREDIT = (
    "The run is of a Llama-2 model with 100M parameters, from “A Multi-Power Law for Loss Curve Prediction Across "
    "Learning Rate Schedules” (Luo et al., 2025). MIT licence, © 2025 Kairong Luo."
)


@cache
def model_of(path: Path) -> LossModel:
    return fit_loss(read_uploads([(path.name, path.read_bytes())], LogOptions(wanted="loss")), WARMUP)


def after_warmup(*stages: Stage) -> Schedule:
    """With the runs' own peak, warm-up and length."""
    return Schedule(base=PEAK, length=LENGTH, stack=Sequence(stages=(Linear(start=0, end=1, length=WARMUP), *stages)))


def late_decay(steps: int) -> Schedule:
    return after_warmup(Constant(length=LENGTH - WARMUP - steps), Linear(end=0.1, length=steps))


@cache
def rivals() -> dict[str, LossForecast]:
    """From the cosine run alone."""
    schedules = {
        "cosine, as logged": after_warmup(Cosine(end=0.1, length=LENGTH - WARMUP)),
        "constant": after_warmup(Constant(length=LENGTH - WARMUP)),
        "constant, then a decay over 4,000 steps": late_decay(4000),
    }
    return {label: forecast_loss(model_of(COSINE), schedule) for label, schedule in schedules.items()}
