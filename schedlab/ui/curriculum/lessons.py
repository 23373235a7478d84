"""The form for parameters and their lessons."""

from collections.abc import Callable
from typing import Any

from schedlab.core.errors import InputError
from schedlab.curriculum import editing
from schedlab.curriculum.model import SAMPLER_FIELDS, Criteria, Curriculum, Lesson, Sampler
from schedlab.curriculum.rules import RULE_SETS
from schedlab.design.editing import with_max_steps
from schedlab.forecast.lessons.draws import Forecast
from schedlab.render import theme
from schedlab.runs.behavior_facts import logged_name
from schedlab.ui import controls, fields, scales, typed
from schedlab.ui.controls import Node, Nodes
from schedlab.ui.curriculum import answers, chart, environment, forecasts, log_chart, resume
from schedlab.ui.workspace import Workspace

_MORE_FIELDS = ("behavior", "signal_smoothing", "require_reset")
_MEASURES = {"reward": "ends on reward", "success": "ends on success rate", "progress": "ends on progress"}


def part(
    space: Workspace,
    id: str,
    get: Callable[[Curriculum], Any],
    put: Callable[[Curriculum, Any], Curriculum],
    live: bool,
) -> fields.Part:
    """Something inside the curriculum. If it is `live`, its numbers can be dragged."""

    def found(space: Workspace) -> Any:
        try:
            return get(forecasts.curriculum_of(space))
        except LookupError:
            raise controls.gone("lesson") from None

    return fields.Part(id, found, forecasts.edit(put), chart.sketcher(space) if live else None, frames=chart.FRAMES)


def editor(space: Workspace, forecast: Forecast | None) -> Nodes:
    """The lessons that a run has left behind are folded away, so that the one in play comes first."""
    curriculum, names = forecasts.curriculum_of(space), forecasts.parameters(space)
    add = controls.Button("parameter.add", "Add a parameter", _with_parameter)
    if not names:
        return [environment.choice(space), controls.row(add)]
    parameter = forecasts.chosen_parameter(space)
    more = controls.Button(
        f"lessons.{parameter}.add", "Add a lesson", forecasts.edit(editing.with_next_lesson, parameter)
    )
    cards = [_lesson(space, forecast, parameter, index) for index in range(len(curriculum.parameters[parameter]))]
    over = _lesson_in_play(space, forecast, parameter) or 0
    which = controls.Select(forecasts.PARAMETER, "Parameter", parameter, names, controls.choosing(forecasts.PARAMETER))
    delivery = environment.delivery(curriculum, parameter, _name(parameter)) if forecasts.is_gymnasium(space) else None
    return [
        environment.choice(space),
        which if names[1:] else None,
        delivery if space.log is None else None,
        controls.fold("Lessons that are over", *cards[:over]) if over else None,
        *cards[over:],
        controls.row(more, add),
        delivery if space.log else None,
        _run(space, curriculum, parameter),
    ]


def _lesson_in_play(space: Workspace, forecast: Forecast | None, parameter: str) -> int | None:
    run = forecast.run if forecast and forecasts.question(space).from_now else None
    return run.lesson(parameter) if run and parameter in run.plan.criteria else None


def _with_parameter(space: Workspace) -> Workspace:
    """Its lessons watch the behavior that the others watch, or else the one on show, and suit that one's rewards."""
    design, trace, rewards = forecasts.shown(space), forecasts.rewards_of(space), None
    watched = [end.behavior for ends in forecasts.curriculum_of(space).criteria.values() for end in ends]
    behavior = watched[0] if watched else None
    if trace is not None:
        tracks = {
            name: track
            for name in design.behaviors
            for track in reversed(trace.tracks)
            if track.behavior in logged_name(name, design.behaviors, trace)
        }
        if not watched:
            on_show = log_chart.chosen_behavior(space, trace)
            behavior = next((name for name in tracks if on_show in (None, tracks[name].behavior)), on_show)
        first = next(iter(design.behaviors), "")
        namesake = next((track for track in trace.tracks if track.behavior == behavior), trace.tracks[0])
        rewards = tracks.get(behavior or first, namesake).rolling_mean(100)
    added = forecasts.edit(editing.with_parameter, rewards, behavior)(space)
    return added.choose(forecasts.PARAMETER, list(forecasts.curriculum_of(added).parameters)[-1])


def _name(parameter: str) -> Node:
    def rename(space: Workspace, name: str) -> Workspace:
        if not name.strip():
            raise InputError("", "A parameter needs a name.", "Type the one that the environment asks for.")
        return forecasts.edit(editing.renamed, parameter)(space, name.strip()).choose(forecasts.PARAMETER, name.strip())

    return controls.Box(f"parameter.{parameter}.name", "Parameter's name", parameter, rename)


def _run(space: Workspace, curriculum: Curriculum, parameter: str) -> Node:
    def lengthen(space: Workspace, text: str) -> Workspace:
        if not (steps := typed.step(text, forecasts.shown(space).max_steps() or 0)):
            raise InputError("", "The run needs a length.", "Type one, such as 500k or 2M.")
        return forecasts.edited(space, lambda design: with_max_steps(design, steps))

    rules = {name: rule_set.label for name, rule_set in RULE_SETS.items()}
    set_rules = forecasts.edit(lambda curriculum, chosen: curriculum.replace(rules=chosen))
    about = "The run's length in environment steps. Schedules that take the whole run follow it."
    length = controls.Box(
        "max_steps", resume.length_label(space), typed.to_text(forecasts.shown(space).max_steps()), lengthen, help=about
    )
    remove = forecasts.edit(editing.without_parameter, parameter)
    is_gymnasium = forecasts.is_gymnasium(space)
    return controls.fold(
        "Parameter and run" if is_gymnasium else "Parameter, rules and run",
        controls.group(
            "fields",
            None if is_gymnasium else _name(parameter),
            None if forecasts.question(space).from_now else length,
            None
            if is_gymnasium and (environment.choice(space) or forecasts.has_exported_log(space))
            else controls.Select("rules", "Rules", curriculum.rules, rules, set_rules),
        ),
        controls.row(controls.Button(f"parameter.{parameter}.remove", f"Remove {parameter}", remove)),
    )


def _lesson(space: Workspace, forecast: Forecast | None, parameter: str, index: int) -> Node:
    curriculum, live = forecasts.curriculum_of(space), forecast is not None
    lessons, id = curriculum.parameters[parameter], f"lesson.{parameter}.{index}"
    lesson, title = lessons[index], curriculum.lesson_name(parameter, index)
    criteria = lesson.completion_criteria if index < len(lessons) - 1 else None

    is_gymnasium = forecasts.is_gymnasium(space)

    def own(curriculum: Curriculum) -> Lesson:
        return curriculum.parameters[parameter][index]

    def put(curriculum: Curriculum, changed: Lesson) -> Curriculum:
        return editing.with_lesson(curriculum, parameter, index, changed)

    whole = part(space, id, own, put, live)
    ends = part(
        space,
        id,
        lambda c: c.criteria[parameter][index],
        lambda c, changed: c.with_criteria(parameter, index, **dict(changed)),
        live,
    )
    middles = [one.value.middle if isinstance(one.value, Sampler) else one.value for one in lessons]
    values = scales.around(*middles)
    if isinstance(lesson.value, Sampler):
        drawn = part(space, id, lambda c: own(c).value, lambda c, new: put(c, own(c).replace(value=new)), live)
        numbers = [
            fields.field(drawn, lesson.value, n, stops=values) for n in SAMPLER_FIELDS[lesson.value.sampler_type]
        ]
    else:
        numbers = [fields.field(whole, lesson, "value", label=parameter, stops=values)]
    if criteria is not None:
        gate = "episodes, at least" if is_gymnasium else ""
        gates = scales.counts(criteria.min_lesson_length, 0, 10_000)
        numbers.append(fields.field(ends, criteria, "threshold", stops=_thresholds(criteria, forecast)))
        numbers.append(fields.field(ends, criteria, "min_lesson_length", label=gate, stops=gates))
    kind = lesson.value.sampler_type if isinstance(lesson.value, Sampler) else "constant"
    set_kind = forecasts.edit(lambda c, kind: put(c, own(c).replace(value=editing.as_kind(own(c).value, kind))))
    rest = dict.fromkeys(_MORE_FIELDS, "")
    if is_gymnasium:
        rest = {"signal_smoothing": "Smooth the reward"} if criteria and criteria.measure == "reward" else {}
    more = controls.Menu(
        "More",
        [
            fields.field(whole, lesson, "name"),
            controls.Select(f"{id}.kind", "The value is", kind, ["constant", *SAMPLER_FIELDS], set_kind),
            *(fields.field(ends, criteria, name, label=label) for name, label in rest.items() if criteria),
        ],
        kind="quiet",
        named=f"More of {title}",
    )
    remove = forecasts.edit(editing.without_lesson, parameter, index)
    is_in_play = index == _lesson_in_play(space, forecast, parameter)
    head = controls.group(
        "head",
        controls.text("now" if is_in_play else "", "plain", title),
        more,
        controls.Button(f"{id}.of.{len(lessons)}.remove", "Remove", remove, kind="quiet") if lessons[1:] else None,
    )
    nodes = [
        head,
        _measure(space, forecast, parameter, index) if criteria else None,
        controls.group("fields", *numbers),
        answers.lesson_end(forecast, parameter, index) if forecast else None,
    ]
    return controls.Group("card", nodes, label=title, color=theme.color(index))


def _measure(space: Workspace, forecast: Forecast | None, parameter: str, index: int) -> Node:
    """What ends a lesson, and whose it is where there are several behaviors. Only Gymnasium has a success rate."""
    criteria = forecasts.curriculum_of(space).criteria[parameter][index]
    has_success = forecasts.is_gymnasium(space) or criteria.measure == "success"
    options = {name: label for name, label in _MEASURES.items() if has_success or name != "success"}
    choose = forecasts.edit(editing.with_measure, parameter, index)
    measure = controls.Select(
        f"lesson.{parameter}.{index}.measure", "measure", criteria.measure, options, choose, unlabelled=True
    )
    behaviors = list(forecast.plan.max_steps if forecast else space.design.behaviors)
    watched = criteria.behavior or next(iter(behaviors), None)
    trace = forecasts.rewards_of(space)
    has_others = behaviors != [watched] or (trace is not None and len(trace.behaviors) > 1)
    is_named = watched is not None and has_others and not forecasts.is_gymnasium(space)
    return controls.group("measure", measure, controls.text(f"of {watched}") if is_named else None)


def _thresholds(criteria: Criteria, forecast: Forecast | None) -> scales.Stops:
    if criteria.measure != "reward" or forecast is None:
        return scales.linear(0, 1)
    low, high = forecast.reward_model.means
    return scales.linear(min(low, criteria.threshold), max(high + (high - low) / 10, criteria.threshold))
