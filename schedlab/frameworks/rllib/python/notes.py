"""What a script does that may bear on its curves, and that is not drawn."""

import ast

from schedlab.core.diagnostics import Diagnostic, warning
from schedlab.core.errors import quoted
from schedlab.core.location import NOWHERE, Location
from schedlab.frameworks.rllib import curves, stops
from schedlab.frameworks.rllib.experiment import OTHER_KEYS, Unread
from schedlab.frameworks.rllib.keys import CURRICULUM_CALLBACK, STACK_FLAGS
from schedlab.frameworks.rllib.python.configs import Run
from schedlab.frameworks.rllib.python.events import Unstated
from schedlab.frameworks.rllib.python.values import Running
from schedlab.frameworks.rllib.settings import Settings
from schedlab.frameworks.scripts.reading import Reading
from schedlab.frameworks.torch.events import Doubted
from schedlab.pyreader.trace import Touched
from schedlab.pyreader.values import NONE, Function

NOT_STATED = "An experiment that is run here is not stated in the script. If it is in a YAML file, open that."


def not_followed(reading: Reading, run: Run, settings: Settings) -> list[Diagnostic]:
    notes = [_not_drawn(NOT_STATED, reading.where(event.place)) for event, _ in reading.of_kind(Unstated)]
    for name, place in run.config.handed_to:
        message = (
            f"This hands the config to {quoted(name)}, which is not in the script. What that changes is not drawn."
        )
        notes.append(_not_drawn(message, reading.where(place)))
    notes += [*_untold(reading, run, settings), *_set_by_hand(reading, settings)]
    return notes + [_not_drawn(message) for message in _callbacks(run, settings)]


def _not_drawn(message: str, at: Location = NOWHERE) -> Diagnostic:
    return warning("not-drawn", message, at=at)


def _untold(reading: Reading, run: Run, settings: Settings) -> list[Diagnostic]:
    effects = dict.fromkeys(settings.unread_batch_keys, "the steps of an update are not known")
    effects |= dict.fromkeys(STACK_FLAGS, "the API stack is told from the other keys")
    for slot in settings.slots.values():
        if curves.is_unread(settings, slot):
            effects |= {key: f"{slot.name} is not drawn" for key, *_ in curves.keys_of(settings, slot)}
    effects[OTHER_KEYS] = "only what the script itself sets is drawn"
    notes = []
    for key, effect in effects.items():
        if isinstance(unread := settings.experiment.get("config", key), Unread):
            what = "further settings" if key == OTHER_KEYS else key
            notes.append(_note(reading.where(run.place("config", key)), what, effect, unread))
    for key in (*stops.STEPS, stops.ITERATIONS, OTHER_KEYS):
        if criterion := run.untold.get(("stop", key)):
            line = reading.where(run.place("stop", key))
            notes.append(_note(line, "when the run stops", "that does not set the length", Unread(criterion.names)))
    return notes


def _note(line: Location, what: str, effect: str, unread: Unread) -> Diagnostic:
    cause = f"It needs a value for {', '.join(unread.names)}." if unread.names else unread.reason
    return _not_drawn(f"schedlab cannot tell {what}, so {effect}. {cause}".strip(), line)


def _set_by_hand(reading: Reading, settings: Settings) -> list[Diagnostic]:
    drawn = {"lr", *(keys[0] for slot in settings.slots.values() for keys in curves.keys_of(settings, slot))}
    notes = [
        _not_drawn(
            f"This sets {quoted(event.key)} on a built algorithm. What that changes is not drawn.",
            reading.where(event.place),
        )
        for event, _ in reading.of_kind(Touched)
        if isinstance(event.subject, Running) and event.key in drawn
    ]
    doubts = reading.of_kind(Doubted, subjects=[NONE])
    return notes + [
        _not_drawn(f"{event.message} That is not drawn.", reading.where(event.place)) for event, _ in doubts
    ]


def _callbacks(run: Run, settings: Settings) -> list[str]:
    callbacks = run.values.get("callbacks_class")
    parts = ast.walk(callbacks.node) if isinstance(callbacks, Function) else ()
    if any(isinstance(part, ast.Name) and part.id == CURRICULUM_CALLBACK for part in parts):
        return [
            "The script has a curriculum, which is not read back: this design has none, and nor will an export of it. "
            "Open the design that the script was exported from."
        ]
    if any(key.startswith("callbacks") for key in settings.get() if isinstance(key, str)):
        return ["The config's callbacks are not followed: a curriculum or a rate that they set is not drawn."]
    return []
