"""Which of a function's inputs is the step."""

import ast
import re
from typing import NamedTuple

from schedlab.core.errors import InputError, quoted
from schedlab.core.location import Location
from schedlab.frameworks.functions import names, syntax
from schedlab.frameworks.functions.excerpt import RATE_LINES
from schedlab.frameworks.torch.pointed.calling import function_in, parameters_of, reached_methods
from schedlab.pyreader.inputs import Inputs
from schedlab.pyreader.values import ABSENT, Function, Value
from schedlab.schedules.formula import parse_python
from schedlab.schedules.formula.scalar import dotted_name

STEP = "step"
_ARITHMETIC = (ast.BinOp, ast.UnaryOp, ast.operator, ast.unaryop, ast.Name, ast.Load, ast.Constant)


class Counter(NamedTuple):
    name: str
    """A parameter, a global, or a chain of attributes such as `self.global_step`."""
    formula: str | None
    """Its value, in `step` and `length`. None if the user has to say."""


def formula_in(name: str, text: object) -> ast.expr | None:
    """The arithmetic of a given value such as `step // 100`. None for a value that does not mention the step."""
    if not isinstance(text, str) or STEP not in text:
        return None
    try:
        [statement] = parse_python(text, "").body
    except (InputError, ValueError):
        return None
    if not isinstance(statement, ast.Expr) or STEP not in syntax.free_names(statement):
        return None
    is_arithmetic = all(isinstance(each, _ARITHMETIC) for each in ast.walk(statement.value))
    if not is_arithmetic or syntax.free_names(statement) - {STEP, "length"}:
        what = f"{quoted(text)} is not arithmetic on the step."
        raise InputError(Location(subject=name), what, "Write one such as step + 1 or step // 100.")
    return statement.value


def _read_from_around(function: Function) -> list[str]:
    """The globals and the attributes that it reads, and that neither it nor its own methods assign."""
    reached = reached_methods(function.owner, function.node) if function.owner else [function.node]
    written = set().union(*map(syntax.paths_written, reached))
    outer = syntax.free_names(function.node)
    inputs = outer | syntax.parameters(function.node).keys()
    paths = [dotted_name(each) or "" for each in syntax.paths_read(function.node)]
    paths = [path for path in paths if path.partition(".")[0] in (inputs if "." in path else outer)]
    paths += [path for each in reached[1:] for path in map(ast.unparse, syntax.paths_read(each)) if "self." in path]
    return [path for path in dict.fromkeys(paths) if path not in written]


def counters_of(value: Value, inputs: Inputs, is_per_step: bool = False) -> list[Counter]:
    """Nothing for a function that is called once. With `is_per_step`, its only required parameter is the step."""
    function = function_in(value)
    if function is None:
        return []
    parameters = parameters_of(value)
    around = _read_from_around(function)
    said = {
        name: str(inputs.values[name])
        for name in [*(each.name for each in parameters), *around]
        if _is_said(name, inputs)
    }
    if not said and syntax.makes_schedule(function.node):
        return []
    required = [each.name for each in parameters if each.default is ABSENT and not inputs.has(each.name)]
    optional = [each.name for each in parameters if each.default is not ABSENT and not inputs.has(each.name)]
    mentioned = {each.id for each in ast.walk(function.node) if isinstance(each, ast.Name)}
    outer = [path for path in around if names.is_counter(path) and not inputs.has(path) and not _is_setting(path)]
    found = list(filter(names.is_counter, required))
    if found or any(names.is_counter(name) and not name.startswith("last_") for name in optional):
        outer = [path for path in outer if re.search("global_step|current_epoch", path)]
    if any(map(names.counts_epochs, found)):
        found += [name for name in required if name in ("i", "idx") and name in mentioned]
    if function.name == RATE_LINES:
        found = required
    if outer:
        found = [*(name for name in found if name in mentioned), *outer]
    if not found and not said:
        found = (
            [name for name in optional if names.is_counter(name) and not name.startswith("last_")][:1]
            or _doubtful_counter(required, [each.name for each in parameters])
            or (required if is_per_step and len(required) == 1 else [])
        )
    if len(found) == 1 and not said:
        return [Counter(found[0], names.share_of_run(found[0]) or STEP)]
    return [*(Counter(*each) for each in said.items()), *(Counter(name, None) for name in found)]


def _is_said(name: str, inputs: Inputs) -> bool:
    """Whether the user has given it in terms of the step. In `decay_style=step` that is only a word."""
    return inputs.has(name) and not names.is_choice(name) and formula_in(name, inputs.values[name]) is not None


def _is_setting(path: str) -> bool:
    """`args.epoch` is how many there are, and `args.step` how far apart the drops lie."""
    owner, _, name = path.rpartition(".")
    is_in_config = owner.rpartition(".")[2] in ("args", "opt", "cfg", "config", "hparams", "conf", "params")
    return is_in_config and name in ("epoch", "step", "iter", "iteration")


def _doubtful_counter(required: list[str], every: list[str]) -> list[str]:
    """`t` is the step. So is `iters`, where another parameter is the run's length."""
    found = [name for name in required if names.may_be_counter(name)]
    letters = [name for name in found if not names.is_length(name)]
    has_length = any(names.is_length(name) for name in every if name not in found)
    found = letters or (found if has_length else [])
    return found if len(found) == 1 else []
