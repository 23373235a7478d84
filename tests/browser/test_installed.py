"""The app as a user installs it, started from another folder."""

import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import psutil
import pytest

from harness.app_driver import ROOT, serve


@pytest.fixture(autouse=True)
def without_this_checkout(monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)


def environment(home, *installed):
    """It borrows this one's dependencies. Gives the folder of its commands."""
    venv.create(home, with_pip=bool(installed), symlinks=sys.platform != "win32")
    paths = sysconfig.get_paths("venv", {"base": str(home), "platbase": str(home)})
    for source in installed:
        python = Path(paths["scripts"], "python")
        subprocess.run([python, "-m", "pip", "install", "-q", "--no-deps", source], check=True)
    Path(paths["purelib"], "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return paths["scripts"]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_all_that_the_browser_loads(wheel):
    web = {path.relative_to(ROOT).as_posix() for path in (ROOT / "schedlab/ui/web").iterdir()}
    with zipfile.ZipFile(wheel) as archive:
        runs = ("loss_run/cosine_24000.csv", "loss_run/README.md", "late_decay/wsdld_20000_24000.csv")
        assert {f"schedlab/_app/examples/{name}" for name in runs} <= set(archive.namelist())
        assert {"schedlab/ui/hosts/streamlit.css", "schedlab/ui/web/main.js", *web} <= set(archive.namelist())


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_command_serves_on_localhost_only(visit, tmp_path, wheel, source):
    scripts = environment(tmp_path / "environment", wheel if source == "wheel" else f"git+{ROOT.as_uri()}")
    with serve(command=(shutil.which("schedlab", path=scripts), "app", "--no-browser"), cwd=tmp_path) as address:
        process = psutil.Process(address.pid)
        assert str(tmp_path) in process.cmdline()[4]
        assert {c.laddr.ip for c in process.net_connections() if c.status == "LISTEN"} <= {"127.0.0.1", "::1"}
        app = visit(f"{address}/gallery")
        app.click("Step decay")
        app.type("Base value", 1)
        assert app.drawn()[30] == pytest.approx(0.1)
        assert not app.problems
        app.page.close()


def test_start_sets_up_a_fresh_clone_and_opens_a_file(visit, tmp_path):
    clone = tmp_path / "clone"
    subprocess.run(["git", "clone", "-q", ROOT, clone], check=True)
    shutil.copy(ROOT / "start.py", clone)
    environment(clone / ".venv")  # So that pip finds the dependencies, and has only schedlab to install.
    command = (sys.executable, clone / "start.py", "--no-browser")
    with serve("clone/examples/step_decay.yaml", command=command, cwd=tmp_path) as address:
        python, *_ = arguments = psutil.Process(address.pid).cmdline()
        assert (Path(python).parents[1], Path(arguments[4])) == (clone / ".venv", clone / "app.py")
        app = visit(address)
        app.type("Base value", 1)
        assert app.drawn()[30] == pytest.approx(0.1)
        app.page.close()


def test_plain_streamlit_run(visit):
    command = (sys.executable, "-m", "streamlit", "run", "app.py", "--server.headless=true")
    with serve(command=command, flag="--server.port") as address:
        app = visit(address)
        assert app.drawn()[5000] == pytest.approx(3e-4)
        app.page.close()
