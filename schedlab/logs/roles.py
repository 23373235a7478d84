"""Which column or tag is taken for each role: the user's choice, or else the one that its name suggests."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from schedlab.core.arrays import Floats
from schedlab.core.errors import InputError, quoted, suggestion
from schedlab.core.hints import Hint, Option
from schedlab.logs.column_names import CLOCK_ROLES, LAST_STEP, ROLES, ROLLOUTS, last_steps, matches, says_reward, words
from schedlab.logs.reader import TraceBuilder
from schedlab.logs.trace import ANNEALED, GROUP, NO_COLUMN, SERIES, VALIDATION_LOSS, Ambiguous, LogOptions, listed

Candidates = dict[str, list[str]]
"""For each role, the names that could fill it, best first. A series' role is its name."""

COUNTERS = ("iteration", "epoch", "episode")
"""What stands in for steps, best first."""
LABELS = ("run", "behavior")
_CHOSEN = ("reward", "step", "length", "learning_rate", "loss")
_LESSON = re.compile(r"(?:environment/)?lesson(?:[ _]?number)?(?:/(.+))?", re.IGNORECASE)
_ANNEALED = {
    "beta": r"policy beta",
    "epsilon": r"policy epsilon",
    "clip_range": r"train clip range",
    "exploration_rate": r"rollout exploration rate",
    "entropy_coeff": r"(.* )?learners? .* (curr )?entropy coeff",
}
"""Under each trainer's own name for the setting."""
_MOST_CANDIDATES = 12
_NAME_WIDTH = 120


def is_aside(role: str) -> bool:
    """Whether it is read with a log, but makes no file one."""
    return role.startswith(("lesson", ANNEALED, GROUP, LAST_STEP, ROLLOUTS))


def is_series(role: str) -> bool:
    return role in (*SERIES, VALIDATION_LOSS) or role.startswith(("lesson", ANNEALED, GROUP))


def candidates(names: Sequence[str], options: LogOptions, file: str) -> Candidates:
    # A parameter may be called anything, such as lesson/loss_weight.
    others = [name for name in names if not _LESSON.fullmatch(name)]
    found = _by_name(others, _chosen_by_user(names, options, file))
    if options.reward and (usual := matches("reward", names)) and found["reward"][0] not in usual:
        found |= {"deviation": [], "lowest": [], "highest": [], "success": []}  # They describe the usual reward.
    _settle_series(found, others, options)
    found |= _annealed(others) | _lessons(names)
    return {role: fitting for role, fitting in found.items() if fitting}


def _chosen_by_user(names: Sequence[str], options: LogOptions, file: str) -> Candidates:
    found: Candidates = {}
    for role in _CHOSEN:
        if (choice := getattr(options, role)) is None:
            continue
        named = [name for name in names if name.lower() == choice.strip().lower()]
        if not named and (role, choice) != ("step", NO_COLUMN):
            raise InputError(file, f"There is no column {quoted(choice)}.", suggestion(choice, names[:200]))
        found[role] = [choice] if choice in named else named[:1]
    return found


def _by_name(names: Sequence[str], chosen: Candidates) -> Candidates:
    """Each name goes to the first role that it fits."""
    found = chosen | {LAST_STEP: [name for name in last_steps(names) if [name] not in chosen.values()]}
    for role in ("learning_rate", *(role for role in ROLES if role not in (*CLOCK_ROLES, VALIDATION_LOSS))):
        used = {name for fitting in found.values() for name in fitting}
        found.setdefault(role, matches(role, [name for name in names if name not in used])[:_MOST_CANDIDATES])
    return found


def _settle_series(found: Candidates, names: Sequence[str], options: LogOptions) -> None:
    """Decides on the names that are a series only for lack of a better one: a score, a part of a loss, a 'value'."""
    parts = found.pop("part of a loss")
    values = found.pop("value")
    del found["value's name"]
    is_supervised = found["epoch"] and (found["loss"] or parts) and not found["episode"] and not found["length"]
    if is_supervised and not options.reward:
        found["reward"] = list(filter(says_reward, found["reward"]))
    if not found["reward"] and not found["loss"]:
        found["loss"] = parts
    if found["loss"] and not options.loss:
        # It is looked for among all the names, since a log's only loss fills both roles.
        found[VALIDATION_LOSS] = matches(VALIDATION_LOSS, names)[:_MOST_CANDIDATES]
    if not any(found[role] for role in SERIES):
        found[options.wanted] = values
    if options.wanted != "reward":
        found["reward"] = []


def is_annealed(name: str) -> bool:
    return any(_annealed([name]).values())


def _annealed(names: Sequence[str]) -> Candidates:
    return {
        ANNEALED + setting: [name for name in names if re.fullmatch(pattern, words(name))][:1]
        for setting, pattern in _ANNEALED.items()
    }


def _lessons(names: Sequence[str]) -> Candidates:
    return {f"lesson/{match[1] or ''}".rstrip("/"): [name] for name in names if (match := _LESSON.fullmatch(name))}


def choose(found: Candidates, numbers: Callable[[str], Floats], builder: TraceBuilder, file: str) -> dict[str, str]:
    """One name for each role. Columns with the same values are one, and an empty one gives way."""
    taken = {role: names[0] for role, names in found.items()}
    for role in (role for role in (VALIDATION_LOSS, *SERIES) if len(found.get(role, ())) > 1):
        filled = [name for name in found[role] if np.isfinite(numbers(name)).sum() > 1]
        first, *others = filled or found[role]
        rivals = [name for name in others if not np.array_equal(numbers(name), numbers(first), equal_nan=True)]
        if role == "loss":
            rivals = [name for name in rivals if name != taken.get(VALIDATION_LOSS)]
        taken[role] = first
        if role == "learning_rate":
            taken |= _other_groups(rivals, numbers)
        if rivals:
            _tell_rivals(role, first, rivals, builder, file)
    return taken


def _other_groups(names: Sequence[str], numbers: Callable[[str], Floats]) -> dict[str, str]:
    """A role for each rate that differs from those before it."""
    distinct: list[str] = []
    for name in names:
        if not any(np.array_equal(numbers(name), numbers(other), equal_nan=True) for other in distinct):
            distinct.append(name)
    return {GROUP + name.removeprefix(GROUP): name for name in distinct}


def _tell_rivals(role: str, first: str, rivals: Sequence[str], builder: TraceBuilder, file: str) -> None:
    noun = builder.options.noun_of(role).one
    if role == "reward":
        what = f"Several columns could be the {noun}: {listed([first, *rivals])}."
        raise Ambiguous(file, what, Hint("Choose one with ", Option("reward"), "."), "reward", [first, *rivals])
    # RLlib's names are long paths, and must show whose rate each is.
    what = f"The {noun} is taken from {quoted(first, _NAME_WIDTH)}, not from {listed(rivals, 4, _NAME_WIDTH)}."
    builder.note("column-chosen", what)


def note_no_clock(name: str, builder: TraceBuilder) -> None:
    builder.note("steps-constant", f"{quoted(name)} never changes, so it is not taken as the steps.")
