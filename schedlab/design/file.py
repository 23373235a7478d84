"""The design file: YAML in, YAML out."""

import os
from pathlib import Path, PureWindowsPath
from typing import Any

from schedlab.core import limits
from schedlab.core.errors import InputError, quoted
from schedlab.core.frozen import build
from schedlab.core.hints import Hint, Option
from schedlab.core.location import Location, in_design
from schedlab.design.loading import Loading
from schedlab.design.model import FORMAT_VERSION, Design
from schedlab.design.reference import reference_to
from schedlab.sources.yaml.emitter import dump_design
from schedlab.sources.yaml.parser import Document, parse


def is_design(data: Any) -> bool:
    return isinstance(data, dict) and any(str(key).lower() in ("schedlab", "schedules") for key in data)


def from_document(document: Document) -> Design:
    fields = dict(document.data) if isinstance(document.data, dict) else {}
    key = next((key for key in fields if str(key).lower() == "schedlab"), None)
    if key is None:
        raise InputError(
            document.place(()), "The format version is missing.", f"Begin with 'schedlab: {FORMAT_VERSION}'."
        )
    if str(version := fields.pop(key)) not in (str(FORMAT_VERSION), f"{FORMAT_VERSION}.0"):
        raise InputError(
            document.place([key]),
            f"This schedlab reads format {FORMAT_VERSION}, and the file says {quoted(version)}.",
            "Upgrade schedlab, or correct the version.",
        )
    if document.repeated:
        name, line = document.repeated[0]
        raise InputError(
            Location(document.name, line), f"The key {quoted(name)} is given twice.", "Remove or rename one."
        )
    design = build(Design, {name: value for name, value in fields.items() if value is not None}, document.place)
    return design.replace(loading=Loading(holds_source=True)) if design.origin else design


def loads(text: str, name: str = "design") -> Design:
    return from_document(parse(text, name))


def to_data(design: Design) -> dict[str, Any]:
    data = design.model_dump(mode="json", exclude_none=True)
    data["run"] = design.run.model_dump(mode="json", exclude_defaults=True)
    data["notes"] = [note.model_dump(exclude_defaults=True) for note in design.notes]
    if design.origin:
        data["origin"] = {key: value for key, value in data["origin"].items() if value or key in ("name", "text")}
    if design.source:
        data["source"] = design.source.model_dump(mode="json", exclude_defaults=True)
    return {"schedlab": FORMAT_VERSION} | {key: value for key, value in data.items() if value}


def dumps(design: Design, folder: Path | None = None, *, with_source: bool | None = None) -> str:
    """The text of a design file that will lie in `folder`, by default the working one.

    It names the source by its path and digest. It holds the text only `with_source`, or if it was read with it.
    """
    if with_source and design.source:
        hint = Hint("Put that file back, or leave out ", Option("with_source"), ".")
        raise InputError(in_design("source"), design.source.why_missing, hint)
    keeps_text = design.loading.holds_source if with_source is None else with_source
    path = _relative(design.loading.source, folder or Path()) if design.loading.source else None
    if design.origin and not keeps_text:
        design = design.replace(
            origin=None, source=reference_to(design.origin, path or PureWindowsPath(design.origin.name).name)
        )
    elif design.source and path:
        design = design.replace(source=design.source.replace(path=path))
    text = dump_design(to_data(design))
    if design.origin and len(text.encode()) > limits.CONFIG_BYTES:
        what = "With the text of its source, the design is larger than a design file may be."
        raise InputError(in_design("source"), what, Hint("Leave out ", Option("with_source"), "."))
    return text


def _relative(source: Path, folder: Path) -> str:
    try:
        return Path(os.path.relpath(os.path.realpath(source), os.path.realpath(folder))).as_posix()
    except ValueError:  # On Windows, no relative path leads to another drive.
        return source.name
