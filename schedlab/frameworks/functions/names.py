"""What people call the step, the run's length and the other things that a schedule's function is given."""

import re

_STEPS = r"(steps?|its?|itrs?|iters?|iterations?|updates?)"
_NOW = r"(cur|curr|current|global|this|now|last|train|training|real|optim|optimizer|completed|g)"
_COUNT = r"(num|no|idx|index|id|count|counter|number|i)"
_COUNTER = re.compile(
    rf"({_NOW}_?)?(step|it|itr|iter|iteration|epoch|ep)(_?{_COUNT})?|{_NOW}_?({_STEPS}|epochs|t)|(update|batch)_{_COUNT}"
    rf"|(i|n|idx)_(step|iter|epoch)|num_updates?|t_cur|{_STEPS}_(done|taken|so_far)|(frac_|fractional_)?epoch(_float)?"
)
_MAYBE_COUNTER = re.compile(rf"[tnixke]|idx|index|count|update|((n|num)_)?{_STEPS}")
_SHARE_DONE = re.compile(r"(train(ing)?_)?progress|(frac|fraction|pct)_done")
_SHARE_LEFT = re.compile(r"progress_remaining|remaining_progress")
_ALL = r"(max|total|tot|num|n|nb|train|training)"
_LENGTH = re.compile(
    rf"({_ALL}_?){{1,3}}(optim_|optimizer_)?{_STEPS}|steps|iters|iterations|{_STEPS}_(total|max)|t_?(max|total)|total"
    r"|estimated_stepping_batches"
)
_EPOCHS = re.compile(rf"({_ALL}_?){{1,3}}epochs?|epochs")
_OPTIMIZER = re.compile(r"(\w+_)?(optimizer|optimiser)s?|optims?|optim(izer)?_[gd]")
_SCHEDULER = re.compile(
    r"\w*sched(uler?)?s?(_[a-z]{1,4})?(?<!_fn)(?<!_cls)(?<!_cfg)(?<!_type)(?<!_name)(?<!_args)", re.IGNORECASE
)
NOT_OF_A_RATE = re.compile(
    r"noise|diffusion|ddpm|ddim|beta|sigma|(\b|_)ema|prun|spars|temp|epsilon|drop|loss|mask|prof|momentum|weight_?decay"
    r"|(\b|_)wd(\b|_)|(?-i:WD)|batch_?size|sampl|window",
    re.IGNORECASE,
)


def _last(name: str) -> str:
    """`max_steps`, of `cfg.MAX_STEPS` and of `cfg['max_steps']`."""
    return "".join(re.findall(r"\w+", name)[-1:]).lower().strip("_")


def is_counter(name: str) -> bool:
    """Whether the name can hardly mean anything but how far the run is.

    >>> [is_counter(name) for name in ("it", "self.global_step", "cur_epoch", "warmup_steps", "max_iter")]
    [True, True, True, False, False]
    """
    return bool(_COUNTER.fullmatch(_last(name))) or share_of_run(name) is not None


def may_be_counter(name: str) -> bool:
    return bool(_MAYBE_COUNTER.fullmatch(_last(name)))


def share_of_run(name: str) -> str | None:
    """For a counter between 0 and 1, its formula in `step` and `length`."""
    if _SHARE_LEFT.fullmatch(_last(name)):
        return "1 - step / length"
    return "step / length" if _SHARE_DONE.fullmatch(_last(name)) else None


def counts_epochs(name: str) -> bool:
    return "epoch" in _last(name) or _last(name) == "ep"


def is_length(name: str, in_epochs: bool = False) -> bool:
    """Whether the name is plainly that of the run's length, in steps or in epochs.

    >>> [is_length(name) for name in ("max_iters", "cfg['num_training_steps']", "decay_steps", "args.epochs")]
    [True, True, False, False]
    """
    return "(" not in name and bool((_EPOCHS if in_epochs else _LENGTH).fullmatch(_last(name)))


def is_optimizer(name: str) -> bool:
    return bool(_OPTIMIZER.fullmatch(_last(name)))


def is_scheduler(name: str) -> bool:
    return bool(_SCHEDULER.fullmatch(_last(name))) and not NOT_OF_A_RATE.search(_last(name))


def is_choice(name: str) -> bool:
    """Whether its value is a word such as `cosine` or `step`."""
    return bool(re.search(r"type|style|mode$|sched(uler?)?$|policy|name|decay$|method", _last(name)))


def chooses_schedule(name: str) -> bool:
    return is_choice(name) and bool(re.search(r"sched|(\b|_)lr|decay_?(type|style)", name, re.IGNORECASE))
