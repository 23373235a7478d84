"""The Fit page: the simplest design that follows a logged learning rate."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, get_args

from schedlab.api import fitting
from schedlab.core.arrays import Series
from schedlab.core.bundle import EXAMPLES
from schedlab.core.errors import InputError
from schedlab.core.numerals import percent
from schedlab.design.fit import RELATIVE, Fit
from schedlab.design.model import Design, Note
from schedlab.logs import Ambiguous, LogOptions, Trace
from schedlab.logs.rates import logged_rates
from schedlab.render.fit import fit_chart
from schedlab.render.sentences import describe
from schedlab.runs.logged_rate import OUTSIDE_TOLERANCE, FittedRate, at_most
from schedlab.schedules.clocks import UNIT_NAMES, Clock
from schedlab.schedules.roles import LEARNING_RATE
from schedlab.ui import charts, controls, log_questions, log_reading, page
from schedlab.ui.controls import Node, Nodes
from schedlab.ui.loss import card
from schedlab.ui.loss import opening as loss_opening
from schedlab.ui.outcomes import Handler, Outcome
from schedlab.ui.workspace import Workspace
from schedlab.ui.workspace.model import Upload
from schedlab.ui.workspace.opening import Opened, holding_log, open_design

_SAMPLE = EXAMPLES / "logged_rate.csv"
_FILES, _RUN, _CLOCK, _TOLERANCE, _SHAPE, _LOG = (
    f"fit.{n}" for n in ("files", "run", "clock", "tolerance", "shape", "log")
)
_HAS_LOSS = "The log has a loss too. Open the design, and the editor forecasts the loss under your edits."
_MOST_SHAPES = 8
_TOLERANCES = {share: f"{percent(share)} of the peak" for share in (0.001, 0.003, 0.01, 0.03, 0.1)}


@dataclass(frozen=True)
class _Fitted:
    """What the page's choices come to."""

    runs: dict[int, str]
    run: int
    series: Series
    fits: tuple[Fit, ...]
    shape: int
    rate: FittedRate
    """With that shape as the chosen one."""


def with_log(space: Workspace, uploads: Sequence[Upload]) -> Workspace:
    space, files = holding_log(space.without_choices("fit."), uploads)
    return space.with_upload(_FILES, files.replace(options=LogOptions(wanted="learning_rate")))


def with_open_log(space: Workspace) -> Workspace:
    if space.log is None:
        return space
    return space.without_choices("fit.").with_upload(
        _FILES, space.log.replace(options=LogOptions(wanted="learning_rate"))
    )


def _choose(option: str) -> Handler:
    def chosen(space: Workspace, value: Any) -> Workspace:
        files = space.uploads[_FILES]
        return space.with_upload(_FILES, files.replace(options=replace(files.options, **{option: value})))

    return chosen


def _trace(space: Workspace) -> Trace:
    trace = log_reading.read(space, space.uploads[_FILES], "fit.trace")
    trace.require("learning_rate")
    return trace


def _fitted(space: Workspace, trace: Trace) -> _Fitted:
    rates = logged_rates(trace)
    runs = {index: rate.label for index, rate in enumerate(rates)}
    picked = next((index for index, rate in enumerate(rates) if rate.run == space.uploads[_FILES].run), 0)
    run = space.choice(_RUN, picked, runs)
    tolerance = space.choice(_TOLERANCE, 0.01, _TOLERANCES)
    clock = space.choice(_CLOCK, None, (None, *get_args(Clock)))
    best = page.session().remembered(
        "fits",
        (trace, run, tolerance, clock),
        lambda: fitting.fit(trace, clock=clock, tolerance=tolerance, run=run + 1).value,
    )
    fits = best.fits[:_MOST_SHAPES]
    shape = space.choice(_SHAPE, 0, range(len(fits)))
    return _Fitted(runs, run, best.rows or rates[run].points, fits, shape, best.choosing(shape))


def render(space: Workspace) -> Nodes:
    label = "A logged learning rate: event files, a trainer's history, or any table of step and rate"
    uploader = controls.Uploader("fit.upload", label, with_log)
    sample = controls.Button(
        "fit.sample", "Try a sample log", lambda s: with_log(s, [(_SAMPLE.name, _SAMPLE.read_bytes())])
    )
    own = controls.Button("fit.open", "Use the log that is open", with_open_log) if space.log else None
    if _FILES not in space.uploads:
        about = "schedlab tries warm-ups, holds, decays and restarts, and gives the simplest that follows the log."
        return [
            uploader,
            controls.row(sample, card.example_button("fit.example"), own),
            controls.text(about, "caption"),
        ]
    settings = [controls.row(sample, own), controls.text(space.uploads[_FILES].label, "caption")]
    try:
        trace = _trace(space)
        settings.append(controls.row(*_columns(trace)))
        fitted = _fitted(space, trace)
    except InputError as error:
        results: list[Node] = [controls.problem(error)]
        if isinstance(error, Ambiguous):
            results.append(controls.row(log_questions.ask(error, "fit.answer", _choose(error.option))))
    else:
        results = [*controls.notes(trace.diagnostics), *_result(space, fitted)]
        settings += _settings(fitted)
    editor = controls.group("editor", controls.group("results", *results), controls.group("settings", *settings))
    return [uploader, editor]


def _columns(trace: Trace) -> list[Node]:
    labels = {"learning_rate": "Rate column", "step": "Step column"}
    return [log_questions.column(trace, role, label, f"fit.{role}", _choose(role)) for role, label in labels.items()]


def _settings(fitted: _Fitted) -> list[Node]:
    def anew(name: str) -> Handler:
        return lambda space, value: space.choose(name, value).choose(_SHAPE, 0)

    about = f"And {RELATIVE} times that share of the rate at each step, so that small rates count too."
    clocks = {clock: UNIT_NAMES[clock] for clock in get_args(Clock)}
    shapes = {i: f"{one.name} · {one.numbers} numbers · {at_most(one.error)}" for i, one in enumerate(fitted.fits)}
    several = [controls.Select(_RUN, f"Which of the {len(fitted.runs)} runs", fitted.run, fitted.runs, anew(_RUN))]
    return [
        *(several if len(fitted.runs) > 1 else []),
        controls.row(
            controls.Select(_CLOCK, "Its steps are", fitted.rate.schedule.clock, clocks, controls.choosing(_CLOCK)),
            controls.Select(
                _TOLERANCE, "Close enough", fitted.rate.tolerance, _TOLERANCES, anew(_TOLERANCE), help=about
            ),
        ),
        controls.Select(_SHAPE, "Shape", fitted.shape, shapes, controls.choosing(_SHAPE)),
    ]


def _with_its_loss(space: Workspace) -> Workspace:
    """A log that has a loss too goes along to the editor, for the forecast."""
    has_loss = loss_opening.has_usable_loss(_trace(space))
    return loss_opening.with_runs(space, space.uploads[_FILES]) if has_loss else space


def _use(space: Workspace) -> Outcome:
    fitted = _fitted(space, _trace(space))
    title = f"Fitted to {fitted.runs[fitted.run]}"
    notes = tuple(Note(text=each.message) for each in fitted.rate.assumptions)
    design = Design(title=title, notes=notes, schedules={LEARNING_RATE: fitted.rate.schedule})
    log = space.log if loss_opening.has_usable_loss(_trace(space)) else None
    return open_design(_with_its_loss(space), design, log=log)


def _into(space: Workspace) -> Outcome:
    schedule, design = _fitted(space, _trace(space)).rate.schedule, space.design
    name = design.learning_rate() or LEARNING_RATE
    schedule = schedule.replace(behavior=design.schedules[name].behavior if name in design.schedules else None)
    return Opened(_with_its_loss(space).edited(lambda design: design.with_schedule(name, schedule)), "design")


def _result(space: Workspace, fitted: _Fitted) -> list[Node]:
    log = space.choice(_LOG, False)
    verdict = " ".join([fitted.rate.verdict, *(each.message for each in fitted.rate.diagnostics)])
    is_close = all(each.code != OUTSIDE_TOLERANCE for each in fitted.rate.diagnostics)
    has_more = space.design.origin or space.design.curriculum or len(space.design.schedules) > 1
    return [
        charts.chart("fit", fit_chart(*fitted.series, fitted.rate.schedule, fitted.rate.unlogged, log=log)),
        controls.text(verdict, "success" if is_close else "warning"),
        controls.row(
            controls.Button("fit.use", "Open it as a design", _use, kind="primary"),
            controls.Button("fit.into", "Make it my design's learning rate", _into) if has_more else None,
            controls.Switch(_LOG, "Log axis", log, controls.choosing(_LOG)),
        ),
        *controls.notes([_HAS_LOSS] if loss_opening.has_usable_loss(_trace(space)) else []),
        controls.Sentences(describe(fitted.rate.schedule)),
    ]
