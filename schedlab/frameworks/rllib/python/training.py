"""How long the loops around `train()` make a run."""

import ast
from functools import lru_cache

from schedlab.frameworks.rllib import stops
from schedlab.frameworks.rllib.python.building import untold
from schedlab.frameworks.rllib.python.events import Trained
from schedlab.frameworks.rllib.python.values import Algorithm, Config
from schedlab.frameworks.scripts.reading import Reading
from schedlab.frameworks.source import NeedsValues
from schedlab.pyreader.errors import Refusal
from schedlab.pyreader.packages import Call
from schedlab.pyreader.provenance import has_placeholder
from schedlab.pyreader.syntax import facts, parse_pasted
from schedlab.pyreader.terms import unknown_from
from schedlab.pyreader.trace import Chain, Loop, Probes, probes
from schedlab.pyreader.values import NONE, ONE, Frame, Known, Value
from schedlab.sources.spans import Place


def train(algorithm: Algorithm, call: Call) -> Value:
    reader = call.reader
    limits = [limit for loop in reader.open_loops() if (limit := _limit(call, loop))]
    for key, value, place in limits:
        algorithm.config.stop[key] = (value, place)
    # With a limit, the rounds of the loop are not known, and need not be.
    reader.emit(Trained(NONE if limits else algorithm.config))
    return untold(reader)


@lru_cache(maxsize=8)
def _while_loops(text: str) -> dict[int, ast.While]:
    return {node.lineno: node for node in ast.walk(parse_pasted(text, "")) if isinstance(node, ast.While)}


def _limit(call: Call, loop: Loop) -> tuple[str, Value, Place] | None:
    """Of a `while steps < limit`: the result's key that counts the steps, and the limit."""
    reader = call.reader
    place = loop.place
    node = _while_loops(reader.source_of(place.file)).get(place.line) if loop.count is None else None
    match node:
        case ast.While(ast.Compare(counter, [ast.Lt() | ast.LtE()], [limit])) if "train" not in facts(limit).calls:
            if (key := _counted(counter, node)) and (frame := _frame_of(call, loop, node)):
                return key, reader.evaluate(limit, frame), place
    return None


def _frame_of(call: Call, loop: Loop, node: ast.While) -> Frame | None:
    """That in which the loop runs. Where a helper trains, it is the last that was given the loop's counter."""
    reader = call.reader
    if reader.place.file == loop.place.file and node.lineno <= reader.place.line <= (node.end_lineno or 0):
        return call.frame
    return reader.frame_that_set(facts(node.test).words.split(), loop)


def _counted(counter: ast.expr, loop: ast.While) -> str | None:
    """The key of a result that a loop's counter is taken from. Of several, the one that both stacks report."""
    sources = [counter]
    for part in ast.walk(loop):
        if isinstance(part, ast.Assign) and ast.unparse(part.targets[0]) == ast.unparse(counter):
            sources.append(part.value)
    words = {
        part.value if isinstance(part, ast.Constant) else part.id.lower()
        for source in sources
        for part in ast.walk(source)
        if isinstance(part, ast.Constant | ast.Name)
    }
    # A plain name is the script's own counter, whatever it is called.
    is_own = isinstance(counter, ast.Name) and len(sources) == 1
    return None if is_own else next((key for key in (*stops.STEPS, stops.ITERATIONS) if key in words), None)


def iterations(reading: Reading, config: Config, home: Chain) -> tuple[Value, Place] | None:
    """How often `train()` is called, and where, if that is in a loop. Each round of `home` starts another run."""
    calls = probes(reading.of_kind(Trained, subjects=[config]), lambda _: [ONE])
    loops = [loop for _, chain in calls for loop in chain if loop not in home]
    return (_count(reading, calls, home), loops[0].place) if loops else None


def _count(reading: Reading, calls: Probes, home: Chain) -> Value:
    reader = reading.reader
    try:
        observed = reading.observe(calls, home, lifted=0)
    except NeedsValues as error:
        return unknown_from([reader.missing(name) for name in error.names])
    except Refusal:
        return untold(reader)
    if observed.slice.early_stops or has_placeholder(observed.slice.provenance):
        return untold(reader)
    return Known(observed.curves[0].length, observed.slice.provenance)
