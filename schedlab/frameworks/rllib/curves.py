"""The curve that each slot of a run follows, and the keys that make it follow another."""

from typing import Any

from schedlab.core import limits
from schedlab.core.errors import InputError, quoted
from schedlab.frameworks.rllib.experiment import Path
from schedlab.frameworks.rllib.keys import FIRST_EPSILON
from schedlab.frameworks.rllib.settings import Settings, Slot
from schedlab.frameworks.written_knots import scaled
from schedlab.schedules.fitting.line import Knot, Line, tidy

_EXPLORATION = "exploration_config"
_GREEDY = {"initial_epsilon": 1.0, "final_epsilon": 0.02, "warmup_timesteps": 0, "epsilon_timesteps": 10_000}
"""The defaults of the old stack's epsilon."""
_PIECEWISE = "ray.rllib.utils.schedules.piecewise_schedule.PiecewiseSchedule"


def written_knots(settings: Settings, keys: Path) -> list[Knot]:
    """The pairs at `keys` in the file's order. A number may be spelt as text."""
    knots = []
    if len(settings.get(*keys)) > limits.READ_KNOTS:
        what = f"It has more than the limit of {limits.READ_KNOTS:,} knots."
        raise InputError(settings.experiment.source.place(settings.path(*keys)), what, "Thin them out.")
    for index, pair in enumerate(settings.get(*keys)):
        pair = settings.get(*keys, index) if isinstance(pair, dict) else pair
        if isinstance(pair, list) and len(pair) == 2 and None not in pair:
            step = settings.number(*keys, index, 0, default=-1)
            knots.append((int(min(max(step, 0), limits.STEPS)), settings.number(*keys, index, 1)))
    return knots


def keys_of(settings: Settings, slot: Slot) -> list[Path]:
    """Where a slot's value may stand. The first that is set counts."""
    keys: list[Path] = [slot.keys]
    if slot.keys[0] in ("lr", "entropy_coeff"):
        keys.insert(0, (f"{slot.keys[0]}_schedule",))
    if settings.algorithm == "SAC" and not settings.old_stack:
        keys.append(("lr",))
    return keys


def _stated_keys(settings: Settings, slot: Slot) -> Path | None:
    return next((keys for keys in keys_of(settings, slot) if settings.get(*keys) not in (None, [])), None)


def written_at(settings: Settings, slot: Slot) -> Path:
    """The place in the file of the value that counts, or else where it would stand."""
    return settings.path(*(_stated_keys(settings, slot) or slot.keys))


def is_unread(settings: Settings, slot: Slot) -> bool:
    """Whether the value that counts is one which a script does not tell."""
    for key, *_ in keys_of(settings, slot):
        if settings.is_stated_unread(key):
            return True
        if settings.get(key) is not None:
            return False
    return settings.is_unread(slot.keys[0])


def line_of(settings: Settings, slot: Slot) -> Line | None:
    """What the trainer follows. Keys and knots that it refuses are read as they were meant."""
    if is_unread(settings, slot):
        return None
    if slot.keys == (_EXPLORATION,):
        return _old_epsilon(settings)
    keys = _stated_keys(settings, slot)
    if keys is None:
        if isinstance(slot.default, list):
            return Line(tuple(map(tuple, slot.default)))
        return None if slot.default is None else Line.flat(slot.default)
    if isinstance(settings.get(*keys), list):
        return _line(settings, keys)
    if keys == ("entropy_coeff_schedule",):
        start = settings.number("entropy_coeff", default=0 if settings.algorithm == "PPO" else 0.01)
        return Line(((0, start), (_steps(settings.number(*keys)), 0.0)))
    return Line.flat(settings.number(*keys))


def _steps(count: float) -> int:
    return int(min(max(count, 0), limits.STEPS))


def _line(settings: Settings, keys: Path) -> Line:
    knots = sorted(written_knots(settings, keys), key=lambda knot: knot[0])
    if not knots and len(flat := settings.get(*keys)) == 2 and not any(isinstance(item, list) for item in flat):
        return Line.flat(settings.number(*keys, 1))
    if not knots:
        what = f"{quoted(settings.get(*keys))} is not a list of [timestep, value] pairs."
        raise InputError(settings.experiment.source.place(settings.path(*keys)), what, "Write [[0, a], [1000, b]].")
    if knots[0][0] > 0:
        # Outside its knots the old stack takes the last value, even before the first.
        (start, first) = knots[0]
        (_, last) = knots[-1]
        knots = [(0, last), (start, last), *knots] if settings.old_stack else [(0, first), *knots]
    return Line(tuple(knots))


def _is_ancient(settings: Settings) -> bool:
    return any(key in settings.keys for key in FIRST_EPSILON)


def _old_epsilon(settings: Settings) -> Line | None:
    if settings.get("per_worker_exploration"):
        return None
    if _is_ancient(settings):
        steps = settings.number("schedule_max_timesteps", default=1e5) * settings.number(
            "exploration_fraction", default=0.1
        )
        return Line(((0, 1.0), (_steps(steps + 1e-6), settings.number("exploration_final_eps", default=0.02))))
    if settings.get(_EXPLORATION, "type") not in (None, "EpsilonGreedy"):
        return None
    if isinstance(settings.get(*(keys := (_EXPLORATION, "epsilon_schedule", "endpoints"))), list):
        return _line(settings, keys)
    start, end, wait, steps = (settings.number(_EXPLORATION, key, default=value) for key, value in _GREEDY.items())
    held = [(_steps(wait), start)] if wait > 0 else []
    return Line(((0, start), *held, (_steps(max(wait, 0) + max(steps, 0)), end)))


def scaled_entries(settings: Settings, slot: Slot, factor: float) -> dict[Path, Any] | None:
    """The file's own values, multiplied where they stand. None where that takes other keys than it has."""
    keys = _stated_keys(settings, slot)
    if slot.keys == (_EXPLORATION,):
        keys = (_EXPLORATION, "epsilon_schedule", "endpoints")
    elif keys not in (slot.keys, (slot.knots,)):
        return None
    if keys and isinstance(written := settings.get(*keys), list) and (knots := scaled(written, factor)):
        outside = (*keys[:-1], "outside_value")
        return {keys: knots} | ({outside: knots[-1][1]} if keys[:-1] and settings.get(*outside) else {})
    if keys == ("entropy_coeff_schedule",) and settings.get("entropy_coeff") is not None:
        return {("entropy_coeff",): tidy(settings.number("entropy_coeff") * factor)}
    return None


def entries(settings: Settings, slot: Slot, line: Line) -> dict[Path, Any]:
    """The values below `config` that give `line`, or the nearest that the keys allow."""
    if slot.keys == (_EXPLORATION,):
        return _old_epsilon_entries(settings, line)
    key = slot.keys[0]
    # The other stack's key, or SAC's `lr`, would be refused or would win.
    rivals = {"lr": ["lr_schedule"], "entropy_coeff": ["entropy_coeff_schedule"], "actor_lr": ["lr"]}.get(key, [])
    cleared: dict[Path, Any] = {(rival,): None for rival in rivals if settings.get(rival) is not None}
    if len(line.knots) == 1 or slot.knots is None:
        return cleared | {slot.keys: line.knots[0][1]}
    return cleared | {(slot.knots,): line.points()}


def _old_epsilon_entries(settings: Settings, line: Line) -> dict[Path, Any]:
    (_, start) = line.knots[0]
    (steps, end) = line.knots[-1]
    if _is_ancient(settings):
        whole = max(settings.number("schedule_max_timesteps", default=1e5), 1)
        return {("exploration_fraction",): tidy(max(steps, 1) / whole), ("exploration_final_eps",): end}
    wait = line.knots[1][0] if len(line.knots) == 3 and line.knots[1][1] == start else 0
    if len(line.knots) > (3 if wait else 2) or settings.get(_EXPLORATION, "epsilon_schedule"):
        schedule = {"type": _PIECEWISE, "endpoints": line.points(), "outside_value": end}
        return {(_EXPLORATION, "epsilon_schedule"): schedule}
    values = dict(zip(_GREEDY, (start, end, wait, steps - wait), strict=True))
    return {
        (_EXPLORATION, key): value
        for key, value in values.items()
        if value != settings.number(_EXPLORATION, key, default=_GREEDY[key])
    }
