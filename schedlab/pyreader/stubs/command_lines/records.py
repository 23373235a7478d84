"""The libraries that make a flag of each field of a dataclass, or each parameter of a function: tyro and its like."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from schedlab.core.errors import quoted
from schedlab.pyreader.inputs import typed
from schedlab.pyreader.interpreter import calls, objects
from schedlab.pyreader.interpreter.fields import fields_of
from schedlab.pyreader.interpreter.machine import Call, Machine
from schedlab.pyreader.packages import Native, ignoring
from schedlab.pyreader.stubs.builtins import Natives
from schedlab.pyreader.stubs.command_lines.argparse_parsed import RealParser
from schedlab.pyreader.stubs.command_lines.arguments import (
    Argument,
    as_setting,
    bad_line,
    flags_for,
    likeliest_command,
    no_such_flag,
    parameters_of,
    words_for,
)
from schedlab.pyreader.stubs.system import copied
from schedlab.pyreader.values import (
    NONE,
    Class,
    Dict,
    Function,
    Instance,
    Items,
    Known,
    Value,
    keys_of,
    provenance_of,
    text_of,
)
from schedlab.sources.settings import Setting
from schedlab.sources.spans import Place

TRUTHS = {
    **dict.fromkeys(["true", "t", "yes", "y", "on", "1"], True),
    **dict.fromkeys(["false", "f", "no", "n", "off", "0"], False),
}
_DEEPEST = 4


def as_truth(text: str, name: str) -> Known:
    if text.lower() not in TRUTHS:
        raise bad_line(f"{quoted(text)} is neither true nor false, which {name} must be.")
    return Known(TRUTHS[text.lower()])


def _is_truth(argument: Argument) -> bool:
    return isinstance(argument.default, Known) and isinstance(argument.default.value, bool)


def _value(machine: Machine, argument: Argument, words: list[str]) -> Value:
    """The words of a flag, as a value of the type of its default."""
    if _is_truth(argument):
        return as_truth(words[0] if words else "true", argument.name)
    if text_of(argument.default) is not None and len(words) == 1:
        return Known(words[0])
    values = [machine.from_data(typed(word)) for word in words]
    if len(values) == 1 and (isinstance(values[0], Items) or not isinstance(argument.default, Items)):
        return values[0]
    return machine.items(values) if values else Known(True)


def given_flags(machine: Machine, arguments: list[Argument], words: list[str]) -> tuple[dict[str, Value], list[str]]:
    """The values that the words give, by the arguments' names; and the words that are left."""
    real = RealParser(add_help=False, allow_abbrev=False, conflict_handler="resolve", prog="")
    for each in filter(_is_truth, arguments):
        head, dot, last = each.name.rpartition(".")
        negations = {flag for prefix in ("no_", "no") for flag in flags_for(f"{head}{dot}{prefix}{last}")}
        real.add_argument(*sorted(negations), dest=each.name, action="store_const", const=["false"])
    for each in arguments:
        real.add_argument(*each.flags, dest=each.name, nargs="*")
    found, left = real.parse_known_args(words)
    machine.inputs.used |= set(words) - set(left)
    given = {each.name: own for each in arguments if (own := getattr(found, each.name)) is not None}
    return {each.name: _value(machine, each, given[each.name]) for each in arguments if each.name in given}, left


def record_arguments(machine: Machine, record: Class) -> list[Argument]:
    arguments = []
    for name, line in fields_of(record).items():
        default = machine.field_default(record, name)
        own = next((p for p in provenance_of(default) if isinstance(p, Setting) and p.name.endswith(f".{name}")), None)
        place = own.place if own else Place(record.frame.file, line.lineno)
        arguments.append(Argument(name, flags_for(name), default, place, own.span if own else None))
    return arguments


def _nested(machine: Machine, outer: Argument, depth: int = 0) -> Iterator[Argument]:
    """The fields of a field that is a dataclass itself, as `optim.lr`."""
    made = outer.default
    if isinstance(made, Instance) and made.cls and made.cls.is_record and depth < _DEEPEST:
        for each in record_arguments(machine, made.cls):
            name = f"{outer.name}.{each.name}"
            inner = replace(each, name=name, flags=flags_for(name), default=machine.get(made, each.name))
            yield inner
            yield from _nested(machine, inner, depth + 1)


@dataclass(frozen=True)
class _Presets(Value):
    """What tyro's `subcommand_type_from_defaults` gives: objects of a dataclass, each under its subcommand."""

    defaults: Value


def _from_preset(call: Call, presets: _Presets) -> Value:
    machine = call.machine
    if not isinstance(presets.defaults, Dict) or not (names := [*map(str, keys_of(presets.defaults))]):
        return machine.unknown()
    words = words_for(machine, call.keywords.get("args", NONE))
    if not words or words[0] not in names:
        words = [likeliest_command(machine, names), *words]
    machine.inputs.used.add(words[0])
    preset = machine.get(presets.defaults, words[0])
    if not isinstance(preset, Instance) or preset.cls is None:
        return machine.unknown()
    rest = machine.items([*map(Known, words[1:])])
    return _from_command_line(replace(call, args=[preset.cls], keywords={"default": preset, "args": rest}))


def _wrap(call: Call) -> Value:
    """`@draccus.wrap()`. The function's first argument is parsed as the dataclass that it is annotated with."""
    machine = call.machine
    file = {"config_path": path} if (path := call.get(0, "config_path")) != NONE else {}

    def run(function: Value, inner: Call) -> Value:
        if not isinstance(function, Function) or inner.args or not function.node.args.args:
            return machine.dispatch(replace(inner, function=function))
        annotation = function.node.args.args[0].annotation
        record = machine.evaluate(annotation, function.frame) if annotation else NONE
        return machine.call(function, _from_command_line(Call(machine, call.function, [record], file)))

    return Native("wrap", lambda outer: Native("wrapped", partial(run, outer.get(0))))


def _from_command_line(call: Call) -> Value:
    """`tyro.cli(Args)`, and its like."""
    machine = call.machine
    target = call.get(0, "config_class")
    if isinstance(target, _Presets):
        return _from_preset(call, target)
    if not isinstance(target, Function | Class):
        return machine.unknown()
    arguments = parameters_of(target) if isinstance(target, Function) else record_arguments(machine, target)
    if isinstance(start := call.keywords.get("default"), Instance):
        arguments = [replace(each, default=machine.get(start, each.name), span=None) for each in arguments]
    arguments = [replace(each, is_switch=_is_truth(each)) for each in arguments]
    nested = [inner for each in arguments for inner in _nested(machine, each)]
    given, left = given_flags(machine, [*arguments, *nested], words_for(machine, call.keywords.get("args", NONE)))
    for word in left[:1]:
        raise no_such_flag(word, (each.flags[0] for each in (*arguments, *nested)))
    values = {each.name: as_setting(machine, each, given.get(each.name)) for each in arguments}
    for each in (inner for inner in nested if inner.name in given):
        top, *between, last = each.name.split(".")
        owner = values[top] = copied(machine, values[top], {})
        for name in between:
            owner = objects.attribute(machine, owner, name)
        objects.set_attribute(machine, owner, last, as_setting(machine, each, given[each.name]))
    for name in sorted(call.keywords.keys() & {"config_path", "config"}):
        machine.unfollowed(f"schedlab does not follow the parser's argument {quoted(name)}.")
    return machine.call(target, **values)


def record_from_flags(
    machine: Machine, record: Class, inherited: Sequence[str], stated: Value, words: Value, prefix: str
) -> Value:
    """As `ScriptReader.record_from_flags`. Other records read the same line, so no flag is an error."""
    known = {
        name: Argument(name, flags_for(name), machine.field_default(record, name), machine.place) for name in inherited
    }
    known |= {each.name: each for each in record_arguments(machine, record)}
    unpacked = Call(machine, record, [])
    calls.unpack_keywords(unpacked, stated)
    if unpacked.further is not None:
        return machine.dispatch(unpacked)
    arguments = [replace(each, default=unpacked.keywords.get(name, each.default)) for name, each in known.items()]
    given, left = given_flags(machine, arguments, words_for(machine, words))
    # What is left may be a field that is not modelled. Only one that may be short for a known field is in doubt.
    flags = [flag for each in arguments for flag in each.flags]
    short = {
        word for word in left if word.startswith("--") and any(f.startswith(word.partition("=")[0]) for f in flags)
    }
    machine.inputs.used |= set(left) - short
    return machine.call(
        record, **{each.name: as_setting(machine, each, given.get(each.name), prefix) for each in arguments}
    )


def flag(machine: Machine, name: str) -> Value:
    argument = Argument(name, flags_for(name), NONE, machine.place)
    return as_setting(machine, argument, given_flags(machine, [argument], words_for(machine))[0].get(name))


NATIVES: Natives = dict.fromkeys(
    [
        "tyro.cli",
        "jsonargparse.CLI",
        "jsonargparse.auto_cli",
        "simple_parsing.parse",
        "pyrallis.parse",
        "draccus.parse",
    ],
    ignoring(_from_command_line, "description prog use_underscores as_positional"),
) | {
    **dict.fromkeys(["draccus.wrap", "pyrallis.wrap"], _wrap),
    "tyro.extras.subcommand_type_from_defaults": ignoring(
        lambda call: _Presets(call.get(0, "defaults")), "descriptions"
    ),
}
