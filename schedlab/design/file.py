"""The design file: YAML in, YAML out."""

from typing import Any

from schedlab.core.errors import InputError, quoted
from schedlab.core.frozen import build
from schedlab.design.model import FORMAT_VERSION, Design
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
            f"{document.name}, line {line}", f"The key {quoted(name)} is given twice.", "Remove or rename one."
        )
    return build(Design, {name: value for name, value in fields.items() if value is not None}, document.place)


def loads(text: str, name: str = "design") -> Design:
    return from_document(parse(text, name))


def to_data(design: Design) -> dict[str, Any]:
    data = design.model_dump(mode="json", exclude_none=True)
    data["run"] = design.run.model_dump(mode="json", exclude_defaults=True)
    data["notes"] = [note.model_dump(exclude_defaults=True) for note in design.notes]
    if design.origin:
        data["origin"] = {key: value for key, value in data["origin"].items() if value or key in ("name", "text")}
    return {"schedlab": FORMAT_VERSION} | {key: value for key, value in data.items() if value}


def dumps(design: Design) -> str:
    return dump_design(to_data(design))
