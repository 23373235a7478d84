"""What can be amiss in Ultralytics' settings."""

from schedlab.core.diagnostics import Rule
from schedlab.core.numerals import show
from schedlab.frameworks.flat.settings import Settings
from schedlab.frameworks.ultralytics.stages import Plan

AUTO = Rule("lr0-ignored", "warning", "`optimizer=auto` chooses its own rate, and ignores `lr0`")
FACTOR = Rule("lrf-is-a-factor", "warning", "`lrf` looks like a final rate, and is a factor on `lr0`")
LONG_WARMUP = Rule("warmup-at-least-100", "warning", "The warm-up takes 100 batches, well over `warmup_epochs`")
HIGH_BIAS = Rule("bias-starts-high", "warning", "With Adam or its kin, the biases start at a rate that suits SGD")
RULES = (AUTO, FACTOR, LONG_WARMUP, HIGH_BIAS)
_USUAL_RATE = 0.01
_SMALLEST_FACTOR = 0.001
_HIGHEST_FOR_ADAM = 0.01


def check(own: Settings, plan: Plan, peak: float, bias: float, optimizer: str, chosen: str | None) -> None:
    """`chosen` is the optimizer that `auto` takes, and `bias` the first rate of the biases."""
    stated = own.optional("lr0")
    if chosen and stated not in (None, _USUAL_RATE, peak):
        message = "optimizer=auto ignores this, and chooses a rate by the data and the run's length. Name an optimizer."
        values = {"optimizer": chosen} | ({"warmup_bias_lr": 0} if chosen == "AdamW" else {})
        own.finding(AUTO, "lr0", message, f"Use {chosen} at {show(stated or 0)}", values)
    elif chosen:
        own.note(
            "optimizer-chosen", f"optimizer=auto takes {chosen} at {show(peak)}, by the data and the run's length."
        )
    if 0 < plan.final < min(_SMALLEST_FACTOR, stated or peak):
        factor = float(f"{plan.final / peak:.6g}")
        message = (
            f"lrf is a factor on the rate, so that ends at {show(peak * plan.final)} and not at {show(plan.final)}."
        )
        own.finding(FACTOR, "lrf", message, f"End at {show(plan.final)}", {"lrf": factor})
    if bias > _HIGHEST_FOR_ADAM and "adam" in optimizer:
        message = f"The biases start at warmup_bias_lr = {show(bias)}, which is {show(bias / peak)} times lr0."
        own.finding(HIGH_BIAS, "warmup_bias_lr", message, "Start them at 0", {"warmup_bias_lr": 0})
    _check_warmup(own, plan)


def _check_warmup(own: Settings, plan: Plan) -> None:
    """It is a warning where the warm-up takes a quarter of the run, and the data's size is known."""
    asked = own.optional("warmup_epochs")
    asked = 3 if asked is None else asked
    epochs = plan.warm / plan.batches
    if plan.warm == 100 and epochs >= asked + 1:
        message = (
            f"The warm-up is at least 100 batches. With {plan.batches:,} in an epoch, that is {epochs:.3g} "
            f"of the {plan.epochs:,} epochs, and not {asked:g}."
        )
        is_guessed = any(each.kind == "placeholder" for each in own.assumed.values() if "dataset" in each.name)
        is_long = 4 * epochs >= plan.epochs and not is_guessed
        fix = {"warmup_epochs": 0} if asked and is_long else {}
        own.finding(LONG_WARMUP, "warmup_epochs", message, "Do without a warm-up", fix, None if is_long else "info")
