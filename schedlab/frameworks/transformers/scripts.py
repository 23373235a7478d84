"""A script's schedule under transformers' own names, and the arguments that give an edit of it."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

from pydantic import ValidationError

from schedlab.core.diagnostics import Diagnostic
from schedlab.core.errors import InputError
from schedlab.design.model import Design
from schedlab.frameworks.export import by_hand
from schedlab.frameworks.flat.files import InMapping
from schedlab.frameworks.flat.settings import UPDATES, Settings
from schedlab.frameworks.scripts.reading import UNFOLLOWED, Reading
from schedlab.frameworks.source import ReadOptions, Source
from schedlab.frameworks.torch.extension import Drawn
from schedlab.frameworks.transformers import rules, stages
from schedlab.frameworks.transformers.schedules import Phase
from schedlab.frameworks.transformers.settings import KWARGS, SAMPLES, Arguments
from schedlab.frameworks.transformers.stubs import NAMES, ArgumentsBuilt, StandsIn, TrainerRuns
from schedlab.frameworks.transformers.vocabulary import VOCABULARY
from schedlab.frameworks.write_back.distance import distance
from schedlab.frameworks.write_back.settings import edits_for
from schedlab.pyreader.inputs import Data, shown
from schedlab.pyreader.provenance import NO_PROVENANCE
from schedlab.pyreader.values import NONE, Instance, Items, NotData, Value, provenance_of, to_data, whole_of
from schedlab.schedules import Schedule
from schedlab.sources.edits import Edit
from schedlab.sources.launch.processes import WORLD_SIZE
from schedlab.sources.settings import Setting
from schedlab.sources.yaml.data import mapping

_FIGURES = {"batch_size": "per_device_train_batch_size", "accumulation": "gradient_accumulation_steps"}


def _known(owner: Value, name: str) -> Any:
    with suppress(NotData):
        return to_data(getattr(owner, "slots", {}).get(name, NONE))
    return None


def _name_stages(optimizer: Instance, drawn: Drawn) -> None:
    """Give the curve the stages of its one scheduler, if a helper of transformers has made that."""
    schedule = drawn.schedules[""]
    schedulers = optimizer.slots.get("_schedulers")
    scheduler = schedulers.slots[0] if isinstance(schedulers, Items) and schedulers.size == 1 else NONE
    phases = _known(scheduler, "_phases")
    # Accelerate steps a scheduler once for each process.
    for times in dict.fromkeys([1, drawn.run.get("devices", 1)]) if phases else ():
        with suppress(stages.Raises, InputError, ValidationError, TypeError):
            steps = max(schedule.length, int(_known(scheduler, "_planned") or 0) // times)
            named = schedule.replace(stack=stages.stages_of([_faster(each, times) for each in phases], steps))
            if not distance(schedule, named):
                drawn.schedules[""] = named
                return


def _faster(phase: Phase, times: int) -> Phase:
    return phase | {key: int(phase[key] // times) for key in ("origin", "length", "until") if phase[key] is not None}


def _setting(args: Value, name: str) -> Setting | None:
    own = [part for part in provenance_of(getattr(args, "slots", {}).get(name, NONE)) if isinstance(part, Setting)]
    return next((part for part in own if part.name == name), own[0] if len(own) == 1 else None)


def _check(reading: Reading, run: TrainerRuns) -> None:
    trainer = run.trainer
    args = run.args
    is_own = _known(trainer, "_is_created") is True
    kind = _known(args, "lr_scheduler_type") if is_own else None
    warm = _known(trainer.slots["lr_scheduler"], "_asked") if is_own and isinstance(trainer, Instance) else 0
    arguments = mapping(_known(args, KWARGS))
    for fault in rules.faults(partial(_known, args), "lr_scheduler_type", kind, warm or 0, arguments):
        setting = _setting(args, fault.argument)
        place = setting.place if setting else run.place
        if fault.rule is rules.IGNORED:
            reading.cause(fault.rule, place, fault.message, fault.fix, *_edits(reading, setting, fault))
        else:
            reading.finding(fault.rule, place, fault.message)
    if replacing := _known(trainer, "_replaced_by"):
        asked = _known(args, "lr_scheduler_type")
        message, severity = rules.replaced(None if asked == "linear" else asked, replacing)
        reading.finding(rules.REPLACED, run.place, message, severity=severity)
    if _known(args, "warmup_ratio") and (stated := _setting(args, "warmup_ratio")):
        message = "The newest transformers has no warmup_ratio. From version 5 on, warmup_steps takes a share too."
        reading.finding(rules.VERSION, stated.place, message)
    classes = trainer.cls.order if isinstance(trainer, Instance) and trainer.cls else []
    is_called = _known(trainer, "_builds_both") is True
    for cls in (
        cls for cls in classes if not is_called and cls.frame.file and "create_optimizer_and_scheduler" in cls.slots
    ):
        message = (
            f"transformers 5 does not call {cls.name}.create_optimizer_and_scheduler, and is drawn so. Version 4 did."
        )
        reading.finding(UNFOLLOWED, run.place, f"{message} Override create_optimizer and create_scheduler.")
    for event, _ in reading.of_kind(StandsIn):
        name = event.missing
        own = event.taken
        note = (
            f"{name} is not here, and is taken for transformers' {own}."
            if name
            else "These arguments are drawn as transformers' Trainer runs them."
        )
        reading.note("trainer-assumed", note, event.place)


def _edits(reading: Reading, setting: Setting | None, fault: rules.Fault) -> list[Edit]:
    """A value that was given on the command line would win over any edit."""
    if setting is None or setting.kind == "given":
        return []
    fixed = setting._replace(value=shown(fault.values[fault.argument]))
    return edits_for([fixed], {setting.file: reading.reader.source_of(setting.file)})


def _is_counted_otherwise(figures: Mapping[str, Any], updates: Value) -> bool:
    """Whether an epoch has other updates than its figures give, as it has where an old version rounds down."""
    sizes = [figures[name] for name in ("batch_size", "accumulation", "devices")]
    if not all(type(each) is int and each > 0 for each in [figures["dataset_size"], *sizes]):
        return False
    return bool(whole_of(updates) != -(-figures["dataset_size"] // math.prod(sizes)))


def finish(reading: Reading, optimizer: Instance, drawn: Drawn) -> None:
    _name_stages(optimizer, drawn)
    for run, _ in reading.of_kind(TrainerRuns, subjects=[optimizer])[:1]:
        args = run.args
        updates = run.updates_per_epoch
        samples = run.samples
        devices = run.processes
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
        if samples == NONE or _known(args, "dataloader_drop_last") or _is_counted_otherwise(figures, updates):
            figures["updates_per_epoch"] = whole_of(updates)
        drawn.run = {field: value for field, value in figures.items() if type(value) is int and value > 0}
        drawn.place = next((event.place for event, _ in reading.of_kind(ArgumentsBuilt, subjects=[args])), None)
        if _known(args, "packing") is True and samples != NONE:
            reading.note("samples-packed", "The samples are packed, so len(train_dataset) counts packs.")
        _check(reading, run)


def figures(stated: Mapping[str, int], reading: Reading) -> Mapping[str, Data]:
    for run, _ in reading.of_kind(TrainerRuns)[:1]:
        names = _FIGURES | {"dataset_size": SAMPLES, "devices": WORLD_SIZE}
        return _changed(run.args, {name: stated[figure] for figure, name in names.items() if figure in stated})
    return {}


class _InScript(Arguments):
    """A script's arguments as a config. The script reader has already counted the updates of an epoch."""

    def is_counted_by_samples(self) -> bool:
        return False

    @classmethod
    def of(cls, run: TrainerRuns, overrides: Mapping[str, Any]) -> "_InScript":
        data = {name: value for name in NAMES if (value := _known(run.args, name))}
        data[UPDATES] = whole_of(run.updates_per_epoch)
        config = Source("", "{}").with_data(data | dict(overrides))
        return cls(Settings(InMapping(config), ReadOptions(), "learning_rate", VOCABULARY))


def proposals(design: Design, reading: Reading) -> Iterator[Mapping[str, Data]]:
    """What a config would get. Reading a script costs more, so only the first that gives the curve is passed on."""
    wanted = design.schedules[design.schedule_name()]
    for run, _ in reading.of_kind(TrainerRuns)[:1] if not wanted.failure() else ():
        with suppress(InputError):
            exact = (values for values in _InScript.of(run, {}).propose(wanted) if _gives(run, values, wanted))
            for values in islice(exact, 1):
                yield _changed(run.args, values)
                yield _changed(run.args, {**values, "max_steps": wanted.length})


def _gives(run: TrainerRuns, values: Mapping[str, Any], wanted: Schedule) -> bool:
    with suppress(InputError):
        return not distance(wanted, _InScript.of(run, values).draw()[0])
    return False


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
