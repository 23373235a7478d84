"""The schedulers that DeepSpeed proposes for a design."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from typing import Any

from schedlab.frameworks.deepspeed.read import TRAINER, draw
from schedlab.frameworks.deepspeed.settings import RATE, Config
from schedlab.frameworks.deepspeed.stages import PARAMETERS
from schedlab.frameworks.flat.files import value_at
from schedlab.frameworks.flat.landmarks import DIGITS, Landmarks, landmarks_of, nearest_of
from schedlab.frameworks.flat.settings import Settings
from schedlab.frameworks.flat.write import Values, Writer
from schedlab.frameworks.source import LENGTH
from schedlab.schedules import Schedule
from schedlab.schedules.fitting.line import tidy

Guess = tuple[str, float, dict[str, Any]]
"""A scheduler's type, the peak, and its parameters."""
_NEW = """{
  "train_micro_batch_size_per_gpu": 8,
  "optimizer": {
    "type": "AdamW",
    "params": {
      "lr": 0.001
    }
  },
  "scheduler": {
    "type": "WarmupLR",
    "params": {
      "warmup_num_steps": 1000
    }
  }
}
"""


def guesses(wanted: Schedule, kind: str) -> list[Guess]:
    """Those of `kind` come first."""
    marks = landmarks_of(wanted)
    found = [each for peak in marks.peaks for each in (*_warm_ups(wanted, marks, peak), *_cycles(marks, peak))]
    return sorted(found, key=lambda guess: guess[0] != kind)


def _warm_ups(wanted: Schedule, marks: Landmarks, peak: float) -> Iterator[Guess]:
    second = tidy(float(wanted.values(1)[0]), DIGITS)
    tops = dict.fromkeys(max(top, 1) for top in (marks.top, marks.top - 1))
    totals = dict.fromkeys([wanted.length, *(end - early for end in marks.ends for early in (1, 0))])
    for shape, top, low in product(("log", "linear"), tops, dict.fromkeys([second, marks.first])):
        warm = {"warmup_type": shape, "warmup_num_steps": top}
        rates = {"warmup_min_lr": low, "warmup_max_lr": peak}
        yield "WarmupLR", peak, warm | rates
        for total in totals:
            yield "WarmupDecayLR", peak, warm | rates | {"total_num_steps": total}
            for floor in marks.floors if peak else ():
                ratios = {"warmup_min_ratio": tidy(low / peak, DIGITS), "cos_min_ratio": tidy(floor / peak, DIGITS)}
                yield "WarmupCosineLR", peak, warm | ratios | {"total_num_steps": total}


def _cycles(marks: Landmarks, peak: float) -> Iterator[Guess]:
    for end in marks.ends:
        sizes = {"cycle_second_step_size": end - marks.top, "cycle_first_step_size": marks.top}
        yield "OneCycle", peak, {"cycle_min_lr": marks.first, "cycle_max_lr": peak, **sizes}


def values_for(config: Config, kind: str, parameters: Mapping[str, Any]) -> dict[str, Any]:
    """The settings of a guess. Parameters that its scheduler would refuse are taken out."""
    own = config.own
    stated = own.keys_of(config.parameters_name)
    dropped = {} if kind == config.kind else dict.fromkeys(key for key in stated if key not in PARAMETERS[kind])
    return {config.type_name: kind} | {config.name(key): value for key, value in (dropped | dict(parameters)).items()}


def rescaled(config: Config, times: float) -> dict[str, float]:
    """The rates that the config states, each so many times as high."""
    own = config.own
    keys = own.keys_of(config.parameters_name)
    names = [config.prefix + RATE, *(config.name(key) for key in keys if key.endswith(("_lr", "eta_min")))]
    return {name: tidy(times * rate, DIGITS) for name in names if isinstance(rate := own.peek(name), int | float)}


def _guesses(wanted: Schedule, own: Settings) -> Iterator[Values]:
    config = Config(own)
    length = {LENGTH: wanted.length}
    yield length | rescaled(config, wanted.base / draw(own)[0].base)
    for kind, peak, parameters in guesses(wanted, config.kind):
        yield length | values_for(config, kind, parameters) | {RATE: peak}


def _propose(wanted: Schedule, own: Settings) -> Iterable[Values]:
    return nearest_of(_guesses(wanted, own), wanted, own, draw)


def _kept_in_step(values: Values, own: Settings) -> Values:
    """An optimizer's rate that was the peak stays the peak, though no update gets it."""
    peak = Config(own).name("warmup_max_lr")
    rate = value_at(own.stated.values, RATE)
    is_tied = rate is not None and RATE not in own.given and value_at(own.stated.values, peak) in (None, rate)
    new = values.get(peak) or own.given.get(peak)
    return {RATE: new} if is_tied and new else {}


WRITER = Writer(
    TRAINER,
    _propose,
    "ds_config.json",
    template=lambda schedule: _NEW,
    how=lambda own: Config(own).kind,
    tied=_kept_in_step,
)
