"""A design as the Trainer's arguments, in a config or a launch script."""

from schedlab.core.diagnostics import info
from schedlab.design.model import Design
from schedlab.frameworks.export import Export, ExportOptions
from schedlab.frameworks.flat.settings import Settings
from schedlab.frameworks.flat.write import Writer
from schedlab.frameworks.transformers import with_deepspeed
from schedlab.frameworks.transformers.read import TRAINER, dialect_of


def _scheduler_that_runs(settings: Settings) -> str:
    if with_deepspeed.has_scheduler(settings):
        return f"DeepSpeed's {settings.peek(f'{with_deepspeed.NAME}.scheduler.type')}"
    return dialect_of(settings).kind


_WRITER = Writer(
    TRAINER,
    propose=lambda wanted, settings: dialect_of(settings).propose(wanted),
    new_file="training_args.yaml",
    template=lambda schedule: {"learning_rate": 5e-5, "lr_scheduler_type": "linear", "max_steps": 1},
    fixed=lambda stated, run, settings: dialect_of(settings).figures(stated),
    how=_scheduler_that_runs,
)


def write(design: Design, options: ExportOptions) -> Export:
    export = _WRITER.write(design, options)
    usage = "Give these to TrainingArguments, or put them into your TRL or LLaMA-Factory config."
    return export if export.is_edit else export.noting(info("usage", usage))
