"""What the reader can know of a value: a scalar, a term that varies as loops run, an object, or nothing."""

import ast
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from itertools import count
from typing import NamedTuple, TypeVar

from schedlab.pyreader.inputs import Data
from schedlab.pyreader.provenance import NO_PROVENANCE, Provenance
from schedlab.sources.spans import Place

Scalar = int | float | str | None
Key = Hashable
T = TypeVar("T")
next_serial = count().__next__
_MOST_PARTS = 2000
_MOST_SLOTS = 500


class Slot(Enum):
    """Keys that no script can write."""

    REST = auto()
    """What a list or a mapping holds beside its known entries."""
    LEFT = auto()
    """Whether a function has returned, or a loop or an iteration of it was left."""
    RESULT = auto()


class Value:
    __slots__ = ()


ABSENT = Value()
"""What an empty slot holds."""


class Known(Value):
    __slots__ = ("provenance", "value")

    def __init__(self, value: Scalar, provenance: Provenance = NO_PROVENANCE) -> None:
        self.value = value
        self.provenance = provenance

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Known) and type(self.value) is type(other.value) and self.value == other.value

    def __hash__(self) -> int:
        return hash(self.value)


NONE, TRUE, FALSE, ZERO, ONE = Known(None), Known(True), Known(False), Known(0), Known(1)


class Index(Value):
    """The iteration of a loop, counted from 0."""

    __slots__ = ()


FLAT_INDEX = Index()
"""The flattened index. It counts the iterations of a whole nest of loops from 0, and is the variable of a curve."""


@dataclass(eq=False)
class Carried:
    """A loop-carried variable: a slot that one iteration of a loop leaves to the next."""

    name: str
    numeric: bool


@dataclass(eq=False, slots=True)
class Read(Value):
    """What a loop-carried variable held at one point of the trace."""

    variable: Carried


_NO_LEAVES: frozenset[Value] = frozenset()


def _union(one: frozenset[T], other: frozenset[T]) -> frozenset[T]:
    """Without a copy where there is nothing to add, which is the usual case."""
    return other if not one else one if other <= one else one | other


class Op(Value):
    """Arithmetic that cannot be done yet. Under the name "if", a choice between any two values."""

    __slots__ = ("_hash", "args", "depth", "leaves", "name", "numeric", "provenance", "size")

    def __init__(self, name: str, args: tuple[Value, ...], provenance: Provenance = NO_PROVENANCE) -> None:
        self.name, self.args, self._hash = name, args, hash((name, args))
        self.numeric: bool = name != "if" or (is_numeric(args[1]) and is_numeric(args[2]))
        size = 1
        depth = 0
        found = _NO_LEAVES
        for arg in args:
            if isinstance(arg, Op):
                size = size + arg.size
                depth = max(depth, arg.depth)
                found = _union(found, arg.leaves)
                provenance = _union(provenance, arg.provenance)
            elif isinstance(arg, Known):
                size = size + 1
                provenance = _union(provenance, arg.provenance)
            else:
                size = size + 1
                found = found if arg in found else found | {arg}
        self.size: int = size
        self.depth: int = depth + 1
        self.leaves: frozenset[Value] = found
        self.provenance: Provenance = provenance

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Op) and self._hash == other._hash and self.name == other.name and self.args == other.args
        )

    def __hash__(self) -> int:
        return self._hash


Condition = tuple[Value, bool]
"""A test, and how it came out."""
Path = tuple[Condition, ...]


class Context(NamedTuple):
    """The open tests and the loops around a piece of code."""

    path: Path = ()
    loops: tuple[Index, ...] = ()


class Box(Value):
    """Anything with slots that code can write."""

    name = ""
    watched = False
    """A library wants to know when the user's code writes to it, or hands it to code that cannot be seen."""
    length: Value | None = None
    """The placeholder for its len(), once one is taken."""
    copied_to: tuple[Carried, ...] = ()
    """Loop-carried variables that hold its items, and would miss a change to them."""
    caveats: Provenance = NO_PROVENANCE
    """Those of the keys that it lacks, since code that cannot be seen may have added them."""
    type_names: tuple[str, ...] = ()
    """Its classes, if it only behaves as a dict or a list does."""

    def __init__(self, birth: Context) -> None:
        self.birth, self.serial = birth, next_serial()
        """A box that is made later has a higher serial."""
        self.slots: dict[Key, Value] = {}

    def stored(self, key: Key, value: Value) -> Value:
        """What a slot holds once the script assigns the value to it."""
        return value


class Lazy(Value):
    """What a slot holds if its value is worked out each time that it is read."""

    def resolve(self, box: Box) -> Value:
        raise NotImplementedError


class Reason(Enum):
    """Why a value is unknown, where code has to know. `Unknown.why` says it to the user."""

    OTHER = auto()
    NOT_A_NUMBER = auto()
    """Text or None stands where a number is needed."""
    RUN_TIME = auto()
    """A library has said that only the running program has it."""


class Rows(NamedTuple):
    """How many samples a batch has."""

    usual: Value
    own: Value
    """The last batch may have fewer."""


class Variable(NamedTuple):
    name: str
    file: str


@dataclass(frozen=True, eq=False)
class Skipped(Value):
    """A call that was not read. The unknowns that stand for its result and its changes hold this."""

    place: Place
    """Where its function is defined."""
    name: str
    adds_settings: bool
    """Whether it may add an attribute to an object of settings."""
    shared: tuple[Box, ...]
    """The objects that it could get at. What it gives or keeps may be one of those, under another name."""
    reach: object
    """All that the call could get at, for the interpreter."""


class Unknown(Box):
    """Something that only running the script would tell."""

    path = ""
    """The dotted name that it was imported under."""
    nameless = False
    """The result of a call, which takes the name that it is assigned to."""
    askable = False
    """It is the same throughout the run, so it can be given by name."""
    why = ""
    reason = Reason.OTHER
    causes: tuple["Unknown", ...] = ()
    """Those that it was computed from."""
    through: Mapping["Unknown", "Variable"] = {}
    """For a cause that cannot be asked for, a variable that was computed from it on the way here, and can."""
    holds: tuple[Value, ...] = ()
    """Objects that it may be, or may contain."""
    counters: frozenset[Value] = frozenset()
    """The indices and reads that it was computed from, as `step >= limit` is from `step`."""
    test: tuple[ast.expr, Place, bool] | None = None
    """The test in which it first stood, and whether it is all of that test."""
    stands_for: Value | None = None
    """What a library has since taken it for."""
    rows: Rows | None = None
    """Of a loader's batch, and of its parts."""
    given_to: tuple[tuple[str, Place], ...] = ()
    """The unseen functions that were given it before a library took it for anything."""
    made_by = ""
    """The dotted name of the function whose result it is."""
    wraps: Value | None = None
    """What going through it goes through, as for a progress bar."""
    owner: "Unknown | None" = None
    """That of which it is an attribute."""
    heir: "Instance | None" = None
    """The object that inherits it from a class which cannot be seen."""
    lost_in: Index | None = None
    """The loop that puts other objects in its slot."""

    def __init__(self, birth: Context, name: str, place: Place) -> None:
        super().__init__(birth)
        self.name = name
        self.place = place
        self.parts: dict[Key, Value] = {}

    @property
    def roots(self) -> tuple["Unknown", ...]:
        return self.causes or (self,)

    @property
    def can_be_given(self) -> bool:
        """Whether the user can be asked for it under its own name."""
        return self.askable and self.name[:1].isidentifier()

    @property
    def skipped(self) -> list[Skipped]:
        """The calls that would have to be read to know it."""
        return [each for root in (self, *self.causes) for each in root.holds if isinstance(each, Skipped)]


class Items(Box):
    """A list, tuple, set or array. Its keys count from 0, and an item that a test left out is `ABSENT`."""

    dtype: type[float] | None = None
    """Of an array: `bool`, `int` or `float`, if that is known."""
    window: "Window | None" = None
    """Of an array that is a slice of another, and shares its items."""
    views: tuple["Items", ...] = ()
    """The arrays that are slices of it."""
    is_iterator = False
    """Its items can be gone through only once, as those of `map` or a generator expression."""
    mirrors: "tuple[Box, dict[Key, Value]] | None" = None
    """What it really shows as that changes, as `keys()` does its dict, with the slots that that had."""

    def __init__(self, birth: Context, kind: str, items: list[Value]) -> None:
        super().__init__(birth)
        self.kind = kind
        self.slots = dict(enumerate(items))

    @property
    def size(self) -> int:
        return len(self.slots) - (Slot.REST in self.slots)

    def blank(self, birth: Context) -> "Items":
        """One of its kind, with no items yet."""
        made = Items(birth, self.kind, [])
        made.dtype = self.dtype
        return made


class Window(NamedTuple):
    """Item `n` of a view is item `first + n * stride` of its base."""

    base: Items
    first: Value
    stride: int


class Dict(Box):
    """Its entries can also be read as attributes, as those of most config classes can."""

    own_methods: tuple[str, ...] = ()
    """Those that it has beside a dict's."""
    has_terms = False
    """Some of its keys vary with a loop, so any key may be one of those."""

    def __init__(self, birth: Context) -> None:
        super().__init__(birth)
        self.places: dict[Key, Place] = {}
        self.key_provenances: dict[Key, Provenance] = {}
        """What the keys that are numbers rest on."""

    def blank(self, birth: Context) -> "Dict":
        """One of its kind, with no entries yet."""
        made = Dict(birth)
        made.has_terms = self.has_terms
        made.caveats = self.caveats
        return made


@dataclass(frozen=True, eq=False)
class Series(Value):
    """A sequence that is not written out. Without a count it has no end."""

    count: Value | None
    at: Callable[[Value], Value]
    made_in: tuple[Index, ...] | None = None
    """Of an iterator, which gives its items only once: the loops that were open when it was made."""


@dataclass(frozen=True)
class View(Value):
    """An object's attributes, or a frame's names, as a mapping."""

    box: Box


class Frame(Box):
    """The names of a module, a class body or one call."""

    is_class = False
    stars: tuple[str, ...] = ()
    """The packages that a module takes all names from."""
    method_of: "tuple[Class, Value] | None" = None
    receiver: Callable[[Value], None] | None = None
    """In a generator, what takes each value that it yields."""

    def __init__(self, birth: Context, parent: "Frame | None", file: str = "") -> None:
        super().__init__(birth)
        self.parent = parent
        self.module: Frame = parent.module if parent else self
        self.file: str = parent.file if parent else file
        """Empty in a stub."""
        self.shared: dict[str, Frame] = {}
        """The homes of the names declared `global` or `nonlocal`."""
        self.exits: list[Box] = [self]
        """Those whose `LEFT` ends a block: the frame, and then each open loop and its iteration."""


@dataclass(eq=False)
class Function(Value):
    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
    frame: Frame
    defaults: dict[str, Value]
    owner: "Class | None" = None
    binding: str = "method"
    """Or "staticmethod", "classmethod", "property", "cached_property" or "contextmanager"."""
    is_cached: bool = False
    """Whether the same arguments give the same object again, as with `functools.cache`."""
    setter: "Function | None" = None
    wrapped: "Function | None" = None
    """The function whose name and signature `functools.wraps` has given it."""

    @cached_property
    def attributes(self) -> Box:
        """Those that the script sets on it, as a counter of its calls."""
        return Box(self.frame.birth)

    @property
    def name(self) -> str:
        own = "lambda" if isinstance(self.node, ast.Lambda) else self.node.name
        return self.wrapped.name if self.wrapped else own


class Class(Box):
    def __init__(self, birth: Context, node: ast.ClassDef, frame: Frame, bases: list[Value]) -> None:
        super().__init__(birth)
        self.name = node.name
        self.node = node
        self.frame = frame
        inherited = [each for base in bases if isinstance(base, Class) for each in base.order]
        self.order: list[Class] = [self, *reversed(dict.fromkeys(reversed(inherited)))]
        self.outside_bases: list[Value] = [base for base in bases if not isinstance(base, Class)]
        self.outside_bases += [base for each in inherited for base in each.outside_bases][:10]
        self.is_record = any(each.is_record for each in inherited)
        """Its annotated names are its constructor's parameters, as in a dataclass."""
        self.defaults: dict[str, Value] = {}
        """Of a dataclass: those of the fields that it declares itself."""

    is_record: bool


class Instance(Box):
    may_have: Mapping[str, Skipped] = {}
    """Attributes that a skipped call may have added. It is read after all if the script looks for one."""

    def __init__(self, birth: Context, cls: Class | None = None) -> None:
        super().__init__(birth)
        self.cls = cls

    def blank(self, birth: Context) -> "Instance":
        """One of its class, with no attributes yet."""
        made = Instance(birth, self.cls)
        made.may_have = self.may_have
        made.caveats = self.caveats
        return made


@dataclass(frozen=True, eq=False)
class Partial(Value):
    """A function with some of its arguments: a bound method too."""

    function: Value
    args: tuple[Value, ...]
    keywords: dict[str, Value] = field(default_factory=dict)


@dataclass(frozen=True)
class Method(Value):
    """A method of a built-in type, or of a library's own kind of value."""

    owner: Value
    name: str


@dataclass(frozen=True, eq=False)
class Generator(Value):
    """Runs once it is given what to do with each value."""

    run: Callable[[Callable[[Value], None]], object]
    holds: tuple[Value, ...] = ()
    made_in: tuple[Index, ...] | None = None
    """As that of a `Series`."""


def repeated(value: Value, count: Value | None = None) -> Series:
    return Series(count, lambda index: value)


def name_of(value: Value) -> str:
    """What the script calls an object, or nothing."""
    return value.name if isinstance(value, Box | Function) else ""


def is_numeric(value: Value) -> bool:
    if isinstance(value, Known):
        return isinstance(value.value, int | float)
    if isinstance(value, Read):
        return value.variable.numeric
    return value.numeric if isinstance(value, Op) else isinstance(value, Index)


def alternatives(value: Value) -> list[Value]:
    """All that a value may be."""
    if not isinstance(value, Op) or value.numeric:
        return [value]
    found = []
    waiting: list[Value] = [value]
    while waiting:
        each = waiting.pop()
        if isinstance(each, Op) and not each.numeric:
            waiting += (each.args[2], each.args[1])
        else:
            found.append(each)
    return found


def leaves(value: Value) -> frozenset[Value]:
    """The indices, reads, unknowns and objects that it depends on."""
    if isinstance(value, Op):
        return value.leaves
    return frozenset() if isinstance(value, Known) else frozenset([value])


def provenance_of(value: Value) -> Provenance:
    return value.provenance if isinstance(value, Known | Op) else NO_PROVENANCE


def text_of(value: Value | None) -> str | None:
    return value.value if isinstance(value, Known) and isinstance(value.value, str) else None


def whole_of(value: Value | None) -> int | None:
    return value.value if isinstance(value, Known) and isinstance(value.value, int) else None


def within(values: list[Value], depth: int = 3) -> list[Value]:
    """The values, and those in the lists, mappings, objects and partials among them."""
    found: dict[Value, None] = {}
    opened: set[Value] = set()  # Large choices share most of their arms.
    for _ in range(depth + 1):
        inner: list[Value] = []
        waiting = values[::-1]
        while waiting:
            each = waiting.pop()
            if isinstance(each, Op) and not each.numeric:
                waiting += () if each in opened else (each.args[2], each.args[1])
                opened.add(each)
            elif not isinstance(each, Known) and each not in found:
                found[each] = None
                inner += _parts_of(each)
        values = inner[:_MOST_PARTS]
    return list(found)


def _parts_of(value: Value) -> Iterable[Value]:
    if isinstance(value, Unknown):
        return (*value.holds, *filter(None, [value.stands_for]), *value.slots.values())
    if isinstance(value, Box):
        return () if isinstance(value, Frame | Class) or len(value.slots) >= _MOST_SLOTS else value.slots.values()
    if isinstance(value, Partial):
        return (value.function, *value.args, *value.keywords.values())
    if isinstance(value, Method):
        return (value.owner,)
    return value.holds if isinstance(value, Generator) else ()


def watched_in(values: list[Value]) -> list[Box]:
    return [value for value in within(values) if isinstance(value, Box) and value.watched]


def skipped_in(values: Iterable[Value]) -> list[Skipped]:
    """The calls that would have to be read to know these values, or all the items of these lists and mappings."""
    found: list[Skipped] = []
    for value in values:
        own = value.slots.get(Slot.REST) if isinstance(value, Items | Dict) else value
        if isinstance(own, Unknown):
            found += own.skipped
    return list(dict.fromkeys(found))


def arrays_in(values: Iterable[Value]) -> list[Value]:
    return [value for value in values if isinstance(value, Items) and value.kind == "array"]


def changeable_in(value: Value) -> list[Value]:
    """What each of its items holds: the watched objects and shared arrays that a write may reach, and its `Skipped`."""
    arrays = arrays_in(value.holds if isinstance(value, Unknown) else ())
    return [*watched_in([value]), *arrays, *skipped_in([value])]


class NotData(Exception):
    """Some part of a value is not known."""


def to_data(value: Value, depth: int = 0) -> Data:
    """A value that is wholly known, as JSON would hold it."""
    if isinstance(value, Known):
        return value.value
    if isinstance(value, Items | Dict) and depth < 3 and Slot.REST not in value.slots and len(value.slots) <= 200:
        entries = {str(key): to_data(item, depth + 1) for key, item in value.slots.items()}
        return list(entries.values()) if isinstance(value, Items) else entries
    raise NotData


def keys_of(box: Box) -> list[Key]:
    hidden = ("__name__", "__file__") if isinstance(box, Frame) else ()
    return [key for key in box.slots if not isinstance(key, Slot) and key not in hidden]
