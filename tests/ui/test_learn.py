"""The Learn page's overview."""

from schedlab.design.gallery import OWN, exercises
from tests.ui.tab import Tab


def test_a_teachers_exercises_come_before_the_lessons_and_the_others(monkeypatch):
    shipped = exercises()
    own = {f"{OWN}/homework": next(iter(shipped.values())).replace(title="")}
    monkeypatch.setattr("schedlab.ui.learn.overview.exercises", lambda: own | shipped)
    tab = Tab(page="learn")
    labels = [control.get("label") for control in tab.controls()]
    assert labels.index("homework") < labels.index("Start the first lesson") < labels.index("Two decays at once")
    tab.send(tab.control("homework"))
    assert (tab.session.page, tab.session.workspace.design) == ("design", own[f"{OWN}/homework"])
