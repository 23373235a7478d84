import pytest


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """A skip is a failure: a suite that cannot reach its framework has proven nothing."""
    report = yield
    if report.skipped:
        report.outcome = "failed"
        report.longrepr = f"Skipped, which counts as a failure: {report.longrepr}"
    return report
