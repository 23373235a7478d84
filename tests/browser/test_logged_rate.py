"""A run's learning rate over its plan, in the editor."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.planned_runs import OPEN_PLAN, PLAN, rate, table


def write_run(folder, plan, log):
    folder.mkdir()
    (folder / "train.py").write_text(plan)
    (folder / "log.csv").write_text(log)
    return folder


@pytest.mark.parametrize("is_zipped", [False, True])
def test_a_folder_with_both_shows_the_rows_and_the_cause(app, tmp_path, is_zipped):
    folder = write_run(tmp_path / "run", PLAN, table(lambda step: rate(4 * step)))
    app.click("Open a run")
    if is_zipped:
        app.upload(shutil.make_archive(tmp_path / "zipped", "zip", folder))
    else:
        app.upload(folder, index=1)
    app.sees("4 times an update, which is your ACCUM")
    app.reload()
    assert app.drawn("logged")[5] == pytest.approx(rate(20))
    assert app.drawn("plan, stepped too often")[5] == pytest.approx(rate(20))
    assert app.drawn()[5] == pytest.approx(rate(5))


@pytest.mark.parametrize("order", [("train.py", "log.csv"), ("log.csv", "train.py")])
def test_the_two_are_opened_in_either_order_and_the_fix_makes_them_agree(app, tmp_path, order):
    folder = write_run(tmp_path / "run", PLAN, table(lambda step: rate(step, 0.04)))
    for name in order:
        app.open(folder / name)
    app.sees("Its peak is 0.04")
    app.click("Set the base to the run's 0.04")
    app.sees("The run follows the plan")
    app.go("Export")
    assert app.download("Download").decode() == PLAN.replace("lr=0.01", "lr=0.04")


def test_a_log_with_a_loss_keeps_the_open_plan_and_fills_its_placeholder(app, tmp_path):
    rows = "".join(f"{step},{rate(step)!r},{2 + 9 / (step + 5)}\n" for step in range(400))
    folder = write_run(tmp_path / "run", OPEN_PLAN, f"step,lr,loss\n{rows}")
    app.open(folder / "train.py")
    app.open(folder / "log.csv")
    app.click("Take the log's values")
    expect(app.box("len(loader)")).to_have_value("80")
    assert app.drawn()[200] == pytest.approx(rate(200))
