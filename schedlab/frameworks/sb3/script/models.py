"""What building, loading and training a model do, and the events that they leave."""

import ast
import re
from dataclasses import replace
from functools import partial

from schedlab.core.errors import quoted, suggestion
from schedlab.frameworks.sb3.run import PROGRESS
from schedlab.frameworks.sb3.script import envs
from schedlab.frameworks.sb3.script.arguments import by_name, settings_of, site_of
from schedlab.frameworks.sb3.settings import ALGORITHMS, Algorithm
from schedlab.pyreader.errors import Refusal
from schedlab.pyreader.interpreter import objects
from schedlab.pyreader.interpreter.machine import Call, Machine, Native
from schedlab.pyreader.stubs.builtins import Natives
from schedlab.pyreader.terms import unknown_from
from schedlab.pyreader.values import (
    NONE,
    TRUE,
    ZERO,
    Box,
    Class,
    Dict,
    Instance,
    Known,
    Slot,
    Unknown,
    Value,
    is_numeric,
    text_of,
)
from schedlab.schedules.roles import EPSILON, LEARNING_RATE

BUILT = "built"
"""Its values are the constructor's `Site` and the environment's id."""
LOADED, SET_UP = "loaded", "set up"
CALLED = "called"
"""Stands before each event of the next kind. Its values are the `Site` of `learn()`, the callback and the schedules."""
LEARNS = "learns"
"""Its values are the `FIGURES`, and then the term of each of the algorithm's schedules."""
FIGURES = ("start", "total", "horizon", "rollout", "learning_starts", "n_envs")
TOTAL = "total_timesteps"
SLOTS = {LEARNING_RATE: "lr_schedule", EPSILON: "exploration_schedule", "delta_std": "delta_std_schedule"}
"""Where a model keeps a schedule, if not under its own name."""
_LEARN = (TOTAL, "callback", "log_interval", "tb_log_name", "reset_num_timesteps")
_IS_FUNCTION = re.compile(r"sched|linear|decay|cos|anneal|warm|_fn$|func", re.IGNORECASE)
_SAVED = "saved"


def algorithm_of(machine: Machine, model: Value) -> Algorithm | None:
    cls = model.cls if isinstance(model, Instance) else model
    name = text_of(objects.inherited(machine, cls.order, "_algorithm")) if isinstance(cls, Class) else None
    return ALGORITHMS.get(name or "")


def _base_method(machine: Machine, name: str) -> Value:
    return objects.attribute(machine, machine.from_outside("stable_baselines3.BaseAlgorithm"), name)


def _fill(machine: Machine, model: Instance, settings: dict[str, Value]) -> None:
    model.watched = False
    for key, value in settings.items():
        machine.put(model, key, value)
    machine.call(_base_method(machine, "_setup_model"), model)
    model.watched = True


def _construct(call: Call) -> Value:
    machine, model = call.machine, call.get(0)
    if isinstance(model, Instance) and algorithm_of(machine, model):
        call = replace(call, args=call.args[1:])
    elif call.frame and call.frame.method_of:  # super().__init__(…)
        model = call.frame.method_of[1]
    algorithm = algorithm_of(machine, model)
    if algorithm is None or not isinstance(model, Instance):
        raise Refusal(machine.place, "This algorithm is the script's own, and schedlab cannot tell when it updates.")
    call = by_name(call, algorithm.parameters)
    for wrong in sorted(call.keywords.keys() - {*algorithm.parameters, "create_eval_env"})[:1]:
        hint = suggestion(wrong, algorithm.parameters)
        what = f"Python raises TypeError: {algorithm.name} has no argument {quoted(wrong)}."
        raise Refusal(machine.place, what if hint.startswith("Choose") else f"{what} {hint}")
    env = call.get(0, "env")
    state = {"env": env, "n_envs": envs.count_of(machine, env), "num_timesteps": ZERO}
    machine.event(BUILT, model, site_of(call), envs.id_of(env))
    _fill(machine, model, settings_of(call, algorithm.defaults) | state)
    return NONE


def _path(value: Value) -> Value:
    return Known(text.removesuffix(".zip")) if (text := text_of(value)) else value


def _save(call: Call) -> Value:
    machine, model = call.machine, call.get(0)
    if isinstance(model, Instance):
        kept = machine.items([model, machine.get(model, "num_timesteps")])
        machine.set(machine.state, (_SAVED, _path(call.get(1))), kept)
    return NONE


def _saved_here(machine: Machine, path: Value) -> Instance | None:
    """The model that the script has saved there, if it has not trained since."""
    kept = machine.get(machine.state, (_SAVED, _path(path)))
    model, steps = kept.slots.values() if isinstance(kept, Box) else (NONE, NONE)
    return model if isinstance(model, Instance) and machine.get(model, "num_timesteps") == steps else None


def _load(call: Call) -> Value:
    machine, (cls, path, env, *mappings) = call.machine, call.args
    algorithm = algorithm_of(machine, cls)
    if algorithm is None or not isinstance(cls, Class):
        return machine.unknown("load()")
    given = {} if env == NONE else {"env": env, "n_envs": envs.count_of(machine, env)}
    for mapping in (each for each in mappings if each != NONE):
        is_told = isinstance(mapping, Dict) and Slot.REST not in mapping.slots
        keys = mapping.slots if isinstance(mapping, Dict) and is_told else algorithm.defaults
        given |= {key: objects.attribute(machine, mapping, key) for key in algorithm.defaults if key in keys}
    if model := _saved_here(machine, path):
        _fill(machine, model, given)
        return model
    model = Instance(machine.context, cls)
    stored: dict[str, Value] = {"env": machine.unknown()}
    for key, usual in {**algorithm.defaults, "num_timesteps": 0, "n_envs": 1}.items():
        name = f"{_SAVED}.{key}"
        if key in (algorithm.pace, "learning_starts", "num_timesteps", "n_envs"):
            stored[key] = machine.setting(name, Known(usual), "placeholder")
        elif usual is None:
            stored[key] = machine.setting(name, NONE)
        else:
            stored[key] = value = machine.missing(name)
            if isinstance(value, Unknown):
                value.why = f"Line {machine.place.line} loads a model, whose schedules are in its file."
    machine.event(LOADED, model)
    _fill(machine, model, stored | given)
    return model


def _value_of(call: Call) -> Value:
    """A number is its own schedule."""
    machine = call.machine

    def value(schedule: Value) -> Value:
        if isinstance(schedule, Unknown) and _IS_FUNCTION.search(name := schedule.made_by or schedule.path):
            return _untold(machine, f"The schedule comes from {quoted(name.lstrip('.'))}, and its code is not here.")
        if (text := text_of(schedule)) is not None:
            return _untold(machine, f"Stable-Baselines3 takes a number or a function, and raises on {quoted(text)}.")
        is_number = isinstance(schedule, Known | Unknown) or is_numeric(schedule)
        return schedule if is_number else machine.call(schedule, call.get(1))

    return machine.each(call.get(0), value)


def _untold(machine: Machine, why: str) -> Value:
    made = machine.unknown(why=why)
    made.askable = False
    return unknown_from([made])


def _term(machine: Machine, name: str, schedule: Value) -> Value:
    """A function's free names are looked up now, as at each update."""
    if is_numeric(schedule):
        what = f"Python raises TypeError: {SLOTS.get(name, name)} has been set to a number, and learn() calls it."
        raise Refusal(machine.place, f"{what} Give it a function.")
    start, first = machine.checkpoint(), Box(machine.context).serial
    term = schedule if schedule == NONE else machine.call(schedule, PROGRESS)
    keeps_state = any(box.serial < first and box is not machine.state for box, _, _ in machine.journal[start.journal :])
    machine.roll_back(start)
    if keeps_state:
        return _untold(machine, f"The function for {name} changes something each time that it is called.")
    return term


def _schedules(machine: Machine, model: Value) -> dict[str, Value]:
    algorithm = algorithm_of(machine, model)
    names = algorithm.schedules if algorithm else []
    return {name: objects.attribute(machine, model, SLOTS.get(name, name)) for name in names}


def _learns(call: Call) -> Value:
    machine, (model, *figures) = call.machine, call.args
    terms = [_term(machine, name, schedule) for name, schedule in _schedules(machine, model).items()]
    machine.event(LEARNS, model, *figures, *terms)
    return NONE


def learn(model: Value, call: Call) -> Value:
    machine, call = call.machine, by_name(call, _LEARN)
    if TOTAL not in call.keywords and call.further is None:
        raise Refusal(machine.place, f"Python raises TypeError: the argument '{TOTAL}' is missing from learn().")
    machine.note(CALLED, model, site_of(call), call.get(0, "callback"), *_schedules(machine, model).values())
    total = settings_of(call, {TOTAL: None})[TOTAL]
    left_out = objects.part_of(machine, call.further, _LEARN[-1], f"[{_LEARN[-1]!r}]") if call.further else TRUE
    return machine.call(_base_method(machine, "_learn"), model, total, call.get(0, _LEARN[-1], left_out))


def _set_up(call: Call) -> Value:
    call.machine.note(SET_UP, call.get(0))
    return NONE


def _part(call: Call) -> Value:
    made = call.machine.unknown(f"model.{text_of(call.get(1))}")
    made.askable = made.nameless = False
    return made


def overridden(model: Instance) -> list[ast.FunctionDef]:
    """The methods that the script's own subclasses define."""
    classes = [cls for cls in model.cls.order if cls.frame.file] if model.cls else []
    return [line for cls in classes for line in cls.node.body if isinstance(line, ast.FunctionDef)]


NATIVES: Natives = {
    "reader.bound_learn": lambda call: Native("learn", partial(learn, call.get(0))),
    "reader.construct": _construct,
    "reader.count_envs": lambda call: envs.count_of(call.machine, call.get(0)),
    "reader.learns": _learns,
    "reader.load": _load,
    "reader.save": _save,
    "reader.set_up": _set_up,
    "reader.unknown": _part,
    "reader.value_of": _value_of,
}
