from tests.browser.fixtures import app, browser, chained, server, showing, visit

__all__ = ["app", "browser", "chained", "server", "showing", "visit"]
