"""A real ML-Agents run is watched, stopped, edited through schedlab and resumed."""

import json
import os
import re
import shlex
import subprocess
import sys
import threading
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pytest

from harness.curriculum_runs import Setup
from tests.conformance import real_mlagents

TOOLS = Path(__file__).resolve().parents[2] / "harness"
SEED = os.environ.get("SCHEDLAB_SEED", "1")
SCHEDLAB = [sys.executable, "-m", "schedlab"]
NEVER = 10**9


@contextmanager
def started(command, folder):
    """A process that hangs is killed, which ends its output and so fails the test."""
    with subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        timer = threading.Timer(300, process.kill)
        timer.start()
        try:
            yield process
        finally:
            timer.cancel()
            process.kill()


def learn(folder, pause, stop, *arguments):
    script = Path(__file__).with_name("mlagents_learn.py")
    return started([real_mlagents.python(), script, TOOLS, str(pause), str(stop), *arguments, "--seed", SEED], folder)


def truth_of(trainer):
    return json.loads(trainer.communicate("\n")[0].splitlines()[-1])


def shown_when(watcher, is_wanted):
    return next(shown for shown in map(json.loads, watcher.stdout) if is_wanted(shown["behaviors"]["Reach"]))


def test_a_stuck_run_is_watched_stopped_tuned_and_resumed(tmp_path):
    config = tmp_path / "reach.yaml"
    # No walk scores 1.5, so the second lesson is stuck.
    config.write_text(Setup((0.7, 1.5), distances=(2, 6, 9), max_steps=12_000).config())
    run = tmp_path / "results" / "stuck"
    with started([*SCHEDLAB, "status", run, "--watch", "--json", "--every", "0.2"], tmp_path) as watcher:
        with learn(tmp_path, 2100, 8000, config, "--run-id", "stuck") as trainer:
            training = shown_when(watcher, lambda facts: facts["step"] == 2000)
            assert training["behaviors"]["Reach"]["max_steps"] == 12_000
            assert training["behaviors"]["Reach"]["stopped_at"] is None
            first = truth_of(trainer)
        stopped = shown_when(watcher, lambda facts: facts["stopped_at"])
        assert stopped["behaviors"]["Reach"]["stopped_at"] == first["step"]
        [logged], [change] = stopped["parameters"]["distance"]["changes"], first["changes"]
        assert logged["after"] <= change <= logged["by"] == logged["after"] + 1000
        assert stopped["parameters"]["distance"]["hold"]["by"] == "threshold"

        config.write_text(config.read_text().replace("max_steps: 12000", "max_steps: 24000"))
        tuning = ["tune", config, "--trace", run, "--from-now", "--avoid-leaps", "--starts", "14000", "--json"]
        tuned = subprocess.run([*SCHEDLAB, *tuning, "-o", "resume.yaml"], cwd=tmp_path, capture_output=True, text=True)
        assert tuned.returncode == 0, tuned.stderr
        [command] = re.findall(r"mlagents-learn (.*--resume)", tuned.stderr)
        with learn(tmp_path, NEVER, NEVER, *shlex.split(command)) as trainer:
            second = truth_of(trainer)
        resumed = shown_when(watcher, lambda facts: facts["step"] == 24_000)

    # The first update comes some 512 steps after the resume. With the old base, its rate would have doubled.
    assert second["rates"][0] <= first["rates"][-1]
    assert second["rates"][0] == pytest.approx(3e-4 * (1 - first["step"] / 12_000), rel=0.06)
    forecast, [change] = json.loads(tuned.stdout)["changes"][1], second["changes"]
    assert first["step"] < forecast["low"] <= change <= forecast["high"]
    assert [resume["step"] for resume in resumed["behaviors"]["Reach"]["resumes"]] == [8000]
    assert resumed["parameters"]["distance"]["lesson"] == 2


def test_a_resume_restores_lesson_numbers_by_name(tmp_path):
    config, setup = tmp_path / "reach.yaml", Setup((-1, 9), 1, (2, 3, 4), max_steps=600)
    config.write_text(setup.config())
    with learn(tmp_path, NEVER, 200, config, "--run-id", "run") as trainer:
        assert len(truth_of(trainer)["changes"]) == 1
    config.write_text(replace(setup, thresholds=(), distances=(2,)).config())
    with learn(tmp_path, NEVER, 400, config, "--run-id", "run", "--resume") as trainer:
        assert trainer.wait() == 1
    config.write_text(setup.config().replace("distance:", "length:"))
    with learn(tmp_path, NEVER, NEVER, config, "--run-id", "run", "--resume") as trainer:
        assert len(truth_of(trainer)["changes"]) == 1


def test_the_shown_commands_start_a_resumed_run_again_and_anew(tmp_path, follow):
    config, run = tmp_path / "reach.yaml", tmp_path / "results" / "run1"
    config.write_text(Setup((9,), distances=(2, 3), max_steps=4000).config())
    with learn(tmp_path, NEVER, 2100, config, "--run-id", "run1") as trainer:
        truth_of(trainer)

    def exported(tab, stop):
        """Save the page's download, and run its command."""
        (tmp_path / "configuration.yaml").write_bytes(tab.download())
        with learn(tmp_path, NEVER, stop, *shlex.split(tab.command)[1:]) as trainer:
            return truth_of(trainer)

    tab = follow(run)
    tab.use("max_steps", "12k")
    tab.use("Avoid all 3 leaps")
    tab.use("Export")
    resumed = exported(tab, 3100)
    assert resumed["rates"][0] == pytest.approx(3e-4 * (1 - 2100 / 4000), rel=0.1)

    # The run's own config now has `resume: true`, and the bases that were lowered.
    tab = follow(run)
    tab.use("Export")
    tab.use("It is for", "A new run")
    anew = exported(tab, 700)
    assert anew["step"] < 1000 and anew["rates"][0] == pytest.approx(3e-4, rel=0.06)
    command = [*SCHEDLAB, "export", run / "configuration.yaml", "--trace", run, "--new-run"]
    from_the_shell = subprocess.run(command, capture_output=True, check=True)
    assert from_the_shell.stdout == tab.download() and b"--run-id=run2" in from_the_shell.stderr
    tab.use("It is for", "From now")
    # The line goes on from step 2,100 to 0 at 12,000, and the first update comes 512 steps after the second stop.
    left = (12_000 - resumed["step"] - 512) / (12_000 - 2100)
    assert exported(tab, 3700)["rates"][0] == pytest.approx(3e-4 * (1 - 2100 / 4000) * left, rel=0.03)
