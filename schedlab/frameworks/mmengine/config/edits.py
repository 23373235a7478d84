"""New values in a config. Each edit is read again, to see that it gives its value and changes no other."""

import ast
from collections.abc import Iterator, Mapping
from typing import Any

from schedlab.core.errors import ExportRefused
from schedlab.core.keys import Keys, dotted
from schedlab.frameworks.flat.files import Untold
from schedlab.frameworks.mmengine.config.loading import Loader
from schedlab.frameworks.mmengine.config.plain import plain_values
from schedlab.frameworks.mmengine.config.values import Row, Table, sites_along
from schedlab.sources.edits import Edit, apply_edits, span_of
from schedlab.sources.python import PythonFile, spelt
from schedlab.sources.yaml.data import deep_copy, item_of, put_value, same


def code_of(value: Any, margin: str = "", like: str = "") -> str:
    """Data as these configs spell it. A list of mappings gets a line for each.

    >>> code_of({"type": "LinearLR", "end": 5, "milestones": [8, 11]})
    "dict(type='LinearLR', end=5, milestones=[8, 11])"
    """
    if isinstance(value, dict) and all(isinstance(key, str) and key.isidentifier() for key in value):
        return f"dict({', '.join(f'{key}={code_of(item, margin)}' for key, item in value.items())})"
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        return "[\n" + "".join(f"{margin}    {code_of(item)},\n" for item in value) + f"{margin}]"
    return repr(value) if isinstance(value, str) else spelt(value, like)


def edited(loader: Loader, text: str, changes: Mapping[Keys, Any], through_names: bool) -> str:
    """The opened file's text with the changes. With `through_names`, a variable changes for all its uses."""
    path = loader.source.path
    current = Loader(loader.source, loader.files, {path: text})
    for keys, value in changes.items():
        before = plain_values(current)
        if same(_at(before, keys), value):
            continue
        wanted = deep_copy(before)
        put_value(wanted, keys, value)
        for edit, is_shared in _ways(current, keys, wanted, through_names):
            new = apply_edits(current.texts[path], [edit])
            after = Loader(loader.source, loader.files, {path: new})
            values = plain_values(after)
            if same(_at(values, keys), value) and (is_shared or same(_told(values), _told(wanted))):
                current = after
                break
        else:
            what = f"No edit of this config gives {dotted(keys)} its new value."
            raise ExportRefused(loader.source.name, what, "Export to a new file.")
    return current.texts[path]


def _at(data: Any, keys: Keys) -> Any:
    for key in keys:
        data = item_of(data, key)
    return data


def _told(data: Any) -> Any:
    """Without what is untold, as that holds its line."""
    if isinstance(data, dict):
        return {key: _told(item) for key, item in data.items()}
    return [_told(item) for item in data] if isinstance(data, list) else None if isinstance(data, Untold) else data


def _nested(keys: Keys, wanted: Any) -> Any:
    """The least mapping that holds the value at `keys`. A list is never merged, so it is there whole."""
    return {keys[0]: _nested(keys[1:], wanted[keys[0]])} if keys and isinstance(wanted, dict) else wanted


def _ways(loader: Loader, keys: Keys, wanted: Any, through_names: bool) -> Iterator[tuple[Edit, bool]]:
    """Each with whether it may change other values too."""
    path = loader.source.path
    file = PythonFile(path, loader.texts[path])

    def replaced(node: ast.expr, value: Any) -> Edit:
        code = code_of(value, file.margin(node.lineno), file.text_of(node))
        return Edit(file.span(node), code.replace("\n", file.newline))

    along = list(sites_along(loader.config, keys))
    site = along[-1][1] if len(along) == len(keys) else None
    if site and site.file == path:
        if through_names and site.behind and site.behind.file == path:
            yield replaced(site.behind.node, _at(wanted, keys)), True
        yield replaced(site.node, _at(wanted, keys)), False
    for depth, (holder, site) in reversed(list(enumerate(along[: len(keys) - 1], 1))):
        if isinstance(holder, Table) and holder.literal and holder.literal.file == path:
            addition = _nested(keys[depth:], _at(wanted, keys[:depth]))
            yield from ((edit, False) for edit in _added(file, holder.literal.node, addition))
        elif isinstance(holder, Row) and site and site.file == path:
            yield replaced(site.node, _at(wanted, keys[:depth])), False
    end = span_of(path, file.text, len(file.text), len(file.text))
    start = "" if file.text.endswith("\n") else "\n"
    subscripts = "".join(f"[{key!r}]" for key in keys[1:])
    for line in (
        f"{keys[0]}{subscripts} = {code_of(_at(wanted, keys))}" if keys[0] in _own_names(loader) else "",
        f"{keys[0]} = {code_of(_nested(keys[1:], wanted[keys[0]]))}",
    ):
        if line:
            yield Edit(end, f"{start}{line}\n".replace("\n", file.newline)), False


def _own_names(loader: Loader) -> set[str]:
    """With `read_base`, those of the bases are the file's own too."""
    path = loader.source.path
    is_lazy = "read_base" in loader.texts[path]
    return {name for name, site in loader.config.sites.items() if is_lazy or site.file == path}


def _added(file: PythonFile, node: ast.expr, entries: Mapping[str, Any]) -> Iterator[Edit]:
    """Nothing if the mapping has such a key already."""
    if isinstance(node, ast.Call) and not entries.keys() & {keyword.arg for keyword in node.keywords}:
        yield file.add_keywords(node, {key: code_of(value) for key, value in entries.items()})
    elif isinstance(node, ast.Dict):
        yield file.add_entries(node, entries)
