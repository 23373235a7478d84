import pytest
import yaml

from schedlab.checks.harness import check, check_origin
from schedlab.core.diagnostics import sentences
from schedlab.core.errors import InputError
from schedlab.design import file as design_file
from schedlab.frameworks import ReadOptions, import_bytes, import_file
from schedlab.frameworks.source import NeedsValues
from tests.frameworks.designs import CASES, CHAIN_VALUES, chain, design, export, read, schedule
from tests.frameworks.rllib_scripts import CONFIG_SCRIPTS

HEAD = "from ray import tune\nfrom ray.rllib.algorithms.ppo import PPO, PPOConfig\n"
KNOTS = "[[0, 1e-3], [10_000, 0.0]]"
CONFIG = f"config = PPOConfig().training(lr={KNOTS}, train_batch_size_per_learner=500)\n"


def imported(code, length=None, variant=None, **values):
    return import_bytes((HEAD + code).encode(), "train.py", ReadOptions(values, length, variant))


def ends(design):
    return {name: pytest.approx(each.values([0, 10**7])) for name, each in design.schedules.items()}


def test_the_old_stack_s_knots_win_over_lr():
    script = import_file(CASES / "rllib_py_knots.py").design
    assert script.schedules["learning_rate"].values([0, 25_000, 50_000]) == pytest.approx([5e-4, 2.55e-4, 1e-5])
    assert check(script) == []


def test_every_scheduled_key_is_drawn_for_the_length_of_the_loop():
    script = import_file(CASES / "rllib_entropy.py").design
    assert ends(script) == {"learning_rate": [3e-4, 1e-5], "entropy_coeff": [0.01, 0], "clip_param": [0.2, 0.2]}
    assert script.schedules["entropy_coeff"].length == 250 * 4000 and script.run.steps_per_update == 4000


def test_each_algorithm_has_its_own_schedules():
    assert ends(read(CONFIG_SCRIPTS["dqn"], "a.py")) == {"learning_rate": [5e-4, 5e-4], "epsilon": [1, 0.1]}
    rates = {"learning_rate": [1e-4, 1e-5], "critic_lr": [1e-3, 1e-4], "alpha_lr": [1e-2, 1e-3]}
    assert ends(read(CONFIG_SCRIPTS["sac"], "a.py")) == rates


def test_the_old_stack_s_key_on_the_new_stack_is_an_error():
    [finding] = check(import_file(CASES / "rllib_py_lr_schedule.py").design)
    assert (finding.code, finding.severity) == ("rllib-wrong-key", "error")
    assert finding.place == "rllib_py_lr_schedule.py, line 2 (lr_schedule)"


@pytest.mark.parametrize(
    ("code", "rule", "line", "words"),
    [
        ("PPOConfig().training(\n    gamma=0.9,\n    lr=[[5, 0.1], [9000, 0]],\n)", "rllib-bad-knots", 5, "not at 0"),
        ("PPOConfig().training(entropy_coef=0.1)", "rllib-wrong-key", 3, "TypeError. Did you mean 'entropy_coeff'"),
        ("c = PPOConfig()\nc.entropy_coef = 0.1", "unknown-key", 4, "silently ignores"),
        ("(PPOConfig()\n.rollouts(batch_mode='complete_episodes'))", "rllib-wrong-key", 4, "env_runners()"),
        ("PPOConfig().training(train_batch_size_per_learner=64)", "bad-value", 3, "minibatch_size, 128"),
        (
            CONFIG + "tune.run('PPO', config=config,\nstop={'timesteps_total': args.n})",
            "rllib-wrong-key",
            5,
            "never stops",
        ),
    ],
)
def test_a_mistake_is_found_on_its_line(code, rule, line, words):
    [finding] = check_origin(imported(code).design)
    assert finding.code == rule and f"line {line} " in finding.place and words in finding.message
    assert finding.fix is None


@pytest.mark.parametrize(
    "code",
    [
        "PPOConfig().training(train_batch_size_per_learner=64, minibatch_size=args.size, num_sgd_iter=3)",
        f"PPOConfig().api_stack(args.new, args.new).training(lr_schedule={KNOTS})",
        f"PPOConfig().update_from_dict(load()).training(lr_schedule={KNOTS})",
        "MyConfig().training(lr=0.1, episodes_per_batch=10)",
        "PPOConfig().environment(Maze).callbacks(on_episode_end=print).rl_module(model_config={'a': '1e3'})",
    ],
)
def test_what_is_not_known_raises_no_false_alarm(code):
    assert check_origin(imported(code).design) == []


@pytest.mark.parametrize(
    ("code", "length"),
    [
        ("algo = config.build_algo()\nfor _ in range(3):\n    for _ in range(4):\n        algo.train()", 6000),
        ("algo = PPO(config=config)\nfor _ in range(7):\n    print(algo.train())", 3500),
        ("algo = config.build()\nwhile n < 900:\n    n = algo.train()['num_env_steps_sampled_lifetime']", 900),
        ("tune.run(PPO, config=config.to_dict(), stop={'training_iteration': 8})", 4000),
        (
            "run = tune.RunConfig(stop={'num_env_steps_sampled_lifetime': 1e5})\n"
            "tune.Tuner(config.algo_class, param_space=config, run_config=run).fit()",
            100_000,
        ),
        ("config.build().train()", 10_000),
    ],
)
def test_the_length_is_that_of_the_loop_or_of_the_stop(code, length):
    assert imported(CONFIG + code).design.schedules["learning_rate"].length == length


def test_a_mapping_given_to_tune_is_a_config_and_its_grid_gives_variants():
    code = "tune.run('DQN', config={'env': 'X', 'lr': tune.grid_search([0.1, 0.2])})"
    assert len(imported(code).variants) == 2
    assert ends(imported(code, variant="2").design) == {"learning_rate": [0.2, 0.2], "epsilon": [1, 0.05]}


def test_a_change_to_the_config_s_mapping_counts():
    code = CONFIG + "settings = config.to_dict()\nsettings['lr'] = 0.5\ntune.run('PPO', config=settings)"
    assert ends(imported(code).design) == {"learning_rate": [0.5, 0.5]}


@pytest.mark.parametrize(
    ("code", "name", "value", "rate"),
    [
        ("PPOConfig().training(lr=args.lr)", "args.lr", "0.5", 0.5),
        (CONFIG + "if args.multi_agent:\n    config.training(lr=0.5)", "args.multi_agent", "false", 1e-3),
        ("config = PPOConfig() if args.ppo else DQNConfig()\nconfig.training(gamma=0.9)", "args.ppo", "false", 5e-4),
        ("get_trainable_cls(args.run).get_default_config()", "args.run", "PPO", 5e-5),
    ],
)
def test_what_decides_the_rate_is_asked_for(code, name, value, rate):
    with pytest.raises(NeedsValues) as raised:
        imported(code)
    assert list(raised.value.names) == [name]
    answered = imported(code, **{name: value}).design
    assert answered.schedules["learning_rate"].values([0]) == pytest.approx([rate])
    assert check_origin(answered) == [] and export(answered, "rllib").faithful


@pytest.mark.parametrize(
    ("code", "words"),
    [
        (
            "config.training(entropy_coeff=args.entropy)",
            "entropy_coeff is not drawn. It needs a value for args.entropy",
        ),
        ("config.learners(num_learners=gpus)", "the steps of an update are not known"),
        ("config.update_from_dict(load())", "line 4: schedlab cannot tell further settings"),
        ("tweak(config)", "line 4: This hands the config to 'tweak'"),
        ("config.callbacks(Lessons)", "callbacks are not followed"),
        ("algo = config.build()\nfor _ in range(args.iters):\n    algo.train()", "when the run stops"),
        ("config.multi_agent(policies=POLICIES).api_stack(False, False)", "how many agents"),
    ],
)
def test_what_cannot_be_followed_is_said(code, words):
    assert any(words in message for message in sentences(imported(CONFIG + code).diagnostics))


def test_a_script_without_a_config_or_a_rate_names_that_cause():
    with pytest.raises(InputError, match="No RLlib config is built"):
        imported("print(PPO)")
    with pytest.raises(InputError, match=r"line 3.*cannot tell the learning rate"):
        imported("PPOConfig().training(lr=lambda step: 0.1)")


def test_a_snippet_needs_no_import_and_no_constructor():
    for start in ("PPOConfig()", "config"):
        rate = read(f"{start}.training(lr=[[0, 1e-3], [1_000, 0.0]])", "a.py").schedules["learning_rate"]
        assert (rate.clock, rate.length, rate.values([250])[0]) == ("env_steps", 1000, pytest.approx(7.5e-4))


def test_torch_schedulers_are_a_chain_beside_the_other_schedules():
    code = f"""
import functools, torch
config = PPOConfig().training(lr=0.03, entropy_coeff={KNOTS}, train_batch_size_per_learner=500).experimental(
    _torch_lr_scheduler_classes=[
        functools.partial(torch.optim.lr_scheduler.ConstantLR, factor=0.1, total_iters=10),
        lambda opt: torch.optim.lr_scheduler.ExponentialLR(opt, gamma=0.3),
    ])
"""
    assert [(each.name, each.kind) for each in imported(code).design.origin.assumptions] == [("length", "placeholder")]
    script = imported(code + "tune.run('PPO', config=config, stop={'training_iteration': 20})").design
    rate, entropy = script.schedules.values()
    assert rate.values() == pytest.approx(CHAIN_VALUES) and rate.resume.restores == "rllib"
    assert (entropy.clock, entropy.length, script.run.steps_per_update) == ("env_steps", 10_000, 500)
    assert imported(code, 20).design.schedules["learning_rate"] == rate


LESSONS = {"parameters": {"wind": [{"value": 1, "completion_criteria": {"threshold": 2}}, {"value": 2}]}}
FALLING = {"piecewise": {"points": [[0, 1], [30_000, 0.25]]}}


@pytest.mark.parametrize(
    ("wanted", "options"),
    [
        (design(schedule(FALLING), entropy_coeff=schedule(FALLING, 0.01), curriculum=LESSONS), {}),
        (design(schedule(FALLING), entropy_coeff=schedule(FALLING, 0.01)), {"algorithm": "appo", "old_stack": True}),
        (design(schedule(FALLING), epsilon=schedule(FALLING, 1)), {"algorithm": "dqn"}),
        (design(schedule(FALLING), critic_lr=schedule(FALLING, 0.01)), {}),
        (chain(run={"steps_per_update": 100}, entropy_coeff=schedule(FALLING, 0.01, 2000)), {}),
        (chain(run={"steps_per_update": 40}), {"algorithm": "dqn"}),
    ],
)
def test_an_exported_script_opens_as_its_design(wanted, options):
    again = read(export(wanted, "rllib-python", **options).text, "train.py")
    assert check_origin(again) == []
    for name, each in wanted.schedules.items():
        assert (again.schedules[name].clock, again.schedules[name].length) == (each.clock, each.length)
        assert again.schedules[name].values() == pytest.approx(each.values(), rel=1e-9, abs=0)
    assert read(export(again, "rllib-python").text, "train.py").schedules == again.schedules


def test_an_exported_grid_opens_as_its_designs():
    grid = {"chain": chain(), "line": design(schedule(FALLING))}
    text = export(grid["chain"], "rllib-python", grid=grid).text.encode()
    for number, wanted in enumerate(grid.values(), 1):
        again = import_bytes(text, "search.py", ReadOptions(variant=str(number))).design
        assert again.schedules["learning_rate"].values() == pytest.approx(wanted.schedules["learning_rate"].values())


def test_a_script_lends_its_plain_settings_to_an_export():
    code = f"DQNConfig().environment('Maze').training(lr={KNOTS}, gamma=0.5).callbacks(Mine)"
    result = export(imported(code).design, "rllib")
    run = yaml.safe_load(result.text)
    assert (run["run"], run["config"]) == ("DQN", {"env": "Maze", "lr": [[0, 1e-3], [10_000, 0]], "gamma": 0.5})
    assert "callbacks_class" in " ".join(result.left_out)


def test_a_design_that_was_stored_from_such_a_script_as_torch_s_still_works():
    script = imported(CONFIG).design
    stored = design_file.loads(
        design_file.dumps(script, with_source=True).replace("format: rllib_python", "format: torch")
    )
    assert stored.origin.format == "torch" and check(stored) == [] and export(stored, "rllib-python").faithful


SPEC = "{'run': RUN, 'env': 'Pong', 'stop': {'timesteps_total': 800}, 'config': {'lr_schedule': [[0, 0.4], [800, 0]]}}"


def with_run_experiments(code, run="'A3C'", **values):
    text = f"from ray.tune import Experiment, run_experiments\n{code.replace('SPEC', SPEC).replace('RUN', run)}\n"
    return import_bytes(text.encode(), "train.py", ReadOptions(values))


@pytest.mark.parametrize("run", ["'A3C'", "'PPO'", "'contrib/MADDPG'"])
@pytest.mark.parametrize(
    "code",
    [
        "run_experiments({'pong': SPEC})",
        "run_experiments({args.name: SPEC})",
        "run_experiments(experiments={f'pong-{seed}': SPEC})",
        "all = {}\nall['pong-%d' % seed] = SPEC\nrun_experiments(all)",
        "run_experiments([Experiment('pong', **SPEC)])",
    ],
)
def test_an_experiment_is_read_whatever_its_name_and_algorithm(code, run):
    rate = with_run_experiments(code, run).design.schedules["learning_rate"]
    assert (rate.length, rate.values([0, 200, 800])) == (800, pytest.approx([0.4, 0.3, 0]))


def test_experiments_with_computed_names_are_each_a_variant():
    code = (
        "all = {}\nfor lr in [0.1, 0.2]:\n    all[f'{lr}'] = {'run': 'A3C', 'config': {'lr': lr}}\nrun_experiments(all)"
    )
    assert len(with_run_experiments(code).variants) == 2


def test_an_experiment_may_start_from_its_algorithms_defaults():
    code = "c = get_agent_class('PPO')._default_config.copy()\nc['lr'] = 0.25\n"
    code += "run_experiments({tag: {'run': 'PPO', 'config': c}})"
    assert ends(with_run_experiments(code).design) == {"learning_rate": [0.25, 0.25]}


@pytest.mark.parametrize(
    ("code", "run", "cause"),
    [
        ("run_experiments({'a': SPEC})", "args.run", "does not state args.run"),
        ("run_experiments({'a': {'run': RUN, 'env': 'Pong'}})", "'A3C'", "does not know the defaults of 'A3C'"),
        ("run_experiments(yaml.safe_load(file))", "", "line 2: An experiment that is run here is not stated"),
    ],
)
def test_an_experiment_that_cannot_be_drawn_names_the_cause(code, run, cause):
    with pytest.raises(InputError, match=cause):
        with_run_experiments(code, run)


OLD = "tune.run('PPO', config={'lr': 0.25, 'num_sgd_iter': 3, 'multiagent': {'policies': %s}})"


@pytest.mark.parametrize(
    ("code", "words"),
    [
        (OLD % "{'a': (None, space, space, {}), 'b': (Mine, space, space, {'lr': 0.5})}", "'lr' of the policy 'b'"),
        (OLD % "{'b': PolicySpec(config={'lr_schedule': args.knots})}", "'lr_schedule' of the policy 'b'"),
        (OLD % "{'b': PolicySpec(None, None, None, PPOConfig.overrides(lr=0.5))}", "'lr' of the policy 'b'"),
        (OLD % "{name: make(name) for name in names}", "cannot tell the policies' own settings"),
        (
            "pbt = tune.schedulers.PopulationBasedTraining(hyperparam_mutations={'lr': [0.1], 'gamma': draw})\n"
            "tune.run('PPO', config={'lr': 0.25}, scheduler=pbt)",
            "changes 'lr' during the run",
        ),
        (
            "from ray.tune.schedulers.pb2 import PB2\n"
            "how = tune.TuneConfig(scheduler=PB2(hyperparam_bounds={'lr': [0.1, 1]}))\n"
            "tune.Tuner('PPO', param_space={'lr': 0.25}, tune_config=how).fit()",
            "changes 'lr' during the run",
        ),
        ("tune.run('PPO', config={'lr': 0.25}, scheduler=tune.schedulers.PB2(**settings))", "may change a rate"),
    ],
)
def test_a_rate_that_is_not_drawn_is_named(code, words):
    result = imported(code)
    assert ends(result.design) == {"learning_rate": [0.25, 0.25]}
    assert sum(words in message for message in sentences(result.diagnostics)) == 1
    assert export(result.design, "rllib").faithful


@pytest.mark.parametrize(
    "code",
    [
        OLD % "{'a': (Mine, space, space, {'gamma': 0.5}), 'b': PolicySpec()}",
        "tune.run('PPO', scheduler=tune.schedulers.PopulationBasedTraining(hyperparam_mutations={'gamma': [0.9]}))",
    ],
)
def test_what_leaves_the_curves_alone_gets_no_note(code):
    assert "not drawn" not in " ".join(sentences(imported(code).diagnostics))


def test_an_exported_script_says_that_its_curriculum_is_not_read_back():
    text = export(design(curriculum=LESSONS), "rllib-python").text
    again = import_bytes(text.encode(), "train.py")
    assert again.design.curriculum is None and "has a curriculum, which is not read back" in " ".join(
        sentences(again.diagnostics)
    )
