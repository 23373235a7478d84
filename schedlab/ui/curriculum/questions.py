"""What is asked of a log: to go on from its last step, to run it again, or to start anew."""

from dataclasses import dataclass

from schedlab.core.errors import InputError
from schedlab.design.model import Design
from schedlab.forecast.lessons.plans import make_plan
from schedlab.logs import Trace
from schedlab.runs.behavior_facts import behavior_facts, logged_name
from schedlab.runs.logged_run import LoggedRun
from schedlab.runs.resumed_lessons import as_resumed
from schedlab.ui import page
from schedlab.ui.workspace import Workspace

CHOICE = "curriculum.question"
FROM_NOW, LOGGED, NEW = "From now", "The logged run", "A new run"
LABELS = {FROM_NOW: "Continue from now", NEW: "A new run", LOGGED: "The logged run again"}
MEANINGS = {
    FROM_NOW: "The past stands. Edits apply from the last step.",
    NEW: "From step 0, with the luck of another seed.",
    LOGGED: "From step 0, with the log's own rewards.",
}


@dataclass(frozen=True)
class Question:
    asked: str | None = None
    """None leaves it to the log."""
    can_continue: bool = False

    @property
    def from_now(self) -> bool:
        return self.asked == FROM_NOW

    @property
    def fresh(self) -> bool | None:
        return None if self.asked in (None, FROM_NOW) else self.asked == NEW

    @property
    def options(self) -> dict[str, str]:
        return {name: label for name, label in LABELS.items() if self.can_continue or name != FROM_NOW}


def _has_steps_left(design: Design, trace: Trace) -> bool | None:
    """Under this design. None if the run cannot go on at all, since the log does not say where it stands."""
    if len(trace.runs) > 1 or any(track.numbered for track in trace.tracks) or design.max_steps() is None:
        return None
    if design.curriculum and design.curriculum.criteria:
        try:
            run = as_resumed(LoggedRun.of(make_plan(design, trace, [])[0], trace, []), trace)
        except InputError:
            return None
        return not run.is_over if run.names_lessons else None
    ends = [
        (behavior_facts(trace, logged), design.max_steps(behavior or None) or 0)
        for behavior in design.behaviors or ("",)
        for logged in logged_name(behavior, design.behaviors, trace)
    ]
    return any((facts.stopped_at or facts.step + facts.spacing - 1) < end for facts, end in ends) if ends else None


def of(space: Workspace, trace: Trace | None) -> Question:
    """An unfinished run goes on from now, unless the user asks something else."""
    if trace is None:
        return Question()
    design = space.design
    left = page.session().remembered("steps left", (design, trace), lambda: _has_steps_left(design, trace))
    options = Question(can_continue=left is not None).options
    return Question(space.choice(CHOICE, FROM_NOW if left else None, options), left is not None)
