"""The commands of a shell script, with their variables filled in and the place of each word. Nothing is run."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import PurePath

from schedlab.core import limits
from schedlab.core.errors import InputError
from schedlab.sources.shell.arithmetic import whole_number

SUFFIXES = (".sh", ".bash", ".slurm", ".sbatch")
_OTHER = re.compile(r'^\s*(import \w|from \S+ import |"""|[\w-]+:\s)', re.MULTILINE)
_WORD = (
    r"""(?:\$\((?:[^()]++|\((?:[^()]++|\([^()]*+\))*+\))*+\)|\$\{[^}\n]*+\}|`[^`]*+`|'[^']*+'|"(?:[^"\\]++|\\.)*+"|"""
    r"""\\(?!\r?\n).|[^\s'"\\;&|()])++"""
)
_TOKEN = re.compile(rf"\\\r?\n|[ \t\r]++|#[^\n]*+|(?P<sign>[\n;&|()])|(?P<word>{_WORD})|.", re.DOTALL)
_PART = re.compile(
    r"""\$\(\((?P<sum>.*?)\)\)(?!\))|\$\{(?P<braced>\w+)(?:\[[@*]\])?(?::?[-=](?P<default>[^}]*))?\}|\$(?P<bare>\w+)"""
    r"""|(?P<open>[$`])|\\(?P<escaped>.)|(?P<quote>["'])|.""",
    re.DOTALL,
)
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)(\+?)=")
_OPENERS = ("export", "local", "declare", "readonly", "then", "else", "do", "{", "$")
_LAUNCH = re.compile(
    r"^[ \t$]*(\w+=\S*[ \t]+)*(python[\d.]*|torchrun|accelerate|deepspeed|llamafactory-cli|trl|bash|sh|\S+\.sh) "
    r"+[\w\\$\"./-]|\A\s*--[a-z]",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Word:
    text: str | None
    """None if only the running shell could tell."""
    start: int
    end: int
    """Where it is written: for a variable, in the assignment."""


def is_shell(name: str, text: str) -> bool:
    """A file is told by its name. Pasted text is, if it has a command with flags, and no Python or YAML above that."""
    if suffix := PurePath(name).suffix.lower():
        return suffix in SUFFIXES or (suffix == ".txt" and is_shell("", text))
    launch = _LAUNCH.search(text[:5000])
    return bool(re.match(r"#!.*sh\b", text) or (launch and not _OTHER.search(text, 0, launch.start())))


class _Shell:
    def __init__(self, text: str, name: str) -> None:
        self.text = text
        self.name = name
        self.room = limits.SCRIPT_TOKENS
        self.variables: dict[str, list[Word]] = {}
        self.depth = 0
        """Of the tests around."""

    def _lines(self) -> Iterator[list[Word]]:
        """As written. The items of an array follow its name."""
        words = list[Word]()
        in_array = False
        for token in _TOKEN.finditer(self.text):
            if token["word"]:
                words.append(Word(token[0], *token.span()))
            elif (
                token["sign"] == "("
                and words
                and words[-1].end == token.start()
                and self.text[token.start() - 1] == "="
            ):
                in_array = True
            elif token["sign"] and (not in_array or token["sign"] == ")"):
                yield [Word("(", 0, 0), *words] if in_array else words
                words = []
                in_array = False
        yield words

    def _joined(self, name: str) -> str | None:
        texts = [word.text for word in self.variables.get(name, [Word(None, 0, 0)])]
        return None if None in texts else " ".join(map(str, texts))

    def _sum(self, text: str) -> str | None:
        filled = re.sub(r"\$?\{?([A-Za-z_]\w*)\}?", lambda name: self._joined(name[1]) or "?", text)
        number = whole_number(filled)
        return None if number is None else str(number)

    def _filled(self, written: str) -> str | None:
        parts = list[str | None]()
        quote = ""
        for part in _PART.finditer(written):
            if part["quote"] and quote in ("", part[0]):
                quote = "" if quote else part[0]
            elif quote == "'":
                parts.append(part[0])
            elif name := part["braced"] or part["bare"]:
                is_unset = name not in self.variables and part["default"] is not None
                parts.append(self._filled(part["default"]) if is_unset else self._joined(name))
            else:
                parts.append(
                    self._sum(part["sum"]) if part["sum"] else None if part["open"] else part["escaped"] or part[0]
                )
        filled = None if None in parts else "".join(map(str, parts))
        self._spend(len(filled or "") // 8)
        return filled

    def _spend(self, words: int) -> None:
        self.room -= words
        if self.room < 0:
            what = (
                f"The script has more than the limit of {limits.SCRIPT_TOKENS:,} words, with its variables filled in."
            )
            raise InputError(self.name, what, "Paste only the command that trains.")

    def _expanded(self, start: int, end: int) -> list[Word]:
        self._spend(1)
        written = self.text[start:end]
        is_quoted = len(written) > 1 and written[0] == written[-1] == '"'
        if only := _PART.fullmatch(self.text, start + is_quoted, end - is_quoted):
            name = only["braced"] or only["bare"]
            if name in self.variables and (not is_quoted or "[@]" in written or len(self.variables[name]) == 1):
                self._spend(len(self.variables[name]))
                return self.variables[name]
            if name not in self.variables and only["default"]:
                return [Word(self._filled(only["default"]), *only.span("default"))]
        return [Word(self._filled(written), start, end)]

    def _words(self, word: Word) -> list[Word]:
        """`--flag=value` gives two."""
        if joined := re.match(r"--[\w-]+=", word.text or ""):
            middle = word.start + joined.end()
            return [Word(joined[0][:-1], word.start, middle - 1), *self._expanded(middle, word.end)]
        return self._expanded(word.start, word.end)

    def _value(self, start: int, end: int) -> list[Word]:
        """Flags in one quoted text keep their own places."""
        if not re.fullmatch(r"([\"']).*(?<![\w-])--[a-z].*\1", self.text[start:end], re.DOTALL):
            return self._expanded(start, end)
        tokens = (token for token in _TOKEN.finditer(self.text, start + 1, end - 1) if token["word"])
        return [each for token in tokens for each in self._words(Word(token[0], *token.span()))]

    def _assign(self, word: Word, items: list[Word] | None) -> None:
        if found := _ASSIGNMENT.match(word.text or ""):
            old = self.variables.get(found[1], [])
            new = self._value(word.start + found.end(), word.end) if items is None else items
            if self.depth and old and not found[2] and [w.text for w in old] != [w.text for w in new][: len(old)]:
                new = [replace(word, text=None)]
            self.variables[found[1]] = old + new if found[2] else new

    def commands(self) -> Iterator[list[Word]]:
        for words in self._lines():
            is_array = words[:1] == [Word("(", 0, 0)]
            words = words[is_array:]
            while words and (words[0].text in _OPENERS or words[0].text in ("-a", "-r")):
                words = words[1:]
            texts = [word.text or "" for word in words] or [""]
            self.depth += (texts[0] in ("if", "case")) - (texts[0] in ("fi", "esac") and self.depth > 0)
            if is_array and words:
                self._assign(words[0], [each for word in words[1:] for each in self._words(word)])
            elif texts[0] == "for" and len(words) > 3:
                self.variables[texts[1]] = self._words(words[3])[:1]
            elif texts[0] == "let":
                for word in words[1:]:
                    name, _, text = (word.text or "").partition("=")
                    self.variables[name] = [Word(self._sum(text), word.start + len(name) + 1, word.end)]
            elif all(map(_ASSIGNMENT.match, texts)):
                for word in words:
                    self._assign(word, None)
            elif words and texts[0] != "echo":
                yield [each for word in words for each in self._words(word)]


def is_inside_word(text: str, index: int) -> bool:
    """Whether a flag that starts there is only a part of a longer word, as in `ARGS="--lr 1"`."""
    return any(token["word"] and token.start() < index < token.end() for token in _TOKEN.finditer(text))


def commands(text: str, name: str) -> list[list[Word]]:
    """A loop's variable has its first value, and one that a test decides has none.

    >>> [[word.text for word in words] for words in commands("A=2 # two\\npython x.py \\\\\\n --lr=$((A * 3)) $1", "")]
    [['python', 'x.py', '--lr', '6', None]]
    """
    return list(_Shell(text, name).commands())
