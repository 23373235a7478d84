"""What the zoo refuses or ignores in a file. The conformance suite gives it such files."""

from typing import Any

from schedlab.core.diagnostics import Diagnostic
from schedlab.core.errors import quoted
from schedlab.frameworks import lint
from schedlab.frameworks.lint import BAD_VALUE, LEGACY_FORMAT, MISSING_KEY, UNKNOWN_KEY, Lint
from schedlab.frameworks.sb3 import rules
from schedlab.frameworks.sb3.settings import EXPLORATION, SCHEDULED
from schedlab.frameworks.sb3.zoo import entries
from schedlab.frameworks.sb3.zoo.entries import ALGO, NOISE, TOTAL, Entry
from schedlab.frameworks.sb3.zoo.settings import linear_start
from schedlab.frameworks.source import Source
from schedlab.frameworks.write_back.fixes import editing
from schedlab.sources.yaml.edit import respell_value

_COUNTS = ("n_envs", "n_steps", "batch_size", "buffer_size", "n_epochs", "n_delta", "frame_stack")
_NUMBERS = (
    *("gamma", "gae_lambda", "ent_coef", "vf_coef", "tau", "learning_starts", "target_kl", "noise_std"),
    *("rms_prop_eps", *EXPLORATION),
)
_OF_HER = ("model_class", "n_sampled_goal", "goal_selection_strategy", "online_sampling", "max_episode_length")


def check(source: Source, variant: str | None = None) -> list[Diagnostic]:
    """Of all entries, the chosen one first."""
    found = Lint(source)
    for name in sorted(entries.names(source), key=lambda name: name != variant):
        check_entry(found, entries.entry_of(source, name, source.read_with.values.get(ALGO)))
    found.repeated_keys()
    return found.findings


def check_entry(found: Lint, entry: Entry) -> None:
    data = entry.data
    known = entries.keys_of(entry.algorithm)
    misspelt = set()
    for key, value in data.items():
        if key in known:
            _check_value(found, entry, key, value)
        elif key == "model_class":
            message = "The zoo has no 'her' any more. Use the algorithm's own file, with replay_buffer_class."
            found.add(LEGACY_FORMAT, (entry.name, key), message)
        elif not (key in _OF_HER and "model_class" in data):
            misspelt.add(_unknown_key(found, entry, key, known))
    needed = [TOTAL, "policy", *(NOISE if data.get(NOISE[0]) is not None or NOISE[1] in data else ())]
    for key in needed:
        if key not in data and key not in misspelt and key in known:
            cure = "Add it, or always launch with -n." if key == TOTAL else "Add it."
            found.add(MISSING_KEY, (entry.name,), f"The entry has no {key}, and the zoo raises. {cure}")


def _unknown_key(found: Lint, entry: Entry, key: Any, known: set[str]) -> str | None:
    """Gives the key that was probably meant."""
    keys = (entry.name, key)
    name = entry.algorithm.name
    if key in entries.PASSED_BY_ZOO:
        message = f"The zoo gives {name} a {key} itself, so this one raises TypeError. Use the zoo's flag instead."
        found.add(UNKNOWN_KEY, keys, message)
        return None
    meant = None if key in entries.ANY_KEYS else found.closest(key, sorted(known - entry.data.keys()))
    cure = f"Write {meant}." if meant else "Remove it."
    if key in entries.ANY_KEYS and entry.whence:
        cure = f"Remove it, or give another {ALGO}: this one was told from {entry.whence}."
    message = f"{name} has no argument {quoted(key)}, and raises TypeError. {cure}"
    found.add(UNKNOWN_KEY, keys, message, lint.rename(keys, meant) if meant else None)
    return meant


def _check_value(found: Lint, entry: Entry, key: str, value: Any) -> None:
    keys = (entry.name, key)
    if key in SCHEDULED:
        _check_schedule(found, keys, value)
    elif key == "train_freq" and isinstance(value, list):
        if len(value) < 2 or not isinstance(value[0], int) or value[1] not in ("step", "episode"):
            found.add(BAD_VALUE, keys, f"{quoted(value)} is refused. Write such as [4, step] or [1, episode].")
        elif value[1] == "episode" and entry.data.get("n_envs", 1) != 1:
            found.add(BAD_VALUE, keys, "Training after episodes needs a single environment. Set n_envs to 1.")
    elif key == "ent_coef" and not entry.algorithm.has_entropy_bonus:
        if not (lint.is_number(value) or str(value).startswith("auto")):
            found.add(BAD_VALUE, keys, f"{quoted(value)} is refused: {key} takes no schedule. Write a number or auto.")
    elif key in (TOTAL, "train_freq", *_COUNTS, *_NUMBERS):
        _check_number(found, keys, value)


def _check_number(found: Lint, keys: tuple[str, str], value: Any) -> None:
    key = keys[-1]
    is_count = key in ("train_freq", *_COUNTS)
    if (value is None and key in ("target_kl", "frame_stack")) or (key == TOTAL and str(value).isdecimal()):
        return
    if not lint.is_number(value):
        why = f": only {', '.join(SCHEDULED)} take a schedule" if linear_start(value) is not None else ""
        found.add(BAD_VALUE, keys, f"{quoted(value)} is refused{why}. Write a number.")
    elif isinstance(value, str):
        found.text_number(keys, value, "error", "and the run raises", whole=is_count or key == TOTAL)
    elif is_count and isinstance(value, float):
        fix = editing(f"Write {int(value)}", lambda source: respell_value(source.document, keys, str(int(value))))
        found.add(BAD_VALUE, keys, f"{key} must be a whole number, and {value!r} is a float. {fix.label}.", fix)
    elif key in ("n_envs", "train_freq") and value < 1:
        found.add(BAD_VALUE, keys, f"{key} is {value}, and the run raises. Write 1 or more.")


def _check_schedule(found: Lint, keys: tuple[str, str], value: Any) -> None:
    key = keys[-1]
    if (start := linear_start(value)) is not None:
        prefix, _, rest = value.partition("_")
        if not prefix.lower().startswith("lin"):
            fix = lint.put(f"Write lin_{rest}", keys, f"lin_{rest}")
            message = (
                f"The zoo ignores {quoted(prefix)}: any text gives a straight line to 0. {fix.label}, or a number."
            )
            found.add(rules.IGNORED, keys, message, fix)
    elif isinstance(value, str) and lint.is_number(value):
        found.text_number(keys, value, "error", "and the zoo raises ValueError as it looks for lin_")
    elif not isinstance(value, int | float):
        cure = "Leave it out to switch it off." if key == "clip_range_vf" else "Write a number, or such as lin_3e-4."
        found.add(BAD_VALUE, keys, f"The zoo raises ValueError on {quoted(value)}. {cure}")
    elif key == "clip_range_vf" and value < 0:
        found.add(BAD_VALUE, keys, f"PPO refuses a {key} below 0. Leave it out to switch it off.")
    first = value if start is None else start
    if key == "learning_rate" and isinstance(first, int | float) and first < 0:
        found.add(BAD_VALUE, keys, "The optimizer refuses a rate below 0. Remove the sign.")
