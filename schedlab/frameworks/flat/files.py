"""The settings that a config or one command of a launch script states."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from schedlab.core.location import Location
from schedlab.frameworks.flat.vocabulary import Vocabulary
from schedlab.frameworks.source import ReadOptions, Source
from schedlab.frameworks.write_back.settings import edits_for
from schedlab.pyreader.inputs import typed, words_of
from schedlab.pyreader.project import Files
from schedlab.sources.edits import Edit
from schedlab.sources.launch import slurm
from schedlab.sources.launch.line import Launch, launch_of
from schedlab.sources.settings import Kind, Setting
from schedlab.sources.shell.flags import Flag, flags_in
from schedlab.sources.shell.script import follow
from schedlab.sources.shell.values import UNKNOWN, Assumed, Command, Word
from schedlab.sources.spans import Place
from schedlab.sources.surroundings import Surroundings
from schedlab.sources.yaml.data import item_of, keys_in, mapping

UNTOLD = object()
"""The value of a flag that only the running shell could tell."""
UNSET = "(unset)"
"""The value that is shown for a variable or an argument which a launch script is assumed not to get."""
_OVERRIDE = re.compile(r"([a-z]\w*)=")
_READS_ARGUMENTS = re.compile(r"^[^#\n]*(?:\$\{?[1-9@*]|\$\{?#(?![A-Za-z_])|\bgetopts\b|\bfor \w+;)", re.MULTILINE)
_PASSES_FLAGS_ON = re.compile(r"^[^#\n]*(?:\$\{?[@*]|\bshift\b|\bgetopts\b|\bfor \w+;|\s-[\w-]+\))", re.MULTILINE)


class Untold(NamedTuple):
    """A value of a config that only running it would tell."""

    why: str
    location: Location
    cure: str = ""
    """How to mend the config, where the trainer cannot load this value at all."""


def value_at(values: Mapping[str, Any], name: str) -> Any:
    """The value under a dotted name, or None. `a.b.c` may stand under `a.b` as well as under `a`."""
    head = head_of(values, name)
    if head is None:
        return None
    value = values[head]
    for key in keys_in(name)[head.count(".") + 1 :]:
        if value is UNTOLD or isinstance(value, Untold):
            break
        value = item_of(value, key)
    return value


def head_of(values: Collection[str], name: str) -> str | None:
    """The longest start of a dotted name that is among the keys."""
    while name and name not in values:
        name = name.rpartition(".")[0]
    return name or None


class InMapping:
    """The keys of a YAML or JSON file. Those below its top have dotted names."""

    command = ""

    def __init__(self, source: Source, files: Files | None = None) -> None:
        """`files` are those of the launch script or the config that names it."""
        self.source = source
        self.files = files or Files(source.project, source.path, source.text)

    @cached_property
    def values(self) -> Mapping[str, Any]:
        return mapping(self.source.data)

    def read(self, path: str) -> str | None:
        return self.files.text_of(path)

    def location(self, name: str) -> Location:
        return Location(self.source.name, self.source.document.line(self._keys(name)), name)

    def setting(self, name: str, value: str, kind: Kind, line: int) -> Setting:
        return Setting(name, value, Place(self.source.path, line), kind, keys=self._keys(name))

    def _keys(self, name: str) -> tuple[str | int, ...]:
        return (name,) if name in self.values else keys_in(name)

    def ways_to_write(self, settings: Sequence[Setting], texts: Mapping[str, str]) -> Iterable[list[Edit]]:
        """Edits that write the settings' values. The neatest come first, and the surest last."""
        return [edits_for(settings, texts)]


OpenConfig = Callable[[Source, Files | None], InMapping]


class LaunchScript:
    """A shell script, followed with what the user has given."""

    def __init__(self, source: Source, options: ReadOptions, shell_in: Callable[[str], str] = str) -> None:
        """`shell_in` blanks out what is no shell code, in a file that also has other code."""
        self.source = source
        self.shell_in = shell_in
        text = shell_in(source.text)
        self.files = Files(source.project, source.path, source.text)
        self.job = slurm.job_of(text)
        self.arguments = arguments = words_of(options.arguments)
        are_overrides = bool(arguments) and bool(arguments[0].startswith("-") or _OVERRIDE.match(arguments[0]))
        self.takes_arguments = bool((_PASSES_FLAGS_ON if are_overrides else _READS_ARGUMENTS).search(text))
        """Whether the words after `--` are the script's own. Otherwise they override its flags."""
        self.surroundings = Surroundings(
            tuple(each for each in options.values.items() if each[1] != UNSET),
            arguments if self.takes_arguments else (),
            tuple(slurm.variables_of(self.job).items()),
            self.files.text_of,
            source.path,
        )
        self.followed = follow(text, source.name, self.surroundings)


class InFlags:
    """The flags that one command gives its program, by their names with underscores, over those of its config."""

    def __init__(
        self, script: LaunchScript, index: int, vocabulary: Vocabulary, open_config: OpenConfig = InMapping
    ) -> None:
        """`index` is the command's place among those that the script runs."""
        self.script = script
        self.source = script.source
        self.files = script.files
        self.index = index
        self.vocabulary = vocabulary
        self.open_config = open_config
        self.ran: Command = script.followed.commands[index]
        self.launch: Launch = launch_of(self.ran.words, self.ran.environment, script.job, self.read)
        if vocabulary.tidied:
            self.launch = replace(self.launch, arguments=vocabulary.tidied(self.launch.arguments))
        self.flags = named_flags(self.launch.arguments, vocabulary)
        self.flag_values = {name: value_of(flag) for name, flag in self.flags.items()}

    @cached_property
    def config_word(self) -> Word | None:
        """The word that names a config which the program loads."""
        suffixes = self.vocabulary.config_suffixes
        for name in self.vocabulary.config_flags:
            if name in self.flags and self.flags[name].values:
                word = self.flags[name].values[0]
                return word if word.text is None or word.text.endswith(suffixes) else None
        first = self.launch.arguments[:1]
        is_config = first and first[0].outline.endswith(suffixes) and not flags_in(first, self.vocabulary.has_pairs)
        return first[0] if is_config else None

    @cached_property
    def config(self) -> InMapping | None:
        path = self.config_word.text if self.config_word else None
        source = config_source(self, path) if path else None
        return self.open_config(source, self.files) if source else None

    @cached_property
    def values(self) -> Mapping[str, Any]:
        return {**(self.config.values if self.config else {}), **self.flag_values}

    def read(self, path: str) -> str | None:
        """A file that the script has written, or one of the project."""
        path = posixpath.normpath(posixpath.join(self.ran.folder, path))
        text = self.ran.files[path] if path in self.ran.files else self.files.text_of(path)
        return None if text is None or UNKNOWN in text else text

    @property
    def command(self) -> str:
        """The program and its arguments. A script comes after `python`, whatever launches it."""
        words = [*self.launch.program, *self.launch.arguments]
        return " ".join(["python"] * self.launch.is_python + [word.outline for word in words])

    def location(self, name: str) -> Location:
        flag = self.flags.get(head_of(self.flags, name) or name)
        if flag is None and self.config and head_of(self.config.values, name):
            return self.config.location(name)
        return Location(self.source.name, (flag.values or [flag.name])[0].line if flag else self.ran.line, name)

    def setting(self, name: str, value: str, kind: Kind, line: int) -> Setting:
        if name not in self.flags and self.config and (head_of(self.config.values, name) or not self.flags):
            return self.config.setting(name, value, kind, line)
        flag = name if self.vocabulary.has_pairs else f"--{name.replace('_', self.vocabulary.dash)}"
        flag = self.flags[name].text if name in self.flags else flag
        return self.flag_setting(name, flag, value, line)._replace(kind=kind)

    def lacking(self, name: str) -> tuple[str, str]:
        """The one variable that a flag's value lacks, or nothing; and what the shell takes that value from."""
        flag = self.flags[head_of(self.flags, name) or name]
        word = (flag.given or flag.values)[0]
        if word.gap:
            return word.gap.name, word.gap.cause
        unset = sorted(each.name for each in word.grounds if isinstance(each, Assumed) and each.value is None)
        return unset[0] if len(unset) == 1 else "", " or ".join(unset)

    def flag_setting(self, name: str, flag: str, value: str, line: int) -> Setting:
        place = Place(self.source.path, line)
        return Setting(name, value, place, "given", flag, command=self.index, surroundings=self.script.surroundings)

    def ways_to_write(self, settings: Sequence[Setting], texts: Mapping[str, str]) -> Iterable[list[Edit]]:
        """As those of `InMapping`."""
        path = self.source.path
        in_config = [each for each in settings if self.config and each.file == self.config.source.path]
        others = [each for each in settings if each not in in_config]
        edits = edits_for(others, {**texts, path: self.script.shell_in(texts[path])})
        ways = self.config.ways_to_write(in_config, texts) if self.config and in_config else [[]]
        return ([*edits, *way] for way in ways)

    def launching(self, processes: int) -> Setting | None:
        """The launcher's flag with the value that starts so many processes, if the command has one."""
        counting = self.launch.counting_flag
        nodes = 1 if counting and counting.is_total else self.launch.processes.nodes
        if counting is None or nodes is None or processes % nodes:
            return None
        return self.flag_setting(counting.flag, counting.flag, str(processes // nodes), self.ran.line)

    def flags_among(self, names: Collection[str]) -> list[Flag]:
        """Those with one of the names, and the launcher's for its processes."""
        counting = self.launch.counting_flag
        of_launcher = [flag for flag in flags_in(self.ran.words) if counting and flag.text == counting.flag]
        return [*(flag for name, flag in self.flags.items() if name in names), *of_launcher]


def config_source(stated: InMapping | InFlags, path: str) -> Source | None:
    """A file that the settings name, which the design then keeps. None if it cannot be read."""
    text = stated.read(path)
    if text is None:
        return None
    if isinstance(stated, InFlags):
        path = posixpath.normpath(posixpath.join(stated.ran.folder, path))
    is_written = isinstance(stated, InFlags) and path in stated.ran.files
    found = path if is_written else stated.files.find(path) or path
    return Source(found, text, folder=found.rpartition("/")[0])


def named_flags(words: Sequence[Word], vocabulary: Vocabulary) -> dict[str, Flag]:
    """A flag that comes later wins. Before the first flag, `name=value` overrides a config."""
    flags = {}
    for word in words:
        if vocabulary.has_pairs and word.outline in vocabulary.switches:
            flags[word.outline] = Flag(word, [])
    for word in words:
        if word.outline.startswith("-"):
            break
        if found := _OVERRIDE.match(word.outline):
            flags[found[1]] = Flag(Word.of(found[1]), [word.after(found.end())])
    return flags | {vocabulary.name_of(flag.text): flag for flag in flags_in(words, vocabulary.has_pairs)}


def value_of(flag: Flag) -> Any:
    if flag.values and (not flag.given or flag.given[0].text is None):
        return UNTOLD
    values = [typed(word.outline) for word in (flag.given if flag.has_list else flag.given[:1])]
    return values if flag.has_list else values[0] if values else True
