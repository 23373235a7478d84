"""All that a call can get at, found without reading it: the code that it names, and the objects that this names."""

import ast
import re
import sys
from collections.abc import Iterable, Iterator

from schedlab.pyreader.interpreter import modules
from schedlab.pyreader.interpreter.fields import Factory
from schedlab.pyreader.interpreter.machine import Machine
from schedlab.pyreader.interpreter.memory import Address
from schedlab.pyreader.mentions import Chain, Mentions, mentions
from schedlab.pyreader.packages import Native
from schedlab.pyreader.values import (
    ABSENT,
    Box,
    Class,
    Dict,
    Frame,
    Function,
    Generator,
    Index,
    Instance,
    Items,
    Known,
    Lazy,
    Method,
    Op,
    Partial,
    Read,
    Series,
    Skipped,
    Unknown,
    Value,
    View,
    alternatives,
    skipped_in,
)

_WITHOUT_EFFECT = re.compile(
    r"\w+|os\.getenv|re\.sub|(numpy|math|os\.path|time|tqdm|rich|copy|functools|itertools|collections|dataclasses|contextlib"
    r"|abc|json|yaml|pathlib|bisect|inspect|importlib\w*|types|typing|ast|object|str|list|dict|set|pydantic)\..*"
    r"|reader\.(processes|device_count|unknown|unmodelled|get_variable|variable)"
)
"""The natives that tell the reader nothing but their result. What they do to an argument, `Mentions` has."""
_RUN_ANY_CODE = re.compile(r"exec|globals|locals|__import__|importlib\.(import_module|util\..*)")
_END_THE_RUN = ("exit", "quit")
_FAILURES = re.compile(r"|\w*(Error|Exception)|KeyboardInterrupt|[a-z_]+")
"""A run is taken to raise none of these. Any other exception may be the way in which it ends a loop."""
_CHANGE_ARGUMENTS = ("numpy", "operator", "heapq", "bisect", "random")
_CALLED_UNNAMED = re.compile(r"__\w+__|forward")
_CONSTRUCTORS = ("__init__", "__post_init__", "__init_subclass__")
_MOST_FUNCTIONS = 400
_PLAIN = (Known, Index, Read, Series, Lazy)


class ReachesRate(Exception):
    """The call may bear on what the library looks for, other than by its result, and so has to be read."""


class Reach:
    """It takes every branch, and takes a name for any attribute or method that has it. So it errs towards too much."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.code = Mentions()
        """That of all the functions together. Its `own_writes` are those of the functions that are no methods."""
        self.functions: set[ast.AST] = set()
        self.methods: set[str] = set()
        """The names of those that a class in reach defines."""
        self.boxes: dict[Box, None] = {}
        self.names: set[Address] = set()
        """The `global` and `nonlocal` names that may be assigned."""
        self.modules: set[Frame] = set()
        """Those of the project whose attributes it names."""
        self.own_writes: dict[Class, set[str]] = {}
        self.runs_any_code = False
        """It evaluates a text, or imports a module whose name it works out."""
        self.hands_over = False
        """It gives something to unseen code, for that code's effect."""
        self._hands_settings = False
        self._has_settings = False
        self._seen: dict[int, Value] = {}
        self._waiting: list[Value] = []
        self._unnamed: dict[str, list[Value]] = {}
        """The attributes and methods that no function has named so far."""

    def add(self, values: Iterable[Value]) -> None:
        """Takes these in, and all that they lead to. Raises `ReachesRate` as soon as that is found."""
        self._waiting += values
        while self._waiting:
            value = self._waiting.pop()
            if not isinstance(value, _PLAIN) and id(value) not in self._seen:
                self._seen[id(value)] = value
                self._visit(value)
                if self._has_settings and self.code.sets_any:
                    raise ReachesRate

    @property
    def may_mark(self) -> bool:
        """Whether it may give the settings to unseen code, which marks the curve."""
        return self._has_settings and self._hands_settings

    @property
    def gives_code(self) -> bool:
        """Whether its result may be something of the project's that can be called."""
        return len(self.functions) > 1 or self.code.defines

    def writes_to(self, box: Instance) -> set[str]:
        """The attributes that the object's own methods set."""
        classes = box.cls.order if box.cls else []
        return {name for cls in classes for name in self.own_writes.get(cls, ())}

    def _visit(self, value: Value) -> None:
        match value:
            case Function():
                self._function(value)
            case Class():
                self._constructed(value)
            case Box():
                self._object(value)
            case Native(name):
                self._native(name)
            case Op():
                self._waiting += [] if value.numeric else alternatives(value)
            case Partial():
                self._waiting += [value.function, *value.args, *value.keywords.values()]
            case Method(inner) | View(inner) | Factory(make=inner):
                self.code.changes_containers |= isinstance(value, Method)
                self.code.sets_any |= isinstance(value, View)
                self._waiting.append(inner)
            case modules.Imported():
                self._waiting.append(modules.resolved(self.machine, value))
            case modules.Module():
                self._any_code()
            case Skipped():
                self._waiting += value.shared
            case Generator():
                raise ReachesRate

    def _any_code(self) -> None:
        """It may do anything with what is in reach."""
        self.runs_any_code = True
        self.code.sets_any = self.code.changes_containers = True
        self._take_names(Mentions(reads_any=True))

    def _native(self, name: str) -> None:
        if name == "eval":
            self.runs_any_code = True
        elif _RUN_ANY_CODE.fullmatch(name):
            self._any_code()
        elif name in _END_THE_RUN or not (
            _WITHOUT_EFFECT.fullmatch(name) or self.machine.library.is_without_effect(name)
        ):
            raise ReachesRate

    def _function(self, function: Function) -> None:
        found = mentions(function.node)
        if function.owner and function.name in _CONSTRUCTORS:  # It may call those of its bases.
            self._waiting += [base.slots.get(function.name, ABSENT) for base in function.owner.order]
        if function.attributes.slots:
            self.boxes[function.attributes] = None
        self._waiting += [
            *function.attributes.slots.values(),
            *function.defaults.values(),
            *([function.setter] if function.setter else []),
        ]
        if function.frame.file and names_the_rate(self.machine, function):
            raise ReachesRate
        self.functions.add(function.node)
        if (
            found.changes_process
            or not all(map(_FAILURES.fullmatch, found.raised))
            or len(self.functions) > _MOST_FUNCTIONS
        ):
            raise ReachesRate
        self.machine.spend(1 + len(found.chains) // 10)
        self._take_changes(function, found)
        self._take_names(found)
        imported = dict(self._imported(found, function.frame))
        for chain in found.chains:
            value = self._named(chain, imported.get(chain[0]) or _variable(function.frame, chain[0]), function.frame)
            if isinstance(value, Dict | Items) and not value.watched and chain[0] not in found.let_out:
                self._waiting += value.slots.values()  # A table that is only looked into stays as it is.
            else:
                self._waiting.append(value)
            if chain in found.handed_to:
                self._handed_to(value, found)
        if () in found.handed_to:
            self._handed_to(ABSENT, found)

    def _take_changes(self, function: Function, found: Mentions) -> None:
        code = self.code
        code.changes_containers |= found.changes_containers
        code.sets_any |= found.sets_any
        code.defines |= found.defines
        code.adds_settings |= found.adds_settings
        code.raised |= found.raised
        code.other_writes |= found.other_writes
        if function.owner and function.binding not in ("staticmethod", "classmethod"):
            self.own_writes.setdefault(function.owner, set()).update(found.own_writes)
        else:
            code.other_writes |= found.own_writes
        for name in found.shared:
            homes = [frame for frame in _frames(function.frame) if name in frame.slots or frame.parent is None]
            self.names |= {(home, name) for home in homes}

    def _take_names(self, found: Mentions) -> None:
        code = self.code
        is_wider = found.reads_any > code.reads_any or found.calls_any > code.calls_any
        names = list(self._unnamed) if is_wider else (found.attributes - code.attributes) & self._unnamed.keys()
        code.reads_any |= found.reads_any
        code.calls_any |= found.calls_any
        code.attributes |= found.attributes
        for name in names:
            for value in self._unnamed.pop(name):
                self._attribute(name, value)

    def _handed_to(self, function: Value, found: Mentions) -> None:
        """Code that cannot be seen may change what it is given."""
        if isinstance(function, Function | Class | Native):
            return
        package = function.path.partition(".")[0] if isinstance(function, Unknown) else ""
        if package in _CHANGE_ARGUMENTS:
            self.code.changes_containers = True
        elif package not in sys.stdlib_module_names and package not in self.machine.library.packages:
            self.hands_over = True
            self._hands_settings |= found.hands_settings

    def _imported(self, found: Mentions, frame: Frame) -> Iterator[tuple[str, Value]]:
        """The names that the function's own `import` statements give."""
        for node in found.imports:
            for alias in node.names:
                if isinstance(node, ast.Import):
                    top = alias.name.partition(".")[0]
                    module = modules.find(self.machine, alias.name, 0, frame)
                    is_new = isinstance(module, modules.Module) and module.stem not in self.machine.modules
                    if is_new and all(chain[0] != (alias.asname or top) for chain in found.chains):
                        raise ReachesRate  # It is imported for its effects.
                    yield alias.asname or top, modules.find(self.machine, alias.name if alias.asname else top, 0, frame)
                else:
                    yield alias.asname or alias.name, modules.imported(self.machine, node, alias.name, frame)

    def _named(self, chain: Chain, value: Value, frame: Frame) -> Value:
        """What a dotted name stands for, as far as modules and packages go. `value` is that of its first part."""
        machine = self.machine
        if value is ABSENT:
            value = modules.from_stars(machine, frame.module, chain[0]) or machine.usual_meaning(chain[0]) or ABSENT
        value = modules.resolved(machine, value)
        for name in chain[1:]:
            if name == "environ":  # `Mentions` tells whether it is changed.
                return ABSENT
            if isinstance(value, modules.Module):
                self.modules.add(modules.load(machine, value))
                value = modules.member(machine, value, name)
            elif isinstance(value, Class) and _is_static(machine.inherited(value, name)):
                return machine.inherited(value, name)
            elif isinstance(value, Unknown) and value.path and not value.slots:
                value = machine.from_outside(f"{value.path}.{name}")
            else:
                break
        return value

    def _constructed(self, cls: Class) -> None:
        """Its objects may outlast the call, so each of its methods counts."""
        if any(not own.frame.file for own in cls.order):
            raise ReachesRate
        self._waiting += cls.outside_bases
        for own in cls.order:
            self.boxes[own] = None
            self.methods.update(str(name) for name, value in own.slots.items() if isinstance(value, Function))
            self._waiting += own.slots.values()

    def _object(self, box: Box) -> None:
        if box.watched or not isinstance(box, Instance | Dict | Items | Unknown):
            raise ReachesRate
        if isinstance(box, Dict | Items) and _is_lost(box):
            return
        self.machine.spend(len(box.slots) // 20)
        if box.slots or not isinstance(box, Unknown):
            self.boxes[box] = None
        library = self.machine.library
        if isinstance(box, Unknown):
            if box.path and library.reaches.search(box.path):
                raise ReachesRate
            self._waiting += box.skipped
            self._waiting += [*box.holds, *box.slots.values(), *filter(None, (box.stands_for, box.wraps, box.heir))]
            return
        self._has_settings = self._has_settings or self.machine.holds_settings(box)
        if not isinstance(box, Instance):
            self._waiting += box.slots.values()
            return
        classes = [own for own in (box.cls.order if box.cls else ()) if own not in self.boxes]
        self.boxes |= dict.fromkeys(classes)
        for owner in (box, *classes):
            for key, value in owner.slots.items():
                self._attribute(str(key), value)

    def _attribute(self, name: str, value: Value) -> None:
        code = self.code
        if isinstance(value, Function) and value.node in self.machine.calling and name == "train":
            return  # Inside a trainer's `train`, a call of that name switches a network's mode.
        is_any = code.calls_any and bool(value.frame.file) if isinstance(value, Function) else code.reads_any
        is_named = name in code.attributes or is_any or _CALLED_UNNAMED.fullmatch(name)
        if is_named and name not in _CONSTRUCTORS:
            self._waiting.append(value)
        elif not isinstance(value, _PLAIN):
            self._unnamed.setdefault(name, []).append(value)


def names_the_rate(machine: Machine, function: Function) -> bool:
    """Whether its own words show that it may bear on what the library looks for."""
    node = function.node
    library = machine.library
    if node not in machine.naming:
        found = mentions(node)
        is_followed = function.name != "__init__" and any(map(library.is_followed, found.computed))
        is_telling = not library.telling_attributes.isdisjoint(found.attributes)
        machine.naming[node] = is_followed or is_telling or bool(library.reaches.search(found.words))
    return machine.naming[node]


def _is_lost(box: Box) -> bool:
    """Whether a skipped call has left nothing of it to change."""
    is_unknown = all(type(value) is Unknown for value in box.slots.values())
    return is_unknown and bool(skipped_in([box]))


def _is_static(value: Value) -> bool:
    return isinstance(value, Function) and value.binding == "staticmethod"


def _frames(frame: Frame | None) -> Iterator[Frame]:
    while frame is not None:
        yield frame
        frame = frame.parent


def _variable(frame: Frame, name: str) -> Value:
    return next((each.slots[name] for each in _frames(frame) if name in each.slots), ABSENT)
