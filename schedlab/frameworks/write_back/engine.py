"""The write-back: it tries what a framework proposes, writes the nearest, reads that again and bounds its error."""

import math
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from schedlab.core.errors import InputError
from schedlab.core.location import in_schedule
from schedlab.frameworks.export import UNWRITTEN
from schedlab.frameworks.functions.pointers import pointer_in
from schedlab.frameworks.report import Report
from schedlab.frameworks.source import LENGTH
from schedlab.frameworks.write_back.distance import distance_of_all
from schedlab.frameworks.write_back.draft import Draft
from schedlab.frameworks.write_back.settings import edits_for, is_named, relaunched
from schedlab.pyreader.inputs import CommandLine
from schedlab.schedules import Run, Schedule
from schedlab.schedules.fitting.fidelity import Tolerance
from schedlab.schedules.fitting.measure import measure_schedule
from schedlab.sources.edits import Edit
from schedlab.sources.settings import Setting


@dataclass(frozen=True)
class Drawing:
    """What a framework draws from a draft."""

    schedules: Mapping[str, Schedule]
    run: Run
    settings: tuple[Setting, ...]
    """Those that the curves rest on. Each that is overridden has the kind `given`, and its new value."""


Draw = Callable[[Draft], Drawing]
"""Draws a draft with the values and the command line of its options. It raises `InputError` if it cannot."""


@dataclass(frozen=True)
class Proposal:
    """A change that may make the files give the design."""

    values: Mapping[str, Any] = field(default_factory=dict)
    """New values of settings, by name. None takes a setting out of a config or a launch script."""
    edits: tuple[Edit, ...] = ()
    """Changes of code that no setting stands for."""


def _at_their_places(settings: Sequence[Setting], texts: Mapping[str, str]) -> list[list[Edit]]:
    return [edits_for(settings, texts)]


@dataclass(frozen=True)
class WriteBack:
    """The way of some schedules into a draft."""

    draft: Draft
    draw: Draw
    wanted: Mapping[str, Schedule]
    ways_to_write: Callable[[Sequence[Setting], Mapping[str, str]], Iterable[list[Edit]]] = _at_their_places
    """Gives edits of the texts that write some settings. The first with which the files read right are taken."""

    def tried(self, proposal: Proposal) -> Drawing | None:
        """What the files would give. Nothing is written yet: the values only override theirs."""
        with suppress(InputError):
            return self.draw(self.draft.edited(proposal.edits).overridden(proposal.values))
        return None

    def distance(self, proposal: Proposal) -> float:
        drawing = self.tried(proposal)
        return distance_of_all(self.wanted, drawing.schedules) if drawing else math.inf

    def nearest(self, proposals: Iterable[Mapping[str, Any]]) -> tuple[Proposal, float]:
        """The proposal that comes nearest, less each value that it does as well without; and its distance."""
        best: Mapping[str, Any] = {}
        least = self.distance(Proposal())
        for values in proposals if least else ():
            distance = self.distance(Proposal(values))
            if distance < least * (1 - 1e-6):
                best = values
                least = distance
            if not least:
                break
        for name in list(best) if len(best) > 1 else ():
            fewer = {key: value for key, value in best.items() if key != name}
            if self.distance(Proposal(fewer)) <= least:
                best = fewer
        return Proposal(best), least

    def written(self, proposal: Proposal, unwritten: Collection[str] = ()) -> Draft | None:
        """The files with the proposal in them, and with the values that were given by name, but for those `unwritten`.

        None unless they read as the proposal did. A flag that gives one of the values gets the new one too, and the
        command line's other values stay on it. Only where it would undo the edit do they all move into the files.
        """
        expected = self.tried(proposal)
        # Ranges must be those of the text as it is, before any edit has moved them.
        in_place = self.tried(Proposal(proposal.values))
        if expected is None or in_place is None:
            return None
        skipped = set(unwritten) - proposal.values.keys()
        given = [each for each in in_place.settings if each.kind == "given" and each.name not in skipped]
        settings = [each for each in given if each.syntax or each.flag]
        named = [each for each in settings if is_named(each, [*self.draft.options.values, *proposal.values])]
        words = self.draft.arguments
        for chosen, launch in ((named, relaunched(words, named)), (settings, CommandLine.of(words).launch)):
            for edits in self.ways_to_write(chosen, self.draft.texts):
                draft = self.draft.edited([*proposal.edits, *edits]).launched(launch, without=chosen)
                if self._reads_as(draft, expected):
                    return draft
        return None

    def launched(self, proposal: Proposal) -> Draft | None:
        """The files as they are, with the proposal on their command line. None if they have no flags for it."""
        before = self.tried(Proposal())
        expected = self.tried(proposal)
        # The draft may hold the edits of a fix, which no flag can give.
        if expected is None or any(file.new != file.old for file in self.draft.files):
            return None
        now = {each.name: each.value for each in before.settings} if before else {}
        by_name = self.draft.options.values.keys() | proposal.values.keys()
        settings = [
            each
            for each in expected.settings
            if (each.syntax or each.flag) and (each.name in by_name or each.value != now.get(each.name, each.value))
        ]
        draft = self.draft.launched(relaunched(self.draft.arguments, settings, add=True), without=settings)
        return draft if self._reads_as(draft, expected) else None

    def _reads_as(self, draft: Draft, expected: Drawing) -> bool:
        with suppress(InputError):
            return not distance_of_all(expected.schedules, self.draw(draft).schedules)
        return False

    def judge(self, report: Report, written: Draft, how: str) -> Drawing:
        """Read the written files, and report the bound on each schedule's error and what that rests on."""
        drawing = self.draw(written)
        tolerance = report.options.tolerance or Tolerance()
        for name, schedule in self.wanted.items():
            if failure := schedule.failure():
                report.warn("torch-raises", str(failure), at=in_schedule(name, failure.step))
            else:
                report.fidelity.append(measure_schedule(name, schedule, how, drawing.schedules[name], tolerance))
        note_what_is_not_written(report, written, drawing.settings)
        return drawing

    def with_given_values(self) -> Draft:
        """The files with the values that were given by name in them, or as they are if those have no place there."""
        return self.written(Proposal()) or self.draft


def note_what_is_not_written(report: Report, written: Draft, settings: Iterable[Setting]) -> None:
    """Tell of the placeholders among the settings, and of the values that were given and have no place in a file."""
    guessed = {each.name: each.value for each in settings if each.kind == "placeholder"}
    given = dict(written.options.values)
    if pointer := pointer_in(written.options.variant):
        # The run's length and a formula for a counter describe the caller's loop, and are nothing to pass.
        passed = [name for name, value in given.items() if name != LENGTH and not re.search(r"\bstep\b", value)]
        if listed := ", ".join(f"{name} = {given.pop(name)}" for name in passed):
            message = f"The export has no place for {listed}. Set that yourself, where {pointer.function} is called."
            hint = "Or export to a new file, which holds the whole curve."
            report.warn(UNWRITTEN, message, hint)
    for name, value in {**guessed, **given}.items():
        report.note("rests-on", f"This file gives the curve only if the run has {name} = {value}.")
