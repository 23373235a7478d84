"""YAML and JSON text, read within limits and with the position of every value."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import yaml

from schedlab.core import limits
from schedlab.core.errors import InputError, quoted
from schedlab.core.keys import Keys, dotted
from schedlab.core.location import Location
from schedlab.sources.yaml.comments import without_comments, without_last_commas
from schedlab.sources.yaml.positions import MERGE, Position, positions


@dataclass(frozen=True)
class Document:
    name: str
    text: str
    data: Any
    """What the trainers get: `3e-4` is a number in JSON and text in YAML, and a repeated key's last value wins."""
    root: Position | None
    is_json: bool = False

    @cached_property
    def repeated(self) -> list[tuple[str, int]]:
        """Keys written twice in one mapping, each with the line of its second use."""
        found = []
        for position in self.root.walk() if self.root else ():
            seen = set()
            for entry in position.entries if position.kind == "mapping" else ():
                if entry.key in seen and entry.key not in (MERGE, ""):
                    found.append((entry.key, entry.line))
                seen.add(entry.key)
        return sorted(found, key=lambda repeat: repeat[1])

    def line(self, keys: Keys) -> int:
        """The line of the value at `keys`, or of the nearest thing above it that exists."""
        entries = list(self.root.entries_to(keys)) if self.root else []
        return entries[-1].line if entries else 1

    def place(self, keys: Keys) -> Location:
        return Location(self.name, self.line(keys), dotted(keys))


def parse(text: str, name: str) -> Document:
    bare = without_comments(text)
    as_json = _json(without_last_commas(bare))
    bare = text if as_json is None else bare
    try:
        root = positions(_events_within_limits(bare, name), bare)
        if as_json is not None:
            return Document(name, text, as_json, root, is_json=True)
        return Document(name, text, yaml.load(text, yaml.CSafeLoader), root)
    except (yaml.YAMLError, ValueError, KeyError, AttributeError, IndexError, OverflowError) as error:
        if as_json is not None:  # libyaml refuses a little of JSON, such as an emoji written as two escapes.
            return Document(name, text, as_json, None, is_json=True)
        if isinstance(error, yaml.MarkedYAMLError):
            raise _syntax_error(error, text, name) from None
        # PyYAML's constructors fail in plain Python on a bad date, number or tag.
        what = f"This is not valid YAML: {str(error).splitlines()[0][:200]}."
        raise InputError(name, what, "Remove or quote that value.") from None


def _json(text: str) -> dict[str, Any] | list[Any] | None:
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return data if isinstance(data, dict | list) else None


def _events_within_limits(text: str, name: str) -> Iterator[Any]:
    """The document is measured as its events go by, before its data is built."""
    anchors: dict[str, tuple[int, int]] = {}  # name: (values, depth)
    opened: list[list[Any]] = []  # [anchor, values before it, deepest level inside]
    count = 0
    for event in yaml.parse(text, yaml.CSafeLoader):
        depth = len(opened)
        if isinstance(event, yaml.AliasEvent):
            if any(event.anchor == entry[0] for entry in opened):
                raise InputError(_at(name, event), "This alias is inside its own anchor.", "Remove the alias.")
            values, below = anchors.get(event.anchor or "", (1, 0))
            count = count + values
            depth = depth + below
        elif isinstance(event, yaml.ScalarEvent):
            values = 1 + len(event.value) // 100
            count += values
            if event.anchor:
                anchors[event.anchor] = (values, 0)
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append([event.anchor, count, depth + 1])
            count = count + 1
            depth = depth + 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before, depth = opened.pop()
            if anchor:
                anchors[anchor] = (count - before, depth - len(opened))
        if opened:
            opened[-1][2] = max(opened[-1][2], depth)
        if depth > limits.YAML_DEPTH:
            raise InputError(
                _at(name, event), f"It is nested deeper than the limit of {limits.YAML_DEPTH} levels.", "Flatten it."
            )
        if count > limits.YAML_VALUES:
            raise InputError(
                _at(name, event),
                f"It holds more than the limit of {limits.YAML_VALUES:,} values, counting those that aliases repeat.",
                "Check that it is the right file, and remove aliases of aliases.",
            )
        yield event


def _at(name: str, event: Any) -> Location:
    return Location(name, event.start_mark.line + 1)


def _syntax_error(error: yaml.MarkedYAMLError, text: str, name: str) -> InputError:
    lines = text.splitlines()
    number = min(error.problem_mark.line if error.problem_mark else 0, max(len(lines) - 1, 0))
    start = error.context_mark.line if error.context_mark else number
    where = Location(name, number + 1)
    if "single document" in str(error.context):
        return InputError(where, "A second YAML document starts here, and a config is one.", "Remove or move it.")
    if "constructor for the tag" in str(error.problem):
        tag = quoted(str(error.problem).partition("'")[2].removesuffix("'").replace("tag:yaml.org,2002:", "!!"))
        what = f"The tag {tag} needs the program that the file is for: schedlab builds no objects from tags."
        return InputError(where, what, "If the file is one that schedlab reads, write a plain value there.")
    if "nesting depth" in str(error.problem):  # libyaml's own, looser limit can come first.
        hint = f"Keep within the limit of {limits.YAML_DEPTH} levels."
    elif lines and lines[number].lstrip().startswith("```"):
        hint = "Remove the lines with ```, which belong to the page that it was copied from."
    elif any("\N{NO-BREAK SPACE}" in line for line in lines[max(min(start, number - 1), 0) : number + 1]):
        hint = "There is a no-break space on this line or just above, as from a web page. Type a plain space there."
    elif lines and "\t" in lines[number]:
        hint = "Indent with spaces: YAML does not allow tabs."
    elif name.lower().endswith(".json"):
        hint = "Check the commas, brackets and quotes there, and remove any comment."
    else:
        hint = "Check the indentation, colons, brackets and quotes " + (
            f"from line {start + 1} on." if start < number else "there."
        )
    syntax = "JSON or YAML" if text.lstrip().startswith(("{", "[")) else "YAML"
    if name.lower().endswith(".json"):
        syntax = "JSON"
    return InputError(where, f"This is not valid {syntax}: {error.problem}.", hint)
