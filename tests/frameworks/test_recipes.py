"""Each recipe's code is for its own trainer, and follows the recipe."""

import pytest

import schedlab
from schedlab.design.gallery import example, examples
from schedlab.frameworks.exporting import fitting_target


@pytest.mark.parametrize("name", examples())
def test_the_first_choice_of_target_follows_the_recipe(name):
    design = example(name)
    export = schedlab.export(design, fitting_target(design))
    assert export.faithful and not export.left_out


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("dqn_epsilon", "run: DQN"),
        ("ppo_annealing", "clip_range=clip_range_schedule"),
        ("rllib_polynomial", "num_env_steps_sampled_lifetime"),
        ("mlagents_defaults", "learning_rate_schedule: linear"),
        ("ga3c_defaults", "LEARNING_RATE_START"),
    ],
)
def test_a_design_with_a_trainer_is_exported_to_it(name, code):
    assert code in schedlab.export(example(name)).text


def test_dqns_epsilon_is_no_clip_range_for_another_trainer():
    assert "model = DQN(" in schedlab.export(example("dqn_epsilon"), "sb3").text


def test_a_trainer_that_is_not_installed_is_refused_by_name():
    design = example("step_decay").replace(trainer="rlib")
    assert fitting_target(design) == "torch"
    with pytest.raises(schedlab.InputError, match="rllib"):
        schedlab.export(design)
