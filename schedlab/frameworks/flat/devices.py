"""Whether a launch script shows its command as many devices as that starts processes on."""

import re
from collections.abc import Iterator

from schedlab.core.location import Location
from schedlab.frameworks.flat.files import InFlags
from schedlab.frameworks.report import Report
from schedlab.sources.shell.parser import commands

_VARIABLES = ("CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "ASCEND_RT_VISIBLE_DEVICES")
_LIST = re.compile(r"(?:\d+|(?:GPU|MIG)-[\w/-]+)(?:,(?:\d+|(?:GPU|MIG)-[\w/-]+))*")
_SLURM = re.compile(r"^#SBATCH +(--gres[= ]gpu|--gpus-per-node)[:= ](?:[\w.-]+:)?(\d{1,6})(?![\w:])", re.MULTILINE)


def note_missing_devices(report: Report, launch: InFlags, processes: int) -> None:
    """`processes` counts those of all machines."""
    per_machine = launch.per_machine(processes)
    for name, count, start in _limits(launch):
        if per_machine is not None and count < per_machine:
            shown = "1 device" if count == 1 else f"{count} devices"
            message = f"{name} shows only {shown}, and the run needs {per_machine} on each machine."
            line = launch.source.text.count("\n", 0, start) + 1
            hint = f"Give it {per_machine} here, or rescale for the devices that you have."
            report.warn("too-few-devices", message, hint, Location(launch.source.name, line))


def _limits(launch: InFlags) -> Iterator[tuple[str, int, int]]:
    """All that limits a machine's devices, each with their number and with where that is written."""
    for name, listed, start in _lists(launch):
        if _LIST.fullmatch(listed):
            yield name, listed.count(",") + 1, start
    for found in _SLURM.finditer(launch.source.text):
        yield f"#SBATCH {found[1]}", int(found[2]), found.start()


def _lists(launch: InFlags) -> Iterator[tuple[str, str, int]]:
    # One more command after this one shows what the variables hold by then.
    above = launch.source.text[: max(word.end for word in launch.words)]
    probe = " ".join(f'"${name}"' for name in _VARIABLES)
    exported = commands(f"{above}\n\n: {probe}\n", launch.source.name)[-1][1:]
    for name, word in zip(_VARIABLES, exported, strict=False):
        inline = [each for each in launch.words if (each.text or "").startswith(f"{name}=")]
        last = [word, *inline][-1]
        yield name, (last.text or "").removeprefix(f"{name}="), last.start
    for name in ("gpu_ids", "include"):
        for word in launch.flags[name].values[:1] if name in launch.flags else ():
            if "@" not in (word.text or ""):
                yield f"--{name}", (word.text or "").rpartition(":")[2], word.start
