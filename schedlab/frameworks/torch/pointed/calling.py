"""Calls of the user's functions and classes, with each argument as a setting."""

import ast
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from schedlab.frameworks.functions import names, syntax
from schedlab.frameworks.scripts.reading import Reading
from schedlab.frameworks.torch import stubs
from schedlab.pyreader.packages import Call
from schedlab.pyreader.provenance import Literal, has_placeholder
from schedlab.pyreader.syntax import facts, last_name
from schedlab.pyreader.terms import unknown_from
from schedlab.pyreader.values import (
    ABSENT,
    NONE,
    Box,
    Class,
    Dict,
    Frame,
    Function,
    Instance,
    Known,
    Partial,
    Slot,
    Unknown,
    Value,
    alternatives,
    is_numeric,
    leaves,
    provenance_of,
    text_of,
)
from schedlab.sources.settings import Setting
from schedlab.sources.spans import Place, Span

_DEEPEST_CONFIG = 3
_OF_STEPS = re.compile(r"(milestone|step|epoch|decay|drop|sched|bound|lr|stage|iter|cycle)[^.]*$", re.IGNORECASE)
_OF_TEXT = ("lower", "upper", "strip", "split", "startswith", "endswith")
_AT_THE_START = ("init", "post_init", "setstate")


class Parameter(NamedTuple):
    name: str
    frame: Frame
    """Where its default and its annotation are written."""
    default: Value = ABSENT
    written: ast.expr | None = None
    """Its default, where that is not a setting already."""
    annotation: ast.expr | None = None
    is_positional: bool = False


def function_in(value: Value) -> Function | None:
    """The user's function behind a bound method, a partial or a wrapper."""
    if isinstance(value, Partial):
        return function_in(value.function)
    return value.wrapped or value if isinstance(value, Function) else None


def parameters_of(value: Value) -> list[Parameter]:
    """Those that a call still has to fill."""
    if isinstance(value, Partial):
        return [each for each in parameters_of(value.function)[len(value.args) :] if each.name not in value.keywords]
    function = function_in(value)
    if function is None:
        return []
    spec = function.node.args
    annotations = {each.arg: each.annotation for each in (*spec.args, *spec.kwonlyargs)}
    return [
        Parameter(
            name,
            function.frame,
            function.defaults.get(name, ABSENT),
            written if function.frame.file else None,
            annotations.get(name),
            is_positional=name not in annotations,
        )
        for name, written in syntax.parameters(function.node).items()
    ]


def _constructor_parameters(cls: Class) -> Iterator[Parameter]:
    """A constructor with `**kwargs` has those of its base too, but for the ones that it passes itself."""
    seen: set[str | None] = set()
    for own in cls.order:
        if isinstance(constructor := own.slots.get("__init__"), Function):
            for each in parameters_of(constructor)[1:]:
                if each.name not in seen and (constructor.frame.file or each.default is ABSENT):
                    yield each
            if constructor.node.args.kwarg is None:
                return
            seen |= syntax.parameters(constructor.node).keys()
            seen |= {each.arg for each in ast.walk(constructor.node) if isinstance(each, ast.keyword)}
            if not constructor.node.args.vararg:
                seen |= {each.name for base in cls.order[cls.order.index(own) + 1 :] for each in _required(base)}


def _required(cls: Class) -> list[Parameter]:
    return [each for each in parameters_of(cls.slots.get("__init__", NONE))[1:] if each.default is ABSENT]


def _fields(cls: Class) -> list[Parameter]:
    """Those of a dataclass. Their defaults are settings already, named after the class."""
    found = {}
    for own in reversed(cls.order):
        for line in own.node.body:
            if isinstance(line, ast.AnnAssign) and isinstance(line.target, ast.Name):
                name = line.target.id
                default = next((each.slots[name] for each in cls.order if name in each.slots), ABSENT)
                found[name] = Parameter(name, own.frame, default, annotation=line.annotation)
    return list(found.values())


class Caller:
    """Fills in what a function is called with, and what it reads from around it."""

    def __init__(self, reading: Reading, is_bare: bool) -> None:
        self.reading = reading
        self.reader = reading.reader
        self.is_bare = is_bare
        """Whether only constants are taken, since more could not be followed. A default of None is then asked for."""
        self.asked: set[Value] = set()
        """The unknowns that stand for arguments and globals."""
        self.filled: dict[str, Value] = {}
        """All of them by name, with their values."""
        self.defaulted: set[str] = set()
        """The parameters, and the fields of dataclasses, that may be left at their defaults."""
        self.optimizers: dict[str, Box] = {}
        """Those that stand in for the user's, by their names without `self`."""

    def call(self, function: Value, arguments: Mapping[str, Value]) -> Value:
        if own := function_in(function):
            self.reading.inputs.needed.add(Place(own.frame.file, own.node.lineno))
        positional = [each.name for each in parameters_of(function) if each.is_positional]
        keywords = {name: value for name, value in arguments.items() if name not in positional}
        return self.reader.call(function, *(arguments[name] for name in positional), **keywords)

    def arguments(
        self, parameters: list[Parameter], passed: Mapping[str, Value], but: Collection[str] = ()
    ) -> dict[str, Value]:
        """The values that are given, else those that the file passes, else the defaults. The rest is asked for."""
        found = {}
        for each in parameters:
            if each.name not in but:
                found[each.name] = self.filled[each.name] = self._argument(each, passed.get(each.name))
        return found

    def _argument(self, parameter: Parameter, passed: Value | None) -> Value:
        name = parameter.name
        is_replaced = self.reader.is_given(name) and (self.reader.is_setting(name) or not isinstance(passed, Known))
        if passed is not None and not is_replaced:
            return self.missing(name) if self._is_untold(name, passed) else self._as_setting(name, passed)
        is_none = parameter.default == NONE
        if parameter.default is ABSENT or (is_none and (self.is_bare or name in ("optimizer", "optim"))):
            return self._config(parameter, name) or self.missing(name)
        if parameter.written is None or passed is not None:
            return self.reader.setting(name, parameter.default)
        self.defaulted.add(name)
        place = Place(parameter.frame.file, parameter.written.lineno)
        span = Span.of(parameter.written, parameter.frame.file)
        return self.reader.setting(name, parameter.default, like=Setting(name, "", place, "default", span=span))

    def missing(self, name: str) -> Value:
        """What is asked for by this name. An optimizer has one group, whose rate is asked for as `lr`."""
        value = self.reader.missing(name)
        self.asked.add(value)
        if not (names.is_optimizer(name) and isinstance(value, Unknown)):
            return value
        own = name.removeprefix("self.")
        if own not in self.optimizers:
            self.optimizers[own] = self._stand_in(value)
        return self.reader.items([self.optimizers[own]]) if name.endswith("s") else self.optimizers[own]

    def _stand_in(self, value: Unknown) -> Box:
        self.reader.attribute(value, "param_groups")
        optimizer = value.stands_for
        assert isinstance(optimizer, Box)
        for group in stubs.groups(self.reader, optimizer):
            assert isinstance(group, Box)
            group.name = "group"
            self.asked.add(rate := self.reader.get(group, "lr"))
            self.reader.set(group, "initial_lr", rate)
        return optimizer

    def _config(self, parameter: Parameter, path: str, depth: int = 0) -> Value | None:
        """An instance of the dataclass that a parameter is annotated with, so that its defaults are taken."""
        if self.is_bare or depth > _DEEPEST_CONFIG or not isinstance(parameter.annotation, ast.Name | ast.Attribute):
            return None
        if names.is_optimizer(path) or "state" in last_name(parameter.annotation).lower():
            return None
        cls = self.reader.peek(parameter.annotation, parameter.frame)
        if not (isinstance(cls, Class) and cls.frame.file and _is_record(cls)) or self.reader.is_given(path):
            return None
        keywords = {}
        for each in _fields(cls):
            own = f"{path}.{each.name}"
            if each.default is ABSENT:
                keywords[each.name] = self._config(each, own, depth + 1) or self.reader.missing(own)
                self.asked.add(keywords[each.name])
            else:
                self.defaulted.add(f"{cls.name}.{each.name}")
        return self.reader.call(cls, **keywords)

    def instance(self, cls: Class, passed: Mapping[str, Value]) -> Value:
        if not _is_record(cls):
            return self.reader.call(cls, **self.arguments(list(_constructor_parameters(cls)), passed))
        fields = [each for each in _fields(cls) if each.default is ABSENT or (self.is_bare and each.default == NONE)]
        self.defaulted |= {f"{cls.name}.{each.name}" for each in _fields(cls)}
        return self.reader.call(cls, **self.arguments(fields, passed))

    def completed(self, partial: Partial, cls: Class) -> Value:
        """The instance that a `partial` of its class builds."""
        parameters = list(_constructor_parameters(cls))[len(partial.args) :]
        return self.reader.call(partial, **self.arguments(parameters, {}, but=partial.keywords))

    def owner_of(self, cls: Class, method: ast.AST, passed: Mapping[str, Value]) -> Value:
        """An instance to call a method on. What only the class's other methods can tell is asked for."""
        made = Instance(self.reader.context, cls) if self.is_bare else self.instance(cls, passed)
        if not isinstance(made, Instance):
            return made
        if self.is_bare:
            made.slots[Slot.REST] = self.missing("self")
        self.ask_for_state(made, cls, method)
        return made

    def ask_for_state(self, made: Instance, cls: Class, method: ast.AST) -> None:
        """Asks for each attribute that a method reads, and that only the class's other methods can tell."""
        reached = reached_methods(cls, method)
        others = [each for each in _methods(cls) if each not in reached and each.name.strip("_") not in _AT_THE_START]
        elsewhere = {path for each in others if "load" not in each.name for path in syntax.paths_written(each)}
        attributes = (each for own in reached for each in ast.walk(own) if isinstance(each, ast.Attribute))
        for name in sorted({each.attr for each in attributes if ast.unparse(each.value) == "self"}):
            path = f"self.{name}"
            if path in elsewhere and not (names.is_optimizer(name) and name in made.slots):
                self.reader.set(made, name, self.missing(path))
            elif name in made.slots:
                self._ask_if_untold(made, name, path)

    def settle_surroundings(self, function: Function) -> None:
        """Asks for each global of a function, and of those that it calls, which could not be worked out."""
        waiting = [function]
        for current in waiting:
            self._show_attributes(current)
            for name in sorted(syntax.free_names(current.node)):
                with suppress(StopIteration):
                    home = next(frame for frame in frames_around(current) if name in frame.slots)
                    self._ask_if_untold(home, name, name)
                    found = home.slots[name]
                    if isinstance(found, Function) and found not in waiting:
                        waiting.append(found)

    def _show_attributes(self, function: Function) -> None:
        """Makes settings of the numbers that it reads from the objects around it, such as `config.warmup`."""
        outer = syntax.free_names(function.node)
        for path in syntax.paths_read(function.node):
            if isinstance(path, ast.Attribute) and syntax.free_names(path) <= outer:
                owner = self.reader.peek(path.value, function.frame)
                if isinstance(owner, Instance | Dict) and isinstance(owner.slots.get(path.attr), Known):
                    name = ast.unparse(path)
                    self.reader.set(owner, path.attr, self._as_setting(name, owner.slots[path.attr]))

    def _ask_if_untold(self, box: Box, key: str, name: str) -> None:
        value = self.reader.get(box, key)
        self.filled[name] = self.missing(name) if self._is_untold(name, value) else self._as_setting(name, value)
        self.reader.set(box, key, self.filled[name])

    def _as_setting(self, name: str, value: Value) -> Value:
        """A number that is written somewhere becomes a setting with that place. A given one replaces any number.

        A name that is a setting already means something else here, as where a function assigns to its argument.
        """
        if not isinstance(value, Known) or self.reader.is_setting(name):
            return value
        match list(value.provenance):
            case [Literal(span, written)] if written == value.value:
                like = Setting(name, "", Place(span.file, span.line), "default", span=span)
                return self.reader.setting(name, value, like=like)
        return self.reader.setting(name, value) if self.reader.is_given(name) else value

    def _is_untold(self, name: str, value: Value) -> bool:
        """Whether it rests on more than arguments, or is the run's length and rests on the size of the data."""
        is_guess = has_placeholder(provenance_of(value)) or (isinstance(value, Unknown) and bool(value.causes))
        if names.is_length(name) and is_guess:
            return True
        if isinstance(value, Unknown) and (value.path or value.stands_for):
            return False
        if not all(is_numeric(each) or isinstance(each, Known | Unknown) for each in alternatives(value)):
            return False  # A choice among functions or objects cannot be given. Its test is asked for.
        roots = [root for leaf in leaves(value) if isinstance(leaf, Unknown) for root in leaf.roots]
        return any(not self._is_asked(root) for root in roots)

    def unseen_call(self, call: Call) -> Value | None:
        """`config.get("warmup", 0)` is a setting, and `name.lower()` needs `name`.

        A wrapper's way to its inner optimizer leads to the same one.
        """
        function = call.function
        if not isinstance(function, Unknown):
            return None
        if call.receiver in self.optimizers.values() and "optim" in function.name.rpartition(".")[2]:
            return call.receiver
        owner = function.owner
        if owner and self._is_asked(owner) and function.name.rpartition(".")[2] in _OF_TEXT:
            return unknown_from([owner])
        key = text_of(call.get(0))
        if not (owner and key and function.name.endswith(".get") and self._is_asked(owner)):
            return None
        if len(call.args) < 2 and "default" not in call.keywords:
            return self.reader.part_of(owner, key, f".{key}")
        default = call.get(1, "default")
        if (isinstance(default, Dict) and not default.slots) or (self.is_bare and default == NONE):
            return self.reader.part_of(owner, key, f".{key}")
        name = f"{owner.name}.{key}"
        return self._shown(name, default)

    def _shown(self, name: str, value: Value) -> Value:
        own = self._as_setting(name, value)
        return self.reader.setting(name, value) if own is value else own

    def lists(self) -> list[str]:
        """The missing values that the code goes through. The reader takes those for data, and would not ask."""
        return [each.name for each in self._unknowns() if each.length and _OF_STEPS.search(each.name)]

    def choices(self) -> list[str]:
        """The missing values that the code has used, and that seem to choose a kind of schedule."""
        parts = (each for each in self._unknowns() if not each.parts and names.chooses_schedule(each.name))
        return [each.name for each in parts if not names.is_scheduler(each.name) or each.owner]

    def among(self, code: Collection[str]) -> list[str]:
        """The missing values that are written as one of these expressions."""
        return [
            each.name for each in self._unknowns() if each.name in code and each.can_be_given and not each.stands_for
        ]

    def _unknowns(self) -> list[Unknown]:
        found = sorted((each for each in self.asked if isinstance(each, Unknown)), key=lambda each: each.serial)
        for each in found:
            found += [part for part in each.parts.values() if isinstance(part, Unknown)]
        return found

    def _is_asked(self, unknown: Unknown) -> bool:
        return unknown in self.asked or (unknown.owner is not None and self._is_asked(unknown.owner))


def _is_record(cls: Class) -> bool:
    is_model = any("BaseModel" in facts(base).words for own in cls.order for base in own.node.bases)
    return (cls.is_record or is_model) and not any("__init__" in own.slots for own in cls.order)


def frames_around(function: Function) -> Iterator[Frame]:
    frame: Frame | None = function.frame
    while frame is not None:
        yield frame
        frame = frame.parent


def _methods(cls: Class) -> list[ast.FunctionDef]:
    return [each for own in cls.order if own.frame.file for each in own.node.body if isinstance(each, ast.FunctionDef)]


def reached_methods(cls: Class, method: ast.AST) -> list[ast.AST]:
    """The method, and those of its class that it names. A copy that is cut down stands for its original."""
    reached = [method]
    for current in reached:
        words = {each.attr for each in ast.walk(current) if isinstance(each, ast.Attribute)}
        called = words & {call.removeprefix("self.") for call in facts(current).calls.split()}
        for each in _methods(cls):
            is_property = any("property" in last_name(decorator) for decorator in each.decorator_list)
            if each.name in (words if is_property else called) and each not in reached:
                reached.append(each)
    return reached
