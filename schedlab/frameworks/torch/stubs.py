"""What calls into torch mean. Its classes are written out in `stubs/`, which call the natives here."""

import ast
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache, partial

from schedlab.core.errors import quoted
from schedlab.frameworks.torch import data, events, questions
from schedlab.frameworks.torch.extension import Extension, stub
from schedlab.frameworks.torch.metrics import better_mode
from schedlab.pyreader.errors import Refusal
from schedlab.pyreader.packages import Call, Library, Native, ScriptReader, Stub, emitters
from schedlab.pyreader.syntax import facts
from schedlab.pyreader.terms import present
from schedlab.pyreader.trace import Event
from schedlab.pyreader.values import (
    ABSENT,
    FLAT_INDEX,
    NONE,
    Box,
    Dict,
    Frame,
    Function,
    Instance,
    Items,
    Key,
    Known,
    Unknown,
    Value,
    alternatives,
    is_numeric,
    leaves,
    name_of,
    text_of,
    watched_in,
    within,
)
from schedlab.schedules import STAGES
from schedlab.schedules.formula.scalar import dotted_name
from schedlab.schedules.roles import EPSILON, role_of

GROUP_KEYS = ("lr", "weight_decay", "momentum")

_SETS_RATE = re.compile(r"LR|[Ss]chedul|[Aa]nneal|[Ww]arm_?[Uu]p|(\b|_)(lr|learning_rate)(\b|_)|[Cc]osine|[Dd]ecay")
_IS_OPTIMIZER = re.compile(
    r"adam|adafactor|sgd|lion|lamb$|lars|optimizer|optim\.|ranger|rmsprop|muon|grad$|sophia", re.IGNORECASE
)
_IS_SCHEDULER = re.compile(r"(sched\w*|(\b|_)lr(_\w+)?|warm_?up\w*)(\[.*\])?$", re.IGNORECASE)
_NOT_OF_A_RATE = re.compile(r"noise|diffusion|ddpm|ddim|ema|prun|spars|temp|epsilon|drop|loss|mask|prof", re.IGNORECASE)
_BUILDS_OPTIMIZER = re.compile(r"(create|build|get|make)_optim\w*")
_PREPARES = re.compile(r"\.(prepare|setup|setup_optimizers)$")
_OWN_SCHEDULE = re.compile(r"warm|t_total|schedule|relative_step|prodigy|dadapt|ranger21", re.IGNORECASE)
_ONLY_LOOKS = re.compile(
    r"sav|log|print|dump|writ|checkpoint|ckpt|clip|zero_grad|scale_loss|state_dict|backward|format|info"
)
_TRAINS = re.compile(r"train|fit|epoch|step|update|learn|run|loop", re.IGNORECASE)
_GROUP_FACTOR = re.compile(r"(lr|wd|weight_decay)_(mul|mult|multiplier|scale|factor)")
_BUILDS = "builds the optimizer, and may give its groups other rates."
_RETURN_SELF = ("to", "cuda", "cpu", "train", "eval", "half", "float", "double", "requires_grad_")
_REACHES = (
    r"(optim(?!al|ized|um)|anneal|(\b|_)lrs?(\b|_)|learning_rate|(?-i:LR$))(?!\w*=)|^(lr=|learning_rate=|'?params['=])$"
    r"|\A(?=[\s\S]*^step)[\s\S]*(?<!noise_)sched"
)
"""Anything else that builds an optimizer, or sets its rate, names a class of the stubs or an object that is watched."""
_ONLY_ANSWER = ("reader.has_own", "reader.inherits", "reader.is_unknown", "reader.marked", "reader.may_be")
_ANNEALED_ROLES = (EPSILON, "exploration", "entropy", "clip")


@lru_cache(maxsize=4096)
def _role(name: str) -> str | None:
    return role_of(name.lower().removesuffix("_threshold").removesuffix("_now").removeprefix("current_"))


def is_a(reader: ScriptReader, value: Value, name: str) -> bool:
    return (
        isinstance(value, Instance)
        and value.cls is not None
        and reader.from_outside(f"torch.optim.{name}") in value.cls.order
    )


def groups(reader: ScriptReader, optimizer: Box) -> list[Value]:
    found = reader.entries(reader.get(optimizer, "param_groups"))
    if found is None:
        raise Refusal(reader.place, "schedlab cannot tell which parameter groups the optimizer has here.")
    return [present(group) for group in found]


def use_rates(reader: ScriptReader, optimizer: Value, kind: type[events.RatesUsed] = events.Updated) -> Value:
    """Emits the optimizer's rates as they now are."""
    if isinstance(optimizer, Box):
        own = groups(reader, optimizer)
        values = {key: tuple(reader.attribute(group, key, Known(0)) for group in own) for key in GROUP_KEYS}
        schedulers = reader.listed(reader.get(optimizer, "_schedulers")) or []
        reader.emit(kind(optimizer, values, tuple(reader.attribute(each, "_calls") for each in schedulers)))
    return NONE


def _watch(call: Call) -> Value:
    for each in alternatives(call.get(0)):
        if isinstance(each, Box) and not isinstance(each, Unknown):
            each.watched = True
    return call.get(0)


def _groups_of(call: Call) -> Value:
    """`groups_of(params, optimizer)` gives the parameter groups, or one for all parameters."""
    reader = call.reader
    params = call.get(0)
    optimizer = call.get(1)
    found: list[Dict] = []
    for source in alternatives(params):
        own = _listed_groups(reader, source) if source is params else None
        if own is None:
            own = _kinds_of_group(reader, source)
            if any(key in group.slots for group in own for key in ("lr", "lr_scale")):
                message = "The parameter groups depend on the model, so one of each kind is drawn."
                reader.emit(events.Doubted(optimizer, message))
        for group in own:
            if isinstance(group.slots.get("lr_scale"), Unknown):
                reader.set(group, "lr_scale", reader.setting("lr_scale", Known(1.0), "placeholder"))
        found += own
        _doubt_maker(reader, source, optimizer)
    distinct: list[Value] = [*dict.fromkeys(found)]
    return reader.items(distinct[:100] or [reader.mapping({"params": params})])


def _listed_groups(reader: ScriptReader, source: Value) -> list[Dict] | None:
    """None unless it is a list whose items are all known."""
    items = reader.entries(source) if isinstance(source, Items) else None
    own = [each for item in items or () for each in alternatives(item)]
    if items is None or any(isinstance(each, Unknown) for each in own):
        return None
    return [each for each in own if isinstance(each, Dict) and "params" in each.slots]


def _kinds_of_group(reader: ScriptReader, source: Value) -> list[Dict]:
    """One of each kind, of the groups that may be in it."""
    own = _listed_groups(reader, source)
    if own is None:
        own = [each for each in within([source], 5) if isinstance(each, Dict) and "params" in each.slots]
    return list({tuple(each.slots.get(key) for key in (*GROUP_KEYS, "lr_scale")): each for each in own}.values())


def _doubt_maker(reader: ScriptReader, source: Value, optimizer: Value) -> None:
    maker = source.made_by if isinstance(source, Unknown) else ""
    if maker and not maker.startswith(("torch", "itertools")) and "weight_decay" not in maker:
        message = f"The parameter groups come from {quoted(maker.lstrip('.'))}, which may give them rates of their own."
        reader.emit(events.Doubted(optimizer, message))


def _adopt(reader: ScriptReader, value: Value) -> Value:
    """An optimizer that the script does not build is asked for its rate."""
    if not isinstance(value, Unknown):
        return value
    if value.stands_for is None:
        reader.need(value)
        held = [each for each in watched_in([value]) if is_a(reader, each, "Optimizer")]
        if len(held) == 1 and value.lost_in is None:
            return held[0]
        if held or not value.askable:
            raise Refusal(reader.place, f"schedlab cannot tell which optimizer {_called(value)} is here.")
        is_first = reader.recall("adopted") is ABSENT
        reader.remember("adopted", value, for_good=True)
        rate = reader.missing("lr" if is_first else f"{value.name}.lr")
        value.stands_for = reader.call_at_start(reader.from_outside("torch.optim.SGD"), reader.unknown(), rate)
        reader.call_at_start(Native("adopt", _doubt_earlier_calls), value)
    return value.stands_for


def _called(value: Value) -> str:
    return quoted(name_of(value)) if name_of(value) else "this"


def _built(call: Call) -> Value:
    scheduler, last_epoch, verbose, rates = call.args
    optimizer = call.reader.attribute(scheduler, "optimizer")
    call.reader.emit(events.SchedulerBuilt(scheduler, optimizer, last_epoch, verbose, rates))
    return NONE


def rules_of(reader: ScriptReader, scheduler: Instance) -> list[Value]:
    """The functions that it was given, as terms in `FLAT_INDEX`. Free names are looked up now, as at each step."""
    given = scheduler.slots.get("lr_lambda", scheduler.slots.get("scale_fn", NONE))
    functions = [] if given == NONE else reader.listed(given) or [given]
    return [reader.call_aside(function, FLAT_INDEX) or NONE for function in functions]


def _stepped(call: Call) -> Value:
    reader = call.reader
    scheduler = call.get(0)
    if isinstance(scheduler, Instance) and (rules := rules_of(reader, scheduler)):
        reader.emit(events.RulesSeen(scheduler, rules))
    optimizer = reader.get(scheduler, "optimizer") if isinstance(scheduler, Box) and scheduler.watched else NONE
    if not isinstance(optimizer, Box):
        return NONE
    if call.get(1) != NONE:
        reader.emit(events.Irregular(optimizer))
    if sum(name in ("step", "_initial_step") for name in reader.open_stub_calls()) <= 1:
        reader.emit(events.SteppedDirectly(scheduler))
        use_rates(reader, optimizer, events.SchedulerStepped)
    return NONE


def _epoch_given(call: Call) -> Value:
    """`epoch_given(scheduler, epoch)` gives the epoch. A metric in its place is small, and is taken as 0."""
    entering = call.reader.call_into_stub()
    written = entering.node.args if entering and entering.node else []
    metric = ast.unparse(written[0]) if len(written) == 1 else ""
    if not better_mode(metric) or all(not isinstance(leaf, Unknown) for leaf in leaves(call.get(1))):
        return call.get(1)
    call.reader.emit(events.GivenMetric(call.get(0), metric))
    return Known(0)


def _refuse(call: Call) -> Value:
    if isinstance(call.get(0), Known):
        raise Refusal(call.reader.place, text_of(call.get(1)) or "")
    return NONE


def _doubt(call: Call) -> Value:
    call.reader.emit(events.Doubted(NONE, text_of(call.get(0)) or ""))
    return NONE


def _on_plateau(call: Call) -> Value:
    made = call.reader.unknown(
        "the metric", "ReduceLROnPlateau follows a metric here, and other code sets the rate too."
    )
    made.askable = False
    return made


def _unknown(call: Call) -> Value:
    return call.reader.unknown(text_of(call.get(0)) or "")


def _as_in_numpy(name: str, call: Call) -> Value:
    keywords = {
        "num" if key == "steps" else "stop" if key == "end" else key: value for key, value in call.keywords.items()
    }
    keywords.pop("device", None)
    return call.reader.builtin(f"numpy.{name}", replace(call, keywords=keywords))


def _unseen_call(call: Call) -> Value | None:
    """Code that is not here is judged by its name, and by whether it is given an optimizer or a scheduler."""
    function = call.function
    name = (function.path or function.name) if isinstance(function, Unknown) else name_of(function)
    last = name.rpartition(".")[2]
    if isinstance(function, Unknown) and function.heir and last in _RETURN_SELF and name.count(".") == 1:
        return function.heir
    if isinstance(call.receiver, Unknown) and call.receiver.rows and last in (*_RETURN_SELF, "long", "contiguous"):
        return call.receiver
    passed = within([*call.passed, *([call.further] if call.further else [])])
    reached = [each for each in passed if isinstance(each, Box) and each.watched and not isinstance(each, Items)]
    reached += watched_in(list(function.holds)) if isinstance(function, Unknown) else []
    if not reached and (optimizer := _other_optimizer(call, name)) is not None:
        return optimizer
    _note_unknowns(call, name)
    if reached and _PREPARES.search(name):
        return _prepared(call, name, reached[0])
    _doubt_callbacks(call, last, passed)
    only_looks = _ONLY_LOOKS.search(last.lower()) and not _SETS_RATE.search(last)
    if not reached or only_looks or name.startswith("torch.nn"):
        return None
    return _handed_over(call, name, list(dict.fromkeys(reached)))


def _note_unknowns(call: Call, name: str) -> None:
    """An unknown may turn out to be the optimizer, and another may be its scheduler."""
    reader = call.reader
    owner, _, last = name.rpartition(".")
    # A diffusion model's scheduler is given its output and a sample, and its result is used.
    is_stepped = last.startswith("step") and call.receiver != NONE and call.is_statement
    if is_stepped and call.node is not None:
        owner = ast.unparse(call.node.func).rpartition(".")[0]
    is_known = isinstance(call.function, Unknown) and watched_in(list(call.function.holds))
    if is_stepped and not is_known and _IS_SCHEDULER.search(owner) and not _NOT_OF_A_RATE.search(owner):
        reader.emit(events.UnknownStepped(NONE, f"{quoted(owner)} is stepped, and schedlab cannot tell what it is."))
    if not _ONLY_LOOKS.search(last.lower()) or _SETS_RATE.search(last):
        for given in call.passed:
            if isinstance(given, Unknown) and given.askable and given.stands_for is None:
                given.given_to += ((name.lstrip("."), reader.place),)


def _doubt_earlier_calls(call: Call) -> Value:
    """Unseen code was given an unknown before that turned out to be an optimizer."""
    reader = call.reader
    unknown = call.get(0)
    assert isinstance(unknown, Unknown) and unknown.stands_for
    optimizer = unknown.stands_for
    for name, place in dict.fromkeys(unknown.given_to):
        message = f"{quoted(name)} is given the optimizer, and its code is not here."
        is_scheduler = _SETS_RATE.search(name.rpartition(".")[2]) or "sched" in name.lower()
        reader.go_to(place)
        reader.emit(events.SetsRate(optimizer, message) if is_scheduler else events.Doubted(optimizer, message))
    return NONE


def _other_optimizer(call: Call, name: str) -> Value | None:
    """An optimizer of another package, or one that an unseen function builds, is read as SGD."""
    reader = call.reader
    last = name.rpartition(".")[2]
    if "lr" in call.keywords and _IS_OPTIMIZER.search(name) and (call.args or "params" in call.keywords):
        made = reader.forward(replace(call, function=reader.from_outside("torch.optim.SGD"), args=call.args[:1]))
        turned_on = [keyword for keyword, value in call.keywords.items() if value != Known(False)]
        if _OWN_SCHEDULE.search(" ".join([name, *turned_on])):
            reader.emit(events.SetsRate(made, f"{quoted(name)} has a schedule of its own, and its code is not here."))
        elif not last[:1].isupper():
            reader.emit(events.Doubted(made, f"{quoted(name)} {_BUILDS}"))
        return made
    if _BUILDS_OPTIMIZER.fullmatch(last) and isinstance(call.function, Unknown) and call.function.path:
        made = reader.call(reader.from_outside("torch.optim.SGD"), reader.unknown(), reader.missing("lr"))
        reader.emit(events.Doubted(made, f"{quoted(last)} {_BUILDS}"))
        return made
    return None


def _prepared(call: Call, name: str, first: Box) -> Value:
    """A call such as `fabric.setup(model, optimizer)` gives back what it was given."""
    if "fabric" not in name.lower():
        call.reader.emit(events.Doubted(first, f"What {quoted(name)} does to the rate is not drawn."))
    return call.reader.items(call.args, "tuple") if len(call.args) > 1 else call.get(0)


def _doubt_callbacks(call: Call, receiver: str, passed: list[Value]) -> None:
    if isinstance(call.function, Unknown) and call.function.made_by.startswith("torch."):
        return
    for callback in passed:
        if isinstance(callback, Function) and not call.reader.was_called(callback) and sets_rate(callback):
            message = f"{quoted(callback.name)} may set the rate, and {quoted(receiver)} decides when it runs."
            call.reader.emit(events.Doubted(NONE, message))


def _handed_over(call: Call, name: str, reached: list[Box]) -> Value | None:
    """Tells what an unseen call may do to the optimizers and schedulers that it reaches."""
    reader = call.reader
    function = call.function
    last = name.rpartition(".")[2]
    is_lost = isinstance(function, Unknown) and function.lost_in is not None
    if is_lost and last not in ("step", "__setattr__") and not watched_in(call.passed):
        return None
    is_scheduler = "sched" in name.lower()
    message = f"{quoted(name.lstrip('.'))} is given the optimizer, and its code is not here."
    if isinstance(function, Unknown) and (is_lost or (function.why and not function.holds)):
        _emit_all(reader, [events.SetsRate(each, function.why) for each in reached])
    elif last == "step" and is_a(reader, call.get(0), "Optimizer") and not is_scheduler:
        return reader.call(reader.attribute(call.get(0), "step"))
    elif re.search(r"load|resume", last.lower()):
        _emit_all(reader, [events.MayLoad(each) for each in reached])
        return reader.unknown(f"{last}()")
    elif _SETS_RATE.search(last) or is_scheduler:
        _emit_all(reader, [events.SetsRate(each, message) for each in reached])
    else:
        may_train = bool(_TRAINS.search(last))
        for each in reached:
            reader.emit(events.Handed(each, message, may_train))
            if may_train and is_a(reader, each, "Optimizer") and reader.context.loops:
                use_rates(reader, each, events.UpdatedUnseen)
    return reader.unknown(f"{last}()", holds=reached)


def _emit_all(reader: ScriptReader, happened: Sequence[Event]) -> None:
    for event in happened:
        reader.emit(event)


class Torch(Library):
    sought = events.OptimizerBuilt
    needs_whole_events = False
    telling_attributes = frozenset(["param_groups"])
    natives: Mapping[str, Callable[[Call], Value]] = {
        "reader.adopt": lambda call: call.reader.each(call.get(0), partial(_adopt, call.reader)),
        "reader.observe": lambda call: use_rates(call.reader, call.get(0)),
        "reader.built": _built,
        "reader.doubt": _doubt,
        "reader.epoch_given": _epoch_given,
        "reader.groups_of": _groups_of,
        "reader.marked": lambda call: call.reader.doubt(call.get(0), text_of(call.get(1)) or ""),
        "reader.metric_dependent": _on_plateau,
        **emitters(events.OptimizerBuilt, events.Irregular, events.Loaded),
        "reader.rate_set": lambda call: use_rates(call.reader, call.get(0), events.SchedulerStepped),
        "reader.refuse": _refuse,
        "reader.stepped": _stepped,
        "reader.unknown": _unknown,
        "reader.watch": _watch,
        **data.NATIVES,
        **questions.NATIVES,
        "torch.compile": lambda call: call.get(0, default=call.function),
        "torch.cuda.is_available": lambda call: call.reader.setting("torch.cuda.is_available()", Known(True)),
        "apex.amp.initialize": lambda call: call.reader.items(call.args[:2]) if len(call.args) > 1 else call.get(0),
        **{f"torch.{name}": partial(_as_in_numpy, name) for name in ("cos", "sqrt", "exp", "linspace")},
    }
    stubs: Sequence[Stub] = (
        stub(__package__, "optim", r"torch\.optim(\.\w+)?"),
        stub(__package__, "loaders", r"torch\.utils\.data(\.(dataloader|sampler|distributed))?"),
        stub(
            __package__,
            "runtime",
            r"torch\.((cuda\.)?amp|cuda|distributed|multiprocessing)|torch",
        ),
    )
    usual_names: Mapping[str, str] = {
        **{kind: f"{stage.module}.{kind}" for kind, stage in STAGES.items() if hasattr(stage, "module")},
        **{
            name: f"torch.optim.{name}"
            for name in ("lr_scheduler", "SGD", "Adam", "AdamW", "LRScheduler", "_LRScheduler")
        },
        "torch": "torch",
        "optim": "torch.optim",
        "nn": "torch.nn",
        "DataLoader": "torch.utils.data.DataLoader",
        "dist": "torch.distributed",
        "mp": "torch.multiprocessing",
    }
    packages = frozenset(["torch", "numpy", "wandb", "yaml", "mlflow", "tqdm", "torchvision"])
    concerns = re.compile(
        r"optim|sched|param_groups|anneal|warm_?up|(\b|_)lr(\b|_)|learning_rate|epoch|^train$|LR", re.I | re.M
    )
    configures = re.compile(rb"(\b|_)(lr|learning_rate|optimizer)\w*[\"']? *:", re.IGNORECASE)
    resumes = re.compile(r"load_state_dict|torch\.load|load_\w*(checkpoint|ckpt|state|snapshot)|resume|restore")

    def __init__(self, extensions: Sequence[Extension] = ()) -> None:
        self.extensions = extensions
        for each in extensions:
            self.natives = {**self.natives, **each.natives}
            self.stubs = (*self.stubs, *each.stubs)
            self.usual_names = {**self.usual_names, **each.usual_names}
            self.stubbed |= frozenset(each.packages)
            self.concerns = re.compile(f"{self.concerns.pattern}|(?-i:{each.signs.pattern})", self.concerns.flags)

    @cached_property
    def reaches(self) -> re.Pattern[str]:
        signs = (f"(?-i:{each.signs.pattern})" for each in self.extensions)
        return re.compile("|".join([_REACHES, *signs]), re.IGNORECASE | re.MULTILINE)

    def is_followed(self, name: str) -> bool:
        return _role(name) in _ANNEALED_ROLES

    def is_without_effect(self, native: str) -> bool:
        is_own = native.startswith(("torch.", "reader.loaders.")) or native in _ONLY_ANSWER
        return is_own or any(native in each.without_effect for each in self.extensions)

    def sets_rate(self, node: ast.AST) -> bool:
        return _sets_rate(node)

    def unseen_call(self, call: Call) -> Value | None:
        for extension in self.extensions:
            if (found := extension.unseen_call(call)) is not None:
                return found
        return _unseen_call(call)

    def attribute(self, reader: ScriptReader, owner: Value, name: str) -> Value | None:
        if (
            name in ("param_groups", "defaults")
            and isinstance(owner, Unknown)
            and (name != "defaults" or "optim" in owner.name)
        ):
            return reader.attribute(_adopt(reader, owner), name)
        return data.shape(reader, owner, name)

    def absent_entry(self, reader: ScriptReader, owner: Box, key: Key) -> Value | None:
        """Where the groups depend on the model, an ordinary one is drawn: it has no factor and no flag of its own."""
        if not (owner.watched and "params" in owner.slots and isinstance(key, str)):
            return None
        if _GROUP_FACTOR.fullmatch(key):
            return reader.setting(key, Known(1.0), "placeholder")
        return reader.setting(key, Known(False), "placeholder") if key.startswith("is_") else None

    def assigned(self, reader: ScriptReader, name: str, before: Value, value: Value) -> None:
        role = _role(name)
        if role in _ANNEALED_ROLES and is_numeric(value):
            is_running = is_numeric(before) and bool(leaves(before) & leaves(value))
            reader.emit(events.Annealed(Known(EPSILON if role == EPSILON else name), before if is_running else value))

    def skipped(self, reader: ScriptReader, block: list[ast.stmt], frame: Frame) -> None:
        for call in (part for line in block for part in ast.walk(line) if isinstance(part, ast.Call)):
            if isinstance(call.func, ast.Attribute) and call.func.attr == "load_state_dict" and dotted_name(call.func):
                reader.emit(events.WouldLoad(reader.peek(call.func.value, frame)))

    def entered(self, reader: ScriptReader, function: Function, args: list[Value], keywords: dict[str, Value]) -> None:
        if not any(each.entered(reader, function, args) for each in self.extensions):
            reader.call(function, *args, **keywords)

    def complete(self, reader: ScriptReader) -> None:
        for each in self.extensions:
            each.complete(reader)


def sets_rate(function: Function) -> bool:
    return _sets_rate(function.node)


def _sets_rate(node: ast.AST) -> bool:
    told = facts(node)
    writes = any(isinstance(target, ast.Subscript) and ast.unparse(target.slice) == "'lr'" for target in told.targets)
    return writes or bool(
        re.search(r"sched\w*\.step$|(adjust|set|update)_(lr|learning_rate)$", told.calls, re.MULTILINE)
    )
