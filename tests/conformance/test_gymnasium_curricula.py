"""Real Stable-Baselines3 and RLlib take CartPole through three lessons, are stopped, and go on in the same lesson."""

import csv
import json
import runpy
import signal
import subprocess
import sys
import time
from itertools import groupby

import gymnasium
import numpy as np
import pytest
import ray
from ray.rllib.algorithms.algorithm import Algorithm
from ray.rllib.env.multi_agent_env import make_multi_agent
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import SubprocVecEnv

import schedlab
from harness.exported_curricula import exported_module
from schedlab.forecast.lessons.simulation import replay
from tests.frameworks.designs import design, export, schedule

TRACKS = [4.8, 2.4, 1.2]
PACE = {"steps_per_update": 512, "batch_size": 128, "epochs_per_update": 6}


def shrinking_track(thresholds=(30, 55), measure="reward", steps=30_720):
    shared = {"measure": measure, "min_lesson_length": 15, "signal_smoothing": measure == "reward"}
    ends = [shared | {"threshold": threshold} for threshold in thresholds]
    lessons = [{"value": value, "completion_criteria": end} for value, end in zip(TRACKS, [*ends, None], strict=True)]
    curriculum = {"rules": "gymnasium", "parameters": {"x_threshold": lessons}}
    return design(schedule({"constant": {}}, 1e-3, steps), run=PACE, curriculum=curriculum)


def logged_rows(run_dir):
    with open(run_dir / "curriculum_episodes.csv", newline="") as file:
        return list(csv.DictReader(file))


def saved_lesson(run_dir):
    return json.loads((run_dir / "training_status.json").read_text())["curriculum_state"]["numbers"]["x_threshold"]


def assert_the_replay_agrees(wanted, run_dir):
    """The trainer's lessons each end with their last logged episode."""
    lessons = [(int(n), list(rows)) for n, rows in groupby(logged_rows(run_dir), lambda row: row["lesson/x_threshold"])]
    assert [number for number, _ in lessons] == [0, 1, 2]
    ended = [int(rows[-1]["step"]) for _, rows in lessons[:-1]]
    trace = schedlab.read_trace(run_dir)
    assert [(each.low, each.step, each.high) for each in replay(wanted, trace).changes] == [(n, n, n) for n in ended]
    [run] = schedlab.status(run_dir).runs
    assert [change.by for change in run.parameters["x_threshold"].changes] == ended
    assert run.disagreements == () and len(run.behaviors["the agent"].resumes) == 1


class Witness(BaseCallback):
    """Notes the workers' own tracks and episodes, and stops the run some episodes into a lesson."""

    def __init__(self, curriculum_callback, last_lesson):
        super().__init__()
        self.curriculum_callback, self.last_lesson = curriculum_callback, last_lesson
        self.tracks, self.returns = [], []

    def _on_step(self):
        self.tracks.append(self.training_env.get_attr("x_threshold"))
        self.returns += [info["episode"]["r"] for info in self.locals["infos"] if "episode" in info]
        lessons = self.curriculum_callback.run.lessons
        return lessons.numbers["x_threshold"] < self.last_lesson or len(lessons.buffer) < 10


def test_stable_baselines3_with_four_subprocess_workers(tmp_path, monkeypatch):
    wanted, run_dir = shrinking_track(), tmp_path / "run"
    monkeypatch.syspath_prepend(tmp_path)

    def train(last_lesson, resume):
        curriculum = exported_module(wanted, tmp_path / "shrinking_track.py")
        env = make_vec_env(
            "CartPole-v1", 4, seed=0, wrapper_class=curriculum.CurriculumWrapper, vec_env_cls=SubprocVecEnv
        )
        model = PPO.load(tmp_path / "model", env) if resume else PPO("MlpPolicy", env, 1e-3, n_steps=128, seed=0)
        callback = curriculum.CurriculumCallback(run_dir)
        witness = Witness(callback, last_lesson)
        model.learn(30_720 - model.num_timesteps, [callback, witness], reset_num_timesteps=not resume)
        model.save(tmp_path / "model")
        env.close()
        return witness

    before = train(1, resume=False)
    assert saved_lesson(run_dir) == 1 and before.tracks[0] == [4.8] * 4
    after = train(2, resume=True)
    assert after.tracks[0] == [2.4] * 4
    for tracks in np.array(before.tracks + after.tracks).T:
        assert [track for track, _ in groupby(tracks)] == TRACKS
    assert_the_replay_agrees(wanted, run_dir)
    # The log has Monitor's episodes in their order, but for the one that each worker had begun at each change.
    logged, monitored = [float(row["reward"]) for row in logged_rows(run_dir)], before.returns + after.returns
    remaining = iter(monitored)
    assert all(reward in remaining for reward in logged) and len(monitored) - len(logged) == 2 * 4


def test_the_stable_baselines3_script_stops_on_a_signal_and_resumes_with_new_thresholds(tmp_path):
    run_dir, script = tmp_path / "run", tmp_path / "train.py"
    script.write_bytes(export(shrinking_track((10, 999), steps=10_000_384), "sb3").content)

    def train_until(lesson, *flags):
        with subprocess.Popen([sys.executable, script, "--run-dir", run_dir, *flags]) as process:
            try:
                deadline = time.time() + 120
                while not (run_dir / "training_status.json").exists() or saved_lesson(run_dir) < lesson:
                    assert process.poll() is None and time.time() < deadline
                    time.sleep(0.1)
                time.sleep(0.5)
                process.send_signal(signal.SIGTERM)
                assert process.wait(60) == 0
            finally:
                process.kill()

    train_until(1)
    [run] = schedlab.status(run_dir).runs
    assert run.resume == f"python {script} --run-dir {run_dir} --resume"
    stopped_at = run.behaviors["the agent"].stopped_at
    easier = shrinking_track((10, 5), steps=10_000_384)
    script.write_bytes(schedlab.export(easier, trace=run_dir, from_now=True).content)
    train_until(2, "--resume")
    [run] = schedlab.status(run_dir).runs
    first, second = run.parameters["x_threshold"].changes
    assert first.by < stopped_at < second.by


def rllib_script(wanted, folder, **options):
    (folder / "train.py").write_bytes(export(wanted, "rllib-python", **options).content)
    return runpy.run_path(str(folder / "train.py"))


def tracks_of(algo):
    return algo.env_runner_group.foreach_env_runner(
        lambda runner: [env.unwrapped.x_threshold for env in runner.env.unwrapped.envs],
        local_env_runner=algo.config.num_env_runners == 0,
    )


class InLesson:
    """The script's `stop` event, which is set once a lesson has had a few episodes."""

    def __init__(self, run_dir, lesson):
        self.run_dir, self.lesson = run_dir, str(lesson)

    def is_set(self):
        rows = logged_rows(self.run_dir) if self.run_dir.exists() else []
        return any(row["lesson/x_threshold"] == self.lesson for row in rows)


@pytest.mark.usefixtures("cluster")
def test_rllib_with_a_remote_runner(tmp_path):
    wanted, run_dir = shrinking_track((28, 70)), tmp_path / "run"

    def train(last_lesson, lessons):
        script, rows = rllib_script(lessons, tmp_path), []
        config = script["make_config"](run_dir).env_runners(num_env_runners=1, num_envs_per_env_runner=2)
        stop = InLesson(run_dir, last_lesson)
        script["train"](config.debugging(seed=0), script["TOTAL_STEPS"], rows.append, run_dir / "checkpoint", stop)
        return rows

    before = train(1, shrinking_track((28, 999)))
    assert before[-1]["lesson/x_threshold"] == saved_lesson(run_dir) == 1
    logged = len(logged_rows(run_dir))
    after = train(2, wanted)
    assert after[0]["steps"] == before[-1]["steps"] + 512
    assert logged_rows(run_dir)[logged]["lesson/x_threshold"] == "1"
    assert_the_replay_agrees(wanted, run_dir)

    restored = Algorithm.from_checkpoint(str(run_dir / "checkpoint"))
    assert restored.train()["lesson"] == {"x_threshold": 2} and tracks_of(restored) == [[1.2, 1.2]]
    restored.stop()


@pytest.mark.usefixtures("cluster")
@pytest.mark.parametrize("runners", [0, 1])
def test_rllib_refuses_a_name_that_the_environment_lacks(tmp_path, runners):
    script = rllib_script(shrinking_track(), tmp_path, delivery="attribute:x_treshold")
    with pytest.raises(AttributeError, match=r"has no attribute 'x_treshold'\. Did you mean 'x_threshold'"):
        script["make_config"]().env_runners(num_env_runners=runners).build_algo()


@pytest.mark.usefixtures("cluster")
def test_rllib_with_several_agents_and_an_evaluation(tmp_path):
    class TwoPoles(make_multi_agent("CartPole-v1")):
        x_threshold = 0.0

    ray.tune.register_env("two", lambda config: TwoPoles({"num_agents": 2}))
    script = rllib_script(shrinking_track((1, 999)), tmp_path, env="two")
    config = script["make_config"](tmp_path / "run").env_runners(num_env_runners=0)
    config.multi_agent(policies={"both"}, policy_mapping_fn=lambda *args, **kwargs: "both")
    algo = config.evaluation(evaluation_interval=1, evaluation_duration=2).build_algo()
    assert [algo.train()["lesson"] for _ in range(3)][-1] == {"x_threshold": 1}
    assert tracks_of(algo) == [[2.4]] and algo.eval_env_runner.env.unwrapped.envs[0].unwrapped.x_threshold == 2.4
    algo.stop()
    # Each pole pays 1 for each step that it stands, and an episode lasts until both have fallen.
    assert all(
        int(row["length"]) < float(row["reward"]) <= 2 * int(row["length"]) for row in logged_rows(tmp_path / "run")
    )


class Corridor(gymnasium.Env):
    """Episodes of `steps` steps. The first track is always made, and the second never."""

    observation_space, action_space = gymnasium.spaces.Box(-1, 1, (1,)), gymnasium.spaces.Discrete(2)

    def __init__(self, config):
        self.steps, self.key = config["steps"], config["key"]

    def reset(self, *, seed=None, options=None):
        self.left, self.track = self.steps, options["x_threshold"]
        return np.zeros(1, np.float32), {}

    def step(self, action):
        self.left -= 1
        return np.zeros(1, np.float32), 0.0, self.left == 0, False, {self.key: self.track == TRACKS[0]}


def train_the_corridor(folder, key):
    ray.cloudpickle.register_pickle_by_value(sys.modules[__name__])
    ray.tune.register_env("corridor", Corridor)
    wanted = shrinking_track((0.9, 0.5), "success", steps=1536)
    script = rllib_script(wanted, folder, env="corridor", env_config=f"{{steps: 7, key: {key}}}", delivery="option")
    script["train"](script["make_config"](folder / "run").env_runners(num_env_runners=0), 1536, lambda row: None)
    return logged_rows(folder / "run")


@pytest.mark.usefixtures("cluster")
def test_rllib_with_an_env_config_options_and_a_success_rate(tmp_path):
    rows = train_the_corridor(tmp_path, "is_success")
    seen = [(row["length"], row["lesson/x_threshold"], row["is_success"]) for row in rows]
    assert seen[:15] == [("7", "0", "1")] * 15 and set(seen[15:]) == {("7", "1", "0")}


@pytest.mark.usefixtures("cluster")
def test_rllib_stops_if_no_episode_reports_a_success(tmp_path):
    with pytest.raises(ValueError, match="no episode has ended with info"):
        train_the_corridor(tmp_path, "won")


@pytest.mark.usefixtures("cluster")
def test_each_trial_of_a_grid_logs_its_lessons_in_its_own_folder(tmp_path):
    grid = {"easy": shrinking_track((1, 999), steps=1536), "hard": shrinking_track((999, 999), steps=1536)}
    (tmp_path / "search.py").write_bytes(export(grid["easy"], "rllib-python", grid=grid).content)
    trials = runpy.run_path(str(tmp_path / "search.py"), run_name="__main__")["results"]
    found = {trial.config["design"]: schedlab.status(trial.path).runs for trial in trials}
    assert {name: [run.parameters["x_threshold"].lesson for run in runs] for name, runs in found.items()} == {
        "easy": [1],
        "hard": [0],
    }
