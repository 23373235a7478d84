"""`schedlab.edit` in a real JupyterLab. The editor's own tests run there too, by the mark `hosts`."""

import pytest
from playwright.sync_api import expect

from harness.app_driver import middle
from schedlab.core.bundle import EXAMPLES

RATE = "schedlab.Schedule(base=0.1, length=100, stack=schedlab.stages.linear(start=1, end=0))"
BASE = "editor.design.schedules['learning_rate'].base"


def test_the_design_follows_the_hand_and_setting_it_redraws(cell, lab):
    [app] = cell(f"editor = schedlab.edit({RATE})\neditor")
    app.type("Base value", "0.5")
    assert lab.value(BASE) == 0.5
    x, y = middle(app.box("Drag Base value"))
    app.drag((x, y), (x - 30, y))
    assert lab.value(BASE) == float(app.box("Base value").input_value()) < 0.5
    lab.value(f"setattr(editor, 'design', {RATE}.set('base', 2))")
    expect(app.box("Base value")).to_have_value("2")
    assert app.drawn()[50] == pytest.approx(1)
    app.click("Undo")
    assert lab.value(BASE) < 0.5


def test_two_editors_keep_apart(cell, lab):
    first, second = cell(
        f"editor, other = (schedlab.edit({RATE}, height=400) for _ in 'ab')\ndisplay(editor, other)", 2
    )
    first.type("Base value", "1")
    second.type("Base value", "2")
    second.type("Base value", "3")
    second.page.keyboard.press("Control+z")
    second.settle()
    assert [first.drawn()[0], second.drawn()[0]] == [1, 2]
    assert lab.value(f"[{BASE}, other.design.schedules['learning_rate'].base]") == [1, 2]


def test_two_views_of_one_editor_show_the_same_design(cell):
    first, second = cell(f"editor = schedlab.edit({RATE}, height=400)\ndisplay(editor, editor)", 2)
    first.type("Base value", "1")
    expect(second.box("Base value")).to_have_value("1")
    second.reload()
    second.click("Undo")
    expect(first.box("Base value")).to_have_value("0.1")


def test_a_script_shows_its_assumptions_and_goes_back_as_a_patch(cell, lab):
    [app] = cell(f"editor = schedlab.edit({str(EXAMPLES / 'scripts' / 'sft.yaml')!r})\neditor")
    app.sees("world_size")
    app.type("Base value", "7e-5")
    changed = [line for line in lab.value("schedlab.export(editor.design).diff").splitlines() if line.startswith("+l")]
    assert len(changed) == 1 and float(changed[0].removeprefix("+learning_rate:")) == 7e-5


def test_a_live_scheduler_is_drawn_and_left_as_it_is(cell, lab):
    [app] = cell(
        "import torch\n"
        "optimizer = torch.optim.SGD([torch.zeros(1, requires_grad=True)], lr=0.1)\n"
        "live = torch.optim.lr_scheduler.StepLR(optimizer, 10, 0.5)\n"
        "schedlab.edit(live, 40)"
    )
    assert [app.drawn()[step] for step in (9, 10, 30)] == pytest.approx([0.1, 0.05, 0.0125])
    assert lab.value("live.last_epoch") == 0


def test_the_editor_takes_the_theme_of_the_notebook(cell, lab):
    [app] = cell("schedlab.edit()")
    for theme, paper in (("Dark", "rgb(14, 17, 23)"), ("Light", "rgb(255, 255, 255)")):
        lab.page.evaluate(
            "theme => jupyterapp.commands.execute('apputils:change-theme', {theme})", f"JupyterLab {theme}"
        )
        expect(app.page.locator("body")).to_have_css("background-color", paper)
        expect(lab.page.locator("#jupyterlab-splash")).to_have_count(0)
