"""Calls: of the script's own functions and classes, and of code that cannot be seen."""

import ast
from dataclasses import replace
from functools import partial

from schedlab.core import limits
from schedlab.core.errors import quoted, suggestion
from schedlab.pyreader.errors import Refusal
from schedlab.pyreader.interpreter import enums, fields, methods, objects, sequences
from schedlab.pyreader.interpreter.accounting import account_for_extras, accounted, explained
from schedlab.pyreader.interpreter.iteration import Receiver
from schedlab.pyreader.interpreter.machine import Call, Machine, with_args
from schedlab.pyreader.interpreter.objects import Super, inherited, special
from schedlab.pyreader.interpreter.skipping import unless_skipped
from schedlab.pyreader.interpreter.uncalled import doubt_hooks
from schedlab.pyreader.interpreter.unseen import call_unseen
from schedlab.pyreader.mentions import mentions
from schedlab.pyreader.packages import Native, base_names
from schedlab.pyreader.syntax import facts
from schedlab.pyreader.terms import choose, or_else, present, unknown_from
from schedlab.pyreader.values import (
    ABSENT,
    FALSE,
    NONE,
    Class,
    Dict,
    Frame,
    Function,
    Generator,
    Instance,
    Method,
    Op,
    Partial,
    Read,
    Slot,
    Unknown,
    Value,
    View,
    alternatives,
    is_numeric,
    keys_of,
    leaves,
    name_of,
    watched_in,
)

_DEEPEST = 40
_MOST_RECURSIONS = 4
_PLAIN_BASES = frozenset(
    ["object", "ABC", "Generic", "Protocol", "NamedTuple", "Enum", "IntEnum", "StrEnum", "dict", "Namespace"]
)
_HOOKS = frozenset(["__new__", "__getattribute__", "model_post_init", "__attrs_post_init__"])
_NAMESPACES = frozenset(["Namespace", "SimpleNamespace"])


def dispatch(call: Call) -> Value:
    machine = call.machine
    function = call.function
    match function:
        case Function():
            return _call_function(call, function)
        case Native():
            return explained(call, accounted(call, function.name, function.run))
        case Partial(inner, args, keywords):
            return dispatch(replace(with_args(call, inner, *args), keywords=keywords | call.keywords))
        case Unknown() if function.stands_for is None:
            return call_unseen(call, function)
        case Class():
            return _instantiate(call, function)
        case Op() if not function.numeric:
            return machine.each(function, lambda each: dispatch(replace(call, function=each)))
        case Method():
            return _call_method(call, function)
    return _call_object(call, function)


def _call_method(call: Call, method: Method) -> Value:
    """A method that is not written in the script."""
    machine = call.machine
    match method:
        case Method(Function() as getter, "setter"):
            if isinstance(setter := call.get(0), Function):
                getter.setter = setter
            return getter
        case Method(Super(_, instance), name):
            return _call_base(call, instance, name)
        case Method(Read() as held, name) if not is_numeric(held):
            unknown = machine.unknown(f"{held.variable.name}.{name}", f"schedlab does not follow '{name}' here.")
            unknown.askable = False
            return call_unseen(call, unknown)
        case Method(Class() as cls, name):
            return machine.library.unseen_call(call) or machine.unknown(f"{cls.name}.{name}()")
    return machine.own_method(call) or accounted(
        call, f"{method.name}()", lambda own: methods.call_method(own, method.owner, method.name)
    )


def _call_object(call: Call, function: Value) -> Value:
    """A network's `forward` is followed only where it may bear on what the library looks for."""
    machine = call.machine
    if method := special(machine, function, "__call__"):
        return dispatch(replace(call, function=method))
    if (result := machine.own_method(replace(call, function=Method(function, "__call__")))) is not None:
        return result
    if isinstance(function, Instance) and (forward := special(machine, function, "forward")):
        is_given_watched = bool(watched_in([function, *call.passed]))
        is_concerned = is_given_watched and function.cls and _concerns(machine, function.cls)
        if is_concerned or _changes_watched(machine, forward, is_given_watched):
            return dispatch(replace(call, function=forward))
        return machine.unknown(f"{function.name}()")
    return machine.library.unseen_call(call) or machine.unknown(name_of(function) + "()")


def _changes_watched(machine: Machine, method: Value, is_given_watched: bool) -> bool:
    """Whether its own lines set the rate, or may write to an object that the library watches."""
    function = method.function if isinstance(method, Partial) else method
    if not isinstance(function, Function) or not function.frame.file:
        return False
    found = mentions(function.node)
    changed = [function.frame.slots.get(name, NONE) for name in found.changed_roots]
    return bool(watched_in(changed) or (is_given_watched and found.other_writes)) or machine.library.sets_rate(
        function.node
    )


def _call_base(call: Call, instance: Value, name: str) -> Value:
    """A method of a base class from outside the project."""
    machine = call.machine
    if isinstance(instance, Instance) and (objects.is_mapping(instance) or name == "__setattr__"):
        return methods.call_method(call, View(instance), name)
    if (
        name == "__init__"
        and isinstance(instance, Instance)
        and instance.cls
        and base_names(instance.cls) & _NAMESPACES
    ):
        return methods.call_method(call, View(instance), name)
    if name == "__init__" and isinstance(instance, Instance) and instance.cls and not instance.cls.outside_bases:
        return NONE
    bases = instance.cls.outside_bases if isinstance(instance, Instance) and instance.cls else []
    if isinstance(instance, Instance) and (result := _call_parser(call, instance, bases, name)) is not None:
        return result
    base = next((base for base in bases if isinstance(base, Unknown)), machine.unknown("super()"))
    if name == "__init__":
        return call_unseen(replace(call, function=base), base)
    return dispatch(with_args(call, objects.attribute(machine, base, name), instance))


def _call_parser(call: Call, instance: Instance, bases: list[Value], name: str) -> Value | None:
    """For a subclass of `ArgumentParser`. What it does not define itself is left to a parser that it keeps."""
    base = next((each for each in bases if isinstance(each, Native) and each.name.endswith(".ArgumentParser")), None)
    rest = instance.slots.get(Slot.REST)
    if base is None or not isinstance(rest, Unknown) or instance.cls is None:
        return None
    if name == "__init__":
        rest.stands_for = dispatch(replace(call, function=base))
        return NONE
    return rest.stands_for and dispatch(replace(call, function=Method(rest.stands_for, name)))


def _bind(call: Call, function: Function, frame: Frame) -> None:
    machine = call.machine
    spec = function.node.args
    positional = [arg.arg for arg in (*spec.posonlyargs, *spec.args)]
    names = [*positional, *(arg.arg for arg in spec.kwonlyargs)]
    given = dict(zip(positional, call.args, strict=False))
    given |= {name: value for name, value in call.keywords.items() if name in names}
    extra = {name: value for name, value in call.keywords.items() if name not in names}
    title = function.owner.name if function.owner and function.name == "__init__" else function.name
    if not frame.file and extra and not spec.kwarg:
        wrong = next(iter(extra))
        if ABSENT in alternatives(extra[wrong]):
            raise Refusal(machine.place, f"schedlab cannot tell whether {title} is given {quoted(wrong)}.")
        what = f"Python raises TypeError: {title} has no argument {quoted(wrong)}. {suggestion(wrong, names)}"
        raise Refusal(machine.place, what, "script-raises")
    if not frame.file and len(call.args) > len(positional) and not spec.vararg:
        raise Refusal(machine.place, f"Python raises TypeError: {title} is given too many arguments.", "script-raises")
    if not frame.file and not machine.in_stub:
        account_for_extras(machine, function, title, call.args[len(positional) :], list(extra))
    for name in names:
        value = given.get(name, ABSENT)
        if value is ABSENT and call.further is not None:
            value = objects.part_of(machine, call.further, name, f"[{name!r}]")
        value = or_else(value, function.defaults.get(name, ABSENT))
        if value is ABSENT and not frame.file:
            what = f"Python raises TypeError: the argument '{name}' is missing from {title}."
            raise Refusal(machine.place, what, "script-raises")
        frame.slots[name] = machine.missing(name) if value is ABSENT else present(value)
    if spec.vararg:
        frame.slots[spec.vararg.arg] = machine.items(call.args[len(positional) :], "tuple")
    if spec.kwarg:
        frame.slots[spec.kwarg.arg] = rest = machine.mapping(extra)
        if call.further is not None:
            rest.slots[Slot.REST] = call.further
    if function.owner and positional:
        frame.method_of = (function.owner, frame.slots[positional[0]])


def _recurses_blindly(call: Call, node: ast.AST) -> bool:
    """A walk over a tree that is not known has no end, and branches at each level."""
    depth = call.machine.calling.count(node)
    given = [each for each in call.args if not isinstance(each, Instance | Class | Function)]
    return depth >= _MOST_RECURSIONS or (depth > 0 and bool(given) and isinstance(given[0], Unknown))


def _call_function(call: Call, function: Function) -> Value:
    machine = call.machine
    node = function.node
    if not function.frame.file and machine.calling.count(node) > limits.STAGE_DEPTH:
        what = f"These objects are nested deeper than the limit of {limits.STAGE_DEPTH}."
        raise Refusal(machine.place, what, "script-too-complex")
    if len(machine.calling) > _DEEPEST or (function.frame.file and _recurses_blindly(call, node)):
        deep = machine.unknown(function.name, f"{quoted(function.name)} calls itself too often to follow.")
        deep.askable = False
        return machine.library.unseen_call(replace(call, function=deep)) or unknown_from([deep])
    machine.called.add(node)
    machine.spend(7)
    if not isinstance(node, ast.Lambda) and mentions(node).yields:
        return Generator(lambda receive: _run(call, function, receive), tuple(call.passed), machine.context.loops)
    read = partial(_cached, call, function) if function.is_cached else partial(_run, call, function, None)
    return unless_skipped(call, function, read) if function.frame.file else read()


def _cached(call: Call, function: Function) -> Value:
    """A result that is first worked out inside a loop is not kept, so it is marked if the loop can change it."""
    machine = call.machine
    key = (function, *call.args, *call.keywords.items())
    if (kept := machine.recall(key)) is not ABSENT:
        return kept
    result = _run(call, function, None)
    if not machine.passes:
        machine.remember(key, result)
    elif isinstance(result, Op) and not leaves(result) <= frozenset().union(*map(leaves, call.passed)):
        return machine.doubt(result, f"{quoted(function.name)} keeps its first result, and is drawn as if it did not.")
    return result


def _run(call: Call, function: Function, receive: Receiver | None) -> Value:
    machine = call.machine
    node = function.node
    frame = Frame(machine.context, function.frame)
    frame.slots[Slot.LEFT] = FALSE
    _bind(call, function, frame)
    place = machine.place
    in_stub = machine.in_stub
    depth = len(machine.calling)

    def hand_over(value: Value) -> None:
        assert receive is not None
        own = machine.place, machine.in_stub, machine.calling, machine.handlers
        machine.place = place
        machine.in_stub = in_stub
        machine.calling = own[2][:depth]
        machine.handlers = []
        try:
            receive(value)
        finally:
            machine.place, machine.in_stub, machine.calling, machine.handlers = own

    frame.receiver = receive and hand_over
    machine.calling.append(node)
    machine.in_stub = not frame.file
    entry = machine.entry
    entering = machine.entering
    if machine.in_stub and not in_stub:
        machine.entering = call
    if entry is None and frame.file and function.owner and any(not cls.frame.file for cls in function.owner.order):
        machine.entry = place
    try:
        if isinstance(node, ast.Lambda):
            return machine.evaluate(node.body, frame)
        machine.execute(node.body, frame)
        result = machine.get(frame, Slot.RESULT)
        if result is ABSENT:
            return NONE
        return result if _always_leaves(node.body) else choose(machine.get(frame, Slot.LEFT), result, NONE)
    finally:
        machine.place = place
        machine.in_stub = in_stub
        machine.entry = entry
        machine.entering = entering
        del machine.calling[depth:]


def _always_leaves(block: list[ast.stmt]) -> bool:
    match block[-1:]:
        case [ast.If(_, yes, no)]:
            return _always_leaves(yes) and _always_leaves(no)
        case [ast.With(_, inner)]:
            return _always_leaves(inner)
        case [ast.Try(body, handlers, otherwise)]:
            return _always_leaves([*body, *otherwise]) and all(_always_leaves(each.body) for each in handlers)
        case [ast.Return() | ast.Raise()]:
            return True
    return False


def _concerns(machine: Machine, cls: Class) -> bool:
    return any(not own.frame.file or machine.library.concerns.search(facts(own.node).words) for own in cls.order)


def _instantiate(call: Call, cls: Class) -> Value:
    machine = call.machine
    bases = base_names(cls)
    if bases & enums.BASES:
        return enums.member(machine, cls, call.get(0))
    made = machine.instances[cls] = Instance(machine.context, cls)
    if bases - _PLAIN_BASES - fields.RECORD_BASES and not objects.is_mapping(made):
        made.slots[Slot.REST] = rest = machine.unknown("self")
        rest.nameless = False
        rest.heir = made
    constructor = inherited(machine, cls.order, "__init__")
    if constructor is ABSENT:
        if cls.is_record or bases & fields.RECORD_BASES:
            cls.is_record = True
            fields.fill(call, cls, made)
        elif cls.outside_bases:
            _call_base(call, made, "__init__")
    else:
        dispatch(with_args(call, constructor, made))
    doubt_hooks(machine, made)
    for hook in _unmodelled_hooks(cls)[:1]:
        machine.doubt(made, f"schedlab does not follow what {quoted(hook)} does to the values of {quoted(cls.name)}.")
    return made


def _unmodelled_hooks(cls: Class) -> list[str]:
    """The methods that Python, pydantic or attrs call unasked, and that can change an object's values."""
    defined = (line for own in cls.order if own.frame.file for line in own.node.body)
    return [
        line.name
        for line in defined
        if isinstance(line, ast.FunctionDef)
        and (line.name in _HOOKS or any("validator" in facts(each).words for each in line.decorator_list))
    ]


def unpack_keywords(call: Call, source: Value) -> None:
    """`f(**source)`."""
    machine = call.machine
    box = sequences.mapping_of(source)
    if isinstance(source, Op) and not source.numeric:
        box = Dict(machine.context)
        machine.each(source, partial(methods.update, machine, box))
    rest = source if box is None else machine.get(box, Slot.REST)
    if rest is not ABSENT:
        call.further = rest if isinstance(rest, Unknown) else unknown_from([rest, machine.unknown()])
    if box is not None:
        call.keywords |= {str(key): machine.get(box, key) for key in keys_of(box)}
        if isinstance(box, Dict):
            call.places |= box.places
