"""What the model of the Trainer cannot say in plain Python."""

import re
from dataclasses import replace

from schedlab.frameworks.torch import library
from schedlab.frameworks.transformers.rules import OWN_SCHEDULER
from schedlab.pyreader.inputs import typed
from schedlab.pyreader.interpreter import calls, objects, sequences
from schedlab.pyreader.interpreter.machine import Call, Machine
from schedlab.pyreader.stubs import arguments
from schedlab.pyreader.values import (
    ABSENT,
    NONE,
    TRUE,
    Class,
    Dict,
    Function,
    Instance,
    Items,
    Known,
    Series,
    Unknown,
    Value,
    provenance_of,
    text_of,
    within,
)

NAMES = (
    "learning_rate",
    "lr_scheduler_type",
    "lr_scheduler_kwargs",
    "warmup_steps",
    "warmup_ratio",
    "num_train_epochs",
    "max_steps",
    "per_device_train_batch_size",
    "gradient_accumulation_steps",
    "dataloader_drop_last",
)
_FLAGS_TOO = ("do_train", "eval_strategy", "evaluation_strategy", "eval_steps", "logging_steps", "deepspeed")
_OWN_LOOPS = ("_inner_training_loop", "_run_epoch")
_BUILDERS = ("create_optimizer", "create_scheduler", "create_optimizer_and_scheduler")


def _last_made(machine: Machine, name: str) -> Instance | None:
    cls = machine.from_outside(f"transformers.{name}")
    own = [made for kind, made in machine.instances.items() if cls in kind.order]
    return max(own, key=lambda made: made.serial, default=None)


def _usual(machine: Machine, cls: Class, names: tuple[str, ...]) -> dict[str, Value]:
    found = {name: objects.inherited(machine, cls.order, name) for name in names}
    return {name: machine.call(own.make) if isinstance(own, calls.Factory) else own for name, own in found.items()}


def _usual_of(call: Call) -> Value:
    made = call.get(0)
    assert isinstance(made, Instance) and made.cls
    return call.machine.mapping(_usual(call.machine, made.cls, NAMES))


def _from_flags(call: Call) -> Value:
    """`from_flags(kind, stated, reads_flags)` makes one of a parser's classes. Without a class, it gives --config."""
    machine, kind, stated = call.machine, call.get(0), call.get(1)
    if kind == NONE:
        return arguments.parsed(machine, [arguments.guessed(machine, "config", NONE, machine.place, None)], False)[
            "config"
        ]
    if not isinstance(kind, Class):
        return machine.unknown("arguments")
    is_trainers = machine.from_outside("transformers.TrainingArguments") in kind.order
    usual = _usual(machine, kind, (*NAMES, *_FLAGS_TOO)) if is_trainers else {}
    known = {name: arguments.guessed(machine, name, value, machine.place, None) for name, value in usual.items()}
    known |= {each.name: each for each in arguments.record_arguments(machine, kind)}
    own = Call(machine, kind, [])
    calls.unpack_keywords(own, stated)
    if own.further is not None:
        return machine.dispatch(own)
    # A bool's flag takes a value, or none.
    flags = [replace(each, switch=None, default=own.keywords.get(name, each.default)) for name, each in known.items()]
    values = arguments.parsed(
        machine, flags, False, None if call.get(2) == TRUE else [], "" if is_trainers else "args."
    )
    return machine.call(kind, **values)


def _parsed_mapping(call: Call) -> Value:
    """The Trainer takes its scheduler's arguments as JSON too."""
    text = text_of(given := call.get(0))
    return given if text is None else call.machine.resting_on(call.machine.from_data(typed(text)), provenance_of(given))


def _samples(call: Call) -> Value:
    machine, data = call.machine, call.get(0)
    name = "len(train_dataset)"
    if not machine.inputs.has(name):
        is_measured = isinstance(data, Instance | Items | Series) or getattr(data, "length", None) is not None
        if is_measured and isinstance(length := sequences.length(machine, data), Known):
            return length
    return machine.setting(name, Known(sequences.SAMPLES), "placeholder")


def _doubt_hooks(call: Call) -> Value:
    """A subclass or a callback that sets the rate, and DeepSpeed's own scheduler."""
    machine = call.machine
    owners = [each.cls if isinstance(each, Instance) else each for each in within([call.get(0)], 3)]
    for cls in (own for owner in owners if isinstance(owner, Class) for own in owner.order if own.frame.file):
        is_trainers = re.search("Trainer|Callback", " ".join([*objects.base_names(cls), *(c.name for c in cls.order)]))
        for name, method in cls.slots.items() if is_trainers else ():
            if (
                isinstance(method, Function)
                and name not in _BUILDERS
                and (name in _OWN_LOOPS or library.sets_rate(method))
            ):
                machine.note(library.DOUBTED, NONE, Known(f"What {cls.name}.{name} does to the rate is not drawn."))
    config = call.get(1)
    if (path := text_of(config)) and machine.files.find(path):
        config = machine.call(machine.from_outside("json.load"), machine.call(machine.from_outside("open"), config))
    if isinstance(config, Dict) and "scheduler" in config.slots:
        machine.note(library.DOUBTED, NONE, Known(f"{path or 'The DeepSpeed config'} {OWN_SCHEDULER}"))
    return NONE


def unseen_call(call: Call) -> Value | None:
    """Other packages' subclasses are told by their names."""
    machine, function = call.machine, call.function
    if not isinstance(function, Unknown) or not function.path:
        return None
    name = function.path.rpartition(".")[2]
    is_given_arguments = any(
        isinstance(each, Instance) and each.cls and "get_warmup_steps" in each.cls.order[-1].slots
        for each in call.passed
    )
    if name.endswith("TrainingArguments") or (name.endswith("Trainer") and is_given_arguments):
        own = "Trainer" if name.endswith("Trainer") else "TrainingArguments"
        machine.note("stands in", Known(name), Known(own))
        return machine.dispatch(replace(call, function=machine.from_outside(f"transformers.{own}")))
    return None


def complete(machine: Machine) -> None:
    """Arguments that no Trainer is seen to run are given to one."""
    trainer: Value | None = _last_made(machine, "Trainer") if machine.instances else None
    if trainer is None and machine.instances and (own := _last_made(machine, "TrainingArguments")):
        machine.note("stands in", NONE, NONE)
        trainer = machine.call(machine.from_outside("transformers.Trainer"), args=own)
    if isinstance(trainer, Instance) and machine.get(trainer, "args") is not ABSENT:
        machine.call(objects.attribute(machine, trainer, "train"))


NATIVES = {
    "reader.transformers.doubt_hooks": _doubt_hooks,
    "reader.transformers.from_flags": _from_flags,
    "reader.transformers.parsed_mapping": _parsed_mapping,
    "reader.transformers.samples": _samples,
    "reader.transformers.usual_of": _usual_of,
}
