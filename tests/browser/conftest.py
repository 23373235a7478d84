from tests.browser.fixtures import app, browser, chained, server, showing, visit

__all__ = ["app", "browser", "chained", "server", "showing", "visit"]


def pytest_generate_tests(metafunc):
    if (mark := metafunc.definition.get_closest_marker("hosts")) and "host" in metafunc.fixturenames:
        metafunc.parametrize("host", mark.args or ("streamlit", "jupyter", "site"))
