"""A run that an exported curriculum logged, under Stable-Baselines3, under RLlib or on one Gymnasium environment."""

from dataclasses import replace

from schedlab.core.diagnostics import Diagnostic, info
from schedlab.core.errors import ExportRefused, InputError
from schedlab.core.hints import Hint, Option
from schedlab.core.location import in_design, in_option
from schedlab.design.model import Design
from schedlab.frameworks import export_design, registry
from schedlab.frameworks.adapter import Target
from schedlab.frameworks.export import Export, ExportOptions, shell_word
from schedlab.frameworks.python_literals import literal
from schedlab.logs import Trace
from schedlab.logs.curriculum_log import CURRICULUM_LOG
from schedlab.logs.trace import ExportedBy


def is_exported(trace: Trace) -> bool:
    return trace.format == CURRICULUM_LOG.name


def exported_by(trace: Trace) -> ExportedBy | None:
    """The export that made a trace's first run, if the run's status file is at hand."""
    saved = next((folder.saved for folder in trace.folders.values()), None)
    return saved.exported_by if saved else None


def as_exported(design: Design, trace: Trace | None) -> tuple[Design, list[Diagnostic]]:
    """The design with its lessons as an export runs them, if the log is that of an export."""
    curriculum = design.curriculum
    if trace is None or curriculum is None or not is_exported(trace) or curriculum.for_gymnasium() == curriculum:
        return design, []
    message = "The lessons are taken as the run's export tests them: once after each episode, whatever their behavior."
    return design.replace(curriculum=curriculum.for_gymnasium()), [info("other-rules", message)]


def way_to_resume(trace: Trace, script: str | None = None) -> str | None:
    """The command or the Python that goes on with an export's run. `script` stands in for the one that began it."""
    if (export := exported_by(trace)) is None:
        return None
    folder = next(iter(trace.folders.values())).path
    folder = folder if folder.strip(".") else "RUN_DIR"
    if export.script:
        return f"python {script or shell_word(export.script)} --run-dir {shell_word(folder)} --resume"
    if export.trainer == "sb3":
        callback = f"CurriculumCallback({literal(folder)})"
        return f"ALGORITHM.load(SAVED_MODEL, env).learn(MORE_STEPS, {callback}, reset_num_timesteps=False)"
    if export.trainer == "rllib":
        return f"algo = make_config({literal(folder)}).build_algo(); algo.restore_from_path(CHECKPOINT)"
    return f"env = CurriculumWrapper(env, run_dir={literal(folder)}, resume=True)"


def with_own_options(options: ExportOptions, trace: Trace, target: Target) -> ExportOptions:
    """The options, with those of the run's own export wherever none is given."""
    export = exported_by(trace)
    if export is None or not _is_alike(export, target):
        return options
    return replace(options, own={**export.options, **{name: value for name, value in options.own.items() if value}})


def export_to_resume(design: Design, trace: Trace, target: Target, options: ExportOptions) -> Export:
    """The design as the run's own export was made, with the command that goes on with the run."""
    if (export := exported_by(trace)) is None:
        raise InputError(trace.name, "The log does not say how its run is resumed.", "Give the run's whole folder.")
    if not _is_alike(export, target):
        what = f"The run was trained with an export to {export.target}, so one to {target.name} cannot resume it."
        raise ExportRefused(in_option("to"), what, Hint("Use ", Option("to", export.target), ", or start a new run."))
    if not (design.curriculum and design.curriculum.parameters):
        raise ExportRefused(in_design("curriculum"), "The run has lessons, and the design has none.", "Add them.")
    if options.into is not None:
        hint = Hint("Leave out ", Option("into"), ", and copy CURRICULUM from the new file into yours.")
        raise ExportRefused(options.into.name, "Lessons cannot be written into this file.", hint)
    options = with_own_options(options, trace, target)
    made = export_design(design, target.name, options)
    if made.is_edit:  # The design's own script has no room for the lessons.
        made = export_design(design, target.name, replace(options, new=True))
    message = "This file takes the place of the run's own. If you have edited that, copy only CURRICULUM into it."
    return replace(made, command=way_to_resume(trace, "FILE") or "").noting(info("usage", message))


def _is_alike(export: ExportedBy, target: Target) -> bool:
    """Whether both are for one framework."""
    return any({export.target, target.name} <= {each.name for each in own.targets} for own in registry.frameworks())
