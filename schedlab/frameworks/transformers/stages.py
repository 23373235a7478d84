"""The phases of transformers' schedules as named stages, for configs and scripts alike."""

from collections.abc import Mapping
from inspect import signature
from typing import Any, NamedTuple

from schedlab.core.errors import quoted, suggestion
from schedlab.core.frozen import at_keys, refusing
from schedlab.frameworks.transformers.schedules import SCHEDULES, Phase
from schedlab.schedules import Stage
from schedlab.schedules.fitting.line import tidy
from schedlab.schedules.operators import Sequence
from schedlab.schedules.shapes import Constant, Cosine, InverseSqrt, Linear, OneMinusSqrt, Polynomial, Ramp
from schedlab.schedules.torch.plateau import ReduceLROnPlateau
from schedlab.schedules.waves import CosineRestarts, CosineWave

PLATEAU = "reduce_lr_on_plateau"
GREEDY = "greedy"
WSD = "warmup_stable_decay"
KINDS = (*SCHEDULES, PLATEAU, GREEDY)
_PLATEAU_ARGUMENTS = ["mode", "factor", "patience", "threshold", "threshold_mode", "cooldown", "min_lr", "eps"]
_WSD_SHAPES = ("linear", "cosine", "1-sqrt")


class Raises(Exception):
    """transformers raises at these arguments."""


class Plan(NamedTuple):
    """What the Trainer tells its scheduler."""

    base: float
    warm: int
    total: int

    @property
    def rest(self) -> int:
        return max(1, self.total - self.warm)


def stack_of(kind: str, plan: Plan, arguments: Mapping[str, Any]) -> Stage:
    """The stages of an `lr_scheduler_type` with its `lr_scheduler_kwargs`.

    >>> [stage.kind for stage in stack_of("cosine_with_restarts", Plan(1, 10, 99), {"num_cycles": 4}).children]
    ['linear', 'cosine_restarts']
    """
    if kind == PLATEAU:
        _check_names(kind, arguments, _PLATEAU_ARGUMENTS)
        return ReduceLROnPlateau(**arguments)
    if kind in ("constant", "constant_with_warmup"):
        arguments = {}  # transformers does not pass them on.
    _check_names(kind, arguments, list(signature(SCHEDULES[kind]).parameters)[len(plan) :])
    _check_values(kind, plan, arguments)
    with refusing(lambda keys: at_keys([kind, *keys])):
        return stages_of(SCHEDULES[kind](*plan, **arguments), plan.total)


def _check_names(kind: str, arguments: Mapping[str, Any], names: list[str]) -> None:
    if wrong := next((name for name in arguments if name not in names), None):
        cure = suggestion(wrong, names) if names else "It takes none."
        raise Raises(f"TypeError: {kind} has no argument {quoted(wrong)}. {cure}".removesuffix("."))


def _check_values(kind: str, plan: Plan, arguments: Mapping[str, Any]) -> None:
    if kind.endswith("with_min_lr") and (arguments.get("min_lr") is None) == (arguments.get("min_lr_rate") is None):
        raise Raises("ValueError: it takes exactly one of min_lr and min_lr_rate")
    if kind == "polynomial" and not plan.base > (end := arguments.get("lr_end", 1e-7)):
        raise Raises(f"ValueError: lr_end, {end:g}, is not below the rate")
    if kind == WSD and arguments.get("num_decay_steps") is None:
        raise Raises("TypeError: it needs num_decay_steps")
    if kind == WSD and any(arguments.get(name, "linear") not in _WSD_SHAPES for name in ("warmup_type", "decay_type")):
        raise Raises(f"ValueError: warmup_type and decay_type are each one of {', '.join(_WSD_SHAPES)}")


def stages_of(phases: list[Phase], steps: int) -> Stage:
    """A stage for each phase that has steps of its own. `steps` is the longer of the run and the planned one."""
    stages: list[Stage] = []
    begin = 0
    for phase in phases:
        until = phase["until"]
        if until is None or until > begin:
            stages.append(_stage(phase, begin, steps))
            begin = until or begin
        if phase is phases[0] and stages and begin >= max(steps, 1):
            break  # The run ends inside the warm-up.
    if len(stages) > 1 and _only_holds(stages[-2], stages[-1]):
        stages.pop()
    return in_turn(*stages)


def _only_holds(before: Stage, last: Stage) -> bool:
    """Whether the last stage holds the value that the one before it holds anyway."""
    return isinstance(last, Constant) and isinstance(before, Ramp | CosineRestarts) and before.end == last.value


def _stage(phase: Phase, begin: int, steps: int) -> Stage:
    shape = phase["shape"]
    number = phase["number"]
    until = phase["until"]
    fields = {"start": tidy(phase["start"], 14), "end": tidy(phase["end"], 14), "length": phase["length"]}
    if shape == "constant" or (shape == "cosine" and not number):
        value = fields["start"]
        return Constant(value=value) if until is None else Constant(value=value, length=until - begin)
    skipped = begin - phase["origin"]
    if skipped and (shape != "cosine" or until is not None):
        raise Raises(
            f"nothing, but the warm-up and the decay overlap by {skipped:,} steps, which schedlab does not draw"
        )
    if shape == "cosine":
        is_one_fall = number == 0.5 and not skipped and (until is not None or steps <= begin + phase["length"] + 1)
        return Cosine(**fields) if is_one_fall else CosineWave(**fields, cycles=number, skip=skipped)
    if shape == "restarts":
        return Cosine(**fields) if number == 1 else CosineRestarts(**fields, cycles=number)
    if shape == "polynomial":
        return Polynomial(**fields, power=number)
    if shape == "inverse_sqrt":
        return InverseSqrt(length=phase["length"])
    return OneMinusSqrt(**fields) if shape == "1-sqrt" else Linear(**fields)


def in_turn(*stages: Stage) -> Stage:
    """The stages one after another, without those that have no steps."""
    own = [stage for stage in stages[:-1] if getattr(stage, "length", None) != 0]
    return Sequence(stages=(*own, stages[-1])) if own else stages[-1]
