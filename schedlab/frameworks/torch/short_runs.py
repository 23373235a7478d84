"""A run that ends before its stated number of steps, only because the length of its data is a placeholder."""

import math
from collections.abc import Iterator

from schedlab.frameworks.scripts.reading import Reading
from schedlab.pyreader.provenance import has_placeholder
from schedlab.pyreader.script import Observed
from schedlab.pyreader.trace import Stop, walk
from schedlab.pyreader.values import ONE, Known, Op, Value, provenance_of, whole_of
from schedlab.sources.settings import Setting


def _bounds(test: Value) -> Iterator[Known]:
    """The stated counts that a test compares something with."""
    for part in test.args if isinstance(test, Op) else ():
        if not isinstance(part, Known):
            yield from _bounds(part)
        elif (
            isinstance(test, Op) and test.name in ("<", "<=", "==", ">=", ">") and not has_placeholder(part.provenance)
        ):
            yield part


def reach_the_stop(reading: Reading, observed: Observed) -> None:
    """Says that the run falls short. If its epochs were counted so as to reach the stop, the placeholder grows."""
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
    if wanted <= updates:
        return
    message = (
        f"The run ends after {updates:,} updates, before its stop at {wanted:,}. "
        f"That rests on the placeholder {length.name}, so give its real value."
    )
    reading.note("stop-not-reached", message, place)
    epochs = whole_of(loops[0].count)
    counted_from = provenance_of(loops[0].count or ONE)
    if epochs and bound.provenance and bound.provenance <= counted_from and length not in counted_from:
        each_update = max(round(int(length.value) * epochs / updates), 1)
        reading.reader.guess_better(length.name, math.ceil(wanted / epochs) * each_update)
