"""Tests and branches. A test that cannot be decided has both its branches read, each under its condition."""

import ast
import re
import sys
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from schedlab.pyreader.formulas import NoFormula, over
from schedlab.pyreader.interpreter.containers import as_test
from schedlab.pyreader.interpreter.machine import Machine
from schedlab.pyreader.interpreter.memory import MOST_TRIED, Address
from schedlab.pyreader.provenance import Caveat, Literal, has_placeholder
from schedlab.pyreader.syntax import ends_the_run, facts, is_constant, last_name, walk
from schedlab.pyreader.terms import based, choose, conditions, narrowed, negation, or_else
from schedlab.pyreader.trace import GoesOn
from schedlab.pyreader.values import (
    FALSE,
    NONE,
    TRUE,
    Box,
    Frame,
    Known,
    Op,
    Slot,
    Unknown,
    Value,
    leaves,
    provenance_of,
)
from schedlab.sources.settings import Setting

_NOT_FOUND = re.compile(r"Exception|FileNotFound|OSError|IOError|IndexError")
_TRAINS = re.compile(r"\.(step|backward)$|^train(?![\w.]*\.\w*(load|resume|restore)\w*$)", re.MULTILINE)


def decided(machine: Machine, value: Value) -> Value:
    """A test, with what the open tests and the loop's range tell of it."""
    if isinstance(value, Known):
        return value
    for known, outcome in machine.context.path:
        if known == value:
            return Known(outcome)
    for each in machine.passes:
        if each.iterations is not None and each.iterations <= MOST_TRIED and leaves(value) == {each.index}:
            try:
                outcomes = over(value, np.arange(float(each.iterations))) != 0
            except NoFormula:
                break
            machine.spend(each.iterations // 200)
            if outcomes.all() or not outcomes.any():
                return Known(bool(outcomes[0]), value.provenance if isinstance(value, Op) else frozenset())
    return narrowed(value, machine.context.path)


def either_way(
    machine: Machine, is_true: Value, yes: Callable[[], Value | None], no: Callable[[], Value | None]
) -> Value:
    if isinstance(is_true, Known):
        return based((yes() if is_true.value else no()) or NONE, is_true.provenance)
    results = []
    outer = machine.context
    for outcome, branch in ((True, yes), (False, no)):
        machine.assume(conditions(is_true, outcome))
        results.append(branch() or NONE)
        machine.context = outer
    return choose(is_true, *results)


def test(machine: Machine, node: ast.expr, frame: Frame) -> Value:
    match node:
        case ast.UnaryOp(ast.Not(), operand):
            return negation(test(machine, operand, frame))
        case ast.BoolOp(op, [first, *others]):
            rest = others[0] if len(others) == 1 else ast.BoolOp(op, others)
            if isinstance(op, ast.And):
                return either_way(
                    machine, test(machine, first, frame), lambda: test(machine, rest, frame), lambda: FALSE
                )
            return either_way(machine, test(machine, first, frame), lambda: TRUE, lambda: test(machine, rest, frame))
    value = as_test(machine, machine.evaluate(node, frame))
    open_parts = [leaf for leaf in leaves(value) if isinstance(leaf, Unknown)]
    if open_parts and machine.inputs.values and machine.inputs.has(text := ast.unparse(node)):
        return as_test(machine, machine.setting(text, NONE))
    for part in open_parts:
        if part.test is None and frame.file:
            part.test = (node, machine.place, value is part or value == Op("if", (part, TRUE, FALSE)))
    return decided(machine, value)


def _resumes(machine: Machine, block: Sequence[ast.AST]) -> bool:
    calls = "\n".join(facts(statement).calls for statement in block)
    return bool(machine.library.resumes.search(calls)) and not _TRAINS.search(calls)


def _finds_nothing_to_load(machine: Machine, node: ast.If) -> bool:
    """Whether it is the early `return` of a function that goes on to load a checkpoint."""
    body = getattr(machine.calling[-1], "body", None) if machine.calling and not machine.passes else None
    if not isinstance(body, list) or node not in body or node.orelse or not isinstance(node.body[-1], ast.Return):
        return False
    return not _resumes(machine, node.body) and _resumes(machine, body[body.index(node) + 1 :])


def _finds_checkpoint(block: list[ast.stmt]) -> bool:
    """Whether it works out what to resume from, as a search of the run's folder does."""
    if not any("resume" in facts(line).words for line in block):
        return False
    assignments = (part for line in block for part in walk(line) if isinstance(part, ast.Assign))
    named = (each for each in assignments if last_name(each.targets[0]).startswith("resume"))
    return any(not is_constant(each.value) for each in named)


def branch(machine: Machine, node: ast.If, frame: Frame) -> None:
    is_true = test(machine, node.test, frame)
    blocks = {True: node.body, False: node.orelse}
    is_open = has_placeholder(provenance_of(is_true)) and isinstance(is_true, Known)
    if frame.file and (is_open or any(isinstance(leaf, Unknown) for leaf in leaves(is_true))):
        is_true = _presumed(machine, node, is_true)
    if not isinstance(is_true, Known) and frame.file and _finds_nothing_to_load(machine, node):
        is_true = as_test(machine, machine.setting(ast.unparse(node.test), TRUE))
    if not isinstance(is_true, Known):
        for outcome, block in blocks.items():
            with machine.under(is_true, outcome):
                machine.execute(block, frame)
                if block and isinstance(block[-1], ast.Raise) and frame.file:
                    _stop_for_raise(machine)
        return
    taken = blocks[bool(is_true.value)]
    skipped = blocks[not is_true.value]
    settings = frozenset(part for part in is_true.provenance if not isinstance(part, Literal))
    if frame.file and skipped and _resumes(machine, skipped):
        machine.library.skipped(machine, skipped, frame)
    caveats = frozenset(part for part in is_true.provenance if isinstance(part, Caveat))
    if caveats and machine.passes and any(isinstance(line, ast.Break | ast.Return) for line in skipped):
        machine.consult(Known(False, caveats))  # With the true value, the loop might end here.
    machine.execute(taken, frame)
    if settings and frame.file:
        rest_on_test(machine, node, frame, Known(is_true.value, settings))
        if ends_the_run(taken) and any(isinstance(part, Setting) and part.kind == "given" for part in settings):
            machine.emit(GoesOn(NONE))


def _presumed(machine: Machine, node: ast.If, is_true: Value) -> Value:
    """A run that starts afresh and goes through: it neither fails nor loads a checkpoint."""
    ends = [ends_the_run(block) for block in (node.body, node.orelse)]
    if ends[0] != ends[1] and not any(isinstance(leaf, Unknown) and leaf.counters for leaf in leaves(is_true)):
        return Known(ends[1])
    resumes = [_resumes(machine, block) or _finds_checkpoint(block) for block in (node.body, node.orelse)]
    if all(resumes) and _may_start_afresh(machine, node.orelse):
        resumes[1] = False
    return _afresh(machine, node.test, is_true, resumes)


def _may_start_afresh(machine: Machine, block: list[ast.stmt]) -> bool:
    """Whether some way through its own tests loads nothing, as with `elif args.pretrained:`."""
    loading = (line for line in block if _resumes(machine, [line]))
    return all(
        isinstance(line, ast.If) and any(_may_start_afresh(machine, each) for each in (line.body, line.orelse))
        for line in loading
    )


def _afresh(machine: Machine, node: ast.expr, is_true: Value, resumes: list[bool]) -> Value:
    """If one of a test's two branches loads a checkpoint, the other is taken."""
    if resumes[0] != resumes[1] and not machine.passes:
        return as_test(machine, machine.setting(ast.unparse(node), Known(resumes[1])))
    return is_true


def choice(machine: Machine, node: ast.IfExp, frame: Frame) -> Value:
    """The test of a conditional expression, for a run that starts afresh."""
    is_true = test(machine, node.test, frame)
    if not frame.file or not any(isinstance(leaf, Unknown) for leaf in leaves(is_true)):
        return is_true
    return _afresh(machine, node.test, is_true, [_resumes(machine, [arm]) for arm in (node.body, node.orelse)])


def fresh_start(machine: Machine, node: ast.Try) -> tuple[list[ast.stmt], ast.ExceptHandler] | None:
    """For a `try` around the loading of a checkpoint: what a fresh run does of it, and the handler that it meets."""
    first = next((number for number, line in enumerate(node.body) if _resumes(machine, [line])), None)
    if first is None or machine.passes or not _resumes(machine, node.body):
        return None
    for handler in node.handlers:
        if _NOT_FOUND.search(ast.unparse(handler.type) if handler.type else "Exception"):
            return None if ends_the_run(handler.body) else (node.body[:first], handler)
    return None


def optional_import(machine: Machine, node: ast.Try) -> tuple[Known, ast.ExceptHandler] | None:
    """For a `try` that starts with an import: whether the package is installed, and the handler if it is not."""
    match node.body[0]:
        case ast.Import([ast.alias(name), *_]) | ast.ImportFrom(str() as name, _, 0):
            package = name.partition(".")[0]
        case _:
            return None
    for handler in node.handlers if package not in sys.stdlib_module_names else ():
        if re.search("Import|ModuleNot|Exception", ast.unparse(handler.type) if handler.type else "Exception"):
            installed = machine.setting(f"{package}_is_installed", TRUE)
            return (installed, handler) if isinstance(installed, Known) else None
    return None


def _stop_for_raise(machine: Machine) -> None:
    loops = machine.context.loops
    caught_at = len(machine.handlers[-1].birth.loops) if machine.handlers else None
    if loops and (caught_at is None or caught_at < len(loops)):
        machine.stop(None if caught_at is None else loops[caught_at])


def rest_on_test(machine: Machine, node: ast.stmt, frame: Frame, outcome: Known) -> None:
    """What either branch assigns would be another value, had the test come out otherwise."""
    told = facts(node)
    if machine.library.concerns.search(told.calls) or any(last_name(target) == "lr" for target in told.targets):
        machine.consult(outcome)
    for box, key in assigned_in(node, frame):
        if isinstance(value := box.slots.get(key), Known | Op):
            machine.set(box, key, based(value, outcome.provenance))


def assigned_in(node: ast.AST, frame: Frame) -> Iterator[Address]:
    """The slots that some code assigns, as far as that can be told without reading it."""
    for target in facts(node).targets[:30]:
        owner = _owner_of(target, frame)
        if isinstance(owner, Box):
            yield owner, last_name(target)


def _owner_of(target: ast.expr, frame: Frame) -> Value | None:
    if not isinstance(target, ast.Attribute | ast.Subscript):
        return frame.shared.get(last_name(target), frame)
    name = last_name(target.value)
    outer = _owner_of(target.value, frame) if name else None
    if outer is frame and name not in frame.slots:
        outer = frame.module
    return outer.slots.get(name) if isinstance(outer, Box) else None


def goes_on(machine: Machine, frame: Frame) -> bool:
    """Whether code after a `return`, `break` or `continue` may be reached. If so, that becomes its condition."""
    for box in frame.exits:
        # From inside a summarised loop, the trace's own Stop does the leaving.
        if len(box.birth.loops) == len(machine.context.loops):
            left = decided(machine, or_else(machine.get(box, Slot.LEFT), FALSE))
            if not isinstance(left, Known):
                machine.assume(conditions(left, False))
            elif left.value:
                return False
    return True
