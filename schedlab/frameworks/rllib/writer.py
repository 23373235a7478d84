"""A design's schedules, batch and length as the keys of one run."""

from dataclasses import replace
from math import ceil, prod
from typing import Any

from schedlab.core.errors import ExportRefused
from schedlab.core.location import in_design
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
from schedlab.schedules import Run
from schedlab.schedules.fitting.clock_map import ClockMap, counts_updates
from schedlab.schedules.fitting.closest import closest
from schedlab.schedules.fitting.fidelity import Fidelity, Tolerance
from schedlab.schedules.fitting.knots import fit
from schedlab.schedules.fitting.line import Line
from schedlab.schedules.fitting.measure import measure
from schedlab.sources.yaml.data import mapping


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
                self.experiment, self.before = extracted_run(self.settings, self.report), None
            if options.text("algorithm") not in (None, self.settings.algorithm) or (
                options.flag("old_stack") and not self.settings.old_stack
            ):
                self.report.note("option-unused", "The file keeps its own algorithm and API stack.")
        if options.text("env"):
            self.experiment.put(
                ("config", "env") if self.experiment.get("env") is None else ("env",), options.text("env")
            )

    @property
    def settings(self) -> Settings:
        return Settings(self.experiment, self.options.text("algorithm"))

    def write(self, skip: str | None = None) -> None:
        """`skip` names a schedule that the caller exports in another way."""
        slots = self.settings.slots
        names = self.report.assign(
            self.report.main_schedules(), slots, f"RLlib's {self.settings.algorithm or 'config'}"
        )
        schedules = {name: self.report.take(name) for name in names.values()}
        converts = any(map(counts_updates, schedules.values()))
        run = self.write_batch(converts)
        each = run.steps_per_update or 1
        wait = self.settings.first_update(each) - each if converts else 0
        clock_maps = {name: ClockMap.of(name, schedule, run, offset=wait) for name, schedule in schedules.items()}
        leader = names.get("learning_rate") or next(iter(schedules), None)
        steps = self.design.curriculum and self.design.curriculum.max_steps
        self.steps = steps or (clock_maps[leader].end(schedules[leader]) if leader else 0)
        if "critic_lr" in slots and "learning_rate" in names and not self.own:
            shared = [role for role in slots if role not in names]
            names |= dict.fromkeys(shared, names["learning_rate"])
            if shared:
                self.report.note("rate-shared", f"The learning rate also serves as {' and '.join(shared)}.")
        batch = self.settings.steps_per_update or 1
        for role, name in names.items():
            self.report.note_conversion(name, schedules[name], clock_maps[name])
            if name != skip:
                fidelity = self.write_slot(slots[role], name, clock_maps[name])
                # DQN sets epsilon for each action, and a schedule in updates moves only with them anyway.
                stepped = role != "exploration" and not counts_updates(schedules[name]) and batch > 1
                self.report.fidelity.append(replace(fidelity, held=batch if stepped else None))
        if self.settings.old_stack and self.settings.algorithm == "DQN":
            self.report.note(
                "cannot-build", "RLlib 2.61 fails to build any DQN on the old API stack. Use an earlier release."
            )
        if self.steps:
            self.write_stop()
        self.report.diagnostics += agents.clock_notes(self.settings)

    def write_batch(self, converts: bool) -> Run:
        run, settings = self.design.run, self.settings
        key, factors = settings.batch_key, settings.batch_factors()
        if factors is None:
            if converts and run.steps_per_update:
                self.report.note(
                    "update-size", "The file has no plain batch size, so the design's steps_per_update is trusted."
                )
            return run
        whence = "your config" if key in settings.keys else "RLlib's default"
        meant = converts or self.own or (self.is_new and not self.design.origin and settings.algorithm == "PPO")
        if meant and run.steps_per_update not in (None, prod(factors.values())):
            copies, whence = prod(factors.values()) // factors[key], "the design's run"
            factors[key], rest = divmod(run.steps_per_update or 0, copies)
            if key == "train_batch_size":
                copies, rest = settings.learners, factors[key] % settings.learners
            if rest:
                what = f"{run.steps_per_update:,} steps do not divide among the config's {copies} learners or samplers."
                raise ExportRefused(in_design("run.steps_per_update"), what, f"Write a multiple of {copies}.")
        if whence == "the design's run" or (converts and whence == "RLlib's default"):
            self.put((key,), factors[key])
            if settings.algorithm == "PPO":
                self.write_passes(prod(factors.values()) // settings.learners)
        if not converts:
            return run
        terms = [" × ".join(factors)]
        if len(factors) > 1:
            terms.append(" × ".join(f"{count:,}" for count in factors.values()))
        product = f"{' = '.join(terms)} = {prod(factors.values()):,}"
        self.report.note("update-size", f"One update is {product} environment steps, from {whence}.")
        if settings.algorithm in ("APPO", "IMPALA"):
            self.report.note(
                "update-size", f"An update of {settings.algorithm} is one train batch, however often it is used."
            )
        epochs = self.settings.number("num_epochs", default=self.settings.number("num_sgd_iter", default=0))
        epochs = epochs or (30 if settings.algorithm == "PPO" else 1)
        return run.replace(steps_per_update=prod(factors.values()), epochs_per_update=int(epochs))

    def write_passes(self, batch: int) -> None:
        """PPO refuses a minibatch that is larger than a learner's train batch."""
        run = self.design.run if self.is_new else Run()
        key = "sgd_minibatch_size" if "sgd_minibatch_size" in self.settings.keys else "minibatch_size"
        if run.batch_size or self.settings.number(key, default=PPO_MINIBATCH) > batch:
            self.put((key,), min(run.batch_size or batch, batch))
        if run.epochs_per_update:
            self.put(("num_epochs",), run.epochs_per_update)

    def write_slot(self, slot: Slot, name: str, clock_map: ClockMap) -> Fidelity:
        schedule, settings, tolerance = self.design.schedules[name], self.settings, self.options.tolerance
        key, old = slot.keys[-1], curves.line_of(settings, slot)
        fidelity = None
        factor = None if self.is_new or old is None else scale_factor(schedule, old.schedule(schedule.length))
        if factor and factor != 1 and (entries := curves.scaled_entries(settings, slot, factor)):
            for keys, value in entries.items():
                self.put(keys, value)
        elif self.is_new or old is None or not same_curve(schedule, old.schedule(schedule.length)):
            if slot.knots is None and slot.name != "epsilon":
                line = Line.flat(closest(name, schedule, clock_map, {"constant": Line.flat})[1])
            else:
                fidelity = fit(name, schedule, key, clock_map, tolerance)
                line = fidelity.followed or Line.flat(schedule.base)
            for keys, value in curves.entries(settings, slot, line).items():
                self.put(keys, value)
            if settings.declared is None and settings.old_stack and len(line.knots) > 1:
                self.declare_old_stack(slot)
        # What the file says now is the judge: some keys cannot hold every line.
        line = curves.line_of(self.settings, slot) or Line.flat(0)
        key = (slot.knots or key) if len(line.knots) > 1 else key
        how = f"{key}, {len(line.knots):,} knots" if len(line.knots) > 1 else f"{key}, constant at {line.knots[0][1]:g}"
        if fidelity is None or fidelity.followed != line:
            fidelity = measure(name, schedule, how, line, clock_map, tolerance or Tolerance())
            if not fidelity.exact and (why := self.why_not_followed(slot)):
                self.report.note("closest-curve", f"{name} cannot be written as designed. {why}")
        return replace(fidelity, how=how)

    def why_not_followed(self, slot: Slot) -> str | None:
        """For a setting that takes no knots."""
        algorithm, key = self.settings.algorithm, slot.keys[-1]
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
        settings, stop = self.settings, mapping(self.experiment.get("stop"))
        for key, successor in () if settings.dated else stops.unreported(settings).items():
            mended = {successor if k == key else k: v for k, v in stop.items() if k != key or successor not in stop}
            self.experiment.put(("stop",), stop := mended)
            self.report.note("stop-renamed", f"RLlib 2.61 does not report {key} here, so the run stops on {successor}.")
        first, lengths = stops.first_to_fire(settings), stops.lengths(settings)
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
