"""What building, loading and training a model do, and the events that they leave."""

import ast
import re
from dataclasses import replace
from functools import partial

from schedlab.core.errors import close_match, quoted
from schedlab.frameworks.sb3.run import PROGRESS
from schedlab.frameworks.sb3.script import envs
from schedlab.frameworks.sb3.script.arguments import by_name, settings_of, site_of
from schedlab.frameworks.sb3.script.events import (
    FIGURES,
    Built,
    LearnCalled,
    Learns,
    Loaded,
    SetUp,
)
from schedlab.frameworks.sb3.settings import ALGORITHMS, Algorithm
from schedlab.pyreader.errors import Refusal
from schedlab.pyreader.packages import Call, Native, Natives, ScriptReader, emitters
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

TOTAL = "total_timesteps"
SLOTS = {LEARNING_RATE: "lr_schedule", EPSILON: "exploration_schedule", "delta_std": "delta_std_schedule"}
"""Where a model keeps a schedule, if not under its own name."""
_LEARN = (TOTAL, "callback", "log_interval", "tb_log_name", "reset_num_timesteps")
_IS_FUNCTION = re.compile(r"sched|linear|decay|cos|anneal|warm|_fn$|func", re.IGNORECASE)
_SAVED = "saved"


def algorithm_of(reader: ScriptReader, model: Value) -> Algorithm | None:
    cls = model.cls if isinstance(model, Instance) else model
    name = text_of(reader.inherited(cls, "_algorithm")) if isinstance(cls, Class) else None
    return ALGORITHMS.get(name or "")


def _base_method(reader: ScriptReader, name: str) -> Value:
    return reader.attribute(reader.from_outside("stable_baselines3.BaseAlgorithm"), name)


def _fill(reader: ScriptReader, model: Instance, settings: dict[str, Value]) -> None:
    model.watched = False
    for key, value in settings.items():
        reader.put(model, key, value)
    reader.call(_base_method(reader, "_setup_model"), model)
    model.watched = True


def _construct(call: Call) -> Value:
    reader = call.reader
    model = call.get(0)
    if isinstance(model, Instance) and algorithm_of(reader, model):
        call = replace(call, args=call.args[1:])
    elif call.frame and call.frame.method_of:  # super().__init__(…)
        model = call.frame.method_of[1]
    algorithm = algorithm_of(reader, model)
    if algorithm is None or not isinstance(model, Instance):
        raise Refusal(reader.place, "This algorithm is the script's own, and schedlab cannot tell when it updates.")
    call = by_name(call, algorithm.parameters)
    for wrong in sorted(call.keywords.keys() - {*algorithm.parameters, "create_eval_env"})[:1]:
        what = f"Python raises TypeError: {algorithm.name} has no argument {quoted(wrong)}."
        raise Refusal(reader.place, f"{what} {close_match(wrong, algorithm.parameters)}".strip())
    env = call.get(0, "env")
    state = {"env": env, "n_envs": envs.count_of(reader, env), "num_timesteps": ZERO}
    reader.emit(Built(model, site_of(call), envs.id_of(env)))
    _fill(reader, model, settings_of(call, algorithm.defaults) | state)
    return NONE


def _path(value: Value) -> Value:
    return Known(text.removesuffix(".zip")) if (text := text_of(value)) else value


def _save(call: Call) -> Value:
    reader = call.reader
    model = call.get(0)
    if isinstance(model, Instance):
        kept = reader.items([model, reader.get(model, "num_timesteps")])
        reader.remember((_SAVED, _path(call.get(1))), kept)
    return NONE


def _saved_here(reader: ScriptReader, path: Value) -> Instance | None:
    """The model that the script has saved there, if it has not trained since."""
    kept = reader.recall((_SAVED, _path(path)))
    model, steps = kept.slots.values() if isinstance(kept, Box) else (NONE, NONE)
    return model if isinstance(model, Instance) and reader.get(model, "num_timesteps") == steps else None


def _load(call: Call) -> Value:
    reader = call.reader
    (cls, path, env, *mappings) = call.args
    algorithm = algorithm_of(reader, cls)
    if algorithm is None or not isinstance(cls, Class):
        return reader.unknown("load()")
    given = {} if env == NONE else {"env": env, "n_envs": envs.count_of(reader, env)}
    for mapping in (each for each in mappings if each != NONE):
        is_told = isinstance(mapping, Dict) and Slot.REST not in mapping.slots
        keys = mapping.slots if isinstance(mapping, Dict) and is_told else algorithm.defaults
        given |= {key: reader.attribute(mapping, key) for key in algorithm.defaults if key in keys}
    if model := _saved_here(reader, path):
        _fill(reader, model, given)
        return model
    model = Instance(reader.context, cls)
    stored: dict[str, Value] = {"env": reader.unknown()}
    for key, usual in {**algorithm.defaults, "num_timesteps": 0, "n_envs": 1}.items():
        name = f"{_SAVED}.{key}"
        if key in (algorithm.pace, "learning_starts", "num_timesteps", "n_envs"):
            stored[key] = reader.setting(name, Known(usual), "placeholder")
        elif usual is None:
            stored[key] = reader.setting(name, NONE)
        else:
            stored[key] = value = reader.missing(name)
            if isinstance(value, Unknown):
                value.why = f"Line {reader.place.line} loads a model, whose schedules are in its file."
    reader.emit(Loaded(model))
    _fill(reader, model, stored | given)
    return model


def _value_of(call: Call) -> Value:
    """A number is its own schedule."""
    reader = call.reader

    def value(schedule: Value) -> Value:
        if isinstance(schedule, Unknown) and _IS_FUNCTION.search(name := schedule.made_by or schedule.path):
            return _untold(reader, f"The schedule comes from {quoted(name.lstrip('.'))}, and its code is not here.")
        if (text := text_of(schedule)) is not None:
            return _untold(reader, f"Stable-Baselines3 takes a number or a function, and raises on {quoted(text)}.")
        is_number = isinstance(schedule, Known | Unknown) or is_numeric(schedule)
        return schedule if is_number else reader.call(schedule, call.get(1))

    return reader.each(call.get(0), value)


def _untold(reader: ScriptReader, why: str) -> Value:
    made = reader.unknown(why=why)
    made.askable = False
    return unknown_from([made])


def _term(reader: ScriptReader, name: str, schedule: Value) -> Value:
    """A function's free names are looked up now, as at each update."""
    if is_numeric(schedule):
        what = f"Python raises TypeError: {SLOTS.get(name, name)} has been set to a number, and learn() calls it."
        raise Refusal(reader.place, f"{what} Give it a function.")
    term = schedule if schedule == NONE else reader.call_aside(schedule, PROGRESS)
    if term is None:
        return _untold(reader, f"The function for {name} changes something each time that it is called.")
    return term


def _schedules(reader: ScriptReader, model: Value) -> dict[str, Value]:
    algorithm = algorithm_of(reader, model)
    names = algorithm.schedules if algorithm else []
    return {name: reader.attribute(model, SLOTS.get(name, name)) for name in names}


def _learns(call: Call) -> Value:
    reader = call.reader
    (model, *figures) = call.args
    terms = {name: _term(reader, name, schedule) for name, schedule in _schedules(reader, model).items()}
    reader.emit(Learns(model, dict(zip(FIGURES, figures, strict=True)), terms))
    return NONE


def learn(model: Value, call: Call) -> Value:
    reader = call.reader
    call = by_name(call, _LEARN)
    if TOTAL not in call.keywords and call.further is None:
        raise Refusal(reader.place, f"Python raises TypeError: the argument '{TOTAL}' is missing from learn().")
    reader.emit(LearnCalled(model, site_of(call), call.get(0, "callback"), [*_schedules(reader, model).values()]))
    total = settings_of(call, {TOTAL: None})[TOTAL]
    left_out = reader.part_of(call.further, _LEARN[-1], f"[{_LEARN[-1]!r}]") if call.further else TRUE
    return reader.call(_base_method(reader, "_learn"), model, total, call.get(0, _LEARN[-1], left_out))


def _part(call: Call) -> Value:
    made = call.reader.unknown(f"model.{text_of(call.get(1))}")
    made.askable = made.nameless = False
    return made


def overridden(model: Instance) -> list[ast.FunctionDef]:
    """The methods that the script's own subclasses define."""
    classes = [cls for cls in model.cls.order if cls.frame.file] if model.cls else []
    return [line for cls in classes for line in cls.node.body if isinstance(line, ast.FunctionDef)]


NATIVES: Natives = {
    "reader.bound_learn": lambda call: Native("learn", partial(learn, call.get(0))),
    "reader.construct": _construct,
    "reader.count_envs": lambda call: envs.count_of(call.reader, call.get(0)),
    "reader.learns": _learns,
    "reader.load": _load,
    "reader.save": _save,
    **emitters(SetUp),
    "reader.unknown": _part,
    "reader.value_of": _value_of,
}
