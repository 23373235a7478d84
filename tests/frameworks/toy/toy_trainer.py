"""A whole framework, outside the package: a trainer with one constant rate, in a config or a launch script."""

from schedlab.core.diagnostics import Rule
from schedlab.frameworks.adapter import Framework, Target, TargetOption
from schedlab.frameworks.flat.trainer import RULES, Trainer
from schedlab.frameworks.flat.write import Writer
from schedlab.schedules import Run, Schedule

TOO_FAST = Rule("toy-too-fast", "error", "The rate is above 1")


def claims(names, command):
    return 5 if "toy_rate" in names else 0


def draw(settings):
    rate = settings.number("toy_rate", 0.1)
    if rate > 1:
        settings.finding(TOO_FAST, "toy_rate", "The toy breaks above 1.", "Write 0.5", {"toy_rate": 0.5})
    return Schedule(base=rate, length=settings.get("toy_steps", 100)), Run()


def propose(wanted, settings):
    yield {"toy_rate": wanted.base, "toy_steps": wanted.length}


def write(design, options):
    colour = {"colour": options.text("toy_colour") or "red"}
    writer = Writer(TRAINER, propose, "toy.yaml", lambda schedule: {"toy_rate": 0.1}, fixed=lambda *_: colour)
    return writer.write(design, options)


TRAINER = Trainer("toy", "toy-launch", "toy_rate", claims, draw)
COLOUR = TargetOption("toy_colour", "Colour", "Of the toy.")
FRAMEWORK = Framework(
    "Toy",
    formats=TRAINER.formats("toy", "a toy config", "a launch script for the toy"),
    targets=(Target("toy", "Toy trainer", write, ("toy", "toy-launch"), options=(COLOUR,), clock="updates"),),
    rules=(TOO_FAST, *RULES),
)
