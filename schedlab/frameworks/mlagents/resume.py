"""What a config and its command need so that the trainer goes on with a run."""

from pathlib import Path

from schedlab.core.errors import quoted
from schedlab.frameworks.export import shell_word
from schedlab.frameworks.mlagents.writer import Writer
from schedlab.sources.yaml.data import mapping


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
    if saved.get("inference"):
        saved["inference"] = False
        writer.report.note("resume-setting", "inference is turned off, since the run would not train with it.")
    # An uploaded folder or its zip may have been renamed, and its place on the user's disk is unknown.
    run_id = path.name if path.is_absolute() else str(saved.get("run_id") or path.name or "RUN_ID")
    if writer.config.legacy:
        return f"--run-id={shell_word(run_id)} --load"
    results = f" --results-dir={shell_word(str(path.parent))}" if path.is_absolute() else ""
    return f"--run-id={shell_word(run_id)}{results} --resume"
