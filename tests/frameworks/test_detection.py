"""A file is claimed on positive evidence, or its refusal says what it looks like."""

import pytest

import schedlab
from schedlab.core.diagnostics import sentences
from schedlab.core.errors import InputError
from schedlab.frameworks import import_bytes, import_file
from schedlab.frameworks.exporting import home_target
from tests.frameworks.designs import CASES, CONFIGS, export, read

FOREIGN = [
    ("ds.json", '{"train_batch_size": 16, "zero_optimization": {"stage": 2}, "optimizer": {"lr": 1e-5}}', "DeepSpeed"),
    ("ds.json", '{"train_batch_size": 16, "optimizer": {"params": {"lr": 1e-5}}}', "JSON with keys such as 'train_b"),
    ("a.yaml", "params:\n  config: {lr_schedule: linear, e_clip: 0.2, mini_epochs: 4, num_actors: 8}", "rl_games"),
    ("a.yaml", "env: CartPole-v1\nlr: 0.001\ngamma: 0.99\neps_decay: 200\n", "YAML with keys such as 'env', 'lr'"),
    ("a.yaml", "actor_lr: 0.001\ncritic_lr: 0.001\nclip_param: 0.2\nepisodes: 10\n", "keys such as 'actor_lr'"),
    ("a.yaml", "lightning:\n  trainer: {benchmark: true}\n  max_steps: 10\n", "keys such as 'lightning'"),
    ("a.yaml", "default: {learning_rate: 0.1, max_steps: 100, hidden_units: 8}\n", "keys such as 'default'"),
    ("a.yaml", "detector: {thresholds: [0.3, 0.5], nms: 0.4}\n", "keys such as 'detector'"),
    ("a.yaml", "behavior: greedy\nlr: 0.1\n", "keys such as 'behavior'"),
    ("a.yaml", "test: {run: pytest, env: {CI: 1}}\n", "keys such as 'test'"),
    ("a.yaml", "- lr: 0.1\n", "YAML that holds a list"),
    ("a.yaml", "# Nothing yet.\n", "holds no settings"),
    ("a.yaml", "a: 1\n---\nb: 2\n", "second YAML document"),
    ("a.yaml", "model: !new:torch.nn.Linear {}\n", "The tag '!new:torch.nn.Linear'"),
    ("a.yml", 'policy: "dict(a=1,\n  b=2)"\n bad: [\n', "not valid YAML"),
    ("pasted text", "```yaml\nbehaviors:\n  A: {max_steps: 9}\n```\n", "Remove the lines with ```"),
    ("a.yaml", "behaviors:\n  A:\n    trainer_type:\u00a0ppo\n    max_steps: 9\n", "no-break space"),
    ("a.json", '{\n  // a comment: here\n  "a": 1\n}\n', "not valid JSON"),
    ("a.json", '{"name": "\\ud83d\\ude00"}', "JSON with keys such as 'name'"),
    ("result.json", '{"episode_reward_mean": 1, "timesteps_total": 5}\n' * 2, "a log or a table"),
    ("a.csv", "model,note\nresnet,a: b\n", "a log or a table"),
    ("a.ipynb", '{"cells": [], "nbformat": 4}', "Jupyter notebook"),
    ("a.py", "import keras\nschedule = keras.optimizers.schedules.CosineDecay(0.1, 10)\n", "Keras"),
    ("a.py", "x = 1\nprint(x)\n", "looks like Python"),
    ("a.py", "import torch\nfor x in\n", "not valid Python"),
]


@pytest.mark.parametrize(("name", "text", "cause"), FOREIGN)
def test_a_file_of_another_program_is_refused_with_the_cause(name, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text, name)


@pytest.mark.parametrize(("name", "cause"), [("foreign_config.yaml", "timm")])
@pytest.mark.parametrize("pasted", [False, True])
def test_a_known_kind_of_file_is_named_with_or_without_its_suffix(name, cause, pasted):
    with pytest.raises(InputError, match=cause):
        import_bytes((CASES / name).read_bytes(), "pasted text" if pasted else name)


@pytest.mark.parametrize(
    ("name", "text", "format"),
    [
        ("a.yaml", "mine: {run: PPO, env: X, config: {lr: 0.1}}\n", "rllib"),
        ("a.yaml", "lr: [[0, 0.1], [100, 0.0]]\n", "rllib"),
        ("a.yaml", "lr: 0.1\nnum_env_runners: 2\n", "rllib"),
        ("params.json", '{"env": "X", "lr": 0.1}', "rllib"),
        ("a.yaml", "behaviours:\n  A: {max_steps: 10}\n", "mlagents"),
        ("a.yaml", "behaviors:\n  A: {}\n", "mlagents"),
        ("a.yaml", "Brain: {trainer: ppo, max_steps: 10}\n", "mlagents_legacy"),
        ("a.yaml", "import torch\nlr: float = 0.1\ns = StepLR(SGD(p, lr), 2)\nfor i in range(4): s.step()\n", "torch"),
    ],
)
def test_little_evidence_is_enough_where_it_is_telling(name, text, format):
    assert read(text, name).origin.format == format


def test_an_ml_agents_config_without_behaviors_is_told_that():
    with pytest.raises(InputError, match="has no behavior"):
        read("env_settings: {seed: 1}\nengine_settings: {time_scale: 20}\n")


def test_a_design_that_was_imported_on_weaker_evidence_still_goes_back():
    design = read('{"env": "X", "lr": 0.1}', "params.json")
    stored = design.replace(origin=design.origin.replace(name="mine.json"))
    assert export(stored, "rllib", stored.origin.text).text == stored.origin.text


def test_a_comment_does_not_choose_the_target():
    config = read("# see learning_curves.png\n" + (CONFIGS / "mlagents.yaml").read_text())
    assert home_target(config) == "mlagents"
    warmed = config.schedules["learning_rate"].replace(stack={"linear": {"start": 0, "end": 1}})
    plugin = read(export(config.with_schedule("learning_rate", warmed), "mlagents-plugin").text)
    assert home_target(plugin) == "mlagents-plugin"


def test_a_guessed_encoding_is_named(caplog):
    assert "cp1252" in sentences(import_file(CASES / "cp1251.yaml").diagnostics)[0]
    design = schedlab.load(CASES / "cp1251.yaml")
    assert "cp1252" in caplog.text
    assert any("cp1252" in note for note in schedlab.export(design, "mlagents", into=CASES / "cp1251.yaml").notes)
    assert sentences(import_bytes((CASES / "cp1251.yaml").read_text("cp1251").encode(), "a.yaml").diagnostics) == ()


@pytest.mark.parametrize("name", ["cp1251.yaml", "never_updates.yaml"])
def test_a_logged_note_names_its_file_once(caplog, name):
    schedlab.load(CASES / name)
    assert {message.count(name) for message in caplog.messages} == {1}


def test_values_that_no_design_holds_give_a_message():
    with pytest.raises(InputError, match=r"line 5 \(LEARNING_RATE_END\).*more than a float holds"):
        import_file(CASES / "ga3c_overflow.py")


@pytest.mark.parametrize("escape", ["\x1b", "^[", ""])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("train.py", "import ray\n@[34mfrom@[39;49;00m ray.rllib.algorithms.ppo import PPOConfig\nc = PPOConfig()\n"),
        ("pasted text", "import ray\nconfig = @[32mPPOConfig@[0m().training(lr=0.1)\n"),
    ],
)
def test_a_terminals_colour_codes_are_named_as_the_cause(name, text, escape):
    with pytest.raises(InputError, match="line 2: It holds a terminal's colour codes"):
        import_bytes(text.replace("@", escape).encode(), name)


def test_a_script_may_print_colours_and_a_coloured_log_is_a_log():
    script = 'PPOConfig().training(lr=0.25)\nprint("\x1b[31mDone\x1b[0m")\n'
    assert import_bytes(script.encode(), "a.py").design.schedules["learning_rate"].values([0]) == [0.25]
    with pytest.raises(InputError, match="looks like a log"):
        import_bytes(b"\x1b[32m[INFO] A. Step: 10. Mean Reward: 0.5. Std of Reward: 0.1.\x1b[0m\n", "a.log")
