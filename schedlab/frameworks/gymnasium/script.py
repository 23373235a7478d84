"""What the training scripts with a curriculum share: their flags, and the command that resumes them."""

from schedlab.frameworks.export import ExportOptions, shell_word

IMPORTS = {"import argparse", "import time", "from pathlib import Path"}
PARSE_FLAGS = """def parse_flags():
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
    return run_dir.absolute(), flags.resume"""


def command(options: ExportOptions) -> str:
    if options.resume is None:
        return "python FILE"
    return f"python FILE --run-dir {shell_word(options.resume or 'RUN_DIR')} --resume"
