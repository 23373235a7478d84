"""The rules of RLlib configs, and where their checks put what they find in one run."""

from dataclasses import dataclass

from schedlab.core.diagnostics import Fix, Rule, Severity
from schedlab.design.model import Design
from schedlab.frameworks.lint import Lint
from schedlab.frameworks.rllib.experiment import Path
from schedlab.frameworks.rllib.settings import Settings

WRONG_KEY = Rule(
    "rllib-wrong-key",
    "error",
    "A key that this algorithm or API stack rejects, or a step count in `stop` that it never reports. A key that it "
    "ignores is a warning",
)
BAD_KNOTS = Rule("rllib-bad-knots", "error", "Knots are unsorted, fewer than two, not pairs, or do not start at 0")
CLOCK_MISMATCH = Rule(
    "clock-mismatch", "warning", "Knots end within the first update, so were probably meant as iterations"
)
RESUME_LEAP = Rule("resume-leap", "warning", "A run with torch schedulers is restored, which starts them again")
RULES = (WRONG_KEY, BAD_KNOTS, CLOCK_MISMATCH, RESUME_LEAP)

KNOT_KEYS = (
    "lr",
    "entropy_coeff",
    "actor_lr",
    "critic_lr",
    "alpha_lr",
    "epsilon",
    "lr_schedule",
    "entropy_coeff_schedule",
)


@dataclass
class Findings:
    lint: Lint
    settings: Settings

    def add(
        self, rule: Rule, keys: Path, message: str, fix: Fix[Design] | None = None, severity: Severity | None = None
    ) -> None:
        self.lint.add(rule, self.settings.path(*keys), message, fix, severity)
