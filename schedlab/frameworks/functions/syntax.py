"""What the syntax tree alone tells about a function that may be a schedule."""

import ast
import re
from collections.abc import Iterable, Iterator

from schedlab.frameworks.functions import names
from schedlab.pyreader.syntax import facts, last_name
from schedlab.schedules.formula.scalar import dotted_name

Definition = ast.FunctionDef | ast.ClassDef | ast.Assign
"""An assignment defines a function where its value is a lambda or a `partial`."""
Loop = ast.For | ast.While

BUILDS = re.compile(r"(LR|Restarts|schedule_with_warmup|(get|create)_scheduler)$", re.MULTILINE)
"""The names of the libraries' classes and functions that build a scheduler."""

_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)
_MAKES_SCHEDULE = re.compile(r"partial|[A-Z]\w*(LR|Lr|Schedule|Scheduler|Restarts|Warmup|Plateau)\w*")
_UPDATES = re.compile(r"backward$|opt\w*\.step$|scaler\.step$|train\w*$", re.MULTILINE)


def own_nodes(block: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """The nodes of some code in their order, without the insides of the functions and classes that it defines."""
    waiting = list(block)[::-1]
    while waiting:
        yield (node := waiting.pop())
        if not isinstance(node, _SCOPES):
            waiting += list(ast.iter_child_nodes(node))[::-1]


def defined_name(node: ast.AST) -> str | None:
    match node:
        case ast.FunctionDef(name) | ast.ClassDef(name):
            return name
        case ast.Assign([ast.Name(name)], ast.Lambda()):
            return name
        case ast.Assign([ast.Name(name)], ast.Call(function)) if last_name(function) == "partial":
            return name
    return None


def definitions(block: list[ast.stmt], around: tuple[Definition, ...] = ()) -> Iterator[tuple[Definition, ...]]:
    """Each function and class at any depth, after those that it is defined in."""
    for node in statements_in(block):
        if isinstance(node, Definition) and defined_name(node):
            yield (*around, node)
            if not isinstance(node, ast.Assign):
                yield from definitions(node.body, (*around, node))


def qualified(chain: Iterable[Definition]) -> str:
    return ".".join(defined_name(node) or "" for node in chain)


def blocks_of(node: ast.stmt) -> list[list[ast.stmt]]:
    """Those of a compound statement. A definition has none, since they do not run with it."""
    if isinstance(node, _SCOPES):
        return []
    parts = [node, *getattr(node, "handlers", ()), *getattr(node, "cases", ())]
    return [block for part in parts for name in ("body", "orelse", "finalbody") if (block := getattr(part, name, None))]


def statements_in(block: list[ast.stmt]) -> Iterator[ast.stmt]:
    for node in block:
        yield node
        for inner in blocks_of(node):
            yield from statements_in(inner)


def parameters(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> dict[str, ast.expr | None]:
    """The named parameters, each with its default."""
    spec = node.args
    positional = [*spec.posonlyargs, *spec.args]
    defaults: list[ast.expr | None] = [*[None] * (len(positional) - len(spec.defaults)), *spec.defaults]
    pairs = zip([*positional, *spec.kwonlyargs], [*defaults, *spec.kw_defaults], strict=True)
    return {arg.arg: default for arg, default in pairs}


def bound_names(block: Iterable[ast.AST]) -> set[str]:
    found = set()
    for node in own_nodes(block):
        match node:
            case ast.Name(name, ast.Store()) | ast.FunctionDef(name) | ast.ClassDef(name):
                found.add(name)
            case ast.alias(name, alias):
                found.add(alias or name.partition(".")[0])
    return found


def free_names(node: ast.AST) -> set[str]:
    """The names that some code takes from around it."""
    if isinstance(node, ast.Name):
        return {node.id}
    if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
        return set().union(*map(free_names, ast.iter_child_nodes(node)))
    body: list[ast.AST] = [node.body] if isinstance(node, ast.Lambda) else [*node.body]
    shared = {name for each in own_nodes(body) if isinstance(each, ast.Global | ast.Nonlocal) for name in each.names}
    own = (bound_names(body) - shared) | parameters(node).keys()
    outside = [node.args, *getattr(node, "decorator_list", ())]
    return ((set().union(*map(free_names, body)) | shared) - own).union(*map(free_names, outside))


def paths_read(node: ast.AST) -> list[ast.Name | ast.Attribute]:
    """The names and the chains of attributes, such as `self.step`, whose values it uses and does not call."""
    inner = {id(each.func) for each in ast.walk(node) if isinstance(each, ast.Call)}
    inner |= {id(each.value) for each in ast.walk(node) if isinstance(each, ast.Attribute)}
    paths = (each for each in ast.walk(node) if isinstance(each, ast.Name | ast.Attribute))
    return [each for each in paths if isinstance(each.ctx, ast.Load) and id(each) not in inner and dotted_name(each)]


def paths_written(node: ast.AST) -> set[str]:
    return {path for target in facts(node).targets if (path := dotted_name(target))}


def writes_rate(node: ast.AST) -> bool:
    """Whether it has an assignment such as `group["lr"] = …`."""
    targets = (each for each in facts(node).targets if isinstance(each, ast.Subscript) and last_name(each) == "lr")
    return any(re.search(r"group|^(pg?|g|param\w*|x|[a-z])$", ast.unparse(each.value)) for each in targets)


def makes_schedule(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> bool:
    """Whether it is seen to return a function or a scheduler, and so is called once and not at each step."""
    body: list[ast.AST] = [ast.Return(node.body)] if isinstance(node, ast.Lambda) else [*node.body]
    own = list(own_nodes(body))
    made = {each.name for each in own if isinstance(each, ast.FunctionDef)}
    made |= {last_name(each.targets[0]) for each in own if isinstance(each, ast.Assign) and _is_schedule(each.value)}
    results = [each.value for each in own if isinstance(each, ast.Return) and each.value]
    parts = [part for each in results for part in (each.elts if isinstance(each, ast.Tuple) else [each])]
    return any(_is_schedule(part) or last_name(part) in made for part in parts)


def _is_schedule(node: ast.expr) -> bool:
    is_made = isinstance(node, ast.Call) and _MAKES_SCHEDULE.fullmatch(last_name(node.func))
    return bool(is_made) or isinstance(node, ast.Lambda)


def training_loop(node: ast.FunctionDef) -> Loop | None:
    """The outermost loop in which the function trains, if it does."""
    loops = (each for each in statements_in(node.body) if isinstance(each, Loop))
    return next((each for each in loops if _UPDATES.search(facts(each).calls)), None)


def scheduler_assignments(block: list[ast.stmt]) -> list[ast.Assign]:
    """The statements such as `scheduler = LambdaLR(…)`. One that only wraps the scheduler is none."""
    assignments = (each for each in statements_in(block) if isinstance(each, ast.Assign))
    return [
        each
        for each in assignments
        if isinstance(each.value, ast.Call)
        and names.is_scheduler(dotted_name(each.targets[0]) or "")
        and last_name(each.value.func) != "prepare"
        and not names.NOT_OF_A_RATE.search(last_name(each.value.func))
    ]


def deferred_schedulers(block: list[ast.stmt]) -> list[ast.Assign]:
    """The statements such as `make = partial(get_scheduler, …)`, which leave the optimizer to someone else."""
    found = []
    for each in statements_in(block):
        match each:
            case ast.Assign([ast.Name()], ast.Call(function, [first, *_])) if last_name(function) == "partial":
                found += [each] if BUILDS.search(last_name(first)) else []
    return found


def deciding_at(block: list[ast.stmt], line: int) -> set[str]:
    """What the `if` statements around a line test, and what that line takes a slice of."""
    every = (each for node in block for each in ast.walk(node) if isinstance(each, ast.If | ast.Subscript))
    deciding = []
    for node in (each for each in every if each.lineno <= line <= (each.end_lineno or 0)):
        match node:
            case ast.If(value) | ast.Subscript(value, ast.Slice()):
                deciding.append(value)
    return {path for node in deciding for path in _values_in(node)}


def _values_in(node: ast.AST) -> Iterator[str]:
    """`cfg['kind']` and `name`, of `cfg['kind'] == name.lower()`."""
    match node:
        case ast.Name() | ast.Attribute() | ast.Subscript(slice=ast.Constant()):
            yield ast.unparse(node)
        case ast.Call(function, arguments):
            is_of_text = isinstance(function, ast.Attribute) and hasattr(str, function.attr)
            for each in [*(ast.iter_child_nodes(function) if is_of_text else ()), *arguments]:
                yield from _values_in(each)
        case _:
            for each in ast.iter_child_nodes(node):
                yield from _values_in(each)


def unpacked_in(node: ast.AST) -> set[str]:
    """The mappings that its calls unpack with `**`."""
    return {ast.unparse(each.value) for each in ast.walk(node) if isinstance(each, ast.keyword) and each.arg is None}
