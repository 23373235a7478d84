"""Megatron's schedule, which is laid out in samples, as stages over iterations."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from schedlab.frameworks.flat.stages import formula, in_sequence
from schedlab.frameworks.megatron.batches import Batches
from schedlab.schedules import Stage
from schedlab.schedules.fitting.samples import neat
from schedlab.schedules.operators import Clamp
from schedlab.schedules.shapes import Constant, Cosine, InverseSqrt, Linear, OneMinusSqrt, Ramp

INVERSE_SQRT = "inverse-square-root"
STYLES = ("constant", "linear", "cosine", INVERSE_SQRT, "WSD")
LEFT = {
    "exponential": "(2 * 0.5 ** ({}) - 1)",
    "linear": "(1 - {})",
    "cosine": "(1 + cos(pi * {})) / 2",
    "minus_sqrt": "(1 - sqrt({}))",
}
"""For each way to fall, the share of the height that is left when a share of the time is over."""
_RAMPS: dict[str, type[Ramp]] = {"linear": Linear, "cosine": Cosine, "minus_sqrt": OneMinusSqrt}
_STRETCHES_IN_FORMULA = 90
Parts = Iterator[tuple[int, Stage]]


@dataclass(frozen=True)
class Span:
    """From one count of samples to another."""

    start: float
    end: float
    lag: int = 0
    """By how many iterations the count is behind. Megatron-DeepSpeed counts tokens only after the scheduler's step."""


@dataclass(frozen=True)
class Plan:
    """`first` and `floor` are factors on the peak."""

    batches: Batches
    first: float
    floor: float
    warm: Span
    fall: Span
    manner: str
    """`constant`, the inverse square root, or a key of `LEFT`."""

    def last_step(self, samples: float, lag: int) -> int:
        """The last one at which the count has not passed so many samples."""
        return self.batches.within(samples) + lag

    def stack(self, length: int) -> Stage:
        """Without the stages that would begin after the run."""
        top = self.last_step(self.warm.end, self.warm.lag) if self.warm.end else -1
        parts = [(0, Constant(value=neat(self.first))), *self._ramp(self.warm, "linear", self.first, 1, 0)]
        # A step that is exactly at the warm-up's end has the peak either way.
        is_sharp = self.batches.consumed(top - self.warm.lag) == self.warm.end
        is_joined = is_sharp and (self.manner == "constant" or self._has_not_fallen(top))
        after = max(top, 0) if is_joined else top + 1
        parts.append((after, Constant()))
        if self.manner == INVERSE_SQRT:
            parts += self._inverse_sqrt(after)
        elif self.manner != "constant":
            parts += self._ramp(self.fall, self.manner, 1, self.floor, after)
        return in_sequence((start, stage) for start, stage in parts if start < length)

    def _has_not_fallen(self, step: int) -> bool:
        return self.batches.consumed(step - self.fall.lag) <= self.fall.start

    def _ramp(self, span: Span, manner: str, start: float, end: float, earliest: int) -> Parts:
        """A named shape where the span is whole iterations of one size, and else formulas. It holds its end."""
        if span.end <= span.start:
            return
        batches = self.batches
        first = max(batches.reaching(span.start) + span.lag, earliest)
        last = self.last_step(span.end, span.lag)
        reached = [batches.consumed(step - span.lag) for step in (first, last)]
        is_even = batches.at(first - span.lag) == batches.at(last - span.lag - 1)
        if is_even and manner in _RAMPS and reached == [span.start, span.end]:
            yield first, _RAMPS[manner](start=neat(start), end=neat(end), length=last - first)
            return
        if is_even and manner == "linear" and first < last:
            ends = [neat(start + (end - start) * (each - span.start) / (span.end - span.start)) for each in reached]
            yield first, Linear(start=ends[0], end=ends[1], length=last - first)
        else:
            done = f"({{}} - {span.start!r}) / {span.end - span.start!r}"
            text = f"{neat(end)!r} + {neat(start - end)!r} * {LEFT[manner].format(f'min({done}, 1)')}"
            yield from self._formulas(text.format, first, last, span.lag)
        yield max(last + 1, first), Constant(value=neat(end))

    def _inverse_sqrt(self, first: int) -> Parts:
        span = self.fall
        last = self.last_step(span.end, span.lag)
        floor = neat(self.floor)
        if (
            len(self.batches.stretches) == 1
            and span.start > 0
            and self.batches.consumed(first - span.lag) == span.start
        ):
            fall = InverseSqrt(length=first - span.lag)
            yield first, Clamp(stage=fall, min=floor) if floor else fall
        else:
            text = f"max({floor!r}, sqrt({span.start or 1!r} / max({{}}, 1)))"
            yield from self._formulas(text.format, first, last, span.lag)
        yield max(last + 1, first), Constant(value=floor)

    def _formulas(self, of_samples: Callable[[str], str], first: int, last: int, lag: int) -> Parts:
        """The batch only grows, so the count of samples is the highest of some straight lines."""
        begun = self.batches.at(first - lag)
        stretches = [each for each in self.batches.stretches if each == begun or begun.start < each.start < last - lag]
        for index in range(0, len(stretches), _STRETCHES_IN_FORMULA):
            some = stretches[index : index + _STRETCHES_IN_FORMULA]
            start = max(some[0].start + lag, first)
            lines = [f"{b} * step + {consumed + (start - lag - begin) * b}" for begin, consumed, b in some]
            samples = lines[0] if len(lines) == 1 else f"max({', '.join(lines)})"
            yield start, formula(of_samples(samples.replace("+ -", "- ")))
