"""Opening a run's folder together with the script or the config that lies in it."""

from collections.abc import Sequence
from dataclasses import replace

from schedlab.core.errors import InputError
from schedlab.logs.files import ZIP_MARK
from schedlab.pyreader.project import Bundle
from schedlab.runs.plan.folders import plan_in
from schedlab.ui.workspace import opening
from schedlab.ui.workspace.model import Upload, Workspace
from schedlab.ui.workspace.opening import Opened


def plan_among(uploads: Sequence[Upload]) -> str | None:
    """Its path in the folder or the zip. A run's own saved config is opened with it, and is not looked for."""
    try:
        found = None if opening.run_configs(uploads) else plan_in(Bundle.uploaded(uploads))
    except InputError:
        return None
    return found[0] if found else None


def open_folder(space: Workspace, uploads: Sequence[Upload]) -> Opened:
    """The files of a run's folder, or its zip."""
    if not (wanted := opening.run_files(uploads)):
        raise InputError(
            "", "The folder holds no log.", "Choose the folder of a run, with its event files or its table."
        )
    code = [each for each in uploads if each not in wanted or (len(uploads) == 1 and each[1].startswith(ZIP_MARK))]
    space, log = opening.holding_log(space.without_choices("open.panel"), wanted)
    if opening.run_configs(wanted) or (plan := plan_among(code)) is None:
        return opening.open_run(space, log)
    opened = opening.open_project(space, code, plan, log=log)
    return replace(opened, notice=f"The design is that of {plan}, in the run's folder.{opening.UNDO_HINT}")
