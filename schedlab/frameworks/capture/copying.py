"""A copy of a live scheduler that can be stepped freely. It has its own optimizers, and none of the weights."""

import copy
from collections import defaultdict, deque
from collections.abc import Iterator
from types import CellType, FunctionType, MethodType, ModuleType
from typing import Any

from schedlab.core.errors import InputError

_DEPTH = 4
"""How far from the scheduler its optimizers and its functions are looked for."""


def _parts(scheduler: object) -> Iterator[Any]:
    """The scheduler and what it holds, nearest first, without the insides of optimizers."""
    waiting = deque([(scheduler, 0)])
    seen = set()
    while waiting:
        part, depth = waiting.popleft()
        if id(part) in seen or isinstance(part, ModuleType | type):
            continue
        seen.add(id(part))
        yield part
        if isinstance(part, MethodType):
            inside = [part.__self__]
        elif isinstance(part, list | tuple):
            inside = list(part)
        else:
            fields = part if isinstance(part, dict) else getattr(part, "__dict__", {})
            inside = [] if is_optimizer(part) else list(fields.values())
        waiting += [(one, depth + 1) for one in inside if depth < _DEPTH]


def is_optimizer(part: object) -> bool:
    """Not a wrapper that only passes `param_groups` on."""
    return isinstance(getattr(part, "__dict__", {}).get("param_groups"), list)


def _own(value: Any) -> Any:
    return copy.copy(value) if isinstance(value, list | dict | set) else value


def _twin(function: FunctionType, cells: dict[int, CellType]) -> FunctionType:
    """`deepcopy` shares a function, and so whatever it counts in its closure. The twin gets new `cells`."""
    closure = tuple(
        cell if cell == CellType() else cells.setdefault(id(cell), CellType(cell.cell_contents))
        for cell in function.__closure__ or ()
    )
    defaults = tuple(map(_own, function.__defaults__ or ()))
    twin = FunctionType(function.__code__, function.__globals__, function.__name__, defaults, closure)
    twin.__kwdefaults__ = function.__kwdefaults__
    return twin


def stand_in(scheduler: object) -> tuple[Any, list[Any]]:
    """The copy, and its optimizers."""
    parts = list(_parts(scheduler))
    optimizers = [part for part in parts if is_optimizer(part)]
    if not optimizers:
        what = f"No optimizer was found in this {type(scheduler).__name__}."
        raise InputError("capture", what, "Give a scheduler that holds its optimizer, or a function of the step.")
    memo: dict[int, Any] = {}
    for optimizer in optimizers:
        memo[id(optimizer.state)] = defaultdict(dict)
        for group in optimizer.param_groups:
            memo |= {id(weight): weight.detach().new_zeros(1, device="cpu") for weight in group["params"]}
    cells: dict[int, CellType] = {}
    memo |= {id(part): _twin(part, cells) for part in parts if isinstance(part, FunctionType)}
    try:
        copied = copy.deepcopy((scheduler, optimizers), memo)
    except Exception as error:
        what = f"This {type(scheduler).__name__} cannot be copied: {error}."
        raise InputError("capture", what, "Give a function of the step instead.") from error
    for cell in cells.values():
        cell.cell_contents = memo.get(id(cell.cell_contents), _own(cell.cell_contents))
    return copied
