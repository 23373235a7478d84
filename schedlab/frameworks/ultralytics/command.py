"""What the `yolo` command makes of its words. This follows its source, as it is never run."""

from collections.abc import Collection, Sequence
from difflib import get_close_matches

from schedlab.core.errors import quoted
from schedlab.frameworks.flat.files import InFlags
from schedlab.frameworks.source import TrainerStops
from schedlab.sources.shell.values import Word, part

_OF_OTHER_TRAINERS = {"batch_size": "batch", "learning_rate": "lr0", "max_epochs": "epochs", "num_epochs": "epochs"}
_LOOK_ALIKES = ("optimize",)
"""It has these too, though they are spelt almost like a setting of the rate."""


def tidied(words: Sequence[Word]) -> list[Word]:
    """It joins the words around an `=`, and drops a comma at the end of one.

    >>> [word.text for word in tidied([Word.of(each) for each in "a = 1, b= 2 c =3".split()])]
    ['a=1', 'b=2', 'c=3']
    """
    joined: list[Word] = []
    for word in words:
        lacks_value = joined and joined[-1].outline.endswith("=") and not joined[-1].grounds
        if joined and (word.outline.startswith("=") or (lacks_value and "=" not in word.outline)):
            joined[-1] = Word((*joined[-1].pieces, *word.pieces), word.line)
        else:
            joined.append(word)
    return [_without_comma(word) for word in joined]


def _without_comma(word: Word) -> Word:
    return Word(part(word.pieces, 0, len(word.outline) - 1), word.line) if word.outline.endswith(",") else word


def refuse_mistakes(command: InFlags, known: Collection[str]) -> None:
    """It stops on a name that it lacks. A fork has more, so only a near miss of a `known` one is sure."""
    words = {word.outline for word in command.launch.arguments}
    for name, flag in command.flags.items():
        meant = _OF_OTHER_TRAINERS.get(name) or next(iter(get_close_matches(name, known, 1, 0.8)), None)
        if meant and name not in (*known, *_LOOK_ALIKES):
            what = f"Ultralytics has no {quoted(name)}, and stops with an error."
            raise TrainerStops(command.location(name), what, f"Did you mean '{meant}'?")
        if name in known and flag.text in words and name not in command.vocabulary.switches:
            what = "Ultralytics needs an = after this name, and stops with an error."
            raise TrainerStops(command.location(name), what, f"Write {name}=VALUE.")
