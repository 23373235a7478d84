"""A script's configs as the data of an RLlib YAML file, with the script's lines."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

from schedlab.core import limits
from schedlab.core.keys import Keys, dotted
from schedlab.core.location import Location
from schedlab.design.model import Design
from schedlab.frameworks.export import ExportOptions
from schedlab.frameworks.rllib import stops
from schedlab.frameworks.rllib.experiment import OTHER_KEYS, Experiment, Path, Unread
from schedlab.frameworks.rllib.keys import MUTATIONS, RETIRED, known_keys, renamed
from schedlab.frameworks.rllib.python import aliases, training
from schedlab.frameworks.rllib.python.events import ConfigMade, Found, Mutated, Undecided
from schedlab.frameworks.rllib.python.mappings import stated
from schedlab.frameworks.rllib.python.plain import plain, unread
from schedlab.frameworks.rllib.python.project import WithoutRay
from schedlab.frameworks.rllib.python.stubs import RLlib
from schedlab.frameworks.rllib.python.values import Config
from schedlab.frameworks.scripts.reading import Reading, read_with
from schedlab.frameworks.source import ReadOptions, Source
from schedlab.pyreader.provenance import NO_PROVENANCE, Provenance
from schedlab.pyreader.syntax import parse_pasted
from schedlab.pyreader.trace import Chain
from schedlab.pyreader.values import NONE, Dict, Slot, Value
from schedlab.sources.settings import Setting
from schedlab.sources.spans import Place
from schedlab.sources.yaml.parser import Document

FORMAT = "rllib_python"
_RLLIB = RLlib()
T = TypeVar("T")


def read_script(source: Source, options: ReadOptions, assemble: Callable[[Reading], T]) -> T:
    return read_with(replace(source, project=WithoutRay(source.project)), options, _RLLIB, assemble)


def _follow(reading: Reading) -> None:
    inputs = reading.inputs
    full_names = aliases.full_names(parse_pasted(reading.source.text, reading.source.name), inputs)
    inputs.values |= {full: inputs.values[name] for name, full in full_names.items()}
    reading.follow(Found)
    for name, full in full_names.items():
        inputs.values.pop(full, None)
        if full in inputs.taken:
            inputs.taken.add(name)


@dataclass(frozen=True)
class _Document(Document):
    places: Mapping[Path, Place] = field(default_factory=dict)
    where: Callable[[Place, str], Location] = field(kw_only=True)

    def _written_at(self, keys: Keys) -> Place:
        written = (tuple(keys[:count]) for count in range(len(keys), 0, -1))
        return next((self.places[part] for part in written if part in self.places), Place("", 1))

    def line(self, keys: Keys) -> int:
        return self._written_at(keys).line

    def place(self, keys: Keys) -> Location:
        """The run's label and `config` are no words of the script."""
        own = keys[2:] if tuple(keys[1:2]) == ("config",) else keys[1:]
        return self.where(self._written_at(keys), dotted(own))


@dataclass(frozen=True)
class _Source(Source):
    gathered: Document = field(kw_only=True)

    @cached_property
    def document(self) -> Document:
        return self.gathered


class Run:
    """One config as an experiment. Its paths start at "run", "stop" or "config"."""

    def __init__(self, reading: Reading, config: Config, home: Chain) -> None:
        self.reader = reading.reader
        self.config = config
        self.values = stated(self.reader, config)
        self.places: dict[Path, Place] = {(): min(config.places.values(), default=config.place)}
        self.bases: dict[Path, Provenance] = {}
        self.untold: dict[Path, Unread] = {}
        """The algorithm and the stop criteria that cannot be told, which the data leaves empty."""
        algorithm = self._told(("run",), config.algorithm, config.place)
        self.data: dict[str, Any] = {
            "run": algorithm.upper()
            if isinstance(algorithm, str)
            else algorithm
            if isinstance(algorithm, dict)
            else "",
            "stop": self._stop(reading, home),
        }
        self.data["config"] = self._settings()
        if mutations := reading.of_kind(Mutated):
            keys = [key for event, _ in mutations for key in event.keys]
            self.data["scheduler"] = {MUTATIONS[0]: dict.fromkeys(keys)}

    def place(self, *path: Any) -> Place:
        return self.places.get(path, self.config.place)

    def _data(self, path: Path, value: Value, place: Place) -> Any:
        data, self.bases[path] = plain(self.reader, value)
        self.places[path] = place
        return data

    def _told(self, path: Path, value: Value, place: Place) -> Any:
        data = self._data(path, value, place)
        if isinstance(data, Unread):
            self.untold[path] = data
            return None
        return data

    def _stop(self, reading: Reading, home: Chain) -> dict[str, Any]:
        criteria = dict(self.config.stop)
        if counted := training.iterations(reading, self.config, home):
            criteria[stops.ITERATIONS] = counted
        if Slot.REST in criteria:
            rest, self.places["stop", OTHER_KEYS] = criteria[Slot.REST]
            self.untold["stop", OTHER_KEYS] = unread([rest])
        return {key: self._told(("stop", key), *each) for key, each in criteria.items() if isinstance(key, str)}

    def _settings(self) -> dict[str, Any]:
        config = self.config
        values = dict(self.values)
        if isinstance(section := values.get("multiagent"), Dict) and Slot.REST not in section.slots:
            del values["multiagent"]
            values |= stated(self.reader, section)
        # A class that is not known may take any argument in training() too.
        by_method = {key for method, key, _ in config.calls if method != "training" or not self.data["run"]}
        # Such an argument of another method is no key of a mapping, and no mistake either.
        arguments = by_method - known_keys(None) - RETIRED - renamed().keys()
        settings: dict[str, Any] = {}
        for key, value in values.items():
            place = config.places.get(key) or config.places.get("multiagent", config.place)
            if not isinstance(key, str):
                settings[OTHER_KEYS] = unread([value])
                self.places["config", OTHER_KEYS] = place
            elif (data := self._data(("config", key), value, place)) != {}:
                settings[key] = Unread() if key in arguments and not isinstance(data, Unread) else data
        # A rate that is None by default is one that the script expects to be given, unless it has others.
        if "lr" in settings and settings["lr"] is None and self.data["run"] != "SAC":
            unset = [p.name for p in self.bases["config", "lr"] if isinstance(p, Setting) and p.value == "None"]
            settings["lr"] = Unread(tuple(sorted(unset))) if unset else None
        return settings

    def provenance(self, paths: list[Path]) -> Provenance:
        return NO_PROVENANCE.union(*(self.bases.get(path, NO_PROVENANCE) for path in paths))


@dataclass(frozen=True)
class Configs:
    reading: Reading
    runs: dict[str, Run]
    """By their key in the source's data."""
    source: Source

    @classmethod
    def of(cls, source: Source) -> "Configs":
        """With the values and arguments that the source was read with."""
        return read_script(source, source.read_with, cls.gather)

    @classmethod
    def gather(cls, reading: Reading) -> "Configs":
        _follow(reading)
        made = {
            event.subject: chain for event, chain in reading.of_kind(ConfigMade) if isinstance(event.subject, Config)
        }
        configs = [config for config in made if config.is_trained] or [each for each in made if not each.is_copied]
        runs = {
            f"config {number}": Run(reading, config, made[config])
            for number, config in enumerate(configs[: limits.VARIANTS], 1)
        }
        data = {label: run.data for label, run in runs.items()}
        places = {(label, *path): place for label, run in runs.items() for path, place in run.places.items()}
        source = reading.source
        document = _Document(source.name, source.text, data, None, places=places, where=reading.where)
        return cls(reading, runs, _Source(source.name, source.text, source.encoding, gathered=document))

    @property
    def undecided(self) -> list[Undecided]:
        """The calls of which it is not known which config they are made on."""
        events = [event for event, _ in self.reading.of_kind(Undecided)]
        return [event for event in events if len(self.runs) > 1 or event.subject == NONE]

    @property
    def is_decided(self) -> bool:
        return bool(self.runs) and not self.undecided

    def run_of(self, experiment: Experiment) -> Run:
        return self.runs[experiment.path()[0]]


def is_lent_by_script(design: Design, options: ExportOptions) -> bool:
    """Whether an export to a new file starts from the settings of the script that the design came from."""
    return options.into is None and options.base(design, FORMAT) is not None


def base_config(design: Design, options: ExportOptions) -> Source | None:
    """The config that an export starts from. Of a script it is the settings, in the form of RLlib's YAML."""
    base = options.base(design, "rllib", FORMAT)
    if base is None or not is_lent_by_script(design, options):
        return base
    configs = Configs.of(base)
    return configs.source if configs.is_decided else None
