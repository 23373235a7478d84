"""The arguments of a constructor or of `learn()` as settings, and where they are written."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import replace

from schedlab.frameworks.sb3.script.events import (
    Site,
)
from schedlab.pyreader.inputs import Data
from schedlab.pyreader.keywords import keyword_settings
from schedlab.pyreader.packages import Call
from schedlab.pyreader.values import ABSENT, Value

_OWNER = "owner of the name"


def by_name(call: Call, parameters: Sequence[str]) -> Call:
    """The same call with keywords alone."""
    keywords = dict(zip(parameters, call.args, strict=False)) | call.keywords
    node = call.node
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
    reader = call.reader
    site = site_of(call)
    own = {}
    for name, default in defaults.items():
        if not reader.is_setting(name) and reader.recall((_OWNER, name)) is ABSENT:
            reader.remember((_OWNER, name), site, for_good=True)
        owner = reader.recall((_OWNER, name))
        if isinstance(owner, Site) and (
            owner is site or (owner.node and site.node and owner.node.func is site.node.func)
        ):
            own[name] = default
    found = keyword_settings(call, own)
    for name in defaults.keys() - own.keys():
        left_out = reader.part_of(call.further, name, f"[{name!r}]") if call.further else None
        found[name] = call.keywords.get(name) or left_out or reader.from_data(defaults[name])
    return found
