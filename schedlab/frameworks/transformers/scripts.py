"""A script's schedule under transformers' own names, and the arguments that give an edit of it."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from schedlab.core.diagnostics import Diagnostic
from schedlab.core.errors import InputError
from schedlab.design.model import Design
from schedlab.frameworks.export import by_hand
from schedlab.frameworks.flat.write import distance
from schedlab.frameworks.scripts.reading import UNFOLLOWED, Reading
from schedlab.frameworks.torch.extension import Drawn
from schedlab.frameworks.transformers import proposals as inverse
from schedlab.frameworks.transformers import rules, stages
from schedlab.frameworks.transformers.stages import Plan
from schedlab.frameworks.transformers.stubs import NAMES, ArgumentsBuilt, StandsIn, TrainerRuns
from schedlab.pyreader.inputs import Data
from schedlab.pyreader.provenance import NO_PROVENANCE
from schedlab.pyreader.values import NONE, Instance, Items, NotData, Value, provenance_of, to_data, whole_of
from schedlab.sources.edits import Edit
from schedlab.sources.settings import Setting

_FIGURES = {"batch_size": "per_device_train_batch_size", "accumulation": "gradient_accumulation_steps"}


def _known(owner: Value, name: str) -> Any:
    with suppress(NotData):
        return to_data(getattr(owner, "slots", {}).get(name, NONE))
    return None


def _shape(optimizer: Instance) -> list[Any] | None:
    """The kind, the warm-up, the steps and the arguments of its one scheduler, if a helper has made that."""
    schedulers = optimizer.slots.get("_schedulers")
    return _known(schedulers.slots[0], "_shape") if isinstance(schedulers, Items) and schedulers.size == 1 else None


def _name_stages(optimizer: Instance, drawn: Drawn) -> None:
    """A scheduler may be stepped several times for each update, as Accelerate does it."""
    schedule = drawn.schedules[""]
    match _shape(optimizer):
        case [str() as kind, int() as warm, int() | None as total, dict() as arguments]:
            base = _known(optimizer.slots["defaults"], "lr") or schedule.base
            stated = {name: value for name, value in arguments.items() if value is not None}
            for times in dict.fromkeys([1, drawn.run.get("devices", 1)]):
                with suppress(stages.Raises, InputError):
                    plan = Plan(base, warm // times, (total or 0) // times, schedule.length)
                    if not distance(schedule, own := schedule.replace(stack=stages.stack_of(kind, plan, stated))):
                        drawn.schedules[""] = own
                        return


def _setting(args: Value, name: str) -> Setting | None:
    own = [part for part in provenance_of(getattr(args, "slots", {}).get(name, NONE)) if isinstance(part, Setting)]
    return next((part for part in own if part.name == name), own[0] if len(own) == 1 else None)


def _remark(reading: Reading, run: TrainerRuns, optimizer: Instance) -> None:
    trainer, args = run.trainer, run.args
    kind, setting = _known(args, "lr_scheduler_type"), _setting(args, "lr_scheduler_type")
    place, is_own = setting.place if setting else run.place, _known(trainer, "_is_created") is True
    steps, ratio = _known(args, "warmup_steps") or 0, _known(args, "warmup_ratio") or 0
    if is_own and kind == "constant" and (steps or ratio):
        warm = (_known(trainer.slots["lr_scheduler"], "_asked") if isinstance(trainer, Instance) else 0) or 0
        edits = (
            [Edit(setting.span, setting.template.replace("{}", '"constant_with_warmup"'))]
            if setting and setting.span and setting.kind != "given"
            else []
        )
        reading.cause(rules.IGNORED, place, rules.warmup_ignored(warm), "Use constant_with_warmup", *edits)
    if is_own and kind == "cosine_with_restarts" and not _known(args, "lr_scheduler_kwargs"):
        reading.finding(rules.ONE_CYCLE, place, rules.ONE_CYCLE_MESSAGE)
    if ratio and (stated := _setting(args, "warmup_ratio")):
        if steps:
            reading.finding(rules.WARMUP_TWICE, stated.place, rules.WARMUP_TWICE_MESSAGE)
        message = "The newest transformers has no warmup_ratio. From version 5 on, warmup_steps takes a share too."
        reading.finding(rules.VERSION, stated.place, message)
    classes = trainer.cls.order if isinstance(trainer, Instance) and trainer.cls else []
    for cls in (cls for cls in classes if cls.frame.file and "create_optimizer_and_scheduler" in cls.slots):
        message = (
            f"transformers 5 does not call {cls.name}.create_optimizer_and_scheduler, and is drawn so. Version 4 did."
        )
        reading.finding(UNFOLLOWED, run.place, f"{message} Override create_optimizer and create_scheduler.")
    for event, _ in reading.of_kind(StandsIn):
        name, own = event.missing, event.taken
        note = (
            f"{name} is not here, and is taken for transformers' {own}."
            if name
            else "These arguments are drawn as transformers' Trainer runs them."
        )
        reading.note("trainer-assumed", note, event.place)


def finish(reading: Reading, optimizer: Instance, drawn: Drawn) -> None:
    _name_stages(optimizer, drawn)
    for run, _ in reading.of_kind(TrainerRuns, subjects=[optimizer])[:1]:
        args, updates, samples, devices = run.args, run.updates_per_epoch, run.samples, run.processes
        slots = getattr(args, "slots", {})
        for name in (name for name in NAMES if name in slots):
            provenance = NO_PROVENANCE.union(
                *map(provenance_of, [slots[name], *getattr(slots[name], "slots", {}).values()])
            )
            if name == "lr_scheduler_type" or any(getattr(part, "kind", "") == "given" for part in provenance):
                reading.provenance |= provenance
        figures = {field: _known(args, name) for field, name in _FIGURES.items()}
        figures |= {"dataset_size": whole_of(samples), "devices": whole_of(devices)}
        figures["sequence_length"] = _known(args, "max_length") or _known(args, "max_seq_length")
        if samples == NONE or _known(args, "dataloader_drop_last"):
            figures["updates_per_epoch"] = whole_of(updates)
        drawn.run = {field: value for field, value in figures.items() if type(value) is int and value > 0}
        drawn.place = next((event.place for event, _ in reading.of_kind(ArgumentsBuilt, subjects=[args])), None)
        if _known(args, "packing") is True and samples != NONE:
            reading.note("samples-packed", "The samples are packed, so len(train_dataset) counts packs.")
        _remark(reading, run, optimizer)


def proposals(design: Design, reading: Reading) -> Iterator[Mapping[str, Data]]:
    for run, _ in reading.of_kind(TrainerRuns)[:1]:
        args, wanted = run.args, design.schedules[design.schedule_name()]
        if wanted.failure():
            return
        figures = {name: getattr(design.run, field) for field, name in _FIGURES.items()}
        figures |= {"len(train_dataset)": design.run.dataset_size, "world_size": design.run.devices}
        own = {name: _known(args, name) for name in _FIGURES.values()}
        own |= {"len(train_dataset)": whole_of(run.samples), "world_size": whole_of(run.processes)}
        figures = (
            {name: value for name, value in figures.items() if value not in (None, own[name])}
            if design.run.batch_size
            else {}
        )
        stated = _known(args, "lr_scheduler_kwargs")
        guesses = inverse.guesses(
            wanted, str(_known(args, "lr_scheduler_type")), stated if isinstance(stated, dict) else {}
        )
        for guess in guesses:
            with suppress(stages.Raises, InputError):
                stack = stages.stack_of(
                    guess.kind, Plan(guess.rate, guess.warm, wanted.length, wanted.length), guess.arguments
                )
                if not distance(wanted, wanted.replace(base=guess.rate, stack=stack)):
                    for length in _lengths(design, args, wanted.length):
                        yield figures | _changed(args, {**length, **_arguments(args, guess, wanted.length)})
                    return


def _lengths(design: Design, args: Value, total: int) -> Iterator[dict[str, Any]]:
    yield {}
    if (_known(args, "max_steps") or -1) <= 0:
        with suppress(InputError):
            epochs = round(total / float(design.run.ratio("epochs", "updates")), 2)
            yield {"num_train_epochs": int(epochs) if epochs.is_integer() else epochs}
    yield {"max_steps": total}


def _arguments(args: Value, guess: inverse.Guess, total: int) -> dict[str, Any]:
    own: dict[str, Any] = {"learning_rate": guess.rate, "lr_scheduler_type": guess.kind}
    own |= (
        {"lr_scheduler_kwargs": guess.arguments or None}
        if guess.arguments or _known(args, "lr_scheduler_kwargs")
        else {}
    )
    steps, ratio = _known(args, "warmup_steps") or 0, _known(args, "warmup_ratio") or 0
    if not (0 < steps < 1 or (ratio and not steps)) or guess.warm >= total:
        return own | {"warmup_steps": guess.warm}
    is_same = guess.warm - 1 < total * (steps or ratio) <= guess.warm
    return (
        own
        if is_same
        else own | {"warmup_steps" if steps else "warmup_ratio": inverse.shortest_ratio(guess.warm, total)}
    )


def _changed(args: Value, values: Mapping[str, Any]) -> dict[str, Data]:
    """Under the name of the flag or the constant that each comes from."""
    own = {name: value for name, value in values.items() if value != _known(args, name)}
    settings = {name: _setting(args, name) for name in own}
    is_plain = {
        name: s is not None and (s.name == name or s.value == str(_known(args, name))) for name, s in settings.items()
    }
    return {getattr(settings[name], "name", name) if is_plain[name] else name: value for name, value in own.items()}


def advice(reading: Reading) -> list[Diagnostic]:
    return [
        by_hand(
            "Build an optimizer with lr=BASE_LR, and give the Trainer "
            "optimizers=(optimizer, make_scheduler(optimizer)) and max_steps=TOTAL_STEPS.",
            reading.where(run.place),
        )
        for run, _ in reading.of_kind(TrainerRuns)[:1]
    ]
