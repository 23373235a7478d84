"""`check`, `status`, `plot` and `report` with a plan and its log."""

import json
import subprocess
import sys

import pytest

from tests.planned_runs import OPEN_PLAN, PLAN, rate, table
from tests.results_folders import climbing, config, write_run


@pytest.fixture(autouse=True)
def files(run, tmp_path):
    (tmp_path / "train.py").write_text(PLAN)
    (tmp_path / "good.csv").write_text(table(rate))
    (tmp_path / "fast.csv").write_text(table(lambda step: rate(4 * step)))
    (tmp_path / "again.csv").write_text(table(lambda step: rate(step % 230)))


def test_the_json_has_the_step_the_cause_and_the_factor(run):
    code, out, _ = run("check train.py --trace fast.csv --json")
    [found] = json.loads(out)
    assert {"code": "log-differs", "step": 1, "cause": "stepped-too-often", "factor": 4}.items() <= found.items()
    assert (code, run("check train.py fast.csv --strict")[0]) == (0, 1)
    assert run("check train.py fast.csv --strict --ignore log-differs")[0] == 0


def test_a_run_that_agrees_is_told_so_and_one_without_a_rate_that_it_was_not_compared(run, tmp_path):
    code, out, err = run("check train.py --trace good.csv --strict")
    assert (code, out.strip()) == (0, b"No findings.") and "The run follows the plan" in err
    (tmp_path / "loss.csv").write_text("step,loss,eta\n" + "".join(f"{at},1,{rate(at)!r}\n" for at in range(400)))
    assert "not compared" in run("check train.py --trace loss.csv")[2]
    assert "The run follows the plan" in run("check train.py --trace loss.csv --rate eta")[2]


@pytest.mark.parametrize("words", ["again.csv", "--trace again.csv", "good.csv again.csv"])
def test_a_log_alone(run, words):
    assert [each["code"] for each in json.loads(run(f"check {words} --json")[1])] == ["log-restarts"]


def test_a_folder_with_only_a_log_and_arguments_in_the_wrong_order(run, tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run" / "log.csv").write_text(table(lambda step: rate(step % 230), range(0, 400, 10)))
    assert b"log-restarts" in run("check run")[1]
    assert "Give the script or the config first" in run("check good.csv --trace train.py")[2]


def test_nothing_to_check(run):
    code, _, err = run("check")
    assert code == 2 and "Give a file" in err


def test_status_takes_the_plan_from_a_flag_or_from_the_folder(run, tmp_path):
    [found] = json.loads(run("status fast.csv --config train.py --json")[1])["rates"]
    assert (found["verdict"], found["cause"], found["factor"]) == ("differs", "stepped-too-often", 4)
    (tmp_path / "run").mkdir()
    (tmp_path / "run" / "train.py").write_text(PLAN)
    (tmp_path / "run" / "log.csv").write_text(table(rate))
    code, out, err = run("status run --strict")
    assert code == 0 and b"The run follows the plan" in out and "'train.py'" in err
    assert [run(f"status {words} --strict")[0] for words in ("fast.csv --config train.py", "again.csv")] == [1, 1]


def test_a_watch_goes_on_while_the_run_agrees_and_exits_at_the_first_difference(tmp_path):
    log = tmp_path / "growing.csv"
    log.write_text(table(rate, range(100)))
    words = ["status", "growing.csv", "--config", "train.py", "--watch", "--strict", "--json", "--every", "0.1"]
    command = [sys.executable, "-m", "schedlab", *words]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as watch:
        try:
            assert json.loads(watch.stdout.readline())["rates"][0]["verdict"] == "agrees"
            with log.open("a") as file:
                file.write("".join(f"{step},{rate(step - 100)!r}\n" for step in range(100, 110)))
            [found] = json.loads(watch.stdout.readline())["rates"]
            assert (found["cause"], found["step"], watch.wait(60)) == ("restarted", 100, 1)
        finally:
            watch.kill()


def test_the_rate_is_found_beside_rewards_that_lie_in_another_format(run, tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run" / "monitor.csv").write_text('#{"t_start": 0}\nr,l,t\n1,100,1\n2,100,2\n6,100,3\n')
    (tmp_path / "run" / "rates.csv").write_text(table(lambda step: rate(4 * step)))
    assert b"4 times an update" in run("check train.py --trace run")[1]


def test_plot_draws_the_log_and_its_explanation_over_the_plan(run, tmp_path):
    code, out, err = run("plot train.py again.csv")
    assert code == 0 and out.splitlines()[-3:] == [b"a  train.py", b"b  logged", b"c  plan, restarted"]
    assert "starts again at step 230" in err
    assert run("plot train.py --trace again.csv --log -o both.svg")[0] == 0
    assert "starts again" in (tmp_path / "both.svg").read_text()
    assert "no plan to draw it over" in run("plot again.csv")[2]


def test_plot_draws_the_plan_at_the_length_that_the_log_implies(run, tmp_path):
    (tmp_path / "open.py").write_text(OPEN_PLAN)
    assert run("plot open.py good.csv")[1].splitlines()[-3].split()[-1] == b"400"


def test_the_report_has_the_rows_and_the_verdict(run, tmp_path):
    assert run("report train.py --trace fast.csv -o report.html")[0] == 0
    page = (tmp_path / "report.html").read_text()
    assert '"name":"logged"' in page and "which is your ACCUM" in page


def test_a_log_of_rewards_for_a_curriculum_needs_no_rate(run, tmp_path):
    write_run(tmp_path / "run", climbing(), config())
    (tmp_path / "rewards.csv").write_text("step,reward\n" + "".join(f"{at}000,{at / 50}\n" for at in range(1, 50)))
    assert "not compared" not in run("check run/configuration.yaml --trace rewards.csv")[2]
