"""What a config and its command need so that the trainer starts a new run, or goes on with one."""

import re
from pathlib import Path

from schedlab.core.errors import quoted
from schedlab.frameworks.export import shell_word
from schedlab.frameworks.mlagents.writer import Writer
from schedlab.sources.yaml.data import mapping


def flags_as_it_stands(writer: Writer) -> str:
    """The command's flags for a config whose own settings stay. One that a resumed run saved resumes that run."""
    saved = mapping(writer.config.data.get("checkpoint_settings"))
    if not saved.get("resume"):
        return _unused_name(writer)
    message = "The config says resume: true, so the trainer goes on with its run_id, and stops if that has no results."
    writer.report.warn("resume-setting", message, "For a new run, set it to false and give another --run-id.")
    return ""


def prepare_new_run(writer: Writer) -> str:
    """Changes the config, and gives the command's flags.

    The config that a run saves holds the flags of its last start, and its name, which a new run cannot have.
    """
    _turn_off(writer, "resume", "the trainer would look for a run to go on with, and stop")
    _turn_off(writer, "inference", "the run would not train with it")
    return _unused_name(writer)


def _unused_name(writer: Writer) -> str:
    taken = re.fullmatch(r"run(\d{1,9})", str(mapping(writer.config.data.get("checkpoint_settings")).get("run_id")))
    return f"--run-id=run{int(taken[1]) + 1 if taken else 1}"


def _turn_off(writer: Writer, flag: str, reason: str) -> None:
    saved = mapping(writer.config.data.get("checkpoint_settings"))
    if saved.get(flag):
        saved[flag] = False
        writer.report.note("resume-setting", f"{flag} is turned off, since {reason}.")


def prepare_resume(writer: Writer, folder: str) -> str:
    """Changes the config, and gives the command's flags."""
    data = writer.config.data
    path = Path(folder)
    saved = mapping(data.get("checkpoint_settings"))
    sections = {"default_settings": data.get("default_settings"), **mapping(data.get("behaviors"))}
    for name, section in sections.items():
        if mapping(section).get("init_path"):
            section["init_path"] = None
            writer.report.note(
                "resume-setting",
                f"init_path of {quoted(name)} is emptied. Even at a resume, the trainer would load that model "
                "in place of the run's own.",
            )
    _turn_off(writer, "inference", "the run would not train with it")
    # An uploaded folder or its zip may have been renamed, and its place on the user's disk is unknown.
    run_id = path.name if path.is_absolute() else str(saved.get("run_id") or path.name or "RUN_ID")
    if writer.config.legacy:
        return f"--run-id={shell_word(run_id)} --load"
    results = f" --results-dir={shell_word(str(path.parent))}" if path.is_absolute() else ""
    return f"--run-id={shell_word(run_id)}{results} --resume"
