"""Ultralytics' settings in YAML, or in a `yolo` command, as a design."""

import re
from collections.abc import Collection
from dataclasses import replace

from schedlab.frameworks.flat.trainer import Trainer
from schedlab.frameworks.flat.vocabulary import Vocabulary
from schedlab.frameworks.source import Source
from schedlab.frameworks.ultralytics.command import tidied
from schedlab.frameworks.ultralytics.settings import DEFAULTS, draw
from schedlab.sources.launch.options import names
from schedlab.sources.yaml.data import mapping

CONFIG = "ultralytics"
LAUNCH = "ultralytics-launch"
NOTEBOOK = "ultralytics-notebook"
_OWN = {"lr0", "lrf", "cos_lr", "close_mosaic", "nbs", "warmup_bias_lr"}
_OF_YOLOV5 = {"anchor_t", "obj_pw", "iou_t", "hyp", "noautoanchor", "batch_size", "lr_scheduler"}
"""Its forebears have some of its names, and another warm-up."""
_TRAINS = re.compile(r"(\S*/)?(yolo|ultralytics)( \S+)*? (mode=)?train\b")
_IN_CELL = re.compile(r"^([ \t]*pass  # !)((?:yolo|ultralytics) (?:.*\\\n)*.*)", re.MULTILINE)
"""As the code of a notebook has a shell command."""

VOCABULARY = Vocabulary(
    modelled=frozenset(DEFAULTS),
    harmless=names("warmup_momentum"),
    switches=names("cos_lr resume compile single_cls"),
    config_flags=("cfg",),
    has_pairs=True,
    tidied=tidied,
)


def _claims(stated: Collection[str], command: str) -> int:
    if command:
        return 7 * bool(_TRAINS.match(command))
    own = set(stated)
    is_own = len(own & _OWN) >= 2 or (own & _OWN and {"epochs", "imgsz"} <= own) or {"mode", "epochs", "imgsz"} <= own
    return 7 * bool(is_own and not own & _OF_YOLOV5 and mapping(stated).get("mode", "train") == "train")


def _commands_in(code: str) -> str:
    """A notebook's code with all but its yolo commands blanked out. Every byte of those keeps its line and column."""
    kept = []
    done = 0
    for found in _IN_CELL.finditer(code):
        kept += ["\n" * code.count("\n", done, found.start()), " " * len(found[1]), found[2].replace("\n# ", "\n  ")]
        done = found.end()
    return "".join(kept)


TRAINER = Trainer(CONFIG, LAUNCH, "lr0", _claims, draw, VOCABULARY)
IN_NOTEBOOK = replace(TRAINER, config_format=NOTEBOOK, launch_format=NOTEBOOK, shell_in=_commands_in)


def has_command(source: Source) -> bool:
    return "# !" in source.text and any("train" in found[2] for found in _IN_CELL.finditer(source.text))


def detect_in_notebook(source: Source) -> int:
    return IN_NOTEBOOK.detect(source) if has_command(source) else 0
