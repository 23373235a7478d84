from tests.browser.fixtures import app, browser, server, visit

__all__ = ["app", "browser", "server", "visit"]
