"""What a function names and what it may change, told from its syntax alone and kept for as long as its tree."""

import ast
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from weakref import WeakKeyDictionary

from schedlab.pyreader.syntax import children, last_name

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
Chain = tuple[str, ...]
"""The parts of a dotted name."""

ONLY_LOOKS = re.compile(
    r"log|print|sav|dump|writ|plot|show|draw|display|info|debug|warn|error|report|record|track|assert|check|valid|eval"
    r"|test|seed|summar|visual|add_|append|freez|frost|struct|read_?only|postfix|pretty|yaml|json|clip_grad|^(step|bar|hist)$"
)
"""The names of unseen functions that are taken to leave their arguments as they are."""
CHANGES_SETTINGS = re.compile(r"updat|merg|overrid|load|set_|setup|init_|adjust|scale|pars|modif|appl|resolv|process")
"""Those that say the opposite."""

_CHANGING_METHODS = re.compile(
    r"append\w*|extend\w*|insert|remove|pop\w*|clear|sort|reverse|rotate|add|discard|\w*update|setdefault|move_to_end"
    r"|fill|put\w*|resize|shuffle|heap\w+|insort\w*|copyto|place|at|merge_\w+|__(set|del)item__|__i[a-z]+__|\w*[a-z]_"
)
_READING_METHODS = ("get", "keys", "values", "items")
_REFLECTING = frozenset(["vars", "dir", "asdict", "astuple", "fields", "attrgetter", "__getattribute__"])
_SETTING_ANY = frozenset(["setattr", "delattr", "__setattr__", "__delattr__"])
_SETTINGS = re.compile(r"arg|cfg|conf|opt|param|setting|hyp|flags|^self$", re.IGNORECASE)
_NEW_OBJECTS = re.compile(r"list|dict|set|sorted|tuple|defaultdict|deque|deepcopy|zeros\w*|ones\w*|empty\w*|full\w*")
_DISPLAYS = (ast.List, ast.Dict, ast.Set, ast.ListComp, ast.DictComp, ast.SetComp, ast.BinOp, ast.Constant)
_LOOPS = (ast.For, ast.While, ast.comprehension)
_LONG = 150
"""A function of more nodes than this is worth a look before it is read, as is one with a loop."""


@dataclass
class Mentions:
    chains: set[Chain] = field(default_factory=set)
    """The dotted names that it takes from outside itself."""
    let_out: set[str] = field(default_factory=set)
    """The variables that it does more with than to look into them, so that other code may change their objects."""
    imports: list[ast.Import | ast.ImportFrom] = field(default_factory=list)
    attributes: set[str] = field(default_factory=set)
    """The attributes that it reads of anything, with the texts that could name one."""
    acts: set[str] = field(default_factory=set)
    """The names of what it calls, steps and writes to, its keywords as `lr=`, and its mappings' keys in quotes."""
    own_writes: set[str] = field(default_factory=set)
    """The attributes that it sets on its first argument."""
    other_writes: set[str] = field(default_factory=set)
    """Those that it sets on anything else."""
    adds_settings: bool = False
    """It sets an attribute of something that is named as settings are."""
    shared: set[str] = field(default_factory=set)
    """Its `global` and `nonlocal` names."""
    changed_roots: set[str] = field(default_factory=set)
    """The outer variables at the start of what it writes into, as `state` is in `state["seen"] += 1`."""
    computed: set[str] = field(default_factory=set)
    """The names and attributes to which it assigns more than a constant."""
    handed_to: set[Chain] = field(default_factory=set)
    """What it calls for its effect on an argument. The chain is empty for a method of a value of its own."""
    hands_settings: bool = False
    """One such argument is named as settings are."""
    raised: set[str] = field(default_factory=set)
    changes_containers: bool = False
    """It may change a list, a mapping, a set or an array that it has not made itself."""
    reads_any: bool = False
    calls_any: bool = False
    sets_any: bool = False
    """It may read an attribute, call a method or set an attribute that it does not name."""
    changes_process: bool = False
    """It may end the run, or change the environment."""
    defines: bool = False
    """It has functions or classes of its own."""
    yields: bool = False
    is_long: bool = False

    @cached_property
    def words(self) -> str:
        """Its acts and its writes, one on a line."""
        return "\n".join(self.acts | self.own_writes | self.other_writes | self.shared)


_known: WeakKeyDictionary[ast.AST, Mentions] = WeakKeyDictionary()


def mentions(node: Definition) -> Mentions:
    """It covers the functions and classes that are defined inside it.

    >>> found = mentions(ast.parse("def f(self, x): self.n = np.size(x); kept = []; kept.append(x)").body[0])
    >>> found.chains, found.own_writes, found.changes_containers
    ({('np', 'size')}, {'n'}, False)
    """
    if node not in _known:
        _known[node] = _Scan(node).result()
    return _known[node]


def _chain_of(node: ast.expr) -> Chain:
    """It is empty if the node is no dotted name."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return (node.id, *reversed(parts)) if isinstance(node, ast.Name) else ()


def _root_of(node: ast.expr) -> str:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def _parts_of(node: ast.AST) -> Iterable[ast.AST]:
    """A class that is only named as a type is left out."""
    if isinstance(node, ast.AnnAssign):
        return filter(None, (node.target, node.value))
    if isinstance(node, ast.Call) and last_name(node.func) == "isinstance":
        return node.args[:1]
    return () if isinstance(node, ast.arg) else children(node)


def _yields(node: ast.AST) -> bool:
    own = (part for part in children(node) if not isinstance(part, Definition))
    return any(isinstance(part, ast.Yield | ast.YieldFrom) or _yields(part) for part in own)


def _looked_into(node: ast.AST) -> list[ast.expr]:
    """Its parts of which only the items are read."""
    if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Load):
        return [node.value]
    if isinstance(node, ast.For | ast.comprehension):
        return [node.iter]
    return node.comparators if isinstance(node, ast.Compare) else []


def _is_new(node: ast.expr | None) -> bool:
    if isinstance(node, ast.Call):
        return bool(_NEW_OBJECTS.fullmatch(last_name(node.func)))
    return isinstance(node, _DISPLAYS)


class _Scan:
    def __init__(self, function: Definition) -> None:
        self.function = function
        self.found = Mentions()
        parameters = [*function.args.posonlyargs, *function.args.args]
        self.first = parameters[0].arg if parameters else ""
        self.assigned: set[str] = set()
        self.new_targets: set[ast.expr] = set()
        self.looked_into: set[ast.expr] = set()
        self.not_new: set[str] = set()
        """The variables that may hold an object which is older than the call."""
        self.changed: set[str] = set()
        """The variables whose object it changes."""
        self.has_scopes = False

    def result(self) -> Mentions:
        found = self.found
        spec = self.function.args
        every = (*spec.posonlyargs, *spec.args, *spec.kwonlyargs, spec.vararg, spec.kwarg)
        parameters = {each.arg for each in every if each}
        self.not_new |= parameters
        self._walk()
        # A name that an inner scope assigns may be a global one outside it.
        local = parameters if self.has_scopes else (parameters | self.assigned) - found.shared
        found.chains = {chain for chain in found.chains if chain[0] not in local}
        own = parameters | self.assigned
        found.changed_roots -= own - found.shared
        found.handed_to = {() if not chain or chain[0] in own else chain for chain in found.handed_to}
        found.changes_containers |= bool(self.changed - (self.assigned - self.not_new - found.shared))
        if "__dict__" in found.attributes or not _REFLECTING.isdisjoint(found.acts):
            found.reads_any = True
            found.sets_any |= found.changes_containers
        return found

    def _walk(self) -> None:
        body = self.function.body
        waiting: list[ast.AST] = list(body) if isinstance(body, list) else [body]
        count = 0
        while waiting:
            node = waiting.pop()
            count += 1
            if isinstance(node, ast.Name):
                self._name(node)
            elif isinstance(node, ast.Constant):
                if isinstance(node.value, str) and node.value.isidentifier():
                    self.found.attributes.add(node.value)
            elif isinstance(node, ast.Attribute):
                waiting += self._attribute(node)
            else:
                self._other(node)
                waiting += _parts_of(node)
        self.found.is_long |= count > _LONG

    def _name(self, node: ast.Name) -> None:
        if isinstance(node.ctx, ast.Load):
            self.found.chains.add((node.id,))
            if node not in self.looked_into:
                self.found.let_out.add(node.id)
            return
        self.assigned.add(node.id)
        if node not in self.new_targets:
            self.not_new.add(node.id)

    def _attribute(self, node: ast.Attribute) -> list[ast.expr]:
        """Gives what is left to go through."""
        found = self.found
        if not isinstance(node.ctx, ast.Load):
            is_own = isinstance(node.value, ast.Name) and node.value.id == self.first
            (found.own_writes if is_own else found.other_writes).add(node.attr)
            found.adds_settings |= last_name(node.value) != "self" and bool(_SETTINGS.search(last_name(node.value)))
            found.changed_roots.add(_root_of(node))
            found.sets_any |= node.attr == "__dict__"
        if chain := _chain_of(node):
            found.chains.add(chain)
            found.attributes.update(chain[1:])
            if chain[1] not in _READING_METHODS:
                found.let_out.add(chain[0])
            return []
        found.attributes.add(node.attr)
        return [node.value]

    def _other(self, node: ast.AST) -> None:
        found = self.found
        self.looked_into.update(_looked_into(node))
        if isinstance(node, ast.Call):
            self._call(node)
        elif isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign):
            self._assignment(node)
        elif isinstance(node, ast.Subscript) and not isinstance(node.ctx, ast.Load):
            found.acts.add(last_name(node))
            self._change(node.value)
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            self._effect(node.value)
        elif isinstance(node, ast.Dict):
            found.acts |= {repr(key.value) for key in node.keys if isinstance(key, ast.Constant)}
        elif isinstance(node, ast.Yield | ast.YieldFrom):
            found.yields = found.yields or _yields(self.function)
        elif isinstance(node, ast.stmt | ast.comprehension | ast.Lambda):
            self._structure(node)

    def _structure(self, node: ast.AST) -> None:
        found = self.found
        found.is_long |= isinstance(node, _LOOPS)
        found.defines |= isinstance(node, Definition | ast.ClassDef)
        self.has_scopes |= found.defines or isinstance(node, ast.comprehension)
        if isinstance(node, ast.Import | ast.ImportFrom):
            found.imports.append(node)
        elif isinstance(node, ast.Global | ast.Nonlocal):
            found.shared.update(node.names)
        elif isinstance(node, ast.Raise) and node.exc:
            found.raised.add(last_name(node.exc.func if isinstance(node.exc, ast.Call) else node.exc))
        elif isinstance(node, Definition):
            self.not_new |= {each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)}

    def _assignment(self, node: ast.Assign | ast.AnnAssign | ast.AugAssign) -> None:
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        is_in_place = isinstance(node, ast.AugAssign)
        if is_in_place or not isinstance(node.value, ast.Constant):
            self.found.computed.update(map(last_name, targets))
        if is_in_place or _is_new(node.value):
            self.new_targets.update(targets)
        if is_in_place:  # `+=` changes a list or an array under all its names.
            self._change(targets[0])

    def _change(self, container: ast.expr) -> None:
        self.found.changed_roots.add(_root_of(container))
        self.found.changes_process |= last_name(container) == "environ"
        if isinstance(container, ast.Name):
            self.changed.add(container.id)
        else:
            self.found.changes_containers = True

    def _call(self, node: ast.Call) -> None:
        found = self.found
        name = last_name(node.func)
        keywords = {each.arg for each in node.keywords if each.arg}
        found.acts.update(f"{keyword}=" for keyword in keywords)
        found.acts.update(_chain_of(node.func) if name.startswith("step") else (), [name])
        if name in _SETTING_ANY:
            found.sets_any = True
        elif name == "getattr" and not any(isinstance(each, ast.Constant) for each in node.args[1:2]):
            found.reads_any = found.calls_any = True
        elif "out" in keywords:
            found.changes_containers = True
        elif isinstance(node.func, ast.Attribute) and _CHANGING_METHODS.fullmatch(name):
            self._change(node.func.value)

    def _effect(self, node: ast.Call) -> None:
        name = last_name(node.func)
        if ONLY_LOOKS.search(name.lower()) and not CHANGES_SETTINGS.search(name):
            return
        if isinstance(node.func, ast.Attribute) and _CHANGING_METHODS.fullmatch(name):
            return
        given = [*node.args, *(each.value for each in node.keywords)]
        names = [last_name(each.value if isinstance(each, ast.Starred) else each) for each in given]
        if any(names):
            self.found.handed_to.add(_chain_of(node.func))
            self.found.hands_settings |= any(map(_SETTINGS.search, names))
