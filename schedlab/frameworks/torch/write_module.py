"""A design as a stand-alone module: torch stages as themselves, closed forms as plain functions."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from schedlab.core.location import in_schedule
from schedlab.design.model import Design
from schedlab.frameworks.export import Export, ExportOptions
from schedlab.frameworks.report import Report
from schedlab.frameworks.torch.stored_design import as_comment
from schedlab.schedules import Schedule, Stage
from schedlab.schedules.fitting.fidelity import Fidelity
from schedlab.schedules.formula import Formula
from schedlab.schedules.operators import Clamp, Multiply, Repeat, Sequence
from schedlab.schedules.shapes import Constant, Piecewise, Shape
from schedlab.schedules.stage import Context
from schedlab.schedules.torch.base import TorchStage
from schedlab.schedules.torch.containers import ChainedScheduler
from schedlab.schedules.torch.cycles import CyclicLR, OneCycleLR
from schedlab.schedules.torch.plateau import ReduceLROnPlateau
from schedlab.sources.yaml.emitter import comment_lines

_WHEN = {"updates": "update", "env_steps": "environment step", "episodes": "episode", "epochs": "epoch"}

_FOLLOWER = '''class Follower:
    """Runs a torch scheduler on an optimizer of its own, and gives its factor at any step."""

    def __init__(self, make, bases):
        self.make, self.bases, self.at, self.metrics = make, bases, math.inf, None

    def __call__(self, step, group=0, metrics=None):
        if step < self.at or metrics is not self.metrics:
            self.optimizer = torch.optim.SGD([{"params": [torch.zeros(1)], "lr": lr} for lr in self.bases])
            self.scheduler, self.at, self.metrics = self.make(self.optimizer), 0, metrics
            self.optimizer.step()
        for back in range(int(step) - self.at, 0, -1):
            self.scheduler.step(*([metrics[-back]] if metrics else []))
        self.at = int(step)
        return self.optimizer.param_groups[group]["lr"] / self.bases[group]'''

_WATCHING = '''class MetricLR(LambdaLR):
    """A LambdaLR whose functions also see each value that was passed to step(metric)."""

    def __init__(self, optimizer, function):
        self.metrics = []
        groups = range(len(optimizer.param_groups))
        super().__init__(optimizer, [lambda step, g=g: function(step, {group}self.metrics) for g in groups])

    def step(self, metric=None):
        if metric is not None:
            self.metrics.append(float(metric))
        super().step()'''

_ONE_BASE = '''def set_base_lr(optimizer):
    """Start from BASE_LR. Parameter groups with different rates keep them, if BASE_LR is among them."""
    rates = [{start} for group in optimizer.param_groups]
    if BASE_LR not in rates:
        if min(rates) != max(rates):
            raise ValueError(f"The groups have the rates {{rates}}. Give one of them BASE_LR, {{BASE_LR}}.")
        for group in optimizer.param_groups:
            {assigned} = BASE_LR'''

_SEVERAL_BASES = '''def set_base_lr(optimizer):
    """Start each parameter group from its own base rate."""
    rates = [BASE_LR, {others}]
    if len(optimizer.param_groups) != len(rates):
        raise ValueError(f"This schedule needs an optimizer with {{len(rates)}} parameter groups.")
    for group, rate in zip(optimizer.param_groups, rates):
        if {start} != rate:
            {assigned} = rate'''


def _watches(stage: Stage) -> bool:
    return any(isinstance(member, ReduceLROnPlateau) for _, member in stage.walk())


def _indented(lines: list[str]) -> list[str]:
    return [f"    {line}" for text in lines for line in text.split("\n")]


def _call(name: str, arguments: list[str], brackets: str = "()") -> str:
    line = f"{name}{brackets[0]}{', '.join(arguments)}{brackets[1]}"
    if len(line) <= 80 and "\n" not in line:
        return line
    return "\n".join([name + brackets[0], *_indented([f"{argument}," for argument in arguments]), brackets[1]])


@dataclass
class Code:
    """The definitions and imports that some schedules need."""

    definitions: list[str] = field(default_factory=list)
    classes: set[tuple[str, str]] = field(default_factory=set)
    used: Counter[str] = field(default_factory=Counter)

    def define(self, kind: str, parameters: str, body: list[str]) -> str:
        self.used[kind] += 1
        name = f"{kind}_{self.used[kind]}"
        self.definitions.append("\n".join([f"def {name}({parameters}):", *_indented(body)]))
        return name

    def argument(self, value: Any, schedule: Schedule) -> str:
        if isinstance(value, tuple):
            return _call("", [self.argument(item, schedule) for item in value], "[]")
        if isinstance(value, TorchStage):
            return self.constructor(value, schedule)
        if isinstance(value, Stage):
            return self.function(value.unmuted(schedule.context()) or Constant(), schedule)
        return f"lambda step: {value.text}" if isinstance(value, Formula) else repr(value)

    def keywords(self, stage: TorchStage, schedule: Schedule) -> list[str]:
        fields = type(stage).model_fields
        shown = ("factor", "total_iters", "gamma", "milestones")
        given = {name: v for name, v in stage.arguments().items() if name in shown or v != fields[name].default}
        return [f"{name}={self.argument(value, schedule)}" for name, value in given.items()]

    def constructor(self, stage: TorchStage, schedule: Schedule) -> str:
        self.classes.add((stage.module, stage.kind))
        if isinstance(stage, ChainedScheduler):
            return _call(stage.kind, [self.argument(stage.schedulers, schedule)])
        return _call(stage.kind, ["optimizer", *self.keywords(stage, schedule)])

    def function(self, stage: Stage, schedule: Schedule) -> str:
        """The name of a function that gives the stage's factor at a step."""

        def extras(member: Stage) -> str:
            group = ", group" if schedule.groups and not member.closed_form else ""
            return f"{group}, metrics=metrics" if _watches(member) else group

        def member(child: Stage, step: str = "step") -> str:
            return f"{self.function(child, schedule)}({step}{extras(child)})"

        context = schedule.context()
        if isinstance(stage, TorchStage):
            if _FOLLOWER not in self.definitions:
                self.definitions.append(_FOLLOWER)
            make = self.define("torch_group", "optimizer", [f"return {self.constructor(stage, schedule)}"])
            self.definitions.append(f"{make}_factor = Follower({make}, {list(schedule.bases)!r})")
            return f"{make}_factor"
        if isinstance(stage, Piecewise):
            body = _piecewise(stage, context)
        elif isinstance(stage, Shape):
            body = [f"return {stage.expression(context)}"]
        elif isinstance(stage, Multiply):
            body = ["return " + " * ".join(map(member, stage.stages))]
        elif isinstance(stage, Sequence):
            body = []
            for child, start, end in stage.phases(context):
                value = f"return {member(child, f'step - {start}' if start else 'step')}"
                body += [value] if end == float("inf") else [f"if step < {end}:", f"    {value}"]
        elif isinstance(stage, Repeat):
            body = _repeat(stage, context, member(stage.stage, "inside"))
        elif isinstance(stage, Clamp):
            value = member(stage.stage)
            for bound, side in (("max", stage.min), ("min", stage.max)):
                value = value if side is None else f"{bound}({value}, {side!r})"
            body = [f"return {value}"]
        else:
            raise TypeError(f"{stage.kind} has no Python form")
        return self.define(stage.kind, "step" + extras(stage).replace("=metrics", ""), body)

    def scheduler(self, schedule: Schedule) -> str:
        """An expression that builds the schedule's scheduler on `optimizer`."""
        live = schedule.live
        if isinstance(live, TorchStage):
            return self.constructor(live, schedule)
        self.classes.add((TorchStage.module, "LambdaLR"))
        function = self.function(live, schedule)
        grouped = schedule.groups and not live.closed_form
        if _watches(live):
            self.definitions.append(_WATCHING.format(group="g, " if grouped else ""))
            return f"MetricLR(optimizer, {function})"
        if grouped:
            function = f"[lambda step, g=g: {function}(step, g) for g in range({len(schedule.bases)})]"
        return f"LambdaLR(optimizer, {function})"

    def entry(self, name: str, schedule: Schedule) -> str:
        """The line of `SCHEDULES` for one that is not the optimizer's."""
        function = self.function(schedule.live, schedule.replace(groups=None))
        takes, passes = ("step, metrics", "step, metrics=metrics") if _watches(schedule.live) else ("step", "step")
        return f"{name!r}: lambda {takes}: {schedule.base!r} * {function}({passes})"

    def imports(self, body: str) -> list[str]:
        lines = ["import math", "", "import torch"] if "math." in body else ["import torch"]
        for module in sorted({module for module, _ in self.classes}):
            names = sorted(name for source, name in self.classes if source == module)
            short = f"from {module} import {', '.join(names)}"
            lines.append(
                short
                if len(short) <= 100
                else "\n".join([f"from {module} import (", *_indented([f"{n}," for n in names]), ")"])
            )
        return lines


def _piecewise(stage: Piecewise, context: Context) -> list[str]:
    steps, values = (numbers.tolist() for numbers in stage.knots(context))
    knots = _call("", [f"({step:.0f}, {value!r})" for step, value in zip(steps, values, strict=True)], "[]")
    between = "a" if stage.interpolation == "hold" else "a + max(step - start, 0) / max(end - start, 1) * (b - a)"
    return [
        f"knots = {knots}",
        "for (start, a), (end, b) in zip(knots[:1] + knots, knots):",
        "    if step < end:",
        f"        return {between}",
        "return knots[-1][1]",
    ]


def _repeat(stage: Repeat, context: Context, member: str) -> list[str]:
    period = stage.period(context)
    value = member if stage.decay == 1 else f"{stage.decay!r} ** cycle * {member}"
    if stage.stretch == 1:
        return [f"cycle, inside = divmod(step, {period})", f"return {value}"]
    return [
        f"cycle, length = 0, {period}",
        "while step >= round(length):",
        f"    cycle, step, length = cycle + 1, step - round(length), length * {stage.stretch!r}",
        f"inside = step * {period} / round(length)",
        f"return {value}",
    ]


def _setting_base(schedule: Schedule) -> tuple[str, str]:
    """The call of `set_base_lr`, and its definition.

    `initial_lr` tells a resumed optimizer's base. ReduceLROnPlateau does not set it, and a cycle keeps another rate
    there.
    """
    call = "set_base_lr(optimizer)"
    method = "setdefault" if isinstance(schedule.live, ReduceLROnPlateau) else "get"
    start = f'group.{method}("initial_lr", group["lr"])'
    assigned = 'group["lr"] = group["initial_lr"]'
    stages = schedule.live.walk() if isinstance(schedule.live, TorchStage) else ()
    if any(isinstance(stage, CyclicLR | OneCycleLR) for _, stage in stages):
        call = f'if "initial_lr" not in optimizer.param_groups[0]:  # No state has been loaded.\n    {call}'
        start = assigned = 'group["lr"]'
    template = _SEVERAL_BASES if schedule.groups else _ONE_BASE
    return call, template.format(start=start, assigned=assigned, others=", ".join(map(repr, schedule.groups or ())))


def module_text(design: Design, name: str | None = None) -> str:
    """`make_scheduler(optimizer)` for one schedule, and a function in `SCHEDULES` for each of the others."""
    name = design.schedule_name(name)
    schedule = design.schedules[name]
    code = Code()
    call, set_base = _setting_base(schedule)
    make = ["def make_scheduler(optimizer):", *_indented([call, f"return {code.scheduler(schedule)}"])]
    others = [code.entry(other, each) for other, each in design.schedules.items() if other != name]
    table = ["# The design's other schedules, each a function of its own step.\nSCHEDULES = " + _call("", others, "{}")]
    groups = f'[{{"params": [torch.zeros(1)], "lr": lr}} for lr in [BASE_LR, *{list(schedule.groups or ())!r}]]'
    metric = "metric" if _watches(schedule.live) else ""
    demo = [
        'if __name__ == "__main__":',
        f"    optimizer = torch.optim.SGD({groups if schedule.groups else '[torch.zeros(1)]'}, lr=BASE_LR)",
        "    scheduler = make_scheduler(optimizer)",
        f"    for {'epoch' if schedule.clock == 'epochs' else 'step'} in range(TOTAL_STEPS):",
        *(["        metric = 1.0  # your validation metric"] if metric else []),
        "        optimizer.step()",
        f"        scheduler.step({metric})",
        '    print("The last learning rate is", scheduler.get_last_lr())',
    ]
    body = "\n\n\n".join([*code.definitions, "\n".join(make), set_base, *(table if others else []), "\n".join(demo)])
    head = [
        *comment_lines(f"Schedule: {name}", f"Design: {design.title}" if design.title else ""),
        f'"""Call scheduler.step({metric}) after each {_WHEN[schedule.clock]}.',
        "",
        "make_scheduler(optimizer) starts the optimizer from BASE_LR, whatever rate it was built with.",
        "To resume, build the optimizer and the scheduler first, and then load the state_dict of both.",
        '"""',
        "",
        *code.imports(body),
        "",
        f"BASE_LR = {schedule.base!r}",
        f"TOTAL_STEPS = {schedule.length}",
    ]
    # Python takes a file's encoding from a comment on its first two lines, so a user's text stays off them.
    return "\n".join(["# A learning-rate schedule for PyTorch.", "#", *head]) + f"\n\n\n{body}\n"


def partials(schedule: Schedule) -> list[str] | None:
    """Source for RLlib's `_torch_lr_scheduler_classes`, a flat chain. It needs `partial`, `math` and `torch`."""
    live = schedule.live
    code = Code()
    members = live.children if isinstance(live, ChainedScheduler) else (live,)
    found = [
        _call("partial", [f"{stage.module}.{stage.kind}", *code.keywords(stage, schedule)])
        for stage in members
        if isinstance(stage, TorchStage) and not stage.children and not _watches(stage)
    ]
    return found if len(found) == len(members) and not code.definitions else None


def write(design: Design, options: ExportOptions) -> Export:
    name = design.schedule_name(options.schedule)
    report = Report(design, options)
    for other, schedule in design.schedules.items():
        how = "make_scheduler(optimizer)" if other == name else "a function in SCHEDULES"
        report.fidelity.append(Fidelity(other, schedule, how))
        if failure := schedule.failure():
            report.warn("torch-raises", str(failure), at=in_schedule(other, failure.step))
    report.leave_out_lessons("it needs a module of its own beside this one", takes_param=True)
    return report.new_file(f"{module_text(design, name)}\n\n{as_comment(design)}\n", "schedule.py", "python FILE")


def excerpt(export: Export) -> str:
    """The module from its imports to its last definition."""
    code = export.text.partition('\n"""\n')[2]
    return code.partition('\nif __name__ == "__main__":')[0].replace("\n\n\n", "\n\n").strip()
