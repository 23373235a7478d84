"""One lesson: look, predict, see, play."""

from dataclasses import replace

from schedlab.learn.tutorial import Scene, Tutorial
from schedlab.ui import charts, controls, page
from schedlab.ui.controls import Node, Nodes
from schedlab.ui.design import tools
from schedlab.ui.learn import course, sliders
from schedlab.ui.loss import opening as loss_opening
from schedlab.ui.workspace import Workspace
from schedlab.ui.workspace.opening import Opened, open_design

_TOGGLE = "learn.reveal"
"""Reveal and Try again are one button, so that it keeps the focus."""


def _asked(lesson: Tutorial) -> Scene:
    return page.session().remembered("question", lesson.key, lesson.scene)


def _played(space: Workspace, lesson: Tutorial) -> Scene:
    values = sliders.values(space, lesson)
    return page.session().remembered("scene", (lesson.key, values), lambda: lesson.scene(**values))


def _guess(space: Workspace, lesson: Tutorial) -> str | None:
    return space.choice(f"learn.{lesson.key}.guess", None, _asked(lesson).guesses)


def _is_revealed(space: Workspace, lesson: Tutorial) -> bool:
    return _guess(space, lesson) is not None and space.choice(f"learn.{lesson.key}.revealed", False)


def _question(space: Workspace, lesson: Tutorial) -> Nodes:
    def reveal(space: Workspace) -> Workspace:
        if (guess := _guess(space, lesson)) is None:
            return space
        space = course.with_result(space, lesson.key, guess == _asked(lesson).right)
        return space.choose(f"learn.{lesson.key}.revealed", True)

    id, guess, guesses = f"learn.{lesson.key}.guess", _guess(space, lesson), list(_asked(lesson).guesses)
    return [
        controls.Segments(id, "Your prediction", guess, guesses, controls.choosing(id), stacked=True),
        controls.row(controls.Button(_TOGGLE, "Reveal", reveal, kind="primary", disabled=guess is None)),
    ]


def _in_the_editor(space: Workspace, scene: Scene) -> Opened:
    """With the tool that holds the lesson's settings, and with its run unless the user has one open."""
    opened = open_design(space, scene.design)
    schedule = scene.design.schedules[scene.design.schedule_name()]
    opened = replace(opened, workspace=tools.showing_what_differs(opened.workspace, schedule))
    if scene.run is None or opened.workspace.work.runs:
        return opened
    with_run = loss_opening.with_runs(*loss_opening.holding(opened.workspace, scene.run))
    return loss_opening.as_lesson(space, replace(opened, workspace=with_run))


def _answer(space: Workspace, lesson: Tutorial) -> Nodes:
    asked, scene, guess = _asked(lesson), _played(space, lesson), _guess(space, lesson)
    if guess == asked.right:
        verdict = controls.text(f"{guess}.", "success", "Right.", reveals=True)
    else:
        verdict = controls.text(f"{asked.right}. You said: {guess}.", "warning", "The answer:", reveals=True)
    is_changed = sliders.values(space, lesson) != lesson.defaults
    settings = f"**With your settings.** {scene.setup} {scene.question}\n\n" if is_changed else ""
    return [
        verdict,
        controls.row(
            controls.Button(_TOGGLE, "Try again", lambda space: space.without_choices(f"learn.{lesson.key}.")),
            controls.Button("learn.open", "Open in the designer", lambda s: _in_the_editor(s, _played(s, lesson))),
        ),
        controls.markdown(settings + scene.moral),
    ]


def render(space: Workspace, lesson: Tutorial) -> Node:
    asked = _asked(lesson)
    if _is_revealed(space, lesson):
        scene = _played(space, lesson)
        chart = replace(charts.chart(lesson.key, scene.marked(scene.chart)), live=True)
        figure, beside = [chart, sliders.sliders(space, lesson, scene)], _answer(space, lesson)
    else:
        figure, beside = [charts.chart(lesson.key, asked.marked(asked.picture))], _question(space, lesson)
    return controls.column(
        controls.markdown(asked.setup),
        controls.group(
            "split",
            controls.column(*figure),
            controls.group("question", controls.markdown(f"### {asked.question}"), *beside),
        ),
    )
