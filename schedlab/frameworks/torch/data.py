"""The lengths of tensors and data sets, as far as the script tells."""

from functools import partial

from schedlab.frameworks.torch import loaders
from schedlab.pyreader import processes
from schedlab.pyreader.packages import Call, Native, Natives, ScriptReader, ignoring
from schedlab.pyreader.provenance import Tensor
from schedlab.pyreader.terms import apply, based, total
from schedlab.pyreader.values import (
    NONE,
    ZERO,
    Box,
    Items,
    Known,
    Series,
    Unknown,
    Value,
    is_numeric,
    whole_of,
)


def _sized(reader: ScriptReader, length: Value) -> Unknown:
    made = reader.unknown()
    made.length = length if whole_of(length) is not None else None
    return made


def _tensor(place: int, call: Call) -> Value:
    """One of a stated size. `place` is that of the size among the arguments."""
    size = call.keywords.get("size") or (call.args[place] if -len(call.args) <= place < len(call.args) else NONE)
    return _sized(call.reader, size.slots.get(0, NONE) if isinstance(size, Items) else size)


def _scalar(call: Call) -> Value:
    value = call.get(0)
    if isinstance(value, Unknown) and value.causes and all(each.can_be_given for each in value.roots):
        return value  # It only lacks some numbers, which are asked for.
    if not is_numeric(value) or whole_of(value) is not None:
        return call.reader.unknown()
    return based(value, frozenset([Tensor(call.reader.place)]))


def _measured(reader: ScriptReader, value: Value) -> Value:
    """Its length, if that takes no new placeholder. Or else `NONE`."""
    series = reader.series_of(value) if isinstance(value, Items | Series) else None
    if isinstance(value, Box) and reader.is_given(f"len({value.name})"):
        return reader.length(value)
    return (series.count if series else value.length if isinstance(value, Box) else None) or NONE


def _split(call: Call) -> Value:
    reader = call.reader
    sizes = reader.listed(call.get(1, "lengths")) or []
    whole = _measured(reader, call.get(0, "dataset"))
    if sizes and whole != NONE and all(isinstance(size, Known) and isinstance(size.value, float) for size in sizes):
        # Shares are rounded down, and the first parts get one more each for what is left.
        sizes = [apply("math.floor", apply("*", whole, share)) for share in sizes]
        left = apply("-", whole, total(sizes))
        sizes = [apply("+", size, apply("int", apply("<", Known(n), left))) for n, size in enumerate(sizes)]
    return reader.items([_sized(reader, size) for size in sizes]) if sizes else reader.unknown()


def _joined(call: Call) -> Value:
    lengths = [_measured(call.reader, each) for each in call.reader.listed(call.get(0, "datasets")) or [NONE]]
    return _sized(call.reader, NONE if NONE in lengths else total(lengths))


def _wrapper(call: Call) -> Value:
    made = call.reader.unknown()
    made.slots["module"] = call.get(0, "module")
    return made


def shape(reader: ScriptReader, owner: Value, name: str) -> Value | None:
    """`x.shape[0]` and `x.size(0)` are `len(x)`."""
    if not isinstance(owner, Unknown) or not (owner.length or owner.rows) or name not in ("shape", "size"):
        return None
    length = reader.length(owner)
    sides = reader.items([length, *(reader.unknown(f"{owner.name}.shape[{side}]") for side in (1, 2, 3))], "tuple")
    return (
        sides
        if name == "shape"
        else Native(name, lambda call: length if call.get(0, "dim") == ZERO else reader.unknown())
    )


NATIVES: Natives = {
    **{f"torch.{name}": partial(_tensor, 0) for name in ("randn", "rand", "zeros", "ones", "empty", "randperm")},
    **dict.fromkeys(["torch.nn.DataParallel", "torch.nn.parallel.DistributedDataParallel"], _wrapper),
    **dict.fromkeys(["torch.utils.data.random_split", "torch.utils.data.dataset.random_split"], _split),
    "torch.randint": partial(_tensor, -1),
    "torch.tensor": ignoring(_scalar, "device dtype requires_grad"),
    "torch.utils.data.TensorDataset": lambda call: _sized(call.reader, _measured(call.reader, call.get(0))),
    "torch.utils.data.Subset": lambda call: _sized(call.reader, _measured(call.reader, call.get(1, "indices"))),
    "torch.utils.data.ConcatDataset": _joined,
    **loaders.NATIVES,
    **processes.NATIVES,
}
