"""A behavior's schedules as its hyperparameters: constant, linear, or the plugin's points."""

from dataclasses import replace
from functools import partial

from schedlab.core.errors import ExportRefused, quoted
from schedlab.core.hints import Hint, Option
from schedlab.frameworks.mlagents import lessons, schema
from schedlab.frameworks.mlagents.settings import Behavior, native_line
from schedlab.frameworks.mlagents.writer import Writer
from schedlab.frameworks.report import same_curve
from schedlab.frameworks.written_knots import as_written, scale_factor, scaled
from schedlab.schedules import Run, Schedule
from schedlab.schedules.fitting.clock_map import ClockMap, counts_updates
from schedlab.schedules.fitting.closest import closest
from schedlab.schedules.fitting.fidelity import Fidelity, Tolerance
from schedlab.schedules.fitting.knots import fit, fit_stairs
from schedlab.schedules.fitting.line import Line
from schedlab.schedules.fitting.measure import measure
from schedlab.sources.yaml.data import mapping

_SETTINGS = {"learning_rate": "learning_rate", "entropy": "beta", "clip": "epsilon"}
_TO_PLUGIN = Hint("To follow the design, export it with ", Option("to", "mlagents-plugin"), ".")


def write_behavior(writer: Writer, old: Behavior, names: list[str], first: bool) -> None:
    parameters = [name for name in names if writer.report.role(name) is None]
    roles = [role for role, setting in _SETTINGS.items() if setting in old.settings]
    assigned = writer.report.assign([n for n in names if n not in parameters], roles, f"ML-Agents' {old.kind}")
    settings = {_SETTINGS[role]: name for role, name in assigned.items()}
    schedules = {name: writer.report.take(name) for name in (*settings.values(), *parameters)}
    if not schedules:
        return
    run = _write_run(writer, old, first, any(map(counts_updates, schedules.values())))
    clock_maps = {name: ClockMap.of(name, schedule, run) for name, schedule in schedules.items()}
    leader = settings.get("learning_rate", None if writer.before else next(iter(schedules)))
    max_steps = writer.design.curriculum and writer.design.curriculum.max_steps
    max_steps = max_steps or (clock_maps[leader].end(schedules[leader]) if leader else old.max_steps)
    if max_steps != old.max_steps:
        writer.config.section(old.name)["max_steps"] = max_steps
    for name, schedule in schedules.items():
        writer.report.note_conversion(name, schedule, clock_maps[name])
        if (end := clock_maps[name].end(schedule)) != max_steps:
            writer.report.warn(
                "length-differs", f"{name} is designed for {end:,} steps, and the run has {max_steps:,}."
            )
    wanted = replace(old, hyperparameters=dict(old.hyperparameters), max_steps=max_steps)
    for setting in old.settings:
        if setting in settings:
            name = settings[setting]
            writer.report.fidelity.append(_choose(writer, old, wanted, setting, name, clock_maps[name]))
        elif writer.before is None:
            value, mode = (wanted.hyperparameters[key] for key in (setting, f"{setting}_schedule"))
            writer.report.note(
                "default-taken", f"The design has no {setting}, so it is ML-Agents' default: {value}, {mode}."
            )
    _write_hyperparameters(writer, old, wanted)
    for name in parameters:
        fidelity = fit_stairs(name, schedules[name], clock_maps[name], writer.options.tolerance, lessons.MOST_LESSONS)
        _schedule_parameter(writer, fidelity, wanted)


def _write_run(writer: Writer, behavior: Behavior, first: bool, converts: bool) -> Run:
    """Put the design's batch settings into the file, and give those that hold there."""
    run = writer.design.run
    key = behavior.update_key
    figures = behavior.run_keys if writer.own else {"steps_per_update": key} if converts else {}
    changes = {k: getattr(run, figure) for figure, k in figures.items() if first and getattr(run, figure)}
    if writer.design.origin and writer.design.origin.format not in schema.FORMATS and not converts:
        changes = {}
    now = behavior.hyperparameters | changes
    if now["buffer_size"] < min(behavior.hyperparameters["buffer_size"], now.get("batch_size", 0)):
        changes["batch_size"] = now["buffer_size"]
    for name, value in changes.items():
        if value != behavior.hyperparameters[name] or writer.before is None:
            writer.config.hyperparameters(behavior)[name] = value
    if not converts:
        return run
    if not float(now[key]).is_integer() or now[key] < 1:
        what = f"{key} is {now[key]}, so updates do not fall on whole steps."
        raise ExportRefused(writer.config.source.name, what, "Design the schedule in environment steps.")
    if writer.before is None:
        writer.config.hyperparameters(behavior)[key] = now[key]
    whence = "the design's run" if key in changes else "your config" if writer.before else "ML-Agents' default"
    writer.report.note(
        "update-size",
        f"One update is {key} = {int(now[key]):,} environment steps, from {whence}. "
        "The trainer reads a schedule at the step of each update, so its first update takes the value after one.",
    )
    return run.replace(steps_per_update=now[key], epochs_per_update=now.get("num_epoch", 1))


def _choose(writer: Writer, old: Behavior, wanted: Behavior, setting: str, name: str, clock_map: ClockMap) -> Fidelity:
    """Set one setting's keys in `wanted`."""
    schedule = writer.design.schedules[name]
    values = wanted.hyperparameters
    untouched = writer.before is not None and same_curve(schedule, old.schedule(setting))
    if writer.plugin and old.points(setting) and (factor := scale_factor(schedule, old.schedule(setting))):
        values[f"{setting}_points"] = scaled(old.points(setting), factor)
        untouched = True
    if not untouched or (old.points(setting) and not writer.plugin):
        mode = old.hyperparameters[f"{setting}_schedule"]
        modes = [mode] if writer.config.legacy and setting != "learning_rate" else [mode, "constant", "linear"]
        forms = {m: partial(native_line, setting, m, max_steps=wanted.max_steps) for m in modes}
        values[f"{setting}_schedule"], values[setting] = closest(name, schedule, clock_map, forms, wanted.max_steps)
        values[f"{setting}_points"] = []
    tolerance = writer.options.tolerance or Tolerance()
    native = measure(name, schedule, wanted.describe(setting), wanted.line(setting), clock_map, tolerance)
    good = native.error <= 1e-4 * native.peak and native.faithful
    if not writer.plugin and not native.faithful:
        writer.report.note("closest-curve", _why_not_followed(writer, setting, name), _TO_PLUGIN)
    if not writer.plugin or (writer.before and good and (untouched or not old.points(setting))):
        return native
    return _choose_points(writer, old, wanted, setting, schedule, name, clock_map)


def _why_not_followed(writer: Writer, setting: str, name: str) -> str:
    line = f"a straight line to {schema.FLOORS[setting]:g} at max_steps"
    if writer.config.legacy and setting != "learning_rate":
        can = f"The old trainer always takes {setting} in {line}"
    else:
        can = f"ML-Agents can only hold {setting} constant or take it in {line}"
    return f"{can}, so {name} gets the closest such curve."


def _choose_points(
    writer: Writer, old: Behavior, wanted: Behavior, setting: str, schedule: Schedule, name: str, clock_map: ClockMap
) -> Fidelity:
    if old.kind not in schema.HYPERPARAMETERS:
        what = f"The behavior {quoted(old.name)} already uses another plugin, {quoted(old.trainer)}."
        raise ExportRefused(writer.config.source.name, what, "Use ppo, sac or poca.")
    fidelity = fit(name, schedule, f"{setting}_points", clock_map, writer.options.tolerance, 0.001)
    line = fidelity.followed or Line.flat(schedule.base)
    mode = f"{setting}_schedule"
    # The plain value stays meaningful: behavioral cloning takes its rate from it.
    plain = old.hyperparameters[setting] if old.points(setting) else float(line.values.max())
    wanted.hyperparameters.update({setting: plain, mode: old.hyperparameters[mode], f"{setting}_points": line.points()})
    return fidelity


def _write_hyperparameters(writer: Writer, old: Behavior, wanted: Behavior) -> None:
    """Write what differs, then pin whatever would otherwise change along with it."""
    trainer = old.kind + schema.PLUGIN_SUFFIX if any(map(wanted.points, old.settings)) else old.kind
    # Defaults of the plugin's type hand down keys that the plain trainer refuses.
    inherited = None if old.name is None else mapping(writer.config.data.get("default_settings")).get("trainer_type")
    if trainer != old.trainer and not str(inherited).endswith(schema.PLUGIN_SUFFIX):
        writer.config.section(old.name)["trainer_type"] = trainer
    changed = wanted.hyperparameters != old.hyperparameters or trainer != old.trainer
    now = old
    for setting in old.settings if changed or writer.before is None else ():
        for key in (setting, f"{setting}_schedule", f"{setting}_points"):
            value = wanted.hyperparameters.get(key, [])
            if value == []:
                mapping(writer.config.section(old.name).get("hyperparameters")).pop(key, None)
                now = writer.config.behavior(old.name) if now.hyperparameters.get(key) else now
            if value != now.hyperparameters.get(key, []) or (writer.before is None and value != []):
                written = writer.config.hyperparameters(old)
                written[key] = as_written(written.get(key), value)
        now = writer.config.behavior(old.name)


def _schedule_parameter(writer: Writer, fidelity: Fidelity, behavior: Behavior) -> None:
    name = fidelity.name
    curriculum = writer.design.curriculum
    key = name.removeprefix(f"{behavior.label}/")
    if writer.config.legacy or behavior.label is None or (curriculum and key in curriculum.parameters):
        why = "its lessons need a named behavior in a current config"
        why = "the curriculum sets that parameter" if curriculum and key in curriculum.parameters else why
        writer.report.leave_out(f"The schedule {quoted(name)}: {why}.")
    elif fidelity.followed:
        writer.scheduled[key] = lessons.progress_lessons(fidelity.followed, behavior.label, behavior.max_steps)
        writer.report.fidelity.append(fidelity)
        writer.report.note(
            "as-parameter",
            f"{quoted(name)} is no setting of the trainer, so it becomes an environment parameter. "
            "Each of its lesson changes empties the reward buffers, which restarts other lessons' counts.",
        )
