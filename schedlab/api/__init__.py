"""The Python API. These names, imported from `schedlab`, are what later releases keep working."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, overload

from numpy.typing import ArrayLike

from schedlab import frameworks, overwriting
from schedlab.api.sources import read_from, with_source_for_export
from schedlab.checks import harness as checks
from schedlab.core import files
from schedlab.core.diagnostics import Diagnostic, sentences
from schedlab.core.errors import InputError as InputError
from schedlab.core.errors import quoted, suggestion
from schedlab.core.files import StrPath
from schedlab.curriculum.model import Rules
from schedlab.design import file as design_file
from schedlab.design import rescaling
from schedlab.design.model import Design as Design
from schedlab.design.origin import Assumption
from schedlab.frameworks import registry
from schedlab.frameworks.exporting import default_target, target_named
from schedlab.frameworks.importing import file_source
from schedlab.frameworks.source import Source
from schedlab.render import sentences as words
from schedlab.schedules import Schedule as Schedule
from schedlab.schedules.clocks import Clock
from schedlab.schedules.fitting.fidelity import Mode, Tolerance

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

    from schedlab.checks.repository import CheckResult
    from schedlab.design.fit import Fit
    from schedlab.forecast.lessons.draws import Forecast
    from schedlab.forecast.lessons.status import Status
    from schedlab.forecast.lessons.tuning import Proposal
    from schedlab.forecast.loss import LossForecast, LossModel, Ranking
    from schedlab.forecast.loss.suggestion import Suggestion
    from schedlab.logs import LogOptions, Trace

    LossLog = Trace | LossModel | StrPath | Sequence[StrPath]


_log = logging.getLogger("schedlab")
_inputs: set[Path] = set()
"""All that this process has read. A design is a plain value, which does not know the path that it came from."""


def _tell(name: object, notes: Iterable[str]) -> None:
    """What a reader assumed or dropped. Unless logging is set up otherwise, it goes to stderr."""
    for note in notes:
        names_its_place = note.startswith((f"{name}, line ", f"{name}: ", f"{name} ("))
        _log.warning("%s", note if names_its_place else f"{name}: {note}")


def _protect(path: StrPath, design: Design) -> None:
    overwriting.protect(path, tuple(_inputs))
    if design.origin is not None:
        overwriting.protect_text(path, design.origin.text)
    overwriting.protect_project(path, design)


def _options(
    length: int | None,
    values: Mapping[str, Any] | None,
    variant: str | None,
    arguments: str | Sequence[str],
    assume: bool,
) -> frameworks.ReadOptions:
    given = {name: str(value) for name, value in (values or {}).items()}
    words = arguments if isinstance(arguments, str) else tuple(arguments)
    return frameworks.ReadOptions(given, length, variant, words, assume)


def _listed(paths: StrPath | Sequence[StrPath]) -> Sequence[StrPath]:
    return [paths] if isinstance(paths, str | os.PathLike) else paths


def load(
    path: StrPath,
    *,
    length: int | None = None,
    values: Mapping[str, Any] | None = None,
    variant: str | None = None,
    arguments: str | Sequence[str] = (),
    assume: bool = True,
) -> Design:
    """Open a design, config, script or project. The keywords are the command line's options for FILE."""
    imported = frameworks.import_file(path, _options(length, values, variant, arguments, assume))
    _inputs.add(Path(path).absolute())
    _tell(path, sentences(imported.diagnostics))
    return read_from(imported.design, path)


def loads(
    text: str,
    *,
    length: int | None = None,
    values: Mapping[str, Any] | None = None,
    variant: str | None = None,
    arguments: str | Sequence[str] = (),
    assume: bool = True,
) -> Design:
    """The same, from text."""
    imported = frameworks.import_bytes(text.encode(), "text", _options(length, values, variant, arguments, assume))
    _tell("text", sentences(imported.diagnostics))
    return imported.design


def assumptions(design: Design) -> tuple[Assumption, ...]:
    """The defaults, placeholders and given values that a script's curves rest on. `values=` takes their names."""
    return design.assumptions


def variants(path: StrPath) -> tuple[str, ...]:
    """What `variant=` can choose: a file's experiments, or a project's entry points. Empty if it holds one run."""
    return frameworks.variants_of(path)


def save(design: Design, path: StrPath, *, with_source: bool | None = None) -> None:
    """Write the design file. Of the files that were read, it may replace only a design file."""
    if not overwriting.is_design_file(path):
        _protect(path, design)
    files.write_atomic(path, design_file.dumps(design, Path(path).parent, with_source=with_source))


def explain(
    schedule: "Schedule | Design | Forecast | Status | LossForecast | Ranking | Suggestion", at: int | None = None
) -> str:
    """A design or a result in sentences, or the arithmetic of a schedule's step `at`. A forecast's lessons there."""
    if not isinstance(schedule, Schedule | Design):
        from schedlab.forecast.lessons.lesson_status import why
        from schedlab.forecast.lessons.status import Status
        from schedlab.forecast.loss import LossForecast, Ranking
        from schedlab.forecast.loss.sentences import forecast_sentence, ranking_lines
        from schedlab.forecast.loss.suggestion import Suggestion
        from schedlab.render.status_sentences import status_lines

        if isinstance(schedule, LossForecast):
            return forecast_sentence(schedule)
        if isinstance(schedule, Ranking):
            return "\n".join(ranking_lines(schedule))
        if isinstance(schedule, Suggestion):
            return "\n".join(schedule.sentences)
        if isinstance(schedule, Status):
            return "\n".join(status_lines(schedule))
        if at is None:
            raise InputError("at", "A forecast is explained at one step.", "Add at=N.")
        return "\n".join(why(schedule, parameter, at) for parameter in schedule.plan.criteria)
    if isinstance(schedule, Design):
        return (
            words.describe_design(schedule) if at is None else explain(schedule.schedules[schedule.schedule_name()], at)
        )
    if at is not None:
        return "\n".join(words.explain_step(schedule, at))
    return "\n".join("  " * sentence.depth + sentence.text for sentence in words.describe(schedule))


def check(design: Design, trace: "Trace | None" = None, *, from_now: bool = False) -> list[Diagnostic]:
    """Findings, worst first."""
    return checks.check(design, trace, from_now)


def check_paths(
    paths: StrPath | Sequence[StrPath],
    trace: "Trace | None" = None,
    *,
    strict: bool = False,
    ignore: str | Iterable[str] = (),
    length: int | None = None,
    values: Mapping[str, Any] | None = None,
    variant: str | None = None,
    arguments: str | Sequence[str] = (),
    assume: bool = True,
) -> "CheckResult":
    """Files and folders, as `schedlab check` takes them. A named file that cannot be read raises."""
    from schedlab.checks import repository

    options, codes = (
        _options(length, values, variant, arguments, assume),
        [ignore] if isinstance(ignore, str) else ignore,
    )
    result = repository.check_paths(_listed(paths), options, trace, ignore=codes, strict=strict)
    if result.refusals:
        raise result.refusals[0]
    for note in result.notes:
        _log.warning("%s", note)
    return result


def read_trace(
    path: StrPath | Sequence[StrPath],
    *,
    reward: str | None = None,
    rate: str | None = None,
    loss: str | None = None,
    step: str | None = None,
    rows: Literal["episodes", "summaries"] | None = None,
    decimal: Literal[".", ","] | None = None,
) -> "Trace":
    """The series in a log, a results folder or its zip. Several paths are pooled. The keywords overrule the reader."""
    from schedlab.logs import LogOptions

    _require_choice("rows", rows, (None, "episodes", "summaries"))
    _require_choice("decimal", decimal, (None, ".", ","))
    wanted = "learning_rate" if rate and not reward else "reward"
    wanted = "loss" if loss and not reward else wanted
    options = LogOptions(reward, step, learning_rate=rate, rows=rows, decimal=decimal, wanted=wanted, loss=loss)
    return _read_log(path, options)


def _require_choice(name: str, value: object, choices: Sequence[str | None]) -> None:
    if value not in choices:
        raise InputError(name, f"{quoted(value)} is not a choice.", suggestion(value, filter(None, choices)))


def _read_log(path: StrPath | Sequence[StrPath], options: "LogOptions") -> "Trace":
    from schedlab import logs

    trace = logs.read_trace(path, options)
    _inputs.update(Path(one).absolute() for one in _listed(path))
    _tell(trace.name, trace.notes)
    return trace


def status(run: "Trace | StrPath | Sequence[StrPath]", design: Design | None = None) -> "Status":
    """Where each run in a log stands. `design` stands in for a config that the run's folder does not have yet."""
    from schedlab.forecast.lessons.status import status_of
    from schedlab.logs import LogOptions, Trace
    from schedlab.render.status_sentences import run_notes

    trace = run if isinstance(run, Trace) else _read_log(run, LogOptions())
    found = status_of(trace, design)
    _tell(trace.name, run_notes(found))
    return found


def simulate(
    design: Design,
    trace: "Trace | None" = None,
    *,
    seed: int = 0,
    draws: int | None = None,
    new_run: bool | None = None,
    from_now: bool = False,
    rules: Rules | None = None,
    episode_length: float | None = None,
    noise: float | None = None,
) -> "Forecast":
    """When the lessons change, on a trace or on the design's synthetic learner."""
    from schedlab.forecast.lessons import plans, simulation

    design = plans.assuming(design, episode_length, noise, rules)
    return simulation.simulate(design, trace, seed, draws=draws, fresh=new_run, from_now=from_now)


def tune(
    design: Design,
    trace: "Trace | None" = None,
    *,
    starts: Sequence[int | str] | None = None,
    parameter: str | None = None,
    from_now: bool = False,
    seed: int = 0,
    episode_length: float | None = None,
    noise: float | None = None,
) -> "Proposal":
    """The thresholds that start each lesson to come at a step or a percentage; by default evenly."""
    from schedlab.forecast.lessons import plans, tuning

    words = starts if starts is None or isinstance(starts, str) else "; ".join(map(str, starts))
    wanted = None if words is None else tuning.parse_starts(words)
    design = plans.assuming(design, episode_length, noise)
    proposal = tuning.tune(design, trace, wanted, parameter, seed, from_now=from_now)
    _tell("tune", proposal.notes)
    return proposal


def rescale(
    design: Design,
    *,
    batch_size: int | None = None,
    accumulation: int | None = None,
    devices: int | None = None,
    epochs: float | None = None,
    tokens: float | None = None,
    peak: rescaling.Peak = "keep",
) -> Design:
    """The design for these figures. Without `epochs` or `tokens`, the run sees as many samples as before."""
    design, notes = rescaling.rescaled(
        design, rescaling.Rescale(batch_size, accumulation, devices, epochs, tokens, peak)
    )
    _tell("rescale", notes)
    return design


def export(
    design: Design,
    to: str | None = None,
    *,
    into: StrPath | None = None,
    tolerance: float | str | None = None,
    tolerance_mode: Mode = "peak",
    new: bool = False,
    param: str | None = None,
    variant: str | None = None,
    grid: Mapping[str, Design] | None = None,
    from_now: "Trace | None" = None,
    avoid_leaps: bool = False,
    **own: str | bool,
) -> frameworks.Export:
    """The design for a target of `schedlab export`, whose options are the keywords. Nothing is written.

    `from_now` is the run that the export resumes.
    """
    declared = sorted({option.name for target in registry.targets().values() for option in target.options})
    for name in own:
        if name not in declared:
            raise InputError("export", f"There is no option {quoted(name)}.", suggestion(name, declared))
    if new and into is not None:
        raise InputError("new", "An export cannot be a new file and go into a config.", "Leave out new or into.")
    source = None
    if into is not None:
        source = Source.from_bytes(files.read_bytes(into), str(into))
        _inputs.add(Path(into).absolute())
    design = with_source_for_export(design, to and target_named(to).name, into and file_source(into), new)
    within = Tolerance.chosen(None if tolerance is None else str(tolerance), tolerance_mode)
    options = frameworks.ExportOptions(source, new, variant, within, param, grid or {}, own)
    to = default_target(design, source) if to is None else to
    if from_now is None and not avoid_leaps:
        result = frameworks.export_design(design, to, options)
    else:
        from schedlab.logs import Trace
        from schedlab.runs.resuming import export_resumed

        if not isinstance(from_now, Trace):
            raise InputError("from_now", "There is no run to go on from.", "Give from_now=schedlab.read_trace(RUN).")
        result = export_resumed(design, from_now, to, options, avoid_leaps)
    errors = result.errors
    _tell("export", [f"Still wrong: {error.place}: {error.message}" for error in errors])
    return result


def fit(
    steps: "ArrayLike | Trace | StrPath",
    values: ArrayLike | None = None,
    *,
    clock: Clock = "updates",
    tolerance: float = 0.01,
    run: str | None = None,
) -> "Fit":
    """The simplest schedule that follows a learning rate to within `tolerance` of its peak.

    Give steps and values, or else a log or its path. A log that counts epochs gives a schedule in epochs.
    """
    from schedlab.design import fit as fitting
    from schedlab.logs import LogOptions, Trace
    from schedlab.runs.logged_rate import fit_log

    if not isinstance(steps, Trace | str | os.PathLike):
        if values is None:
            raise InputError("fit", "There are steps, but no values.", "Give both, or give a log.")
        return fitting.fit(steps, values, clock, tolerance)[0]
    if values is not None:
        raise InputError("fit", "A log has values of its own.", "Leave values out.")
    trace = steps if isinstance(steps, Trace) else _read_log(steps, LogOptions(wanted="learning_rate"))
    fitted = fit_log(trace, run, None if clock == "updates" else clock, tolerance)
    _tell(trace.name, fitted.notes)
    return fitted.fit


def _loss_model(trace: "LossLog", warmup: int | None) -> "LossModel":
    from schedlab.forecast.loss import LossModel, fit_loss
    from schedlab.logs import LogOptions, Trace

    if isinstance(trace, LossModel):
        if warmup is not None:
            raise InputError("warmup", "The model is already fitted.", "Give the log again, or leave warmup out.")
        return trace
    model = fit_loss(trace if isinstance(trace, Trace) else _read_log(trace, LogOptions(wanted="loss")), warmup)
    _tell(model.name, [*model.notes, *map(str, model.cautions)])
    return model


@overload
def loss(
    design: Design | Schedule,
    trace: "LossLog",
    *,
    at: ArrayLike | None = None,
    from_now: bool = False,
    warmup: int | None = None,
) -> "LossForecast": ...


@overload
def loss(
    design: Mapping[str, Design | Schedule] | Sequence[Design | Schedule],
    trace: "LossLog",
    *,
    at: ArrayLike | None = None,
    from_now: bool = False,
    warmup: int | None = None,
) -> "Ranking": ...


def loss(
    design: Design | Schedule | Mapping[str, Design | Schedule] | Sequence[Design | Schedule],
    trace: "LossLog",
    *,
    at: ArrayLike | None = None,
    from_now: bool = False,
    warmup: int | None = None,
) -> "LossForecast | Ranking":
    """The loss under a design's learning rate, with its 90% band. A list of designs, or a dict by label, is ranked.

    `trace` is a log, its paths, or the `model` of an earlier forecast, which saves fitting it again.
    """
    from schedlab.forecast.loss import forecast_loss, rank_losses

    subjects = {label: each for label, each in _by_label(design).items() if isinstance(each, Design | Schedule)}
    if not subjects or len(subjects) < len(_by_label(design)):
        raise InputError("loss", "It takes a design, a schedule, or several.", "Open a file with schedlab.load().")
    model = _loss_model(trace, warmup)
    forecasts = {label: forecast_loss(model, each, at, from_now=from_now) for label, each in subjects.items()}
    for label, forecast in forecasts.items():
        _tell(label, [*forecast.notes, *map(str, forecast.cautions)])
    return next(iter(forecasts.values())) if isinstance(design, Design | Schedule) else rank_losses(forecasts)


def suggest(
    trace: "LossLog", length: int, *, from_now: bool = False, decay_now: bool = False, warmup: int | None = None
) -> "Suggestion":
    """The schedule of `length` steps with the lowest forecast loss, as the result's `design`."""
    from schedlab.forecast.loss.suggestion import suggest_schedule

    found = suggest_schedule(_loss_model(trace, warmup), length, from_now=from_now, decay_now=decay_now)
    _tell("suggest", [*found.forecast.notes, *map(str, found.forecast.cautions)])
    return found


def capture(scheduler: object, length: int, *, clock: Clock = "updates") -> Design:
    """The design of a live scheduler, of which a copy is stepped, or of a function of the step."""
    from schedlab.frameworks import capture as capturing

    design = capturing.capture(scheduler, length, clock)
    _tell("capture", [note.text for note in design.notes])
    return design


def plot(
    subject: object,
    *,
    length: int | None = None,
    param: str | None = None,
    log: bool = False,
    out: StrPath | None = None,
) -> "Figure":
    """The Plotly figure of a design, a schedule or a forecast, or of `length` steps of what `capture` takes.

    A list of them, or a dict by label, is drawn together. `out` is also written, as PNG, SVG or HTML.
    """
    from plotly.graph_objects import Figure

    from schedlab.forecast.lessons.draws import Forecast
    from schedlab.forecast.loss import LossForecast, Ranking
    from schedlab.render import images, together
    from schedlab.render.display import figure_of
    from schedlab.render.loss import loss_chart

    if isinstance(subject, LossForecast | Ranking):
        if length or param or log or out:
            raise InputError("plot", "A forecast is drawn by itself.", "Give it alone, with no other option.")
        if isinstance(subject, LossForecast):
            return Figure(loss_chart(subject.model, {"forecast": subject}))
        forecasts = {place.label: place.forecast for place in subject.places}
        return Figure(loss_chart(subject.places[0].forecast.model, forecasts))
    is_several = isinstance(subject, Mapping | list | tuple)
    if not (is_several or param or log or out):
        return figure_of(subject if isinstance(subject, Forecast) and length is None else _drawable(subject, length))
    designs = {}
    for label, each in _by_label(subject).items():
        if isinstance(each, Forecast):
            raise InputError("plot", "A forecast is drawn by itself.", "Give it alone, with no other option.")
        drawn = _drawable(each, length)
        designs[label] = drawn if isinstance(drawn, Design) else Design(schedules={param or "value": drawn})
    curves = together.curves_of(designs, [param] if param else [], log)
    _tell("plot", [*curves.notes, *curves.failures])
    if out is not None:
        for design in designs.values():
            _protect(out, design)
        files.write_atomic(out, images.image(curves, images.kind_of(out), together.assumed_by(designs)))
    return Figure(curves.figure())


def _by_label(subject: object) -> dict[str, object]:
    if isinstance(subject, Mapping):
        return {str(label): each for label, each in subject.items()}
    labelled: dict[str, object] = {}
    for number, each in enumerate(subject if isinstance(subject, list | tuple) else [subject], 1):
        name = each.title or (each.origin and each.origin.name) if isinstance(each, Design) else None
        labelled[name if name and name not in labelled else f"{name or 'Curve'} {number}"] = each
    return labelled


def _drawable(subject: object, length: int | None) -> Design | Schedule:
    from schedlab.forecast.lessons.draws import Forecast

    if isinstance(subject, Design | Schedule) and length is None:
        return subject
    if isinstance(subject, Design | Schedule | Forecast):
        raise InputError("plot", f"A {type(subject).__name__} has its own length.", "Leave length out.")
    if length is None:
        raise InputError("plot", "A live scheduler does not know how long your run is.", "Add length=, in steps.")
    return capture(subject, length)


def report(design: Design, path: StrPath, trace: "Trace | None" = None) -> None:
    """Write one self-contained HTML page. It never replaces a file that was read."""
    from schedlab.render.report import report_html

    _protect(path, design)
    files.write_atomic(path, report_html(design, trace))
