"""A script that builds an RLlib config, as a design."""

import re
from contextlib import suppress
from dataclasses import replace
from math import ceil

from schedlab.core.diagnostics import info, warning
from schedlab.core.errors import InputError
from schedlab.core.frozen import build
from schedlab.core.location import in_option
from schedlab.design.model import Design
from schedlab.frameworks import lint
from schedlab.frameworks.rllib import curves, stops
from schedlab.frameworks.rllib.experiment import OTHER_KEYS, Path, Unread, choose
from schedlab.frameworks.rllib.keys import FIRST_EPSILON, STACK_FLAGS, TORCH_SCHEDULERS
from schedlab.frameworks.rllib.python import notes, rules, schedulers
from schedlab.frameworks.rllib.python.configs import FORMAT, Configs, Run, read_script
from schedlab.frameworks.rllib.python.events import Found, Unstated
from schedlab.frameworks.rllib.python.plain import unread
from schedlab.frameworks.rllib.read import read_run
from schedlab.frameworks.rllib.rules.findings import BAD_KNOTS, WRONG_KEY
from schedlab.frameworks.rllib.settings import ALGORITHMS, Settings
from schedlab.frameworks.scripts.reading import Reading
from schedlab.frameworks.source import LENGTH, Imported, NeedsValues, ReadOptions, Source
from schedlab.frameworks.torch.events import SchedulerBuilt
from schedlab.pyreader.project import Project
from schedlab.pyreader.trace import Event
from schedlab.schedules import Schedule
from schedlab.schedules.roles import LEARNING_RATE
from schedlab.sources.settings import Setting
from schedlab.sources.spans import Place

_SIGNS = re.compile(
    rf"\brllib\b|(?i:{'|'.join(ALGORITHMS)})Config\(|\.(training|experimental|build_algo)\(|\.build\(\)"
    r"|\btune\.|\bray\.tune\b"
)
_IMPORT = re.compile(r"^[ \t>]*(from|import) +ray\.rllib\b", re.MULTILINE)


def _uses_ray(project: Project) -> bool:
    """Whether any of its modules imports RLlib. To look takes far less than to read a large script."""
    with suppress(InputError):
        return any(b"ray.rllib" in project.read(path) for path in project.paths() if path.endswith(".py"))
    return True


def detect(source: Source) -> int:
    """A script that steps torch schedulers of its own is torch's, whatever it imports."""
    if not _SIGNS.search(source.text):
        return 0
    is_rllibs = bool(_IMPORT.search(source.text))
    if not is_rllibs and "__main__" in source.text and "import torch" in source.text and not _uses_ray(source.project):
        return 0  # Only a snippet takes RLlib's names for granted.

    def look_for(sought: type[Event]) -> tuple[bool, bool]:
        """Whether the script sets up a run, and whether it builds a torch scheduler."""

        def found(reading: Reading) -> tuple[bool, bool]:
            reading.follow(sought)
            return bool(reading.of_kind(Found)), bool(reading.of_kind(SchedulerBuilt))

        return read_script(source, ReadOptions(), found)

    try:
        has_run, has_scheduler = look_for(Found)
        if not has_run and is_rllibs:
            has_run, has_scheduler = look_for(SchedulerBuilt)
    except InputError:
        return 2 if is_rllibs else 0
    return 2 if (has_run or is_rllibs) and not has_scheduler else 0


def read(source: Source, options: ReadOptions) -> Imported:
    return read_script(source, options, _imported)


def design_and_reading(source: Source, options: ReadOptions) -> tuple[Design, Reading]:
    return read_script(source, options, lambda reading: (_imported(reading).design, reading))


def _imported(reading: Reading) -> Imported:
    configs = Configs.gather(reading)
    options = reading.options
    _require_config(configs)
    experiment, label, _ = choose(configs.source, options.variant)
    settings = Settings(experiment)
    run = configs.run_of(experiment)
    _require_rate(reading, run, settings)
    length = reading.length
    if length is not None:
        length = build(
            Schedule, {"base": 1, "length": length, "stack": "constant"}, lambda keys: in_option(LENGTH)
        ).length
    _rest_on(reading, run, settings)
    unfollowed = notes.not_followed(reading, run, settings)
    if runs_torch_schedulers(settings):
        imported = _with_torch_schedulers(configs, run, settings, length)
    else:
        imported = read_run(configs.source, replace(options, length=length), FORMAT)
        if _has_torch_schedulers(settings):
            why = "the old API stack has none" if settings.declared is False else "SAC has several optimizers"
            unfollowed.append(warning("not-drawn", f"Its torch schedulers are not drawn: {why}."))
    for slot in settings.slots.values():
        written = [("config", keys[0]) for keys in curves.keys_of(settings, slot)]
        if slot.name in imported.design.schedules:
            reading.anchor(slot.name, run.place(*next((path for path in written if path in run.places), ())))
    origin = reading.origin(FORMAT).replace(variant=label)
    diagnostics = [
        *imported.diagnostics,
        *unfollowed,
        *reading.diagnostics(origin),
        *lint.summary(rules.findings(configs, options.variant), WRONG_KEY, BAD_KNOTS),
    ]
    return replace(
        imported, design=imported.design.replace(origin=origin), diagnostics=tuple(dict.fromkeys(diagnostics))
    )


def _question(reading: Reading, doubts: list[tuple[Unread, Place]], what: str) -> InputError:
    if names := {name: "" for doubt, _ in doubts for name in doubt.names}:
        return NeedsValues(reading.source.name, names)
    doubt, place = doubts[0]
    return InputError(reading.where(place), f"{what} {doubt.reason}", "Write the value out, or paste only the config.")


def _require_config(configs: Configs) -> None:
    reading = configs.reading
    if configs.is_decided:
        return
    if doubts := [(unread(event.deciding), event.place) for event in configs.undecided]:
        raise _question(reading, doubts, "schedlab cannot tell which config this is.")
    for event, _ in reading.of_kind(Unstated):
        raise InputError(reading.where(event.place), notes.NOT_STATED)
    raise InputError(reading.source.name, "No RLlib config is built in this code.", "Paste the lines that build it.")


def _require_rate(reading: Reading, run: Run, settings: Settings) -> None:
    """Without the algorithm or the learning rate there is nothing true to draw. Other values are only missed."""
    algorithm = run.untold.get(("run",))
    doubts = [(algorithm, run.place("run"))] if algorithm and algorithm.names else []
    rate = settings.slots[LEARNING_RATE]
    if curves.is_unread(settings, rate):
        keys = [key for key, *_ in curves.keys_of(settings, rate) if settings.is_stated_unread(key)]
        has_others = any(curves.line_of(settings, slot) for slot in settings.slots.values())
        if not keys and (not has_others or runs_torch_schedulers(settings)):
            keys = [OTHER_KEYS]
        doubts += [(settings.experiment.get("config", key), run.place("config", key)) for key in keys]
    if doubts:
        raise _question(reading, doubts, "schedlab cannot tell the learning rate.")


def _rest_on(reading: Reading, run: Run, settings: Settings) -> None:
    """The assumptions are those behind the curves, the batch and the length, and any placeholder."""
    keys = [keys[0] for slot in settings.slots.values() for keys in curves.keys_of(settings, slot)]
    keys += [*STACK_FLAGS, *FIRST_EPSILON, *settings.batch_keys]
    paths: list[Path] = [("run",), *(("config", key) for key in keys)]
    if reading.length is None:
        paths += [("stop", key) for key in stops.lengths(settings)]
    placeholders = {p for p in run.provenance([*run.bases]) if isinstance(p, Setting) and p.kind == "placeholder"}
    reading.provenance |= run.provenance(paths) | placeholders


def _has_torch_schedulers(settings: Settings) -> bool:
    return bool(settings.get(TORCH_SCHEDULERS)) or settings.is_stated_unread(TORCH_SCHEDULERS)


def runs_torch_schedulers(settings: Settings) -> bool:
    return _has_torch_schedulers(settings) and settings.declared is not False and settings.algorithm != "SAC"


def _with_torch_schedulers(configs: Configs, run: Run, settings: Settings, updates: int | None) -> Imported:
    """The learning rate counts updates, and so does a length that is given. The other schedules count steps."""
    batch = settings.steps_per_update
    steps = stops.run_length(settings)
    # APPO learns from each train batch several times, and steps its schedulers each time.
    if batch is not None and settings.algorithm != "APPO":
        wait = settings.first_update(batch) - batch
        if updates is not None:
            steps = wait + updates * batch
        elif steps is not None:
            updates = max(ceil((steps - wait) / batch), 1)
    line = curves.line_of(settings, settings.slots[LEARNING_RATE])
    if line is None:
        raise InputError(configs.source.place(settings.path()), "The config sets no lr.", "Write it into the script.")
    # The schedulers take over from knots in lr, which stay at their first value.
    schedule = schedulers.chained(configs.reading, run, line.knots[0][1], updates)
    options = replace(configs.reading.options, length=steps or schedule.length * (batch or 1))
    imported = read_run(configs.source, options, FORMAT)
    diagnostics = [
        *imported.diagnostics,
        info(
            "scheduler-clock",
            "RLlib steps these schedulers once for each Learner update, not for each environment step.",
        ),
    ]
    if any(stage.kind == "ReduceLROnPlateau" for _, stage in schedule.stack.walk()):
        diagnostics.append(
            info("synthetic-metric", "The script's metric is not known, so ReduceLROnPlateau runs on a synthetic one.")
        )
    return replace(
        imported, design=imported.design.with_schedule(LEARNING_RATE, schedule), diagnostics=tuple(diagnostics)
    )
