"""A member of an enumeration is held as its value. Where Python tells the two apart, the result is marked."""

from schedlab.pyreader.interpreter.machine import Machine
from schedlab.pyreader.packages import base_names
from schedlab.pyreader.provenance import NO_PROVENANCE, Caveat, Provenance
from schedlab.pyreader.values import Class, Known, Value, text_of

BASES = frozenset(["Enum", "IntEnum", "StrEnum"])
_AS_ITS_VALUE = "A member of {} is drawn as if it were its value. In Python the two are never equal."


def declare(machine: Machine, cls: Class) -> None:
    """Called for each class, once its body has run."""
    for name, value in list(cls.slots.items()) if base_names(cls) & BASES and cls.frame.file else ():
        if isinstance(value, Known):
            machine.set(cls, name, member(machine, cls, value))
            machine.remember(("member of", value), Known(cls.name))


def member(machine: Machine, cls: Class, value: Value) -> Value:
    """With a base such as `str`, a member equals its value. Without one, it equals only itself."""
    if base_names(cls) != {"Enum"} or not cls.frame.file:
        return value
    return machine.marked(value, _AS_ITS_VALUE.format(cls.name))


def _marks(machine: Machine, value: Value) -> Provenance:
    """The marks that `member` has put on a member. Any other value has none."""
    if not isinstance(value, Known) or not any(isinstance(part, Caveat) for part in value.provenance):
        return NO_PROVENANCE
    message = _AS_ITS_VALUE.format(text_of(machine.recall(("member of", value))))
    return frozenset(part for part in value.provenance if isinstance(part, Caveat) and part.message == message)


def value_of(machine: Machine, value: Value) -> Value:
    """`member.value`, which needs no mark."""
    marks = _marks(machine, value)
    return Known(value.value, value.provenance - marks) if marks and isinstance(value, Known) else value


def beside(machine: Machine, value: Value, others: Provenance) -> Value:
    """A member that is compared with members of its own class acts as its value does. `others` has their marks."""
    own = {part.message for part in _marks(machine, value) if isinstance(part, Caveat)}
    is_alike = own and any(isinstance(part, Caveat) and part.message in own for part in others)
    return value_of(machine, value) if is_alike else value


def compared(machine: Machine, left: Value, right: Value) -> tuple[Value, Value]:
    """The two sides of `==` or `is`, without their marks if they are members of one class."""
    return beside(machine, left, _marks(machine, right)), beside(machine, right, _marks(machine, left))


def spelt_out(machine: Machine, value: Value, result: Value) -> Value:
    """The result of `str(value)` or `value.name`, marked if the value may be a member."""
    owner = text_of(machine.recall(("member of", value))) if text_of(value) else None
    if owner is None:
        return result
    message = f"If this is a member of {owner}, Python gives its name here. It is drawn with its value."
    return machine.marked(result, message)
