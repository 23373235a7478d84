import json
from pathlib import Path

import pytest

from harness.curricula import REACH
from schedlab.core import limits
from schedlab.core.errors import InputError
from schedlab.design.gallery import example
from schedlab.ui.workspace import Workspace, opening, storage
from schedlab.ui.workspace.history import DEPTH, History

CONFIG, LOG = ((name, (REACH / name).read_bytes()) for name in ("configuration.yaml", "episodes.csv"))
FIRST = Workspace.of(example("chained"))


def titled(space, title):
    return space.edited(lambda design: design.replace(title=title))


def stored(space):
    record, texts = storage.Packer().pack(space)
    return json.loads(json.dumps(record)), {digest: text() for digest, text in texts.items()}


def test_history_goes_back_and_forth_and_an_edit_ends_its_future():
    history = History(0).then(1).then(2)
    assert [history.undo().present, history.undo().undo().undo().present, history.undo().redo()] == [1, 0, history]
    assert history.undo().then(3).redo().present == 3
    for value in range(2 * DEPTH):
        history = history.then(value)
    assert history.past == tuple(range(DEPTH - 1, 2 * DEPTH - 1))


def test_an_edit_that_changes_nothing_is_no_step_and_undo_leaves_the_choices():
    assert titled(FIRST, FIRST.design.title) is FIRST
    undone = titled(FIRST, "new").choose("export.target", "rllib").undo()
    assert undone.design == FIRST.design and undone.choice("export.target", None) == "rllib"


def test_undo_brings_a_log_back_with_its_design():
    run = opening.open_files(FIRST, [CONFIG, LOG]).workspace
    other = opening.open_design(run, example("step_decay")).workspace
    assert other.log is None and other.pruned().undo().read(run.log) == [LOG]
    assert not run.undo().edited(lambda design: design.replace(title="new")).pruned().contents


def test_a_workspace_comes_back_whole_from_the_browser():
    space = opening.open_files(titled(FIRST, "Läufer"), [CONFIG, LOG]).workspace
    space = titled(titled(space, "one"), "two").undo().choose("curriculum.seed", 3)
    assert storage.unpack(*stored(space)) == space


def test_an_edit_stores_one_more_text_without_the_opened_file():
    space = opening.open_files(FIRST, [CONFIG, LOG]).workspace
    before, after = stored(space)[1], stored(titled(space, "new"))[1]
    [added] = set(after) - set(before)
    assert "trainer_type" not in after[added] and any("trainer_type" in text for text in before.values())


def test_a_log_too_large_to_keep_is_named_and_never_replaced(monkeypatch):
    monkeypatch.setattr(limits, "STORED_BYTES", len(LOG[1]) - 1)
    space = storage.unpack(*stored(opening.open_files(FIRST, [CONFIG, LOG]).workspace))
    with pytest.raises(InputError, match=r"episodes\.csv: It was too large"):
        space.read(space.log)


@pytest.mark.parametrize("damage", [{"version": 2}, {"present": 9}, {"works": ["unknown"]}, {"uploads": 1}])
def test_a_damaged_record_is_refused_in_words(damage):
    record, texts = stored(FIRST)
    with pytest.raises(InputError, match="damaged, or comes from a newer schedlab"):
        storage.unpack(record | damage, texts)


def test_what_a_browser_stored_in_version_1_opens():
    kept = json.loads(Path(__file__).with_name("stored_1.json").read_text())
    space = storage.unpack(kept["record"], kept["texts"])
    assert space.design.schedules["learning_rate"].values(500) == pytest.approx([5e-4])
    assert space.design.origin.text.startswith("run: PPO") and space.read(space.log)[0][0] == "log.csv"
    assert space.undo().design.schedules["learning_rate"].base == 0.03
    assert space.redo().design.title == "Later" and space.choice("export.tolerance", "") == "1%"
