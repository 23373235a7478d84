"""Loops give what Python gives, whether they are stepped, accelerated or peeled."""

import numpy as np
import pytest

from schedlab.pyreader.errors import Refusal
from schedlab.pyreader.trace import Peeled
from tests.pyreader.toy import observed, read, really_run, values_of

LOOPS = {
    "an index": "for i in range(2, 50, 3): toy.emit(1 / i)",
    "a carried product": "x = 1.0\nfor i in range(300):\n    if i % 7 == 3: x *= 0.9\n    toy.emit(x)",
    "a counter": "n = 0\nfor e in range(5):\n    for b in range(13):\n        n += 1\n        toy.emit(n + e)",
    "accumulation": "for e in range(4):\n    for b in range(10):\n        if (b + 1) % 4 == 0: toy.emit(e * 10 + b)",
    "a break": "for i in range(1000):\n    if i * i > 200: break\n    toy.emit(i)",
    "a continue": "for i in range(30):\n    if i % 3: continue\n    toy.emit(i)",
    "a while": "x = 100\nwhile x > 1:\n    x = x // 2 + x % 2\n    toy.emit(x)",
    "no closed form": "x = 0.3\nfor i in range(40):\n    x = 3.2 * x * (1 - x)\n    toy.emit(x)",
    "a counter that is reset": "c = 0\nfor i in range(200):\n    c += 1\n    if c == 9: c = 0\n    toy.emit(c)",
    "two variables that swap": "a, b = 0, 1\nfor i in range(20):\n    a, b = b, a + b\n    toy.emit(a)",
    "a list that a loop fills": "xs = []\nfor i in range(500): xs.append(i / 4)\nfor x in xs: toy.emit(x)",
    "a generator": "def g():\n    for i in range(9): yield 2**i\nfor x in g(): toy.emit(x)",
    "an object": (
        "class C:\n    n = 0\n    def step(self):\n        self.n += 2\n        return self.n\n"
        "c = C()\nfor i in range(25): toy.emit(c.step())"
    ),
}
REPLACES = "f = lambda t: t\nfor i in range(20):\n    if i == 6: f = lambda t: -t\n    toy.emit(f(i))"


@pytest.mark.parametrize("name", LOOPS)
def test_a_loop_gives_what_python_gives(name):
    assert values_of(read(LOOPS[name])) == pytest.approx(really_run(LOOPS[name]), rel=1e-12)


def test_an_iteration_that_replaces_a_function_is_peeled():
    script = read(REPLACES)
    assert [event.begins for event, _ in script.of_kind(Peeled)] == [True, False]
    assert values_of(script) == really_run(REPLACES)


def test_a_long_nest_is_accelerated():
    script = read("n = 0\nfor e in range(10**5):\n    for b in range(10**6):\n        n += 3\n        toy.emit(n)")
    [curve] = observed(script).curves
    assert curve.length == 10**11 and curve.values(np.array([0, 10**11 - 1.0])).tolist() == [3, 3 * 10**11]


def test_an_inner_loop_that_changes_nothing_counts_as_one_step():
    found = observed(read("for e in range(3):\n    for b in range(50): toy.emit(e)"), lifted=None)
    assert (found.curves[0].told.tolist(), len(found.slice.inner)) == ([0, 1, 2], 1)


def test_an_endless_loop_is_cut_at_the_length():
    assert values_of(read("n = 0\nwhile True:\n    n += 1\n    toy.emit(n)"), length=4) == [1, 2, 3, 4]


def test_the_data_end_no_loop_early():
    found = observed(read("for i in range(5):\n    toy.emit(i)\n    if evaluate() < 0.1: break"))
    assert found.curves[0].length == 5 and [place.line for place in found.slice.early_stops] == [4]


@pytest.mark.parametrize("count", ["10**13", "int(1e20)", "10**400"])
@pytest.mark.parametrize(
    "code",
    [
        "for i in range({}): toy.emit(i)",
        "for i in range({}):\n    for j in range(2): toy.emit(j)",
        "i = 0\nwhile i < {}:\n    i += 1\n    toy.emit(i)",
    ],
)
def test_a_run_beyond_the_limit_is_refused(code, count):
    with pytest.raises(Refusal) as refused:
        observed(read(code.format(count)))
    assert refused.value.code == "script-too-long" and "limit of 1,000,000,000,000 steps" in refused.value.what


def test_a_huge_loop_that_breaks_early_is_read():
    assert values_of(read("for i in range(10**20):\n    if i == 3: break\n    toy.emit(i)")) == [0, 1, 2]
