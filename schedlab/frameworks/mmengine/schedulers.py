"""mmengine's schedulers, with their lengths in the steps that they are really given."""

from dataclasses import dataclass
from typing import Any, NoReturn

from schedlab.core.errors import InputError, quoted, suggestion
from schedlab.frameworks.flat.settings import UPDATES, Settings
from schedlab.frameworks.source import NeedsValues, TrainerStops

REQUIRED = object()
PARAMETERS: dict[str, dict[str, Any]] = {
    "ConstantLR": {"factor": 1 / 3},
    "LinearLR": {"start_factor": 1 / 3, "end_factor": 1},
    "StepLR": {"step_size": REQUIRED, "gamma": 0.1},
    "MultiStepLR": {"milestones": REQUIRED, "gamma": 0.1},
    "ExponentialLR": {"gamma": REQUIRED},
    "PolyLR": {"eta_min": 0, "power": 1},
    "CosineAnnealingLR": {"T_max": None, "eta_min": None, "eta_min_ratio": None},
    "CosineRestartLR": {"periods": REQUIRED, "restart_weights": [1], "eta_min": None, "eta_min_ratio": None},
    "OneCycleLR": {
        "eta_max": REQUIRED,
        "total_steps": None,
        "pct_start": 0.3,
        "anneal_strategy": "cos",
        "div_factor": 25,
        "final_div_factor": 1e4,
        "three_phase": False,
    },
}
CONVERTS = "convert_to_iter_based"
_OF_ALL = ("type", "begin", "end", "by_epoch", CONVERTS, "verbose", "param_name", "_scope_")
_IN_STEPS = ("step_size", "milestones", "T_max", "periods", "total_steps")
_LISTS = ("milestones", "periods", "restart_weights")
_MOST_ITEMS = 150


@dataclass(frozen=True)
class Loop:
    """A training loop. One of iterations counts as one epoch."""

    is_by_epoch: bool
    count: int
    """Its epochs or its iterations."""
    epoch_length: int = 1
    """The steps of the curve in an epoch."""

    @property
    def length(self) -> int:
        return self.count * self.epoch_length if self.is_by_epoch else self.count


@dataclass(frozen=True)
class Scheduler:
    """It acts at its own steps from `begin` to just before `end`, and counts from 0 at `begin`."""

    name: str
    """That of its mapping among the settings."""
    kind: str
    begin: int
    end: int
    pace: int
    """The steps of the curve for each of its own."""
    unit: int
    """The steps of the curve in what its config counts."""
    is_by_epoch: bool
    """Whether it is stepped at the ends of epochs."""
    parameters: dict[str, Any]

    @property
    def start(self) -> int:
        """The step of the curve at which it begins."""
        return self.begin * self.pace

    @property
    def last(self) -> int:
        """Its own count when it acts for the last time."""
        return self.end - self.begin - 1

    def floor(self, base: float) -> float:
        own = self.parameters
        return base * own["eta_min_ratio"] if own.get("eta_min_ratio") is not None else own.get("eta_min") or 0


def type_of(own: Settings, name: str) -> str:
    """Without a scope such as `mmdet.` before it."""
    return str(own.get(f"{name}.type") or "").rpartition(".")[2]


def kind_of(own: Settings, name: str) -> str | None:
    """None for a scheduler of the momentum or of another parameter."""
    kind = type_of(own, name)
    is_general = kind.endswith("ParamScheduler")
    if kind.endswith(("Momentum", "WeightDecay")) or (is_general and own.get(f"{name}.param_name") != "lr"):
        return None
    kind = kind.replace("ParamScheduler", "LR")
    if kind == "ReduceOnPlateauLR":
        what = "This scheduler follows a metric, which only the run can tell."
        raise InputError(own.place(f"{name}.type"), what, "Give the run's log to fit.")
    if kind not in PARAMETERS:
        what = f"mmengine itself has no scheduler {quoted(kind)}."
        raise InputError(own.place(f"{name}.type"), what, suggestion(kind, PARAMETERS))
    return kind


def counts_epochs(own: Settings, name: str) -> bool:
    return own.get(f"{name}.by_epoch") is None or own.is_on(f"{name}.by_epoch")


def _stop(own: Settings, name: str, why: str, hint: str = "Correct it.") -> NoReturn:
    raise TrainerStops(own.place(name), f"{why}, so mmengine raises an error.", hint)


def _parameter(own: Settings, name: str, default: Any, times: int) -> Any:
    """`times` turns epochs into iterations."""
    key = name.rpartition(".")[2]
    value = own.get(name, None if default is REQUIRED else default)
    if value is None and default is REQUIRED:
        _stop(own, name, f"{key} is missing", "Add it.")
    if value is None or key in ("anneal_strategy", "three_phase"):
        return value
    if (key in _LISTS) != isinstance(value, list) or (key in _LISTS and len(value) > _MOST_ITEMS):
        needed = f"a list of up to {_MOST_ITEMS} numbers" if key in _LISTS else "one number"
        raise InputError(own.place(name), f"schedlab needs {needed} here.", "Correct it.")
    stated = [own.get(f"{name}.{index}") or item for index, item in enumerate(value)] if key in _LISTS else [value]
    numbers = [own.to_number(name, item) for item in stated]
    if key in _IN_STEPS:
        numbers = [_whole(own, name, number * times, least=int(key in ("step_size", "periods"))) for number in numbers]
    return numbers if key in _LISTS else numbers[0]


def _whole(own: Settings, name: str, steps: float, least: int) -> int:
    if not float(steps).is_integer() or steps < least:
        raise InputError(
            own.place(name), f"This is {steps:g} steps of the scheduler.", "Make it a whole number above 0."
        )
    return int(steps)


def scheduler_of(own: Settings, name: str, kind: str, loop: Loop) -> Scheduler:
    known = PARAMETERS[kind]
    for key in own.keys_of(name):
        if key not in (*known, *_OF_ALL) and (key, own.peek(f"{name}.{key}")) != ("last_step", -1):
            _stop(own, f"{name}.{key}", f"{kind} has no {quoted(key)}", suggestion(key, [*known, *_OF_ALL]))
    by_epoch = counts_epochs(own, name)
    converts = own.is_on(f"{name}.{CONVERTS}")
    if converts and not by_epoch:
        _stop(own, f"{name}.{CONVERTS}", "Only a scheduler with by_epoch=True can be converted")
    times = loop.epoch_length if converts else 1
    run = (loop.count if loop.is_by_epoch else 1) if by_epoch else loop.length
    ends = [own.optional(f"{name}.begin") or 0, run if own.get(f"{name}.end") is None else own.number(f"{name}.end", 0)]
    begin, end = (int(each * times) if converts else _whole(own, name, each, 0) for each in ends)
    if end <= begin and own.has_placeholder and not by_epoch and own.get(f"{name}.end") is None:
        raise NeedsValues(
            own.place(f"{name}.begin"), {UPDATES: ""}, "With the assumed epoch, the run ends before this."
        )
    if end <= begin:
        _stop(own, f"{name}.begin", f"It begins at {ends[0]:g} and ends at {ends[1]:g}")
    parameters = {key: _parameter(own, f"{name}.{key}", default, times) for key, default in known.items()}
    _check_values(own, name, kind, parameters)
    # A loop of iterations has its only epoch's end after the run.
    epoch = loop.epoch_length if loop.is_by_epoch or converts else loop.length + 1
    unit = epoch if by_epoch else 1
    return Scheduler(name, kind, begin, end, 1 if converts else unit, unit, by_epoch and not converts, parameters)


def _check_values(own: Settings, name: str, kind: str, parameters: dict[str, Any]) -> None:
    for key in ("factor", "start_factor", "end_factor"):
        if parameters.get(key, 1) > 1 or (key != "end_factor" and parameters.get(key) == 0):
            _stop(own, f"{name}.{key}", "This factor is not above 0 and at most 1", "Write one such as 0.001.")
    floors = [key for key in ("eta_min", "eta_min_ratio") if parameters.get(key) is not None]
    if len(floors) == 2 or (kind == "CosineRestartLR" and not floors):
        _stop(own, name, "It takes one of eta_min and eta_min_ratio")
    if kind == "CosineRestartLR" and not 0 < len(parameters["periods"]) == len(parameters["restart_weights"]):
        _stop(own, f"{name}.periods", "periods and restart_weights differ in length")
    if kind == "OneCycleLR" and not all(parameters[key] for key in ("eta_max", "div_factor", "final_div_factor")):
        _stop(own, name, "eta_max or a div_factor is 0")
    if kind == "OneCycleLR":
        own.choice(f"{name}.anneal_strategy", "cos", ("cos", "linear"))
