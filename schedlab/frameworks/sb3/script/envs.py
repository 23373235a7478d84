"""How many environments a model steps at once."""

import ast

from schedlab.pyreader.interpreter import objects, sequences
from schedlab.pyreader.interpreter.machine import Call, Machine
from schedlab.pyreader.provenance import has_placeholder
from schedlab.pyreader.values import NONE, ONE, Box, Instance, Known, Unknown, Value, is_numeric, leaves, provenance_of

_COUNT, _ID = "num_envs", "env id"
_SINGLE = ("gym.", "gymnasium.", "stable_baselines3.", "sb3_contrib.")
"""The packages whose environments are single ones, unless they are known to be vectorised."""


def _env(machine: Machine, count: Value, name: Value) -> Unknown:
    made = machine.unknown()
    made.slots |= {_COUNT: count, _ID: name}
    return made


def _makers(call: Call) -> Value:
    """How many functions a vectorised environment is given. A long list of functions is not kept, but its range is."""
    machine, makers = call.machine, call.get(0, "env_fns")
    count = NONE if isinstance(makers, Unknown) else sequences.length(machine, makers)
    match call.node.args if call.node else None:
        case [ast.ListComp(_, [ast.comprehension(_, ast.Call(ast.Name("range")) | ast.Name() as over, [])]), *_]:
            if call.frame and has_placeholder(provenance_of(count)):
                count = sequences.length(machine, machine.evaluate(over, call.frame))
    return NONE if has_placeholder(provenance_of(count)) else count


def made_by(call: Call, path: str) -> Value | None:
    """The environment that a call into another package gives, if it is one."""
    machine, name = call.machine, path.rpartition(".")[2]
    if name in ("make_vec_env", "make_atari_env") and path.startswith(_SINGLE):
        return _env(machine, call.get(1, "n_envs", call.further or ONE), call.get(0, "env_id"))
    if name in ("DummyVecEnv", "SubprocVecEnv"):
        return _env(machine, _makers(call), NONE)
    if path in ("gym.make", "gymnasium.make"):
        return _env(machine, ONE, call.get(0, "id"))
    if name == "concat_vec_envs_v1":
        return _env(machine, NONE, NONE)
    inner = next((each for each in call.passed if isinstance(each, Unknown) and _COUNT in each.slots), None)
    if inner is not None and (path.startswith(_SINGLE) or "Vec" in name or "Wrapper" in name):
        return _env(machine, inner.slots[_COUNT], inner.slots.get(_ID, NONE))
    return None


def _stated_count(machine: Machine, env: Value) -> Value:
    if isinstance(env, Known):
        return ONE if isinstance(env.value, str) else NONE
    if isinstance(env, Box) and _COUNT in env.slots:
        return machine.get(env, _COUNT)
    if isinstance(env, Instance) and env.cls:
        return NONE if any("Vec" in base for base in objects.base_names(env.cls)) else ONE
    is_single = isinstance(env, Unknown) and env.made_by.startswith(_SINGLE) and "vec" not in env.made_by.lower()
    return ONE if is_single else NONE


def count_of(machine: Machine, env: Value) -> Value:
    """A placeholder where the script does not tell."""

    def count(each: Value) -> Value:
        stated = _stated_count(machine, each)
        if is_numeric(stated) and not any(isinstance(leaf, Unknown) for leaf in leaves(stated)):
            return stated
        return machine.setting("n_envs", ONE, "placeholder")

    return machine.each(env, count)


def id_of(env: Value) -> Value:
    return env.slots.get(_ID, NONE) if isinstance(env, Unknown) else env
