"""The Export page's choices. They are no part of the design, and last until another design is opened."""

from typing import Any

from schedlab.core.errors import InputError
from schedlab.design.model import Design
from schedlab.frameworks import ExportOptions, import_bytes, read_design
from schedlab.frameworks.adapter import Target, TargetOption
from schedlab.frameworks.exporting import pinned_grid
from schedlab.frameworks.references import recorded_variant
from schedlab.frameworks.registry import targets
from schedlab.frameworks.source import Source
from schedlab.schedules.fitting.fidelity import Tolerance
from schedlab.ui import log_reading, page
from schedlab.ui.workspace import Workspace, opening

TARGET, PLACE, INTO, VARIANT = "export.target", "export.place", "export.into", "export.variant"
TOLERANCE, MODE, SCHEDULE = "export.tolerance", "export.mode", "export.schedule"
PINS, GRID = "export.pins", "export.grid"
MODES = {"peak": "the peak", "relative": "each value", "absolute": "nothing: absolute"}


def target(space: Workspace) -> Target:
    return targets()[space.choice(TARGET, log_reading.fitting_target(space), targets())]


def places(space: Workspace) -> dict[str, str]:
    """The files that the export can go into."""
    formats, origin = target(space).formats, space.design.origin
    if origin and origin.format in formats:
        return {"own": f"Into {origin.name}", "new": "A new file", "other": "Into another file"}
    if (named := space.design.source) and named.format in formats:
        return {"other": f"Into {named.name}", "new": "A new file"}
    return {"new": "A new file", "other": "Into my file"} if formats else {}


def place(space: Workspace) -> str | None:
    return space.choice(PLACE, next(iter(places(space)), None), places(space))


def variants(space: Workspace) -> tuple[str, ...]:
    """The runs in the uploaded file."""
    if place(space) != "other" or INTO not in space.uploads or "variant" not in target(space).heeds:
        return ()
    [(name, data)] = space.read(space.uploads[INTO])
    return page.session().remembered("variants", space.uploads[INTO], lambda: import_bytes(data, name).variants)


def variant(space: Workspace) -> str | None:
    """The chosen run. At first it is the one that the design was read from, if the file has it."""
    runs = variants(space)
    return space.choice(VARIANT, recorded_variant(space.design, runs) or runs[0], runs) if runs else None


def file(space: Workspace) -> ExportOptions:
    where, origin = place(space), space.design.origin
    if where == "own" and origin:
        return ExportOptions(into=opening.own_source(space, origin))
    if where != "other" or INTO not in space.uploads:
        return ExportOptions(new=where is not None)
    [(name, data)] = space.read(space.uploads[INTO])
    return ExportOptions(into=Source.from_bytes(data, name), variant=variant(space))


def own_options(space: Workspace) -> dict[str, TargetOption]:
    """Those that the target declares and that apply, by the name of their choice."""
    chosen = file(space)
    return {f"export.own.{o.name}": o for o in target(space).options if o.applies(space.design, chosen)}


def tolerance(space: Workspace) -> dict[str, Any]:
    """The keywords of the tolerance. One that cannot be read raises."""
    typed = space.choice(TOLERANCE, "").strip() or None
    mode = space.choice(MODE, "peak", MODES)
    Tolerance.chosen(typed, mode)
    return {"tolerance": typed, "tolerance_mode": mode}


def keywords(space: Workspace) -> dict[str, Any]:
    """The page's choices, as the keywords of the export operation."""
    design = space.design
    heeds = target(space).heeds
    where = file(space)
    if design.source and place(space) == "other" and where.into is None:
        what = f"The design was read from {design.source.name}, and does not hold its text."
        raise InputError("", what, "Give that file on this page, or choose “A new file”.")
    chosen = {"into": where.into, "new": where.new, "variant": where.variant}
    chosen |= {option.name: space.choice(name, None) or None for name, option in own_options(space).items()}
    if "tolerance" in heeds:
        chosen |= tolerance(space)
    if "schedule" in heeds and design.schedules:
        chosen["param"] = space.choice(SCHEDULE, design.schedule_name(), design.schedules)
    return chosen | {"grid": _grid(space) if "grid" in heeds else None}


def _grid(space: Workspace) -> dict[str, Design]:
    design = space.design
    others = pinned_grid(design) if design.schedules and space.choice(PINS, False) else {}
    if GRID in space.uploads:
        others |= {name: read_design(data, name) for name, data in space.read(space.uploads[GRID])}
    return {design.title or "this design": design} | others if others else {}
