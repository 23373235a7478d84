"""The design that a logged run had, from the config in its folder."""

from functools import lru_cache

from schedlab.core.diagnostics import Diagnostic, info, warning
from schedlab.core.errors import InputError, quoted
from schedlab.design.editing import with_length
from schedlab.design.model import Design
from schedlab.frameworks.importing import read_design
from schedlab.logs import RUN_CONFIG, Trace
from schedlab.runs.behavior_facts import behavior_facts, logged_behaviors, logged_max_steps, saved_status, sessions_of


def own_design(trace: Trace, notes: list[Diagnostic]) -> Design | None:
    """With the `max_steps` that the trainer logged at its last start, where the config is from an earlier one."""
    if trace.config is None:
        return None
    try:
        design = _design_of(trace.config)
    except InputError as error:
        message = f"The run's own config could not be read. {error.what}"
        notes.append(warning("config-unreadable", message, error.hint, error.location))
        return None
    if config_may_be_old(trace):
        message = (
            f"The trainer writes {RUN_CONFIG} when it stops, and the log has gone on since then. "
            "If you changed the config for this start, give yours."
        )
        notes.append(warning("config-stale", message))
    return with_logged_lengths(design, trace, notes)


@lru_cache(maxsize=8)
def _design_of(config: bytes) -> Design:
    return read_design(config, RUN_CONFIG)


def with_logged_lengths(design: Design, trace: Trace, notes: list[Diagnostic]) -> Design:
    for behavior in design.behaviors if len(trace.runs) < 2 else ():
        steps, name = logged_max_steps(sessions_of(trace, behavior)), design.learning_rate(behavior)
        if steps and name and design.schedules[name].clock == "env_steps" and design.max_steps(behavior) != steps:
            stated = f"the config has {design.max_steps(behavior):,}"
            message = f"{quoted(behavior)} was last started with a max_steps of {steps:,}, and {stated}."
            notes.append(info("logged-max-steps", message))
            design = with_length(design, name, steps)
    return design


def config_may_be_old(trace: Trace) -> bool:
    """The config is written with the status, so it is from an earlier start if the status is."""
    saved = saved_status(trace) if len(trace.runs) < 2 else None
    if saved is None or saved.exported_by or not saved.checkpoints:
        return False
    return all(behavior_facts(trace, behavior).stopped_at is None for behavior in logged_behaviors(trace))
