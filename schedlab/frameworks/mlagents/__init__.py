"""Unity ML-Agents: current and legacy trainer configs, and the plugin that follows any curve."""

from dataclasses import replace

from schedlab.design.model import Design
from schedlab.frameworks.adapter import Fallback, Format, Framework, Target, TargetOption
from schedlab.frameworks.export import ExportOptions
from schedlab.frameworks.lint import COMMON_RULES
from schedlab.frameworks.mlagents import legacy, plugin, read, rules, schema, updates, write
from schedlab.frameworks.source import Source


def _home_target(design: Design) -> str:
    return "mlagents-plugin" if design.origin and read.uses_plugin(Source.from_origin(design.origin)) else "mlagents"


def _is_new(design: Design, options: ExportOptions) -> bool:
    return options.base(design, *schema.FORMATS) is None


def _is_another_file(design: Design, options: ExportOptions) -> bool:
    base = options.base(design, *schema.FORMATS)
    return base is None or design.origin is None or base.text != design.origin.text


def _is_legacy(design: Design, options: ExportOptions) -> bool:
    return options.into is not None and legacy.is_legacy(options.into)


_OPTIONS = (
    TargetOption(
        "algorithm",
        "Algorithm",
        "The trainer type of a new file.",
        choices=("ppo", "sac", "poca"),
        placeholder="ppo",
        applies=_is_new,
    ),
    TargetOption(
        "behavior",
        "Behavior name",
        "The behavior to write to, as in your Unity scene.",
        placeholder="The first",
        applies=_is_another_file,
    ),
)
_CONVERT = TargetOption(
    "convert", "Convert it to the current format", "Make a legacy config a current one.", "flag", applies=_is_legacy
)
_NATIVE = Target(
    "mlagents",
    "ML-Agents",
    write.write,
    schema.FORMATS,
    ("tolerance", "resume"),
    (_CONVERT, *_OPTIONS),
    has_batch=True,
    fallback=Fallback(
        "mlagents-plugin",
        "ML-Agents has only constant and linear schedules. With a small plugin it follows any curve.",
        "Get the plugin",
    ),
)
_PLUGIN = replace(
    _NATIVE,
    name="mlagents-plugin",
    label="ML-Agents plugin",
    write=plugin.write,
    # The plugin always converts a legacy file.
    options=(replace(_CONVERT, applies=lambda design, options: False), *_OPTIONS),
    fallback=None,
)

FRAMEWORK = Framework(
    "ML-Agents",
    formats=(
        Format(
            name="mlagents",
            label="an ML-Agents config",
            syntax="yaml",
            detect=read.detect,
            read=read.read,
            home_target=_home_target,
            lint=rules.check,
            behaviors=read.behavior_facts,
            roles={"epsilon": "clip"},
        ),
        Format(
            name="mlagents_legacy",
            label="a legacy ML-Agents config",
            syntax="yaml",
            detect=legacy.detect,
            read=legacy.read,
            home_target=lambda design: "mlagents",
            lint=legacy.check,
            behaviors=legacy.behavior_facts,
            roles={"epsilon": "clip"},
        ),
    ),
    targets=(_NATIVE, _PLUGIN),
    rules=(*COMMON_RULES, updates.NEVER_UPDATES),
)
