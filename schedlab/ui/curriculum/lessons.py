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
from schedlab.ui import controls, fields, scales, typed
from schedlab.ui.controls import Node, Nodes
from schedlab.ui.curriculum import chart, forecasts
from schedlab.ui.workspace import Workspace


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
    curriculum, names = forecasts.curriculum_of(space), forecasts.parameters(space)

    def add_parameter(space: Workspace) -> Workspace:
        trace = forecasts.rewards_of(space)
        added = forecasts.edit(editing.with_parameter, trace.tracks[0].rolling_mean(100) if trace else None)(space)
        return added.choose(forecasts.PARAMETER, list(forecasts.curriculum_of(added).parameters)[-1])

    add = controls.Button("parameter.add", "Add a parameter", add_parameter)
    if not names:
        return [controls.row(add)]
    parameter = forecasts.chosen_parameter(space)
    more = controls.Button(
        f"lessons.{parameter}.add", "Add a lesson", forecasts.edit(editing.with_next_lesson, parameter)
    )
    return [
        controls.Select(forecasts.PARAMETER, "Parameter", parameter, names, controls.choosing(forecasts.PARAMETER))
        if names[1:]
        else None,
        *(_lesson(space, forecast, parameter, index) for index in range(len(curriculum.parameters[parameter]))),
        controls.row(more, add),
        _run(space, curriculum, parameter),
    ]


def _run(space: Workspace, curriculum: Curriculum, parameter: str) -> Node:
    def rename(space: Workspace, name: str) -> Workspace:
        if not name.strip():
            raise InputError("", "A parameter needs a name.", "Type the one that the environment asks for.")
        return forecasts.edit(editing.renamed, parameter)(space, name.strip()).choose(forecasts.PARAMETER, name.strip())

    def lengthen(space: Workspace, text: str) -> Workspace:
        if not (steps := typed.step(text, forecasts.shown(space).max_steps() or 0)):
            raise InputError("", "The run needs a length.", "Type one, such as 500k or 2M.")
        return forecasts.edited(space, lambda design: with_max_steps(design, steps))

    rules = {name: rule_set.label for name, rule_set in RULE_SETS.items()}
    set_rules = forecasts.edit(lambda curriculum, chosen: curriculum.replace(rules=chosen))
    about = "The run's length in environment steps. Schedules that take the whole run follow it."
    length = controls.Box(
        "max_steps", "max_steps", typed.to_text(forecasts.shown(space).max_steps()), lengthen, help=about
    )
    remove = forecasts.edit(editing.without_parameter, parameter)
    return controls.fold(
        "Parameter, rules and run",
        controls.group(
            "fields",
            controls.Box(f"parameter.{parameter}.name", "Parameter's name", parameter, rename),
            None if forecasts.question(space).from_now else length,
            controls.Select("rules", "Rules", curriculum.rules, rules, set_rules),
        ),
        controls.row(controls.Button(f"parameter.{parameter}.remove", f"Remove {parameter}", remove)),
    )


def _lesson(space: Workspace, forecast: Forecast | None, parameter: str, index: int) -> Node:
    curriculum, live = forecasts.curriculum_of(space), forecast is not None
    lessons, id = curriculum.parameters[parameter], f"lesson.{parameter}.{index}"
    lesson, title = lessons[index], curriculum.lesson_name(parameter, index)
    criteria = lesson.completion_criteria if index < len(lessons) - 1 else None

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
        gates = scales.counts(criteria.min_lesson_length, 0, 10_000)
        numbers.append(fields.field(ends, criteria, "threshold", stops=_thresholds(criteria, forecast)))
        numbers.append(fields.field(ends, criteria, "min_lesson_length", stops=gates))
    kind = lesson.value.sampler_type if isinstance(lesson.value, Sampler) else "constant"
    set_kind = forecasts.edit(lambda c, kind: put(c, own(c).replace(value=editing.as_kind(own(c).value, kind))))
    rest = ("measure", "behavior", "signal_smoothing", "require_reset") if criteria else ()
    more = controls.Menu(
        "More",
        [
            fields.field(whole, lesson, "name"),
            controls.Select(f"{id}.kind", "The value is", kind, ["constant", *SAMPLER_FIELDS], set_kind),
            *(fields.field(ends, criteria, name) for name in rest),
        ],
        kind="quiet",
        named=f"More of {title}",
    )
    remove = forecasts.edit(editing.without_lesson, parameter, index)
    about = f"ends on {criteria.measure}" if criteria else ""
    run = forecast.run if forecast and forecasts.question(space).from_now else None
    if run and parameter in run.plan.criteria and index <= run.lesson(parameter):
        about = "is over" if index < run.lesson(parameter) else ", ".join(filter(None, ["is on now", about]))
    head = controls.group(
        "head",
        controls.text(about, "plain", title),
        more,
        controls.Button(f"{id}.of.{len(lessons)}.remove", "Remove", remove, kind="quiet") if lessons[1:] else None,
    )
    return controls.Group("card", [head, controls.group("fields", *numbers)], label=title, color=theme.color(index))


def _thresholds(criteria: Criteria, forecast: Forecast | None) -> scales.Stops:
    if criteria.measure == "progress" or forecast is None:
        return scales.linear(0, 1)
    low, high = forecast.reward_model.means
    return scales.linear(min(low, criteria.threshold), max(high + (high - low) / 10, criteria.threshold))
