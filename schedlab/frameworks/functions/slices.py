"""The statements of a block that some names rest on, told from the syntax alone."""

import ast
import copy
import re
from collections.abc import Collection, Iterable

from schedlab.frameworks.functions.syntax import blocks_of, bound_names, free_names, own_nodes, statements_in
from schedlab.pyreader.syntax import facts, is_constant, last_name
from schedlab.schedules.formula.scalar import dotted_name

_MODEL_OR_DATA = re.compile(
    r"(.*[._])?(model|net|network|(data)?loader|dataset|tokenizer|ema|vae|unet|encoder|logger|writer)s?", re.IGNORECASE
)
_ONLY_LOOKS = re.compile(r"print|log|sav|dump|writ|plot|info|debug|warn|seed|makedirs|mkdir|wandb|^train|^main|^fit")
_CHANGES_SETTINGS = re.compile(r"updat|merg|overrid|setup|adjust|scale|modif|appl|resolv|process")
_CONFIG = re.compile(r"args|opts?|cfg|conf(ig)?|hparams")
_JUMPS = (ast.Break, ast.Continue)


def statements_before(block: list[ast.stmt], node: ast.stmt) -> list[ast.stmt]:
    """What runs on the way to a statement. The tests and loops around that are taken as entered."""
    for number, line in enumerate(block):
        if line is node:
            return block[:number]
        for inner in blocks_of(line):
            if node in statements_in(inner):
                return [*block[:number], *statements_before(inner, node)]
    return block


def model_and_data(block: list[ast.stmt]) -> set[str]:
    """The names of what takes long to build, and gives a schedule no more than a size."""
    built = (each for each in statements_in(block) if isinstance(each, ast.Assign) and facts(each).calls)
    paths = (dotted_name(each.targets[0]) or "" for each in built)
    return set(filter(_MODEL_OR_DATA.fullmatch, paths))


def computed_names(block: list[ast.stmt]) -> set[str]:
    """The names that get anything but a definition, an import or a constant."""
    found: set[str] = set()
    for line in block:
        match line:
            case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value) if is_constant(value):
                pass
            case ast.Assign(value=ast.Lambda()):
                pass
            case _:
                found |= {each.id for each in own_nodes([line]) if _is_stored_name(each) and isinstance(each, ast.Name)}
    return found


def _is_stored_name(node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)


def sliced(
    block: list[ast.stmt], wanted: Iterable[str], left_out: Collection[str] = (), kept: Iterable[ast.stmt] = ()
) -> list[ast.stmt]:
    """The block with only the `kept` statements and those that bind or may change a wanted name, and all they need.

    Nothing binds a name that is `left_out`, so the reader asks for it if it matters.
    """
    simple = [each for each in statements_in(block) if not blocks_of(each) or isinstance(each, ast.For | ast.With)]
    effects = _Effects(block, left_out)
    affected = {each: effects.of(each) for each in simple}
    chosen = set(kept) | set(filter(_may_bind_anything, simple))
    needed = set(wanted)
    while True:
        chosen |= {each for each in simple if affected[each] & needed}
        result = _pruned(block, chosen)
        more = set().union(*map(free_names, result)) - needed
        if not more:
            return result
        needed |= more


def _may_bind_anything(node: ast.stmt) -> bool:
    if isinstance(node, ast.ImportFrom):
        return node.names[0].name == "*"
    if isinstance(node, ast.Global | ast.Nonlocal):
        return True
    is_simple = isinstance(node, ast.Expr | ast.Assign)
    is_looking = isinstance(node, ast.Assign) and not isinstance(node.targets[0], ast.Subscript)
    return is_simple and not is_looking and bool(re.search(r"^(exec|globals|sys\.path\.\w+)$", facts(node).calls, re.M))


class _Effects:
    """Tells which names a statement of one block binds, or whose objects it may change."""

    def __init__(self, block: list[ast.stmt], left_out: Collection[str]) -> None:
        every = list(statements_in(block))
        self.left_out = set(left_out)
        self.imported = bound_names(each for each in every if isinstance(each, ast.Import))
        self.functions = {each.name: each for each in every if isinstance(each, ast.FunctionDef)}
        self.of_calls: dict[str, set[str]] = {}
        self.wholes: dict[str, set[str]] = {}
        """For a name such as `optim` in `optim = cfg.optim`, the names whose objects it is a part of."""
        for each in every:
            match each:
                case ast.Assign([ast.Name(name)], value) | ast.For(ast.Name(name), value) if path := _path_of(value):
                    self.wholes.setdefault(name, set()).add(path.partition(".")[0])

    def of(self, node: ast.stmt) -> set[str]:
        if isinstance(node, ast.For):
            return bound_names([node.target]) - self.left_out
        if isinstance(node, ast.With):
            return bound_names(node.items) - self.left_out
        bound = bound_names([node])
        return (bound - self.left_out) | (set() if bound and bound <= self.left_out else self._changed([node]))

    def _changed(self, block: list[ast.stmt]) -> set[str]:
        changed: list[ast.expr] = []
        found: set[str] = set()
        statements = [each.value for each in statements_in(block) if isinstance(each, ast.Expr)]
        for part in own_nodes(block):
            if isinstance(part, ast.Attribute | ast.Subscript) and isinstance(part.ctx, ast.Store | ast.Del):
                changed.append(part)
            elif isinstance(part, ast.Call):
                changed += _changed_by(part, is_statement=part in statements)
                found |= self._of_call(dotted_name(part.func) or "")
        paths = [path for path in map(_path_of, changed) if not self._is_left_out(path)]
        roots = [path.partition(".")[0] for path in paths]
        for root in roots:
            roots += self.wholes.get(root, set()) - set(roots)
        return found | (set(roots) - self.imported)

    def _is_left_out(self, path: str) -> bool:
        return any(f"{path}.".startswith(f"{name}.") for name in self.left_out)

    def _of_call(self, name: str) -> set[str]:
        """What a function of the block does to the names around it."""
        if name in self.functions and name not in self.of_calls:
            function = self.functions[name]
            self.of_calls[name] = set()  # It may call itself.
            self.of_calls[name] = (self._changed(function.body) | bound_names(function.body)) & free_names(function)
        return self.of_calls.get(name, set()) - self.left_out


def _changed_by(call: ast.Call, is_statement: bool) -> list[ast.expr]:
    """A call for its effect may change its receiver and its arguments. So may any whose name says so.

    Any other may still change a whole config that it is given.
    """
    name = last_name(call.func).lower()
    receiver = [call.func.value] if isinstance(call.func, ast.Attribute) else []
    if name.startswith("add_") or name in ("pop", "setdefault"):
        return receiver
    passed = [*call.args, *(each.value for each in call.keywords)]
    if _CHANGES_SETTINGS.search(name) or (is_statement and not _ONLY_LOOKS.search(name)):
        return [*receiver, *passed]
    return [] if _ONLY_LOOKS.search(name) else [each for each in passed if _CONFIG.fullmatch(last_name(each))]


def _path_of(node: ast.expr) -> str:
    """`cfg.optim`, of `cfg.optim["lr"]` and of `vars(cfg.optim)`."""
    match node:
        case ast.Name(name):
            return name
        case ast.Attribute(owner, name):
            return f"{_path_of(owner)}.{name}"
        case ast.Subscript(owner) | ast.Call(ast.Name("vars"), [owner]):
            return _path_of(owner)
    return ""


def _pruned(block: list[ast.stmt], chosen: set[ast.stmt], is_in_loop: bool = False) -> list[ast.stmt]:
    """A compound statement stays if a chosen one is in it, and a loop then keeps its ways out."""
    result = []
    for node in block:
        inside = list(statements_in([node]))
        has_jump = is_in_loop and not isinstance(node, ast.For | ast.While)
        if not chosen.isdisjoint(inside) or (has_jump and any(isinstance(each, _JUMPS) for each in inside)):
            result.append(_with_pruned_blocks(node, chosen, is_in_loop) if blocks_of(node) else node)
    return result


def _with_pruned_blocks(node: ast.stmt, chosen: set[ast.stmt], is_in_loop: bool) -> ast.stmt:
    """A branch that raises keeps doing so, since the reader then knows that it is not taken."""
    is_in_loop = is_in_loop or isinstance(node, ast.For | ast.While)
    made = copy.copy(node)
    parts: list[ast.AST] = [made]
    for name in ("handlers", "cases"):
        if hasattr(node, name):
            setattr(made, name, [copy.copy(each) for each in getattr(node, name)])
            parts += getattr(made, name)
    for part in parts:
        for name in ("body", "orelse", "finalbody"):
            if block := getattr(part, name, None):
                ends = {block[-1]} if isinstance(block[-1], ast.Raise) else set()
                own = _pruned(block, chosen | ends, is_in_loop)
                setattr(part, name, own or [ast.copy_location(ast.Pass(), node)])
    return made
