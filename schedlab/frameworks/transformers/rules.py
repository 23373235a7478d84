"""What can be amiss in the Trainer's arguments. Scripts, configs and launch scripts are all checked here."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from schedlab.core.diagnostics import Rule, Severity

IGNORED = Rule("warmup-ignored", "warning", "A warm-up is set, and the `constant` schedule has none")
WARMUP_TWICE = Rule("warmup-twice", "warning", "The warm-up is set both in steps and as a ratio")
ONE_CYCLE = Rule("never-restarts", "info", "`cosine_with_restarts` has its default of one cycle")
WAVES = Rule("cosine-cycles", "info", "`num_cycles` of the `cosine` schedule counts whole waves, so 1 ends at the peak")
REPLACED = Rule(
    "scheduler-replaced", "warning", "A DeepSpeed config names a scheduler, which runs in place of the Trainer's"
)
VERSION = Rule("transformers-version", "info", "An argument or a method that transformers 5 no longer has or calls")
NEWEST = "5.27.1"
"""The version of transformers that is drawn, unless another is given or pinned."""
_LIKE_THE_TRAINERS = {"WarmupLR": "constant_with_warmup", "WarmupDecayLR": "linear", "WarmupCosineLR": "cosine"}


class Fault(NamedTuple):
    """A finding that has no location yet."""

    rule: Rule
    argument: str
    """The one that it points to."""
    message: str
    fix: str = ""
    values: Mapping[str, Any] = {}
    """What the fix writes. None takes an argument out."""


def faults(
    stated: Callable[[str], Any], kind_key: str, kind: str | None, warm: int, arguments: Mapping[str, Any]
) -> Iterator[Fault]:
    """`stated` gives an argument's value, and `warm` is the warm-up in steps.

    `kind` is the value of `kind_key`, or None where the script gives the Trainer a scheduler of its own.
    """
    steps = stated("warmup_steps")
    ratio = stated("warmup_ratio")
    if steps and ratio:
        message = (
            "warmup_steps and warmup_ratio are both set. transformers 4 takes the steps, and 5 the ratio. Keep one."
        )
        yield Fault(WARMUP_TWICE, "warmup_ratio", message, "Remove warmup_ratio", {"warmup_ratio": None})
    if kind == "constant" and warm and (steps or ratio):
        fix = "Use constant_with_warmup"
        message = f"The constant schedule has no warm-up, so the {warm:,} steps of it are ignored. {fix}."
        yield Fault(IGNORED, kind_key, message, fix, {kind_key: "constant_with_warmup"})
    if kind == "cosine_with_restarts" and "num_cycles" not in arguments:
        message = "Without num_cycles in lr_scheduler_kwargs it has one cycle, so it never restarts."
        yield Fault(ONE_CYCLE, kind_key, message)
    cycles = arguments.get("num_cycles")
    if kind in ("cosine", "cosine_with_min_lr") and isinstance(cycles, int | float) and cycles >= 1:
        message = (
            f"num_cycles counts whole waves here, so with {cycles} the rate climbs back after it has come down. "
            "Leave it out for one decay, or use cosine_with_restarts."
        )
        yield Fault(WAVES, kind_key, message)


def replaced(kind: str | None, by: str) -> tuple[str, Severity | None]:
    """What to say where DeepSpeed's scheduler `by` runs. It is a warning if the Trainer is asked for another shape."""
    if kind is None or _LIKE_THE_TRAINERS.get(by) == kind:
        return f"DeepSpeed's {by} runs in place of the Trainer's scheduler, and is drawn.", "info"
    return f"DeepSpeed's {by} runs in place of the Trainer's {kind} schedule, and is drawn.", None
