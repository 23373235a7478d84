"""A script's text as a syntax tree, within limits, and what can be told from the tree alone."""

import ast
import os
import re
import threading
from collections import OrderedDict
from typing import NamedTuple
from weakref import WeakKeyDictionary

from schedlab.core import limits
from schedlab.core.errors import InputError
from schedlab.schedules.formula import parse_python
from schedlab.schedules.formula.scalar import dotted_name

_TOKEN = re.compile(r"\w+|[^\w\s]")
_NOTEBOOK_LINE = re.compile(r"^([ \t]*)(?:[!%][a-z%].*|```.*)$", re.MULTILINE)
_OLD_KEYWORD = re.compile(r"(?<=[(, ])async(?= *=[^=])")
"""`x.cuda(async=True)`, from before Python 3.7."""
_TYPE_PARAMETERS = re.compile(r"((?:def|class) \w+)\[.{1,200}?\](?=[(:])")
_TYPE_ALIAS = re.compile(r"type (?<![^\n]type )(\w+)(?:\[.{1,200}?\])?(?= *=)")
"""`def first[T](items)` and `type Rate = float`, from Python 3.12."""
_EXITS = re.compile(r"^(sys\.|os\._)?(exit|quit)$|\.error$")
_KEPT_CHARACTERS = 5 * limits.MB
"""Of text, whose trees take about thirty times as much memory."""
_PROMPT = re.compile(r"^[ \t]*(?:>>>|\.\.\.)(?: |$)", re.MULTILINE)


def check_density(text: str, name: str) -> None:
    """A tree takes hundreds of bytes for each token, so they are counted before it is built."""
    if len(text) > limits.SCRIPT_TOKENS and _TOKEN.subn("", text, limits.SCRIPT_TOKENS + 1)[1] > limits.SCRIPT_TOKENS:
        what = f"The script has more than the limit of {limits.SCRIPT_TOKENS:,} words and signs."
        raise InputError(name, what, "Move its data to another file, or paste only the training code.")


def _for_this_python(text: str) -> str:
    """Older and newer syntax that has no say in any value is written over, with as many characters."""
    if "async" in text:
        text = _OLD_KEYWORD.sub("_sync", text)
    for pattern in (_TYPE_PARAMETERS, _TYPE_ALIAS):
        text = pattern.sub(lambda found: found[1].ljust(len(found[0])), text)
    return text


class _Trees:
    """The trees that were used last, so that a module is parsed once however many scripts import it."""

    def __init__(self) -> None:
        self.kept: OrderedDict[tuple[str, str], ast.Module] = OrderedDict()
        self.characters = 0
        self.lock = threading.Lock()

    def of(self, text: str, name: str) -> ast.Module:
        key = (text, os.path.basename(name))
        with self.lock:
            if key not in self.kept:
                check_density(text, name)
                self.kept[key] = parse_python(_for_this_python(text), name)
                self.characters += len(text)
            self.kept.move_to_end(key)
            while self.characters > _KEPT_CHARACTERS and len(self.kept) > 1:
                (oldest, _), _ = self.kept.popitem(last=False)
                self.characters -= len(oldest)
            return self.kept[key]


_trees = _Trees()


def parse_script(text: str, name: str) -> ast.Module:
    """The tree is shared between callers, so none may change it."""
    return _trees.of(text, name)


def parse_pasted(text: str, name: str) -> ast.Module:
    """Code as people paste it: indented, in a Markdown fence, with prompts or with a notebook's magic lines."""
    try:
        return parse_script(text, name)
    except InputError:
        text = text.replace("\r\n", "\n").replace("\N{NO-BREAK SPACE}", " ")
        text = _NOTEBOOK_LINE.sub("", _PROMPT.sub("", text) if ">>>" in text else text)
    lines = text.split("\n")
    code = [line for line in lines if line.strip() and not line.lstrip().startswith("#")]
    margin = min((len(line) - len(line.lstrip()) for line in code), default=0)
    return parse_script("\n".join(line[:margin].lstrip() + line[margin:] for line in lines), name)


def children(node: ast.AST) -> list[ast.AST]:
    """As `ast.iter_child_nodes`, at a third of its cost. Operators and contexts are left out."""
    found: list[ast.AST] = []
    for name in node._fields:
        part = getattr(node, name, None)
        if type(part) is list:
            found += [each for each in part if isinstance(each, ast.AST)]
        elif name != "ctx" and name != "op" and isinstance(part, ast.AST):
            found.append(part)
    return found


def walk(node: ast.AST) -> list[ast.AST]:
    """The node and all below it, in the order of `ast.walk`."""
    found = [node]
    for each in found:
        if type(each) is not ast.Name and type(each) is not ast.Constant:
            found += children(each)
    return found


class Facts(NamedTuple):
    """What a piece of code mentions, whether or not it runs."""

    calls: str
    """The dotted names of what it calls, one on a line."""
    targets: tuple[ast.expr, ...]
    """The names, attributes and items that it assigns."""
    words: str


_facts: WeakKeyDictionary[ast.AST, Facts] = WeakKeyDictionary()


def facts(node: ast.AST) -> Facts:
    if node not in _facts:
        calls = set()
        targets = []
        words = set()
        for part in walk(node):
            if isinstance(part, ast.Call):
                calls.add(dotted_name(part.func) or f".{last_name(part.func)}")
            elif isinstance(part, ast.Name | ast.Attribute | ast.Subscript):
                words.add(last_name(part))
                if isinstance(part.ctx, ast.Store) and part is not node:
                    targets.append(part)
        _facts[node] = Facts("\n".join(calls), tuple(targets), "\n".join(words))
    return _facts[node]


def last_name(node: ast.expr) -> str:
    """`lr`, of `lr`, `args.lr` and `group["lr"]`."""
    match node:
        case ast.Name(name) | ast.Attribute(_, name) | ast.Subscript(_, ast.Constant(str() as name)):
            return name
    return ""


def is_constant(node: ast.expr) -> bool:
    """Whether it is written out: `3e-4`, `int(1e6)`, `[30, 60]` or `"cosine"`."""
    match node:
        case ast.BinOp(left, _, right):
            return is_constant(left) and is_constant(right)
        case ast.UnaryOp(_, inner) | ast.Call(ast.Name("int" | "float"), [inner], []):
            return is_constant(inner)
        case ast.List(items) | ast.Tuple(items):
            return 0 < len(items) <= 100 and all(map(is_constant, items))
    return isinstance(node, ast.Constant)


def ends_the_run(block: list[ast.stmt]) -> bool:
    """Whether it ends in a `raise` or an exit."""
    match block[-1:]:
        case [ast.Raise()] | [ast.Assert(ast.Constant(False | 0))]:
            return True
        case [ast.Expr(ast.Call() as call)]:
            return bool(_EXITS.search(ast.unparse(call.func))) and "log" not in ast.unparse(call.func).lower()
    return False
