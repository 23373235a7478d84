"""The exported callback for Stable-Baselines3, on environments in this process."""

import csv
import re
import shutil
import subprocess
import sys

import pytest
from stable_baselines3 import A2C, DQN
from stable_baselines3.common.callbacks import EvalCallback, EveryNTimesteps
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.logger import configure
from stable_baselines3.common.vec_env import VecNormalize

import schedlab
from schedlab.core.bundle import ROOT
from tests.frameworks.gymnasium_exports.toy import Pays, design_of, lessons


def envs_of(curriculum, count=2):
    return make_vec_env(Pays, count, wrapper_class=curriculum.CurriculumWrapper)


def model_of(env, algorithm=A2C):
    pace = {"n_steps": 4} if algorithm is A2C else {"buffer_size": 100}
    return algorithm("MlpPolicy", env, policy_kwargs={"net_arch": []}, device="cpu", **pace)


def logged(run_dir):
    with open(run_dir / "curriculum_episodes.csv", newline="") as file:
        return [(int(row["step"]), float(row["reward"]), int(row["lesson/pay"])) for row in csv.DictReader(file)]


@pytest.mark.parametrize("normalises", [False, True])
def test_the_workers_change_together_on_their_raw_rewards(exported, tmp_path, normalises):
    curriculum = exported()
    env = VecNormalize(envs_of(curriculum)) if normalises else envs_of(curriculum)
    model_of(env).learn(64, curriculum.CurriculumCallback(tmp_path))
    # The third episode ends at step 15. The one at 16 and the two that had then begun are of the old lesson.
    first, second, third = [(7, 1, 0), (8, 1, 0), (15, 1, 0)], [(31, 2, 1), (32, 2, 1), (39, 2, 1)], [(55, 3, 2)]
    assert logged(tmp_path)[:7] == first + second + third
    assert env.get_attr("paid") == [3, 3]


def test_require_reset_cuts_the_old_lessons_episodes_short(exported, tmp_path):
    curriculum = exported(design_of({"pay": lessons(require_reset=True)}))
    model_of(envs_of(curriculum)).learn(32, curriculum.CurriculumCallback(tmp_path))
    assert logged(tmp_path)[3] == (25, 2, 1)


@pytest.mark.parametrize("algorithm", [A2C, DQN])
def test_a_loaded_model_goes_on_in_its_lesson_from_its_first_step(exported, tmp_path, algorithm):
    curriculum = exported()
    model_of(VecNormalize(envs_of(curriculum)), algorithm).learn(32, curriculum.CurriculumCallback(tmp_path)).save(
        tmp_path / "model"
    )
    model = algorithm.load(tmp_path / "model", VecNormalize(envs_of(curriculum)))
    model.learn(8, curriculum.CurriculumCallback(tmp_path), reset_num_timesteps=False)
    # Two episodes of lesson 1 are in the buffer, so the next one ends it.
    assert logged(tmp_path)[3:] == [(31, 2, 1), (32, 2, 1), (39, 2, 1)]
    assert model.curriculum_state["numbers"] == {"pay": 2}


def test_an_earlier_checkpoint_takes_the_log_back_with_it(exported, tmp_path):
    curriculum = exported()
    model = model_of(envs_of(curriculum)).learn(8, curriculum.CurriculumCallback(tmp_path))
    model.save(tmp_path / "model")
    model.learn(64, curriculum.CurriculumCallback(tmp_path), reset_num_timesteps=False)
    model = A2C.load(tmp_path / "model", envs_of(curriculum))
    model.learn(8, curriculum.CurriculumCallback(tmp_path), reset_num_timesteps=False)
    assert logged(tmp_path) == [(7, 1, 0), (8, 1, 0), (15, 1, 0)]


def test_a_learn_that_resets_the_steps_begins_the_lessons_again_and_says_so(exported):
    curriculum = exported()
    env = envs_of(curriculum)
    model = model_of(env).learn(64, curriculum.CurriculumCallback())
    with pytest.warns(UserWarning, match="pass reset_num_timesteps=False"):
        model.learn(8, curriculum.CurriculumCallback())
    assert env.get_attr("paid") == [1, 1]


def test_an_evaluation_follows_the_lessons_and_does_not_move_them(exported, tmp_path):
    curriculum = exported()
    evaluation = EvalCallback(envs_of(curriculum, 1), eval_freq=1, n_eval_episodes=5, verbose=0)
    callbacks = [curriculum.CurriculumCallback(tmp_path), EveryNTimesteps(8, evaluation)]
    model = model_of(envs_of(curriculum)).learn(8, callbacks)
    assert evaluation.last_mean_reward == 1 and len(logged(tmp_path)) == 2
    model.learn(16, callbacks, reset_num_timesteps=False)
    assert evaluation.last_mean_reward == 2


def test_environments_without_the_wrapper_are_refused(exported):
    with pytest.raises(ValueError, match="wrapper_class=CurriculumWrapper"):
        model_of(make_vec_env(Pays, 2)).learn(8, exported().CurriculumCallback())


def test_the_loggers_folder_gets_the_log_and_is_one_run(exported, tmp_path):
    curriculum = exported()
    model = model_of(make_vec_env(Pays, 2, monitor_dir=tmp_path / "run", wrapper_class=curriculum.CurriculumWrapper))
    model.set_logger(configure(str(tmp_path / "run"), ["csv", "tensorboard"]))
    model.learn(64, curriculum.CurriculumCallback(), log_interval=1)
    model.logger.close()
    with open(tmp_path / "run" / "progress.csv", newline="") as file:
        assert [row["lesson/pay"] for row in csv.DictReader(file)] == list("01112222")
    [run] = schedlab.status(tmp_path / "run").runs
    assert [change.by for change in run.parameters["pay"].changes] == [15, 39]
    assert "reset_num_timesteps=False" in run.resume


def test_the_manuals_examples_run(run, tmp_path, monkeypatch):
    page = (ROOT / "docs" / "gymnasium.md").read_text("utf-8")
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.setattr("schedlab.cli.status._watched", lambda *arguments: ())
    for language, text in blocks:
        if language == "python":
            subprocess.run([sys.executable, "-c", text], check=True)
        elif language == "yaml":
            assert "set_wind" in schedlab.export(schedlab.loads(text)).text
        else:
            for line in text.splitlines():
                code, _, err = run(line.removeprefix("schedlab "))
                assert code == 0, err
    assert "reset_num_timesteps=False" in err.splitlines()[-1]
