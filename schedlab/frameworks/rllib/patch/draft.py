"""A script with its command line, part of the way through an edit, and what it reads as."""

import ast
from dataclasses import dataclass, replace
from functools import cached_property
from math import isclose
from typing import Any

from schedlab.frameworks.rllib.experiment import Experiment, Path, experiments
from schedlab.frameworks.rllib.python.configs import Configs, Run
from schedlab.frameworks.source import Source
from schedlab.pyreader.syntax import parse_script
from schedlab.sources.edits import Edit as TextEdit
from schedlab.sources.edits import apply_edits
from schedlab.sources.spans import Span

Edit = tuple[Span, str]


@dataclass(frozen=True)
class Draft:
    source: Source
    variant: int
    """The run's place among the script's. Its label may change with the edit."""

    @cached_property
    def configs(self) -> Configs:
        return Configs.of(self.source)

    @cached_property
    def experiment(self) -> Experiment:
        return experiments(self.configs.source)[self.variant]

    @property
    def run(self) -> Run:
        return self.configs.run_of(self.experiment)

    @property
    def file(self) -> str:
        return self.configs.reading.path

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return list(ast.walk(parse_script(self.source.text, self.source.name)))

    @property
    def values(self) -> dict[Path, Any]:
        return values_of(self.configs.source.data)

    def span(self, node: ast.expr) -> Span:
        return Span.of(node, self.file)

    def text_of(self, node: ast.expr) -> str:
        return ast.get_source_segment(self.source.text, node) or ""

    def edited(self, edits: list[Edit]) -> "Draft":
        return replace(
            self,
            source=replace(
                self.source, text=apply_edits(self.source.text, [TextEdit(*each) for each in dict(edits).items()])
            ),
        )


def values_of(data: dict[str, Any]) -> dict[Path, Any]:
    """Each setting and stop criterion, by its run, its section and its key."""
    return {
        (label, section, key): value
        for label, run in data.items()
        for section in ("config", "stop")
        for key, value in run[section].items()
    }


def is_same(one: Any, other: Any) -> bool:
    """But for rounding."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(is_same(value, other[key]) for key, value in one.items())
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(is_same, one, other))
    if type(one) in (int, float) and type(other) in (int, float):
        return isclose(one, other, rel_tol=1e-12)
    return one == other
