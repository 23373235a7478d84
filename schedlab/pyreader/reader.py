"""The machine put together: it reads a script from its top, and answers what libraries ask."""

import ast
import posixpath
import re
from collections.abc import Callable, Sequence
from functools import cache

from schedlab.core import limits
from schedlab.pyreader import packages
from schedlab.pyreader.errors import Refusal, TooMuch
from schedlab.pyreader.inputs import Inputs
from schedlab.pyreader.interpreter import calls, expressions, modules, statements
from schedlab.pyreader.interpreter.machine import Call
from schedlab.pyreader.interpreter.services import Services
from schedlab.pyreader.packages import Library, Native, Stub
from schedlab.pyreader.project import Files
from schedlab.pyreader.stubs import NATIVES, arrays, command_lines, system
from schedlab.pyreader.stubs.command_lines import click, records
from schedlab.pyreader.stubs.command_lines.argparse_model import Parser
from schedlab.pyreader.stubs.command_lines.arguments import parameters_of, words_for
from schedlab.pyreader.stubs.configs import omegaconf, serializable, yacs
from schedlab.pyreader.syntax import facts, walk
from schedlab.pyreader.values import ABSENT, Class, Context, Frame, Function, Known, Method, Unknown, Value
from schedlab.sources.settings import Setting

_USUAL_NAMES = {
    **{name: name for name in ("math", "os", "sys", "json", "yaml", "argparse", "functools", "bisect", "numpy")},
    **{name: f"math.{name}" for name in ("pi", "cos", "sqrt", "exp", "floor", "ceil")},
    "np": "numpy",
    "partial": "functools.partial",
    "tqdm": "tqdm.tqdm",
    "trange": "tqdm.trange",
    "dataclass": "dataclasses.dataclass",
    "bisect_right": "bisect.bisect_right",
    "deepcopy": "copy.deepcopy",
}
_STUBS = (
    Stub("os", system.STUB),
    Stub("itertools", system.ITERTOOLS),
    Stub("click", click.STUB),
    Stub(r"yacs\.config", yacs.STUB),
    Stub(r"simple_parsing(\.\w+)*", serializable.STUB),
)


@cache
def _tree(stub: Stub) -> ast.Module:
    return ast.parse(stub.text)


@cache
def _defined_in(stub: Stub) -> frozenset[str]:
    return frozenset(re.findall(r"^(?:class |def )?(\w+)", stub.text, re.MULTILINE))


def _entry_order(idle: list[Function]) -> list[Function]:
    """Those that no other calls come first, and of those the ones that no other names."""
    calls = {each: facts(each.node).calls.split("\n") for each in idle}
    methods = {name.rpartition(".")[2] for each in idle for name in calls[each] if not name.endswith(each.name)}
    functions = {name for each in idle for name in calls[each] if name != each.name}
    named = {word for each in idle for word in facts(each.node).words.split("\n") if word != each.name}

    def rank(function: Function) -> tuple[bool, bool, bool]:
        name = function.name
        return name in (methods if function.owner else functions), name in named, "main" not in name

    return sorted(idle, key=rank)


class Interpreter(Services):
    def __init__(self, library: Library, files: Files, inputs: Inputs) -> None:
        super().__init__(library, files, inputs)
        self._stubs: dict[Stub, Frame] = {}
        self._free: dict[str, Value] = {}

    def evaluate(self, node: ast.expr, frame: Frame) -> Value:
        return expressions.evaluate(self, node, frame)

    def execute(self, block: Sequence[ast.stmt], frame: Frame) -> None:
        statements.execute(self, block, frame)

    def dispatch(self, call: Call) -> Value:
        return calls.dispatch(call)

    def own_method(self, call: Call) -> Value | None:
        match call.function:
            case Method(system.File() as file, name):
                return file if name == "read" else self.unknown()
            case Method(owner, name):
                return command_lines.method(call, owner, name) or omegaconf.method(call, owner, name)
        return None

    def from_outside(self, path: str) -> Value:
        if path not in self.outside:
            self.outside[path] = self._meaning(path)
        return self.outside[path]

    def _meaning(self, path: str) -> Value:
        if run := self.library.natives.get(path) or NATIVES.get(path):
            return Native(path, run)
        if path in system.VALUES:
            return system.VALUES[path](self)
        if constant := arrays.CONSTANTS.get(path) or omegaconf.CONSTANTS.get(path):
            return constant
        module, _, name = path.rpartition(".")
        for stub in (*_STUBS, *self.library.stubs):
            if name in _defined_in(stub) and re.fullmatch(stub.modules, module) and name in self._stub(stub).slots:
                return self._stub(stub).slots[name]
        pin = self.pin(module) if name == "__version__" and module.isidentifier() else None
        if pin and re.fullmatch(r"\d+\.\d+\.\d+", pin.version):
            return self.setting(path, Known(pin.version))
        made = Unknown(Context(), path.lstrip("."), self.place)
        made.path = path
        made.askable = True
        return self.setting(made.name, made) if self.inputs.has(made.name) else made

    def _stub(self, stub: Stub) -> Frame:
        if stub not in self._stubs:
            frame = self._stubs[stub] = modules.new_module("stub", "")
            with self.importing():
                self.execute(_tree(stub).body, frame)
        return self._stubs[stub]

    def usual_meaning(self, name: str) -> Value | None:
        path = name if name in NATIVES else self.library.usual_names.get(name) or _USUAL_NAMES.get(name)
        return self.from_outside(path) if path else None

    def free_name(self, name: str) -> Value:
        if name not in self._free:
            self._free[name] = self.usual_meaning(name) or self.missing(name)
        return self._free[name]

    def builtin(self, name: str, call: packages.Call) -> Value:
        return NATIVES[name](self.as_own(call))

    def command_words(self, own: Value) -> list[str]:
        words = words_for(self, own)
        self.inputs.used |= set(words)
        return words

    def flag(self, name: str) -> Value:
        return records.flag(self, name)

    def record_from_flags(
        self, record: Class, inherited: Sequence[str], stated: Value, words: Value, prefix: str
    ) -> Value:
        return records.record_from_flags(self, record, inherited, stated, words, prefix)

    def allow_unknown_flags(self, parser: Value) -> bool:
        if isinstance(parser, Parser):
            parser.is_whole = False
        return isinstance(parser, Parser)

    def follow(self, tree: ast.Module, has_found: Callable[[], bool]) -> None:
        """If the top level does not reach what is looked for, functions that nothing calls are tried."""
        script = self.files.script
        self.counters = {
            n.target.id for n in walk(tree) if isinstance(n, ast.AugAssign) and isinstance(n.target, ast.Name)
        }
        assigned = (line for line in tree.body if isinstance(line, ast.Assign | ast.AnnAssign))
        self.globals = {
            target.id for line in assigned for target in facts(line).targets if isinstance(target, ast.Name)
        }
        frame = self.modules[posixpath.splitext(script)[0]] = modules.new_module("__main__", script)
        try:
            self.execute(tree.body, frame)
            if not has_found():
                self.library.complete(self)
            if not has_found() and not self.inputs.needed:
                self.inputs.needs |= self.unnamed
            self._enter_uncalled(has_found)
        except TooMuch:
            what = (
                f"Following the script takes more than the limit of {limits.SCRIPT_STEPS:,} statements and expressions."
            )
            raise Refusal(self.place, what, "script-too-complex") from None
        except RecursionError:
            raise Refusal(self.place, "The script is nested too deeply to follow.", "script-too-complex") from None
        self.trace[:0] = self.imported

    def _enter_uncalled(self, has_found: Callable[[], bool]) -> None:
        idle = [
            each
            for node, each in self.defined.items()
            if node not in self.called and each.frame.file == self.files.script
        ]
        instances = dict(self.instances)
        for function in _entry_order(idle)[:50]:
            if has_found():
                return
            if function.node not in self.called and self.library.concerns.search(facts(function.node).words):
                start = self.checkpoint()
                self._enter(function)
                if not has_found():
                    self.library.complete(self)
                if not has_found():
                    self.roll_back(start)
                    self.instances = dict(instances)

    def _enter(self, function: Function) -> None:
        parameters = parameters_of(function)
        first = []
        if function.owner is not None and function.binding == "method" and parameters:
            first = [self.instances.get(function.owner) or self.call(function.owner)]
            parameters = parameters[1:]
        given: dict[str, Value] = {}
        for each in parameters:
            if each.default is not ABSENT:
                like = Setting(each.name, "", each.place, "default", span=each.span)
                given[each.name] = self.setting(each.name, each.default, like=like)
        if not (first and function.name == "__init__"):
            self.library.entered(self, function, first, given)
