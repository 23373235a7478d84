"""One walk over a current config, which finds its wrong keys and types and gives the values that it means.

A misspelt key that the trainer refuses is read as the key that was meant. One that the trainer
ignores is ignored here too, so that the design shows what would really run.
"""

import math
from typing import Any

from schedlab.core.errors import InputError, quoted
from schedlab.core.frozen import to_number
from schedlab.core.keys import Keys
from schedlab.frameworks import lint
from schedlab.frameworks.lint import BAD_VALUE, LEGACY_FORMAT, MISSING_KEY, UNKNOWN_KEY, Lint
from schedlab.frameworks.mlagents import schema
from schedlab.frameworks.mlagents.schema import Nullable, Section
from schedlab.sources.yaml.data import mapping

REFUSED = "so ML-Agents refuses the file"
# The keys whose values make the design: without them there is nothing true to draw.
_DRAWN = {"max_steps", "threshold", "min_lesson_length", "value", *schema.FLOORS}
_HOMES = {
    **dict.fromkeys(schema.BEHAVIOR, "directly under the behavior"),
    **dict.fromkeys([key for keys in schema.HYPERPARAMETERS.values() for key in keys], "under hyperparameters"),
    **dict.fromkeys(schema.NETWORK.keys, "under network_settings"),
    **dict.fromkeys(schema.CRITERIA.keys, "under completion_criteria"),
    **dict.fromkeys(("sequence_length", "memory_size"), "under network_settings.memory"),
    "environment_parameters": "at the top level",
}
_EARLIER = {
    "trainer": "Write trainer_type, and put the trainer's own keys under hyperparameters.",
    "curriculum": "Lessons now stand under environment_parameters, and these are not drawn.",
    "parameter_randomization": "Samplers now stand under environment_parameters.",
}
_DROP = object()


class Walk(Lint):
    def config(self) -> dict[str, Any]:
        self.repeated_keys()
        config = self.section(raw := self.source.data, schema.CONFIG, ())
        # A part that was read under another spelling is named in the file's own.
        respelt = config.keys() - raw.keys()
        spelt = {self.closest(key, respelt): key for key in raw if key not in config}
        defaults = config.get("default_settings")
        if defaults is not None:
            defaults = config["default_settings"] = self.behavior(
                defaults, [spelt.get("default_settings", "default_settings")], None
            )
        for part, read in (
            ("behaviors", lambda value, keys: self.behavior(value, keys, defaults)),
            ("environment_parameters", self.parameter),
        ):
            named = config.get(part)
            if not isinstance(named, dict | None):
                raise InputError(
                    self.source.place([spelt.get(part, part)]), "This is not a mapping.", "Write 'name:' entries."
                )
            if part == "behaviors" and raw.get(part, {}) is None:
                self.add(BAD_VALUE, [part], f"It is empty, {REFUSED}. Indent the behaviors under it, or remove it.")
            config[part] = {name: read(value, [spelt.get(part, part), name]) for name, value in mapping(named).items()}
        return config

    def behavior(self, raw: Any, keys: Keys, defaults: dict[str, Any] | None) -> dict[str, Any]:
        spec = Section(schema.BEHAVIOR | {"trainer_type": object, "hyperparameters": object})
        settings = mapping(self.section(raw, spec, keys))
        inherited = "ppo" if defaults is None else defaults["trainer_type"]
        trainer = str(settings.get("trainer_type") or inherited)
        if not settings.get("trainer_type", trainer):
            self.add(BAD_VALUE, [*keys, "trainer_type"], f"It is empty, {REFUSED}. Write ppo, sac or poca.")
        if "trainer_type" not in settings and "hyperparameters" in settings and defaults is None:
            fix = lint.put("Add trainer_type: ppo", [*keys, "trainer_type"], "ppo")
            self.add(MISSING_KEY, keys, f"It has no trainer_type, {REFUSED}. Add one.", fix)
        if trainer not in schema.TRAINERS and self.closest(trainer, schema.TRAINERS, 0.8):
            trainer = self.choice(trainer, schema.TRAINERS, [*keys, "trainer_type"])
        spec = schema.hyperparameters(trainer)
        own = settings.get("hyperparameters", {})
        if trainer not in schema.TRAINERS:
            message = f"ML-Agents has ppo, sac and poca, and refuses {quoted(trainer)} unless a plugin provides it."
            self.add(UNKNOWN_KEY, [*keys, "trainer_type"], message)
            own = {key: value for key, value in mapping(own).items() if key in spec.keys}
        elif defaults is not None and (alien := schema.hyperparameters(inherited).keys.keys() - spec.keys.keys()):
            self.add(
                UNKNOWN_KEY,
                [*keys, "trainer_type"],
                f"default_settings is for {inherited}, and hands this {trainer} behavior keys such as "
                f"'{min(alien)}', {REFUSED}. Move the defaults into the behaviors.",
            )
        own = mapping(self.section(own, spec, [*keys, "hyperparameters"]))
        return settings | {"trainer_type": trainer, "hyperparameters": own}

    def parameter(self, raw: Any, keys: Keys) -> Any:
        """A list of lessons, or one value."""
        name = next((key for key in mapping(raw) if self.closest(key, ["curriculum"]) or key == "curriculum"), None)
        if name is None:
            return self.value(raw, keys)
        lessons = self.section(raw, Section({"curriculum": object}), keys).get("curriculum")
        if not isinstance(lessons, list) or not lessons or not all(isinstance(item, dict) for item in lessons):
            raise InputError(
                self.source.place([*keys, name]), "This is not a list of lessons.", "Start each with '- '."
            )
        read = [self.section(item, schema.LESSON, [*keys, name, index]) for index, item in enumerate(lessons)]
        return [
            lesson | {"value": self.value(lesson.get("value", 0.0), [*keys, name, index, "value"])}
            for index, lesson in enumerate(read)
        ]

    def value(self, raw: Any, keys: Keys) -> Any:
        """A number, or a sampler in the design's form."""
        if not isinstance(raw, dict):
            number = float(raw) if isinstance(raw, bool) else self.source.number(raw, keys)
            if isinstance(raw, str):
                self.text_number(keys, raw, "error", REFUSED)
            return number
        parts = {"sampler_type": tuple(schema.SAMPLERS), "sampler_parameters": object}
        sampler = self.section(raw, Section(parts, strict=False, required=tuple(parts)), keys)
        if "sampler_type" not in sampler:
            hint = "Give a number, a 'curriculum', or a 'sampler_type' with 'sampler_parameters'."
            raise InputError(self.source.place(keys), "This is no value that ML-Agents can give a parameter.", hint)
        defaults = schema.SAMPLERS[kind := sampler["sampler_type"]]
        spec = Section({key: [[float]] if key == "intervals" else float for key in defaults} | {"seed": int})
        given = mapping(self.section(sampler.get("sampler_parameters", {}), spec, [*keys, "sampler_parameters"]))
        fields = {key: given.get(key, default) for key, default in defaults.items()}
        if any(len(interval) > 2 for interval in fields.get("intervals", ())):
            message = "ML-Agents takes the first two numbers of an interval, and silently ignores the rest."
            self.add(BAD_VALUE, [*keys, "sampler_parameters", "intervals"], message, severity="warning")
            fields["intervals"] = [interval[:2] for interval in fields["intervals"]]
        return fields["value"] if kind == "constant" else {"sampler_type": kind, **fields}

    def section(self, raw: Any, spec: Section, keys: Keys) -> Any:
        if not isinstance(raw, dict):
            what = "It is empty" if raw is None else f"{quoted(raw)} is not a mapping"
            self.add(BAD_VALUE, keys, f"{what}, {REFUSED}. Indent its settings under it, or remove it.")
            return None
        read = {}
        for key, value in raw.items():
            name = key if key in spec.keys else self.unknown(key, raw, spec, keys)
            if name is not None and (clean := self.typed(value, spec.keys[name], [*keys, key])) is not _DROP:
                read[name] = clean
        for key in spec.required:
            if key not in read:
                self.add(MISSING_KEY, keys, f"'{key}' is missing, {REFUSED}. Add it.")
        return read

    def unknown(self, key: Any, raw: dict[Any, Any], spec: Section, keys: Keys) -> str | None:
        """Report a key, and give the one to read it as."""
        meant = None if key in _HOMES else self.closest(key, [name for name in spec.keys if name not in raw])
        if spec.strict and key in _EARLIER:
            message = f"'{key}' is from an earlier release, {REFUSED}. {_EARLIER[key]}"
            self.add(LEGACY_FORMAT, [*keys, key], message)
            return None
        if meant:
            cure = f"Did you mean '{meant}'?"
        elif key == "use_recurrent":
            cure = "Remove it: a 'memory' section turns recurrence on."
        elif key in _HOMES and keys[-1:] == ["hyperparameters"] and _HOMES[key] == "under hyperparameters":
            cure = "It belongs to another trainer type. Remove it."
        else:
            cure = f"It belongs {_HOMES[key]}." if key in _HOMES else "Remove it."
        effect = f", {REFUSED}" if spec.strict else ", and ML-Agents silently ignores it"
        if meant and not spec.strict:
            effect += f": {meant} stays {'0' if meant in ('threshold', 'min_lesson_length') else 'at its default'}"
        # Switched off, the old key says just what happens without it.
        harmless = key == "use_recurrent" and not raw[key] and not raw.get("memory")
        self.add(
            UNKNOWN_KEY,
            [*keys, key],
            f"{quoted(key)} is not a key here{effect}. {cure}",
            lint.rename([*keys, key], meant) if meant else None,
            severity="error" if spec.strict else "info" if harmless else "warning",
        )
        return meant if spec.strict else None

    def typed(self, value: Any, spec: Any, keys: Keys) -> Any:
        if isinstance(spec, Nullable):
            return None if value is None else self.typed(value, spec.spec, keys)
        if isinstance(spec, Section):
            return self.section(value, spec, keys)
        if isinstance(spec, tuple):
            return self.choice(value, spec, keys)
        if isinstance(spec, list):
            if not isinstance(value, list):
                raise InputError(self.source.place(keys), f"{quoted(value)} is not a list.", "Write [[a, b], [c, d]].")
            items = [self.typed(item, spec[0], [*keys, index]) for index, item in enumerate(value)]
            return [item for item in items if item is not _DROP]
        if spec is bool:
            if isinstance(value, str) and value.lower() != "true":
                message = f"{quoted(value)} is text, and ML-Agents takes any text for true. Write true or false."
                self.add(BAD_VALUE, keys, message, severity="warning")
            return bool(value)
        if spec is str:
            return str(value)
        if spec is list and not isinstance(value, list | str | dict):
            self.add(BAD_VALUE, keys, f"{quoted(value)} is not a list, {REFUSED}. Put it in brackets.")
        return self.number(value, spec, keys) if spec in (int, float) else value

    def number(self, value: Any, kind: type, keys: Keys) -> Any:
        is_drawn = keys[-1] in _DRAWN or isinstance(keys[-1], int)
        if isinstance(value, bool):
            message = f"ML-Agents takes {str(value).lower()} for the number {int(value)} here. Write a number."
            self.add(BAD_VALUE, keys, message, severity="warning")
            return kind(value)
        if kind is float and isinstance(value, float) and not math.isfinite(value) and not is_drawn:
            self.add(BAD_VALUE, keys, f"{value} is not a finite number. Write one.", severity="warning")
            return _DROP
        if not lint.is_number(value):
            if is_drawn:
                self.source.number(value, keys)
            self.add(BAD_VALUE, keys, f"{quoted(value)} is not a number, {REFUSED}. Write one.")
            return _DROP
        try:
            # The trainer calls float() or int() on text, so 3e-4 passes for a float and 1e4 fails for an int.
            number = kind(value)
        except ValueError:
            self.text_number(keys, value, "error", REFUSED, whole=kind is int)
            number = kind(to_number(value))
        if keys[-1] == "min_lesson_length" and number < 0:
            message = f"min_lesson_length is {number:,}, which ML-Agents takes as 0. Write a count of episodes."
            self.add(BAD_VALUE, keys, message, lint.put("Write 0", keys, 0), severity="warning")
            return 0
        return number

    def choice(self, value: Any, choices: tuple[str, ...], keys: Keys) -> Any:
        if value in choices:
            return value
        what = f"ML-Agents has no {quoted(value)} here"
        cure = f"Choose from: {', '.join(choices)}."
        meant = self.closest(value, choices)
        if str(keys[-1]).endswith("_schedule") and not meant:
            cure += " For another curve, design it and export it to mlagents-plugin."
        self.add(
            UNKNOWN_KEY,
            keys,
            f"{what}, and refuses the file. {f'Did you mean {meant!r}?' if meant else cure}",
            lint.put(f"Write {meant}", keys, meant) if meant else None,
        )
        return meant or _DROP
