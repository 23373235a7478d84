import json

import numpy as np
import pytest
import yaml

from schedlab.checks.harness import check_origin
from schedlab.core.diagnostics import sentences
from schedlab.core.errors import ExportRefused, InputError
from schedlab.frameworks import ReadOptions, import_bytes, import_file
from tests.frameworks.designs import (
    CASES,
    CONFIGS,
    chain,
    changed,
    changed_lines,
    design,
    export,
    export_back,
    findings,
    read,
    schedule,
)

KNOTS = "[[0, 0.001], [100000, 0.0]]"
OLD = "enable_rl_module_and_learner: false, enable_env_runner_and_connector_v2: false"


def run(algorithm, keys):
    return f"run: {algorithm}\nconfig: {{env: CartPole-v1, {keys}}}\n"


def config(result):
    return yaml.safe_load(result.text)["config"]


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        (run("PPO", f"lr: {KNOTS}"), "learning_rate", [1e-3, 9.5e-4, 0]),
        (run("PPO", f"lr: 0.5, lr_schedule: {KNOTS}, {OLD}"), "learning_rate", [1e-3, 9.5e-4, 0]),
        (run("PPO", f"lr_schedule: [[5000, 0.1], [6000, 0.3]], {OLD}"), "learning_rate", [0.3, 0.1, 0.3]),
        (run("PPO", f"entropy_coeff: 0.1, entropy_coeff_schedule: 10000, {OLD}"), "entropy_coeff", [0.1, 0.05, 0]),
        (run("PPO", "gamma: 0.9"), "learning_rate", [5e-5] * 3),
        (run("DQN", "gamma: 0.9"), "epsilon", [1, 0.525, 0.05]),
        (
            run("DQN", f"exploration_config: {{warmup_timesteps: 4000, final_epsilon: 0}}, {OLD}"),
            "epsilon",
            [1, 0.9, 0],
        ),
        (run("DQN", "schedule_max_timesteps: 50000, exploration_fraction: 0.2"), "epsilon", [1, 0.51, 0.02]),
        (run("SAC", f"critic_lr: {KNOTS}"), "critic_lr", [1e-3, 9.5e-4, 0]),
        ('{"env": "X", "lr": [[0, 1e-05], [10000, 3e-05]]}', "learning_rate", [1e-5, 2e-5, 3e-5]),
    ],
)
def test_each_stack_s_keys_give_its_curve(text, name, expected):
    assert read(text).schedules[name].values([0, 5000, 10**6]) == pytest.approx(expected, rel=1e-12, abs=0)


def test_experiments_and_grids_are_variants():
    path = CONFIGS / "rllib_grid.yaml"
    first, second = import_file(path), import_file(path, ReadOptions(variant="2")).design
    assert len(first.variants) == 3 and "3 variants" in sentences(first.diagnostics)[0]
    assert first.design.schedules["learning_rate"].length == 50 * 1000
    assert second.schedules["learning_rate"].values([25_000]) == [5e-4]
    assert "epsilon" in import_file(path, ReadOptions(variant="dqn")).design.schedules
    assert (
        changed_lines(export_back(changed(second, "learning_rate", base=0.5)))[1]
        == "+        - [[0, 0.5], [50000, 0.0]]"
    )
    alone = yaml.safe_load(export(second, "rllib").text)
    assert (alone["run"], alone["config"]["env"], alone["config"]["lr"][0]) == ("PPO", "CartPole-v1", [0, 1e-3])
    with pytest.raises(InputError, match="fits 2 of its 3 variants"):
        import_file(path, ReadOptions(variant="ppo"))


def test_a_huge_grid_is_cut_at_the_limit():
    axes = ", ".join(f"k{n}: {{grid_search: [1, 2, 3, 4]}}" for n in range(40))
    assert len(import_bytes(run("PPO", f"env_config: {{{axes}}}").encode(), "grid.yaml").variants) == 1000


def test_too_many_knots_are_refused():
    with pytest.raises(InputError, match="limit of 5,000 knots"):
        read(run("PPO", f"lr: {[[step, 1] for step in range(5001)]}"))


def test_moving_one_knot_changes_one_line():
    imported = read((CONFIGS / "rllib.yaml").read_text())
    points = imported.schedules["learning_rate"].stack.points
    result = export_back(
        changed(imported, "learning_rate", stack={"piecewise": {"points": [points[0], (80_000, points[1][1])]}})
    )
    assert changed_lines(result) == ["-    - [100000, 1.0e-5]", "+    - [80000, 1.0e-5]"]


@pytest.mark.parametrize(
    ("algorithm", "old_stack", "keys"),
    [
        *[(name, False, {"lr", "entropy_coeff"}) for name in ("ppo", "appo", "impala")],
        *[(name, True, {"lr_schedule", "entropy_coeff_schedule"}) for name in ("ppo", "appo", "impala")],
        ("dqn", False, {"lr", "epsilon"}),
        ("dqn", True, {"lr_schedule", "exploration_config"}),
        ("sac", False, {"actor_lr", "critic_lr", "alpha_lr"}),
        ("sac", True, {"optimization"}),
    ],
)
def test_each_algorithm_and_stack_gets_its_own_keys(algorithm, old_stack, keys):
    wanted = design(entropy=schedule("cosine", 0.01), exploration=schedule("linear", 1))
    result = export(wanted, "rllib", algorithm=algorithm, old_stack=old_stack)
    assert {k for k, v in config(result).items() if isinstance(v, list | dict)} - {"replay_buffer_config"} == keys
    assert findings(result.text) == [] and len(result.left_out) == 1 + (algorithm == "sac")
    drawn = read(result.text).schedules["learning_rate"].values()
    assert drawn == pytest.approx(result.fidelity[0].values(np.arange(100_001.0)), abs=1e-15)


def test_ml_agents_epsilon_is_a_clip_range_and_never_exploration():
    imported = read((CONFIGS / "mlagents.yaml").read_text())
    assert config(export(imported, "rllib"))["clip_param"] == 0.25
    assert "epsilon" not in config(export(imported, "rllib", algorithm="dqn"))
    assert any("curriculum" in part for part in export(imported, "rllib").left_out)


@pytest.mark.parametrize(
    ("into", "last", "sentence"),
    [
        (None, 80_000, "train_batch_size_per_learner = 4,000 environment steps, from RLlib's default"),
        (run("PPO", "train_batch_size_per_learner: 100, num_learners: 3"), 6000, "100 × 3 = 300"),
        (run("PPO", "train_batch_size: 500"), 10_000, "train_batch_size = 500 environment steps, from your config"),
        (run("DQN", "rollout_fragment_length: 4, num_env_runners: 2"), 992 + 160, "992 before learning starts"),
    ],
)
def test_updates_become_environment_steps_by_the_batch_settings(into, last, sentence):
    result = export(chain(), "rllib", into)
    assert config(result)["lr"][-1][0] == last and sentence in " ".join(result.notes)


def test_a_batch_that_the_design_sets_is_written_with_a_minibatch_that_fits():
    written = config(export(chain(run={"steps_per_update": 100}), "rllib"))
    assert (written["train_batch_size_per_learner"], written["minibatch_size"]) == (100, 100)
    with pytest.raises(ExportRefused, match="episode_length"):
        export(design(schedule(clock="episodes")), "rllib")


def test_params_json_stays_json():
    result = export(design(), "rllib", '{\n  "env": "X",\n  "lr": 1e-05,\n  "train_batch_size": 200\n}')
    assert json.loads(result.text)["lr"][0] == [0, 0] and result.text.endswith('"train_batch_size": 200\n}')


def test_a_file_of_the_old_stack_gets_its_keys_and_says_so_to_today_s_rllib():
    written = config(export(design(), "rllib", run("PPO", "lr: 0.1, num_sgd_iter: 3")))
    assert written["lr"] == 0.1 and len(written["lr_schedule"]) > 2 and written["enable_rl_module_and_learner"] is False


@pytest.mark.parametrize(
    ("algorithm", "keys", "code"),
    [
        ("PPO", "lr: 3e-4", "yaml-number-is-string"),
        ("PPO", "lr: [[0, 0.1], [1e6, 0.0]]", "yaml-number-is-string"),
        ("DQN", "replay_buffer_config: {capacity: 5.0e6}", "yaml-number-is-string"),
        ("PPO", f"lr_schedule: {KNOTS}", "rllib-wrong-key"),
        ("PPO", f"lr: {KNOTS}, {OLD}", "rllib-wrong-key"),
        ("SAC", "lr: 0.001", "rllib-wrong-key"),
        ("PPO", "lr: [[0, 0.1], [90000, 0.0], [50000, 0.1]]", "rllib-bad-knots"),
        ("PPO", "lr: [[0, 0.1]]", "rllib-bad-knots"),
        ("PPO", "lr: [[10, 0.1], [90000, 0.0]]", "rllib-bad-knots"),
        ("PPO", "entropy_coef: 0.1", "unknown-key"),
        ("PPO", "num_envs_per_worker: 2, num_learners: 1", "rllib-wrong-key"),
        ("PPO", "lr: [[0, 0.1], [100, 0.0]]", "clock-mismatch"),
        ("PPO", "train_batch_size_per_learner: 64", "bad-value"),
        ("PPO", "train_batch_size: 1000, num_learners: 4, minibatch_size: 500", "bad-value"),
        ("IMPALA", "minibatch_size: 120", "bad-value"),
    ],
)
def test_a_mistake_is_found_and_its_fix_mends_it(algorithm, keys, code):
    imported = read(run(algorithm, keys))
    [finding] = check_origin(imported)
    assert finding.code == code and finding.severity != "info" and "line 2" in finding.place
    assert check_origin(finding.fix.apply(imported)) == []


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (run("DQN", "entropy_coeff: 0.1"), "rllib-wrong-key"),
        (run("PPO", "learning_rate: 0.1"), "rllib-wrong-key"),
        (run("PPO", "train_batch_size_per_learner: 500, num_sgd_iter: 3"), "rllib-wrong-key"),
        (run("PPO", "lr: [0, 0.1]"), "rllib-bad-knots"),
        (run("PPO", "lr: {grid_search: [0.1, 1e-4]}"), "yaml-number-is-string"),
        (run("PPO", "_torch_lr_scheduler_classes: [a]") + "restore: checkpoint", "resume-leap"),
    ],
)
def test_a_mistake_without_a_fix_is_found(text, code):
    assert code in [found for found, severity in findings(text) if severity != "info"]


@pytest.mark.parametrize(
    "text",
    [
        run("PPO", f"lr: {KNOTS}, num_workers: 2, lambda: 0.9, framework: torch, env_config: {{size: 1e3}}"),
        run("IMPALA", f"lr_schedule: {KNOTS}, epsilon: 0.1, {OLD}"),
        run("SAC", f"actor_lr: {KNOTS}, lr: null"),
        run("DQN", "lr: [[0, 0.1], [5000, 0.1], [5000, 0.01]], epsilon: [[0, 1.0], [100, 0.1]]"),
        '{"env": "X", "framework": "torch", "lr": 1e-05}',
    ],
)
def test_a_sound_config_is_quiet(text):
    assert findings(text) == []


def test_a_script_uses_torch_s_classes_only_where_rllib_can_run_them():
    assert "partial(torch.optim.lr_scheduler.ExponentialLR, gamma=0.3)" in export(chain(), "rllib-python").text
    for result in (
        export(chain(), "rllib-python", algorithm="sac"),
        export(chain(), "rllib-python", old_stack=True),
        export(changed(chain(), "learning_rate", clock="env_steps"), "rllib-python"),
    ):
        assert "partial" not in result.text and any("given as knots" in note for note in result.notes)


def test_a_script_keeps_the_other_settings_of_its_origin():
    assert '.update_from_dict({"gamma": 0.5})' in export(read(run("PPO", "gamma: 0.5")), "rllib-python").text


def test_a_stop_that_the_new_stack_never_reports_is_an_error_and_exports_replace_it():
    text = (CASES / "rllib_stop.yaml").read_text()
    imported, mended = read(text), text.replace("timesteps_total", "num_env_steps_sampled_lifetime")
    [finding] = check_origin(imported)
    assert finding.severity == "error" and "line 2" in finding.place and "never stops" in finding.message
    assert finding.fix.apply(imported).origin.text == export_back(imported).text == mended
    assert export(imported, "rllib").text == mended and "TOTAL_STEPS = 100_000" in export(imported, "rllib-python").text


def test_the_criterion_that_fires_first_is_the_length_and_none_cuts_an_export_short():
    stop = "stop: {timesteps_total: 10, num_env_steps_sampled_lifetime: 90000, training_iteration: 5}\n"
    imported = read(run("PPO", "lr: 0.1") + stop)
    assert imported.schedules["learning_rate"].length == 5 * 4000
    result = export_back(changed(imported, "learning_rate", length=100_000))
    assert yaml.safe_load(result.text)["stop"] == {"num_env_steps_sampled_lifetime": 100_000, "training_iteration": 25}


@pytest.mark.parametrize(
    ("keys", "steps"),
    [
        ("num_learners: 2", 4000),
        ("num_learners: 3, train_batch_size: 1000", 999),
        ("num_learners: 3, train_batch_size: 1000, train_batch_size_per_learner: 200", 600),
    ],
)
def test_learners_share_a_train_batch_unless_each_has_its_own(keys, steps):
    assert read(run("PPO", keys)).run.steps_per_update == steps
    assert config(export(chain(), "rllib", run("PPO", keys)))["lr"][-1][0] == 20 * steps


@pytest.mark.parametrize(
    ("keys", "is_said"),
    [
        (f"multiagent: {{policies: {{a: null, b: null}}}}, {OLD}", True),
        (f"policies: {{default_policy: [null, null, null, null]}}, {OLD}", False),
        ("policies: [a, b]", False),
    ],
)
def test_the_old_stack_s_agent_steps_are_told_on_the_way_in_and_out(keys, is_said):
    imported = import_bytes(run("PPO", keys).encode(), "config.yaml")
    for notes in (sentences(imported.diagnostics), export(chain(), "rllib", run("PPO", keys)).notes):
        assert any("how many agents" in note for note in notes) == is_said


@pytest.mark.parametrize(
    ("text", "name", "why"),
    [
        (run("SAC", OLD), "critic_lr", "plain numbers"),
        (run("PPO", "clip_param: 0.2"), "clip_param", "callback"),
        (run("DDPG", "actor_lr: 0.1"), "learning_rate", "one number"),
        (run("DQN", "exploration_fraction: 0.2"), "epsilon", "one line from 1"),
    ],
)
def test_a_setting_that_takes_no_knots_says_so(text, name, why):
    assert not any("cannot be written" in note for note in export_back(read(text)).notes)
    notes = export_back(changed(read(text), name, stack=schedule()["stack"])).notes
    assert any(note.startswith(f"{name} cannot be written") and why in note for note in notes)


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        (
            "learning_rate",
            "lr: [[0, 0], [1000, 3.0e-4], [9000, 0.00001]]",
            "lr: [[0, 0], [1000, 6.0e-4], [9000, 0.00002]]",
        ),
        ("learning_rate", "lr: [[0, 0.1], [9000, 0.1]]", "lr: [[0, 0.2], [9000, 0.2]]"),
        ("learning_rate", "lr_schedule: [[500, 0.1], [9000, 0]]", "lr_schedule: [[500, 0.2], [9000, 0]]"),
        (
            "entropy_coeff",
            "entropy_coeff: 0.1, entropy_coeff_schedule: 90",
            "entropy_coeff: 0.2, entropy_coeff_schedule: 90",
        ),
    ],
)
def test_a_new_base_changes_only_the_digits_that_it_must(name, before, after):
    imported = read(run("PPO", before))
    assert export_back(changed(imported, name, base=2 * imported.schedules[name].base)).text == run("PPO", after)


def bare(**keys):
    """A params.json, which does not name its algorithm."""
    return import_bytes(json.dumps({"env": "X", "batch_mode": "complete_episodes", **keys}).encode(), "params.json")


def starts(design):
    return {name: each.values([0])[0] for name, each in design.schedules.items()}


def test_an_actor_and_a_critic_without_a_temperature_are_not_taken_for_sac():
    imported = bare(actor_lr=1e-3, critic_lr=2e-3, twin_q=False, learning_starts=100)
    assert starts(imported.design) == {"learning_rate": 1e-3, "critic_lr": 2e-3}
    assert "SAC" not in " ".join(sentences(imported.diagnostics))
    assert [finding for finding in check_origin(imported.design) if finding.severity != "info"] == []
    result = export(design(schedule("linear")), "rllib", imported.design.origin.text)
    assert "alpha_lr" not in result.text and isinstance(json.loads(result.text)["actor_lr"], float)


@pytest.mark.parametrize(
    ("keys", "algorithm"),
    [
        ({"actor_lr": 0.1, "initial_alpha": 1}, "SAC"),
        ({"actor_lr": 0.1, "num_env_runners": 2}, "SAC"),
        ({"actor_lr": [[0, 0.1], [9000, 0]]}, "SAC"),
        ({"actor_lr": 0.1, "initial_alpha": 1, "bc_iters": 5}, "CQL"),
        ({"lr": 0.1, "double_q": True, "mixer": "qmix"}, "QMIX"),
        ({"exploration_config": {"type": "EpsilonGreedy"}}, "DQN"),
        ({"exploration_config": {"final_epsilon": 0.1}}, "DQN"),
        ({"lr": 0.1, "epsilon": [[0, 1], [9000, 0]]}, "DQN"),
        ({"exploration_config": {"type": "EpsilonGreedy"}, "clip_param": 0.2}, "PPO"),
    ],
)
def test_the_keys_tell_the_algorithm(keys, algorithm):
    assert f"The file names no algorithm. By its keys it is {algorithm}." in sentences(bare(**keys).diagnostics)


@pytest.mark.parametrize("old", [{}, {"learning_starts": 100}])
def test_an_epsilon_greedy_config_is_drawn_with_its_own_epsilon(old):
    greedy = {"type": "EpsilonGreedy", "final_epsilon": 0.2, "epsilon_timesteps": 400}
    imported = bare(exploration_config=greedy, **old).design
    assert imported.schedules["epsilon"].values([0, 100, 400]) == pytest.approx([1, 0.8, 0.2])
    assert export_back(imported).text == imported.origin.text


def test_what_may_be_ape_x_is_said_to_be_and_its_workers_have_no_schedule():
    keys = {"double_q": True, "num_workers": 8, "exploration_fraction": 0.1}
    assert "Ape-X" in " ".join(sentences(bare(**keys).diagnostics))
    assert list(bare(**keys, per_worker_exploration=True).design.schedules) == ["learning_rate"]


@pytest.mark.parametrize("more", ["", ", learning_starts: 256", f", actor_lr: 0.5, {OLD}"])
def test_the_rates_under_optimization_are_those_of_sac_s_relatives_too(more):
    imported = read(run("CQL", f"optimization: {{actor_learning_rate: 0.1, entropy_learning_rate: 0.3}}{more}"))
    assert starts(imported) == {"learning_rate": 0.1, "alpha_lr": 0.3}
    written = config(export_back(changed(imported, "learning_rate", base=0.2)))
    assert written["optimization"] == {"actor_learning_rate": 0.2, "entropy_learning_rate": 0.3}


def test_on_the_new_stack_sac_s_relatives_take_knots():
    imported = read(run("CQL", "actor_lr: 0.1, alpha_lr: 0.3, optimization: {actor_learning_rate: 0.5}"))
    assert starts(imported) == {"learning_rate": 0.1, "alpha_lr": 0.3}
    wanted = changed(imported, "learning_rate", stack={"linear": {"end": 0, "length": 9000}})
    assert config(export_back(wanted))["actor_lr"] == [[0, 0.1], [9000, 0]]


@pytest.mark.parametrize(
    ("text", "rate", "words"),
    [
        ("run: PPO\nconfig: {sgd_stepsize: 0.25}", 0.25, "learning_rate is PPO's sgd_stepsize"),
        ("run: ARS\nconfig: {sgd_stepsize: 0.25, lr: 0.5}", 0.25, "also sets 'lr'"),
        ("run: ES\nconfig: {stepsize: 0.25}", 0.25, "learning_rate is ES's stepsize"),
        ("run: PPO\nconfig: {sgd_stepsize: 0.25, lr: 0.5}", 0.5, "also sets 'sgd_stepsize'"),
        ("run: MAML\nconfig: {inner_lr: 0.25, lr: 0.5}", 0.5, "also sets 'inner_lr'"),
        (
            "run: PPO\nconfig: {lr: 0.5, multiagent: {policies: {a: [null, null, null, {lr: 0.25}]}}}",
            0.5,
            "not the 'lr' of the policy 'a'",
        ),
        ("run: PPO\nscheduler: {hyperparam_mutations: {lr: [0.1]}}\nconfig: {lr: 0.5}", 0.5, "changes 'lr'"),
    ],
)
def test_each_rate_is_drawn_or_named_in_a_note(text, rate, words):
    imported = import_bytes(text.encode(), "config.yaml")
    assert imported.design.schedules["learning_rate"].values([0]) == [rate]
    assert words in " ".join(sentences(imported.diagnostics))
    assert export_back(imported.design).text == text
    for to in ("rllib", "rllib-python") if "PPO" in text else ("rllib",):
        again = read(export(changed(imported.design, "learning_rate", base=0.125), to).text, "exported")
        assert again.schedules["learning_rate"].values([0]) == [0.125]
