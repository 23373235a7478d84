"""What each seed trains, how it logs, and which fault it has."""

import random
from dataclasses import dataclass, replace

FRAMEWORKS = ("torch", "trainer", "torch", "accelerate", "torch", "lightning", "sb3")
"""The seeds take these in turn."""
TORCH_SHAPES = ("cosine", "linear", "one_cycle", "step", "exponential", "restarts", "wsd", "annealing")
EPOCH_SHAPES = ("cosine", "step", "exponential", "restarts", "annealing")
SHAPES = {
    "trainer": ("cosine", "linear", "cosine_with_restarts", "warmup_stable_decay", "inverse_sqrt"),
    "sb3": ("linear", "cosine", "exponential", "step"),
}
CAUSES = {
    "each-micro-batch": "stepped-too-often",
    "each-process": "stepped-too-often",
    "each-batch": "stepped-too-often",
    "stepped-twice": "stepped-too-often",
    "each-epoch": "stepped-too-rarely",
    "every-few": "stepped-too-rarely",
    "never": "never-stepped",
    "weights-resumed": "restarted",
    "optimizer-resumed": "restarted",
    "scaled-peak": "other-peak",
    "peak": "other-peak",
    "length": "other-length",
}
"""Each fault, with the cause that it should be given."""
_IN_ANY_LOOP = ("each-epoch", "every-few", "never", "optimizer-resumed", "peak", "length")
FAULTS = {
    "torch": ("each-micro-batch", "each-batch", "weights-resumed", *_IN_ANY_LOOP),
    "accelerate": ("each-process", "each-process", "scaled-peak", "weights-resumed", "each-epoch", "never", "length"),
    "lightning": ("each-batch", *_IN_ANY_LOOP),
    "trainer": ("each-micro-batch", "stepped-twice", "weights-resumed", "peak", "length"),
    "sb3": ("never", "peak", "length"),
}
LOGGERS = {
    "torch": ("csv", "csv", "jsonl", "tensorboard", "console"),
    "accelerate": ("tensorboard",),
    "lightning": ("csv", "tensorboard"),
    "trainer": ("state",),
    "sb3": ("csv", "tensorboard"),
}
BATCH_SIZE = 2
ROLLOUT = 8
"""The timesteps for each update of Stable-Baselines3."""


@dataclass(frozen=True)
class Scenario:
    """One run. Lengths and steps count updates, unless their names say otherwise."""

    seed: int
    framework: str
    fault: str | None
    shape: str
    peak: float
    epochs: int
    updates_per_epoch: int
    accumulation: int
    by_epoch: bool
    """Whether the plan steps its scheduler once an epoch."""
    warmup_share: float
    is_warmup_fixed: bool
    """Whether the plan states the warm-up as a number, which then does not follow the length."""
    has_groups: bool
    has_placeholder: bool
    """Whether the plan loads its data from a file, so that it does not tell the loader's length."""
    logger: str
    log_every: int | None
    """None logs once an epoch."""
    logs_after_step: bool
    is_rounded: bool
    first_epoch: int
    """The number that a script's own log gives to its first epoch."""
    factor: float | None = None
    resumed_at: int | None = None
    stopped_at: int | None = None

    @property
    def name(self) -> str:
        return f"{self.seed:04}-{self.framework}-{self.fault or 'sound'}"

    @property
    def processes(self) -> int:
        return 2 if self.framework == "accelerate" else 1

    @property
    def updates(self) -> int:
        return self.epochs * self.updates_per_epoch

    @property
    def samples(self) -> int:
        return self.updates_per_epoch * self.accumulation * self.processes * BATCH_SIZE

    @property
    def length(self) -> int:
        """The planned length on the scheduler's own clock."""
        return self.epochs if self.by_epoch else self.updates

    @property
    def warmup(self) -> int:
        """The planned warm-up on the scheduler's own clock."""
        return int(self.length * self.warmup_share)

    @property
    def plan(self) -> "Scenario":
        return replace(self, fault=None, factor=None)


def framework_of(seed: int) -> str:
    return FRAMEWORKS[seed % len(FRAMEWORKS)]


def scenario_of(seed: int) -> Scenario:
    """The scenario of a seed. About a quarter have no fault."""
    draw = random.Random(seed)
    framework = framework_of(seed)
    fault = None if draw.random() < 0.25 else draw.choice(FAULTS[framework])
    is_own_loop = framework in ("torch", "accelerate")
    has_torch_scheduler = framework in ("torch", "lightning")
    may_go_by_epoch = has_torch_scheduler and fault not in ("each-micro-batch", "each-epoch", "every-few")
    by_epoch = fault == "each-batch" or (may_go_by_epoch and draw.random() < 0.35)
    accumulates = fault == "each-micro-batch" or (framework != "sb3" and draw.random() < 0.25)
    logs_by_epoch = framework != "sb3" and draw.random() < (0.5 if by_epoch else 0.12)
    scenario = Scenario(
        seed=seed,
        framework=framework,
        fault=fault,
        shape=draw.choice(SHAPES.get(framework, EPOCH_SHAPES if by_epoch else TORCH_SHAPES)),
        peak=draw.choice((2e-5, 1e-4, 3e-4, 1e-3, 2.5e-3, 0.01, 0.05)),
        epochs=draw.randint(20, 60) if by_epoch or logs_by_epoch else draw.randint(4, 12),
        updates_per_epoch=draw.randint(5, 14) if by_epoch or logs_by_epoch else draw.randint(20, 70),
        accumulation=draw.choice((2, 3, 4, 8) if framework == "torch" else (2, 4)) if accumulates else 1,
        by_epoch=by_epoch,
        warmup_share=draw.choice((0.05, 0.1, 0.2) if by_epoch else (0, 0.02, 0.03, 0.05, 0.1, 0.1)),
        is_warmup_fixed=draw.random() < 0.5,
        has_groups=has_torch_scheduler and draw.random() < 0.25,
        has_placeholder=framework != "sb3" and draw.random() < 0.35,
        logger=draw.choice(LOGGERS[framework]),
        log_every=None if logs_by_epoch else draw.choice((1, 1, 2, 5, 5, 10)),
        logs_after_step=is_own_loop and draw.random() < 0.5,
        is_rounded=framework == "torch" and draw.random() < 0.4,
        first_epoch=draw.choice((0, 1)),
    )
    return _interrupted(replace(scenario, factor=_factor(scenario, draw)), draw)


def _factor(scenario: Scenario, draw: random.Random) -> float | None:
    factors = {
        "each-micro-batch": scenario.accumulation,
        "each-process": scenario.processes,
        "each-batch": scenario.updates_per_epoch,
        "stepped-twice": 2,
        "each-epoch": scenario.updates_per_epoch,
        "every-few": draw.choice((2, 3, 4, 8)),
        "scaled-peak": scenario.processes,
        "peak": draw.choice((0.1, 0.25, 0.5, 0.8, 1.5, 2, 4, 10)),
        "length": round(scenario.epochs * draw.choice((0.5, 0.6, 0.75, 1.25, 1.5, 2, 3))) / scenario.epochs,
    }
    return factors.get(scenario.fault or "")


def _interrupted(scenario: Scenario, draw: random.Random) -> Scenario:
    """The scenario with its resume or its early stop, if it has one."""
    epoch = draw.randint(max(scenario.epochs // 4, 1), scenario.epochs * 3 // 4)
    update = epoch * scenario.updates_per_epoch
    chance = draw.random()
    resumes_properly = scenario.fault is None and scenario.framework != "sb3" and chance < 0.3
    if resumes_properly or CAUSES.get(scenario.fault or "") == "restarted":
        # Lightning's CSV logger deletes the rows of the run before.
        logger = "tensorboard" if scenario.framework == "lightning" else scenario.logger
        return replace(scenario, resumed_at=update, logger=logger)
    if chance > (0.9 if scenario.fault else 0.7):
        return replace(scenario, stopped_at=update + 2)
    return scenario
