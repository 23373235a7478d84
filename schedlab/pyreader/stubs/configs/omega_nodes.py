"""OmegaConf's containers as the reader holds them. A script may put any value into one, known or not."""

import ast
import re
from collections.abc import Callable

from schedlab.core.errors import quoted
from schedlab.pyreader.interpreter import sequences
from schedlab.pyreader.interpreter.fields import fields_of
from schedlab.pyreader.interpreter.machine import Machine
from schedlab.pyreader.stubs.configs.omega_interpolation import Interpolation, Missing, Node
from schedlab.pyreader.values import (
    ABSENT,
    Class,
    Context,
    Dict,
    Instance,
    Items,
    Key,
    Known,
    Lazy,
    Slot,
    Value,
    text_of,
)

_DEEPEST = 50
_SCALAR_TYPE = re.compile(r"(?:(?:typing\.)?Optional\[)?(int|float|bool|str)(?:\]| \| None)?")


class Config(Dict, Node):
    """A `DictConfig`."""

    type_names = ("DictConfig", "Container", "Mapping", "MutableMapping", "Iterable")
    own_methods = ("merge_with", "merge_with_dotlist", "copy", "items_ex", "_set_flag", "_get_parent", "_set_parent")
    record: Class | None = None
    """Of a structured config: its dataclass."""

    def __init__(self, machine: Machine, parent: Node | None = None) -> None:
        super().__init__(machine.context)
        self.machine = machine
        self.parent = parent
        self.types: dict[Key, str] = {}
        """Of a structured config: the names of the types that its values are converted to."""

    def stored(self, key: Key, value: Value) -> Value:
        return value if isinstance(key, Slot) else as_node(self.machine, _typed(self, key, value), self)

    def blank(self, birth: Context) -> "Config":
        made = Config(self.machine, self.parent)
        made.types = dict(self.types)
        made.record = self.record
        made.caveats = self.caveats
        return made


class ConfigList(Items, Node):
    """A `ListConfig`."""

    type_names = ("ListConfig", "Container", "Sequence", "MutableSequence", "Iterable")

    def __init__(self, machine: Machine, parent: Node | None = None) -> None:
        super().__init__(machine.context, "list", [])
        self.machine = machine
        self.parent = parent

    def stored(self, key: Key, value: Value) -> Value:
        return value if isinstance(key, Slot) else as_node(self.machine, value, self)

    def blank(self, birth: Context) -> "ConfigList":
        return ConfigList(self.machine, self.parent)


def raw(machine: Machine, box: Dict | Items | Instance, key: Key) -> Value:
    """What a slot holds, with an interpolation left as it is."""
    value = box.slots[key]
    return value if isinstance(value, Lazy) else machine.get(box, key)


def as_node(machine: Machine, value: Value, parent: Node | None) -> Value:
    """A value as a config holds it. Containers are copied, and `${…}` and `???` get their meanings."""
    machine.spend()
    if isinstance(value, Known) and (text := text_of(value)) is not None:
        return Missing(value) if text == "???" else Interpolation(text, value.provenance) if "${" in text else value
    record = value.cls if isinstance(value, Instance) else value
    if isinstance(record, Class) and record.is_record:
        return _structured(machine, record, value, parent)
    source = sequences.mapping_of(value) or value
    if not isinstance(source, Dict | Items | Instance) or source.watched or getattr(source, "kind", "") == "array":
        return value
    if isinstance(source, Instance) and source is not sequences.mapping_of(value):
        return value
    made = ConfigList(machine, parent) if isinstance(source, Items) else Config(machine, parent)
    made.caveats = source.caveats
    if isinstance(made, Config) and isinstance(source, Config):
        made.types = dict(source.types)
        made.record = source.record
    for key in list(source.slots):
        made.slots[key] = made.stored(key, raw(machine, source, key))
    return made


def _structured(machine: Machine, record: Class, source: Value, parent: Node | None) -> Config:
    made = Config(machine, parent)
    made.record = record
    for name, line in fields_of(record).items():
        if found := _SCALAR_TYPE.fullmatch(ast.unparse(line.annotation)):
            made.types[name] = found[1]
        value = machine.get(source, name) if isinstance(source, Instance) else machine.field_default(record, name)
        made.slots[name] = made.stored(name, Known("???") if value is ABSENT else value)
    return made


def _typed(config: Config, key: Key, value: Value) -> Value:
    """The value as the real node of its field's type takes it."""
    kind = config.types.get(key)
    if kind is None or not isinstance(value, Known) or type(value.value).__name__ in (kind, "NoneType"):
        return value
    if (text := text_of(value)) is not None and (text == "???" or "${" in text):
        return value
    import omegaconf

    nodes: dict[str, Callable[[object], object]] = {
        "int": omegaconf.IntegerNode,
        "float": omegaconf.FloatNode,
        "bool": omegaconf.BooleanNode,
        "str": omegaconf.StringNode,
    }
    try:
        return Known(omegaconf.OmegaConf.create([nodes[kind](value.value)])[0], value.provenance)
    except (omegaconf.ValidationError, OverflowError):
        return config.machine.unknown(why=f"OmegaConf refuses {quoted(value.value)} for {key}, whose type is {kind}.")


def as_container(machine: Machine, value: Value, resolves: bool, depth: int = 0) -> Value:
    """`OmegaConf.to_container`: plain dicts and lists."""
    if isinstance(value, Interpolation | Missing):
        return value.written
    if not isinstance(value, Config | ConfigList):
        return value
    if depth > _DEEPEST:
        return machine.unknown(why="This config holds itself.")
    machine.spend(len(value.slots))
    made = Dict(machine.context) if isinstance(value, Config) else machine.items([])
    for key, own in list(value.slots.items()):
        item = machine.get(value, key) if resolves and not isinstance(own, Missing) else raw(machine, value, key)
        made.slots[key] = as_container(machine, item, resolves, depth + 1)
    return made


def as_object(machine: Machine, value: Value, depth: int = 0) -> Value:
    """`OmegaConf.to_object`: as a container, but each structured config is an object of its dataclass again."""
    if not isinstance(value, Config | ConfigList) or Slot.REST in value.slots or depth > _DEEPEST:
        return as_container(machine, value, True, depth)
    machine.spend(len(value.slots))
    entries = {key: as_object(machine, machine.get(value, key), depth + 1) for key in list(value.slots)}
    if isinstance(value, ConfigList):
        return machine.items(list(entries.values()))
    if value.record is None:
        made = Dict(machine.context)
        made.slots = entries
        return made
    return machine.call(value.record, **{str(key): each for key, each in entries.items() if each is not ABSENT})
