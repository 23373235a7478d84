import csv
import io

import pytest
from playwright.sync_api import expect

from harness.app_driver import serve
from schedlab.core.bundle import EXAMPLES
from schedlab.design.gallery import example
from schedlab.design.model import Design, Note
from schedlab.schedules import Schedule

pytestmark = pytest.mark.hosts

CHAIN = [0.003 * 0.3**n for n in range(10)] + [0.03 * 0.3**n for n in range(10, 21)]


def values(app):
    return list(app.drawn().values())


def test_the_first_screen_says_what_this_is_and_has_no_warning(app):
    for words in ("schedlab", "before you train", "Open your code or config", "Open a run", "Start from a recipe"):
        expect(app.page.get_by_text(words).first).to_be_in_viewport()
    expect(app.chart()).to_be_in_viewport(ratio=1)
    expect(app.page.get_by_role("region", name="For PyTorch")).to_be_in_viewport()
    expect(app.page.locator(".sl-warning, .sl-error, .sl-info")).to_have_count(0)
    curve = app.drawn()
    assert [curve[0], curve[5000], curve[100_000]] == pytest.approx([3e-6, 3e-4, 3e-6])
    app.click("Chain two torch schedulers")
    assert values(app) == pytest.approx(CHAIN, rel=1e-9, abs=0)
    app.click("New")
    assert app.design() == example("warmup_then_cosine")
    app.click("Undo")
    assert app.design() == example("chained")


@pytest.mark.hosts("streamlit", "site")
def test_the_theme_can_be_changed(app):
    app.click("Light or dark")
    app.reload()
    expect(app.page.locator(".sl-top")).to_have_css("background-color", "rgb(14, 17, 23)")
    expect(app.page.locator("body, .stApp").last).to_have_css("background-color", "rgb(14, 17, 23)")


def test_a_click_explains_a_step_and_one_switch_shows_the_sequence(chained):
    assert {"ConstantLR alone", "ExponentialLR alone"} <= set(chained.curves())
    chained.page.set_viewport_size({"width": 1366, "height": 520})
    chained.settle()
    chained.page.mouse.click(*chained.pixel(10, CHAIN[5]))
    expect(chained.page.get_by_text("0.03 × 0.3¹⁰ = 1.77e-7")).to_be_in_viewport()
    chained.press("One after another")
    assert chained.drawn()[10] == pytest.approx(0.03)
    chained.sees("then a jump to 0.03 at step 10")
    chained.page.mouse.click(*chained.pixel(3, 1e-3))
    chained.sees("Step 3:")
    chained.page.mouse.click(*chained.pixel(10, 1e-3))
    chained.sees("Step 10:")


def test_edits_undo_and_redo_by_button_and_by_key(chained):
    chained.type("Base value", "3e-4")
    chained.type("gamma", "0,5")
    chained.type("factor", "20 %")
    assert chained.drawn()[1] == pytest.approx(3e-4 * 0.2 * 0.5)
    assert chained.drawn("before the edit")[1] == pytest.approx(3e-4 * 0.1 * 0.5)
    chained.page.keyboard.press("Control+z")
    chained.click("Undo")
    assert chained.drawn()[1] == pytest.approx(3e-4 * 0.1 * 0.3)
    expect(chained.box("gamma")).to_have_value("0.3")
    expect(chained.box("factor")).to_have_value("0.1")
    chained.page.keyboard.press("Control+Shift+z")
    chained.settle()
    assert chained.drawn()[1] == pytest.approx(3e-4 * 0.1 * 0.5)


def test_edits_that_do_not_wait_for_each_other_all_count(chained):
    for label, value in {"Base value": 1, "factor": 0.25, "total_iters": 4, "Run length": 8, "gamma": 0.9}.items():
        chained.box(label).fill(str(value))
    chained.press("One after another")
    assert values(chained) == pytest.approx([0.25] * 4 + [0.9**n for n in range(5)])


def test_a_value_typed_without_enter_is_in_the_download(chained):
    chained.box("Base value").fill("0.3")
    rows = list(csv.reader(io.StringIO(chained.download("CSV").decode())))
    assert [float(value) for _, value in rows[1:]] == pytest.approx([10 * value for value in CHAIN], rel=1e-9, abs=0)
    chained.box("gamma").fill("0.5")
    assert chained.design().schedules["learning_rate"].stack.children[1].gamma == 0.5


@pytest.mark.parametrize(
    ("typed", "steps"), [("10,000", 10_000), ("10k", 10_000), ("2M", 2_000_000), ("5e6", 5_000_000)]
)
def test_a_length_as_people_type_it(app, typed, steps):
    app.type("Run length", typed)
    expect(app.box("Run length")).to_have_value(f"{steps:,}")
    assert max(app.drawn()) == steps


def test_a_warm_up_and_its_decay_keep_filling_the_run(app):
    app.type("length", "10 %", app.card("linear"))
    expect(app.card("cosine")).to_contain_text("= 90,000 updates")
    app.type("length", "2k", app.card("linear"))
    expect(app.card("cosine")).to_contain_text("= 98,000 updates")
    app.type("Run length", "10.000")
    app.sees("thousands or decimals")
    assert max(app.drawn()) == 100_000


def test_the_order_switch_there_and_back_changes_nothing(showing):
    app = showing("warmup_cosine")
    app.type("milestones", "700")
    before = app.design()
    app.press("At the same time")
    app.press("One after another")
    assert app.design() == before


def test_mute_reorder_nest_remove_and_add(chained):
    app, cards = chained, chained.page.locator(".sl-card")
    app.press("ExponentialLR")
    assert values(app) == pytest.approx([0.003] * 10 + [0.03] * 11)
    app.press("ExponentialLR")
    app.pick("Edit ExponentialLR", "Move up")
    expect(cards.first).to_contain_text("ExponentialLR")
    app.pick("Edit ExponentialLR", "Nest in repeat")
    assert [app.drawn()[step] for step in (4, 5)] == pytest.approx([0.003 * 0.3**4, 0.003])
    app.pick("Edit repeat", "Remove")
    assert app.drawn()[4] == pytest.approx(0.003)
    app.click("Add a stage")
    assert (
        app.page.locator(".sl-menu[open] button:has(img)").count()
        == app.page.locator(".sl-menu[open] button").count()
        > 25
    )
    app.click("linear")
    assert app.drawn()[4] == pytest.approx(0.003 * 0.8)


def test_a_double_click_acts_once(showing):
    design = example("chained")
    app = showing(design.replace(notes=[Note(text="one"), Note(text="two")]))
    app.button("Set gamma to").dblclick(delay=120)
    app.settle()
    expect(app.box("gamma")).to_have_value("0.794")
    app.click("Edit note")
    app.button("Remove the note").dblclick(delay=120)
    app.settle()
    assert [note.text for note in app.design().notes] == ["two"]
    app.click("Undo")
    app.click("Undo")
    expect(app.button("Undo")).to_be_disabled()


def test_escape_keeps_a_note(app):
    app.click("Add a note")
    app.click("Edit note")
    app.box("Markdown").fill("**Hello** ![](http://example.invalid/a.png) <img src=x>")
    app.page.keyboard.press("Escape")
    expect(app.page.locator("strong", has_text="Hello")).to_be_visible()
    expect(app.box("Markdown")).to_have_count(0)


def test_a_wrong_field_and_a_broken_file_leave_the_design_as_it_was(chained, tmp_path):
    chained.type("gamma", "fast")
    expect(chained.page.get_by_role("alert")).to_have_text(
        "'fast' is not a finite number. Write one such as 0.1 or 3e-4."
    )
    expect(chained.box("gamma")).to_have_value("fast")
    chained.press("Name and groups")
    chained.type("Name", "")
    chained.sees("A schedule needs a name.")
    (broken := tmp_path / "broken.yaml").write_text("behaviors:\n  Walker:\n    max_steps: [1\n    x: 2\n")
    chained.open(broken)
    chained.sees("broken.yaml, line 4: This is not valid YAML")
    assert values(chained) == pytest.approx(CHAIN)
    expect(chained.button("Undo")).to_be_disabled()


def test_a_zoom_shows_the_true_detail_and_survives_an_edit_but_not_a_shorter_run(showing):
    stack = {"repeat": {"stage": {"linear": {"length": 50}}}}
    app = showing(Design(schedules={"learning_rate": Schedule(base=1, length=10**6, stack=stack)}))
    low, high = 0, 10**6
    for _ in range(2):
        middle, half = (low + high) / 2, (high - low) / 70
        app.drag(app.pixel(middle - half, 0.5), app.pixel(middle + half, 0.5))
        low, high = app.chart().evaluate("({chart}) => chart.window()")
    inside = range(int(low) + 1, int(high))
    assert 300 < len(inside) < 2000
    app.type("Base value", "2")
    assert app.chart().evaluate("({chart}) => chart.window()") == [low, high]
    curve = app.drawn()
    assert [curve[step] for step in inside] == pytest.approx([2 * (1 - step % 50 / 50) for step in inside])
    app.type("Run length", "1000")
    assert app.chart().evaluate("({chart}) => chart.window()") == [0, 1000]


def test_images_and_the_report(chained, browser, tmp_path):
    assert chained.download("Download PNG").startswith(b"\x89PNG")
    assert b"ExponentialLR alone" in chained.download("Download SVG")
    (report := tmp_path / "report.html").write_bytes(chained.save("HTML report"))
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.goto(report.as_uri())
        expect(page.get_by_text("value-collapse").first).to_be_visible()
        plot = page.locator(".js-plotly-plot:has(.scatterlayer path)")
        assert plot.evaluate("plot => [...plot._fullData.at(-1).y]") == pytest.approx(CHAIN)


@pytest.mark.hosts("streamlit", "jupyter")
def test_pasted_code_is_asked_about_drawn_and_checked_against_torch(app):
    app.paste(
        "optimizer = torch.optim.SGD(model.parameters(), lr=0.1)\n"
        "scheduler = CosineAnnealingLR(optimizer, T_max=args.epochs)\n"
        "for epoch in range(args.epochs):\n    for batch in loader:\n        scheduler.step()\n"
    )
    app.box("args.epochs").fill("10")
    app.click("Draw it")
    app.sees("a guess: type yours")
    app.type("len(loader)", "4")
    assert [app.drawn()[step] for step in (5, 10, 20, 40)] == pytest.approx([0.05, 0, 0.1, 0.1])
    app.sees("clock-mismatch")
    app.press("Check against torch")
    app.click("Run torch")
    app.sees("Checked against torch.")


def test_contributions_clocks_and_resume(showing):
    app = showing("step_decay")
    app.press("Contributions")
    assert app.curves(1)["StepLR"][1][30] == pytest.approx(0.1)
    app.press("Clocks")
    app.type("dataset_size", "1000")
    app.type("batch_size", "100")
    app.sees("900 updates")
    app.choose("Unit of the axis", "updates")
    assert app.drawn()[300] == pytest.approx(0.01)
    app.choose("What if step() is called on", "batches")
    app.sees("10 times too fast")
    app.press("Resume")
    app.press("Stop the run, and resume it")
    assert [app.drawn("resumed", 1)[step] for step in (60, 75)] == pytest.approx([0.01, 0.001])
    app.type("Stop at step", "500")
    app.sees("resume-past-end")
    expect(app.page.locator(".sl-success")).to_have_count(0)


@pytest.mark.hosts("streamlit", "jupyter")
def test_plateau_on_an_uploaded_metric(showing, tmp_path):
    stack = {"ReduceLROnPlateau": {"patience": 1, "factor": 0.5}}
    app = showing(Design(schedules={"learning_rate": Schedule(base=1, length=5, stack=stack)}))
    (path := tmp_path / "loss.csv").write_text("epoch;val_loss\n1;3,5\n2;2,5\n3;2,6\n4;2,7\n5;1,5\n6;nan\n")
    app.press("The metric that it watches")
    app.click("Use my own values")
    app.upload(path)
    app.type("Its column, if it has several", "val_loss")
    assert values(app) == [1, 1, 1, 1, 0.5, 0.5]
    app.sees("Dropped 1 row")


def test_names_stay_text(showing):
    name = "<b>x</b> **y** :smile: $z$ __a__ &amp; [l](u)"
    app = showing(Design(title=name, schedules={name: example("chained").schedules["learning_rate"]}))
    expect(app.page.locator(".sl-title")).to_have_text(name)
    assert name in app.chart().locator("text").all_text_contents()


def test_the_command_line_opens_a_file(visit):
    with serve(EXAMPLES / "step_decay.yaml") as address:
        app = visit(address)
        assert app.drawn()[30] == pytest.approx(0.01)
        app.type("Base value", "1")
        app.reload()
        assert app.drawn()[30] == pytest.approx(0.1)
        app.page.close()


def test_copy_waits_for_a_number_that_was_typed_without_enter(app):
    app.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    app.box("Base value").fill("0.0123")
    app.button("Copy").click()
    expect(app.page.get_by_role("button", name="Copy ✓")).to_be_visible()
    assert "0.0123" in app.page.evaluate("navigator.clipboard.readText()")


def test_another_variant_says_that_it_drops_the_edits(app):
    app.paste("search:\n  run: PPO\n  env: CartPole-v1\n  config:\n    lr: {grid_search: [0.1, 0.2, 0.3]}\n")
    app.box("Variant").select_option(index=1)
    expect(app.box("Base value")).to_have_value("0.2")
    expect(app.page.get_by_text("Undo brings your edits back")).to_have_count(0)
    app.type("Base value", "0.5")
    app.box("Variant").select_option(index=2)
    app.sees("Undo brings your edits back")
    app.click("Undo")
    expect(app.box("Base value")).to_have_value("0.5")


@pytest.mark.hosts("streamlit", "site")
def test_the_header_stays_in_view_with_the_whole_title_and_the_error(showing, tmp_path):
    title = "Warm-up, then a long cosine with two restarts, for the second of our larger models"
    app = showing(example("chained").replace(title=title))
    app.page.set_viewport_size({"width": 1366, "height": 500})
    (broken := tmp_path / "broken.yaml").write_text("a: [")
    app.open(broken)
    app.button("Add a note").scroll_into_view_if_needed()
    for shown in (app.button("Undo"), app.page.get_by_text("This is not valid YAML"), app.page.get_by_text(title)):
        expect(shown.first).to_be_in_viewport(ratio=1)
    app.click("Open")
    app.click("Open")
    expect(app.page.get_by_text("Or your project's folder")).to_be_in_viewport()
    fits = "text => text.scrollWidth <= text.clientWidth && text.scrollHeight <= text.clientHeight + 1"
    assert app.page.locator(".sl-title p").evaluate(fits)
