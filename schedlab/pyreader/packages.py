"""How to teach the reader a package: a `Library` says what its calls mean, and acts through a `ScriptReader`."""

import ast
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from schedlab.pyreader.inputs import Data
from schedlab.pyreader.provenance import Provenance
from schedlab.pyreader.trace import Event, Loop
from schedlab.pyreader.values import (
    NONE,
    Box,
    Class,
    Context,
    Dict,
    Frame,
    Function,
    Instance,
    Items,
    Key,
    Series,
    Unknown,
    Value,
)
from schedlab.sources.launch.line import Launch
from schedlab.sources.pins import Pin
from schedlab.sources.settings import Kind, Setting
from schedlab.sources.spans import Place

SHORT = 16
"""A sequence of up to this many items is always written out."""
BATCHES = 1000
"""The placeholder for the length of a loader."""
SAMPLES = 50_000
"""The placeholder for the length of a data set."""
BATCH_SIZE = 32
"""The placeholder for the length of a batch whose loader cannot be seen."""


@dataclass
class Call:
    """A call in the script, with its arguments worked out."""

    reader: "ScriptReader"
    function: Value
    args: list[Value]
    keywords: dict[str, Value] = field(default_factory=dict)
    node: ast.Call | None = None
    frame: Frame | None = None
    further: Unknown | None = None
    """Arguments that are unpacked from something unknown."""
    places: dict[Key, Place] = field(default_factory=dict)
    """Where each keyword's value is written."""
    is_statement: bool = False
    """Whether its result is thrown away, so that it is called for its effect."""
    receiver: Value = NONE
    """The `x` of `x.f()`."""

    def get(self, place: int, name: str = "", default: Value = NONE) -> Value:
        """An argument, whether it was passed by position or by keyword."""
        return self.args[place] if place < len(self.args) else self.keywords.get(name, default)

    @property
    def passed(self) -> list[Value]:
        return [*self.args, *dict.values(self.keywords)]  # To be passed along is not to be used.


AnyCall = TypeVar("AnyCall", bound=Call)
Natives = dict[str, Callable[[Call], Value]]
"""Functions of a package, by their dotted names."""


@dataclass(frozen=True)
class Native(Value):
    """A function or class from outside the project, whose meaning is written in schedlab."""

    name: str
    run: Callable[[Any], Value]
    """Takes a `Call`."""


def ignoring(run: Callable[[AnyCall], Value], keywords: str) -> Callable[[AnyCall], Value]:
    """A native, with the keywords that cannot change a rate. Any other that it does not look at marks its result."""

    def native(call: AnyCall) -> Value:
        for name in keywords.split():
            call.keywords.get(name)
        return run(call)

    return native


@dataclass(frozen=True)
class Stub:
    """Plain Python that behaves as a package does, as far as a rate is concerned. It is read like the user's code."""

    modules: str
    """A pattern for the modules whose names it has."""
    text: str


def base_names(cls: Class) -> set[str]:
    """The names of those of its bases that are not the script's own, without their modules."""
    bases = (base for base in cls.outside_bases if isinstance(base, Unknown | Native))
    return {(base.path or base.name if isinstance(base, Unknown) else base.name).rpartition(".")[2] for base in bases}


def emitters(*kinds: type[Event]) -> Natives:
    """Lets a stub emit these events: it imports each from `reader.events`, and calls it with its fields."""

    def emitter(kind: type[Event]) -> Callable[[Call], Value]:
        def emit(call: Call) -> Value:
            call.reader.emit(kind(*call.args))
            return NONE

        return emit

    return {f"reader.events.{kind.__name__}": emitter(kind) for kind in kinds}


class Library:
    """What calls into other packages mean. This one knows none."""

    sought: type[Event] = Event
    """The kind of event which shows that the training code has been reached."""
    natives: Mapping[str, Callable[[Call], Value]] = {}
    """By dotted name. Those under `reader` are for the library's own stubs to import."""
    stubs: Sequence[Stub] = ()
    usual_names: Mapping[str, str] = {}
    """What a snippet means by a name that it does not import."""
    packages: frozenset[str] = frozenset()
    """Those whose functions are known to change nothing that they are given."""
    stubbed: frozenset[str] = frozenset()
    """Packages that are read from their stubs, even in a project that holds their source."""
    concerns = re.compile("$^")
    """Names in code that may bear on what the library looks for."""
    telling_attributes: frozenset[str] = frozenset()
    """Those for which `attribute` does more than give a value. A function that reads one is always read."""
    needs_whole_events = True
    """Whether all that its events hold matters. If not, only what is observed does, and what it says that it needs."""
    configures = re.compile(b"$^")
    """What a config file holds, if it is the one that the library looks for."""
    resumes = re.compile("$^")
    """Calls that load a checkpoint. A fresh run does not reach them."""

    @property
    def reaches(self) -> re.Pattern[str]:
        """A function with one of these among its words is always read. `Mentions.words` has one on each line."""
        return self.concerns

    def is_followed(self, name: str) -> bool:
        """Whether `assigned` looks for this name. A function that works out such a value is always read."""
        return False

    def is_without_effect(self, native: str) -> bool:
        """Whether the native of this name does nothing but give its result. A call that needs no other is skipped."""
        return False

    def sets_rate(self, node: ast.AST) -> bool:
        """Whether some code that is not read seems to change what the library looks for."""
        return False

    def unseen_call(self, call: Call) -> Value | None:
        """The result of a call into code that cannot be seen. None gives an unknown one."""
        return None

    def attribute(self, reader: "ScriptReader", owner: Value, name: str) -> Value | None:
        """An attribute of an unknown, or of a kind of value that is the library's own."""
        return None

    def absent_entry(self, reader: "ScriptReader", owner: Box, key: Key) -> Value | None:
        """What stands in for an entry that the script reads, and that the mapping is not seen to have."""
        return None

    def assigned(self, reader: "ScriptReader", name: str, before: Value, value: Value) -> None:
        """Called when the user's code assigns to a name or an attribute inside a loop."""

    def entered(
        self, reader: "ScriptReader", function: Function, args: list[Value], keywords: dict[str, Value]
    ) -> None:
        """Calls a function that nothing in the script calls."""
        reader.call(function, *args, **keywords)

    def complete(self, reader: "ScriptReader") -> None:
        """Called when the code has ended without reaching what is looked for, though it may have set that up."""

    def skipped(self, reader: "ScriptReader", block: list[ast.stmt], frame: Frame) -> None:
        """Called for a branch that loads a checkpoint, and is not taken."""


class ScriptReader(ABC):
    """All that a library may ask of the reader, or have it do."""

    place: Place
    """The line of the user's code that is being read. A library only reads it, and so `context`."""
    context: Context
    """The open tests and loops. An object that is made here takes it as its birth."""

    # Telling what happens.

    @abstractmethod
    def emit(self, event: Event) -> None:
        """Adds the event to the trace, at this line and under the open tests."""

    @abstractmethod
    def unfollowed(self, message: str) -> None:
        """Marks every curve of the script, with a warning at this line."""

    @abstractmethod
    def doubt(self, value: Value, message: str) -> Value:
        """The value and all that is in it, marked: a curve that rests on it gets a warning with this message."""

    @abstractmethod
    def fail(self, exception: str, why: str = "") -> Value:
        """Raises the built-in exception of this name in the script. If nothing catches it, this gives an unknown."""

    @abstractmethod
    def spend(self, amount: int = 1) -> None:
        """Counts work towards the limit. A native that loops must call it."""

    @abstractmethod
    def need(self, value: Value) -> None:
        """Tells that a value matters. If it is unknown because a call was skipped, the script is read again."""

    @abstractmethod
    def go_to(self, place: Place) -> None:
        """Has what follows count as done at that line, for calls that a library adds after the script's end."""

    # Making values.

    @abstractmethod
    def unknown(self, name: str = "", why: str = "", holds: Sequence[Value] = ()) -> Unknown:
        """A value that only running the script would tell. `why` is shown if a curve depends on it."""

    @abstractmethod
    def missing(self, name: str) -> Value:
        """A value that the script expects from outside. The user is asked for it, unless it was given."""

    @abstractmethod
    def setting(self, name: str, default: Value, kind: Kind = "default", like: Setting | None = None) -> Value:
        """The value given for `name`, or else `default`. Either rests on a `Setting`, whose details `like` has."""

    @abstractmethod
    def items(self, values: list[Value], kind: str = "list") -> Items:
        """A new list, tuple, set or array."""

    @abstractmethod
    def mapping(self, entries: Mapping[str, Value]) -> Dict:
        """A new dict."""

    @abstractmethod
    def from_data(self, data: Data) -> Value:
        """What JSON could hold, as a value."""

    @abstractmethod
    def resting_on(self, value: Value, provenance: Provenance) -> Value:
        """The value, and all that is in it, with more provenance."""

    @abstractmethod
    def from_outside(self, path: str) -> Value:
        """What a dotted name from another package stands for."""

    # Objects.

    @abstractmethod
    def get(self, box: Box, key: Key) -> Value:
        """What a slot holds under the open tests, or `ABSENT`."""

    @abstractmethod
    def put(self, box: Box, key: Key, value: Value) -> None:
        """Writes a slot as the script would: only under the open tests, and in each iteration of the open loops."""

    @abstractmethod
    def set(self, box: Box, key: Key, value: Value) -> None:
        """Writes a slot whatever the tests and loops around."""

    @abstractmethod
    def history(self, box: Box) -> list[tuple[Key, Value]]:
        """Each value that its slots have held, from the earliest."""

    @abstractmethod
    def attribute(self, owner: Value, name: str, default: Value | None = None) -> Value:
        """`getattr(owner, name)`, with the default if there is one."""

    @abstractmethod
    def inherited(self, cls: Class, name: str) -> Value:
        """An attribute of a class or its bases, not bound to anything, or `ABSENT`."""

    @abstractmethod
    def value_at(self, box: Box, key: Value) -> Value:
        """A mapping's value, or `ABSENT`."""

    @abstractmethod
    def part_of(self, owner: Unknown, key: Key, suffix: str) -> Value:
        """An attribute or an item of an unknown, whose name ends in `suffix`. Asked for twice, it is the same."""

    # Sequences.

    @abstractmethod
    def entries(self, value: Value, most: int = SHORT) -> list[Value] | None:
        """The items, if they can be listed. One that a test may have left out can be `ABSENT`."""

    @abstractmethod
    def listed(self, value: Value) -> list[Value] | None:
        """The items, if each is sure to be there."""

    @abstractmethod
    def series_of(self, value: Value) -> Series | None:
        """A list or a range as its count and a function of the index."""

    @abstractmethod
    def length(self, value: Value) -> Value:
        """`len(value)`. That of data which cannot be seen is a placeholder."""

    @abstractmethod
    def placeholder_length(self, box: Box, name: str, size: int) -> Value:
        """The box's length. If it has none yet, that becomes the placeholder `len(name)`, of this size."""

    @abstractmethod
    def guess_better(self, name: str, size: int) -> None:
        """A length's placeholder should have had this size, to agree with a given value. The script is read again."""

    # Calls.

    @abstractmethod
    def call(self, function: Value, /, *args: Value, **keywords: Value) -> Value:
        """Calls a function as the script would."""

    @abstractmethod
    def forward(self, call: Call) -> Value:
        """Makes a call that a native has changed, with its place and its keywords' places."""

    @abstractmethod
    def builtin(self, name: str, call: Call) -> Value:
        """What the reader's own meaning of `name` gives, for a native that replaces it only in part."""

    @abstractmethod
    def call_aside(self, function: Value, *args: Value) -> Value | None:
        """What a call would give, with all that it does taken back. None if it changes an object that was there."""

    @abstractmethod
    def call_briefly(self, function: Value, args: Sequence[Value], most: int) -> Value | None:
        """Calls a function, unless that takes more work than `most`. Then it is taken back, and this gives None."""

    @abstractmethod
    def call_at_start(self, function: Value, *args: Value) -> Value:
        """Calls a function as if before the script, outside all its tests and loops."""

    @abstractmethod
    def each(self, value: Value, act: Callable[[Value], Value | None]) -> Value:
        """Acts on each object that a value may be, under the tests that make it so."""

    @abstractmethod
    def evaluate(self, node: ast.expr, frame: Frame) -> Value:
        """The value of an expression."""

    @abstractmethod
    def peek(self, node: ast.expr, frame: Frame) -> Value:
        """The value of an expression in code that does not run, so that no `except` catches what it raises."""

    @abstractmethod
    def unpack_keywords(self, call: Call, source: Value) -> None:
        """Adds to the call what `**source` would."""

    # What the user gave.

    @abstractmethod
    def is_given(self, name: str) -> bool:
        """Whether the user gave a value under this name."""

    @abstractmethod
    def is_setting(self, name: str) -> bool:
        """Whether something that was read so far has this name."""

    @abstractmethod
    def launch(self) -> Launch:
        """What the command line starts. `pyreader/processes.py` makes values of it."""

    @abstractmethod
    def pin(self, package: str) -> Pin | None:
        """The version of a package that the project pins."""

    @abstractmethod
    def command_words(self, own: Value) -> list[str]:
        """The words for a library's own parser, which must use them all: `own`, or for `NONE` the command line's."""

    @abstractmethod
    def flag(self, name: str) -> Value:
        """The value of `--name` on the command line, or `NONE`."""

    @abstractmethod
    def record_from_flags(
        self, record: Class, inherited: Sequence[str], stated: Value, words: Value, prefix: str
    ) -> Value:
        """An instance of a dataclass, each of whose fields and `inherited` attributes is a flag and a setting.

        `stated` is a mapping of other defaults, `words` is `NONE` for the command line, and `prefix`
        begins the settings' names.
        """

    @abstractmethod
    def allow_unknown_flags(self, parser: Value) -> bool:
        """Tells that unseen code adds arguments to an `ArgumentParser`. False if the value is none."""

    @abstractmethod
    def field_default(self, record: Class, name: str) -> Value:
        """A dataclass field's default, made by its factory if it has one."""

    @abstractmethod
    def source_of(self, file: str) -> str:
        """The text of a file of the project, or nothing."""

    @abstractmethod
    def has_file(self, path: str) -> bool:
        """Whether the script would find a file of the project at this path."""

    # What has been read so far.

    @abstractmethod
    def remember(self, key: Hashable, value: Value, for_good: bool = False) -> None:
        """Keeps a value for a later native. Unless `for_good`, it goes when the reader takes this code back."""

    @abstractmethod
    def recall(self, key: Hashable) -> Value:
        """What was remembered, or `ABSENT`."""

    @abstractmethod
    def latest_instances(self) -> Mapping[Class, Instance]:
        """The last one that was made of each class."""

    @abstractmethod
    def functions(self) -> list[Function]:
        """Those that the user's code has defined."""

    @abstractmethod
    def was_called(self, function: Function) -> bool:
        """Whether the reader has been through the function."""

    @abstractmethod
    def open_stub_calls(self) -> list[str]:
        """The names of the stubs' functions that are being read, from the outermost."""

    @abstractmethod
    def call_into_stub(self) -> Call | None:
        """The user's call that has led into the stub which is being read."""

    @abstractmethod
    def open_loops(self) -> list[Loop]:
        """The loops of the trace that are being read, from the outermost."""

    @abstractmethod
    def frame_that_set(self, names: Sequence[str], before: Loop) -> Frame | None:
        """Of the frames that are older than the loop, the last in which one of the names was assigned."""
