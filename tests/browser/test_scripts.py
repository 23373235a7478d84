"""A project in the app: what its curve assumes, and the way back into its files."""

import pytest
from playwright.sync_api import expect

from tests.cli.test_pointing import PROJECT, SCHEDULE
from tests.frameworks.torch.project import FILES, TRAIN, rate, write
from tests.mistakes import MISTAKES

pytestmark = pytest.mark.hosts


def open_folder(app, folder):
    app.click("Open")
    app.upload(folder, index=1)


def test_assumptions_can_be_changed_at_any_time(app, tmp_path):
    open_folder(app, write(tmp_path / "repo"))
    app.sees("config.json, line 1")
    assert app.drawn()[50] == pytest.approx(rate(50))
    app.type("config.warmup", "200")
    app.reload()
    app.type("Command line", "python train.py --lr 1e-3")
    assert app.drawn()[50] == pytest.approx(rate(50, 1e-3, warmup=200))
    app.type("Command line", "--rate 1")
    app.sees("--rate")
    app.click("Undo")
    expect(app.box("args.lr")).to_have_value("0.0003")
    app.type("config.warmup", "")
    assert app.drawn()[50] == pytest.approx(rate(50))


def test_an_edit_outlasts_another_assumption_and_returns_as_a_patch(app, tmp_path):
    open_folder(app, write(tmp_path / "repo"))
    app.type("Base value", "1e-3")
    app.type("args.steps", "800")
    assert app.drawn()[400] == pytest.approx(rate(400, 1e-3, 800))
    app.go("Export")
    assert app.download("Download").decode() == TRAIN.replace("3e-4", "0.001").replace("1000", "800")


def test_another_entry_point_after_a_reload(app, tmp_path):
    open_folder(app, write(tmp_path / "repo", FILES | {"finetune.py": TRAIN.replace("3e-4", "1e-5")}))
    app.reload()
    app.choose("Entry point", "finetune.py")
    assert app.drawn()[100] == pytest.approx(1e-5)


def test_a_script_without_its_config_says_which_file_is_missing(app):
    app.paste(TRAIN.replace("from lib.schedule import rate_at", FILES["lib/schedule.py"]))
    app.sees("The file config.json is not here.")
    app.type("config['warmup']", "100")
    assert app.drawn()[50] == pytest.approx(rate(50))


def test_a_script_is_told_by_its_phases_and_mended_in_its_own_terms(app):
    app.paste(MISTAKES["epochs stepped by batch"].text)
    app.sees("A cosine from 0.01 to 0 by step 12, then a climb back")
    app.click("Set T_max to epochs * len(loader)")
    app.sees("A cosine from 0.01 to 0.")
    app.go("Export")
    assert "T_max=epochs * len(loader)" in app.download("Download").decode()


def test_a_refused_project_offers_its_functions(app, tmp_path):
    open_folder(app, write(tmp_path / "repo", PROJECT))
    app.sees("cannot follow all of")
    app.click("lib/rates.py:get_lr")
    app.type("The run's length in steps", "110")
    assert app.drawn()[60] == pytest.approx(0.005)
    app.reload()
    app.type("Base value", "0.05")
    app.go("Export")
    assert app.download("Download").decode() == SCHEDULE.replace("0.01", "0.05")
    app.go("Design")
    app.choose("Function", "lib/unused.py:step_lr")
    app.sees("To read lib/unused.py:step_lr, schedlab needs")


def test_an_edit_that_no_file_holds_is_not_called_exact(app, tmp_path):
    library = "def get_lr(step, peak, warmup):\n    return peak * min(step / warmup, 1)\n"
    open_folder(app, write(tmp_path / "repo", {**PROJECT, "lib/rates.py": library}))
    app.click("lib/rates.py:get_lr")
    app.box("peak").fill("0.1")
    app.box("warmup").fill("10")
    app.type("The run's length in steps", "100")
    app.type("Base value", "0.002")
    app.sees("peak = 0.002")
    app.go("Export")
    app.sees("Values are not in the file")
    app.sees("you have to pass them")
    assert "Run it with" not in app.page.inner_text("body")
