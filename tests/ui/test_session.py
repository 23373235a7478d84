"""Messages act in order, once each, on the workspace as it then is."""

import base64

import pytest

from schedlab.design.gallery import example
from schedlab.ui import frame
from tests.ui.tab import Tab


@pytest.fixture
def tab():
    return Tab(example("chained"))


def mail(tab, *sent, first=1, session=None):
    messages = [
        {"number": number, "id": tab.control(label)["id"], "value": value, "preview": False}
        for number, (label, value) in enumerate(sent, first)
    ]
    return {"session": session or tab.session.id, "confirmed": first - 1, "messages": messages}


def schedule(tab):
    return tab.session.workspace.design.schedules["learning_rate"]


def test_a_download_has_the_edits_sent_before_it_and_none_after(tab):
    frame.receive(tab.session, mail(tab, ("Base value", "2"), ("factor", "0.25"), ("CSV", None), ("Base value", "4")))
    rows = base64.b64decode(tab.session.answers[3]["file"]["content"]).decode().splitlines()
    assert rows[1] == "0,0.5" and schedule(tab).values(0) == [1]


def test_a_message_that_is_sent_again_acts_once(tab):
    sent = [("Base value", "2"), ("Base value", "3"), ("Undo", None)]
    for _ in range(2):
        frame.receive(tab.session, mail(tab, *sent))
    assert schedule(tab).base == 2 and len(tab.session.workspace.history.future) == 1


def test_mail_for_another_session_is_not_opened(tab):
    frame.receive(tab.session, mail(tab, ("Base value", "2"), session="earlier"))
    assert schedule(tab).base == 0.03


def test_a_refused_value_is_kept_for_its_box_and_the_next_edit_goes_on(tab):
    frame.receive(tab.session, mail(tab, ("gamma", "fast"), ("Base value", "2")))
    [(typed, reason)] = tab.session.refused.values()
    assert typed == "fast" and "not a finite number" in reason
    assert schedule(tab).values(1) == pytest.approx([2 * 0.1 * 0.3])


def test_an_edit_of_a_stage_that_was_just_removed_touches_no_other(tab):
    remove = next(control for control in tab.controls() if control["id"].endswith("ConstantLR.Remove"))
    tab.send(remove)
    tab.send(remove)
    assert [stage.kind for stage in schedule(tab).stack.children] == ["ExponentialLR"]
    assert "no longer in the design" in tab.session.error
