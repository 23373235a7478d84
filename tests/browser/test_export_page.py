import io
import json
import zipfile

import pytest
import yaml
from playwright.sync_api import expect

import schedlab
from tests.frameworks.designs import CASES, CHAIN_VALUES, CONFIGS


@pytest.fixture
def page(showing):
    return showing("chained", "export")


def test_export_starts_on_the_target_that_fits(page):
    chosen = page.box("Export to").locator("option:checked")
    expect(chosen).to_have_text("PyTorch")
    for config, target in {"rllib.yaml": "RLlib YAML", "mlagents.yaml": "ML-Agents"}.items():
        page.open(CONFIGS / config)
        expect(chosen).to_have_text(target)


def test_a_chain_downloads_for_both_trainers_and_the_plugin_is_offered(page):
    page.choose("Export to", "ML-Agents")
    page.sees("Not the designed curve")
    [behavior] = yaml.safe_load(page.download("Download"))["behaviors"].values()
    assert behavior["max_steps"] == 20 * behavior["hyperparameters"]["buffer_size"]
    plugin = zipfile.ZipFile(io.BytesIO(page.download("Get the plugin")))
    assert b"ppo_curves" in plugin.read("config.yaml") and "pyproject.toml" in plugin.namelist()
    page.choose("Export to", "RLlib YAML")
    page.box("Environment steps for each update").fill("500")
    knots = yaml.safe_load(page.download("Download"))["config"]["lr"]
    steps, values = page.curves()["what the trainer follows"]
    assert steps == [step for step, _ in knots] == list(range(0, 10_001, 500))
    assert values == pytest.approx(CHAIN_VALUES, rel=1e-9, abs=0)


def test_a_tolerance_trades_knots_for_error_and_a_wrong_one_is_named(page):
    page.choose("Export to", "RLlib YAML")
    page.type("Tolerance", "5 %")
    page.sees("within the tolerance of 5% of the peak")
    assert len(yaml.safe_load(page.download("Download"))["config"]["lr"]) < 10
    page.reload()
    page.sees("within the tolerance of 5% of the peak")
    page.type("Tolerance", "much")
    page.sees("is not a finite number")


def test_an_opened_config_gets_its_change_in_place(page):
    before = (CONFIGS / "rllib.yaml").read_bytes()
    page.open(CONFIGS / "rllib.yaml")
    page.sees("Nothing changes")
    assert page.download("Download") == before
    page.go("Design")
    page.type("Run length", "200k")
    page.sees("+  num_env_steps_sampled_lifetime: 200000")
    page.go("Export")
    assert page.download("Download") == before.replace(b"lifetime: 100000", b"lifetime: 200000")


def test_a_design_goes_into_an_uploaded_config_and_the_choice_stays(page):
    page.choose("Export to", "ML-Agents")
    page.press("Into my file")
    page.upload(CONFIGS / "mlagents_legacy.yaml")
    for leave in (lambda: (page.go("Design"), page.go("Export")), page.reload):
        leave()
        assert yaml.safe_load(page.download("Download"))["RunnerBrain"]["max_steps"] == 20 * 512
    page.press("Convert it to the current format")
    assert yaml.safe_load(page.download("Download"))["behaviors"]["RunnerBrain"]["max_steps"] == 20 * 512


def test_a_missing_figure_is_asked_for_on_the_page(page):
    page.choose("Export to", "GA3C")
    page.sees("Converting updates to episodes needs")
    page.type("Environment steps for each update", 1000)
    page.type("Environment steps in an episode", 100)
    assert b"EPISODES = 200\n" in page.download("Download")


def test_every_other_target_downloads(page):
    page.open(CONFIGS / "mlagents.yaml")
    for target, sign in {
        "ML-Agents plugin": b"mlagents_curves.py",
        "PyTorch": b"def make_scheduler",
        "Legacy curriculum": b"distance: [2.0, 5.0, 9.0]",
        "LessonController": b"thresholds: [0.7, 0.75]",
        "RLlib Python": b"class CurriculumCallback",
    }.items():
        page.choose("Export to", target)
        assert sign in page.download("Download")
    page.upload(CONFIGS / "rllib.yaml")
    page.sees("tune.grid_search")
    assert b"'rllib.yaml': (make_config_2" in page.download("Download")


def test_a_file_that_the_trainer_refuses_is_not_called_exact(page):
    page.paste("behaviors:\n  Walker:\n    max_steps: 1000\n    hyperparameters: {learning_rat: 0.1}\n")
    page.sees("The file has errors")
    page.sees("learning_rat")
    expect(page.page.locator(".sl-success")).to_have_count(0)


def test_a_saved_design_names_its_source_and_the_export_asks_for_it(app, tmp_path):
    launch = CASES / "sharing" / "token.sh"
    app.open(launch)
    app.type("Base value", "3e-5")
    (saved := tmp_path / "design.yaml").write_bytes(app.save("Design file"))
    assert b"hf_FAKE" not in saved.read_bytes() + app.save("HTML report")
    app.open(saved)
    app.go("Export")
    app.sees("Give that file on this page")
    app.upload(launch)
    assert app.download("Download") == launch.read_bytes().replace(b"2e-5", b"3e-5")


def test_an_edit_comes_back_in_the_whole_notebook(app, tmp_path):
    code = ["opt = torch.optim.SGD(model.parameters(), lr=0.1)\n", "for epoch in range(9):\n", "    opt.step()\n"]
    cells = [
        {"cell_type": "markdown", "source": ["# Notes"]},
        {"cell_type": "code", "source": ["import torch\n", *code], "outputs": [{"text": "kept"}]},
    ]
    (notebook := tmp_path / "train.ipynb").write_text(json.dumps({"cells": cells, "nbformat": 4}, indent=1))
    app.open(notebook)
    app.type("Base value", "0.3")
    app.reload()
    app.go("Export")
    assert app.download("Download") == notebook.read_bytes().replace(b"lr=0.1", b"lr=0.3")


def test_a_changed_source_takes_the_edit_in_the_run_that_was_read(app, tmp_path):
    command = "python train.py --learning_rate {} --max_steps 100 --lr_scheduler_type cosine --output_dir out\n"
    (launch := tmp_path / "run.sh").write_text(command.format(0.2) + command.format(0.1))
    schedlab.save(schedlab.load(launch, variant="2"), saved := tmp_path / "design.yaml")
    launch.write_text(launch.read_text() + "# Later.\n")
    app.open(saved)
    app.type("Base value", "0.5")
    app.go("Export")
    app.upload(launch)
    assert app.download("Download") == launch.read_bytes().replace(b"0.1", b"0.5")
