"""Tune's stop criteria: which of them RLlib 2.61 reports, and how long they make a run."""

from schedlab.core import limits
from schedlab.core.errors import InputError
from schedlab.frameworks.rllib.keys import STACK_FLAGS
from schedlab.frameworks.rllib.settings import ALGORITHMS, Settings
from schedlab.sources.yaml.data import mapping

LIFETIME_STEPS = "num_env_steps_sampled_lifetime"
"""Both stacks report it."""
ITERATIONS = "training_iteration"
AGENT_STEPS = (
    "agent_timesteps_total",
    "num_agent_steps_sampled",
    "num_agent_steps_sampled_lifetime",
    "info/num_agent_steps_sampled",
    "counters/num_agent_steps_sampled",
)
_OLD_STEPS = (
    "timesteps_total",
    "num_env_steps_sampled",
    "info/num_env_steps_sampled",
    "counters/num_env_steps_sampled",
    *AGENT_STEPS,
)
_NEW_STEPS = (f"env_runners/{LIFETIME_STEPS}",)
STEPS = (LIFETIME_STEPS, *_NEW_STEPS, *_OLD_STEPS)
_RETURN = "env_runners/episode_return_mean"
_RETIRED_RETURNS = ("episode_reward_mean", "sampler_results/episode_reward_mean")


def unreported(settings: Settings) -> dict[str, str]:
    """The criteria that never fire on RLlib 2.61, each with the key that says the same and does."""
    if settings.algorithm not in (*ALGORITHMS, None) or settings.is_unread(*STACK_FLAGS):
        return {}
    if settings.declared is False:
        steps = [*_NEW_STEPS]
        returns = [*_RETIRED_RETURNS]
    else:
        steps = [*_OLD_STEPS]
        returns = [*_RETIRED_RETURNS, "env_runners/episode_reward_mean"]
    successors = dict.fromkeys(steps, LIFETIME_STEPS) | dict.fromkeys(returns, _RETURN)
    return {key: successors[key] for key in mapping(settings.experiment.get("stop")) if key in successors}


def steps_in(settings: Settings, key: str) -> int:
    """The environment steps that one count of a criterion stands for."""
    return (settings.steps_per_update or 1) if key == ITERATIONS else 1


def lengths(settings: Settings) -> dict[str, int]:
    """The steps after which each criterion ends the run. Where none would fire, they are read as they were meant."""
    experiment = settings.experiment
    found = {}
    # Only in PPO is an iteration one update. The other algorithms fill a time.
    counts_iterations = settings.algorithm == "PPO" and settings.steps_per_update is not None
    for key in (*STEPS, ITERATIONS) if counts_iterations else STEPS:
        if (count := experiment.get("stop", key)) is None:
            continue
        steps = experiment.source.number(count, experiment.path("stop", key)) * steps_in(settings, key)
        if steps < 1:
            place = experiment.source.place(experiment.path("stop", key))
            raise InputError(place, f"A run of {steps:.6g} steps cannot be drawn.", f"Write 1 to {limits.STEPS:,}.")
        found[key] = int(min(steps, 10 * limits.STEPS))
    never = {} if settings.dated else unreported(settings)
    return {key: steps for key, steps in found.items() if key not in never} or found


def first_to_fire(settings: Settings) -> str | None:
    """The criterion that fixes the run's length, if one does."""
    found = lengths(settings)
    return min(found, key=lambda key: found[key], default=None)


def run_length(settings: Settings) -> int | None:
    if (key := first_to_fire(settings)) is None:
        return None
    if (steps := lengths(settings)[key]) > limits.STEPS:
        place = settings.experiment.source.place(settings.experiment.path("stop", key))
        raise InputError(place, "A run of so many steps cannot be drawn.", f"Write 1 to {limits.STEPS:,}.")
    return steps
