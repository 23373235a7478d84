"""Which other scripts of a project use a file that an edit changes."""

import posixpath
import re
from contextlib import suppress

from schedlab.core.errors import InputError
from schedlab.core.location import Location
from schedlab.frameworks.report import Report
from schedlab.frameworks.write_back.draft import Draft
from schedlab.pyreader.project import CODE_SUFFIXES, Project

_IMPORT = re.compile(r"""(?:^|[;"]|\\n)[ \t]*(?:from +([\w.]+) +)?import +(\([^)]*|[\w.*, ]+)""", re.MULTILINE)
"""In a notebook, a line of code starts after a quote or an escaped line end."""
_MOST_NAMED = 10


def note_other_users(report: Report, path: str, draft: Draft) -> None:
    """Only the file that the export goes into knows the whole project. A design keeps just the files that were read."""
    if report.options.into is None:
        return
    users = [user for user in users_of(path, report.options.into.project) if user not in draft.texts]
    if users:
        more = f" and {len(users) - _MOST_NAMED} more" if len(users) > _MOST_NAMED else ""
        message = f"It is also used by {', '.join(users[:_MOST_NAMED])}{more}, and the change reaches them too."
        report.warn("shared-file", message, at=Location(path))


def users_of(path: str, project: Project) -> list[str]:
    """The scripts that import a module or name a config, themselves or through other modules."""
    texts: dict[str, str] = {}
    with suppress(InputError):
        for script in (each for each in project.paths() if each.endswith(CODE_SUFFIXES)):
            with suppress(InputError):
                texts[script] = project.read(script).decode("latin-1")
    imports = {script: _imported_by(script, text) for script, text in texts.items()}
    reached = [path]
    if not path.endswith(".py"):
        named = re.compile(rf"(?<![\w.-]){re.escape(posixpath.basename(path))}\b")
        reached += [script for script, text in texts.items() if named.search(text)]
    for used in reached:
        module = used.removesuffix(".py").removesuffix("/__init__")
        reached += [script for script, modules in imports.items() if module in modules and script not in reached]
    return sorted(reached[1:])


def _imported_by(script: str, text: str) -> set[str]:
    """The paths, without `.py`, that its imports may stand for: from its own folder, from the root or from `src`."""
    found = set()
    for package, listed in _IMPORT.findall(text):
        names = [item.split()[0] for item in listed.lstrip("(").split(",") if item.strip()]
        dots = len(package) - len(package.lstrip("."))
        folder = posixpath.dirname(script)
        tops = [posixpath.join(folder, *[".."] * (dots - 1))] if dots else [folder, "", "src"]
        for name in ["", *names] if package else names:
            parts = [*package[dots:].split("."), *name.split(".")]
            found |= {posixpath.normpath(posixpath.join(top, *parts)) for top in tops}
    return found
