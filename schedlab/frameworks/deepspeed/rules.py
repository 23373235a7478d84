"""What can be amiss in a DeepSpeed scheduler. Configs and scripts are both checked here."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from schedlab.core.diagnostics import Rule
from schedlab.core.numerals import show
from schedlab.frameworks.deepspeed.stages import Plan

OTHER_PEAK = Rule(
    "optimizer-rate-ignored", "warning", "The scheduler's peak, stated or by default, replaces the optimizer's rate"
)
LOG_WARMUP = Rule("logarithmic-warmup", "info", "A warm-up has DeepSpeed's default shape, which is no straight line")
UNKNOWN_WARMUP = Rule("warmup-type-unknown", "warning", "DeepSpeed takes a `warmup_type` that it lacks for `log`")
RULES = (OTHER_PEAK, LOG_WARMUP, UNKNOWN_WARMUP)


class Fault(NamedTuple):
    """A finding that has no location yet."""

    rule: Rule
    parameter: str
    message: str
    fix: str
    values: Mapping[str, Any]
    """The parameters that the fix writes."""


def faults(plan: Plan, stated: Mapping[str, Any], rate: float | None) -> Iterator[Fault]:
    """`stated` has None for a parameter that is left out. `rate` is the optimizer's, if that is known."""
    if "warmup_max_lr" in plan.parameters and rate and not math.isclose(rate, plan.peak):
        peak = "its default warmup_max_lr" if stated["warmup_max_lr"] is None else "warmup_max_lr"
        message = f"{plan.kind} rises to {peak} of {show(plan.peak)}. The optimizer's {show(rate)} is not used."
        yield Fault(OTHER_PEAK, "warmup_max_lr", message, f"Rise to {show(rate)}", {"warmup_max_lr": rate})
    if "warmup_type" not in plan.parameters:
        return
    warm = plan.parameters["warmup_num_steps"]
    linear = {"warmup_type": "linear"}
    if stated["warmup_type"] is None and warm >= 10:
        message = (
            f"The warm-up is logarithmic, so it is half way up after {math.ceil(math.sqrt(warm)):,} "
            f"of its {warm:,} steps."
        )
        yield Fault(LOG_WARMUP, "warmup_num_steps", message, "Warm up along a line", linear)
    elif stated["warmup_type"] not in (None, "log", "linear"):
        message = "DeepSpeed has only log and linear, and takes this for log."
        yield Fault(UNKNOWN_WARMUP, "warmup_type", message, "Warm up along a line", linear)
