"""A workspace's log as a trace, whether it was uploaded or is followed. Each is read once for a tab."""

from contextlib import suppress
from dataclasses import replace

from schedlab.core.errors import InputError, quoted
from schedlab.design import gallery, pins
from schedlab.design.model import Design
from schedlab.frameworks import exporting, import_bytes
from schedlab.frameworks.editing import as_written
from schedlab.frameworks.registry import targets
from schedlab.logs import Ambiguous, Trace, read_uploads
from schedlab.logs.reader import Progress
from schedlab.logs.trace import ExportedBy
from schedlab.runs.exported_runs import exported_by
from schedlab.runs.run_config import config_may_be_old
from schedlab.ui import controls, followed, page
from schedlab.ui.controls import Node
from schedlab.ui.outcomes import Outcome
from schedlab.ui.workspace import Files, Workspace, opening
from schedlab.ui.workspace.model import Upload


def read_afresh(space: Workspace, log: Files, progress: Progress | None = None) -> Trace:
    """It needs no tab, and remembers nothing."""
    return followed.read(log, progress) if log.followed else read_uploads(space.read(log), log.options, progress)


def _reading(space: Workspace, log: Files, name: str) -> Trace | InputError:
    space.read(log)  # Files that the browser could not keep are asked for, and that is not remembered.
    whole = log.replace(run=None)

    def read(progress: Progress) -> Trace | InputError:
        try:
            return read_afresh(space, log, progress)
        except InputError as error:
            return error

    return page.slowly(name, (whole, page.session().seen if log.followed else None), "Reading the log", read)


def read(space: Workspace, log: Files, name: str = "trace") -> Trace:
    """With all its runs. While a followed run cannot be read, the last reading of it stands."""
    found, last, whole = _reading(space, log, name), page.session().last_read, log.replace(run=None)
    if isinstance(found, Trace):
        if log.followed:
            last[name] = whole, found
        return found
    if name in last and last[name][0] == whole and not isinstance(found, Ambiguous):
        return last[name][1]
    raise found.with_traceback(None)


def interruption(space: Workspace) -> InputError | None:
    """Why the followed run cannot be read just now."""
    found = _reading(space, space.log, "trace") if space.log and followed.is_followed(space.log) else None
    return found if isinstance(found, InputError) and not isinstance(found, Ambiguous) else None


def trace_of(space: Workspace) -> Trace | None:
    """The open log, or the run that was picked from it."""
    if (log := space.log) is None:
        return None
    whole, run = read(space, log), log.run
    if run is None:
        return whole
    # Runs are named by what tells their paths apart, so a run has another name once the others are gone.
    renamed = (name for name, folder in whole.folders.items() if f"/{folder.path}".endswith(f"/{run}"))
    named = run if run in whole.runs else next(renamed, None)
    if named is None:
        raise InputError(log.label, f"It no longer holds the run {quoted(run)}.", "Go back to all runs.")
    return page.session().remembered("picked run", (whole, named), lambda: whole.of_run(named))


def readable(space: Workspace) -> Trace | None:
    with suppress(InputError):
        return trace_of(space)
    return None


def own_export(space: Workspace) -> ExportedBy | None:
    """The export that the open run was trained with."""
    trace = readable(space)
    found = exported_by(trace) if trace else None
    return found if found and found.target in targets() else None


def fitting_target(space: Workspace) -> str:
    """That of the open run's own export, or else the one that fits the design."""
    export = own_export(space)
    return export.target if export else exporting.fitting_target(space.design)


def as_opened(design: Design) -> Design | None:
    """The design as its file has it."""
    if (origin := design.origin) is None:
        return None
    with suppress(InputError):
        return page.session().remembered("as opened", origin, lambda: as_written(origin, origin.variant).design)
    return None


def lacks_config(trace: Trace, space: Workspace) -> bool:
    """Whether the design's file speaks for the run, which has no config, or only one from an earlier start."""
    if len(trace.runs) > 1 or space.design.origin is None:
        return False
    return trace.config is None or (config_may_be_old(trace) and not opening.is_from(space, trace.config))


def is_first(design: Design) -> bool:
    """Whether it is still the first screen's example, which has nothing to do with a log."""
    return design == pins.with_pins_of(gallery.example(gallery.FIRST), design)


def _configs(space: Workspace) -> list[tuple[str, bytes]]:
    trace = readable(space)
    return opening.configs_in(trace) if trace else []


def _design_in(space: Workspace, config: Upload) -> Design | None:
    return as_opened(space.design) if space.design.origin else import_bytes(config[1], config[0]).design


def _looked(space: Workspace) -> Outcome:
    """A config that the trainer has just written takes the place of a design that nobody has edited."""
    before = _configs(space)[:1]
    page.session().seen = followed.look()
    after, design = _configs(space)[:1], space.design
    if space.log is None or not after or after == before:
        return space
    opened = next((_design_in(space, file) for file in before if opening.is_from(space, file[1])), None)
    if is_first(design) or (opened and design == pins.with_pins_of(opened, design)):
        taken = opening.open_run(space, space.log, after)
        return replace(taken, workspace=replace(taken.workspace, choices=space.choices), page=None)
    return space


def poll(space: Workspace) -> Node | None:
    """Has the browser ask for a followed run's new rows, whenever its user is at rest."""
    return controls.Poll("follow", _looked) if followed.is_followed(space.log) else None
