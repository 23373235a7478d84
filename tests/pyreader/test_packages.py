"""The interface through which a library teaches the reader a package, and the printed trace."""

import re

import pytest

from schedlab.pyreader.packages import Library
from schedlab.pyreader.printing import format_trace
from schedlab.pyreader.trace import Touched
from schedlab.pyreader.values import ABSENT, NONE, Known
from tests.pyreader.toy import Emitted, Open, Toy, read, values_of


def toy_with(**natives):
    library = Toy()
    library.natives = Toy.natives | {f"toy.{name}": native for name, native in natives.items()}
    return library


def test_a_stub_emits_its_events_at_the_users_line():
    script = read("meter = toy.Meter(scale=2)\nfor i in range(3):\n    meter.record(i)")
    [(event, loops)] = script.of_kind(Emitted)
    assert (event.subject.name, event.place.line, len(loops)) == ("meter", 4, 1) and values_of(script) == [0, 2, 4]


def test_the_users_class_can_inherit_from_a_stub():
    code = "class Mine(toy.Meter):\n    def record(self, value):\n        super().record(value + 1)\nMine(3).record(1)"
    assert values_of(read(code)) == [6]


def test_events_are_picked_by_their_subject():
    script = read("a, b = toy.Meter(), toy.Meter()\na.record(1)\nb.record(2)")
    second = script.of_kind(Emitted)[1][0].subject
    assert [event.value for event, _ in script.of_kind(Emitted, subjects=[second])] == [Known(2)]


def test_a_write_to_a_watched_object_is_an_event():
    def watch(call):
        call.get(0).watched = True
        return call.get(0)

    [(write, _)] = read("d = toy.watch({})\nd['lr'] = 3", library=toy_with(watch=watch)).of_kind(Touched)
    assert (write.key, write.value, write.place.line) == ("lr", Known(3), 3)


def test_a_call_aside_leaves_nothing_behind():
    library = toy_with(aside=lambda call: call.reader.call_aside(call.get(0), Known(2)) or Known(-1))
    code = """
        seen = {"n": 0}
        def counting(x):
            seen["n"] += 1
            return x
        toy.emit(toy.aside(lambda x: 5 * x))
        toy.emit(toy.aside(counting))
        toy.emit(seen["n"])
    """
    assert values_of(read(code, library=library)) == [10, -1, 0]


def test_a_brief_call_is_taken_back_if_it_takes_long():
    library = toy_with(briefly=lambda call: call.reader.call_briefly(call.get(0), [], 200) or Known(-1))
    code = "def f(n): return n if n < 2 else f(n - 1) + f(n - 2)\n"
    code += "toy.emit(toy.briefly(lambda: f(3)))\ntoy.emit(toy.briefly(lambda: f(12)))"
    assert values_of(read(code, library=library)) == [2, -1]


def test_a_native_remembers_for_the_next():
    def recall(call):
        return Known(0) if (kept := call.reader.recall("key")) is ABSENT else kept

    library = toy_with(keep=lambda call: call.reader.remember("key", call.get(0)) or NONE, recall=recall)
    assert values_of(read("toy.emit(toy.recall())\ntoy.keep(7)\ntoy.emit(toy.recall())", library=library)) == [0, 7]


def test_a_library_gives_unseen_calls_their_meaning():
    class Guessing(Toy):
        def unseen_call(self, call):
            return call.reader.setting("answer", Known(42), "placeholder")

    code = "import other\ntoy.emit(other.ask())"
    assert values_of(read(code, library=Guessing())) == [42]
    with pytest.raises(Open):
        values_of(read(code))


def test_a_function_that_nothing_calls_is_entered_if_it_concerns_the_library():
    library = Toy()
    library.concerns = re.compile("emit")
    code = "def main(rate=2):\n    toy.emit(rate)"
    assert values_of(read(code, library=library)) == [2] and not read(code).of_kind(Emitted)


def test_a_library_that_knows_nothing_gives_no_events():
    assert read("toy.emit(1)", library=Library()).events == []


def test_the_printed_trace():
    script = read(
        "x = 1\nfor i in range(50):\n    if i > limit: break\n    x = x / 2\n    toy.emit(x + 1)", {"limit": "9"}
    )
    lines = [" ".join(line.split()) for line in format_trace(script.trace).splitlines()]
    assert lines[lines.index("3 $x = 1") :] == [
        "3 $x = 1",
        "3 for i1 in range(50):",
        "r1 = $x",
        "3 $i = i1",
        "4 if (i1 > 9): $LEFT = True",
        "4 if (i1 > 9): break i1",
        "5 $x = r1 / 2",
        "6 Emitted(value=(r1 / 2) + 1)",
    ]
