"""The arguments that may give a curve. Each guess is tried before it is taken."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from schedlab.frameworks.transformers.stages import PLATEAU, WSD
from schedlab.frameworks.write_back.distance import telling_steps
from schedlab.schedules import Schedule
from schedlab.schedules.fitting.line import tidy
from schedlab.schedules.torch.plateau import ReduceLROnPlateau


class Guess(NamedTuple):
    rate: float
    warm: int
    kind: str
    arguments: dict[str, Any]


def _fields(schedule: Schedule, *names: str) -> list[float]:
    values = (getattr(stage, name, None) for _, stage in schedule.live.walk() for name in names)
    return [int(value) if value == int(value) else value for value in values if isinstance(value, int | float)]


def guesses(schedule: Schedule, kind: str, arguments: dict[str, Any]) -> Iterator[Guess]:
    """Those of `kind` come first, and keep the way in which `arguments` state a floor."""
    yield from sorted(_guesses(schedule, arguments), key=lambda guess: guess.kind != kind)


def _guesses(schedule: Schedule, stated: dict[str, Any]) -> Iterator[Guess]:
    if isinstance(plateau := schedule.live, ReduceLROnPlateau):
        yield Guess(schedule.base, 0, PLATEAU, plateau.model_dump(exclude={"metric", "muted"}, exclude_defaults=True))
        return
    steps = telling_steps(schedule)
    values = schedule.values(steps)
    if np.isnan(values).any():  # torch raises during the run, and no schedule of transformers does.
        return
    length = schedule.length
    at_top = steps[values >= values.max() * (1 - 1e-13)]
    rate = tidy(float(values.max()))
    warm = int(at_top[0])
    last = float(schedule.values(length)[0])
    ends = [end * schedule.base for end in _fields(schedule, "end")[-1:]] + [last]
    for kind in ("constant", "constant_with_warmup", "linear", "cosine"):
        yield Guess(rate, 0 if kind == "constant" else warm, kind, {})
    for cycles in _fields(schedule, "cycles"):
        yield from (Guess(rate, warm, kind, {"num_cycles": cycles}) for kind in ("cosine", "cosine_with_restarts"))
    yield Guess(rate, warm, "cosine_with_restarts", {})
    if restarts := int((np.diff(values[steps >= warm]) > rate / 2).sum()):
        yield Guess(rate, warm, "cosine_with_restarts", {"num_cycles": restarts + 1})
    if 0 < last < rate:
        scale = round((length - warm) / ((rate / last) ** 2 - 1))
        yield Guess(rate, warm, "inverse_sqrt", {} if scale == (warm or 10_000) else {"timescale": max(scale, 1)})
    for end in dict.fromkeys(tidy(end) for end in ends if 0 <= tidy(end) < rate):
        yield from _with_floor(schedule, rate, warm, end, int(at_top[-1]), stated)


def _with_floor(
    schedule: Schedule, rate: float, warm: int, end: float, held: int, stated: dict[str, Any]
) -> Iterator[Guess]:
    length = schedule.length
    share = tidy(end / rate)
    first = tidy(float(schedule.values(0)[0]) / rate)
    floor: dict[str, Any] = {"min_lr": end} if "min_lr" in stated else {"min_lr_rate": share}
    for cycles in [{}, *({"num_cycles": each} for each in _fields(schedule, "cycles"))]:
        yield Guess(rate, warm, "cosine_with_min_lr", floor | cycles)
        yield Guess(rate, warm + 1, "cosine_warmup_with_min_lr", floor | cycles)
        yield Guess(rate, warm + 1, "cosine_warmup_with_min_lr", floor | cycles | {"warmup_lr_rate": first})
    middle = (warm + length) // 2
    left = (schedule.values(middle)[0] - end) / (rate - end)
    done = (middle - warm) / max(length - warm, 1)
    fitted = [round(math.log(left) / math.log(1 - done), 6)] if 0 < left < 1 and 0 < done < 1 else []
    for power in dict.fromkeys([*_fields(schedule, "power"), *fitted]):
        own: dict[str, Any] = {"lr_end": end, "power": power}
        yield Guess(
            rate,
            warm,
            "polynomial",
            {k: v for k, v in own.items() if k in stated or v != {"lr_end": 1e-7, "power": 1}[k]},
        )
    starts = [int(mark) for mark in schedule.marks() if warm <= mark <= held][-1:] or [held]
    spans = [int(span) for span in _fields(schedule, "length")[-1:] if starts[0] + span < length]
    for decay in [length - starts[0], *spans]:
        stable = {"num_stable_steps": starts[0] - warm} if "num_stable_steps" in stated or decay in spans else {}
        for down in ("cosine", "linear", "1-sqrt"):
            for up in ("linear", "cosine", "1-sqrt"):
                own = {"num_decay_steps": decay, **stable, "warmup_type": up, "decay_type": down, "min_lr_ratio": share}
                usual = {"warmup_type": "linear", "decay_type": "cosine", "min_lr_ratio": 0}
                yield Guess(rate, warm, WSD, {k: v for k, v in own.items() if k in stated or v != usual.get(k)})


def shortest_ratio(steps: int, total: int, rounds_up: bool = True) -> float:
    """
    >>> shortest_ratio(38, 375), shortest_ratio(37, 375, rounds_up=False)
    (0.1, 0.1)
    """
    ratios = (round((steps + (-0.5 if rounds_up else 0.5)) / total, digits) for digits in range(1, 16))
    near = (round(steps / total, digits) for digits in range(1, 16))
    own = (each for pair in zip(near, ratios, strict=True) for each in pair)
    return next((r for r in own if (math.ceil if rounds_up else math.floor)(total * r) == steps), steps / total)
