"""Functions that another package calls, unseen: a network's `forward`, a data set's items, a loader's `collate_fn`.

They are not read. What their own lines change is marked instead, so a count that one keeps cannot pass for a constant.
"""

from schedlab.core.errors import quoted
from schedlab.pyreader.interpreter.machine import Machine
from schedlab.pyreader.interpreter.modules import resolved
from schedlab.pyreader.mentions import mentions
from schedlab.pyreader.values import ABSENT, Class, Frame, Function, Instance, Known, Op, Value

_OF_ANY_CLASS = ("__str__", "__repr__", "__del__")
_OF_A_BASE = ("forward", "train", "__iter__", "__getitem__", "__next__", "emit")
"""Those that a base from another package calls, or a loader."""


def doubt_hooks(machine: Machine, made: Instance) -> None:
    """Called for each object of the user's own class, once it is constructed."""
    cls = made.cls
    if cls is None or any(not own.frame.file for own in cls.order):
        return
    names = (*_OF_ANY_CLASS, *(_OF_A_BASE if _has_unseen_base(made) else ()))
    for name in names:
        method = machine.inherited(cls, name)
        if isinstance(method, Function) and (name != "train" or _switches_mode(method)):
            doubt_changes(machine, method, made)


def _has_unseen_base(made: Instance) -> bool:
    bases = made.cls.outside_bases if made.cls else []
    return any(not getattr(base, "path", "").startswith(("abc.", "typing.")) for base in bases)


def _switches_mode(method: Function) -> bool:
    return "mode" in (each.arg for each in method.node.args.args)


def doubt_changes(machine: Machine, function: Value, owner: Instance | None = None) -> None:
    """Marks the attributes of its `owner` that a function sets, and the globals that it changes."""
    if not isinstance(function, Function) or not function.frame.file:
        return
    found = mentions(function.node)
    message = f"{quoted(function.name)} changes this, and schedlab does not follow when it is called."
    if function.name != "forward" and machine.library.sets_rate(function.node):
        machine.unfollowed(f"{quoted(function.name)} may set the rate, and schedlab does not follow when it is called.")
    for name in sorted(found.own_writes) if owner else ():
        if owner and owner.cls and isinstance(value := _attribute(machine, owner, owner.cls, name), Known | Op):
            machine.set(owner, name, machine.marked(value, message))
    for name in sorted(found.shared | found.changed_roots):
        if (home := _home_of(name, function.frame)) is not None:
            machine.set(home, name, machine.doubt(resolved(machine, home.slots[name]), message))


def _attribute(machine: Machine, owner: Instance, cls: Class, name: str) -> Value:
    return owner.slots.get(name) or machine.inherited(cls, name)


def _home_of(name: str, frame: Frame | None) -> Frame | None:
    while frame is not None and frame.slots.get(name, ABSENT) is ABSENT:
        frame = frame.parent
    return frame
