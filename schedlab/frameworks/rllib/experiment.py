"""One run of an RLlib file: an experiment, with a point chosen in each of its grids."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice, product
from typing import Any

from schedlab.core import limits
from schedlab.core.errors import InputError, quoted, suggestion
from schedlab.frameworks.source import Source
from schedlab.sources.yaml.data import deep_copy, mapping, put_value

Path = tuple[Any, ...]
_SIGNS = (
    "train_batch_size train_batch_size_per_learner num_workers num_env_runners num_rollout_workers lr_schedule "
    "entropy_coeff entropy_coeff_schedule actor_lr critic_lr exploration_config enable_rl_module_and_learner "
    "rollout_fragment_length num_sgd_iter clip_param sgd_stepsize"
)


@dataclass(frozen=True)
class Unread:
    """Stands for a value that a script sets, and that is no plain data or cannot be told."""

    names: tuple[str, ...] = ()
    """Those whose values would settle it."""
    reason: str = ""
    outline: Any = field(default=None, compare=False)
    """Of a mapping or a list: its items, with an `Unread` for each part that cannot be told."""


OTHER_KEYS = "**"
"""The key of an `Unread` in a config that may have any further settings."""


@dataclass(frozen=True)
class Experiment:
    """Keys are counted from the experiment, and `config` is among them even in a bare params.json."""

    source: Source
    root: Path | None
    """None for a bare config."""
    grid: tuple[tuple[Path, int], ...] = ()
    label: str = ""

    def path(self, *keys: Any) -> Path:
        """Where the value at `keys` is written."""
        chosen = dict(self.grid)
        path = self.root or ()
        for key in keys[self.root is None :]:
            path = (*path, key)
            if path in chosen:
                path = (*path, "grid_search", chosen[path])
        return path

    def get(self, *keys: Any) -> Any:
        if self.root is None and keys[:1] != ("config",):
            return None
        return _at(self.source.data, self.path(*keys))

    def put(self, keys: Path, value: Any) -> None:
        put_value(self.source.data, self.path(*keys), value)

    def editable(self) -> "Experiment":
        """A copy whose data `put` may change."""
        return replace(self, source=self.source.with_data(deep_copy(self.source.data)))

    def resolved(self, *keys: Any) -> Any:
        """The value at `keys`, with each grid in it replaced by its chosen point."""
        data = deep_copy(self.source.data)
        for path, index in self.grid:
            put_value(data, path, _at(data, (*path, "grid_search", index)))
        return replace(self, source=self.source.with_data(data), grid=()).get(*keys)


def _at(value: Any, path: Path) -> Any:
    for key in path:
        value = value[key] if isinstance(value, list) and key in range(len(value)) else mapping(value).get(key)
    return value


def roots(data: dict[Any, Any]) -> list[Path | None]:
    if _is_experiment(data):
        return [()]
    named: list[Path | None] = [(name,) for name, value in data.items() if _is_experiment(mapping(value))]
    return named or ([None] if _is_config(data) else [])


def _is_experiment(data: dict[Any, Any]) -> bool:
    runs = isinstance(data.get("run"), str) or "grid_search" in mapping(data.get("run"))
    return (runs and bool({"config", "env", "stop"} & data.keys())) or _is_config(mapping(data.get("config")))


def _is_config(data: dict[Any, Any]) -> bool:
    return bool(data.keys() & _SIGNS.split()) or ("lr" in data and ("env" in data or isinstance(data["lr"], list)))


def experiments(source: Source) -> list[Experiment]:
    return list(islice((run for root in roots(source.data) for run in _points(source, root)), limits.VARIANTS))


def _points(source: Source, root: Path | None) -> Iterator[Experiment]:
    axes = list(islice(_axes(_at(source.data, root or ()), root or ()), 51))
    if len(axes) > 50:
        raise InputError(source.place(axes[-1][0]), "There are more than 50 grid searches.", "Split the file.")
    for path, options in axes:
        if not isinstance(options, list) or not options:
            raise InputError(source.place(path), "grid_search needs a list of values.", "Write [a, b].")
    named = [[f"{path[-1]}={str(option)[:40]}" for option in options] for path, options in axes]
    for indices in product(*(range(len(options)) for _, options in axes)):
        point = ", ".join(names[index] for names, index in zip(named, indices, strict=True))
        label = ": ".join(filter(None, [str(root[0]) if root else "", point]))
        yield Experiment(source, root, tuple((path, i) for (path, _), i in zip(axes, indices, strict=True)), label)


def _axes(value: Any, path: Path) -> Iterator[tuple[Path, Any]]:
    if "grid_search" in mapping(value) and path:
        yield path, value["grid_search"]
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _axes(item, (*path, key))


def labels(runs: list[Experiment]) -> tuple[str, ...]:
    """Each begins with its number, which also keeps long values that are cut short apart."""
    return tuple(f"{number}. {run.label}" for number, run in enumerate(runs, 1)) if len(runs) > 1 else ()


def choose(source: Source, variant: str | None) -> tuple[Experiment, str | None, tuple[str, ...]]:
    """The run that `variant` names by number or by a part of its label; its label; and all labels."""
    runs = experiments(source)
    names = labels(runs)
    if variant is None or not names:
        return runs[0], names[0] if names else None, names
    wanted = variant.strip()
    found = [i for i, run in enumerate(runs) if wanted in (str(i + 1), run.label, names[i])]
    found = found or [i for i, run in enumerate(runs) if wanted in run.label and not wanted.isdigit()]
    if len(found) != 1:
        what = f"{quoted(variant)} fits {len(found) or 'none'} of its {len(runs):,} variants."
        raise InputError(source.name, what, f"Give a number from 1 to {len(runs)}. {suggestion('', names[:8])}")
    return runs[found[0]], names[found[0]], names
