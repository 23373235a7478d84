"""Where a schedule and its stages are in the workspace, and what a drag shows of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from schedlab.design import editing as design_editing
from schedlab.design import pins
from schedlab.render import theme
from schedlab.render.chart import Line
from schedlab.schedules import Schedule, Stage
from schedlab.schedules.clocks import UNIT_NAMES
from schedlab.schedules.conversion import ratios
from schedlab.schedules.editing import context_at
from schedlab.schedules.operators import Repeat
from schedlab.schedules.outline import turns
from schedlab.schedules.sketch import sketch
from schedlab.schedules.stage import Path, labels
from schedlab.ui import charts
from schedlab.ui.charts import Frame
from schedlab.ui.controls import Member, gone
from schedlab.ui.fields import Part
from schedlab.ui.loss import panel
from schedlab.ui.workspace import Workspace

SHOWN = "design.schedule"
_MOST_SPANS = 40


def shown_name(space: Workspace) -> str | None:
    """The schedule in the editor."""
    design = space.design
    if not design.schedules:
        return None
    return space.choice(SHOWN, design.exercised or design.schedule_name(), design.schedules)


def showing(space: Workspace, name: str) -> Workspace:
    return space.without_choices("design.window", "design.metric.").choose(SHOWN, name)


def schedule_of(space: Workspace, name: str) -> Schedule:
    if name not in space.design.schedules:
        raise gone("schedule")
    return space.design.schedules[name]


def with_schedule(space: Workspace, name: str, schedule: Schedule) -> Workspace:
    schedule_of(space, name)
    return space.edited(lambda design: design_editing.with_edited(design, name, schedule))


def is_pinned(space: Workspace, name: str) -> bool:
    return schedule_of(space, name) in pins.pins_for(space.design, name).values()


def pinning(space: Workspace, name: str) -> Workspace:
    """The title of a run's design says nothing of a variant, and would crowd the ranking's sentences."""
    schedule, title = schedule_of(space, name), "" if space.work.runs else space.design.title
    return space.edited(lambda design: pins.with_pin(design, name, schedule, title=title))


def axis_units(space: Workspace, name: str) -> dict[str, float]:
    """The units that the step axis can have, each with how many of it make one step."""
    clock = schedule_of(space, name).clock
    reached = ratios(space.design.run, clock)
    return {UNIT_NAMES[unit]: ratio for unit, ratio in reached.items() if ratio != 1 or unit == clock}


def axis_unit(space: Workspace, name: str) -> tuple[str, float]:
    units = axis_units(space, name)
    unit = space.choice("design.unit", next(iter(units)), units)
    return unit, units[unit]


def stage_id(path: Path) -> str:
    return "stage" + "".join(f"-{index}" for index in path)


def colors(schedule: Schedule) -> dict[Path, str]:
    """For each stage with no members, by its place in the stored stack."""
    leaves = [path for path, stage in schedule.stack.walk() if not stage.children]
    return {path: theme.color(1 + index % (len(theme.COLORS) - 1)) for index, path in enumerate(leaves)}


def spans(schedule: Schedule, scale: float) -> list[dict[str, Any]]:
    """When each stage is at work. Stages that overlap get a lane each."""
    if schedule.stack.unmuted(schedule.context()) is None:
        return []
    found: list[dict[str, Any]] = []
    names, painted, lane_ends = labels(schedule.stack), colors(schedule), list[float]()
    everything = list(turns(schedule.live, schedule.context()))
    for turn in [turn for turn in everything if not turn.stage.children][:_MOST_SPANS]:
        around = (p for p in everything if isinstance(p.stage, Repeat) and turn.path[: len(p.path)] == p.path)
        whole = next(around, turn)
        start, end = min(whole.start, schedule.length), min(whole.end, schedule.length)
        lane = next((lane for lane, taken in enumerate(lane_ends) if taken <= start), len(lane_ends))
        lane_ends[lane : lane + 1] = [end]
        path = schedule.stored_path(turn.path)
        member = Place.member_of(path)
        found.append(
            {"from": start * scale, "to": end * scale, "lane": lane, "label": names[path], "color": painted[path]}
            | {"stage": stage_id(path), "member": vars(member) if member else None}
        )
    return found


def last_step(schedule: Schedule) -> int:
    """The end of the chart's axis. A resume may lengthen the run."""
    return max(schedule.length, (schedule.resume and schedule.resume.length) or 0)


def frame_of(space: Workspace, name: str) -> Frame:
    schedule, scale = space.design.schedules[name], axis_unit(space, name)[1]
    curve = sketch(schedule)
    drawn = charts.line(Line(name, curve.steps * scale, curve.values, theme.color(0), width=2.5))
    panels = [{"lines": [drawn]}, *panel.sketch(space, name, scale)]
    return {"panels": panels, "spans": spans(schedule, scale), "end": last_step(schedule) * scale}


def schedule_part(name: str, schedule: Schedule) -> Part:
    def put(space: Workspace, new: Schedule) -> Workspace:
        """Through `Schedule.set`, so that a stage which ended with the run still does."""
        edited = old = schedule_of(space, name)
        for key, value in new:
            if value != getattr(old, key):
                edited = edited.set(key, value)
        return with_schedule(space, name, edited)

    return Part(
        f"schedule.{name}",
        lambda space: schedule_of(space, name),
        put,
        lambda space: frame_of(space, name),
        schedule.context(),
    )


@dataclass(frozen=True)
class Place:
    """Where a stage is in the design."""

    name: str
    kind: str
    path: Path = ()

    @property
    def id(self) -> str:
        return f"schedule.{self.name}.{stage_id(self.path)}.{self.kind}"

    @staticmethod
    def member_of(path: Path) -> Member | None:
        return Member(f"order.{stage_id(path[:-1])}", path[-1]) if path else None

    def member(self, index: int, stage: Stage) -> "Place":
        return replace(self, path=(*self.path, index), kind=stage.kind)

    def find(self, schedule: Schedule) -> Stage | None:
        return dict(schedule.stack.walk()).get(self.path)

    def get(self, space: Workspace) -> Stage:
        stage = self.find(schedule_of(space, self.name))
        if stage is None or stage.kind != self.kind:
            raise gone("stage")
        return stage

    def put(self, space: Workspace, stage: Stage | None) -> Workspace:
        return self.edit(lambda *_: stage)(space)

    def edit(self, edit: Callable[..., Stage | None], *arguments: object) -> Callable[[Workspace], Workspace]:
        """`edit` takes the stage, the arguments, and the stage's context."""

        def handler(space: Workspace) -> Workspace:
            self.get(space)
            after = schedule_of(space, self.name).edited(self.path, lambda stage, own: edit(stage, *arguments, own))
            return space.edited(lambda design: design.with_schedule(self.name, after))

        return handler

    def part(self, schedule: Schedule) -> Part:
        context = context_at(schedule.stack, self.path, schedule.context())
        return Part(self.id, self.get, self.put, lambda space: frame_of(space, self.name), context)
