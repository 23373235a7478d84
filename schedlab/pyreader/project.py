"""The files that a script may import or load. Nothing outside the project's root is ever opened."""

import glob
import io
import os
import posixpath
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath

from schedlab.core import files, limits
from schedlab.core.errors import InputError
from schedlab.sources.pins import Pin, pin_in

CODE_SUFFIXES = (".py", ".ipynb")
ROOT = "/project"
"""Where the project seems to lie, to a script that looks at `__file__`."""
_SUFFIXES = (*CODE_SUFFIXES, ".json", ".yaml", ".yml", ".toml")
_READABLE = (*_SUFFIXES, ".sh", ".bash", ".txt", ".cfg", ".lock", "hostfile", "hosts", "README.md")
"""With the files that a launch script names, those that pin versions, and the one that says what to launch."""
PROJECT_FILES = (*_SUFFIXES, ".sh", ".lock", "requirements.txt", "setup.cfg", "README.md")
"""Those of a folder or a zip that are taken in."""
_ROOT_SIGNS = (".git", "pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "LICENSE")
_LEVELS_UP = 8
_MOST_LISTED = 100
_NOT_OWN = ("__pycache__", "__MACOSX", "site-packages", "node_modules", "venv")


def size_limit(name: str) -> int:
    return limits.NOTEBOOK_BYTES if name.lower().endswith(".ipynb") else limits.CONFIG_BYTES


def _is_own(part: str) -> bool:
    return not part.startswith(".") and part not in _NOT_OWN


def _is_wanted(path: str) -> bool:
    return path.endswith(PROJECT_FILES) and all(map(_is_own, path.split("/")))


class Project:
    """Paths are relative to the root, with `/` between their parts."""

    name = ""
    """That of the root folder."""

    def paths(self) -> list[str]:
        return []

    def paths_in(self, folder: str) -> list[str]:
        """The files right inside a folder."""
        return [path for path in self.paths() if posixpath.dirname(path) == folder]

    def has(self, path: str) -> bool:
        return False

    def has_folder(self, path: str) -> bool:
        """Whether there are modules in it."""
        return False

    def homes_of(self, package: str) -> list[str]:
        """The folders at the top that hold a package of this name."""
        return []

    def files_under(self, folder: str) -> Iterator[str]:
        """The paths in a folder and in those below it."""
        return (path for path in self.paths() if folder == "." or path.startswith(f"{folder}/"))

    def read(self, path: str) -> bytes:
        raise InputError(path, "The project has no such file.")


class Folder(Project):
    def __init__(self, root: files.StrPath) -> None:
        self.root = Path(os.path.realpath(root))
        self.name = self.root.name
        self._homes: dict[str, list[str]] = {}

    @classmethod
    def around(cls, script: files.StrPath) -> tuple["Folder", str]:
        """The project of a script, and the script's folder in it."""
        home = root = Path(os.path.realpath(script)).parent
        above = [home, *home.parents][:_LEVELS_UP]
        marked = (folder for folder in above if any(os.path.exists(folder / sign) for sign in _ROOT_SIGNS))
        while os.path.exists(root / "__init__.py") and root != root.parent:
            root = root.parent
        root = next(marked, root)
        return cls(root), "/".join(home.relative_to(root).parts)

    def paths(self) -> list[str]:
        found: list[str] = []
        for folder, inner, names in os.walk(self.root):
            inner[:] = filter(_is_own, inner)
            above = "".join(f"{part}/" for part in Path(folder).relative_to(self.root).parts)
            found += filter(_is_wanted, (above + name for name in names))
            _check_count(len(found), str(self.root))
        return sorted(path for path in found if self._is_plain_file(path) or self.has(path))

    def _is_plain_file(self, path: str) -> bool:
        """For a path that was walked to, and so leads through no link."""
        with suppress(OSError):
            return stat.S_ISREG(os.lstat(f"{self.root}/{path}").st_mode)
        return False

    def paths_in(self, folder: str) -> list[str]:
        paths = (posixpath.join(folder, name) for name in glob.glob("*", root_dir=self.root / folder))
        return sorted(filter(self.has, paths))

    def has(self, path: str) -> bool:
        if not path.endswith(_READABLE) or "\0" in path:
            return False
        whole = f"{self.root}/{path}"
        return os.path.isfile(whole) and os.path.realpath(whole).startswith(os.path.join(self.root, ""))

    def has_folder(self, path: str) -> bool:
        if "\0" in path or not os.path.isdir(f"{self.root}/{path}"):
            return False
        folder = self.root / path
        if not Path(os.path.realpath(folder)).is_relative_to(self.root):
            return False
        return any(next(folder.glob(pattern), None) for pattern in ("*.py", "*/__init__.py"))

    def homes_of(self, package: str) -> list[str]:
        if package not in self._homes:
            tops = os.listdir(self.root)
            self._homes[package] = sorted(top for top in tops if self.has(f"{top}/{package}/__init__.py"))
        return self._homes[package]

    def files_under(self, folder: str) -> Iterator[str]:
        top = os.path.realpath(self.root / folder.replace("\0", ""))
        for inner, names, own in os.walk(top) if Path(top).is_relative_to(self.root) else ():
            names[:] = sorted(filter(_is_own, names))
            paths = (
                posixpath.normpath(posixpath.join(folder, Path(inner, name).relative_to(top).as_posix()))
                for name in sorted(own)
            )
            yield from filter(self.has, paths)

    def read(self, path: str) -> bytes:
        return files.read_bytes(self.root / path, size_limit(path)) if self.has(path) else super().read(path)


class Bundle(Project):
    """Files in memory: uploads, a zip, or those that a design has kept."""

    def __init__(self, contents: Iterable[tuple[str, Callable[[], bytes]]], name: str = "") -> None:
        self.name = name
        self._contents = dict(contents)
        self._folders = {
            str(up) for path in self._contents if path.endswith(".py") for up in PurePosixPath(path).parents
        }

    @classmethod
    def of(cls, pairs: Iterable[tuple[str, bytes]], name: str = "") -> "Bundle":
        return cls(((path, partial(bytes, data)) for path, data in pairs), name)

    @classmethod
    def uploaded(cls, uploads: Iterable[tuple[str, bytes]]) -> "Bundle":
        """Zips are opened, and a folder that holds everything is the root."""
        found: dict[str, Callable[[], bytes]] = {}
        for name, data in uploads:
            members = _members(name, data) if name.lower().endswith(".zip") else [(name, partial(bytes, data))]
            paths = ((posixpath.normpath(path.replace("\\", "/")).lstrip("/"), read) for path, read in members)
            found |= {path: read for path, read in paths if _is_wanted(path)}
            _check_count(len(found), name)
        tops = {path.partition("/")[0] for path in found}
        if len(tops) == 1 and not tops & found.keys():
            return cls(((path.partition("/")[2], read) for path, read in found.items()), tops.pop())
        return cls(found.items())

    def paths(self) -> list[str]:
        return sorted(self._contents)

    def has(self, path: str) -> bool:
        return path in self._contents

    def has_folder(self, path: str) -> bool:
        return (path or ".") in self._folders

    def homes_of(self, package: str) -> list[str]:
        return sorted(top for top in self._folders if "/" not in top and self.has(f"{top}/{package}/__init__.py"))

    def read(self, path: str) -> bytes:
        data = self._contents[path]() if self.has(path) else super().read(path)
        files.check_size(len(data), path, size_limit(path))
        return data


_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError)


def _members(name: str, data: bytes) -> Iterator[tuple[str, Callable[[], bytes]]]:
    damaged = InputError(name, "The zip is damaged or has a password.", "Zip the project again.")
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except _ZIP_ERRORS:
        raise damaged from None

    def read(member: zipfile.ZipInfo) -> bytes:
        try:
            with archive.open(member) as stream:
                return stream.read(size_limit(member.filename) + 1)
        except _ZIP_ERRORS:
            raise damaged from None

    members = [member for member in archive.infolist() if member.filename.endswith(PROJECT_FILES)]
    files.check_size(sum(member.file_size for member in members), name, limits.UNPACKED_BYTES)
    return ((member.filename, partial(read, member)) for member in members)


def _check_count(count: int, name: str) -> None:
    if count > limits.LOG_FILES:
        what = f"It holds more than the limit of {limits.LOG_FILES:,} scripts and configs."
        raise InputError(name, what, "Open the training script itself, or a smaller folder.")


class Files:
    """A project as one script sees it, with the files that it has opened."""

    def __init__(self, project: Project, path: str, text: str) -> None:
        self.project = project
        self.script = path
        self.text = text
        self.opened: dict[str, files.Text] = {}
        self._room = limits.PROJECT_BYTES

    def read(self, path: str) -> str | None:
        """None for a file that is missing, unreadable or past the limit: it is then code that cannot be seen."""
        if path == self.script:
            return self.text
        if path not in self.opened:
            try:
                data = self.project.read(path)
                if len(data) > self._room:
                    return None
                self.opened[path] = _decoded(data, path)
            except InputError:
                return None
            self._room -= len(data) + len(path)
        return self.opened[path].text

    def has(self, path: str) -> bool:
        return not path.startswith(("..", "/")) and self.project.has(path)

    def text_of(self, name: str) -> str | None:
        """The text of the file that the script means by `name`, if it can be read."""
        path = self.find(name)
        return None if path is None else self.read(path)

    def pin(self, package: str) -> Pin | None:
        """What the folders from the script's up to the root pin. Only the file with the pin counts as opened."""
        for folder in PurePosixPath(self.script).parents:
            paths = self.project.paths_in("/".join(folder.parts))
            found = pin_in(package, paths, lambda path: Files(self.project, self.script, self.text).read(path))
            if found and self.read(found.path) is not None:
                return found
        return None

    def find(self, name: str) -> str | None:
        """The project's file that the script means by `name`, if it runs in its own folder or in the root."""
        inside = name.replace("\\", "/").removeprefix(ROOT + "/")
        folders = [""] if name.startswith(ROOT + "/") else [posixpath.dirname(self.script), ""]
        return next(filter(self.has, (posixpath.normpath(posixpath.join(folder, inside)) for folder in folders)), None)

    def configs_in(self, folder: str) -> list[str]:
        """The names of a folder's YAML files and inner folders. One file is opened, so that a copy keeps the folder."""
        own = () if folder.startswith(("..", "/")) else self.project.files_under(folder)
        paths = list(islice((path for path in own if path.endswith((".yaml", ".yml"))), _MOST_LISTED))
        if paths and not any(path in self.opened for path in paths):
            self.read(paths[0])
        return sorted({posixpath.splitext(posixpath.relpath(path, folder).partition("/")[0])[0] for path in paths})


def _decoded(data: bytes, name: str) -> files.Text:
    return files.Text(data.decode(), "utf_8") if data.isascii() else files.decode(data, name)
