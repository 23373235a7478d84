"""What axe-core says of every page, and the jobs by keyboard alone."""

import pytest
from playwright.sync_api import expect

from harness.app_driver import ROOT
from schedlab.core.bundle import EXAMPLES

AXE = ROOT / "node_modules" / "axe-core" / "axe.min.js"
_FAULTS = """async (scope) => (await axe.run(scope, { resultTypes: ["violations"] })).violations
  .filter(({ impact }) => impact === "serious" || impact === "critical")
  .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html.slice(0, 120)} ${node.failureSummary}`))"""
_PAGE = ".sl-form"
_FOCUSED = (
    "(document.activeElement.ariaLabel ?? (document.activeElement.labels?.[0] ?? document.activeElement).innerText)"
)
schemes = pytest.mark.parametrize("scheme", ["light", "dark"])


def faults(app, scope=_PAGE):
    if not app.page.evaluate("'axe' in window"):
        assert AXE.exists(), "axe-core is missing. Run npm ci."
        app.page.evaluate(AXE.read_text(encoding="utf-8"))
    return app.page.evaluate(_FAULTS, scope)


def faults_everywhere(app):
    """With the folds open, under each tab, and in each menu."""
    app.page.evaluate("document.querySelectorAll('.sl-fold').forEach(fold => fold.open = true)")
    found = faults(app)
    for menu in app.page.locator(".sl-menu > summary").all():
        menu.click()
        found += faults(app, ".sl-menu[open]")
        app.page.keyboard.press("Escape")
    tabs = app.page.locator(".sl-tabstrip label:not(:has(:checked))").all_inner_texts()
    for tab in tabs:
        app.press(tab)
        found += faults(app)
    return found


def test_axe_sees_a_fault(app):
    app.button("New").evaluate("button => button.textContent = ''")
    assert [fault.partition(":")[0] for fault in faults(app)] == ["button-name"]


@schemes
def test_the_design_page(visit, server, scheme):
    app = visit(server, scheme=scheme)
    found = faults_everywhere(app)
    app.click("Chain two torch schedulers")
    app.click("Add a note")
    app.click("Add an exercise")
    app.type("Question, in Markdown", "Why?")
    app.page.keyboard.press("Escape")
    app.click("Open")
    app.type("Step to explain", 10)
    app.type("gamma", "fast")
    found += faults_everywhere(app)
    app.box("Or paste your code or config").fill("scheduler = StepLR(SGD(p, lr=0.1), step_size=args.every)")
    app.click("Read it")
    app.sees("schedlab needs")
    assert not found + faults(app)


@schemes
def test_the_curriculum_and_the_export_of_a_run(visit, server, scheme):
    app = visit(f"{server}/curriculum", scheme=scheme)
    found = faults_everywhere(app)
    app.open(*(path for path in (EXAMPLES / "reach_run").iterdir() if path.name != "episodes.csv" and path.is_file()))
    app.click("Another log")
    found += faults(app)
    app.go("Export")
    assert not found + faults_everywhere(app)


@schemes
def test_the_other_pages(visit, server, scheme):
    app = visit(f"{server}/gallery", scheme=scheme)
    found = faults(app)
    app.go("Compare")
    app.click("Pin it as it is now")
    found += faults(app)
    app.press("Sweep one field")
    found += faults(app)
    app.go("Fit to a log")
    app.click("Try a sample log")
    found += faults(app)
    app.go("Learn")
    found += faults(app)
    app.click("Start the first lesson")
    found += faults(app)
    app.page.get_by_role("radio").first.check()
    app.click("Reveal")
    found += faults(app)
    app.click("All lessons")
    found += faults(app)
    app.click("Try it: forecast")
    app.sees("Chance of beating the logged run")
    assert not found + faults(app)


def tab_to(app, name, most=80):
    for _ in range(most):
        app.page.keyboard.press("Tab")
        if app.page.evaluate(f"document.activeElement !== document.body && {_FOCUSED}.startsWith({name!r})"):
            return
    raise AssertionError(f"{most} Tabs do not reach {name}.")


def keys(app, *names):
    for name in names:
        app.page.keyboard.press(name)
        app.settle()


def test_a_number_by_keyboard(chained):
    tab_to(chained, "gamma")
    chained.page.keyboard.type("0.5")
    keys(chained, "Enter")
    assert chained.drawn()[2] == pytest.approx(0.003 * 0.5**2)
    expect(chained.box("gamma")).to_be_focused()
    keys(chained, "ArrowUp")
    gamma = float(chained.box("gamma").input_value())
    assert gamma > 0.5
    assert chained.drawn()[2] == pytest.approx(0.003 * gamma**2)


def test_a_stage_is_added_and_moved_by_keyboard(chained):
    tab_to(chained, "Add a stage")
    keys(chained, "Enter")
    tab_to(chained, "linear")
    keys(chained, "Enter")
    assert chained.drawn()[4] == pytest.approx(0.003 * 0.3**4 * 0.8)
    tab_to(chained, "Move linear", most=20)
    keys(chained, "ArrowUp", "ArrowUp")
    expect(chained.page.locator(".sl-card .sl-head > .sl-switch")).to_have_text(
        ["linear", "ConstantLR", "ExponentialLR"]
    )
    expect(chained.button("Move linear")).to_be_focused()


def test_a_threshold_by_keyboard(visit, server):
    app = visit(f"{server}/curriculum")
    before = float(app.box("threshold").input_value())
    tab_to(app, "Threshold of")
    keys(app, "ArrowUp")
    once = float(app.box("threshold").input_value())
    keys(app, "ArrowUp")
    assert before < once < float(app.box("threshold").input_value())


def test_pasted_code_by_keyboard(app):
    tab_to(app, "Open")
    keys(app, "Enter")
    tab_to(app, "Or paste", most=10)
    app.page.keyboard.insert_text("optimizer = SGD(p, lr=0.1)\nscheduler = StepLR(optimizer, step_size=args.every)")
    tab_to(app, "Read it", most=1)
    keys(app, "Enter")
    tab_to(app, "args.every", most=20)
    app.page.keyboard.type("3")
    keys(app, "Enter")
    assert [app.drawn()[step] for step in (2, 3, 6)] == pytest.approx([0.1, 0.01, 0.001])


def test_an_export_by_keyboard(chained):
    tab_to(chained, "Export")
    keys(chained, "Enter")
    tab_to(chained, "Download", most=20)
    with chained.page.expect_download() as download:
        keys(chained, "Enter")
    assert "ExponentialLR(optimizer, gamma=0.3)" in download.value.path().read_text()


def test_the_inside_of_save_and_share_is_a_few_tabs_away(chained):
    tab_to(chained, "Save and share", most=14)
    keys(chained, "Enter")
    tab_to(chained, "Design file", most=1)
    with chained.page.expect_download() as download:
        keys(chained, "Enter")
    assert "gamma: 0.3" in download.value.path().read_text()
    tab_to(chained, "Link", most=3)
    keys(chained, "Escape")
    expect(chained.button("Save and share")).to_be_focused()
    expect(chained.page.locator(".sl-menu[open]")).to_have_count(0)
