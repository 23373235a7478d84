"""The pages without a browser. tests/browser has the rest."""

import subprocess
import sys

import pytest
from streamlit.testing.v1 import AppTest

from schedlab.core.bundle import ROOT
from schedlab.design.gallery import examples, exercises
from schedlab.design.model import Design
from schedlab.frameworks.registry import targets
from schedlab.schedules import STAGES, Schedule
from schedlab.schedules.editing import new_stage
from schedlab.schedules.stage import Context
from schedlab.ui.addresses import PAGES
from tests.ui.tab import Tab

RECIPES = examples() | exercises()


def with_stage(kind):
    return Design(schedules={"lr": Schedule(base=0.1, length=100, stack=new_stage(kind, Context(100, 0.1)))})


@pytest.mark.parametrize("page", PAGES)
@pytest.mark.parametrize("design", [None, Design()], ids=["first", "empty"])
def test_drawing_a_page_changes_nothing(page, design):
    tab = Tab(design, page)
    before = tab.session.workspace
    tab.draw()
    assert tab.session.workspace is before and not before.history.past and not before.choices
    assert design is not None or not any(node.get("tone") == "error" for node in tab.nodes())


@pytest.mark.parametrize("page", PAGES)
def test_a_page_script_stands_alone(page):
    app = AppTest.from_file(str(ROOT / "pages" / f"{page}.py"), default_timeout=120).run()
    assert not app.exception and "undo" in app.session_state.session.controls


@pytest.mark.parametrize("kind", STAGES)
def test_a_stage_has_a_card_whose_sliders_give_frames_and_values_that_it_takes(kind):
    tab = Tab(with_stage(kind))
    assert tab.control(kind)["type"] == "Switch"
    for box in (control for control in tab.controls() if "slider" in control):
        assert tab.send(box, preview=True)["fan"]["frames"]
        assert tab.session.workspace.design == with_stage(kind)
        tab.send(box, box["slider"]["stops"][box["slider"]["position"]])
        assert not tab.session.refused
        tab.session.workspace = tab.session.workspace.undo()


@pytest.mark.parametrize("name", RECIPES)
def test_sending_what_a_control_shows_leaves_the_design_as_it_is(name):
    tab = Tab(RECIPES[name])
    for control in tab.controls():
        if "value" in control:
            tab.send(control, control["value"])
    assert not tab.session.refused and not tab.session.error
    assert tab.session.workspace.design == RECIPES[name]


def test_the_first_screen_imports_nothing_heavy():
    code = (
        "import sys; from tests.ui.tab import Tab; heavy = {'torch', 'scipy', 'tensorboard', 'pandas', 'streamlit'}; "
        "print(Tab().control('Base value')['value'], heavy & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["3e-4", "set()"]


@pytest.mark.parametrize("target", targets())
@pytest.mark.parametrize(
    "stack",
    [
        {"SequentialLR": {"schedulers": ["ReduceLROnPlateau"], "milestones": []}},
        {"OneCycleLR": {"max_lr": 0.1, "total_steps": 5}},
        {"linear": {"end": 1 - 1e-12}},
    ],
    ids=["raises at once", "raises later", "all but flat"],
)
def test_export_answers_for_an_odd_curve(stack, target):
    tab = Tab(Design(schedules={"lr": Schedule(base=0.1, length=12, stack=stack)}), "export")
    tab.send(tab.control("Export to"), target)
    tab.draw()
    assert any(node.get("label", "").startswith("Download") or node.get("tone") == "error" for node in tab.nodes())
