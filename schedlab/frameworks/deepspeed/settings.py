"""What DeepSpeed does with the scheduler of its config, whether that stands alone or below a trainer's settings."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NoReturn

from schedlab.core.errors import InputError, quoted, suggestion
from schedlab.core.frozen import build, refusing
from schedlab.frameworks.deepspeed import rules, stages
from schedlab.frameworks.deepspeed.stages import PARAMETERS, PEAKS, REQUIRED, Plan
from schedlab.frameworks.flat.accounting import UNFOLLOWED
from schedlab.frameworks.flat.settings import Settings
from schedlab.frameworks.source import LENGTH, NeedsValues, TrainerStops
from schedlab.schedules import STAGES, Schedule
from schedlab.sources.pins import Version

AUTO = "auto"
RATE = "optimizer.params.lr"
_OF_MOMENTUM = ("cycle_momentum", "cycle_min_mom", "cycle_max_mom", "decay_mom_rate")
_AT_LEAST_1 = ("warmup_num_steps", "total_num_steps", "cycle_first_step_size", "lr_range_test_step_size")
_COMPUTED_WITH = ("warmup_", "total_", "cos_", "lr_range_test_")
"""The starts of the parameters that a scheduler takes as they are, so that text in one raises."""
_OF_TORCH = (
    "ConstantLR",
    "CosineAnnealingLR",
    "CosineAnnealingWarmRestarts",
    "CyclicLR",
    "ExponentialLR",
    "LinearLR",
    "MultiStepLR",
    "OneCycleLR",
    "PolynomialLR",
    "StepLR",
)
"""DeepSpeed takes torch's schedulers by name too."""
_USUAL_LENGTH = 10_000


class LeftToTrainer(NeedsValues):
    """A config has "auto" where the rate needs a number."""

    code = "left-to-trainer"


@dataclass(frozen=True)
class Config:
    """A DeepSpeed config among some settings."""

    own: Settings
    prefix: str = ""
    """What stands before the names of its keys."""
    filled: Mapping[str, Any] = field(default_factory=dict)
    """What a trainer puts in the place of "auto", by the name of the key."""

    def name(self, parameter: str) -> str:
        return f"{self.parameters_name}.{parameter}"

    @property
    def parameters_name(self) -> str:
        return f"{self.prefix}scheduler.params"

    @property
    def type_name(self) -> str:
        return f"{self.prefix}scheduler.type"

    @property
    def kind(self) -> str:
        return self.own.choice(self.type_name, "", [*PARAMETERS, *_OF_TORCH])

    def version(self, is_shown: bool = False) -> Version:
        return self.own.version("deepspeed", stages.NEWEST, is_shown, parts=3)

    def stop(self, name: str, what: str, hint: str) -> NoReturn:
        raise TrainerStops(self.own.place(name), f"DeepSpeed raises {what}.", hint)

    def _filled_in(self, name: str) -> Any:
        key = name.removeprefix(self.prefix)
        if key not in self.filled:
            names = [name, *(self.name(each) for each in self.own.keys_of(self.parameters_name))]
            asked = {each: "" for each in names if self.own.peek(each) == AUTO}
            why = 'The trainer replaces "auto", so open its config or its launch script, or give the numbers.'
            raise LeftToTrainer(self.own.place(name), asked, why)
        return self.filled[key]

    def optimizer_rate(self) -> float:
        """That of the config's optimizer, or else that of the one which the trainer or the script builds."""
        own = self.own
        name = self.prefix + RATE
        has_optimizer = bool(own.keys_of(f"{self.prefix}optimizer"))
        if own.peek(name) == AUTO or (not has_optimizer and RATE in self.filled):
            return float(self._filled_in(name))
        return own.number(name, 0.001, is_placeholder=not has_optimizer)

    def parameter(self, key: str, default: Any) -> Any:
        own = self.own
        name = self.name(key)
        stated = own.peek(name)
        if stated == AUTO:
            return self._filled_in(name)
        if stated is None and default is REQUIRED:
            self.stop(self.type_name, f"TypeError: {self.kind} needs {key}", "Add it to the scheduler's params.")
        if stated is None and not default:
            return default
        if isinstance(stated, list) and stated:
            own.note("other-groups", f"{key} has a value for each parameter group. The first is drawn.")
            name += ".0"
        if key == "warmup_type":
            return own.get(name, default)
        if key.endswith("staircase"):
            return own.is_on(name)
        if own.is_quoted(name) and (key.startswith(_COMPUTED_WITH) or key.endswith("_lr")):
            self.stop(name, f"an error: {quoted(stated)} is text", "Write a number, without quotes.")
        if key.endswith(("steps", "size", "count")):
            return own.count(name, default, least=int(key in _AT_LEAST_1))
        return own.number(name, default)

    def parameters(self) -> dict[str, Any]:
        known = PARAMETERS[self.kind]
        allowed = [*known, "last_batch_iteration", *(_OF_MOMENTUM if self.kind == "OneCycle" else ())]
        for key in self.own.keys_of(self.parameters_name):
            if key not in allowed and self.own.peek(self.name(key)) is not None:
                self.stop(self.name(key), f"TypeError: {self.kind} has no {quoted(key)}", suggestion(key, allowed))
        if self.own.peek(self.name("last_batch_iteration")) not in (None, -1):
            self.own.finding(UNFOLLOWED, self.name("last_batch_iteration"), "The run starts later than it is drawn.")
        return {key: self.parameter(key, default) for key, default in known.items()}

    def length(self, parameters: Mapping[str, Any]) -> int:
        """The config does not say how long the script trains."""
        own = self.own
        if own.options.length is not None:
            return own.options.length
        if "total_num_steps" in parameters and own.peek(LENGTH) is None:
            return int(parameters["total_num_steps"])
        steps = (value for key, value in parameters.items() if key.endswith(("steps", "size", "T_max", "iters")))
        longest = max((each for each in steps if isinstance(each, int)), default=0)
        return own.count(LENGTH, max(_USUAL_LENGTH, 2 * longest), is_placeholder=True)

    def schedule(self, length: int | None = None) -> Schedule:
        """Without a trainer's `length`, the run ends with the scheduler."""
        own = self.own
        place = own.place(self.type_name)
        if self.kind in _OF_TORCH:
            return self._of_torch(length)
        parameters = self.parameters()
        plan = Plan(self.kind, parameters, self.optimizer_rate, self.version(), length or self.length(parameters))
        if not plan.peak:
            name = next((self.name(key) for key in PEAKS if parameters.get(key) == 0), self.prefix + RATE)
            raise InputError(own.place(name), "With 0 here nothing is trained.", "Raise it.")
        with refusing(lambda keys: place):
            stack = plan.stack()
            oldest = plan._replace(version=stages.SETS_FIRST_RATE)
            if plan.version < stages.SETS_FIRST_RATE or (oldest.peak, oldest.stack()) != (plan.peak, stack):
                self.version(is_shown=True)
        stated = {key: own.peek(self.name(key)) for key in parameters}
        rate = own.peek(self.prefix + RATE)
        is_told = RATE in self.filled or rate not in (None, AUTO)
        for fault in rules.faults(plan, stated, self.optimizer_rate() if is_told else None):
            values = {self.name(key): value for key, value in fault.values.items()}
            own.finding(fault.rule, self.name(fault.parameter), fault.message, fault.fix, values)
        return build(Schedule, {"base": plan.peak, "length": plan.length, "stack": stack}, lambda keys: place)

    def _of_torch(self, length: int | None) -> Schedule:
        own = self.own
        parameters = {key: own.get(self.name(key)) for key in own.keys_of(self.parameters_name)}
        stack = build(STAGES[self.kind], parameters, lambda keys: own.place(self.name(str(keys[0]) if keys else "")))
        fields = {"base": self.optimizer_rate(), "length": length or self.length(parameters), "stack": stack}
        return build(Schedule, fields, lambda keys: own.place(self.type_name))
