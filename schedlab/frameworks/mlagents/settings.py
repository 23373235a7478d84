"""A behavior's settings as the trainer ends up with them, and the curves that they give."""

from dataclasses import dataclass
from typing import Any

from schedlab.frameworks.mlagents import schema
from schedlab.schedules import Run, Schedule
from schedlab.schedules.fitting.line import Line
from schedlab.schedules.roles import LEARNING_RATE
from schedlab.schedules.shapes import Constant, Linear


@dataclass(frozen=True)
class Behavior:
    name: Any
    """The key in the file. None for the defaults of a file that lists no behavior."""
    trainer: str
    hyperparameters: dict[str, Any]
    max_steps: int

    @property
    def label(self) -> str | None:
        return None if self.name is None else str(self.name)

    @property
    def kind(self) -> str:
        """ppo, sac or poca, with or without the plugin."""
        return self.trainer.removesuffix(schema.PLUGIN_SUFFIX)

    @property
    def settings(self) -> tuple[str, ...]:
        return schema.SCHEDULED.get(self.kind, (LEARNING_RATE,))

    @property
    def update_key(self) -> str:
        """The hyperparameter that says how many environment steps make an update."""
        return "steps_per_update" if self.kind == "sac" else "buffer_size"

    @property
    def run_keys(self) -> dict[str, str]:
        """The hyperparameter behind each figure of a design's run."""
        keys = {"steps_per_update": self.update_key, "batch_size": "batch_size", "epochs_per_update": "num_epoch"}
        return {figure: key for figure, key in keys.items() if key in self.hyperparameters}

    def run(self) -> Run:
        figures = {figure: self.hyperparameters[key] for figure, key in self.run_keys.items()}
        return Run().replace(**{k: v for k, v in figures.items() if v >= 1 and float(v).is_integer()})

    def points(self, setting: str) -> list[list[float]]:
        return self.hyperparameters.get(f"{setting}_points") or []

    def line(self, setting: str) -> Line:
        if points := self.points(setting):
            return Line(tuple((int(step), value) for step, value in points))
        values = self.hyperparameters
        return native_line(setting, values[f"{setting}_schedule"], values[setting], self.max_steps)

    def describe(self, setting: str) -> str:
        if points := self.points(setting):
            return f"{setting}_points, {len(points):,} knots"
        linear = self.hyperparameters[f"{setting}_schedule"] == "linear"
        return f"{setting}, {'linear from' if linear else 'constant at'} {self.hyperparameters[setting]:g}"

    def schedule(self, setting: str) -> Schedule:
        line = self.line(setting)
        if self.points(setting):
            return line.schedule(self.max_steps, self.label)
        start = line.knots[0][1]
        end = line.knots[-1][1]
        base = start or end
        stack = Constant() if len(line.knots) == 1 else Linear(start=start / base, end=end / base)
        return Schedule(base=base, clock="env_steps", length=self.max_steps, behavior=self.label, stack=stack)


def native_line(setting: str, mode: str, value: float, max_steps: int) -> Line:
    return Line(((0, value), (max_steps, schema.FLOORS[setting]))) if mode == "linear" else Line.flat(value)


def resolve(name: Any, settings: dict[str, Any], defaults: Behavior | None = None) -> Behavior:
    """Fill in a behavior of a current config.

    The trainer completes `default_settings` first. So where there are any, they hand down a
    `beta_schedule` and an `epsilon_schedule`, and those no longer follow the behavior's learning rate.
    """
    trainer = settings["trainer_type"]
    given = (defaults.hyperparameters if defaults else {}) | settings["hyperparameters"]
    if trainer in ("ppo", "poca") and "learning_rate_schedule" in given:
        given = dict.fromkeys(("beta_schedule", "epsilon_schedule"), given["learning_rate_schedule"]) | given
    unknown = {LEARNING_RATE: 3e-4, "learning_rate_schedule": "constant", "buffer_size": 10240}
    filled = schema.DEFAULTS.get(trainer.removesuffix(schema.PLUGIN_SUFFIX), unknown) | given
    max_steps = settings.get("max_steps", defaults.max_steps if defaults else schema.MAX_STEPS)
    return Behavior(name, trainer, filled, int(max_steps))


def behaviors_of(config: dict[str, Any]) -> list[Behavior]:
    """The behaviors of a config that `walk.Walk` has read."""
    defaults = config.get("default_settings") and resolve(None, config["default_settings"])
    listed = [resolve(name, settings, defaults) for name, settings in config["behaviors"].items()]
    return listed or ([defaults] if defaults else [])
