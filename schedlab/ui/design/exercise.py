"""A design's exercise: what the student sees, and the teacher's form."""

from schedlab.core.errors import InputError
from schedlab.design.marking import mark
from schedlab.design.model import Design, Exercise
from schedlab.ui import controls, fields, gallery, page
from schedlab.ui.controls import Node
from schedlab.ui.design import parts
from schedlab.ui.workspace import Workspace

_REVEALED = "design.answer"


def shown(space: Workspace) -> Node | None:
    exercise = space.design.exercise
    if exercise is None:
        return None
    revealed = space.choice(_REVEALED, False)
    marked = page.session().remembered("mark", space.design, lambda: mark(space.design))
    reveal = controls.Button(
        _REVEALED, "Hide the answer" if revealed else "Show the answer", lambda s: s.choose(_REVEALED, not revealed)
    )
    again = gallery.start_again_button(space.design)
    verdict = None
    which = f" The target is for {space.design.exercised}." if space.design.exercised != parts.shown_name(space) else ""
    if marked and marked.passed:
        verdict = controls.text(marked.sentence, "success", "Solved.", announces=True)
    elif marked:
        sentence = marked.sentence + (which if space.design.exercised else "")
        verdict = controls.text(sentence, "warning", "Not yet.", announces=True)
    return controls.group(
        "sheet",
        controls.markdown(
            exercise.question or "*An exercise with no question yet. Write one at the foot of the page.*"
        ),
        controls.group("banner", verdict, again, reveal if exercise.answer else None),
        controls.markdown(exercise.answer) if revealed else None,
    )


def _with(design: Design, exercise: Exercise | None) -> Design:
    return design.replace(exercise=exercise)


def form(design: Design) -> Node:
    """The design gets its exercise at the first edit, and the menu stays open through that."""
    exercise = design.exercise or Exercise()
    part = fields.Part(
        "exercise",
        lambda space: space.design.exercise or Exercise(),
        lambda space, exercise: space.edited(lambda design: _with(design, exercise)),
    )

    def aim(space: Workspace) -> Workspace:
        if (name := parts.shown_name(space)) is None:
            raise InputError("", "The design has no curve to make the target.", "Add a schedule first.")
        return part.replace(space, target=space.design.schedules[name], schedule=name)

    has_target = exercise.target is not None
    return controls.Menu(
        "Edit the exercise" if design.exercise else "Add an exercise",
        [
            fields.field(part, exercise, "question", label="Question, in Markdown", lines=4),
            fields.field(part, exercise, "answer", label="Hidden answer", lines=3),
            controls.row(
                controls.Button("exercise.aim", "Make this curve the target", aim),
                controls.Button(
                    "exercise.unaim",
                    "No target",
                    lambda s: part.replace(s, target=None, schedule=None),
                    disabled=not has_target,
                ),
                controls.action("exercise.remove", "Remove the exercise", lambda design: _with(design, None)),
            ),
            controls.text("Set the target, change the stack to where students start, and share the link.", "caption"),
        ],
        stays=True,
        wide=True,
        key="exercise",
    )
