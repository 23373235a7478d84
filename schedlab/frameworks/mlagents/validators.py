"""Values of the right type that ML-Agents refuses all the same: in its parser, or as soon as it starts to train."""

from typing import Any

from schedlab.core.keys import Keys
from schedlab.core.numerals import show
from schedlab.frameworks import lint
from schedlab.frameworks.lint import BAD_VALUE, MISSING_KEY, Lint
from schedlab.frameworks.mlagents import schema
from schedlab.frameworks.mlagents.merged import Merged
from schedlab.frameworks.mlagents.walk import REFUSED
from schedlab.sources.yaml.data import mapping

_MEMORY = ("network_settings", "memory")
_LEARNED_SIGNALS = ("curiosity", "gail", "rnd")
_NOT_NEGATIVE = (
    ("hyperparameters", "learning_rate"),
    ("hyperparameters", "init_entcoef"),
    ("network_settings", "hidden_units"),
    *(("reward_signals", signal, "learning_rate") for signal in _LEARNED_SIGNALS),
    *(("reward_signals", signal, "network_settings", "hidden_units") for signal in _LEARNED_SIGNALS),
)
_DIVISORS = (
    ("summary_freq",),
    ("hyperparameters", "steps_per_update"),
    ("hyperparameters", "reward_signal_steps_per_update"),
)
_FAILS = "so the trainer fails as it starts"


def check_environment(found: Lint, config: dict[str, Any]) -> None:
    settings = mapping(config.get("env_settings"))
    if settings.get("num_envs", 1) > 1 and settings.get("env_path") is None:
        message = (
            f"num_envs is {settings['num_envs']:,} and there is no env_path, {REFUSED} unless its command line has "
            "--env. The Editor is one environment: name a build in env_path, or set num_envs to 1."
        )
        found.add(BAD_VALUE, ["env_settings", "num_envs"], message)
    if settings.get("num_areas", 1) < 1:
        keys = ["env_settings", "num_areas"]
        message = f"num_areas is {settings['num_areas']:,}, {REFUSED}. Write 1 or more."
        found.add(BAD_VALUE, keys, message, lint.put("Set num_areas to 1", keys, 1))
    for name, lessons in config["environment_parameters"].items():
        if isinstance(lessons, list):
            _check_progress(found, ["environment_parameters", name, "curriculum"], lessons)


def _check_progress(found: Lint, keys: Keys, lessons: list[dict[str, Any]]) -> None:
    for index, lesson in enumerate(lessons):
        criteria = mapping(lesson.get("completion_criteria"))
        if criteria.get("measure") == "progress" and not 0 <= criteria.get("threshold", 0) <= 1:
            place = [*keys, index, "completion_criteria", "threshold"]
            share = round((index + 1) / len(lessons), 2)
            message = (
                f"The progress threshold is {show(criteria['threshold'], 6)}, {REFUSED}. "
                "Write a share of max_steps, from 0 to 1."
            )
            found.add(BAD_VALUE, place, message, lint.put(f"Set the threshold to {share}", place, share))


def check_parsing(found: Lint, settings: Merged) -> None:
    signals = [("reward_signals", signal) for signal in settings.get("reward_signals", default={})]
    for owner in [(), *signals]:
        keys = (*owner, *_MEMORY, "memory_size")
        size = settings.get(*keys, default=2)
        if size <= 0 or size % 2:
            even = size + 1 if size > 0 else 128
            message = f"memory_size is {size:,}, {REFUSED}. It must be even and above 0."
            found.add(BAD_VALUE, settings.place(*keys), message, lint.put(f"Write {even}", settings.place(*keys), even))
    batch = settings.behavior.hyperparameters.get("batch_size")
    length = settings.get(*_MEMORY, "sequence_length", default=schema.SEQUENCE_LENGTH)
    if settings.get(*_MEMORY) is not None and batch is not None and length > batch:
        keys = (*_MEMORY, "sequence_length")
        message = (
            f"The memory's sequence_length, {length:,}, is above the batch_size, {batch:,}, {REFUSED}. "
            "Shorten the sequences, or enlarge the batch."
        )
        found.add(BAD_VALUE, settings.place(*keys), message, settings.fix(keys, batch) if batch > 0 else None)
    for keys in (("reward_signals", "gail"), ("behavioral_cloning",)):
        if (section := settings.get(*keys)) is not None and "demo_path" not in section:
            message = f"{keys[-1]} has no demo_path, {REFUSED}. Name your recorded .demo file, or remove the section."
            found.add(MISSING_KEY, settings.place(*keys), message)
    if settings.get("even_checkpoints") and settings.get("keep_checkpoints") == 0:
        message = f"even_checkpoints divides the run by keep_checkpoints, which is 0, {REFUSED}. Write 1 or more."
        found.add(BAD_VALUE, settings.place("keep_checkpoints"), message)


def check_start(found: Lint, settings: Merged) -> None:
    """What the parser lets through, and the trainer or torch then raises on."""
    sizes = [
        ("reward_signals", signal, "encoding_size")
        for signal in _LEARNED_SIGNALS
        if settings.get("reward_signals", signal, "network_settings") is None
    ]
    for keys in (*_NOT_NEGATIVE, *sizes):
        if (value := settings.get(*keys, default=0)) < 0:
            place = settings.place(*keys)
            message = f"{keys[-1]} is {show(value, 6)}, {_FAILS}. It must not be negative."
            found.add(BAD_VALUE, place, message, lint.put(f"Write {show(-value, 6)}", place, -value))
    intervals = [] if settings.get("even_checkpoints") else [("checkpoint_interval",)]
    for keys in (*_DIVISORS, *intervals):
        if settings.get(*keys) == 0:
            found.add(BAD_VALUE, settings.place(*keys), f"{keys[-1]} is 0, {_FAILS}: it divides by it. Write more.")
    positive: list[tuple[str, ...]] = [(*_MEMORY, "sequence_length")]
    if settings.behavior.kind == "sac":
        positive += [("hyperparameters", "batch_size"), ("hyperparameters", "buffer_size")]
    for keys in positive:
        if (value := settings.get(*keys, default=1)) < 1:
            found.add(BAD_VALUE, settings.place(*keys), f"{keys[-1]} is {value:,}, {_FAILS}. Write 1 or more.")
    kept = settings.get("keep_checkpoints", default=schema.KEEP_CHECKPOINTS)
    if settings.get("even_checkpoints") and 0 < settings.behavior.max_steps < kept:
        message = f"{kept:,} even checkpoints in {settings.behavior.max_steps:,} steps are 0 steps apart, {_FAILS}."
        found.add(BAD_VALUE, settings.place("keep_checkpoints"), f"{message} Keep fewer.")
    # Under default_settings, a behavior has the defaults' signals too.
    if settings.get("reward_signals") == {} and (settings.behavior.name is None or not settings.layers[-1][1]):
        message = f"There is no reward signal, {_FAILS}. Add 'extrinsic', or remove the section."
        found.add(BAD_VALUE, settings.place("reward_signals"), message)
