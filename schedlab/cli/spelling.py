"""How the command line writes an operation's options in a message."""

import re
import shlex

from schedlab.core.hints import Command, DesignKey, Functions, Mention, in_python

FLAGS = {"values": "--set", "design": "--config", "arguments": "-- ARGS"}
"""The flags that are not named after their keyword."""
_COMMANDS = {"load": "import"}


def flag_of(keyword: str) -> str:
    return FLAGS.get(keyword, f"--{keyword.replace('_', '-')}")


def as_flags(mention: Mention) -> str:
    """
    >>> from schedlab.core.hints import Option, given_values
    >>> as_flags(Command("tune", (Option("from_now", True),))), as_flags(given_values({"args.lr": "0.1"}))
    ('schedlab tune --from-now', '--set "args.lr=0.1"')
    """
    if isinstance(mention, DesignKey):
        return in_python(mention)
    if isinstance(mention, Functions):
        best, *others = (shlex.quote(str(each)) for each in mention.pointers)
        opened = f"{shlex.quote(mention.archive)} --variant {best}" if mention.archive else best
        return f"schedlab curve {opened} --length N" + (f" (others: {', '.join(others)})" if others else "")
    if isinstance(mention, Command):
        return " ".join(["schedlab", _COMMANDS.get(mention.name, mention.name), *map(as_flags, mention.options)])
    flag = flag_of(mention.name)
    if isinstance(mention.value, tuple):
        return " ".join(f"{flag} {_in_quotes(f'{name}={value}')}" for name, value in mention.value)
    if mention.value is None or mention.value is True:
        return flag
    if mention.value is False:
        return f"--no-{flag.removeprefix('--')}"
    value = str(mention.value)
    return f"{flag} {_in_quotes(value) if re.search(r'[ $`()*;&|]', value) else value}"


def _in_quotes(word: str) -> str:
    """Double quotes work on Windows too, but a shell still acts on a few characters between them."""
    return shlex.quote(word) if re.search(r'[$`"!]', word) else f'"{word}"'
