"""One reading of a script: its trace, the curves of its events, and all that those rest on."""

import posixpath
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import TypeVar

from schedlab.core import limits
from schedlab.core.diagnostics import Diagnostic, Rule, Severity, info, warning
from schedlab.core.errors import InputError, quoted
from schedlab.core.frozen import build, refusing
from schedlab.core.hints import Hint, Option
from schedlab.core.location import NOWHERE, Location, in_option
from schedlab.design.origin import Anchor, Assumption, Origin, ProjectFile, Remedy
from schedlab.frameworks.source import LENGTH, NeedsValues, ReadOptions, Source, unused_value
from schedlab.frameworks.stored import as_remark, findings_in, told
from schedlab.frameworks.write_back.fixes import fix_with
from schedlab.pyreader.errors import Refusal, ScriptRefused, TooMuch
from schedlab.pyreader.inputs import Inputs, spelt, words_of
from schedlab.pyreader.packages import Library
from schedlab.pyreader.project import ROOT, Files
from schedlab.pyreader.provenance import NO_PROVENANCE, Caveat, Provenance
from schedlab.pyreader.script import Doubts, Gaps, Observed, Script
from schedlab.pyreader.syntax import parse_pasted
from schedlab.pyreader.trace import AnyEvent, Chain, Consulted, Event, GoesOn, Loop, Placed, Probes, Unfollowed
from schedlab.pyreader.values import Known, Reason, Unknown, Value, provenance_of
from schedlab.sources.edits import Edit
from schedlab.sources.settings import Setting
from schedlab.sources.spans import Place

CAPTURE = "For any scheduler, call schedlab.capture(scheduler, length) in your own process."
UNFOLLOWED = Rule("script-unfollowed", "warning", "Code that cannot be followed may change the rate that is drawn")
_ROUNDS = 1000
_MOST_READINGS = 5
T = TypeVar("T")


class Reading:
    def __init__(self, source: Source, options: ReadOptions, library: Library) -> None:
        self.source = source
        self.options = options
        self.words = words_of(options.arguments)
        self.path = source.path
        arguments = (
            self.words[1:]
            if self.words[:1] and posixpath.basename(self.words[0]) == posixpath.basename(self.path)
            else self.words
        )
        self.inputs = Inputs.of(options.values, arguments)
        other = posixpath.join(source.folder, self.inputs.command.script)
        if other != self.path and source.project.has(other):
            what = f"It runs {other}, and the script that is open is {self.path}."
            raise InputError(in_option("arguments"), what, "Open that script first.")
        given = self.inputs.take(LENGTH) if LENGTH in self.inputs.values else None
        if given is not None and not (isinstance(given, int) and given > 0):
            raise InputError(in_option(LENGTH), f"{quoted(given)} is not a count.", "Write one such as 500.")
        self.length = options.length or given
        self.script = Script(Files(source.project, self.path, source.text), library, self.inputs)
        self.reader = self.script.reader
        self.provenance: Provenance = NO_PROVENANCE
        self.notes: list[Diagnostic] = []
        self.findings: dict[Diagnostic, bool] = {}
        """Each with whether it is the cause of a rate that misfits its run."""
        self.anchors: list[Anchor] = []

    def follow(self, sought: type[Event]) -> None:
        """`sought` is the kind of event that shows the training code to have been reached."""
        self.script.follow(parse_pasted(self.source.text, self.source.name), sought)

    def of_kind(self, *kinds: type[AnyEvent], subjects: Iterable[Value] | None = None) -> list[Placed[AnyEvent]]:
        return self.script.of_kind(*kinds, subjects=subjects)

    def shown(self, place: Place) -> str:
        return posixpath.basename(self.path) if place.file in (self.path, "") else place.file

    def where(self, place: Place, subject: str = "") -> Location:
        return Location(self.source.name if place.file in (self.path, "") else place.file, place.line, subject)

    def note(self, code: str, message: str, place: Place | None = None) -> None:
        self.notes.append(info(code, message, at=self.where(place) if place else NOWHERE))

    def finding(
        self, rule: Rule, place: Place, message: str, fix: str = "", *edits: Edit, severity: Severity | None = None
    ) -> None:
        location = Location(self.shown(place), place.line)
        self.findings.setdefault(rule.at(location, message, fix_with(fix, edits), severity), False)

    def cause(self, rule: Rule, place: Place, message: str, fix: str = "", *edits: Edit) -> None:
        """A finding that tells why the rate misfits its run, with the edits of the script that correct it."""
        self.findings[rule.at(Location(self.shown(place), place.line), message, fix_with(fix, edits))] = True

    def anchor(self, schedule: str, place: Place, remedy: Remedy | None = None) -> None:
        self.anchors.append(Anchor(schedule=schedule, file=self.shown(place), line=place.line, remedy=remedy))

    def placeholder(self, name: str, value: int, place: Place) -> Value:
        return self.reader.setting(name, Known(value), "placeholder", Setting(name, "", place, "placeholder"))

    def observe(self, probes: Probes, once: Chain = (), lifted: int | None = None) -> Observed:
        """As `Script.observe`. A loop that the script does not bound gets the given length, or a placeholder."""

        def count(loop: Loop, chain: Chain) -> Value | None:
            for cause in loop.count.roots if isinstance(loop.count, Unknown) else ():
                if cause.reason is Reason.NOT_A_NUMBER:
                    raise Refusal(loop.place, cause.why)
            if any(loop is each[0] for _, each in probes if each) and self.length:
                return None
            return self.placeholder(f"rounds({self.shown(loop.place)}:{loop.place.line})", _ROUNDS, loop.place)

        return self.script.observe(probes, Gaps(count, self.settle, self.length), once, lifted)

    def rest_on(self, observed: Observed) -> None:
        self.provenance |= observed.slice.provenance
        for place in observed.slice.unmeasured:
            self.note("data-assumed", "The data are taken to last until this loop's own stop.", place)
        for place in observed.slice.early_stops[:2]:
            self.note("early-stop", "The data can end the loop here. All its rounds are drawn.", place)

    def settle(self, doubts: Doubts) -> None:
        """Refuse what hangs on the data, and ask for what is only missing."""
        asked: dict[str, str] = {}
        for unknown, place in doubts:
            self.reader.need(unknown)
            for cause in unknown.roots:
                if cause.can_be_given:
                    asked[cause.name] = cause.why
                    continue
                name = quoted(cause.name or cause.made_by) if cause.name or cause.made_by else "a result of this line"
                why = cause.why or f"The rate depends on {name}, which is only known while the script runs."
                if cause not in unknown.through or cause.reason is Reason.NOT_A_NUMBER:
                    raise Refusal(unknown.test[1] if unknown.test else cause.place if cause.place.file else place, why)
                asked[unknown.through[cause].name] = why
        if asked:
            why = next(filter(None, asked.values()), "")
            for event, _ in self.of_kind(GoesOn)[:1]:
                why = f"With these values the script stops at {self.shown(event.place)}, line {event.place.line}. {why}"
            raise NeedsValues(self.source.name, dict.fromkeys(asked, ""), why.strip())

    def _consulted(self) -> Provenance:
        """What the tests rest on that chose among optimizers, schedulers or files."""
        return NO_PROVENANCE.union(*(provenance_of(event.test) for event, _ in self.of_kind(Consulted)))

    def settings(self) -> list[Setting]:
        """Those that the curves are computed from, and then those that only decide a test."""
        found: dict[str, Setting] = {}
        for provenance in (self.provenance, self._consulted() - self.provenance):
            found |= {part.name: part for part in sorted((p for p in provenance if isinstance(p, Setting)), key=_rank)}
        return list(found.values())

    def origin(self, format: str) -> Origin:
        for caveat in sorted(part for part in self.provenance | self._consulted() if isinstance(part, Caveat)):
            self.finding(UNFOLLOWED, *caveat)
        for event, _ in self.of_kind(Unfollowed):
            if event.reaches is None or event.reaches & self.provenance:
                self.finding(UNFOLLOWED, event.place, event.message)
        for place in sorted(self.inputs.needs):
            self.finding(UNFOLLOWED, place, "This function takes too long to follow, and may change the curve.")
        assumptions = [
            Assumption(
                name=s.name,
                value=s.value.removeprefix(f"{ROOT}/"),
                file=self.shown(s.place),
                line=s.place.line,
                kind=s.kind,
                flag=s.flag,
            )
            for s in self.settings()
        ]
        if not self.options.assume and (asked := {a.name: a.value for a in assumptions if a.kind != "given"}):
            raise NeedsValues(self.source.name, asked)
        opened = self.script.files.opened
        fields = {
            "folder": f"{self.source.project.name}/{self.source.folder}" if opened or self.source.folder else "",
            "files": [
                ProjectFile(name=n, text=file.text, encoding=file.encoding) for n, file in sorted(opened.items())
            ],
            "arguments": self.words,
            "values": tuple(self.options.values.items()),
            "length": self.options.length,
            "assumptions": assumptions,
            "remarks": [as_remark(finding, is_cause) for finding, is_cause in self.findings.items()],
            "anchors": self.anchors,
        }
        return build(Origin, dict(self.source.origin(format)) | fields)

    def unread(self) -> list[Diagnostic]:
        return [
            warning("file-unreadable", f"This could not be read: {error.what}", at=error.location)
            for error in self.script.unreadable[:2]
        ]

    def diagnostics(self, origin: Origin) -> tuple[Diagnostic, ...]:
        for event, _ in self.of_kind(GoesOn)[:1]:
            self.note("script-stops", "With these values the script stops here. It is drawn as going on.", event.place)
        findings = [replace(each, fix=None) for each in findings_in(origin)]
        assumed = map(told, origin.assumptions)
        return tuple(dict.fromkeys([*findings, *self.notes, *self.unread(), *assumed, *self._unused_inputs(origin)]))

    def _unused_inputs(self, origin: Origin) -> Iterator[Diagnostic]:
        names = [each.name for each in origin.assumptions]
        idle_lengths = {name for name in self.inputs.taken if name.startswith("len(")} - set(map(spelt, names))
        for name in sorted(self.inputs.values.keys() - self.inputs.taken | idle_lengths):
            yield unused_value(name, names)
        yield from _idle_overrides(self.inputs.command.arguments, origin)
        launched = self.inputs.command.script
        if launched not in ("", origin.name) and origin.name.endswith(".py"):
            message = f"The command line runs {launched}. Its arguments were given to {origin.name}."
            yield warning("other-script-launched", message)
        if unused := [word for word in self.inputs.command.arguments if word not in self.inputs.used]:
            flag = quoted(unused[0].partition("=")[0])
            message = f"Nothing that schedlab can follow in the script reads {flag}, so it was not used."
            if not self.inputs.used:
                message = "The script reads no command line that schedlab knows, so its arguments were not used."
            yield warning(
                "arguments-unused", message, Hint("If it sets a value, give that with ", Option("values"), ".")
            )


def _idle_overrides(arguments: Iterable[str], origin: Origin) -> Iterator[Diagnostic]:
    """Those that miss the curve, and end in the same key as a setting that it has: `+lr=1` beside `optim.lr`."""
    used = {each.flag.lstrip("+") for each in origin.assumptions if each.flag}
    for word in arguments:
        key, has_value, _ = word.lstrip("+").partition("=")
        alike = sorted(each for each in used if each.rpartition(".")[2] == key.rpartition(".")[2])
        if has_value and alike and key not in used:
            message = f"The override of {quoted(key)} does not reach the rate, which rests on {quoted(alike[0])}."
            yield warning("override-idle", message)


def _rank(setting: Setting) -> tuple[bool, Place, bool, str]:
    return setting.kind == "placeholder", setting.place, setting.kind == "given", setting.name


def _again(reading: Reading, library: Library) -> Reading:
    """A reading with what the last has found: what a given name means, a better placeholder, or a call that matters."""
    inputs = reading.inputs
    meant = inputs.respelt()
    values = {meant.get(spelt(name), name): text for name, text in reading.options.values.items()}
    made = Reading(reading.source, replace(reading.options, values=values), library)
    made.inputs.needed = inputs.needed | inputs.needs
    made.inputs.guesses = inputs.guesses | inputs.better_guesses
    if not _has_other_values(inputs):
        made.script.count_in(reading.script.work)
    return made


def _has_other_values(inputs: Inputs) -> bool:
    return bool(inputs.respelt() or inputs.better_guesses.keys() - inputs.guesses.keys())


def _is_final(reading: Reading, outcome: object) -> bool:
    """Whether to read it again would tell no more, or would take longer than the limit of work leaves."""
    inputs = reading.inputs
    if _has_other_values(inputs) and not isinstance(outcome, ScriptRefused):
        return False
    return not inputs.needs or 2 * reading.script.work > limits.SCRIPT_STEPS


def _outcome(reading: Reading, assemble: Callable[[Reading], T]) -> T | NeedsValues | ScriptRefused:
    source = reading.source
    try:
        with refusing(lambda keys: Location(source.name, subject=f"the schedule's {keys[-1] if keys else 'values'}")):
            return assemble(reading)
    except NeedsValues as error:
        return error
    except Refusal as refusal:
        what = " ".join([refusal.what, *map(str, reading.unread())])
        hint = refusal.hint or ("Check the number of its steps." if refusal.code == "script-too-long" else CAPTURE)
        return ScriptRefused(reading.where(refusal.place), what, hint, refusal.code)
    except (RecursionError, TooMuch):
        raise InputError(
            reading.where(reading.reader.place), "The script is nested too deeply to follow.", CAPTURE
        ) from None


def read_with(source: Source, options: ReadOptions, library: Library, assemble: Callable[[Reading], T]) -> T:
    reading = Reading(source, options, library)
    outcome = _outcome(reading, assemble)
    for _ in range(_MOST_READINGS - 1):
        if _is_final(reading, outcome):
            break
        has_other_values = _has_other_values(reading.inputs)
        reading = _again(reading, library)
        later = _outcome(reading, assemble)
        if reading.script.work > limits.SCRIPT_STEPS and not has_other_values:
            break  # A curve of the earlier reading is marked for the calls that it lacks.
        outcome = later
    if isinstance(outcome, NeedsValues | ScriptRefused):
        raise outcome
    return outcome
