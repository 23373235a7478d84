"""The trainers around torch in the app: a fix that mends the cause, and a rescale that goes back into the file."""

import pytest
import yaml

from tests.frameworks.designs import CASES
from tests.frameworks.test_trainer_configs import FACTORY


def test_a_wrong_interval_is_mended_in_the_module(app):
    app.paste((CASES / "lightning_default_interval.py").read_text())
    app.click("Set interval: step")
    app.go("Export")
    assert b'[{"scheduler": cyc, "interval": "step"}]' in app.download("Download")


def test_a_rescale_goes_back_into_the_config(app):
    app.paste(FACTORY)
    app.type("len(train_dataset)", "1600")
    app.press("Rescale")
    app.type("New batch size", "many")
    app.sees("'many' is not a count")
    app.type("New batch size", "8")
    app.choose("The peak", "Square-root rule")
    app.sees("lasts 75 updates in place of 300")
    app.click("Apply")
    assert app.drawn()[8] == pytest.approx(2e-4)
    app.go("Export")
    saved = yaml.safe_load(app.download("Download"))
    assert saved == yaml.safe_load(FACTORY) | {
        "per_device_train_batch_size": 8,
        "learning_rate": saved["learning_rate"],
    }
    assert float(saved["learning_rate"]) == 2e-4


def test_an_edit_of_an_mmengine_config_goes_into_the_config(app):
    config = (CASES / "trainers" / "mmengine_config.py").read_text()
    app.paste(config)
    app.type("Base value", "0.02")
    app.reload()
    assert app.drawn()[10] == pytest.approx(0.002)
    app.go("Export")
    assert app.download("Download").decode() == config.replace("0.05", "0.02")


def test_a_yolo_command_is_mended(app):
    app.paste("yolo detect train data=pets.yaml epochs=50 lr0=0.003")
    app.type("len(train_dataset)", "3200")
    app.click("Use AdamW at 0.003")
    app.go("Export")
    assert b"optimizer=AdamW" in app.download("Download")


def test_a_deepspeed_config_is_opened_with_the_trainers(app):
    app.open(CASES / "trainers" / "ds.yaml", CASES / "trainers" / "ds.json")
    app.sees("runs in place of the Trainer's cosine")
    assert app.drawn()[10] == pytest.approx(1e-5)
