"""A simple command: its assignments and redirections, and the function, builtin, shell or program that it starts."""

import posixpath
import re
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING

from schedlab.sources.shell import assignments, conditions, expansion, tools
from schedlab.sources.shell.assignments import ASSIGNMENT, DECLARERS
from schedlab.sources.shell.builtins import BUILTINS, status_of_number
from schedlab.sources.shell.detection import SUFFIXES
from schedlab.sources.shell.scanner import Token
from schedlab.sources.shell.state import Jump, Shell, State, Status, Variable, array
from schedlab.sources.shell.syntax import Code
from schedlab.sources.shell.values import (
    NO_GROUNDS,
    Command,
    Text,
    Word,
    gap_in,
    grounds_of,
    joined,
    part,
    plain,
    resting_on,
    spelling,
)

if TYPE_CHECKING:
    from tree_sitter import Node

_SHELLS = ("bash", "sh", "dash", "zsh")
_SUCCEEDS = ("mkdir", "touch", "tee", "sleep", "date")
_USUALLY_SUCCEEDS = re.compile(r"rm|cp|mv|ln|chmod|conda|mamba|micromamba|module|ml|pip3?|uv|wandb")
"""These, and any program that is given a script or long flags, succeed unless the script reckons with a failure."""


def lines_of(text: Text) -> list[Text]:
    return [part(text, *line.span()) for line in re.finditer(r"[^\n]*\n|[^\n]+", spelling(text))]


class CommandRunner(Shell):
    outer_words: tuple[Word, ...] = ()
    """Those of the programs that started this shell."""

    @abstractmethod
    def run(self, code: Code, node: "Node") -> Status:
        """Run one statement."""

    def simple_command(self, code: Code, node: "Node") -> Status:
        tokens = code.tokens(node)
        written = [code.part(token.start, token.end) for token in tokens if token.kind == "word"]
        count = next((n for n, word in enumerate(written) if not ASSIGNMENT.match(spelling(word))), len(written))
        name = spelling(written[count]) if count < len(written) else ""
        if name.startswith(("((", "[[")):
            return self._test(written[count])
        if name in DECLARERS:
            return assignments.declare(self, name, written[count + 1 :])
        status = self.state.status
        words = [word for each in written[count:] for word in expansion.words(self, each)]
        if all(word.is_absent for word in words):
            return self._only_assignments(code, tokens, written[:count])
        self.state.status = status
        self.state.status_grounds = grounds_of(*(word.pieces for word in words))
        last = next(token for token in reversed(tokens) if token.kind == "word")
        place = code.place(last.end - 1, last.end)
        with self.redirected(code, tokens), self._with_variables(written[:count]):
            return self._dispatch(words, place and place[1])

    def _test(self, word: Text) -> Status:
        inner = part(word, 2, len(spelling(word)) - 2)
        if spelling(word).startswith("(("):
            return status_of_number(self, expansion.calculated(self, inner, is_test=True))
        self.state.status_grounds = NO_GROUNDS
        return conditions.extended_test(self, inner)

    def _only_assignments(self, code: Code, tokens: list[Token], written: list[Text]) -> Status:
        for word in written:
            assignments.assign(self, word)
        with self.redirected(code, tokens):
            if not written and any(token.operator == "<" for token in tokens):
                self.print(self.unknown("a file") if self.input is None else joined(self.input, ""))
        if any(re.search(r"\$\((?!\()|`", spelling(word)) for word in written):
            return self.state.status
        self.state.status_grounds = NO_GROUNDS
        return 0

    @contextmanager
    def _with_variables(self, written: list[Text]) -> Iterator[None]:
        """Assignments before a command are exported to it, and end with it."""
        names = [re.split(r"\W", spelling(word))[0] for word in written]
        before = {name: self.state.variables.get(name) for name in names}
        for name, word in zip(names, written, strict=True):
            assignments.assign(self, word)
            self.set_attributes(name, "x")
        try:
            yield
        finally:
            self._restore(before)

    def _restore(self, variables: dict[str, Variable | None]) -> None:
        for name, variable in variables.items():
            if variable is None:
                self.state.variables.pop(name, None)
            else:
                self.state.variables[name] = variable

    @contextmanager
    def redirected(self, code: Code, tokens: list[Token]) -> Iterator[None]:
        outer = (self.input, self.output)
        files: list[tuple[str, list[Text]]] = []
        for token in tokens:
            sign = token.operator
            start = token.end - len(code.text[token.start + len(sign) : token.end].lstrip())
            target = code.part(start, token.end)
            if sign.lstrip("0") in ("<", "<<", "<<-", "<<<"):
                text = self._input_from(code, token, target)
                self.input = None if text is None else lines_of(text)
            elif sign.lstrip("1&") in (">", ">>", ">|", ">&"):
                path = spelling(expansion.one_text(self, target))
                self.output = [self.read(path) or self.unknown(path)] if sign.endswith(">>") else []
                files.append((self.path_of(path), self.output))
        try:
            yield
        finally:
            self.input, self.output = outer
            self.files |= {path: joined(printed, "") for path, printed in files if not path.startswith("/dev/")}

    def _input_from(self, code: Code, token: Token, target: Text) -> Text | None:
        if token.operator.endswith("<<<"):
            return (*expansion.one_text(self, target), *plain("\n"))
        if "<<" not in token.operator:
            return self.read(spelling(expansion.one_text(self, target)))
        body = code.part(*token.body) if token.body else ()
        if token.operator.endswith("-"):
            lines = lines_of(body)
            body = joined((part(line, len(spelling(line)) - len(spelling(line).lstrip("\t"))) for line in lines), "")
        return body if re.search(r"""['"\\]""", spelling(target)) else expansion.one_text(self, body, "<<")

    def _dispatch(self, words: list[Word], end: int | None, finds_functions: bool = True) -> Status:
        real = expansion.present(words)
        if not real:
            return 0
        name = spelling(real[0])
        rest = words[next(n for n, word in enumerate(words) if not word.is_absent) + 1 :]
        if finds_functions and name in self.state.functions:
            return self._call(name, array(real[1:], grounds_of(*(word.pieces for word in rest if word.is_absent))))
        if name in ("command", "builtin", "exec") and real[1:] and not spelling(real[1]).startswith("-"):
            self.state.status = self._dispatch(rest, end, finds_functions=False)
            if name == "exec":
                raise Jump("exit")
            return self.state.status
        if name in DECLARERS:
            return assignments.declare(self, name, real[1:], is_expanded=True)
        if name in BUILTINS:
            return BUILTINS[name](self, real[1:])
        is_launch = any(spelling(each).startswith("--") for each in real)
        if (gap := gap_in(real[0])) and not is_launch:
            self.doubt(f"This command is not known, as its name comes from {gap.cause}. It may set any variable")
        if self._ran_as_shell(words):
            return self.state.status
        return self._program(words, real, end)

    def _call(self, name: str, arguments: Variable) -> Status:
        self.state.hidden.append({"@": self.variable("@")})
        self.state.variables["@"] = arguments
        loops = self.loops
        self.loops = 0
        try:
            with self.landing("return"):
                self.run(*self.state.functions[name])
            return self.state.status
        finally:
            self.loops = loops
            self._restore(self.state.hidden.pop())

    def _ran_as_shell(self, words: list[Word]) -> bool:
        """Follow a command that starts another shell, if its code can be had."""
        words = [word for word in words if not word.is_absent]
        if [word.text for word in words if not word.outline.startswith("-")] == ["sbatch"]:
            return self._ran_bash(words, [])  # Without a file, it takes the job's script from its input.
        for index, word in enumerate(words):
            name = posixpath.basename(word.outline)
            if name.endswith(".py"):
                break
            if name.endswith(SUFFIXES) and (not index or words[0].text in ("sbatch", "srun", "nohup")):
                text = self.read(word.outline)
                return text is not None and self._new_shell(text, words[:index], words[index:], "")
            if name in _SHELLS:
                return self._ran_bash(words[:index], words[index + 1 :])
        return False

    def _ran_bash(self, outer: list[Word], rest: list[Word]) -> bool:
        letters = ""
        while rest and rest[0].outline.startswith("-"):
            letters += "" if rest[0].outline.startswith("--") else rest[0].outline
            rest = rest[1 + rest[0].outline.endswith("o") :]
        if "c" in letters and rest:
            return self._new_shell(rest[0].pieces, outer, rest[1:] or [Word.of("bash")], letters)
        if "s" in letters or not rest:
            lines = self.input
            return lines is not None and self._new_shell(joined(lines, ""), outer, [Word.of("bash"), *rest], letters)
        text = self.read(rest[0].outline)
        return text is not None and self._new_shell(text, outer, rest, letters)

    def _new_shell(self, text: Text, outer: list[Word], arguments: list[Word], letters: str) -> bool:
        """The first of the arguments is `$0`."""
        if gap_in(text[:1]):
            return False
        before = self.outer_words
        with self.subshell():
            old = self.state
            variables = {name: each if "x" in each.attributes else Variable() for name, each in old.variables.items()}
            self.state = State(options=frozenset(letters) & {"e"}, doubts=old.doubts, folder=old.folder)
            variables |= self.state.variables
            variables |= {"0": array([arguments[0].pieces]), "@": array(word.pieces for word in arguments[1:])}
            self.state = replace(self.state, variables=variables | {"BASH_SOURCE": variables["0"]})
            for flag, word in pairwise(outer):
                if flag.text == "-u" and outer[0].text == "env":
                    self.state.variables[word.outline] = Variable()
                if word.text in ("-i", "-") and flag.text == "env":
                    self.doubt("env -i is not followed")
                if found := ASSIGNMENT.match(word.outline):
                    self.assign(found[1], part(word.pieces, found.end()))
                    self.set_attributes(found[1], "x")
            self.outer_words = (*before, *outer)
            try:
                self.run_code(Code(text))
            finally:
                self.outer_words = before
        return True

    def _program(self, words: list[Word], real: list[Text], end: int | None) -> Status:
        name = posixpath.basename(spelling(real[0]))
        paths = [self.path_of(spelling(each)) for each in real[1:] if not spelling(each).startswith("-")]
        printed = tools.printed_by(self, name, real[1:])
        if name in ("mkdir", "touch", "tee"):
            ending = "/" if name == "mkdir" else ""
            is_known = printed is not None and len(real) == 2
            self.files |= {path + ending: printed if printed and is_known else self.unknown(name) for path in paths}
        elif name in ("sed", "perl", "cp", "mv", "rm", "yq", "ln", "install", "rsync", "scp", "patch"):
            self.files |= {path: self.unknown(name) for path in (paths if name in ("rm", "mv") else paths[-1:])}
        self.print(self.unknown(name) if printed is None else resting_on(printed, self.state.status_grounds))
        if printed is not None:
            return int(spelling(printed) == "0\n" and name == "expr")
        self.spend(len(self.files) // 16)
        files = {path: spelling(text) for path, text in self.files.items()}
        grounds = self.control | self.history
        started = (*self.outer_words, *words)
        self.commands.append(Command(started, self.environment(), self.line, end, grounds, files, self.state.folder))
        self.state.status_grounds = NO_GROUNDS
        is_run = any(re.fullmatch(r"--\w.*|.*\.(py|ya?ml)", spelling(each)) for each in real[1:])
        is_test = self.expects_failure or name in ("grep", "nvidia-smi", "ls", "git", "diff", "cmp", "which")
        return 0 if name in _SUCCEEDS or (not is_test and (is_run or _USUALLY_SUCCEEDS.fullmatch(name))) else None
