"""The libraries that fill a dataclass from a mapping or a file: simple_parsing's `Serializable`, and dacite."""

import ast

from schedlab.pyreader.interpreter import sequences
from schedlab.pyreader.interpreter.fields import fields_of
from schedlab.pyreader.interpreter.machine import Call, Machine
from schedlab.pyreader.stubs.builtins import Natives
from schedlab.pyreader.stubs.configs.files import load
from schedlab.pyreader.syntax import last_name
from schedlab.pyreader.values import NONE, Class, Known, Slot, Unknown, Value, keys_of

STUB = """
from reader import record_from_data, record_from_file

class Serializable:
    @classmethod
    def from_dict(cls, obj, drop_extra_fields=None):
        return record_from_data(cls, obj)

    @classmethod
    def load(cls, path, drop_extra_fields=None):
        return record_from_file(cls, path)

    load_yaml = load_json = load

FrozenSerializable = YamlSerializable = JsonSerializable = Serializable
"""
_DEEPEST = 12


def annotated_type(machine: Machine, record: Class, name: str) -> Value:
    """The one class that a field's annotation names, but for None. `NONE` if it names several, or a container."""
    owner = next(own for own in record.order if fields_of(record)[name] in own.node.body)
    node = fields_of(record)[name].annotation
    if isinstance(node, ast.Subscript) and last_name(node.value) == "Optional":
        node = node.slice
    elif isinstance(node, ast.BinOp) and isinstance(node.right, ast.Constant):
        node = node.left
    return machine.peek(node, owner.frame) if isinstance(node, ast.Name | ast.Attribute) else NONE


def from_data(machine: Machine, record: Value, data: Value, depth: int = 0) -> Value:
    """An object of the dataclass. A field that is one itself is filled likewise, and `float` reads a text."""
    entries = sequences.mapping_of(data)
    if not isinstance(record, Class) or entries is None or Slot.REST in entries.slots or depth > _DEEPEST:
        return data if isinstance(data, Unknown | Known) else machine.unknown(holds=[data])
    values = {}
    for name in (str(key) for key in keys_of(entries) if key in fields_of(record)):
        value = machine.get(entries, name)
        kind = annotated_type(machine, record, name)
        if isinstance(kind, Class) and kind.is_record:
            value = from_data(machine, kind, value, depth + 1)
        elif kind in (machine.from_outside("float"), machine.from_outside("int")) and value != NONE:
            value = machine.call(kind, value)
        values[name] = value
    return machine.call(record, **values)


def _from_file(call: Call) -> Value:
    data = load(Call(call.machine, call.function, [call.get(1)]), (".yaml", ".yml", ".json"))
    return from_data(call.machine, call.get(0), data)


NATIVES: Natives = {
    "reader.record_from_data": lambda call: from_data(call.machine, call.get(0), call.get(1)),
    "reader.record_from_file": _from_file,
    "dacite.from_dict": lambda call: from_data(call.machine, call.get(0, "data_class"), call.get(1, "data")),
}
