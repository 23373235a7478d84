"""What calls into torch mean. Its classes are modelled in `models/`, and these are the events that they leave."""

import ast
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from schedlab.core.errors import quoted
from schedlab.frameworks.torch import data, questions
from schedlab.frameworks.torch.extension import Extension, model
from schedlab.pyreader.errors import Refusal
from schedlab.pyreader.interpreter import objects, sequences
from schedlab.pyreader.interpreter.machine import Call, Library, Machine, Model
from schedlab.pyreader.stubs import NATIVES
from schedlab.pyreader.syntax import facts
from schedlab.pyreader.values import (
    FLAT_INDEX,
    NONE,
    Box,
    Dict,
    Frame,
    Function,
    Instance,
    Items,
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

OPTIMIZER, BUILT, UPDATE, CALLS, STEPPED = "optimizer", "built", "update", "calls", "stepped"
HANDED, SETS_RATE, LOADED, WOULD_LOAD = "handed", "sets rate", "loaded", "would load"
IRREGULAR, DOUBTED, ANNEALED, RULES = "irregular", "doubted", "annealed", "rules"
MAY_LOAD, DIRECT = "may load", "direct"
GROUP_KEYS = ("lr", "weight_decay", "momentum")

_SETS_RATE = re.compile(r"LR|[Ss]chedul|[Aa]nneal|[Ww]arm_?[Uu]p|(\b|_)(lr|learning_rate)(\b|_)|[Cc]osine|[Dd]ecay")
_IS_OPTIMIZER = re.compile(
    r"adam|sgd|lion|lamb$|lars|optimizer|optim\.|ranger|rmsprop|muon|grad$|sophia", re.IGNORECASE
)
_BUILDS_OPTIMIZER = re.compile(r"(create|build|get|make)_optim\w*")
_PREPARES = re.compile(r"\.(prepare|setup|setup_optimizers)$")
_OWN_SCHEDULE = re.compile(r"warm|t_total|schedule|relative_step|prodigy|dadapt|ranger21", re.IGNORECASE)
_ONLY_LOOKS = re.compile(
    r"sav|log|print|dump|writ|checkpoint|ckpt|clip|zero_grad|scale_loss|state_dict|backward|format|info"
)
_TRAINS = re.compile(r"train|fit|epoch|step|update|learn|run|loop", re.IGNORECASE)
_RETURN_SELF = ("to", "cuda", "cpu", "train", "eval", "half", "float", "double", "requires_grad_")
_ANNEALED_ROLES = (EPSILON, "exploration", "entropy", "clip")


def is_a(machine: Machine, value: Value, name: str) -> bool:
    return (
        isinstance(value, Instance)
        and value.cls is not None
        and machine.from_outside(f"torch.optim.{name}") in value.cls.order
    )


def groups(machine: Machine, optimizer: Box) -> list[Value]:
    found = sequences.entries(machine, machine.get(optimizer, "param_groups"))
    if found is None:
        raise Refusal(machine.place, "schedlab cannot tell which parameter groups the optimizer has here.")
    return [objects.present(group) for group in found]


def group_values(machine: Machine, optimizer: Box) -> tuple[Value, ...]:
    """Each group's rate, then each one's weight decay, and so on."""
    own = groups(machine, optimizer)
    return tuple(objects.or_else(objects.lookup(machine, group, key), Known(0)) for key in GROUP_KEYS for group in own)


def _observe(machine: Machine, optimizer: Box, kind: str = UPDATE) -> Value:
    machine.event(kind, optimizer, *group_values(machine, optimizer))
    schedulers = sequences.listed(machine, machine.get(optimizer, "_schedulers")) or []
    machine.note(f"{kind} {CALLS}", optimizer, *(objects.attribute(machine, each, "_calls") for each in schedulers))
    return NONE


def _watch(call: Call) -> Value:
    for each in alternatives(call.get(0)):
        if isinstance(each, Box) and not isinstance(each, Unknown):
            each.watched = True
    return call.get(0)


def _note(call: Call) -> Value:
    kind = text_of(call.get(0)) or ""
    if kind != "state":
        call.machine.note(kind, call.get(1), *call.args[2:])
    return call.machine.unknown(kind)


def _groups_of(call: Call) -> Value:
    machine, params, optimizer = call.machine, call.get(0), call.get(1)
    found: list[Value] = []
    for source in alternatives(params):
        items = sequences.entries(machine, source) if isinstance(source, Items) else None
        is_listed = items is not None and source is params
        own = [each for item in items or () for each in alternatives(item)]
        if items is None or any(isinstance(each, Unknown) for each in own):
            own, is_listed = within([source], 5), False
        own = [each for each in own if isinstance(each, Dict) and "params" in each.slots]
        if not is_listed:
            kinds = {
                tuple(each.slots.get(key) for key in (*GROUP_KEYS, "lr_scale")): each
                for each in own
                if isinstance(each, Dict)
            }
            own = list(kinds.values())
        if not is_listed and any(
            key in group.slots for group in own if isinstance(group, Dict) for key in ("lr", "lr_scale")
        ):
            machine.note(
                DOUBTED, optimizer, Known("The parameter groups depend on the model, so one of each kind is drawn.")
            )
        for group in (each for each in own if isinstance(each, Dict)):
            if isinstance(group.slots.get("lr_scale"), Unknown):
                machine.set(group, "lr_scale", machine.setting("lr_scale", Known(1.0), "placeholder"))
        found += own
        is_seen = (
            not isinstance(source, Unknown) or not source.made_by or source.made_by.startswith(("torch", "itertools"))
        )
        if not is_seen and isinstance(source, Unknown) and "weight_decay" not in source.made_by:
            maker = quoted(source.made_by.lstrip("."))
            message = f"The parameter groups come from {maker}, which may give them rates of their own."
            machine.note(DOUBTED, optimizer, Known(message))
    return machine.items([*dict.fromkeys(found)][:100] or [machine.mapping({"params": params})])


def _adopt(machine: Machine, value: Value) -> Value:
    """An optimizer that the script does not build is asked for its rate."""
    if not isinstance(value, Unknown):
        return value
    if value.stands_for is None:
        held = [each for each in watched_in([value]) if is_a(machine, each, "Optimizer")]
        if len(held) == 1 and value.lost_in is None:
            return held[0]
        if held or not value.askable:
            raise Refusal(machine.place, f"schedlab cannot tell which optimizer {quoted(value.name)} is here.")
        is_first = "adopted" not in machine.state.slots
        machine.state.slots["adopted"] = value
        rate, place = machine.missing("lr" if is_first else f"{value.name}.lr"), machine.place
        with machine.at_top_level():
            machine.place = place
            value.stands_for = machine.call(machine.from_outside("torch.optim.SGD"), machine.unknown(), rate)
    return value.stands_for


def _built(call: Call) -> Value:
    scheduler = call.get(0)
    call.machine.note(BUILT, scheduler, objects.attribute(call.machine, scheduler, "optimizer"), *call.args[1:])
    return NONE


def rules_of(machine: Machine, scheduler: Instance) -> list[Value]:
    """The functions that it was given, as terms in `FLAT_INDEX`. Free names are looked up now, as at each step."""
    given = scheduler.slots.get("lr_lambda", scheduler.slots.get("scale_fn", NONE))
    terms: list[Value] = []
    for function in [] if given == NONE else sequences.listed(machine, given) or [given]:
        start, first = machine.checkpoint(), Box(machine.context).serial
        term = machine.call(function, FLAT_INDEX)
        written = (box for box, _, _ in machine.journal[start.journal :])
        has_effects = any(box.serial < first for box in written)
        machine.roll_back(start)
        terms.append(NONE if has_effects else term)
    return terms


def _stepped(call: Call) -> Value:
    machine, scheduler = call.machine, call.get(0)
    if isinstance(scheduler, Instance) and (rules := rules_of(machine, scheduler)):
        machine.note(RULES, scheduler, *rules)
    if (
        isinstance(scheduler, Box)
        and isinstance(optimizer := machine.get(scheduler, "optimizer"), Box)
        and scheduler.watched
    ):
        is_direct = (
            sum(
                getattr(node, "name", "") in ("step", "_initial_step") and node not in machine.defined
                for node in machine.calling
            )
            <= 1
        )
        if call.get(1) != NONE:
            machine.note(IRREGULAR, optimizer)
        if is_direct:
            machine.note(DIRECT, scheduler)
            _observe(machine, optimizer, STEPPED)
    return NONE


def _refuse(call: Call) -> Value:
    if isinstance(call.get(0), Known):
        raise Refusal(call.machine.place, text_of(call.get(1)) or "")
    return NONE


def _doubt(call: Call) -> Value:
    call.machine.note(DOUBTED, NONE, call.get(0))
    return NONE


def _on_plateau(call: Call) -> Value:
    made = call.machine.unknown(
        "the metric", "ReduceLROnPlateau follows a metric here, and other code sets the rate too."
    )
    made.askable = False
    return made


def _unknown(call: Call) -> Value:
    return call.machine.unknown(text_of(call.get(0)) or "")


class Torch(Library):
    natives: Mapping[str, Callable[[Call], Value]] = {
        "reader.adopt": lambda call: call.machine.each(call.get(0), partial(_adopt, call.machine)),
        "reader.observe": lambda call: _observe(call.machine, own) if isinstance(own := call.get(0), Box) else NONE,
        "reader.built": _built,
        "reader.doubt": _doubt,
        "reader.groups_of": _groups_of,
        "reader.metric_dependent": _on_plateau,
        "reader.note": _note,
        "reader.rate_set": lambda call: (
            _observe(call.machine, own, STEPPED) if isinstance(own := call.get(0), Box) else NONE
        ),
        "reader.refuse": _refuse,
        "reader.stepped": _stepped,
        "reader.unknown": _unknown,
        "reader.watch": _watch,
        **data.NATIVES,
        **questions.NATIVES,
        "torch.compile": lambda call: call.get(0, default=call.function),
        "apex.amp.initialize": lambda call: call.machine.items(call.args[:2]) if len(call.args) > 1 else call.get(0),
        **{f"torch.{name}": NATIVES[f"numpy.{name}"] for name in ("cos", "sqrt", "exp", "linspace")},
    }
    models: Sequence[Model] = (
        model(__package__, "optim", r"torch\.optim(\.\w+)?"),
        model(
            __package__,
            "runtime",
            r"torch\.(utils\.data(\.dataloader)?|(cuda\.)?amp|cuda|distributed|multiprocessing)|torch",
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
            self.models = (*self.models, *each.models)
            self.usual_names = {**self.usual_names, **each.usual_names}
            self.modelled |= frozenset(each.packages)
            self.concerns = re.compile(f"{self.concerns.pattern}|(?-i:{each.signs.pattern})", self.concerns.flags)

    def unseen_call(self, call: Call) -> Value | None:
        for extension in self.extensions:
            if (found := extension.unseen_call(call)) is not None:
                return found
        machine, function = call.machine, call.function
        name = (function.path or function.name) if isinstance(function, Unknown) else name_of(function)
        last = name.rpartition(".")[2]
        if isinstance(function, Unknown) and function.heir and last in _RETURN_SELF and name.count(".") == 1:
            return function.heir
        passed = within([*call.passed, *([call.further] if call.further else [])])
        own = watched_in(list(function.holds)) if isinstance(function, Unknown) else []
        reached = [
            each for each in passed if isinstance(each, Box) and each.watched and not isinstance(each, Items)
        ] + own
        if (
            not reached
            and "lr" in call.keywords
            and _IS_OPTIMIZER.search(name)
            and (call.args or "params" in call.keywords)
        ):
            return self._other_optimizer(call, name)
        if not reached and _BUILDS_OPTIMIZER.fullmatch(last) and isinstance(function, Unknown) and function.path:
            made = machine.call(machine.from_outside("torch.optim.SGD"), machine.unknown(), machine.missing("lr"))
            machine.note(
                DOUBTED, made, Known(f"{quoted(last)} builds the optimizer, and may give its groups other rates.")
            )
            return made
        if reached and _PREPARES.search(name):
            if "fabric" not in name.lower():
                machine.note(DOUBTED, reached[0], Known(f"What {quoted(name)} does to the rate is not drawn."))
            return machine.items(call.args, "tuple") if len(call.args) > 1 else call.get(0)
        for callback in passed if not getattr(function, "made_by", "").startswith("torch.") else ():
            if isinstance(callback, Function) and callback.node not in machine.called and sets_rate(callback):
                machine.note(
                    DOUBTED,
                    NONE,
                    Known(f"{quoted(callback.name)} may set the rate, and {quoted(last)} decides when it runs."),
                )
        if (
            not reached
            or (_ONLY_LOOKS.search(last.lower()) and not _SETS_RATE.search(last))
            or name.startswith("torch.nn")
        ):
            return None
        if isinstance(function, Unknown) and function.lost_in is not None:
            if last not in ("step", "__setattr__") and not watched_in(call.passed):
                return None
            kind, message = SETS_RATE, function.why
        elif isinstance(function, Unknown) and function.why and not function.holds:
            kind, message = SETS_RATE, function.why
        elif last == "step" and is_a(machine, call.get(0), "Optimizer") and "sched" not in name.lower():
            return machine.call(objects.attribute(machine, call.get(0), "step"))
        elif re.search(r"load|resume", last.lower()):
            kind, message = MAY_LOAD, last
        else:
            kind = SETS_RATE if _SETS_RATE.search(last) or "sched" in name.lower() else HANDED
            message = f"{quoted(name.lstrip('.'))} is given the optimizer, and its code is not here."
        for each in dict.fromkeys(reached):
            machine.note(kind, each, Known(message), Known(bool(_TRAINS.search(last))))
            if kind == HANDED and is_a(machine, each, "Optimizer") and machine.passes and _TRAINS.search(last):
                _observe(machine, each, f"{HANDED} {UPDATE}")
        return machine.unknown(f"{last}()", holds=reached if kind != MAY_LOAD else ())

    def _other_optimizer(self, call: Call, name: str) -> Value:
        machine = call.machine
        made = machine.dispatch(replace(call, function=machine.from_outside("torch.optim.SGD"), args=call.args[:1]))
        if _OWN_SCHEDULE.search(" ".join([name, *call.keywords])):
            machine.note(SETS_RATE, made, Known(f"{quoted(name)} has a schedule of its own, and its code is not here."))
        elif not name.rpartition(".")[2][:1].isupper():
            machine.note(
                DOUBTED, made, Known(f"{quoted(name)} builds the optimizer, and may give its groups other rates.")
            )
        return made

    def attribute(self, machine: Machine, owner: Value, name: str) -> Value | None:
        if (
            name in ("param_groups", "defaults")
            and isinstance(owner, Unknown)
            and (name != "defaults" or "optim" in owner.name)
        ):
            return objects.attribute(machine, _adopt(machine, owner), name)
        return data.shape(machine, owner, name)

    def assigned(self, machine: Machine, name: str, before: Value, value: Value) -> None:
        role = role_of(name.lower().removesuffix("_threshold").removesuffix("_now").removeprefix("current_"))
        if role in _ANNEALED_ROLES and is_numeric(value):
            is_running = is_numeric(before) and bool(leaves(before) & leaves(value))
            machine.note(ANNEALED, Known(EPSILON if role == EPSILON else name), before if is_running else value)
            machine.asides += 1

    def skipped(self, machine: Machine, block: list[ast.stmt], frame: Frame) -> None:
        for call in (part for line in block for part in ast.walk(line) if isinstance(part, ast.Call)):
            if isinstance(call.func, ast.Attribute) and call.func.attr == "load_state_dict" and dotted_name(call.func):
                handlers, machine.handlers = machine.handlers, []
                machine.note(WOULD_LOAD, machine.evaluate(call.func.value, frame))
                machine.handlers = handlers

    def entered(self, machine: Machine, function: Function, args: list[Value], keywords: dict[str, Value]) -> None:
        if not any(each.entered(machine, function, args) for each in self.extensions):
            machine.call(function, *args, **keywords)

    def complete(self, machine: Machine) -> None:
        for each in self.extensions:
            each.complete(machine)


def sets_rate(function: Function) -> bool:
    told = facts(function.node)
    writes = any(isinstance(target, ast.Subscript) and ast.unparse(target.slice) == "'lr'" for target in told.targets)
    return writes or bool(
        re.search(r"sched\w*\.step$|(adjust|set|update)_(lr|learning_rate)$", told.calls, re.MULTILINE)
    )
