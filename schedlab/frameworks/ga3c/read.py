"""GA3C's Config.py as a design."""

import re
from pathlib import PurePath

from schedlab.curriculum.model import Curriculum
from schedlab.design.model import Design
from schedlab.design.origin import Anchor
from schedlab.frameworks.ga3c.settings import ANNEALING, EPISODES, PREFIXES, WINDOW, Constants
from schedlab.frameworks.source import Imported, ReadOptions, Source
from schedlab.schedules import Schedule
from schedlab.schedules.fitting.line import Line
from schedlab.schedules.shapes import Constant, Linear


def detect(source: Source) -> int:
    signs = (r"\bclass +Config\b", r"\bLEARNING_RATE_START\b *[:=]")
    return 3 if all(re.search(sign, source.text) for sign in signs) else 0


def read(source: Source, options: ReadOptions) -> Imported:
    constants = Constants.of(source)
    length = constants.count(EPISODES if EPISODES in constants.values else ANNEALING)
    lines = {name: constants.line(prefix) for name, prefix in PREFIXES.items() if f"{prefix}_START" in constants.values}
    file = PurePath(source.name).name
    anchors = [
        Anchor(schedule=name, file=file, line=constants.nodes[f"{PREFIXES[name]}_START"].lineno) for name in lines
    ]
    design = Design(
        schedules={name: schedule_of(line, length) for name, line in lines.items()},
        curriculum=Curriculum(rolling_window=constants.count(WINDOW)) if WINDOW in constants.values else None,
        origin=source.origin("ga3c", anchors=anchors),
    )
    return Imported(design)


def schedule_of(line: Line, length: int) -> Schedule:
    (_, start) = line.knots[0]
    (steps, end) = line.knots[-1]
    base = start or end
    stack = Linear(start=start / base, end=end / base, length=steps) if steps else Constant()
    return Schedule(base=base, clock="episodes", length=length, stack=stack)
