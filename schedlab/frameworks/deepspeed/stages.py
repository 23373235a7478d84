"""DeepSpeed's schedulers as stages.

The engine steps its scheduler after each update, and a warm-up starts to count at that first step. So the first two
updates both get the lowest rate.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from schedlab.frameworks.flat.stages import formula, in_sequence
from schedlab.schedules import Stage
from schedlab.schedules.fitting.samples import neat
from schedlab.schedules.ramps import Logarithmic, Stairs
from schedlab.schedules.shapes import Constant, Cosine, Linear
from schedlab.schedules.waves import CosineWave
from schedlab.sources.pins import Version

NEWEST = "0.20.4"
"""The version that is drawn, unless another is given or pinned."""
SETS_FIRST_RATE = (0, 15, 3)
"""Before it, the first update of a warm-up gets the optimizer's own rate."""
INHERITS_PEAK = (0, 17, 2)
"""Before it, WarmupLR has a default peak too."""
HOLDS_FLOOR = (0, 19, 3)
"""Before it, the cosine climbs again after its end."""
HAS_STAIRS = (0, 19, 4)
"""Before it, OneCycle ignores its stair counts."""
DEFAULT_PEAK = 0.001
PEAKS = ("warmup_max_lr", "cycle_max_lr", "lr_range_test_min_lr")
"""The parameters that take the place of the optimizer's rate."""
REQUIRED = object()
_WARMUP = {"warmup_num_steps": 1000, "warmup_type": "log"}
PARAMETERS: dict[str, dict[str, Any]] = {
    "WarmupLR": {"warmup_min_lr": 0, "warmup_max_lr": None, **_WARMUP},
    "WarmupDecayLR": {"total_num_steps": REQUIRED, "warmup_min_lr": 0, "warmup_max_lr": DEFAULT_PEAK, **_WARMUP},
    "WarmupCosineLR": {"total_num_steps": REQUIRED, "warmup_min_ratio": 0, "cos_min_ratio": 0.0001, **_WARMUP},
    "OneCycle": {
        "cycle_min_lr": REQUIRED,
        "cycle_max_lr": REQUIRED,
        "cycle_first_step_size": 2000,
        "cycle_second_step_size": None,
        "cycle_first_stair_count": 0,
        "cycle_second_stair_count": None,
        "decay_step_size": 0,
        "decay_lr_rate": 0,
    },
    "LRRangeTest": {
        "lr_range_test_min_lr": 0.001,
        "lr_range_test_step_size": 2000,
        "lr_range_test_step_rate": 1,
        "lr_range_test_staircase": False,
    },
}
"""Those of each scheduler that can change the rate, with their defaults."""
Parts = list[tuple[int, Stage]]


class Plan(NamedTuple):
    """A scheduler with all its parameters."""

    kind: str
    parameters: Mapping[str, Any]
    optimizer_rate: Callable[[], float]
    version: Version
    length: int

    @property
    def peak(self) -> float:
        own = self.parameters
        if self.kind == "WarmupLR" and own["warmup_max_lr"] is None and self.version < INHERITS_PEAK:
            return DEFAULT_PEAK
        stated = [own[name] for name in PEAKS if own.get(name) is not None]
        return stated[0] if stated else self.optimizer_rate()

    def stack(self) -> Stage:
        """Its factors on the peak."""
        if self.kind == "LRRangeTest":
            return _range_test(self)
        return in_sequence(_cycle(self) if self.kind == "OneCycle" else _warm_up_and_decay(self))


def _warm_up_and_decay(plan: Plan) -> Parts:
    own = plan.parameters
    is_cosine = plan.kind == "WarmupCosineLR"
    low = neat(own["warmup_min_ratio"] if is_cosine else own["warmup_min_lr"] / plan.peak)
    first = 0 if is_cosine else low
    if plan.version < SETS_FIRST_RATE:
        first = neat(plan.optimizer_rate() / plan.peak)
    warm = max(own["warmup_num_steps"], 2)
    is_linear = own["warmup_type"] == "linear"
    rise = Linear(start=low, end=1, length=warm) if is_linear else Logarithmic(start=low, end=1, length=warm - 1)
    parts: Parts = [(0, Constant(value=first)), (1, rise)]
    if plan.kind == "WarmupLR" or plan.length < warm:
        return parts
    falling = own["total_num_steps"] - warm
    if not is_cosine:
        return [*parts, (warm + 1, Linear(end=low, length=falling) if falling > 0 else Constant(value=low))]
    floor = own["cos_min_ratio"]
    falling = max(falling, 1)
    climbs = plan.length > warm + falling and plan.version < HOLDS_FLOOR
    if not is_linear and not climbs:
        return [*parts, (warm, Cosine(end=floor, length=falling))]
    parts.append((warm + 1, CosineWave(end=floor, length=falling, skip=1)))
    return parts if climbs else [*parts, (warm + falling, Constant(value=floor))]


def _cycle(plan: Plan) -> Parts:
    own = plan.parameters
    low = neat(own["cycle_min_lr"] / plan.peak)
    up = own["cycle_first_step_size"]
    down = up if own["cycle_second_step_size"] is None else own["cycle_second_step_size"]
    stairs_up = own["cycle_first_stair_count"]
    stairs_down = stairs_up if own["cycle_second_stair_count"] is None else own["cycle_second_stair_count"]
    rise: Stage = Linear(start=low, end=1, length=up)
    fall: Stage = Linear(end=low, length=down)
    if stairs_up and plan.version >= HAS_STAIRS:
        rise = formula(f"{low!r} + {neat(1 - low)!r} * (step * {stairs_up} // {up}) / {stairs_up}")
    if stairs_down and plan.version >= HAS_STAIRS:
        fall = formula(
            f"{low!r} + {neat(1 - low)!r} * (({down} - step) * {stairs_down} // {down or 1}) / {stairs_down}"
        )
    parts = [(0, rise), (up, fall)]
    if own["decay_step_size"] and own["decay_lr_rate"]:
        return [
            *parts,
            (up + down, formula(f"{low!r} / (1 + {own['decay_lr_rate']!r} * step / {own['decay_step_size']})")),
        ]
    return parts if isinstance(fall, Linear) else [*parts, (up + down, Constant(value=low))]


def _range_test(plan: Plan) -> Stage:
    own = plan.parameters
    size = own["lr_range_test_step_size"]
    rises = -(-plan.length // size)
    line = {"start": 1, "end": neat(1 + own["lr_range_test_step_rate"] * rises), "length": rises * size}
    return Stairs(**line, every=size) if own["lr_range_test_staircase"] else Linear(**line)
