"""Ultralytics: a run's args.yaml, `model.train(…)` in a script, and the `yolo` command."""

from dataclasses import replace

from schedlab.frameworks.adapter import Format, Framework, Target
from schedlab.frameworks.flat import trainer as flat
from schedlab.frameworks.scripts.reading import UNFOLLOWED
from schedlab.frameworks.scripts.write import FLAGS
from schedlab.frameworks.ultralytics import read, rules, scripts, write

_SCRIPT = Format(
    scripts.FORMAT,
    "an Ultralytics script",
    "python",
    scripts.detect,
    scripts.read,
    lambda design: "ultralytics",
    library=scripts.LIBRARY,
)
_NOTEBOOK = replace(
    read.IN_NOTEBOOK.formats("ultralytics", "", "a notebook with a yolo command")[1],
    syntax="python",
    detect=read.detect_in_notebook,
    is_handed_over=read.has_command,
)
_FORMATS = (*read.TRAINER.formats("ultralytics", "a config for Ultralytics", "a yolo command"), _SCRIPT, _NOTEBOOK)

FRAMEWORK = Framework(
    "Ultralytics",
    formats=_FORMATS,
    targets=(
        Target(
            "ultralytics",
            "Ultralytics",
            write.write,
            tuple(each.name for each in _FORMATS),
            ("tolerance", "variant", "schedule"),
            options=(FLAGS,),
            clock="updates",
        ),
    ),
    rules=(*rules.RULES, *flat.RULES, UNFOLLOWED),
)
