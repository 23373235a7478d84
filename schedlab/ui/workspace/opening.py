"""Opening a design, a config, a script or a run in the workspace. Each is one step of the history."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from posixpath import dirname

from schedlab.core import limits
from schedlab.core.diagnostics import in_brief
from schedlab.core.errors import InputError, quoted
from schedlab.core.hints import Hint
from schedlab.core.location import Location
from schedlab.design import pins
from schedlab.design.model import Design
from schedlab.design.origin import Origin
from schedlab.frameworks import Imported, ReadOptions, import_bytes
from schedlab.frameworks.editing import OF_EDITS, as_written, reading_of, with_options, with_settings
from schedlab.frameworks.functions.names import is_choice
from schedlab.frameworks.functions.pointers import pointer_in
from schedlab.frameworks.importing import holds_origin, import_origin, import_project, is_project
from schedlab.frameworks.references import missing_source
from schedlab.frameworks.source import LENGTH, NeedsValues, Source
from schedlab.frameworks.stored import ASSUMED
from schedlab.logs import RUN_CONFIG, RUN_STATUS, Trace, is_log
from schedlab.logs.files import ZIP_MARK, from_uploads
from schedlab.logs.tfrecord import is_event_file
from schedlab.pyreader.inputs import typed
from schedlab.pyreader.project import CODE_SUFFIXES, Bundle, Project
from schedlab.ui.spelling import spelled
from schedlab.ui.workspace.model import Files, Reading, Upload, Work, Workspace, digest_of

WAITING = "waiting"
"""The upload and the choices of a script that waits for answers."""
UNDO_HINT = " Undo brings yours back."
_PROJECT = "design.project"
"""The upload from which another entry point or another config is read."""
_NOTEBOOK = "design.notebook"
"""The notebook that was opened. A design keeps only its code, and an edit goes back into the whole file."""
_ENTRY = f"{WAITING}.entry"
"""Set if a project waits: its entry point, or nothing for the likeliest."""
_HAS_LOG = f"{WAITING}.log"
"""Set if the open log came with the script that waits."""
FUNCTION = f"{WAITING}.function"
"""The function that has been pointed at, as `FILE.py:FUNCTION`."""
OFFERED = f"{WAITING}.offered"
"""Those that look like the schedule of a script or a project that gives no curve as it stands."""
_OF_ONE_DESIGN = ("design.", "export.", "curriculum.", "compare.schedule", "compare.field", "compare.values", WAITING)
"""Choices that mean nothing for the next design."""


@dataclass(frozen=True)
class Opened:
    workspace: Workspace
    page: str | None = None
    """Where to show it."""
    notice: str = ""


def page_for(design: Design) -> str:
    taught = design.curriculum and design.curriculum.criteria and design.origin is None
    return "curriculum" if taught or (design.curriculum and not design.schedules) else "design"


def open_design(
    space: Workspace, design: Design, reading: Reading | None = None, log: Files | None = None, *, of_runs: bool = False
) -> Opened:
    """Pinned variants and the runs for the loss come along, to compare designs by. An earlier log does not.

    Nor does a lesson's run, unless the design is `of_runs`: the one that was logged.
    """
    notice = ""
    if space.log and log is None:
        notice = f"The log {space.log.label} is set aside. The Curriculum page offers it for this design too."
    runs = space.work.runs.replace(from_now=False) if space.work.runs else None
    if runs and runs.of_lesson and not of_runs:
        runs = None
    work = Work(pins.with_pins_of(design, space.design), log, reading, runs)
    return Opened(space.without_choices(*_OF_ONE_DESIGN).with_work(work), page_for(design), notice)


def how_read(imported: Imported) -> Reading:
    """The assumptions have a table of their own."""
    diagnostics = [
        each
        for each in (*missing_source(imported.design), *imported.diagnostics)
        if each.code not in (*ASSUMED, *OF_EDITS)
    ]
    brief = in_brief(diagnostics)
    return Reading(
        messages=tuple(map(spelled, brief)),
        alike=tuple(spelled(each) for each in diagnostics if each not in brief),
        variants=imported.variants,
        holds_source=imported.design.loading.holds_source,
    )


def open_imported(space: Workspace, imported: Imported, log: Files | None = None) -> Opened:
    return open_design(space, imported.design, how_read(imported), log)


def _unchanged(error: InputError) -> InputError:
    return InputError(
        error.location, error.what, Hint(error.hint, " " if error.hint else "", "Your design is unchanged.")
    )


def _refuse_answers_of_text(answers: Mapping[str, str], error: InputError) -> None:
    """A plain word, where the name asks for no choice, is the likeliest cause of a refusal."""
    for name, answer in answers.items():
        is_word = answer.strip().isalpha() and isinstance(typed(answer), str) and answer.strip() != "step"
        if is_word and not is_choice(name):
            what = f"With the text {quoted(answer)} in this box, the code cannot be followed. {error.what}"
            raise InputError(Location(subject=name), what, "If it takes a number, write one.") from None


def _waiting(
    space: Workspace, uploads: Sequence[Upload], error: InputError, answers: Mapping[str, str] | None, log: Files | None
) -> Workspace:
    """A script that does not state all that is needed waits in the workspace, with its questions.

    So does one that is refused, if it has functions to point at. Any other refusal is raised.
    """
    if answers and not isinstance(error, NeedsValues):
        _refuse_answers_of_text(answers, error)
    offered = [str(each) for each in error.hint.functions]
    if not (offered or isinstance(error, NeedsValues)):
        raise _unchanged(error) from None
    earlier = space.choice(f"{WAITING}.questions", {}) if answers is not None else {}
    offered = offered or (space.choice(OFFERED, []) if answers is not None else [])
    space, files = space.without_choices(WAITING).holding(uploads)
    space = space.with_upload(WAITING, files).choose(OFFERED, offered)
    space = space.with_log(log).choose(_HAS_LOG, True) if log else space
    if not isinstance(error, NeedsValues):
        return space.choose(f"{WAITING}.why", error.diagnostic.statement).choose(f"{WAITING}.questions", earlier)
    return space.choose(f"{WAITING}.why", error.why).choose(f"{WAITING}.questions", error.names | earlier)


def _reading_with_offers(space: Workspace, imported: Imported) -> Reading:
    """A function's design keeps the others that were offered with it, as its variants."""
    reading = how_read(imported)
    own = imported.design.origin.variant if imported.design.origin else None
    offered = tuple(space.choice(OFFERED, []))
    return reading.replace(variants=offered) if own in offered and len(offered) > 1 else reading


def open_file(
    space: Workspace,
    file: Upload,
    log: Files | None = None,
    answers: Mapping[str, str] | None = None,
    function: str | None = None,
) -> Opened:
    name, data = file
    try:
        imported = import_bytes(data, name, ReadOptions(values=answers or {}, variant=function))
    except InputError as error:
        return Opened(_waiting(space, [file], error, answers, log).choose(FUNCTION, function))
    reading = _reading_with_offers(space, imported).replace(digest="" if imported.design.origin else digest_of(data))
    opened = open_design(space, imported.design, reading, log)
    if not name.lower().endswith(".ipynb"):
        return opened
    space, files = opened.workspace.holding([file])
    return replace(opened, workspace=space.with_upload(_NOTEBOOK, files))


def open_project(
    space: Workspace,
    uploads: Sequence[Upload],
    entry: str | None = None,
    answers: Mapping[str, str] | None = None,
    log: Files | None = None,
) -> Opened:
    """`entry` is a script's path in the project, or a function as `FILE.py:FUNCTION`."""
    space = space.without_choices("open.panel")
    try:
        imported = import_project(uploads, ReadOptions(answers or {}, variant=entry))
    except InputError as error:
        waiting = _waiting(space, uploads, error, answers, log).choose(_ENTRY, entry or "")
        return Opened(waiting.choose(FUNCTION, entry if pointer_in(entry) else None))
    opened = open_design(space, imported.design, _reading_with_offers(space, imported), log)
    space, files = opened.workspace.holding(uploads)
    return replace(opened, workspace=space.with_upload(_PROJECT, files))


def _waiting_log(space: Workspace) -> Files | None:
    return space.log if space.choice(_HAS_LOG, False) else None


def pointed_at(space: Workspace, function: str) -> Opened:
    """The waiting script or project, read for one of its functions. The answers for another one are left."""
    uploads = space.read(space.uploads[WAITING])
    space = space.choose(f"{WAITING}.questions", {})
    if space.choice(_ENTRY, None) is not None:
        return open_project(space, uploads, function, {}, _waiting_log(space))
    return open_file(
        space, uploads[0], _waiting_log(space), {}, function=f"{uploads[0][0]}:{function.rpartition(':')[2]}"
    )


def _project(space: Workspace, origin: Origin) -> Project | None:
    """The whole project, if the browser has kept it, and Undo has not brought back a design from elsewhere."""
    if _PROJECT not in space.uploads or not space.has(space.uploads[_PROJECT]):
        return None
    project = Bundle.uploaded(space.read(space.uploads[_PROJECT]))
    return project if holds_origin(project, origin) else None


def own_source(space: Workspace, origin: Origin) -> Source:
    """The file that an edit goes back into, with its whole notebook or project if the browser has kept that."""
    source = Source.from_origin(origin)
    project = _project(space, origin)
    if project is not None:
        whole = Source.from_bytes(project.read(source.path), source.name) if source.is_notebook else source
        return replace(whole, project=project, folder=source.folder)
    if _NOTEBOOK in space.uploads and space.has(space.uploads[_NOTEBOOK]):
        [(name, data)] = space.read(space.uploads[_NOTEBOOK])
        notebook = Source.from_bytes(data, name)
        return notebook if origin.is_from(notebook.text) else source
    return source


def read_again(space: Workspace, options: ReadOptions) -> Opened:
    """The design's own files under other assumptions, with the edits that were made since."""
    origin = space.design.origin
    if origin is None or options == ReadOptions.of(origin):
        return Opened(space)
    imported = with_options(space.design, options, _project(space, origin))
    of_edits = [each.message for each in imported.diagnostics if each.code in OF_EDITS]
    work = replace(space.work, design=imported.design, reading=_reading_again(space, imported))
    return Opened(space.with_work(work), notice=" ".join(of_edits))


def _reading_again(space: Workspace, imported: Imported) -> Reading:
    told = how_read(imported)
    return (space.work.reading or Reading()).replace(messages=told.messages, alike=told.alike)


def settled(space: Workspace, edited: Workspace) -> Workspace:
    """The workspace after an edit, in which each number that a setting gave has changed that setting."""
    design = with_settings(space.design, edited.design)
    if design.origin is None or design is edited.design:
        return edited
    work = replace(edited.work, design=design, reading=_reading_again(space, reading_of(design.origin)))
    return replace(edited, history=space.history).with_work(work)


def answered(space: Workspace) -> Opened:
    """The waiting script, read with the answers that were typed."""
    typed = {name: str(value).strip() for name, value in space.choice(f"{WAITING}.questions", {}).items()}
    uploads, answers = space.read(space.uploads[WAITING]), {name: value for name, value in typed.items() if value}
    if (entry := space.choice(_ENTRY, None)) is not None:
        return open_project(space, uploads, entry or None, answers, _waiting_log(space))
    return open_file(space, uploads[0], _waiting_log(space), answers, function=space.choice(FUNCTION, None))


def with_variant(space: Workspace, variant: str) -> Opened:
    if (origin := space.design.origin) is None:
        return Opened(space)
    if pointer_in(variant):
        return _with_function(space, origin, variant)
    before = import_origin(origin, ReadOptions.of(origin))
    is_edited = space.design != pins.with_pins_of(before.design, space.design)
    if not variant.endswith(CODE_SUFFIXES) or variant in before.variants:
        opened = open_imported(space, as_written(origin, variant), space.log)
    elif _project(space, origin):
        opened = open_project(space, space.read(space.uploads[_PROJECT]), variant)
    else:
        raise InputError(variant, "The rest of the project is no longer here.", "Open the project again.")
    now = opened.workspace.design.origin
    leaves_edits = (is_edited or (now and now.values != origin.values)) and WAITING not in opened.workspace.uploads
    notice = f"This is {variant} as the file has it. Undo brings your edits back." if leaves_edits else ""
    return Opened(opened.workspace, notice=notice)


def _with_function(space: Workspace, origin: Origin, function: str) -> Opened:
    """Another of the functions that were offered, over a run of the same length."""
    length = {name: value for name, value in origin.values if name == LENGTH}
    offering = space.choose(OFFERED, list(space.work.reading.variants if space.work.reading else ()))
    offering = offering.choose(f"{WAITING}.questions", length)
    if _project(space, origin):
        return open_project(offering, space.read(space.uploads[_PROJECT]), function, length)
    if not function.startswith(f"{origin.name}:"):
        raise InputError(function, "The rest of the project is no longer here.", "Open the project again.")
    source = own_source(space, origin)
    file = (origin.name, source.notebook or source.text.encode(origin.encoding, "replace"))
    return open_file(offering, file, answers=length, function=function)


def run_configs(logs: Sequence[Upload]) -> list[Upload]:
    """The configs in zipped runs. What is wrong with a zip is told when its logs are read."""
    try:
        found = [file for file in from_uploads(logs) if file.path.name == RUN_CONFIG]
        return [(file.name, file.read(limits.CONFIG_BYTES + 1)) for file in found]
    except InputError:
        return []


def configs_in(trace: Trace) -> list[Upload]:
    """Those of a log that has been read, by run."""
    is_one = len(trace.runs) == 1
    found = ((run, folder.config) for run, folder in trace.folders.items())
    return [(RUN_CONFIG if is_one else f"{run}/{RUN_CONFIG}", config) for run, config in found if config is not None]


def is_from(space: Workspace, config: bytes) -> bool:
    """Whether the design was opened from this file, whatever was edited since."""
    if (origin := space.design.origin) is not None:
        return origin.text.encode(origin.encoding, "replace") == config
    return space.work.reading is not None and space.work.reading.digest == digest_of(config)


def run_files(uploads: Sequence[Upload]) -> list[Upload]:
    """Without the models and other files that a run's folder also holds. A zip beside its status is a model."""
    runs = {dirname(name) for name, _ in uploads if name.endswith(RUN_STATUS)}
    return [
        (name, data)
        for name, data in uploads
        if name.endswith((RUN_CONFIG, RUN_STATUS))
        or (is_log(name, data) and not (data.startswith(ZIP_MARK) and dirname(name) in runs))
    ]


def holding_log(space: Workspace, uploads: Sequence[Upload]) -> tuple[Workspace, Files]:
    """A zip that cannot be unpacked is refused here, before it takes the place of anything."""
    try:
        from_uploads(uploads)
    except InputError as error:
        raise _unchanged(error) from None
    return space.holding(uploads)


def open_run(space: Workspace, log: Files, configs: Sequence[Upload] | None = None) -> Opened:
    """A log with its own config, by default from among its files. Without one, it joins the design."""
    configs = run_configs(space.read(log)) if configs is None else configs
    if not configs:
        return Opened(space.with_log(log), "curriculum")
    name, data = configs[0]
    notice = f"The design is the run's own {RUN_CONFIG}.{UNDO_HINT}"
    if len(configs) > 1:
        notice = f"There are {len(configs)} runs, and the design is that of {name}.{UNDO_HINT}"
    try:
        return replace(open_file(space, (name, data), log), page="curriculum", notice=notice)
    except InputError as error:
        notice = f"The run's own config could not be read. {spelled(error.diagnostic)}"
        return Opened(space.with_log(log), "curriculum", notice)


def add_runs(space: Workspace, uploads: Sequence[Upload]) -> Opened:
    """Beside those of the open log, with the design as it is. A file of the same name takes the older one's place."""
    if not (wanted := run_files(uploads)):
        raise InputError("", "There is no log among these files.", "Choose a run's folder, its zip, or a log.")
    earlier = space.read(space.log) if space.log else []
    space, log = holding_log(space, list(dict([*earlier, *wanted]).items()))
    return Opened(space.with_log(log), "curriculum")


def open_files(space: Workspace, uploads: Sequence[Upload]) -> Opened:
    """A project is a zip or several files with a training script among them, and with no run's own config."""
    code = [upload for upload in uploads if upload[1].startswith(ZIP_MARK) or not is_log(*upload)]
    is_bundle = len(code) > 1 or any(data.startswith(ZIP_MARK) for _, data in code)
    if is_bundle and is_project(code) and not run_configs(code):
        logs = [upload for upload in uploads if upload not in code]
        space, log = holding_log(space, logs) if logs else (space, None)
        return open_project(space, code, log=log)
    is_run = any(is_event_file(data) or name.endswith(RUN_STATUS) for name, data in uploads)
    logs = run_files(uploads) if is_run else [upload for upload in uploads if is_log(*upload)]
    others = [upload for upload in uploads if upload not in logs and not is_log(*upload)]
    if len(others) > 1:
        names = ", ".join(name for name, _ in others[:5])
        raise InputError(names, "Only one design, config or script can be open.", "Choose one, with any logs.")
    if not logs:
        own = space.log and space.has(space.log) and others[0][1] in dict(run_configs(space.read(space.log))).values()
        if space.log and (own or space.log.followed):
            return replace(open_file(space, others[0], space.log), page="curriculum")
        return open_file(space, others[0])
    space, log = holding_log(space, logs)
    if others:
        return replace(open_file(space, others[0], log), page="curriculum")
    if space.log and space.log.digests == log.digests:
        return Opened(space, "curriculum")
    return open_run(space, log)
