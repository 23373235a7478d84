"""Whether a file is a shell script."""

import re
from pathlib import PurePath

SUFFIXES = (".sh", ".bash", ".slurm", ".sbatch")
_OTHER = re.compile(r'^\s*(import \w|from \S+ import |"""|[\w-]+:\s)', re.MULTILINE)
_LAUNCH = re.compile(
    r"^[ \t$]*(\w+=\S*[ \t]+)*(python[\d.]*|torchrun|accelerate|deepspeed|llamafactory-cli|trl|swift|yolo|srun|mpirun|"
    r"uv|nohup|bash|sh|\S+\.sh) +[\w\\$\"./-]|\A\s*--[a-z]",
    re.MULTILINE,
)


def is_shell(name: str, text: str) -> bool:
    """A file is told by its name. Pasted text is, if it has a command with flags, and no Python or YAML above that."""
    if suffix := PurePath(name).suffix.lower():
        return suffix in SUFFIXES or (suffix == ".txt" and is_shell("", text))
    launch = _LAUNCH.search(text[:5000])
    return bool(re.match(r"#!.*sh\b", text) or (launch and not _OTHER.search(text, 0, launch.start())))
