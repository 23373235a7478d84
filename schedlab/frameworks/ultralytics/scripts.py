"""A script that calls `model.train(…)`, as a design. The call's keywords are drawn as a config's keys are."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from schedlab.core.diagnostics import Rule
from schedlab.core.errors import InputError, quoted
from schedlab.design.model import Design
from schedlab.frameworks.flat.accounting import UNFOLLOWED as OF_LAUNCH
from schedlab.frameworks.flat.files import InMapping
from schedlab.frameworks.flat.settings import Settings
from schedlab.frameworks.scripts.reading import UNFOLLOWED, Reading, read_with
from schedlab.frameworks.source import Imported, ReadOptions, Source
from schedlab.frameworks.ultralytics.read import VOCABULARY
from schedlab.frameworks.ultralytics.settings import DEFAULTS, draw
from schedlab.frameworks.write_back.settings import edits_for
from schedlab.pyreader.errors import Refusal
from schedlab.pyreader.inputs import shown, typed
from schedlab.pyreader.keywords import keyword_settings
from schedlab.pyreader.packages import Call, Library, Stub
from schedlab.pyreader.provenance import NO_PROVENANCE, Provenance
from schedlab.pyreader.syntax import facts
from schedlab.pyreader.trace import Event
from schedlab.pyreader.values import (
    NONE,
    Function,
    Instance,
    Known,
    NotData,
    Unknown,
    Value,
    leaves,
    provenance_of,
    to_data,
    within,
)
from schedlab.schedules import Run, Schedule
from schedlab.schedules.roles import LEARNING_RATE
from schedlab.sources.edits import Edit
from schedlab.sources.settings import Setting
from schedlab.sources.spans import Place
from schedlab.sources.yaml.data import mapping

FORMAT = "ultralytics-script"
_MODELS = ("YOLO", "RTDETR", "YOLOWorld", "YOLOE", "YOLOv10")
_STUB = f"""
from reader import unknown
from reader.ultralytics import calls_back, trains

class Model:
    def __init__(self, *ignored, **also_ignored):
        self.overrides = {{}}
        self.train = trains

    def add_callback(self, event, function):
        calls_back(function)

    def load(self, *ignored, **also_ignored):
        return self

    to = cuda = cpu = load

    def __call__(self, *ignored, **also_ignored):
        return unknown()

    def __getattr__(self, name):
        return unknown()

{" = ".join(_MODELS)} = Model
"""
_BUILDS = re.compile(rf"\b({'|'.join(_MODELS)})\(")
_TRAINS = re.compile(r"\.train\(\s*[^\s)]")
_OF_THE_RATE = re.compile(r"param_groups|scheduler|\blf\b|optimizer|\blr0\b|\blrf\b|epochs", re.IGNORECASE)
_ONLY_NOTED = ("data", "device", "patience")
"""The curve does without these if they are not known."""
_MOST_RUNS = 12


@dataclass(eq=False)
class Trained(Event):
    """`model.train(…)`."""

    values: dict[str, Value]
    written: frozenset[str]
    """The names of the call's own keywords."""


def _trains(call: Call) -> Value:
    reader = call.reader
    written = frozenset(call.keywords)
    for name in written:
        if call.keywords.get(name) != NONE and (name == "trainer" or VOCABULARY.may_change_rate(name)):
            reader.unfollowed(f"schedlab does not follow the argument {quoted(name)} of train().")
    overrides = reader.attribute(call.receiver, "overrides", NONE) if isinstance(call.receiver, Instance) else NONE
    if isinstance(overrides, Unknown) or getattr(overrides, "slots", {}).keys() & DEFAULTS.keys() - set(_ONLY_NOTED):
        reader.unfollowed("The model's overrides may change the rate, and are not drawn. Give them to train().")
    if call.args:
        reader.unfollowed("A trainer of the script's own may change the rate.")
    reader.emit(Trained(NONE, keyword_settings(call, DEFAULTS), written))
    return reader.unknown()


def _calls_back(call: Call) -> Value:
    function = call.get(0)
    if not isinstance(function, Function):
        call.reader.unfollowed("This callback cannot be seen, and may change the rate.")
    elif facts(function.node).targets and _OF_THE_RATE.search(facts(function.node).words):
        call.reader.unfollowed(f"What the callback {quoted(function.name)} does to the rate is not drawn.")
    return NONE


class Ultralytics(Library):
    sought = Trained
    stubs = (Stub(r"ultralytics(\.\w+)*", _STUB),)
    natives = {
        "reader.unknown": lambda call: call.reader.unknown(),
        "reader.ultralytics.trains": _trains,
        "reader.ultralytics.calls_back": _calls_back,
    }
    usual_names = {name: f"ultralytics.{name}" for name in _MODELS}
    stubbed = frozenset(["ultralytics"])
    packages = frozenset(["torch", "numpy", "wandb", "yaml", "mlflow"])
    concerns = re.compile(rf"^train$|{'|'.join(_MODELS)}", re.MULTILINE)
    configures = re.compile(rb"\b(lr0|epochs)[\"']? *:")


LIBRARY = Ultralytics()


def detect(source: Source) -> int:
    """A snippet may have no import. A model of the script's own that is called YOLO is not meant."""
    text = source.text
    if ".train(" not in text or not _BUILDS.search(text) or not _TRAINS.search(text):
        return 0
    return 6 * bool("ultralytics" in text or not re.search(r"\b(import|class)\b.*\b(YOLO|RTDETR)", text))


class Drawn(NamedTuple):
    """One call of `train`."""

    event: Trained
    settings: Settings
    schedule: Schedule
    run: Run


def _provenance(value: Value) -> Provenance:
    return NO_PROVENANCE.union(provenance_of(value), *map(provenance_of, getattr(value, "slots", {}).values()))


def _setting(event: Trained, name: str) -> Setting | None:
    """The one that gives a keyword its value, if that is all there is to it."""
    value = event.values.get(name, NONE)
    own = [part for part in provenance_of(value) if isinstance(part, Setting)]
    fitting = [each for each in own if isinstance(value, Known) and each.value == shown(value.value)]
    return next((each for each in fitting if each.name == name), fitting[0] if len(fitting) == 1 else None)


def _stated(reading: Reading, event: Trained) -> dict[str, Any]:
    """The values that the call gives. Those of a `cfg` file come below its keywords."""
    stated = {}
    for name, value in event.values.items():
        try:
            if name in event.written or reading.reader.is_given(name):
                stated[name] = to_data(value)
            elif not isinstance(value, Known):
                raise NotData
        except NotData:
            if name == "device":
                reading.note("device-assumed", "The device is not known, and is taken to be a single one.", event.place)
            if name not in _ONLY_NOTED:
                unknowns = (leaf for each in within([value]) for leaf in leaves(each) if isinstance(leaf, Unknown))
                reading.settle([(each, event.place) for each in unknowns])
                raise Refusal(event.place, f"{name} changes as the script runs.") from None
    if path := stated.get("cfg"):
        text = reading.script.files.text_of(str(path))
        if text is None:
            reading.finding(UNFOLLOWED, event.place, f"The config {path} cannot be read. It may change the rate.")
        stated = mapping(Source(str(path), text or "").data) | stated
    return stated


def _drawn(reading: Reading, event: Trained) -> Drawn:
    files = reading.script.files
    config = replace(reading.source, text="{}").with_data(_stated(reading, event))
    of_the_run = {name: text for name, text in reading.options.values.items() if "(" in name}
    settings = Settings(InMapping(config, files), ReadOptions(of_the_run), "lr0", VOCABULARY)
    try:
        return Drawn(event, settings, *draw(settings))
    except InputError as error:
        raise InputError(reading.where(event.place, error.location.subject), error.what, error.hint) from None


def _tell(reading: Reading, drawn: Drawn) -> None:
    """Pass on what the drawing rests on, and what it has found."""
    event = drawn.event
    for name, value in event.values.items():
        if name in event.written or name in drawn.settings.assumed or name == "cos_lr" or reading.reader.is_given(name):
            reading.provenance |= _provenance(value) if name != "data" else NO_PROVENANCE
    for name, each in drawn.settings.assumed.items():
        if name not in DEFAULTS:
            like = Setting(name, "", event.place, each.kind)
            reading.provenance |= provenance_of(
                reading.reader.setting(name, reading.reader.from_data(typed(each.value)), each.kind, like)
            )
    reading.notes += drawn.settings.notes
    for finding in drawn.settings.findings:
        setting = _setting(event, finding.location.subject)
        values = drawn.settings.fixes[finding.message]
        rule = Rule(finding.code if finding.code != OF_LAUNCH.code else UNFOLLOWED.code, finding.severity, "")
        place: Place = setting.place if setting else event.place
        label = finding.fix.label if finding.fix else ""
        reading.finding(rule, place, finding.message, label, *_edits(reading, event, values))


def _edits(reading: Reading, event: Trained, values: Mapping[str, Any]) -> list[Edit]:
    """None unless every value has a place in the files."""
    settings = [own._replace(value=shown(value)) for name, value in values.items() if (own := _setting(event, name))]
    if len(settings) < len(values) or any(each.kind == "given" or each.syntax is None for each in settings):
        return []
    return edits_for(settings, {each.file: reading.reader.source_of(each.file) for each in settings})


def runs_in(reading: Reading) -> list[Drawn]:
    """Calls with the same curve count once."""
    runs: list[Drawn] = []
    for event, _ in reading.of_kind(Trained)[:_MOST_RUNS]:
        is_resumed = event.values["resume"] not in (NONE, Known(False))
        if is_resumed and any(other.values["resume"] == NONE for other, _ in reading.of_kind(Trained)):
            continue
        drawn = _drawn(reading, event)
        if all(drawn.schedule != other.schedule for other in runs):
            runs.append(drawn)
    return runs


def named_values(event: Trained, values: Mapping[str, Any]) -> dict[str, Any]:
    """Each under the name of the flag or the constant that it comes from."""
    return {getattr(_setting(event, name), "name", name): value for name, value in values.items()}


def _design(reading: Reading) -> Design:
    reading.follow(Trained)
    runs = runs_in(reading)
    if not runs:
        raise Refusal(Place("", 1), "No call of train() on a model of Ultralytics is reached in this code.")
    if len(reading.of_kind(Trained)) > _MOST_RUNS:
        reading.note("models-cut", f"Only the first {_MOST_RUNS} calls of train() are drawn.")
    schedules = {}
    for number, drawn in enumerate(runs, 1):
        _tell(reading, drawn)
        for name, schedule in {LEARNING_RATE: drawn.schedule, **drawn.settings.others}.items():
            name = name.replace(LEARNING_RATE, f"{LEARNING_RATE}_{number}") if number > 1 else name
            schedules[name] = schedule
            reading.anchor(name, drawn.event.place)
    return Design(schedules=schedules, run=runs[0].run, origin=reading.origin(FORMAT))


def design_and_reading(source: Source, options: ReadOptions) -> tuple[Design, Reading]:
    return read_with(source, options, LIBRARY, lambda reading: (_design(reading), reading))


def read(source: Source, options: ReadOptions) -> Imported:
    design, reading = design_and_reading(source, options)
    return Imported(design, reading.diagnostics(design.origin) if design.origin else ())
