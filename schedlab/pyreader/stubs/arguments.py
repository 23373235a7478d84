"""Command lines: argparse, absl's flags, and the libraries that make one from a dataclass or a function."""

import math
import re
from dataclasses import dataclass, replace

from schedlab.core.errors import InputError, quoted, suggestion
from schedlab.core.hints import Hint, Option
from schedlab.pyreader.inputs import as_name, typed
from schedlab.pyreader.interpreter import calls, objects, sequences
from schedlab.pyreader.interpreter.machine import Call, Machine, title_of
from schedlab.pyreader.packages import Native
from schedlab.pyreader.stubs.builtins import Natives
from schedlab.pyreader.values import (
    ABSENT,
    FALSE,
    NONE,
    TRUE,
    Box,
    Class,
    Function,
    Instance,
    Items,
    Known,
    Slot,
    Unknown,
    Value,
    provenance_of,
    text_of,
    whole_of,
)
from schedlab.sources.settings import Setting
from schedlab.sources.spans import Place, Span

_LENGTHS = (
    (re.compile(r"^((total|num|n|max|train)_?)?epochs$"), 100),
    (re.compile(r"^(total|num|n|max|train)_?(train_)?(steps|iters|iterations)$"), 10_000),
)
"""The placeholder for the run's length, where the command line must give that."""
_FLAG = re.compile(r"--?[A-Za-z]")
_FLAG_FILE = re.compile(r"--?flagfile\b|@")


@dataclass(frozen=True, eq=False)
class Argument(Value):
    name: str
    flags: tuple[str, ...]
    default: Value
    """`ABSENT` if it must be given."""
    place: Place
    span: Span | None = None
    convert: Value | None = None
    switch: Value | None = None
    """What a flag without a value stores."""
    many: bool = False


class Parser(Box):
    """Its slots are its arguments, by their first flag or their name."""

    is_whole = True
    """No code that cannot be seen has added arguments."""


def _keyword_span(call: Call, name: str, place: int = 99) -> Span | None:
    if call.node is None or call.frame is None:
        return None
    nodes = [keyword.value for keyword in call.node.keywords if keyword.arg == name] + call.node.args[place : place + 1]
    return Span.of(nodes[0], call.frame.file) if nodes else None


def _declared(call: Call) -> Argument:
    """From the call that argparse and click have in common."""
    words = [part for arg in call.args for part in (text_of(arg) or "").split("/") if part]
    flags = tuple(word for word in words if word.startswith("-"))
    named = [word for word in words if word not in flags] + [flag for flag in flags if flag.startswith("--")]
    name = text_of(call.keywords.get("dest")) or as_name([*named, *flags, "argument"][0])
    action = call.keywords.get("action", NONE)
    count = call.keywords.get("nargs", NONE)
    switch = {"store_true": TRUE, "store_false": FALSE, "store_const": call.keywords.get("const")}.get(
        text_of(action) or ""
    )
    if call.keywords.get("is_flag") == TRUE or "BooleanOptional" in title_of(action):
        switch = TRUE
    is_required = call.keywords.get("required") == TRUE or (not flags and text_of(count) not in ("?", "*", "..."))
    unset = ABSENT if is_required else Known(switch == FALSE) if switch in (TRUE, FALSE) else NONE
    many = text_of(count) in ("+", "*", "...") or whole_of(count) is not None or isinstance(count, Unknown)
    default = call.keywords.get("default", call.machine.items([]) if many and not flags else unset)
    span = _keyword_span(call, "default")
    return Argument(name, flags, default, call.machine.place, span, call.keywords.get("type"), switch, many)


def _split(arguments: list[Argument], words: list[str], strict: bool) -> dict[str, list[str] | Value]:
    by_flag = {flag.replace("_", "-"): each for each in arguments for flag in each.flags}
    waiting = [each for each in arguments if not each.flags]
    found = dict[str, list[str] | Value]()
    while words:
        word = words.pop(0)
        if _FLAG_FILE.match(word):
            what = f"{quoted(word)} names a file of flags, which schedlab does not read."
            raise InputError("The command line", what, "Paste those flags in its place.")
        if not _FLAG.match(word):
            if waiting and waiting[0].many:
                found[waiting[0].name] = [word, *words]
                break
            if waiting:
                found[waiting.pop(0).name] = [word]
            continue
        flag, equals, inline = word.partition("=")
        flag = flag.replace("_", "-")
        longer = {each for known, each in by_flag.items() if known.startswith(flag)}
        argument = by_flag.get(flag) or (longer.pop() if len(longer) == 1 else None)
        negated = by_flag.get(re.sub("^--no-?", "--", flag))
        if argument is None and negated is not None and negated.switch is not None:
            found[negated.name] = FALSE
        elif argument is None and strict:
            known = [flag for each in arguments for flag in each.flags]
            raise InputError("The command line", f"The script has no flag {quoted(word)}.", suggestion(flag, known))
        elif argument is not None and argument.switch is not None and not equals:
            found[argument.name] = argument.switch
        elif argument is not None:
            own = [inline] if equals else []
            while words and not _FLAG.match(words[0]) and (argument.many or not own):
                own.append(words.pop(0))
            found[argument.name] = own or TRUE
    return found


def _left_over(arguments: list[Argument], words: list[str]) -> list[str]:
    """What `parse_known_args` leaves: the flags that the parser lacks, with their values."""
    known = {flag.replace("_", "-"): each for each in arguments for flag in each.flags}
    left = []
    room = 0.0
    waiting = sum(not each.flags for each in arguments)
    for word in words:
        if _FLAG.match(word):
            own = known.get(word.partition("=")[0].replace("_", "-"))
            takes = own is not None and own.switch is None and "=" not in word
            room = 0 if not own or not takes else math.inf if own.many else 1
            left += [] if own else [word]
        elif room:
            room -= 1
        elif waiting and not left:
            waiting -= 1
        else:
            left.append(word)
    return left


def _converted(machine: Machine, argument: Argument, text: str) -> Value:
    result = machine.call(argument.convert, Known(text)) if argument.convert else Known(text)
    if not isinstance(result, Unknown):
        return result
    if isinstance(argument.convert, Native) and argument.convert.name in ("int", "float"):
        what = f"{quoted(text)} is no {argument.convert.name}, which {argument.name} must be."
        raise InputError("The command line", what, "Write it as the script takes it.")
    return machine.from_data(typed(text))


def parsed(
    machine: Machine, arguments: list[Argument], strict: bool, words: list[str] | None = None, owner: str = "args."
) -> dict[str, Value]:
    machine.inputs.arguments_read |= words is None
    given = _split(
        arguments, list(machine.inputs.command.arguments) if words is None else words, strict and words is None
    )
    values: dict[str, Value] = {}
    for argument in arguments:
        if argument.name in values:
            continue
        value = argument.default
        own = given.get(argument.name)
        name = owner + argument.name
        if isinstance(own, list):
            items = [_converted(machine, argument, text) for text in own]
            value = machine.items(items) if argument.many else items[0]
        elif own is not None:
            value = own
        elif (text := text_of(value)) is not None and argument.convert:
            value = machine.call(argument.convert, Known(text))
        flag = max(argument.flags, key=len, default=None)
        like = Setting(name, "", argument.place, "default", flag, argument.span)
        like = like._replace(spelling="spaced" if argument.switch is None else "switch")
        length = next((count for words, count in _LENGTHS if words.search(argument.name)), None)
        if value is ABSENT and length is not None:
            values[argument.name] = machine.setting(name, Known(length), "placeholder", like)
            continue
        if value is ABSENT and not machine.inputs.has(name):
            machine.place, place = argument.place, machine.place
            values[argument.name] = machine.missing(name)
            machine.place = place
            continue
        inherited = [part for part in provenance_of(value) if isinstance(part, Setting) and part.span == argument.span]
        if isinstance(value, Known) and inherited and not any(part.kind == "given" for part in inherited):
            value = Known(value.value, value.provenance - frozenset(inherited))
        values[argument.name] = machine.setting(name, value, "default" if own is None else "given", like)
    return values


def _new_parser(call: Call) -> Value:
    parser = Parser(call.machine.context)
    for parent in sequences.listed(call.machine, call.keywords.get("parents", NONE)) or ():
        parser.slots |= parent.slots if isinstance(parent, Parser) else {Slot.REST: parent}
    return parser


def _unseen_parser(call: Call) -> Value:
    parser = Parser(call.machine.context)
    parser.is_whole = False
    return parser


def parser_method(call: Call, parser: Parser, name: str) -> Value:
    machine = call.machine
    arguments = [each for each in parser.slots.values() if isinstance(each, Argument)]
    if name in ("add_argument", "add", "add_option"):
        argument = _declared(call)
        machine.set(parser, (argument.name, argument.flags), argument)
    elif name == "set_defaults":
        for key, value in call.keywords.items():
            old = next((each for each in arguments if each.name == key), Argument(key, ("",), value, machine.place))
            machine.set(parser, (key, old.flags), replace(old, default=value, span=_keyword_span(call, key)))
        if call.further is not None:
            machine.set(parser, Slot.REST, call.further)
    elif name in ("parse_args", "parse_known_args"):
        listed = sequences.listed(machine, call.get(0, "args"))
        words = None if listed is None else [text_of(word) or "" for word in listed]
        if words == list(machine.inputs.command.arguments):
            words = None
        made = call.get(1, "namespace")
        made = made if isinstance(made, Instance) else Instance(machine.context)
        strict = name == "parse_args" and parser.is_whole and Slot.REST not in parser.slots
        for key, value in parsed(machine, arguments, strict, words).items():
            if key not in made.slots or any(isinstance(p, Setting) and p.kind == "given" for p in provenance_of(value)):
                machine.put(made, key, value)
        if Slot.REST in parser.slots:
            objects.forget(machine, made, parser.slots[Slot.REST])
        left = _left_over(arguments, list(machine.inputs.command.arguments) if words is None else words)
        return made if name == "parse_args" else machine.items([made, machine.items([*map(Known, left)])], "tuple")
    elif name.startswith("add_"):
        return parser
    return NONE


def guessed(machine: Machine, name: str, default: Value, place: Place, span: Span | None) -> Argument:
    """A field or a parameter as a flag, of the type of its default."""
    convert = Native("typed", lambda call: machine.from_data(typed(text_of(call.get(0)) or "")))
    switch = TRUE if isinstance(default, Known) and isinstance(default.value, bool) else None
    flag = "--" + name.replace("_", "-")
    is_text = text_of(default) is not None
    return Argument(
        name, (flag,), default, place, span, None if is_text else convert, switch, isinstance(default, Items)
    )


def parameters_of(machine: Machine, function: Function) -> list[Argument]:
    spec = function.node.args
    file = function.frame.file
    nodes = dict(zip((arg.arg for arg in reversed(spec.args)), reversed(spec.defaults), strict=False))
    found = []
    for arg in (*spec.args, *spec.kwonlyargs):
        span = Span.of(nodes[arg.arg], file) if arg.arg in nodes else None
        found.append(guessed(machine, arg.arg, function.defaults.get(arg.arg, ABSENT), Place(file, arg.lineno), span))
    return found


def record_arguments(machine: Machine, record: Class) -> list[Argument]:
    arguments = []
    for name, line in calls.fields_of(record).items():
        default = objects.inherited(machine, record.order, name)
        if isinstance(default, calls.Factory):
            default = machine.call(default.make)
        own = next((p for p in provenance_of(default) if isinstance(p, Setting) and p.name.endswith(f".{name}")), None)
        place = own.place if own else Place(record.frame.file, line.lineno)
        arguments.append(guessed(machine, name, default, place, own.span if own else None))
    return arguments


def _from_command_line(call: Call) -> Value:
    """`tyro.cli(Args)`, `fire.Fire(main)` and their like."""
    machine = call.machine
    target = call.get(0, "config_class")
    if isinstance(target, Function):
        return machine.call(target, **parsed(machine, parameters_of(machine, target), False))
    if not isinstance(target, Class):
        return machine.unknown()
    arguments = record_arguments(machine, target)
    nested = any(isinstance(each.default, Instance) for each in arguments)
    if nested and any("." in word.partition("=")[0] for word in machine.inputs.command.arguments if _FLAG.match(word)):
        hint = Hint("Give them by name, with ", Option("values"), ".")
        raise InputError("The command line", "schedlab does not follow the flags of nested settings.", hint)
    return machine.call(target, **parsed(machine, arguments, True))


@dataclass(frozen=True)
class Command(Value):
    """A function with the options that click's decorators have given it."""

    function: Value
    arguments: tuple[Argument, ...] = ()


def _click_option(call: Call) -> Value:
    argument = _declared(call)
    if argument.convert is None or isinstance(argument.convert, Unknown):
        argument = replace(argument, convert=guessed(call.machine, "", argument.default, argument.place, None).convert)

    def decorate(inner: Call) -> Value:
        function = inner.get(0)
        command = function if isinstance(function, Command) else Command(function)
        return Command(command.function, (argument, *command.arguments))

    return Native("click.option", decorate)


def _click_command(call: Call) -> Value:
    if not isinstance(command := call.get(0), Command | Function):
        return call.function
    own = command if isinstance(command, Command) else Command(command)
    return Native("command", lambda _: call.machine.call(own.function, **parsed(call.machine, [*own.arguments], True)))


def _define_flag(call: Call) -> Value:
    machine = call.machine
    name = text_of(call.get(0, "name")) or ""
    argument = guessed(machine, name, call.get(1, "default"), machine.place, _keyword_span(call, "default", 1))
    flags = machine.from_outside("absl.flags.FLAGS")
    objects.set_attribute(machine, flags, name, parsed(machine, [replace(argument, flags=(f"--{name}",))], False)[name])
    return NONE


NATIVES: Natives = {
    **dict.fromkeys(
        ["argparse.ArgumentParser", "configargparse.ArgumentParser", "configargparse.ArgParser"], _new_parser
    ),
    **dict.fromkeys(
        ["tyro.cli", "fire.Fire", "typer.run", "jsonargparse.CLI", "simple_parsing.parse"], _from_command_line
    ),
    **dict.fromkeys(["pyrallis.parse", "draccus.parse"], _from_command_line),
    **dict.fromkeys(["click.option", "click.argument"], _click_option),
    **{f"absl.flags.DEFINE_{kind}": _define_flag for kind in ("integer", "float", "string", "bool", "boolean", "enum")},
    "reader.unseen_parser": _unseen_parser,
    "typer.Option": lambda call: call.get(0, "default"),
    "click.command": _click_command,
    "absl.app.run": lambda call: call.machine.call(call.get(0), call.machine.items([])),
}
