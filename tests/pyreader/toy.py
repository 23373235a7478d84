"""A package of two names, taught to the reader as a framework would teach its own. No framework is used here."""

import ast
import sys
import textwrap
from dataclasses import dataclass
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np

from schedlab.pyreader.inputs import Inputs
from schedlab.pyreader.packages import Library, Stub, emitters
from schedlab.pyreader.project import Bundle, Files
from schedlab.pyreader.script import Gaps, Script
from schedlab.pyreader.trace import Event, probes
from schedlab.pyreader.values import NONE, Value

STUB = """
from reader.events import Emitted

class Meter:
    def __init__(self, scale=1):
        self.scale = scale

    def record(self, value):
        Emitted(self, self.scale * value)
"""


@dataclass(eq=False)
class Emitted(Event):
    value: Value
    is_training = True


def _emit(call):
    call.reader.emit(Emitted(NONE, call.get(0, "value")))
    return NONE


class Toy(Library):
    sought = Emitted
    natives = {"toy.emit": _emit, **emitters(Emitted)}
    stubs = (Stub("toy", STUB),)


class Open(Exception):
    """The curve depends on these unknowns."""


def _settle(doubts):
    if doubts:
        raise Open(*(cause for unknown, _ in doubts for cause in unknown.roots))


def read(code, values=None, arguments=(), files=None, library=None):
    text = "import toy\n" + textwrap.dedent(code).lstrip("\n")
    project = Bundle.of((name, content.encode()) for name, content in (files or {}).items())
    script = Script(Files(project, "train.py", text), library or Toy(), Inputs.of(values or {}, arguments))
    script.follow(ast.parse(text))
    return script


def observed(script, length=None, lifted=0):
    asked = probes(script.of_kind(Emitted), lambda event: [event.value])
    return script.observe(asked, Gaps(lambda loop, chain: None, _settle, length), lifted=lifted)


def values_of(script, length=None):
    [curve] = observed(script, length).curves
    return curve.values(np.arange(float(curve.length))).tolist()


def really_run(code):
    """What Python itself emits. The code is a test's own."""
    emitted = []
    with patch.dict(sys.modules, toy=SimpleNamespace(emit=emitted.append)):
        exec("import toy\n" + textwrap.dedent(code), {})
    return emitted
