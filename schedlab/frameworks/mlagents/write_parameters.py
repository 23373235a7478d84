"""A design's curriculum as `environment_parameters`."""

from typing import Any

from schedlab.core.errors import ExportRefused, quoted
from schedlab.core.location import in_design
from schedlab.curriculum.model import Lesson
from schedlab.frameworks.mlagents import lessons
from schedlab.frameworks.mlagents.read import curriculum_of
from schedlab.frameworks.mlagents.writer import Writer
from schedlab.sources.yaml.data import mapping
from schedlab.sources.yaml.matching import renamed_keys


def write_parameters(writer: Writer, targets: dict[str | None, Any]) -> None:
    curriculum = writer.design.curriculum
    given = curriculum.parameters if curriculum else {}
    writer.report.refuse_success("ML-Agents")
    if writer.config.legacy:
        if given:
            writer.report.leave_out("The curriculum: the old trainer reads it from a file of its own.")
        return
    if curriculum and given and curriculum.rules == "gymnasium":
        writer.report.note(
            "other-rules",
            "The lessons were made for Gymnasium. ML-Agents tests and smooths them at every step, not once after each "
            "episode, and your scene reads each parameter by its name.",
        )
    elif curriculum and given and curriculum.rules != "mlagents":
        writer.report.note(
            "other-rules",
            f"The lessons were made for the rules '{curriculum.rules}'. ML-Agents 1.x tests strictly above the "
            "threshold, never smooths progress, and empties every reward buffer at a change.",
        )
    entries = _entries(writer, given, targets)
    if entries:
        writer.config.data["environment_parameters"] = entries
    elif mapping(writer.config.data.get("environment_parameters")):
        del writer.config.data["environment_parameters"]


def _entries(writer: Writer, given: dict[str, tuple[Lesson, ...]], targets: dict[str | None, Any]) -> dict[Any, Any]:
    """The file's parameters with the design's in them, each changed no more than it must be."""
    known = curriculum_of(writer.config.source, writer.config.parameters())
    old = known.parameters if known else {}
    raw = mapping(writer.config.data.get("environment_parameters"))
    if writer.own:
        # A renamed parameter keeps its place and its spelling.
        was, now = ({name: lessons.as_data(ls) for name, ls in each.items()} for each in (old, given))
        names = renamed_keys(was, now)
        old = {names.get(name, name): listed for name, listed in old.items()}
        raw = {names.get(str(key), key): value for key, value in raw.items()}
    keys = {str(key): key for key in raw}
    entries = {key: value for key, value in raw.items() if not writer.own or str(key) in given}
    placed = {name: _with_file_behaviors(writer, listed, old.get(name), targets) for name, listed in given.items()}
    for name, listed in (placed | writer.scheduled).items():
        key = keys.get(name, name)
        if key in raw or listed != old.get(name):
            entries[key] = lessons.parameter(name, listed, old.get(name, ()) if key in raw else (), raw.get(key))
    return entries


def _with_file_behaviors(
    writer: Writer, listed: tuple[Lesson, ...], old: tuple[Lesson, ...] | None, targets: dict[str | None, Any]
) -> tuple[Lesson, ...]:
    """The lessons, with each behavior called as the file calls it."""
    if listed == old and not writer.options.text("behavior"):
        return listed
    labels = {behavior.label for behavior in writer.config.behaviors()}
    moved = []
    for lesson in listed:
        if criteria := lesson.completion_criteria:
            target = targets.get(criteria.behavior, criteria.behavior) or criteria.behavior
            if target is None:
                what = "A lesson needs the name of a behavior, and the file has none."
                raise ExportRefused(in_design("curriculum"), what, "Name the behavior.")
            if str(target) not in labels and None not in labels:
                writer.report.warn(
                    "behavior-unknown", f"No behavior is called {quoted(target)}, so its lessons never end."
                )
            lesson = lesson.replace(completion_criteria=criteria.replace(behavior=str(target)))
        moved.append(lesson)
    return tuple(moved)
