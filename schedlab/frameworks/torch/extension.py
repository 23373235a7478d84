"""What a library that builds on torch adds to the reading of a script."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from importlib.resources import files

from schedlab.core.diagnostics import Diagnostic
from schedlab.design.model import Design
from schedlab.design.origin import Remedy
from schedlab.frameworks.scripts.reading import Reading
from schedlab.pyreader.inputs import Data
from schedlab.pyreader.packages import Call, ScriptReader, Stub
from schedlab.pyreader.values import Function, Instance, Value
from schedlab.schedules import Schedule
from schedlab.sources.spans import Place


@dataclass
class Drawn:
    """What one optimizer gives."""

    schedules: dict[str, Schedule] = field(default_factory=dict)
    """By the suffix of their names, or for what is no rate by name. The rate's is ""."""
    run: dict[str, int] = field(default_factory=dict)
    is_plain: bool = False
    place: Place | None = None
    """What a finding points to, if not its scheduler."""
    remedy: Remedy | None = None
    """The edit that would have the rate's scheduler end with the run."""


@dataclass(frozen=True, eq=False)
class Extension:
    packages: tuple[str, ...]
    """These are read from `stubs`, even where a project holds their source."""
    signs: re.Pattern[str]
    """Names that show a script or a function to use it."""
    stubs: tuple[Stub, ...]
    natives: Mapping[str, Callable[[Call], Value]] = field(default_factory=dict)
    without_effect: frozenset[str] = frozenset()
    """Those of its natives that do nothing but give their result."""
    usual_names: Mapping[str, str] = field(default_factory=dict)
    hands_over: re.Pattern[str] = re.compile("$^")
    """Code in which a module gives the library its schedule."""
    unseen_call: Callable[[Call], Value | None] = lambda call: None
    entered: Callable[[ScriptReader, Function, list[Value]], bool] = lambda reader, function, args: False
    """Calls a function that the script leaves to the library, and says whether it did."""
    complete: Callable[[ScriptReader], None] = lambda reader: None
    """Starts the training that a snippet only sets up."""
    finish: Callable[[Reading, Instance, Drawn], None] = lambda reading, optimizer, drawn: None
    """Names the optimizer's stages, gives the run's figures and adds findings."""
    figures: Callable[[Mapping[str, int], Reading], Mapping[str, Data]] = lambda stated, reading: {}
    """The figures of the run that the user has changed, such as `batch_size`, as values by name."""
    proposals: Callable[[Design, Reading], Iterable[Mapping[str, Data]]] = lambda design, reading: ()
    """Values by name that may make the script give an edited design."""
    advice: Callable[[Reading], list[Diagnostic]] = lambda reading: []
    """How to use an exported module, if the library and not the script steps the scheduler."""


def stub(package: str | None, name: str, modules: str) -> Stub:
    return Stub(modules, files(package or "").joinpath("stubs", f"{name}.py.txt").read_text())
