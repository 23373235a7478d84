"""The app as a user installs it, started from another folder."""

import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import psutil
import pytest

from tests.browser.driver import ROOT, serve


def installed(tmp_path, source):
    """An environment with schedlab from `source`, which borrows this one's dependencies."""
    home = tmp_path / "environment"
    venv.create(home, with_pip=True)
    paths = sysconfig.get_paths("venv", {"base": str(home), "platbase": str(home)})
    subprocess.run([Path(paths["scripts"], "python"), "-m", "pip", "install", "-q", "--no-deps", source], check=True)
    Path(paths["purelib"], "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return shutil.which("schedlab", path=paths["scripts"])


def wheel(tmp_path):
    subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, ROOT], check=True)
    return next(tmp_path.glob("*.whl"))


@pytest.mark.parametrize("source", [wheel, lambda _: f"git+{ROOT.as_uri()}"], ids=["wheel", "git"])
def test_the_installed_command_serves_on_localhost_only(visit, tmp_path, source):
    command = installed(tmp_path, source(tmp_path))
    with serve(command=(command, "app", "--no-browser"), cwd=tmp_path) as address:
        process = psutil.Process(address.pid)
        assert str(tmp_path) in process.cmdline()[4]
        assert {c.laddr.ip for c in process.net_connections() if c.status == "LISTEN"} <= {"127.0.0.1", "::1"}
        app = visit(f"{address}/gallery")
        app.click("Step decay")
        assert app.curves()["learning_rate"][1][30] == pytest.approx(0.01)
        app.page.close()


def test_plain_streamlit_run(visit):
    command = (sys.executable, "-m", "streamlit", "run", "app.py", "--server.headless=true")
    with serve(command=command, flag="--server.port") as address:
        app = visit(address)
        assert len(app.curves()["learning_rate"][0]) == 21
        app.page.close()
