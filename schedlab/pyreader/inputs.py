"""What the user gives beside the script: values by name, and a command line."""

import ast
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from schedlab.core.errors import InputError, quoted
from schedlab.core.frozen import to_amount, to_number
from schedlab.core.location import Location
from schedlab.core.numerals import comma_meanings, could_be_pair, plain_count
from schedlab.schedules.formula import parse_python, scalar
from schedlab.sources.launch.line import Launch, is_known_command, launch_of
from schedlab.sources.launch.options import as_name as as_name
from schedlab.sources.shell.values import Word
from schedlab.sources.spans import Place

Data = int | float | str | None | Sequence["Data"] | Mapping[str, "Data"]

_VARIABLE = re.compile(r"[A-Za-z_]\w*=")


class NotLiteral(Exception):
    pass


def literal(text: str, has_arithmetic: bool = True) -> Data:
    """The value of a Python literal, or of arithmetic on numbers."""
    try:
        match parse_python(text.strip(), "").body:
            case [ast.Expr(node)] if has_arithmetic or not any(
                isinstance(n, ast.BinOp | ast.Call) for n in ast.walk(node)
            ):
                return _data(node)
    except (InputError, RecursionError, ArithmeticError, ValueError, scalar.NotArithmetic):
        pass
    raise NotLiteral


def _data(node: ast.expr | None) -> Data:
    match node:
        case ast.Constant(str() | None as value):
            return value
        case ast.List(items) | ast.Tuple(items):
            return [_data(item) for item in items]
        case ast.Dict(keys, values):
            return {str(_data(key)): _data(value) for key, value in zip(keys, values, strict=True)}
    return scalar.evaluate(node or ast.Pass(), {})


def typed(text: str) -> Data:
    """A number as people type it, a Python literal, or else a word.

    >>> typed("1e3"), typed("1.0"), typed("false"), typed("[1, 2]"), typed("cosine")
    (1000, 1.0, False, [1, 2], 'cosine')
    """
    try:
        number = to_number(text)
        return int(number) if number.is_integer() and not re.search(r"\.0*$", text) else number
    except ValueError:
        pass
    try:
        return literal({"true": "True", "false": "False", "none": "None"}.get(text.lower(), text))
    except NotLiteral:
        return text


def fitted(name: str, given: Data, default: Data) -> Data:
    """Text that is given for a number must be one, as `2k` is. With no default, a number in quotes stays text.

    >>> fitted("epochs", "2k", 90), fitted("data", "2k", "1M"), fitted("scheduler", "cosine", None)
    (2000, '2k', 'cosine')
    >>> fitted("drops", "2,4", None), fitted("drops", "30", None)
    ('2,4', '30')
    """
    if not isinstance(given, str) or isinstance(default, str) or (default is None and typed(given) != given):
        return given
    if isinstance(default, bool):
        raise InputError(Location(subject=name), f"{quoted(given)} is neither True nor False.", "Write one of the two.")
    try:
        return typed(repr(to_amount(given)).removesuffix(".0"))
    except ValueError:
        if default is None:
            return given
        raise InputError(
            Location(subject=name), f"{quoted(given)} is not a number.", "Write one such as 3e-4, 500 or 10k."
        ) from None


def shown(data: Data) -> str:
    """Text that `typed` reads as the same value."""
    return data if isinstance(data, str) and re.fullmatch(r"[\w./-]+", data) and typed(data) == data else repr(data)


def spelt(name: str) -> str:
    return name.replace('"', "'").replace(" ", "")


def name_parts(name: str) -> list[str]:
    return re.findall(r"\w+", as_name(name))


def name_tail(name: str) -> list[str]:
    """The parts that a setting's name must end in, for this name to stand for it.

    >>> name_tail("opt.lr"), name_tail("--max-steps"), name_tail("cfg['optim']['lr']")
    (['lr'], ['max_steps'], ['optim', 'lr'])
    """
    parts = name_parts(name)
    return parts[1:] or parts


def _dotted(name: str) -> str:
    return re.sub(r"\['(\w+)'\]", r".\1", name)


def words_of(arguments: str | Sequence[str]) -> tuple[str, ...]:
    if not isinstance(arguments, str):
        return tuple(arguments)
    line = re.sub(r"\\\r?\n", " ", arguments).strip().removeprefix("$ ")
    # A backslash inside a word and outside quotes is that of a Windows path, and escapes nothing.
    line = re.sub(r"""('[^']*'|"[^"]*")|(?<=[\w.:])\\(?=[\w.])""", lambda found: found[1] or "\\\\", line)
    try:
        return tuple(shlex.split(line, comments=True))
    except ValueError as error:
        raise InputError("The command line", f"{error}.", "Paste it as you would type it.") from None


@dataclass(frozen=True)
class CommandLine:
    launch: tuple[str, ...] = ()
    """The words up to the script's name, if they were given."""
    arguments: tuple[str, ...] = ()

    @classmethod
    def of(cls, words: Sequence[str]) -> "CommandLine":
        """
        >>> line = CommandLine.of("SEED=1 torchrun --nproc_per_node=4 train.py --lr 1e-3".split())
        >>> line.arguments, line.launched().processes.stated, line.launched().environment["SEED"].text
        (('--lr', '1e-3'), 4, '1')
        >>> CommandLine.of(["time", "--lr", "1"]).arguments
        ('time', '--lr', '1')
        """
        program = next((word for word in words if not _VARIABLE.match(word)), "")
        launch = launch_of([Word.of(word) for word in words])
        # A first word such as `config.py` or `time` may as well be an argument of the script's own.
        if not is_known_command(Word.of(program)) or not launch.is_python:
            return cls((), tuple(words))
        end = len(words) - len(launch.arguments)
        return cls(tuple(words[:end]), tuple(words[end:]))

    @property
    def script(self) -> str:
        """The name of the file that it runs, if it says."""
        return re.split(r"[/\\]", self.launch[-1])[-1] if self.launch and self.launch[-1].endswith(".py") else ""

    def launched(self, read: Callable[[str], str | None] = lambda path: None) -> Launch:
        """Its processes and its variables. `read` gives a file that the launcher is told to load."""
        return launch_of([Word.of(word) for word in self.launch], read=read)


def _is_grouped_length(name: str, text: str) -> bool:
    """A length is a count, so the comma in `len(loader) = 1,000` marks thousands."""
    return name.startswith(("len(", "rounds(")) and "thousands" in comma_meanings(text)


@dataclass
class Inputs:
    values: dict[str, Data] = field(default_factory=dict)
    command: CommandLine = CommandLine()
    taken: set[str] = field(default_factory=set)
    offered: set[str] = field(default_factory=set)
    """The names of all settings that the script has."""
    guesses: dict[str, int] = field(default_factory=dict)
    """Sizes for the placeholders of lengths, from an earlier reading."""
    better_guesses: dict[str, int] = field(default_factory=dict)
    """Those that this reading has found."""
    needed: set[Place] = field(default_factory=set)
    """The functions that an earlier reading has skipped, and then found to matter. They are read."""
    needs: set[Place] = field(default_factory=set)
    """Those that this reading has found."""
    used: set[str] = field(default_factory=set)
    """The words of the command line that a parser has taken."""
    implied: set[str] = field(default_factory=set)
    """The names among `values` that the user has not given, and that follow from the run's length."""
    arguments: set[str] = field(default_factory=set)
    """The names among `values` that a function is called with. No assignment to such a name is replaced."""

    @classmethod
    def of(cls, values: Mapping[str, str], words: Sequence[str] = ()) -> "Inputs":
        values = {name: plain_count(text) if _is_grouped_length(name, text) else text for name, text in values.items()}
        for name, text in values.items():
            if could_be_pair(text):
                cure = (
                    f"Write {text.replace(',', '.')}, {text.replace(',', '')}, the list [{text}] or the text '{text}'."
                )
                raise InputError(
                    Location(subject=name), f"The comma in {quoted(text)} could mean several things.", cure
                )
        return cls({spelt(name): typed(text) for name, text in values.items()}, CommandLine.of(words))

    def has(self, name: str) -> bool:
        return bool(self.values) and spelt(name) in self.values

    def take(self, name: str) -> Data:
        self.taken.add(spelt(name))
        return self.values[spelt(name)]

    def respelt(self) -> dict[str, str]:
        """For each name that nothing took, the one setting that it can only mean: `args.lr` for `opt.lr` or `lr`.

        Where the script has an `opt` of its own, `opt.lr` can only mean a setting in it.
        """
        owners = {_dotted(each).rpartition(".")[0] for each in self.offered} - {""}
        found = {}
        for name in self.values.keys() - self.taken:
            tail = "." + ".".join(name_tail(name))
            meant = [each for each in self.offered - self.taken if _dotted(each).endswith(tail) and "(" not in name]
            if (owner := _dotted(name).rpartition(".")[0]) in owners:
                meant = [each for each in meant if _dotted(each).startswith(f"{owner}.")]
            if len(meant) == 1:
                found[name] = meant[0]
        return found
