"""Reloads, restarts, links and the Back button."""

import json
import random
import re
import shutil
from pathlib import Path

import pytest
import yaml
from playwright.sync_api import expect

from harness.app_driver import ROOT, App, serve
from harness.curricula import REACH
from schedlab.core import limits
from schedlab.core.bundle import EXAMPLES
from schedlab.design import link
from schedlab.design.file import dumps
from schedlab.design.gallery import example
from schedlab.learn import LESSONS
from schedlab.ui.workspace import storage
from tests.design.test_file import STORED_LINK

in_a_window = pytest.mark.hosts("streamlit", "site")
_STORE_AS_FORMAT_1 = """async ({ record, texts }) => {
  const request = indexedDB.open("schedlab", 1);
  await new Promise((done) => { request.onsuccess = done; });
  const stores = request.result.transaction(["tabs", "texts"], "readwrite");
  stores.objectStore("tabs").put({ tab: "1", time: 1, record, needs: Object.keys(texts), link: null });
  for (const [digest, text] of Object.entries(texts)) stores.objectStore("texts").put(text, digest);
  await new Promise((done) => { stores.oncomplete = done; });
}"""
SCRIPT = (
    "import torch\nKEY = 'a-secret'\noptimizer = torch.optim.SGD(model.parameters(), lr=0.1)\n"
    "scheduler = torch.optim.lr_scheduler.StepLR(optimizer, 3)\nfor epoch in range(9):\n    scheduler.step()\n"
)


@in_a_window
def test_a_reload_keeps_the_design_its_history_and_the_lesson(app):
    app.type("Base value", "0.07")
    app.go("Learn")
    app.click("The same two, in sequence")
    for _ in range(2):
        app.reload()
        expect(app.page.get_by_role("heading", level=3)).to_have_text(list(LESSONS.values())[1].scene().question)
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


def new_tab(app, address):
    return App(app.page.context.new_page(), address)


def root_of(app):
    return app.page.url.partition("?")[0]


@in_a_window
def test_a_new_tab_finds_the_work_and_then_goes_its_own_way(app):
    app.type("Base value", "1")
    twin = new_tab(app, root_of(app))
    expect(twin.box("Base value")).to_have_value("1")
    twin.type("Base value", "2")
    for tab, base in ((app, "1"), (twin, "2")):
        tab.page.bring_to_front()
        tab.reload()
        expect(tab.box("Base value")).to_have_value(base)


@in_a_window
def test_a_new_tab_opens_what_was_edited_last_and_lists_the_rest(app):
    app.type("Base value", "0.1")
    other = new_tab(app, root_of(app))
    other.type("Base value", "0.2")
    other.page.close()
    app.page.mouse.click(*app.pixel(50_000, 0.05))
    app.sees("Step 50,")
    app.settle()
    third = new_tab(app, root_of(app))
    expect(third.box("Base value")).to_have_value("0.2")
    third.click("Open")
    recent = third.page.get_by_role("group", name="Recent work").get_by_role("button")
    expect(recent).to_have_text([re.compile("^Warm-up, then cosine: 0.1, 100,000 updates")])
    recent.click()
    expect(third.box("Base value")).to_have_value("0.1")
    third.click("Undo")
    expect(third.box("Base value")).to_have_value("0.2")


@in_a_window
def test_a_link_and_your_own_work_stay_apart(app):
    app.type("Base value", "1")
    app.click("Pin")
    root = root_of(app)
    app.page.goto(f"{root}?d={link.encode(example('chained'))}")
    for _ in range(2):
        app.settle()
        assert app.design() == example("chained") == link.decode(app.link().partition("?d=")[2])
        expect(app.button("Undo")).to_be_disabled()
        app.page.reload()
    mine = new_tab(app, root).design()
    assert (mine.schedules["learning_rate"].base, len(mine.pinned)) == (1, 1)


@in_a_window
def test_a_note_that_is_still_being_typed_outlives_a_reload(app):
    app.click("Add a note")
    app.click("Edit note")
    app.box("Markdown").press_sequentially("Half a thought")
    app.reload()
    assert app.design().notes[-1].text == "Half a thought"


@pytest.mark.hosts
def test_a_zip_that_is_cut_short_leaves_you_where_you_are(chained, tmp_path):
    whole = Path(shutil.make_archive(tmp_path / "whole", "zip", REACH)).read_bytes()
    (cut := tmp_path / "run.zip").write_bytes(whole[: len(whole) // 2])
    chained.open(cut)
    chained.sees("run.zip: The zip cannot be unpacked")
    expect(chained.box("gamma")).to_be_visible()
    expect(chained.button("Undo")).to_be_disabled()


def test_a_restart_with_another_run_shows_that_run(visit):
    with serve(EXAMPLES / "reach_run") as server:
        app = visit(server)
        app.sees("Following reach_run")
        server.command[server.command.index(str(EXAMPLES / "reach_run"))] = str(EXAMPLES / "stuck_run")
        app.restart(server)
        app.reload()
        app.sees("Following stuck_run")
        assert app.design().source.is_of((EXAMPLES / "stuck_run" / "configuration.yaml").read_text())
        app.page.close()


def test_work_that_the_first_release_stored_opens(app):
    stored = json.loads((ROOT / "tests" / "ui" / "stored_1.json").read_text())
    app.page.evaluate(_STORE_AS_FORMAT_1, stored)
    app.reload()
    assert app.design().schedules == storage.unpack(stored["record"], stored["texts"]).design.schedules
    expect(app.button("Undo")).to_be_enabled()


@in_a_window
def test_a_design_too_large_for_a_link_offers_the_file_and_survives_a_reload(app, tmp_path):
    points = [[step, (step * 7919 % 10007) / 10007] for step in range(1500)]
    schedule = {"base": 1, "length": 1499, "stack": {"piecewise": {"points": points}}}
    (path := tmp_path / "large.yaml").write_text(yaml.safe_dump({"schedlab": 1, "schedules": {"lr": schedule}}))
    app.open(path)
    app.reload()
    app.click("Save and share")
    app.sees("too large for a link")
    assert yaml.safe_load(app.download("Design file"))["schedules"]["lr"]["stack"]["piecewise"]["points"] == points


@in_a_window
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
    app.click("9. Linear against constant")
    app.press(LESSONS["linear"].scene().right)
    app.click("Reveal")
    app.click("Open in the designer")
    assert app.design().pinned == {"theirs": theirs, "constant": mine}
