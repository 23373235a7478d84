"""Every reader, and the choice between them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile
from os import PathLike

from schedlab.core import limits
from schedlab.core.diagnostics import warning
from schedlab.core.errors import InputError, quoted
from schedlab.core.files import StrPath, check_size
from schedlab.core.location import Location
from schedlab.logs import table_formats
from schedlab.logs.console import CONSOLE
from schedlab.logs.curriculum_log import CURRICULUM_LOG
from schedlab.logs.delimited import is_printout
from schedlab.logs.events import EVENTS
from schedlab.logs.files import RUN_CONFIG, RUN_STATUS, ZIP_MARK, LogFile, from_path, from_uploads, in_memory, is_code
from schedlab.logs.json_records import is_json, not_a_log
from schedlab.logs.mlflow_database import MLFLOW_DATABASE
from schedlab.logs.mlflow_runs import MLFLOW_RUNS
from schedlab.logs.printed import PRINTED
from schedlab.logs.printed_evidence import LOG_SUFFIXES
from schedlab.logs.reader import LogReader, Progress, TraceBuilder, left_out
from schedlab.logs.run_folders import run_folders
from schedlab.logs.trace import SERIES, Ambiguous, LogOptions, Trace

READERS: tuple[LogReader, ...] = (
    CURRICULUM_LOG,
    table_formats.MONITOR,
    EVENTS,
    table_formats.TRAINER_STATE,
    table_formats.RLLIB,
    MLFLOW_RUNS,
    MLFLOW_DATABASE,
    CONSOLE,
    table_formats.GA3C,
    table_formats.DOWNLOAD,
    table_formats.WANDB,
    table_formats.TABLE,
    PRINTED,
)
"""The first that knows a file reads it. A folder is read by the first that finds what is wanted in it."""

_DEFAULT = LogOptions()
_MOST_FAILURES = 5
_NO_LOGS = (".py", ".ipynb", ".yaml", ".yml", ".html", ".sh")
"""Code, pages and YAML can hold a line of a log, or rows that look like a table."""


def _reader_of(file: LogFile) -> LogReader | None:
    if EVENTS.recognises(file):  # Asked first, since decoding what is not text is slow.
        return EVENTS
    reader = next((reader for reader in READERS if reader.recognises(file)), None)
    # Lines that are alike can pass for a table's rows.
    return PRINTED if reader is table_formats.TABLE and PRINTED.recognises(file) else reader


def _reader_alone(file: LogFile, options: LogOptions) -> LogReader | None:
    """A console log may have its series under a name that only the user knows, or in few of its lines."""
    reader = _reader_of(file)
    is_named = options.reward or options.learning_rate or options.loss or file.name.lower().endswith(LOG_SUFFIXES)
    is_messages = reader is None or (reader is table_formats.TABLE and is_printout(file.start.text))
    return PRINTED if is_named and is_messages and file.start.text and not is_json(file.start.text) else reader


def _reader_among_others(file: LogFile, options: LogOptions) -> LogReader | None:
    """A folder holds all sorts of numbers, so there a table counts only if its columns' names say so."""
    reader = None if file.name.lower().endswith((*_NO_LOGS, RUN_STATUS)) else _reader_of(file)
    if reader is table_formats.TABLE and not table_formats.names_its_series(file, options):
        return None
    return reader


def is_log(name: str, data: bytes) -> bool:
    """Whether a file is a log, rather than a design, a config or a script, from its bytes or their first 64 kB."""
    if data.startswith(ZIP_MARK) or name.lower().endswith(".log"):
        return True
    file = in_memory(name, data)
    if EVENTS.recognises(file):
        return True
    return not name.lower().endswith(_NO_LOGS) and _reader_of(file) is not None and not is_code(file.start.text)


def read_trace(
    path: StrPath | Sequence[StrPath], options: LogOptions = _DEFAULT, progress: Progress | None = None
) -> Trace:
    """The log in a file, a folder or a zip. Several paths are pooled."""
    paths = [path] if isinstance(path, str | PathLike) else path
    return _pooled([read_files(from_path(one), str(one), options, progress) for one in paths], options)


def read_uploads(
    files: Sequence[tuple[str, bytes]], options: LogOptions = _DEFAULT, progress: Progress | None = None
) -> Trace:
    """The log in some files, each given as its name, with any folders, and its bytes."""
    name = files[0][0] if len(files) == 1 else f"{len(files)} files"
    return read_files(from_uploads(files), name, options, progress)


def read_files(files: Sequence[LogFile], name: str, options: LogOptions, progress: Progress | None) -> Trace:
    # A run's folder can hold its config before it holds a log.
    is_alone = len(files) == 1 and (files[0].name == name or files[0].path.name != RUN_CONFIG)
    claimed = _claims(files, is_alone, options)
    failures = [file.failure for file in files if file.failure]
    traces = []
    for reader in (reader for reader in READERS if reader in claimed):
        _check_sizes(claimed[reader], name)
        traces.append(_read_format(reader, claimed[reader], name, options, progress, failures))
        if traces[-1].series(options.wanted):
            break
    if (best := _best(traces, failures, options)) is not None:
        return _with_short_run_names(_with_folders(_with_failures(best, failures), files))
    if failures:
        raise failures[0]
    is_messages = is_alone and table_formats.TABLE in claimed and is_printout(files[0].start.text)
    is_messages |= is_alone and PRINTED in claimed and len(traces[0].columns) < 2
    if traces and (traces[0].unusable or not is_messages):
        others = ("learning_rate", "loss") if options.wanted == "reward" else ()
        raise traces[0].missing(options.wanted, *others)
    if is_alone:
        raise _unknown(files[0], options)
    raise InputError(name, "It holds no log.", "Choose a run's folder, such as results/<run-id>, or one log file.")


def _claims(files: Sequence[LogFile], is_alone: bool, options: LogOptions) -> dict[LogReader, list[LogFile]]:
    """The files that each reader knows."""
    claimed: dict[LogReader, list[LogFile]] = defaultdict(list)
    paths = {file.path for file in files}
    for file in sorted(files, key=lambda file: file.path.parent):
        if table_formats.is_repeated(file, paths):
            continue
        if reader := _reader_alone(file, options) if is_alone else _reader_among_others(file, options):
            claimed[reader].append(file)
        file.forget_head()
    for reader, own in claimed.items():
        runs = set(map(reader.run_of, own))
        own += [file for file in files if reader.reads_beside(file) and reader.run_of(file) in runs]
    return claimed


def _best(traces: Sequence[Trace], failures: Sequence[InputError], options: LogOptions) -> Trace | None:
    """The first that holds the wanted series. Failing that, an open question comes before any other series."""
    if found := [trace for trace in traces if trace.series(options.wanted)]:
        return found[0]
    if questions := [failure for failure in failures if isinstance(failure, Ambiguous)]:
        raise questions[0]
    if failures and options.reward:
        return None
    with_rate = [trace for trace in traces if trace.series("learning_rate")]
    return next((trace for trace in (*with_rate, *traces) if any(map(trace.series, SERIES))), None)


def _with_failures(trace: Trace, failures: Sequence[InputError]) -> Trace:
    told = [left_out(failure) for failure in failures[:_MOST_FAILURES]]
    if untold := failures[_MOST_FAILURES:]:
        told.append(warning("left-out", f"{len(untold)} more files were left out.", at=Location(trace.name)))
    return replace(trace, diagnostics=(*trace.diagnostics, *told))


def _with_folders(trace: Trace, files: Sequence[LogFile]) -> Trace:
    diagnostics = list(trace.diagnostics)
    folders = run_folders(trace.runs, files, diagnostics)
    configs = {folder.config for folder in folders.values()}
    config = configs.pop() if len(configs) == 1 else None
    return replace(trace, diagnostics=tuple(diagnostics), folders=folders, config=config)


def _read_format(
    reader: LogReader,
    files: Sequence[LogFile],
    name: str,
    options: LogOptions,
    progress: Progress | None,
    failures: list[InputError],
) -> Trace:
    """A run that cannot be read joins `failures`, and the others are read without it."""
    builder = TraceBuilder(options, sum(file.size for file in files), progress)
    runs: dict[object, list[LogFile]] = defaultdict(list)
    for file in files:
        runs[reader.run_of(file)].append(file)
    for run in runs.values():
        tracks = len(builder.tracks)
        logged = len(builder.logged)
        sessions = len(builder.sessions)
        try:
            reader.read(run, builder)
        except InputError as error:
            failures.append(error)
            del builder.tracks[tracks:], builder.logged[logged:], builder.sessions[sessions:]
        for file in run:
            file.forget_head()
    return builder.build(name, reader.name)


def _unknown(file: LogFile, options: LogOptions) -> InputError:
    text = file.start.text.strip()
    lacking = options.noun_of(options.wanted).many
    if not file.head.strip():
        has_episodes = options.wanted == "reward" and options.noun is None
        mend = "Let the run finish some episodes first." if has_episodes else "Let the run log some steps first."
        return InputError(file.name, f"It is empty, so it holds no {lacking}.", mend)
    if is_json(text):
        return not_a_log(file.name)
    if not text:
        what = "It is not a log: it is neither text nor an event file."
    else:
        what = f"It holds no table of numbers, so no {lacking}. It begins {quoted(text.splitlines()[0])}."
    mend = (
        "Give a results folder, an event file, a table with a 'reward', 'lr' or 'loss' column, "
        "or a console log with lines such as 'step 10 | lr 1e-3 | loss 0.4'."
    )
    return InputError(file.name, what, mend)


def _check_sizes(files: Sequence[LogFile], name: str) -> None:
    if sum(file.size for file in files if file.packed) > limits.UNPACKED_BYTES:
        what = f"Its logs unpack to more than the limit of {limits.UNPACKED_BYTES // limits.MB} MB."
        raise InputError(name, what, "Zip fewer runs.")
    for file in files:
        check_size(file.size, file.name, limits.LOG_BYTES)


def _with_short_run_names(trace: Trace) -> Trace:
    """Runs named by what tells their paths apart."""
    paths = [run.split("/") for run in trace.runs]
    shared = list(takewhile(lambda parts: len(set(parts)) == 1, zip(*paths, strict=False)))
    prefix = "/".join(parts[0] for parts in shared)
    return trace.renamed(lambda run: run.removeprefix(prefix).lstrip("/"))


def _run_within(log: str, run: str) -> str:
    return f"{log} {run}".strip()


def _pooled(traces: Sequence[Trace], options: LogOptions) -> Trace:
    if len(traces) == 1:
        return traces[0]
    diagnostics = [each for trace in traces for each in trace.diagnostics]
    lacking = [trace for trace in traces if not trace.series(options.wanted)]
    if len(lacking) < len(traces):
        what = f"It holds no {options.noun_of(options.wanted).many}."
        diagnostics += [warning("series-missing", what, at=Location(trace.name)) for trace in lacking]
    named = [trace.renamed(partial(_run_within, trace.name)) for trace in traces]
    return replace(
        traces[0],
        name=f"{len(traces)} logs",
        tracks=tuple(track for trace in named for track in trace.tracks),
        logged=tuple(series for trace in named for series in trace.logged),
        sessions=tuple(session for trace in named for session in trace.sessions),
        folders={run: folder for trace in named for run, folder in trace.folders.items()},
        dropped=sum(trace.dropped for trace in traces),
        diagnostics=tuple(dict.fromkeys(diagnostics)),
        config=None,
    )
