"""Which column or tag holds what, told from the names that trainers and people give them."""

import re
from collections.abc import Sequence
from functools import lru_cache

from schedlab.logs.trace import SERIES, VALIDATION_LOSS
from schedlab.schedules.roles import LEARNING_RATE, is_learning_rate, role_of

_MEAN = r"(mean|avg|average|smoothed|rolling|running)"
_EPISODE = r"(ep|episode|episodic|cumulative|total)"
_REWARD = r"(rewards?|returns?|scores?|rew)"
_RLLIB = r"(ray tune )?(env runners )?"
_NO_STATISTIC = r"(?!.*\b(min|max|std|sd|hist|best|config)\b)"
_PER = r"( (step|epoch))?"
_CURRENT_STEP = r"curr?(ent)? ((global|time) ?)?steps?"
_HELD_OUT = r"(val|valid|validation|eval|evaluation|dev)"
_PART_OF_LOSS = rf"{_NO_STATISTIC}(?!.*\b(coeff?|weight|scale)\b)(.* )?loss(es)?( .*)?"
_NO_RATE = re.compile(
    r"\b(config|min|max|initial|init|base|decay|gamma|patience|factor|scheduler?|steps|momentum|vs samples)\b"
)
_YOLO_WEIGHTS = ("lr pg1", "x lr1")
"""The biases have a warm-up of their own, and are the first group or the third. The second always holds weights."""
ROLLOUTS = "rollouts"
"""The role of the column in which Stable-Baselines3 counts its rollouts."""

# For each role, patterns for a whole name, best first. Those after "(.* )?" also match behind any prefix.
_PATTERNS = {
    "group_reward": (r"(environment |mean )?group (cumulative )?reward",),
    "reward": (
        r"environment cumulative reward|info cumulative reward",
        rf"{_RLLIB}episode (return|reward) mean|rollout ep rew mean|eprewmean",
        rf"({_EPISODE} ){{0,2}}{_REWARD}|r",
        rf"({_MEAN} )?({_EPISODE} ){{0,2}}{_REWARD}( {_MEAN})?( per episode)?",
        rf"{_NO_STATISTIC}(.* )?{_EPISODE} {_REWARD}( {_MEAN})?",
        rf"{_NO_STATISTIC}(?!.*\b(loss|f ?1|r2|dice|iou|bleu|auc|rewards (chosen|rejected|acc\w+|margins))\b)"
        rf"(.* )?{_REWARD}( .*)?",
    ),
    "step": (
        r"(ray tune )?num env steps sampled lifetime",
        r"(ray tune )?timesteps total|(time )?total (time ?)?steps|(trainer |train )?global ?steps?",
        rf"(env|environment|training|train) steps?|time ?steps?|step|{_CURRENT_STEP}",
        r"(.* )?(total|global|env|num|cumulative) (frames|(time ?)?steps)|(time ?steps|frames) (total|so far)",
        r"steps|frames?",
        r"wandb step",
    ),
    "length": (
        rf"(environment|info) episode length|{_RLLIB}episode len mean|rollout ep len mean|eplenmean",
        rf"({_MEAN} )?((ep|episode|episodic) )?(len|length)( {_MEAN})?|l|(ep|episode) steps",
        r"(.* )?(episode|episodic) length",
    ),
    "episodes so far": (r"(ray tune )?(episodes total|env runners num episodes lifetime)",),
    "count": (rf"count|episode count|(num|n) episodes|{_RLLIB}episodes this iter|{_RLLIB}num episodes",),
    "episode": (r"(ep|episodes?|game)( (number|num|no|index|id))?",),
    "iteration": (r"(global |training |train )?(iter|iteration|itr|it|update)s?( (num|number))?|batch( idx)?",),
    ROLLOUTS: (r"time iterations",),
    "epoch": (r"(train )?epochs?",),
    "time": (r"(wall |elapsed |run ?)?(date ?time|date|time ?stamp|time|t|elapsed|seconds)( (elapsed|s|ms|sec))?",),
    "seconds": (r"(ray tune )?timestamp|wall time", r"(ray tune )?time total s|time time elapsed"),
    "since restore": (r"iterations since restore|episodes since start",),
    "deviation": (rf"({_REWARD} )?(std|sd|stdev|stddev|(standard )?deviation)( (of )?{_REWARD})?",),
    "lowest": (rf"{_RLLIB}episode (return|reward) min|lowest",),
    "highest": (rf"{_RLLIB}episode (return|reward) max|highest",),
    "success": (rf"(rollout |{_RLLIB})(is success|success(es| rate)?)",),
    "behavior": (r"(behaviou?r|brain)( name)?",),
    "run": (r"run( (id|name))?|seed", r"fold|phase|split"),
    "loss": (
        rf"(total |lm )?loss(es)?{_PER}",
        rf"train(ing)? (total |{_MEAN} )?loss(es)?{_PER}|loss train|{_MEAN} (train )?loss",
        rf"(val|valid|validation|eval|test) loss(es)?{_PER}",
    ),
    VALIDATION_LOSS: (
        rf"{_HELD_OUT} (total |{_MEAN} )?loss(es)?( epoch)?|({_MEAN} )?(loss(es)? {_HELD_OUT}|{_HELD_OUT} loss)",
        rf"test ({_MEAN} )?loss(es)?( epoch)?|loss test",
        rf"{_NO_STATISTIC}(?!.*\b(step|ppl)$)(.* )?{_HELD_OUT} (.* )?loss( .*)?",
    ),
    "part of a loss": (rf"(?!.*\b({_HELD_OUT}|test)\b){_PART_OF_LOSS}", _PART_OF_LOSS),
    "value": (r"values?",),
    "value's name": (r"tag|key|metric( name)?|name|variable",),
}
ROLES = tuple(_PATTERNS)
CLOCK_ROLES = ("seconds", "since restore")
LAST_STEP = "last step"
"""The role of a column that repeats the length which the run was planned for."""


@lru_cache(maxsize=8192)
def words(name: str) -> str:
    """
    >>> words("Environment/Cumulative Reward"), words("meanReward (pts)")
    ('environment cumulative reward', 'mean reward')
    """
    if name.lower() == "_step":  # It counts calls of log(), so any other clock is better.
        return "wandb step"
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"[(\[].*", "", name[:300]))
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def matches(role: str, names: Sequence[str]) -> list[str]:
    """The names that fit a role best. Of rates and losses all that fit, best first, since some may be empty."""
    if role == "learning_rate":
        return _rates(names)
    tiers = [[name for name in names if re.fullmatch(pattern, words(name))] for pattern in _PATTERNS[role]]
    if role == "loss":
        return [name for tier in tiers for name in tier]
    return next(filter(None, tiers), [])


def _rates(names: Sequence[str]) -> list[str]:
    """The main group's rate comes first."""
    rates = [name for name in names if is_learning_rate(name) and not _NO_RATE.search(words(name))]
    # Lightning adds the mean over each epoch to a number that is logged at each step.
    rates = [name for name in rates if not (name.endswith("_epoch") and f"{name[:-6]}_step" in rates)]
    rates.sort(key=lambda name: {LEARNING_RATE: 0, None: 1}.get(role_of(name), 2))
    spelled = {words(name): name for name in names}
    if is_yolo(rates):
        rates.sort(key=lambda name: words(name) not in _YOLO_WEIGHTS)
    elif {"base lr", "lr", "data time"} <= set(spelled):
        rates.insert(0, spelled["base lr"])  # mmengine's `lr` is its first group's, which may have a multiplier.
    return rates


def is_yolo(names: Sequence[str]) -> bool:
    """Whether the rates are named as Ultralytics or YOLOv5 names them."""
    spelled = set(map(words, names))
    return {"lr pg0", "lr pg1"} <= spelled or {"x lr0", "x lr1"} <= spelled


def last_steps(names: Sequence[str]) -> list[str]:
    """Beside a `current_steps`, the `total_steps` are those of the whole run and not those so far."""
    if not any(re.fullmatch(_CURRENT_STEP, words(name)) for name in names):
        return []
    return [name for name in names if re.fullmatch(r"(total|max) (time ?)?steps", words(name))][:1]


def is_mean(name: str) -> bool:
    marks = rf"\b{_MEAN}\b|eprewmean|(environment|info) (group )?cumulative reward"
    return re.search(marks, words(name)) is not None


def says_reward(name: str) -> bool:
    """A score, a return or a value could as well be an exam's or a stock's."""
    return re.search(rf"rew|{_EPISODE} {_REWARD}", words(name)) is not None


def is_running_total(name: str) -> bool:
    return re.search(rf"\b({_EPISODE}|cum|score)\b", words(name)) is not None


def is_per_row(name: str) -> bool:
    """Whether a count of episodes is, by its name, no running total."""
    return re.search(r"this iter|env runners", words(name)) is not None


def names_settings(names: Sequence[str]) -> bool:
    """Whether the columns are those of a hyperparameter search, where a row is a whole run."""
    return any(re.search(r"\b(batch size|dropout|hidden|layers|trial|params?)\b", words(name)) for name in names)


def names_a_series(names: Sequence[str]) -> bool:
    return any(matches(role, names) for role in (*SERIES, "part of a loss"))
