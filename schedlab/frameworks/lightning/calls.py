"""What a module's own calls mean, and which of its hooks can reach the rate."""

import re

from schedlab.frameworks.torch import library
from schedlab.pyreader.errors import TooMuch
from schedlab.pyreader.interpreter import objects, sequences
from schedlab.pyreader.interpreter.machine import Call, Machine
from schedlab.pyreader.stubs.arguments import Parser
from schedlab.pyreader.syntax import facts
from schedlab.pyreader.values import (
    ABSENT,
    NONE,
    Box,
    Class,
    Dict,
    Function,
    Instance,
    Items,
    Known,
    Slot,
    Unknown,
    Value,
    alternatives,
    text_of,
    whole_of,
    within,
)

_BRIEF_WORK = 10_000
_STEPS = re.compile(r"(sch|opt)\w*(\(\))?\.step\w*$|^\.step$|^self\.(lr_schedulers|optimizers)$", re.I | re.M)
_CHANGES_RATE = re.compile(r"StochasticWeightAveraging|Finetuning|LearningRateFinder|AccumulationScheduler")


def _own_method(machine: Machine, owner: Value, name: str) -> Function | None:
    found = objects.inherited(machine, owner.cls.order, name) if isinstance(owner, Instance) and owner.cls else None
    return found if isinstance(found, Function) else None


def _reaches_rate(machine: Machine, owner: Value, function: Function, depth: int = 2) -> bool:
    calls = facts(function.node).calls
    if library.sets_rate(function) or (_STEPS.search(calls) and re.search(r"\.step\w*$", calls, re.MULTILINE)):
        return True
    inner = (_own_method(machine, owner, name) for name in re.findall(r"^self\.(\w+)$", calls, re.MULTILINE))
    return depth > 0 and any(each and _reaches_rate(machine, owner, each, depth - 1) for each in inner)


def _hooks(call: Call) -> Value:
    """`hooks(owners, name)` gives those that can reach the rate, and with a third argument all."""
    machine, name = call.machine, text_of(call.get(1)) or ""
    own = ((owner, _own_method(machine, owner, name)) for owner in sequences.listed(machine, call.get(0)) or ())
    chosen = [owner for owner, hook in own if hook and (call.args[2:] or _reaches_rate(machine, owner, hook))]
    return machine.items([objects.attribute(machine, owner, name) for owner in chosen])


def _callbacks_of(call: Call) -> Value:
    """The user's own. One of Lightning's that changes the rate marks the curve."""
    machine = call.machine
    listed = [each for given in alternatives(call.get(0)) for each in within([given], 1)]
    for each in listed:
        made_by = each.made_by if isinstance(each, Unknown) else ""
        bases = " ".join(objects.base_names(each.cls)) if isinstance(each, Instance) and each.cls else ""
        if found := _CHANGES_RATE.search(f"{made_by} {bases}"):
            machine.note(library.DOUBTED, NONE, Known(f"What the {found[0]} callback does to the rate is not drawn."))
    return machine.items([each for each in listed if isinstance(each, Instance)])


def _briefly(call: Call) -> Value:
    """A method that sets up data. If it is not there or takes long, it is left out."""
    machine, owner, name = call.machine, call.get(0), text_of(call.get(1)) or ""
    if _own_method(machine, owner, name) is None:
        return NONE
    start, ceiling = machine.checkpoint(), machine.ceiling
    machine.ceiling = min(ceiling, machine.work + _BRIEF_WORK)
    try:
        return machine.call(objects.attribute(machine, owner, name), *call.args[2:])
    except TooMuch:
        if machine.work > ceiling:
            raise
        machine.roll_back(start)
        return NONE
    finally:
        machine.ceiling = ceiling


def _guess_length(call: Call) -> Value:
    """A scheduler's own `steps_per_epoch` is the best placeholder for a loader that the script does not show."""
    loader, size = call.get(0), whole_of(call.get(1))
    if isinstance(loader, Unknown) and size:
        sequences.placeholder_length(call.machine, loader, loader.name, size)
    return NONE


def _unknown_flags(call: Call) -> Value:
    if isinstance(parser := call.get(0), Parser):
        parser.is_whole = False
    return parser


def _save_hyperparameters(call: Call, module: Instance) -> Value:
    machine, frame = call.machine, call.frame
    saved = module.slots.get("hparams")
    saved = saved if isinstance(saved, Dict) else machine.mapping({})
    constructor = frame.method_of and frame.method_of[0].slots.get("__init__") if frame else None
    if call.args and isinstance(given := call.get(0), Box) and not isinstance(given, Items):
        sources: list[Box] = [given]
    elif frame and isinstance(constructor, Function):
        spec = constructor.node.args
        names = [each.arg for each in (*spec.args[1:], *spec.kwonlyargs)]
        sources = [machine.mapping({name: machine.get(frame, name) for name in names})]
        sources += [rest] if spec.kwarg and isinstance(rest := machine.get(frame, spec.kwarg.arg), Dict) else []
    else:
        return NONE
    for source in sources:
        if isinstance(source, Unknown):
            machine.put(saved, Slot.REST, source)
        for key, value in source.slots.items():
            machine.put(saved, key, value)
    machine.put(module, "hparams", saved)
    return NONE


def unseen_call(call: Call) -> Value | None:
    machine, function = call.machine, call.function
    if getattr(function, "name", "").endswith("add_argparse_args") and isinstance(call.get(0), Parser):
        return _unknown_flags(call)
    if not isinstance(function, Unknown):
        return None
    last = (function.path or function.name).rpartition(".")[2]
    if last == "save_hyperparameters" and function.heir is not None:
        return _save_hyperparameters(call, function.heir)
    if last in ("optimizer_step", "lr_scheduler_step"):
        wanted = "Optimizer" if last == "optimizer_step" else "LRScheduler"
        own = [each for each in call.passed if library.is_a(machine, each, wanted)]
        return machine.call(objects.attribute(machine, own[0], "step")) if own else None
    if last in ("toggle_optimizer", "untoggle_optimizer", "toggled_optimizer", "optimizer_zero_grad"):
        return machine.unknown()
    if last in ("lr_find", "tune") and any(_own_method(machine, each, "configure_optimizers") for each in call.passed):
        machine.note(library.DOUBTED, NONE, Known(f"What {last}() does to the rate is not drawn."))
    return None


def entered(machine: Machine, function: Function, args: list[Value]) -> bool:
    """A module that the script does not train is given to its Trainer, or else to one of 1,000 epochs."""
    module = args[0] if args else None
    if module is None or _own_method(machine, module, "configure_optimizers") is None:
        return False
    cls = machine.from_outside("lightning.Trainer")
    trainer: Value = machine.instances.get(cls, ABSENT) if isinstance(cls, Class) else ABSENT
    if trainer is ABSENT:
        trainer = machine.call(cls, max_epochs=machine.setting("max_epochs", Known(1000), "placeholder"))
    machine.call(objects.attribute(machine, trainer, "fit"), module)
    return True


NATIVES = {
    "reader.lightning.briefly": _briefly,
    "reader.lightning.callbacks_of": _callbacks_of,
    "reader.lightning.guess_length": _guess_length,
    "reader.lightning.hooks": _hooks,
    "reader.lightning.unknown_flags": _unknown_flags,
}
