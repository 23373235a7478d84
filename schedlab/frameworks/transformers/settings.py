"""The configs that end up in transformers' Trainer: its own arguments, TRL's, LLaMA-Factory's and axolotl's."""

import json
import math
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any

from schedlab.core.errors import InputError, quoted
from schedlab.core.frozen import build, to_number
from schedlab.core.location import Location
from schedlab.frameworks.deepspeed.settings import RATE
from schedlab.frameworks.flat.accounting import UNFOLLOWED
from schedlab.frameworks.flat.landmarks import nearest_of
from schedlab.frameworks.flat.settings import UPDATES, Settings
from schedlab.frameworks.flat.write import Values
from schedlab.frameworks.lint import NUMBER_IS_STRING, is_number
from schedlab.frameworks.source import TrainerStops
from schedlab.frameworks.transformers import proposals, rules, stages, with_deepspeed
from schedlab.frameworks.transformers.stages import Plan
from schedlab.frameworks.transformers.vocabulary import OWN_RATES
from schedlab.pyreader.inputs import typed
from schedlab.schedules import Run, Schedule, Stage
from schedlab.sources.launch.processes import NODES, PER_NODE, WORLD_SIZE
from schedlab.sources.pins import Version
from schedlab.sources.yaml.data import mapping
from schedlab.sources.yaml.emitter import flow

SAMPLES = "len(train_dataset)"
KWARGS = "lr_scheduler_kwargs"
_OF_EPOCHS = ("split_batches", "num_generations", "num_iterations", "steps_per_generation", "generation_batch_size")
"""They tell only how long an epoch is."""


def _json_or_none(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return None


class Arguments:
    """`TrainingArguments`, as `HfArgumentParser` and TRL read them."""

    kind_key = "lr_scheduler_type"
    epochs_key = "num_train_epochs"
    batch_key = "per_device_train_batch_size"
    usual_kind = "linear"
    usual_rate = 5e-5
    usual_epochs = 3
    usual_batch = 8
    kinds: Collection[str] = stages.KINDS
    length_keys: tuple[str, ...] = ("max_length", "max_seq_length", "model_max_length", "block_size")
    reads_exponents = False
    """Whether `1e-6` is a number inside a mapping."""
    takes_old_arguments = False
    """Whether it takes `warmup_ratio` with any version of transformers."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @property
    def kind(self) -> str:
        return str(self.settings.peek(self.kind_key) or self.usual_kind)

    def default_rate(self) -> float:
        return self.usual_rate

    def version(self, is_shown: bool = True) -> Version:
        return self.settings.version("transformers", rules.NEWEST, is_shown)

    def devices(self) -> int:
        """Those that take a batch each. A lone process uses all that it sees, through `DataParallel`."""
        own = self.settings
        return own.processes(spreads_batches=not own.is_on("use_cpu") and not own.is_on("no_cuda"))

    def processes_per_device(self) -> int:
        """How many processes share each batch."""
        return 1

    def splits_batches(self) -> bool:
        own = self.settings
        config = own.get("accelerator_config")
        if isinstance(config, str):
            config = own.data_of(config) if config.endswith(".json") else _json_or_none(config)
            if config is None:
                own.finding(UNFOLLOWED, "accelerator_config", "This config cannot be read. It may split the batches.")
        return own.is_on("split_batches") or mapping(config).get("split_batches") is True

    def batches_per_epoch(self, samples: int, batch: int, devices: int) -> int:
        """Those that one process gets."""
        whole = batch if self.splits_batches() else batch * devices
        return samples // whole if self.settings.is_on("dataloader_drop_last") else -(-samples // whole)

    def updates_per_epoch(self, batches: int, accumulation: int) -> int:
        """Up to 4.51, transformers leaves out a last update that has fewer batches."""
        whole, rest = divmod(batches, accumulation)
        if not whole and (4, 46) <= self.version(is_shown=False) < (4, 52):
            message = "An epoch has fewer batches than this, and then this version of transformers may make no update."
            self.settings.finding(UNFOLLOWED, "gradient_accumulation_steps", message)
        return max(whole + bool(whole and rest and self.version() >= (4, 52)), 1)

    def samples(self) -> int:
        return self.settings.count(SAMPLES, 50_000, is_placeholder=True)

    def batches(self) -> tuple[int, int]:
        """The size of one, and how many make an update."""
        own = self.settings
        return own.count(self.batch_key, self.usual_batch), own.count("gradient_accumulation_steps", 1)

    def is_counted_by_samples(self) -> bool:
        return self.settings.peek("num_ppo_epochs") is None

    def steps_in(self, epochs: float, run: Run) -> int:
        return math.ceil(epochs * int(run.ratio("epochs", "updates")))

    def run(self) -> tuple[int, Run]:
        own = self.settings
        lengths = (own.peek(key) for key in self.length_keys)
        tokens = next((each for each in lengths if type(each) is int and 0 < each < 10**9), None)
        (batch, accumulation) = self.batches()
        steps = own.optional("max_steps", least=-1) or -1
        fields: dict[str, Any] = {"batch_size": batch, "accumulation": accumulation, "sequence_length": tokens}
        if steps > 0:
            fields |= {"dataset_size": own.optional(SAMPLES, 1), "devices": self._shown_devices()}
            own.asked.update([self.epochs_key, *_OF_EPOCHS])
            return own.count("max_steps", 1), build(Run, fields, lambda keys: Location(own.source.name))
        if not self.is_counted_by_samples():
            fields[UPDATES] = own.count(UPDATES, 1000, is_placeholder=True)
            own.asked.update(_OF_EPOCHS)
        else:
            samples = self.samples()
            devices = self.devices()
            fields |= {"dataset_size": samples, "devices": devices}
            updates = self.updates_per_epoch(self.batches_per_epoch(samples, batch, devices), accumulation)
            if updates != -(-samples // (batch * devices * accumulation)) or own.is_on("dataloader_drop_last"):
                fields[UPDATES] = updates
            if own.peek("packing") is True or own.peek("sample_packing") is True or own.peek("neat_packing") is True:
                own.note("samples-packed", f"The samples are packed, so {SAMPLES} counts packs.")
        run = build(Run, fields, lambda keys: Location(own.source.name))
        return self.steps_in(own.number(self.epochs_key, self.usual_epochs), run), run

    def _shown_devices(self) -> int:
        """With `max_steps`, the processes are a figure of the run and cannot change the curve."""
        own = self.settings
        grounds = set(own.grounds)
        devices = self.devices()
        own.grounds = grounds
        for name in {NODES, PER_NODE} & own.assumed.keys() - own.given.keys():
            own.assumed[name] = own.assumed[name]._replace(kind="default")
        return devices

    def warm(self, total: int) -> int:
        own = self.settings
        steps = own.optional("warmup_steps") or 0
        ratio = own.optional("warmup_ratio") or 0
        if not steps and not ratio:
            own.get("warmup_ratio" if "warmup_ratio" in own.stated.values else "warmup_steps", 0)
        if steps and ratio and not self.takes_old_arguments and (5, 0) <= self.version(is_shown=False) < (5, 15):
            self.version()
            steps = 0
        return int(steps) if steps >= 1 else math.ceil(total * (steps or ratio))

    def arguments(self) -> dict[str, Any]:
        own = self.settings
        stated = own.get(KWARGS) or {}
        stated = typed(stated) if isinstance(stated, str) else stated
        if not isinstance(stated, dict):
            raise InputError(
                own.place(KWARGS), f"{quoted(stated)} is no mapping.", "Write one such as {min_lr: 1.0e-6}."
            )
        numbers = {
            str(key): to_number(value) for key, value in stated.items() if isinstance(value, str) and is_number(value)
        }
        for key, number in numbers.items() if not self.reads_exponents and KWARGS in own.stated.values else ():
            message = (
                f"{quoted(stated[key])} is read as text, so the scheduler may raise TypeError. Write {flow(number)}."
            )
            own.finding(NUMBER_IS_STRING, KWARGS, message, f"Write {flow(number)}", {KWARGS: stated | numbers})
        return {str(key): value for key, value in stated.items()} | numbers

    def stack(self, kind: str, plan: Plan) -> Stage:
        return stages.stack_of(kind, plan, self.arguments())

    def draw(self) -> tuple[Schedule, Run]:
        own = self.settings
        base = own.number("learning_rate", self.default_rate())
        kind = own.choice(self.kind_key, self.usual_kind, self.kinds)
        (total, run), place = self.run(), own.place(self.kind_key)
        if kind == stages.GREEDY:
            raise InputError(
                place, "The greedy schedule follows the loss, which only the run can tell.", "Give its log to fit."
            )
        if total < 1 or base <= 0:
            key = "learning_rate" if base <= 0 else self.epochs_key
            raise InputError(own.place(key), "With 0 here nothing is trained.", "Raise it.")
        plan = Plan(base, self.warm(total), total)
        if with_deepspeed.open_config(own):
            config = with_deepspeed.config_of(own, plan)
            with_deepspeed.refuse_mismatches(config, self.batches()[1])
            if with_deepspeed.has_scheduler(own):
                self._check(kind)
                return with_deepspeed.schedule_of(config, self.kind_key, total), run
        try:
            fields = {"base": base, "length": total, "stack": self.stack(kind, plan)}
        except stages.Raises as error:
            raise TrainerStops(own.place(KWARGS), f"transformers raises {error}.", f"Correct {KWARGS}.") from None
        except (InputError, TypeError) as error:
            what = error.what if isinstance(error, InputError) else "One of its values is no number."
            raise InputError(own.place(KWARGS), what, f"Correct {KWARGS}.") from None
        if kind == stages.PLATEAU:
            fields |= self._evaluations(total, run)
        for fault in rules.faults(own.optional, self.kind_key, kind, plan.warm, self.arguments()):
            own.finding(*fault)
        self._check(kind)
        return build(Schedule, fields, lambda keys: place), run

    def _evaluations(self, total: int, run: Run) -> dict[str, Any]:
        own = self.settings
        own.note(
            "synthetic-metric",
            "The curve counts evaluations. Their metric is not known, so it runs on a synthetic one.",
        )
        if "epoch" in (own.peek("eval_strategy"), own.peek("evaluation_strategy")):
            return {"clock": "epochs", "length": math.ceil(own.number(self.epochs_key, self.usual_epochs))}
        every = own.optional("eval_steps") or own.number("logging_steps", 500)
        return {"length": max(total // max(math.ceil(total * every) if every < 1 else int(every), 1), 1)}

    def _check(self, kind: str) -> None:
        own = self.settings
        self._check_version(kind)
        if any(word in str(own.peek("optim")) for word in OWN_RATES):
            own.finding(
                UNFOLLOWED, "optim", f"{own.peek('optim')} handles the rate in its own way, which is not drawn."
            )
        if own.peek("resume_from_checkpoint") not in (None, False, ""):
            own.note("starts-later", "The whole schedule is drawn, and the run enters it at its checkpoint's step.")
        launched = own.launch.accumulation
        if launched and launched.text not in ("1", str(self.batches()[1])):
            message = (
                f"Accelerate is told to accumulate {launched.text or 'some'} batches, which may replace this figure."
            )
            own.finding(UNFOLLOWED, "gradient_accumulation_steps", message)

    def _check_version(self, kind: str) -> None:
        own = self.settings
        has_ratio = own.peek("warmup_ratio") is not None and not self.takes_old_arguments
        if has_ratio and self.version(is_shown=False) >= (5, 15):
            message = "transformers 5.15 and later refuse warmup_ratio. From 5.0 on, warmup_steps takes a share too."
            values = {
                "warmup_ratio": None,
                "warmup_steps": own.optional("warmup_steps") or own.optional("warmup_ratio"),
            }
            own.finding(rules.VERSION, "warmup_ratio", message, "Use warmup_steps", values)
        if 0 < (own.optional("warmup_steps") or 0) < 1 and self.version(is_shown=False) < (5, 0):
            own.finding(UNFOLLOWED, "warmup_steps", "transformers 4 takes no share here. Use warmup_ratio.")
        if kind == stages.WSD and self.version(is_shown=False) < (4, 51):
            own.finding(
                UNFOLLOWED, self.kind_key, "This version has an older form of this schedule, which is not drawn."
            )
        if "version(transformers)" in own.given:
            self.version()

    def figures(self, stated: Mapping[str, int]) -> Values:
        names = {"batch_size": self.batch_key, "accumulation": "gradient_accumulation_steps", "devices": WORLD_SIZE}
        names |= {"dataset_size": SAMPLES} | ({} if self.is_counted_by_samples() else {UPDATES: UPDATES})
        values = {key: stated[figure] for figure, key in names.items() if figure in stated}
        return values | ({WORLD_SIZE: values[WORLD_SIZE] * self.processes_per_device()} if WORLD_SIZE in values else {})

    def lengths(self, total: int) -> Values:
        """Epochs stay epochs, if a number of few digits gives the steps."""
        own = self.settings
        (steps, run) = self.run()
        if steps == total:
            return {}
        if (own.optional("max_steps", least=-1) or -1) <= 0:
            near = total / int(run.ratio("epochs", "updates"))
            for epochs in (round(near), round(near, 1), round(near, 2)):
                if self.steps_in(epochs, run) == total:
                    return {self.epochs_key: epochs}
        return {"max_steps": total}

    def warmup(self, steps: int, total: int) -> Values:
        """A share stays a share."""
        own = self.settings
        stated = own.optional("warmup_steps") or 0
        if steps < total and (0 < stated < 1 or (not stated and own.peek("warmup_ratio") is not None)):
            return {"warmup_steps" if stated else "warmup_ratio": proposals.shortest_ratio(steps, total)}
        return {"warmup_steps": steps, "warmup_ratio": None}

    def propose(self, wanted: Schedule) -> Iterator[Values]:
        is_watching = wanted.live.kind == "ReduceLROnPlateau"
        lengths = {} if is_watching else self.lengths(wanted.length)
        own = self.settings
        config = with_deepspeed.config_of(own, Plan(wanted.base, 0, wanted.length))
        if with_deepspeed.has_scheduler(own):
            guesses = with_deepspeed.proposals(config, wanted, lambda warm: self.warmup(warm, wanted.length))
            whole = ({**values, **lengths} for values in guesses)
            yield from nearest_of(whole, wanted, own, lambda other: type(self)(other).draw())
            return
        for guess in proposals.guesses(wanted, self.kind, self.arguments()):
            warmup = {} if is_watching else self.warmup(guess.warm, wanted.length)
            rate = {"learning_rate": guess.rate, **with_deepspeed.stated_too(config, {RATE: guess.rate})}
            yield {**rate, **lengths, **warmup, **self.spelt(guess)}

    def spelt(self, guess: proposals.Guess) -> Values:
        return {self.kind_key: guess.kind, KWARGS: guess.arguments or None}


class LlamaFactory(Arguments):
    length_keys = ("cutoff_len",)
    reads_exponents = True
    takes_old_arguments = True

    def samples(self) -> int:
        own = self.settings
        most = int(own.optional("max_samples", 1) or 0)
        usual = most * (str(own.peek("dataset")).count(",") + 1) or 50_000
        return own.count(SAMPLES, usual, is_placeholder=True)

    def is_counted_by_samples(self) -> bool:
        return self.settings.peek("stage") != "ppo"

    def stack(self, kind: str, plan: Plan) -> Stage:
        own = self.settings
        arguments = self.arguments()
        if ratio := own.optional("loraplus_lr_ratio"):
            own.note("other-groups", f"With LoRA+, the B matrices get {ratio:g} times this rate.")
        if own.peek("tensor_model_parallel_size") is not None:
            own.note(
                "other-trainer", "This is the curve of transformers' Trainer. Megatron has a scheduler of its own."
            )
        if kind == stages.WSD:
            stable = (plan.total - plan.warm) // 3
            arguments = {"num_stable_steps": stable, "num_decay_steps": plan.total - plan.warm - stable} | arguments
        return stages.stack_of(kind, plan, arguments)

    def spelt(self, guess: proposals.Guess) -> Values:
        if guess.kind == stages.WSD and "num_stable_steps" not in guess.arguments:
            stable = max(self.run()[0] - guess.warm - guess.arguments["num_decay_steps"], 0)
            guess = guess._replace(arguments=guess.arguments | {"num_stable_steps": stable})
        return super().spelt(guess)


class LlamaFactoryV1(Arguments):
    """The trainer under `llamafactory.v1`, which has no schedule but by a plugin."""

    batch_key = "micro_batch_size"
    usual_batch = 1
    usual_rate = 1e-4
    usual_kind = "constant"
    length_keys = ("cutoff_len",)

    def batches(self) -> tuple[int, int]:
        own = self.settings
        batch = own.count(self.batch_key, 1)
        whole = own.optional("global_batch_size", 1)
        return batch, max(int(whole) // (batch * own.processes()), 1) if whole else 1

    def is_counted_by_samples(self) -> bool:
        return False

    def draw(self) -> tuple[Schedule, Run]:
        own = self.settings
        if own.peek("lr_scheduler_config"):
            what = "The schedule comes from a plugin, whose code is not here."
            raise InputError(own.place("lr_scheduler_config"), what, "Call schedlab.capture(scheduler, length) on it.")
        total, run = self.run()
        fields = {"base": own.number("learning_rate", self.usual_rate), "length": total}
        return build(Schedule, fields, lambda keys: own.place("max_steps")), run

    def propose(self, wanted: Schedule) -> Iterator[Values]:
        rate = next(proposals.guesses(wanted, "constant", {})).rate
        yield {"learning_rate": rate, **self.lengths(wanted.length)}
