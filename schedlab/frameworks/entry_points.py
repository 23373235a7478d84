"""The scripts of a project that start a training run."""

import posixpath
import re
from contextlib import suppress

from schedlab.core.errors import InputError, quoted, suggestion
from schedlab.core.location import in_option
from schedlab.pyreader.project import CODE_SUFFIXES, Project

_STARTS = re.compile(
    rb"^if +__name__ *==|^(for|while) |^(main|train|run)\w*\(|^[\w.]+\.(fit|train|learn)\(", re.MULTILINE
)
_STEPS = re.compile(rb"\.(step|fit|train|learn)\(")
_TRAINS = re.compile(rb"\boptim|[Oo]ptimizer|scheduler|\brllib\b|\bTrainer\b|\.learn\(")
_CALLS_TRAINING = re.compile(rb"\b(train|fit|learn)\w*\(|Trainer\(|Solver\(|Agent\(|\bagent\.")
_LIKELY = re.compile(r"train|main|^run")
_ASIDE = re.compile(r"(^|[/_])(tests?|eval\w*|demo|docs?|setup|bench\w*|infer\w*|predict)([/_.]|$)")


def entry_points(project: Project) -> list[str]:
    """The likeliest first."""
    ranks = {}
    for path in project.paths():
        if path.endswith(CODE_SUFFIXES):
            with suppress(InputError):
                data = project.read(path)
                is_notebook = path.endswith(".ipynb")
                named = bool(_LIKELY.search(posixpath.basename(path).lower()))
                trains = bool(_TRAINS.search(data))
                starts = path.endswith("__main__.py") or (_STEPS if is_notebook else _STARTS).search(data)
                if starts and (trains or (named and _CALLS_TRAINING.search(data))):
                    ranks[path] = (bool(_ASIDE.search(path)), not named, is_notebook, path.count("/"), len(path))
    return sorted(ranks, key=ranks.__getitem__)


def chosen(entries: list[str], variant: str) -> str:
    """By its path, its file's name, or its number from 1."""
    numbered = {str(number): path for number, path in enumerate(entries, 1)}
    by_name = {posixpath.basename(path): path for path in reversed(entries)}
    if found := (numbered | by_name | {path: path for path in entries}).get(variant):
        return found
    raise InputError(
        in_option("variant"), f"The project has no entry point {quoted(variant)}.", suggestion(variant, entries)
    )
