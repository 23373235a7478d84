"""Edits that may change a value which the script writes, the least intrusive first."""

import ast
from collections.abc import Iterator
from typing import Any

from schedlab.frameworks.rllib.experiment import Path
from schedlab.frameworks.rllib.python.methods import KEYS
from schedlab.frameworks.rllib.python.script import Script, is_same
from schedlab.frameworks.write_back.settings import edits_for
from schedlab.pyreader.inputs import shown, typed
from schedlab.pyreader.syntax import is_constant, last_name
from schedlab.schedules.fitting.line import tidy
from schedlab.sources.edits import Edit
from schedlab.sources.python import spelt
from schedlab.sources.settings import Setting


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _changed_numbers(old: Any, new: Any) -> Iterator[tuple[float, float]]:
    if isinstance(old, dict) and isinstance(new, dict):
        old, new = [old[key] for key in old if key in new], [new[key] for key in old if key in new]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for pair in zip(old, new, strict=True):
            yield from _changed_numbers(*pair)
    elif _is_number(old) and _is_number(new) and not is_same(old, new):
        yield old, new


def overrides(script: Script, path: Path, old: Any, new: Any) -> Iterator[tuple[Setting, float]]:
    """Each variable or flag behind the value, with a number that may give the new one: its own, or in proportion."""
    for before, after in list(_changed_numbers(old, new))[:1]:
        for setting in script.settings_behind(path):
            own = typed(setting.value)
            if not isinstance(own, int | float) or isinstance(own, bool):
                continue
            if is_same(own, before):
                yield setting, after
            elif own and before:
                scaled = tidy(own * after / before)
                if isinstance(own, float) or scaled.is_integer():
                    yield setting, type(own)(scaled)


def written(script: Script, path: Path) -> list[ast.expr]:
    """The expressions that may be the value: those of its keyword, entry or assignment, or a loop's bound."""
    key = path[-1]
    place = script.run.places.get(path)
    names = {key, *(name for name, own in KEYS.items() if own == key)}
    found: list[ast.expr] = []
    for node in script.nodes if place and place.file in (script.file.path, "") else ():
        is_here = place is not None and getattr(node, "lineno", 0) <= place.line <= getattr(node, "end_lineno", 0)
        match node if is_here else None:
            case ast.keyword(name, value) if name in names:
                found.append(value)
            case ast.Dict(keys, values):
                entries = zip(keys, values, strict=True)
                found += [value for name, value in entries if name and _key_of(name) in names]
            case ast.Assign([ast.Attribute() | ast.Subscript() as target], value) if last_name(target) in names:
                found.append(value)
            case ast.For(_, ast.Call(_, [*_, bound])) | ast.While(ast.Compare(_, _, [bound])) if path[0] == "stop":
                found.append(bound)
    return sorted(found, key=lambda each: abs(each.lineno - (place.line if place else 0)))


def _key_of(node: ast.expr) -> Any:
    """A name such as `TRAINING_ITERATION` stands for its own letters."""
    return node.value if isinstance(node, ast.Constant) else last_name(node).lower()


def changes(script: Script, path: Path, old: Any, new: Any) -> Iterator[list[Edit]]:
    for setting, number in overrides(script, path, old, new):
        if setting.kind == "default" and setting.span and setting.span.file == script.file.path:
            like = script.file.text_at(setting.span)
            yield [Edit(setting.span, setting.template.replace("{}", spelt(number, like)))]
        elif setting.kind == "default":
            yield edits_for([setting._replace(value=shown(number))], script.draft.texts)
    for node in written(script, path):
        for follows in (True, False):
            yield _Descent(script, script.settings_behind(path), follows).edits(node, old, new)
        yield [_replaced(script, node, new)]


def renamed_stops(script: Script, key: str, value: Any) -> Iterator[list[Edit]]:
    """A criterion that is not reported gives its place to the one that is."""
    places = {path[-1]: place for path, place in script.run.places.items() if path[:1] == ("stop",)}
    for node in (each for each in script.nodes if isinstance(each, ast.Dict)):
        for name, limit in zip(node.keys, node.values, strict=True):
            if name and _key_of(name) in places:
                is_kept = is_same(script.experiment.get("stop", _key_of(name)), value)
                yield [
                    Edit(script.file.span(name), spelt(key)),
                    *([] if is_kept else [_replaced(script, limit, value)]),
                ]


def _replaced(script: Script, node: ast.expr, new: Any) -> Edit:
    like = script.file.text_of(node) if is_constant(node) else ""
    return Edit(script.file.span(node), script.file.laid_out(new, node.lineno, like))


class _Descent:
    """Changes only the parts of an expression that differ. If it `follows`, a variable changes where it is set."""

    def __init__(self, script: Script, settings: list[Setting], follows: bool) -> None:
        self.script = script
        self.settings = settings
        self.follows = follows

    def edits(self, node: ast.expr, old: Any, new: Any, depth: int = 0) -> list[Edit]:
        if is_same(old, new):
            return []
        match node:
            case ast.List(items) | ast.Tuple(items) if isinstance(old, list) and isinstance(new, list):
                if len(items) == len(old) == len(new):
                    return [edit for own in zip(items, old, new, strict=True) for edit in self.edits(*own, depth)]
                if len(items) == len(old):
                    return self._relisted(node, items, old, new)
            case ast.Call(function, [points]) if last_name(function) in ("grid_search", "choice"):
                if isinstance(old, dict) and isinstance(new, dict):
                    return self.edits(points, old["grid_search"], new["grid_search"], depth)
            case ast.Dict() | ast.Call(ast.Name("dict"), []) if isinstance(old, dict) and isinstance(new, dict):
                return self._entries(node, old, new, depth)
        source = self._source_of(node, old, new) if self.follows and depth < 5 else None
        return [_replaced(self.script, node, new)] if source is None else self.edits(source, old, new, depth + 1)

    def _entries(self, node: ast.Dict | ast.Call, old: dict[Any, Any], new: dict[Any, Any], depth: int) -> list[Edit]:
        if isinstance(node, ast.Dict):
            own = {_key_of(key): value for key, value in zip(node.keys, node.values, strict=True) if key}
        else:
            own = {keyword.arg: keyword.value for keyword in node.keywords}
        edits = [edit for key in new if key in own for edit in self.edits(own[key], old.get(key), new[key], depth)]
        added = {key: value for key, value in new.items() if key not in own and not is_same(old.get(key), value)}
        return [*edits, self.script.file.add_entries(node, added)] if added else edits

    def _relisted(self, node: ast.expr, items: list[ast.expr], old: list[Any], new: list[Any]) -> list[Edit]:
        """Knots that stay keep their text, and so the variables in it."""
        like = self.script.file.text_of(node)
        span = self.script.file.span(node)
        text = self.script.file.laid_out(new, node.lineno, like)
        for item, value in zip(items, old, strict=True):
            kept = next((each for each in new if isinstance(each, list) and is_same(each, value)), None)
            text = text if kept is None else text.replace(spelt(kept, like), self.script.file.text_of(item), 1)
        return [Edit(span, text)]

    def _source_of(self, node: ast.expr, old: Any, new: Any) -> ast.expr | None:
        """The expression that a variable or a flag has its value from. A number's flag takes no list."""
        if not isinstance(node, ast.Name | ast.Attribute | ast.Subscript) or isinstance(old, list) != isinstance(
            new, list
        ):
            return None
        name = last_name(node)
        nodes = self.script.nodes
        spans = [each.span for each in self.settings if each.name.rstrip("']").endswith(name) and each.template == "{}"]
        sources = [each for each in nodes if isinstance(each, ast.expr) and self.script.file.span(each) in spans]
        sources = sources or [
            each.value
            for each in nodes
            if isinstance(each, ast.Assign) and isinstance(node, ast.Name) and ast.unparse(each.targets[0]) == name
        ]
        return sources[0] if len(sources) == 1 else None
