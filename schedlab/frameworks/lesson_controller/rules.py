"""The findings in a curriculum file."""

from schedlab.core.diagnostics import Diagnostic, Fix
from schedlab.core.hints import Command, Hint, Option
from schedlab.design.model import Design
from schedlab.frameworks.lesson_controller.read import curriculum_of
from schedlab.frameworks.lint import LEGACY_FORMAT, Lint
from schedlab.frameworks.source import Source


def check(source: Source, variant: str | None = None) -> list[Diagnostic]:
    checks = Lint(source)
    checks.repeated_keys()
    if curriculum_of(checks).rules == "mlagents_legacy":
        message = "This is a curriculum file of ML-Agents up to 0.16, which today's trainer cannot read."
        convert = Command("export", (Option("to", "mlagents"), Option("into", "CONFIG"), Option("convert", True)))
        fix = Fix("Take it as a curriculum of ML-Agents 1.x", _current)
        checks.add(
            LEGACY_FORMAT,
            (),
            message,
            fix,
            "warning",
            Hint("Put its lessons into the trainer's config with ", convert, "."),
        )
    return checks.findings


def _current(design: Design) -> Design:
    return design.replace(origin=None, curriculum=design.curriculum and design.curriculum.replace(rules="mlagents"))
