"""The schedulers that mmengine proposes for a design."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from schedlab.frameworks.flat.landmarks import DIGITS, landmarks_of, nearest_of
from schedlab.frameworks.flat.settings import UPDATES, Settings
from schedlab.frameworks.flat.write import Values, Writer
from schedlab.frameworks.mmengine.read import TRAINER
from schedlab.frameworks.mmengine.schedulers import Scheduler
from schedlab.frameworks.mmengine.settings import BATCH, Config, draw, length_name
from schedlab.schedules import Run, Schedule
from schedlab.schedules.fitting.line import tidy
from schedlab.schedules.fitting.recognition import recognise
from schedlab.schedules.fitting.samples import Samples
from schedlab.schedules.outline import Turn, turns
from schedlab.schedules.ramps import Stairs
from schedlab.schedules.shapes import Cosine, Exponential, Linear, Piecewise, Polynomial, StepDecay
from schedlab.schedules.torch.cycles import OneCycleLR
from schedlab.schedules.waves import CosineWave
from schedlab.sources.launch.processes import WORLD_SIZE

_LOWEST_START = 1e-9
"""LinearLR cannot start at 0."""
_LONGEST_RECOGNISED = 2_000_000
_LENGTHS = ("begin", "end", "T_max", "step_size", "milestones", "total_steps")


@dataclass(frozen=True)
class Entry:
    """A scheduler for a stage. Its lengths count steps of the curve."""

    kind: str
    values: dict[str, Any]
    pace: int = 1


def _rounded(number: float) -> float:
    return tidy(number, DIGITS)


def _entry(turn: Turn, wanted: Schedule, found: float, pace: int) -> Entry | None:
    """`found` is the factor that the scheduler finds. None for a stage that needs no scheduler, or has none."""
    stage = turn.stage
    if isinstance(stage, Stairs):
        pace = stage.pace(wanted.context())
        stage = stage.ramp
    span = stage.span(wanted.context()) or 0
    window = {"begin": turn.start, "end": int(min(turn.end, wanted.length))}
    floor = _rounded(wanted.base * getattr(stage, "end", 0))
    to_its_end = window | {"end": turn.start + span + pace}
    if isinstance(stage, Linear) and (stage.start < stage.end or not floor):
        factors = {"start_factor": max(stage.start / found, _LOWEST_START), "end_factor": stage.end / found}
        return Entry("LinearLR", {key: _rounded(value) for key, value in factors.items()} | to_its_end, pace)
    if isinstance(stage, Linear | Polynomial):
        power = getattr(stage, "power", 1)
        return Entry(
            "PolyLR", {"power": int(power) if power == int(power) else power, "eta_min": floor} | to_its_end, pace
        )
    if isinstance(stage, Cosine | CosineWave):
        end = window["end"] if isinstance(stage, CosineWave) else min(window["end"], to_its_end["end"])
        return Entry("CosineAnnealingLR", {"T_max": span, "eta_min": floor} | window | {"end": end}, pace)
    if isinstance(stage, StepDecay):
        return Entry("StepLR", {"step_size": span, "gamma": stage.rate} | window, pace)
    if isinstance(stage, Exponential):
        return Entry("ExponentialLR", {"gamma": tidy(stage.rate ** (1 / span), 15)} | window)
    if isinstance(stage, OneCycleLR):
        values = {"eta_max": stage.max_lr, "total_steps": span or wanted.length}
        names = {"pct_start", "anneal_strategy", "div_factor", "final_div_factor", "three_phase"}
        return Entry("OneCycleLR", values | stage.model_dump(include=names) | window)
    if isinstance(stage, Piecewise) and stage.interpolation == "hold":
        steps, levels = stage.knots(wanted.context())
        if len(steps) > 1 and levels[0] > levels[1]:
            drops = {"milestones": [int(step) for step in steps[1:]], "gamma": _rounded(levels[1] / levels[0])}
            return Entry("MultiStepLR", drops | window, pace)
    return None


def _entries(wanted: Schedule) -> list[Entry]:
    entries = []
    for turn in turns(wanted.live, wanted.context()):
        start = getattr(turn.stage, "start", 1)
        found = 1 if turn.start == 0 else max(start, getattr(turn.stage, "end", 0)) or 1
        if turn.start < min(turn.end, wanted.length) and (entry := _entry(turn, wanted, found, 1)):
            entries.append(entry)
    return entries


def _renamed(entry: Entry, own: Scheduler) -> Entry:
    """A straight fall is a LinearLR or a PolyLR, as the config has it."""
    if entry.kind == "LinearLR" and own.kind == "PolyLR" and entry.values["end_factor"] == 0:
        window = {key: entry.values[key] for key in ("begin", "end")}
        return replace(entry, kind="PolyLR", values={"power": 1, "eta_min": 0} | window)
    return entry


def _in_units(values: dict[str, Any], unit: int) -> dict[str, Any]:
    def counted(steps: Any) -> Any:
        if isinstance(steps, list):
            return [counted(each) for each in steps]
        return steps // unit if steps % unit == 0 else steps / unit

    return {key: counted(value) if key in _LENGTHS else value for key, value in values.items()}


def _in_place(entries: list[Entry], config: Config, wanted: Schedule) -> Values:
    """New values for the config's own schedulers. Those that it leaves out come first, and are dropped first."""
    own = config.own
    left = list(entries)
    values: dict[str, Any] = {}
    for scheduler in config.schedulers:
        fitting = (each for each in left if _renamed(each, scheduler).kind == scheduler.kind)
        if (entry := next(fitting, None)) is None:
            continue
        left.remove(entry)
        new = dict(_renamed(entry, scheduler).values)
        if scheduler.parameters.get("eta_min_ratio") is not None:
            new["eta_min_ratio"] = _rounded(new.pop("eta_min") / wanted.base)
        if scheduler.kind in ("LinearLR", "PolyLR"):
            new["end"] += scheduler.pace - entry.pace
        values |= {f"{scheduler.name}.{key}": value for key, value in _in_units(new, scheduler.unit).items()}
    return dict(sorted(values.items(), key=lambda item: own.peek(item[0]) is not None))


def _as_list(entries: list[Entry], config: Config, wanted: Schedule) -> Values:
    """A new list. The schedulers of other parameters stay in it."""
    stated = config.own.peek(config.list_name)
    others = [
        each
        for index, each in enumerate(stated if isinstance(stated, list) else [])
        if f"{config.list_name}.{index}" not in config.kinds
    ]
    epoch = config.loop.epoch_length
    listed = []
    for entry in entries:
        by_epoch = wanted.clock == "epochs" or (entry.pace == epoch > 1)
        values = _in_units(entry.values, epoch if by_epoch else 1)
        listed.append({"type": entry.kind, **values, "by_epoch": by_epoch})
    return {config.list_name: [*listed, *others]}


def _simpler(wanted: Schedule) -> Iterator[Schedule]:
    """The curve in shapes that mmengine has: the same one if it can be told, and then near ones."""
    if wanted.length <= _LONGEST_RECOGNISED and (
        stack := recognise(Samples.of_every_step(wanted.values()), wanted.base)
    ):
        yield wanted.replace(stack=stack)
    marks = landmarks_of(wanted)
    peak = marks.peaks[-1] or 1
    rise = {"linear": {"start": marks.first / peak, "end": 1, "length": marks.top}}
    hold = {"constant": {"length": marks.held - marks.top}}
    for shape in ("cosine", "linear", "polynomial"):
        fall = {shape: {"end": marks.floors[-1] / peak, "length": max(marks.ends[-1] - marks.held, 1)}}
        yield wanted.replace(base=peak, stack={"sequence": {"stages": [rise, hold, fall]}})


def _guesses(wanted: Schedule, own: Settings) -> Iterator[Values]:
    config = Config(own)
    loop = config.loop
    count = max(round(wanted.length / loop.epoch_length), 1) if loop.is_by_epoch else wanted.length

    def run_of(schedule: Schedule) -> Values:
        return {config.rate_name: _rounded(schedule.base / config.scale()), length_name(loop.is_by_epoch): count}

    times = wanted.base / (config.rate() * config.scale())
    floors = {f"{each.name}.eta_min": each.parameters.get("eta_min") for each in config.schedulers}
    yield {**run_of(wanted), **{name: _rounded(times * floor) for name, floor in floors.items() if floor}}
    yield {**_in_place(_entries(wanted), config, wanted), **run_of(wanted)}
    yield {**_as_list(_entries(wanted), config, wanted), **run_of(wanted)}
    for each in _simpler(wanted):
        yield {**_in_place(_entries(each), config, each), **run_of(each)}
        yield {**_as_list(_entries(each), config, each), **run_of(each)}


def _propose(wanted: Schedule, own: Settings) -> Iterable[Values]:
    return nearest_of(_guesses(wanted, own), wanted, own, draw)


def _figures(stated: Mapping[str, int], run: Run, own: Settings) -> Values:
    names = {"batch_size": BATCH, "devices": WORLD_SIZE, UPDATES: UPDATES}
    return {name: stated[figure] for figure, name in names.items() if figure in stated}


def _template(schedule: Schedule) -> str:
    by_epoch = schedule.clock == "epochs"
    return (
        "optim_wrapper = dict(optimizer=dict(type='AdamW', lr=0.001))\n"
        "param_scheduler = []\n"
        f"train_cfg = dict(by_epoch={by_epoch}, {'max_epochs' if by_epoch else 'max_iters'}=1)\n"
    )


def _how(own: Settings) -> str:
    return " and ".join(Config(own).kinds.values()) or "a constant"


WRITER = Writer(TRAINER, _propose, "schedule.py", _template, _figures, _how)
