"""The three hosts against a bare Streamlit page, in real Chromium and in one run: python -m benchmarks.app [PART...]

It exits with 1 if a target is missed.
"""

import argparse
import math
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import partial
from statistics import median
from tempfile import TemporaryDirectory

import psutil
from playwright.sync_api import Browser, Page, Playwright, sync_playwright

from harness.app_driver import App, Server, chromium_options, launch, middle, serve
from harness.hosts import jupyter_lab, published
from schedlab.design import link
from schedlab.design.gallery import example
from schedlab.design.model import Design
from schedlab.schedules import Schedule

EDIT_RATIO, FIRST_SCREEN_RATIO, SITE_RATIO = 1.2, 1.3, 0.5
FRAMES_A_SECOND = 50
FIRST_FRAME, COLD_EDIT, WARM_EDIT = 150, 5000, 2000
"""Milliseconds."""
GROWTH = 1.05
"""Memory has levelled off if the last third of the rounds peaks within this factor of the third before it."""
PARTS = ("edit", "first", "site", "drag", "memory")
_MOVES = 120
_BARE = (sys.executable, "-m", "streamlit", "run", "benchmarks/bare_page.py", "--server.headless=true")

# One signal for both pages: the SVG that holds the curve has other paths or labels, and that frame has been painted.
_PICTURE = """() => {
  const svg = document.querySelector(".sl-tall > svg:has([data-line]), .main-svg:has(.js-line)");
  return svg && svg.textContent + [...svg.querySelectorAll("[data-line], .js-line")].map((p) => p.getAttribute("d"));
}"""
_PAINTED = f"""async (old) => {{
  let picture;
  for (const start = performance.now(); !picture || picture === old; picture = ({_PICTURE})()) {{
    if (await new Promise(requestAnimationFrame) > start + 60_000) throw new Error("No new curve was painted.");
  }}
  const {{ port1, port2 }} = new MessageChannel();
  await new Promise((done) => {{ port1.onmessage = done; port2.postMessage(0); }});
  return {{ time: performance.now(), picture }};
}}"""
_FROM_ENTER = f"""(box) => {{
  const old = ({_PICTURE})();
  window.timed = new Promise((done) => box.addEventListener("keydown", done, {{ once: true }})).then(async (press) => {{
    const {{ time, picture }} = await ({_PAINTED})(old);
    return {{ time: time - press.timeStamp, picture }};
  }});
}}"""
# It types as soon as there is a box, and gives the time at which the edited curve has been painted.
_EDITED = f"""async (typed) => {{
  const {{ picture }} = await ({_PAINTED})(null);
  const box = document.querySelector('[aria-label="Base value"]');
  box.value = typed;
  box.dispatchEvent(new Event("input"));
  box.dispatchEvent(new KeyboardEvent("keydown", {{ key: "Enter" }}));
  return (await ({_PAINTED})(picture)).time;
}}"""
# On the page's own clock, so that the driver's round trips do not count.
_FROM_PRESS = """({ chart }) => {
  window.timed = new Promise((done) => addEventListener("pointerdown", done, { once: true, capture: true }))
    .then(async (press) => {
      while (!chart.frame) await new Promise(requestAnimationFrame);
      return performance.now() - press.timeStamp;
    });
}"""
_DRAWS = "({ chart }) => [chart.drawn, performance.now()]"


@contextmanager
def _tab(browser: Browser) -> Iterator[Page]:
    """Of a new profile, with nothing cached or stored."""
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        yield context.new_page()


def _address(server: str, schedule: Schedule) -> str:
    return f"{server}/?d={link.encode(Design(schedules={'learning_rate': schedule}))}"


def _millions() -> dict[str, Schedule]:
    def of(name: str) -> Schedule:
        schedule = example(name).schedules["learning_rate"]
        return schedule.replace(length=10**6, stack=schedule.stack.rescaled(10**6 / schedule.length))

    return {"closed forms": of("warmup_stable_decay"), "torch stages": of("warmup_cosine")}


def _report(what: str, figures: str, is_met: bool) -> bool:
    print(f"| {what} | {figures} | {'met' if is_met else 'MISSED'} |", flush=True)
    return is_met


def _race(what: str, bare: Callable[[int], float], ours: Callable[[int], float], repeats: int, most: float) -> bool:
    """They take turns, also at going first. The first turn warms both up, and does not count."""
    times: dict[Callable[[int], float], list[float]] = {bare: [], ours: []}
    for turn in range(repeats + 1):
        for runner in (ours, bare) if turn % 2 else (bare, ours):
            times[runner].append(runner(turn))
    peer, own = (median(taken[1:]) for taken in times.values())
    figures = f"{own:.0f} ms, the bare page {peer:.0f} ms: {own / peer:.2f}× (at most {most}×)"
    return _report(what, figures, own / peer <= most)


def _edit(page: Page, label: str, turn: int) -> float:
    page.bring_to_front()
    box = page.get_by_label(label, exact=True)
    box.fill(f"{200 + turn}e-{3 + turn % 2}")  # Tenfold up and down, so that the axis gets other labels.
    page.wait_for_timeout(200)
    box.evaluate(_FROM_ENTER)
    box.press("Enter")
    painted = page.evaluate("window.timed")
    page.wait_for_selector('html:not([data-sending], [data-saving]) [data-test-script-state="notRunning"]')
    page.wait_for_timeout(200)
    assert page.evaluate(_PICTURE) == painted["picture"], "The clock stopped before the final curve."
    return painted["time"]


def _first_screen(page: Page, address: str) -> float:
    page.goto(address, wait_until="commit")
    return page.evaluate(_PAINTED, None)["time"]


def edits(browser: Browser, ours: Server, bare: Server, repeats: int) -> Iterator[bool]:
    for what, schedule in _millions().items():
        with _tab(browser) as peer, _tab(browser) as own:
            _first_screen(peer, bare)
            _first_screen(own, _address(ours, schedule))
            runners = partial(_edit, peer, "base"), partial(_edit, own, "Base value")
            yield _race(f"A typed edit of 10⁶ steps, {what}", *runners, repeats, EDIT_RATIO)


def first_screens(browser: Browser, what: str, ours: str, bare: Server, repeats: int, most: float) -> bool:
    def visit(address: str, _: int) -> float:
        with _tab(browser) as page:
            return _first_screen(page, address)

    return _race(what, partial(visit, bare), partial(visit, ours), repeats, most)


def first_edits(playwright: Playwright, site: str, repeats: int) -> Iterator[bool]:
    """In a profile on disk, as a visitor has. The warm visit is the next day's: the browser has started again."""
    cold, warm = list[float](), list[float]()
    for _ in range(repeats):
        with TemporaryDirectory() as profile:
            for times, typed in ((cold, "0.1"), (warm, "0.002")):
                with playwright.chromium.launch_persistent_context(profile, **chromium_options()) as context:
                    page = context.pages[0]
                    page.wait_for_timeout(2000)  # For the browser's own start.
                    page.goto(f"{site}/", wait_until="commit")
                    times.append(page.evaluate(_EDITED, typed))
                    page.wait_for_timeout(1000)
    for what, times, most in (("cold", cold, COLD_EDIT), ("warm", warm, WARM_EDIT)):
        figures = f"{median(times):.0f} ms (at most {most})"
        yield _report(f"The site draws an edit, from a {what} load", figures, median(times) <= most)


def _drag(app: App, label: str, way: tuple[int, int]) -> tuple[float, float]:
    """Milliseconds from the press until the curve follows, and from then on its frames a second."""
    mouse, (x, y) = app.page.mouse, middle(app.page.get_by_label(label).first)
    mouse.move(x, y)
    app.chart().evaluate(_FROM_PRESS)
    mouse.down()
    mouse.move(x + 5 * way[0], y + 5 * way[1])
    wait = app.page.evaluate("window.timed")
    first, start = app.chart().evaluate(_DRAWS)
    for move in range(_MOVES):
        along = abs(move % 20 - 10) - 5
        mouse.move(x + along * way[0], y + along * way[1])
    last, end = app.chart().evaluate(_DRAWS)
    app.release()
    app.click("Undo")
    return wait, 1000 * (last - first) / (end - start)


def drags(host: str, opened: Callable[[str], AbstractContextManager[App]], repeats: int) -> Iterator[bool]:
    """`opened` takes an address without its root."""
    cases = {f"a slider, {what}": (_address("", one), "Drag Base value", (6, 0)) for what, one in _millions().items()}
    cases["a knot"] = (_address("", example("dqn_epsilon").schedules["epsilon"]), "Knot 2", (6, -3))
    cases["a threshold"] = ("/curriculum", "Threshold of", (0, 3))
    for what, (address, label, way) in cases.items():
        with opened(address) as app:
            wait, rate = map(median, zip(*(_drag(app, label, way) for _ in range(repeats)), strict=True))
        figures = f"{rate:.0f} frames a second (at least {FRAMES_A_SECOND}), from {wait:.0f} ms (at most {FIRST_FRAME})"
        yield _report(f"{host}: dragging {what}", figures, rate >= FRAMES_A_SECOND and wait <= FIRST_FRAME)


def drags_in_each_host(browser: Browser, ours: Server, site: str, repeats: int) -> Iterator[bool]:
    @contextmanager
    def in_a_tab(root: str, address: str) -> Iterator[App]:
        with _tab(browser) as page:
            yield App(page, root + address)

    yield from drags("The app", partial(in_a_tab, ours), repeats)
    yield from drags("The site", partial(in_a_tab, site), repeats)
    with jupyter_lab(browser) as lab:

        def in_a_cell(address: str) -> AbstractContextManager[App]:
            return nullcontext(lab.run(f"import schedlab; schedlab.edit('http://localhost{address}', height=768)")[0])

        yield from drags("JupyterLab", in_a_cell, repeats)


def _round(browser: Browser, ours: Server, number: int, sessions: int) -> float:
    """The server's megabytes, with all of the round's sessions open and edited."""
    with ExitStack() as tabs:
        apps = {1 + number + i / 100: App(tabs.enter_context(_tab(browser)), ours) for i in range(sessions)}
        for base, app in apps.items():
            app.box("Base value").fill(str(base))
            app.box("Base value").press("Enter")
        for base, app in apps.items():
            app.type("Run length", 1_000_000 + 20 * number)
            assert math.isclose(max(app.drawn().values()), base), "A session shows a design that is not its own."
        return psutil.Process(ours.pid).memory_info().rss / 2**20


def memory(browser: Browser, ours: Server, rounds: int, sessions: int) -> bool:
    sizes, third = [_round(browser, ours, number, sessions) for number in range(rounds)], rounds // 3
    growth = max(sizes[-third:]) / max(sizes[-2 * third : -third])
    figures = f"{', '.join(f'{size:.0f}' for size in sizes)} MB: {growth:.2f}× in the last third (at most {GROWTH}×)"
    return _report(f"Memory over {rounds} rounds of {sessions} sessions", figures, growth <= GROWTH)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"Any of {', '.join(PARTS)}. By default, all.")
    parser.add_argument("--repeats", type=int, default=25)
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--sessions", type=int, default=20)
    given, met = parser.parse_args(), list[bool]()
    if not set(parts := given.parts or PARTS) <= set(PARTS) or given.rounds < 3:
        parser.error(f"The parts are {', '.join(PARTS)}, and memory needs 3 rounds or more.")
    print("| What | Medians | Target |\n|---|---|---|")
    with sync_playwright() as playwright, launch(playwright) as browser:
        with serve() as ours, serve(command=_BARE, flag="--server.port") as bare, published() as site:
            if "edit" in parts:
                met += edits(browser, ours, bare, given.repeats)
            if "first" in parts:
                met.append(
                    first_screens(browser, "The app's first screen", ours, bare, given.repeats, FIRST_SCREEN_RATIO)
                )
            if "site" in parts:
                met.append(
                    first_screens(browser, "The site's first curve", f"{site}/", bare, given.repeats, SITE_RATIO)
                )
                met += first_edits(playwright, site, math.ceil(given.repeats / 5))
            if "drag" in parts:
                met += drags_in_each_host(browser, ours, site, math.ceil(given.repeats / 5))
        if "memory" in parts:
            with serve() as fresh:
                met.append(memory(browser, fresh, given.rounds, given.sessions))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
