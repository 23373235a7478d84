"""How the app writes an operation's options in a message: by the inputs and the pages that stand for them."""

from dataclasses import replace

from schedlab.core.diagnostics import Diagnostic
from schedlab.core.hints import Command, DesignKey, Functions, Mention, Option
from schedlab.core.location import NOWHERE
from schedlab.frameworks.registry import targets

OPTIONS = {
    "arguments": "the command line",
    "at": "a step",
    "avoid_leaps": "“Avoid all leaps”",
    "clock": "“Its steps are”",
    "dataset_size": "“dataset size”",
    "decimal": "the choice of the decimal mark",
    "design": "the button “Give the run's config”",
    "episode_length": "“episode length”, under Rewards",
    "from_now": "“Continue from now”",
    "into": "“Where it goes”",
    "length": "“Run length”",
    "log": "“Log axis”",
    "loss": "“Loss column”",
    "new": "“A new file”",
    "new_run": "“A new run”",
    "noise": "“reward noise”, under Rewards",
    "old_batch_size": "“batch size”",
    "param": "“Schedule”",
    "rate": "“Rate column”",
    "reward": "the choice of the reward column",
    "rows": "“What a row is”, under Rewards",
    "run": "the choice of the run",
    "sequence_length": "“sequence length”",
    "step": "the choice of the step column",
    "to": "“Export to”",
    "trace": "the open runs",
    "values": "the table of assumptions",
    "variant": "“Variant”",
    "warmup": "“Warm-up steps”, under “How the log is read”",
    "with_source": "the source's text",
}
COMMANDS = {
    "check": "the editor",
    "curve": "the editor's CSV button",
    "export": "the Export page",
    "fit": "Fit to a log, under Design,",
    "load": "Open",
    "report": "the HTML report",
    "simulate": "the Curriculum page",
    "status": "The Curriculum page",
    "tune": "Tune, under the chart,",
}


def as_inputs(mention: Mention) -> str:
    if isinstance(mention, DesignKey):
        return f"{mention.name} under Clocks, on the Design page"
    if isinstance(mention, Functions):
        return ", ".join(map(str, mention.pointers))
    if isinstance(mention, Command):
        return COMMANDS[mention.name]
    return _option(mention)


def _option(option: Option) -> str:
    if option.name == "to" and option.value in targets():
        return f"“{targets()[str(option.value)].label}”"
    if option.name == "step" and option.value is not None:
        return f"“{option.value}” as the step column"
    of_targets = {own.name: f"“{own.label}”" for target in targets().values() for own in target.options}
    return OPTIONS.get(option.name) or of_targets[option.name]


def spelled(diagnostic: Diagnostic) -> str:
    """A diagnostic in the app's words. Its location is kept if it is in a file: the user sees the design itself."""
    return replace(diagnostic, location=diagnostic.location if diagnostic.file else NOWHERE).text(as_inputs)
