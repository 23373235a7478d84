"""DeepSpeed in a script: what its stub cannot say, and its scheduler's stages and findings."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic import ValidationError

from schedlab.core.errors import InputError
from schedlab.design.model import Design
from schedlab.frameworks.deepspeed import rules, stages
from schedlab.frameworks.deepspeed.stages import PARAMETERS, Plan
from schedlab.frameworks.deepspeed.write import guesses
from schedlab.frameworks.flat.versions import version_in_script
from schedlab.frameworks.scripts.reading import Reading
from schedlab.frameworks.torch.extension import Drawn, Extension, stub
from schedlab.frameworks.write_back.distance import distance
from schedlab.pyreader.inputs import Data
from schedlab.pyreader.packages import Call, emitters
from schedlab.pyreader.trace import Event
from schedlab.pyreader.values import NONE, Dict, Instance, Known, NotData, Value, provenance_of, text_of, to_data
from schedlab.schedules import Schedule
from schedlab.sources.pins import version_of
from schedlab.sources.settings import Setting


@dataclass(eq=False)
class SchedulerOfDeepSpeed(Event):
    """One of DeepSpeed's schedulers is built on the optimizer."""

    scheduler: Value


def _is_older_than(call: Call) -> Value:
    version, provenance = version_in_script(call.reader, "deepspeed", stages.NEWEST, parts=3)
    return Known(version < (version_of(text_of(call.get(0)), 3) or ()), provenance)


def _stated(scheduler: Value) -> dict[str, Value]:
    parameters = getattr(scheduler, "slots", {}).get("_parameters")
    return {str(key): value for key, value in parameters.slots.items()} if isinstance(parameters, Dict) else {}


def _plan(reading: Reading, scheduler: Value, length: int) -> Plan | None:
    """None for a subclass, and where a parameter is not known."""
    kind = scheduler.cls.name if isinstance(scheduler, Instance) and scheduler.cls else ""
    with suppress(NotData, KeyError):
        stated = {key: to_data(value) for key, value in _stated(scheduler).items()}
        parameters = PARAMETERS[kind] | {key: value for key, value in stated.items() if value is not None}
        rate: Any = to_data(getattr(scheduler, "slots", {})["base_lrs"].slots.get(0, NONE))
        version = version_in_script(reading.reader, "deepspeed", stages.NEWEST, parts=3)[0]
        if not any(isinstance(value, list) for value in parameters.values()):
            return Plan(kind, parameters, lambda: float(rate), version, length)
    return None


def _as_planned(plan: Plan, schedule: Schedule) -> Schedule | None:
    with suppress(InputError, ValidationError, TypeError, ZeroDivisionError):
        groups = schedule.groups and tuple(plan.peak * each / schedule.base for each in schedule.groups)
        return schedule.replace(base=plan.peak, stack=plan.stack(), groups=groups)
    return None


def _finish(reading: Reading, optimizer: Instance, drawn: Drawn) -> None:
    schedule = drawn.schedules[""]
    for built, _ in reading.of_kind(SchedulerOfDeepSpeed, subjects=[optimizer])[:1]:
        plan = _plan(reading, built.scheduler, schedule.length)
        named = plan and _as_planned(plan, schedule)
        if plan is None or named is None:
            continue
        if not distance(schedule, named):
            drawn.schedules[""] = named
        stated = {key: to_data(value) for key, value in _stated(built.scheduler).items()}
        for fault in rules.faults(plan, stated, plan.optimizer_rate()):
            reading.finding(fault.rule, built.place, fault.message)


def _proposals(design: Design, reading: Reading) -> Iterator[Mapping[str, Data]]:
    """The parameters of the script's own scheduler that give the curve, under the settings that they come from."""
    wanted = design.schedules[design.schedule_name()]
    for built, _ in reading.of_kind(SchedulerOfDeepSpeed)[:1] if not wanted.failure() else ():
        plan = _plan(reading, built.scheduler, wanted.length)
        for kind, peak, parameters in guesses(wanted, plan.kind) if plan else ():
            if plan is None or kind != plan.kind:
                break
            other = plan._replace(parameters={**plan.parameters, **parameters}, optimizer_rate=partial(float, peak))
            if (named := _as_planned(other, wanted)) and not distance(wanted, named):
                yield _by_setting(_stated(built.scheduler), parameters)
                return


def _by_setting(stated: Mapping[str, Value], parameters: Mapping[str, Any]) -> dict[str, Data]:
    found = {}
    for key, value in parameters.items():
        own = [part for part in provenance_of(stated[key]) if isinstance(part, Setting)]
        if len(own) == 1 and value != getattr(stated[key], "value", None):
            found[own[0].name] = value
    return found


EXTENSION = Extension(
    packages=("deepspeed",),
    signs=re.compile(r"\bdeepspeed\.initialize\b|\bWarmup(Decay|Cosine)?LR\b"),
    stubs=(stub(__package__, "engine", r"deepspeed(\.\w+)*"),),
    natives={
        **emitters(SchedulerOfDeepSpeed),
        "reader.deepspeed.has_file": lambda call: Known(call.reader.has_file(text_of(call.get(0)) or "")),
        "reader.deepspeed.launched_deepspeed": lambda call: Known(call.reader.launch().deepspeed_config),
        "reader.deepspeed.is_older_than": _is_older_than,
    },
    usual_names={"deepspeed": "deepspeed"},
    finish=_finish,
    proposals=_proposals,
)
