"""Writes the stages' constructors, from the registry: python -m schedlab.schedules.constructors schedlab/stages.py

They are written out, and not made as the module loads, so that editors and type checkers see them.
"""

import json
import sys
import textwrap
from collections.abc import Iterator
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic.fields import FieldInfo

from schedlab.core.files import write_atomic
from schedlab.core.frozen import Frozen
from schedlab.schedules import STAGES, Stage
from schedlab.schedules.formula import Formula
from schedlab.schedules.stage import REST, takes_rest

_WIDTH = 120
_HEAD = '''"""A constructor for each stage. A shape gives a factor on the schedule's base.

A length is a count of steps, a percentage of the run such as "10%", or "rest": the time that the other stages leave.

>>> from schedlab import Schedule, stages
>>> stack = stages.sequence(stages.linear(start=0, end=1, length=2), stages.cosine(end=0.5))
>>> Schedule(base=4, length=4, stack=stack).values()
array([0., 2., 4., 3., 2.])
"""

# Generated from the registry: python -m schedlab.schedules.constructors schedlab/stages.py
# ruff: noqa: I001, RUF022

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from schedlab.schedules.arguments import built, listed
from schedlab.schedules.stage import Stage
{imports}

__all__ = [
{names}
]'''


def _type(kind: Any) -> str:
    """The type of what a field takes. A list serves for a tuple, a string for a formula, and a dict for a model."""
    origin = get_origin(kind)
    parts = get_args(kind)
    if origin is Annotated:
        return _type(parts[0])
    if origin in (Union, UnionType):
        return " | ".join(map(_type, parts))
    if origin is Literal:
        return f"Literal[{', '.join(map(_literal, parts))}]"
    if origin is tuple and parts[-1] is Ellipsis:
        return f"Sequence[{_type(parts[0])}]"
    if origin is tuple:
        return f"tuple[{', '.join(map(_type, parts))}]"
    if kind is not Stage and issubclass(kind, Frozen):
        return "Mapping[str, Any] | None"
    return {NoneType: "None", Formula: "str"}.get(kind, kind.__name__)


def _literal(value: object) -> str:
    if isinstance(value, Frozen):
        return "None"
    return json.dumps(value) if isinstance(value, str) else repr(value)


def _parameter(stage: type[Stage], name: str) -> str:
    """A stage that lasts the whole run by default takes the rest of it, so that it ends with the run in a sequence."""
    field = stage.model_fields[name]
    typed = f"{name}: {_type(field.annotation)}"
    if field.is_required():
        return typed
    fills_run = name == "length" and field.default == "100%" and takes_rest(stage)
    return f"{typed} = {_literal(REST if fills_run else field.default)}"


def _wrapped(text: str, first: int, rest: int) -> str:
    return textwrap.fill(text, _WIDTH, initial_indent=" " * first, subsequent_indent=" " * rest)


def _docstring(stage: type[Stage], fields: dict[str, FieldInfo]) -> Iterator[str]:
    yield _wrapped(f'"""{stage.summary()}', 4, 4)
    yield ""
    yield _wrapped(f"At its step t: {stage.formula}", 4, 4)
    yield ""
    yield "    Args:"
    for name, field in fields.items():
        yield _wrapped(f"{name}: {field.description}", 8, 12)
    yield '    """'


def _function(stage: type[Stage]) -> Iterator[str]:
    """The members come first, and `muted` is last."""
    names = sorted(stage.model_fields, key=lambda name: (name != stage.holds, name == "muted"))
    fields = {name: stage.model_fields[name] for name in names}
    parameters = [_parameter(stage, name) for name in fields]
    arguments = [f"{name}={name}" for name in fields]
    if stage.holds and get_origin(fields[stage.holds].annotation) is tuple:
        parameters[0] = f"*{stage.holds}: Stage | Sequence[Stage]"
        arguments[0] = f"{stage.holds}=listed({stage.holds})"
    else:
        parameters.insert(-1, "*")
    yield f"def {stage.kind}("
    yield from (f"    {parameter}," for parameter in parameters)
    yield f") -> _{stage.__name__}:"
    yield from _docstring(stage, fields)
    call = [f"_{stage.__name__}", *arguments]
    line = f"    return built({', '.join(call)})"
    if len(line) <= _WIDTH:
        yield line
    else:
        yield from ["    return built(", *(f"        {argument}," for argument in call), "    )"]


def constructors() -> str:
    stages = [stage for stage in STAGES.values() if stage.__module__.startswith("schedlab.")]
    head = _HEAD.format(
        imports="\n".join(f"from {each.__module__} import {each.__name__} as _{each.__name__}" for each in stages),
        names="\n".join(f'    "{name}",' for name in ["Stage", *(stage.kind for stage in stages)]),
    )
    return "\n\n\n".join([head, *("\n".join(_function(stage)) for stage in stages)]) + "\n"


if __name__ == "__main__":
    write_atomic(sys.argv[1], constructors())
