"""Drives the app as a person would."""

import math
import os
import re
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import expect

from schedlab.design.file import loads

ROOT = Path(__file__).resolve().parents[1]
_QUIET = """async () => { for (let i = 0; i < 2; i++)
  await new Promise((done) => setTimeout(() => requestAnimationFrame(done), 30)); }"""
_IDLE = """() => !!document.querySelector(
    'html[data-session]:not([data-sending], [data-saving], [data-uploading]) .sl-bar')
  && !document.querySelector('[data-testid="stSkeleton"], [data-stale="true"]')
  && !document.querySelector('[data-test-script-state]:not([data-test-script-state="notRunning"])')
  && !document.querySelector('[data-test-connection-state]:not([data-test-connection-state="CONNECTED"])')"""
# A handler's traceback is gone again by the time that the page has come to rest.
_WATCH = """void new MutationObserver(() => {
  const shown = document.querySelector('[data-testid="stException"]');
  if (shown) console.error(`A traceback: ${shown.textContent}`);
}).observe(document, { childList: true, subtree: true })"""
_PLACES = {"Editor": "Design", "Recipes": "Design", "Compare": "Design", "Fit to a log": "Design"}


def chromium_options():
    path = os.environ.get("SCHEDLAB_CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    assert path, "Chromium is not on PATH. Install it, or set SCHEDLAB_CHROMIUM."
    return {"executable_path": path, "args": ["--disable-gpu", "--disable-quic"]}


def launch(playwright):
    return playwright.chromium.launch(**chromium_options())


class Server(str):
    """A server on a free port, and its address. It runs inside `with`."""

    def __new__(cls, command, flag, cwd, probe="_stcore/health", **options):
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            port = free.getsockname()[1]
        server = super().__new__(cls, f"http://localhost:{port}")
        server.command, server.cwd = [*command, f"{flag}={port}" if flag else str(port)], cwd
        server.probe, server.options = probe, options
        return server

    def __enter__(self):
        self.process = subprocess.Popen(self.command, cwd=self.cwd, stdout=subprocess.DEVNULL, **self.options)
        self.pid = self.process.pid
        while True:
            try:
                urllib.request.urlopen(f"{self}/{self.probe}", timeout=5).close()
                return self
            except OSError:
                assert self.process.poll() is None, "The server stopped."
                time.sleep(0.1)

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def restart(self):
        self.__exit__()
        self.__enter__()


def serve(*arguments, command=(sys.executable, "-m", "schedlab", "app", "--no-browser"), flag="--port", cwd=ROOT):
    return Server([*command, *map(str, arguments)], flag, cwd)


class App:
    def __init__(self, page, address=None):
        """Without an address, the app is already on the page."""
        self.page, self.problems = page, []
        self.loading, self.traffic, self.restarting = set(), 0, False
        self.listeners = {
            "console": self._logged,
            "pageerror": lambda error: self.problems.append(str(error)),
            "request": self._requested,
            "requestfinished": lambda request: self.loading.discard(request),
            "requestfailed": lambda request: self.loading.discard(request),
            "websocket": self._connected,
        }
        for event, listener in self.listeners.items():
            page.on(event, listener)
        if address:
            page.add_init_script(_WATCH)
            page.goto(address)
        self.settle()

    def leave(self):
        """For a page that outlives this app."""
        for event, listener in self.listeners.items():
            self.page.remove_listener(event, listener)

    def _logged(self, message):
        # At a page's own address, Streamlit's client first tries that address as the server's root, and gets a 404.
        source = message.location.get("url", "")
        is_probe = re.search(r"\d/\w+/_stcore/(health|host-config)$", source)
        is_away = self.restarting and re.search(
            "_stcore|Client Error|Is Streamlit still running", message.text + source
        )
        if message.type == "error" and not is_probe and not is_away:
            self.problems.append(f"{message.text} {source}")

    def _requested(self, request):
        address = urlsplit(request.url)
        if address.scheme in ("http", "https") and address.hostname != "localhost":
            self.problems.append(request.url)
        if request.resource_type == "script":
            self.loading.add(request)
            self._count()

    def _connected(self, socket):
        self.loading.clear()  # A reload leaves the old page's requests unanswered.
        socket.on("framesent", self._count)
        socket.on("framereceived", self._count)

    def _count(self, _=None):
        self.traffic += 1

    def settle(self):
        """Wait until the page is idle, and has stayed so with nothing sent, received or loading."""
        for _ in range(600):
            self.page.wait_for_function(_IDLE, timeout=120_000)
            before, was_loading = self.traffic, bool(self.loading)
            # On the page's own clock, so that a busy machine cannot use the time up before the page has had its turn.
            self.page.evaluate(_QUIET)
            if self.traffic == before and not was_loading and self.page.evaluate(_IDLE):
                self.problems += self.page.get_by_text("schedlab failed with").all_inner_texts()
                return
        raise AssertionError(f"The page does not come to rest. Still loading: {self.loading}")

    def reload(self):
        self.page.reload()
        self.settle()

    def restart(self, server, meanwhile=lambda: None):
        """The tab stays open, and finds the new server by itself."""
        self.restarting, old = True, self.page.locator("html").get_attribute("data-session")
        server.__exit__()
        self.page.wait_for_selector('[data-testid="stApp"]:not([data-test-connection-state="CONNECTED"])')
        meanwhile()
        server.__enter__()
        self.page.wait_for_selector(f'html:not([data-session="{old}"])', state="attached", timeout=60_000)
        self.settle()
        self.restarting = False

    def button(self, name, within=None):
        """A button, a menu or a link, whose name is or else holds `name`."""
        place = within or self.page
        for exact in (True, False):
            found = place.get_by_role("button", name=name, exact=exact).or_(
                place.get_by_role("link", name=name, exact=exact)
            )
            if found.locator("visible=true").count():
                break
        return found.locator("visible=true").first

    def click(self, name, within=None):
        self.button(name, within).click()
        self.settle()

    def pick(self, menu, item, within=None):
        self.button(menu, within).click()
        self.click(item, self.page.locator(".sl-menu[open]"))

    def card(self, name):
        """Of a stage or a lesson."""
        return self.page.get_by_role("group", name=name).first

    def box(self, label, within=None):
        return (within or self.page).get_by_label(label, exact=True).locator("visible=true").first

    def type(self, label, value, within=None):
        box = self.box(label, within)
        box.fill(str(value))
        box.press("Control+Enter" if box.evaluate("box => box.tagName") == "TEXTAREA" else "Enter")
        self.settle()

    def choose(self, label, option):
        self.box(label).select_option(label=option)
        self.settle()

    def press(self, words):
        """Click a switch, a tab, a fold or a segment by its words."""
        self.page.locator("label, summary").filter(has_text=re.compile(f"^{re.escape(words)}$")).locator(
            "visible=true"
        ).first.click()
        self.settle()

    def go(self, title):
        if title in _PLACES and not self.page.locator(".sl-tabs").count():
            self.go(_PLACES[title])
        self.click(title, self.page.locator(".sl-bar nav"))

    def upload(self, *paths, index=0):
        """Into an uploader that is on the page."""
        self.page.locator("input[type=file]").nth(index).set_input_files(paths)
        self.settle()

    def _show_open_panel(self):
        if self.button("Open").get_attribute("aria-expanded") != "true":
            self.click("Open")

    def open(self, *paths):
        self._show_open_panel()
        self.upload(*paths)

    def paste(self, code):
        self._show_open_panel()
        self.box("Or paste your code or config").fill(code)
        self.click("Read it")

    def download(self, name):
        with self.page.expect_download() as waiting:
            self.button(name).click()
        self.settle()
        return waiting.value.path().read_bytes()

    def save(self, what):
        self.click("Save and share")
        content = self.download(what)
        self.page.keyboard.press("Escape")
        return content

    def design(self):
        return loads(self.save("Design file").decode())

    def link(self):
        self.click("Save and share")
        address = self.page.get_by_role("region", name="Link").inner_text()
        self.page.keyboard.press("Escape")
        return address

    def sees(self, words):
        expect(self.page.get_by_text(words).locator("visible=true").first).to_be_visible()

    def table(self, name):
        """Its cells, even if it is folded away."""
        rows = self.page.get_by_role("region", name=name, exact=True, include_hidden=True).locator("tbody tr")
        return rows.evaluate_all("rows => rows.map(row => [...row.cells].map(cell => cell.textContent))")

    def chart(self, index=0):
        return self.page.locator(".sl-chart").nth(index)

    def curves(self, index=0):
        """What a chart draws now, during a drag too: each line's x and y, by name."""
        return self.chart(index).evaluate(
            "({chart}) => Object.fromEntries(chart.shownFigure().panels.flatMap(panel => panel.lines)"
            ".map(line => [line.name, [[...line.x], [...line.y]]]))"
        )

    def drawn(self, name="learning_rate", index=0):
        return dict(zip(*self.curves(index)[name], strict=True))

    def pixel(self, x, y):
        """Where a point of the first chart is on the page, by arithmetic on its axes."""
        self.chart().scroll_into_view_if_needed()
        box, layout = (
            self.chart().bounding_box(),
            self.chart().evaluate("({chart}) => [chart.layout.x, chart.layout.ys[0]]"),
        )

        def along(scale, value):
            low, high, value = (math.log(v) if scale["log"] else v for v in (scale["low"], scale["high"], value))
            return scale["from"] + (value - low) / (high - low) * (scale["to"] - scale["from"])

        return box["x"] + along(layout[0], x), box["y"] + along(layout[1], y)

    def on_screen(self, x, y):
        """A point of the app's document, for the mouse. In a notebook, that document is a frame of the page."""
        header = self.page.locator(".sl-top")
        outer, inner = header.bounding_box(), header.evaluate("header => header.getBoundingClientRect().toJSON()")
        return x + outer["x"] - inner["x"], y + outer["y"] - inner["y"]

    def hold(self, start, end):
        """Press, and move, without letting go."""
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=6)
        self.settle()

    def release(self):
        self.page.mouse.up()
        self.settle()

    def drag(self, start, end):
        self.hold(start, end)
        self.release()


def middle(element, share=0.5):
    """A point of an element, `share` of the way across it."""
    element.scroll_into_view_if_needed()
    box = element.bounding_box()
    return box["x"] + share * box["width"], box["y"] + box["height"] / 2
