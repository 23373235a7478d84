"""Reloads, restarts, links and the Back button."""

import random

import pytest
import yaml
from playwright.sync_api import expect

from harness.app_driver import App, serve
from harness.curricula import REACH
from schedlab.core import limits
from schedlab.design import link
from schedlab.design.file import dumps
from schedlab.design.gallery import example
from schedlab.learn import LESSONS
from tests.design.test_file import STORED_LINK

SCRIPT = (
    "import torch\nKEY = 'a-secret'\noptimizer = torch.optim.SGD(model.parameters(), lr=0.1)\n"
    "scheduler = torch.optim.lr_scheduler.StepLR(optimizer, 3)\nfor epoch in range(9):\n    scheduler.step()\n"
)


def test_a_reload_keeps_the_design_its_history_and_the_lesson(app):
    app.type("Base value", "0.07")
    app.go("Learn")
    app.click("Next lesson")
    for _ in range(2):
        app.reload()
        expect(app.page.get_by_role("heading", level=4)).to_have_text(list(LESSONS.values())[1].scene().question)
    app.go("Design")
    expect(app.box("Base value")).to_have_value("0.07")
    app.click("Undo")
    expect(app.box("Base value")).to_have_value("3e-4")
    expect(app.button("Undo")).to_be_disabled()


def test_a_restart_keeps_a_long_script_and_a_log(visit):
    noise = random.Random(0)
    script = SCRIPT + "".join(f"# {noise.randbytes(40).hex()}\n" for _ in range(550))
    with serve() as server:
        app = visit(server)
        app.paste(script)
        app.open(REACH / "configuration.yaml", REACH / "episodes.csv")
        changes = app.table("Lesson changes")
        for again in (lambda: app.restart(server), app.reload):
            again()
            app.sees("The logged run, replayed")
            assert app.table("Lesson changes") == changes
        app.click("Undo")
        assert app.design().source.is_of(script)
        app.page.close()


def test_an_edit_made_while_the_server_is_away_arrives(visit):
    with serve() as server:
        app = visit(server)
        app.type("Base value", "0.07")
        app.box("Run length").fill("500")
        app.restart(server, meanwhile=lambda: app.page.keyboard.press("Enter"))
        schedule = app.design().schedules["learning_rate"]
        assert (schedule.base, schedule.length) == (0.07, 500)
        app.page.close()


def test_a_log_too_large_to_keep_is_asked_for(app, tmp_path):
    rows = "".join(f"{step * 10},{step / 3000},{'x' * 12_000}\n" for step in range(1, 3001))
    (log := tmp_path / "large.csv").write_text(f"step,reward,note\n{rows}")
    assert log.stat().st_size > limits.STORED_BYTES
    app.open(REACH / "configuration.yaml", log)
    app.sees("After a reload, this one is asked for")
    changes = app.table("Lesson changes")
    app.reload()
    app.sees("large.csv: It was too large for the browser to keep. Open it again.")
    expect(app.chart()).to_have_count(0)
    app.upload(log)
    assert app.table("Lesson changes") == changes


def test_a_link_and_the_address_hold_no_source_text(app, visit):
    app.paste(SCRIPT)
    for address in (app.link(), app.page.url):
        assert "secret" not in dumps(link.decode(address.partition("?d=")[2]))
    with serve() as other:
        shared = visit(f"{other}/?{app.link().partition('?')[2]}")
        assert shared.drawn()[3] == pytest.approx(0.01)
        shared.page.close()


def test_a_link_of_the_first_release_opens(visit, server):
    assert visit(f"{server}/design?tab=gone&d={STORED_LINK}").drawn()[2] == pytest.approx(0.025)
    visit(f"{server}/?d=abc").sees("The link: It is damaged")


def test_a_new_tab_finds_the_work_and_then_goes_its_own_way(app, server):
    app.type("Base value", "1")
    twin = App(app.page.context.new_page(), server)
    expect(twin.box("Base value")).to_have_value("1")
    twin.type("Base value", "2")
    linked = App(app.page.context.new_page(), f"{server}/?d={link.encode(example('chained'))}")
    expect(linked.box("Base value")).to_have_value("0.03")
    linked.click("Undo")
    for tab, base in ((app, "1"), (twin, "2"), (linked, "2")):
        tab.page.bring_to_front()
        tab.reload()
        expect(tab.box("Base value")).to_have_value(base)


def test_a_design_too_large_for_a_link_offers_the_file_and_survives_a_reload(app, tmp_path):
    points = [[step, (step * 7919 % 10007) / 10007] for step in range(1500)]
    schedule = {"base": 1, "length": 1499, "stack": {"piecewise": {"points": points}}}
    (path := tmp_path / "large.yaml").write_text(yaml.safe_dump({"schedlab": 1, "schedules": {"lr": schedule}}))
    app.open(path)
    app.reload()
    app.click("Save and share")
    app.sees("too large for a link")
    assert yaml.safe_load(app.download("Design file"))["schedules"]["lr"]["stack"]["piecewise"]["points"] == points


def test_back_takes_one_press_and_keeps_the_edits(app):
    app.type("Base value", "0.5")
    app.go("Export")
    app.go("Curriculum")
    app.type("threshold", "0.7")
    for title in ("Export", "Design"):
        app.page.go_back()
        expect(app.page).to_have_title(f"{title} · schedlab")
        app.settle()
    app.reload()
    design = app.design()
    assert (design.schedules["learning_rate"].base, design.curriculum.criteria["difficulty"][0].threshold) == (0.5, 0.7)


def test_pins_are_kept_when_another_design_brings_its_own(showing, tmp_path):
    mine, theirs = (example(name).schedules["learning_rate"] for name in ("chained", "step_decay"))
    app = showing(example("chained").replace(pinned={"constant": mine}))
    (path := tmp_path / "pins.yaml").write_text(dumps(example("one_cycle").replace(pinned={"theirs": theirs})))
    app.open(path)
    assert app.design().pinned == {"theirs": theirs, "constant": mine}
    app.go("Learn")
    app.choose("Lesson", "9. Linear against constant")
    app.press(LESSONS["linear"].scene().right)
    app.click("Reveal")
    app.click("Open in the designer")
    pins = app.design().pinned
    assert len(pins) == 3 and mine in pins.values()
