"""A trace as text, for those who work on the reader or teach it a package."""

from collections.abc import Iterator
from dataclasses import fields
from itertools import count

from schedlab.pyreader.terms import BINARY, COMPARISONS
from schedlab.pyreader.trace import Event, Loop, Probe, Statement, Stop, Write
from schedlab.pyreader.values import (
    ABSENT,
    FLAT_INDEX,
    NONE,
    Carried,
    Index,
    Instance,
    Items,
    Known,
    Op,
    Read,
    Unknown,
    Value,
    name_of,
)

_INFIX = {*BINARY.values(), *COMPARISONS.values()}
_COMMON_FIELDS = {each.name for each in fields(Event)}


def format_trace(trace: list[Statement]) -> str:
    """A statement on each line, after its line in the script.

    `i1` is a loop's index, `$x` a loop-carried variable, `r1` what one held when it was read, and `?x` an unknown.
    Reads that nothing uses are left out.
    """
    used = _Printer(shown=set())
    list(used.lines(trace, 0))
    return "\n".join(_Printer(shown=set(used.names)).lines(trace, 0))


class _Printer:
    def __init__(self, shown: set[object]) -> None:
        self.shown = shown
        """The reads that get a line."""
        self.names: dict[object, str] = {FLAT_INDEX: "step"}
        self.numbers = {"i": count(1), "r": count(1)}

    def lines(self, body: list[Statement], depth: int) -> Iterator[str]:
        for statement in body:
            if isinstance(statement, Read) and statement not in self.shown:
                continue
            line = "" if isinstance(statement, Read) else statement.place.line
            yield f"{line:>4}  {'    ' * depth}{self.statement(statement)}"
            if isinstance(statement, Loop):
                yield from self.lines(statement.body, depth + 1)

    def statement(self, statement: Statement) -> str:
        if isinstance(statement, Read):
            return f"{self.value(statement)} = {self.variable(statement.variable)}"
        tests = [("" if outcome else "not ") + self.operand(test) for test, outcome in statement.path]
        return (f"if {' and '.join(tests)}: " if tests else "") + self.action(statement)

    def action(self, statement: Write | Stop | Event | Probe | Loop) -> str:
        match statement:
            case Write():
                return f"{self.variable(statement.variable)} = {self.value(statement.value)}"
            case Stop():
                return "exit" if statement.loop is None else f"break {self.value(statement.loop)}"
            case Loop():
                iterations = "count()" if statement.count is None else f"range({self.value(statement.count)})"
                return f"for {self.value(statement.index)} in {iterations}:"
            case Probe():
                return f"probe {self.value(statement.values)}"
        arguments = [] if statement.subject == NONE else [self.value(statement.subject)]
        own = (each.name for each in fields(statement) if each.name not in _COMMON_FIELDS)
        arguments += [f"{name}={self.value(getattr(statement, name))}" for name in own]
        return f"{type(statement).__name__}({', '.join(arguments)})"

    def variable(self, variable: Carried) -> str:
        """A second one of the same name gets a prime."""
        if variable not in self.names:
            name = "$" + variable.name.removeprefix("Slot.")
            while name in self.names.values():
                name += "'"
            self.names[variable] = name
        return self.names[variable]

    def value(self, value: object) -> str:
        match value:
            case Known():
                return repr(value.value)
            case Index() | Read():
                letter = "i" if isinstance(value, Index) else "r"
                return self.names.get(value) or self.names.setdefault(value, f"{letter}{next(self.numbers[letter])}")
            case Op():
                return self.operation(value)
            case list() | tuple():
                return f"[{', '.join(map(self.value, value))}]"
            case dict():
                return "{" + ", ".join(f"{key}: {self.value(item)}" for key, item in value.items()) + "}"
            case Value():
                return self.object(value)
        return repr(value)

    def object(self, value: Value) -> str:
        if isinstance(value, Unknown):
            return f"?{value.name}"
        if isinstance(value, Items) and all(isinstance(item, Known | Op | Read) for item in value.slots.values()):
            return self.value(list(value.slots.values()))
        kind = value.cls.name if isinstance(value, Instance) and value.cls else type(value).__name__
        return "<absent>" if value is ABSENT else name_of(value) or f"<{kind}>"

    def operation(self, term: Op) -> str:
        if term.name == "if":
            test, yes, no = map(self.operand, term.args)
            return f"{yes} if {test} else {no}"
        if term.name in _INFIX:
            return f" {term.name} ".join(map(self.operand, term.args))
        return f"{term.name}({', '.join(map(self.value, term.args))})"

    def operand(self, value: Value) -> str:
        is_compound = isinstance(value, Op) and (value.name in _INFIX or value.name == "if")
        return f"({self.value(value)})" if is_compound else self.value(value)
