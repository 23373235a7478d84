"""Which targets carry a curriculum for Gymnasium, and what the others say."""

import gymnasium
import pytest

import schedlab
from schedlab.core.errors import ExportRefused, InputError
from schedlab.frameworks.exporting import fitting_target
from schedlab.frameworks.gymnasium.stand_ins import ATTRIBUTES, OPTIONS
from schedlab.frameworks.registry import targets
from tests.frameworks import designs
from tests.frameworks.gymnasium_exports.toy import design_of, lessons

CARRYING = {"gymnasium", "sb3", "sb3-python", "rllib-python"}
ON_SUCCESS = {"pay": lessons(thresholds=(0.5, 0.8), measure="success")}


def with_a_rate(parameters=None, **more):
    run = {"episode_length": 4, "steps_per_update": 100}
    return designs.design(run=run, curriculum=design_of(parameters, max_steps=None, **more).curriculum)


def codes(export):
    return [each.code for each in export.diagnostics]


@pytest.mark.parametrize("target", targets())
def test_a_success_rate_is_carried_or_refused(run, tmp_path, target):
    schedlab.save(with_a_rate(ON_SUCCESS), tmp_path / "design.yaml")
    code, out, err = run(f"export design.yaml --to {target}")
    if target in CARRYING:
        assert code == 0 and b'"measure": "success"' in out
    else:
        assert code == 1 and not out and ("--to gymnasium" in err or "--to rllib-python" in err)
        assert "success rate" in err or "cannot carry the curriculum" in err


def test_the_old_api_stack_is_refused():
    with pytest.raises(ExportRefused, match="needs the new API stack"):
        schedlab.export(with_a_rate(), "rllib-python", old_stack=True)


def test_a_schedule_is_exported_alone_on_request():
    [left_out] = schedlab.export(with_a_rate(), "torch", param="learning_rate").left_out
    assert "curriculum" in left_out


def test_the_fitting_target_carries_the_lessons():
    assert fitting_target(design_of()) == fitting_target(design_of(ON_SUCCESS, rules="mlagents")) == "gymnasium"
    assert fitting_target(with_a_rate()) == "sb3"
    config = designs.read("run: PPO\nstop: {num_env_steps_sampled_lifetime: 8000}\nconfig: {env: Maze-v0, lr: 0.001}")
    assert fitting_target(config) == "rllib"
    with_lessons = config.replace(curriculum=design_of().curriculum)
    assert fitting_target(with_lessons) == "rllib-python" and "Maze-v0" in schedlab.export(with_lessons).text


@pytest.mark.parametrize("target", ["sb3", "rllib-python"])
def test_an_environment_that_is_known_to_lack_a_parameter_gets_a_warning(target):
    track = {"x_threshold": lessons()}
    assert "env-unfit" in codes(schedlab.export(with_a_rate(), target))
    assert "env-unfit" in codes(schedlab.export(with_a_rate({"x_threshold": ON_SUCCESS["pay"]}), target))
    assert "env-unfit" in codes(schedlab.export(with_a_rate(track), target, delivery="option"))
    assert "env-unfit" not in codes(schedlab.export(with_a_rate(track), target))
    assert "env-unfit" not in codes(schedlab.export(with_a_rate(), target, env="Mine-v0"))


@pytest.mark.parametrize("env", ATTRIBUTES)
def test_the_stand_ins_have_what_is_listed(exported, env):
    for delivery, names in (("attribute", ATTRIBUTES[env]), ("option", OPTIONS[env])):
        design = design_of({name: [{"value": 0.1}] for name in names.split()})
        exported(design, delivery=delivery).CurriculumWrapper(gymnasium.make(env)).reset()


@pytest.mark.parametrize(
    ("delivery", "message"),
    [("metod", "method"), ("wage=option", "no parameter 'wage'"), ("option:both", "cannot take every parameter")],
)
def test_a_wrong_delivery_is_refused(delivery, message):
    with pytest.raises(InputError, match=message):
        schedlab.export(design_of({"pay": lessons(), "wind": lessons()}), "gymnasium", delivery=delivery)


@pytest.mark.parametrize("settings", ["{size: 5, map: [a]}", '{"size": 5, "map": ["a"]}', {"size": 5, "map": ["a"]}])
def test_an_env_config_is_written_as_data(settings):
    text = schedlab.export(with_a_rate(), "rllib-python", env="maze", env_config=settings).text
    assert '.environment("maze", env_config={"size": 5, "map": ["a"]})' in text


@pytest.mark.parametrize("settings", ["[1]", "size=5", "{size: "])
def test_an_env_config_that_is_no_mapping_is_refused(settings):
    with pytest.raises(InputError):
        schedlab.export(with_a_rate(), "rllib-python", env_config=settings)


def test_progress_needs_the_runs_length():
    with pytest.raises(ExportRefused, match="how long the run is"):
        schedlab.export(design_of({"pay": lessons(thresholds=(0.1, 0.2), measure="progress")}, max_steps=None))


def test_the_stable_baselines3_script_is_read_back_with_its_curve(run, tmp_path):
    text = schedlab.export(with_a_rate(), "sb3").text
    (tmp_path / "train.py").write_text(text)
    _, out, err = run("check train.py --verbose")
    assert b"script-unfollowed" not in out and "curriculum, which is not read back" in err
    (tmp_path / "train.py").write_text(
        text.replace("        infos = self", "        self.model.lr_schedule = 1\n        infos = self")
    )
    assert b"script-unfollowed" in run("check train.py")[1]
