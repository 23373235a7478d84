"""The flags among a command's words."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from schedlab.sources.shell.values import Range, Word, part

_FLAG = re.compile(r"(--?[A-Za-z][\w.-]*)(=|$)")
_FLAG_OR_PAIR = re.compile(r"(--?[A-Za-z][\w.-]*|[a-z][\w.]*(?==))(=|$)")


class Flag(NamedTuple):
    name: Word
    values: list[Word]
    """The words after it, up to the next flag. `--name=value` has that value first."""

    @property
    def text(self) -> str:
        return self.name.outline

    @property
    def place(self) -> Range | None:
        """Where the opened script has its name."""
        return next((each for each in self.name.places if each[1] - each[0] == len(self.text)), None)

    @property
    def given(self) -> list[Word]:
        """The values that the program gets."""
        return [word for word in self.values if not word.is_absent]

    @property
    def has_list(self) -> bool:
        """Other words after a flag's value are the command's positional arguments."""
        return len(self.given) > 1 and all(re.fullmatch(r"[\d.eE+-]+", word.outline) for word in self.given)


def flags_in(words: Sequence[Word], has_pairs: bool = False) -> list[Flag]:
    """With `has_pairs`, a word such as `epochs=3` is a flag too."""
    flags: list[Flag] = []
    for word in words:
        if found := (_FLAG_OR_PAIR if has_pairs else _FLAG).match(word.outline):
            value = word.after(found.end())
            name = Word(part(word.pieces, 0, found.end(1)), word.line)
            is_absent = not value.outline and bool(value.grounds)
            flags.append(Flag(name, [Word(value.pieces, word.line, is_absent)] if found[2] else []))
        elif flags:
            flags[-1].values.append(word)
    return flags
