"""What a module's own calls mean, and which of its hooks can reach the rate."""

import re
from dataclasses import dataclass

from schedlab.frameworks.torch.events import Doubted
from schedlab.frameworks.torch.stubs import is_a, sets_rate
from schedlab.pyreader.packages import Call, Natives, ScriptReader, base_names, emitters
from schedlab.pyreader.syntax import facts
from schedlab.pyreader.trace import Event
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


@dataclass(eq=False)
class LightningFits(Event):
    """The Trainer, which is the subject, starts to train."""

    updates_per_epoch: Value
    accumulation: Value
    devices: Value


@dataclass(eq=False)
class SchedulerConfigured(Event):
    """`configure_optimizers` has given the scheduler to the Trainer."""

    trainer: Value
    config: Value
    """Its `interval` and `frequency`, with the mappings that it stood in as `own` and `outer`."""


@dataclass(eq=False)
class SchedulerMisnamed(Event):
    """The scheduler stands under the key `scheduler`, beside its optimizer."""

    mapping: Value


def _own_method(reader: ScriptReader, owner: Value, name: str) -> Function | None:
    found = reader.inherited(owner.cls, name) if isinstance(owner, Instance) and owner.cls else None
    return found if isinstance(found, Function) else None


def _reaches_rate(reader: ScriptReader, owner: Value, function: Function, depth: int = 2) -> bool:
    calls = facts(function.node).calls
    if sets_rate(function) or (_STEPS.search(calls) and re.search(r"\.step\w*$", calls, re.MULTILINE)):
        return True
    inner = (_own_method(reader, owner, name) for name in re.findall(r"^self\.(\w+)$", calls, re.MULTILINE))
    return depth > 0 and any(each and _reaches_rate(reader, owner, each, depth - 1) for each in inner)


def _hooks(call: Call) -> Value:
    """`hooks(owners, name)` gives those that can reach the rate, and with a third argument all."""
    reader = call.reader
    name = text_of(call.get(1)) or ""
    own = ((owner, _own_method(reader, owner, name)) for owner in reader.listed(call.get(0)) or ())
    chosen = [owner for owner, hook in own if hook and (call.args[2:] or _reaches_rate(reader, owner, hook))]
    return reader.items([reader.attribute(owner, name) for owner in chosen])


def _callbacks_of(call: Call) -> Value:
    """The user's own. One of Lightning's that changes the rate marks the curve."""
    reader = call.reader
    listed = [each for given in alternatives(call.get(0)) for each in within([given], 1)]
    for each in listed:
        made_by = each.made_by if isinstance(each, Unknown) else ""
        bases = " ".join(base_names(each.cls)) if isinstance(each, Instance) and each.cls else ""
        if found := _CHANGES_RATE.search(f"{made_by} {bases}"):
            reader.emit(Doubted(NONE, f"What the {found[0]} callback does to the rate is not drawn."))
    return reader.items([each for each in listed if isinstance(each, Instance)])


def _briefly(call: Call) -> Value:
    """A method that sets up data. If it is not there or takes long, it is left out."""
    reader = call.reader
    owner = call.get(0)
    name = text_of(call.get(1)) or ""
    if _own_method(reader, owner, name) is None:
        return NONE
    return reader.call_briefly(reader.attribute(owner, name), call.args[2:], _BRIEF_WORK) or NONE


def _guess_length(call: Call) -> Value:
    """A scheduler's own `steps_per_epoch` is the best placeholder for a loader that the script does not show."""
    loader = call.get(0)
    size = whole_of(call.get(1))
    if isinstance(loader, Unknown) and size:
        call.reader.placeholder_length(loader, loader.name, size)
    return NONE


def _unknown_flags(call: Call) -> Value:
    call.reader.allow_unknown_flags(call.get(0))
    return call.get(0)


def _save_hyperparameters(call: Call, module: Instance) -> Value:
    reader = call.reader
    frame = call.frame
    saved = module.slots.get("hparams")
    saved = saved if isinstance(saved, Dict) else reader.mapping({})
    constructor = frame.method_of and frame.method_of[0].slots.get("__init__") if frame else None
    if call.args and isinstance(given := call.get(0), Box) and not isinstance(given, Items):
        sources: list[Box] = [given]
    elif frame and isinstance(constructor, Function):
        spec = constructor.node.args
        names = [each.arg for each in (*spec.args[1:], *spec.kwonlyargs)]
        sources = [reader.mapping({name: reader.get(frame, name) for name in names})]
        sources += [rest] if spec.kwarg and isinstance(rest := reader.get(frame, spec.kwarg.arg), Dict) else []
    else:
        return NONE
    for source in sources:
        if isinstance(source, Unknown):
            reader.put(saved, Slot.REST, source)
        for key, value in source.slots.items():
            reader.put(saved, key, value)
    reader.put(module, "hparams", saved)
    return NONE


def unseen_call(call: Call) -> Value | None:
    reader = call.reader
    function = call.function
    if getattr(function, "name", "").endswith("add_argparse_args") and reader.allow_unknown_flags(call.get(0)):
        return call.get(0)
    if not isinstance(function, Unknown):
        return None
    last = (function.path or function.name).rpartition(".")[2]
    if last == "save_hyperparameters" and function.heir is not None:
        return _save_hyperparameters(call, function.heir)
    if last in ("optimizer_step", "lr_scheduler_step"):
        wanted = "Optimizer" if last == "optimizer_step" else "LRScheduler"
        own = [each for each in call.passed if is_a(reader, each, wanted)]
        return reader.call(reader.attribute(own[0], "step")) if own else None
    if last in ("toggle_optimizer", "untoggle_optimizer", "toggled_optimizer", "optimizer_zero_grad"):
        return reader.unknown()
    if last in ("lr_find", "tune") and any(_own_method(reader, each, "configure_optimizers") for each in call.passed):
        reader.emit(Doubted(NONE, f"What {last}() does to the rate is not drawn."))
    return None


def entered(reader: ScriptReader, function: Function, args: list[Value]) -> bool:
    """A module that the script does not train is given to its Trainer, or else to one of 1,000 epochs."""
    module = args[0] if args else None
    if module is None or _own_method(reader, module, "configure_optimizers") is None:
        return False
    cls = reader.from_outside("lightning.Trainer")
    trainer: Value = reader.latest_instances().get(cls, ABSENT) if isinstance(cls, Class) else ABSENT
    if trainer is ABSENT:
        trainer = reader.call(cls, max_epochs=reader.setting("max_epochs", Known(1000), "placeholder"))
    reader.call(reader.attribute(trainer, "fit"), module)
    return True


NATIVES: Natives = {
    **emitters(LightningFits, SchedulerConfigured, SchedulerMisnamed),
    "reader.lightning.briefly": _briefly,
    "reader.lightning.callbacks_of": _callbacks_of,
    "reader.lightning.guess_length": _guess_length,
    "reader.lightning.hooks": _hooks,
    "reader.lightning.unknown_flags": _unknown_flags,
}
