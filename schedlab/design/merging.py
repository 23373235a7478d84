"""A user's edits, carried over to a new reading of their file."""

from typing import Any

from schedlab.core.errors import InputError
from schedlab.core.frozen import build
from schedlab.curriculum.model import Curriculum
from schedlab.design.model import Design
from schedlab.design.rescaling import Rescale, rescaled
from schedlab.schedules import Schedule


def _merged(old: Any, edited: Any, new: Any) -> Any:
    if edited in (old, new):
        return new
    if new == old:
        return edited
    if all(isinstance(one, dict) for one in (old, edited, new)) and old.keys() == edited.keys() == new.keys():
        return {key: _merged(old[key], edited[key], new[key]) for key in new}
    if all(isinstance(one, list) for one in (old, edited, new)) and len(old) == len(edited) == len(new):
        return [_merged(*three) for three in zip(old, edited, new, strict=True)]
    return new


def _schedule(old: Schedule, edited: Schedule, new: Schedule) -> Schedule:
    try:
        return build(Schedule, _merged(*(one.model_dump(mode="json") for one in (old, edited, new))))
    except InputError:
        return new


def _curriculum(old: Curriculum | None, edited: Curriculum | None, new: Curriculum | None) -> Curriculum | None:
    """Edited lessons stay whole. No config has a learner, so having one is no edit of the file's lessons."""
    if (edited and edited.replace(learner=None)) != old:
        return edited
    return new and new.replace(learner=edited and edited.learner)


def _rescaled_as(edited: Design, old: Design, new: Design) -> tuple[Design, Design]:
    """Both readings for the batch that the edits have, so that their lengths belong to it."""
    figures = {
        name: figure
        for name in ("batch_size", "accumulation", "devices")
        if getattr(old.run, name) == getattr(new.run, name) != (figure := getattr(edited.run, name))
    }
    try:
        return (rescaled(old, Rescale(**figures))[0], rescaled(new, Rescale(**figures))[0]) if figures else (old, new)
    except InputError:
        return old, new


def read_again(old: Design, edited: Design, new: Design) -> Design:
    """`edited` came from the reading `old`. Where it and the new reading differ from that, the reading wins."""
    old, new = _rescaled_as(edited, old, new)
    schedules = {name: one for name, one in new.schedules.items() if name not in old.schedules}
    for name, one in edited.schedules.items():
        if name not in old.schedules:
            schedules.setdefault(name, one)
        elif name in new.schedules:
            schedules[name] = _schedule(old.schedules[name], one, new.schedules[name])
    order = [name for name in dict.fromkeys([*edited.schedules, *new.schedules]) if name in schedules]
    run = _merged(*(one.run.model_dump() for one in (old, edited, new)))
    origin = new.origin.after(edited.origin) if new.origin and edited.origin else new.origin
    curriculum = _curriculum(old.curriculum, edited.curriculum, new.curriculum)
    ordered = {name: schedules[name] for name in order}
    return edited.replace(schedules=ordered, run=run, curriculum=curriculum, origin=origin)


def loses_edits(old: Design, edited: Design, new: Design) -> bool:
    """Whether `read_again` lets the reading win over an edit."""

    def is_lost(old: Any, edited: Any, merged: Any) -> bool:
        if all(isinstance(one, dict) for one in (old, edited, merged)) and old.keys() == edited.keys() == merged.keys():
            return any(is_lost(old[key], edited[key], merged[key]) for key in old)
        if all(isinstance(one, list) for one in (old, edited, merged)) and len(old) == len(edited) == len(merged):
            return any(map(is_lost, old, edited, merged))
        return edited not in (old, merged)

    old, new = _rescaled_as(edited, old, new)
    return is_lost(*(one.model_dump(mode="json")["schedules"] for one in (old, edited, read_again(old, edited, new))))
