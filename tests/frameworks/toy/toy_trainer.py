"""A whole framework, outside the package: a trainer with one constant rate."""

from schedlab.core.diagnostics import Rule
from schedlab.design.model import Design
from schedlab.frameworks import lint
from schedlab.frameworks.adapter import Format, Framework, Target, TargetOption
from schedlab.frameworks.export import Export
from schedlab.frameworks.source import Imported
from schedlab.schedules import Schedule
from schedlab.sources.yaml.emitter import dump_config

TOO_FAST = Rule("toy-too-fast", "error", "The rate is above 1")


def read(source, options):
    schedule = Schedule(base=source.data["toy_rate"], length=source.data["toy_steps"])
    return Imported(Design(schedules={"learning_rate": schedule}, origin=source.origin("toy")))


def check(source, variant):
    found = lint.Lint(source)
    if source.data["toy_rate"] > 1:
        found.add(TOO_FAST, ["toy_rate"], "The toy breaks above 1.", lint.put("Write 0.5", ["toy_rate"], 0.5))
    return found.findings


def write(design, options):
    schedule = design.schedules[design.schedule_name()]
    data = {"toy_rate": schedule.base, "toy_steps": schedule.length, "colour": options.text("toy_colour") or "red"}
    return Export(dump_config(data), "toy.yaml")


FRAMEWORK = Framework(
    "Toy",
    formats=(Format("toy", "a toy config", "yaml", lambda s: "toy_rate" in s.data, read, lambda _: "toy", check),),
    targets=(Target("toy", "Toy trainer", write, options=(TargetOption("toy_colour", "Colour", "Of the toy."),)),),
    rules=(TOO_FAST,),
)
