"""The flat trainer_config.yaml of ML-Agents up to 0.16: reading it, checking it and converting it."""

from dataclasses import dataclass
from typing import Any

from schedlab.core.diagnostics import Diagnostic, Fix, info, warning
from schedlab.core.errors import InputError, quoted, suggestion
from schedlab.core.hints import Command, Hint, Option
from schedlab.core.keys import Keys
from schedlab.design.model import Design
from schedlab.frameworks import lint
from schedlab.frameworks.adapter import Behaviors
from schedlab.frameworks.lint import LEGACY_FORMAT
from schedlab.frameworks.mlagents import schema
from schedlab.frameworks.mlagents.read import design_of
from schedlab.frameworks.mlagents.read import detect as detect_current
from schedlab.frameworks.mlagents.settings import Behavior
from schedlab.frameworks.mlagents.walk import Walk
from schedlab.frameworks.source import Imported, ReadOptions, Source
from schedlab.sources.yaml.data import deep_copy, mapping
from schedlab.sources.yaml.emitter import dump_config

_TRAINERS = ("ppo", "sac")
"""Those with schedules."""
_IMITATORS = ("online_bc", "offline_bc", "imitation")
_MEMORY = ("sequence_length", "memory_size")
_RETIRED = "num_update train_interval pretraining demo_path brain_to_imitate batches_per_epoch graph_scope"
_OLD_REWARDS = {"gamma": float, "use_curiosity": bool, "curiosity_strength": float, "curiosity_enc_size": int}
_SPEC = schema.Section(
    {key: spec for keys in schema.HYPERPARAMETERS.values() for key, spec in keys.items()}
    | schema.BEHAVIOR
    | schema.NETWORK.keys
    | _OLD_REWARDS
    | dict.fromkeys(_MEMORY, int)
    | dict.fromkeys(("trainer", "reward_signals", "self_play", "behavioral_cloning", *_RETIRED.split()), object)
    | {"use_recurrent": bool},
    strict=False,
)


def detect(source: Source) -> int:
    """A brain's section with a trainer of ML-Agents, or with several keys that only it had."""
    for section in map(mapping, source.data.values()):
        trainer = str(section.get("trainer")).lower() in (*_TRAINERS, *_IMITATORS)
        telling = section.keys() & {"time_horizon", "summary_freq", "lambd", "use_recurrent", "reward_signals"}
        if len(section.keys() & _SPEC.keys.keys()) > 1 and (trainer or len(telling) > 1):
            return 1
    return 0


def is_legacy(source: Source) -> bool:
    """Of a file that is known to be for ML-Agents."""
    return not detect_current(source)


def behavior_facts(source: Source) -> Behaviors:
    brains = Brains.of(source)
    settings = {None if name is None else str(name): own for name, own in brains.settings.items()}
    return Behaviors(
        default_max_steps=max(int(brains.default.get("max_steps", schema.MAX_STEPS)), 1) if brains.default else None,
        self_play=frozenset(name for name, own in (settings | {None: brains.default}).items() if own.get("self_play")),
    )


def holder(data: dict[Any, Any], name: Any) -> Any:
    """A brain may name another in place of its settings. This is the one that has them."""
    for _ in range(20):
        name = data[name] if isinstance(data.get(name), str) else name
    return name


@dataclass
class Brains:
    """Each brain's settings with the `default` section filled in. Without brains, the default itself."""

    settings: dict[Any, dict[str, Any]]
    default: dict[str, Any]
    findings: list[Diagnostic]

    @classmethod
    def of(cls, source: Source) -> "Brains":
        walk = _LenientWalk(source)
        walk.repeated_keys()
        own = {name: walk.section(raw, _SPEC, [name]) for name, raw in source.data.items() if isinstance(raw, dict)}
        default = own.pop("default", {})
        settings = {name: default | own.get(holder(source.data, name), {}) for name in source.data if name != "default"}
        return cls(settings or {None: default}, default, walk.findings)

    @property
    def trained(self) -> dict[Any, dict[str, Any]]:
        return {name: s for name, s in self.settings.items() if str(s.get("trainer", "ppo")) in _TRAINERS}

    @property
    def skipped(self) -> list[str]:
        others = {name: own["trainer"] for name, own in self.settings.items() if name not in self.trained}
        return [f"The brain {quoted(name)}: {' '.join(_why_not_drawn(trainer))}" for name, trainer in others.items()]

    def behaviors(self) -> list[Behavior]:
        return [_behavior(name, settings) for name, settings in self.trained.items()]


def _why_not_drawn(trainer: Any) -> tuple[str, str]:
    """The cause, and what to do about it."""
    if trainer in _IMITATORS:
        return f"The trainer {quoted(trainer)} has no schedules.", "Only ppo and sac have them."
    return f"ML-Agents has no trainer {quoted(trainer)}.", suggestion(trainer, _TRAINERS)


class _LenientWalk(Walk):
    """The old trainer ignored every key that it did not know."""

    def text_number(self, *args: Any, **kwargs: Any) -> None:
        """Which keys it passed through float() changed from release to release."""


def _behavior(name: Any, settings: dict[str, Any]) -> Behavior:
    """Whatever the learning rate did, beta and epsilon always fell in a line."""
    trainer = settings.get("trainer", "ppo")
    given = {key: value for key, value in settings.items() if key in schema.HYPERPARAMETERS[trainer]}
    fixed = dict.fromkeys(("beta_schedule", "epsilon_schedule"), "linear") if trainer == "ppo" else {}
    max_steps = int(settings.get("max_steps", schema.MAX_STEPS))
    return Behavior(name, trainer, schema.DEFAULTS[trainer] | given | fixed, max_steps)


def read(source: Source, options: ReadOptions) -> Imported:
    brains = Brains.of(source)
    if not brains.trained:
        name, settings = next(iter(brains.settings.items()))
        section = holder(source.data, name)
        place = source.place([section if "trainer" in mapping(source.data.get(section)) else "default", "trainer"])
        raise InputError(place, *_why_not_drawn(settings["trainer"]))

    def written_at(behavior: Behavior, setting: str) -> Keys:
        own = holder(source.data, behavior.name) if behavior.name is not None else "default"
        is_inherited = setting in brains.default and setting not in mapping(source.data.get(own))
        return ["default" if is_inherited else own, setting]

    design = design_of(source, "mlagents_legacy", brains.behaviors(), [], written_at)
    legacy = info("legacy-trainer", "This is a legacy ML-Agents config, drawn as the old trainer ran it.")
    skipped = [warning("not-drawn", f"Left out. {text}") for text in brains.skipped]
    return Imported(design, (legacy, *skipped, *lint.summary(brains.findings)))


def check(source: Source, variant: str | None = None) -> list[Diagnostic]:
    message = "This is the flat format of ML-Agents up to 0.16, which today's trainer refuses."
    hint = Hint("Convert it with ", Command("export", (Option("to", "mlagents"),)), ".")
    fix = Fix("Convert it to the current format", _converted)
    return [LEGACY_FORMAT.at(source.place(()), message, fix, hint=hint), *Brains.of(source).findings]


def _converted(design: Design) -> Design:
    """The design, with its origin written anew as a current config."""
    if design.origin is None:
        return design
    current, _ = convert(Source.from_origin(design.origin))
    return design.replace(origin=design.origin.replace(format="mlagents", text=current.text))


def convert(source: Source) -> tuple[Source, list[str]]:
    """The current config that trains the same way, and what has no place in it."""
    brains = Brains.of(source)
    config: dict[str, Any] = {"behaviors": {}}
    dropped: set[Any] = {key for raw in source.data.values() for key in mapping(raw) if key not in _SPEC.keys}
    for name, settings in brains.trained.items():
        config["behaviors"][name], unused = _current(settings)
        dropped |= unused
    left_out = brains.skipped
    if None in config["behaviors"]:
        config = {"default_settings": config["behaviors"][None]}
    elif brains.default:
        left_out.append("The 'default' section: each brain has its values now, and any other behavior needs an entry.")
    if dropped:
        left_out.append(f"Keys that today's trainer has no use for: {', '.join(sorted(map(quoted, dropped)))}.")
    if "#" in source.text:
        left_out.append("The old file's comments.")
    return Source(source.name, dump_config(config)), left_out


def _current(settings: dict[str, Any]) -> tuple[dict[str, Any], set[str]]:
    rest = dict(settings)

    def take(keys: Any) -> dict[str, Any]:
        return {key: rest.pop(key) for key in list(rest) if key in keys}

    behavior = _behavior(None, settings)
    modes = {key: value for key, value in behavior.hyperparameters.items() if key.endswith("_schedule")}
    current = {"trainer_type": rest.pop("trainer", "ppo")}
    current["hyperparameters"] = take(schema.HYPERPARAMETERS[behavior.trainer]) | modes
    network = take(schema.NETWORK.keys)
    memory = take(_MEMORY)
    current["network_settings"] = network | ({"memory": memory} if rest.pop("use_recurrent", False) else {})
    if "reward_signals" not in rest and (old := take(_OLD_REWARDS)):
        signal = {"gamma": old.get("gamma", 0.99), "strength": 1.0}
        curious = {"strength": old.get("curiosity_strength", 0.01), "encoding_size": old.get("curiosity_enc_size", 128)}
        rest["reward_signals"] = {"extrinsic": signal} | (
            {"curiosity": signal | curious} if old.get("use_curiosity") else {}
        )
    current |= deep_copy(take(schema.BEHAVIOR)) | {"max_steps": behavior.max_steps}
    return current, set(rest)
