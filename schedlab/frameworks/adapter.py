"""What a framework tells schedlab about itself: the files that it has, the exports that it takes, and its rules."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from schedlab.core.diagnostics import Diagnostic, Rule
from schedlab.design.model import Design
from schedlab.frameworks.export import Export, ExportOptions
from schedlab.frameworks.source import Imported, ReadOptions, Source
from schedlab.pyreader.packages import Library
from schedlab.schedules.clocks import Unit

Syntax = Literal["yaml", "python", "shell"]
"""JSON counts as YAML."""


@dataclass(frozen=True)
class Behaviors:
    """What a config says about its behaviors, beyond their schedules."""

    default_max_steps: int | None = None
    """The run of a behavior that the file does not list; None if such a behavior is not trained."""
    self_play: frozenset[str | None] = frozenset()
    """Those that play against themselves. None stands for all that the file does not list."""


@dataclass(frozen=True)
class Format:
    name: str
    """Stored in designs as `origin.format`, so it never changes."""
    label: str
    """To follow "This is": "an RLlib config"."""
    syntax: Syntax
    detect: Callable[[Source], int]
    """A score from positive evidence, and 0 without any. The format with the highest reads the file."""
    read: Callable[[Source, ReadOptions], Imported]
    home_target: Callable[[Design], str]
    """The target that takes a design back to such a file."""
    lint: Callable[[Source, str | None], list[Diagnostic]] = lambda source, variant: []
    """The findings in a file, for one of its variants."""
    settings: Callable[[Source], Mapping[str, str]] = lambda source: {}
    """The values that a file states and that can be given by name, beside its assumptions."""
    behaviors: Callable[[Source], Behaviors] | None = None
    roles: Mapping[str, str] = field(default_factory=dict)
    """What a role that differs between trainers means in this format."""
    is_handed_over: Callable[[Source], bool] = lambda source: False
    """Whether a module that starts nothing still holds a whole schedule, for a trainer to run."""
    library: Library | None = None
    """For a script, what teaches the reader its packages."""
    reads_functions: bool = False
    """Whether it reads one function of any Python file, given as the variant `FILE.py:FUNCTION`."""


@dataclass(frozen=True)
class TargetOption:
    """An export option of a target's own. It becomes a flag of the command line and an input of the Export page."""

    name: str
    label: str
    help: str
    kind: Literal["text", "flag"] = "text"
    choices: tuple[str, ...] = ()
    placeholder: str = ""
    applies: Callable[[Design, ExportOptions], bool] = lambda design, options: True
    """False where the file that the export goes into has decided it."""


@dataclass(frozen=True)
class Fallback:
    """Another target to offer when an export is outside its tolerance."""

    target: str
    reason: str
    label: str
    """Worded as a button."""


@dataclass(frozen=True)
class Target:
    name: str
    """What `--to` takes."""
    label: str
    write: Callable[[Design, ExportOptions], Export]
    formats: tuple[str, ...] = ()
    """Those of the files that it can go into."""
    heeds: tuple[Literal["tolerance", "variant", "schedule", "grid", "resume"], ...] = ()
    """The fields of `ExportOptions` that it uses, beside `into`."""
    options: tuple[TargetOption, ...] = ()
    clock: Unit = "env_steps"
    """What the trainer's schedules count."""
    has_batch: bool = False
    """Whether the trainer has a figure of its own for the steps in an update."""
    writes_shell: bool = False
    """Whether even a new file is a shell script."""
    fallback: Fallback | None = None
    suits: tuple[Unit, ...] = ()
    """The clocks of the designs, made from nothing, that it is the first choice for."""
    excerpt: Callable[[Export], str] = lambda export: export.diff or export.text
    """The lines that matter, to show beside the curve."""


@dataclass(frozen=True)
class Framework:
    label: str
    formats: tuple[Format, ...] = ()
    targets: tuple[Target, ...] = ()
    rules: tuple[Rule, ...] = ()
    """All that its formats' `lint` can report."""
