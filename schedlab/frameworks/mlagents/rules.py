"""The mistakes in a current config. ML-Agents 1.1 is the judge."""

import yaml

from schedlab.core.diagnostics import Diagnostic
from schedlab.core.location import Location
from schedlab.frameworks.lint import BAD_VALUE
from schedlab.frameworks.mlagents import updates, validators
from schedlab.frameworks.mlagents.merged import Merged
from schedlab.frameworks.mlagents.settings import behaviors_of
from schedlab.frameworks.mlagents.walk import REFUSED, Walk
from schedlab.frameworks.source import Source


def check(source: Source, variant: str | None = None) -> list[Diagnostic]:
    walk = Walk(source)
    config = walk.config()
    validators.check_environment(walk, config)
    if config.get("default_settings") is not None:
        # The parser validates the defaults by themselves, whatever the behaviors override.
        [defaults] = behaviors_of(config | {"behaviors": {}})
        validators.check_parsing(walk, Merged.of(config, defaults))
    for behavior in behaviors_of(config):
        settings = Merged.of(config, behavior)
        validators.check_parsing(walk, settings)
        validators.check_start(walk, settings)
        updates.check(walk, settings)
    return [*_unloadable(source), *walk.findings]


def _unloadable(source: Source) -> list[Diagnostic]:
    """The trainer reads plain text with PyYAML's own scanner, which takes fewer tabs than libyaml does."""
    if source.encoding == "utf_16":
        return [BAD_VALUE.at(Location(source.name), f"It is in UTF-16, {REFUSED}. Save it as UTF-8.")]
    if "\t" in source.text:
        try:
            list(yaml.scan(source.text, yaml.SafeLoader))
        except yaml.MarkedYAMLError as error:
            place = Location(source.name, error.problem_mark.line + 1 if error.problem_mark else None)
            return [BAD_VALUE.at(place, f"This line has a tab, {REFUSED}. Use spaces.")]
    return []
