"""The command line, read by a real `argparse` parser that is built from the script's declarations.

argparse only moves values about. It gets each default in a wrapper, and each word comes back through the script's own
`type`, so the result tells which argument gave what.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NoReturn

from schedlab.core.errors import InputError, quoted
from schedlab.pyreader.interpreter import containers, objects, sequences
from schedlab.pyreader.interpreter.machine import Call, Machine, title_of
from schedlab.pyreader.stubs.command_lines.argparse_model import Declared, Parser, SubParsers
from schedlab.pyreader.stubs.command_lines.arguments import (
    Argument,
    as_setting,
    bad_line,
    converted,
    likeliest_command,
    no_such_flag,
    trains,
    words_for,
)
from schedlab.pyreader.terms import present
from schedlab.pyreader.values import (
    ABSENT,
    FALSE,
    NONE,
    TRUE,
    Box,
    Class,
    Instance,
    Known,
    Slot,
    Value,
    alternatives,
    text_of,
    whole_of,
)

_CONSTANTS = {
    f"argparse.{name}": getattr(argparse, name) for name in ("OPTIONAL", "ZERO_OR_MORE", "ONE_OR_MORE", "REMAINDER")
}
_SWITCHES = {"store_true": TRUE, "store_false": FALSE}
_TAKE_WORDS = ("store", "append", "extend")
_KNOWN_ACTIONS = (*_TAKE_WORDS, *_SWITCHES, "store_const", "append_const", "count", "argparse.BooleanOptionalAction")


@dataclass(eq=False)
class _Default:
    argument: Argument


class _DefaultList(list[Any]):
    """The default of an action that adds to a copy of it."""

    argument: Argument
    size: int
    """How many items it had to begin with."""


class _DefaultCount(int):
    argument: Argument


@dataclass(eq=False)
class _Given:
    argument: Argument
    value: Value


class RealParser(argparse.ArgumentParser):
    """It prints nothing, and does not end the program."""

    def error(self, message: str) -> NoReturn:
        raise bad_line(f"The script's parser refuses it: {quoted(message, 200)}.")


class _Builder:
    def __init__(self, machine: Machine, namespace: Instance) -> None:
        self.machine = machine
        self.namespace = namespace
        """What it holds already takes the place of the defaults."""
        self.arguments: dict[str, Argument] = {}
        """By their `dest`, for the actions whose result does not say which one gave it."""
        self.doubts: dict[Argument, str] = {}
        self.flags: list[str] = []
        self.hooks: list[Callable[[Instance], object]] = []
        """The calls of the script's own actions."""

    def options(self, parser: Parser) -> dict[str, Any]:
        return {
            "prefix_chars": text_of(parser.options.get("prefix_chars")) or "-",
            # A flag that unseen code adds could be taken for the start of one that is known.
            "allow_abbrev": parser.is_whole and parser.options.get("allow_abbrev") != FALSE,
            "conflict_handler": "resolve",
            "add_help": False,
            "prog": "",
        }

    def fill(self, real: argparse.ArgumentParser, parser: Parser) -> None:
        groups: dict[Box, Any] = {}
        for key, slot in parser.slots.items():
            self.machine.spend(3)
            if isinstance(slot, SubParsers):
                self._add_commands(real, slot)
            elif isinstance(key, tuple) and key[0] == "argument":
                declared = next((each for each in alternatives(slot) if isinstance(each, Declared)), None)
                if declared is None:  # A loop that is not gone through has declared it.
                    parser.is_whole = False
                    continue
                if (group := declared.exclusive_in) is not None and group not in groups:
                    groups[group] = real.add_mutually_exclusive_group()
                default = present(self.machine.each(slot, self._default))
                self._add(groups[group] if group else real, declared, default)
        declared_names = {each.dest for each in parser.declared()}
        for key in parser.slots:
            if isinstance(key, tuple) and key[0] == "default" and key[1] not in declared_names:
                place, span = parser.default_places.get(key[1], (self.machine.place, None))
                argument = Argument(key[1], (), present(self.machine.get(parser, key)), place, span)
                real.set_defaults(**{key[1]: _Default(argument)})
        real.set_defaults(**{f" {parser.serial}": parser})  # So the result tells which parsers had a part in it.

    def _add_commands(self, real: argparse.ArgumentParser, commands: SubParsers) -> None:
        dest = text_of(commands.keywords.get("dest"))
        action = real.add_subparsers(dest=dest or argparse.SUPPRESS, prog="")
        if dest:
            self.arguments[dest] = Argument(dest, (), NONE, commands.place)
            action.default = _Default(self.arguments[dest])
        for (name, *aliases), parser in commands.parsers():
            self.fill(action.add_parser(name, aliases=aliases, **self.options(parser)), parser)

    def _default(self, declared: Value) -> Value:
        assert isinstance(declared, Declared)
        if (preset := objects.lookup(self.machine, self.namespace, declared.dest)) is not ABSENT:
            return preset
        own = present(self.machine.get(declared, "default"))
        nargs = _nargs(declared)
        if declared.keywords.get("required") == TRUE or (not declared.flags and nargs not in ("?", "*", "...")):
            return ABSENT if own is ABSENT or own == NONE else own
        if not declared.flags and nargs in ("*", "...") and (own is ABSENT or own == NONE):
            return self.machine.items([])
        action = _action(declared)
        return own if own is not ABSENT else Known(action == "store_false") if action in _SWITCHES else NONE

    def _add(self, real: Any, declared: Declared, default: Value) -> None:
        action = _action(declared)
        if action in ("help", "version"):
            return
        is_switch = action not in _TAKE_WORDS and action in _KNOWN_ACTIONS
        convert = declared.keywords.get("type", NONE)
        if (text := text_of(default)) is not None and convert != NONE and not is_switch:
            default = self.machine.call(convert, default) if text else default
        argument = Argument(declared.dest, declared.flags, default, declared.place, declared.span, is_switch)
        self.arguments.setdefault(declared.dest, argument)
        self.flags += declared.flags
        if declared.doubt:
            self.doubts[argument] = declared.doubt
        keywords = self._keywords(declared, argument, action)
        try:
            if declared.flags:
                real.add_argument(*declared.flags, dest=declared.dest, **keywords)
            else:
                real.add_argument(declared.dest, **keywords).required = False
        except (TypeError, ValueError, argparse.ArgumentError) as error:
            self.machine.unfollowed(
                f"argparse refuses the argument {quoted(declared.dest)}: {quoted(str(error), 200)}."
            )

    def _keywords(self, declared: Declared, argument: Argument, action: str) -> dict[str, Any]:
        """Those of the real `add_argument`."""
        keywords: dict[str, Any] = {"action": action, "default": self._wrapped_default(argument, action)}
        const = _SWITCHES.get(action, declared.keywords.get("const", NONE))
        if action == "argparse.BooleanOptionalAction":
            return keywords | {"action": argparse.BooleanOptionalAction}
        if action == "count":
            return keywords
        if argument.is_switch:
            return keywords | {
                "action": "store_const" if action in _SWITCHES else action,
                "const": _Given(argument, const),
            }
        keywords |= {"nargs": _nargs(declared), "type": partial(self._word, declared, argument)}
        if keywords["nargs"] == "?":
            keywords["const"] = text_of(const) or _Given(argument, const)
        if action not in _TAKE_WORDS:
            keywords["action"] = self._own_action(declared, argument)
        return keywords

    def _wrapped_default(self, argument: Argument, action: str) -> object:
        default = argument.default
        if title_of(default) == "argparse.SUPPRESS":
            return argparse.SUPPRESS
        wrapped: _DefaultList | _DefaultCount
        if action == "count":
            wrapped = _DefaultCount(whole_of(default) or 0)
        elif action in ("append", "append_const", "extend"):
            items = [] if default in (NONE, ABSENT) else sequences.listed(self.machine, default)
            wrapped = _DefaultList([self.machine.unknown(why="Its default is no list.")] if items is None else items)
            wrapped.size = len(wrapped)
        else:
            return _Default(argument)
        wrapped.argument = argument
        return wrapped

    def _word(self, declared: Declared, argument: Argument, text: str) -> _Given:
        machine = self.machine
        value = converted(machine, declared.keywords.get("type", NONE), text, argument.name)
        choices = declared.keywords.get("choices", NONE)
        if choices != NONE and containers.contains(machine, choices, value) == FALSE:
            names = [str(each.value) for each in sequences.listed(machine, choices) or () if isinstance(each, Known)]
            raise bad_line(
                f"{quoted(text)} is none of the choices for {argument.name}.",
                f"Choose from {quoted(', '.join(names), 200)}.",
            )
        return _Given(argument, value)

    def _own_action(self, declared: Declared, argument: Argument) -> type[argparse.Action]:
        """An `Action` of the script's is read once the others are done. One that cannot be seen gives an unknown."""
        machine = self.machine
        hooks = self.hooks
        kind = declared.keywords["action"]

        def run(values: object, flag: str | None, namespace: Instance) -> None:
            if not isinstance(kind, Class):
                machine.put(
                    namespace, argument.name, machine.unknown(why=f"The action of {argument.name} is not here.")
                )
                return
            action = Instance(machine.context, kind)
            action.slots |= declared.keywords | declared.slots
            machine.call(action, machine.unknown(), namespace, _value(machine, values), Known(flag))
            if "__init__" in kind.slots or len(hooks) > 1:
                machine.unfollowed(f"schedlab follows the action {quoted(kind.name)} only in part.")

        class Own(argparse.Action):
            def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
                hooks.append(partial(run, values, option_string))

        return Own


def _action(declared: Declared) -> str:
    action = declared.keywords.get("action", NONE)
    return "store" if action == NONE else text_of(action) or title_of(action) or "?"


def _nargs(declared: Declared) -> str | int | None:
    nargs = declared.keywords.get("nargs", NONE)
    return whole_of(nargs) if whole_of(nargs) is not None else text_of(nargs) or _CONSTANTS.get(title_of(nargs))


def _value(machine: Machine, held: object) -> Value:
    match held:
        case _Given():
            return held.value
        case _Default():
            return held.argument.default
        case Value():
            return held
        case list():
            return machine.items([_value(machine, each) for each in held])
    return Known(held if isinstance(held, int | str) else None)


def _with_command(machine: Machine, parser: Parser, words: list[str]) -> list[list[str]]:
    """The lines to try. One that lacks a subcommand which it needs gets the likeliest, before or after its flags."""
    commands = parser.slots.get("commands")
    if not isinstance(commands, SubParsers) or not commands.parsers():
        return [words]
    names = [name for own, _ in commands.parsers() for name in own]
    dest = text_of(commands.keywords.get("dest"))
    is_needed = commands.keywords.get("required") == TRUE or not dest or any(map(trains, names))
    if set(names) & set(words) or not is_needed:
        return [words]
    command = likeliest_command(machine, names, f"args.{dest}" if dest else "command")
    return [[command, *words], [*words, command]]


def _run(real: RealParser, lines: list[list[str]], is_intermixed: bool) -> tuple[dict[str, object], list[str]]:
    parse = real.parse_known_intermixed_args if is_intermixed else real.parse_known_args
    results = []
    for number, line in enumerate(lines, 1):
        try:
            namespace, left = parse(line)
            results.append((vars(namespace), left))
        except (InputError, TypeError) as error:
            if number == len(lines) and not results:
                raise error if isinstance(error, InputError) else bad_line(f"argparse refuses it: {error}.") from None
    return min(results, key=lambda result: len(result[1]))


def parse(call: Call, parser: Parser, method: str) -> Value:
    machine = call.machine
    words = words_for(machine, call.get(0, "args"))
    namespace = call.get(1, "namespace")
    if not isinstance(namespace, Instance):
        namespace = Instance(machine.context)
    builder = _Builder(machine, namespace)
    real = RealParser(**builder.options(parser))
    builder.fill(real, parser)
    held, left = _run(real, _with_command(machine, parser, words), "intermixed" in method)
    used = [each for each in held.values() if isinstance(each, Parser)]
    is_whole = all(each.is_whole and Slot.REST not in each.slots for each in used)
    if left and is_whole and "known" not in method:
        raise no_such_flag(left[0], builder.flags)
    machine.inputs.used |= set(words) - set(left)
    _fill_namespace(builder, {name: each for name, each in held.items() if not isinstance(each, Parser)})
    for hook in builder.hooks:
        hook(namespace)
    for each in used:
        if Slot.REST in each.slots:
            objects.forget(machine, namespace, each.slots[Slot.REST])
        for message in each.doubts:
            machine.doubt(namespace, message)
    if "known" not in method:
        return namespace
    return machine.items([namespace, machine.items([*map(Known, left)])], "tuple")


def _fill_namespace(builder: _Builder, held: dict[str, object]) -> None:
    machine = builder.machine
    namespace = builder.namespace
    for name, own in held.items():
        is_default = isinstance(own, _Default | _DefaultCount) or (
            isinstance(own, _DefaultList) and len(own) == own.size
        )
        if is_default and objects.lookup(machine, namespace, name) is not ABSENT:
            continue
        parts = own if isinstance(own, list) and not is_default else [own]
        argument = next((part.argument for part in reversed(parts) if hasattr(part, "argument")), None)
        argument = argument or builder.arguments[name]
        value = as_setting(machine, argument, None if is_default else _value(machine, own))
        machine.put(namespace, name, value)
    for argument, message in builder.doubts.items():
        value = machine.get(namespace, argument.name)
        # A keyword that is not modelled may let this argument set others too, as a config file does.
        if value is not ABSENT:
            machine.put(namespace, argument.name, machine.doubt(value, message))
        if value is not ABSENT and value != NONE:
            machine.doubt(namespace, message)
