"""The figures of a user's set-up that a fault may have the size of, by the user's own names."""

import ast
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from schedlab.design.model import Design
from schedlab.frameworks.editing import settings_of

Kind = Literal["accumulation", "devices", "both", "epoch", "batch"]
DEVICES = re.compile(r"world_?size|num_processes|n(um)?_?gpus?$|nproc|devices$|device_count", re.IGNORECASE)
_NAMES: dict[Kind, re.Pattern[str]] = {
    "accumulation": re.compile(r"accum|grad_?acc|update_freq", re.IGNORECASE),
    "devices": DEVICES,
    "epoch": re.compile(r"(steps|updates|iters|batches)_per_epoch", re.IGNORECASE),
    "batch": re.compile(r"batch_?size|(^|\.)(bs|batch)$", re.IGNORECASE),
}
_HALF_PRECISION = re.compile(r"""fp16(?!["']?\s*[:= ]\s*["']?false)|gradscaler|(?<!bf)16-mixed""", re.IGNORECASE)


class Figure(NamedTuple):
    kind: Kind
    value: int
    words: str
    """As they follow "which is"."""


def figures_of(design: Design, updates_per_epoch: float | None = None) -> list[Figure]:
    """Those above 1, the likeliest cause of a fault first."""
    run = design.run
    named = dict(_in_source(design)) | (settings_of(design.origin) if design.origin else {})
    guessed = {each.name for each in design.assumptions if each.kind == "placeholder"}
    found = [
        Figure(kind, int(value), f"your {name.removeprefix('args.')}")
        for kind, pattern in _NAMES.items()
        for name, value in named.items()
        if pattern.search(name) and name not in guessed and value == int(value)
    ]
    found += [
        Figure("accumulation", run.accumulation, "the number of batches that you accumulate"),
        Figure("devices", run.devices, "your number of processes"),
        Figure("batch", run.batch_size or 1, "your batch size"),
    ]
    if each_epoch := updates_per_epoch or (not guessed and run.updates_per_epoch):
        found.append(Figure("epoch", round(each_epoch), "the number of updates in an epoch"))
    firsts = {each.kind: each for each in reversed(found) if each.value > 1}
    if (accumulation := firsts.get("accumulation")) and (devices := firsts.get("devices")):
        found.append(Figure("both", accumulation.value * devices.value, f"{accumulation.words} times {devices.words}"))
    order = ("accumulation", "devices", "both", "epoch", "batch")
    return sorted((each for each in found if each.value > 1), key=lambda each: order.index(each.kind))


def counts_of_steps(figures: Iterable[Figure]) -> list[int]:
    """How many times an update the set-up could step a scheduler."""
    return [each.value for each in figures if each.kind in ("accumulation", "devices", "both")]


def may_skip_updates(design: Design) -> bool:
    """Whether the source asks for half precision, under which an update with an overflow is skipped."""
    origin = design.origin
    return origin is not None and bool(_HALF_PRECISION.search(" ".join([origin.text, *origin.arguments])))


def _in_source(design: Design) -> Iterator[tuple[str, float]]:
    """A script's figures need not reach the rate, and then its reading does not list them. A flag overrules one."""
    if (origin := design.origin) is None:
        return
    flags = " ".join(origin.arguments).replace("-", "_")
    for text in (*(file.text for file in origin.files if file.name.endswith(".py")), origin.text):
        yield from ((name, value) for name, value in _whole_numbers(text) if name not in flags)


@lru_cache(maxsize=64)
def _whole_numbers(text: str) -> tuple[tuple[str, int], ...]:
    if not any(pattern.search(text) for pattern in _NAMES.values()):
        return ()
    try:
        tree = ast.parse(text)
    except (SyntaxError, ValueError):
        return ()
    return tuple(
        (name, value.value)
        for node in ast.walk(tree)
        for name, value in _named_in(node)
        if isinstance(value, ast.Constant) and type(value.value) is int
    )


def _named_in(node: ast.AST) -> list[tuple[str, ast.expr | None]]:
    match node:
        case ast.Assign(targets=[ast.Tuple(elts=names)], value=ast.Tuple(elts=values)):
            return [(ast.unparse(name), value) for name, value in zip(names, values, strict=False)]
        case ast.Assign(targets=[name], value=value) | ast.AnnAssign(target=name, value=value):
            return [(ast.unparse(name), value)]
        case ast.Call(func=ast.Attribute(attr="add_argument"), args=[*_, ast.Constant(value=str(flag))]):
            name = flag.lstrip("-").replace("-", "_")
            return [(name, keyword.value) for keyword in node.keywords if keyword.arg == "default"]
        case ast.keyword(arg=str(name), value=value):
            return [(name, value)]
    return []
