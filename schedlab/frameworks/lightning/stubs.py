"""What a module's own calls mean, and which of its hooks can reach the rate."""

import ast
import re
from dataclasses import dataclass

from schedlab.core.errors import quoted
from schedlab.frameworks.lightning import cli
from schedlab.frameworks.torch.events import Doubted, MayLoad
from schedlab.frameworks.torch.stubs import is_a, sets_rate
from schedlab.pyreader.errors import Refusal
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
    keys_of,
    text_of,
    whole_of,
)
from schedlab.sources.pins import version_of

_BRIEF_WORK = 10_000
_STEPS = re.compile(r"(sch|opt)\w*(\(\))?\.step\w*$|^\.step$|^self\.(lr_schedulers|optimizers)$", re.I | re.M)
_HARMLESS_CALLBACK = re.compile(
    r"^Callback$|Checkpoint|EarlyStopping|Monitor|Progress|Summary|Logg|Writer|Plot|Visual|Print|^(Timer|(EMA)?WeightAveraging)$"
)
_HOOKS = frozenset(
    [
        "setup",
        "configure_optimizers",
        "configure_callbacks",
        "training_step",
        "optimizer_step",
        "lr_scheduler_step",
        "on_fit_start",
        "on_train_start",
        "on_train_epoch_start",
        "on_train_batch_start",
        "on_before_optimizer_step",
        "on_train_batch_end",
        "training_epoch_end",
        "on_train_epoch_end",
        "on_validation_start",
        "on_validation_epoch_start",
        "validation_epoch_end",
        "on_validation_epoch_end",
        "on_validation_end",
        "on_train_end",
        "on_fit_end",
        "on_load_checkpoint",
        "on_save_checkpoint",
    ]
)
"""Those that the Trainer's stub calls, or that come too late to matter to a fresh run."""
_IS_HOOK = re.compile(r"on_|(validation|training)_|backward$|optimizer_zero_grad$|configure_")
_SHAPES_THE_RUN = frozenset(
    ["accumulate_grad_batches", "limit_train_batches", "max_epochs", "max_steps", "should_stop"]
)
_HARMLESS_KEYWORDS = frozenset(
    [
        "precision",
        "logger",
        "min_epochs",
        "min_steps",
        "limit_test_batches",
        "limit_predict_batches",
        "log_every_n_steps",
        "enable_checkpointing",
        "enable_progress_bar",
        "enable_model_summary",
        "gradient_clip_val",
        "gradient_clip_algorithm",
        "deterministic",
        "benchmark",
        "inference_mode",
        "profiler",
        "detect_anomaly",
        "plugins",
        "sync_batchnorm",
        "default_root_dir",
        "enable_autolog_hparams",
        "model_registry",
        "checkpoint_callback",
        "progress_bar_refresh_rate",
        "weights_summary",
        "weights_save_path",
        "flush_logs_every_n_steps",
        "track_grad_norm",
        "amp_level",
        "amp_backend",
        "log_gpu_memory",
        "terminate_on_nan",
        "auto_select_gpus",
        "move_metrics_to_cpu",
        "process_position",
        "prepare_data_per_node",
        "early_stop_callback",
    ]
)
"""The Trainer's that cannot change a rate, with those of Lightning 1."""


@dataclass(eq=False)
class LightningFits(Event):
    """The Trainer, which is the subject, starts to train."""

    updates_per_epoch: Value
    accumulation: Value
    devices: Value


class LengthUnready(Event):
    """`trainer.num_training_batches` is read before the data are loaded, when it is still infinite."""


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
    """The user's own. One whose code is not here marks the curve, unless its name says that it only looks."""
    reader = call.reader
    listed = _flattened(call.get(0))
    for each in listed:
        names = base_names(each.cls) if isinstance(each, Instance) and each.cls else set()
        if isinstance(each, Unknown):
            names = {(each.made_by or each.name).partition("(")[0].rpartition(".")[2]}
        for name in sorted(names - {"object", "ABC"}):
            if not _HARMLESS_CALLBACK.search(name):
                reader.emit(Doubted(NONE, f"What the {name or 'unknown'} callback does to the rate is not drawn."))
    return reader.items([each for each in listed if isinstance(each, Instance)])


def _flattened(value: Value) -> list[Value]:
    found = []
    for each in alternatives(value):
        if isinstance(each, Items):
            found += [inner for item in each.slots.values() for inner in _flattened(item)]
        elif isinstance(each, Unknown) and each.holds and not each.made_by:
            found += [inner for item in each.holds if item is not each for inner in _flattened(item)]
        elif isinstance(each, Instance | Unknown):
            found.append(each)
    return found


def _check_hooks(call: Call) -> Value:
    """A hook that the stub does not call, or that changes the run's limits, marks the curve."""
    reader = call.reader
    for owner in reader.listed(call.get(0)) or ():
        classes = owner.cls.order if isinstance(owner, Instance) and owner.cls else []
        for name in {str(key) for cls in classes for key in cls.slots if _IS_HOOK.match(str(key))}:
            hook = _own_method(reader, owner, name)
            if hook is None or name in ("configure_optimizers", "on_train_end", "on_fit_end"):
                continue
            if (name not in _HOOKS and _reaches_rate(reader, owner, hook)) or _shapes_the_run(hook):
                reader.emit(Doubted(NONE, f"What the hook {name}() does to the rate or the run is not drawn."))
    return NONE


def _shapes_the_run(hook: Function) -> bool:
    skips = hook.name == "on_train_batch_start" and "return -1" in ast.unparse(hook.node)
    targets = [ast.unparse(target) for target in facts(hook.node).targets]
    return skips or any("trainer." in each and each.rpartition(".")[2] in _SHAPES_THE_RUN for each in targets)


def _check_keywords(call: Call) -> Value:
    """`check_keywords(others, modelled)`. One that is off, or that cannot change a rate, is passed over."""
    others, modelled = call.args
    assert isinstance(others, Dict) and isinstance(modelled, Dict)
    for name in keys_of(others):
        value = others.slots[name]
        is_off = isinstance(value, Known) and not value.value
        if name not in modelled.slots and name not in _HARMLESS_KEYWORDS and not is_off:
            call.reader.unfollowed(f"schedlab does not follow the Trainer's argument {quoted(name)}.")
    return NONE


def _not_loaded(call: Call) -> Value:
    reader = call.reader
    line = reader.source_of(reader.place.file).splitlines()[reader.place.line - 1 : reader.place.line]
    if re.search(r"len\([\w.]*trainer\.train_dataloader[.)]", "".join(line)):
        what = "Lightning raises TypeError here: trainer.train_dataloader is None until the data are loaded."
        raise Refusal(reader.place, what, "script-raises", "Use trainer.estimated_stepping_batches, which loads them.")
    return NONE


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


def _steps_of_update(call: Call) -> Value:
    """What an update of several optimizers adds to `global_step`. Since Lightning 1.6, each optimizer counts."""
    reader = call.reader
    pins = (reader.pin(name) for name in ("pytorch-lightning", "pytorch_lightning", "lightning"))
    version = next((version_of(pin.version) for pin in pins if pin), None)
    if version is None:
        message = "Each optimizer counts towards max_steps, as in Lightning 1.6 to 1.9. Earlier releases count one."
        return reader.doubt(call.get(0), message)
    return call.get(0) if version >= (1, 6) else Known(1)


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
    if last in ("lr_find", "tune", "scale_batch_size") and any(
        _own_method(reader, each, "configure_optimizers") for each in call.passed
    ):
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
    **emitters(LengthUnready, LightningFits, MayLoad, SchedulerConfigured, SchedulerMisnamed),
    "reader.lightning.briefly": _briefly,
    "reader.lightning.callbacks_of": _callbacks_of,
    "reader.lightning.check_hooks": _check_hooks,
    "reader.lightning.check_keywords": _check_keywords,
    "reader.lightning.not_loaded": _not_loaded,
    **cli.NATIVES,
    "reader.lightning.guess_length": _guess_length,
    "reader.lightning.hooks": _hooks,
    "reader.lightning.steps_of_update": _steps_of_update,
    "reader.lightning.unknown_flags": _unknown_flags,
}
