"""A draft of an RLlib script, with the config that it reads as."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from math import isclose
from typing import Any

from schedlab.frameworks.rllib.experiment import Experiment, Path, experiments
from schedlab.frameworks.rllib.python.configs import Configs, Run
from schedlab.frameworks.write_back.draft import Draft
from schedlab.pyreader.syntax import parse_script
from schedlab.sources.edits import Edit
from schedlab.sources.python import PythonFile
from schedlab.sources.settings import Setting


@dataclass(frozen=True)
class Script:
    draft: Draft
    variant: int
    """The run's place among the script's. Its label may change with an edit."""

    @cached_property
    def configs(self) -> Configs:
        return Configs.of(self.draft.source)

    @cached_property
    def experiment(self) -> Experiment:
        return experiments(self.configs.source)[self.variant]

    @property
    def run(self) -> Run:
        return self.configs.run_of(self.experiment)

    @cached_property
    def file(self) -> PythonFile:
        return PythonFile(self.draft.path, self.draft.source.text)

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return list(ast.walk(parse_script(self.file.text, self.file.path)))

    @property
    def values(self) -> dict[Path, Any]:
        return values_of(self.configs.source.data)

    def settings_behind(self, *paths: Path) -> list[Setting]:
        """The variables and flags that the run's values at these paths are worked out from."""
        parts = self.run.provenance(list(paths))
        return sorted((part for part in parts if isinstance(part, Setting) and part.kind != "placeholder"), key=str)

    def edited(self, edits: Iterable[Edit]) -> "Script":
        """A range that several edits name is replaced once."""
        return replace(self, draft=self.draft.edited({edit.span: edit for edit in edits}.values()))


def values_of(data: dict[str, Any]) -> dict[Path, Any]:
    """Each setting and stop criterion, by its run, its section and its key."""
    return {
        (label, section, key): value
        for label, run in data.items()
        for section in ("config", "stop")
        for key, value in run[section].items()
    }


def is_same(one: Any, other: Any) -> bool:
    """Whether two values are the same but for rounding."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(is_same(value, other[key]) for key, value in one.items())
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(is_same, one, other))
    if type(one) in (int, float) and type(other) in (int, float):
        return isclose(one, other, rel_tol=1e-12)
    return one == other
