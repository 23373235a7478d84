"""The functions that some schedulers take: a formula in the step, or a closed-form stage."""

import ast
from typing import Annotated, Any

import numpy as np
from pydantic import Field, PlainSerializer, PlainValidator

from schedlab.core import limits
from schedlab.core.arrays import Floats
from schedlab.core.errors import InputError
from schedlab.core.location import in_design
from schedlab.schedules.formula import Formula
from schedlab.schedules.shapes import Constant
from schedlab.schedules.stage import Context, Stage, dump_stage, parse_stage
from schedlab.schedules.torch.state import Group, Raises, SchedulerState
from schedlab.schedules.units import (
    FACTOR_PER_STEP,
    FieldUnit,
)

Function = Formula | Stage


def _to_function(value: Any) -> Function:
    if isinstance(value, Formula):
        return value
    if not isinstance(value, dict | Stage):
        return Formula.parse(str(value) if isinstance(value, str | int | float) else "")
    stage = parse_stage(value)
    if not stage.closed_form:
        raise ValueError("A function cannot hold a torch scheduler. Use a closed-form shape, or a formula.")
    return stage


def _to_functions(value: Any) -> Function | tuple[Function, ...]:
    if isinstance(value, list | tuple) and len(value) > limits.GROUPS:
        raise ValueError(f"There are more than the limit of {limits.GROUPS} parameter groups. Give one function.")
    return tuple(map(_to_function, value)) if isinstance(value, list | tuple) else _to_function(value)


def _dump(value: Function | tuple[Function, ...]) -> Any:
    if isinstance(value, tuple):
        return [_dump(item) for item in value]
    return dump_stage(value) if isinstance(value, Stage) else value.text


class _Substitute(ast.NodeTransformer):
    def __init__(self, step: str) -> None:
        self.step = ast.parse(step, mode="eval").body

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self.step if node.id == "step" else node

    def within(self, formula: Formula) -> str:
        return ast.unparse(self.visit(ast.parse(formula.text)))


def _rescaled(function: Function | tuple[Function, ...], ratio: float) -> Any:
    if isinstance(function, tuple):
        return [_rescaled(each, ratio) for each in function]
    if isinstance(function, Stage):
        return function.rescaled(ratio)
    return _Substitute(f"step / {ratio!r}").within(function)


def _rescaled_per_step(function: Function | tuple[Function, ...], ratio: float) -> Any:
    """The factor of one step is spread over the steps that take its place."""
    if isinstance(function, tuple):
        return [_rescaled_per_step(each, ratio) for each in function]
    if isinstance(function, Constant):
        return function.replace(value=FACTOR_PER_STEP.convert(function.value, ratio))
    if isinstance(function, Formula) and "step" not in function.text:
        return f"({function.text}) ** {1 / ratio!r}"
    if isinstance(function, Formula) and ratio >= 1:
        return f"({_Substitute(f'math.ceil(step / {ratio!r})').within(function)}) ** {1 / ratio!r}"
    what = "Its factor changes from step to step, and no formula gives the product of those on the other clock."
    raise InputError(in_design("lr_lambda"), what, "Write it as a LambdaLR, or keep the clock.")


FUNCTION_OF_STEP = FieldUnit("factor, by step", _rescaled)
FUNCTION_PER_STEP = FieldUnit("factor per step, by step", _rescaled_per_step)

StepFunction = Annotated[Function, PlainValidator(_to_function), PlainSerializer(_dump), FUNCTION_OF_STEP]
StepFunctions = Annotated[
    Function | tuple[Function, ...],
    PlainValidator(_to_functions),
    PlainSerializer(_dump),
    FUNCTION_OF_STEP,
    Field(description="A formula in step, such as 0.95 ** step, or a closed-form stage."),
]


def function_values(name: str, steps: Floats, node: SchedulerState, group: Group) -> Floats:
    """The scheduler's argument `name` at each step."""
    function: Function = group.pick(node, name)
    if isinstance(function, Stage):
        return (function.unmuted(group.context) or Constant()).factors(np.maximum(steps, 0), group.context)
    values = function.over(steps)
    if np.isnan(values.sum()) and np.isnan(values).any():
        index = int(np.isnan(values).argmax())
        problem: Exception = OverflowError("a number grows too large")
        try:
            function(int(steps[index]))
        except (ArithmeticError, ValueError) as error:
            problem = error
        reason = (
            f"Its {name} fails for step = {int(steps[index]):,}: {problem.args[-1]}. Guard that case in the formula."
        )
        raise Raises(node, type(problem).__name__, reason, index)
    return values


def describe_function(function: Function | tuple[Function, ...], context: Context) -> str:
    if isinstance(function, tuple):
        return describe_function(function[context.group % len(function)], context) if function else "nothing"
    if isinstance(function, Stage):
        return f"a {function.kind} that {function.describe(context)}"
    return function.text
