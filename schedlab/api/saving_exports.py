"""Writes an export to disk: one file, or a config with the package that it needs."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePath

from schedlab.api import overwriting
from schedlab.core.errors import InputError
from schedlab.core.files import read_bytes, write_atomic
from schedlab.core.hints import Hint, Option
from schedlab.design.model import Design
from schedlab.frameworks import Export


def save_export(export: Export, out: Path, designs: Sequence[Design], inputs: Sequence[Path]) -> Export:
    """Write the export, and give it with the saved paths in its command. It replaces an input only as its edit."""
    if not export.package:
        _write_text(export, out, designs, inputs)
        return replace(export, command=export.command_for(str(out)))
    if out.suffix.lower() == ".zip":
        overwriting.protect(out, designs, inputs)
        write_atomic(out, export.archive())
        return replace(export, command=export.command_for(export.file_name, str(out)))
    is_folder = os.path.isdir(out) or out.suffix.lower() not in (".yaml", ".yml")
    config = out / export.file_name if is_folder else out
    folder = out if is_folder else out.parent / export.package_name
    _protect_text(export, config, designs, inputs)
    _write_package(export, folder, designs, inputs)
    write_atomic(config, export.content)
    return replace(export, command=export.command_for(str(config), str(folder.absolute())))


def _write_text(export: Export, out: Path, designs: Sequence[Design], inputs: Sequence[Path]) -> None:
    _protect_text(export, out, designs, inputs)
    write_atomic(out, export.content)


def _protect_later_changes(export: Export, out: Path, designs: Sequence[Design]) -> None:
    """An edit of the text that a design holds must not replace that file, once the user has changed it."""
    origins = [design.origin for design in designs if design.origin and design.loading.holds_source]
    names = {origin.name for origin in origins} | {PurePath(file.name).name for each in origins for file in each.files}
    if not (export.is_edit and out.name in names and os.path.isfile(out)):
        return
    if overwriting.text_of(out) not in [each.text for each in (export, export.before, export.after) if each]:
        what = "This file differs from the one that the edit was made in, so its own changes would be lost."
        hint = Hint("To edit it as it is now, use ", Option("into"), ". Or else choose another name.")
        raise InputError(str(out), what, hint)


def _protect_text(export: Export, out: Path, designs: Sequence[Design], inputs: Sequence[Path]) -> None:
    try:
        overwriting.protect(out, designs, inputs, edits=[export.before.text] if export.before else [])
    except InputError as refusal:
        changed = [patch.path for patch in export.patches]
        if len(changed) > 1:
            what = f"The edit changes {' and '.join(changed)}, so the result is a patch."
            hint = "Save it under a name such as edit.patch, and apply that with `git apply` in the project's root."
            raise InputError(refusal.location, f"{refusal.what} {what}", hint) from None
        if changed:
            what = f"The edit is one of {changed[0]}."
            raise InputError(
                refusal.location, f"{refusal.what} {what}", "Save it there, or under a new name."
            ) from None
        raise
    _protect_later_changes(export, out, designs)


def _write_package(export: Export, folder: Path, designs: Sequence[Design], inputs: Sequence[Path]) -> None:
    for name in export.package:
        overwriting.protect(folder / name, designs, inputs)
    project = folder / "pyproject.toml"
    if os.path.isfile(project) and export.package_name.encode() not in read_bytes(project):
        raise InputError(str(project), "The plugin would replace this file.", "Choose an empty folder.")
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise InputError(str(folder), f"The folder cannot be made: {error.strerror}.", "Choose another.") from None
    for name, text in export.package.items():
        write_atomic(folder / name, text)
