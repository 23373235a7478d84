"""An RLlib script is drawn as it runs with its own defaults, and those can be changed."""

import random
import re

import pytest
import yaml

from schedlab.checks.harness import check_origin
from schedlab.core.diagnostics import sentences
from schedlab.core.errors import InputError
from schedlab.design import file as design_file
from schedlab.frameworks import ReadOptions, import_bytes, import_file
from schedlab.frameworks.importing import import_origin
from schedlab.frameworks.source import NeedsValues
from tests.frameworks.designs import export
from tests.frameworks.rllib_scripts import CONFIG_SCRIPTS

HEAD = "from ray import tune\nfrom ray.rllib.algorithms.ppo import PPO, PPOConfig\n"
CONFIG = "config = PPOConfig().training(lr=[[0, 1e-3], [10_000, 0.0]], train_batch_size_per_learner=500)\n"
BUILT = CONFIG + "algo = config.build()\n"
FLAGS = """parser = argparse.ArgumentParser()
parser.add_argument("--lr", type=float, default=0.004)
parser.add_argument("--iters", type=int, default=10)
parser.add_argument("--batch", type=int, default=500)
parser.add_argument("--gamma", type=float, default=0.9)
args = parser.parse_args()
config = PPOConfig().training(lr=[[0, args.lr], [4000, 0]], gamma=args.gamma, train_batch_size_per_learner=args.batch)
algo = config.build()
for _ in range(args.iters):
    algo.train()
"""
EXAMPLE = """from ray.rllib.examples.utils import add_rllib_example_script_args, run_rllib_example_script_experiment
from ray.tune.registry import get_trainable_cls
parser = add_rllib_example_script_args(default_iters=7)
parser.add_argument("--lr", type=float, default=0.01)
args = parser.parse_args()
config = get_trainable_cls(args.algo).get_default_config().training(lr=args.lr, train_batch_size_per_learner=500)
run_rllib_example_script_experiment(config, args)
"""
OWN_SCHEDULER = """class Inverse(torch.optim.lr_scheduler.LRScheduler):
    def get_lr(self):
        return [base / (1 + self.last_epoch) for base in self.base_lrs]
PPOConfig().training(lr=0.1).experimental(_torch_lr_scheduler_classes=[Inverse])
"""


def imported(code, **options):
    return import_bytes((HEAD + code).encode(), "train.py", ReadOptions(**options))


def rate(result):
    schedule = result.design.schedules["learning_rate"]
    return pytest.approx(schedule.values([0])[0]), schedule.length


def assumed(result):
    return {each.name: (each.value, each.file, each.line) for each in result.design.origin.assumptions}


def test_the_defaults_behind_the_curve_are_assumed_and_shown():
    result = imported(FLAGS)
    assert rate(result) == (0.004, 10 * 500)
    assert assumed(result) == {
        "args.lr": ("0.004", "train.py", 4),
        "args.iters": ("10", "train.py", 5),
        "args.batch": ("500", "train.py", 6),
    }
    with pytest.raises(NeedsValues, match=r"args\.lr \(default 0\.004\)"):
        imported(FLAGS, assume=False)


@pytest.mark.parametrize(
    "options",
    [{"arguments": "python train.py --lr 0.5 --iters 3"}, {"values": {"args.lr": "0.5", "iters": "3"}}],
)
def test_what_is_given_replaces_a_default_and_is_kept(options):
    result = imported(FLAGS, **options)
    assert rate(result) == (0.5, 3 * 500)
    origin = design_file.loads(design_file.dumps(result.design, with_source=True)).origin
    assert import_origin(origin, ReadOptions.of(origin)) == result


def test_checks_and_exports_see_the_values_that_were_given():
    assert check_origin(imported(FLAGS).design) == []
    [finding] = check_origin(imported(FLAGS, arguments="--batch 64").design)
    assert "minibatch_size, 128" in finding.message
    written = export(imported(FLAGS, arguments="--gamma 0.5").design, "rllib").text
    assert yaml.safe_load(written)["config"]["gamma"] == 0.5


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("LR = 0.25\nPPOConfig().training(lr=LR)", "LR"),
        ("@dataclass\nclass Args:\n    lr: float = 0.25\nPPOConfig().training(lr=Args().lr)", "Args.lr"),
        ("def make(lr=0.25):\n    return PPOConfig().training(lr=lr)", "lr"),
    ],
)
def test_other_defaults_are_assumed_too(code, name):
    assert rate(imported(code))[0] == 0.25 and list(assumed(imported(code))) == [name]
    assert rate(imported(code, values={name: "0.5"}))[0] == 0.5


def test_a_project_s_modules_and_files_are_followed_and_kept(tmp_path):
    files = {
        "train.py": "from setup import make\nalgo = make().build()",
        "setup.py": HEAD + "def make():\n    own = yaml.safe_load(open('ppo.yaml'))\n"
        "    return PPOConfig().training(lr=own['lr'], entropy_coef=0.1)",
        "ppo.yaml": "seed: 1\nlr: 0.25\n",
        "ray/__init__.py": "",
        "ray/rllib/algorithms/ppo.py": "class PPOConfig:\n    pass\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    result = import_file(tmp_path / "train.py")
    assert rate(result)[0] == 0.25 and assumed(result) == {"ppo.lr": ("0.25", "ppo.yaml", 2)}
    assert [finding.place for finding in check_origin(result.design)] == ["setup.py, line 5 (entropy_coef)"]
    origin = result.design.origin
    assert import_origin(origin, ReadOptions.of(origin)).design == result.design


def test_a_variant_is_read_again_as_itself():
    result = imported("LR = 0.1\ntune.run('PPO', config={'lr': tune.grid_search([LR, 2 * LR])})", variant="2")
    origin = result.design.origin
    assert rate(result)[0] == 0.2 and import_origin(origin, ReadOptions.of(origin)).design == result.design


@pytest.mark.parametrize(
    ("arguments", "length"),
    [("", 7 * 500), ("--stop-timesteps 900", 900), ("--num-learners 2", 7 * 2 * 500), ("--algo APPO", 100_000)],
)
def test_the_flags_of_rllib_s_examples_are_known(arguments, length):
    assert rate(imported(EXAMPLE, arguments=arguments)) == (0.01, length)


def test_a_rate_that_is_none_by_default_is_asked_for():
    with pytest.raises(NeedsValues, match=r"args\.lr"):
        imported(FLAGS.replace(", default=0.004", "").replace("[[0, args.lr], [4000, 0]]", "args.lr"))


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("from settings import LR as RATE\nPPOConfig().training(lr=RATE)", "RATE"),
        ("PPOConfig().training(lr=tune.uniform(0.1, 0.2))", "tune.uniform(0.1, 0.2)"),
    ],
)
def test_an_imported_value_is_given_by_the_script_s_name_for_it(code, name):
    result = imported(code, values={name: "0.5"})
    assert rate(result)[0] == 0.5 and "nothing needed" not in " ".join(sentences(result.diagnostics))


def test_a_mistake_that_may_be_a_placeholder_s_is_no_error():
    code = "PPOConfig().training(train_batch_size_per_learner=500, minibatch_size=len(levels))"
    [finding] = check_origin(imported(code).design)
    assert finding.severity == "warning" and "placeholder len(levels)" in finding.message


@pytest.mark.parametrize(
    ("code", "length"),
    [
        ("done = 0\nwhile done < 7:\n    algo.train()\n    done += 1", 7 * 500),
        ("for number in range(8):\n    if number % 2:\n        algo.train()", 4 * 500),
        (
            "def once():\n    return algo.train()\ndef main(limit):\n    steps = 0\n    while steps < limit:\n"
            "        steps = once()['num_env_steps_sampled_lifetime']\nmain(7000)",
            7000,
        ),
        ("for _ in range(3):\n    if algo.train()['reward'] > 5:\n        break", 10_000),
    ],
)
def test_the_calls_of_train_are_counted(code, length):
    assert rate(imported(BUILT + code))[1] == length


def test_an_algorithm_class_of_the_script_s_own_trains_as_its_base():
    code = "class Mine(PPO):\n    pass\nalgo = Mine(config=config)\nfor _ in range(3):\n    algo.train()"
    assert rate(imported(CONFIG + code))[1] == 3 * 500


@pytest.mark.parametrize(
    "code",
    [
        "PPOConfig().training(lr=[[100 * n, 0.5 / (n + 1)] for n in range(50)])",
        "config = PPOConfig()\nif 'lr' in config and isinstance(config, PPOConfig):\n    config['lr'] = 0.5",
        "from base import config\nconfig.training(lr=0.1)\nconfig.lr = 0.5\ntune.run('PPO', config=config)",
        "class Mine(PPOConfig):\n    def training(self, scale=1, lr=None):\n"
        "        return super().training(lr=scale * lr)\nMine().training(lr=0.25, scale=2).build()",
        "config = PPOConfig().training(lr=0.5)\nfor key, value in others.items():\n    config[key] = value",
    ],
)
def test_the_rate_is_the_one_that_python_would_leave(code):
    assert rate(imported(code))[0] == 0.5


@pytest.mark.parametrize(
    "code",
    [
        "{'ppo': PPOConfig, 'dqn': DQNConfig}[args.kind]().training(lr=0.1)",
        "tune.run('PPO', config={'lr': 0.1} if args.kind else {'lr': 0.2})",
    ],
)
def test_what_picks_the_config_is_asked_for(code):
    with pytest.raises(NeedsValues, match=r"args\.kind"):
        imported(code)


def test_a_rate_that_is_set_on_a_built_algorithm_is_noted():
    code = BUILT + "for n in range(6):\n    algo.train()\n    algo.get_policy().optimizer().param_groups[0]['lr'] = n"
    assert any("line 7: This sets 'lr'" in message for message in sentences(imported(code).diagnostics))
    assert not any("sets 'lr'" in message for message in sentences(imported(code.removesuffix(" = n")).diagnostics))


def test_a_scheduler_class_of_the_script_s_own_is_followed():
    schedule = imported(OWN_SCHEDULER, length=4).design.schedules["learning_rate"]
    assert schedule.values([0, 1, 2, 3]) == pytest.approx([0.1, 0.1 / 2, 0.1 / 3, 0.1 / 4])
    with pytest.raises(InputError, match="line 6: schedlab cannot tell which torch schedulers"):
        imported(OWN_SCHEDULER.replace("[Inverse]", "[Unseen]"))


def test_a_mutated_script_is_read_or_refused():
    chance, outcomes = random.Random(0), set()
    for _ in range(150):
        code = chance.choice([FLAGS, EXAMPLE, OWN_SCHEDULER, *CONFIG_SCRIPTS.values()])
        word = chance.choice(list(re.finditer(r"[\w.]+", code)))
        other = chance.choice([*re.findall(r"\w+", code), "None", "[]", "{}", "-1", "1e999", "'a'"])
        try:
            check_origin(imported(code[: word.start()] + other + code[word.end() :]).design)
            outcomes.add("read")
        except InputError:
            outcomes.add("refused")
    assert outcomes == {"read", "refused"}
