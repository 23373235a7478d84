"""Hydra's `instantiate`, which builds the object that a config names."""

from schedlab.pyreader.interpreter import modules, objects
from schedlab.pyreader.interpreter.machine import Call, Machine
from schedlab.pyreader.stubs.builtins import Natives
from schedlab.pyreader.values import NONE, TRUE, Dict, Frame, Partial, Value, keys_of, text_of

_DEEPEST = 6


def _target(machine: Machine, path: str, frame: Frame) -> Value:
    module, _, name = path.rpartition(".")
    return objects.attribute(machine, modules.find(machine, module, 0, frame), name)


def _built(call: Call, config: Value, depth: int) -> Value:
    machine = call.machine
    path = text_of(machine.get(config, "_target_")) if isinstance(config, Dict) else None
    if not isinstance(config, Dict) or not path or call.frame is None or depth > _DEEPEST:
        return config
    entries = {str(key): machine.get(config, key) for key in keys_of(config)}
    entries |= call.keywords if depth == 0 else {}
    is_recursive = entries.get("_recursive_", TRUE) == TRUE
    is_partial = entries.get("_partial_") == TRUE
    keywords = {
        key: _built(call, value, depth + 1) if is_recursive else value
        for key, value in entries.items()
        if not (key.startswith("_") and key.endswith("_"))
    }
    target = _target(machine, path, call.frame)
    args = call.args[1:] if depth == 0 else []
    return Partial(target, tuple(args), keywords) if is_partial else machine.call(target, *args, **keywords)


def _instantiate(call: Call) -> Value:
    config = call.get(0, "config")
    made = _built(call, config, 0)
    if made is not config or config == NONE:
        return made
    return call.machine.library.unseen_call(call) or call.machine.unknown("instantiate()")


NATIVES: Natives = dict.fromkeys(["hydra.utils.instantiate", "hydra.utils.call"], _instantiate)
