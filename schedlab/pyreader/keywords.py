"""The keywords of a call into a library, as settings: those that are written out, and those left to their defaults."""

from collections.abc import Mapping

from schedlab.pyreader.inputs import Data
from schedlab.pyreader.packages import Call
from schedlab.pyreader.syntax import is_constant
from schedlab.pyreader.values import Value, provenance_of
from schedlab.sources.python import PythonFile
from schedlab.sources.settings import Setting
from schedlab.sources.spans import Place, Span


def keyword_settings(call: Call, defaults: Mapping[str, Data | Value]) -> dict[str, Value]:
    """Each under its own name. One that the script works out keeps what it rests on, unless it is given."""
    reader = call.reader
    node = call.node
    file = call.frame.file if call.frame else ""
    written = {keyword.arg: keyword.value for keyword in node.keywords} if node and file else {}
    found = {}
    for name, default in defaults.items():
        like = Setting(name, "", reader.place, "default")
        if name in call.keywords:
            value = call.keywords[name]
            own = written.get(name)
            if any(isinstance(part, Setting) and part.name == name and part.flag for part in provenance_of(value)):
                found[name] = value
                continue
            if own is not None and (is_constant(own) or reader.is_given(name)):
                like = like._replace(place=Place(file, own.lineno), span=Span.of(own, file))
            elif not reader.is_given(name):
                found[name] = value
                continue
        elif call.further is not None and not reader.is_given(name):
            found[name] = reader.part_of(call.further, name, f"[{name!r}]")
            continue
        else:
            value = default if isinstance(default, Value) else reader.from_data(default)
            if node and file:
                span, template = PythonFile(file, reader.source_of(file)).room_for(name, node)
                like = like._replace(span=span, template=template)
        found[name] = reader.setting(name, value, like=like)
    return found
