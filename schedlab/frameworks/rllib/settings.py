"""What an RLlib run is set to do: its algorithm, its API stack, its batch, and the keys that take schedules."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil, prod
from typing import Any

from schedlab.core.errors import InputError, quoted
from schedlab.frameworks.rllib.experiment import OTHER_KEYS, Experiment, Path, Unread
from schedlab.frameworks.rllib.guess import guess_algorithm
from schedlab.frameworks.rllib.keys import RETIRED, STACK_FLAGS, renamed
from schedlab.sources.yaml.data import mapping

ON_POLICY = {"PPO": 4000, "APPO": 500, "IMPALA": 500}
"""With the default train batch."""
OFF_POLICY = {"DQN": 1000, "SAC": 1500}
"""With the default steps before learning starts."""
PPO_MINIBATCH = 128
ALGORITHMS = (*ON_POLICY, *OFF_POLICY)
PER_LEARNER = "train_batch_size_per_learner"
BATCH_KEYS = ("train_batch_size", PER_LEARNER, f"_{PER_LEARNER}")
_SAMPLER_KEYS = (
    "rollout_fragment_length",
    "n_step",
    "num_envs_per_env_runner",
    "num_env_runners",
    "training_intensity",
)
_NEW_ONLY = ("train_batch_size_per_learner", "num_learners", "alpha_lr")
_RATES = {
    "learning_rate": ("actor_lr", "actor_learning_rate", 3e-5),
    "critic_lr": ("critic_lr", "critic_learning_rate", 3e-4),
    "alpha_lr": ("alpha_lr", "entropy_learning_rate", 3e-4),
}
"""Of an actor and a critic: the key, the old stack's key under `optimization`, and SAC's default on the new stack."""
_RATES_TAKE_KNOTS = ("SAC", "CQL", "TQC", "IQL", "DREAMERV3")
"""In `actor_lr` and `critic_lr`, which these have on the new stack only. In DDPG's family they are plain numbers."""


@dataclass(frozen=True)
class Slot:
    """A setting that a schedule can go into."""

    name: str
    """The schedule's name in an imported design."""
    keys: Path
    """Below `config`."""
    default: Any = None
    knots: str | None = None
    """The key that takes knots, which on the new stack is the setting's own."""


@dataclass(frozen=True)
class Settings:
    experiment: Experiment
    given_algorithm: str | None = None

    def get(self, *keys: Any) -> Any:
        """A config value. RLlib writes -1 for a deprecated key that is not set."""
        value = self.experiment.get("config", *keys)
        return None if value == -1 or isinstance(value, Unread) else value

    def is_stated_unread(self, key: str) -> bool:
        return isinstance(self.experiment.get("config", key), Unread)

    def is_unread(self, *keys: str) -> bool:
        """Whether a script may have given one of these keys a value that is not known."""
        is_open = self.is_stated_unread(OTHER_KEYS) and all(self.get(key) is None for key in keys)
        return is_open or any(map(self.is_stated_unread, keys))

    def path(self, *keys: Any) -> Path:
        return self.experiment.path("config", *keys)

    def number(self, *keys: Any, default: float = 0) -> float:
        value = self.get(*keys)
        return default if value in (None, "auto") else self.experiment.source.number(value, self.path(*keys))

    @cached_property
    def keys(self) -> list[Any]:
        return [key for key in mapping(self.get()) if self.get(key) not in (None, {})]

    @cached_property
    def algorithm(self) -> str | None:
        named = self.experiment.get("run") or self.given_algorithm
        if named is not None:
            return str(named).strip(" .").upper()
        return guess_algorithm({key: self.get(key) for key in self.keys})

    @property
    def declared(self) -> bool | None:
        """Whether the file asks for the new stack, if it says."""
        flags = (self.get(flag) for flag in (*STACK_FLAGS, "_enable_new_api_stack"))
        return next((bool(flag) for flag in flags if flag is not None), None)

    @property
    def has_old_keys(self) -> bool:
        return any(key in RETIRED or key in renamed() for key in self.keys)

    @property
    def dated(self) -> bool:
        """Whether it was written for a release from before the new stack was the default."""
        return self.old_stack and self.declared is None and self.has_old_keys

    @cached_property
    def old_stack(self) -> bool:
        if self.declared is not None:
            return not self.declared
        listed = any(isinstance(self.get(key), list) for key in ("lr", "entropy_coeff", "epsilon"))
        if listed or any(key in self.keys for key in _NEW_ONLY):
            return False
        if self.algorithm in _RATES_TAKE_KNOTS and {"actor_lr", "critic_lr"} & set(self.keys):
            return False
        if self.algorithm == "DQN" and "exploration_config" in self.keys:
            return True
        return self.has_old_keys or any(f"{k}_schedule" in self.keys for k in ("lr", "entropy_coeff"))

    @cached_property
    def slots(self) -> dict[str, Slot]:
        """By role."""
        algorithm = self.algorithm
        old = self.old_stack

        def scheduled(name: str, key: str, default: Any) -> Slot:
            return Slot(name, (key,), default, f"{key}_schedule" if old else key)

        if algorithm == "SAC" and old:
            return {role: Slot(role, ("optimization", key), 3e-4) for role, (_, key, _) in _RATES.items()}
        if algorithm == "SAC":
            return {role: scheduled(role, key, default) for role, (key, _, default) in _RATES.items()}
        if algorithm not in ALGORITHMS and (stated := self._stated_rates()):
            return stated
        default = 5e-5 if algorithm == "PPO" else 5e-4 if algorithm in ALGORITHMS else None
        slots = {"learning_rate": self._step_size() or scheduled("learning_rate", "lr", default)}
        if algorithm == "DQN":
            explore = Slot("epsilon", ("epsilon",), [[0, 1.0], [10_000, 0.05]], "epsilon")
            return slots | {"exploration": Slot("epsilon", ("exploration_config",)) if old else explore}
        slots["entropy"] = scheduled("entropy_coeff", "entropy_coeff", None)
        return slots | ({"clip": Slot("clip_param", ("clip_param",))} if algorithm in ("PPO", "APPO") else {})

    def _step_size(self) -> Slot | None:
        """ES and ARS never use `lr`. Nor did PPO in the first releases, for which such a file must be."""
        stated = {key for key in mapping(self.get()) if key in self.keys or self.is_stated_unread(key)}
        key = "stepsize" if self.algorithm == "ES" else "sgd_stepsize"
        is_early = self.declared is None and stated.isdisjoint(("lr", "lr_schedule", *_NEW_ONLY))
        if key in stated and (self.algorithm in ("ES", "ARS") or (self.algorithm in ("PPO", None) and is_early)):
            return Slot("learning_rate", (key,))
        return None

    def _stated_rates(self) -> dict[str, Slot]:
        """Those of an actor and a critic whose defaults are not known. There are none if the file states none."""
        own = [key for key, _, _ in _RATES.values() if key in self.keys or self.is_stated_unread(key)]
        nested = [key for _, key, _ in _RATES.values() if self.get("optimization", key) is not None]
        if nested and (self.old_stack or not own):
            slots = {role: Slot(role, ("optimization", key)) for role, (_, key, _) in _RATES.items()}
        elif own:
            takes_knots = not self.old_stack and (
                self.algorithm in _RATES_TAKE_KNOTS or any(isinstance(self.get(key), list) for key in own)
            )
            slots = {role: Slot(role, (key,), knots=key if takes_knots else None) for role, (key, *_) in _RATES.items()}
        else:
            return {}
        # Not every such algorithm learns a temperature.
        return {role: slot for role, slot in slots.items() if role != "alpha_lr" or slot.keys[-1] in (*own, *nested)}

    @property
    def learners(self) -> int:
        return max(int(self.number("num_learners")), 1)

    @property
    def batch_key(self) -> str:
        """On either stack, a batch for each learner wins over `train_batch_size`."""
        if self.algorithm in OFF_POLICY:
            return "rollout_fragment_length"
        stated = [key for key in BATCH_KEYS if key in self.keys]
        if stated:
            return stated[-1]
        return "train_batch_size" if self.old_stack else PER_LEARNER

    @property
    def batch_keys(self) -> tuple[str, ...]:
        """All that may decide the steps of an update, or when the first one comes."""
        if self.algorithm in OFF_POLICY:
            earlier = ("num_envs_per_worker", "num_rollout_workers", "num_workers")
            return (*_SAMPLER_KEYS, *earlier, "num_steps_sampled_before_learning_starts")
        return (*BATCH_KEYS, "num_learners")

    @property
    def unread_batch_keys(self) -> list[str]:
        if self.algorithm in OFF_POLICY:
            return [key for key in _SAMPLER_KEYS if self.is_stated_unread(key)]
        is_per_learner = self.batch_key in self.keys and self.batch_key.endswith(PER_LEARNER)
        keys = ("num_learners",) if is_per_learner else BATCH_KEYS
        return [key for key in keys if self.is_stated_unread(key)]

    @property
    def steps_per_update(self) -> int | None:
        factors = self.batch_factors()
        return None if factors is None else prod(factors.values())

    def batch_factors(self) -> dict[str, int] | None:
        """The settings whose product is the environment steps of one update; None if there is no such figure."""
        key = self.batch_key
        if self.unread_batch_keys or self.is_unread(key):
            return None

        def first(*keys: str) -> dict[str, int]:
            counts = {key: int(self.number(key)) for key in keys if key in self.keys}
            return next(({key: count} for key, count in counts.items() if count > 1), {})

        if self.algorithm in OFF_POLICY:
            if self.get("training_intensity") or "sample_batch_size" in self.keys:
                return None
            n_step = self.get("n_step", 1) if isinstance(self.get("n_step"), list) else self.get("n_step")
            factors = {key: int(self.number(key, default=n_step if isinstance(n_step, int) else 1))}
            factors |= first("num_envs_per_env_runner", "num_envs_per_worker")
            factors |= first("num_env_runners", "num_rollout_workers", "num_workers")
        elif self.algorithm in ON_POLICY or (self.algorithm is None and key in self.keys):
            # The learners share `train_batch_size` and its default, and drop what does not divide.
            share = (
                int(self.number("train_batch_size", default=ON_POLICY.get(self.algorithm or "", 0))) // self.learners
            )
            if key == "train_batch_size":
                factors = {key: share * self.learners}
            else:
                factors = {key: int(self.number(key, default=share))} | first("num_learners")
        else:
            return None
        if not 1 <= factors[key] <= 10**9:
            what = f"{quoted(self.get(key))} is no batch size."
            raise InputError(self.experiment.source.place(self.path(key)), what, "Write a whole number above 0.")
        return factors

    def first_update(self, steps_per_update: int) -> int:
        """The environment step at which the first update comes."""
        if self.algorithm not in OFF_POLICY:
            return steps_per_update
        wait = self.number("num_steps_sampled_before_learning_starts", default=OFF_POLICY[self.algorithm])
        rounds = int(wait // steps_per_update) + 1 if self.old_stack else ceil(wait / steps_per_update)
        return steps_per_update * max(1, rounds)
