"""The example designs, which are plain design files."""

from functools import cache

from schedlab.core.bundle import EXAMPLES
from schedlab.design.file import loads
from schedlab.design.model import Design

FIRST = "warmup_then_cosine"
"""The one that the app opens on."""
OWN = "own"
"""The folder into which `schedlab site` puts its maker's designs. They come before those that ship."""


@cache
def example(name: str) -> Design:
    return loads((EXAMPLES / f"{name}.yaml").read_text(encoding="utf-8"), f"{name}.yaml")


def _own(are_exercises: bool) -> dict[str, Design]:
    names = (f"{OWN}/{path.stem}" for path in sorted((EXAMPLES / OWN).glob("*.yaml")))
    return {name: example(name) for name in names if (example(name).exercise is not None) == are_exercises}


def examples() -> dict[str, Design]:
    return _own(False) | {path.stem: example(path.stem) for path in sorted(EXAMPLES.glob("*.yaml"))}


def exercises() -> dict[str, Design]:
    """From the easiest to the hardest."""
    paths = sorted((EXAMPLES / "exercises").glob("*.yaml"))
    return _own(True) | {path.stem: example(f"exercises/{path.stem}") for path in paths}
