"""The parts of a config that bear on the rate, as plain mappings and lists."""

from typing import Any

from schedlab.core import limits
from schedlab.core.errors import InputError
from schedlab.frameworks.mmengine.config.loading import Loader
from schedlab.frameworks.mmengine.config.values import DELETE, Imported, Row, Table

_WHOLE = (
    "param_scheduler",
    "optim_wrapper",
    "train_cfg",
    "auto_scale_lr",
    "default_hooks",
    "custom_hooks",
    "lr_config",
    "runner_type",
    "strategy",
    "resume",
)


def plain_values(loader: Loader) -> dict[str, Any]:
    """A mapping or a list that unfollowed code may have changed is `Untold` as a whole."""
    config = loader.config

    def plain(value: Any, depth: int = 0) -> Any:
        loader.budget.spend(1, loader.source.name)
        if depth > limits.YAML_DEPTH:
            raise InputError(loader.source.name, "Its values are nested too deeply.", "Simplify it.")
        if isinstance(value, Table):
            return value.spoilt or {key: plain(item, depth + 1) for key, item in value.items() if key != DELETE}
        if isinstance(value, Row):
            return value.spoilt or [plain(item, depth + 1) for item in value]
        return str(value) if isinstance(value, Imported) else value

    values = {name: config.spoilt or plain(config[name]) for name in _WHOLE if name in config}
    batches = config.get("train_dataloader")
    if isinstance(batches, Table):
        values["train_dataloader"] = batches.spoilt or {"batch_size": plain(batches.get("batch_size"))}
    return values
