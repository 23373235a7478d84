"""What calls into Ray mean. RLlib runs torch's schedulers, so torch's stubs are here too."""

import re
from importlib.resources import files

from schedlab.frameworks.rllib.python import algorithms, building, subclasses, tune
from schedlab.frameworks.rllib.python.events import Found
from schedlab.frameworks.rllib.python.values import Algorithm, AlgorithmClass, Config, Policy
from schedlab.frameworks.rllib.settings import ALGORITHMS
from schedlab.frameworks.torch.stubs import Torch
from schedlab.pyreader.packages import Call, Library, ScriptReader, Stub
from schedlab.pyreader.values import NONE, TRUE, Reason, Unknown, Value, text_of, within

_ONLY_READS = ("pprint", "pretty_print", "repr", "dump", "dumps", "info", "debug")
_OWNER = "owner"
_TORCH = Torch()


def _stub(name: str, modules: str) -> Stub:
    return Stub(modules, files(__package__).joinpath("stubs", f"{name}.py.txt").read_text())


def _copy(call: Call, name: str) -> Value:
    def copy(value: Value) -> Value:
        if isinstance(value, Config):
            return building.copied(call.reader, value)
        defaults = algorithms.default_config(call.reader, value.path) if isinstance(value, Unknown) else None
        return defaults or call.reader.builtin(name, Call(call.reader, call.function, [value]))

    return call.reader.each(call.get(0), copy)


def _isinstance(call: Call) -> Value:
    """A config and its mapping are not told apart."""
    if not isinstance(config := call.get(0), Config):
        return call.reader.builtin("isinstance", call)
    kind = call.get(1)
    named = algorithms.class_named(kind.path) if isinstance(kind, Unknown) else None
    if named and named[1] == "Config" and named[0] in (NONE, config.algorithm):
        return TRUE
    return building.untold(call.reader, "schedlab cannot tell the class of this config.")


def _type(call: Call) -> Value:
    config = call.get(0)
    if not isinstance(config, Config) or (name := text_of(config.algorithm)) not in ALGORITHMS:
        return call.reader.builtin("type", call)
    return call.reader.from_outside(f"ray.rllib.algorithms.{str(name).lower()}.{name}Config")


class RLlib(Library):
    sought = Found
    natives = {
        **Torch.natives,
        "isinstance": _isinstance,
        "type": _type,
        "copy.copy": lambda call: _copy(call, "copy.copy"),
        "copy.deepcopy": lambda call: _copy(call, "copy.deepcopy"),
    }
    stubs = (
        *Torch.stubs,
        _stub("constants", r"ray\.(rllib\.utils\.metrics|tune\.result|air\.constants)"),
        _stub("helpers", r"ray\.rllib\.(examples\.utils|utils(\.test_utils|\.framework)?)"),
    )
    usual_names = {**Torch.usual_names, "ray": "ray", "tune": "ray.tune", "copy": "copy"}
    packages = Torch.packages | {"ray"}
    concerns = re.compile(
        r"Config$|Tuner$|(^|\.)tune\b|run_experiments|get_default_config|update_from_dict|_default_config|LR$"
        r"|(^|\.)(training|api_stack|experimental|build|build_algo|train|lr_scheduler|PPO|APPO|DQN|SAC|IMPALA)$|Trainer$",
        re.MULTILINE,
    )
    configures = re.compile(rb"(\b|_)(lr|lr_schedule|train_batch_size)\w*[\"']? *:")
    resumes = Torch.resumes

    def attribute(self, reader: ScriptReader, owner: Value, name: str) -> Value | None:
        if isinstance(owner, Config):
            return building.attribute(reader, owner, name)
        if isinstance(owner, Algorithm | AlgorithmClass):
            return algorithms.attribute(reader, owner, name)
        if isinstance(owner, Unknown) and name == "param_groups":
            return reader.items([algorithms.running(reader)])
        if isinstance(owner, Unknown) and name in building.TELLING:
            method = reader.part_of(owner, name, f".{name}")
            reader.remember((_OWNER, method), owner)
            return method
        return None

    def unseen_call(self, call: Call) -> Value | None:
        function = call.function
        if isinstance(function, AlgorithmClass):
            return algorithms.construct(call, function.algorithm)
        if isinstance(function, Unknown):
            for meaning in (subclasses.inherited_call, _on_outside_config, _by_name, _with_config):
                if (found := meaning(call, function)) is not None:
                    return found
        found = _TORCH.unseen_call(call)
        is_untold = isinstance(function, Unknown) and function.reason is Reason.RUN_TIME
        return building.untold(call.reader) if found is None and is_untold else found


def _on_outside_config(call: Call, method: Unknown) -> Value | None:
    reader = call.reader
    prefix, _, name = (method.path or method.name).rpartition(".")
    owner = reader.from_outside(prefix) if method.path and prefix else reader.recall((_OWNER, method))
    config = building.outside_config(call, owner, name) if isinstance(owner, Unknown) else None
    return None if config is None else building.call_method(config, name, call)


def _by_name(call: Call, function: Unknown) -> Value | None:
    path = function.path or function.name
    module, _, name = path.rpartition(".")
    if name == "PolicySpec":
        return Policy(call.get(3, "config"))
    # A class that is picked from a table, by a key that is not known.
    if function.causes and any(algorithms.is_class(each) for each in within(list(function.holds))):
        building.note_undecided(call.reader, function)
        return function
    is_tunes = "tune" in module.split(".") or (module.startswith("ray") and name == "RunConfig")
    return (tune.call_by_name(call, name) if is_tunes else None) or algorithms.call_by_name(call, path)


def _with_config(call: Call, function: Unknown) -> Value | None:
    """Code that cannot be seen may change a config that it is given."""
    name = function.name.rpartition(".")[2]
    handed = [each for each in within(call.passed) if isinstance(each, Config)]
    if not handed or name in _ONLY_READS or function.path.startswith("ray.tune"):
        return None
    for config in handed:
        config.handed_to[name, call.reader.place] = None
    return call.reader.unknown(f"{name}()")
