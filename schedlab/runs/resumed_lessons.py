"""The lessons that a resume begins in. The trainer restores each parameter's lesson number, by the parameter's name."""

from collections.abc import Iterator
from dataclasses import replace

from schedlab.core.diagnostics import Diagnostic, warning
from schedlab.core.errors import quoted
from schedlab.core.location import in_lesson
from schedlab.curriculum.model import Curriculum, Lesson
from schedlab.design.model import Design
from schedlab.logs import Trace
from schedlab.runs.exported_runs import is_exported
from schedlab.runs.lesson_facts import LessonLog, lesson_columns, lesson_logs
from schedlab.runs.logged_run import LoggedRun
from schedlab.runs.run_config import own_design

RESUME_LESSON = "resume-lesson"


def new_parameters(curriculum: Curriculum, trace: Trace) -> list[str]:
    """Those with lessons that a log leaves out, though it names its parameters or its run had none."""
    columns = lesson_columns(trace)
    named = {column.lower() for column in columns if column}
    own = None if columns else own_design(trace, [])
    had_none = own is not None and not (own.curriculum and own.curriculum.criteria)
    if not (named or had_none) or not _resumes_by_name(curriculum, trace):
        return []
    return [name for name in curriculum.criteria if name.lower() not in named]


def _resumes_by_name(curriculum: Curriculum, trace: Trace) -> bool:
    return curriculum.rules == "mlagents" or is_exported(trace)


def as_resumed(run: LoggedRun, trace: Trace) -> LoggedRun:
    new = {name: LessonLog((), None) for name in new_parameters(run.plan.curriculum, trace)}
    return replace(run, lessons={**run.lessons, **new})


def displacements(design: Design, trace: Trace) -> Iterator[Diagnostic]:
    """The parameters that a resume of one run does not take up in their lesson. It is an error if that is gone."""
    curriculum = design.curriculum
    if curriculum is None or not _resumes_by_name(curriculum, trace):
        return
    logs, own = lesson_logs(trace, None, []), own_design(trace, [])
    before = own.curriculum.parameters if own and own.curriculum else {}
    gone = [name for name, log in logs.items() if log.lesson and name not in curriculum.parameters]
    for name in new_parameters(curriculum, trace):
        message = f"The run has no lesson for {quoted(name)}, so a resume begins it in lesson 0."
        if gone:
            message += f" If it is {quoted(gone[0])} renamed, keep that name to stay in lesson {logs[gone[0]].lesson}."
        yield warning(RESUME_LESSON, message, at=in_lesson(name, 0))
    for name, lessons in curriculum.parameters.items():
        number = logs[name].lesson if name in logs else 0
        if number >= len(lessons):
            error = "an error" if is_exported(trace) else "an IndexError"
            message = (
                f"The run has {quoted(name)} in lesson {number}, and the last is now {len(lessons) - 1}. "
                f"A resume stops with {error}. Keep {number + 1} lessons or more."
            )
            yield Diagnostic(RESUME_LESSON, "error", in_lesson(name, 0), message)
        elif number < len(before.get(name, ())) and not _is_same(was := before[name][number], lessons[number]):
            moved = [index for index, lesson in enumerate(lessons) if _is_same(was, lesson)]
            if moved or len(lessons) != len(before[name]):
                where = f"is now lesson {moved[0]}" if moved else "is gone"
                message = (
                    f"A resume keeps the number of a lesson, so {quoted(name)} goes on in "
                    f"{curriculum.lesson_name(name, number)}. The lesson that it was in {where}. "
                    "Add or remove lessons only after the present one."
                )
                yield warning(RESUME_LESSON, message, at=in_lesson(name, 0))


def _is_same(one: Lesson, other: Lesson) -> bool:
    return one.value == other.value or (bool(one.name) and one.name == other.name)
