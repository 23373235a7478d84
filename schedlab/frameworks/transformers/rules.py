"""What can be amiss in the Trainer's arguments, in a script or a config."""

from schedlab.core.diagnostics import Rule

IGNORED = Rule("warmup-ignored", "warning", "A warm-up is set, and the `constant` schedule has none")
WARMUP_TWICE = Rule("warmup-twice", "warning", "The warm-up is set both in steps and as a ratio")
ONE_CYCLE = Rule("never-restarts", "info", "`cosine_with_restarts` has its default of one cycle")
REPLACED = Rule(
    "scheduler-replaced", "warning", "A DeepSpeed config names a scheduler, which runs in place of this one"
)
VERSION = Rule("transformers-version", "info", "An argument or a method that transformers 5 no longer has or calls")
ONE_CYCLE_MESSAGE = "Without num_cycles in lr_scheduler_kwargs it has one cycle, so it never restarts."
WARMUP_TWICE_MESSAGE = "warmup_steps and warmup_ratio are both set, and transformers 4 takes the steps. Remove one."
OWN_SCHEDULER = "names a scheduler, which DeepSpeed runs in place of the one that is drawn."


def warmup_ignored(steps: int) -> str:
    return f"The constant schedule has no warm-up, so the {steps:,} steps of it are ignored. Use constant_with_warmup."
