"""Keys that the algorithm or its API stack rejects, ignores or never reports."""

from collections.abc import Callable
from functools import reduce
from operator import getitem
from typing import Any

from schedlab.core.diagnostics import Fix, Severity
from schedlab.core.errors import quoted
from schedlab.design.model import Design
from schedlab.frameworks import lint
from schedlab.frameworks.lint import UNKNOWN_KEY
from schedlab.frameworks.rllib import stops
from schedlab.frameworks.rllib.experiment import Path
from schedlab.frameworks.rllib.keys import RETIRED, STACK_FLAGS, TORCH_SCHEDULERS, known_keys, renamed
from schedlab.frameworks.rllib.rules.findings import KNOT_KEYS, RESUME_LEAP, WRONG_KEY, Findings
from schedlab.frameworks.rllib.settings import ALGORITHMS
from schedlab.sources.yaml.data import mapping

_FOREIGN = {"learning_rate": "lr", "learning_rate_schedule": "lr", "ent_coef": "entropy_coeff", "beta": "entropy_coeff"}
_RESTARTS = (
    "A checkpoint does not hold RLlib's torch schedulers. After a restore they start again from their step 0, "
    "on the rate that was saved. Knots in lr follow the lifetime step count, and resume correctly."
)


def check(found: Findings) -> None:
    settings = found.settings
    named = settings.experiment.get("run")
    if settings.algorithm in ALGORITHMS and named and named != settings.algorithm:
        path = settings.experiment.path("run")
        message = f"RLlib has no {quoted(named)}. Write {settings.algorithm}."
        found.lint.add(UNKNOWN_KEY, path, message, lint.put(f"Write {settings.algorithm}", path, settings.algorithm))
    _unknown_keys(found)
    if not settings.is_unread(*STACK_FLAGS):
        _stack_keys(found)
    _stop_keys(found)
    if settings.get(TORCH_SCHEDULERS) or settings.is_stated_unread(TORCH_SCHEDULERS):
        _torch_schedulers(found)


def _unknown_keys(found: Findings) -> None:
    algorithm = found.settings.algorithm
    known = known_keys(algorithm if algorithm in ALGORITHMS else None)
    others = [key for key in found.settings.keys if key not in known or key in RETIRED]
    unused = [key for key in others if not found.lint.full and not _report_key(found, key, known)]
    if unused and algorithm in ALGORITHMS:
        names = ", ".join(map(quoted, unused[:12])) + (" and more" if len(unused) > 12 else "")
        message = f"{algorithm} in RLlib 2.61 does not use {names}. On that release their values have no effect."
        severity: Severity = "warning" if _is_current(found) and not found.lint.source.is_json else "info"
        found.add(WRONG_KEY, (unused[0],), message, severity=severity)


def _report_key(found: Findings, key: Any, known: frozenset[str]) -> bool:
    """Report a key that the algorithm lacks. False for one that is merely unused, since those are listed together."""
    settings = found.settings
    path = (*settings.path(), key)
    ignored = f"{quoted(key)} is no setting of {settings.algorithm or 'RLlib'}, and RLlib silently ignores it"
    if successor := renamed().get(key):
        message = f"RLlib 2.61 rejects {key}. It is now called {successor}."
        found.lint.add(WRONG_KEY, path, message, lint.rename(path, successor), "info" if settings.dated else "error")
    elif key in KNOT_KEYS or key in _FOREIGN or key == "clip_param":
        found.add(WRONG_KEY, (key,), f"{ignored}. {_in_its_place(key, settings.algorithm, known)}", severity="warning")
    elif key in RETIRED or key in known_keys(None):
        return False
    elif meant := found.lint.closest(key, *((known - RETIRED, 0.8) if _is_current(found) else (known | RETIRED, 0.9))):
        fix = None if meant in settings.keys else lint.rename(path, meant)
        found.add(UNKNOWN_KEY, (key,), f"{ignored}. Did you mean '{meant}'?", fix, severity="warning")
    elif _is_current(found) and not found.lint.source.is_json:
        found.add(UNKNOWN_KEY, (key,), f"{ignored}. Remove it.", severity="warning")
    else:
        return False
    return True


def _in_its_place(key: str, algorithm: str | None, known: frozenset[str]) -> str:
    """What to write for another algorithm's or another framework's schedule."""
    meant = _FOREIGN.get(key, "lr" if key.endswith("lr") or key == "lr_schedule" else None)
    if algorithm == "SAC" and meant == "lr":
        return "Use actor_lr, critic_lr and alpha_lr."
    return f"Use '{meant}'." if meant in known else "Remove it."


def _is_current(found: Findings) -> bool:
    return found.settings.algorithm in (*ALGORITHMS, None) and not found.settings.dated


def _stack_keys(found: Findings) -> None:
    settings = found.settings
    algorithm = found.settings.algorithm
    if algorithm not in (*ALGORITHMS, None):
        return
    for key in () if algorithm == "SAC" else ("lr", "entropy_coeff"):
        old_key = f"{key}_schedule"
        if settings.declared is False and isinstance(settings.get(key), list):
            message = f"The old API stack takes one number in {key}, and fails on knots. Move them to {old_key}."
            found.add(WRONG_KEY, (key,), message, _move(found, key, old_key))
        elif settings.declared is not False and old_key in settings.keys and old_key in known_keys(algorithm):
            message = (
                f"{old_key} belongs to the old API stack. RLlib 2.61 runs the new one unless told otherwise, and "
                f"rejects it. Move the knots to {key}, or set {' and '.join(STACK_FLAGS)} to false."
            )
            severity: Severity = "warning" if settings.dated else "error"
            found.add(WRONG_KEY, (old_key,), message, _move(found, old_key, key), severity=severity)
    if isinstance(settings.get("clip_param"), list):
        found.add(WRONG_KEY, ("clip_param",), "clip_param takes no schedule. Write one number.")
    if algorithm in ("APPO", "IMPALA") and isinstance(settings.get("epsilon"), list):
        message = f"In {algorithm}, epsilon belongs to RMSProp and takes no schedule. Remove it."
        found.add(WRONG_KEY, ("epsilon",), message)
    if algorithm == "SAC":
        _sac_keys(found)
    is_for_new_stack = settings.declared is not False and not settings.dated
    if (
        algorithm == "DQN"
        and settings.declared is False
        and "epsilon" in settings.keys
        and not found.lint.source.is_json
    ):
        message = "The old API stack ignores epsilon. Set it in exploration_config."
        found.add(WRONG_KEY, ("epsilon",), message, severity="warning")
    elif algorithm == "DQN" and is_for_new_stack and "exploration_config" in settings.keys:
        message = "exploration_config belongs to the old API stack, and the new one rejects it. Use epsilon."
        found.add(WRONG_KEY, ("exploration_config",), message)


def _sac_keys(found: Findings) -> None:
    settings = found.settings
    rates = ("actor_lr", "critic_lr", "alpha_lr")
    if settings.old_stack:
        for key in () if found.lint.source.is_json or settings.dated else ("lr", *rates):
            if key in settings.keys:
                message = f"On the old API stack SAC ignores {key}. Its rates are constants under 'optimization'."
                found.add(WRONG_KEY, (key,), message, severity="warning")
        return
    if "lr" in settings.keys:
        message = "SAC rejects lr. Give actor_lr, critic_lr and alpha_lr instead."
        found.add(WRONG_KEY, ("lr",), message, _move(found, "lr", *(set(rates) - set(settings.keys))))
    if "optimization" in settings.keys and not found.lint.source.is_json:
        message = "The new API stack ignores 'optimization'. Give actor_lr, critic_lr and alpha_lr instead."
        found.add(WRONG_KEY, ("optimization",), message, severity="warning")


def _move(found: Findings, old: str, *new: str) -> Fix[Design]:
    parent = found.settings.path()
    keys = sorted(new)

    def move(data: Any) -> None:
        for key in parent:
            data = data[key]
        data |= dict.fromkeys(keys, data.pop(old))

    return lint.change(f"Move it to {', '.join(keys)}" if keys else "Remove it", move)


def _torch_schedulers(found: Findings) -> None:
    keys = (TORCH_SCHEDULERS,)
    if found.settings.get(*keys) and not found.lint.source.is_json:
        message = "torch schedulers can only be given from Python, and RLlib fails on text. Export to rllib-python."
        found.add(WRONG_KEY, keys, message)
    if isinstance(found.settings.get("lr"), list):
        message = "With torch schedulers, RLlib stops following the knots in lr. Keep one of the two."
        found.add(WRONG_KEY, ("lr",), message, severity="warning")
    if found.settings.experiment.get("restore") or found.settings.experiment.get("resume"):
        found.add(RESUME_LEAP, keys, _RESTARTS)


def _stop_keys(found: Findings) -> None:
    settings = found.settings
    never = stops.unreported(found.settings)
    stop = mapping(settings.experiment.get("stop"))
    stack = "old API stack" if settings.declared is False else "new API stack"
    default = ", which RLlib 2.61 runs unless told otherwise," if settings.declared is None else ""
    effect = "the run never stops" if len(never) == len(stop) else "this criterion never stops the run"
    for key, successor in never.items():
        path = (*settings.experiment.path("stop"), key)
        fix = lint.rename(path, successor) if successor not in stop else lint.change("Remove it", _removal(path))
        message = f"The {stack}{default} does not report {key}, so {effect}. Stop on {successor}."
        is_error = key in stops.STEPS or len(never) == len(stop)
        found.lint.add(WRONG_KEY, path, message, fix, "info" if settings.dated else "error" if is_error else "warning")


def _removal(path: Path) -> Callable[[Any], None]:
    return lambda data: reduce(getitem, path[:-1], data).pop(path[-1])
