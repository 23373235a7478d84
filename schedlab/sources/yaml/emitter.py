"""Data as YAML text, with numbers that PyYAML reads back as numbers.

Text for a trainer's config is ASCII, because ML-Agents reads its config in the system's own encoding.
"""

import json
from textwrap import wrap
from typing import Any

import yaml

_ENDLESS = 1 << 30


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


class _ConfigDumper(_Dumper):
    """As people write configs: a line for each key, and text never over several lines."""

    def represent_text(self, text: str) -> yaml.Node:
        return self.represent_scalar("tag:yaml.org,2002:str", text, None if text.isprintable() else '"')

    def represent_keys(self, data: dict[Any, Any]) -> yaml.Node:
        return self.represent_mapping("tag:yaml.org,2002:map", data, flow_style=False)

    def expect_block_sequence_item(self, first: bool = False) -> None:
        """An item starts two columns after its dash, whatever the file's indentation."""
        super().expect_block_sequence_item(first)
        if self.indents and self.indents[-1] == self.column - 1 and self.indent != self.column + 1:
            self.indent = self.column + 1


class _JsonDumper(_Dumper):
    """JSON is YAML with all text in double quotes. `json` itself writes 3e-05, which PyYAML reads as text."""

    def represent_text(self, text: str) -> yaml.Node:
        return self.represent_scalar("tag:yaml.org,2002:str", text, '"')

    def write_double_quoted(self, text: str, split: bool = True) -> None:
        self.write_indicator(json.dumps(text), True)


for _dumper in (_Dumper, _ConfigDumper, _JsonDumper):
    _dumper.add_representer(str, _dumper.represent_text)
_ConfigDumper.add_representer(dict, _ConfigDumper.represent_keys)


def dump_design(data: dict[str, Any]) -> str:
    """In the given order, with short innermost collections on one line."""
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, default_flow_style=None, width=100)


def dump_config(data: dict[Any, Any], *comments: str) -> str:
    """A new file for a trainer."""
    lines = [line.encode("ascii", "backslashreplace").decode() for line in comment_lines(*comments)]
    return "\n".join([*lines, *block(data), ""])


def flow(value: Any, as_json: bool = False) -> str:
    """A value on one line.

    >>> print(flow({"lr": [[0, 3e-5]], "name": "a: b"}), flow({"name": ["a", None]}, as_json=True))
    {lr: [[0, 3.0e-05]], name: 'a: b'} {"name": ["a", null]}
    """
    dumper = _JsonDumper if as_json else _ConfigDumper
    # Inside brackets, a lone value is quoted as it must be anywhere, and gets no end mark.
    return yaml.dump([value], Dumper=dumper, sort_keys=False, default_flow_style=True, width=_ENDLESS).strip()[1:-1]


def block(value: dict[Any, Any] | list[Any], indent: int = 2) -> list[str]:
    """The lines of a mapping or a list.

    >>> block({"lessons": [{"name": "a", "range": [1, 2]}]}, indent=4)
    ['lessons:', '    - name: a', '      range: [1, 2]']
    """
    if isinstance(value, list) and not is_tall(value):
        return [f"- {flow(item)}" for item in value]
    options: dict[str, Any] = {"sort_keys": False, "default_flow_style": None, "width": _ENDLESS, "indent": indent}
    return yaml.dump(value, Dumper=_ConfigDumper, **options).splitlines()


def is_tall(value: Any) -> bool:
    """Whether a value takes lines of its own."""
    if isinstance(value, list):
        return any(isinstance(item, dict | list) for item in value)
    return isinstance(value, dict) and bool(value)


def comment_lines(*texts: str) -> list[str]:
    """Users' text as comments, for YAML and Python alike."""
    lines = [part for text in texts for line in text.splitlines() for part in wrap(line, 100) or [""]]
    return [("# " + "".join(c if c.isprintable() else " " for c in line)).rstrip() for line in lines]
