"""A Python file as a design: a script, one function of it, or a module that schedlab exported."""

import ast
from contextlib import suppress
from dataclasses import replace

from schedlab.core.diagnostics import info
from schedlab.core.errors import InputError
from schedlab.design.model import Design
from schedlab.frameworks.functions.pointers import pointer_in
from schedlab.frameworks.scripts.reading import Reading
from schedlab.frameworks.source import Imported, ReadOptions, Source
from schedlab.frameworks.torch import read as script
from schedlab.frameworks.torch.pointed import read as pointed
from schedlab.frameworks.torch.stored_design import stored_in
from schedlab.frameworks.torch.stubs import Torch
from schedlab.frameworks.torch.write_module import module_text
from schedlab.schedules.formula import parse_python

_CONSTANTS = {"BASE_LR": "base", "TOTAL_STEPS": "length"}


def read(torch: Torch, source: Source, options: ReadOptions) -> Imported:
    """The code is the judge: the stored design counts only if exporting it gives that code."""
    stored = stored_in(source)
    if stored is None or not stored.schedules or pointer_in(options.variant):
        return _read_code(torch, source, options)[0]
    if design := _agreeing(stored, parse_python(source.text, source.name)):
        return Imported(design.replace(origin=source.origin("torch")))
    imported, _ = script.read(torch, source, options)
    clock = stored.schedules[stored.schedule_name()].clock
    schedules = {name: schedule.replace(clock=clock) for name, schedule in imported.design.schedules.items()}
    note = "The code is not what the stored design exports, so it is read as a script. Only the clock is kept."
    diagnostics = (info("module-changed", note), *imported.diagnostics)
    return replace(imported, design=imported.design.replace(schedules=schedules), diagnostics=diagnostics)


def design_and_reading(torch: Torch, source: Source, options: ReadOptions) -> tuple[Design, Reading]:
    imported, reading = _read_code(torch, source, options)
    return imported.design, reading


def _read_code(torch: Torch, source: Source, options: ReadOptions) -> tuple[Imported, Reading]:
    if pointer := pointer_in(options.variant):
        return pointed.read(torch, source, options, pointer.function)
    return script.read(torch, source, options)


def _agreeing(stored: Design, tree: ast.Module) -> Design | None:
    """The stored design, with the two constants that the module invites one to change."""
    changes = {}
    for statement in tree.body:
        match statement:
            case ast.Assign([ast.Name(name)], ast.Constant(value)) if name in _CONSTANTS:
                changes[_CONSTANTS[name]] = value
    code = _code(tree)
    exported = ast.unparse(tree)
    # The main schedule is the one that is not in the table of the others.
    for name in [name for name in stored.schedules if f"{name!r}: lambda step" not in exported][:2]:
        with suppress(InputError):
            design = stored.with_schedule(name, stored.schedules[name].replace(**changes))
            own = ast.parse(module_text(design, name))
            if code == _code(own) or code == _code(_without_set_base_lr(own)):
                return design
    return None


def _without_set_base_lr(tree: ast.Module) -> ast.Module:
    """The module as releases before 1.5 wrote it. It has the same curve, for an optimizer that starts from BASE_LR."""
    functions = {each.name: each for each in tree.body if isinstance(each, ast.FunctionDef)}
    tree.body.remove(functions["set_base_lr"])
    del functions["make_scheduler"].body[0]
    return tree


def _code(tree: ast.Module) -> list[str]:
    """What decides the rates, whatever a formatter has done to the layout, the imports or the docstring."""
    statements = tree.body[1:] if ast.get_docstring(tree) else tree.body
    return [ast.dump(statement) for statement in statements if not isinstance(statement, ast.Import | ast.ImportFrom)]
