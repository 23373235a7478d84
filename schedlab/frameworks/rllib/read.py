"""RLlib's YAML and params.json as a design."""

from dataclasses import replace

from schedlab.core import limits
from schedlab.core.diagnostics import Diagnostic, info
from schedlab.core.errors import InputError, quoted
from schedlab.design.model import Design
from schedlab.frameworks import lint
from schedlab.frameworks.rllib import agents, curves, other_rates, stops
from schedlab.frameworks.rllib.evidence import has_evidence
from schedlab.frameworks.rllib.experiment import choose, roots
from schedlab.frameworks.rllib.keys import STEP_SIZES, TORCH_SCHEDULERS
from schedlab.frameworks.rllib.rules.config import check
from schedlab.frameworks.rllib.rules.findings import BAD_KNOTS, WRONG_KEY
from schedlab.frameworks.rllib.settings import ALGORITHMS, Settings
from schedlab.frameworks.source import Imported, ReadOptions, Source
from schedlab.schedules import Run
from schedlab.schedules.fitting.line import Line

_ASSUMED_LENGTH = 1_000_000


def detect(source: Source) -> int:
    return int(bool(roots(source.data)) and has_evidence(source))


def read(source: Source, options: ReadOptions) -> Imported:
    imported = read_run(source, options, "rllib")
    findings = check(source, options.variant)
    return replace(imported, diagnostics=(*imported.diagnostics, *lint.summary(findings, WRONG_KEY, BAD_KNOTS)))


def read_run(source: Source, options: ReadOptions, format: str) -> Imported:
    """The chosen run of a source whose data has the form of RLlib's YAML."""
    experiment, label, variants = choose(source, options.variant)
    settings = Settings(experiment)
    lines = {slot.name: line for slot in settings.slots.values() if (line := curves.line_of(settings, slot))}
    if not lines:
        whose = f"the defaults of {quoted(settings.algorithm)}" if settings.algorithm else "which algorithm it is for"
        what = f"This RLlib config sets no learning rate, and schedlab does not know {whose}."
        raise InputError(source.place(settings.path()), what, "Write its 'lr' into the file.")
    notes = _assumptions(settings, lines)
    if label and options.variant is None:
        count = f"At least {len(variants):,}" if len(variants) == limits.VARIANTS else f"{len(variants):,}"
        notes.insert(
            0, info("variant-chosen", f"{count} variants are in this file. This is the first: {experiment.label}.")
        )
    length = options.length or stops.run_length(settings)
    if length is None:
        last = max(line.knots[-1][0] for line in lines.values())
        length = last or _ASSUMED_LENGTH
        until = "its last knot" if last else "an arbitrary length"
        notes.append(
            info(
                "length-assumed", f"The file stops at no step, so it is drawn to {until}: {length:,} environment steps."
            )
        )
    drawn = [slot for slot in settings.slots.values() if slot.name in lines]
    anchors = [source.anchor(slot.name, curves.written_at(settings, slot)) for slot in drawn]
    design = Design(
        schedules={name: line.schedule(length) for name, line in lines.items()},
        run=Run().replace(steps_per_update=settings.steps_per_update),
        origin=source.origin(format, label, anchors),
    )
    return Imported(design, (*notes, *agents.clock_notes(settings)), variants)


def _assumptions(settings: Settings, lines: dict[str, Line]) -> list[Diagnostic]:
    algorithm = settings.algorithm
    notes = []
    if not settings.experiment.get("run") and algorithm:
        notes.append(info("algorithm-guessed", f"The file names no algorithm. By its keys it is {algorithm}."))
        if "epsilon" in lines and settings.dated and settings.number("num_workers") > 1:
            notes.append(
                info(
                    "algorithm-guessed",
                    "Ape-X has the same keys. If this is Ape-X, each worker has a constant epsilon instead.",
                )
            )
    if algorithm not in ALGORITHMS:
        what = f"schedlab does not know {quoted(algorithm)}" if algorithm else "The file names no algorithm"
        notes.append(info("algorithm-unknown", f"{what}, so only the rates that it states are drawn."))
    if settings.declared is None and settings.old_stack:
        notes.append(
            info("stack-guessed", "By its keys it is for the old API stack, and is drawn as that stack runs it.")
        )
    rate = settings.slots["learning_rate"]
    if "learning_rate" in lines and all(settings.get(*keys) is None for keys in (rate.keys, ["lr_schedule"], ["lr"])):
        notes.append(
            info(
                "default-taken", f"It sets no {rate.keys[-1]}, so this is the default of RLlib 2.61: {rate.default:g}."
            )
        )
    if "learning_rate" in lines and ("critic_lr" in settings.slots or rate.keys[0] in STEP_SIZES):
        notes.append(info("schedule-named", f"learning_rate is {algorithm or 'the config'}'s {rate.keys[-1]}."))
    if settings.get(TORCH_SCHEDULERS):
        notes.append(
            info(
                "not-drawn", "Its torch schedulers are not in the file, so they are not drawn. Open the script instead."
            )
        )
    if algorithm == "DQN" and "epsilon" not in lines and not curves.is_unread(settings, settings.slots["exploration"]):
        notes.append(info("not-drawn", "It does not explore by one epsilon-greedy schedule, so no epsilon is drawn."))
    return notes + other_rates.notes(settings)
