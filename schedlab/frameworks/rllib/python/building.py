"""How a script builds a config: its constructor, its methods and its copies."""

import ast
from functools import partial

from schedlab.core.errors import quoted
from schedlab.frameworks.rllib.keys import known_keys
from schedlab.frameworks.rllib.python.mappings import snapshot, stated
from schedlab.frameworks.rllib.python.methods import KEYS, POSITIONAL, REMOVED, SETTERS
from schedlab.frameworks.rllib.python.values import (
    CONFIG,
    FOUND,
    ONLY_AT_RUN_TIME,
    UNDECIDED,
    Algorithm,
    AlgorithmClass,
    Config,
    Default,
)
from schedlab.frameworks.rllib.settings import ALGORITHMS, BATCH_KEYS
from schedlab.pyreader.interpreter.containers import entry
from schedlab.pyreader.interpreter.machine import Call, Machine, Native
from schedlab.pyreader.interpreter.objects import or_else
from schedlab.pyreader.stubs.builtins import mapping
from schedlab.pyreader.values import NONE, Box, Dict, Key, Slot, Unknown, Value, text_of
from schedlab.sources.spans import Place

TELLING = ("training", "api_stack", "env_runners", "experimental", "learners", "multi_agent", "rollouts")
"""Methods that show an object from outside the script to be an RLlib config."""
_MERGED = ("exploration_config", "optimization", "multiagent", "model", "env_config", "replay_buffer_config")
"""Mappings that every config has, and that a setter updates."""
_DRAWN = (
    *("lr", "lr_schedule", "actor_lr", "critic_lr", "alpha_lr"),
    *("entropy_coeff", "entropy_coeff_schedule", "clip_param", "epsilon", *BATCH_KEYS),
)
"""A script may test whether a config has one of these before it sets it."""
_OTHER_METHODS = (
    "update_from_dict",
    "update",
    "from_dict",
    "copy",
    "to_dict",
    "overrides",
    "build",
    "build_algo",
    "get",
)
_OF_MAPPING = ("items", "keys", "values", "setdefault", "pop", "clear")


def untold(machine: Machine, why: str = ONLY_AT_RUN_TIME) -> Unknown:
    """A value that has no name to be given by."""
    made = machine.unknown(why=why)
    made.askable = False
    return made


def new_config(machine: Machine, algorithm: Value) -> Config:
    machine.spend(100)
    config = Config(machine.context, algorithm, machine.place)
    config.slots = {key: Dict(machine.context) for key in _MERGED}
    own = known_keys(text_of(algorithm) if text_of(algorithm) in ALGORITHMS else None)
    config.slots |= {key: Default(key, machine.place) for key in _DRAWN if key in own}
    machine.note(FOUND, NONE)
    machine.note(CONFIG, config)
    return config


def copied(machine: Machine, config: Config) -> Config:
    made = new_config(machine, config.algorithm)
    made.slots |= {key: snapshot(machine, value) for key, value in stated(machine, config).items()}
    made.places, made.calls, made.handed_to = dict(config.places), dict(config.calls), dict(config.handed_to)
    machine.spend(len(made.calls))
    config.is_copied = True
    return made


def put(machine: Machine, config: Config, key: Key, value: Value, place: Place) -> None:
    if key in _MERGED and isinstance(value, Dict) and isinstance(old := machine.get(config, key), Dict):
        merged = Dict(machine.context)
        merged.slots = stated(machine, old) | stated(machine, value)
        value = merged
    machine.put(config, key, value)
    config.places[key] = place if place.file else machine.place


def update(machine: Machine, config: Config, settings: Value) -> Config:
    def take(source: Value) -> None:
        if isinstance(source, Dict):
            for key, value in stated(machine, source).items():
                put(machine, config, key, value, source.places.get(key, machine.place))
        elif source != NONE:
            rest = source if isinstance(source, Unknown) else untold(machine, "These settings are not a mapping.")
            machine.put(config, Slot.REST, rest)

    machine.each(settings, take)
    return config


def build(machine: Machine, algorithm: Value, settings: Value) -> Algorithm:
    """An algorithm on a config, or on a mapping of settings."""
    settings = adopted(machine, settings) or settings
    if isinstance(settings, Dict):
        _note_choice(machine, settings)
    if not isinstance(settings, Config):
        settings = update(machine, new_config(machine, algorithm), settings)
    # RLlib takes a copy, so later changes belong to the next run.
    config = copied(machine, settings)
    config.algorithm = algorithm if config.algorithm == NONE else config.algorithm
    config.is_trained = True
    return Algorithm(machine.context, config)


def note_undecided(machine: Machine, cause: Value) -> None:
    machine.note(FOUND, NONE)
    machine.note(UNDECIDED, NONE, cause)


def _note_choice(machine: Machine, config: Dict) -> None:
    """Code that comes under the tests of a config's making a second time has picked it from several."""
    made_under = config.birth.path
    again = [each for each in machine.context.path if each in made_under and all(each is not own for own in made_under)]
    if again:
        machine.note(UNDECIDED, config, *(test for test, _ in again))


def attribute(machine: Machine, config: Config, name: str) -> Value | None:
    if name in SETTERS or name in REMOVED or name in _OTHER_METHODS:
        return Native(name, partial(call_method, config, name))
    if name == "algo_class":
        return AlgorithmClass(config.algorithm)
    return None if name in _OF_MAPPING else or_else(machine.get(config, name), untold(machine))


def call_method(config: Config, name: str, call: Call) -> Value:
    machine = call.machine
    _note_choice(machine, config)
    match name:
        case "update_from_dict" | "update":
            for settings in call.args or [call.keywords.get("config_dict") or mapping(call)]:
                update(machine, config, settings)
            return config
        case "from_dict":
            config.is_copied = True
            return update(machine, new_config(machine, config.algorithm), call.get(0, "config_dict"))
        case "copy" | "to_dict":
            return copied(machine, config)
        case "overrides":
            return mapping(call)
        case "build" | "build_algo":
            return build(machine, NONE, config)
        case "get":
            return or_else(entry(machine, config, call.get(0)), untold(machine))
    return _set(config, name, call)


def _set(config: Config, method: str, call: Call) -> Config:
    machine, start = call.machine, call.machine.place
    if call.node and call.frame and call.frame.file and isinstance(call.node.func, ast.Attribute):
        start = Place(call.frame.file, call.node.func.end_lineno or start.line)
    config.calls[method, None, start] = None
    for name, value in (dict(zip(POSITIONAL.get(method, ()), call.args, strict=False)) | call.keywords).items():
        place = own if (own := call.places.get(name)) and own.file else start
        config.calls[method, name, place] = None
        # Such as `on_train_result=`, which the config holds as `callbacks_on_train_result`.
        key = f"callbacks_{name}" if method == "callbacks" and name.startswith("on_") else KEYS.get(name, name)
        put(machine, config, key, value, place)
    if call.further is not None:
        put(machine, config, Slot.REST, call.further, start)
    return config


def adopted(machine: Machine, owner: Value) -> Config | None:
    """The config that an object from outside the script, or of a class of its own, has been taken for."""
    found = machine.get(machine.state, (CONFIG, owner)) if isinstance(owner, Box) else None
    return found if isinstance(found, Config) else None


def outside_config(call: Call, owner: Box, method: str) -> Config | None:
    """The config of a call such as `config.training(lr=…)`, where RLlib's constructor was not seen to make it."""
    machine = call.machine
    if known := adopted(machine, owner):
        return known if method in SETTERS or method in REMOVED or method in _OTHER_METHODS else None
    if method not in TELLING or not call.keywords.keys() & known_keys(None):
        return None
    if isinstance(owner, Unknown) and (owner.why == ONLY_AT_RUN_TIME or owner.lost_in is not None):
        note_undecided(machine, owner)
        return None
    config = new_config(machine, NONE)
    machine.set(machine.state, (CONFIG, owner), config)
    # The script may go on writing to the owner's attributes and items.
    owner.slots |= {key: Dict(owner.birth) for key in _MERGED if key not in owner.slots}
    config.slots, config.birth = owner.slots, owner.birth
    if isinstance(owner, Unknown):
        owner.stands_for = config
        name = owner.name.rpartition(".")[2] if owner.path else owner.name
        machine.set(config, Slot.REST, untold(machine, f"{quoted(name)} is made outside the script."))
    elif isinstance(inherited := owner.slots.get(Slot.REST), Unknown):
        inherited.askable, inherited.why = False, "Its class is the script's own."
    return config
