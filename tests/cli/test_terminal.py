"""A user's text cannot act on a terminal or a CI runner, whichever command prints it."""

import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from schedlab.core.bundle import ROOT

CASES = Path(__file__).parents[1] / "cases" / "sharing"
NAME = r'"a\e[2J\n::error::MARK"'
COMMANDS = [
    "explain design.yaml",
    "explain design.yaml --at 1",
    "curve design.yaml --at 1",
    "plot design.yaml",
    "check design.yaml",
    "check design.yaml --format github",
    "simulate design.yaml --draws 3 --at 5",
    "export design.yaml --to rllib -o out.yaml",
    "export design.yaml --to mlagents -o out.yaml",
    "export design.yaml --to torch --param nothing",
]


@pytest.mark.parametrize("case", ["lesson_ansi.yaml", "lesson_nl.yaml"])
@pytest.mark.parametrize("command", COMMANDS)
def test_names_stay_text(run, case, command):
    text = (CASES / case).read_text(encoding="utf-8")
    for name in ("learning_rate", "beta", "distance"):
        text = text.replace(f" {name}:\n", f' {NAME[:-1]}{name}":\n')
    Path("design.yaml").write_text(text, encoding="utf-8")
    _, out, err = run(command)
    printed = out.decode() + err
    assert printed.strip()
    assert "\x1b" not in printed
    assert not re.search(r"^\s*::error::", printed, re.MULTILINE)


def test_an_interrupt_during_the_imports_is_quiet():
    """The interrupt comes as the first slow import begins."""
    script = (
        "import signal, sys\n"
        "class Interrupter:\n"
        "    def find_spec(self, name, *_):\n"
        "        if name in ('typer', 'numpy', 'pydantic'):\n"
        f"            signal.raise_signal({int(signal.SIGINT)})\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "sys.meta_path.insert(0, Interrupter())\n"
        "from schedlab.cli import main\n"
        "main()\n"
    )
    done = subprocess.run([sys.executable, "-c", script, "--version"], capture_output=True, cwd=ROOT, check=False)
    assert (done.returncode, done.stderr) == (130, b"")
