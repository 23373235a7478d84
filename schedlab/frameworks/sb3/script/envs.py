"""How many environments a model steps at once."""

import ast

from schedlab.pyreader.packages import Call, ScriptReader, base_names
from schedlab.pyreader.provenance import has_placeholder
from schedlab.pyreader.values import NONE, ONE, Box, Instance, Known, Unknown, Value, is_numeric, leaves, provenance_of

_COUNT = "num_envs"
_ID = "env id"
_SINGLE = ("gym.", "gymnasium.", "stable_baselines3.", "sb3_contrib.")
"""The packages whose environments are single ones, unless they are known to be vectorised."""


def _env(reader: ScriptReader, count: Value, name: Value) -> Unknown:
    made = reader.unknown()
    made.slots |= {_COUNT: count, _ID: name}
    return made


def _makers(call: Call) -> Value:
    """How many functions a vectorised environment is given. A long list of functions is not kept, but its range is."""
    reader = call.reader
    makers = call.get(0, "env_fns")
    count = NONE if isinstance(makers, Unknown) else reader.length(makers)
    match call.node.args if call.node else None:
        case [ast.ListComp(_, [ast.comprehension(_, ast.Call(ast.Name("range")) | ast.Name() as over, [])]), *_]:
            if call.frame and has_placeholder(provenance_of(count)):
                count = reader.length(reader.evaluate(over, call.frame))
    return NONE if has_placeholder(provenance_of(count)) else count


def made_by(call: Call, path: str) -> Value | None:
    """The environment that a call into another package gives, if it is one."""
    reader = call.reader
    name = path.rpartition(".")[2]
    if name in ("make_vec_env", "make_atari_env") and path.startswith(_SINGLE):
        return _env(reader, call.get(1, "n_envs", call.further or ONE), call.get(0, "env_id"))
    if name in ("DummyVecEnv", "SubprocVecEnv"):
        return _env(reader, _makers(call), NONE)
    if path in ("gym.make", "gymnasium.make"):
        return _env(reader, ONE, call.get(0, "id"))
    if name == "concat_vec_envs_v1":
        return _env(reader, NONE, NONE)
    inner = next((each for each in call.passed if isinstance(each, Unknown) and _COUNT in each.slots), None)
    if inner is not None and (path.startswith(_SINGLE) or "Vec" in name or "Wrapper" in name):
        return _env(reader, inner.slots[_COUNT], inner.slots.get(_ID, NONE))
    return None


def _stated_count(reader: ScriptReader, env: Value) -> Value:
    if isinstance(env, Known):
        return ONE if isinstance(env.value, str) else NONE
    if isinstance(env, Box) and _COUNT in env.slots:
        return reader.get(env, _COUNT)
    if isinstance(env, Instance) and env.cls:
        return NONE if any("Vec" in base for base in base_names(env.cls)) else ONE
    is_single = isinstance(env, Unknown) and env.made_by.startswith(_SINGLE) and "vec" not in env.made_by.lower()
    return ONE if is_single else NONE


def count_of(reader: ScriptReader, env: Value) -> Value:
    """A placeholder where the script does not tell."""

    def count(each: Value) -> Value:
        stated = _stated_count(reader, each)
        if is_numeric(stated) and not any(isinstance(leaf, Unknown) for leaf in leaves(stated)):
            return stated
        return reader.setting("n_envs", ONE, "placeholder")

    return reader.each(env, count)


def id_of(env: Value) -> Value:
    return env.slots.get(_ID, NONE) if isinstance(env, Unknown) else env
