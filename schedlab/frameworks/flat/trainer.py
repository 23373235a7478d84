"""A trainer with a flat list of settings, and how its files are told, read and checked."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import PurePath
from typing import Any

from schedlab.core.diagnostics import Diagnostic, Rule, info, warning
from schedlab.core.errors import InputError, quoted
from schedlab.core.frozen import build
from schedlab.core.location import in_option
from schedlab.design.model import Design
from schedlab.design.origin import Anchor, Origin
from schedlab.frameworks.adapter import Format
from schedlab.frameworks.flat.accounting import CUT_OFF, UNFOLLOWED, account_for_inputs
from schedlab.frameworks.flat.files import InFlags, InMapping, LaunchScript, OpenConfig
from schedlab.frameworks.flat.settings import Settings
from schedlab.frameworks.flat.vocabulary import Vocabulary
from schedlab.frameworks.lint import REPEATED_KEY, Lint
from schedlab.frameworks.source import Imported, NeedsValues, ReadOptions, Source, TrainerStops, unused_value
from schedlab.frameworks.stored import as_assumption, told
from schedlab.pyreader.inputs import as_name, words_of
from schedlab.schedules import Run, Schedule
from schedlab.schedules.roles import LEARNING_RATE
from schedlab.sources.shell.detection import is_shell

STOPS = Rule(TrainerStops.code, "error", "The trainer stops on a setting before it trains, so there is no curve")
RULES = (STOPS, CUT_OFF, UNFOLLOWED, REPEATED_KEY)


@dataclass(frozen=True)
class Trainer:
    """All that is particular to one trainer. It gets YAML, JSON and launch scripts, checks and the write-back."""

    config_format: str
    launch_format: str
    """The names of its two formats."""
    rate: str
    """The setting that a finding about the curve points to."""
    claims: Callable[[Collection[str], str], int]
    """A score for the names that a file or a command states. The text is the command, or empty."""
    draw: Callable[[Settings], tuple[Schedule, Run]]
    vocabulary: Vocabulary = field(default_factory=Vocabulary)
    open_config: OpenConfig = InMapping
    """Reads a config that is neither YAML nor JSON."""
    shell_in: Callable[[str], str] | None = None
    """For a trainer whose commands stand among other code: that text, with all the rest blanked out."""

    def formats(self, target: str, config_label: str, launch_label: str) -> tuple[Format, Format]:
        """Its two formats. `target` names the export that goes back into them."""
        config = Format(
            self.config_format, config_label, "yaml", self.detect, self.read, lambda _: target, self.lint, self.stated
        )
        return config, replace(config, name=self.launch_format, label=launch_label, syntax="shell")

    def _script(self, source: Source, options: ReadOptions) -> LaunchScript | None:
        """None for a config."""
        if self.shell_in is not None:
            return LaunchScript(source, options, self.shell_in)
        return LaunchScript(source, options) if is_shell(source.name, source.text) else None

    def detect(self, source: Source) -> int:
        # Every trainer is asked about the same source, and following a script is the dear part.
        followed = vars(source).setdefault("followed", {})
        if self.shell_in not in followed:
            followed[self.shell_in] = self._script(source, source.read_with)
        script = followed[self.shell_in]
        if script is None:
            return self.claims(source.data, "")
        launches = self._launches(script)
        return max((self.claims(each.values, each.command) for each in launches), default=0)

    def _launches(self, script: LaunchScript) -> list[InFlags]:
        """The commands that start it."""
        found = (
            InFlags(script, index, self.vocabulary, self.open_config) for index in range(len(script.followed.commands))
        )
        claimed = [each for each in found if self.claims(each.values, each.command)]
        return [each for each in claimed if each.launch.program] or claimed

    def settings(self, source: Source, options: ReadOptions) -> Settings:
        """The file's settings, with those that the options give over them."""
        script = self._script(source, options)
        if script is None:
            return Settings(self.open_config(source, None), options, self.rate, self.vocabulary)
        found = self._launches(script)
        launches = {f"command {number}": each for number, each in enumerate(found, 1)}
        if not launches:
            raise InputError(source.name, "No command in it starts the trainer.", "Give the launch script.")
        variants = tuple(launches) if len(launches) > 1 else ()
        variant = chosen_command(variants, options.variant)
        settings = Settings(launches[variant or "command 1"], options, self.rate, self.vocabulary)
        settings.variants = variants
        settings.variant = variant
        return settings

    def stated(self, source: Source) -> dict[str, str]:
        """The values that the curve rests on, by name. A fraction comes first, to be edited before its whole."""
        settings = self.settings(source, source.read_with)
        self.draw(settings)
        return {each.name: each.value for each in sorted(settings.used(), key=lambda each: "fraction" not in each.name)}

    def read(self, source: Source, options: ReadOptions) -> Imported:
        settings = self.settings(source, options)
        schedule, run = self.draw(settings)
        account_for_inputs(settings)
        origin = self._origin(settings, options)
        if not options.assume and (asked := {a.name: a.value for a in origin.assumptions if a.kind != "given"}):
            raise NeedsValues(source.name, asked)
        diagnostics = [replace(each, fix=None) for each in _findings(settings) if each.severity != "info"]
        if settings.variants:
            diagnostics.insert(0, info("variant-chosen", f"This is {settings.variant} of {len(settings.variants)}."))
        diagnostics += [*settings.notes, *map(told, origin.assumptions), *_unused(settings, options.values)]
        design = Design(schedules={LEARNING_RATE: schedule, **settings.others}, run=run, origin=origin)
        return Imported(design, tuple(diagnostics), settings.variants)

    def _origin(self, settings: Settings, options: ReadOptions) -> Origin:
        source = settings.source
        name = PurePath(source.name).name
        rate = settings.location(self.rate)
        fields: dict[str, Any] = {
            "arguments": words_of(options.arguments),
            "values": tuple(options.values.items()),
            "length": options.length,
            "assumptions": [
                as_assumption(each._replace(flag=None), name if each.place.file == source.path else each.place.file)
                for each in settings.assumed.values()
            ],
            "anchors": [
                Anchor(
                    schedule=LEARNING_RATE, file=name if rate.file == source.name else rate.file, line=rate.line or 1
                )
            ],
        }
        if loaded := settings.stated.files.opened.items():
            fields["files"] = [{"name": path, "text": file.text, "encoding": file.encoding} for path, file in loaded]
            fields["folder"] = f"{source.project.name}/{source.folder}"
        format = self.launch_format if settings.is_shell else self.config_format
        return build(Origin, dict(source.origin(format, settings.variant)) | fields)

    def lint(self, source: Source, variant: str | None) -> list[Diagnostic]:
        settings = self.settings(source, replace(source.read_with, variant=variant))
        self.draw(settings)
        account_for_inputs(settings)
        return _findings(settings)


def chosen_command(variants: tuple[str, ...], wanted: str | None) -> str | None:
    if wanted is None or not variants:
        return variants[0] if variants else None
    label = wanted if wanted in variants else f"command {wanted}"
    if label not in variants:
        hint = f"Give a number from 1 to {len(variants)}."
        raise InputError(in_option("variant"), f"There is no {quoted(wanted)}.", hint)
    return label


def _findings(settings: Settings) -> list[Diagnostic]:
    """The trainer's own, once it has drawn its curve, and those of the file's syntax."""
    if type(settings.stated) is not InMapping:
        return settings.findings
    lint = Lint(settings.source)
    lint.repeated_keys(among=settings.asked)
    return [*settings.findings, *lint.findings]


def _unused(settings: Settings, values: Mapping[str, str]) -> Iterable[Diagnostic]:
    """A command line has many flags that the rate does not need, so only a near miss among those is told."""
    for name in values:
        if as_name(name) not in settings.asked and name not in settings.shell_values:
            yield unused_value(name, sorted(settings.asked))
    for name in sorted(settings.given.keys() - settings.asked - set(map(as_name, values))):
        if close := get_close_matches(name, settings.asked, 1, 0.9):
            yield warning("value-unused", f"--{name} was given, but nothing needed it.", f"Did you mean --{close[0]}?")
        elif settings.vocabulary.may_change_rate(name):
            yield warning("value-unused", f"--{name} may change the rate, and is not drawn.")
