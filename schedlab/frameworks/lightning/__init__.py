"""Lightning: modules and the Trainer, as a part of a PyTorch script."""

import re

from schedlab.core.diagnostics import Diagnostic
from schedlab.frameworks.adapter import Framework
from schedlab.frameworks.export import by_hand
from schedlab.frameworks.lightning import rules, stubs
from schedlab.frameworks.scripts.reading import Reading
from schedlab.frameworks.torch.events import OptimizerBuilt
from schedlab.frameworks.torch.extension import Drawn, Extension, stub
from schedlab.pyreader.provenance import has_placeholder
from schedlab.pyreader.values import Box, Instance, provenance_of, whole_of


def _finish(reading: Reading, optimizer: Instance, drawn: Drawn) -> None:
    for unready, _ in reading.of_kind(stubs.LengthUnready)[:1]:
        rules.check_length(reading, unready.place)
    for run, _ in reading.of_kind(stubs.LightningFits)[:1]:
        updates, accumulation, devices = (
            whole_of(each) or 1 for each in (run.updates_per_epoch, run.accumulation, run.devices)
        )
        drawn.run |= {"accumulation": accumulation, "devices": devices}
        if not has_placeholder(provenance := provenance_of(run.updates_per_epoch)) or provenance <= reading.provenance:
            drawn.run["updates_per_epoch"] = updates
        for event, _ in reading.of_kind(stubs.SchedulerConfigured, stubs.SchedulerMisnamed):
            if isinstance(event.subject, Box) and event.subject.slots.get("optimizer") is optimizer:
                if isinstance(event, stubs.SchedulerMisnamed):
                    rules.check_name(reading, event)
                elif isinstance(event, stubs.SchedulerConfigured):
                    rules.check(reading, optimizer, drawn, event, updates)


def _advice(reading: Reading) -> list[Diagnostic]:
    if not reading.of_kind(stubs.LightningFits):
        return []
    place = reading.where(reading.of_kind(OptimizerBuilt)[0][0].place)
    return [
        by_hand("Give the optimizer lr=BASE_LR, and remove its schedulers.", place),
        by_hand(
            'Return {"optimizer": optimizer, "lr_scheduler": {"scheduler": make_scheduler(optimizer), "interval": '
            '"step"}}. If the module counts epochs, the interval is "epoch".'
        ),
    ]


EXTENSION = Extension(
    packages=("lightning", "pytorch_lightning", "lightning_fabric"),
    signs=re.compile(r"\bconfigure_optimizers\b|\bLightning(Module|CLI)\b"),
    stubs=(
        stub(__package__, "trainer", r"(pytorch_)?lightning(\.pytorch)?(\.trainer){0,2}|lightning([._]fabric){1,2}"),
        stub(__package__, "cli", r"(pytorch_)?lightning(\.pytorch)?(\.utilities)?\.cli"),
    ),
    natives=stubs.NATIVES,
    usual_names={"L": "lightning", "pl": "lightning"},
    hands_over=re.compile(r"^ +def configure_optimizers\b(?s:.{0,4000}?)[sS]chedul", re.MULTILINE),
    unseen_call=stubs.unseen_call,
    entered=stubs.entered,
    finish=_finish,
    advice=_advice,
)
FRAMEWORK = Framework("Lightning", rules=(rules.WRONG_INTERVAL, rules.MISPLACED_KEY, rules.LENGTH_UNREADY))
