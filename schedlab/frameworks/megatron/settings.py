"""What Megatron-LM does with its flags. Megatron-DeepSpeed adds those that count tokens."""

from typing import NoReturn

from schedlab.core.errors import InputError
from schedlab.core.frozen import build, refusing
from schedlab.frameworks.flat.accounting import UNFOLLOWED
from schedlab.frameworks.flat.settings import Settings
from schedlab.frameworks.megatron import rules
from schedlab.frameworks.megatron.batches import RAMP, STEPS, Batches, batches_of
from schedlab.frameworks.megatron.stages import INVERSE_SQRT, LEFT, STYLES, Plan, Span
from schedlab.frameworks.source import TrainerStops
from schedlab.schedules import Run, Schedule
from schedlab.sources.yaml.data import mapping

FRACTION = "lr_warmup_fraction"
_IN_TOKENS = ("train_tokens", "lr_decay_tokens", "lr_warmup_tokens")


class Flags:
    """A launch's flags, with every length counted in samples."""

    def __init__(self, own: Settings) -> None:
        self.own = own
        self.unit = "iters" if own.optional("train_iters") else "samples"
        self.batches: Batches = batches_of(own)
        self.scale = self.batches.full if self.unit == "iters" else 1
        """The samples in one of its unit."""
        self.total = self.samples("train") or self.stop(f"train_{self.unit}", "With 0 here nothing is trained")

    def stop(self, name: str, why: str) -> NoReturn:
        error = InputError if self.own.has_placeholder else TrainerStops
        raise error(self.own.place(name), f"{why}, so Megatron stops with an error.", "Correct that flag.")

    def samples(self, stem: str) -> int | None:
        """A length in the run's unit. Where only the other unit is stated, that is drawn, and is a finding."""
        own = self.own
        for unit in dict.fromkeys([self.unit, "iters", "samples"]):
            name = f"{stem}_{unit}"
            if own.optional(name):
                return own.count(name, 0, 0) * (self.batches.full if unit == "iters" else 1)
        return None

    def in_tokens(self, name: str) -> float | None:
        """A count of tokens, in samples."""
        tokens = self.own.optional(name)
        return None if tokens is None else tokens / self.own.count("seq_length", 2048, is_placeholder=True)

    def length(self) -> int:
        batches = self.batches
        if self.unit == "iters":
            iterations = self.total // batches.full
        elif self.own.peek(STEPS) is not None:
            iterations = batches.reaching(self.total)
        elif (ramp := self.own.peek(RAMP)) is not None:
            ramping = batches.within(int((ramp.split() if isinstance(ramp, str) else ramp)[2])) + 1
            iterations = ramping + (self.total - batches.consumed(ramping)) // batches.full
        else:
            iterations = self.total // batches.full
        limit = self.in_tokens("train_tokens")
        iterations = iterations if limit is None else min(iterations, batches.reaching(limit))
        if iterations < 1:
            raise InputError(self.own.place(f"train_{self.unit}"), "This is less than one iteration.", "Raise it.")
        return iterations

    def spans(self) -> tuple[Span, Span]:
        """Those of the warm-up and of the decay."""
        own = self.own
        decay = self.samples("lr_decay") or self.total
        fraction = own.optional(FRACTION)
        warm: float = (self.samples("lr_warmup") or 0) if fraction is None else fraction * decay
        if warm >= decay:
            self.stop(f"lr_warmup_{self.unit}" if fraction is None else FRACTION, "The warm-up outlasts the decay")
        warm = round(warm) if abs(warm - round(warm)) < 1e-12 * warm else warm
        warm_tokens = self.in_tokens("lr_warmup_tokens")
        decay_tokens = self.in_tokens("lr_decay_tokens")
        warm_up = Span(0, warm) if warm_tokens is None else Span(0, warm_tokens, lag=1)
        if decay_tokens is None:
            return warm_up, Span(warm, decay)
        if warm_tokens is None:
            top = self.batches.within(warm)
            if not warm or self.batches.consumed(top) != warm:
                self.stop(
                    "lr_decay_tokens", "No iteration ends exactly with the warm-up, which a decay in tokens needs"
                )
            warm_tokens = self.batches.consumed(top - 1)
        if warm_tokens >= decay_tokens:
            self.stop("lr_decay_tokens", "The warm-up outlasts the decay")
        return warm_up, Span(warm_tokens, decay_tokens, lag=1)

    def plan(self, peak: float) -> Plan:
        own = self.own
        style = own.choice("lr_decay_style", "linear", STYLES)
        floor = own.number("min_lr", 0) if style != "constant" else own.optional("min_lr") or 0
        first = own.optional("lr_warmup_init") or 0
        for name, rate in (("min_lr", floor), ("lr_warmup_init", first)):
            if rate > peak:
                self.stop(name, "This is above --lr")
        warm, fall = self.spans()
        if style == "WSD":
            name = f"lr_wsd_decay_{self.unit}"
            if not own.optional(name):
                self.stop("lr_decay_style", f"WSD lacks {rules.flag(name)}")
            fall = Span(fall.end - own.count(name, 1) * self.scale, fall.end, fall.lag)
            style = own.choice("lr_wsd_decay_style", "exponential", LEFT)
        if style == INVERSE_SQRT and any(own.peek(name) is not None for name in _IN_TOKENS[1:]):
            own.finding(UNFOLLOWED, "lr_decay_style", "In tokens, this style has another form than the one drawn.")
        return Plan(self.batches, first / peak, floor / peak, warm, fall, style)


def draw(own: Settings) -> tuple[Schedule, Run]:
    own.note("trainer-assumed", "These flags are drawn as Megatron-LM takes them. The script itself is not read.")
    peak = own.number("lr", 0)
    if not peak:
        raise InputError(own.place("lr"), "With 0 here nothing is trained.", "Raise it.")
    flags = Flags(own)
    plan = flags.plan(peak)
    length = flags.length()
    with refusing(lambda keys: own.place("lr_decay_style")):
        schedule = Schedule(base=peak, length=length, stack=plan.stack(length))
    rules.check(own, flags.unit, plan, length)
    _check_forks(own)
    if rate := own.optional("decoupled_lr"):
        own.note("other-groups", f"The input and output layers peak at {rate:g}. The rate of the rest is drawn.")
    tokens = own.peek("seq_length")
    figures = {"batch_size": flags.batches.full, "sequence_length": tokens if type(tokens) is int and tokens else None}
    return schedule, build(Run, figures, lambda keys: own.place("seq_length"))


def _check_forks(own: Settings) -> None:
    """A curriculum in DeepSpeed's config shortens the first sequences, so that tokens are consumed more slowly."""
    in_tokens = next((name for name in _IN_TOKENS if own.peek(name) is not None), None)
    path = own.peek("deepspeed_config")
    if path is None or in_tokens is None:
        return
    config = own.data_of(path) if isinstance(path, str) else None
    if config is None:
        message = "This config cannot be read. If it has a curriculum, the tokens come more slowly than drawn."
        own.finding(UNFOLLOWED, "deepspeed_config", message)
    elif any(mapping(mapping(config).get(key)).get("enabled") for key in ("curriculum_learning", "data_efficiency")):
        own.finding(UNFOLLOWED, in_tokens, "DeepSpeed's curriculum makes the tokens come more slowly than drawn.")
