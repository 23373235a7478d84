"""Opening runs for the loss forecast. They stay open from design to design, apart from the Curriculum page's log."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from schedlab.core.errors import InputError
from schedlab.design.model import Design
from schedlab.forecast.loss.logged_design import whole_design
from schedlab.forecast.loss.runs import loss_runs
from schedlab.learn import real_runs
from schedlab.logs import Trace
from schedlab.ui import log_reading
from schedlab.ui.loss import fitted
from schedlab.ui.workspace import Files, Workspace, opening
from schedlab.ui.workspace.model import LossRuns, Upload, digest_of
from schedlab.ui.workspace.opening import Opened

Reader = Callable[[Workspace, Files, str], Trace]


def _told_apart(names: Sequence[str]) -> tuple[str, ...]:
    """Trainers give every run's log the same name."""
    return tuple(f"run {index + 1}/{name}" if name in names[:index] else name for index, name in enumerate(names))


def with_runs(space: Workspace, files: Files) -> Workspace:
    for_loss = files.replace(names=_told_apart(files.names), options=replace(files.options, wanted="loss"), run=None)
    return space.without_choices("loss.").with_runs(LossRuns(files=for_loss))


def has_usable_loss(trace: Trace) -> bool:
    with suppress(InputError):
        return bool(loss_runs(trace))
    return False


def with_own_design(space: Workspace, read: Reader = log_reading.read) -> Opened:
    """The first run's design, as Fit recovers it. It is a step of its own, so Undo gives the forecast for the old."""
    runs = fitted.runs_of(space)
    trace = fitted.named(read(space, runs.files, fitted.READING), runs.files)
    run = loss_runs(trace, runs.warmup)[0][0]
    found = whole_design(run, is_warmup_given=runs.warmup is not None)
    design = Design(title=f"Based on {run.label}"[:200], schedules=found.schedules)
    verdict = " ".join(note.text for note in found.notes)
    notice = f"This is the schedule of {run.label}. {verdict} Edit it, or press Suggest.{opening.UNDO_HINT}"
    return Opened(opening.open_design(space, design, log=space.log, of_runs=True).workspace, "design", notice)


def open_runs(space: Workspace, files: Files, read: Reader = log_reading.read) -> Opened:
    """With the run's own design, unless that would take the lessons or the config from an open log."""
    before, space = space, with_runs(space, files)
    if space.log and (space.design.origin or space.design.curriculum):
        notice = "The design stays, since it goes with the Curriculum page's log. As logged opens this run's own."
        return Opened(space, "design", notice)
    try:
        opened = with_own_design(space, read)
    except InputError:  # The editor says why, and asks what it needs to know.
        return Opened(space, "design")
    if before.work.runs is None:
        return opened
    # One Undo brings the old runs back with their design, which would mislead beside the new ones.
    at_once = replace(opened.workspace, history=before.history).with_work(opened.workspace.work)
    return Opened(at_once, "design", opened.notice)


def holding(space: Workspace, shipped: Path) -> tuple[Workspace, Files]:
    return space.holding([(shipped.name, shipped.read_bytes())])


def open_example(space: Workspace) -> Opened:
    return open_runs(*holding(space.without_choices("open.panel"), real_runs.COSINE))


def as_lesson(before: Workspace, opened: Opened) -> Opened:
    """A lesson's design with its run, as one step of the history."""
    work = replace(opened.workspace.work, runs=fitted.runs_of(opened.workspace).replace(of_lesson=True))
    return replace(opened, workspace=replace(opened.workspace, history=before.history).with_work(work))


def is_example(space: Workspace) -> bool:
    files = fitted.runs_of(space).files
    return any(digest_of(path.read_bytes()) in files.digests for path in (real_runs.COSINE, real_runs.LATE_DECAY))


def add_runs(space: Workspace, uploads: Sequence[Upload]) -> Opened:
    """Beside those that are open, with the design as it is, unless that is still the first screen's."""
    runs = space.work.runs
    earlier = space.read(runs.files) if runs and space.has(runs.files) else []
    known = [data for _, data in earlier]
    held, files = opening.holding_log(space, [*earlier, *(upload for upload in uploads if upload[1] not in known)])
    if runs and earlier:
        files = files.replace(options=runs.files.options)
    if log_reading.is_first(space.design):
        return open_runs(held, files)
    if runs and earlier:
        added = runs.replace(files=files.replace(names=_told_apart(files.names)), of_lesson=False)
        return Opened(held.without_choices("loss.").with_runs(added))
    return Opened(with_runs(held, files))


def without_file(space: Workspace, name: str) -> Workspace:
    runs = fitted.runs_of(space)
    kept = [pair for pair in zip(runs.files.names, runs.files.digests, strict=True) if pair[0] != name]
    if not kept:
        return space.with_runs(None)
    names, digests = zip(*kept, strict=True)
    return space.with_runs(runs.replace(files=runs.files.replace(names=names, digests=digests)))


def routed(before: Workspace, opened: Opened, read: Reader = log_reading.read) -> Opened:
    """A log with no rewards is for the editor, and not for the Curriculum page. So is a plan's log with no lessons."""
    after, log = opened.workspace, opened.workspace.log or before.log
    is_new_design = after.design != before.design
    if log is None or (log == before.log and (after.log or not is_new_design)):
        return opened
    try:
        trace = read(after, log, "trace")
    except InputError:
        return opened
    is_planned = after.design.origin is not None and trace.series("learning_rate") is not None
    space = replace(after, history=before.history)
    if after.log is None:  # A plan is opened after its log.
        is_kept = is_planned and not trace.tracks
        return Opened(space.with_work(replace(after.work, log=log)), "design") if is_kept else opened
    if trace.tracks or trace.config is not None or trace.series("loss") is None:
        has_lessons = trace.config is not None or after.design.curriculum or after.design.behaviors
        is_for_editor = (is_planned and not has_lessons) or not (
            trace.tracks or trace.config or log_reading.is_first(after.design)
        )
        return replace(opened, page="design") if is_for_editor and trace.series("learning_rate") else opened
    if not is_new_design and (before.log or not is_planned):
        return open_runs(space, log, read)
    # A config came with the log, or is open.
    together = replace(after.work, log=None, runs=with_runs(space, log).work.runs)
    return Opened(space.without_choices("loss.").with_work(together), "design", opened.notice)
