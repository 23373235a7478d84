"""What every stage is, and the registry that feeds the forms, the file and the reference."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Annotated, Any, ClassVar, Literal, Self, get_args

import numpy as np
from pydantic import Field, PlainSerializer, PlainValidator, TypeAdapter

from schedlab.core import limits
from schedlab.core.arrays import Floats
from schedlab.core.errors import quoted, suggestion
from schedlab.core.frozen import Frozen, to_amount, to_count, to_number, wrong
from schedlab.schedules.units import (
    STEPS,
    rescaled_fields,
)

Path = tuple[int, ...]
"""The way to a stage: which child to take at each level."""

BLOCK = 1 << 15
"""Steps evaluated at once: few enough to stay in the processor's cache."""

REST = "rest"
"""The length of a stage that takes all the time that the other stages leave."""

STAGES: dict[str, type["Stage"]] = {}


@dataclass(frozen=True)
class Context:
    """What a stage needs to know of its schedule."""

    length: int
    base: float
    group: int = 0
    groups: int = 1
    turn: int | None = None
    """The steps that a member of a sequence or a repeat has for itself. Other stages have the whole run."""

    @property
    def room(self) -> int:
        """The steps that the stage can take."""
        return self.length if self.turn is None else self.turn

    def within(self, steps: int) -> "Context":
        return replace(self, turn=max(steps, 0))

    def steps(self, length: int | str) -> int:
        """A count, a percentage of the run, or the rest of it, in steps."""
        if length == REST:
            return self.room
        return round(float(length[:-1]) * self.length / 100) if isinstance(length, str) else length

    def share(self, steps: int) -> str:
        """The shortest percentage of the run that comes to these steps.

        >>> Context(length=3750, base=1).share(1775)
        '47.33%'
        """
        shares = (f"{round(100 * steps / self.length, digits):.15g}%" for digits in range(16))
        return next(share for share in shares if self.steps(share) == steps)


def refuse_share(value: Any) -> None:
    """Some trainers take 0.05 for a share of the run. Here that would be less than one step."""
    if 0 < (share := to_amount(value)) < 1:
        raise ValueError(f"{quoted(value)} is less than one step. Did you mean {100 * share:.12g}%?")


def to_length(value: Any) -> int | str:
    if isinstance(value, str) and value.strip().endswith("%"):
        share = to_number(value.strip()[:-1])
        if not 0 <= share <= 10_000:
            raise ValueError(f"{quoted(value)} is out of range. Write a percentage from 0% to 10000%.")
        return f"{share:.15g}%"
    refuse_share(value)
    count = to_count(value)
    if not 0 <= count <= limits.STEPS:
        raise ValueError(f"{quoted(value)} is out of range. Write 0 to {limits.STEPS:,} steps, or a percentage.")
    return count


Length = Annotated[int | str, PlainValidator(to_length), PlainSerializer(lambda length: length), STEPS]


def _to_duration(value: Any) -> int | str:
    return REST if isinstance(value, str) and value.strip().lower() == REST else to_length(value)


_OR_REST = PlainValidator(_to_duration)
Duration = Annotated[int | str, _OR_REST, PlainSerializer(lambda length: length), STEPS]
"""A length that may also be the rest of the run."""


def takes_rest(kind: type["Stage"]) -> bool:
    """Whether the `length` of this kind of stage may be the rest of the run."""
    if (field := kind.model_fields.get("length")) is None:
        return False
    return _OR_REST in field.metadata or Duration in get_args(field.annotation)


class Stage(Frozen):
    """A subclass with a `kind` joins the registry. Its docstring's first line is its help."""

    kind: ClassVar[str]
    family: ClassVar[Literal["shape", "operator", "torch"]]
    formula: ClassVar[str]
    """The value at step t, as the app and the reference show it."""
    holds: ClassVar[str] = ""
    """The field with this stage's members, if it has any."""

    muted: bool = Field(False, description="Leave the stage out without losing its settings.")

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        if "kind" in cls.__dict__:
            STAGES[cls.kind] = cls

    @classmethod
    def summary(cls) -> str:
        return (cls.__doc__ or "").strip().splitlines()[0]

    @classmethod
    def starter(cls, context: Context) -> dict[str, Any]:
        """Arguments that make a sensible new stage for this run."""
        return {}

    def factors(self, steps: Floats, context: Context) -> Floats:
        """The factor on `base` at each step; NaN from where torch raises."""
        raise NotImplementedError

    def bounds(self, low: Floats, high: Floats, context: Context) -> tuple[Floats, Floats]:
        """Limits that the factor stays within on each range of steps `low[i]..high[i]`."""
        raise NotImplementedError

    def span(self, context: Context) -> int | None:
        """The step at which the stage has done its work; None if it never has."""
        return None

    def marks(self, low: float, high: float, context: Context) -> Floats:
        """Steps at which the curve bends or jumps. A spread of them, where `low..high` has thousands."""
        span = self.span(context)
        return np.array([] if span is None else [span], dtype=float)

    def members_at(self, step: float, context: Context) -> list[tuple[int, float]]:
        """The members that make an operator's value at `step`: each one's index and its own step."""
        return [(index, step) for index in range(len(self.children))]

    def describe(self, context: Context) -> str:
        """What the stage does by itself, to follow its name in a sentence."""
        raise NotImplementedError

    def rescaled(self, ratio: float) -> Self:
        """The same curve on a clock that ticks `ratio` times as often, as far as whole steps allow."""
        return rescaled_fields(self, ratio)

    @property
    def children(self) -> tuple["Stage", ...]:
        members = getattr(self, self.holds) if self.holds else ()
        return members if isinstance(members, tuple) else (members,)

    def with_children(self, children: Sequence["Stage"]) -> Self:
        single = isinstance(getattr(self, self.holds), Stage)
        return self.replace(**{self.holds: children[0] if single else tuple(children)})

    def without(self, index: int, context: Context) -> Self | None:
        """This stage less one member; None when nothing is left."""
        rest = self.children[:index] + self.children[index + 1 :]
        return self.with_children(rest) if rest else None

    def unmuted(self, context: Context) -> "Stage | None":
        """The stage as it runs, with every muted part taken out."""
        stage = None if self.muted else self
        for index, child in reversed(list(enumerate(self.children))):
            if stage is None:
                break
            live = child.unmuted(context)
            if live is None:
                stage = stage.without(index, context)
            elif live is not child:
                stage = stage.with_children((*stage.children[:index], live, *stage.children[index + 1 :]))
        return stage

    def member_contexts(self, context: Context) -> list[Context]:
        """A context for each member, with the room that this stage gives it."""
        return [context] * len(self.children)

    @property
    def fills_room(self) -> bool:
        """Whether its own length, or that of a stage in it, is the rest of the run."""
        return any(_fills_room(value) for value in vars(self).values())

    def resolved(self, context: Context) -> Self:
        """The same stage, with a count of steps for each length that is the rest of the run."""
        if not self.fills_room:
            return self
        fields = {name: _resolved(value, context) for name, value in self if name != self.holds}
        stage = self.model_copy(update=fields)
        members = zip(self.children, self.member_contexts(context), strict=True)
        return stage.with_children([member.resolved(own) for member, own in members]) if self.holds else stage

    def walk(self, path: Path = ()) -> Iterator[tuple[Path, "Stage"]]:
        yield path, self
        for index, child in enumerate(self.children):
            yield from child.walk((*path, index))

    @property
    def closed_form(self) -> bool:
        """Whether any step can be evaluated without the ones before it."""
        return self.family != "torch" and all(child.closed_form for child in self.children)


def _fills_room(value: object) -> bool:
    if isinstance(value, tuple):
        return bool(value) and not isinstance(value[0], tuple | int | float) and any(map(_fills_room, value))
    return value.fills_room if isinstance(value, Stage) else value == REST


def _resolved(value: object, context: Context) -> object:
    """A field's value. The function that a torch scheduler takes can be a stage, or one for each parameter group."""
    if isinstance(value, tuple):
        return tuple(_resolved(item, context) for item in value)
    if isinstance(value, Stage):
        return value.resolved(context)
    return context.room if value == REST else value


def labels(stack: Stage) -> dict[Path, str]:
    """A name for each stage: its kind, numbered where the stack has several."""
    total, seen = Counter(stage.kind for _, stage in stack.walk()), Counter[str]()
    names = {}
    for path, stage in stack.walk():
        seen[stage.kind] += 1
        names[path] = f"{stage.kind} {seen[stage.kind]}" if total[stage.kind] > 1 else stage.kind
    return names


@cache
def _named(kind: str) -> TypeAdapter[dict[str, Stage]]:
    """Validates under the stage's name, so that the name shows in the place of an error."""
    return TypeAdapter(dict[str, STAGES[kind]])  # type: ignore[valid-type]


def kind_named(name: object) -> str | None:
    return _spellings(len(STAGES)).get(str(name).lower())


@cache
def _spellings(registered: int) -> dict[str, str]:
    """Made anew when more stages have been registered."""
    return {kind.lower(): kind for kind in STAGES}


def parse_stage(data: Any) -> Stage:
    if isinstance(data, Stage):
        return data
    if isinstance(data, str):
        data = {data: None}
    if not isinstance(data, dict) or len(data) != 1:
        raise wrong(
            "A stage is a mapping with one key, such as 'linear: {start: 1, end: 0, length: 100}'. "
            "Indent its fields under its name, and put several stages in 'multiply' or 'sequence'."
        )
    [(name, fields)] = data.items()
    kind = kind_named(name)
    if kind is None:
        raise wrong(f"Unknown stage {quoted(name)}. {suggestion(name, STAGES)}", str(name))
    return _named(kind).validate_python({kind: {} if fields is None else fields})[kind]


def dump_stage(stage: Stage) -> dict[str, Any]:
    """Every field but the unset ones, so that a stored stage does not lean on defaults."""
    return {stage.kind: stage.model_dump(mode="json", exclude_none=True, exclude=None if stage.muted else {"muted"})}


AnyStage = Annotated[Stage, PlainValidator(parse_stage), PlainSerializer(dump_stage)]
