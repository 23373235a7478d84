"""Real RLlib trains on the exports, and what its optimizers use is what schedlab predicted."""

import inspect
import json
import runpy
import shlex
import sys
from itertools import product

import gymnasium
import numpy as np
import pytest
import ray
import yaml
from gymnasium.envs.classic_control import CartPoleEnv
from ray.rllib.algorithms.algorithm_config import AlgorithmConfig
from ray.rllib.algorithms.tqc.tqc import TQC
from ray.rllib.env.multi_agent_env import make_multi_agent
from ray.rllib.utils.replay_buffers import MultiAgentPrioritizedReplayBuffer
from ray.rllib.utils.schedules.scheduler import Scheduler
from ray.tune.registry import get_trainable_cls
from ray.tune.utils import flatten_dict
from ray.util.debug import reset_log_once

from schedlab.checks.harness import check_origin
from schedlab.core.diagnostics import sentences
from schedlab.frameworks import import_bytes
from schedlab.frameworks.rllib import stops
from schedlab.frameworks.rllib.keys import RETIRED, STACK_FLAGS, known_keys, renamed
from schedlab.frameworks.rllib.python import methods
from schedlab.frameworks.rllib.rules.findings import KNOT_KEYS
from schedlab.frameworks.rllib.settings import ALGORITHMS, OFF_POLICY, ON_POLICY
from schedlab.schedules.fitting.fidelity import Tolerance
from schedlab.schedules.resume import resumed
from schedlab.schedules.schedule import Resume
from tests.frameworks.designs import (
    CASES,
    CHAIN_VALUES,
    WARM_COSINE,
    chain,
    design,
    export,
    export_back,
    findings,
    read,
    schedule,
)
from tests.frameworks.rllib_scripts import CONFIG_SCRIPTS

pytestmark = pytest.mark.usefixtures("cluster")

QUICK = {"steps_per_update": 128, "batch_size": 128, "epochs_per_update": 1}
SMALL = {
    "num_env_runners": 0,
    "num_learners": 0,
    "min_time_s_per_iteration": 0,
    "min_sample_timesteps_per_iteration": 1,
}
SAW = {"repeat": {"stage": {"cosine": {"length": "50%", "end": 0.1}}}}


def config_of(text, **more):
    run = yaml.safe_load(text)
    return get_trainable_cls(run["run"]).get_default_config().update_from_dict(run["config"] | SMALL | more)


def train(result, each=lambda algo, steps: None, **more):
    [(key, steps)] = yaml.safe_load(result.text)["stop"].items()
    algo, done = config_of(result.text, **more).build_algo(), 0
    while done < steps:
        each(algo, done := algo.train()[key])
    algo.stop()


def assert_followed(updates, column, fidelity, lag=1):
    """An update runs with the value that was set after the one before it. Some pass through 32-bit floats."""
    steps = np.array([0.0] * lag + [row["step"] for row in updates])[: len(updates)]
    used = np.array([row[column] for row in updates])
    assert len(set(used)) >= 6
    np.testing.assert_allclose(used, fidelity.followed(steps), rtol=1e-6)
    if fidelity.designed.clock == "env_steps":
        inside = steps <= fidelity.designed.length
        assert np.abs(used - fidelity.designed.values(steps))[inside].max() <= fidelity.error * (1 + 1e-4)


def run_script(folder, result):
    (folder / result.file_name).write_bytes(result.content)
    return runpy.run_path(str(folder / result.file_name), run_name="__main__")


def test_ppo_from_yaml(updates):
    result = export(design(schedule(length=2560), run=QUICK, entropy=schedule(SAW, 0.01, 2560)), "rllib")
    train(result)
    assert_followed(updates, "default_optimizer", result.fidelity[0])
    assert_followed(updates, "entropy", result.fidelity[1])


def test_ppo_from_a_patched_script(tmp_path, updates):
    script = (
        "from ray.rllib.algorithms.ppo import PPOConfig\n"
        "RATE = 3e-4\n"
        "config = PPOConfig().environment('CartPole-v1').env_runners(num_env_runners=0)\n"
        "config.training(lr=RATE, train_batch_size_per_learner=128, minibatch_size=128, num_epochs=1)\n"
        "algo = config.build_algo()\n"
        "for _ in range(3):\n"
        "    algo.train()\n"
        "algo.stop()\n"
    )
    imported = read(script, "config.py")
    run_script(tmp_path, export_back(imported))
    assert [row["default_optimizer"] for row in updates] == pytest.approx([3e-4] * 3, rel=1e-6)
    updates.clear()
    edited = design(schedule(length=1280), entropy_coeff=schedule(SAW, 0.01, 1280))
    result = export_back(imported.replace(schedules=edited.schedules))
    run_script(tmp_path, result)
    assert len(updates) == 10
    assert_followed(updates, "default_optimizer", result.fidelity[0])
    assert len({row["entropy"] for row in updates}) >= 5
    steps = np.arange(0.0, 1280, 128)
    np.testing.assert_allclose([row["entropy"] for row in updates], result.fidelity[1].followed(steps), rtol=1e-6)


def test_a_torch_chain_as_knots_gives_ppo_torch_s_values(updates):
    train(export(chain(run=QUICK), "rllib"))
    assert [row["default_optimizer"] for row in updates] == pytest.approx(CHAIN_VALUES[:20], rel=1e-6, abs=0)


def test_dqn_from_yaml(updates):
    wanted = design(schedule(length=1200), epsilon=schedule({"exponential": {"rate": 0.05}}, 1, 1200))
    result = export(wanted, "rllib", algorithm="dqn", tolerance=Tolerance(0.02, "relative"))
    seen = []

    def note(algo, steps):
        seen.append((steps, float(algo.env_runner.module.epsilon_schedule.get_current_value())))

    train(result, note, rollout_fragment_length=20, num_steps_sampled_before_learning_starts=0)
    assert_followed(updates, "default_optimizer", result.fidelity[0])
    steps, used = np.array(seen).T
    # The last action of a round was chosen one step before its end.
    np.testing.assert_allclose(used, result.fidelity[1].followed(steps - 1), rtol=1e-6)


def test_dqn_s_updates_start_after_its_warm_up(updates):
    train(export(chain(run={"steps_per_update": 40}), "rllib", algorithm="dqn"))
    assert [row["default_optimizer"] for row in updates] == pytest.approx(CHAIN_VALUES[:20], rel=1e-6, abs=0)


def test_sac_from_yaml(updates):
    wanted = design(schedule(length=600), critic_lr=schedule(SAW, 1e-3, 600))
    result = export(wanted, "rllib")
    train(
        result, rollout_fragment_length=20, num_steps_sampled_before_learning_starts=0, train_batch_size_per_learner=16
    )
    by_key = {fidelity.how.partition(",")[0]: fidelity for fidelity in result.fidelity}
    for column, key in {"policy": "actor_lr", "qf": "critic_lr", "qf_twin": "critic_lr", "alpha": "alpha_lr"}.items():
        assert_followed(updates, column, by_key[key])


@pytest.mark.parametrize("algorithm", ["APPO", "IMPALA"])
def test_the_asynchronous_algorithms_from_yaml(updates, algorithm):
    result = export(design(schedule(length=3000), entropy=schedule(SAW, 0.01, 3000)), "rllib", algorithm=algorithm)
    train(result, train_batch_size_per_learner=100)
    assert_followed(list(updates), "default_optimizer", result.fidelity[0])
    assert_followed(list(updates), "entropy", result.fidelity[1], lag=0)


@pytest.mark.parametrize("algorithm", ["PPO", "DQN"])
def test_the_old_stack_from_yaml(algorithm, monkeypatch):
    if algorithm == "DQN":
        # RLlib 2.61 turns the replay buffer's name into a class, and then fails on that class, whatever the config.
        with pytest.raises(TypeError, match="not iterable"):
            config_of(export(design(), "rllib", algorithm="dqn", old_stack=True).text).build_algo()
        buffer = MultiAgentPrioritizedReplayBuffer()
        monkeypatch.setattr(get_trainable_cls("DQN"), "_create_local_replay_buffer_if_necessary", lambda *_: buffer)
    second = {"entropy" if algorithm == "PPO" else "epsilon": schedule(SAW, 0.5, 1280)}
    result = export(design(schedule(length=1280), run=QUICK, **second), "rllib", algorithm=algorithm, old_stack=True)
    seen = []

    def note(algo, steps):
        policy = algo.get_policy()
        other = policy.entropy_coeff if algorithm == "PPO" else policy.exploration.get_state()["cur_epsilon"]
        seen.append((steps, policy._optimizers[0].param_groups[0]["lr"], other))

    dqn = {"rollout_fragment_length": 64, "num_steps_sampled_before_learning_starts": 0} if algorithm == "DQN" else {}
    train(result, note, **dqn)
    steps, rates, others = np.array(seen).T
    np.testing.assert_allclose(rates, result.fidelity[0].followed(steps), rtol=1e-9)
    # DQN chose its last action at the round's last step, or one before.
    nearest = np.minimum(*(np.abs(others - result.fidelity[1].followed(steps - back)) for back in (0, bool(dqn))))
    assert nearest.max() < 1e-7


@pytest.mark.parametrize("algorithm", ["APPO", "IMPALA", "SAC"])
def test_the_old_stack_s_other_policies_are_built_with_the_keys(algorithm):
    result = export(design(entropy=schedule(SAW, 0.01)), "rllib", algorithm=algorithm, old_stack=True)
    algo = config_of(result.text).build_algo()
    policy = algo.get_policy()
    policy.on_global_var_update({"timestep": 30_000})
    expected = [fidelity.followed(np.array([30_000.0]))[0] for fidelity in result.fidelity]
    rates = [optimizer.param_groups[0]["lr"] for optimizer in policy._optimizers]
    algo.stop()
    assert rates == pytest.approx([expected[0]] * len(rates))
    assert algorithm == "SAC" or policy.entropy_coeff == pytest.approx(expected[1])


EXPERIMENTS = """other: {run: DQN, env: Nothing-v0}
mine:
  env: CartPole-v1
  run: PPO
  stop: {training_iteration: 1}
  config: {num_env_runners: 0, train_batch_size_per_learner: 128, num_epochs: 1}
"""


@pytest.mark.parametrize("options", [{}, {"into": EXPERIMENTS, "variant": "mine"}], ids=["new", "experiments"])
def test_the_stated_command_runs_the_file_and_its_params_json_imports(tmp_path, monkeypatch, options):
    result = export(design(schedule(length=384), run=QUICK), "rllib", **options)
    (tmp_path / "run.yaml").write_bytes(result.content)
    _, _, code, file = shlex.split(result.command_for(str(tmp_path / "run.yaml")))
    monkeypatch.setattr(sys, "argv", ["-c", file])
    (tmp_path / "command.py").write_text(code.replace("tune.run(", "analysis = tune.run("))
    analysis = runpy.run_path(str(tmp_path / "command.py"))["analysis"]
    [trial] = analysis.trials
    assert trial.last_result["num_env_steps_sampled_lifetime"] == 384
    [table] = analysis.trial_dataframes.values()
    reported = table["learners/default_policy/default_optimizer_learning_rate"]
    np.testing.assert_allclose(reported, result.fidelity[0].followed(np.array([128.0, 256, 384])), rtol=1e-6)
    with open(f"{trial.path}/params.json") as saved:
        again = read(saved.read(), "params.json").schedules["learning_rate"]
    np.testing.assert_allclose(again.values(), result.fidelity[0].values(np.arange(385.0)), atol=1e-15)


def test_ppo_from_python_with_chained_torch_schedulers(tmp_path, updates):
    result = export(chain(run=QUICK), "rllib-python")
    assert "_torch_lr_scheduler_classes" in result.text
    run_script(tmp_path, result)
    assert [row["default_optimizer"] for row in updates] == pytest.approx(CHAIN_VALUES[:20], rel=1e-9, abs=0)


def test_a_restore_starts_torch_schedulers_again_on_the_saved_rate(tmp_path, updates):
    warm_up = chain(run=QUICK).schedules["learning_rate"].replace(stack={"LinearLR": {"total_iters": 6}})
    (tmp_path / "script.py").write_bytes(export(design(warm_up, run=QUICK), "rllib-python").content)
    config = runpy.run_path(str(tmp_path / "script.py"))["make_config"]().update_from_dict(SMALL)
    for restore in (False, True):
        algo = config.build_algo()
        if restore:
            algo.restore_from_path(str(tmp_path / "checkpoint"))
        for _ in range(4):
            algo.train()
        algo.save_to_path(str(tmp_path / "checkpoint"))
        algo.stop()
    drawn = resumed(warm_up, Resume(at=4, restores="rllib")).curve.values
    assert [row["default_optimizer"] for row in updates[4:]] == pytest.approx(drawn[:4], rel=1e-6)


@pytest.mark.parametrize("algorithm", ["IMPALA", "DQN"])
def test_the_other_algorithms_that_take_torch_schedulers(tmp_path, updates, algorithm):
    (tmp_path / "script.py").write_bytes(
        export(chain(run={"steps_per_update": 100}), "rllib-python", algorithm=algorithm).content
    )
    script = runpy.run_path(str(tmp_path / "script.py"))
    script["train"](script["make_config"]().update_from_dict(SMALL), script["TOTAL_STEPS"], lambda row: None)
    assert len(updates) >= 18
    assert [row["default_optimizer"] for row in updates[:18]] == pytest.approx(CHAIN_VALUES[:18], rel=1e-9, abs=0)


class Pays(gymnasium.Env):
    """Episodes of 8 steps, whose return is the `distance` that they began with."""

    observation_space, action_space = gymnasium.spaces.Box(-1, 1, (1,)), gymnasium.spaces.Discrete(2)
    distance = noise = 0.0

    def reset(self, *, seed=None, options=None):
        self.left, self.pay = 8, self.distance / 8
        return np.zeros(1, np.float32), {}

    def step(self, action):
        self.left -= 1
        assert 0.1 <= self.noise <= 0.2
        return np.zeros(1, np.float32), self.pay, self.left == 0, False, {}


@pytest.mark.parametrize("runners", [0, 1])
def test_ppo_from_python_with_a_curriculum_that_advances(tmp_path, runners):
    def lesson(value, threshold):
        return {"value": value, "completion_criteria": {"threshold": threshold, "min_lesson_length": 40}}

    noise = [{"value": {"sampler_type": "uniform", "min_value": 0.1, "max_value": 0.2}}]
    lessons = {"distance": [lesson(1, 0.9), lesson(2, 1.9), lesson(3, 3.5), {"value": 4}], "noise": noise}
    wanted = design(schedule(length=1280), run=QUICK, curriculum={"parameters": lessons})
    ray.cloudpickle.register_pickle_by_value(sys.modules[__name__])
    ray.tune.register_env("pays", lambda config: Pays())
    (tmp_path / "script.py").write_bytes(export(wanted, "rllib-python", env="pays").content)
    script, rows = runpy.run_path(str(tmp_path / "script.py")), []
    config = (
        script["make_config"]().env_runners(num_env_runners=runners).reporting(metrics_num_episodes_for_smoothing=1)
    )
    script["train"](config, script["TOTAL_STEPS"], rows.append)
    # 16 episodes an iteration: the 40th falls in the third, and a return of 3 never passes 3.5.
    assert [row["lesson/distance"] for row in rows] == [0, 0, 1, 1, 1, 2, 2, 2, 2, 2]
    assert [rows[index]["return"] for index in (1, 4, 9)] == pytest.approx([1, 2, 3])


def test_two_designs_run_as_a_tune_grid(tmp_path):
    designs = {"chain": chain(run=QUICK), "cosine": design(schedule(WARM_COSINE, length=1280), run=QUICK)}
    result = export(designs["chain"], "rllib-python", grid=designs)
    trials = {trial.config["design"]: trial.metrics_dataframe for trial in run_script(tmp_path, result)["results"]}
    rates = {name: table["default_optimizer_learning_rate"].to_numpy() for name, table in trials.items()}
    np.testing.assert_allclose(rates["chain"], CHAIN_VALUES[1:], rtol=1e-6)
    np.testing.assert_allclose(rates["cosine"], result.fidelity[1].followed(np.arange(1, 11) * 128.0), rtol=1e-6)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_known_keys_and_defaults_are_rllib_s(algorithm):
    config = get_trainable_cls(algorithm).get_default_config()
    assert set(vars(config)) <= known_keys(algorithm)
    for key in known_keys(algorithm) - set(vars(config)) - {"multiagent", "lambda", "evaluation_num_workers"}:
        assert key.startswith(("__", "_enable")) or hasattr(config, AlgorithmConfig._translate_special_keys(key, False))
    assert all(getattr(config, key, -1) == -1 for key in RETIRED)
    for key, successor in renamed().items():
        with pytest.raises(ValueError, match=successor):
            config.update_from_dict({key: 1})
    assert (ON_POLICY | OFF_POLICY)[algorithm] == (
        config.total_train_batch_size if algorithm in ON_POLICY else config.num_steps_sampled_before_learning_starts
    )
    imported = read(f"run: {algorithm}\nconfig: {{env: CartPole-v1}}")
    assert imported.schedules["learning_rate"].base == (config.lr or config.actor_lr)
    dumped = read(json.dumps(config.to_dict(), default=str), "params.json")
    assert dumped.schedules["learning_rate"].base == (config.lr or config.actor_lr)
    assert dumped.run == imported.run
    assert [finding for finding in check_origin(dumped) if finding.severity != "info"] == []


@pytest.mark.parametrize("algorithm", [*ALGORITHMS, "CQL", "TQC", "IQL", "DreamerV3"])
def test_a_params_json_is_told_by_its_keys_and_gives_its_rate(algorithm):
    # Tune knows TQC by no name.
    config = (TQC if algorithm == "TQC" else get_trainable_cls(algorithm)).get_default_config()
    imported = import_bytes(json.dumps(config.to_dict(), default=str).encode(), "params.json")
    assert f"The file names no algorithm. By its keys it is {algorithm.upper()}." in sentences(imported.diagnostics)
    assert imported.design.schedules["learning_rate"].base == getattr(config, "actor_lr", config.lr)
    assert ("alpha_lr" in imported.design.schedules) == hasattr(config, "alpha_lr")


OLD = ", ".join(f"{flag}: false" for flag in STACK_FLAGS)


@pytest.mark.parametrize(
    ("algorithm", "keys"),
    [
        ("PPO", "lr: [[0, 0.1], [9000, 0.0]]"),
        ("PPO", "lr: [[0, 0.1], [9000, 0.1], [9000, 0.0]]"),
        ("PPO", "lr: [[0, 0.1], [9000, 1e-5]]"),
        ("PPO", "lr: [[0, 0.1]]"),
        ("PPO", "lr: [[5, 0.1], [9000, 0.0]]"),
        ("PPO", "lr: [[0, 0.1], [9000, 0.0], [5000, 0.1]]"),
        ("PPO", "lr: [[0, 0.1], [1e6, 0.0]]"),
        ("PPO", "lr: [[0, 3e-4], [9000, 0.0]]"),
        ("PPO", "lr: 3e-4"),
        ("PPO", "lr_schedule: [[0, 0.1], [9000, 0.0]]"),
        ("PPO", f"lr_schedule: [[0, 0.1], [9000, 0.0]], {OLD}"),
        ("PPO", f"lr: [[0, 0.1], [9000, 0.0]], {OLD}"),
        ("PPO", "entropy_coeff_schedule: [[0, 0.1], [9000, 0.0]]"),
        ("PPO", "entropy_coef: 0.1"),
        ("PPO", "num_envs_per_worker: 2, train_batch_size_per_learner: 400"),
        ("IMPALA", "lr_schedule: [[0, 0.1], [9000, 0.0]]"),
        ("DQN", "exploration_config: {final_epsilon: 0.1}"),
        ("DQN", "entropy_coeff: 0.1"),
        ("SAC", "lr: 0.1"),
        ("PPO", "train_batch_size_per_learner: 100"),
        ("PPO", "train_batch_size_per_learner: 100, minibatch_size: 100"),
        ("PPO", "train_batch_size: 200, minibatch_size: 201"),
        ("PPO", f"train_batch_size: 100, {OLD}"),
        ("IMPALA", "minibatch_size: 550"),
        ("APPO", "minibatch_size: 120"),
        ("IMPALA", "minibatch_size: 100"),
        ("SAC", "actor_lr: [[0, 0.1], [9000, 0.0]]"),
    ],
)
def test_check_finds_an_error_just_where_rllib_fails(algorithm, keys):
    text = f"run: {algorithm}\nconfig: {{env: {'Pendulum-v1' if algorithm == 'SAC' else 'CartPole-v1'}, {keys}}}"
    try:
        config_of(text).build_algo().stop()
        fails = False
    except Exception:
        fails = True
    assert any(finding.severity == "error" for finding in check_origin(read(text))) == fails


@pytest.mark.parametrize("stack", [{}, dict.fromkeys(STACK_FLAGS, False)], ids=["new", "old"])
def test_check_knows_which_stop_criteria_are_reported(stack):
    config = {"env": "CartPole-v1", "train_batch_size": 128, "num_epochs": 1} | stack
    algo = config_of(yaml.dump({"run": "PPO", "config": config})).build_algo()
    reported = flatten_dict(algo.train())
    algo.stop()
    returns = ["episode_reward_mean", "sampler_results/episode_reward_mean"]
    for key in (*stops.STEPS, *returns, "env_runners/episode_reward_mean", "env_runners/episode_return_mean"):
        found = findings(yaml.dump({"run": "PPO", "stop": {key: 1000}, "config": config}))
        assert found == ([] if key in reported else [("rllib-wrong-key", "error")]), key


def test_a_run_passes_a_stop_that_is_not_reported_and_its_export_ends_there():
    text = (CASES / "rllib_stop.yaml").read_text().replace("100000", "256")
    text += "  num_env_runners: 0\n  train_batch_size_per_learner: 128\n  num_epochs: 1\n"

    def steps_trained(text):
        run = yaml.safe_load(text)
        [trial] = ray.tune.run(run["run"], config=run["config"], stop=run["stop"] | {"training_iteration": 4}).trials
        return trial.last_result["num_env_steps_sampled_lifetime"]

    assert (steps_trained(text), steps_trained(export_back(read(text)).text)) == (512, 256)


@pytest.mark.parametrize("algorithm", ON_POLICY)
def test_the_learners_share_the_batch_as_rllib_shares_it(algorithm):
    batches = [{}, {"train_batch_size": 1000}, {"train_batch_size": 1000, "train_batch_size_per_learner": 300}]
    for learners, batch, is_new in product((0, 1, 3), batches, (True, False)):
        config = {"env": "CartPole-v1", "num_learners": learners} | batch | dict.fromkeys(STACK_FLAGS, is_new)
        real = get_trainable_cls(algorithm).get_default_config().update_from_dict(config)
        assert read(yaml.dump({"run": algorithm, "config": config})).run.steps_per_update == real.total_train_batch_size


def test_two_learners_follow_an_export_in_updates():
    into = "run: PPO\nconfig: {env: CartPole-v1, num_learners: 2, num_epochs: 1}\n"
    result = export(chain(run={"steps_per_update": 100}), "rllib", into)
    algo = config_of(result.text, num_learners=2).build_algo()
    results = [algo.train() for _ in range(3)]
    algo.stop()
    assert [each["num_env_steps_sampled_lifetime"] for each in results] == [100, 200, 300]
    rates = [each["learners"]["default_policy"]["default_optimizer_learning_rate"] for each in results]
    assert rates == pytest.approx(CHAIN_VALUES[1:4], rel=1e-6)


@pytest.mark.parametrize(
    ("algorithm", "is_new", "count_by", "clock", "said"),
    [
        ("PPO", False, "env_steps", 360, "N times as much of the schedule"),
        ("PPO", False, "agent_steps", 120, "all count agent steps"),
        ("PPO", True, "env_steps", 120, None),
        ("PPO", True, "agent_steps", 40, "N times fewer environment steps"),
        ("DQN", False, "env_steps", 120, None),
    ],
)
def test_where_three_agents_bring_the_schedule_in_one_update(algorithm, is_new, count_by, clock, said, monkeypatch):
    config = {"env": "three", "policies": ["shared"], "count_steps_by": count_by, "num_gpus": 0}
    config |= {"lr" if is_new else "lr_schedule": [[0, 1e-3], [1000, 0.0]]} | dict.fromkeys(STACK_FLAGS, is_new)
    if algorithm == "DQN":
        config |= {"rollout_fragment_length": 120, "num_steps_sampled_before_learning_starts": 0}
        config["replay_buffer_config"] = {"type": "MultiAgentPrioritizedReplayBuffer"}
        buffer = MultiAgentPrioritizedReplayBuffer()
        monkeypatch.setattr(get_trainable_cls("DQN"), "_create_local_replay_buffer_if_necessary", lambda *_: buffer)
    else:
        config |= {"train_batch_size": 120, "minibatch_size": 40, "num_epochs": 1}
    text = yaml.dump({"run": algorithm, "config": config})
    ray.tune.register_env("three", lambda _: make_multi_agent("CartPole-v1")({"num_agents": 3}))
    # No pole falls, so all three agents act in every step.
    monkeypatch.setattr(CartPoleEnv, "step", lambda self, action: (np.zeros(4, np.float32), 1.0, False, False, {}))
    algo = config_of(text, policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared").build_algo()
    result = algo.train()
    if is_new:
        rate = result["learners"]["shared"]["default_optimizer_learning_rate"]
    else:
        rate = algo.get_policy("shared")._optimizers[0].param_groups[0]["lr"]
    algo.stop()
    imported = import_bytes(text.encode(), "config.yaml")
    assert imported.design.run.steps_per_update == 120
    assert rate == pytest.approx(imported.design.schedules["learning_rate"].values([clock])[0], rel=1e-6)
    for notes in (sentences(imported.diagnostics), export_back(imported.design).notes):
        assert [said in note for note in notes if "agent steps" in note] == ([True] if said else [])


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_methods_and_their_arguments_are_rllib_s(algorithm):
    config = get_trainable_cls(algorithm).get_default_config()
    owners = [owner for owner in type(config).__mro__ if "training" in vars(owner)]
    taken = {name for owner in owners for name in inspect.signature(owner.training).parameters}
    assert methods.TRAINING[algorithm] == taken - {"self", "kwargs"}
    assert all(getattr(config, name)() is config for name in methods.SETTERS)
    for name, successor in methods.REMOVED.items():
        reset_log_once(name)  # Only a process's first call raises.
        with pytest.raises(ValueError, match=successor):
            getattr(config, name)()
    with pytest.raises(TypeError):
        config.training(learning_rate=0.1)


@pytest.mark.parametrize("text", CONFIG_SCRIPTS.values(), ids=CONFIG_SCRIPTS)
def test_a_script_is_drawn_as_the_config_that_python_builds_from_it(tmp_path, text):
    (tmp_path / "script.py").write_text(text)
    real = runpy.run_path(str(tmp_path / "script.py"))["config"]
    drawn, steps = read(text, "script.py"), [0, 700, 4000, 10**6]
    keys = {"learning_rate": "lr" if real.lr is not None else "actor_lr"}
    scheduled = [key for key in KNOT_KEYS if isinstance(getattr(real, key, None), list)]
    assert len([each for each in drawn.schedules.values() if each.stack.kind == "piecewise"]) == len(scheduled) > 0
    for name, each in drawn.schedules.items():
        key = keys.get(name, name)
        scheduler = Scheduler(getattr(real, f"{key}_schedule", None) or getattr(real, key))
        assert each.values(steps) == pytest.approx([scheduler.update(step) for step in steps], rel=1e-9), name


def test_imported_knots_give_the_scheduler_s_values():
    knots = [[0, 0.0], [7, 3e-4], [7, 1e-4], [40, 2e-4], [41, 0.0], [90, 1e-5]]
    drawn = read(yaml.dump({"run": "PPO", "config": {"lr": knots}})).schedules["learning_rate"]
    real = Scheduler(knots)
    assert drawn.values(range(120)) == pytest.approx([real.update(step) for step in range(120)], rel=1e-12, abs=0)
