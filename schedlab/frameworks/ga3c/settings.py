"""The constants of GA3C's `class Config`, read from the syntax tree, and the curve that they give."""

import ast
import math
from dataclasses import dataclass

from schedlab.core import limits
from schedlab.core.errors import InputError
from schedlab.core.location import Location
from schedlab.frameworks.source import Source
from schedlab.schedules import formula
from schedlab.schedules.fitting.line import Line

PREFIXES = {"learning_rate": "LEARNING_RATE", "beta": "BETA"}
"""By schedule name."""
ANNEALING = "ANNEALING_EPISODE_COUNT"
EPISODES = "EPISODES"
WINDOW = "STAT_ROLLING_MEAN_WINDOW"


@dataclass(frozen=True)
class Constants:
    source: Source
    nodes: dict[str, ast.expr]
    values: dict[str, float | InputError]
    """A constant that is no plain number only matters if it is asked for."""

    @classmethod
    def of(cls, source: Source) -> "Constants":
        statements = formula.parse_python(source.text, source.name).body
        nodes: dict[str, ast.expr] = {}
        values: dict[str, float | InputError] = {}
        known: dict[str, float] = {}
        for statement in (s for top in statements for s in (top.body if isinstance(top, ast.ClassDef) else [top])):
            match statement:
                case ast.Assign(targets, node):
                    pass
                case ast.AnnAssign(target, _, ast.expr() as node):
                    targets = [target]
                case _:
                    targets = []
                    for inner in ast.walk(statement):
                        if isinstance(inner, ast.Name) and isinstance(inner.ctx, ast.Store):
                            what = f"{inner.id} is set by code that schedlab does not run."
                            values[inner.id] = InputError(Location(line=inner.lineno), what, "Assign it one number.")
                            known.pop(inner.id, None)
            for name in (
                ast.unparse(t).removeprefix("Config.") for t in targets if isinstance(t, ast.Name | ast.Attribute)
            ):
                nodes[name] = node
                try:
                    values[name] = known[name] = known[f"Config.{name}"] = formula.number(node, known)
                except InputError as error:
                    values[name] = error
                    known.pop(name, None)
        return cls(source, nodes, values)

    def __getitem__(self, name: str) -> float:
        value = self.values.get(name)
        if value is None:
            raise InputError(self.source.name, f"class Config has no {name}.", "Add it.")
        if isinstance(value, InputError):
            raise InputError(Location(self.source.name, value.location.line, name), value.what, value.hint)
        return value

    def location(self, name: str) -> Location:
        return Location(self.source.name, self.nodes[name].lineno, name)

    def count(self, name: str) -> int:
        if not 1 <= (value := self[name]) <= limits.STEPS or value % 1:
            place = self.location(name)
            raise InputError(place, f"{value:g} is no count of episodes.", "Write a whole number above 0.")
        return int(value)

    def line(self, prefix: str) -> Line:
        """START + (END − START) · min(episode, N − 1) / N, which stops one episode short of END."""
        start = self[f"{prefix}_START"]
        end = self[f"{prefix}_END"]
        count = self.count(ANNEALING)
        last = start + (end - start) * (count - 1) / count
        if not math.isfinite(last / (start or 1)):
            place = self.location(f"{prefix}_END")
            raise InputError(place, f"The way from {start:g} to {end:g} is more than a float holds.", "Correct it.")
        return Line.flat(start) if last == start else Line(((0, start), (count - 1, last)))
