"""The library's messages in the app's own terms: they name inputs, not flags or keys of the design file."""

import re

from schedlab.core.errors import InputError
from schedlab.frameworks.registry import targets

_FLAGS = {
    r"give --warmup N\.": "set Warm-up steps under How the log is read.",
    r",? with --(loss|rate) NAME": " under How the log is read",
    r"give the file that has it as another --trace": "add the file that has it with Add a run",
    r" If it was never logged, `schedlab curve.*": " If it was never logged, the CSV button writes such a file.",
    r"Make it longer, or leave out --from-now\.": "Raise Run length, press Suggest, or choose A new run.",
    r"Add --from-now\.": "Choose to continue the run.",
    r"use `schedlab simulate`": "open it on the Curriculum page",
    r"Run `schedlab check` on it for the cause": "The editor's findings give the cause",
    r"; set it with --[\w-]+": "; set it under Rewards",
    r"use --rows \w+": "change that under Rewards",
    r"(choose (one|it)) with --reward NAME": r"\1 below",
    r"Choose one with --step NAME.*": "Choose one below, or 'none' to number the rows.",
    r"choose your own with --step NAME": "choose your own step column",
    r"with --step NAME": "as the step column",
    r",? with --decimal.*": " below.",
    r"schedlab tune --from-now proposes": "Tune, under the chart, proposes",
    r"use --from-now": "choose Continue from now",
    r"Give the run's config with --config FILE\.": "Give the run's config below.",
    r"Give the run's length with --length\.": "Call its step() inside the training loop.",
    r"schedlab export .*? --to [\w-]+( --into CONFIG --convert)?": "use the Export page",
    r"Add one under 'schedules'\.": "Add one on the Design page.",
    r"Set '(\w+)' in the design's run section\.": r"Give \1 under Clocks on the Design page.",
}
_MODEL_PATH = re.compile(
    r"(--[\w-]+|the schedule|(schedules|pinned|curriculum|parameters|run|stack|starts|sweep|name)(\..*)?)"
)


def _target_label(name: str) -> str:
    return targets()[name].label if name in targets() else name


def in_app_words(sentence: str) -> str:
    for flag, words in _FLAGS.items() if any(mark in sentence for mark in ("--", "'", "`")) else ():
        sentence = re.sub(flag, words, sentence, flags=re.IGNORECASE)
    return re.sub(r"(?<=Export to )[\w-]+", lambda name: _target_label(name[0]), sentence)


def message(error: InputError, *, placed: bool = True) -> str:
    """Under an input a message needs no place. Elsewhere it keeps a file's name and line."""
    is_file = not _MODEL_PATH.fullmatch(error.where)
    is_file = is_file or re.search(r"\.(ya?ml|json|py|csv|zip|log|txt)\b", error.where) is not None
    return in_app_words(str(error if placed and is_file else InputError("", error.what, error.mend)))
