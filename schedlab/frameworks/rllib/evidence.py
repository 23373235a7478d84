"""Whether a file in the shape of an RLlib config is one. `lr`, `num_workers` and `train_batch_size` are anyone's."""

from pathlib import PurePath
from typing import Any

from schedlab.frameworks.rllib.experiment import Experiment, roots
from schedlab.frameworks.rllib.keys import RETIRED, known_keys, renamed
from schedlab.frameworks.source import Source
from schedlab.sources.yaml.data import mapping

_ALGORITHMS = (
    "PPO APPO DDPPO IMPALA DQN APEX APEX_DDPG APEX_QMIX SIMPLEQ R2D2 SAC RNNSAC CQL TQC DDPG TD3 MADDPG A2C A3C PG ES "
    "ARS BC MARWIL IQL CRR DT QMIX MAML MBMPO DREAMER DREAMERV3 SLATEQ ALPHAZERO ALPHASTAR"
)
_ONLY_RLLIB = (
    "train_batch_size_per_learner _train_batch_size_per_learner num_env_runners num_rollout_workers num_learners "
    "num_envs_per_worker num_envs_per_env_runner rollout_fragment_length sample_batch_size num_sgd_iter "
    "sgd_minibatch_size exploration_config entropy_coeff_schedule enable_rl_module_and_learner vf_clip_param "
    "replay_buffer_config target_network_update_freq batch_mode multiagent vtrace"
)
_USUAL = "train_batch_size entropy_coeff clip_param lr_schedule framework num_gpus env_config kl_coeff lambda"


def has_evidence(source: Source) -> bool:
    return any(_is_rllib(Experiment(source, root)) for root in roots(source.data))


def _is_rllib(experiment: Experiment) -> bool:
    run = experiment.get("run")
    named = mapping(run).get("grid_search") or [run]
    if isinstance(named, list) and any(is_algorithm(name) for name in named):
        return True
    config = mapping(experiment.get("config"))
    known = config.keys() & (known_keys(None) | RETIRED | renamed().keys())
    if config.keys() & _ONLY_RLLIB.split() or any(_is_knots(config.get(key)) for key in ("lr", "lr_schedule")):
        return 2 * len(known) >= len(config)
    # With no key of RLlib's own, all must be keys that it has, in a form that Tune writes or takes.
    is_tunes = run is not None or PurePath(experiment.source.name).name == "params.json"
    return 0 < len(known) == len(config) and (is_tunes or ("env" in config and bool(known & set(_USUAL.split()))))


def is_algorithm(name: Any) -> bool:
    return str(name).strip(" .").upper().removeprefix("CONTRIB/") in _ALGORITHMS.split()


def _is_knots(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(knot, list) and len(knot) == 2 for knot in value)
