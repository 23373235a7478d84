"""An edit as an export: a patch to the script that it was read from, or the flags to launch that with."""

import posixpath
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import replace

from schedlab.core.errors import ExportRefused
from schedlab.core.numerals import percent
from schedlab.design.model import Design
from schedlab.design.origin import Origin
from schedlab.frameworks.adapter import Option
from schedlab.frameworks.export import Export, ExportOptions
from schedlab.frameworks.scripts.search import Change, Reader, change_for, command_for, flags_for, gives, script_path
from schedlab.frameworks.source import Source
from schedlab.pyreader.inputs import CommandLine, Data

FLAGS = Option(
    "flags",
    "As launch flags",
    "Leave the script as it is, and give the flags to launch it with.",
    "flag",
    applies=lambda design, options: bool(
        options.into and design.origin and any(a.flag for a in design.origin.assumptions)
    ),
)
_FIGURES = {"batch_size", "accumulation", "devices"}


def own_script(design: Design, options: ExportOptions, format: str) -> Origin | None:
    """The origin, if the export is to go into it. None for a new file."""
    origin, into = design.origin, options.into
    if into is None and not options.flag(FLAGS.name):
        return None
    if origin is None or origin.format != format or (into is not None and into.text != origin.text):
        what = "An edit can only go back into the script that the design was read from."
        raise ExportRefused(into.name if into else "--flags", what, "Export to a new file.")
    return origin


def patched(
    design: Design, origin: Origin, options: ExportOptions, read: Reader, proposals: Iterable[Mapping[str, Data]] = ()
) -> Export | None:
    """None if no other values give the design. A proposal has values by name, to try before numbers are searched."""
    if (change := change_for(design, origin, read, proposals)) is None:
        return None
    ways = (_as_flags, _as_patch) if options.flag(FLAGS.name) else (_as_patch, _as_flags)
    found = ways[0](design, origin, change, read)
    if found is None and (found := ways[1](design, origin, change, read)):
        why = "The script has no flags for this edit." if found.before else "No patch to one file gives this edit."
        found = replace(found, notes=(why, *found.notes))
    wanted = design.run.model_dump(include=_FIGURES, exclude_none=True)
    if found and (left := [f"{name} = {new}" for name, new in wanted.items() if new != getattr(change.run, name)]):
        found = replace(found, notes=(*found.notes, f"The design's run has {', '.join(left)}. Set that yourself."))
    near = f"No values give the design exactly. These stay within {percent(change.error)} of its peak."
    return replace(found, notes=(*found.notes, near)) if found and change.error > 1e-9 else found


def _file_name(path: str) -> str:
    name = posixpath.basename(path)
    return name.removesuffix(".ipynb") + ".py" if name.endswith(".ipynb") else name if "." in name else "train.py"


def _as_patch(design: Design, origin: Origin, change: Change, read: Reader) -> Export | None:
    """The command line stays, as the script may need it for more than its rate, but with the new values."""
    tries = dict.fromkeys([flags_for(origin, change, adding=False), CommandLine.of(origin.arguments).launch])
    words = next((each for each in tries if gives(design, origin, change, read, each, True)), None)
    if words is None or len(change.texts) > 1:
        return None
    texts = {file.name: file.text for file in origin.files} | {"": origin.text}
    mended = {file.name or script_path(origin): texts[file.name] for file in origin.opened if file.name in texts}
    path, text = next(iter((change.texts or mended).items()), (script_path(origin), origin.text))
    file = next((each for each in origin.files if each.name == path), None)
    before = Source(file.name, file.text, file.encoding) if file else Source.from_origin(origin)
    notes = [f"The change is in {path}."] if file else []
    notes += [f"This leaves out the fix in {other}. Make that change too." for other in mended if other != path]
    if path.endswith(".ipynb"):
        notes.append("These are the notebook's code cells. Make the same change in the notebook.")
    command = command_for(origin, words, shlex.quote(origin.name) if file else "FILE")
    return Export(text, _file_name(path), notes=tuple(notes), command=command, before=before)


def _as_flags(design: Design, origin: Origin, change: Change, read: Reader) -> Export | None:
    words = flags_for(origin, change)
    if change.literals or not gives(design, origin, change, read, words, False):
        return None
    command = command_for(origin, words, shlex.quote(origin.name))
    return Export(f"{command}\n", "launch.sh", notes=("The script stays as it is.",))
