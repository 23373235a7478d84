"""RLlib's algorithms: the names of their classes, and what a script does with one."""

import re
from functools import partial

from schedlab.frameworks.rllib.python import building, training
from schedlab.frameworks.rllib.python.values import Algorithm, AlgorithmClass, Running
from schedlab.frameworks.rllib.settings import ALGORITHMS
from schedlab.pyreader.packages import Call, Native, ScriptReader
from schedlab.pyreader.values import NONE, Class, Known, Slot, Unknown, Value

_CLASS = re.compile(r"(?P<module>.*?)\.?\b(?P<name>[A-Z]\w*?)(?P<kind>Config|Trainer|Agent)?(\.(?P<method>[a-z_]+))?")
_DEFAULTS = re.compile(r"\brllib\.\w+\.(\w+)\..*DEFAULT_CONFIG$")
_PARTS = ("Learner", "Policy", "Module", "Catalog", "Stub")
"""Classes that lie beside an algorithm's."""
_BY_NAME = ("get_trainable_cls", "get_algorithm_class", "get_trainer_class", "get_agent_class")


def class_named(path: str) -> tuple[Value, str | None, str | None] | None:
    """The algorithm, the kind of class and its method, of a name such as `PPOConfig.from_dict`."""
    found = _CLASS.fullmatch(path)
    if found is None or found["name"].endswith(_PARTS):
        return None
    name = found["name"].upper()
    module = found["module"]
    is_imported = module.startswith(("ray.rllib.algorithms", "ray.rllib.agents"))
    is_builtin = name in (*ALGORITHMS, "ALGORITHM") or name.lower() in module.replace("_", "").split(".")
    if (is_imported and is_builtin) or (name in ALGORITHMS and module in ("", name.lower())):
        return NONE if name == "ALGORITHM" else Known(name), found["kind"], found["method"]
    return None


def is_class(value: Value) -> bool:
    """Whether it is an algorithm's class, or its config's."""
    return isinstance(value, Unknown) and class_named(value.path) is not None


def algorithm_of(trainable: Value) -> Value:
    """Its name, as far as that can be told."""
    if isinstance(trainable, Unknown) and (found := class_named(trainable.path or trainable.name)):
        return found[0]
    if isinstance(trainable, Class):
        return NONE
    return trainable.algorithm if isinstance(trainable, AlgorithmClass) else trainable


def default_config(reader: ScriptReader, path: str) -> Value | None:
    """A copy of the `DEFAULT_CONFIG` of an early release."""
    found = _DEFAULTS.search(path)
    return building.new_config(reader, Known(found[1])) if found else None


def call_by_name(call: Call, path: str) -> Value | None:
    """None for a name that is not of an algorithm or its config."""
    reader = call.reader
    (owner, _, name) = path.rpartition(".")
    if name in _BY_NAME and call.args:
        return AlgorithmClass(call.get(0))
    if name == "copy":
        return default_config(reader, owner)
    match class_named(path):
        case algorithm, "Config", None if owner or not call.keywords:
            return building.new_config(
                reader, algorithm_of(call.get(0, "algo_class")) if algorithm == NONE else algorithm
            )
        case algorithm, "Config", "from_dict":
            return building.update(reader, building.new_config(reader, algorithm), call.get(0, "config_dict"))
        case _, "Config", "overrides":
            return reader.builtin("dict", call)
        case algorithm, _, "get_default_config":
            return building.new_config(reader, algorithm)
        case algorithm, None | "Trainer" | "Agent", None if owner and (call.args or "config" in call.keywords):
            return construct(call, algorithm)
    return None


def construct(call: Call, algorithm: Value) -> Value:
    settings = call.keywords.get("config", call.get(0))
    return call.reader.each(settings, partial(building.build, call.reader, algorithm))


def running(reader: ScriptReader) -> Running:
    made = Running(reader.context)
    made.slots[Slot.REST] = building.untold(reader)
    return made


def attribute(reader: ScriptReader, owner: Algorithm | AlgorithmClass, name: str) -> Value:
    algorithm = owner.config.algorithm if isinstance(owner, Algorithm) else owner.algorithm
    if name == "get_default_config":
        return Native(name, lambda call: building.new_config(reader, algorithm))
    if name == "_default_config":
        return building.new_config(reader, algorithm)
    if name == "train" and isinstance(owner, Algorithm):
        return Native(name, partial(training.train, owner))
    if name == "config":
        return running(reader)
    made = reader.unknown(f"algorithm.{name}")
    made.askable = False
    return made
