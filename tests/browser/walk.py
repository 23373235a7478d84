"""A seeded random walk over the whole app: python -m tests.browser.walk --actions 2000 --seed 1"""

import argparse
import io
import random
import sys
import zipfile
from collections import Counter

from playwright.sync_api import Error as BrowserError
from playwright.sync_api import sync_playwright

from harness.app_driver import ROOT, App, launch, serve
from harness.curricula import REACH
from tests.browser import walk_checks as checks
from tests.browser import walk_screen as screen
from tests.ui.growing import EVENTS, events_until

FILES = sorted(
    path
    for folder in ("examples", "tests/cases")
    for path in (ROOT / folder).rglob("*")
    if path.is_file() and path.suffix != ".pyc"
)
GOOD = ["0", "1", "2", "7", "40", "300", "0.5", "0,25", "0.9", "3e-4", "10 %", "2k", "10, 20", "warm up"]
BAD = [
    "",
    " ",
    "-1",
    "fast",
    "nan",
    "inf",
    "1e400",
    "1e-400",
    "9" * 30,
    "10.000",
    "150%",
    "1/0",
    "[1",
    "a: b",
    "<b>é😀",
]
TEXTS = [
    "0 1\n10 0.5\n20 0",
    "0.1 0.4 0.3 0.7 0.8 0.9",
    "**A** note\n\n# of $two$ lines",
    "optimizer = SGD(model.parameters(), lr=0.1)\nscheduler = StepLR(optimizer, step_size=args.every)",
]
LOSSES = ROOT / "harness" / "loss_runs"
SLOW = ("Run torch",)
"""It takes many seconds, and has tests of its own."""
_HISTORY = ("Undo", "Redo")


def _zipped_runs(*steps):
    """The sample run, as it was at each of these steps."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for step in steps:
            archive.write(REACH / "configuration.yaml", f"until_{step}/configuration.yaml")
            archive.writestr(f"until_{step}/Reach/{EVENTS.name}", events_until(step))
    return {"name": "runs.zip", "mimeType": "application/zip", "buffer": packed.getvalue()}


RUNS = {
    "a run that trains": [_zipped_runs(12_000)],
    "two runs of lessons": [_zipped_runs(9000, 20_000)],
    "a loss": [LOSSES / "constant_third.csv"],
    "two losses": [LOSSES / "cosine.csv", LOSSES / "early_drop.csv"],
}


class Walk:
    """Each action is a method. It gives False if the page has nothing for it to act on."""

    def __init__(self, app, server, seed):
        self.app, self.server, self.random = app, server, random.Random(seed)
        self.mouse, self.keyboard = app.page.mouse, app.page.keyboard
        self.counts, self.places, self.trail = Counter(), Counter(), []
        self.design, self.earlier = screen.design_text(app), []
        self.controls, self.reached = [], Counter()

    def step(self):
        while not self.take(*self.random.choices(list(WEIGHTS), list(WEIGHTS.values()))):
            pass

    def take(self, action):
        """Gives whether the page had something for it."""
        self.controls = [control for control in screen.controls(self.app) if control.name not in SLOW]
        place = screen.place(self.app)
        self.trail.append(f"{place}: {action.__name__}")
        if action(self) is False:
            self.trail.pop()
            return False
        self.counts[action.__name__] += 1
        self.places[place] += 1
        checks.no_errors(self.app)
        return True

    def _find(self, *kinds, named=None):
        """A control that nothing covers, and its box. One in an open menu comes first, and then often one for runs."""
        fitting = [
            control
            for control in self.controls
            if control.kind in kinds
            and (control.name in named if named else control.name not in (*checks.DOWNLOADS, *_HISTORY))
        ]
        if any(control.in_menu for control in self.controls) and self.random.random() < 0.9:
            fitting = [control for control in fitting if control.in_menu]
        elif self.random.random() < 0.5:
            fitting = [control for control in fitting if control.of_runs] or fitting
        control = self.random.choice(fitting) if fitting else None
        if not (control and (box := screen.reach(self.app, control))):
            return None, None
        self._note(repr(control.name[:50]))
        if control.of_runs:
            self.reached[control.name[:30]] += 1
        return control, box

    def _note(self, words):
        self.trail[-1] += f" {words}"

    def _point(self, box, across=0.5, down=0.5):
        return box["x"] + across * box["width"], box["y"] + down * box["height"]

    def _now(self):
        self.app.settle()
        checks.no_errors(self.app)
        return screen.design_text(self.app)

    def _looked(self, complaint="Looking changed the design."):
        before, self.design = self.design, self._now()
        checks.same(before, self.design, complaint)

    def _edited(self, undoes=False):
        before, self.design = self.design, self._now()
        if self.design == before:
            return
        self.earlier.append(before)
        if undoes or self.random.random() < 0.3:
            self._note("and Undo, Redo")
            self.keyboard.press("Control+z")
            checks.same(before, self._now(), "Undo did not restore the design.")
            self.keyboard.press("Control+Shift+z")
            self._looked("Redo did not restore the design.")

    def _judge(self, control, place, undoes=False):
        self._looked() if checks.only_looks(control, place) else self._edited(undoes)

    def _click(self, *kinds, count=1):
        (control, box), place = self._find(*kinds), screen.place(self.app)
        if control is None:
            return False
        self._note(control.value or "")
        point = self._point(box, self.random.uniform(0.3, 0.7), self.random.uniform(0.2, 0.8))
        self.mouse.click(*point, click_count=count, delay=60 * (count - 1))
        return self._judge(control, place, undoes=count > 1)

    def click(self):
        return self._click("button")

    def double_click(self):
        return self._click("button", "menu", "page", "chart", count=2)

    def go(self):
        return self._click("page")

    def menu(self):
        return self._click("menu")

    def fold(self):
        return self._click("fold")

    def tab(self):
        return self._click("tab")

    def switch(self):
        return self._click("switch")

    def escape(self):
        self.keyboard.press("Escape")
        self._looked()

    def select(self):
        (control, _), place = self._find("select"), screen.place(self.app)
        if control is None:
            return False
        self._note(index := self.random.randrange(int(control.value)))
        screen.element(self.app, control).select_option(index=index)
        return self._judge(control, place)

    def _type(self, values, ending):
        (control, box), place = self._find("box"), screen.place(self.app)
        if control is None:
            return False
        self.mouse.click(*self._point(box))
        has_lines = self.app.page.evaluate("document.activeElement.tagName") == "TEXTAREA"
        text = self.random.choice(TEXTS if has_lines and values is GOOD else values)
        self._note(f"{text!r} {ending}")
        self.keyboard.press("Control+a")
        self.keyboard.insert_text(text) if text else self.keyboard.press("Delete")
        if ending == "away":
            self.app.page.locator(".sl-brand").click()
        else:
            self.keyboard.press("Control+Enter" if has_lines and ending == "Enter" else ending)
        is_answer = any(other.name == "Draw it" for other in self.controls)  # Enter then opens the script.
        return self._edited() if is_answer else self._judge(control, place)

    def type_good(self):
        return self._type(GOOD, "Enter")

    def type_bad(self):
        return self._type(BAD, "Enter")

    def type_without_enter(self):
        return self._type(self.random.choice([GOOD, GOOD, BAD]), self.random.choice(["Tab", "away"]))

    def _drag(self, kind, reach):
        (control, box), place = self._find(kind), screen.place(self.app)
        if control is None:
            return False
        x, y = self._point(box, self.random.uniform(0.2, 0.8) if kind in ("slider", "chart") else 0.5)
        dx, dy = (self.random.randint(-most, most) for most in reach)
        self._note(f"by {dx}, {dy}")
        self.mouse.move(x, y)
        self.mouse.down()
        self.mouse.move(x + dx, y + dy, steps=3)
        if self.random.random() < 0.3:
            self._looked("A drag changed the design before its release.")
        self.mouse.up()
        return self._judge(control, place)

    def drag_slider(self):
        return self._drag("slider", (40, 5))

    def drag_handle(self):
        return self._drag("handle", (150, 80))

    def drag_stage(self):
        return self._drag("grip", (100, 200))

    def zoom(self):
        return self._drag("chart", (self.random.choice([0, 200]), 0))

    def arrow_key(self):
        (control, _), place = self._find("handle", "grip", "chart", "box"), screen.place(self.app)
        if control is None or not screen.element(self.app, control).evaluate(
            "one => (one.focus(), one === document.activeElement)"
        ):
            return False
        self._note(key := self.random.choice(["ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight"]))
        self.keyboard.press(key)
        return self._judge(control, place)

    def undo(self):
        """A step of the history may also be a change of the log alone, which leaves the design."""
        if self.random.random() < 0.5:
            self.keyboard.press("Control+z")
        else:
            self.app.page.locator(".sl-bar").get_by_role("button", name="Undo").click(force=True)
        before, self.design = self.design, self._now()
        if self.design != before:
            checks.same(self.earlier.pop() if self.earlier else before, self.design, "Undo did not restore the design.")

    def open_file(self):
        path = self.random.choice(FILES)
        self._upload(path.relative_to(ROOT), path)

    def open_run(self):
        name = self.random.choice(list(RUNS))
        self._upload(name, RUNS[name])

    def _upload(self, name, files):
        uploaders = self.app.page.locator("input[type=file]:not([webkitdirectory])")
        if not uploaders.count():
            self.keyboard.press("Escape")
            self.app.click("Open", self.app.page.locator(".sl-bar"))
            self._looked()
        index = self.random.randrange(uploaders.count())
        self._note(f"{name} into uploader {index}")
        box = uploaders.nth(index).element_handle()
        takes_several = box.evaluate("box => box.multiple")
        box.set_input_files(files if takes_several or not isinstance(files, list) else files[0])
        self._edited()

    def download(self):
        control, box = self._find("button", named=checks.DOWNLOADS)
        if control is None or (control.name.endswith(("PNG", "SVG")) and self.random.random() < 0.7):
            return False
        with self.app.page.expect_download() as waiting:
            self.mouse.click(*self._point(box))
        self._looked()
        checks.DOWNLOADS[control.name](self.app, waiting.value.path().read_bytes())
        return None

    def save(self):
        checks.design_file(self.app, self._design_file())
        self._looked()

    def _design_file(self):
        self.keyboard.press("Escape")
        return self.app.save("Design file")

    def back(self):
        if not self.app.page.evaluate("navigation.canGoBack"):
            return False
        self.app.page.go_back()
        return self._looked("Back changed the design.")

    def _survive(self, what, interrupt):
        file, place, boxes = self._design_file(), screen.place(self.app), screen.boxes(self.app)
        interrupt()
        self._looked(f"A {what} changed the design.")
        assert screen.place(self.app) == place, f"A {what} changed the page."
        checks.same_boxes(boxes, screen.boxes(self.app), f"A {what} changed the boxes.")
        checks.same(file.decode(), self._design_file().decode(), f"A {what} changed the design file.")

    def reload(self):
        self._survive("reload", self.app.reload)

    def restart(self):
        self._survive("restart", lambda: self.app.restart(self.server))

    def recover(self):
        """After a fault, so that a long walk can find the next one."""
        self.mouse.up()
        self.app.restarting = False
        self.app.reload()
        if self.app.page.locator('[data-testid="stException"]').count():
            self.app.page.goto(f"{self.server}/gallery")
            self.app.settle()
            self.app.click("New")
        self.design, self.earlier, self.app.problems = screen.design_text(self.app), [], []


WEIGHTS = {
    Walk.click: 16,
    Walk.double_click: 4,
    Walk.go: 12,
    Walk.menu: 6,
    Walk.fold: 3,
    Walk.tab: 6,
    Walk.switch: 7,
    Walk.select: 7,
    Walk.escape: 0.5,
    Walk.type_good: 9,
    Walk.type_bad: 6,
    Walk.type_without_enter: 5,
    Walk.drag_slider: 7,
    Walk.drag_handle: 6,
    Walk.drag_stage: 4,
    Walk.zoom: 3,
    Walk.arrow_key: 3,
    Walk.undo: 3,
    Walk.open_file: 3,
    Walk.open_run: 5,
    Walk.download: 6,
    Walk.save: 1,
    Walk.back: 1.5,
    Walk.reload: 0.7,
    Walk.restart: 0.2,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--actions", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    arguments, faults = parser.parse_args(), 0
    with sync_playwright() as playwright, launch(playwright) as browser, serve() as server:
        walk = Walk(App(browser.new_page(viewport={"width": 1366, "height": 768}), server), server, arguments.seed)
        for number in range(1, arguments.actions + 1):
            try:
                walk.step()
            except (AssertionError, BrowserError) as fault:
                faults += 1
                print(f"Action {number}: {fault}", *walk.trail[-6:], walk.app.page.url, "", sep="\n  ", flush=True)
                walk.recover()
            if number % 100 == 0:
                print(f"{number} actions, {faults} faults", flush=True)
    for counts in (walk.counts, walk.places, walk.reached):
        print(", ".join(f"{name} {count}" for name, count in counts.most_common()))
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
