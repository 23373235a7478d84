"""YAML and JSON text, read within limits and with the line of every value."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import yaml

from schedlab import limits
from schedlab.errors import InputError

Keys = Sequence[str | int]


@dataclass(frozen=True)
class Document:
    """`data` is what PyYAML gives the trainers: `3e-4` is text, and a repeated key's last value wins."""

    name: str
    data: Any
    root: yaml.Node | None
    repeated: tuple[tuple[str, int], ...]
    """Keys written twice in one mapping, each with the line of its second use."""
    _pairs: dict[yaml.Node, dict[str, Any]] = field(default_factory=dict, repr=False, compare=False)

    def line(self, keys: Keys) -> int:
        """The line of the value at `keys`, or of the nearest thing above it that exists."""
        node, line = self.root, 1
        for key in keys:
            if isinstance(node, yaml.MappingNode):
                if node not in self._pairs:
                    self._pairs[node] = {str(pair[0].value).lower(): pair for pair in node.value}
                if pair := self._pairs[node].get(str(key).lower()):
                    line, node = pair[0].start_mark.line + 1, pair[1]
            elif isinstance(node, yaml.SequenceNode) and isinstance(key, int) and key < len(node.value):
                node = node.value[key]
                line = node.start_mark.line + 1
        return line

    def place(self, keys: Keys) -> str:
        return f"{self.name}, line {self.line(keys)}" + (f" ({dotted(keys)})" if keys else "")


def dotted(keys: Keys) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys).removeprefix(".")


def parse(text: str, name: str) -> Document:
    try:
        _check_limits(text, name)
        loader = yaml.CSafeLoader(text)
        root = loader.get_single_node()
        repeated = tuple(_repeated_keys(root))
        return Document(name, None if root is None else loader.construct_document(root), root, repeated)
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, text, name) from None
    except (yaml.YAMLError, ValueError, KeyError, AttributeError, IndexError, OverflowError) as error:
        # PyYAML's constructors fail in plain Python on a bad date, number or tag.
        raise InputError(
            name, f"This is not valid YAML: {str(error).splitlines()[0][:200]}.", "Remove or quote that value."
        ) from None


def dump(data: Any) -> str:
    """YAML in the given order, with short innermost collections on one line."""
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, default_flow_style=None, width=100)


def dump_line(data: Any) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, default_flow_style=True, width=1 << 30).strip()


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def represent_text(self, text: str) -> yaml.Node:
        # PyYAML reads these back as line ends unless they are escaped.
        odd_breaks = any(mark in text for mark in "\x85\u2028\u2029")
        style = '"' if odd_breaks else "|" if "\n" in text else None
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _Dumper.represent_text)


def _check_limits(text: str, name: str) -> None:
    """Measure the document from its events, before anything is built from it."""
    anchors: dict[str, tuple[int, int]] = {}  # name: (values, depth)
    opened: list[list[Any]] = []  # [anchor, values before it, deepest level inside]
    count = 0
    for event in yaml.parse(text, yaml.CSafeLoader):
        depth = len(opened)
        if isinstance(event, yaml.AliasEvent):
            if any(event.anchor == entry[0] for entry in opened):
                raise InputError(_at(name, event), "This alias is inside its own anchor.", "Remove the alias.")
            values, below = anchors.get(event.anchor or "", (1, 0))
            count, depth = count + values, depth + below
        elif isinstance(event, yaml.ScalarEvent):
            values = 1 + len(event.value) // 100
            count += values
            if event.anchor:
                anchors[event.anchor] = (values, 0)
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append([event.anchor, count, depth + 1])
            count, depth = count + 1, depth + 1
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
                f"With its aliases written out it holds more than the limit of {limits.YAML_VALUES:,} values.",
                "Remove aliases of aliases, or split the file.",
            )


def _at(name: str, event: Any) -> str:
    return f"{name}, line {event.start_mark.line + 1}"


def _repeated_keys(node: yaml.Node | None) -> list[tuple[str, int]]:
    found = []
    if isinstance(node, yaml.MappingNode):
        seen = set()
        for key, value in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                if key.value in seen:
                    found.append((key.value, key.start_mark.line + 1))
                seen.add(key.value)
            found += _repeated_keys(value)
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            found += _repeated_keys(item)
    return found


def _syntax_error(error: yaml.MarkedYAMLError, text: str, name: str) -> InputError:
    lines = text.splitlines()
    number = min(error.problem_mark.line if error.problem_mark else 0, max(len(lines) - 1, 0))
    start = error.context_mark.line if error.context_mark else number
    if "nesting depth" in str(error.problem):  # libyaml's own, looser limit can come first.
        mend = f"Keep within the limit of {limits.YAML_DEPTH} levels."
    elif lines and "\t" in lines[number]:
        mend = "Indent with spaces: YAML does not allow tabs."
    elif isinstance(error, yaml.constructor.ConstructorError):
        mend = "Write a plain value there: schedlab builds no Python objects from tags."
    else:
        mend = "Check the indentation, colons, brackets and quotes " + (
            f"from line {start + 1} on." if start < number else "there."
        )
    return InputError(f"{name}, line {number + 1}", f"This is not valid YAML: {error.problem}.", mend)
