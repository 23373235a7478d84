"""A design's schedules, batch and length as the keys of one run."""

from dataclasses import replace
from math import ceil, prod
from typing import Any

from schedlab.core.errors import ExportRefused, InputError, quoted
from schedlab.core.location import in_design, in_option
from schedlab.design.model import Design
from schedlab.frameworks.export import ExportOptions
from schedlab.frameworks.report import Report, same_curve
from schedlab.frameworks.rllib import agents, curves, stops
from schedlab.frameworks.rllib.experiment import Path, choose
from schedlab.frameworks.rllib.keys import FIRST_EPSILON, STACK_FLAGS
from schedlab.frameworks.rllib.new_file import extracted_run, new_run
from schedlab.frameworks.rllib.settings import PPO_MINIBATCH, Settings, Slot
from schedlab.frameworks.source import Source
from schedlab.frameworks.written_knots import as_written, scale_factor
from schedlab.schedules import Run, Schedule
from schedlab.schedules.fitting.clock_map import ClockMap, counts_updates
from schedlab.schedules.fitting.closest import closest
from schedlab.schedules.fitting.fidelity import Fidelity, Tolerance
from schedlab.schedules.fitting.knots import fit
from schedlab.schedules.fitting.line import Line
from schedlab.schedules.fitting.measure import measure
from schedlab.sources.yaml.data import mapping
from schedlab.sources.yaml.parser import parse


class Writer:
    """Puts a design's schedules into one run. With `alone`, that run always leaves its file."""

    def __init__(self, design: Design, options: ExportOptions, base: Source | None, alone: bool = False) -> None:
        """`base` has the run to start from, in the form of RLlib's YAML."""
        self.design = design
        self.options = options
        self.report = Report(design, options)
        self.before = base
        self.own = base is not None and design.origin is not None and design.origin.text == base.text
        self.is_new = base is None
        self.steps = 0
        """The run's length in environment steps."""
        if base is None:
            self.experiment = new_run(self.report)
        else:
            variant = options.variant or (design.origin.variant if self.own and design.origin else None)
            experiment, label, _ = choose(base, variant)
            self.experiment = experiment.editable()
            if label:
                self.report.note(
                    "variant-chosen", f"This is variant {label}. A value outside the grids changes for all of them."
                )
            if options.into is None and (alone or experiment.root != ()):
                self.experiment = extracted_run(self.settings, self.report)
                self.before = None
            if options.text("algorithm") not in (None, self.settings.algorithm) or (
                options.flag("old_stack") and not self.settings.old_stack
            ):
                self.report.note("option-unused", "The file keeps its own algorithm and API stack.")
        if options.text("env"):
            self.experiment.put(
                ("config", "env") if self.experiment.get("env") is None else ("env",), options.text("env")
            )
        if text := options.text("env_config"):
            stated = mapping(self.experiment.get("config", "env_config"))
            self.experiment.put(("config", "env_config"), {**stated, **_env_config(text)})

    @property
    def settings(self) -> Settings:
        return Settings(self.experiment, self.options.text("algorithm"))

    def write(self, skip: str | None = None) -> None:
        """Write the schedules, the batch and the length. `skip` names a schedule that the caller exports itself."""
        slots = self.settings.slots
        trainer = f"RLlib's {self.settings.algorithm or 'config'}"
        names = self.report.assign(self.report.main_schedules(), slots, trainer)
        schedules = {name: self.report.take(name) for name in names.values()}
        clock_maps = self.write_clocks(schedules)
        leader = names.get("learning_rate") or next(iter(schedules), None)
        steps = self.design.curriculum and self.design.curriculum.max_steps
        self.steps = steps or (clock_maps[leader].end(schedules[leader]) if leader else 0)
        for role, name in self.with_shared_rate(names).items():
            self.report.note_conversion(name, schedules[name], clock_maps[name])
            if name != skip:
                fidelity = self.write_slot(slots[role], name, clock_maps[name])
                self.report.fidelity.append(replace(fidelity, held=self.held_for(role, schedules[name])))
        if self.settings.old_stack and self.settings.algorithm == "DQN":
            message = "RLlib 2.61 fails to build any DQN on the old API stack. Use an earlier release."
            self.report.note("cannot-build", message)
        if self.steps:
            self.write_stop()
        self.report.diagnostics += agents.clock_notes(self.settings)

    def write_clocks(self, schedules: dict[str, Schedule]) -> dict[str, ClockMap]:
        """Write the batch, and give the environment steps on which each schedule's own steps then fall."""
        converts = any(map(counts_updates, schedules.values()))
        run = self.write_batch(converts)
        each = run.steps_per_update or 1
        wait = self.settings.first_update(each) - each if converts else 0
        return {name: ClockMap.of(name, schedule, run, offset=wait) for name, schedule in schedules.items()}

    def with_shared_rate(self, names: dict[str, str]) -> dict[str, str]:
        """The schedules by role. A design from elsewhere lends its one rate to the critic and the temperature."""
        slots = self.settings.slots
        shared = [role for role in slots if role not in names]
        if self.own or not shared or "critic_lr" not in slots or "learning_rate" not in names:
            return names
        self.report.note("rate-shared", f"The learning rate also serves as {' and '.join(shared)}.")
        return names | dict.fromkeys(shared, names["learning_rate"])

    def held_for(self, role: str, schedule: Schedule) -> int | None:
        """The steps for which a value is held. DQN sets epsilon for each action, and updates need no holding."""
        batch = self.settings.steps_per_update or 1
        return batch if role != "exploration" and not counts_updates(schedule) and batch > 1 else None

    def write_batch(self, converts: bool) -> Run:
        """Write the design's steps for an update, where it means them. The result has the figures that then hold."""
        run = self.design.run
        settings = self.settings
        key = settings.batch_key
        factors = settings.batch_factors()
        if factors is None:
            if converts and run.steps_per_update:
                message = "The file has no plain batch size, so the design's steps_per_update is trusted."
                self.report.note("update-size", message)
            return run
        is_meant = converts or self.own or (self.is_new and not self.design.origin and settings.algorithm == "PPO")
        is_changed = is_meant and run.steps_per_update not in (None, prod(factors.values()))
        is_stated = key in settings.keys
        if is_changed:
            factors[key] = _share_of(run.steps_per_update or 0, factors, settings)
        if is_changed or (converts and not is_stated):
            self.put((key,), factors[key])
            if settings.algorithm == "PPO":
                self.write_passes(prod(factors.values()) // settings.learners)
        if not converts:
            return run
        self.note_update(
            factors, "the design's run" if is_changed else "your config" if is_stated else "RLlib's default"
        )
        epochs = self.settings.number("num_epochs", default=self.settings.number("num_sgd_iter", default=0))
        epochs = epochs or (30 if settings.algorithm == "PPO" else 1)
        return run.replace(steps_per_update=prod(factors.values()), epochs_per_update=int(epochs))

    def note_update(self, factors: dict[str, int], whence: str) -> None:
        terms = [" × ".join(factors)]
        if len(factors) > 1:
            terms.append(" × ".join(f"{count:,}" for count in factors.values()))
        product = f"{' = '.join(terms)} = {prod(factors.values()):,}"
        self.report.note("update-size", f"One update is {product} environment steps, from {whence}.")
        if (algorithm := self.settings.algorithm) in ("APPO", "IMPALA"):
            self.report.note("update-size", f"An update of {algorithm} is one train batch, however often it is used.")

    def write_passes(self, batch: int) -> None:
        """PPO refuses a minibatch that is larger than a learner's train batch."""
        run = self.design.run if self.is_new else Run()
        key = "sgd_minibatch_size" if "sgd_minibatch_size" in self.settings.keys else "minibatch_size"
        if run.batch_size or self.settings.number(key, default=PPO_MINIBATCH) > batch:
            self.put((key,), min(run.batch_size or batch, batch))
        if run.epochs_per_update:
            self.put(("num_epochs",), run.epochs_per_update)

    def write_slot(self, slot: Slot, name: str, clock_map: ClockMap) -> Fidelity:
        """Write one schedule. What the file then says is measured, since some keys cannot hold every line."""
        schedule = self.design.schedules[name]
        fitted = None if self.keeps_or_scales(slot, schedule) else self.write_curve(slot, name, clock_map)
        line = curves.line_of(self.settings, slot) or Line.flat(0)
        if len(line.knots) > 1:
            how = f"{slot.knots or slot.keys[-1]}, {len(line.knots):,} knots"
        else:
            how = f"{slot.keys[-1]}, constant at {line.knots[0][1]:g}"
        if fitted is not None and fitted.followed == line:
            return replace(fitted, how=how)
        fidelity = measure(name, schedule, how, line, clock_map, self.options.tolerance or Tolerance())
        if not fidelity.exact and (why := self.why_not_followed(slot)):
            self.report.note("closest-curve", f"{name} cannot be written as designed. {why}")
        return fidelity

    def keeps_or_scales(self, slot: Slot, schedule: Schedule) -> bool:
        """Whether the file's own curve serves. If only its height has changed, its values are multiplied in place."""
        line = curves.line_of(self.settings, slot)
        if self.is_new or line is None:
            return False
        old = line.schedule(schedule.length)
        factor = scale_factor(schedule, old)
        if factor and factor != 1 and (entries := curves.scaled_entries(self.settings, slot, factor)):
            for keys, value in entries.items():
                self.put(keys, value)
            return True
        return same_curve(schedule, old)

    def write_curve(self, slot: Slot, name: str, clock_map: ClockMap) -> Fidelity | None:
        """Write new knots, or the closest constant where the slot takes none. The result is the knots' fit."""
        schedule = self.design.schedules[name]
        settings = self.settings
        is_undeclared = settings.declared is None and settings.old_stack
        fitted = None
        if slot.knots is None and slot.name != "epsilon":
            line = Line.flat(closest(name, schedule, clock_map, {"constant": Line.flat})[1])
        else:
            fitted = fit(name, schedule, slot.keys[-1], clock_map, self.options.tolerance)
            line = fitted.followed or Line.flat(schedule.base)
        for keys, value in curves.entries(settings, slot, line).items():
            self.put(keys, value)
        if is_undeclared and len(line.knots) > 1:
            self.declare_old_stack(slot)
        return fitted

    def why_not_followed(self, slot: Slot) -> str | None:
        """For a setting that takes no knots."""
        algorithm = self.settings.algorithm
        key = slot.keys[-1]
        new_file = "To follow the design, export it to a new file for the new API stack"
        if slot.knots is not None:
            return None
        if algorithm == "SAC":
            return (
                "On the old API stack, SAC's rates under 'optimization' are plain numbers, so each gets the closest "
                f"constant. {new_file}, where actor_lr, critic_lr and alpha_lr take knots."
            )
        if slot.name == "epsilon":
            return (
                f"With {FIRST_EPSILON[1]}, epsilon can only fall in one line from 1. {new_file}, where it takes knots."
            )
        cure = "Set it from a callback of your own" if key == "clip_param" else "Choose an algorithm that takes knots"
        return f"In {algorithm or 'RLlib'}, {key} is one number, so it gets the closest constant. {cure} to vary it."

    def declare_old_stack(self, slot: Slot) -> None:
        """Where the export brings in the first key that today's default stack rejects."""
        before = self.before and Settings(replace(self.experiment, source=self.before))
        if slot.knots and before and not {"lr_schedule", "entropy_coeff_schedule"} & set(before.keys):
            for flag in STACK_FLAGS:
                self.put((flag,), False)
            self.report.note(
                "old-stack-declared",
                f"The file's keys are the old API stack's, so the knots go in {slot.knots}, and two flags tell "
                "RLlib 2.61 to run that stack. Remove them for a release that does not know them.",
            )

    def write_stop(self) -> None:
        settings = self.settings
        stop = mapping(self.experiment.get("stop"))
        for key, successor in () if settings.dated else stops.unreported(settings).items():
            stop = {successor if k == key else k: v for k, v in stop.items() if k != key or successor not in stop}
            self.experiment.put(("stop",), stop)
            self.report.note("stop-renamed", f"RLlib 2.61 does not report {key} here, so the run stops on {successor}.")
        first = stops.first_to_fire(settings)
        lengths = stops.lengths(settings)
        if first is None and self.before is None:
            self.experiment.put(("stop", "timesteps_total" if settings.old_stack else stops.LIFETIME_STEPS), self.steps)
        elif first is None:
            self.report.note(
                "no-stop", f"The file stops at no step. The design lasts {self.steps:,} environment steps."
            )
        for key, steps in lengths.items():
            if steps < self.steps or (key == first and steps != self.steps):
                self.experiment.put(("stop", key), ceil(self.steps / stops.steps_in(settings, key)))

    def put(self, keys: Path, value: Any) -> None:
        self.experiment.put(("config", *keys), as_written(self.experiment.get("config", *keys), value))


def _env_config(text: str) -> dict[Any, Any]:
    mend = "Write a mapping in braces, such as {size: 5, is_slippery: false}."
    try:
        data = parse(text, "env_config").data
    except InputError as error:
        raise InputError(in_option("env_config"), error.what, mend) from None
    if not isinstance(data, dict) or any(value is None and {":", "="} & set(str(key)) for key, value in data.items()):
        raise InputError(in_option("env_config"), f"{quoted(text)} is no mapping.", mend)
    return data


def _share_of(steps: int, factors: dict[str, int], settings: Settings) -> int:
    """The value of the batch's key with which all learners or samplers together take `steps`."""
    key = settings.batch_key
    copies = prod(factors.values()) // factors[key]
    divisor = settings.learners if key == "train_batch_size" else copies
    if steps % divisor:
        what = f"{steps:,} steps do not divide among the config's {divisor} learners or samplers."
        raise ExportRefused(in_design("run.steps_per_update"), what, f"Write a multiple of {divisor}.")
    return steps // copies
