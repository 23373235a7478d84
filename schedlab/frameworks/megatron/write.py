"""The flags that Megatron-LM proposes for a design."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import product

from schedlab.frameworks.flat.landmarks import Landmarks, landmarks_of, nearest_of
from schedlab.frameworks.flat.settings import Settings
from schedlab.frameworks.flat.write import Values, Writer
from schedlab.frameworks.megatron.batches import GLOBAL
from schedlab.frameworks.megatron.read import TRAINER
from schedlab.frameworks.megatron.settings import FRACTION, Flags, draw
from schedlab.frameworks.megatron.stages import LEFT, STYLES
from schedlab.schedules import Run, Schedule
from schedlab.schedules.fitting.line import tidy

_NEW = """python pretrain_gpt.py \\
    --global-batch-size 256 \\
    --train-iters 1 \\
    --lr 1e-4 \\
    --lr-decay-style linear \\
    "$@"
"""


def _stated(flags: Flags, stem: str, step: int, lag: int = 0) -> Values:
    """A length that ends at this step, in the unit that the script has for it."""
    own = flags.own
    if own.peek(f"{stem}_tokens") is not None:
        return {f"{stem}_tokens": flags.batches.consumed(step - lag) * own.count("seq_length", 2048)}
    return {f"{stem}_{flags.unit}": round(flags.batches.consumed(step) / flags.scale)}


def _lengths(flags: Flags, length: int) -> Values:
    if flags.length() == length:
        return {}
    whole = length if flags.unit == "iters" else flags.batches.consumed(length)
    return {**_stated(flags, "train", length), f"train_{flags.unit}": whole}


def _warmups(flags: Flags, marks: Landmarks, decay: float) -> Iterator[Values]:
    """A fraction stays a fraction. `decay` is what that is of, in samples."""
    yield {}
    if flags.own.peek(FRACTION) is None:
        yield _stated(flags, "lr_warmup", marks.top, lag=1)
    else:
        yield {FRACTION: tidy(flags.batches.consumed(marks.top) / decay, 12)}


def _styles(flags: Flags, marks: Landmarks, end: int) -> Iterator[Values]:
    """The script's own comes first."""
    yield {}
    yield from ({"lr_decay_style": style} for style in STYLES if style != "WSD")
    falling = flags.batches.consumed(end) - flags.batches.consumed(marks.held)
    wsd = {"lr_decay_style": "WSD", f"lr_wsd_decay_{flags.unit}": round(falling / flags.scale)}
    yield from ({**wsd, "lr_wsd_decay_style": manner} for manner in LEFT)


def _guesses(wanted: Schedule, own: Settings) -> Iterator[Values]:
    flags = Flags(own)
    marks = landmarks_of(wanted)
    lengths = _lengths(flags, wanted.length)
    times = wanted.base / own.number("lr", 1)
    scaled = {name: tidy(times * (own.optional(name) or 0), 11) for name in ("lr", "min_lr", "lr_warmup_init")}
    yield {**lengths, **scaled}
    for peak, floor, end in product(marks.peaks, marks.floors, [None, *marks.ends]):
        rates = {"lr": peak, "min_lr": min(floor, peak), "lr_warmup_init": min(marks.first, peak) if marks.top else 0}
        decay = _stated(flags, "lr_decay", end, lag=1) if end else {}
        samples = flags.batches.consumed(end) if end else flags.samples("lr_decay") or flags.total
        for warmup, style in product(_warmups(flags, marks, samples), _styles(flags, marks, end or wanted.length)):
            yield {**decay, **lengths, **rates, **warmup, **style}


def _propose(wanted: Schedule, own: Settings) -> Iterable[Values]:
    return nearest_of(_guesses(wanted, own), wanted, own, draw)


def _figures(stated: Mapping[str, int], run: Run, own: Settings) -> Values:
    if not stated.keys() & {"batch_size", "accumulation", "devices"} or run.batch_size is None:
        return {}
    return {GLOBAL: run.batch_size * run.accumulation * run.devices}


WRITER = Writer(
    TRAINER,
    _propose,
    "pretrain.sh",
    template=lambda schedule: _NEW,
    fixed=_figures,
    how=lambda own: f"the {own.peek('lr_decay_style') or 'linear'} style",
)
