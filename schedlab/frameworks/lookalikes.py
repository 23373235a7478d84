"""What a file that no framework claims looks like, so that its refusal names the real cause."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePath
from typing import Any, NamedTuple

from schedlab.core.errors import quoted
from schedlab.core.hints import Hint
from schedlab.frameworks.adapter import Syntax
from schedlab.frameworks.launched_script import how_to_open
from schedlab.frameworks.source import Source

OWN_FUNCTION = (
    "Point at the function or the scheduler's class that gives the rate: open FILE.py:FUNCTION. "
    "Or call schedlab.capture(scheduler, length) in your own process: it takes any function of the step."
)
"""The ways to the curve of a trainer that is not read."""
_NO_SCHEDULE = "Give the config or script that sets up the training."


class _Lookalike(NamedTuple):
    label: str
    needed: int
    """How many of `keys` a file must have, at any depth."""
    keys: str
    hint: str = OWN_FUNCTION


def _in(where: str) -> str:
    """The hint for a trainer whose schedule is at a known place of its source."""
    return f"Its schedule is in {where}. {OWN_FUNCTION}"


# The first that fits names the file.
_DATA = (
    _Lookalike(
        "a config for DeepSpeed that names no scheduler",
        1,
        "zero_optimization train_micro_batch_size_per_gpu wall_clock_breakdown",
        "The trainer or the script then sets the rate. Open that one's config, or the script itself.",
    ),
    _Lookalike(
        "an rl_games config",
        3,
        "horizon_length mini_epochs e_clip score_to_win reward_shaper num_actors",
        "With lr_schedule: adaptive the rate follows the KL divergence, so give the run's log to fit. "
        f"Otherwise: {_in('rl_games/common/schedulers.py')}",
    ),
    _Lookalike("a config of verl", 1, "actor_rollout_ref", _in("verl/utils/torch_functional.py")),
    _Lookalike("a config of litgpt", 3, "lr_warmup_steps tie_embeddings out_dir max_norm", _in("its get_lr functions")),
    _Lookalike("a config of NeMo", 1, "exp_manager", _in("nemo/core/optim/lr_scheduler.py")),
    _Lookalike("a config of detectron2", 2, "SOLVER BASE_LR MAX_ITER _BASE_", _in("detectron2/solver/lr_scheduler.py")),
    _Lookalike(
        "a config of fairseq", 2, "max_update update_freq distributed_training", _in("fairseq/optim/lr_scheduler")
    ),
    _Lookalike("a config of OLMo", 2, "t_warmup alpha_f global_train_batch_size", _in("olmo/optim.py")),
    _Lookalike("a config of nanotron", 2, "optimizer_factory lr_decay_style parallelism", _in("nanotron/helpers.py")),
    _Lookalike("a config of Composer or LLM Foundry", 2, "t_warmup max_duration", _in("composer/optim/scheduler.py")),
    _Lookalike("a config of GPT-NeoX", 2, "lr_decay_style lr-decay-style train_iters train-iters pipe_parallel_size"),
    _Lookalike("a config of BasicSR", 2, "network_g optim_g total_iter", _in("basicsr/models/lr_scheduler.py")),
    _Lookalike("a config of skrl", 3, "rollouts learning_epochs learning_rate_scheduler state_preprocessor"),
    _Lookalike("a torchtune recipe", 1, "_component_", _in("torchtune/training/lr_schedulers.py")),
    _Lookalike("a LLaMA-Factory config for something other than training", 2, "finetuning_type template", _NO_SCHEDULE),
    _Lookalike("another script's arguments in the style of timm", 2, "sched warmup_epochs warmup_lr decay_epochs"),
    _Lookalike("hyperparameters of YOLOv5 or its kin", 1, "anchor_t obj_pw noautoanchor"),
    _Lookalike("Ultralytics' settings for something other than training", 2, "lr0 lrf", _NO_SCHEDULE),
    _Lookalike("a config of Lightning's command line", 2, "class_path init_args seed_everything"),
    _Lookalike("a Hydra config", 1, "_target_ hydra"),
    _Lookalike("a launch config of Accelerate", 2, "compute_environment distributed_type", _NO_SCHEDULE),
    _Lookalike("a model's description for transformers", 2, "model_type architectures", _NO_SCHEDULE),
    _Lookalike("a GitHub workflow", 2, "jobs runs-on", _NO_SCHEDULE),
    _Lookalike("a conda environment", 2, "channels dependencies", _NO_SCHEDULE),
)
_TOML = (
    _Lookalike(
        "a config of torchtitan",
        2,
        "dump_folder decay_ratio decay_type data_parallel_shard_degree warmup_steps lr_scheduler",
        _in("torchtitan/components/lr_scheduler.py"),
    ),
    _Lookalike(
        "a config of kohya's sd-scripts",
        2,
        "network_module unet_lr text_encoder_lr max_train_steps max_train_epochs optimizer_type lr_warmup_steps",
        _in("get_scheduler_fix, under library/"),
    ),
)
_LIBRARIES = {"keras": "Keras", "tensorflow": "TensorFlow", "flax": "Flax", "paddle": "PaddlePaddle", "nemo": "NeMo"}
_LIBRARIES |= {
    name: name for name in ("optax", "torchtune", "torchtitan", "rl_games", "skrl", "detectron2", "fairseq", "fastai")
}
_TABLE_HEAD = re.compile(r"^\[[\w.]+\]\s*$", re.MULTILINE)
_IMPORT = re.compile(r"^[ \t]*(?:from +(\w+)|import +(.+))", re.MULTILINE)


def unread_library(text: str) -> str | None:
    """A sentence on a script that imports one."""
    names = (name for line in _IMPORT.findall(text) for name in re.findall(r"(?:^|, *)(\w+)", "".join(line)))
    library = next((_LIBRARIES[name] for name in names if name in _LIBRARIES), None)
    return library and f"This looks like code for {library}, which schedlab does not read."


def looks_like(source: Source, syntax: Syntax | None) -> tuple[str, str | Hint]:
    """A sentence on the file, and what to do if there is something particular."""
    if (tables := toml_of(source)) is not None:
        return _named(_TOML, tables) or ("This is TOML, in which schedlab reads no trainer's settings.", OWN_FUNCTION)
    if syntax == "python":
        if library := unread_library(source.text):
            return library, OWN_FUNCTION
        return "This looks like Python, and has no optimizer, scheduler or trainer that schedlab knows.", ""
    if syntax == "shell":
        what = "This looks like a launch script, and no command in it has the flags of a trainer that schedlab knows."
        return what, how_to_open(source)
    data = source.data if syntax == "yaml" else None
    if named := _named(_DATA, data):
        return named
    if (syntax is None or source.is_json) and is_table(source):
        return "This looks like a log or a table, not a config.", "Give it where a log is asked for."
    if syntax is None:
        return "This is no file that schedlab knows: it is text, but neither YAML, JSON nor Python.", ""
    language = "JSON" if source.is_json else "YAML"
    if not isinstance(data, dict) or not data:
        content = "a list" if isinstance(data, list) else "no settings"
        return f"This is no file that schedlab knows: it is {language} that holds {content}.", ""
    first = ", ".join(quoted(key, 30) for key in list(data)[:5])
    return f"This is no file that schedlab knows: it is {language} with keys such as {first}.", ""


def _named(lookalikes: tuple[_Lookalike, ...], data: Any) -> tuple[str, str] | None:
    keys = set(_keys(data))
    for known in lookalikes:
        if len(keys & set(known.keys.split())) >= known.needed:
            return f"This looks like {known.label}, which schedlab does not read.", known.hint
    return None


def toml_of(source: Source) -> dict[str, Any] | None:
    """What a TOML file holds. Most TOML is valid Python too, so pasted text needs a table's head to count."""
    suffix = PurePath(source.name).suffix.lower()
    if suffix == ".toml" or (not suffix and _TABLE_HEAD.search(source.text)):
        with suppress(tomllib.TOMLDecodeError, RecursionError):
            return tomllib.loads(source.text)
    return {} if suffix == ".toml" else None


def is_table(source: Source) -> bool:
    from schedlab.logs import is_log

    return source.name.lower().endswith((".csv", ".tsv")) or is_log(source.name, source.text.encode())


def _keys(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        yield from value
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _keys(item)
