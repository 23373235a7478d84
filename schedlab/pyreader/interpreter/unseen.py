"""Calls of code that cannot be seen. Their result is unknown, and what they are given may be changed."""

import ast
import re
import sys
from dataclasses import replace

from schedlab.core.errors import quoted
from schedlab.pyreader.interpreter import sequences
from schedlab.pyreader.interpreter.machine import Call
from schedlab.pyreader.interpreter.objects import forget
from schedlab.pyreader.interpreter.raising import checked
from schedlab.pyreader.interpreter.skipping import call_skipped
from schedlab.pyreader.mentions import CHANGES_SETTINGS, ONLY_LOOKS
from schedlab.pyreader.terms import unknown_from
from schedlab.pyreader.values import (
    ZERO,
    Dict,
    Function,
    Instance,
    Items,
    Known,
    Op,
    Partial,
    Slot,
    Unknown,
    Value,
    View,
    arrays_in,
    name_of,
    text_of,
)

_LAUNCHES = re.compile(r"(spawn|launch(er)?|start_processes|Process|Thread)$")
_PROGRESS_BAR = re.compile(r"(tqdm\w*|progress_?bar|alive_it)$", re.IGNORECASE)
_CHANGING = re.compile(r"^(heapq|bisect|operator)\.|shuffle$|^numpy\.(put\w*|place|fill_diagonal|\w+\.at)$")
"""Functions that may change their first argument, whether or not their result is used."""
_MAY_CHANGE = frozenset(["operator", "functools", "collections", "random", "heapq", "bisect", "threading", "ctypes"])
"""The standard library's other modules change no list, mapping or object that they are given."""


def call_unseen(call: Call, function: Unknown) -> Value:
    machine = call.machine
    if function.lost_in is not None and any(isinstance(each, Function | Partial) for each in function.holds):
        machine.use_lost(function)
    is_skipped = call_skipped(call, function)
    if (found := machine.library.unseen_call(call)) is not None:
        return found
    shown = ",".join(repr(arg.value) if isinstance(arg, Known) else name_of(arg) or "…" for arg in call.args[:2])
    name = f"{function.name}({shown[:40]})"
    if not machine.passes and machine.inputs.has(name):
        return machine.setting(name, Known(None))
    if _PROGRESS_BAR.search(function.name) and call.args and text_of(call.args[0]) is None and not function.causes:
        return machine.dispatch(replace(call, function=machine.from_outside("tqdm.tqdm")))
    if _LAUNCHES.search(function.name) and (result := _launch(call)) is not None:
        return result
    _lose_what_it_changes(call, function)
    if not is_skipped and not function.path.startswith(("heapq.", "bisect.")):  # These change only their list.
        _doubt_arguments(call, function)
    if function.causes:
        return checked(machine, unknown_from([function]), [])
    result = machine.unknown(name, holds=_shared_with_result(call, function))
    result.askable &= not any(isinstance(arg, Op) for arg in call.args)
    result.made_by = function.path
    return checked(machine, result, call.passed if _is_standard(function) else [])


def _shared_with_result(call: Call, function: Unknown) -> list[Value]:
    """NumPy's result may be a view of an array, and the standard library's may hold a mapping.

    That of a skipped object's method may be the object again. If the method is given data, its result is data.
    """
    if function.skipped and all(each.askable for each in call.passed if isinstance(each, Unknown)):
        return list(function.skipped)
    package = function.path.partition(".")[0]
    if package in _MAY_CHANGE:
        return [arg for arg in call.args if isinstance(arg, Dict)]
    return arrays_in(call.args) if package in ("numpy", "torch") else []


def _is_standard(function: Unknown) -> bool:
    return function.path.partition(".")[0] in sys.stdlib_module_names


def _launch(call: Call) -> Value | None:
    """`launch(main, args=(…))` and its like. A parameter in front of those arguments is the rank."""
    machine = call.machine
    function = call.keywords.get("target") or call.get(0, "fn")
    args = sequences.listed(machine, call.keywords.get("args") or call.get(1))
    if not isinstance(function, Function) or args is None:
        return None
    is_ranked = len(args) < len(function.node.args.args) - len(function.defaults)
    machine.call(function, *([ZERO] if is_ranked else []), *args)
    return machine.unknown()


def _lose_what_it_changes(call: Call, function: Unknown) -> None:
    machine = call.machine
    changed = [call.keywords["out"]] if "out" in call.keywords else []
    if _CHANGING.search(function.path or function.name):
        changed += call.args[:1]
    if function.path.startswith("numpy.") and call.is_statement and not ONLY_LOOKS.search(function.path):
        changed += call.args[-1:]
    if isinstance(call.receiver, Unknown) and (call.is_statement or function.name.endswith("_")):
        changed += arrays_in(call.receiver.holds)
    for box in changed:
        if isinstance(box, Items | Dict):
            cause = machine.unknown(why=f"schedlab does not follow what {quoted(function.name)} does to this.")
            forget(machine, box, cause)


def _doubt_arguments(call: Call, function: Unknown) -> None:
    """A function that is called for its effect may change what it is given, unless its name says that it only looks."""
    machine = call.machine
    name = function.name.partition("(")[0].rpartition(".")[2] if function.made_by else function.name.rpartition(".")[2]
    maker = call.receiver.made_by if isinstance(call.receiver, Unknown) else function.made_by
    package = (function.path or maker).partition(".")[0]
    if package in machine.library.packages or (package in sys.stdlib_module_names and package not in _MAY_CHANGE):
        return
    says_so = bool(CHANGES_SETTINGS.search(name))
    if not says_so and (name[:1].isupper() or ONLY_LOOKS.search(name.lower())):
        return
    name = name or (ast.unparse(call.node.func) if call.node else "")
    message = f"{quoted(name)} is given the settings and may change them, but its code is not here."
    if isinstance(call.receiver, Dict) or (isinstance(call.receiver, Instance) and name.startswith("__")):
        machine.doubt(call.receiver, message)
    if not call.is_statement:
        return
    # A method such as `meter.update(values)` changes its own object.
    given = call.passed if function.path or not says_so else []
    is_written_to = isinstance(call.receiver, Unknown) and bool(call.receiver.slots)
    owner = function.owner or (call.receiver if is_written_to else None)
    for each in [*given, *([owner] if owner and says_so else [])]:
        box = each.box if isinstance(each, View) else each
        is_settings = isinstance(box, Instance) and (says_so or Slot.REST not in box.slots)
        if isinstance(box, Items) and box.kind != "tuple" and not box.slots:
            forget(machine, box, machine.unknown(why=message))
        elif isinstance(box, Dict | Items) or is_settings or box is owner:
            machine.doubt(box, message)
