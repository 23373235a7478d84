"""What the reader knows of values, where they came from, and what it leaves open."""

import pytest

from schedlab.pyreader.errors import Refusal
from schedlab.pyreader.provenance import Literal
from schedlab.sources.settings import Setting
from tests.pyreader.toy import Open, observed, read, really_run, values_of

PARSER = """
import argparse
parser = argparse.ArgumentParser()
parser.add_argument("--lr", type=float, default=0.5)
parser.add_argument("--seed", type=int, default=1)
args = parser.parse_args()
toy.emit(args.lr * 3)
"""


@pytest.mark.parametrize(
    "code",
    [
        "import math\ntoy.emit(math.cos(1) + 7 // 2 - 2**-1)",
        "d = {'a': 1}\nd.update(b=2)\ntoy.emit(d.pop('a') + d.get('c', 4) + sum(d.values()))",
        "def f(a, *rest, b=2, **more): return a + len(rest) * b + more['c']\ntoy.emit(f(1, 0, 0, c=5))",
        "class A:\n    def f(self): return 1\nclass B(A):\n    def f(self): return super().f() + 1\ntoy.emit(B().f())",
        "class A:\n    @property\n    def x(self): return 4\n    def __call__(self): return self.x\ntoy.emit(A()())",
        "from dataclasses import dataclass\n@dataclass\nclass C:\n    a: int = 2\ntoy.emit(C(a=5).a * C().a)",
        "try:\n    x = {}['k']\nexcept KeyError:\n    x = 9\ntoy.emit(x)",
        "first, *rest = [n * n for n in range(5) if n != 2]\ntoy.emit(first + rest[-1])",
    ],
)
def test_python_is_worked_out(code):
    assert values_of(read(code)) == really_run(code)


def test_a_module_of_the_project_and_its_config_are_followed():
    files = {"helper.py": "import json\nRATE = json.load(open('c.json'))['rate']\n", "c.json": '{"rate": 0.25}'}
    assert values_of(read("from helper import RATE\ntoy.emit(RATE)", files=files)) == [0.25]


def test_the_provenance_holds_only_what_the_curve_rests_on():
    provenance = observed(read(PARSER)).slice.provenance
    assert [(part.name, part.flag, part.place.line) for part in provenance if isinstance(part, Setting)] == [
        ("args.lr", "--lr", 4)
    ]
    assert [part.value for part in provenance if isinstance(part, Literal)] == [3]


def test_a_setting_is_given_by_flag_or_by_name():
    assert values_of(read(PARSER, arguments=["--lr", "2"])) == values_of(read(PARSER, {"args.lr": "2"})) == [6]


def test_a_missing_name_can_be_asked_for():
    with pytest.raises(Open) as doubt:
        values_of(read("toy.emit(2 * rate)"))
    assert [(cause.name, cause.askable) for cause in doubt.value.args] == [("rate", True)]
    assert values_of(read("toy.emit(2 * rate)", {"rate": "4"})) == [8]


def test_what_the_data_decide_cannot_be_asked_for():
    with pytest.raises(Open) as doubt:
        values_of(read("x = 1\nfor i in range(9):\n    if loss() > 1: x /= 2\n    toy.emit(x)"))
    assert not any(cause.askable for cause in doubt.value.args)


def test_unknowns_beside_the_curve_cost_nothing():
    assert values_of(read("for i in range(3):\n    loss = model(data[i]).mean()\n    toy.emit(i)")) == [0, 1, 2]


def test_endless_recursion_ends_in_a_refusal_or_an_unknown():
    with pytest.raises((Refusal, Open)):
        values_of(read("def f(n): return f(n + 1) + f(n + 2)\ntoy.emit(f(0))"))
