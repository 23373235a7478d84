"""What a run's folder holds beside its logs: the trainer's config, and the status that a resume starts from."""

import json
import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any

from schedlab.core import limits
from schedlab.core.diagnostics import Diagnostic
from schedlab.core.errors import InputError
from schedlab.logs.files import RUN_CONFIG, RUN_STATUS, LogFile
from schedlab.logs.reader import left_out
from schedlab.logs.trace import Checkpoint, ExportedBy, RunFolder, SavedStatus


def run_folders(runs: Sequence[str], files: Sequence[LogFile], notes: list[Diagnostic]) -> dict[str, RunFolder]:
    """`runs` are still named by their paths. A lone run takes the one config that is given with it."""
    configs = {file.path.parent: file for file in files if file.path.name == RUN_CONFIG}
    statuses = {_run_of_status(file.path): file for file in files if file.path.name == RUN_STATUS}
    found = {}
    is_packed = any(file.packed for file in files)
    for run in runs:
        path = PurePosixPath(re.sub(r" \(\d+\)$", "", run) if PurePosixPath(run) not in configs else run)
        config, status = (_own(path, among, len(runs) == 1) for among in (configs, statuses))
        folder = config.path.parent if config and config.path.parent in path.parents else path
        text = _read(config, limits.CONFIG_BYTES, notes)
        found[run] = RunFolder(
            folder.name if is_packed else str(folder), text, _status(status, notes) if status else None
        )
    return found


def _run_of_status(path: PurePosixPath) -> PurePosixPath:
    return path.parent.parent if path.parent.name == "run_logs" else path.parent


def _own(path: PurePosixPath, among: dict[PurePosixPath, LogFile], is_alone: bool) -> LogFile | None:
    nearest = next((among[folder] for folder in (path, *path.parents) if folder in among), None)
    return nearest or (next(iter(among.values())) if is_alone and len(among) == 1 else None)


def _read(file: LogFile | None, limit: int, notes: list[Diagnostic]) -> bytes | None:
    if file is None:
        return None
    if file.size > limit:
        notes.append(left_out(InputError(file.name, f"It is larger than the limit of {limit // limits.MB} MB.")))
        return None
    try:
        return file.read()
    except InputError as error:
        notes.append(left_out(error))
        return None


def _status(file: LogFile, notes: list[Diagnostic]) -> SavedStatus | None:
    if (text := _read(file, limits.STATUS_BYTES, notes)) is None:
        return None
    try:
        data = json.loads(text)
        saved = _of_export(data) if "curriculum_state" in data else _of_mlagents(data)
    except (ValueError, TypeError, AttributeError, LookupError, OverflowError, RecursionError):
        notes.append(left_out(InputError(file.name, "It is cut short, or is not in the form that the trainer writes.")))
        return None
    return saved._replace(lessons={name: min(max(n, 0), limits.LESSONS) for name, n in saved.lessons.items()})


def _of_mlagents(data: dict[str, Any]) -> SavedStatus:
    sections = {name: section for name, section in data.items() if isinstance(section, dict)}
    lessons = {name: int(section["lesson_num"]) for name, section in sections.items() if "lesson_num" in section}
    checkpoints = {name: last for name, section in sections.items() if (last := _last_checkpoint(section))}
    return SavedStatus(lessons, checkpoints)


def _of_export(data: dict[str, Any]) -> SavedStatus:
    state = data["curriculum_state"]
    options = {name: value for name, value in data["exported_with"].items() if isinstance(value, str | bool)}
    script = str(data["script"]) if data["script"] else None
    return SavedStatus(
        {name: int(number) for name, number in state["numbers"].items()},
        {"": Checkpoint(int(state["step"]), float(data["time"]))} if data["stopped"] else {},
        ExportedBy(str(options.pop("to")), options, str(data["trainer"]), script),
    )


def _last_checkpoint(section: dict[str, Any]) -> Checkpoint | None:
    last = section.get("final_checkpoint") or (section.get("checkpoints") or [None])[-1]
    return Checkpoint(int(last["steps"]), float(last["creation_time"])) if last else None
