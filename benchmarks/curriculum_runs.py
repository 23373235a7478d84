"""The real ML-Agents runs behind the forecast study: their configs, and how to train and pack them again.

    python -m benchmarks.curriculum_runs train PYTHON FOLDER [SETUP...]
    python -m benchmarks.curriculum_runs pack FOLDER...

PYTHON has mlagents 1.1.0. harness/mlagents_run.py trains the real PPO trainer on a walk along a line, and
writes a results folder with the true changes in lesson_changes.csv. `pack` adds what the study reads
of every run under the folders to harness/curriculum_runs.zip.
"""

import subprocess
import sys
import zipfile
from pathlib import Path

from tensorboard.backend.event_processing.event_file_loader import RawEventFileLoader
from tensorboard.compat.proto.event_pb2 import Event

from harness.curriculum_runs import ARCHIVE, SETUPS
from harness.event_files import record

_TRAINER = ARCHIVE.with_name("mlagents_run.py")


def train(python: str, folder: str, *names: str) -> None:
    for name in names or SETUPS:
        setup = SETUPS[name]
        config = Path(folder, name, "config.yaml")
        config.parent.mkdir(parents=True, exist_ok=True)
        config.write_text(setup.config())
        for seed in setup.seeds:
            out = config.with_name(f"seed_{seed}")
            if not (out / "lesson_changes.csv").exists():
                subprocess.run([python, _TRAINER, str(config), str(out), str(seed)], check=True)


def pack(*folders: str) -> None:
    with zipfile.ZipFile(ARCHIVE, "a", zipfile.ZIP_DEFLATED, compresslevel=9) as archive:
        for folder in map(Path, folders):
            for truth in sorted(folder.glob("**/lesson_changes.csv")):
                run, name = truth.parent, truth.parent.relative_to(folder).as_posix()
                [log] = run.glob("*/events.out.tfevents.*")
                records = RawEventFileLoader(str(log)).Load()
                kept = (r for r in records if any("Environment/" in v.tag for v in Event.FromString(r).summary.value))
                archive.writestr(f"{name}/Reach/events", b"".join(map(record, kept)))
                lines = (run / "console.log").read_text().splitlines(keepends=True)
                archive.writestr(f"{name}/console.log", "".join(n for n in lines if "Step:" in n or "lesson" in n))
                for file in ("configuration.yaml", "lesson_changes.csv"):
                    archive.writestr(f"{name}/{file}", (run / file).read_bytes())


if __name__ == "__main__":
    {"train": train, "pack": pack}[sys.argv[1]](*sys.argv[2:])
