"""A value with a name, whether a script, a config or a command line gives it."""

from typing import Literal, NamedTuple

from schedlab.sources.spans import Place, Span

Kind = Literal["stated", "default", "given", "placeholder"]
"""A config or a launch script `stated` it. A `default` is a script's or a trainer's own value. The user has `given`
another, by name or on the command line. A `placeholder` stands for what only the data can tell."""


class Setting(NamedTuple):
    """A value that can be overridden by name, with the place where a new value is written."""

    name: str
    value: str
    """As a user would type it."""
    place: Place
    kind: Kind
    flag: str | None = None
    """The flag that gives it on a command line."""
    span: Span | None = None
    """In Python, where its value is written or would be. In a launch script, the first word of its command."""
    keys: tuple[str | int, ...] = ()
    """In YAML or JSON, the keys of its value in the file of `place`."""
    spelling: Literal["spaced", "joined", "switch"] = "spaced"
    """How its flag takes a value: `--lr 1`, `--lr=1` or not at all."""
    template: str = "{}"
    """What a value is written into `span` as. It names the keyword, if the call leaves that out."""
