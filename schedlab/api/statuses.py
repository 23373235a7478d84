"""`status`: where the runs of a log stand."""

from dataclasses import replace
from typing import TYPE_CHECKING

from schedlab.api.arguments import Paths, as_design
from schedlab.api.result import Progress, Result
from schedlab.api.traces import as_trace, with_rate
from schedlab.core.diagnostics import info, worst_first
from schedlab.core.errors import quoted
from schedlab.core.hints import Hint, Option
from schedlab.design.model import Design
from schedlab.frameworks.references import missing_source
from schedlab.schedules import Schedule

if TYPE_CHECKING:
    from schedlab.forecast.lessons.status import Status
    from schedlab.logs import Trace


def _plan_beside(trace: "Trace") -> "Result[Design | None]":
    """The script or the config in the one folder that the log was read from, unless that is ML-Agents' own."""
    from schedlab.pyreader.project import Folder
    from schedlab.runs.plan.folders import plan_in

    if len(trace.paths) != 1 or not trace.paths[0].is_dir() or trace.config or len(trace.runs) > 1:
        return Result(None)
    path, imported = plan_in(Folder(trace.paths[0])) or ("", None)
    if path and imported is None:
        hint = Hint("Give it with ", Option("design"), ", and those values too.")
        return Result(None, (info("plan-not-read", f"{quoted(path)} does not state all that its curve needs.", hint),))
    if imported is None:
        return Result(None)
    hint = Hint("To take another, give it with ", Option("design"), ".")
    chosen = info("plan-chosen", f"The plan is taken from {quoted(path)}, in the run's folder.", hint)
    return Result(imported.design, (chosen, *imported.diagnostics))


def status(
    run: "Trace | Paths", design: Design | Schedule | None = None, *, progress: Progress | None = None
) -> "Result[Status]":
    """Where each run in a log stands, and whether its learning rate is the planned one.

    `design` is the plan. By default that is the config or the script in the run's folder.
    """
    from schedlab.checks.log_alone import check_log
    from schedlab.forecast.lessons.status import status_of
    from schedlab.render.status_sentences import run_notes

    read = as_trace(run)
    trace = with_rate(read.value)
    beside = _plan_beside(trace) if design is None else Result(as_design(design))
    found = status_of(trace, beside.value, progress)
    if not any(each.verdict != "undecided" for own in found.runs for each in own.rates):
        found = replace(found, findings=tuple(check_log(trace)))
    of_configs = [each for each in found.diagnostics if each not in read.value.diagnostics]
    missing = missing_source(beside.value) if beside.value else []
    said = [*read.diagnostics, *beside.diagnostics, *missing, *of_configs, *run_notes(found)]
    return Result(found, worst_first(said))
