"""A run that ends before its stated number of steps, only because the length of its data is a placeholder."""

import math
from collections.abc import Iterator

from schedlab.frameworks.scripts.reading import Reading
from schedlab.pyreader.script import Observed
from schedlab.pyreader.trace import Stop, walk
from schedlab.pyreader.values import ONE, Known, Op, Value, provenance_of, whole_of
from schedlab.sources.settings import Setting


def _bounds(test: Value) -> Iterator[Known]:
    """The known values that a test compares something with."""
    if isinstance(test, Op):
        for part in test.args:
            if isinstance(part, Known) and test.name in ("<", "<=", "==", ">=", ">"):
                yield part
            yield from _bounds(part)


def reach_the_stop(reading: Reading, observed: Observed) -> None:
    """Says that the run falls short. If its epochs and its stop rest on one setting, the placeholder grows to fit."""
    loops = (*observed.slice.chain, *observed.slice.inner)
    if observed.is_stopped or not observed.slice.stops or not loops:
        return
    batches = provenance_of(loops[-1].count or ONE)
    guesses = [each for each in batches if isinstance(each, Setting) and each.kind == "placeholder"]
    lengths = [each for each in guesses if each.name.startswith("len(") and each.value.isdigit()]
    stops = (each for each, _ in walk(observed.slice.body) if isinstance(each, Stop))
    bounds = [(bound, stop.place) for stop in stops for test, _ in stop.path for bound in _bounds(test)]
    if len(lengths) != 1 or not bounds:
        return
    [length] = lengths
    bound, place = max(bounds, key=lambda each: whole_of(each[0]) or 0)
    wanted = whole_of(bound) or 0
    updates = observed.curves[0].length * math.prod(whole_of(loop.count) or 1 for loop in observed.slice.inner)
    if wanted <= updates or length in bound.provenance:
        return
    message = (
        f"The run ends after {updates:,} updates, before its stop at {wanted:,}. "
        f"That rests on the placeholder {length.name}, so give its real value."
    )
    reading.note("stop-not-reached", message, place)
    epochs = whole_of(loops[0].count)
    counted_from = provenance_of(loops[0].count or ONE)
    is_related = any(isinstance(each, Setting) for each in bound.provenance & counted_from)
    if epochs and is_related and length not in counted_from:
        each_update = max(round(int(length.value) * epochs / updates), 1)
        reading.reader.guess_better(length.name, math.ceil(wanted / epochs) * each_update)
