"""Whether a behavior ever updates its policy. The trainer runs to the end without a word if it does not."""

from schedlab.core.diagnostics import Rule, Severity
from schedlab.core.errors import quoted
from schedlab.frameworks.lint import Lint
from schedlab.frameworks.mlagents import schema
from schedlab.frameworks.mlagents.merged import Merged

NEVER_UPDATES = Rule(
    "never-updates",
    "error",
    "A behavior's run ends before its first update, or its batch is larger than its buffer. It is a warning where "
    "some updates can still happen",
)
_ROUNDS = 50
"""The updates that a fix makes room for."""


def check(found: Lint, settings: Merged) -> None:
    if settings.behavior.kind == "sac":
        _check_off_policy(found, settings)
    elif settings.behavior.kind in schema.HYPERPARAMETERS:
        _check_on_policy(found, settings)


def _check_on_policy(found: Lint, settings: Merged) -> None:
    behavior = settings.behavior
    who = _who(settings)
    batch, buffer, epochs = (behavior.hyperparameters[key] for key in ("batch_size", "buffer_size", "num_epoch"))
    if buffer >= behavior.max_steps:
        message = (
            f"{who} updates once it has more than buffer_size = {buffer:,} steps, and its run ends at max_steps = "
            f"{behavior.max_steps:,}. "
        )
        severity: Severity = "error"
        if settings.get("network_settings", "memory") is None:
            message += "So it never updates, and learns nothing."
        else:
            message += "So it never updates, unless the padding of its sequences fills the buffer."
            severity = "warning"
        fix = settings.fix(["max_steps"], buffer * _ROUNDS)
        found.add(NEVER_UPDATES, settings.place("max_steps"), f"{message} Raise max_steps.", fix, severity)
    if batch > buffer:
        # The buffer is filled a trajectory at a time, so it overshoots its size a little.
        is_near = batch <= buffer + settings.get("time_horizon", default=schema.TIME_HORIZON)
        message = (
            f"{who} has a batch_size of {batch:,} and a buffer_size of {buffer:,}. The trainer takes only whole "
            "batches from the buffer and then empties it, so it learns nothing, but for the times when the last "
            f"trajectories overfill the buffer by {batch - buffer:,} steps. Make the buffer several times the batch."
        )
        resized = settings.fix(["hyperparameters", "batch_size"], max(buffer // 4, 1)) if buffer > 0 else None
        place = settings.place("hyperparameters", "batch_size")
        found.add(NEVER_UPDATES, place, message, resized, "warning" if is_near else "error")
    if epochs < 1:
        message = f"{who} has a num_epoch of {epochs:,}, so it never passes over its buffer, and learns nothing."
        place = settings.place("hyperparameters", "num_epoch")
        found.add(
            NEVER_UPDATES, place, f"{message} Write 1 or more.", settings.fix(["hyperparameters", "num_epoch"], 3)
        )


def _check_off_policy(found: Lint, settings: Merged) -> None:
    """SAC trims its buffer only after an update, so a buffer smaller than the batch does not stop it."""
    values = settings.behavior.hyperparameters
    max_steps = settings.behavior.max_steps
    wait = values["buffer_init_steps"]
    each = values["steps_per_update"]
    batch = values["batch_size"]
    if wait + each >= max_steps:
        first = int(wait + each)
        needs = f"buffer_init_steps + steps_per_update = {wait:,} + {each:,.10g} steps"
    elif batch > max_steps and settings.get("network_settings", "memory") is None:
        first = batch
        needs = f"one batch_size of {batch:,} steps"
    else:
        return
    message = (
        f"{_who(settings)} collects {needs} before its first update, and its run ends at max_steps = {max_steps:,}. "
        "So it never updates, and learns nothing. Raise max_steps, or let it start sooner."
    )
    found.add(NEVER_UPDATES, settings.place("max_steps"), message, settings.fix(["max_steps"], first * _ROUNDS))


def _who(settings: Merged) -> str:
    return "Each behavior" if settings.behavior.label is None else quoted(settings.behavior.label)
