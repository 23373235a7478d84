"""The mistakes in an RLlib config. RLlib 2.61 is the judge, and it loads any key without a word."""

from schedlab.frameworks import lint
from schedlab.frameworks.lint import Lint, Mistake
from schedlab.frameworks.rllib.experiment import choose, experiments
from schedlab.frameworks.rllib.rules import keys, values
from schedlab.frameworks.rllib.rules.findings import Findings
from schedlab.frameworks.rllib.settings import Settings
from schedlab.frameworks.source import Source


def check(source: Source, variant: str | None = None) -> list[Mistake]:
    """The chosen variant first, then the others: up to 50, and fewer in a very large file."""
    found: dict[tuple[str, str], Mistake] = {}
    runs = [choose(source, variant)[0], *experiments(source)[: min(50, 500_000 // len(source.text))]]
    for run in {(run.root, run.grid): run for run in runs}.values():
        findings = Findings(Lint(source), Settings(run))
        keys.check(findings)
        values.check(findings)
        for mistake in findings.lint.mistakes:
            found.setdefault((mistake.place, mistake.message), mistake)
        if len(found) >= lint.MOST_MISTAKES:
            break
    repeats = Lint(source)
    repeats.repeated_keys()
    return [*found.values(), *repeats.mistakes]
