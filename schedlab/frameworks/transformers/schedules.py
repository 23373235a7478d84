"""transformers' schedules, each as the phases that it goes through. They are written here and nowhere else.

`stages` turns phases into a design's stages. The script reader reads this file's text as a part of its stub of
transformers, where a length may be fractional or not yet known. So it is plain Python that imports nothing of schedlab.
"""

from collections.abc import Callable
from typing import Any

Phase = dict[str, Any]


def phase(
    shape: str, start: float, end: float, origin: float, length: float, until: float | None, number: float = 1
) -> Phase:
    """A factor that goes from `start` to `end` in `length` steps, counted from the step `origin`.

    It holds for the steps below `until` that no earlier phase has, or with None for all the rest. `number` is the
    power of a polynomial, or the cycles of a cosine.
    """
    return {
        "shape": shape,
        "start": start,
        "end": end,
        "origin": origin,
        "length": max(1, length),
        "until": until,
        "number": number,
    }


def hold(value: float, until: float | None = None) -> Phase:
    return phase("constant", value, value, 0, 1, until)


def warm_up(warm: float) -> Phase:
    return phase("linear", 0, 1, 0, warm, warm)


# Each schedule takes the peak rate, the steps of the warm-up and of the run, and then its `lr_scheduler_kwargs`.


def constant(rate: float, warm: float, total: float) -> list[Phase]:
    return [hold(1)]


def constant_with_warmup(rate: float, warm: float, total: float) -> list[Phase]:
    return [warm_up(warm), hold(1)]


def linear(rate: float, warm: float, total: float) -> list[Phase]:
    return [warm_up(warm), phase("linear", 1, 0, warm, total - warm, total), hold(0)]


def cosine(rate: float, warm: float, total: float, num_cycles: float = 0.5) -> list[Phase]:
    """It climbs again once its steps are over."""
    return [warm_up(warm), phase("cosine", 1, 0, warm, total - warm, None, num_cycles)]


def cosine_with_restarts(rate: float, warm: float, total: float, num_cycles: float = 1) -> list[Phase]:
    return [warm_up(warm), phase("restarts", 1, 0, warm, total - warm, max(total, warm + 1), num_cycles), hold(0)]


def polynomial(rate: float, warm: float, total: float, lr_end: float = 1e-7, power: float = 1.0) -> list[Phase]:
    floor = lr_end / rate
    return [warm_up(warm), phase("polynomial", 1, floor, warm, total - warm, total, power), hold(floor)]


def inverse_sqrt(rate: float, warm: float, total: float, timescale: float | None = None) -> list[Phase]:
    return [warm_up(warm), phase("inverse_sqrt", 1, 0, warm, timescale or warm or 10_000, None)]


def cosine_with_min_lr(
    rate: float,
    warm: float,
    total: float,
    num_cycles: float = 0.5,
    min_lr: float | None = None,
    min_lr_rate: Any = None,
) -> list[Phase]:
    floor = min_lr_rate if min_lr is None else min_lr / rate
    return [warm_up(warm), phase("cosine", 1, floor, warm, total - warm, None, num_cycles)]


def cosine_warmup_with_min_lr(
    rate: float,
    warm: float,
    total: float,
    num_cycles: float = 0.5,
    min_lr: float | None = None,
    min_lr_rate: Any = None,
    warmup_lr_rate: float | None = None,
) -> list[Phase]:
    """Its warm-up is done, and its cosine starts, a step earlier than the others'."""
    floor = min_lr_rate if min_lr is None else min_lr / rate
    first = 1 / max(1, warm) if warmup_lr_rate is None else warmup_lr_rate
    # A whole warm-up ends on the peak, which is the cosine's first value too.
    until = warm - 1 if warm > 1 and warm % 1 == 0 else warm
    return [
        phase("linear", first, 1, 0, warm - 1, until),
        phase("cosine", 1, floor, warm - 1, total - warm, None, num_cycles),
    ]


def warmup_stable_decay(
    rate: float,
    warm: float,
    total: float,
    num_decay_steps: float,
    num_stable_steps: float | None = None,
    warmup_type: str = "linear",
    decay_type: str = "cosine",
    min_lr_ratio: float = 0,
    num_cycles: float = 0.5,
) -> list[Phase]:
    fall = total - num_decay_steps if num_stable_steps is None else warm + num_stable_steps
    # Half a cosine, or a polynomial with the power of a square root.
    rise = phase("polynomial" if warmup_type == "1-sqrt" else warmup_type, min_lr_ratio, 1, 0, warm, warm, 0.5)
    decay = phase(decay_type, 1, min_lr_ratio, fall, num_decay_steps, fall + num_decay_steps, num_cycles)
    return [rise, hold(1, fall), decay, hold(min_lr_ratio)]


SCHEDULES: dict[str, Callable[..., list[Phase]]] = {
    "linear": linear,
    "cosine": cosine,
    "cosine_with_restarts": cosine_with_restarts,
    "polynomial": polynomial,
    "constant": constant,
    "constant_with_warmup": constant_with_warmup,
    "inverse_sqrt": inverse_sqrt,
    "cosine_with_min_lr": cosine_with_min_lr,
    "cosine_warmup_with_min_lr": cosine_warmup_with_min_lr,
    "warmup_stable_decay": warmup_stable_decay,
}
"""By `lr_scheduler_type`."""
