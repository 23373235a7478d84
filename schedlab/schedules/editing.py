"""Edits of a stack. Each gives a new stack, and leaves the old one as it was."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import accumulate, pairwise

from schedlab.core.errors import InputError
from schedlab.core.frozen import build
from schedlab.schedules import operators
from schedlab.schedules.operators import Multiply, Sequential
from schedlab.schedules.shapes import Constant, Cosine, Linear
from schedlab.schedules.stage import REST, STAGES, Context, Path, Stage, takes_rest
from schedlab.schedules.torch.chainable import Geometric, LinearLR, Timed
from schedlab.schedules.torch.containers import ChainedScheduler, SequentialLR

TWINS = {
    "multiply": "ChainedScheduler",
    "ChainedScheduler": "multiply",
    "sequence": "SequentialLR",
    "SequentialLR": "sequence",
}


def is_group(stage: Stage) -> bool:
    """Whether it holds a list of members."""
    return stage.holds in ("stages", "schedulers")


def new_stage(kind: str, context: Context) -> Stage:
    return build(STAGES[kind], STAGES[kind].starter(context))


def stage_at(stack: Stage, path: Path) -> Stage:
    return stage_at(stack.children[path[0]], path[1:]) if path else stack


def context_at(stack: Stage, path: Path, context: Context) -> Context:
    """The context of the stage at `path`, with the room that it has there."""
    if not path:
        return context
    return context_at(stack.children[path[0]], path[1:], stack.member_contexts(context)[path[0]])


def edited(stage: Stage, path: Path, edit: Callable[[Stage, Context], Stage | None], context: Context) -> Stage | None:
    """The stack with the stage at `path` changed, or removed if `edit` gives None. None if nothing is left."""
    if not path:
        return edit(stage, context)
    index, members = path[0], list(stage.children)
    if (member := edited(members[index], path[1:], edit, stage.member_contexts(context)[index])) is None:
        return _without(stage, index, context)
    members[index] = member
    return with_members(stage, members, context)


def _without(stage: Stage, index: int, context: Context) -> Stage | None:
    """A group that is left with torch's schedulers alone becomes torch's container."""
    rest = stage.without(index, context)
    if rest is None or stage.children[index].family == "torch":
        return rest
    return swapped(rest, context) if all(member.family == "torch" for member in rest.children) else rest


def with_members(stage: Stage, members: Sequence[Stage], context: Context) -> Stage:
    """The stage with as many other members. torch's container becomes an operator if it cannot hold them."""
    if is_group(stage) and stage.family == "torch" and any(member.family != "torch" for member in members):
        stage = swapped(stage, context)
    try:
        return stage.with_children(members)
    except InputError:
        # The new member has no length of its own, so the old timing is written out.
        if isinstance(stage, Sequential):
            return stage.replace(milestones=stage.starts(context)[1:], **{stage.holds: tuple(members)})
        if isinstance(stage, operators.Repeat):
            return stage.replace(length=stage.period(context), stage=members[0])
        raise


def with_rest(stage: Stage, context: Context) -> Stage:
    """The same curve, with the rest of the run as the length of each stage that ends exactly with the run.

    That is how a trainer's decay is meant, and a file that gives the last stage as a count or a percentage.
    """
    if isinstance(stage, operators.Repeat) or stage.fills_room:
        return stage
    if not stage.children:
        ends_with_run = takes_rest(type(stage)) and context.room and stage.span(context) == context.room
        is_plain = getattr(stage, "skip", 0) == 0
        return stage.replace(length=REST) if ends_with_run and is_plain else stage
    members = list(stage.children)
    contexts = stage.member_contexts(context)
    for index in [-1] if isinstance(stage, Sequential) else range(len(members)):
        members[index] = with_rest(members[index], contexts[index])
    return stage if tuple(members) == stage.children else stage.with_children(members)


def _durations(members: Sequence[Stage], context: Context) -> list[int]:
    """How long each member would last in turn: its own length if that leaves room, or else an even share."""
    spans = [member.span(context) for member in members]
    return [span if span and span < context.room else max(1, context.room // len(members)) for span in spans]


def grouped(
    members: Sequence[Stage], in_sequence: bool, context: Context, *, torch: bool = True, starts: Sequence[int] = ()
) -> Stage:
    """The members at the same time or one after another: in torch's container if they are all torch's."""
    torch = torch and all(member.family == "torch" for member in members)
    if not in_sequence:
        return ChainedScheduler(schedulers=tuple(members)) if torch else Multiply(stages=tuple(members))
    milestones = tuple(starts[1:] if starts else accumulate(_durations(members, context)[:-1]))
    if torch:
        return SequentialLR(schedulers=tuple(members), milestones=milestones)
    with suppress(InputError):
        by_own_lengths = build(operators.Sequence, {"stages": members})
        if by_own_lengths.starts(context)[1:] == list(milestones):
            return by_own_lengths
    return operators.Sequence(stages=tuple(members), milestones=milestones)


def _ending_with(stage: Stage, room: int, context: Context) -> Stage | None:
    """The last member of a sequence, made to end with the `room` that is left. None if no field says so."""
    return stage.replace(length=REST) if takes_rest(type(stage)) else with_span(stage, room, context)


def regrouped(group: Stage, in_sequence: bool, context: Context) -> Stage:
    """In a sequence, the last member is shortened to end with the run."""
    members = list(group.children)
    room = context.room - sum(_durations(members, context)[:-1])
    if in_sequence and 0 < room < (members[-1].span(context) or 0):
        members[-1] = _ending_with(members[-1], room, context) or members[-1]
    return grouped(members, in_sequence, context).replace(muted=group.muted)


def reordered_as_before(group: Stage, earlier: Iterable[Stage], context: Context) -> Stage:
    """The group in its other order. If it had that order in one of the `earlier` stacks, its timing comes back."""
    in_sequence = not isinstance(group, Sequential)
    kinds = [member.kind for member in group.children]
    for old in earlier:
        if not is_group(old) or [member.kind for member in old.children] != kinds:
            break
        if isinstance(old, Sequential) == in_sequence:
            if regrouped(old, not in_sequence, context).children == group.children:
                return old
            if isinstance(old, Sequential) and old.milestones is not None:
                return old.with_children(group.children)
            break
    return regrouped(group, in_sequence, context)


def warm_up_and_cosine() -> Stage:
    """Together they take the whole run, whatever its length."""
    return operators.Sequence(stages=(Linear(start=0.01, end=1, length="5%"), Cosine(start=1, end=0.01, length=REST)))


def swapped(group: Stage, context: Context) -> Stage:
    """torch's container for the operator, or the operator for torch's container."""
    starts = group.starts(context) if isinstance(group, Sequential) else []
    other = grouped(group.children, bool(starts), context, torch=group.family != "torch", starts=starts)
    return other.replace(muted=group.muted)


def added(stage: Stage, member: Stage, context: Context) -> Stage:
    """`member` at the end of a group, or beside a single stage."""
    if not is_group(stage):
        return member if stage == Constant() else grouped([stage, member], False, context)
    members, torch = [*stage.children, member], stage.family == "torch"
    if not isinstance(stage, Sequential):
        return grouped(members, False, context, torch=torch).replace(muted=stage.muted)
    starts, end = stage.starts(context), stage.span(context)
    starts.append(end if end and end < context.room else max(starts[-1], (starts[-1] + context.room) // 2))
    # The old last member and the new one are each shortened to fit their turn.
    turns = ((-2, starts[-1] - starts[-2], with_span), (-1, context.room - starts[-1], _ending_with))
    for index, room, shortened in turns:
        if 0 < room < (span := members[index].span(context) or 0):
            members[index] = shortened(members[index], room, context) or members[index].rescaled(room / span)
    return grouped(members, True, context, torch=torch, starts=starts).replace(muted=stage.muted)


def warmed_up(stage: Stage, least: int, context: Context) -> Stage:
    """The stage with a linear warm-up at the same time as all that it does: 5% of the run, or `least` steps."""
    steps = max(context.steps("5%"), min(least, context.length // 2), 1)
    warm_up: Stage = Linear(start=0, end=1, length="5%" if steps == context.steps("5%") else steps)
    # In a chain, LinearLR is a clean factor only on members that just multiply.
    if all(isinstance(member, ChainedScheduler | Geometric | Timed) for _, member in stage.walk()):
        warm_up = LinearLR(start_factor=0.01, total_iters=steps)
    fits = isinstance(stage, Multiply) or (isinstance(stage, ChainedScheduler) and warm_up.family == "torch")
    if fits and not stage.muted:
        return stage.with_children([warm_up, *stage.children])
    return warm_up if stage == Constant() else grouped([warm_up, stage], False, context)


def moved(group: Stage, index: int, by: int, context: Context) -> Stage:
    """A member moves `by` places. In a sequence each takes its duration along."""
    order = list(range(len(group.children)))
    order.insert(min(max(index + by, 0), len(order) - 1), order.pop(index))
    members = [group.children[i] for i in order]
    if not isinstance(group, Sequential):
        return group.with_children(members)
    starts = group.starts(context)
    lasts = [b - a for a, b in pairwise([*starts, max(context.room, starts[-1] + 1)])]
    starts = [0, *accumulate(lasts[i] for i in order[:-1])]
    return grouped(members, True, context, torch=group.family == "torch", starts=starts).replace(muted=group.muted)


def wrapped(stage: Stage, kind: str, context: Context) -> Stage:
    """The stage nested in a new operator; `multiply` and `sequence` become torch's containers where they can."""
    if kind in ("multiply", "sequence"):
        return grouped([stage], kind == "sequence", context)
    fields = STAGES[kind].starter(context) | {"stage": stage}
    if kind == "repeat" and not 0 < (stage.span(context) or 0) < context.room:
        fields["length"] = "25%"
    return build(STAGES[kind], fields)


def with_start(group: Sequential, index: int, step: int, context: Context) -> Stage:
    """Member `index` takes over at `step`. A member that ended right at the old boundary follows it."""
    starts, members = group.starts(context), list(group.children)
    ends = [*starts[1:], max(context.room, starts[-1] + 1)]
    step = min(max(step, starts[index - 1] + 1), ends[index] - 1)
    for neighbour, duration in ((index - 1, step - starts[index - 1]), (index, ends[index] - step)):
        member = members[neighbour]
        if not member.fills_room and member.span(context) == ends[neighbour] - starts[neighbour]:
            members[neighbour] = with_span(member, duration, context) or member
    starts[index] = step
    return grouped(members, True, context, torch=group.family == "torch", starts=starts).replace(muted=group.muted)


def span_field(stage: Stage) -> str | None:
    """The one field that says how long the stage takes."""
    names = ("length", "total_iters", "T_max", "total_steps", "anneal_epochs")
    return next((name for name in names if name in type(stage).model_fields and not stage.children), None)


def is_rounded_away(stage: Stage, context: Context) -> bool:
    """Whether its length is a share of the run that comes to less than one step."""
    length = getattr(stage, "length", None)
    return isinstance(length, str) and length != REST and float(length[:-1]) > 0 and stage.span(context) == 0


def with_span(stage: Stage, steps: int, context: Context) -> Stage | None:
    """The stage taking `steps` steps, if one field says so. A percentage, or the rest, becomes a percentage."""
    if (name := span_field(stage)) is None:
        return None
    share = isinstance(getattr(stage, name), str)
    return stage.replace(**{name: context.share(steps) if share else steps})
