"""How many samples Megatron has consumed after each iteration. Its scheduler counts those, and not iterations."""

import math
import re
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from schedlab.core import limits
from schedlab.core.errors import InputError, quoted
from schedlab.frameworks.flat.accounting import UNFOLLOWED
from schedlab.frameworks.flat.settings import Settings
from schedlab.frameworks.source import TrainerStops

GLOBAL = "global_batch_size"
RAMP = "rampup_batch_size"
STEPS = "step_batch_size_schedule"
_SPLITS = ("tensor_model_parallel_size", "pipeline_model_parallel_size", "context_parallel_size")
_ENTRY = re.compile(r"(\d{1,15}(?:\.\d*)?(?:E\d\d?)?)([KMBT]?):(\d{1,9}(?:\.\d*)?)([KM]?)")
_MULTIPLES = {"": 1, "K": 10**3, "M": 10**6, "B": 10**9, "T": 10**12}


class Stretch(NamedTuple):
    """Iterations with one batch size, from `start` on."""

    start: int
    consumed: int
    batch: int


@dataclass(frozen=True)
class Batches:
    stretches: tuple[Stretch, ...]
    """The batch only grows from one to the next."""
    full: int
    """What Megatron multiplies a count of iterations by."""

    def at(self, iteration: int) -> Stretch:
        return self.stretches[max(bisect_right(self.stretches, iteration, key=lambda each: each.start) - 1, 0)]

    def consumed(self, iterations: int) -> int:
        own = self.at(iterations)
        return own.consumed + (max(iterations, 0) - own.start) * own.batch

    def within(self, samples: float) -> int:
        """The most iterations that consume no more than so many samples."""
        own = self.stretches[max(bisect_right(self.stretches, samples, key=lambda each: each.consumed) - 1, 0)]
        return own.start + int((samples - own.consumed) // own.batch)

    def reaching(self, samples: float) -> int:
        """The fewest iterations that consume so many samples."""
        return self.within(math.ceil(samples) - 1) + 1


def batches_of(own: Settings) -> Batches:
    if own.get(STEPS) is not None:
        if own.peek("train_iters"):
            own.finding(UNFOLLOWED, STEPS, "With --train-iters, the lengths are drawn in batches of the last size.")
        return _in_steps(own)
    if own.get(GLOBAL) is None:
        shared = math.prod(own.count(name, 1) for name in _SPLITS)
        full = own.count("micro_batch_size", 1) * max(own.processes() // shared, 1)
        own.note("batch-derived", f"With no --global-batch-size, each iteration takes {full:,} samples.")
    elif own.peek(GLOBAL) == 0:
        raise TrainerStops(own.place(GLOBAL), "With a batch of 0, Megatron stops with an error.", "Raise it.")
    else:
        full = own.count(GLOBAL, 1)
        own.asked.add("ds_sequence_parallel_size")
    if own.get(RAMP) is not None and own.peek("train_iters"):
        own.finding(UNFOLLOWED, RAMP, "With --train-iters, Megatron-LM ignores this, or up to release 0.16 refuses it.")
    elif own.get(RAMP) is not None:
        return _ramped(own, full)
    return Batches((Stretch(0, 0, full),), full)


def _grown(batch_at: Callable[[int], int], changes: list[int], full: int) -> Batches:
    """`changes` has every count of samples from which the batch may be another."""
    stretches = [Stretch(0, 0, batch_at(0))]
    for samples in changes:
        last = stretches[-1]
        iterations = max(-((last.consumed - samples) // last.batch), 0)
        consumed = last.consumed + iterations * last.batch
        if batch_at(consumed) != last.batch:
            stretches.append(Stretch(last.start + iterations, consumed, batch_at(consumed)))
    return Batches(tuple(stretches), full)


def _ramped(own: Settings, full: int) -> Batches:
    stated = own.get(RAMP)
    stated = stated.split() if isinstance(stated, str) else stated
    if not isinstance(stated, list) or len(stated) != 3:
        hint = "Write the first batch size, its increment and the samples of the ramp-up."
        raise TrainerStops(own.place(RAMP), "This takes three numbers.", hint)
    first, increment, samples = (int(own.to_number(RAMP, each, 1)) for each in stated)
    count, rest = divmod(full - first, increment)
    if rest or not 0 < count <= limits.BATCH_SIZES:
        what = f"Up to {limits.BATCH_SIZES:,} increments of {increment:,} do not lead from {first:,} to {full:,}."
        raise InputError(own.place(RAMP), what, "Correct the ramp-up or the global batch size.")
    own.note("batch-ramp-up", "The newest Megatron-LM ignores --rampup-batch-size. It is drawn as up to release 0.16.")
    each = samples / count

    def batch_at(consumed: int) -> int:
        return full if consumed > samples else first + int(consumed / each) * increment

    # Rounding decides on which side of a whole number a change falls.
    changes = {math.ceil(each * number) + near for number in range(1, count + 1) for near in (-1, 0, 1)}
    return _grown(batch_at, sorted(changes), full)


def _in_steps(own: Settings) -> Batches:
    """The thresholds count tokens."""
    text = str(own.get(STEPS))
    entries = [_ENTRY.fullmatch(each) for each in text.upper().replace(",", " ").split()]
    tokens = own.count("seq_length", 2048, is_placeholder=True)
    sizes = sorted((_amount(each[1], each[2]) // tokens, _amount(each[3], each[4])) for each in entries if each)
    batches = [batch for _, batch in sizes]
    is_sound = sizes and all(entries) and sizes[0][0] == 0 and len(sizes) <= limits.BATCH_SIZES
    if not is_sound or batches != sorted(batches) or batches[0] < 1:
        what = f"{quoted(text)} is no list of growing batch sizes that starts at 0 tokens."
        raise InputError(own.place(STEPS), what, 'Write one such as "0:768 250B:1536".')
    thresholds = [threshold for threshold, _ in sizes]
    return _grown(lambda consumed: batches[bisect_right(thresholds, consumed) - 1], thresholds, batches[-1])


def _amount(number: str, multiple: str) -> int:
    return int(float(number) * _MULTIPLES[multiple])
