"""A run's status in sentences, and several runs' in tables."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import replace

from schedlab.core.diagnostics import Diagnostic
from schedlab.core.errors import quoted
from schedlab.core.hints import Spelling, in_python
from schedlab.core.numerals import show
from schedlab.curriculum.model import Sampler
from schedlab.forecast.lessons.bands import left_out
from schedlab.forecast.lessons.next_change import NextChange
from schedlab.forecast.lessons.status import ParameterStatus, RunStatus, Status
from schedlab.render.sentences import Sentence, indented
from schedlab.runs.behavior_facts import UNNAMED, BehaviorFacts, Resume
from schedlab.runs.blockers import describe_blocker
from schedlab.runs.disagreements import DISAGREEMENT
from schedlab.runs.lesson_facts import LoggedChange

Rows = list[dict[str, str]]
_UNITS = (("days", 86_400, 3), ("h", 3600, 2), ("min", 60, 2))
"""Each with its seconds, and the count from which it is used."""
_MOST_CHANGES, _MOST_SETTINGS, _MOST_RESUMES = 12, 4, 6


def duration(seconds: float) -> str:
    """
    >>> duration(42), duration(600), duration(9000), duration(4e5)
    ('42 s', '10 min', '2.5 h', '4.6 days')
    """
    for unit, size, least in _UNITS:
        if (count := seconds / size) >= least:
            return f"{count:.1f} {unit}".replace(".0 ", " ") if count < 10 else f"{count:,.0f} {unit}"
    return f"{max(seconds, 1):.0f} s"


def _steps(facts: BehaviorFacts) -> str:
    if facts.max_steps is None:
        return f"{facts.step:,}"
    return f"{facts.step:,} of {facts.max_steps:,}"


def _state(facts: BehaviorFacts) -> str:
    if facts.max_steps and facts.step > facts.max_steps + facts.spacing and not facts.learns_past_max_steps:
        return "It is past its max_steps, so it acts and no longer learns."
    if facts.is_finished:
        return "It has had all its steps."
    left = ""
    if facts.max_steps and (seconds := facts.seconds_until(facts.max_steps)):
        left = f" The rest takes about {duration(seconds)}."
    if facts.stopped_at is not None:
        return f"It was stopped at step {facts.stopped_at:,}.{left}"
    age = "" if facts.written is None else f"Its last row is {duration(max(time.time() - facts.written, 0))} old."
    return f"{age}{left}".strip()


def _turns(facts: BehaviorFacts) -> str:
    if (turns := facts.turns) is None:
        return ""
    said = (
        f"It takes turns with {', '.join(turns.others)}: it learns for {turns.steps:,} steps, and then waits about "
        f"{duration(turns.wait)}. Its speed and its times allow for that."
    )
    if turns.assumed:
        said += f" Until {', '.join(turns.assumed)} has logged a speed, it is taken to be as fast."
    return said


def _reward(facts: BehaviorFacts) -> str:
    if facts.reward is None:
        return "none yet"
    own = show(facts.reward) + (f" at step {facts.reward_step:,}" if facts.reward_step != facts.step else "")
    return own if facts.group_reward is None else f"{own} (group: {show(facts.group_reward)})"


def _speed(facts: BehaviorFacts) -> str:
    if facts.speed is None:
        return ""
    return f"{facts.speed:,.0f}" if facts.speed >= 100 else show(facts.speed)


def _rates(facts: BehaviorFacts) -> str:
    return ", ".join(f"{name.replace('_', ' ')} {show(value)}" for name, value in facts.rates.items())


def _resume(resume: Resume) -> str:
    changes = [f"{key} from {old} to {new}" for key, (old, new) in resume.changed.items()]
    more = f" and {len(changes) - _MOST_SETTINGS} more" if len(changes) > _MOST_SETTINGS else ""
    changed = f", changing {', '.join(changes[:_MOST_SETTINGS])}{more}" if changes else ""
    return f"Resumed after step {resume.step:,}{changed}."


def behavior_remarks(facts: BehaviorFacts) -> list[str]:
    """What a table's row does not hold."""
    earlier = len(facts.resumes) - _MOST_RESUMES
    resumes = [f"Resumed {earlier} times before that."] if earlier > 0 else []
    return [*filter(None, [_state(facts), _turns(facts)]), *map(_resume, facts.resumes[-_MOST_RESUMES:]), *resumes]


def _behavior(name: str, facts: BehaviorFacts) -> Iterator[Sentence]:
    speed = f", at {_speed(facts)} steps a second" if facts.speed else ""
    is_supervised = name == UNNAMED and facts.reward is None
    yield Sentence(f"{'the run' if is_supervised else name}: step {_steps(facts)}{speed}.", 0)
    reward = "" if is_supervised and facts.rates else f"Reward {_reward(facts)}"
    measure = reward if facts.loss is None else f"Loss {show(facts.loss, 4)}"
    elo = "" if facts.elo is None else f"Elo {facts.elo:,.0f}"
    last = ", ".join(filter(None, [measure, elo, _rates(facts)]))
    yield Sentence(f"{last[0].upper()}{last[1:]}.", 1)
    yield from (Sentence(remark, 1) for remark in behavior_remarks(facts))


def _lesson(parameter: ParameterStatus, lesson: int) -> str:
    name = parameter.lessons[lesson] if lesson < len(parameter.lessons) else ""
    return f"lesson {lesson}" + (f" ({quoted(name)})" if name else "")


def _change(parameter: ParameterStatus, change: LoggedChange, before: int, names_clock: bool) -> str:
    verb = "Entered" if change.lesson > before else "Went back to"
    clock = f" of {change.behavior}" if names_clock and change.behavior else ""
    span = f"between steps {change.after:,} and {change.by:,}" if change.after else f"by step {change.by:,}"
    if change.after == change.by:
        span = f"at step {change.by:,}"
    return f"{verb} {_lesson(parameter, change.lesson)} {span}{clock}, as logged."


def _next(change: NextChange) -> str:
    band = "" if change.low == change.high else f" (90%: {change.low:,} to {change.high:,})"
    said = f"It ends near step {change.step:,}{band}"
    if change.seconds:
        low, middle, high = map(duration, change.seconds)
        said += f", after about {middle} more of training" + (f" ({low} to {high})" if low != high else "")
    return f"{said}.{left_out(change.probability, change.by)}"


def parameter_sentences(run: RunStatus, spelling: Spelling) -> Iterator[Sentence]:
    """Without a config, every parameter has the same reason and most never moved, so each is said once."""
    unknown = {name: parameter for name, parameter in run.parameters.items() if not parameter.lessons}
    unmoved = [name for name, parameter in unknown.items() if not parameter.changes and not parameter.lesson]
    reasons = {parameter.no_forecast for parameter in unknown.values() if parameter.no_forecast}
    if len(unknown) < 2 or len(reasons) != 1:
        yield from _parameters(run, run.parameters, spelling)
        return
    moved = {
        name: replace(each, no_forecast=None) if name in unknown else each for name, each in run.parameters.items()
    }
    yield from _parameters(run, {name: each for name, each in moved.items() if name not in unmoved}, spelling)
    if unmoved:
        yield Sentence(f"In lesson 0 throughout: {', '.join(map(quoted, unmoved))}.", 0)
    which = (
        "these lessons" if len(unknown) == len(run.parameters) else f"the lessons of {', '.join(map(quoted, unknown))}"
    )
    yield Sentence(f"The log cannot tell when {which} end. {reasons.pop().advice(spelling)}", 0)


def _parameters(run: RunStatus, parameters: Mapping[str, ParameterStatus], spelling: Spelling) -> Iterator[Sentence]:
    for name, parameter in parameters.items():
        value = parameter.value
        shown = (
            ""
            if value is None
            else " with a sampled value"
            if isinstance(value, Sampler)
            else f" with the value {show(value, 6)}"
        )
        is_last = parameter.lesson == len(parameter.lessons) - 1
        last = ", its last," if is_last else f" of 0 to {len(parameter.lessons) - 1}," if parameter.lessons else ""
        yield Sentence(f"{quoted(name)} is in {_lesson(parameter, parameter.lesson)}{last}{shown}".rstrip(",") + ".", 0)
        befores = [0, *(change.lesson for change in parameter.changes)]
        changes = [
            _change(parameter, c, b, len(run.behaviors) > 1) for c, b in zip(parameter.changes, befores, strict=False)
        ]
        if len(changes) > _MOST_CHANGES:
            changes[:-_MOST_CHANGES] = [f"It changed {len(changes) - _MOST_CHANGES} times before these."]
        yield from (Sentence(change, 1) for change in changes)
        if parameter.hold:
            watched = f"It watches {parameter.hold.behavior}. " if len(run.behaviors) > 1 else ""
            yield Sentence(("" if parameter.hold.by == "behavior" else watched) + describe_blocker(parameter.hold), 1)
            facts = run.behaviors.get(parameter.hold.behavior or "")
            empties = facts and facts.stopped_at and run.resume is None
            if parameter.next and empties and (gate := parameter.hold.min_lesson_length):
                yield Sentence(f"A resume empties the reward buffer, so the gate then needs all {gate:,} anew.", 1)
        if parameter.next:
            yield Sentence(_next(parameter.next), 1)
        if parameter.no_forecast:
            yield Sentence(f"The log cannot tell when it ends. {parameter.no_forecast.advice(spelling)}", 1)


def behavior_rows(status: Status) -> Rows:
    return [
        ({"Run": run.name} if len(status.runs) > 1 else {})
        | {"Behavior": name, "Step": _steps(facts), "Steps a second": _speed(facts)}
        | ({"Reward": _reward(facts)} if facts.loss is None else {"Loss": show(facts.loss, 4)})
        | ({} if facts.elo is None else {"Elo": f"{facts.elo:,.0f}"})
        | ({"Rates": _rates(facts)} if facts.rates else {})
        | ({"Resumes": str(len(facts.resumes))} if facts.resumes else {})
        for run in status.runs
        for name, facts in run.behaviors.items()
    ]


def lesson_rows(status: Status) -> Rows:
    """For each lesson that any run entered, the step by which each had. The runs are the columns."""
    rows = []
    for name in dict.fromkeys(name for run in status.runs for name in run.parameters):
        having = {run.name: run.parameters[name] for run in status.runs if name in run.parameters}
        for lesson in range(1, max(parameter.lesson for parameter in having.values()) + 1):
            row = {"Entered by step": f"{name}, lesson {lesson}"}
            for run, parameter in having.items():
                steps = [change.by for change in parameter.changes if change.lesson == lesson <= parameter.lesson]
                row[run] = f"{steps[-1]:,}" if steps else "not entered"
            rows.append(row)
    return rows


def difference_rows(status: Status) -> Rows:
    return [
        {"Setting that differs": key} | {run: "not set" if value is None else value for run, value in values.items()}
        for key, values in status.differences.items()
    ]


def run_notes(status: Status) -> list[Diagnostic]:
    """The diagnostics of each run, but for its disagreements, which are a part of the status itself."""
    is_one = len(status.runs) == 1
    notes = [(run, each) for run in status.runs for each in run.diagnostics if each.code != DISAGREEMENT]
    return [note if is_one else note.in_file(run.name) for run, note in notes]


def _aligned(rows: Rows) -> list[str]:
    heads = list(dict.fromkeys(head for row in rows for head in row))
    lines = [heads, *([row.get(head, "") for head in heads] for row in rows)]
    widths = [max(len(line[column]) for line in lines) for column in range(len(heads))]
    return ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]


def resume_lines(run: RunStatus) -> list[str]:
    """How to go on with the run of an exported curriculum, unless it has had all its steps."""
    if run.resume is None or all(facts.is_finished for facts in run.behaviors.values()):
        return []
    is_stopped = any(facts.stopped_at for facts in run.behaviors.values())
    return [f"{'To resume' if is_stopped else 'To resume after a stop'}: {run.resume}"]


def status_lines(status: Status, spelling: Spelling = in_python) -> list[str]:
    if len(status.runs) > 1:
        tables = [rows for rows in (behavior_rows(status), lesson_rows(status), difference_rows(status)) if rows]
        lines = [line for rows in tables for line in ("", *_aligned(rows))][1:]
        lines += [f"{run.name}: {sentence}" for run in status.runs for sentence in run.disagreements]
        lines += [f"{run.name}: {each.message}" for run in status.runs for each in run.rates]
        return [*lines, *map(str, status.findings)]
    [run] = status.runs
    said = [sentence for name, facts in run.behaviors.items() for sentence in _behavior(name, facts)]
    said += parameter_sentences(run, spelling)
    of_the_rate = [*(each.message for each in run.rates), *(each.message for each in status.findings)]
    return [*indented(said), *of_the_rate, *run.disagreements, *resume_lines(run)]
