"""The exported wrapper, on one environment."""

import copy
import json
import subprocess
import sys

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env

from tests.frameworks.gymnasium_exports.toy import Pays, design_of, lessons, play

THREE_LESSONS = [1, 1, 1, 2, 2, 2, 3, 3]


@pytest.mark.parametrize("delivery", [None, "attribute", "option:wage", "method:set_pay", "pay=Method:set_pay"])
def test_each_delivery_reaches_an_environment_inside_other_wrappers(exported, delivery):
    inner = gymnasium.wrappers.TimeLimit(gymnasium.wrappers.OrderEnforcing(Pays()), 9)
    assert play(exported(delivery=delivery).CurriculumWrapper(inner), 8) == THREE_LESSONS


def test_the_design_chooses_the_delivery(exported):
    design = design_of({"level": lessons()}, delivery={"level": {"by": "method", "name": "set_pay"}})
    assert play(exported(design).CurriculumWrapper(Pays()), 8) == THREE_LESSONS


def test_a_wrappers_own_attribute_is_found(exported):
    design = design_of({"_max_episode_steps": lessons((1, 2, 3), (0.5, 1.5))})
    env = Pays()
    env.pay = 4
    assert play(exported(design).CurriculumWrapper(gymnasium.wrappers.TimeLimit(env, 9)), 8) == THREE_LESSONS


@pytest.mark.parametrize(
    ("delivery", "error", "message"),
    [
        ("attribute:pai", AttributeError, "Pays has no attribute 'pai'. Did you mean 'pay'"),
        ("method:set_pai", AttributeError, "Pays has no method 'set_pai'. Did you mean 'set_pay'"),
        ("option:wages", ValueError, "Pays.reset does not read the option 'wages'. Did you mean 'wage'"),
        ("attribute:set_pay", TypeError, "Deliver it by 'method'"),
        ("method", TypeError, "Deliver it by 'attribute'"),
    ],
)
def test_a_name_that_the_environment_lacks_fails_at_the_first_reset(exported, delivery, error, message):
    class Plain(Pays):
        def reset(self, *, seed=None, options=None):
            return super().reset(options={"wage": (options or {}).get("wage", 0)})

    Plain.__name__ = "Pays"
    env = exported(delivery=delivery).CurriculumWrapper(Plain())
    with pytest.raises(error, match=message):
        env.reset()


def test_a_stock_environment_takes_its_options_and_refuses_others(exported):
    design = design_of({"low": [{"value": 0.1}], "high": [{"value": 0.11}]})
    observation, _ = exported(design, delivery="option").CurriculumWrapper(gymnasium.make("CartPole-v1")).reset()
    assert all(0.1 <= each <= 0.111 for each in observation)
    with pytest.raises(ValueError, match=r"CartPoleEnv\.reset does not read the option 'pay'"):
        exported(delivery="option").CurriculumWrapper(gymnasium.make("CartPole-v1")).reset()


def test_the_callers_options_are_kept_and_win(exported):
    env = exported(delivery="option:wage").CurriculumWrapper(Pays())
    env.reset(options={"other": 7})
    assert env.unwrapped.options == {"wage": 1, "other": 7}
    env.reset(options={"wage": 9})
    assert env.unwrapped.paid == 9


def test_a_reset_that_undoes_the_lesson_is_told(exported):
    class Forgets(Pays):
        def reset(self, **arguments):
            self.pay = 5.0
            return super().reset(**arguments)

    with pytest.warns(UserWarning, match="changed 'pay' from its lesson's 1.0 to 5.0"):
        exported().CurriculumWrapper(Forgets()).reset()


def test_an_attribute_keeps_its_type(exported):
    env = exported(design_of({"size": [{"value": 5}], "pay": [{"value": 2}]})).CurriculumWrapper(Pays())
    env.reset()
    assert [repr(env.unwrapped.size), repr(env.unwrapped.pay)] == ["5", "2.0"]


@pytest.mark.parametrize(
    ("sampler", "holds"),
    [
        ({"sampler_type": "uniform", "min_value": 2, "max_value": 3}, lambda x: 2 <= x <= 3),
        ({"sampler_type": "gaussian", "mean": 50, "st_dev": 1}, lambda x: 44 < x < 56),
        ({"sampler_type": "multirangeuniform", "intervals": [[0, 1], [8, 9]]}, lambda x: 0 <= x <= 1 or 8 <= x <= 9),
    ],
)
def test_a_sampler_is_drawn_for_each_episode_and_follows_the_seed(exported, sampler, holds):
    env = exported(design_of({"pay": [{"value": sampler}]})).CurriculumWrapper(Pays())
    env.reset(seed=3)
    returns = play(env, 30)
    assert len(set(returns)) == 30 and all(map(holds, returns))
    env.reset(seed=3)
    assert play(env, 30) == returns


def test_several_parameters_share_one_buffer(exported):
    design = design_of({"pay": lessons(), "wind": lessons((0.5, 7.5), (1.5,))})
    env, winds = exported(design).CurriculumWrapper(Pays()), []
    for _ in range(8):
        play(env, 1)
        winds.append(env.unwrapped.wind)
    assert winds == [0.5] * 6 + [7.5] * 2


def test_a_lesson_ends_on_progress(exported):
    design = design_of({"pay": lessons(thresholds=(0.1, 0.2), measure="progress", min_lesson_length=0)}, max_steps=100)
    assert play(exported(design).CurriculumWrapper(Pays()), 7) == [1, 1, 1, 2, 2, 2, 3]


def test_a_lesson_ends_on_a_success_rate(exported):
    design = design_of({"pay": lessons((1, 3, 4), (0.9, 0.1), measure="success")})
    assert play(exported(design).CurriculumWrapper(Pays()), 9) == [1, 1, 1, 3, 3, 3, 3, 3, 3]


def test_an_environment_that_reports_no_success_does_not_stall(exported):
    env = exported(design_of({"pay": lessons(thresholds=(0.5, 0.5), measure="success")})).CurriculumWrapper(Pays(False))
    with pytest.raises(ValueError, match=r'no episode has ended with info\["is_success"\]'):
        play(env, 3)


def test_autoreset_inside_the_wrapper_is_refused(exported):
    with pytest.raises(ValueError, match="Put it outside"):
        exported().CurriculumWrapper(gymnasium.wrappers.Autoreset(Pays()))


def test_gymnasiums_vector_environments_advance_each_by_itself(exported):
    wrapper = exported().CurriculumWrapper
    envs = gymnasium.vector.SyncVectorEnv([lambda: wrapper(Pays())] * 2)
    envs.reset()
    for _ in range(16):
        envs.step([0, 0])
    assert [env.unwrapped.paid for env in envs.envs] == [2, 2]


def test_gymnasiums_checker_and_a_copy_accept_it(exported):
    env = exported(design_of({"x_threshold": lessons((4, 3, 2))})).CurriculumWrapper(gymnasium.make("CartPole-v1"))
    with pytest.warns(UserWarning):
        check_env(env, skip_render_check=True)
    assert copy.deepcopy(env).unwrapped.x_threshold == 4


def test_a_resume_keeps_the_lesson_and_the_buffer(exported, tmp_path):
    env = exported().CurriculumWrapper(Pays(), tmp_path / "run")
    before = play(env, 5)
    env.close()
    assert before + play(exported().CurriculumWrapper(Pays(), tmp_path / "run", resume=True), 3) == THREE_LESSONS


def test_a_killed_run_resumes_in_its_lesson_with_a_log_that_agrees(exported, tmp_path):
    play(exported().CurriculumWrapper(Pays(), tmp_path / "run"), 4)
    with open(tmp_path / "run" / "curriculum_episodes.csv", "a") as file:
        file.write("2")
    assert play(exported().CurriculumWrapper(Pays(), tmp_path / "run", resume=True), 1) == [2]
    steps = [int(row.split(",")[0]) for row in (tmp_path / "run" / "curriculum_episodes.csv").read_text().split()[1:]]
    assert steps == list(range(4, 4 * len(steps) + 1, 4))


def test_the_state_goes_through_a_checkpoint_of_ones_own(exported):
    env, other = exported().CurriculumWrapper(Pays()), exported().CurriculumWrapper(Pays())
    before = play(env, 5)
    other.load_state_dict(json.loads(json.dumps(env.state_dict())))
    assert before + play(other, 3) == THREE_LESSONS


def test_a_resume_needs_a_run_and_its_lesson(exported, tmp_path):
    with pytest.raises(ValueError, match="give the run_dir of a stopped run"):
        exported().CurriculumWrapper(Pays(), tmp_path / "run", resume=True)
    play(exported().CurriculumWrapper(Pays(), tmp_path / "run"), 7)
    with pytest.raises(ValueError, match="in lesson 2, which the curriculum lacks"):
        exported(design_of({"pay": lessons((1, 2), (0,))})).CurriculumWrapper(Pays(), tmp_path / "run", resume=True)


def test_a_new_run_sets_the_old_log_aside(exported, tmp_path):
    play(exported().CurriculumWrapper(Pays(), tmp_path / "run"), 4)
    with pytest.warns(UserWarning, match="This is a new run"):
        assert play(exported().CurriculumWrapper(Pays(), tmp_path / "run"), 1) == [1]
    [old] = (tmp_path / "run").glob(".earlier-*/curriculum_episodes.csv")
    assert len(old.read_text().split()) == 5


def test_the_module_needs_neither_schedlab_nor_stable_baselines3(exported, tmp_path):
    exported(design_of({"x_threshold": lessons()}))
    code = (
        "import sys; sys.modules.update(schedlab=None, stable_baselines3=None); import gymnasium, lessons; "
        "env = lessons.CurriculumWrapper(gymnasium.make('CartPole-v1')); env.reset(); print(env.unwrapped.x_threshold)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).strip() == "1.0"
