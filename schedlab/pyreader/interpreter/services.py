"""The methods of `ScriptReader` that need more than the machine's state. `packages.py` says what each does."""

import ast
from collections.abc import Hashable, Mapping, Sequence

from schedlab.pyreader import packages
from schedlab.pyreader.interpreter import calls, containers, fields, objects, sequences
from schedlab.pyreader.interpreter.machine import Call, Machine
from schedlab.pyreader.terms import or_else
from schedlab.pyreader.trace import Loop
from schedlab.pyreader.values import Box, Class, Frame, Function, Instance, Key, Series, Unknown, Value, next_serial
from schedlab.sources.launch.line import Launch
from schedlab.sources.pins import Pin
from schedlab.sources.spans import Place

_JOURNAL_ENTRIES_IN_A_STEP = 50


class Services(Machine):
    def as_own(self, call: packages.Call) -> Call:
        return call if isinstance(call, Call) else Call(**vars(call))

    def go_to(self, place: Place) -> None:
        self.place = place

    def history(self, box: Box) -> list[tuple[Key, Value]]:
        self.spend(len(self.journal) // _JOURNAL_ENTRIES_IN_A_STEP)
        return [*((key, old) for owner, key, old in self.journal if owner is box), *box.slots.items()]

    def attribute(self, owner: Value, name: str, default: Value | None = None) -> Value:
        if default is None:
            return objects.attribute(self, owner, name)
        return or_else(objects.lookup(self, owner, name), default)

    def inherited(self, cls: Class, name: str) -> Value:
        return objects.inherited(self, cls.order, name)

    def value_at(self, box: Box, key: Value) -> Value:
        return containers.entry(self, box, key)

    def part_of(self, owner: Unknown, key: Key, suffix: str) -> Value:
        return objects.part_of(self, owner, key, suffix)

    def entries(self, value: Value, most: int = packages.SHORT) -> list[Value] | None:
        return sequences.entries(self, value, most)

    def listed(self, value: Value) -> list[Value] | None:
        return sequences.listed(self, value)

    def series_of(self, value: Value) -> Series | None:
        return sequences.series_of(self, value)

    def length(self, value: Value) -> Value:
        return sequences.length(self, value)

    def placeholder_length(self, box: Box, name: str, size: int) -> Value:
        return sequences.placeholder_length(self, box, name, size)

    def guess_better(self, name: str, size: int) -> None:
        self.inputs.better_guesses[name] = size

    def forward(self, call: packages.Call) -> Value:
        return self.dispatch(self.as_own(call))

    def call_aside(self, function: Value, *args: Value) -> Value | None:
        start = self.checkpoint()
        first_new = next_serial()
        result = self.call(function, *args)
        written = (box for box, _, _ in self.journal[start.journal :] if box is not self.state)
        has_effects = any(box.serial < first_new for box in written)
        self.roll_back(start)
        return None if has_effects else result

    def call_briefly(self, function: Value, args: Sequence[Value], most: int) -> Value | None:
        return self.briefly(lambda: self.call(function, *args), most)

    def call_at_start(self, function: Value, *args: Value) -> Value:
        with self.at_top_level():
            return self.call(function, *args)

    def peek(self, node: ast.expr, frame: Frame) -> Value:
        handlers = self.handlers
        self.handlers = []
        try:
            return self.evaluate(node, frame)
        finally:
            self.handlers = handlers

    def unpack_keywords(self, call: packages.Call, source: Value) -> None:
        own = self.as_own(call)
        calls.unpack_keywords(own, source)
        vars(call).update(vars(own))

    def is_given(self, name: str) -> bool:
        return self.inputs.has(name)

    def is_setting(self, name: str) -> bool:
        return name in self.inputs.offered or name in self.inputs.taken

    def launch(self) -> Launch:
        return self.inputs.command.launched(self.files.text_of)

    def pin(self, package: str) -> Pin | None:
        return self.files.pin(package)

    def field_default(self, record: Class, name: str) -> Value:
        return fields.default_of(self, record, name)

    def source_of(self, file: str) -> str:
        return self.files.read(file) or ""

    def has_file(self, path: str) -> bool:
        return bool(self.files.find(path))

    def remember(self, key: Hashable, value: Value, for_good: bool = False) -> None:
        if for_good:
            self.state.slots[key] = value
        else:
            self.set(self.state, key, value)

    def recall(self, key: Hashable) -> Value:
        return self.get(self.state, key)

    def latest_instances(self) -> Mapping[Class, Instance]:
        return self.instances

    def functions(self) -> list[Function]:
        return list(self.defined.values())

    def was_called(self, function: Function) -> bool:
        return function.node in self.called

    def open_stub_calls(self) -> list[str]:
        return [getattr(node, "name", "") for node in self.calling if node not in self.defined]

    def call_into_stub(self) -> packages.Call | None:
        return self.entering

    def open_loops(self) -> list[Loop]:
        loops = []
        body = self.trace
        while body and isinstance(last := body[-1], Loop) and last.index in self.context.loops:
            loops.append(last)
            body = last.body
        return loops

    def frame_that_set(self, names: Sequence[str], before: Loop) -> Frame | None:
        self.spend(len(self.journal) // _JOURNAL_ENTRIES_IN_A_STEP)
        for box, key, _ in reversed(self.journal):
            if isinstance(box, Frame) and key in names and before.index not in box.birth.loops:
                return box
        return None
