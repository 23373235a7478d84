"""A finished draft as an export: a patch for each file that has changed."""

import posixpath
from dataclasses import replace
from typing import Any

from schedlab.core import files
from schedlab.core.hints import Hint, Option
from schedlab.core.location import Location
from schedlab.frameworks.export import Export, shell_word
from schedlab.frameworks.report import Report
from schedlab.frameworks.source import Source
from schedlab.frameworks.write_back.draft import Draft
from schedlab.frameworks.write_back.shared_files import note_other_users
from schedlab.sources import notebook
from schedlab.sources.patches import Patch


def write_data(report: Report, into: Source, data: Any, usual_name: str, command: str = "") -> Export:
    """The export that makes a YAML or JSON file load as `data`, for a framework whose settings are nested."""
    draft = Draft.of(report.design, into)
    return as_export(report, draft.edited(draft.source.edits_for(data)), usual_name, command)


def as_export(report: Report, draft: Draft, usual_name: str, command: str = "") -> Export:
    """`usual_name` is for pasted text, which has no name. `FILE` in the command stands for the opened file."""
    main = _as_saved(report, draft, usual_name)
    helpers = [file for file in draft.files[1:] if file.new != file.old and file.path != draft.path]
    patches = (main, *helpers) if main.new != main.old else tuple(helpers)
    for helper in helpers:
        report.note("other-file", "The edit changes this file.", at=Location(helper.path))
        note_other_users(report, helper.path, draft)
    if draft.opened.notebook is not None:
        command = ""  # A notebook is run from Jupyter.
    elif helpers:
        command = command.replace("FILE", shell_word(posixpath.basename(main.path)))
    if len(patches) > 1:
        text = "".join(patch.diff for patch in patches)
        name = posixpath.splitext(posixpath.basename(main.path))[0] + ".patch"
        return replace(report.new_file(text, name, command), patches=patches, after=draft.source)
    if helpers:
        changed = helpers[0]
        before = Source(changed.path, changed.old, changed.encoding)
    else:
        changed = main
        before = replace(draft.opened, text=draft.files[0].old)
    export = report.new_file(changed.new, posixpath.basename(changed.path), command)
    return replace(export, patches=patches, before=before, after=draft.source, encoding=changed.encoding)


def _as_saved(report: Report, draft: Draft, usual_name: str) -> Patch:
    """The patch of the opened file, under the name that it is saved with. A notebook's code goes into its cells."""
    source = draft.opened
    code = draft.files[0]
    if source.notebook is not None:
        old = files.decode(source.notebook, source.name)
        new = notebook.with_code(old.text, source.name, code.old, code.new)
        return Patch(posixpath.join(source.folder, source.file_name("train.ipynb")), old.text, new, old.encoding)
    name = source.file_name(usual_name)
    if source.is_notebook:
        name = posixpath.splitext(name)[0] + ".py"
        message = "These are only the notebook's code cells, as the notebook itself is not at hand."
        report.note("notebook-code", message, Hint("Give it with ", Option("into"), " to get it back whole."))
    return replace(code, path=posixpath.join(source.folder, name))
