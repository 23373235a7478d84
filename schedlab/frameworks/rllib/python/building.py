"""How a script builds a config: its constructor, its methods and its copies."""

import ast
from functools import partial

from schedlab.core.errors import quoted
from schedlab.frameworks.rllib.keys import known_keys
from schedlab.frameworks.rllib.python.events import ConfigMade, Undecided
from schedlab.frameworks.rllib.python.mappings import snapshot, stated
from schedlab.frameworks.rllib.python.methods import KEYS, POSITIONAL, REMOVED, SETTERS
from schedlab.frameworks.rllib.python.values import ONLY_AT_RUN_TIME, Algorithm, AlgorithmClass, Config, Default
from schedlab.frameworks.rllib.settings import ALGORITHMS, BATCH_KEYS
from schedlab.pyreader.packages import Call, Native, ScriptReader
from schedlab.pyreader.terms import or_else
from schedlab.pyreader.values import NONE, Box, Dict, Key, Reason, Slot, Unknown, Value, text_of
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


def untold(reader: ScriptReader, why: str | None = None) -> Unknown:
    """A value that has no name to be given by."""
    made = reader.unknown(why=why or ONLY_AT_RUN_TIME)
    made.reason = Reason.OTHER if why else Reason.RUN_TIME
    made.askable = False
    return made


def new_config(reader: ScriptReader, algorithm: Value) -> Config:
    reader.spend(100)
    config = Config(reader.context, algorithm, reader.place)
    config.slots = {key: Dict(reader.context) for key in _MERGED}
    own = known_keys(text_of(algorithm) if text_of(algorithm) in ALGORITHMS else None)
    config.slots |= {key: Default(key, reader.place) for key in _DRAWN if key in own}
    reader.emit(ConfigMade(config))
    return config


def copied(reader: ScriptReader, config: Config) -> Config:
    made = new_config(reader, config.algorithm)
    made.slots |= {key: snapshot(reader, value) for key, value in stated(reader, config).items()}
    made.places = dict(config.places)
    made.calls = dict(config.calls)
    made.handed_to = dict(config.handed_to)
    reader.spend(len(made.calls))
    config.is_copied = True
    return made


def put(reader: ScriptReader, config: Config, key: Key, value: Value, place: Place) -> None:
    if key in _MERGED and isinstance(value, Dict) and isinstance(old := reader.get(config, key), Dict):
        merged = Dict(reader.context)
        merged.slots = stated(reader, old) | stated(reader, value)
        value = merged
    reader.put(config, key, value)
    config.places[key] = place if place.file else reader.place


def update(reader: ScriptReader, config: Config, settings: Value) -> Config:
    def take(source: Value) -> None:
        if isinstance(source, Dict):
            for key, value in stated(reader, source).items():
                put(reader, config, key, value, source.places.get(key, reader.place))
        elif source != NONE:
            rest = source if isinstance(source, Unknown) else untold(reader, "These settings are not a mapping.")
            reader.put(config, Slot.REST, rest)

    reader.each(settings, take)
    return config


def build(reader: ScriptReader, algorithm: Value, settings: Value) -> Algorithm:
    """An algorithm on a config, or on a mapping of settings."""
    settings = adopted(reader, settings) or settings
    if isinstance(settings, Dict):
        _note_choice(reader, settings)
    if not isinstance(settings, Config):
        settings = update(reader, new_config(reader, algorithm), settings)
    # RLlib takes a copy, so later changes belong to the next run.
    config = copied(reader, settings)
    config.algorithm = algorithm if config.algorithm == NONE else config.algorithm
    config.is_trained = True
    return Algorithm(reader.context, config)


def note_undecided(reader: ScriptReader, cause: Value) -> None:
    reader.emit(Undecided(NONE, [cause]))


def _note_choice(reader: ScriptReader, config: Dict) -> None:
    """Code that comes under the tests of a config's making a second time has picked it from several."""
    made_under = config.birth.path
    again = [each for each in reader.context.path if each in made_under and all(each is not own for own in made_under)]
    if again:
        reader.emit(Undecided(config, [test for test, _ in again]))


def attribute(reader: ScriptReader, config: Config, name: str) -> Value | None:
    if name in SETTERS or name in REMOVED or name in _OTHER_METHODS:
        return Native(name, partial(call_method, config, name))
    if name == "algo_class":
        return AlgorithmClass(config.algorithm)
    return None if name in _OF_MAPPING else or_else(reader.get(config, name), untold(reader))


def call_method(config: Config, name: str, call: Call) -> Value:
    reader = call.reader
    _note_choice(reader, config)
    match name:
        case "update_from_dict" | "update":
            for settings in call.args or [call.keywords.get("config_dict") or reader.builtin("dict", call)]:
                update(reader, config, settings)
            return config
        case "from_dict":
            config.is_copied = True
            return update(reader, new_config(reader, config.algorithm), call.get(0, "config_dict"))
        case "copy" | "to_dict":
            return copied(reader, config)
        case "overrides":
            return reader.builtin("dict", call)
        case "build" | "build_algo":
            return build(reader, NONE, config)
        case "get":
            return or_else(reader.value_at(config, call.get(0)), untold(reader))
    return _set(config, name, call)


def _set(config: Config, method: str, call: Call) -> Config:
    reader = call.reader
    start = call.reader.place
    if call.node and call.frame and call.frame.file and isinstance(call.node.func, ast.Attribute):
        start = Place(call.frame.file, call.node.func.end_lineno or start.line)
    config.calls[method, None, start] = None
    for name, value in (dict(zip(POSITIONAL.get(method, ()), call.args, strict=False)) | call.keywords).items():
        place = own if (own := call.places.get(name)) and own.file else start
        config.calls[method, name, place] = None
        # Such as `on_train_result=`, which the config holds as `callbacks_on_train_result`.
        key = f"callbacks_{name}" if method == "callbacks" and name.startswith("on_") else KEYS.get(name, name)
        put(reader, config, key, value, place)
    if call.further is not None:
        put(reader, config, Slot.REST, call.further, start)
    return config


def adopted(reader: ScriptReader, owner: Value) -> Config | None:
    """The config that an object from outside the script, or of a class of its own, has been taken for."""
    found = reader.recall((Config, owner)) if isinstance(owner, Box) else None
    return found if isinstance(found, Config) else None


def outside_config(call: Call, owner: Box, method: str) -> Config | None:
    """The config of a call such as `config.training(lr=…)`, where RLlib's constructor was not seen to make it."""
    reader = call.reader
    if known := adopted(reader, owner):
        return known if method in SETTERS or method in REMOVED or method in _OTHER_METHODS else None
    if method not in TELLING or not call.keywords.keys() & known_keys(None):
        return None
    if isinstance(owner, Unknown) and (owner.reason is Reason.RUN_TIME or owner.lost_in is not None):
        note_undecided(reader, owner)
        return None
    config = new_config(reader, NONE)
    reader.remember((Config, owner), config)
    # The script may go on writing to the owner's attributes and items.
    owner.slots |= {key: Dict(owner.birth) for key in _MERGED if key not in owner.slots}
    config.slots = owner.slots
    config.birth = owner.birth
    if isinstance(owner, Unknown):
        owner.stands_for = config
        name = owner.name.rpartition(".")[2] if owner.path else owner.name
        reader.set(config, Slot.REST, untold(reader, f"{quoted(name)} is made outside the script."))
    elif isinstance(inherited := owner.slots.get(Slot.REST), Unknown):
        inherited.askable = False
        inherited.why = "Its class is the script's own."
        inherited.reason = Reason.OTHER
    return config
