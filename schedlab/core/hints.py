"""Advice that names an option or a command. Each front end spells those in its own way."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Option:
    """An option of an operation, named by its Python keyword."""

    name: str
    value: str | int | bool | tuple[tuple[str, str], ...] | None = None
    """The value to give it: True for a switch, and pairs for `values`. None names the option alone."""


@dataclass(frozen=True)
class Command:
    """An operation, named as on the command line, with the options to run it with."""

    name: str
    options: tuple[Option, ...] = ()


@dataclass(frozen=True)
class DesignKey:
    """A key in a section of the design file, which the app has an input for."""

    section: str
    name: str


@dataclass(frozen=True)
class Pointer:
    """A function or a class in a file, whose curve can be drawn by itself."""

    file: str
    function: str

    def __str__(self) -> str:
        return f"{self.file}:{self.function}"


@dataclass(frozen=True)
class Functions:
    """Those of a project that look like its schedule, the best first."""

    pointers: tuple[Pointer, ...]
    archive: str | None = None
    """The zip that their files are in."""


Mention = Option | Command | DesignKey | Functions
Spelling = Callable[[Mention], str]
"""How a front end writes a mention in a sentence."""


def in_python(mention: Mention) -> str:
    """The spelling for callers of the Python API, and so for `str`.

    >>> in_python(Command("tune", (Option("from_now", True),))), in_python(Option("reward"))
    ('schedlab.tune(…, from_now=True)', 'reward=')
    """
    if isinstance(mention, DesignKey):
        return f"'{mention.name}' in the design's {mention.section} section"
    if isinstance(mention, Functions):
        best, *others = map(str, mention.pointers)
        opened = f"{mention.archive!r}, variant={best!r}" if mention.archive else repr(best)
        return f"schedlab.load({opened}, length=N)" + "".join(f", or {each!r}" for each in others)
    if isinstance(mention, Command):
        return f"schedlab.{mention.name}({', '.join(['…', *map(in_python, mention.options)])})"
    if mention.value is None:
        return f"{mention.name}="
    value = dict(mention.value) if isinstance(mention.value, tuple) else mention.value
    return f"{mention.name}={value!r}"


def given_values(values: Mapping[str, str]) -> Option:
    """The option that gives a script's settings by name."""
    return Option("values", tuple(values.items()))


@dataclass(frozen=True, init=False)
class Hint:
    """What to do about a diagnostic: plain text, with options and commands in between.

    >>> str(Hint("If they are not, give ", Option("rows", "episodes"), "."))
    "If they are not, give rows='episodes'."
    """

    parts: tuple[str | Mention, ...]

    def __init__(self, *parts: "str | Mention | Hint") -> None:
        flat = [each for part in parts for each in (part.parts if isinstance(part, Hint) else [part])]
        object.__setattr__(self, "parts", tuple(part for part in flat if part))

    def text(self, spelling: Spelling) -> str:
        return "".join(part if isinstance(part, str) else spelling(part) for part in self.parts)

    @property
    def functions(self) -> tuple[Pointer, ...]:
        """Those that it offers to point at."""
        return tuple(each for part in self.parts if isinstance(part, Functions) for each in part.pointers)

    def __str__(self) -> str:
        return self.text(in_python)

    def __bool__(self) -> bool:
        return bool(self.parts)


NO_HINT = Hint()
