"""The algorithms of Stable-Baselines3 and sb3_contrib 2.9. The conformance suite compares them with the real ones."""

from collections.abc import Mapping
from dataclasses import dataclass

from schedlab.schedules.roles import EPSILON, LEARNING_RATE

SCHEDULED = (LEARNING_RATE, "clip_range", "clip_range_vf", "delta_std")
"""The arguments that take a function of `progress_remaining`."""
EXPLORATION = ("exploration_initial_eps", "exploration_final_eps", "exploration_fraction")


@dataclass(frozen=True)
class Algorithm:
    name: str
    zoo_name: str | None
    package: str
    signature: str
    """Its constructor's parameters after `policy` and `env`, in order."""
    defaults: Mapping[str, float | None]
    """Of those that bear on a schedule."""

    @property
    def parameters(self) -> list[str]:
        return ["policy", "env", *self.signature.split()]

    @property
    def pace(self) -> str | None:
        """The argument that holds each environment's steps between two updates. ARS updates after whole episodes."""
        return next((key for key in ("n_steps", "train_freq") if key in self.defaults), None)

    @property
    def schedules(self) -> list[str]:
        explores = EXPLORATION[0] in self.defaults
        return [key for key in SCHEDULED if key in self.defaults] + ([EPSILON] if explores else [])

    @property
    def has_entropy_bonus(self) -> bool:
        return self.pace == "n_steps" and "ent_coef" in self.parameters


_CORE = "stable_baselines3"
_CONTRIB = "sb3_contrib"
_LOGGING = "tensorboard_log policy_kwargs verbose seed device _init_setup_model"
_LAST = f"stats_window_size {_LOGGING}"
_SDE = "use_sde sde_sample_freq"
_BUFFER = "rollout_buffer_class rollout_buffer_kwargs"
_PPO = (
    "learning_rate n_steps batch_size n_epochs gamma gae_lambda clip_range clip_range_vf normalize_advantage ent_coef "
    "vf_coef max_grad_norm"
)
_A2C = "learning_rate n_steps gamma gae_lambda ent_coef vf_coef max_grad_norm rms_prop_eps use_rms_prop"
_TRPO = (
    "learning_rate n_steps batch_size gamma cg_max_steps cg_damping line_search_shrinking_factor line_search_max_iter "
    f"n_critic_updates gae_lambda {_SDE} {_BUFFER} normalize_advantage target_kl sub_sampling_factor {_LAST}"
)
_REPLAY = (
    "learning_rate buffer_size learning_starts batch_size tau gamma train_freq gradient_steps action_noise "
    "replay_buffer_class replay_buffer_kwargs optimize_memory_usage n_steps"
)
_DQN = (
    f"{_REPLAY.replace(' action_noise', '')} target_update_interval exploration_fraction exploration_initial_eps "
    f"exploration_final_eps max_grad_norm {_LAST}"
)
_SOFT = f"{_REPLAY} ent_coef target_update_interval target_entropy"
_SOFT_LAST = f"{_SDE} use_sde_at_warmup {_LAST}"
_CROSSQ = f"{_REPLAY.replace(' tau', '')} ent_coef target_entropy policy_delay {_SOFT_LAST}"
_TD3 = f"{_REPLAY} policy_delay target_policy_noise target_noise_clip {_LAST}"
_ARS = (
    "n_delta n_top learning_rate delta_std zero_policy alive_bonus_offset n_eval_episodes policy_kwargs "
    "stats_window_size tensorboard_log seed verbose device _init_setup_model"
)


def _clipped(n_steps: int) -> dict[str, float | None]:
    return {LEARNING_RATE: 3e-4, "n_steps": n_steps, "clip_range": 0.2, "clip_range_vf": None}


def _replayed(rate: float) -> dict[str, float | None]:
    return {LEARNING_RATE: rate, "train_freq": 1, "learning_starts": 100}


def _greedy(rate: float, final: float, fraction: float) -> dict[str, float | None]:
    return _replayed(rate) | {"train_freq": 4} | dict(zip(EXPLORATION, (1.0, final, fraction), strict=True))


# Where a file's keys fit several, the first is taken.
_ALL = (
    Algorithm("PPO", "ppo", _CORE, f"{_PPO} {_SDE} {_BUFFER} target_kl {_LAST}", _clipped(2048)),
    Algorithm(
        "A2C", "a2c", _CORE, f"{_A2C} {_SDE} {_BUFFER} normalize_advantage {_LAST}", {LEARNING_RATE: 7e-4, "n_steps": 5}
    ),
    Algorithm("SAC", "sac", _CORE, f"{_SOFT} {_SOFT_LAST}", _replayed(3e-4)),
    Algorithm("DQN", "dqn", _CORE, _DQN, _greedy(1e-4, 0.05, 0.1)),
    Algorithm("TD3", "td3", _CORE, _TD3, _replayed(1e-3)),
    Algorithm("DDPG", "ddpg", _CORE, f"{_REPLAY} {_LOGGING}", _replayed(1e-3)),
    Algorithm("RecurrentPPO", "ppo_lstm", _CONTRIB, f"{_PPO} {_SDE} target_kl {_LAST}", _clipped(128)),
    Algorithm("MaskablePPO", None, _CONTRIB, f"{_PPO} {_BUFFER} target_kl {_LAST}", _clipped(2048)),
    Algorithm("TRPO", "trpo", _CONTRIB, _TRPO, {LEARNING_RATE: 1e-3, "n_steps": 2048}),
    Algorithm("TQC", "tqc", _CONTRIB, f"{_SOFT} top_quantiles_to_drop_per_net {_SOFT_LAST}", _replayed(3e-4)),
    Algorithm("QRDQN", "qrdqn", _CONTRIB, _DQN, _greedy(5e-5, 0.01, 0.005)),
    Algorithm("CrossQ", "crossq", _CONTRIB, _CROSSQ, _replayed(1e-3)),
    Algorithm("ARS", "ars", _CONTRIB, _ARS, {LEARNING_RATE: 0.02, "delta_std": 0.05}),
)
ALGORITHMS = {algorithm.name: algorithm for algorithm in _ALL}
