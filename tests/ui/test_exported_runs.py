"""The pages on the run of an exported curriculum.

Real Stable-Baselines3 made it on CartPole, where an episode of 100 steps succeeds. It was stopped at step 6,144 of
40,960, in a lesson that ends on the success rate.
"""

import csv
import json
import re
import shutil
import zipfile

import pytest

from schedlab.design.gallery import example
from tests.frameworks.designs import CASES
from tests.ui.tab import Tab, lines

RUN = CASES / "cartpole_run"
LOG = "curriculum_episodes.csv"


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(RUN, run := tmp_path / "run1")
    with zipfile.ZipFile(run / "model.zip", "w") as model:
        model.writestr("policy.pth", b"weights")
    return run


def opened(*paths, uploader="open.files", design=None):
    tab = Tab(design)
    tab.use("Open" if design else "Open a run")
    tab.upload(uploader, *paths)
    assert not tab.session.error
    return tab


@pytest.mark.parametrize("way", ["folder", "files", "zip", "followed"])
def test_it_opens_with_its_design_its_lessons_and_the_way_to_resume(folder, follow, way):
    tab = {
        "folder": lambda: opened(folder, uploader="open.folder"),
        "files": lambda: opened(*folder.iterdir()),
        "zip": lambda: opened(type(folder)(shutil.make_archive(folder, "zip", folder.parent, folder.name))),
        "followed": lambda: follow(folder),
    }[way]()
    rows = list(csv.DictReader((RUN / LOG).read_text().splitlines()))
    ended = max(int(row["step"]) for row in rows if row["lesson/x_threshold"] == "0")
    assert f"As logged, it ended at step {ended:,}." in tab.words()
    assert "At step 6,144, x_threshold is in lesson 1 (Usual track)." in tab.words()
    assert "reset_num_timesteps=False" in tab.command
    labels = [node.get("label", "") for node in tab.nodes()]
    assert not re.search("Open the run's own|Behavior|The lessons are for", " ".join(labels))
    assert "model.zip" not in tab.words() and "policy.pth" not in tab.words()


def test_the_second_panel_has_the_logged_successes_and_the_first_the_rewards(folder, follow):
    panels, rows = follow(folder).panels(), list(csv.DictReader((RUN / LOG).read_text().splitlines()))
    assert list(lines(panels["reward"])["logged reward"][1][:20]) == [float(row["reward"]) for row in rows[:20]]
    steps, rates = lines(panels["success rate"])["logged success"]
    at = len(rows) - 15
    assert steps[at] == int(rows[at]["step"])
    assert rates[at] == pytest.approx(sum(int(row["is_success"]) for row in rows[at - 10 : at + 11]) / 21) != 0


def test_export_leads_with_the_runs_own_target_and_options_and_tells_a_leap_once(folder, follow):
    status = json.loads((folder / "training_status.json").read_text())
    status["exported_with"] = {"to": "rllib-python", "env": "Acrobot-v1"}
    (folder / "training_status.json").write_text(json.dumps(status | {"trainer": "rllib", "script": "train.py"}))
    tab = follow(folder)
    tab.use("total timesteps", "80k")
    assert "Open the run's own" not in json.dumps(tab.view)
    tab.use("Export")
    assert tab.control("Export to")["value"] == "rllib-python" and tab.command.endswith("run1 --resume")
    assert tab.control("Environment")["placeholder"] == "Acrobot-v1" and b"Acrobot-v1" in tab.download()
    assert tab.words().count("At a resume") == 1


def test_another_run_brings_its_own_design(folder, tmp_path):
    shutil.copytree(RUN, other := tmp_path / "run2")
    config = (other / "configuration.yaml").read_text()
    (other / "configuration.yaml").write_text(config.replace('"threshold": 0.8', '"threshold": 0.7'))
    tab = opened(folder, uploader="open.folder")
    tab.use("Another log")
    tab.upload("log.folder", other)
    assert tab.design.curriculum.criteria["x_threshold"][1].threshold == 0.7


def test_its_log_alone_puts_lessons_under_its_rules():
    tab = opened(RUN / LOG)
    tab.use("Add a parameter")
    assert tab.design.curriculum.rules == "gymnasium"
    tab = opened(RUN / LOG, design=example("curriculum_rewards"))
    tab.use("threshold", "30")
    assert tab.design.curriculum.rules == "gymnasium"
