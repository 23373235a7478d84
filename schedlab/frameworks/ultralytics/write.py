"""The settings that Ultralytics proposes for a design, in a config, a command or a script."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import product

from schedlab.core.diagnostics import info, warning
from schedlab.design.model import Design
from schedlab.frameworks.export import LEFT_OUT, Export, ExportOptions
from schedlab.frameworks.flat.landmarks import DIGITS, landmarks_of, nearest_of
from schedlab.frameworks.flat.settings import Settings
from schedlab.frameworks.flat.write import Values, Writer
from schedlab.frameworks.report import Report
from schedlab.frameworks.scripts.drawing import draw_script
from schedlab.frameworks.scripts.write import FLAGS, own_script, with_other_values
from schedlab.frameworks.ultralytics import read, scripts
from schedlab.frameworks.ultralytics.settings import IMAGES, Arguments, draw
from schedlab.frameworks.write_back.draft import Draft
from schedlab.frameworks.write_back.engine import Drawing, WriteBack
from schedlab.schedules import Run, Schedule
from schedlab.schedules.fitting.line import tidy
from schedlab.schedules.outline import turns
from schedlab.schedules.shapes import Linear


def _epochs_for(steps: int, batches: int) -> float:
    """The shortest number of epochs that Ultralytics rounds to so many batches."""
    near = (round(steps / batches, digits or None) for digits in range(10))
    return next((each for each in near if round(each * batches) == steps), steps / batches)


def _rates(arguments: Arguments, peak: float) -> Values:
    """`auto` ignores `lr0`, so another rate needs the optimizer by its name. The biases then still start at 0."""
    if peak == tidy(arguments.peak(), DIGITS):
        return {}
    return {"lr0": peak} | ({"optimizer": arguments.chosen()} if arguments.optimizer() == "auto" else {})


def _data_for(length: int, arguments: Arguments) -> Values:
    """A design that says nothing of its data is cut into about 100 epochs."""
    size = arguments.own.assumed.get(IMAGES)
    if length % arguments.batches() == 0 or size is None or size.kind != "placeholder":
        return {}
    epochs = min((each for each in range(1, 1000) if length % each == 0), key=lambda each: abs(each - 100))
    return {IMAGES: length // epochs * arguments.batch}


def _guesses(wanted: Schedule, own: Settings) -> Iterator[Values]:
    arguments = Arguments(own)
    data = _data_for(wanted.length, arguments)
    arguments = Arguments(own.overridden(data))
    batches = arguments.batches()
    marks = landmarks_of(wanted)
    rises = [turn.stage for turn in turns(wanted.live, wanted.context()) if isinstance(turn.stage, Linear)]
    tops = [rise.span(wanted.context()) + more for rise in rises[:1] if rise.start < rise.end for more in (0, 1)]
    warmups = [{}, *({"warmup_epochs": _epochs_for(top, batches)} for top in [*tops, marks.top])]
    epochs = {"epochs": max(round(wanted.length / batches), 1)}
    for peak, floor, warmup, is_cosine in product(marks.peaks, marks.floors, warmups, (False, True)):
        final = {"lrf": tidy(floor / peak, DIGITS - 1)} if peak else {}
        yield {**data, **epochs, **_rates(arguments, peak), **final, **warmup, "cos_lr": is_cosine}


def _propose(wanted: Schedule, own: Settings) -> list[Values]:
    return nearest_of(_guesses(wanted, own), wanted, own, draw)


def _biases(values: Values, own: Settings) -> Values:
    """With `auto` the biases start at 0, and they go on doing so under the optimizer's name."""
    return {"warmup_bias_lr": 0} if "optimizer" in values else {}


def _figures(stated: Mapping[str, int], run: Run, own: Settings) -> Values:
    batch = (run.batch_size or 0) * run.devices
    values = {"batch": batch} if batch and stated.keys() & {"batch_size", "devices"} else {}
    if "dataset_size" in stated:
        return values | {IMAGES: stated["dataset_size"]}
    if "updates_per_epoch" in stated and run.dataset_size is None:
        return values | {IMAGES: stated["updates_per_epoch"] * (batch or Arguments(own).batch)}
    return values


_WRITER = Writer(
    read.TRAINER,
    _propose,
    "args.yaml",
    template=lambda schedule: {"epochs": 100, "optimizer": "AdamW", "lr0": 0.001, "lrf": 0.01, "warmup_bias_lr": 0},
    fixed=_figures,
    how=lambda own: "a cosine by epochs" if own.is_on("cos_lr") else "a line by epochs",
    tied=_biases,
)


def _into_script(design: Design, options: ExportOptions, draft: Draft) -> Export | None:
    """The edit goes into the first call of `train`. None if no values give the curve."""
    name = design.schedule_name()

    def draw_first(draft: Draft) -> Drawing:
        drawing = draw_script(scripts.design_and_reading, draft)
        return replace(drawing, schedules={name: drawing.schedules[name]})

    before, reading = scripts.design_and_reading(draft.source, draft.options)
    first = scripts.runs_in(reading)[0]
    report = Report(design, options)
    wanted = report.take(name)
    figures = _figures(report.stated_figures(first.run, is_origin=True), design.run, first.settings)
    guesses = _propose(wanted, first.settings.overridden(figures))
    fixed = {**figures, **_biases(guesses[0] if guesses else {}, first.settings)}
    write_back = WriteBack(draft.overridden(scripts.named_values(first.event, fixed)), draw_first, {name: wanted})
    export = with_other_values(
        design, options, write_back, [scripts.named_values(first.event, each) for each in guesses]
    )
    for other, schedule in design.schedules.items():
        if export and other != name and schedule != before.schedules.get(other):
            export = export.noting(warning(LEFT_OUT, f"The edit of {other}: only that of {name} goes back."))
    return export


def write(design: Design, options: ExportOptions) -> Export:
    into = options.into
    is_script = into is not None and not read.has_command(into) and scripts.detect(into)
    if is_script or options.flag(FLAGS.name):
        draft = own_script(design, options, scripts.FORMAT)
        assert draft is not None
        why = info("as-config", "No values give this design exactly. The nearest come as a config, for train(cfg=…).")
        return _into_script(design, options, draft) or _WRITER.write(design, replace(options, into=None)).noting(why)
    is_notebook = into is not None and read.has_command(into)
    return (replace(_WRITER, trainer=read.IN_NOTEBOOK) if is_notebook else _WRITER).write(design, options)
