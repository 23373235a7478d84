"""Code that may change a schedule and is not followed, and writes that the trainer never sees."""

import ast
import re

from schedlab.core.errors import quoted
from schedlab.frameworks.sb3 import rules
from schedlab.frameworks.sb3.script import models
from schedlab.frameworks.sb3.script.events import Handed, LearnCalled, Loaded, SetUp, UnknownLearns
from schedlab.frameworks.sb3.script.runs import Trained
from schedlab.frameworks.sb3.script.stubs import Group, is_harmless
from schedlab.frameworks.scripts.code import Code
from schedlab.frameworks.scripts.reading import UNFOLLOWED, Reading
from schedlab.pyreader.errors import Refusal
from schedlab.pyreader.syntax import facts, last_name, parse_pasted
from schedlab.pyreader.trace import Event, Touched
from schedlab.pyreader.values import Function, Instance, Unknown, Value, alternatives, name_of, within
from schedlab.sources.edits import Edit
from schedlab.sources.python import PythonFile
from schedlab.sources.spans import Place

_SETTING = re.compile(
    r"lr|learning_rate|lr_schedule|clip_range(_vf)?|exploration_\w+|delta_std_schedule|n_steps|train_freq"
    r"|_total_timesteps|_current_progress_remaining"
)
_SETTER = re.compile(r"update_learning_rate|_setup_(lr_schedule|model)|sched\w*\.step$|^setattr$", re.MULTILINE)
_DECIDES = ("_update_learning_rate", "_setup_lr_schedule", "_update_current_progress_remaining")
"""A subclass with one of these has another rate than the one that is drawn."""
_MAY_DECIDE = ("train", "learn", "collect_rollouts", "_setup_learn", "_setup_model", "_on_step")
_DEEPEST = 8
_CURRICULUM_NOT_READ = (
    "The script has a curriculum, which is not read back. Open the design that it was exported from, "
    "or the configuration.yaml of one of its runs."
)
_SET_UP = "Call _setup_lr_schedule() after it"


def mark_all(reading: Reading, trained: Trained) -> None:
    if isinstance(trained.birth, Loaded):
        message = "This model is loaded. What the script does not set comes from its file, which is not read."
        reading.finding(UNFOLLOWED, trained.birth.place, message)
    _on_subclass(reading, trained)
    calls = reading.of_kind(LearnCalled, subjects=[trained.model])
    for call, _ in calls:
        _on_callbacks(reading, call)
    for other, _ in reading.of_kind(UnknownLearns)[:1]:
        reading.finding(UNFOLLOWED, other.place, "schedlab cannot tell which model learns here, so that is not drawn.")
    # What comes after the last call, and in no loop with it, is too late to matter.
    last, loops = calls[-1]
    end = next(number for number, (event, _) in enumerate(reading.script.events) if event is last)
    in_time = [
        event for number, (event, chain) in enumerate(reading.script.events) if number < end or set(chain) & set(loops)
    ]
    for event in in_time:
        if isinstance(event, Handed) and event.subject is trained.model:
            message = f"{quoted(event.receiver)} is given the model, and its code is not here."
            reading.finding(UNFOLLOWED, event.place, f"{message} What it does to the schedules is not drawn.")
    _on_ignored(reading, trained, in_time)


def _on_subclass(reading: Reading, trained: Trained) -> None:
    for method in models.overridden(trained.model):
        if method.name in _DECIDES:
            raise Refusal(trained.birth.place, f"This model's class has a {method.name}() of its own.")
        calls_base = f".{method.name}" in facts(method).calls
        if method.name in _MAY_DECIDE and (_sets([method], set()) or not calls_base):
            message = (
                f"This model's class has a {method.name}() of its own. It is drawn as {trained.run.algorithm.name}."
            )
            reading.finding(UNFOLLOWED, trained.birth.place, message)


def _own_code(value: Value) -> list[ast.AST]:
    """That of a function or an object of the script's."""
    if isinstance(value, Function) and value.frame.file:
        return [value.node]
    if isinstance(value, Instance) and value.cls:
        lines = (line for cls in value.cls.order if cls.frame.file for line in cls.node.body)
        return [line for line in lines if isinstance(line, ast.FunctionDef) and line.name != "__init__"]
    return []


def _is_exported_curriculum(callback: Value, nodes: list[ast.AST]) -> bool:
    is_named = isinstance(callback, Instance) and callback.cls is not None and callback.cls.name == "CurriculumCallback"
    return is_named and any("CurriculumRun" in facts(node).calls.split("\n") for node in nodes)


def _code(reading: Reading, value: Value) -> list[ast.AST]:
    """Its own code, with the functions that it calls by name."""
    nodes = _own_code(value)
    for node in nodes:
        called = {name.rpartition(".")[2] for name in facts(node).calls.split("\n")} - {"__init__"}
        nodes += [each.node for each in reading.reader.functions() if each.name in called and each.node not in nodes]
    return nodes


def _sets(nodes: list[ast.AST], watched: set[str]) -> str | None:
    """What the code sets, of a model's settings and of the names that its schedules read."""
    for node in nodes:
        shared = {name for part in ast.walk(node) if isinstance(part, ast.Global | ast.Nonlocal) for name in part.names}
        for target in facts(node).targets:
            if isinstance(target, ast.Name) and target.id not in shared:
                continue
            names = [last_name(target), last_name(target.value) if isinstance(target, ast.Subscript) else ""]
            if found := next((name for name in names if name in watched or _SETTING.fullmatch(name)), None):
                return found
        if _SETTER.search(facts(node).calls):
            return "a schedule"
    return None


def _on_callbacks(reading: Reading, called: LearnCalled) -> None:
    read = [node for each in within(called.schedules) for node in _code(reading, each)]
    watched = {word for node in read for word in facts(node).words.split("\n") if word}
    for each in _callbacks(called.callback):
        nodes = _code(reading, each)
        if _is_exported_curriculum(each, nodes):
            reading.note("not-drawn", _CURRICULUM_NOT_READ, called.place)
            nodes = _own_code(each)  # What it calls sets the environment's attributes, and not the model's.
        title = quoted(each.cls.name if isinstance(each, Instance) and each.cls else name_of(each))
        setting = _sets(nodes, watched)
        if setting and setting not in watched and _on_ignored_in_callback(reading, each, nodes):
            continue
        if setting:
            message = f"The callback {title} may set {setting}. What it does is not drawn."
            reading.finding(UNFOLLOWED, called.place, message)
        elif _sets(nodes, {"ent_coef"}):
            reading.note("not-drawn", f"The callback {title} sets ent_coef, which is not drawn.", called.place)
        elif (source := _unseen_source(each)) is not None:
            message = f"The callback {quoted(source or name_of(each))} may set the rate, and its code is not here."
            reading.finding(UNFOLLOWED, called.place, message)
        elif isinstance(each, Unknown) and "StopTraining" in each.made_by:
            reading.note("early-stop", f"{title} can end the run early. All of it is drawn.", called.place)


def _on_ignored_in_callback(reading: Reading, callback: Value, nodes: list[ast.AST]) -> bool:
    """Reports a callback whose only writes are to a rate that the trainer does not read. False for any other."""
    targets = [target for node in nodes for target in facts(node).targets if _SETTING.fullmatch(last_name(target))]
    targets = [target for target in targets if not isinstance(target, ast.Name)]
    ignored = [target for target in targets if re.search(r"model\.learning_rate$|\['lr'\]$", ast.unparse(target))]
    frame = callback.cls.frame if isinstance(callback, Instance) and callback.cls else getattr(callback, "frame", None)
    if not ignored or ignored != targets or frame is None or any(_SETTER.search(facts(node).calls) for node in nodes):
        return False
    place = Place(frame.file, ignored[0].lineno)
    lines = Code.of(reading, frame.file).lines[place.line - 1 : place.line]
    if not any(last_name(ignored[0]).encode() in line for line in lines):
        return False  # The write is in a function of another file.
    _report_ignored(reading, last_name(ignored[0]), place)
    return True


def _callbacks(value: Value, depth: int = 0) -> list[Value]:
    """Those in lists and inside other callbacks too."""
    found: list[Value] = []
    for each in alternatives(value) if depth < _DEEPEST else ():
        if isinstance(each, Unknown | Instance | Function):
            found.append(each)
        # The script's own callback is not searched, as it holds all kinds of things.
        inner = each.holds if isinstance(each, Unknown) else within([each], 1)[1:]
        for held in () if isinstance(each, Instance) else inner:
            found += _callbacks(held, depth + 1)
    return found


def _unseen_source(callback: Value) -> str | None:
    """The name of the code behind a callback, if that is from elsewhere and not known to be harmless."""
    if isinstance(callback, Instance) and callback.cls:
        paths = [base.path or base.name for base in callback.cls.outside_bases if isinstance(base, Unknown)]
    else:
        paths = [callback.made_by or callback.path] if isinstance(callback, Unknown) else []
    return next((path.rpartition(".")[2] for path in paths if not is_harmless(path)), None)


def _on_ignored(reading: Reading, trained: Trained, events: list[Event]) -> None:
    pending: dict[str, Event] = {}
    for event in events:
        key = event.key if isinstance(event, Touched) else ""
        if isinstance(event.subject, Group) and key == "lr":
            pending["lr"] = event
        elif event.subject is not trained.model:
            continue
        elif isinstance(event, SetUp) or key == "lr_schedule":
            pending = {name: each for name, each in pending.items() if name not in ("lr", "learning_rate")}
        elif key == "exploration_schedule":
            pending = {name: each for name, each in pending.items() if not name.startswith("exploration")}
        elif key == "learning_rate" or key.startswith("exploration_"):
            pending[key] = event
    for key, event in pending.items():
        _report_ignored(reading, key, event.place)
    code = Code.of(reading, trained.birth.place.file)
    for node in code.parents if ".set_parameters(" in code.text else ():
        is_write = isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store)
        if is_write and re.search(r"\['param_groups'\].*\['lr'\]$", ast.unparse(node)):
            _report_ignored(reading, "lr", Place(code.path, code.statement(node).lineno))


def _report_ignored(reading: Reading, key: str, place: Place) -> None:
    slot = "exploration_schedule" if key.startswith("exploration") else "lr_schedule"
    message = f"Setting {key} here changes nothing: learn() takes the value from the model's {slot}."
    if key == "learning_rate" and (edit := _set_up_after(reading, place)):
        reading.cause(rules.IGNORED, place, f"{message} {_SET_UP}.", _SET_UP, edit)
    else:
        reading.finding(rules.IGNORED, place, f"{message} Set that to a function.")


def _set_up_after(reading: Reading, place: Place) -> Edit | None:
    file = place.file
    text = reading.reader.source_of(file)
    for node in ast.walk(parse_pasted(text, file)):
        match node:
            case ast.Assign([ast.Attribute(owner, "learning_rate")]) | ast.AugAssign(
                ast.Attribute(owner, "learning_rate")
            ) if node.lineno == place.line:
                return PythonFile(file, text).add_line(node, f"{ast.unparse(owner)}._setup_lr_schedule()")
    return None
