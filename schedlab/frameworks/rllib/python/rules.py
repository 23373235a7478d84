"""The mistakes in a script that builds an RLlib config."""

from dataclasses import replace

from schedlab.core.diagnostics import Diagnostic, Severity
from schedlab.core.errors import InputError, close_match, quoted
from schedlab.frameworks import lint
from schedlab.frameworks.rllib.experiment import choose
from schedlab.frameworks.rllib.keys import SUCCESSORS
from schedlab.frameworks.rllib.python import methods
from schedlab.frameworks.rllib.python.configs import Configs, Run
from schedlab.frameworks.rllib.rules.config import check as check_config
from schedlab.frameworks.rllib.rules.findings import WRONG_KEY
from schedlab.frameworks.rllib.settings import Settings
from schedlab.frameworks.scripts.reading import Reading
from schedlab.frameworks.source import Source
from schedlab.sources.settings import Setting


def check(source: Source, variant: str | None = None) -> list[Diagnostic]:
    """What depends on a value that the script does not state is not checked."""
    configs = Configs.of(source)
    if not configs.is_decided:
        return []
    try:
        choose(configs.source, variant)
    except InputError:  # A design may have been stored without the values that made its variant.
        variant = None
    return findings(configs, variant)


def findings(configs: Configs, variant: str | None) -> list[Diagnostic]:
    """Those of the calls, then those that a YAML file would have. None has a fix."""
    experiment = choose(configs.source, variant)[0]
    run = configs.run_of(experiment)
    raised = _raising_calls(configs.reading, run, Settings(experiment))
    places = {finding.location for finding in raised}
    others = [finding for finding in check_config(configs.source, variant) if finding.location not in places]
    return [*raised, *(_hedged(replace(finding, fix=None), run) for finding in others)]


def _hedged(finding: Diagnostic, run: Run) -> Diagnostic:
    """A mistake in the values may be the placeholder's."""
    settings = (part for part in run.provenance([*run.bases]) if isinstance(part, Setting))
    guesses = ", ".join(sorted({f"{each.name} = {each.value}" for each in settings if each.kind == "placeholder"}))
    if not guesses or finding.severity != "error" or finding.code == WRONG_KEY.code:
        return finding
    return replace(
        finding, severity="warning", message=f"{finding.message} This may rest on the placeholder {guesses}."
    )


def _raising_calls(reading: Reading, run: Run, settings: Settings) -> list[Diagnostic]:
    takes = methods.TRAINING.get(str(settings.experiment.get("run")))
    found = []
    severity: Severity = "warning" if settings.dated else "error"
    for method, key, place in run.config.calls:
        if key is None and method in methods.REMOVED:
            message = f"RLlib 2.61 raises an error on {method}(). Call {methods.REMOVED[method]}() instead."
        elif key is not None and method == "training" and takes is not None and key not in takes:
            hint = f"Write {SUCCESSORS[key]}." if key in SUCCESSORS else close_match(key, takes) or "Remove it."
            message = f"{settings.algorithm}'s training() has no argument {quoted(key)}, and raises TypeError. {hint}"
        else:
            continue
        found.append(WRONG_KEY.at(reading.where(place, key or method), message, severity=severity))
    return found[: lint.MOST_FINDINGS]
