"""Values that RLlib fails on: numbers that YAML reads as text, knots, and batches that do not fit."""

from itertools import pairwise
from typing import Any

from schedlab.core.diagnostics import Severity
from schedlab.frameworks import lint
from schedlab.frameworks.lint import BAD_VALUE
from schedlab.frameworks.rllib.curves import written_knots
from schedlab.frameworks.rllib.experiment import Path
from schedlab.frameworks.rllib.rules.findings import BAD_KNOTS, CLOCK_MISMATCH, KNOT_KEYS, Findings
from schedlab.frameworks.rllib.settings import ON_POLICY, PPO_MINIBATCH
from schedlab.sources.yaml.data import mapping
from schedlab.sources.yaml.emitter import flow

_TEXTS = ("env", "env_config", "_model_config", "learner_config_dict", "output", "input", "framework", "log_level")
"""Keys that take text, or a mapping that only the user's own code may read."""


def check(found: Findings) -> None:
    settings = found.settings
    for part in ("config", "stop"):
        for key in mapping(settings.experiment.get(part)):
            if key not in _TEXTS:
                _text_numbers(found, (part, key))
    for key in KNOT_KEYS:
        if isinstance(settings.get(key), list):
            _knots(found, key)
    if settings.steps_per_update is not None and not settings.is_unread("minibatch_size"):
        _minibatch(found, settings.steps_per_update)


def _text_numbers(found: Findings, keys: Path) -> None:
    experiment = found.settings.experiment
    value = experiment.get(*keys)
    if isinstance(value, dict | list) and not found.lint.full:
        for key in value if isinstance(value, dict) else range(len(value)):
            if key != "custom_model_config":
                _text_numbers(found, (*keys, key))
    elif isinstance(value, str) and lint.is_number(value) and (keys[1] in KNOT_KEYS or not value.isdigit()):
        # RLlib calls float() on the values of knots, but for the new stack's first.
        survives = len(keys) == 4 and keys[3] == 1 and (keys[2] > 0 or found.settings.old_stack) and "," not in value
        severity: Severity = "warning" if survives else "error"
        consequence = "which RLlib forgives only in this place" if survives else "and RLlib fails on it"
        found.lint.text_number(experiment.path(*keys), value, severity, consequence, whole=keys[3:] == (0,))


def _knots(found: Findings, key: str) -> None:
    settings = found.settings
    written = found.settings.get(key)
    knots = written_knots(settings, (key,))
    steps = [step for step, _ in knots]
    path = settings.path(key)
    old = settings.declared is False or settings.dated
    points = sorted(([step, value] for step, value in knots), key=lambda knot: knot[0])

    def bad(severity: Severity, message: str, label: str = "", value: Any = None) -> None:
        found.add(BAD_KNOTS, (key,), message, lint.put(label, path, value) if label else None, severity=severity)

    if len(knots) < len(written) or not knots:
        bad("error", f"Each knot of {key} must be a [timestep, value] pair, or RLlib fails. Write [[0, a], [9, b]].")
    elif fall := next(((a, b) for a, b in pairwise(steps) if b < a), None):
        message = f"Timestep {fall[1]:,} comes after {fall[0]:,}. RLlib's validation passes that, and the run then"
        bad("error", f"{message} crashes. Sort the knots.", "Sort the knots", points)
    elif len(knots) == 1 and not old:
        message = f"{key} has one knot, and RLlib needs two or more. For a constant, write the number alone."
        label = "" if key.endswith("_schedule") else f"Write {flow(knots[0][1])}"
        bad("error", message, label, knots[0][1])
    elif steps[0] != 0:
        effect = f"until then the old stack uses the last value, {knots[-1][1]:g}" if old else "RLlib rejects that"
        message = f"The first knot of {key} is at {steps[0]:,}, not at 0: {effect}. Add a knot at 0."
        bad("warning" if old else "error", message, "Add a knot at 0", [[0, knots[0][1]], *points])
    elif len({value for _, value in knots}) > 1 and key != "epsilon":
        _clock(found, key, points)


def _clock(found: Findings, key: str, points: list[list[Any]]) -> None:
    batch = found.settings.steps_per_update or 1
    if 0 < points[-1][0] < batch:
        message = (
            f"The last knot of {key} is at timestep {points[-1][0]:,}, and one update takes {batch:,} environment "
            "steps, so the schedule is over after the first. RLlib counts environment steps, not iterations: "
            f"{points[-1][0]:,} updates are {points[-1][0] * batch:,} steps."
        )
        scaled = [[step * batch, value] for step, value in points]
        fix = lint.put(f"Multiply the timesteps by {batch:,}", found.settings.path(key), scaled)
        found.add(CLOCK_MISMATCH, (key,), message, fix)


def _minibatch(found: Findings, batch: int) -> None:
    settings = found.settings
    key = "sgd_minibatch_size" if settings.dated and "sgd_minibatch_size" in settings.keys else "minibatch_size"
    if not lint.is_number(settings.get(key) or 0):
        return
    if settings.algorithm == "PPO":
        size = int(settings.number(key, default=PPO_MINIBATCH))
        step = 1
        if settings.old_stack:
            most = int(settings.number("train_batch_size", default=ON_POLICY["PPO"]))
            of = "train_batch_size"
        else:
            most = batch // settings.learners
            of = "each learner's train batch"
    elif settings.algorithm in ON_POLICY and not settings.old_stack and key in settings.keys:
        size = int(settings.number(key))
        most = batch
        of = "the train batch"
        is_plain = (
            not settings.is_unread("rollout_fragment_length") and settings.get("rollout_fragment_length") != "auto"
        )
        step = max(int(settings.number("rollout_fragment_length", default=50)), 1) if is_plain else 1
    else:
        return
    if size > most:
        wrong = f"above {of}, {most:,}"
    elif size % step:
        wrong = f"no multiple of rollout_fragment_length, {step:,}"
    else:
        return
    fitting = max(min(size, most) // step, 1) * step
    fix = lint.put(f"Set {key} to {fitting:,}", settings.path(key), fitting) if fitting <= most else None
    name = key if key in settings.keys else f"The default {key}"
    message = f"{name}, {size:,}, is {wrong}, so RLlib refuses the config. Write a {key} that fits, such as {fitting}."
    found.add(BAD_VALUE, (key if key in settings.keys else settings.batch_key,), message, fix)
