"""One lesson: predict, see, play."""

from dataclasses import replace

from schedlab.learn.tutorial import Control, Scene, Tutorial
from schedlab.ui import charts, controls, page
from schedlab.ui.controls import Node
from schedlab.ui.loss import opening
from schedlab.ui.outcomes import Outcome
from schedlab.ui.workspace import Workspace
from schedlab.ui.workspace.opening import open_design


def _scene(space: Workspace, lesson: Tutorial) -> Scene:
    values = {n: space.choice(f"learn.{lesson.key}.set.{n}", c.default, c.options) for n, c in lesson.controls.items()}
    return page.session().remembered("scene", (lesson.key, values), lambda: lesson.scene(**values))


def render(space: Workspace, lesson: Tutorial) -> Node:
    asked = page.session().remembered("question", lesson.key, lesson.scene)
    guessed, revealed = f"learn.{lesson.key}.guess", f"learn.{lesson.key}.revealed"
    guess = space.choice(guessed, None, asked.guesses)
    if guess is not None and space.choice(revealed, False):
        return _revealed(space, lesson, asked, guess)

    def reveal(space: Workspace) -> Workspace:
        return space.choose(revealed, space.choice(guessed, None, asked.guesses) is not None)

    return controls.column(
        controls.markdown(f"{asked.setup}\n\n#### {asked.question}"),
        controls.Segments(
            guessed, "Your prediction", guess, list(asked.guesses), controls.choosing(guessed), stacked=True
        ),
        controls.row(controls.Button("reveal", "Reveal", reveal, kind="primary", disabled=guess is None)),
    )


def _setting(space: Workspace, lesson: Tutorial, name: str, control: Control) -> Node:
    id = f"learn.{lesson.key}.set.{name}"
    options = {option: f"{option:,}" for option in control.options}
    value = space.choice(id, control.default, control.options)
    return controls.Segments(id, control.label, value, options, controls.choosing(id), titled=True)


def _revealed(space: Workspace, lesson: Tutorial, asked: Scene, guess: str) -> Node:
    def opened(space: Workspace) -> Outcome:
        scene = _scene(space, lesson)
        if scene.run and space.work.runs is None:
            space = opening.with_runs(*opening.holding(space, scene.run))
        return open_design(space, scene.design)

    scene = _scene(space, lesson)
    if (scene.setup, scene.question) != (asked.setup, asked.question):
        verdict = controls.text(f"{scene.right}.", "info", "With these settings, the closest answer is:")
    elif guess == asked.right:
        verdict = controls.text(f"{guess}.", "success", "Right.")
    else:
        verdict = controls.text(f"{asked.right}. You said: {guess}.", "warning", "The answer:")
    return controls.group(
        "split",
        controls.column(controls.markdown(f"{scene.setup} {scene.question}"), charts.chart(lesson.key, scene.chart)),
        controls.column(
            replace(verdict, announces=True),
            controls.markdown(scene.moral),
            *(_setting(space, lesson, name, control) for name, control in lesson.controls.items()),
            controls.row(controls.Button("learn.open", "Open in the designer", opened, kind="primary")),
        ),
    )
