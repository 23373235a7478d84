"""The metric that a ReduceLROnPlateau watches: a synthetic one, or the user's own from a table."""

from dataclasses import replace

from schedlab.core.errors import InputError, quoted
from schedlab.logs import NO_COLUMN, LogOptions, read_uploads
from schedlab.schedules.torch.plateau import Metric, ReduceLROnPlateau
from schedlab.ui import controls, fields
from schedlab.ui.controls import Node
from schedlab.ui.design.parts import Place
from schedlab.ui.spelling import as_inputs, spelled
from schedlab.ui.workspace import Workspace
from schedlab.ui.workspace.model import Upload

_TABLE, _FOR, _COLUMN, _SAID = (f"design.metric.{name}" for name in ("table", "for", "column", "said"))


def _with_metric(space: Workspace, place: Place, metric: Metric) -> Workspace:
    return place.put(space, place.get(space).replace(metric=metric))


def _metric(space: Workspace, place: Place) -> Metric:
    stage = place.get(space)
    assert isinstance(stage, ReduceLROnPlateau)
    return stage.metric


def settings(space: Workspace, stage: ReduceLROnPlateau, place: Place) -> Node:
    part = replace(
        place.part(space.design.schedules[place.name]),
        id=f"{place.id}.metric",
        get=lambda space: _metric(space, place),
        put=lambda space, metric: _with_metric(space, place, metric),
    )
    if stage.metric.values:
        label = f"Drop your {len(stage.metric.values):,} values"
        own = controls.Button(f"{part.id}.drop", label, lambda s: part.replace(s, values=None).without_choices(_SAID))
        shown = [own, *controls.notes(space.choice(_SAID, []))]
    else:
        shown = [fields.several(part, stage.metric, ["start", "end", "half_life", "noise", "seed"])]
    ask = controls.Button(f"{part.id}.own", "Use my own values", lambda space: space.choose(_FOR, list(place.path)))
    return controls.fold("The metric that it watches", *shown, controls.row(ask))


def _read(space: Workspace, place: Place) -> Workspace:
    """What is wrong with the table is kept beside it, since naming a column can mend it."""
    column = space.choice(_COLUMN, "").strip() or None
    options = LogOptions(column, NO_COLUMN if column else None, rows="episodes", noun="value")
    try:
        trace = read_uploads(space.read(space.uploads[_TABLE]), options)
        name = "reward" if trace.tracks or not trace.series("loss") else "loss"
        metric = _metric(space, place).replace(values=trace.require(name).values.tolist())
    except InputError as error:
        hint = error.hint.text(as_inputs) if column else "Type the name of its column."
        return space.choose(_SAID, [f"{error.what} {hint}"])
    said = [f"The values are those of {quoted(trace.taken[name])}.", *map(spelled, trace.diagnostics)]
    return _with_metric(space, place, metric).choose(_SAID, said)


def upload_panel(space: Workspace, name: str) -> Node | None:
    """Shown once a stage's card has asked for it."""
    if (path := space.choice(_FOR, None)) is None:
        return None
    place = Place(name, ReduceLROnPlateau.kind, tuple(path))
    if not isinstance(place.find(space.design.schedules[name]), ReduceLROnPlateau):
        return None

    def uploaded(space: Workspace, uploads: list[Upload]) -> Workspace:
        space, files = space.holding(uploads)
        return _read(space.with_upload(_TABLE, files), place)

    def named(space: Workspace, column: str) -> Workspace:
        space = space.choose(_COLUMN, column)
        return _read(space, place) if _TABLE in space.uploads else space

    table = controls.Uploader("metric.files", "Your metric: a table with a row for each step()", uploaded, takes="file")
    column = controls.Box(_COLUMN, "Its column, if it has several", space.choice(_COLUMN, ""), named, wide=True)
    close = controls.Button("metric.close", "Close", lambda space: space.choose(_FOR, None), kind="quiet")
    return controls.group("sheet", table, controls.row(column, close), *controls.notes(space.choice(_SAID, [])))
