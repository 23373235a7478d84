import shutil
import sys

import pytest

from schedlab.cli import main
from schedlab.core.bundle import OPEN_VARIABLE
from tests.frameworks.designs import CONFIGS
from tests.ui.tab import Tab


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """A skip is a failure: a suite that cannot reach its framework has proven nothing."""
    report = yield
    if report.skipped:
        report.outcome = "failed"
        report.longrepr = f"Skipped, which counts as a failure: {report.longrepr}"
    return report


@pytest.fixture
def run(tmp_path, monkeypatch, capfdbinary):
    """Run a command among copies of the sample configs: its exit code, stdout and stderr."""
    shutil.copytree(CONFIGS, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)

    def command(line):
        monkeypatch.setattr(sys, "argv", ["schedlab", *line.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capfdbinary.readouterr()
        return stop.value.code, out, err.decode()

    return command


@pytest.fixture
def follow(monkeypatch):
    """Gives a tab of `schedlab app PATH`."""

    def followed(path):
        monkeypatch.setenv(OPEN_VARIABLE, str(path))
        return Tab(page="curriculum")

    return followed


@pytest.fixture
def exported(tmp_path):
    """Export a design to Gymnasium, by default the toy's, and import it."""
    from harness.exported_curricula import exported_module
    from tests.frameworks.gymnasium_exports.toy import design_of

    yield lambda design=None, **options: exported_module(design or design_of(), tmp_path / "lessons.py", **options)
    sys.modules.pop("lessons", None)
