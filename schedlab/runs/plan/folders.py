"""The plan that lies beside a log, in a run's folder."""

import posixpath
import re
from contextlib import suppress

from schedlab.core.errors import InputError
from schedlab.frameworks.entry_points import entry_points
from schedlab.frameworks.importing import import_source, source_in
from schedlab.frameworks.source import Imported, NeedsValues, ReadOptions
from schedlab.logs import is_log
from schedlab.pyreader.project import Project

_CONFIGS = (".yaml", ".yml", ".json", ".sh", ".py")
_LIKELY = re.compile(r"args|config|train|plan|design")
_MOST_TRIED = 12


def plan_in(project: Project) -> tuple[str, Imported | None] | None:
    """The path and the reading of the first file with a learning rate. A script that asks for values has no reading.

    A trainer's config comes before a script, since it is saved with the values that the run had.
    """
    scripts = entry_points(project)
    configs = [path for path in project.paths() if path.lower().endswith(_CONFIGS) and path not in scripts]
    configs.sort(key=lambda path: (path.count("/"), not _LIKELY.search(posixpath.basename(path)), path))
    for path in [*configs[:_MOST_TRIED], *scripts[:1]]:
        with suppress(InputError):
            try:
                if not is_log(path, project.read(path)):
                    imported = import_source(source_in(project, path), ReadOptions())
                    if imported.design.learning_rate():
                        return path, imported
            except NeedsValues:
                if path in scripts:
                    return path, None
    return None
