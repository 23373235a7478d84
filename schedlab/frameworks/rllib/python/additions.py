"""Edits that may add a setting which the script does not write, the least intrusive first."""

import ast
from collections.abc import Iterator
from typing import Any

from schedlab.frameworks.rllib.keys import STACK_FLAGS
from schedlab.frameworks.rllib.python.methods import SETTERS, TRAINING
from schedlab.frameworks.rllib.python.script import Script
from schedlab.pyreader.syntax import last_name
from schedlab.sources.edits import Edit
from schedlab.sources.python import spelt

_SETTERS = {
    **dict.fromkeys(STACK_FLAGS, "api_stack"),
    **dict.fromkeys(["rollout_fragment_length", "exploration_config"], "env_runners"),
    "env": "environment",
}
"""For what is no argument of `training()`."""
_ARGUMENTS = {"optimization": "optimization_config"}
_MOST = 8


def additions(script: Script, key: str, value: Any) -> Iterator[list[Edit]]:
    config = script.run.config
    lines = {place.line for place in (*config.places.values(), *(place for *_, place in config.calls))}
    calls = [node for node in script.nodes if isinstance(node, ast.Call)]
    method = _SETTERS.get(key, "training")
    argument = _ARGUMENTS.get(key, key)
    # A method raises on an argument that it does not have, and a mapping takes any key.
    takes = method != "training" or argument in TRAINING.get(str(script.experiment.get("run")), {argument})
    methods = [call for call in calls if isinstance(call.func, ast.Attribute) and call.func.end_lineno in lines]
    for call in reversed(methods) if takes else ():
        if last_name(call.func) == method and argument not in (keyword.arg for keyword in call.keywords):
            yield [script.file.add_entries(call, {argument: value})]
    for mapping in _mappings(script, set(config.places))[:_MOST]:
        yield [script.file.add_entries(mapping, {key: value})]
    chained = sorted((call for call in methods if last_name(call.func) in SETTERS), key=_end, reverse=True)
    made = [call for call in calls if last_name(call.func).endswith(("Config", "get_default_config", "from_dict"))]
    for call in [*chained, *reversed(made)][:_MOST]:
        text = script.file.laid_out(value, call.end_lineno or call.lineno)
        added = f".{method}({argument}={text})" if takes else f".update_from_dict({{{spelt(key)}: {text}}})"
        yield [Edit(script.file.end_of(call), _gap_in_chain(script, call) + added)]
    yield from _assignments(script, key, value)


def _end(node: ast.expr) -> tuple[int, int]:
    return node.end_lineno or 0, node.end_col_offset or 0


def _gap_in_chain(script: Script, call: ast.Call) -> str:
    """A chain with a line for each method gets another."""
    lines = script.file.lines
    own = lines[(call.func.end_lineno or call.lineno) - 1].decode()
    if not own.lstrip().startswith("."):
        return ""
    is_continued = lines[(call.func.end_lineno or call.lineno) - 2].rstrip().endswith(b"\\")
    return (" \\" if is_continued else "") + script.file.newline + own[: len(own) - len(own.lstrip())]


def _mappings(script: Script, keys: set[Any]) -> list[ast.Dict | ast.Call]:
    """Those that hold some of the config's keys, the fullest first, and any that is passed as a config."""
    found: dict[ast.Dict | ast.Call, int] = {}
    for node in script.nodes:
        match node:
            case ast.keyword("config" | "param_space", ast.Dict() as mapping):
                found.setdefault(mapping, 0)
            case ast.Dict(names) if shared := keys & {getattr(name, "value", None) for name in names}:
                found[node] = len(shared)
            case ast.Call(ast.Name("dict"), _, keywords) if shared := keys & {keyword.arg for keyword in keywords}:
                found[node] = len(shared)
    return sorted(found, key=found.__getitem__, reverse=True)


def _assignments(script: Script, key: str, value: Any) -> Iterator[list[Edit]]:
    """A line such as `config["lr"] = …`, after one of its kind or after the config is made."""
    config = script.run.config
    statements = sorted((node for node in script.nodes if isinstance(node, ast.Assign)), key=lambda node: -node.lineno)
    for node in statements:
        match node.targets[0]:
            case ast.Attribute(owner, name) if name in config.places:
                target = f"{script.file.text_of(owner)}.{key}"
            case ast.Subscript(owner, ast.Constant(name)) if name in config.places:
                target = f"{script.file.text_of(owner)}[{spelt(key)}]"
            case ast.Name(name) if "config" in name.lower():
                target = f"{name}[{spelt(key)}]"
            case _:
                continue
        if edit := script.file.add_line(node, f"{target} = {script.file.laid_out(value, node.lineno)}"):
            yield [edit]
