"""A scheduler on the wrong clock, and the edit of `configure_optimizers` that puts it on the right one."""

import ast
from contextlib import suppress

from schedlab.core.diagnostics import Rule
from schedlab.core.errors import InputError
from schedlab.core.numerals import show
from schedlab.frameworks.lightning.stubs import SchedulerConfigured, SchedulerMisnamed
from schedlab.frameworks.scripts.reading import Reading
from schedlab.frameworks.torch.events import SchedulerBuilt
from schedlab.frameworks.torch.extension import Drawn
from schedlab.frameworks.torch.stacks import Builder, NotPlain, planned_steps
from schedlab.pyreader.errors import Refusal
from schedlab.pyreader.values import Box, Dict, Function, Instance, Value, text_of, whole_of
from schedlab.sources.edits import Edit
from schedlab.sources.python import PythonFile
from schedlab.sources.spans import Place, Span

WRONG_INTERVAL = Rule("clock-mismatch", "warning", "A scheduler's `interval` is not the unit of its lengths")
MISPLACED_KEY = Rule("unknown-key", "warning", "A key of `configure_optimizers` stands where Lightning drops it")
_OWN_KEYS = ("scheduler", "name", "interval", "frequency", "reduce_on_plateau", "monitor", "strict")
Entries = dict[str, ast.expr]


def _entries(node: ast.AST) -> Entries:
    match node:
        case ast.Dict(keys, values):
            return {str(k.value): v for k, v in zip(keys, values, strict=True) if isinstance(k, ast.Constant)}
        case ast.Call(ast.Name("dict"), [], keywords):
            return {each.arg: each.value for each in keywords if each.arg}
    return {}


class Hook:
    """The text of `configure_optimizers`, around one scheduler."""

    def __init__(self, reading: Reading, function: Function, scheduler: Value) -> None:
        self.file, self.nodes = function.frame.file, list(ast.walk(function.node))
        self.text, self.name = reading.reader.source_of(self.file), getattr(scheduler, "name", "")

    def _only(self, candidates: list[tuple[ast.AST, ast.expr]]) -> tuple[ast.AST, ast.expr] | None:
        named = [each for each in candidates if ast.unparse(each[1]).removeprefix("self.") == self.name.split(".")[-1]]
        return next(iter(named or candidates)) if len(named or candidates) == 1 else None

    def _holding(self, key: str) -> list[tuple[ast.AST, ast.expr]]:
        return [(node, entries[key]) for node in self.nodes if key in (entries := _entries(node))]

    def _bare(self) -> list[tuple[ast.AST, ast.expr]]:
        found = [each for each in self._holding("lr_scheduler") if not _entries(each[1])]
        for node in self.nodes:
            match node:
                case ast.Return(ast.Tuple([_, ast.List(items)]) | ast.List([_, ast.List(items)])):
                    found += [(node, item) for item in items if not _entries(item)]
        return found

    def _end(self, node: ast.expr) -> Span:
        span = Span.of(node, self.file)
        return span._replace(line=span.end_line, column=span.end_column)

    def _removed(self, mapping: ast.AST, key: str) -> list[Edit]:
        values = list(_entries(mapping).values())
        if (value := _entries(mapping).get(key)) is None or value is values[0]:
            return []
        after, own = self._end(values[values.index(value) - 1]), Span.of(value, self.file)
        return [Edit(own._replace(line=after.line, column=after.column), "")]

    def setting(self, is_mapping: bool, values: dict[str, str]) -> list[Edit]:
        """The edits that give the scheduler these keys, and take them out of the mapping around it."""
        if (found := self._only(self._holding("scheduler") if is_mapping else self._bare())) is None:
            return []
        (holder, scheduler), edits = found, list[Edit]()
        stated = _entries(holder) if is_mapping else {}
        edits += [Edit(Span.of(stated[key], self.file), text) for key, text in values.items() if key in stated]
        added = {key: text for key, text in values.items() if key not in stated}
        pairs = "".join(f', "{key}": {text}' for key, text in added.items())
        if not is_mapping:
            edits.append(Edit(Span.of(scheduler, self.file), f'{{"scheduler": {self._source(scheduler)}{pairs}}}'))
        elif isinstance(holder, ast.Call):
            edits += [PythonFile(self.file, self.text).add_keywords(holder, added)] if added else []
        elif added:
            edits.append(Edit(self._end(scheduler), pairs))
        outers = self._holding("lr_scheduler")
        return edits + [
            edit for outer, _ in outers[: len(outers) == 1] for key in values for edit in self._removed(outer, key)
        ]

    def _source(self, node: ast.expr) -> str:
        return ast.get_source_segment(self.text, node) or ast.unparse(node)


def _lasts(reading: Reading, optimizer: Instance, scheduler: Instance) -> int | None:
    """The steps that the scheduler is laid out for."""
    if planned := planned_steps(scheduler):
        return planned
    with suppress(NotPlain, InputError, Refusal):
        schedule = Builder(reading, optimizer).schedule_of([scheduler])
        return schedule.stack.span(schedule.context())
    return None


def _outcome(drawn: Drawn) -> str:
    schedule = drawn.schedules[""]
    if schedule.length > 10**6:
        return ""
    rates = schedule.values()[: schedule.length]
    return f", and the rate stays between {show(rates.min())} and {show(rates.max())}"


def check(reading: Reading, optimizer: Instance, drawn: Drawn, event: SchedulerConfigured, updates: int) -> None:
    """`updates` is how many an epoch has."""
    scheduler, trainer, config = event.subject, event.trainer, event.config
    if not (isinstance(scheduler, Instance) and isinstance(trainer, Box) and isinstance(config, Dict)):
        return
    own, outer, module = config.slots["own"], config.slots["outer"], trainer.slots["lightning_module"]
    function = (
        reading.reader.inherited(module.cls, "configure_optimizers")
        if isinstance(module, Instance) and module.cls
        else None
    )
    built = reading.of_kind(SchedulerBuilt, subjects=[scheduler])
    if not (isinstance(own, Dict) and isinstance(outer, Dict) and isinstance(function, Function) and built):
        return
    hook, is_mapping = Hook(reading, function, scheduler), own.places.get("scheduler") != event.place
    for key in own.slots.keys() - set(_OWN_KEYS):
        if isinstance(key, str):
            message = f"Lightning drops the key '{key}' of a scheduler. It takes {', '.join(_OWN_KEYS)}."
            reading.finding(MISPLACED_KEY, own.places.get(key, event.place), message)
    interval, schedule = text_of(config.slots["interval"]), drawn.schedules[""]
    epochs = schedule.length if schedule.clock == "epochs" else -(-schedule.length // updates)
    misplaced = {
        key: f'"{text}"' if (text := text_of(value)) else str(whole_of(value))
        for key in ("interval", "frequency")
        if (value := outer.slots.get(key, config.slots[key])) != config.slots[key]
        and (text_of(value) or whole_of(value))
    }
    steps = f"it is stepped {epochs:,} times, once after each epoch{_outcome(drawn)}"
    if misplaced:
        keys = " and ".join(f"'{key}'" for key in misplaced)
        effect = f" So {steps}." if "interval" in misplaced and interval == "epoch" else ""
        message = (
            f"Lightning drops {keys} here: that counts only inside the lr_scheduler mapping.{effect} Move it there."
        )
        rule, fix = (WRONG_INTERVAL, "Set interval: step") if effect else (MISPLACED_KEY, "Move it into lr_scheduler")
        reading.cause(rule, outer.places[next(iter(misplaced))], message, fix, *hook.setting(is_mapping, misplaced))
        return
    lasts, place = _lasts(reading, optimizer, scheduler), built[0][0].place
    if not lasts or updates < 2:
        return
    is_by_batch = planned_steps(scheduler) is not None and scheduler.cls and scheduler.cls.name != "CosineAnnealingLR"
    fits_updates = 0.3 <= lasts / (epochs * updates) <= 1.5
    if interval == "epoch" and lasts > 2 * epochs and (is_by_batch or fits_updates):
        message = f'The scheduler is laid out for {lasts:,} steps, but {steps}. Set its interval to "step".'
        reading.cause(
            WRONG_INTERVAL, place, message, "Set interval: step", *hook.setting(is_mapping, {"interval": '"step"'})
        )
    elif interval == "step" and lasts == epochs > 2:
        message = (
            f"The scheduler is laid out for the {epochs:,} epochs, but it is stepped after each of "
            f'{schedule.length:,} updates. Set its interval to "epoch", or write its lengths in updates.'
        )
        edits = hook.setting(is_mapping, {"interval": '"epoch"'})
        reading.cause(WRONG_INTERVAL, place, message, "Set interval: epoch", *edits)


def check_name(reading: Reading, event: SchedulerMisnamed) -> None:
    """For a scheduler under the key `scheduler`, beside its optimizer."""
    outer = event.mapping
    place: Place = outer.places["scheduler"] if isinstance(outer, Dict) else event.place
    message = "Lightning drops the key 'scheduler' here, so the scheduler is never stepped. Call it 'lr_scheduler'."
    text = (reading.reader.source_of(place.file)).encode().splitlines()
    line = text[place.line - 1] if place.line <= len(text) else b""
    columns = [
        line.find(spelt) + spelt.index(b"s")
        for spelt in (b'"scheduler"', b"'scheduler'", b" scheduler=")
        if spelt in line
    ]
    edits = [Edit(Span.at(place.file, place.line, column), "lr_") for column in columns[:1]]
    reading.cause(MISPLACED_KEY, place, message, "Rename it to lr_scheduler", *edits)
