import json

import yaml

from tests.results_folders import climbing, config, level, write_run, write_stop


def test_the_json_has_the_documented_keys(run, tmp_path):
    write_run(tmp_path / "run", climbing(), config())
    code, out, _ = run("status run --json")
    found = json.loads(out)
    assert code == 0 and {"step": 20_000, "max_steps": 100_000}.items() <= found["behaviors"]["Jump"].items()
    [change] = found["parameters"]["wall"]["changes"]
    assert found["parameters"]["wall"]["lesson"] == 1
    assert {"lesson": 1, "after": 10_000, "by": 11_000}.items() <= change.items()


def test_a_running_job_takes_its_config_from_a_flag(run, tmp_path):
    write_run(tmp_path / "run", level())
    (tmp_path / "mine.yaml").write_text(config())
    assert b"--config" in run("status run")[1]
    assert b"0.3 short of the threshold of 0.9" in run("status run --config mine.yaml")[1]


def test_a_monitor_has_facts_and_no_lessons(run, tmp_path):
    (tmp_path / "monitor.csv").write_text('#{"t_start": 0}\nr,l,t\n1,100,1\n2,100,2\n6,100,3\n')
    assert run("status monitor.csv")[1].splitlines()[:2] == [
        b"the agent: step 300, at 100 steps a second.",
        b"  Reward 3.",
    ]


def test_watching_waits_for_the_folder_and_prints_each_growth_once(run, tmp_path, monkeypatch):
    path = tmp_path / "run" / "Jump" / "events.out.tfevents.1700000000.host.0"
    lasts = [3000, None, 5000]

    def train(seconds):
        if not lasts:
            raise KeyboardInterrupt
        if last := lasts.pop(0):
            path.unlink(missing_ok=True)
            write_run(tmp_path / "run", climbing(last))

    monkeypatch.setattr("schedlab.cli.status.time.sleep", train)
    code, out, err = run("status run --watch --json")
    assert code == 0 and err.count("waiting") == 1
    assert [json.loads(line)["behaviors"]["Jump"]["step"] for line in out.splitlines()] == [3000, 5000]


def test_tuning_from_now_ends_with_the_config_and_the_command(run, tmp_path):
    write_run(tmp_path / "run", level(), config())
    write_stop(tmp_path / "run", 50_000, 1)
    (tmp_path / "mine.yaml").write_text(config(max_steps=200_000))
    code, _, err = run("tune mine.yaml --trace run --from-now --avoid-leaps -o next.yaml")
    written = yaml.safe_load((tmp_path / "next.yaml").read_text())
    first, second, _ = written["environment_parameters"]["wall"]["curriculum"]
    assert code == 0 and "mlagents-learn next.yaml --run-id=run" in err and "--resume" in err
    assert first["completion_criteria"]["threshold"] == 0.5 and second["completion_criteria"]["threshold"] < 0.9
    assert abs(written["behaviors"]["Jump"]["hyperparameters"]["learning_rate"] - 2e-4) < 1e-7


def test_a_folder_with_only_a_config_holds_no_log(run, tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run" / "configuration.yaml").write_text(config())
    code, _, err = run("status run")
    assert code == 2 and "It holds no log" in err


def test_a_runs_folder_stands_for_its_config(run, tmp_path):
    write_run(tmp_path / "run", climbing(), config())
    assert run("curve run --at 50000")[1].splitlines()[1].startswith(b"50000,0.00015")
    assert json.loads(run("simulate run --trace run --json")[1])["changes"][0]["step"] == 11_000


def test_a_log_with_no_rewards_gives_its_loss(run, tmp_path):
    (tmp_path / "log.csv").write_text("step,lr,loss\n10,0.1,3.5\n20,0.05,2.25\n")
    assert b"Loss 2.25, learning rate 0.05." in run("status log.csv")[1]


def test_a_trainer_state_gives_its_max_steps(run, tmp_path):
    rows = [{"step": step, "loss": 2.0, "learning_rate": 0.1} for step in (10, 20)]
    (tmp_path / "trainer_state.json").write_text(json.dumps({"log_history": rows, "max_steps": 50}))
    assert b"step 20 of 50." in run("status trainer_state.json")[1]
