"""A framework is one folder and one registration, and may live in another package."""

import base64
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from schedlab.core.bundle import OPEN_VARIABLE, ROOT
from schedlab.frameworks import registry
from tests.ui.tab import Tab

TOY = Path(__file__).parent / "toy"


@pytest.fixture
def config(tmp_path):
    (path := tmp_path / "mine.yaml").write_text("toy_steps: 4\ntoy_rate: 2.0\n")
    return path


def schedlab(*words):
    command, environment = [sys.executable, "-m", "schedlab", *map(str, words)], os.environ | {"PYTHONPATH": str(TOY)}
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, check=False)


def test_the_command_line_checks_and_exports_it(config):
    checked = schedlab("check", config)
    assert (checked.returncode, checked.stdout) == (
        1,
        f"{config}, line 2 (toy_rate): error [toy-too-fast] The toy breaks above 1.\n",
    )
    exported = schedlab("export", ROOT / "examples/chained.yaml", "--to", "toy", "--toy-colour", "blue")
    assert exported.stdout.endswith("\ntoy_rate: 0.03\ntoy_steps: 20\ncolour: blue\n")


def test_a_value_that_no_design_takes_is_a_message_in_any_framework(config):
    config.write_text("toy_steps: -4\ntoy_rate: 0.1\n")
    refused = schedlab("explain", config)
    assert refused.returncode == 2 and refused.stderr.startswith(f"error: {config} (as the design's length): -4")


def test_the_app_opens_mends_and_exports_it(config, monkeypatch, request):
    monkeypatch.syspath_prepend(TOY)
    monkeypatch.setenv(OPEN_VARIABLE, str(config))
    registry.frameworks.cache_clear()
    request.addfinalizer(registry.frameworks.cache_clear)
    tab = Tab()
    assert "toy-too-fast" in tab.control("Write 0.5")["id"]
    tab.send(tab.control("Write 0.5"))
    tab.session.page = "export"
    tab.draw()
    tab.send(tab.control("Colour"), "green")
    saved = base64.b64decode(tab.send(tab.control("Download"))["file"]["content"])
    assert saved == b"toy_steps: 4\ntoy_rate: 0.5\ncolour: green\n"


def test_the_command_line_and_the_app_name_no_framework():
    """torch's schedulers are stages of the engine, so the app does speak of torch."""
    paths = [path for folder in ("cli", "ui") for path in (ROOT / "schedlab" / folder).rglob("*.py")]
    named = re.compile(r"ml-?agents|\brllib|ga3c|lesson.?controller|unity", re.IGNORECASE)
    assert len(paths) > 20 and [path.name for path in paths if named.search(path.read_text("utf-8"))] == []
