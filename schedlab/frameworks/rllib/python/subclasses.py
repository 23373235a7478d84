"""What a class of the script's own inherits from a config or an algorithm."""

from dataclasses import replace

from schedlab.frameworks.rllib.python import algorithms, building, training
from schedlab.frameworks.rllib.python.values import Algorithm
from schedlab.pyreader.packages import Call
from schedlab.pyreader.syntax import last_name
from schedlab.pyreader.values import NONE, Instance, Unknown, Value

_BUILT = "built"


def inherited_call(call: Call, function: Unknown) -> Value | None:
    """None for any other call."""
    owner, _, name = function.name.rpartition(".")
    if function.heir and owner == "self":
        return _method(call, function.heir, name)
    found = algorithms.class_named(function.path)
    if found is None:
        return None
    algorithm, kind, method = found
    if method is not None:
        instance = call.get(0)
        return _method(replace(call, args=call.args[1:]), instance, method) if isinstance(instance, Instance) else None
    reader = call.reader
    called = last_name(call.node.func) if call.node else "__init__"
    heirs = [
        instance
        for cls, instance in reader.latest_instances().items()
        if function in cls.outside_bases and called in ("__init__", cls.name)
    ]
    if heirs and kind != "Config" and (call.args or "config" in call.keywords):
        newest = max(heirs, key=lambda instance: instance.serial)
        reader.remember((_BUILT, newest), algorithms.construct(call, algorithm))
    return NONE if heirs else None


def _method(call: Call, instance: Instance, name: str) -> Value | None:
    built = call.reader.recall((_BUILT, instance))
    if isinstance(built, Algorithm):
        return training.train(built, call) if name == "train" else None
    config = building.outside_config(call, instance, name)
    if config is None:
        return None
    result = building.call_method(config, name, call)
    # The class may have its own version of the next method in a chain.
    return instance if result is config else result
