"""A launch script that starts a training script of the user's own. That one is read, with the shell's command line."""

import posixpath
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from schedlab.core.diagnostics import Diagnostic, info
from schedlab.core.hints import Hint, Option
from schedlab.core.location import Location
from schedlab.design.origin import Origin
from schedlab.design.secrets import withheld, withheld_words
from schedlab.frameworks.flat.accounting import SHELL_ASSUMED, shell_assumptions
from schedlab.frameworks.flat.files import LaunchScript
from schedlab.frameworks.source import ReadOptions, Source
from schedlab.pyreader.inputs import CommandLine
from schedlab.sources.launch import grammars
from schedlab.sources.launch.line import Launch, launch_of
from schedlab.sources.launch.options import Options
from schedlab.sources.shell.values import UNKNOWN, Assumed, Command, Doubt, Word

_UNTOLD = "VALUE"
_CONFIGS = (".yaml", ".yml", ".json")


@dataclass
class Started:
    """One command of a launch script."""

    script: LaunchScript
    ran: Command

    @cached_property
    def launch(self) -> Launch:
        return launch_of(self.ran.words, self.ran.environment, self.script.job, self.script.files.text_of)

    @property
    def is_python_script(self) -> bool:
        return self.launch.is_python and self.launch.name.endswith(".py")

    @property
    def path(self) -> str | None:
        """That of its Python script, or of the module that it runs with `-m`, if the project has it."""
        name = self.launch.name
        module = name.replace(".", "/")
        files = [name] if name.endswith(".py") else [f"{module}.py", f"{module}/__main__.py"]
        found = (self.script.files.find(posixpath.join(self.ran.folder, each)) for each in files)
        return next(filter(None, found), None)

    @property
    def _variables(self) -> dict[str, str]:
        """The exported ones that are known, and are no secrets."""
        for_python = dict(self.script.surroundings.values).keys() - self.script.followed.asked
        texts = {name: word.text for name, word in self.ran.environment.items() if name not in for_python}
        return {name: text for name, text in texts.items() if text is not None and withheld(name, text) == text}

    @property
    def words(self) -> list[str]:
        """Its line, as it would be typed outside the script. `srun` is told what it takes from the `#SBATCH` lines."""
        job = self.script.job or Options()
        names = sorted(grammars.SLURM.used & job.values.keys())
        of_job = [text for name in names for text in (job.flags[name], job.values[name].outline)]
        return [text for word in _spelt(self.ran.words) for text in ([word, *of_job] if word == "srun" else [word])]

    @property
    def _line(self) -> list[str]:
        return [*(f"{name}={text}" for name, text in self._variables.items()), *self.words]

    @property
    def _grounds(self) -> set[Assumed | Doubt]:
        words = [*self.ran.words, *self.ran.environment.values()]
        return {*self.ran.grounds, *self.launch.grounds}.union(*(word.grounds for word in words))

    @property
    def is_told(self) -> bool:
        """Whether the line says all that the shell would. Only a part of a path may be unknown."""
        if any(isinstance(each, Doubt) for each in self._grounds):
            return False
        if any(word.gap and not word.gap.is_path and "/" not in word.outline for word in self.launch.arguments):
            return False
        typed = CommandLine.of(self._line)
        processes = replace(typed.launched(self.script.files.text_of).processes, visible=self.launch.processes.visible)
        return list(typed.arguments) == _spelt(self.launch.arguments) and processes == self.launch.processes

    def misses_something_of(self, origin: Origin) -> bool:
        """Whether the Python script reads a file or a variable that only the running shell has."""
        untold = self.ran.environment.keys() - self._variables.keys()
        written = set(map(posixpath.basename, self.ran.files))
        reads_untold = any(f"'{name}'" in each.name for each in origin.assumptions for name in untold)
        return reads_untold or any(posixpath.basename(file.name) in written for file in origin.files)

    def options(self, given: ReadOptions) -> ReadOptions:
        """Those for its Python script, which gets whatever the shell has not taken."""
        values = {name: text for name, text in given.values.items() if name not in self.script.followed.asked}
        more = () if self.script.takes_arguments else self.script.arguments
        return replace(given, values=values, variant=None, arguments=(*self._line, *more))

    @property
    def notes(self) -> list[Diagnostic]:
        at = Location(self.script.source.name, self.ran.line)
        notes = [info("script-launched", f"This runs {self.launch.name}, which is read with that command line.", at=at)]
        if message := shell_assumptions(self._grounds):
            notes.append(info(SHELL_ASSUMED, message, at=at))
        return notes

    @property
    def how_to_open(self) -> Hint:
        name = self.launch.name.replace(UNKNOWN, _UNTOLD)
        line = shlex.join(withheld_words(self.words))
        return Hint(f"Line {self.ran.line} runs {name}. Open that, with this as ", Option("arguments"), f": {line}")


def _spelt(words: Sequence[Word]) -> list[str]:
    return [word.outline.replace(UNKNOWN, _UNTOLD) for word in words if not word.is_absent]


def started_by(source: Source, options: ReadOptions) -> list[Started]:
    script = LaunchScript(source, options)
    return [Started(script, ran) for ran in script.followed.commands]


def how_to_open(source: Source) -> Hint:
    """For a launch script that is refused. Of several Python scripts, the one with the most arguments is named."""
    started = started_by(source, source.read_with)
    for each in started:
        loads_files = each.launch.is_python or len(each.launch.program) > 1
        for path in _spelt(each.launch.arguments) if loads_files else ():
            if path.endswith(_CONFIGS) and UNKNOWN in each.ran.files.get(path, ""):
                line = each.ran.line
                return Hint(f"Line {line} loads {path}, which the script changes first. Open that as it is then.")
    if of_python := [each for each in started if each.is_python_script]:
        return max(of_python, key=lambda each: len(each.launch.arguments)).how_to_open
    return Hint("Open the Python script that it runs, and give that the command line.")
