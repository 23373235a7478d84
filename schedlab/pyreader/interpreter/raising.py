"""When Python's own operations raise. It is only worked out inside a `try`."""

from collections.abc import Sequence

from schedlab.pyreader.interpreter.catching import UNSEEN, UNSURE, classes_of, note, throw
from schedlab.pyreader.interpreter.machine import Machine
from schedlab.pyreader.terms import OPERATIONS, apply, both
from schedlab.pyreader.values import NONE, ZERO, Dict, Items, Known, Unknown, Value, is_numeric, skipped_in, within


def raise_if(machine: Machine, exception: str, test: Value) -> None:
    if machine.handlers:
        throw(machine, machine.handlers, classes_of(exception), test)


def check_arithmetic(machine: Machine, name: str, args: Sequence[Value]) -> None:
    """Raises in the script where the operation of this name would."""
    if not machine.handlers or name not in OPERATIONS:
        return
    known = [arg.value for arg in args if isinstance(arg, Known)]
    if len(known) == len(args):
        if name in ("*", "%") and any(isinstance(value, str) for value in known):
            return
        try:
            OPERATIONS[name](*known)
        except (ArithmeticError, ValueError, TypeError) as error:
            machine.fail(type(error).__name__)
    elif not all(map(is_numeric, args)):
        if NONE in args and name not in ("==", "!="):
            machine.fail("TypeError")
    elif name in ("/", "//", "%"):
        raise_if(machine, "ZeroDivisionError", apply("==", args[1], ZERO))
    elif name in ("**", "math.pow"):
        exception = "ZeroDivisionError" if name == "**" else "ValueError"
        raise_if(machine, exception, both(apply("<", args[1], ZERO), apply("==", args[0], ZERO)))
    elif name in ("math.log", "math.log2", "math.log10"):
        raise_if(machine, "ValueError", apply("<=", args[0], ZERO))
    elif name == "math.sqrt":
        raise_if(machine, "ValueError", apply("<", args[0], ZERO))


def checked(machine: Machine, result: Value, operands: Sequence[Value]) -> Value:
    """The result of any operation. One that could not be worked out from plain data may be an exception instead.

    One that could not be worked out because a call was skipped comes to hold that.
    """
    if machine.skipped and isinstance(result, Unknown) and not result.skipped and not result.path:
        result.holds += tuple(skipped_in(operands))
    if machine.handlers and isinstance(result, Unknown):
        is_plain = all(isinstance(each, Items | Dict) or is_numeric(each) for each in within(list(operands)))
        note(machine, machine.handlers, UNSURE if is_plain and operands else UNSEEN)
    return result
