"""`schedlab site`, from a plain file server under a sub-path. The editor's own tests run there too."""

import base64
import io
import random
import zipfile

import numpy as np
import pytest
from playwright.sync_api import expect

import schedlab
from harness.app_driver import App, serve
from harness.hosts import published
from schedlab.core.bundle import EXAMPLES
from schedlab.design.file import dumps
from schedlab.design.gallery import example
from schedlab.design.model import Design, Exercise
from schedlab.frameworks.registry import targets
from schedlab.learn import LESSONS
from schedlab.ui.addresses import PAGES
from tests.random_designs import closed_schedule, mixed_schedule, torch_schedule

pytestmark = pytest.mark.hosts("site")

# It speaks to the worker as the page does, without waiting for the page to be drawn.
_SEND = """async ([mailbox, messages]) => {
  const { ask } = await import(mailbox);
  let answer;
  for (const [id, value] of messages) answer = await ask(id, value);
  return answer.file?.content;
}"""


@pytest.mark.parametrize("page", PAGES)
def test_each_page_has_its_address_and_asks_only_its_own_site(browser, site, page):
    with browser.new_context() as context:
        asked = []
        context.on("request", lambda request: asked.append(request.url))
        app = App(context.new_page(), f"{site}/{page}")
        expect(app.page).to_have_title(f"{PAGES[page]} · schedlab")
        expect(app.page.locator(".sl-error")).to_have_count(0)
        assert not app.problems
        assert any(url.endswith("app.pack") for url in asked)
        assert all(url.startswith((f"{site}/", "data:", "blob:")) for url in asked)


def test_an_edit_that_is_made_before_python_has_started_counts(browser, site):
    with browser.new_context() as context:
        held, page = [], context.new_page()
        context.route("**/app.pack", lambda route: held.append(route))
        page.goto(site)
        expect(page.locator(".sl-tall [data-line]").first).to_be_attached()
        page.get_by_label("Base value", exact=True).fill("0.5")
        page.keyboard.press("Enter")
        while not held:
            page.wait_for_timeout(50)
        held[0].continue_()
        assert App(page).drawn()[5000] == pytest.approx(0.5)


def test_what_has_no_browser_build_says_so_and_loses_nothing(chained):
    chained.open(EXAMPLES / "loss_run" / "cosine_24000.csv")
    chained.sees("Reading a log needs pandas")
    chained.sees("python start.py")
    chained.paste("accelerate launch train.py --learning_rate 1e-4 --lr_scheduler_type cosine --max_steps 10")
    chained.sees("needs tree-sitter")
    chained.click("Close", chained.page.locator(".sl-sheet"))
    chained.go("Fit to a log")
    chained.click("Try a sample log")
    chained.sees("Reading a log needs pandas")
    expect(chained.button("Try a sample log")).to_be_visible()
    chained.go("Editor")
    chained.press("Check against torch")
    chained.sees("python start.py")
    assert chained.design() == example("chained")


def test_an_export_that_is_a_shell_script_is_refused_and_another_can_be_chosen(showing):
    app = showing(example("chained").replace(trainer="megatron"), "export")
    app.sees("needs tree-sitter")
    expect(app.button("Download")).to_have_count(0)
    app.choose("Export to", targets()["torch"].label)
    assert b"def make_scheduler" in app.download("Download")
    app.choose("Export to", "Megatron-LM")
    app.sees("python start.py")
    expect(app.button("Download")).to_have_count(0)


def test_each_lesson_is_answered_but_that_on_the_loss(showing):
    app = showing(page="learn?lesson=decay")
    app.sees("python start.py")
    for lesson in (lesson for key, lesson in LESSONS.items() if key != "decay"):
        app.click(f". {lesson.title}")
        app.press(lesson.scene().right)
        app.click("Reveal")
        app.sees("Right.")
        app.click("All lessons")
    app.sees(f"{len(LESSONS) - 1} of {len(LESSONS)} lessons done")


def test_a_json_config_with_tabs_is_edited_in_place(app):
    config = '{\n\t"learning_rate": 0.001,\n\t"lr_scheduler_type": "linear",\n\t"max_steps": 100\n}\n'
    app.paste(config)
    app.type("Base value", "0.002")
    app.go("Export")
    assert app.download("Download").decode() == config.replace("0.001", "0.002")


def test_a_curriculum_on_synthetic_rewards_has_the_installed_forecast(showing):
    design = example("curriculum_rewards")
    rows = showing(design, "curriculum").table("Lesson changes")
    for row, change in zip(rows, schedlab.simulate(design).changes, strict=True):
        assert f"{change.step:,}" in row


def test_a_link_made_in_one_host_opens_in_the_others(visit, server, site, cell):
    [editor] = cell("schedlab.edit()")
    hosts = {
        "notebook": lambda address: cell(f"schedlab.edit({address!r})")[0],
        "site": lambda address: visit(f"{site}/?{address.partition('?')[2]}"),
        "app": lambda address: visit(f"{server}/?{address.partition('?')[2]}"),
    }
    address = editor.link()
    for base, (maker, make) in enumerate(hosts.items(), 1):
        app = make(address)
        app.type("Base value", base)
        address = app.link()
        for other in hosts.keys() - {maker}:
            assert hosts[other](address).drawn()[5000] == pytest.approx(base)


def test_the_app_makes_links_for_a_published_site(visit, site):
    with serve("--site", site) as server:
        app = visit(server)
        app.type("Base value", "0.25")
        assert app.link().startswith(f"{site}/?d=")
        assert visit(app.link()).drawn()[5000] == pytest.approx(0.25)
        app.click("Save and share")
        app.type("Make links for a published site", "example.org/lab/learn/?lesson=x")
        expect(app.page.get_by_role("region", name="Link")).to_contain_text("https://example.org/lab/?d=")
        app.page.close()


def test_a_teacher_s_designs_come_first_and_bring_no_source(visit, tmp_path):
    rate = example("chained").schedules["learning_rate"]
    task = Exercise(question="Double it, so that $r_0 = 0.06$.", target=rate.replace(base=0.06))
    schedlab.save(
        Design(title="Week </script> one", schedules={"learning_rate": rate}, exercise=task), tmp_path / "1.yaml"
    )
    (script := tmp_path / "ours.py").write_text(
        "KEY = 'a-secret'\noptimizer = SGD(p, lr=0.1)\nscheduler = StepLR(optimizer, 3)\n"
        "for epoch in range(9):\n    scheduler.step()\n"
    )
    with published(tmp_path / "1.yaml", script) as site:
        app = visit(f"{site}/gallery/")
        app.page.locator(".sl-cards .sl-pictured").first.click()
        app.settle()
        assert app.design().title == "ours" and app.design().source is None
        assert app.drawn()[3] == pytest.approx(0.01)
        app.go("Learn")
        app.click("Week </script> one")
        expect(app.page.locator("math")).to_be_visible()
        app.type("Base value", "0.06")
        app.sees("Solved.")


def random_design(seed):
    """Some runs are longer than a 32-bit integer, which is NumPy's default in the browser."""
    rng = random.Random(seed)
    schedule = rng.choice(
        [
            lambda: torch_schedule(seed),
            lambda: mixed_schedule(seed),
            lambda: closed_schedule(seed),
            lambda: closed_schedule(seed, lengths=(20_000, 5 * 10**9)),
        ]
    )()
    schedule = schedule.replace(clock=rng.choice(["updates", "env_steps"]))
    run = {"steps_per_update": 2048, "episode_length": 100, "updates_per_epoch": 50}
    return Design(schedules={"learning_rate": schedule}, run=run)


def text_of(content):
    """Of a package, its files."""
    if not content.startswith(b"PK"):
        return content.decode()
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def installed_export(design, target):
    try:
        export = schedlab.export(design, target)
    except schedlab.InputError:
        return None
    return text_of(export.archive() if export.package else export.content)


def test_200_random_designs_have_the_installed_values_and_exports(app):
    mailbox = app.page.locator('link[href$="mailbox.js"]').evaluate("link => link.href")

    def download(*messages):
        content = app.page.evaluate(_SEND, [mailbox, messages])
        return content and base64.b64decode(content)

    written = 0
    others = [name for name, target in targets().items() if name != "torch" and not target.writes_shell]
    for seed in range(200):
        design = random_design(seed)
        opening = [("place.Design", None), ("open", None), ("open.text", dumps(design)), ("open.read", None)]
        table = np.loadtxt(io.BytesIO(download(*opening, ("curve.csv", None))), delimiter=",", skiprows=1, ndmin=2)
        schedule = design.schedules["learning_rate"]
        if len(table):
            expected = np.column_stack([schedule.values(table[:, 0], group) for group in range(len(schedule.bases))])
            np.testing.assert_allclose(table[:, 1:], expected, rtol=1e-9, atol=1e-15 * schedule.base, err_msg=seed)
        last = table[-1, 0] if len(table) else -1
        assert last == schedule.length or np.isnan(schedule.values([last + 1])[0]), seed
        for target in ["torch", *random.Random(seed).sample(others, 2)]:
            got = download(("place.Export", None), ("export.target", target), ("export.download", None))
            assert (got and text_of(got)) == installed_export(design, target), (seed, target)
            written += got is not None
    assert written > 400
