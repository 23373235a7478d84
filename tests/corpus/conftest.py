from tests.browser.fixtures import app, browser, host, server, showing, visit

__all__ = ["app", "browser", "host", "server", "showing", "visit"]
