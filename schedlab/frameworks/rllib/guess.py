"""Which algorithm a config is for, where it does not say. A params.json never does."""

from typing import Any

from schedlab.frameworks.rllib.keys import STACK_FLAGS
from schedlab.sources.yaml.data import mapping

# The first row with one of the config's keys decides. An algorithm has all the keys of the one that it extends, so it
# stands above that one.
_OWN_KEYS = (
    ("CQL", "bc_iters min_q_weight lagrangian"),
    ("TQC", "n_quantiles top_quantiles_to_drop_per_net"),
    ("IQL", "expectile value_lr"),
    ("DREAMERV3", "world_model_lr"),
    ("SAC", "target_entropy initial_alpha alpha_lr optimization"),
    ("QMIX", "mixer mixing_embed_dim"),
    ("DQN", "double_q dueling num_atoms noisy"),
    ("APPO", "circular_buffer_num_batches target_worker_clipping"),
    ("IMPALA", "vtrace vtrace_clip_rho_threshold broadcast_interval"),
    ("PPO", "clip_param kl_coeff vf_clip_param num_sgd_iter sgd_minibatch_size"),
)
_AFTER_DDPG = {"num_env_runners", "num_envs_per_env_runner", "num_learners", "train_batch_size_per_learner"}
"""Keys of releases that no longer have DDPG, TD3 or MADDPG, which share `actor_lr` and `twin_q` with SAC."""


def guess_algorithm(config: dict[Any, Any]) -> str | None:
    """From the keys that are set. None where several algorithms have them all.

    >>> guess_algorithm({"actor_lr": 0.1, "alpha_lr": 0.1}), guess_algorithm({"actor_lr": 0.1, "twin_q": True})
    ('SAC', None)
    """
    for algorithm, keys in _OWN_KEYS:
        if config.keys() & keys.split():
            return "APPO" if algorithm == "IMPALA" and "clip_param" in config else algorithm
    if config.keys() & {"actor_lr", "critic_lr", "twin_q"}:
        has_knots = any(isinstance(config.get(key), list) for key in ("actor_lr", "critic_lr"))
        return "SAC" if has_knots or config.keys() & _AFTER_DDPG or any(map(config.get, STACK_FLAGS)) else None
    exploration = mapping(config.get("exploration_config"))
    is_greedy = exploration.get("type") == "EpsilonGreedy" or (
        "type" not in exploration and exploration.keys() & {"initial_epsilon", "final_epsilon", "epsilon_timesteps"}
    )
    return "DQN" if is_greedy or isinstance(config.get("epsilon"), list) else None
