"""The run that the server was started with. tests/browser/test_runs.py has the timing of the questions."""

import json
import shutil
from unittest import mock

import pytest

from harness.curricula import REACH
from schedlab.core.bundle import OPEN_VARIABLE
from schedlab.core.errors import InputError
from schedlab.ui import followed
from schedlab.ui.curriculum import forecasts
from schedlab.ui.workspace import opening, storage
from schedlab.ui.workspace.model import Followed, digest_of
from tests.ui.growing import EVENTS, events_until
from tests.ui.tab import Tab

CONFIG = (REACH / "configuration.yaml").read_text()


def write(run, step, config=None):
    (run / "Reach").mkdir(parents=True, exist_ok=True)
    (run / "Reach" / EVENTS.name).write_bytes(events_until(step))
    if config:
        (run / "configuration.yaml").write_text(config)


@pytest.fixture
def run(tmp_path, monkeypatch):
    (folder := tmp_path / "run").mkdir()
    monkeypatch.setenv(OPEN_VARIABLE, str(folder))
    return folder


def look(tab):
    tab.send(next(control for control in tab.controls() if control["type"] == "Poll"))
    tab.draw()


def first_threshold(tab):
    return tab.session.workspace.design.curriculum.criteria["distance"][0].threshold


def test_new_rows_are_no_edit(run):
    write(run, 3000, CONFIG)
    tab = Tab(page="curriculum")
    before = tab.session.workspace
    write(run, 5000)
    look(tab)
    assert tab.session.workspace is before and first_threshold(tab) == 0.75
    assert tab.session.last_read["trace"][1].tracks[0].steps[-1] == 5000


@pytest.mark.parametrize("typed, kept", [(None, 0.7), ("0.6", 0.6)], ids=["untouched", "edited"])
def test_a_config_that_the_trainer_writes_replaces_only_an_untouched_design(run, typed, kept):
    write(run, 3000, CONFIG)
    tab = Tab(page="curriculum")
    if typed:
        tab.send(tab.control("threshold"), typed)
    write(run, 3000, CONFIG.replace("threshold: 0.75", "threshold: 0.7"))
    look(tab)
    assert first_threshold(tab) == kept
    assert any(control["id"] == "log.config" for control in tab.controls()) == bool(typed)


def test_an_edit_of_the_given_config_takes_a_resume(run):
    write(run, 5000)
    tab = Tab(page="curriculum")
    tab.session.apply(lambda space: opening.open_files(space, [("mine.yaml", CONFIG.encode())]))
    tab.draw()

    def is_resumed():
        with mock.patch("schedlab.ui.page.session", lambda: tab.session):
            return "and then resumed" in forecasts.forecast_of(tab.session.workspace).basis

    assert followed.is_followed(tab.session.workspace.log) and not is_resumed()
    tab.send(tab.control("threshold"), "0.6")
    tab.draw()
    assert is_resumed()


def test_a_folder_with_only_a_config_opens_it_and_waits(run):
    (run / "configuration.yaml").write_text(CONFIG)
    assert first_threshold(Tab(page="curriculum")) == 0.75
    with pytest.raises(InputError, match="It holds no log"):
        followed.read(followed.log())


def test_the_browser_keeps_neither_the_path_nor_the_log(run):
    write(run, 3000, CONFIG)
    space = Tab(page="curriculum").session.workspace
    record, makers = storage.Packer().pack(space)
    texts = {digest: text() for digest, text in makers.items()}
    assert str(run.parent) not in json.dumps([record, texts]) and not record["files"]
    assert storage.unpack(record, texts) == space


def test_a_stored_workspace_cannot_name_another_run(run, tmp_path, monkeypatch):
    write(run, 3000)
    write(other := tmp_path / "other", 9000)
    own = followed.log()
    assert followed.read(own.replace(names=(str(other),), run="../other")).tracks[0].steps[-1] == 3000
    for key in (str(other), digest_of(bytes(other))):
        with pytest.raises(InputError, match="this one was not"):
            followed.read(own.replace(followed=Followed(name=str(other), key=key)))
    monkeypatch.delenv(OPEN_VARIABLE)
    with pytest.raises(InputError, match="this one was not"):
        followed.read(own)


def test_a_picked_run_that_is_deleted_is_not_replaced_by_another(run):
    write(run / "a", 3000, CONFIG)
    write(run / "ba", 5000, CONFIG)
    tab = Tab(page="curriculum")
    tab.send(tab.control("Go on from a"))
    tab.draw()
    assert tab.control("Forecast")["value"] == "From now"
    shutil.rmtree(run / "a")
    look(tab)
    assert not any(control.get("label") == "Forecast" for control in tab.controls())
    tab.send(tab.control("Back to all runs"))
    tab.draw()
    assert tab.control("Forecast")["value"] == "From now"
