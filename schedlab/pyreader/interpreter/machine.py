"""The state of one reading. The modules that read syntax are functions of this."""

import ast
from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from schedlab.core import limits
from schedlab.core.errors import InputError
from schedlab.pyreader import packages
from schedlab.pyreader.errors import TooMuch
from schedlab.pyreader.inputs import Data, Inputs, fitted, shown
from schedlab.pyreader.interpreter.catching import Catcher, classes_of, throw
from schedlab.pyreader.interpreter.memory import Memory
from schedlab.pyreader.packages import Library, Native, ScriptReader
from schedlab.pyreader.project import Files
from schedlab.pyreader.provenance import Caveat, Literal, Part, Provenance
from schedlab.pyreader.terms import based, choose, conditions
from schedlab.pyreader.trace import Consulted, Unfollowed
from schedlab.pyreader.values import (
    ABSENT,
    NONE,
    TRUE,
    Box,
    Class,
    Context,
    Dict,
    Frame,
    Function,
    Index,
    Instance,
    Items,
    Key,
    Known,
    NotData,
    Op,
    Series,
    Unknown,
    Value,
    leaves,
    name_of,
    provenance_of,
    skipped_in,
    to_data,
    within,
)
from schedlab.sources.settings import Kind, Setting
from schedlab.sources.spans import Place

_LONG_PATH = 40


class Call(packages.Call):
    """A call as the interpreter sees it, with the whole machine."""

    @property
    def machine(self) -> "Machine":
        return self.reader  # type: ignore[return-value]


class Machine(Memory, ScriptReader):
    def __init__(self, library: Library, files: Files, inputs: Inputs) -> None:
        super().__init__()
        self.library = library
        self.files = files
        self.inputs = inputs
        self.work = 0
        self.ceiling = limits.SCRIPT_STEPS
        self.jumps = 0
        """Goes up whenever a block may have been left."""
        self.modules: dict[str, Frame] = {}
        self.found: dict[tuple[str, int, str, int], Value] = {}
        """What each import has led to."""
        self.outside: dict[str, Value] = {}
        self.unreadable: list[InputError] = []
        """What is wrong with each module of the project that is not valid Python."""
        self.search_path: list[str] = []
        self.handlers: list[Catcher] = []
        """The `try` statements around this code, from the outermost."""
        self.calling: list[ast.AST] = []
        self.entering: Call | None = None
        """The call that has led into the stub which is being read."""
        self.defined: dict[ast.AST, Function] = {}
        self.called: set[ast.AST] = set()
        self.naming: dict[ast.AST, bool] = {}
        """For each function, whether its own words show that it may bear on what the library looks for."""
        self.reaching: set[ast.AST] = set()
        """The functions that may do so through what they call or are given, and are always read."""
        self.costly: set[ast.AST] = set()
        """Those that cannot, and have proved too long to read for their result."""
        self.skipped: set[Place] = set()
        """The functions whose result or changes are unknown, since a call of them was not read."""
        self.doubts = 0
        self.unmarking: set[ast.AST] = set()
        """How often a value was marked, and the functions that were read to their end without that."""
        self.spent: Counter[ast.AST] = Counter()
        """The work of each function's calls."""
        self.unnamed: set[Place] = set()
        """The skipped functions that run code which they do not name. The training itself may be in that."""
        self.instances: dict[Class, Instance] = {}
        """The last one made of each class."""
        self.claims: dict[str, ast.AST] = {}
        """For each name, the assignment that a given value replaces."""
        self.first_targets: dict[str, ast.AST] = {}
        """For each dotted name, the first assignment to it outside a loop."""
        self.counters: set[str] = set()
        self.globals: set[str] = set()
        """The names that the script counts with, and those that its top level assigns."""
        self.state = Box(Context())
        """What natives keep between calls."""

    @abstractmethod
    def execute(self, block: Sequence[ast.stmt], frame: Frame) -> None: ...

    @abstractmethod
    def dispatch(self, call: Call) -> Value: ...

    @abstractmethod
    def usual_meaning(self, name: str) -> Value | None:
        """What a name stands for where nothing defines it, if that is known."""

    @abstractmethod
    def free_name(self, name: str) -> Value:
        """A built-in, or a name that a snippet takes for granted."""

    @abstractmethod
    def own_method(self, call: Call) -> Value | None:
        """A method of an object that a native has made."""

    def call(self, function: Value, /, *args: Value, **keywords: Value) -> Value:
        return self.dispatch(Call(self, function, list(args), keywords))

    def spend(self, amount: int = 1) -> None:
        self.work += amount
        if self.work > self.ceiling:
            raise TooMuch

    @property
    def is_brief(self) -> bool:
        return self.ceiling < limits.SCRIPT_STEPS

    def briefly(self, read: Callable[[], Value], most: int) -> Value | None:
        """What `read` gives, unless it takes more work than `most`. Then it is taken back, and this gives None."""
        start = self.checkpoint()
        ceiling = self.ceiling
        self.ceiling = min(ceiling, self.work + most)
        try:
            return read()
        except TooMuch:
            if self.work > ceiling:
                raise
            self.roll_back(start)
            return None
        finally:
            self.ceiling = ceiling

    @contextmanager
    def importing(self) -> Iterator[None]:
        """For a module's code. It is read to its end, even if the call that needs it is only read briefly."""
        room = self.ceiling - self.work
        is_brief = self.is_brief
        handlers = self.handlers
        self.ceiling = limits.SCRIPT_STEPS
        self.handlers = []
        try:
            with self.at_top_level():
                yield
        finally:
            self.handlers = handlers
            self.ceiling = min(self.work + room, limits.SCRIPT_STEPS) if is_brief else limits.SCRIPT_STEPS

    def holds_settings(self, box: Box) -> bool:
        """Whether one of its keys is named as something that a rate is made of."""
        return bool(self.library.concerns.search("\n".join(key for key in box.slots if isinstance(key, str))))

    def need(self, value: Value) -> None:
        unknowns = [leaf for leaf in leaves(value) if isinstance(leaf, Box)]
        self.inputs.needs.update(each.place for each in skipped_in(within([*unknowns], 1)))

    def put(self, box: Box, key: Key, value: Value) -> None:
        """A write under many open tests, or over an entry that many have written, makes a large choice."""
        if isinstance(box, Dict) and isinstance(old := box.slots.get(key), Op) and not old.numeric:
            self.spend(old.size // 32)
        if len(self.context.path) > _LONG_PATH:
            self.spend(2 * (len(self.context.path) - _LONG_PATH))
        super().put(box, key, value)

    def each(self, value: Value, act: Callable[[Value], Value | None]) -> Value:
        """Act on each object that a value may be, under the tests that make it so."""
        if not isinstance(value, Op) or value.numeric:
            return act(value) or NONE
        test, *arms = value.args
        results = []
        outer = self.context
        self.spend(3)
        for outcome, arm in zip((True, False), arms, strict=True):
            if arm is not ABSENT:
                self.assume(conditions(test, outcome))
                results.append(self.each(arm, act))
                self.context = outer
        return choose(test, results[0], results[-1])

    def unknown(self, name: str = "", why: str = "", holds: Sequence[Value] = ()) -> Unknown:
        made = Unknown(self.context, name[-120:], self.place)
        made.why, made.holds = why, tuple(holds)
        made.nameless = True
        made.askable = not self.passes
        return made

    def missing(self, name: str) -> Value:
        """A value that the script expects from outside, unless the user has given it."""
        if self.inputs.has(name):
            return self.setting(name, NONE)
        made = Unknown(Context(), name[-120:], self.place)
        made.askable = True
        self.inputs.offered.add(name)
        return made

    def fail(self, exception: str, why: str = "") -> Value:
        """Python raises here. Unless a handler catches that, the reading goes on without a value."""
        throw(self, self.handlers, classes_of(exception), TRUE)
        return self.unknown(why=why)

    def unfollowed(self, message: str) -> None:
        self.emit(Unfollowed(NONE, message))

    def marked(self, value: Value, message: str) -> Value:
        """The value, resting on a caveat. Unlike `doubt`, it does not mark what a loop has read of it before."""
        return self.resting_on(value, frozenset([Caveat(self.place, message)]))

    def doubt(self, value: Value, message: str) -> Value:
        self.doubts += 1
        if self.passes:  # Later iterations read it again, above this line too.
            reaches = frozenset().union(*map(provenance_of, _contents(value)))
            self.emit(Unfollowed(NONE, message, reaches))
        caveats = frozenset([Caveat(self.place, message)])
        for box in within([value], 2):
            if isinstance(box, Items | Dict | Instance | Unknown) and not box.watched:
                box.caveats |= caveats
                classes = box.cls.order if isinstance(box, Instance) and box.cls else []
                for owner in (box, *(cls for cls in classes if cls.frame.file)):
                    for key, item in list(owner.slots.items()):
                        self.set(owner, key, self.resting_on(item, caveats))
        return self.resting_on(value, caveats)

    def items(self, values: list[Value], kind: str = "list") -> Items:
        self.spend(len(values) // 8)
        return Items(self.context, kind, values)

    def mapping(self, entries: Mapping[str, Value]) -> Dict:
        made = Dict(self.context)
        for key, value in entries.items():
            made.slots[key] = value
            made.places[key] = self.place
        return made

    def from_data(self, data: Data) -> Value:
        self.spend()
        if isinstance(data, int | float | str | None):
            return Known(data)
        if isinstance(data, Mapping):
            return self.mapping({key: self.from_data(item) for key, item in data.items()})
        return self.items([self.from_data(item) for item in data])

    def resting_on(self, value: Value, provenance: Provenance, depth: int = 0) -> Value:
        if isinstance(value, Items | Dict) and depth < 3:
            self.spend(len(value.slots) // 4)
            for key, item in list(value.slots.items()):
                self.set(value, key, self.resting_on(item, provenance, depth + 1))
        if isinstance(value, Series):
            at = value.at
            return Series(value.count and based(value.count, provenance), lambda index: based(at(index), provenance))
        return based(value, provenance)

    def setting(self, name: str, default: Value, kind: Kind = "default", like: Setting | None = None) -> Value:
        """The value given for `name`, or else `default`. Either rests on a `Setting`, whose details `like` has."""
        self.inputs.offered.add(name)
        if self.inputs.has(name):
            own = default.value if isinstance(default, Known) else None
            default = self.from_data(fitted(name, self.inputs.take(name), own))
            kind = "default" if name in self.inputs.implied else "given"
        try:
            text = shown(to_data(default))
        except NotData:
            return default
        made = (like or Setting(name, text, self.place, kind))._replace(name=name, value=text, kind=kind)
        if isinstance(default, Known):
            # The setting takes the place of its own literals, and of an earlier self without its flag.
            others = [part for part in default.provenance if not _is_replaced(part, made)]
            return Known(default.value, frozenset([made, *others]))
        return self.resting_on(default, frozenset([made]))

    def consult(self, test: Value) -> None:
        if any(not isinstance(part, Literal) for part in provenance_of(test)):
            self.emit(Consulted(NONE, test))


def _contents(value: Value) -> list[Value]:
    boxes = [box for box in within([value], 2) if isinstance(box, Box)]
    items = [value, *(item for box in boxes for item in box.slots.values())]
    return [item.at(Index()) if isinstance(item, Series) else item for item in items]


def _is_replaced(part: Part, by: Setting) -> bool:
    return isinstance(part, Literal) or (isinstance(part, Setting) and part.name == by.name)


def title_of(value: Value) -> str:
    """The name of an object, or the dotted name of something from another package."""
    return value.name if isinstance(value, Native) else name_of(value)


def with_args(call: Call, function: Value, *first: Value) -> Call:
    return replace(call, function=function, args=[*first, *call.args])
