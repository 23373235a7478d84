"""The configs that end up in transformers' Trainer: its own arguments, TRL's, LLaMA-Factory's and axolotl's."""

import math
import posixpath
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any

from schedlab.core.errors import InputError, quoted
from schedlab.core.frozen import build, to_number
from schedlab.core.location import Location
from schedlab.frameworks.flat.settings import UPDATES, WORLD_SIZE, Settings
from schedlab.frameworks.flat.write import Values
from schedlab.frameworks.lint import NUMBER_IS_STRING, is_number
from schedlab.frameworks.transformers import proposals, rules, stages
from schedlab.frameworks.transformers.stages import Plan
from schedlab.pyreader.inputs import typed
from schedlab.schedules import Run, Schedule, Stage
from schedlab.sources.yaml.emitter import flow

SAMPLES = "len(train_dataset)"
KWARGS = "lr_scheduler_kwargs"
_ROLLOUTS = ("num_generations", "num_ppo_epochs", "generation_batch_size")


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

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @property
    def kind(self) -> str:
        return str(self.settings.peek(self.kind_key) or self.usual_kind)

    def samples(self) -> int:
        return self.settings.count(SAMPLES, 50_000, is_placeholder=True)

    def batches(self) -> tuple[int, int]:
        """The size of one, and how many make an update."""
        own = self.settings
        return own.count(self.batch_key, self.usual_batch), own.count("gradient_accumulation_steps", 1)

    def is_counted_by_samples(self) -> bool:
        return not any(map(self.settings.peek, _ROLLOUTS))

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
            fields |= {"dataset_size": own.optional(SAMPLES, 1), "devices": own.processes()}
            return own.count("max_steps", 1), build(Run, fields, lambda keys: Location(own.source.name))
        if not self.is_counted_by_samples():
            fields[UPDATES] = own.count(UPDATES, 1000, is_placeholder=True)
        else:
            samples = self.samples()
            devices = own.processes()
            fields |= {"dataset_size": samples, "devices": devices}
            if own.get("dataloader_drop_last") is True:
                fields[UPDATES] = max(-(-(samples // batch // devices) // accumulation), 1)
            if own.peek("packing") is True or own.peek("sample_packing") is True or own.peek("neat_packing") is True:
                own.note("samples-packed", f"The samples are packed, so {SAMPLES} counts packs.")
        run = build(Run, fields, lambda keys: Location(own.source.name))
        return self.steps_in(own.number(self.epochs_key, self.usual_epochs), run), run

    def warm(self, total: int) -> int:
        own = self.settings
        steps = own.optional("warmup_steps") or 0
        ratio = own.optional("warmup_ratio") or 0
        if not steps and not ratio:
            own.get("warmup_ratio" if "warmup_ratio" in own.stated.values else "warmup_steps", 0)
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
        base = own.number("learning_rate", self.usual_rate)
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
        try:
            fields = {"base": base, "length": total, "stack": self.stack(kind, plan)}
        except stages.Raises as error:
            raise InputError(own.place(KWARGS), f"transformers raises {error}.", f"Correct {KWARGS}.") from None
        except (InputError, TypeError) as error:
            what = error.what if isinstance(error, InputError) else "One of its values is no number."
            raise InputError(own.place(KWARGS), what, f"Correct {KWARGS}.") from None
        if kind == stages.PLATEAU:
            fields |= self._evaluations(total, run)
        self._check(kind, plan)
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

    def _check(self, kind: str, plan: Plan) -> None:
        own = self.settings
        for fault in rules.faults(own.optional, self.kind_key, kind, plan.warm, self.arguments()):
            own.finding(*fault)
        if isinstance(path := own.peek("deepspeed"), str) and path:
            self._check_deepspeed(path)

    def _check_deepspeed(self, path: str) -> None:
        own = self.settings
        source = self.settings.source
        for found in filter(
            source.project.has, (posixpath.normpath(posixpath.join(top, path)) for top in ("", source.folder))
        ):
            with suppress(InputError):
                data = own.load(found).data
                if isinstance(data, dict) and data.get("scheduler"):
                    own.finding(rules.REPLACED, "deepspeed", f"{path} {rules.OWN_SCHEDULER}")
                return
        own.note("deepspeed-unread", f"{path} is not here. If it names a scheduler, DeepSpeed runs that one instead.")

    def figures(self, stated: Mapping[str, int]) -> Values:
        names = {"batch_size": self.batch_key, "accumulation": "gradient_accumulation_steps", "devices": WORLD_SIZE}
        names |= {"dataset_size": SAMPLES} | ({} if self.is_counted_by_samples() else {UPDATES: UPDATES})
        return {key: stated[figure] for figure, key in names.items() if figure in stated}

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
        for guess in proposals.guesses(wanted, self.kind, self.arguments()):
            warmup = {} if is_watching else self.warmup(guess.warm, wanted.length)
            yield {"learning_rate": guess.rate, **lengths, **warmup, **self.spelt(guess)}

    def spelt(self, guess: proposals.Guess) -> Values:
        return {self.kind_key: guess.kind, KWARGS: guess.arguments or None}


class LlamaFactory(Arguments):
    length_keys = ("cutoff_len",)
    reads_exponents = True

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
