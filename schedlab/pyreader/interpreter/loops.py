"""How a loop is read: round by round, as one summary, or in pieces."""

from collections.abc import Callable
from contextlib import suppress

from schedlab.pyreader.interpreter import peeling
from schedlab.pyreader.interpreter.machine import Machine
from schedlab.pyreader.interpreter.probing import Undecided
from schedlab.pyreader.interpreter.summary import Body, Summary, is_batch, is_row
from schedlab.pyreader.packages import SHORT
from schedlab.pyreader.provenance import has_placeholder
from schedlab.pyreader.values import (
    ZERO,
    Known,
    Unknown,
    Value,
    is_numeric,
    provenance_of,
    whole_of,
)

_UNROLLED_WORK = 6000
"""What a loop that only sets things up may cost, if it is read round by round. A quarter of it inside another."""


def repeat(
    machine: Machine,
    count: Value | None,
    title: str,
    body: Body,
    unroll: Callable[[], bool] | None = None,
    in_pieces: Body | None = None,
) -> None:
    """Read a loop of `count` rounds.

    For a `while` loop, `unroll` tries it round by round and says if that reached its end, and `in_pieces` is a body
    whose test also ends the pieces that come after it.
    """
    rounds = whole_of(count)
    if rounds is not None and rounds <= 0:
        return None
    summary, work, events, asides = (
        Summary(machine, count, title, body),
        machine.work,
        machine.run_events,
        machine.asides,
    )
    draft = summary.read(is_draft=True)
    cost, room = machine.work - work, _UNROLLED_WORK // (4 if machine.passes else 1)
    is_counted = rounds is not None and count is not None and not has_placeholder(provenance_of(count))
    is_quiet = machine.run_events == events and (machine.asides == asides or (rounds or 99) <= SHORT)
    useful = machine.asides != asides or any(
        value is not draft.index and not isinstance(value, Unknown)
        for writes in draft.written.values()
        for value, _ in writes
    )

    def one_by_one() -> None:
        machine.roll_back(summary.start)
        for number in range(rounds or 0):
            body(Known(number, provenance_of(count or ZERO)))

    if is_quiet and is_counted and rounds:
        fills = [fill for fill in draft.fills if not isinstance(fill.value, Unknown) and not is_batch(fill.value)]
        if (useful or fills) and rounds * cost <= room and not (fills and rounds > SHORT):
            return one_by_one()
    elif is_quiet and unroll is not None:
        summary.learn(draft)
        if unroll():
            return None
        machine.roll_back(summary.start)
        draft = summary.read(is_draft=True)
    if any(each.is_draft for each in machine.passes):
        return None
    last = summary.settle(draft)
    splits = peeling.splits(last, rounds) if last.lost and rounds and not machine.passes else None
    is_told = splits and len(splits) < min(rounds or 0, peeling.MOST_SPLITS)
    if last.lost_within and not is_told and not machine.passes and (counted := body if rounds else in_pieces):
        with suppress(Undecided):
            return peeling.Pieces(summary, counted).up_to_each_replacement(last)
        machine.roll_back(summary.start)
        last = summary.read(is_draft=False)
    if splits and rounds:
        return peeling.Pieces(summary, body).around(splits, rounds, last)
    is_followed = summary.finish(last)
    fills_numbers = any(is_numeric(fill.value) or is_row(fill.value, 2) for fill in last.fills)
    if not is_followed and fills_numbers and is_quiet and is_counted and (rounds or 0) * cost <= 10 * room:
        one_by_one()
    return None
