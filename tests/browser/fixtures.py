"""A real server and real Chromium. A traceback, a console error or a request beyond localhost fails a test."""

from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from harness.app_driver import App, launch, serve
from harness.hosts import jupyter_lab, published
from schedlab.design import link
from schedlab.design.gallery import example

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright, launch(playwright) as chromium:
        yield chromium


@pytest.fixture(scope="session")
def server():
    with serve() as address:
        yield address


@pytest.fixture(scope="session")
def site():
    with published() as address:
        yield address


@pytest.fixture(scope="session")
def lab(browser):
    with jupyter_lab(browser) as notebook:
        yield notebook


@pytest.fixture
def host():
    """The mark `hosts` runs a test in others too."""
    return "streamlit"


@pytest.fixture
def cell(lab):
    """Runs code in the notebook, and gives the editors that it shows."""
    apps = []

    def run(code, editors=1):
        shown = lab.run(f"import schedlab\n{code}", editors)
        apps.extend(shown)
        return shown

    yield run
    for app in apps:
        app.leave()
    assert not [problem for app in apps for problem in app.problems]


@pytest.fixture
def visit(browser):
    """Opens an address in a new tab of a new browser profile."""
    apps = []
    with ExitStack() as contexts:

        def open_tab(address, width=1366, height=768, scheme="light"):
            context = browser.new_context(viewport={"width": width, "height": height}, color_scheme=scheme)
            apps.append(App(contexts.enter_context(context).new_page(), address))
            return apps[-1]

        yield open_tab
        for app in apps:
            assert not app.problems


@pytest.fixture
def showing(request, host):
    """Opens a design, or the example of that name, by its link. Without one, it opens the first screen."""

    def open_link(design=None, page=""):
        query = "" if design is None else f"?d={link.encode(example(design) if isinstance(design, str) else design)}"
        if host != "jupyter":
            root = request.getfixturevalue("site" if host == "site" else "server")
            return request.getfixturevalue("visit")(f"{root}/{page}{query}")
        address = f"http://localhost/{page}{query}" if page or query else None
        return request.getfixturevalue("cell")(f"schedlab.edit({address!r}, height=768)")[0]

    return open_link


@pytest.fixture
def chained(showing):
    return showing("chained")


@pytest.fixture
def app(showing):
    return showing()
