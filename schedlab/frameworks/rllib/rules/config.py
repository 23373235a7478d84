"""The mistakes in an RLlib config. RLlib 2.61 is the judge, and it loads any key without a word."""

from schedlab.core.diagnostics import Diagnostic
from schedlab.core.location import Location
from schedlab.frameworks import lint
from schedlab.frameworks.lint import Lint
from schedlab.frameworks.rllib.experiment import choose, experiments
from schedlab.frameworks.rllib.rules import keys, values
from schedlab.frameworks.rllib.rules.findings import Findings
from schedlab.frameworks.rllib.settings import Settings
from schedlab.frameworks.source import Source


def check(source: Source, variant: str | None = None) -> list[Diagnostic]:
    """The chosen variant first, then the others: up to 50, and fewer in a very large file."""
    found: dict[tuple[Location, str], Diagnostic] = {}
    runs = [choose(source, variant)[0], *experiments(source)[: min(50, 500_000 // len(source.text))]]
    for run in {(run.root, run.grid): run for run in runs}.values():
        findings = Findings(Lint(source), Settings(run))
        keys.check(findings)
        values.check(findings)
        for finding in findings.lint.findings:
            found.setdefault((finding.location, finding.message), finding)
        if len(found) >= lint.MOST_FINDINGS:
            break
    repeats = Lint(source)
    repeats.repeated_keys()
    return [*found.values(), *repeats.findings]
