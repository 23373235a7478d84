"""A script as the write-back sees it: its curves, and the settings and literals that they rest on."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from schedlab.design.model import Design
from schedlab.frameworks.scripts.reading import Reading
from schedlab.frameworks.source import ReadOptions, Source
from schedlab.frameworks.write_back.draft import Draft
from schedlab.frameworks.write_back.engine import Drawing
from schedlab.pyreader.provenance import Literal

Reader = Callable[[Source, ReadOptions], tuple[Design, Reading]]


@dataclass(frozen=True)
class ScriptDrawing(Drawing):
    literals: tuple[Literal, ...] = ()
    """The numbers in the code that no setting stands for."""
    work: int = 0
    """What the reading cost."""


@lru_cache(maxsize=128)
def draw_script(read: Reader, draft: Draft) -> ScriptDrawing:
    """The app exports after every edit, and most of the drafts that it tries are the same each time."""
    design, reading = read(draft.source, draft.options)
    schedules = design.schedules
    if draft.options.length is not None:
        schedules = {name: each.replace(length=draft.options.length) for name, each in schedules.items()}
    literals = sorted(part for part in reading.provenance if isinstance(part, Literal))
    return ScriptDrawing(schedules, design.run, tuple(reading.settings()), tuple(literals), reading.script.work)
