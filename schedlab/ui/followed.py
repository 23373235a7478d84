"""The run that the server was started with. It is the only log that the server reads from its own disk.

A workspace refers to it by a digest of its path, so nothing that a browser sends can name a file.
"""

import os
from contextlib import suppress
from functools import cache

from schedlab.core import files, limits
from schedlab.core.bundle import OPEN_VARIABLE
from schedlab.core.errors import InputError
from schedlab.frameworks.entry_points import entry_points
from schedlab.logs import RUN_CONFIG, Trace, is_log
from schedlab.logs.files import ZIP_MARK, from_path
from schedlab.logs.following import Follower
from schedlab.logs.reader import Progress
from schedlab.pyreader.project import Folder
from schedlab.runs.plan.folders import plan_in
from schedlab.ui.workspace import Files, Workspace, opening
from schedlab.ui.workspace.model import Followed, digest_of
from schedlab.ui.workspace.opening import Opened


def is_run(path: str) -> bool:
    """A folder is one unless it holds a training script, since it may have no log yet. A zip does not grow."""
    if os.path.isdir(path):
        return os.path.exists(os.path.join(path, RUN_CONFIG)) or not entry_points(Folder(path))
    if not os.path.isfile(path):
        return not os.path.exists(path) and not os.path.splitext(path)[1]
    first = from_path(path)[:1]
    return any(not file.packed and not file.head.startswith(ZIP_MARK) and is_log(path, file.head) for file in first)


@cache
def _follower_of(path: str) -> Follower | None:
    """All tabs share it. A path that cannot be read is refused when it is opened as a file."""
    try:
        return Follower(path) if is_run(path) else None
    except InputError:
        return None


def _follower() -> Follower | None:
    path = os.environ.get(OPEN_VARIABLE)
    return _follower_of(path) if path else None


def log() -> Files | None:
    """What a workspace holds of the run, if the server was started with one."""
    if (follower := _follower()) is None:
        return None
    run = Followed(name=os.path.basename(follower.path), key=digest_of(os.fsencode(follower.path)))
    return Files(names=(), digests=(), followed=run)


def is_followed(files: Files | None) -> bool:
    own = log()
    return own is not None and files is not None and files.followed == own.followed


def look() -> int:
    """A number that changes whenever the run's files do. It is -1 while they cannot be listed."""
    with suppress(InputError):
        if follower := _follower():
            return follower.look()
    return -1


def read(log: Files, progress: Progress | None = None) -> Trace:
    follower = _follower()
    if follower is None or not is_followed(log):
        what = "It was followed by a server that was started with it, and this one was not."
        raise InputError(log.label, what, "Start 'schedlab app' with that run again, or upload it.")
    if not os.path.exists(follower.path):
        raise InputError(log.label, "It has been moved or deleted.")
    follower.look()
    return follower.read(log.options, progress)


def _configs(follower: Follower, own: Files) -> list[tuple[str, bytes]]:
    """A folder can have its config before its first row."""
    with suppress(InputError):
        return opening.configs_in(read(own))
    with suppress(InputError):
        return [(RUN_CONFIG, files.read_bytes(os.path.join(follower.path, RUN_CONFIG), limits.CONFIG_BYTES))]
    return []


def open_in(space: Workspace) -> Opened:
    """With the run's own config. A workspace that already follows it keeps its edits."""
    follower, own = _follower(), log()
    if follower is None or own is None or is_followed(space.log):
        return Opened(space, "curriculum")
    configs = _configs(follower, own)
    _, plan = (not configs and os.path.isdir(follower.path) and plan_in(Folder(follower.path))) or ("", None)
    return opening.open_imported(space, plan, own) if plan else opening.open_run(space, own, configs)
