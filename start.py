"""Set up a virtual environment, then start the app or run the tests. It needs only Python 3.11 or later.

python start.py [FILE]    start the app
python start.py test      run the tests, for which it also installs torch
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent


def prepared(folder: str, requirements: list[str]) -> Path:
    """The environment's Python. pip runs again only when what is required has changed."""
    home = ROOT / folder
    python, stamp = home / ("Scripts/python.exe" if os.name == "nt" else "bin/python"), home / "installed"
    wanted = hashlib.sha256(b"".join((ROOT / name).read_bytes() for name in ("requirements.txt", "pyproject.toml")))
    if not (python.exists() and stamp.exists() and stamp.read_text() == wanted.hexdigest()):
        print(f"Installing into {home}. This is needed only once, and can take a few minutes.", flush=True)
        venv.create(home, with_pip=True, symlinks=os.name != "nt")
        subprocess.run([python, "-m", "pip", "install", "--quiet", *requirements], cwd=ROOT, check=True)
        stamp.write_text(wanted.hexdigest())
    return python


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("schedlab needs Python 3.11 or later. ML-Agents' Python 3.10 can stay as it is, beside it.")
    if arguments[:1] == ["test"]:
        python = prepared(".venv-test", ["-r", "requirements.txt", "-e", ".[test,torch]"])
        return subprocess.run([python, "-m", "pytest", *arguments[1:]], cwd=ROOT, check=False).returncode
    command = [str(prepared(".venv", ["-r", "requirements.txt", "-e", "."])), "-m", "schedlab", "app", *arguments]
    if os.name == "posix":
        os.execv(command[0], command)
    return subprocess.run(command, check=False).returncode


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except subprocess.CalledProcessError:
        sys.exit("The set-up failed; the reason is above. Mend that, and run this again.")
    except KeyboardInterrupt:
        sys.exit(130)
