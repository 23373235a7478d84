"""A prepared scheduler whose lengths count other steps than it gets, and the edit that makes them count those."""

import ast
import re
from collections.abc import Callable

from schedlab.core.diagnostics import Rule
from schedlab.core.numerals import percent, show
from schedlab.frameworks.accelerate.stubs import SchedulerPrepared
from schedlab.frameworks.scripts.reading import Reading
from schedlab.frameworks.torch.events import SchedulerBuilt
from schedlab.frameworks.torch.extension import Drawn
from schedlab.frameworks.torch.stacks import planned_steps
from schedlab.pyreader.syntax import last_name, parse_pasted
from schedlab.pyreader.values import Instance, name_of, whole_of
from schedlab.sources.edits import Edit
from schedlab.sources.spans import Place, Span

WRONG_LENGTHS = Rule(
    "clock-mismatch", "warning", "A prepared scheduler's lengths leave out the accumulation or the processes"
)
_LENGTHS = ("num_warmup_steps", "num_training_steps", "T_max", "total_steps", "total_iters", "steps_per_epoch")
_NEAR = 0.1


def _length_nodes(text: str, place: Place) -> list[ast.expr]:
    """The arguments that count steps, in the call at that line."""
    for node in ast.walk(parse_pasted(text, place.file)):
        is_there = isinstance(node, ast.Call) and node.lineno <= place.line <= (node.end_lineno or 0)
        if is_there and isinstance(node, ast.Call) and re.search(r"schedule|LR$", name := last_name(node.func)):
            places = slice(2, 4) if name == "get_scheduler" else slice(1, 3) if "warmup" in name else slice(1, 2)
            by_place = node.args[places] if name.startswith(("get_", "CosineAnnealingLR")) else []
            return [*by_place, *(each.value for each in node.keywords if each.arg in _LENGTHS)]
    return []


def _edits(reading: Reading, place: Place, rewritten: Callable[[ast.expr, str], str]) -> list[Edit]:
    text = reading.reader.source_of(place.file)
    nodes = [node for node in _length_nodes(text, place) if getattr(node, "value", 1) != 0]
    return [Edit(Span.of(node, place.file), rewritten(node, text)) for node in nodes]


def _operand(node: ast.expr, text: str) -> str:
    source = ast.get_source_segment(text, node) or ast.unparse(node)
    is_bound = not isinstance(node, ast.BinOp | ast.IfExp | ast.BoolOp) or isinstance(getattr(node, "op", 0), ast.Mult)
    return source if is_bound else f"({source})"


def check(reading: Reading, drawn: Drawn, event: SchedulerPrepared) -> None:
    scheduler = event.subject
    schedule = drawn.schedules[""]
    built = reading.of_kind(SchedulerBuilt, subjects=[scheduler])
    planned = planned_steps(scheduler) if isinstance(scheduler, Instance) else None
    times = whole_of(event.steps_per_call) or 1
    group = whole_of(event.accumulation) or 1
    if not planned or not built or schedule.failure():
        return
    place = built[0][0].place
    owner = name_of(event.accelerator) or "accelerator"
    length = schedule.length
    ratio = planned / (length * times)
    last = show(schedule.values(length)[0])

    def divided(node: ast.expr, text: str) -> str:
        match node:
            case ast.BinOp(kept, ast.Mult(), other) | ast.BinOp(other, ast.Mult(), kept) if "accum" in ast.unparse(
                other
            ):
                return ast.get_source_segment(text, kept) or ast.unparse(kept)
        return f"{_operand(node, text)} // {owner}.gradient_accumulation_steps"

    if group > 1 and abs(ratio / group - 1) < _NEAR:
        message = (
            f"The scheduler is laid out for {planned:,} steps, which counts batches. Once prepared, it does not step "
            f"while gradients accumulate. So the {length:,} updates get {percent(1 / ratio)} of the way, and the rate "
            f"ends at {last}. Divide its lengths by the accumulation of {group}."
        )
        reading.cause(WRONG_LENGTHS, place, message, "Count the lengths in updates", *_edits(reading, place, divided))
    elif times > 1 and abs(ratio * times - 1) < _NEAR:
        unit = "epoch" if schedule.clock == "epochs" else "update"
        message = (
            f"Once prepared, the scheduler steps {times} times at each call, once for each process. So its {planned:,} "
            f"steps are over at {unit} {planned // times:,} of {length:,}. Multiply its lengths by the processes."
        )
        edits = _edits(reading, place, lambda node, text: f"{_operand(node, text)} * {owner}.num_processes")
        reading.cause(WRONG_LENGTHS, place, message, "Multiply the lengths by the processes", *edits)
