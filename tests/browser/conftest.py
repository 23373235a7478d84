from tests.browser.fixtures import app, browser, cell, chained, host, lab, server, showing, site, visit

__all__ = ["app", "browser", "cell", "chained", "host", "lab", "server", "showing", "site", "visit"]


def pytest_generate_tests(metafunc):
    if (mark := metafunc.definition.get_closest_marker("hosts")) and "host" in metafunc.fixturenames:
        metafunc.parametrize("host", mark.args or ("streamlit", "jupyter", "site"))
