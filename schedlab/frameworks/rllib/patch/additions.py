"""Edits that may add a setting which the script does not write, the least intrusive first."""

import ast
from collections.abc import Iterator
from typing import Any

from schedlab.frameworks.rllib.keys import STACK_FLAGS
from schedlab.frameworks.rllib.patch.draft import Draft, Edit
from schedlab.frameworks.rllib.patch.spelling import gap_before, laid_out, newline_of, spelt
from schedlab.frameworks.rllib.python.methods import SETTERS, TRAINING
from schedlab.pyreader.keywords import room_for
from schedlab.pyreader.syntax import last_name
from schedlab.sources.spans import Span

_SETTERS = {
    **dict.fromkeys(STACK_FLAGS, "api_stack"),
    **dict.fromkeys(["rollout_fragment_length", "exploration_config"], "env_runners"),
    "env": "environment",
}
"""For what is no argument of `training()`."""
_ARGUMENTS = {"optimization": "optimization_config"}
_MOST = 8


def _end_of(draft: Draft, node: ast.expr | ast.stmt, back: int = 0) -> Span:
    line, column = node.end_lineno or node.lineno, (node.end_col_offset or 0) - back
    return Span(draft.file, line, column, line, column)


def entry_after(draft: Draft, node: ast.Dict | ast.Call, entries: dict[str, Any]) -> Edit:
    """More entries at the end of a mapping, or more keywords at the end of a call."""
    text = draft.source.text
    if isinstance(node, ast.Call):
        rooms = [room_for(key, node, draft.file, text) for key in entries]
        values = (laid_out(value, text, rooms[0][0].line) for value in entries.values())
        added = "".join(template.replace("{}", value) for (_, template), value in zip(rooms, values, strict=True))
        return rooms[0][0], added.removesuffix(", ")
    quote = "'" if any(key and draft.text_of(key).startswith("'") for key in node.keys) else '"'
    last = (node.keys[-1] or node.values[-1]) if node.values else node
    items = [f"{quote}{key}{quote}: {laid_out(value, text, last.lineno)}" for key, value in entries.items()]
    if not node.values:
        return _end_of(draft, node, 1), ", ".join(items)
    return _end_of(draft, node.values[-1]), "".join(f",{gap_before(last, text)}{item}" for item in items)


def additions(draft: Draft, key: str, value: Any) -> Iterator[list[Edit]]:
    config = draft.run.config
    lines = {place.line for place in (*config.places.values(), *(place for *_, place in config.calls))}
    calls = [node for node in draft.nodes if isinstance(node, ast.Call)]
    method, argument = _SETTERS.get(key, "training"), _ARGUMENTS.get(key, key)
    # A method raises on an argument that it does not have, and a mapping takes any key.
    takes = method != "training" or argument in TRAINING.get(str(draft.experiment.get("run")), {argument})
    methods = [call for call in calls if isinstance(call.func, ast.Attribute) and call.func.end_lineno in lines]
    for call in reversed(methods) if takes else ():
        if last_name(call.func) == method and argument not in (keyword.arg for keyword in call.keywords):
            yield [entry_after(draft, call, {argument: value})]
    for mapping in _mappings(draft, set(config.places))[:_MOST]:
        yield [entry_after(draft, mapping, {key: value})]
    chained = sorted((call for call in methods if last_name(call.func) in SETTERS), key=_end, reverse=True)
    made = [call for call in calls if last_name(call.func).endswith(("Config", "get_default_config", "from_dict"))]
    for call in [*chained, *reversed(made)][:_MOST]:
        text = laid_out(value, draft.source.text, call.end_lineno or call.lineno)
        added = f".{method}({argument}={text})" if takes else f".update_from_dict({{{spelt(key)}: {text}}})"
        yield [(_end_of(draft, call), _gap_in_chain(draft, call) + added)]
    yield from _assignments(draft, key, value)


def _end(node: ast.expr) -> tuple[int, int]:
    return node.end_lineno or 0, node.end_col_offset or 0


def _gap_in_chain(draft: Draft, call: ast.Call) -> str:
    """A chain with a line for each method gets another."""
    lines = draft.source.text.encode().splitlines()
    own = lines[(call.func.end_lineno or call.lineno) - 1].decode()
    if not own.lstrip().startswith("."):
        return ""
    is_continued = lines[(call.func.end_lineno or call.lineno) - 2].rstrip().endswith(b"\\")
    return (" \\" if is_continued else "") + newline_of(draft.source.text) + own[: len(own) - len(own.lstrip())]


def _mappings(draft: Draft, keys: set[Any]) -> list[ast.Dict | ast.Call]:
    """Those that hold some of the config's keys, the fullest first, and any that is passed as a config."""
    found: dict[ast.Dict | ast.Call, int] = {}
    for node in draft.nodes:
        match node:
            case ast.keyword("config" | "param_space", ast.Dict() as mapping):
                found.setdefault(mapping, 0)
            case ast.Dict(names) if shared := keys & {getattr(name, "value", None) for name in names}:
                found[node] = len(shared)
            case ast.Call(ast.Name("dict"), _, keywords) if shared := keys & {keyword.arg for keyword in keywords}:
                found[node] = len(shared)
    return sorted(found, key=found.__getitem__, reverse=True)


def _assignments(draft: Draft, key: str, value: Any) -> Iterator[list[Edit]]:
    """A line such as `config["lr"] = …`, after one of its kind or after the config is made."""
    config, text = draft.run.config, draft.source.text
    statements = sorted((node for node in draft.nodes if isinstance(node, ast.Assign)), key=lambda node: -node.lineno)
    for node in statements:
        match node.targets[0]:
            case ast.Attribute(owner, name) if name in config.places:
                target = f"{draft.text_of(owner)}.{key}"
            case ast.Subscript(owner, ast.Constant(name)) if name in config.places:
                target = f"{draft.text_of(owner)}[{spelt(key)}]"
            case ast.Name(name) if "config" in name.lower():
                target = f"{name}[{spelt(key)}]"
            case _:
                continue
        last = node.end_lineno or node.lineno
        end = len(text.encode().splitlines()[last - 1])
        if (gap := gap_before(node, text)) != " ":
            yield [(Span(draft.file, last, end, last, end), f"{gap}{target} = {laid_out(value, text, node.lineno)}")]
