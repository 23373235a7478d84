"""The arguments of a constructor or of `learn()` as settings, and where they are written."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from schedlab.pyreader.inputs import Data
from schedlab.pyreader.interpreter import objects
from schedlab.pyreader.interpreter.machine import Call
from schedlab.pyreader.keywords import keyword_settings
from schedlab.pyreader.values import Value

_OWNER = "owner of the name"


@dataclass(frozen=True, eq=False)
class Site(Value):
    """A call in the user's code. In its node, the positional arguments have become keywords."""

    node: ast.Call | None
    file: str
    unpacked: frozenset[str] | None
    """The keywords that come out of a `**`. None if any may."""

    def written(self, name: str) -> ast.expr | None:
        return next((each.value for each in self.node.keywords if each.arg == name), None) if self.node else None


def by_name(call: Call, parameters: Sequence[str]) -> Call:
    """The same call with keywords alone."""
    keywords, node = dict(zip(parameters, call.args, strict=False)) | call.keywords, call.node
    if node is not None and len(node.args) == len(call.args) and not any(isinstance(a, ast.Starred) for a in node.args):
        named = [ast.copy_location(ast.keyword(n, arg), arg) for n, arg in zip(parameters, node.args, strict=False)]
        node = ast.copy_location(ast.Call(node.func, [], [*named, *node.keywords]), node)
    return replace(call, args=[], keywords=keywords, node=node)


def site_of(call: Call) -> Site:
    written = {each.arg for each in call.node.keywords} if call.node else set()
    unpacked = None if call.further else frozenset(call.keywords.keys() - written)
    return Site(call.node, call.frame.file if call.frame else "", unpacked)


def settings_of(call: Call, defaults: Mapping[str, Data]) -> dict[str, Value]:
    """A name stands for one thing: the script's own variable if it has one, or else the first call's argument."""
    machine, site = call.machine, site_of(call)
    own = {}
    for name, default in defaults.items():
        if name not in machine.inputs.offered and name not in machine.inputs.taken:
            machine.state.slots.setdefault((_OWNER, name), site)
        owner = machine.state.slots.get((_OWNER, name))
        if isinstance(owner, Site) and (
            owner is site or (owner.node and site.node and owner.node.func is site.node.func)
        ):
            own[name] = default
    found = keyword_settings(call, own)
    for name in defaults.keys() - own.keys():
        left_out = objects.part_of(machine, call.further, name, f"[{name!r}]") if call.further else None
        found[name] = call.keywords.get(name) or left_out or machine.from_data(defaults[name])
    return found
