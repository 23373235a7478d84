"""The app against a bare Streamlit page, in real Chromium and in one run: python -m benchmarks.app [speed|crowd]"""

import sys
from statistics import median
from typing import Any

import psutil
from playwright.sync_api import sync_playwright

from schedlab.design import link
from schedlab.design.gallery import example
from schedlab.design.model import Design
from schedlab.schedules import Schedule
from schedlab.schedules.editing import rescaled
from tests.browser.driver import App, launch, serve

EDITS, VISITS, SESSIONS, ROUNDS = 25, 9, 20, 5
_PEAK = """() => {
  const y = document.querySelector(".js-plotly-plot:has(.scatterlayer path)")?._fullData?.at(-1).y;
  return y ? Math.max(...(y._inputArray ?? y)) : null;
}"""
# Both clocks run in the page: from the Enter key, or from the navigation, to the first frame with the new curve.
_UNTIL = f"""async (old) => {{
  while (({_PEAK})() === old || ({_PEAK})() === null) await new Promise(requestAnimationFrame);
  return performance.now();
}}"""


def _millions() -> dict[str, Schedule]:
    def of(name: str) -> Schedule:
        schedule = example(name).schedules["learning_rate"]
        return schedule.replace(length=10**6, stack=rescaled(schedule.stack, 10**6 / schedule.length))

    return {"closed forms": of("warmup_stable_decay"), "torch stages": of("warmup_cosine")}


def _edit(app: App, value: float) -> float:
    app.page.bring_to_front()
    box = app.box("base")
    box.fill(str(value))
    app.page.evaluate(f"() => {{ window.drawn = ({_UNTIL})(({_PEAK})()); }}")
    box.evaluate("box => box.addEventListener('keydown', () => window.pressed = performance.now(), {once: true})")
    box.press("Enter")
    taken = app.page.evaluate("async () => await window.drawn - window.pressed")
    app.settle()
    return taken


def _first_screen(browser: Any, address: str) -> float:
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        page = context.new_page()
        page.goto(address, wait_until="commit")
        return page.evaluate(_UNTIL, None)


def _report(what: str, pairs: list[tuple[float, float]]) -> None:
    bare, ours = (median(times) for times in zip(*pairs, strict=True))
    print(f"| {what} | {bare:.0f} | {ours:.0f} | {ours / bare:.2f} |")


def speed(browser: Any, ours: str, bare: str) -> None:
    print("| Median, ms | Bare page | schedlab | Ratio |\n|---|--:|--:|--:|")
    for what, schedule in _millions().items():
        address = f"{ours}/?d={link.encode(Design(schedules={'learning_rate': schedule}))}"
        apps = [App(browser.new_page(viewport={"width": 1366, "height": 768}), one) for one in (bare, address)]
        times = [(_edit(apps[0], 0.2 + n / 100), _edit(apps[1], 0.2 + n / 100)) for n in range(EDITS + 1)]
        _report(f"An edit of 10⁶ steps, {what}", times[1:])
        for app in apps:
            app.page.close()
    _report("The first screen", [(_first_screen(browser, bare), _first_screen(browser, ours)) for _ in range(VISITS)])


def crowd(browser: Any, ours: Any) -> None:
    for round_ in range(ROUNDS):
        with browser.new_context() as context:
            apps, strangers = [App(context.new_page(), ours) for _ in range(SESSIONS)], 0
            bases = [1 + round_ + index / 100 for index in range(SESSIONS)]
            for app, base in zip(apps, bases, strict=True):
                app.box("base").fill(str(base))
                app.box("base").press("Enter")
            for app, base in zip(apps, bases, strict=True):
                app.page.bring_to_front()
                app.type("length", 100_000 + round_)
                strangers += abs(app.page.evaluate(_PEAK) - base * 0.1) > 1e-12
            megabytes = psutil.Process(ours.pid).memory_info().rss / 2**20
        print(f"{SESSIONS} new sessions: {strangers} saw a design not their own; {megabytes:.0f} MB", flush=True)


def main() -> None:
    streamlit = (sys.executable, "-m", "streamlit", "run", "benchmarks/bare_page.py", "--server.headless=true")
    with (
        sync_playwright() as playwright,
        launch(playwright) as browser,
        serve() as ours,
        serve(command=streamlit, flag="--server.port") as bare,
    ):
        if sys.argv[1:] != ["crowd"]:
            speed(browser, ours, bare)
        if sys.argv[1:] != ["speed"]:
            crowd(browser, ours)


if __name__ == "__main__":
    main()
