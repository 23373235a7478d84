"""What the training scripts with a curriculum share: their flags, and a stop that leaves time to save."""

IMPORTS = {
    "import argparse",
    "import signal",
    "import sys",
    "import time",
    "from pathlib import Path",
}
HELPERS = '''def parse_flags():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--run-dir", type=Path, help="the folder for the log and the checkpoint; by default a new one")
    parser.add_argument("--resume", action="store_true", help="go on with the run in --run-dir")
    flags = parser.parse_args()
    if flags.resume and not (flags.run_dir and (flags.run_dir / CHECKPOINT).exists()):
        parser.error(f"--resume needs a --run-dir that holds {CHECKPOINT}")
    if not flags.resume and flags.run_dir and (flags.run_dir / CHECKPOINT).exists():
        parser.error(f"{flags.run_dir} holds a run. Add --resume, or choose another --run-dir")
    run_dir = flags.run_dir or Path("runs", time.strftime("%Y-%m-%d_%H-%M-%S"))
    print(f"The run is in {run_dir}. Ctrl+C stops it, and --run-dir {run_dir} --resume goes on.")
    CurriculumRun.script = str(Path(sys.argv[0]).absolute())
    return run_dir.absolute(), flags.resume


class StopOnSignal:
    """Ctrl+C or a job scheduler's SIGTERM sets it. Another signal does not wait for the checkpoint."""

    def __init__(self):
        self.asked_at = None
        signal.signal(signal.SIGINT, self.ask)
        signal.signal(signal.SIGTERM, self.ask)

    def ask(self, number, frame):
        if self.asked_at is None:
            self.asked_at = time.time()
        elif time.time() > self.asked_at + 1:  # `timeout` and some schedulers send one request twice.
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)

    def is_set(self):
        return self.asked_at is not None'''
