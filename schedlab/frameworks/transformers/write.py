"""A design as the Trainer's arguments, in a config or a launch script."""

from schedlab.core.diagnostics import info
from schedlab.design.model import Design
from schedlab.frameworks.export import Export, ExportOptions
from schedlab.frameworks.flat import write as nearest
from schedlab.frameworks.report import title_and_notes
from schedlab.frameworks.source import Source
from schedlab.frameworks.transformers.read import CONFIG, LAUNCH, dialect_of, settings_of
from schedlab.sources.yaml.emitter import dump_config


def write(design: Design, options: ExportOptions) -> Export:
    base = options.base(design, CONFIG, LAUNCH)
    new = dump_config({"learning_rate": 5e-5, "lr_scheduler_type": "linear", "max_steps": 1}, *title_and_notes(design))
    export = nearest.export(
        design,
        options,
        settings_of,
        base or Source("training_args.yaml", new),
        base is None,
        lambda stated, settings: dialect_of(settings).figures(stated),
        lambda wanted, settings: dialect_of(settings).candidates(wanted),
        lambda settings: str(settings.peek((own := dialect_of(settings)).kind_key) or own.usual_kind),
    )
    usage = "Give these to TrainingArguments, or put them into your TRL or LLaMA-Factory config."
    return export if base else export.noting(info("usage", usage))
