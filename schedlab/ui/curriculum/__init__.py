"""The Curriculum page: the forecast and a log's facts beside the lessons and the rewards, then the tools."""

from schedlab.core.errors import InputError
from schedlab.forecast.lessons.draws import Forecast
from schedlab.forecast.lessons.lesson_status import why
from schedlab.logs import Trace
from schedlab.runs.resumed_lessons import RESUME_LESSON
from schedlab.ui import controls, findings, fit, log_reading, notes, typed
from schedlab.ui.controls import Node, Nodes
from schedlab.ui.curriculum import (
    answers,
    chart,
    facts,
    forecasts,
    lessons,
    log_chart,
    one_run,
    questions,
    resume,
    rewards,
    runs,
    tools,
)
from schedlab.ui.spelling import spelled
from schedlab.ui.workspace import Workspace
from schedlab.ui.workspace.opening import Opened

_SIDE = "curriculum.side"


def render(space: Workspace) -> Nodes:
    above = [*notes.shown(space.design), *facts.above(space), rewards.upload_panel(space), runs.adder(space)]
    trace, forecast = None, None
    results: Nodes = []
    try:
        trace = log_reading.trace_of(space)
        forecast = _forecast(space, trace, results)
    except InputError as error:
        if trace is not None or log_reading.interruption(space) is None:  # That is told above.
            results += rewards.refusal(space, error) if space.log else [controls.problem(error)]
    side = space.choice(_SIDE, "Lessons", ("Lessons", "Rewards"))
    settings = [
        *rewards.source(space),
        resume.length_boxes(space),
        *resume.leaps(space),
        controls.Segments(_SIDE, "Settings", side, ["Lessons", "Rewards"], controls.choosing(_SIDE), tabs=True),
        _example_note() if forecasts.is_example(space) and side == "Lessons" else None,
        *(lessons.editor(space, forecast) if side == "Lessons" else rewards.settings(space, trace)),
    ]
    shown = controls.group("results", *_question(space, trace, forecast), *results, facts.below(space, forecast))
    editor = controls.group("curriculum", controls.group("editor", shown, controls.group("settings", *settings)))
    told = [] if forecast is None else forecasts.findings(space)
    return [*above, editor, None if forecast is None else tools.render(space, forecast), resume.render(space, told)]


def _question(space: Workspace, trace: Trace | None, forecast: Forecast | None) -> list[Node]:
    """Where the log decides, it shows what the log decided. With no lessons, there is nothing to run again."""
    question, has_lessons = forecasts.question(space), bool(forecasts.curriculum_of(space).criteria)
    if trace is None or not (question.can_continue or (has_lessons and trace.tracks)):
        return []
    options = {name: label for name, label in question.options.items() if has_lessons or name != questions.LOGGED}
    decided = questions.LOGGED if forecast and not forecast.fresh else questions.NEW
    asked = question.asked if question.asked in options else decided
    choice = controls.Segments(questions.CHOICE, "Forecast", asked, options, controls.choosing(questions.CHOICE))
    meaning = questions.MEANINGS[asked]
    if asked == questions.LOGGED and forecast and forecast.run:
        meaning = "With its own lessons, that is what it logged."
    return [controls.row(choice, controls.text(meaning, "caption"))]


def _forecast(space: Workspace, trace: Trace | None, results: Nodes) -> Forecast | None:
    """Adds what there is to show to `results`. A log with no rewards is never made up for by synthetic ones."""
    has_lessons = bool(forecasts.curriculum_of(space).criteria)
    if trace is not None and not (has_lessons and trace.tracks):
        if len(trace.runs) == 1:  # Several have their chart above.
            results += [*log_chart.chart(space, trace), *log_chart.partings(space, trace)]
        if any(series.name == "learning_rate" for series in trace.logged):
            results.append(controls.row(controls.Button("log.fit", "Fit a design to its learning rate", _to_fit)))
        if has_lessons:
            raise trace.missing("reward")
    if not has_lessons:
        tone: controls.Tone = "caption" if trace else "info"
        results.append(controls.text("The design has no lessons yet. Add a parameter to see when they change.", tone))
        return None
    forecast = forecasts.forecast_of(space)
    told = facts.told(space)
    said = [each for each in forecast.diagnostics if each not in told and each.code != RESUME_LESSON]
    assumed = [spelled(each) for each in said if each.severity == "info"]
    results += [
        chart.chart(space, forecast, trace),
        *answers.in_play(forecast, forecasts.chosen_parameter(space)),
        *(controls.text(each, each.severity) for each in said if each.severity != "info"),
        *one_run.remarks(space, forecast),
        *controls.notes(forecasts.for_new_run(space, forecasts.shown(space))[1]),
        *findings.listed("lessons", space, forecasts.findings, lambda space, fix: forecasts.edited(space, fix.apply)),
        *_why(space, forecast),
        answers.table(forecast),
        controls.text(" ".join([forecast.basis, *assumed]), "caption"),
    ]
    return forecast


def _to_fit(space: Workspace) -> Opened:
    return Opened(fit.with_open_log(space), "fit")


def _example_note() -> Node:
    use = controls.Button("example.use", "Keep them", lambda space: forecasts.edited(space, lambda d: d))
    return controls.group(
        "banner", controls.text("These lessons are an example. An edit adds them to your design.", "info"), use
    )


def _why(space: Workspace, forecast: Forecast) -> list[Node]:
    def typed_in(space: Workspace, text: str) -> Workspace:
        return space.choose(chart.STEP, typed.step(text, round(forecast.plan.horizon)))

    step, hint = space.choice(chart.STEP, None), "Why hasn't it advanced? Click the chart, or type a step"
    box = controls.Box(
        chart.STEP, "Why hasn't it advanced?", typed.to_text(step), typed_in, placeholder=hint, unlabelled=True
    )
    asked = forecast.plan.criteria if step is not None else ()
    return [box, *(controls.text(why(forecast, parameter, step), "info", reveals=True) for parameter in asked)]
