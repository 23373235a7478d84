"""Goes through a run with a function or a scheduler, as a training loop would."""

import ast
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from schedlab.core.errors import InputError, quoted
from schedlab.core.hints import Hint, given_values
from schedlab.frameworks.functions import names, syntax
from schedlab.frameworks.functions.excerpt import RATE_LINES, Excerpt, replaced_defaults
from schedlab.frameworks.scripts.reading import Reading
from schedlab.frameworks.source import LENGTH, NeedsValues
from schedlab.frameworks.torch import stubs
from schedlab.frameworks.torch.events import Handed, SetsRate
from schedlab.frameworks.torch.pointed.calling import Caller, frames_around, function_in, parameters_of
from schedlab.frameworks.torch.pointed.counters import STEP, Counter, counters_of, formula_in
from schedlab.pyreader.errors import Refusal
from schedlab.pyreader.syntax import facts
from schedlab.pyreader.trace import Event
from schedlab.pyreader.values import (
    ABSENT,
    FALSE,
    NONE,
    Box,
    Class,
    Dict,
    Frame,
    Function,
    Generator,
    Instance,
    Items,
    Known,
    Op,
    Partial,
    Unknown,
    Value,
    is_numeric,
    leaves,
    provenance_of,
    whole_of,
    within,
)
from schedlab.sources.settings import Setting
from schedlab.sources.spans import Place

_TRIAL_LENGTH = 1000
"""Without a length, the run is read with this one, to find all else that has to be asked for."""
_MOST_FACTORIES = 4
_STEPS = ("step", "step_and_update_lr")
_GIVES_RATE = re.compile(r"__call__|__getitem__|(get|update|adjust|compute|set)_(lr|learning_rate|value)|schedule")
_BUILDS = re.compile(r"(build|create|make|get)(_\w*sched\w*)?")


@dataclass(eq=False)
class Returned(Event):
    """The function has been called for one step."""

    value: Value
    is_training = True


class Driver:
    """One run with what the user points at."""

    def __init__(self, reading: Reading, excerpt: Excerpt, title: str, is_bare: bool, has_end: bool) -> None:
        self.reading = reading
        self.reader = reading.reader
        self.excerpt = excerpt
        self.title = quoted(title)
        self.place = Place(reading.path, excerpt.route[-1].lineno)
        self.caller = Caller(reading, is_bare)
        self.counters: list[Counter] = []
        self.length: int | None = reading.length
        self.has_end = has_end
        """Whether the step after the run's last is read too. A curve has a value there."""
        self.own_optimizers: list[Value] = []
        """Those of the scheduler that is stepped."""
        self.is_stepped = False
        """Whether it is a scheduler whose `step` is called."""

    @property
    def in_epochs(self) -> bool:
        is_counted = any(names.counts_epochs(name) and formula == STEP for name, formula in self.counters)
        return is_counted or (self.is_stepped and self.excerpt.steps_by_epoch)

    def run(self) -> None:
        [module] = [each.frame for each in self.reader.functions() if each.node is self.excerpt.anchor]
        self.reader.go_to(self.place)
        for path in self.excerpt.set_elsewhere:
            owner, _, name = path.rpartition(".")
            if isinstance(box := self.reader.peek(ast.parse(owner, mode="eval").body, module), Box):
                self.reader.set(box, name, self.caller.missing(path))
        passed = {name: self.reader.evaluate(node, module) for name, node in self.excerpt.passed.items()}
        value = self.reader.evaluate(ast.Name(syntax.defined_name(self.excerpt.route[0]) or ""), module)
        passed |= {name: self.caller.missing(name) for name in self._replaced_numbers() - passed.keys()}
        for node in self.excerpt.route[1:]:
            value = self._member(value, node, passed)
            passed = {}
        self._drive(value, passed, depth=0)

    def _replaced_numbers(self) -> set[str]:
        """The parameters whose default is a number, and to which a call in the file passes something else."""
        return {
            name
            for call in self.excerpt.other_calls
            for name, default in replaced_defaults(call, self.excerpt.route[0]).items()
            if isinstance(default, ast.Constant) and type(default.value) in (int, float)
        }

    def _member(self, owner: Value, node: syntax.Definition, passed: Mapping[str, Value]) -> Value:
        """The method of a class, or what a function defines."""
        if not isinstance(owner, Class):
            return self._called_once(owner, passed)
        name = syntax.defined_name(node) or ""
        method = self.reader.inherited(owner, name)
        if not isinstance(method, Function) or method.binding in ("staticmethod", "classmethod"):
            return self.reader.attribute(owner, name)
        has_step = any(self.reader.inherited(owner, each) is not ABSENT for each in _STEPS)
        is_own_part = name in (*_STEPS, "__init__") or not any(map(names.is_counter, syntax.parameters(method.node)))
        is_scheduler = any(re.search("sched|lr|warm|opt", each.name, re.IGNORECASE) for each in owner.order)
        if has_step and is_own_part and is_scheduler and not syntax.makes_schedule(method.node) and name[0] != "<":
            return self.caller.instance(owner, passed)
        return self.reader.attribute(self.caller.owner_of(owner, node, passed), name)

    def _called_once(self, value: Value, passed: Mapping[str, Value]) -> Value:
        if function := function_in(value):
            self.caller.settle_surroundings(function)
        return self.caller.call(value, self.caller.arguments(parameters_of(value), passed))

    def _drive(self, value: Value, passed: Mapping[str, Value], depth: int) -> None:
        """A class is built and a factory is called, until there is something that gives a rate at each step."""
        self.reader.go_to(self.place)
        if depth > _MOST_FACTORIES:
            raise self._no_schedule()
        if isinstance(value, Class):
            self._drive(self.caller.instance(value, passed), {}, depth + 1)
        elif isinstance(value, Partial) and isinstance(value.function, Class):
            self._drive(self.caller.completed(value, value.function), {}, depth + 1)
        elif function_in(value):
            self._drive_function(value, passed, depth)
        elif isinstance(value, Instance) and value.cls:
            self._drive_object(value, value.cls, depth)
        elif parts := self._schedules_in(value):
            if len(parts) > 1:
                self._note(f"{self.title} gives {len(parts)} schedules, and the first is drawn.")
            self._drive(parts[0], {}, depth + 1)
        elif isinstance(value, Generator) or not self._drive_sequence(value):
            self.reading.settle([(leaf, self.place) for leaf in _deciding(value)])
            raise self._no_schedule()

    def _no_schedule(self) -> Refusal:
        self.reading.script.take_events()
        for event, _ in self.reading.of_kind(SetsRate, Handed):
            return Refusal(event.place, event.message)
        return Refusal(self.place, f"{self.title} gives no scheduler, function of the step or list of rates.")

    def _schedules_in(self, value: Value) -> list[Value]:
        """Those in a result such as `optimizer, scheduler` or `{"scheduler": …}`, without their own parts."""
        if isinstance(value, Dict):
            parts = list(value.slots.values())
        elif isinstance(value, Items) and value.kind != "array":
            parts = self.reader.entries(value) or []
        else:
            return []
        found = []
        for part in parts:
            is_array = isinstance(part, Items) and part.kind == "array"
            is_object = isinstance(part, Instance) and not stubs.is_a(self.reader, part, "Optimizer")
            is_choice = isinstance(part, Op) and not part.numeric
            if is_array or is_choice or function_in(part) or (is_object and self._method_of(part)):
                found.append(part)
            else:
                found += self._schedules_in(part)
        return found

    def _method_of(self, instance: Value) -> str | None:
        """The method through which an object gives its schedule."""
        classes = instance.cls.order if isinstance(instance, Instance) and instance.cls else []
        methods = [str(name) for cls in classes for name, each in cls.slots.items() if isinstance(each, Function)]
        for fits in (_STEPS.__contains__, _GIVES_RATE.fullmatch, _BUILDS.fullmatch):
            if found := next(filter(fits, methods), None):
                return found
        return None

    def _drive_function(self, value: Value, passed: Mapping[str, Value], depth: int) -> None:
        function = function_in(value)
        assert function is not None
        self.counters = counters_of(value, self.reading.inputs, is_per_step=depth > 0)
        if self.counters or function.name == RATE_LINES:
            self._call_at_each_step(value, function, passed)
            return
        result = self._called_once(value, passed)
        is_number = is_numeric(result) or result == NONE or (isinstance(result, Unknown) and bool(result.causes))
        if not is_number or re.search(r"linspace|arange|concatenate", facts(function.node).calls):
            self._drive(result, {}, depth + 1)
            return
        if syntax.makes_schedule(function.node):
            raise Refusal(self.place, f"With these values {self.title} gives no scheduler.")
        required = [each.name for each in parameters_of(value) if each.default is ABSENT]
        asked = [name for name in required if not names.is_optimizer(name) and not self.reader.is_given(name)]
        what = f"schedlab cannot tell which input of {self.title} is the step."
        if asked:
            why = f"{what} Give that one the value step, or a formula such as step * 512."
            raise NeedsValues(self.reading.source.name, dict.fromkeys(asked, ""), why)
        hint = Hint("Name it, as in ", given_values({required[0] if required else "NAME": STEP}), ".")
        raise InputError(self.reading.where(self.place), what, hint)

    def _call_at_each_step(self, value: Value, function: Function, passed: Mapping[str, Value]) -> None:
        self.caller.settle_surroundings(function)
        arguments = self.caller.arguments(parameters_of(value), passed, but=[each.name for each in self.counters])
        own = list(syntax.parameters(function.node))
        scope = Frame(self.reader.context, function.frame)
        scope.slots.update([*zip(own, getattr(value, "args", ()), strict=False), *arguments.items()])
        for name, formula in self.counters:
            if formula == STEP:
                self._note(f"{quoted(name)} is taken to count the curve's steps, from 0.")
            elif formula is not None:
                self._note(f"{quoted(name)} is {formula}, where the step counts from 0.")
        updates_itself = _updates(function.node)

        def iteration(index: Value) -> None:
            counts = {each.name: self._count(each, index) for each in self.counters}
            for name in counts.keys() - set(own):
                self._assign(name, counts.pop(name), function, scope)
            result = self.caller.call(value, arguments | counts)
            self.reader.emit(Returned(NONE, self._first_number(result)))
            if not updates_itself:
                self._update()

        self._repeat(iteration)

    def _count(self, counter: Counter, index: Value) -> Value:
        if counter.formula is None:
            return self.reader.missing(counter.name)
        scope = Frame(self.reader.context, None)
        scope.slots |= {STEP: index, LENGTH: Known(self.length or _TRIAL_LENGTH)}
        if self.reader.is_given(counter.name):
            self.reading.inputs.take(counter.name)
            self.reading.provenance |= {Setting(counter.name, counter.formula, self.place, "given")}
        return self.reader.evaluate(formula_in(counter.name, counter.formula) or ast.Name(STEP), scope)

    def _assign(self, path: str, value: Value, function: Function, scope: Frame) -> None:
        """Writes a counter that the function reads from a global or from an attribute."""
        owner, _, name = path.rpartition(".")
        homes = (frame for frame in frames_around(function) if name in frame.slots)
        box = self.reader.evaluate(ast.parse(owner, mode="eval").body, scope) if owner else next(homes, scope.module)
        if not isinstance(box, Box):
            raise Refusal(self.place, f"schedlab cannot tell what {quoted(owner)} is.")
        self.reader.put(box, name, value)

    def _first_number(self, result: Value) -> Value:
        """Of a rate for each group, or of a rate with a momentum, the first."""

        def first(each: Value) -> Value:
            if isinstance(each, Dict):
                return each.slots.get("lr", each)
            items = self.reader.listed(each) if isinstance(each, Items) else None
            if items and len(items) > 1:
                self._note(f"{self.title} gives {len(items)} values at each step, and the first is drawn.")
            return items[0] if items else each

        return self.reader.each(result, first)

    def _drive_object(self, instance: Instance, cls: Class, depth: int) -> None:
        name = self._method_of(instance)
        if stubs.is_a(self.reader, instance, "Optimizer") and not any(
            "group" in facts(c.node).words for c in cls.order
        ):
            raise self._no_schedule()
        if name is None:
            outside = [each for each in cls.outside_bases if isinstance(each, Unknown)]
            if outside:
                raise Refusal(self.place, f"Its base {quoted(outside[0].name)} steps it, and that code is not here.")
            raise self._no_schedule()
        if name == "step" and self.reader.get(instance, "t_in_epochs") == FALSE:
            name = "step_update"  # Schedulers in the manner of timm's do nothing in `step` then.
        method = self.reader.attribute(instance, name)
        if _GIVES_RATE.fullmatch(name) and (function := function_in(method)):
            self.caller.ask_for_state(instance, cls, function.node)
        required = [each.name for each in parameters_of(method) if each.default is ABSENT]
        if name not in _STEPS or any(names.is_counter(each) or names.may_be_counter(each) for each in required):
            self._drive(method, {}, depth + 1)
        else:
            self._step(instance, cls, method)

    def _step(self, instance: Instance, cls: Class, method: Value) -> None:
        """A scheduler that sets the rate as it is built is stepped after each update, and any other before it."""
        self.is_stepped = True
        self.own_optimizers = [each for each in within([instance]) if stubs.is_a(self.reader, each, "Optimizer")]
        self.has_end &= bool(cls.frame.file)  # torch's own schedulers become their stages, which go on by themselves.
        function = function_in(method)
        if function is not None and function.frame.file:
            self.caller.settle_surroundings(function)
        required = [each for each in parameters_of(method) if each.default is ABSENT]
        arguments = self.caller.arguments(required, {})
        updates_itself = any(_updates(own.node) for own in cls.order if own.frame.file)
        has_begun = self._has_set_rate(instance)
        when = "for" if updates_itself else "after" if has_begun else "before"
        self._note(f"The scheduler is stepped once {when} each step of the curve.")

        def iteration(index: Value) -> None:
            if has_begun and not updates_itself:
                self._update()
            self.reader.emit(Returned(NONE, self.caller.call(method, arguments)))
            if not has_begun and not updates_itself:
                self._update()

        self._repeat(iteration)

    def _has_set_rate(self, instance: Instance) -> bool:
        if any(stubs.is_a(self.reader, each, "lr_scheduler.LRScheduler") for each in within([instance])):
            return True
        groups = [group for each in self._optimizers() for group in stubs.groups(self.reader, each)]
        histories = (self.reader.history(group) for group in groups if isinstance(group, Box))
        return any(sum(key == "lr" and old is not ABSENT for key, old in history) > 1 for history in histories)

    def _drive_sequence(self, value: Value) -> bool:
        series = None if isinstance(value, Unknown | Known) else self.reader.series_of(value)
        if series is None or series.count is None or (isinstance(value, Items) and value.kind == "tuple"):
            return False
        self.reading.settle([(leaf, self.place) for leaf in leaves(series.count) if isinstance(leaf, Unknown)])
        count = whole_of(series.count) or 0
        if (self.length or 1) > count:
            what = f"{self.title} gives {count:,} values, and the run is longer."
            raise InputError(self.reading.where(self.place), what, "Shorten the run, or give other values.")
        if self.length is None:
            self.length = count
            self.reading.provenance |= provenance_of(series.count)
        self.has_end &= self.length < count
        self._repeat(lambda index: self.reader.emit(Returned(NONE, series.at(index))))
        return True

    def _optimizers(self) -> list[Box]:
        """Those of the scheduler, or else those that have one, or else all."""
        if self.own_optimizers:
            return [each for each in dict.fromkeys(self.own_optimizers) if isinstance(each, Box)]
        made = (each for each in self.reader.latest_instances().values() if stubs.is_a(self.reader, each, "Optimizer"))
        every = list(dict.fromkeys([*self.caller.optimizers.values(), *made]))
        return [each for each in every if self.reader.listed(self.reader.get(each, "_schedulers"))] or every

    def _update(self) -> None:
        for optimizer in self._optimizers():
            stubs.use_rates(self.reader, optimizer)

    def _repeat(self, iteration: Callable[[Value], None]) -> None:
        self.length = self.length or self._stated_length()
        self.reader.go_to(self.place)
        self.reading.script.imagine(Known((self.length or _TRIAL_LENGTH) + self.has_end), iteration)

    def _stated_length(self) -> int | None:
        """That of the only input which is plainly the run's length, if it has a value."""
        inputs = self.reading.inputs
        stated = {name: whole_of(value) for name, value in self.caller.filled.items()}
        stated |= {name: whole_of(Known(value)) for name, value in inputs.values.items() if isinstance(value, int)}
        found = {name: count for name, count in stated.items() if count and names.is_length(name, self.in_epochs)}
        if len(set(found.values())) != 1 or min(found.values()) < 1:
            return None
        name, count = next(iter(found.items()))
        self._note(f"The run is taken to be as long as {name}.")
        self.reading.provenance |= provenance_of(self.caller.filled.get(name, NONE))
        return count

    def _note(self, message: str) -> None:
        self.reading.note("function-called", message, self.place)


def _updates(node: ast.AST) -> bool:
    """Whether some code steps the optimizer itself."""
    return bool(re.search(r"opt\w*\.step$", facts(node).calls, re.MULTILINE))


def _deciding(value: Value) -> list[Unknown]:
    """The unknowns that keep a result from being known: those that it is computed from, or that choose it."""
    if isinstance(value, Op) and not value.numeric:
        test, *arms = value.args
        inner = (each for arm in arms if isinstance(arm, Op) for each in _deciding(arm))
        return [*(leaf for leaf in leaves(test) if isinstance(leaf, Unknown)), *inner]
    if isinstance(value, Items):
        return [each for part in value.slots.values() for each in _deciding(part)]
    found = [leaf for leaf in leaves(value) if isinstance(leaf, Unknown)]
    return [each for each in found if each.causes or each.why or each.owner]
