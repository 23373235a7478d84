"""What the Curriculum page's parts share: the design on show, its log and its forecast, and edits of its lessons."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from schedlab.api import lessons
from schedlab.api.result import Progress
from schedlab.checks.harness import check_lessons
from schedlab.core.diagnostics import Diagnostic
from schedlab.core.errors import InputError
from schedlab.curriculum.editing import with_parameter
from schedlab.curriculum.model import Curriculum
from schedlab.design import editing
from schedlab.design.model import Design
from schedlab.forecast.lessons.draws import Forecast
from schedlab.forecast.lessons.plans import make_plan, with_fixed_learner
from schedlab.forecast.lessons.synthetic_learner import scaled
from schedlab.frameworks.exporting import fitting_rules
from schedlab.logs import Trace
from schedlab.runs.exported_runs import as_exported, is_exported
from schedlab.runs.first_bases import with_first_bases
from schedlab.ui import controls, log_reading, page
from schedlab.ui.curriculum import questions
from schedlab.ui.workspace import Workspace

SEED, PARAMETER = "curriculum.seed", "curriculum.parameter"


def seed(space: Workspace) -> int:
    return space.choice(SEED, 0)


def question(space: Workspace) -> questions.Question:
    return questions.of(space, log_reading.readable(space))


def rewards_of(space: Workspace) -> Trace | None:
    """The log, if it can be read and has rewards.

    Where the question is about the logged run, the opened file stands for a config that the run lacks. That is how
    the forecast tells an edit, which takes a resume, from what the run already has.
    """
    trace, origin = log_reading.readable(space), space.design.origin
    if trace is None or not trace.tracks:
        return None
    is_of_run = question(space).asked in (questions.FROM_NOW, questions.LOGGED)
    if origin is None or not (is_of_run and log_reading.lacks_config(trace, space)):
        return trace
    config = origin.text.encode(origin.encoding, "replace")
    return page.session().remembered("with config", (trace, config), lambda: replace(trace, config=config))


def with_lessons(design: Design, curriculum: Curriculum, trace: Trace | None) -> Design:
    """A design that did not say how long its run is takes the length that is forecast, and so do its schedules."""
    taught = design.replace(curriculum=curriculum)
    if design.origin or taught.max_steps() or not curriculum.criteria:
        return taught
    return editing.on_one_run(taught, round(make_plan(taught, trace, [])[0].horizon))


def as_asked(space: Workspace, design: Design) -> Design:
    """A new run does without the bases that only a resume needs."""
    return for_new_run(space, design)[0]


def for_new_run(space: Workspace, design: Design) -> tuple[Design, list[Diagnostic]]:
    """The design with its first bases, and a note for each, unless the question is about going on from now."""
    trace, asked = log_reading.readable(space), question(space)
    if trace is None or asked.from_now or not asked.can_continue:
        return design, []
    first, notes = page.session().remembered(
        "first bases", (design.schedules, trace), lambda: with_first_bases(design, trace)
    )
    return design.replace(schedules=first.schedules) if notes else design, notes


def is_example(space: Workspace) -> bool:
    return space.design.curriculum is None and space.log is None


def shown(space: Workspace) -> Design:
    """A design with no curriculum and no log is shown with an example, which joins it at the first edit.

    Beside the log of an export, the lessons are under that export's rules.
    """
    design = space.design
    if not is_example(space):
        return as_exported(design, log_reading.readable(space))[0]
    return page.session().remembered(
        "example", design, lambda: with_lessons(design, with_parameter(_begun(space)), None)
    )


def _begun(space: Workspace) -> Curriculum:
    """A curriculum with no lessons yet, under the rules of the log's trainer or the design's."""
    return Curriculum(rules="gymnasium" if has_exported_log(space) else fitting_rules(space.design))


def has_exported_log(space: Workspace) -> bool:
    trace = log_reading.readable(space)
    return trace is not None and is_exported(trace)


def is_gymnasium(space: Workspace) -> bool:
    return curriculum_of(space).rules == "gymnasium"


def curriculum_of(space: Workspace) -> Curriculum:
    return shown(space).curriculum or _begun(space)


def parameters(space: Workspace) -> list[str]:
    """Those with lesson changes first."""
    curriculum = curriculum_of(space)
    return sorted(curriculum.parameters, key=lambda name: name not in curriculum.criteria)


def chosen_parameter(space: Workspace) -> str:
    names = parameters(space)
    return space.choice(PARAMETER, names[0], names)


def edited(space: Workspace, edit: Callable[[Design], Design]) -> Workspace:
    """A synthetic learner is scaled to the first thresholds, and then stays as it is."""
    before = shown(space)
    if space.log is None and before.curriculum and before.curriculum.criteria:
        before = with_fixed_learner(before)
    after = _with_learner_in_scale(before, edit(before))
    if after == before and not is_example(space):
        return space
    return space.edited(lambda _: with_lessons(after, after.curriculum or _begun(space), rewards_of(space)))


def _with_learner_in_scale(before: Design, after: Design) -> Design:
    """A learner's start and ceiling are success rates if no lesson looks at the reward, and otherwise rewards."""
    old, new = before.curriculum, after.curriculum
    if not (old and new and new.learner) or old.signals[0] == new.signals[0]:
        return after
    return after.replace(curriculum=new.replace(learner=scaled(new.learner.replace(start=0, ceiling=1), new)))


def edit(change: Callable[..., Curriculum], *arguments: Any) -> Callable[..., Workspace]:
    """A handler, from `change(curriculum, *arguments, *what the control gives)`."""

    def handler(space: Workspace, *given: Any) -> Workspace:
        def changed(design: Design) -> Design:
            try:
                return design.replace(curriculum=change(design.curriculum or _begun(space), *arguments, *given))
            except LookupError:
                raise controls.gone("lesson") from None

        return edited(space, changed)

    return handler


def forecast_of(space: Workspace) -> Forecast:
    """Only for a design that has lesson changes."""
    design = shown(space)
    trace = rewards_of(space)
    fresh = question(space).fresh
    from_now = question(space).from_now and trace is not None

    def simulated(progress: Progress) -> Forecast:
        result = lessons.simulate(design, trace, seed=seed(space), new_run=fresh, from_now=from_now, progress=progress)
        if result.value.forecast is None:
            raise controls.gone("lesson")
        return result.value.forecast

    return page.slowly("forecast", (design, trace, seed(space), fresh, from_now), "Drawing runs", simulated)


def findings(space: Workspace) -> list[Diagnostic]:
    design = shown(space)
    if not (design.curriculum and design.curriculum.criteria):
        return []
    trace, forecast = rewards_of(space), forecast_of(space)
    from_now = question(space).from_now
    return page.session().remembered(
        "lesson findings", forecast, lambda: check_lessons(design, trace, forecast, from_now)
    )


def findings_for_export(space: Workspace) -> list[Diagnostic]:
    """On the log's rewards, or else on none: a synthetic learner says nothing of the user's task."""
    design = space.design
    if design.curriculum is None:
        return []
    if rewards_of(space) is not None:
        with suppress(InputError):  # The Curriculum page says why the log gives no forecast.
            return findings(space)
    alone = design.replace(curriculum=design.curriculum.replace(learner=None))
    return page.session().remembered("lessons alone", alone, lambda: check_lessons(alone))
