"""A curriculum's export for Gymnasium as an imported module, and stock environments to train it on."""

import importlib.util
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import gymnasium

import schedlab


def exported_module(design: schedlab.Design, path: Path, **options: Any) -> ModuleType:
    """Write the export to `path`, and import it under that file's name."""
    path.write_bytes(schedlab.export(design, "gymnasium", **options).content)
    spec = importlib.util.spec_from_file_location(path.stem, path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[path.stem] = importlib.util.module_from_spec(spec)
    exec(compile(path.read_bytes(), path, "exec"), vars(module))  # No cached bytecode, since the file may be rewritten.
    return module


class ReportsSuccess(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Gymnasium's own environments have no is_success. `is_success` tells it from whether an episode terminated."""

    def __init__(self, env: gymnasium.Env[Any, Any], is_success: Callable[[bool], bool]) -> None:
        super().__init__(env)
        self.is_success = is_success

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        if terminated or truncated:
            info = {**info, "is_success": self.is_success(terminated)}
        return observation, reward, terminated, truncated, info
