"""What the stub of the Trainer cannot say in plain Python."""

import re
from dataclasses import dataclass, replace

from schedlab.core.errors import quoted
from schedlab.frameworks.flat.versions import version_in_script
from schedlab.frameworks.torch.events import Doubted
from schedlab.frameworks.torch.stubs import sets_rate
from schedlab.frameworks.transformers.rules import NEWEST
from schedlab.frameworks.transformers.vocabulary import OWN_RATES, VOCABULARY
from schedlab.pyreader.inputs import typed
from schedlab.pyreader.packages import SAMPLES, Call, Natives, ScriptReader, base_names, emitters
from schedlab.pyreader.syntax import facts, last_name
from schedlab.pyreader.trace import Event
from schedlab.pyreader.values import (
    ABSENT,
    NONE,
    Class,
    Dict,
    Function,
    Instance,
    Items,
    Known,
    Series,
    Unknown,
    Value,
    keys_of,
    provenance_of,
    text_of,
    within,
)
from schedlab.sources.pins import version_of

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
_FLAGS_TOO = (
    "do_train",
    "eval_strategy",
    "evaluation_strategy",
    "eval_steps",
    "logging_steps",
    "deepspeed",
    "accelerator_config",
    "optim",
    "auto_find_batch_size",
    "parallelism_config",
)
_ENDS_EARLY = frozenset(["should_training_stop", "should_epoch_stop"])
_OWN_LOOPS = ("_inner_training_loop", "_run_epoch")
_BUILDERS = ("create_optimizer", "create_scheduler", "create_optimizer_and_scheduler")


class ArgumentsBuilt(Event):
    """`TrainingArguments` are constructed."""


@dataclass(eq=False)
class TrainerRuns(Event):
    """The Trainer starts to train with the optimizer, which is the subject."""

    trainer: Value
    args: Value
    updates_per_epoch: Value
    samples: Value
    processes: Value


@dataclass(eq=False)
class StandsIn(Event):
    """One of transformers' classes is read in place of one that is not here."""

    missing: str | None
    """None for a script that builds no trainer at all."""
    taken: str


def _last_made(reader: ScriptReader, name: str) -> Instance | None:
    cls = reader.from_outside(f"transformers.{name}")
    own = [made for kind, made in reader.latest_instances().items() if cls in kind.order]
    return max(own, key=lambda made: made.serial, default=None)


def _usual_of(call: Call) -> Value:
    made = call.get(0)
    assert isinstance(made, Instance) and made.cls
    return call.reader.mapping({name: call.reader.field_default(made.cls, name) for name in NAMES})


def _from_flags(call: Call) -> Value:
    """`from_flags(kind, stated, words)` makes one of a parser's classes. Without a class, it gives --config."""
    reader = call.reader
    kind = call.get(0)
    stated = call.get(1)
    if kind == NONE:
        return reader.flag("config")
    if not isinstance(kind, Class):
        return reader.unknown("arguments")
    is_trainers = reader.from_outside("transformers.TrainingArguments") in kind.order
    inherited = (*NAMES, *_FLAGS_TOO) if is_trainers else ()
    return reader.record_from_flags(kind, inherited, stated, call.get(2), "" if is_trainers else "args.")


def _parsed_mapping(call: Call) -> Value:
    """The Trainer takes its scheduler's arguments as JSON too."""
    text = text_of(given := call.get(0))
    return given if text is None else call.reader.resting_on(call.reader.from_data(typed(text)), provenance_of(given))


def _samples(call: Call) -> Value:
    reader = call.reader
    data = call.get(0)
    name = "len(train_dataset)"
    if not reader.is_given(name):
        is_measured = isinstance(data, Instance | Items | Series) or getattr(data, "length", None) is not None
        if is_measured and isinstance(length := reader.length(data), Known):
            return length
    return reader.setting(name, Known(SAMPLES), "placeholder")


def _is_older_than(call: Call) -> Value:
    """The answer rests on the version: the one that is given or pinned, or else the newest."""
    version, provenance = version_in_script(call.reader, "transformers", NEWEST)
    return Known(version < (version_of(text_of(call.get(0))) or ()), provenance)


def _doubt_arguments(call: Call) -> Value:
    """Those of the `TrainingArguments` that can change the rate, and are not modelled."""
    reader = call.reader
    args = call.get(0)
    if not isinstance(args, Instance) or not args.cls:
        return NONE
    declared = {key for cls in args.cls.order if cls.frame.file for key in cls.slots}
    for name in (str(key) for key in keys_of(args) if key not in declared or key in VOCABULARY.unmodelled):
        value = reader.get(args, name)
        is_off = isinstance(value, Known) and not value.value
        if VOCABULARY.may_change_rate(name) and not is_off and not name.startswith("_"):
            reader.unfollowed(f"schedlab does not follow the Trainer's argument {quoted(name)}.")
    optimizer = text_of(reader.get(args, "optim")) or ""
    if any(word in optimizer for word in OWN_RATES):
        reader.unfollowed(f"The optimizer {quoted(optimizer)} sets its rate in a way of its own, which is not drawn.")
    return NONE


def _doubt_keywords(call: Call) -> Value:
    """The Trainer's own are data and callbacks. A subclass may take one that sounds as if it bore on the rate."""
    others = call.get(0)
    for name in filter(VOCABULARY.may_change_rate, map(str, keys_of(others)) if isinstance(others, Dict) else ()):
        call.reader.unfollowed(f"schedlab does not follow the Trainer's argument {quoted(name)}.")
    return NONE


def _doubt_hooks(call: Call) -> Value:
    """A subclass or a callback that sets the rate."""
    reader = call.reader
    owners = [each.cls if isinstance(each, Instance) else each for each in within([call.get(0)], 3)]
    for cls in (own for owner in owners if isinstance(owner, Class) for own in owner.order if own.frame.file):
        is_trainers = re.search("Trainer|Callback", " ".join([*base_names(cls), *(c.name for c in cls.order)]))
        for name, method in cls.slots.items() if is_trainers else ():
            if isinstance(method, Function) and name not in _BUILDERS and (name in _OWN_LOOPS or sets_rate(method)):
                reader.emit(Doubted(NONE, f"What {cls.name}.{name} does to the rate is not drawn."))
            elif isinstance(method, Function) and _ENDS_EARLY & set(map(last_name, facts(method.node).targets)):
                reader.emit(Doubted(NONE, f"{cls.name}.{name} can end the run or an epoch early. All of it is drawn."))
    return NONE


def unseen_call(call: Call) -> Value | None:
    """Other packages' subclasses are told by their names."""
    reader = call.reader
    function = call.function
    if not isinstance(function, Unknown) or not function.path:
        return None
    name = function.path.rpartition(".")[2]
    is_given_arguments = any(
        isinstance(each, Instance) and each.cls and "get_warmup_steps" in each.cls.order[-1].slots
        for each in call.passed
    )
    if name.endswith("TrainingArguments") or (name.endswith("Trainer") and is_given_arguments):
        own = "Trainer" if name.endswith("Trainer") else "TrainingArguments"
        reader.emit(StandsIn(NONE, name, own))
        return reader.forward(replace(call, function=reader.from_outside(f"transformers.{own}")))
    return None


def complete(reader: ScriptReader) -> None:
    """Arguments that no Trainer is seen to run are given to one."""
    trainer: Value | None = _last_made(reader, "Trainer") if reader.latest_instances() else None
    if trainer is None and reader.latest_instances() and (own := _last_made(reader, "TrainingArguments")):
        reader.emit(StandsIn(NONE, None, "Trainer"))
        trainer = reader.call(reader.from_outside("transformers.Trainer"), args=own)
    if isinstance(trainer, Instance) and reader.get(trainer, "args") is not ABSENT:
        reader.call(reader.attribute(trainer, "train"))


NATIVES: Natives = {
    **emitters(ArgumentsBuilt, TrainerRuns),
    "reader.transformers.doubt_arguments": _doubt_arguments,
    "reader.transformers.doubt_keywords": _doubt_keywords,
    "reader.transformers.doubt_hooks": _doubt_hooks,
    "reader.transformers.from_flags": _from_flags,
    "reader.transformers.is_older_than": _is_older_than,
    "reader.transformers.parsed_mapping": _parsed_mapping,
    "reader.transformers.samples": _samples,
    "reader.transformers.usual_of": _usual_of,
}
