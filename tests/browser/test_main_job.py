"""The main job from end to end, as a newcomer does it."""

import csv
import re

import pytest
import yaml

from tests.frameworks.designs import RUNS

RUN = RUNS / "one_parameter"


def test_stack_plot_simulate_and_export(app):
    app.pick("Edit linear", "Remove")
    app.pick("Edit cosine", "Remove")
    app.type("Base value", "0.03")
    app.type("Run length", "20")
    assert app.curves()["learning_rate"][1] == [0.03] * 21
    app.pick("Add a stage", "ConstantLR")
    app.type("factor", "0.1")
    app.type("total_iters", "10")
    app.pick("Add a stage", "ExponentialLR")
    app.type("gamma", "0.3")
    chain = [0.003 * 0.3**n for n in range(10)] + [0.03 * 0.3**n for n in range(10, 21)]
    assert app.curves()["learning_rate"][1] == pytest.approx(chain, rel=1e-9, abs=0)

    app.open(RUN / "configuration.yaml")
    app.open(RUN / "episodes.csv")
    with open(RUN / "lesson_changes.csv", newline="") as file:
        true = [int(row["step"]) for row in csv.DictReader(file)]
    shown = [int(re.sub(r"\D", "", row[2])) for row in app.table("Lesson changes")]
    assert shown == pytest.approx(true, abs=150)

    app.go("Export")
    assert app.download("Download") == (RUN / "configuration.yaml").read_bytes()
    app.choose("Export to", "RLlib YAML")
    knots = yaml.safe_load(app.download("Download"))["config"]["lr"]
    assert knots == [[0, 3e-4], [30_000, pytest.approx(1e-10)]]


def test_a_warm_up_goes_into_an_rllib_config(app, tmp_path):
    text = (
        "run: PPO\nstop: {num_env_steps_sampled_lifetime: 1000000}\nconfig:\n  env: CartPole-v1\n  lr: 0.0003  # mine\n"
    )
    (config := tmp_path / "ppo.yaml").write_text(text)
    app.open(config)
    app.pick("Add a stage", "Warm-up at the start")
    app.go("Export")
    changed = app.download("Download").decode()
    assert "# mine" in changed and yaml.safe_load(changed)["config"]["lr"][:2] == [[0, 0], [50_000, 3e-4]]
