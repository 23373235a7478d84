import json
import sys

import pytest

from harness.curricula import REACH, REACH_CHANGES
from schedlab.cli import main
from schedlab.frameworks import open_design
from tests.logs.reading import CASES

CONFIG = REACH / "configuration.yaml"


@pytest.fixture
def run(monkeypatch, capsys):
    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["schedlab", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return call


def test_trace_prints_csv_and_says_what_it_took(run):
    code, out, err = run("trace", REACH / "console.log")
    assert code == 0 and out.startswith("step,reward,") and out.splitlines()[1].startswith("1000,0.463,")
    assert "30 summaries of Reach" in err


def test_simulate_prints_json(run):
    code, out, _ = run("simulate", CONFIG, "--trace", REACH / "episodes.csv", "--json", "--draws", 9)
    changes = json.loads(out)["changes"]
    assert code == 0 and [(c["parameter"], c["lesson"], c["probability"]) for c in changes] == [
        ("distance", n, 1) for n in (1, 2, 3)
    ]
    assert [change["step"] for change in changes] == pytest.approx(REACH_CHANGES, abs=150)


def test_a_lesson_that_is_never_entered_is_null_and_explained(run, tmp_path):
    (config := tmp_path / "config.yaml").write_text(CONFIG.read_text().replace("threshold: 0.82", "threshold: 0.99"))
    _, out, err = run("simulate", config, "--trace", REACH, "--json", "--draws", 9)
    assert [json.loads(out)["changes"][2][key] for key in ("step", "low", "high", "probability")] == [
        None,
        None,
        None,
        0,
    ]
    assert "short of the threshold of 0.99" in err


def test_a_table_with_no_rewards_exits_2(run, tmp_path):
    (log := tmp_path / "loss.csv").write_text("step,loss\n1,0.5\n")
    code, out, err = run("simulate", CONFIG, "--trace", log)
    assert (code, out) == (2, "") and "loss.csv: No column holds rewards" in err and "--reward" in err


def test_tune_writes_the_thresholds_that_it_prints(run, tmp_path):
    code, out, _ = run(
        "tune", CONFIG, "--trace", REACH, "--starts", "3000,20%,40%", "--json", "-o", tmp_path / "d.yaml"
    )
    result = json.loads(out)
    assert code == 0 and [c["step"] for c in result["changes"]] == pytest.approx([3000, 6000, 12_000], abs=900)
    assert [c.threshold for c in open_design(tmp_path / "d.yaml").curriculum.criteria["distance"]] == result[
        "thresholds"
    ]


def test_trace_prints_a_rate_and_a_loss_where_there_are_no_rewards(run):
    code, out, err = run("trace", CASES / "trainer_state.json")
    assert (code, out) == (0, "step,learning_rate,loss\n10,0.002,2.0\n20,0.001,1.5\n30,0.0,1.2\n")
    assert "a learning rate and a loss" in err


@pytest.mark.parametrize("command", ["simulate", "tune"])
def test_a_readers_note_is_told_once_and_is_in_the_json(run, tmp_path, command):
    (log := tmp_path / "console.log").write_text((REACH / "console.log").read_text() + "[INFO] Reach. Step: 31")
    code, out, err = run(command, CONFIG, "--trace", log, "--json")
    assert code == 0 and err.count("Dropped 1 row cut short") == 1
    assert "Dropped 1 row cut short" in json.loads(out)["notes"][0]


def test_a_resumed_console_log_is_in_the_lesson_that_it_names(run):
    code, out, err = run("simulate", CASES / "group.yaml", "--trace", CASES / "resumed_console.log", "--at", 44_000)
    assert code == 0 and "At step 44,000, 'gap' is 2, in lesson 1 (Hard)" in out
    assert "begins at step 40,000 with 'gap' in lesson 1 (Hard)" in err


def test_a_zip_from_macos_names_the_configs_behaviors(run):
    code, out, err = run("simulate", CASES / "umlauts.yaml", "--trace", CASES / "nfd.zip", "--draws", 9)
    assert code == 0 and "'d' enters lesson 1 (B) at step" in out and "of J\u00e4ger, L\u00e4ufer" in err
