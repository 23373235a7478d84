"""How each logger counts: which update the rate that it writes beside a step belongs to."""

import re
from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np

from schedlab.core.arrays import Floats, Series
from schedlab.logs.column_names import ROLLOUTS, is_yolo, says_reward, words
from schedlab.logs.trace import RateContext
from schedlab.schedules.clocks import Clock

LOGGER = "logger"
"""The setting by which a reader says which logger wrote a file, where the names in it would not tell."""
TRAINER_STATE_FILE = "trainer_state.json"
TRAINER = "the Hugging Face Trainer"
MMENGINE = "mmengine"
UPDATES_PER_EPOCH = "updates_per_epoch"
"""The setting for a log that prints the length of its epochs."""
SPEED = "speed"
"""The role of Stable-Baselines3's `time/fps`, which it logs at the end of a rollout."""
_LOGS_THE_USED_RATE = (4, 51)
"""Before this release of transformers, the Trainer logs the rate of the next update."""
_LIGHTNING_RATE = re.compile(r"lr-[A-Z]\w*(-\d+)?(/.+)?")
_NOTHING = Series(np.empty(0), np.empty(0))


class Count(NamedTuple):
    """The logged steps on the schedule's own count. `LoggedRate` describes the fields."""

    logger: str
    steps: Floats
    clock: Clock = "updates"
    slack: float = 0
    is_clock_known: bool = True
    is_epoch_end: bool = False
    updates_per_epoch: float | None = None
    assumed: str = ""
    """A sentence on what the log left open."""


def count_of(rate: Series, context: RateContext) -> Count:
    """The first logger that knows the log decides. A log of none of them is the user's own."""
    names = frozenset(map(words, context.names))
    if context.counter != "row":
        for logger in _LOGGERS:
            if count := logger(rate, context, names):
                return count
    return _home_made(rate, context)


def _longest_gap(steps: Floats) -> float:
    return float(np.diff(steps).max() if len(steps) > 1 else steps[0])


def _usual_gap(steps: Floats) -> float:
    return float(np.median(np.diff(steps)) if len(steps) > 1 else steps[0])


def _trainer(rate: Series, context: RateContext, names: frozenset[str]) -> Count | None:
    """The Hugging Face Trainer logs after an update, with the number of updates so far."""
    if not _is_trainer(context, names):
        return None
    if context.counter == "epoch":  # It prints no step. The rate may be an update late, which is at most a row.
        return Count(TRAINER, rate.steps, "epochs", _usual_gap(rate.steps))
    per_epoch = _trainer_epoch(context)
    lag = _trainer_lag(rate, context)
    if lag is not None:
        return Count(TRAINER, rate.steps - lag, updates_per_epoch=per_epoch)
    assumed = (
        "The log does not show its release of transformers. Each rate is taken to be that of the update just made, "
        "as from 4.51 on."
    )
    return Count(TRAINER, rate.steps - 1, slack=1, updates_per_epoch=per_epoch, assumed=assumed)


def _is_trainer(context: RateContext, names: frozenset[str]) -> bool:
    if context.settings.get(LOGGER) in (TRAINER, TRAINER_STATE_FILE) or "logging_steps" in context.settings:
        return True
    if {"current steps", "total steps", "percentage"} <= names:  # LLaMA-Factory copies the Trainer's rows.
        return True
    own = {name.removeprefix("train ") for name in names}
    has_part_epochs = np.any(context.beside.get("epoch", _NOTHING).values % 1 > 0)
    counts_log_calls = "wandb step" in own and "global step" not in own
    return {"learning rate", "epoch", "loss"} <= own and bool(has_part_epochs) and not counts_log_calls


def _trainer_lag(rate: Series, context: RateContext) -> int | None:
    """1 if it logs the rate of the update just made, 0 if that of the next, and None if nothing tells."""
    settings = context.settings
    if release := re.match(r"(\d{1,3})\.(\d{1,3})", settings.get("transformers_version", "")):
        return int((int(release[1]), int(release[2])) >= _LOGS_THE_USED_RATE)
    is_state = settings.get(LOGGER) == TRAINER_STATE_FILE
    if is_state and "best_global_step" not in settings:  # That key came with 4.50.
        return 0
    losses = context.beside.get("loss", _NOTHING).values
    if is_state and np.any(np.abs(losses - losses.round(4)) > 1e-9):  # Up to release 5 the loss has four decimals.
        return 1
    if (start := _start_of_warmup(rate, context)) is not None:
        return start
    ends_at_zero = len(rate.values) > 1 and rate.values[-1] == 0 < rate.values[-2]
    return 0 if ends_at_zero and settings.get("max_steps") == f"{rate.steps[-1]:.0f}" else None


def _start_of_warmup(rate: Series, context: RateContext) -> int | None:
    """The Trainer's warm-up is a line from 0 at the first update. This is the step, 0 or 1, at which the log has it."""
    steps = rate.steps[:3]
    values = rate.values[:3]
    if len(steps) < 3 or not np.all(np.diff(values) > 0) or steps[0] < 1:
        return None
    rounding = context.digits.rounding(values)
    fitting = []
    for start in (0, 1):
        shares = (steps - start) / (steps[-1] - start)
        if np.all(np.abs(values - shares * values[-1]) <= rounding + shares * rounding[-1]):
            fitting.append(start)
    return fitting[0] if len(fitting) == 1 else None


def _trainer_epoch(context: RateContext) -> float | None:
    """The updates in an epoch, from the last row's step and its epoch, which may be rounded to two decimals."""
    steps, epochs = context.beside.get("epoch", _NOTHING)
    if not len(steps) or epochs[-1] <= 0:
        return None
    is_rounded = np.allclose(epochs, epochs.round(2), rtol=1e-6, atol=0)
    estimate = float(steps[-1] / epochs[-1])
    error = estimate * (0.005 / epochs[-1] if is_rounded else 1e-6)
    length = number_in(context, "max_steps")
    planned = number_in(context, "num_train_epochs")
    # An epoch's last update may have fewer batches, which moves the estimate by less than one.
    if length and planned and length % planned == 0 and abs(length / planned - estimate) < error + 1:
        return length / planned
    if error > 0.02 * estimate:
        return None
    return float(round(estimate)) if abs(round(estimate) - estimate) <= error else estimate


def number_in(context: RateContext, setting: str) -> float | None:
    """A setting that the log states, if it is a number above 0."""
    text = context.settings.get(setting, "")
    return (float(text) or None) if re.fullmatch(r"\d{1,15}(\.\d+)?", text) else None


def _stable_baselines(rate: Series, context: RateContext, names: frozenset[str]) -> Count | None:
    """It records the rate as it trains, and writes that down with the next row."""
    if words(context.column) != "train learning rate" or names.isdisjoint({"time fps", "time total timesteps"}):
        return None
    name = "Stable-Baselines3"
    ends, length = _rollouts(rate, context, names)
    if length <= 0:
        return Count(name, rate.steps, "env_steps", _longest_gap(rate.steps))
    # An evaluation writes a row in the middle of a rollout, so each rate goes back to the last end before its row.
    known_end = ends[np.minimum(np.searchsorted(ends, rate.steps), len(ends) - 1)]
    return Count(name, known_end - length * (np.floor((known_end - rate.steps) / length) + 1), "env_steps")


def _rollouts(rate: Series, context: RateContext, names: frozenset[str]) -> tuple[Floats, float]:
    """The steps at which some rollouts ended, and the length of one. That is 0 if the log does not tell it."""
    steps, counts = context.beside.get(ROLLOUTS, _NOTHING)
    onward = (np.diff(counts) > 0) & (np.diff(steps) > 0)
    if onward.any():
        return np.unique(steps), float(np.median(np.diff(steps)[onward] / np.diff(counts)[onward]))
    # An event file has no count. If its first row has no rate yet, there is a row for every rollout.
    ends = np.unique(context.beside.get(SPEED, _NOTHING).steps)
    is_on_policy = "train explained variance" in names
    if is_on_policy and len(ends) > 1 and ends[0] < rate.steps[0]:
        return ends, _usual_gap(ends)
    return ends, 0


def _lightning(rate: Series, context: RateContext, names: frozenset[str]) -> Count | None:
    """LearningRateMonitor logs before an update, with the number of updates so far."""
    if not _LIGHTNING_RATE.fullmatch(context.column) or context.counter != "step" or "wandb step" in names:
        return None
    return Count("Lightning", rate.steps, updates_per_epoch=_lightning_epoch(rate, context))


def _lightning_epoch(rate: Series, context: RateContext) -> float | None:
    """Only the rows at the start of each epoch begin at 0 and skip steps. Else the epochs may leave just one length."""
    gaps = np.diff(rate.steps)
    if rate.steps[0] == 0 and len(gaps) and gaps.min() == gaps.max() > 1:
        return float(gaps[0])
    return _only(epoch_lengths(context, first_step=0, first_epoch=0))


def epoch_lengths(
    context: RateContext, first_step: int | None = None, first_epoch: int | None = None
) -> tuple[float, float] | None:
    """The fewest and the most steps that an epoch can have, where the rows have a step and a whole epoch.

    Both may count from 0 or from 1, unless that is given or the log shows it.
    """
    steps, epochs = context.beside.get("epoch", _NOTHING)
    if context.counter not in ("step", "iteration") or context.step_error or not len(steps) or np.any(epochs % 1):
        return None
    step_origins = (first_step,) if first_step is not None else (0,) if steps.min() == 0 else (0, 1)
    epoch_origins = (first_epoch,) if first_epoch is not None else (0,) if epochs.min() == 0 else (0, 1)
    if first_epoch is None and epochs.min() == 1:  # Else the log would have begun in its second epoch.
        epoch_origins = (1,)
    ranges = []
    for step_origin, epoch_origin in product(step_origins, epoch_origins):
        done = steps - step_origin
        passed = epochs - epoch_origin
        if passed.min() >= 0:
            fewest = np.floor(np.max(done / (passed + 1))) + 1
            most = np.floor(np.min(done[passed > 0] / passed[passed > 0], initial=np.inf))
            ranges += [(float(fewest), float(most))] if 1 <= fewest <= most else []
    return (min(low for low, _ in ranges), max(high for _, high in ranges)) if ranges else None


def _only(lengths: tuple[float, float] | None) -> float | None:
    return lengths[0] if lengths and lengths[0] == lengths[1] else None


def _home_made_epoch(context: RateContext) -> float | None:
    """The steps in an epoch. One row in each epoch, evenly spaced, tells it too."""
    steps, epochs = context.beside.get("epoch", _NOTHING)
    if context.counter not in ("step", "iteration") or context.step_error:
        return None
    if np.any(epochs % 1):
        return _trainer_epoch(context)
    gaps = np.diff(steps)
    if len(gaps) > 1 and np.all(np.diff(epochs) == 1) and gaps.min() == gaps.max() > 0:
        return float(gaps[0])
    return _only(epoch_lengths(context))


def _ultralytics(rate: Series, context: RateContext, names: frozenset[str]) -> Count | None:
    """A row has the rate of its epoch's last batch. Early releases count the epochs from 0."""
    if not is_yolo(context.names):
        return None
    return Count("Ultralytics", rate.steps - (rate.steps[0] != 0), "epochs", is_epoch_end=True)


def _mmengine(rate: Series, context: RateContext, names: frozenset[str]) -> Count | None:
    """It counts iterations from 1, and logs the rate that each one used."""
    is_scalars = {"lr", "data time", "time", "iter"} <= names
    if context.counter == "epoch" or not (is_scalars or context.settings.get(LOGGER) == MMENGINE):
        return None
    return Count(MMENGINE, rate.steps - 1)


def _megatron(rate: Series, context: RateContext, names: frozenset[str]) -> Count | None:
    """It logs after the scheduler's step, so iteration 10 has the rate of the update that is number 10 from 0."""
    if names.isdisjoint({"consumed samples", "learning rate vs samples"}) or words(context.column) != "learning rate":
        return None
    return Count("Megatron", rate.steps)


def _ml_agents(rate: Series, context: RateContext, names: frozenset[str]) -> Count | None:
    """A summary has the mean rate of the updates since the one before."""
    if words(context.column) != "policy learning rate":
        return None
    return Count("ML-Agents", rate.steps, "env_steps", _usual_gap(rate.steps))


def _rllib(rate: Series, context: RateContext, names: frozenset[str]) -> Count | None:
    """A row has the rate of an update in its iteration, which may have been set at the end of the one before."""
    own = {name.removeprefix("ray tune ") for name in names}
    if own.isdisjoint({"timesteps total", "num env steps sampled lifetime"}) and "ray/tune/" not in context.column:
        return None
    return Count("RLlib", rate.steps, "env_steps", _longest_gap(rate.steps))


def _home_made(rate: Series, context: RateContext) -> Count:
    """A script may log before or after its scheduler's step, and may count from 0 or from 1."""
    steps = rate.steps
    clocks: dict[str, Clock] = {"epoch": "epochs", "episode": "episodes"}
    clock = clocks.get(context.counter, "updates")
    has_rewards = any(map(says_reward, context.names))
    if has_rewards and context.counter == "step" and _usual_gap(steps) > 1:
        return Count("", steps, "env_steps", _longest_gap(steps), is_clock_known=False)
    if np.any(steps % 1 > 0):
        return Count("", steps, clock, _usual_gap(steps), is_clock_known=clock == "epochs")
    if steps[0] != 1 or clock != "epochs":
        return Count("", steps, clock, 1, clock == "epochs", updates_per_epoch=_home_made_epoch(context))
    return Count("", steps - 1, clock, 1, assumed="The log's epochs are taken to count from 1.")


_LOGGERS: tuple[Callable[[Series, RateContext, frozenset[str]], Count | None], ...] = (
    _ultralytics,
    _lightning,
    _stable_baselines,
    _ml_agents,
    _rllib,
    _megatron,
    _mmengine,
    _trainer,
)
