"""The settings in which the configs of several runs differ."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from schedlab.core.diagnostics import Diagnostic, info, warning
from schedlab.core.errors import InputError, quoted
from schedlab.frameworks.source import Source
from schedlab.logs import RUN_CONFIG, Trace

Table = dict[str, dict[str, str | None]]
_OWN_TO_A_RUN = ("run_id", "sampler_parameters.seed")
"""These differ between any two runs: a run's name, and the seeds that the trainer draws for its samplers."""
_MOST_SETTINGS = 100_000


def config_differences(trace: Trace, notes: list[Diagnostic]) -> Table:
    """By the setting's keys, its value in each run that has a config. None where that config lacks it."""
    configs: dict[str, Any] = {}
    for run, folder in trace.folders.items():
        if folder.config is None:
            continue
        try:
            configs[run] = Source.from_bytes(folder.config, RUN_CONFIG).data
        except InputError as error:
            message = f"The config of {quoted(run)} is not compared. {error.what}"
            notes.append(warning("config-unreadable", message, error.hint, error.location))
    if configs and (without := [run for run in trace.runs if trace.folders[run].config is None]):
        message = f"There is no {RUN_CONFIG} to compare in {', '.join(map(quoted, without))}."
        notes.append(info("config-missing", message))
    settings = islice(_settings(configs, ""), _MOST_SETTINGS)
    return {
        key: {run: values.get(run) for run in configs}
        for key, values in settings
        if len(set(values.values())) > 1 and not key.endswith(_OWN_TO_A_RUN)
    }


def _settings(values: Mapping[str, Any], path: str) -> Iterator[tuple[str, dict[str, str | None]]]:
    """A section that some runs lack is one row, and its settings are compared between the others."""
    yield path, {run: _text(value) for run, value in values.items()}
    sections = {run: parts for run, value in values.items() if (parts := _parts(value, path))}
    if len(sections) > 1:
        for key in dict.fromkeys(key for parts in sections.values() for key in parts):
            yield from _settings({run: parts.get(key) for run, parts in sections.items()}, key)


def _parts(value: Any, path: str) -> dict[str, Any]:
    if isinstance(value, Mapping):
        return {f"{path}.{key}" if path else str(key): inner for key, inner in value.items()}
    if isinstance(value, list):
        return {f"{path}[{index}]": inner for index, inner in enumerate(value)}
    return {}


def _text(value: Any) -> str | None:
    if isinstance(value, Mapping | list):
        return "set" if value else None
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.12g}"
    return None if value is None else str(value)
