"""The version of a package that a script is drawn for."""

from schedlab.core.errors import InputError, quoted
from schedlab.core.location import Location
from schedlab.pyreader.packages import ScriptReader
from schedlab.pyreader.provenance import Provenance
from schedlab.pyreader.values import Known, provenance_of
from schedlab.sources.pins import Version, version_of
from schedlab.sources.settings import Setting
from schedlab.sources.spans import Place


def version_in_script(reader: ScriptReader, package: str, newest: str, parts: int = 2) -> tuple[Version, Provenance]:
    """The one that is given or pinned, or else the newest; and the setting that it rests on."""
    name = f"version({package})"
    pin = None if reader.is_given(name) else reader.pin(package)
    like = Setting(name, "", Place(pin.path, pin.line), "default") if pin else None
    stated = reader.setting(name, Known(pin.version if pin else newest), like=like)
    text = getattr(stated, "value", "")
    if (version := version_of(text, parts)) is None:
        raise InputError(Location(subject=name), f"{quoted(text)} is no version.", f"Write one such as {newest}.")
    return version, provenance_of(stated)
