"""The standard library, as far as it decides what a script does: files, the environment, and small tools."""

import ast
import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial, reduce

from schedlab.core.errors import InputError
from schedlab.pyreader.inputs import NotLiteral, literal, typed
from schedlab.pyreader.interpreter import fields, methods, modules, objects, sequences, uncalled
from schedlab.pyreader.interpreter.iteration import collected, source_of
from schedlab.pyreader.interpreter.machine import Call, Machine
from schedlab.pyreader.packages import Native, base_names, ignoring
from schedlab.pyreader.processes import environment_variable
from schedlab.pyreader.project import ROOT
from schedlab.pyreader.provenance import Caveat
from schedlab.pyreader.stubs.builtins import NATIVES as BUILT_IN
from schedlab.pyreader.stubs.builtins import Natives, first, mapping, open_result
from schedlab.pyreader.syntax import parse_script
from schedlab.pyreader.terms import apply, unknown_from
from schedlab.pyreader.values import (
    ABSENT,
    NONE,
    ONE,
    ZERO,
    Box,
    Class,
    Context,
    Dict,
    Frame,
    Function,
    Instance,
    Items,
    Known,
    Lazy,
    Op,
    Partial,
    Series,
    Slot,
    Unknown,
    Value,
    View,
    provenance_of,
    text_of,
    to_data,
)

_CHECKPOINT = re.compile(r"resum|load_|ckp|checkpoint|\.pth?\b|snapshot|latest|last\b|state", re.IGNORECASE)
_TAKES_APART = re.compile(r"argv\[(?!0\])|in (sys\.)?argv|argv\.(index|pop|remove)|= *(sys\.)?argv\b")
"""Code that reads the words of the command line itself, and does not only log them."""
_FIELD_NOTES = "metadata repr compare hash doc description title examples ge gt le lt"
_DOTENV = "the file of variables that the script loads"
_ONE_PROCESS = {"RANK": "0", "LOCAL_RANK": "0", "WORLD_SIZE": "1"}


@dataclass(frozen=True)
class File(Value):
    """A file that the script has opened, or its text."""

    name: Value


def _text_function(act: Callable[..., str], call: Call) -> Value:
    parts = [text_of(arg) for arg in call.args]
    if None in parts or not parts or (act is not posixpath.join and len(parts) > 1):
        return open_result(call)
    return Known(act(*parts)[:10_000], frozenset().union(*map(provenance_of, call.args)))


def _exists(call: Call) -> Value:
    machine = call.machine
    name = text_of(call.get(0))
    if name is not None and (not name or machine.files.find(name)):
        return Known(bool(name), provenance_of(call.get(0)))
    written = ast.unparse(call.node) if call.node else ""
    if written and _CHECKPOINT.search(f"{written} {name}") and not machine.passes:
        return machine.setting(written, Known(False))
    return machine.unknown(written)


def _variable(machine: Machine, name: Value, default: Value) -> Value:
    if (text := text_of(name)) is None:
        return machine.unknown()
    own = machine.state.slots.get(("environ", text))
    given = environment_variable(machine, text)
    names = (f"os.environ[{text!r}]", f"os.getenv({text!r})", f"os.environ.get({text!r})")
    given_as = next(filter(machine.inputs.has, names), "")
    if own:
        return default if own == NONE else own
    value = machine.setting(given_as or names[0], default if given is None else given)
    loaded = text_of(machine.recall(_DOTENV))
    if loaded and not given_as and given is None and text not in _ONE_PROCESS:
        message = f"{loaded} may set {text}. schedlab does not read that file, since it often holds secrets."
        return machine.marked(value, message)
    return value


def _load_dotenv(call: Call) -> Value:
    call.machine.remember(_DOTENV, Known(text_of(call.get(0, "dotenv_path")) or ".env"))
    return call.machine.unknown()


def _environ_item(call: Call) -> Value:
    name = text_of(call.get(0)) or ""
    found = _variable(call.machine, call.get(0), Known(_ONE_PROCESS.get(name)))
    if found != NONE:
        return found
    call.machine.consult(found)
    call.machine.fail("KeyError")
    return call.machine.missing(f"os.environ[{name!r}]")


def _set_variable(call: Call) -> Value:
    call.machine.put(call.machine.state, ("environ", text_of(call.get(0))), call.get(1))
    return NONE


def _add_to_path(call: Call) -> Value:
    machine = call.machine
    if (name := text_of(call.get(len(call.args) - 1) if call.args else NONE)) is not None:
        folder = posixpath.normpath(posixpath.join(ROOT, posixpath.dirname(machine.files.script), name))
        if f"{folder}/".startswith(f"{ROOT}/"):
            machine.search_path.append(folder[len(ROOT) + 1 :])
    return NONE


def _exit(call: Call) -> Value:
    """Before any training, an exit that is sure to happen only asks for something that the user will supply."""
    if call.machine.local_path or call.machine.run_events:
        call.machine.stop(None)
    return NONE


def _code(call: Call) -> Value:
    """`exec` of a project's file reads that file in place."""
    machine = call.machine
    source = call.get(0)
    frame = call.frame
    name = text_of(source.name) if isinstance(source, File) else None
    path = machine.files.find(name) if name else None
    text = machine.files.read(path) if path else None
    if frame is None:
        return NONE
    try:
        tree = parse_script(text, path) if text is not None and path and len(machine.calling) < 20 else None
    except InputError:
        tree = None
    if tree is None or path is None or len(call.args) > 1:
        provenance = frozenset(
            [Caveat(machine.place, "exec() runs code that is not here, and may change any setting.")]
        )
        for key, value in list(frame.slots.items()):
            machine.set(frame, key, machine.resting_on(value, provenance))
        return NONE
    file = frame.file
    frame.file = path
    machine.calling.append(tree)
    try:
        machine.execute(tree.body, frame)
    finally:
        frame.file = file
        machine.calling.pop()
    return NONE


def _literal(call: Call) -> Value:
    try:
        return call.machine.resting_on(
            call.machine.from_data(literal(text_of(call.get(0)) or "?")), provenance_of(call.get(0))
        )
    except NotLiteral:
        return call.machine.fail("ValueError") if text_of(call.get(0)) else open_result(call)


def _expression(call: Call) -> Value:
    """`eval` of a known text is read like any other expression."""
    machine = call.machine
    text = text_of(call.get(0))
    try:
        body = parse_script(text.strip(), "").body if text and len(machine.calling) < 20 else []
    except InputError:
        body = []
    if len(body) != 1 or not isinstance(body[0], ast.Expr):
        return open_result(call)
    inner = Frame(machine.context, call.frame)
    inner.file = ""
    machine.calling.append(body[0])
    try:
        return machine.resting_on(machine.evaluate(body[0].value, inner), provenance_of(call.get(0)))
    finally:
        machine.calling.pop()


def copied(machine: Machine, value: Value, copies: dict[Value, Value] | None) -> Value:
    """A shallow copy, or with the `copies` so far a deep one."""
    if copies is not None and value in copies:
        return copies[value]
    if isinstance(value, Op) and not value.numeric:
        return machine.each(value, lambda each: copied(machine, each, copies))
    if not isinstance(value, Items | Dict | Instance):
        return value
    if value.watched and not isinstance(value, Dict):
        return machine.unknown(value.name, "schedlab does not follow a copy of this object.")
    machine.spend(1 + len(value.slots) // 2)
    made = value.blank(machine.context)
    if copies is not None:
        copies[value] = made
    for key, item in value.slots.items():
        own = item if isinstance(item, Lazy) else machine.get(value, key)
        made.slots[key] = made.stored(key, own if copies is None else copied(machine, own, copies))
    return made


def _namespace(call: Call) -> Value:
    made = Instance(call.machine.context)
    methods.call_method(call, View(made), "update")
    return made


def _wrap(wrapped: Value, call: Call) -> Value:
    wrapper = call.get(0)
    if isinstance(wrapper, Function) and isinstance(wrapped, Function) and wrapper is not wrapped:
        wrapper.wrapped = wrapped.wrapped or wrapped
        wrapper.attributes.slots |= wrapped.attributes.slots
    return wrapper


def _is_class(call: Call) -> Value:
    return call.machine.unknown() if isinstance(call.get(0), Unknown) else Known(isinstance(call.get(0), Class))


def _dataclass(call: Call) -> Value:
    if isinstance(cls := call.get(0), Class):
        fields.make_dataclass(call.machine, cls)
        return cls
    return call.function


def _field(call: Call) -> Value:
    call.keywords.get("metadata")  # It only describes the field.
    factory = call.keywords.get("default_factory")
    return fields.Factory(factory) if factory else call.get(0, "default", call.machine.unknown())


def _replace(call: Call) -> Value:
    made = copied(call.machine, call.get(0), None)
    for name, value in call.keywords.items():
        objects.set_attribute(call.machine, made, name, value)
    if finish := objects.special(call.machine, made, "__post_init__"):
        call.machine.call(finish)
    return made


def _default_dict(call: Call) -> Value:
    made = mapping(replace(call, args=call.args[1:]))
    if isinstance(made, Dict):
        made.slots[Slot.RESULT] = call.get(0)
    return made


def _count(call: Call) -> Value:
    start = call.get(0, "start", ZERO)
    stride = call.get(1, "step", ONE)
    return Series(None, lambda index: apply("+", start, apply("*", index, stride)))


def _cycle(call: Call) -> Value:
    series = sequences.series_of(call.machine, source_of(call.machine, call.get(0)))
    if series is None or (count := series.count) is None:
        return call.machine.unknown(holds=call.args)
    return Series(None, lambda index: series.at(apply("%", index, count)))


def _islice(call: Call) -> Value:
    series = sequences.series_of(call.machine, source_of(call.machine, call.get(0)))
    if series is None or len(call.args) != 2:
        return call.machine.unknown("batches", holds=call.args)
    if call.get(1) == NONE:
        return series
    return Series(call.get(1) if series.count is None else apply("min", series.count, call.get(1)), series.at)


def _chain(call: Call) -> Value:
    made = call.machine.items([])
    for part in call.args:
        sequences.extend(call.machine, made, part)
    return made


def _progress(call: Call, source: Value | None = None) -> Value:
    bar = call.machine.unknown("progress")
    source = source or call.get(0, "iterable")
    bar.wraps = None if source == NONE else source
    return bar


def _argv(machine: Machine) -> Value:
    texts = [machine.files.text, *(file.text for file in machine.files.opened.values())]
    if any(_TAKES_APART.search(text) for text in texts):
        machine.inputs.used |= set(machine.inputs.command.arguments)
    return machine.items([Known(machine.files.script), *(_word(machine, w) for w in machine.inputs.command.arguments)])


def _modules(machine: Machine) -> Value:
    """Those of the project that have been read so far. Any other is unknown."""
    made = machine.mapping({frame.name: modules.Module(stem) for stem, frame in machine.modules.items()})
    made.birth = Context()
    made.slots[Slot.REST] = machine.unknown("sys.modules")
    return made


def _word(machine: Machine, word: str) -> Value:
    """A `--name=value` that the script takes apart by itself is a setting too."""
    if not (found := re.fullmatch(r"--(\w+)=(.+)", word)):
        return Known(word)
    value = machine.setting(found[1], machine.from_data(typed(found[2])), "given")
    is_replaced = machine.inputs.has(found[1]) and isinstance(value, Known)
    return Known(f"--{found[1]}={to_data(value)}" if is_replaced else word, provenance_of(value))


def _import(call: Call) -> Value:
    name = text_of(call.get(0))
    if name is None or call.frame is None:
        return open_result(call)
    call.machine.consult(call.get(0))
    dotted = name.lstrip(".")
    level = len(name) - len(dotted)
    if call.machine.handlers and modules.is_member(call.machine, dotted, level, call.frame):
        return call.machine.fail("ModuleNotFoundError", f"{name} is no module.")
    return modules.find(call.machine, dotted, level, call.frame)


def _substituted(call: Call) -> Value:
    """`re.sub`, for a pattern with no repeat, group or escape. Any other could take long to match."""
    texts = [text for each in call.args if (text := text_of(each)) is not None]
    if len(texts) != 3 or len(call.passed) != 3 or not re.fullmatch(r"[\w^$./ -]{1,50}", texts[0]) or "\\" in texts[1]:
        unseen = call.machine.unknown("re.sub")
        unseen.path = unseen.name
        return call.machine.dispatch(replace(call, function=unseen))
    pattern, replacement, text = texts
    call.machine.spend(len(text) * (len(replacement) + 1) // 10)
    return Known(re.sub(pattern, replacement, text), provenance_of(call.get(1)) | provenance_of(call.get(2)))


def _import_builtin(call: Call) -> Value:
    """Without a `fromlist`, `__import__` gives the package at the top."""
    name = call.get(0, "name")
    module = _import(replace(call, args=[name]))
    if sequences.listed(call.machine, call.get(3, "fromlist")) or (text := text_of(name)) is None:
        return module
    return _import(replace(call, args=[Known(text.partition(".")[0], provenance_of(name))]))


def _as_dict(call: Call) -> Value:
    """The fields of a dataclass, without what a base that cannot be seen may have added."""
    record = call.get(0)
    made = mapping(replace(call, args=[objects.attribute(call.machine, record, "__dict__")]))
    rest = record.slots.get(Slot.REST) if isinstance(record, Instance) else None
    if isinstance(made, Dict) and isinstance(rest, Unknown) and rest.heir is record:
        call.machine.set(made, Slot.REST, ABSENT)
    return made


def _package_folder(call: Call) -> Value:
    package = _import(call)
    return Known(f"{ROOT}/{package.stem}") if isinstance(package, modules.Module) else call.machine.unknown()


def _reduce(call: Call) -> Value:
    machine = call.machine
    items = None if isinstance(call.get(1), Unknown) else sequences.listed(machine, collected(machine, call.get(1)))
    if items is None or not (items := [*call.args[2:], *items]):
        return machine.library.unseen_call(call) or open_result(call)
    return reduce(lambda so_far, each: machine.call(call.get(0), so_far, each), items)


def _fields(call: Call) -> Value:
    """`dataclasses.fields`, of which only the names are known."""
    machine = call.machine
    record = call.get(0)
    cls = record.cls if isinstance(record, Instance) else record
    if not isinstance(cls, Class) or not cls.is_record or any(not own.frame.file for own in cls.order):
        return machine.unknown("fields()")
    found: list[Value] = []
    for name in fields.fields_of(cls):
        found.append(field := machine.unknown("field"))
        field.slots["name"] = Known(name)
    return machine.items(found, "tuple")


def _is_dataclass(call: Call) -> Value:
    def is_one(value: Value) -> Value:
        cls = value.cls if isinstance(value, Instance) else value
        if isinstance(cls, Class):
            return Known(cls.is_record and not base_names(cls) & fields.RECORD_BASES)
        return unknown_from([value]) if isinstance(value, Unknown) else Known(False)

    return call.machine.each(call.get(0), is_one)


def _module_at(call: Call) -> Value:
    """The module of a spec, which is held as its file's name."""
    name = text_of(spec.slots.get("origin")) if isinstance(spec := call.get(0), Box) else None
    path = call.machine.files.find(name) if name else None
    return (
        modules.Module(path.removesuffix(".py"))
        if path
        else call.machine.unknown(why=f"The file {name or 'that it loads'} is not here.")
    )


def _spec(call: Call) -> Value:
    spec = call.machine.unknown()
    spec.slots["origin"] = call.get(1, "location")
    call.machine.consult(spec.slots["origin"])
    return spec


def _by_type(call: Call) -> Value:
    return Native("singledispatch", lambda _: unknown_from([], "schedlab does not follow what singledispatch chooses."))


def _called_unseen(call: Call) -> Value:
    """For a stub that is given a function, and does not call it as the real class does."""
    for function in call.args:
        uncalled.doubt_changes(call.machine, function)
    return NONE


def _now(call: Call) -> Value:
    made = call.machine.unknown("the time")
    made.askable = False
    return made


ITERTOOLS = """
def pairwise(iterable):
    items = list(iterable)
    return iter(zip(items[:-1], items[1:]))


def accumulate(iterable, func=None, *, initial=None):
    totals = [] if initial is None else [initial]
    for item in iterable:
        totals.append(item if not totals else totals[-1] + item if func is None else func(totals[-1], item))
    return iter(totals)
"""
STUB = """
from reader import get_variable, set_variable, variable

class _Environment:
    def get(self, name, default=None):
        return get_variable(name, default)
    def __contains__(self, name):
        return get_variable(name) is not None
    def __getitem__(self, name):
        return variable(name)
    def __setitem__(self, name, value):
        set_variable(name, value)
    def pop(self, name, default=None):
        value = get_variable(name, default)
        set_variable(name, None)
        return value
    def setdefault(self, name, value):
        set_variable(name, get_variable(name, value))

environ = _Environment()
"""

VALUES: dict[str, Callable[[Machine], Value]] = {
    "sys.argv": _argv,
    "sys.modules": _modules,
    "typing.TYPE_CHECKING": lambda _: Known(False),
}
NATIVES: Natives = {
    **dict.fromkeys(["os.path.exists", "os.path.isfile", "os.path.isdir"], _exists),
    "os.path.join": partial(_text_function, posixpath.join),
    **dict.fromkeys(
        ["os.path.abspath", "os.path.realpath", "os.path.expanduser"], partial(_text_function, posixpath.normpath)
    ),
    **dict.fromkeys(
        ["os.getenv", "reader.get_variable"], lambda call: _variable(call.machine, call.get(0), call.get(1, "default"))
    ),
    **dict.fromkeys(["sys.path.append", "sys.path.insert"], _add_to_path),
    **dict.fromkeys(["sys.exit", "exit", "quit", "os._exit"], _exit),
    **dict.fromkeys(["types.SimpleNamespace", "argparse.Namespace"], _namespace),
    **dict.fromkeys(["dataclasses.field", "pydantic.Field"], ignoring(_field, _FIELD_NOTES)),
    **dict.fromkeys(["contextlib.contextmanager", "abc.abstractmethod"], first),
    **dict.fromkeys(["tqdm.tqdm", "tqdm.auto.tqdm", "tqdm.notebook.tqdm", "tqdm.autonotebook.tqdm"], _progress),
    **dict.fromkeys(["tqdm.tqdm_notebook", "rich.progress.track", "fastprogress.progress_bar"], _progress),
    **dict.fromkeys(
        ["tqdm.trange", "tqdm.auto.trange", "tqdm.notebook.trange"],
        lambda call: _progress(call, BUILT_IN["range"](call)),
    ),
    **dict.fromkeys(["time.time", "time.perf_counter", "time.monotonic"], _now),
    **dict.fromkeys(["os.getcwd", "pathlib.Path.cwd"], lambda call: Known(ROOT)),
    "dotenv.load_dotenv": ignoring(_load_dotenv, "verbose override encoding"),
    "os.path.relpath": first,
    "os.path.dirname": partial(_text_function, posixpath.dirname),
    "os.path.basename": partial(_text_function, posixpath.basename),
    "reader.called_unseen": _called_unseen,
    "reader.variable": _environ_item,
    "reader.set_variable": _set_variable,
    "open": lambda call: File(call.get(0, "file")),
    "exec": _code,
    "eval": _expression,
    "ast.literal_eval": _literal,
    "copy.copy": lambda call: copied(call.machine, call.get(0), None),
    "copy.deepcopy": lambda call: copied(call.machine, call.get(0), {}),
    "functools.partial": lambda call: Partial(call.get(0), tuple(call.args[1:]), call.keywords),
    "functools.singledispatch": _by_type,
    "functools.wraps": lambda call: Native("wraps", partial(_wrap, call.get(0))),
    "dataclasses.dataclass": _dataclass,
    "inspect.isclass": _is_class,
    "dataclasses.replace": _replace,
    "dataclasses.asdict": _as_dict,
    "collections.OrderedDict": mapping,
    "collections.defaultdict": _default_dict,
    "itertools.count": _count,
    "itertools.cycle": _cycle,
    "itertools.islice": _islice,
    "itertools.chain": _chain,
    "importlib.util.spec_from_file_location": _spec,
    "importlib.util.module_from_spec": _module_at,
    "importlib.import_module": _import,
    "__import__": _import_builtin,
    "re.sub": _substituted,
    **dict.fromkeys(["importlib.resources.files", "importlib_resources.files"], _package_folder),
    "functools.reduce": _reduce,
    "typing.cast": lambda call: call.get(1, "val"),
    "types.MethodType": lambda call: Partial(call.get(0), (call.get(1),)),
    "dataclasses.fields": _fields,
    "dataclasses.is_dataclass": _is_dataclass,
}
