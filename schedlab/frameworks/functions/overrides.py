"""The places in a project that give a function's parameter another number than its default."""

import ast
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from schedlab.core.errors import InputError
from schedlab.frameworks.functions import syntax
from schedlab.frameworks.functions.excerpt import arguments_by_name, replaced_defaults
from schedlab.frameworks.functions.finding import config_texts, module_texts
from schedlab.frameworks.source import Source
from schedlab.pyreader.syntax import last_name, parse_pasted
from schedlab.sources.spans import Place

_NUMBER = r"[-+]?(?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_MOST_CALLERS = 5


class Override(NamedTuple):
    name: str
    value: str
    """As it is written there."""
    place: Place


def overrides(source: Source, top: syntax.Definition, defaults: Mapping[str, str]) -> list[Override]:
    """The first for each of these parameters, in the configs, the launch scripts and the calls in other modules."""
    found: dict[str, Override] = {}
    for each in (*_in_configs(source, top, defaults), *_in_calls(source, top, defaults)) if defaults else ():
        found.setdefault(each.name, each)
    return list(found.values())


def _in_configs(source: Source, top: syntax.Definition, defaults: Mapping[str, str]) -> Iterator[Override]:
    """A config that names the function is searched first. A key such as `gamma` counts only in such a one."""
    own_name = (syntax.defined_name(top) or "").lower()
    texts = config_texts(source.project, own_name)
    numbers = {name: value for name, value in defaults.items() if value == "None" or re.fullmatch(_NUMBER, value)}
    for path in sorted(texts, key=lambda path: own_name not in texts[path].lower()):
        for name, default in numbers.items():
            key = name.rpartition(".")[2].replace("_", "[_-]")
            if own_name not in texts[path].lower() and not re.search("warm|lr|decay.", key):
                continue
            entry = re.compile(rf"""(?:^|--|[\s.{{,"']){key}["']?\s*[:= ]\s*({_NUMBER})(?![\w.])""")
            for number, line in enumerate(texts[path].split("\n"), 1):
                given = entry.search(line.partition("#")[0])
                if given and (default == "None" or float(given[1].replace("_", "")) != float(default)):
                    yield Override(name, given[1], Place(path, number))


def _in_calls(source: Source, top: syntax.Definition, defaults: Mapping[str, str]) -> Iterator[Override]:
    own_name = syntax.defined_name(top)
    texts = module_texts(source.project, None)
    callers = [path for path, text in texts.items() if f"{own_name}(" in text and path != source.path]
    callers = [path for path in callers if not re.search(rf"(def|class) {own_name}\b", texts[path])]
    for path in callers[:_MOST_CALLERS]:
        with suppress(InputError):
            for call in ast.walk(parse_pasted(texts[path], path)):
                if isinstance(call, ast.Call) and last_name(call.func) == own_name:
                    for name in sorted(defaults.keys() & replaced_defaults(call, top).keys()):
                        yield Override(name, ast.unparse(arguments_by_name(call, top)[name]), Place(path, call.lineno))
