"""`schedlab.edit` without a browser. tests/browser/test_notebook.py has it in JupyterLab."""

import json
import shutil
from unittest import mock

import pytest

import schedlab
from schedlab.core.bundle import EXAMPLES
from schedlab.design import link
from schedlab.design.gallery import example
from tests.ui.tab import walk

CHAINED = example("chained")


def view_of(editor, *messages):
    """The last view that a new frame gets, after it has sent these."""
    with mock.patch.object(editor, "send") as sent:
        editor._received(editor, {"view": "one"}, [])
        session = json.loads(sent.call_args.args[0]["drawn"])["session"]
        numbered = [
            {"number": n, "id": id, "value": value, "preview": False} for n, (id, value) in enumerate(messages, 1)
        ]
        if numbered:
            editor._received(
                editor, {"view": "one", "letter": {"session": session, "confirmed": 0, "messages": numbered}}, []
            )
    return json.loads(sent.call_args.args[0]["drawn"])


def words(view):
    return " ".join(node.get("text", "") for node in walk(view["nodes"]))


@pytest.mark.parametrize(
    "subject",
    [
        CHAINED,
        CHAINED.schedules["learning_rate"],
        EXAMPLES / "chained.yaml",
        str(EXAMPLES / "chained.yaml"),
        f"https://example.org/lab/?d={link.encode(CHAINED)}",
    ],
    ids=["design", "schedule", "path", "name", "link"],
)
def test_each_kind_of_subject_gives_its_schedule(subject):
    assert schedlab.edit(subject).design.schedules == CHAINED.schedules


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ((3,), "cannot be edited"),
        (("nowhere.yaml",), "No such file"),
        ((lambda step: 1 / (1 + step),), "how long the run is"),
        (("https://example.org/",), "holds no design"),
        (("https://example.org/?d=abc",), "damaged"),
        ((CHAINED, 5), "its own length"),
    ],
)
def test_what_cannot_be_edited_says_why(arguments, cause):
    with pytest.raises(schedlab.InputError, match=cause):
        schedlab.edit(*arguments)


def test_an_observer_hears_each_edit_and_a_wrong_value_changes_nothing():
    editor, heard = schedlab.edit(CHAINED), []
    editor.observe(lambda change: heard.append(change.new.schedules["learning_rate"].base), "design")
    view_of(editor, ("schedule.learning_rate.base", "2"))
    with pytest.raises(schedlab.InputError, match="neither a design nor a schedule"):
        editor.design = "fast"
    assert heard == [2] and editor.design.schedules["learning_rate"].base == 2


def test_a_log_of_a_loss_opens_with_its_forecast():
    editor = schedlab.edit(EXAMPLES / "loss_run" / "cosine_24000.csv")
    assert editor.design.schedules["learning_rate"].length == 24_000
    assert any(node.get("label") == "Loss forecast" for node in walk(view_of(editor)["nodes"]))


def test_a_fault_is_told_and_the_next_message_still_acts():
    editor = schedlab.edit(CHAINED)
    with mock.patch("schedlab.ui.design.curve.curve_csv", side_effect=ZeroDivisionError("planted")):
        view = view_of(editor, ("schedule.learning_rate.base", "2"), ("curve.csv", None))
    assert "ZeroDivisionError: planted" in words(view) and view["applied"] == 2
    assert editor.design.schedules["learning_rate"].base == 2


@pytest.mark.parametrize("is_zipped", [False, True])
def test_a_run_opens_with_its_log_and_its_config(is_zipped, tmp_path):
    run = EXAMPLES / "stuck_run"
    editor = schedlab.edit(shutil.make_archive(tmp_path / "run", "zip", run) if is_zipped else run)
    assert editor.design.origin.is_from((run / "configuration.yaml").read_text())
    assert "Where the run stands" in words(view_of(editor)) and "synthetic" not in words(view_of(editor))


@pytest.mark.parametrize("is_zipped", [False, True])
def test_a_project_with_a_log_in_it_opens_as_its_script(is_zipped, tmp_path):
    (project := tmp_path / "project").mkdir()
    for path in (EXAMPLES / "scripts" / "train.py", EXAMPLES / "logged_rate.csv"):
        shutil.copy(path, project)
    editor = schedlab.edit(shutil.make_archive(tmp_path / "code", "zip", project) if is_zipped else project)
    assert editor.design.origin.name == "train.py"
