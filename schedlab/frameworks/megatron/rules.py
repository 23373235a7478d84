"""What can be amiss in Megatron-LM's flags."""

from schedlab.core.diagnostics import Rule
from schedlab.core.numerals import percent
from schedlab.frameworks.flat.settings import Settings
from schedlab.frameworks.megatron.stages import Plan

MIXED_UNITS = Rule(
    "samples-and-iterations", "error", "Some lengths count samples and others iterations, which Megatron refuses"
)
LOOKS_LIKE_ITERATIONS = Rule(
    "samples-too-few", "warning", "A length in samples is under two batches, so it was likely meant in iterations"
)
TWO_WARMUPS = Rule("warmup-and-fraction", "error", "The warm-up is set both as a length and as a fraction")
SHORT_DECAY = Rule(
    "decay-shorter-than-run", "warning", "The decay's length includes the warm-up, and ends before the run does"
)
IDLE_FLAG = Rule("flag-ignored", "warning", "A flag has no effect with the chosen decay style")
RULES = (MIXED_UNITS, LOOKS_LIKE_ITERATIONS, TWO_WARMUPS, SHORT_DECAY, IDLE_FLAG)
_STEMS = ("train", "lr_decay", "lr_warmup")


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def check(own: Settings, unit: str, plan: Plan, length: int) -> None:
    """`unit` is that of the run: `iters` or `samples`."""
    _check_units(own, unit, plan.batches.full)
    _check_decay(own, unit, plan, length)
    warm = f"lr_warmup_{unit}"
    if own.peek(warm) and own.peek("lr_warmup_fraction") is not None:
        message = f"Megatron refuses {flag(warm)} beside --lr-warmup-fraction. The fraction is drawn."
        own.finding(TWO_WARMUPS, warm, message, f"Remove {flag(warm)}", {warm: None})
    name = f"lr_wsd_decay_{unit}"
    if own.peek(name) and own.peek("lr_decay_style") != "WSD":
        own.finding(IDLE_FLAG, name, f"{flag(name)} counts only with WSD.", "Use WSD", {"lr_decay_style": "WSD"})


def _check_units(own: Settings, unit: str, batch: int) -> None:
    other = "samples" if unit == "iters" else "iters"
    for stem in _STEMS:
        wrong = f"{stem}_{other}"
        right = f"{stem}_{unit}"
        if count := own.optional(wrong):
            converted = max(int(count // batch), 1) if unit == "iters" else int(count * batch)
            message = (
                f"With {flag(f'train_{unit}')}, Megatron refuses {flag(wrong)}. One iteration is {batch:,} samples."
            )
            values = {wrong: None, right: own.peek(right) or converted}
            own.finding(MIXED_UNITS, wrong, message, f"Use {flag(right)}", values)
        count = own.optional(right) if unit == "samples" else None
        if count and 10 <= count < 2 * batch:
            message = f"{count:,.0f} samples are {count / batch:.2g} iterations, as each takes {batch:,}."
            meant = int(count * batch)
            own.finding(LOOKS_LIKE_ITERATIONS, right, message, f"Write {meant}", {right: meant})


def _check_decay(own: Settings, unit: str, plan: Plan, length: int) -> None:
    """Many recipes end on a stretch at the floor, so it is a warning only where the warm-up was taken off,
    and is over 1% of the run.
    """
    end = plan.last_step(plan.fall.end, plan.fall.lag)
    name = "lr_decay_tokens" if plan.fall.lag else f"lr_decay_{unit}"
    if plan.manner == "constant" or own.peek(name) is None or end >= length - 1:
        return
    warm = plan.last_step(plan.warm.end, plan.warm.lag)
    is_taken_off = abs(end + warm - length) <= 1
    message = (
        f"The decay ends at iteration {end:,} of {length:,}, so the last {percent(1 - end / length)} stay at --min-lr."
    )
    if is_taken_off:
        message += f" {flag(name)} counts from the start of the run, so do not take the warm-up off it."
    is_serious = is_taken_off and end < 0.99 * length
    values = {name: own.peek("train_tokens") if plan.fall.lag else own.peek(f"train_{unit}")}
    own.finding(SHORT_DECAY, name, message, "Decay to the end of the run", values, None if is_serious else "info")
