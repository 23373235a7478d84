"""An entry's values as the zoo takes them. What it refuses only for its spelling is read as it was meant."""

import math
from typing import Any, NamedTuple

from schedlab.core import limits
from schedlab.core.errors import InputError, quoted
from schedlab.frameworks.lint import is_number
from schedlab.frameworks.sb3.run import PROGRESS, Learn, ModelRun
from schedlab.frameworks.sb3.settings import EXPLORATION
from schedlab.frameworks.sb3.zoo.entries import TOTAL, Entry
from schedlab.pyreader.terms import apply, choose
from schedlab.pyreader.values import ONE, Known, Value
from schedlab.schedules.roles import EPSILON
from schedlab.sources.spans import Place


class Setting(NamedTuple):
    value: float
    is_linear: bool


def linear_start(text: Any) -> float | None:
    """The zoo looks only at what follows the underscore.

    >>> linear_start("lin_3e-4"), linear_start("cos_0.1"), linear_start("3e-4"), linear_start("lin_1_0")
    (0.0003, 0.1, None, None)
    """
    try:
        _, start = text.split("_")
        return float(start) if math.isfinite(float(start)) else None
    except (AttributeError, ValueError):
        return None


def number(entry: Entry, key: str, default: float | None = None) -> float:
    usual = entry.algorithm.defaults.get(key, default)
    return entry.source.number(entry.data.get(key, usual), (entry.name, key))


def count(entry: Entry, key: str, written: Any) -> int:
    value = entry.source.number(written, (entry.name, key))
    if not 1 <= value <= limits.STEPS / 2:
        what = f"{quoted(written)} is no count that a run can have."
        raise InputError(entry.place(key), what, f"Write a whole number from 1 to {limits.STEPS // 2:,}.")
    return int(value)


def setting(entry: Entry, key: str) -> Setting | None:
    """None for one that is switched off."""
    written = entry.data.get(key, entry.algorithm.defaults[key])
    if (start := linear_start(written)) is not None:
        return Setting(start, True)
    if key == "clip_range_vf" and (written is None or (is_number(written) and number(entry, key) < 0)):
        return None
    if not is_number(written):
        raise InputError(entry.place(key), f"{quoted(written)} is no schedule.", "Write a number, or such as lin_3e-4.")
    return Setting(number(entry, key), False)


def exploration(entry: Entry) -> tuple[float, float, float]:
    start, end, fraction = (number(entry, key) for key in EXPLORATION)
    return start, end, fraction


def pace(entry: Entry) -> int | None:
    """Each environment's steps between two updates. None where episodes decide."""
    if (key := entry.algorithm.pace) is None:
        return None
    written = entry.data.get(key, entry.algorithm.defaults[key])
    if key == "train_freq" and isinstance(written, list) and len(written) == 2:
        return count(entry, key, written[0]) if written[1] == "step" else None
    return count(entry, key, written)


def _term(entry: Entry, name: str) -> Value | None:
    if name != EPSILON:
        own = setting(entry, name)
        return own and (apply("*", PROGRESS, Known(own.value)) if own.is_linear else Known(own.value))
    start, end, fraction = exploration(entry)
    done = apply("-", ONE, PROGRESS)
    falling = apply("+", Known(start), apply("/", apply("*", done, Known(end - start)), Known(fraction)))
    return choose(apply(">", done, Known(fraction)), Known(end), falling) if fraction > 0 else Known(end)


def run_of(entry: Entry, total: int | None = None) -> ModelRun:
    """`total` takes the place of the entry's own."""
    total = total or count(entry, TOTAL, entry.data.get(TOTAL))
    n_envs = count(entry, "n_envs", entry.data.get("n_envs", 1))
    steps = pace(entry)
    if total + (steps or 1) * n_envs > limits.STEPS:
        what = f"The run is longer than the limit of {limits.STEPS:,} steps."
        raise InputError(entry.place(TOTAL), what, "Shorten it, or its rollouts.")
    wait = number(entry, "learning_starts") if "learning_starts" in entry.algorithm.defaults else 0
    terms = {name: term for name in entry.algorithm.schedules if (term := _term(entry, name)) is not None}
    learn = Learn(Place("", entry.line(TOTAL)), 0, total, total, steps and steps * n_envs, wait, terms)
    return ModelRun(entry.algorithm, (learn,), n_envs, entry.env)
