"""The front door: whether a text is a shell script, and the programs that it starts. Nothing is run."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace

from schedlab.core.errors import InputError
from schedlab.core.location import Location
from schedlab.sources.shell.interpreter import Interpreter
from schedlab.sources.shell.scanner import Unclosed
from schedlab.sources.shell.state import ALL_ARGUMENTS, Jump, Variable, array
from schedlab.sources.shell.syntax import Code
from schedlab.sources.shell.values import Assumed, Command, Doubt, Word, plain
from schedlab.sources.surroundings import Surroundings

_ALONE = Surroundings()


@dataclass(frozen=True)
class Followed:
    """What a script does."""

    commands: list[Command]
    asked: frozenset[str]
    """The names under which it takes a value from outside."""
    passed_exits: tuple[Doubt, ...]
    """Where it would stop, for want of something that the user is taken to supply."""


@dataclass(frozen=True)
class _Remembered:
    followed: Followed
    files: dict[str, str | None]
    """What the script has read. It is followed anew if one of these has changed."""


_last_followed: dict[tuple[str, str, Surroundings], _Remembered] = {}
"""A script is asked about for each of its variants, and again for their findings."""


def follow(text: str, name: str, surroundings: Surroundings = _ALONE) -> Followed:
    """
    >>> script = "A=2; false && A=5\\npython x.py --lr=$((A * 3)) $(date)"
    >>> [word.text for word in follow(script, "run.sh").commands[-1].words]
    ['python', 'x.py', '--lr=6', None]
    """
    last = _last_followed.get((text, name, surroundings))
    if last and all(surroundings.read(path) == content for path, content in last.files.items()):
        return last.followed
    files: dict[str, str | None] = {}
    recording = replace(surroundings, read=lambda path: files.setdefault(path, surroundings.read(path)))
    followed = _follow(text, name, recording)
    _last_followed.clear()
    _last_followed[text, name, replace(surroundings, read=_ALONE.read)] = _Remembered(followed, files)
    return followed


def _follow(text: str, name: str, surroundings: Surroundings) -> Followed:
    text = re.sub(r"\r(?!\n)", "\n", text)
    shell = Interpreter(text, name, surroundings)
    shell.state.variables |= dict.fromkeys(["0", "BASH_SOURCE"], array([plain(surroundings.path)]))
    shell.state.variables["@"] = _arguments(shell)
    if re.match(r"#!\S*( +\w+)? +-\w*e", text):
        shell.state.options |= {"e"}
    try:
        with suppress(Jump):
            shell.run_code(Code.opened(text))
    except (RecursionError, Unclosed):
        what = "The script nests too deeply, or has a quote without an end."
        raise InputError(Location(name, shell.line), what, "Paste only the command that trains.") from None
    commands = [_with_lines(shell, each) for each in shell.commands]
    return Followed(commands, frozenset(shell.asked), tuple(shell.passed_exits))


def _arguments(shell: Interpreter) -> Variable:
    """Those after `--`, and over them any that are given by name, as `$1` or `$@`."""
    given = dict(enumerate(shell.surroundings.arguments or shell.given.get(ALL_ARGUMENTS, "").split(), 1))
    given |= {int(name[1:]): value for name, value in shell.given.items() if re.fullmatch(r"\$[1-9]\d?", name)}
    shell.asked.update([ALL_ARGUMENTS, *(f"${number}" for number in given)])
    texts = [given.get(number, "") for number in range(1, max(given, default=0) + 1)]
    values = [plain(text, frozenset([Assumed(f"${n}", text, 1, True)])) for n, text in enumerate(texts, 1)]
    line = next((n for n, each in enumerate(shell.script.splitlines(), 1) if re.search(r"\$\{?[@*#]|getopts", each)), 1)
    return array(values, frozenset([Assumed(ALL_ARGUMENTS, " ".join(texts) or None, line, bool(texts))]))


def _with_lines(shell: Interpreter, command: Command) -> Command:
    environment = {name: _at_line(shell, word) for name, word in command.environment.items()}
    return replace(command, words=tuple(_at_line(shell, word) for word in command.words), environment=environment)


def _at_line(shell: Interpreter, word: Word) -> Word:
    """A word's line is that of the place where it is written."""
    places = word.places
    return replace(word, line=shell.line_at(places[0][0])) if places else word
