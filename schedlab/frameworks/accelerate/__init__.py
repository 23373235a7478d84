"""Accelerate: accumulation and processes, as a part of a PyTorch script."""

import re

from schedlab.frameworks.accelerate import rules, stubs
from schedlab.frameworks.adapter import Framework
from schedlab.frameworks.scripts.reading import Reading
from schedlab.frameworks.torch.extension import Drawn, Extension, stub
from schedlab.pyreader.values import Box, Instance, provenance_of, whole_of


def _finish(reading: Reading, optimizer: Instance, drawn: Drawn) -> None:
    for event, _ in reading.of_kind(stubs.SchedulerPrepared):
        accelerator = event.accelerator
        scheduler = event.subject
        if (
            isinstance(accelerator, Box)
            and isinstance(scheduler, Box)
            and scheduler.slots.get("optimizer") is optimizer
        ):
            reading.provenance |= provenance_of(event.steps_per_call) | provenance_of(event.accumulation)
            drawn.run["devices"] = whole_of(accelerator.slots["num_processes"]) or 1
            rules.check(reading, drawn, event)


EXTENSION = Extension(
    packages=("accelerate",),
    signs=re.compile(r"\bAccelerator\b"),
    stubs=(stub(__package__, "accelerator", r"accelerate(\.\w+)*"),),
    natives=stubs.NATIVES,
    without_effect=frozenset(name for name in stubs.NATIVES if name.startswith("reader.accelerate.")),
    usual_names={"Accelerator": "accelerate.Accelerator"},
    finish=_finish,
)
FRAMEWORK = Framework("Accelerate", rules=(rules.WRONG_LENGTHS,))
