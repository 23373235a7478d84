"""How many batches and processes there are, as far as the script tells."""

from functools import partial

from schedlab.pyreader.interpreter import sequences
from schedlab.pyreader.interpreter.machine import Call, Machine, Native
from schedlab.pyreader.stubs.builtins import Natives
from schedlab.pyreader.terms import apply, choose, truth
from schedlab.pyreader.values import (
    NONE,
    ONE,
    ZERO,
    Box,
    Instance,
    Items,
    Known,
    Series,
    Unknown,
    Value,
    is_numeric,
    whole_of,
)


def _batches(call: Call) -> Value:
    """A loader's length and its data set's are tied, so whichever is asked for first is the placeholder."""
    machine, loader = call.machine, call.get(0)
    if not isinstance(loader, Instance) or loader.length is not None:
        return getattr(loader, "length", NONE)
    data, size, name = machine.get(loader, "dataset"), machine.get(loader, "batch_size"), loader.name or "loader"
    is_tied = isinstance(size, Known) and is_numeric(size) and machine.get(loader, "_is_plain") == Known(True)
    is_measured = getattr(data, "length", None) is not None or sequences.series_of(machine, data) is not None
    if is_tied and is_measured and not machine.inputs.has(f"len({name})"):
        spare = choose(truth(machine.get(loader, "drop_last")), Known(0), apply("-", size, ONE))
        loader.length = apply("//", apply("+", sequences.length(machine, data), spare), size)
        return loader.length
    count = sequences.placeholder_length(machine, loader, name, sequences.BATCHES)
    if is_tied and isinstance(data, Box) and not is_measured and not machine.inputs.has(f"len({data.name})"):
        data.length = apply("*", count, size)
    return count


def _processes(call: Call) -> Value:
    command = call.machine.inputs.command
    return call.machine.setting("world_size", Known(command.processes), "given" if command.processes > 1 else "default")


def _sized(machine: Machine, length: Value) -> Unknown:
    made = machine.unknown()
    made.length = length if whole_of(length) is not None else None
    return made


def _tensor(place: int, call: Call) -> Value:
    """One of a stated size. `place` is that of the size among the arguments."""
    size = call.keywords.get("size") or (call.args[place] if -len(call.args) <= place < len(call.args) else NONE)
    return _sized(call.machine, size.slots.get(0, NONE) if isinstance(size, Items) else size)


def _scalar(call: Call) -> Value:
    value = call.get(0)
    return value if is_numeric(value) and whole_of(value) is None else call.machine.unknown()


def _measured(machine: Machine, value: Value) -> Value:
    series = sequences.series_of(machine, value) if isinstance(value, Items | Series) else None
    return (series.count if series else value.length if isinstance(value, Box) else None) or NONE


def _split(call: Call) -> Value:
    sizes = sequences.listed(call.machine, call.get(1, "lengths"))
    return call.machine.items([_sized(call.machine, size) for size in sizes]) if sizes else call.machine.unknown()


def _wrapper(call: Call) -> Value:
    made = call.machine.unknown()
    made.slots["module"] = call.get(0, "module")
    return made


def shape(machine: Machine, owner: Value, name: str) -> Value | None:
    """`x.shape[0]` and `x.size(0)` are `len(x)`."""
    if not isinstance(owner, Unknown) or (length := owner.length) is None or name not in ("shape", "size"):
        return None
    sides = machine.items([length, *(machine.unknown(f"{owner.name}.shape[{side}]") for side in (1, 2, 3))], "tuple")
    return (
        sides
        if name == "shape"
        else Native(name, lambda call: length if call.get(0, "dim") == ZERO else machine.unknown())
    )


NATIVES: Natives = {
    **{f"torch.{name}": partial(_tensor, 0) for name in ("randn", "rand", "zeros", "ones", "empty", "randperm")},
    **dict.fromkeys(["torch.nn.DataParallel", "torch.nn.parallel.DistributedDataParallel"], _wrapper),
    **dict.fromkeys(["torch.utils.data.random_split", "torch.utils.data.dataset.random_split"], _split),
    "torch.randint": partial(_tensor, -1),
    "torch.tensor": _scalar,
    "torch.utils.data.TensorDataset": lambda call: _sized(call.machine, _measured(call.machine, call.get(0))),
    "torch.utils.data.Subset": lambda call: _sized(call.machine, _measured(call.machine, call.get(1, "indices"))),
    "reader.batches": _batches,
    "reader.processes": _processes,
}
