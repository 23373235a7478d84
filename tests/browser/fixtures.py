"""A real server and real Chromium. A traceback, a console error or a request beyond localhost fails a test."""

from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from harness.app_driver import App, launch, serve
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
def showing(visit, server):
    """Opens a design, or the example of that name, by its link."""

    def open_link(design, page=""):
        return visit(f"{server}/{page}?d={link.encode(example(design) if isinstance(design, str) else design)}")

    return open_link


@pytest.fixture
def chained(showing):
    return showing("chained")


@pytest.fixture
def app(visit, server):
    return visit(server)
