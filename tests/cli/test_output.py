"""Where results go, and what they may never replace."""

import csv
import io
import json
import os
import shutil
import subprocess
import sys
import tomllib

import pytest

from harness.curricula import REACH
from schedlab.core.bundle import EXAMPLES, ROOT

SCRIPT = """import torch
opt = torch.optim.SGD(net.parameters(), lr=0.1)
sch = torch.optim.lr_scheduler.StepLR(opt, 3)
for epoch in range(9):
    sch.step()
"""


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(REACH, tmp_path / "run")
    shutil.copy(REACH.parent / "curriculum_rewards.yaml", tmp_path / "design.yaml")
    shutil.copy(REACH.parent / "ppo_annealing.yaml", tmp_path / "config.yaml")
    (tmp_path / "train.py").write_text(SCRIPT)
    (tmp_path / "alias.py").hardlink_to(tmp_path / "train.py")
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "line",
    [
        "export train.py --to torch -o train.py",
        "export train.py --to torch -o run/../train.py",
        "export train.py --to torch -o alias.py",
        "export config.yaml --to mlagents -o config.yaml",
        "export config.yaml --to mlagents --into mlagents.yaml -o config.yaml",
        "export config.yaml --to mlagents-plugin -o .",
        "export mlagents.yaml --to rllib -o mlagents.yaml",
        "export rllib_grid.yaml --to rllib -o rllib_grid.yaml",
        "export rllib.yaml config.yaml --to rllib-python -o config.yaml",
        "import train.py -o train.py",
        "report design.yaml -o design.yaml",
        "report run/configuration.yaml --trace run/episodes.csv -o run/episodes.csv",
        "report design.yaml --trace run -o run/console.log",
        "report design.yaml --trace run -o run/configuration.yaml",
        "tune run/configuration.yaml --trace run/episodes.csv -o run/episodes.csv",
        "tune run/configuration.yaml -o run/configuration.yaml",
    ],
)
def test_a_result_never_replaces_an_input(run, folder, line):
    before = contents(folder)
    code, _, err = run(line)
    assert code == 2 and "would replace" in err
    assert contents(folder) == before


@pytest.mark.parametrize(
    ("line", "edited"),
    [
        ("export config.yaml --to mlagents --into mlagents.yaml -o mlagents.yaml", "mlagents.yaml"),
        ("export mlagents.yaml --length 777000 --to mlagents -o mlagents.yaml", "mlagents.yaml"),
        ("tune design.yaml -o design.yaml", "design.yaml"),
    ],
)
def test_an_edit_replaces_its_own_file(run, folder, line, edited):
    before = contents(folder)
    assert run(line)[0] == 0
    assert [path.name for path, data in contents(folder).items() if data != before[path]] == [edited]


def test_a_report_is_written_again_inside_the_run(run, folder):
    line = "report run/configuration.yaml --trace run -o run/report.html"
    assert [run(line)[0], run(line)[0]] == [0, 0]


def schedlab(*words, **options):
    command = [sys.executable, "-m", "schedlab", *map(str, words)]
    return subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, text=True, **options)


@pytest.mark.parametrize("command", ["curve --length 1e6", "explain", "import", "export --to torch", "check"])
def test_a_reader_that_has_had_enough_is_no_finding(command):
    reading, writing = os.pipe()
    os.close(reading)
    process = schedlab(*command.split(), EXAMPLES / "warmup_cosine.yaml", stdout=writing)
    os.close(writing)
    assert (process.communicate()[1], process.returncode) == ("", 141)


@pytest.mark.parametrize("command", ["curve", "explain", "import"])
def test_a_full_disk_gives_one_line(command):
    with open("/dev/full", "w") as full:
        process = schedlab(command, EXAMPLES / "warmup_cosine.yaml", stdout=full)
    assert (process.communicate()[1], process.returncode) == ("error: The output: No space left on device.\n", 2)


def test_a_pipe_and_a_device_are_written_through(run, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        assert run("import rllib.yaml -o pipe")[0] == 0
        assert reader.read().startswith(b"schedlab: 1")
    assert pipe.is_fifo()
    terminal, device = os.openpty()
    assert run(f"import lesson_controller.yaml -o {os.ttyname(device)}")[0] == 0
    assert os.read(terminal, 11) == b"schedlab: 1"
    os.close(device)
    os.close(terminal)


def test_a_read_only_file_is_refused(run, tmp_path):
    (kept := tmp_path / "kept.yaml").write_text("mine")
    kept.chmod(0o444)
    code, _, err = run("import rllib.yaml -o kept.yaml")
    assert code == 2 and "read-only" in err and kept.read_text() == "mine"


@pytest.mark.parametrize(
    "line",
    [
        "explain BAD",
        "app BAD",
        "trace BAD",
        "check mlagents.yaml --trace BAD",
        "import mlagents.yaml -o BAD",
        "export mlagents.yaml --to mlagents --into BAD",
        "export mlagents.yaml --to mlagents-plugin -o BAD",
        "tune BAD -o design.yaml",
        "report mlagents.yaml -o BAD",
    ],
)
def test_a_path_that_cannot_be_looked_at_gives_one_line(run, line):
    """A name that is too long fails as a folder that cannot be entered does, and also for root."""
    code, _, err = run(line.replace("BAD", "x" * 300 + "/file"))
    assert code == 2 and err.splitlines()[-1].startswith(f"error: {'x' * 300}")


@pytest.mark.parametrize("name", ["a\r=1+1", "a;=1+1", "a\t@SUM(A1)", "a,-1", "=1+1", " +1", 'a;"=1"', "a\n=1"])
@pytest.mark.parametrize("separator", ",;\t")
def test_no_cell_starts_like_a_formula_whatever_the_spreadsheet_splits_at(run, tmp_path, name, separator):
    design = {"schedlab": 1, "schedules": {name: {"base": 0.1, "length": 2}}}
    (tmp_path / "named.yaml").write_text(json.dumps(design))
    text = run("curve named.yaml")[1].decode()
    cells = [cell for row in csv.reader(io.StringIO(text, newline=""), delimiter=separator) for cell in row]
    assert [cell for cell in cells if cell.lstrip().startswith(("=", "+", "-", "@"))] == []
    assert [len(row) for row in csv.reader(io.StringIO(text, newline=""))] == [2] * 4


def test_the_version(run):
    stated = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert run("--version")[:2] == (0, f"schedlab {stated}\n".encode())
