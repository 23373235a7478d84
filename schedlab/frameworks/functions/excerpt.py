"""A file cut down to one function and what it rests on. Nothing in the excerpt trains, so it is quick to read."""

import ast
import copy
from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise

from schedlab.core.errors import InputError, close_match, quoted
from schedlab.core.location import Location
from schedlab.frameworks.functions import names, syntax
from schedlab.frameworks.functions.slices import computed_names, model_and_data, sliced, statements_before
from schedlab.frameworks.functions.syntax import Definition, bound_names, defined_name, free_names, statements_in
from schedlab.pyreader.syntax import facts, is_constant, last_name
from schedlab.schedules.formula.scalar import dotted_name

RATE_LINES = "<rate>"
"""The name of the function that is made of a training loop's lines. Its parameters are the loop's counters."""
_DEFINITIONS = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)


@dataclass(frozen=True)
class Excerpt:
    tree: ast.Module
    anchor: ast.FunctionDef
    """An empty function at the tree's end, by which the module's names are found."""
    route: tuple[Definition, ...]
    """From the module to the function. Each function before the last is cut down so that it returns the next."""
    passed: dict[str, ast.expr]
    """What the module's only call of the first on the route gives for its parameters."""
    other_calls: list[ast.Call]
    """The calls of it whose arguments are not taken."""
    set_elsewhere: list[str]
    """The attributes of globals, such as `args.lr`, that it reads and another function assigns."""
    changed_later: list[ast.Name | ast.Attribute]
    """The assignments to what the function reads, after the module has begun to use it."""
    steps_by_epoch: bool
    """Whether the function is seen to step a scheduler once in each epoch."""


def locate(tree: ast.Module, function: str, file: str) -> tuple[Definition, ...]:
    """The definition with those around it. Their names may be left out where only one has that name."""
    every = {syntax.qualified(chain): chain for chain in syntax.definitions(tree.body)}
    function = function.replace(".<locals>", "")
    meant = [function] if function in every else [name for name in every if name.endswith(f".{function}")]
    if len(meant) == 1:
        return every[meant[0]]
    if meant:
        raise InputError(file, f"It defines {quoted(function)} several times.", f"Choose from: {', '.join(meant)}.")
    raise InputError(file, f"It defines no function or class {quoted(function)}.", close_match(function, every))


def excerpt_of(
    tree: ast.Module, chain: tuple[Definition, ...], file: str, given: Collection[str], is_bare: bool
) -> Excerpt:
    """`given` has the names that the user gave values for. A bare excerpt keeps no name that has to be computed."""
    route = [_as_factory(chain[-1], file, given, is_bare)]
    for outer, inner in reversed(list(pairwise(chain))):
        route.insert(0, _leading_to(outer, inner, route[0], given, is_bare))
    top = chain[0]
    before, after = _around_first_use(tree.body, top)
    calls = _calls_of(tree, top)
    # The call in a module that does not train is a demonstration.
    has_one_use = len(calls) == 1 and not is_bare and "backward" in facts(tree).words
    is_only_call = has_one_use and calls[0] in syntax.own_nodes(tree.body)
    passed = _arguments(calls[0], top, bound_names(after)) if is_only_call else {}
    if has_one_use and not is_only_call:
        passed = _numbers_passed(calls[0], top)
    block = [*before, *([] if top in statements_in(before) else [top])]
    block += [each for each in after if isinstance(each, _DEFINITIONS) and each is not top]
    elsewhere = _set_by_functions(tree, top, block)
    left_out = _left_out(block, given, is_bare) | {path for path in elsewhere if "." not in path}
    is_whole = route[0] is top
    name = defined_name(top) or ""
    wanted = free_names(route[0]).union([name] if is_whole else [], *map(free_names, passed.values()))
    body = [_unregistered(each) for each in sliced(block, wanted, left_out - {name})]
    body += [] if is_whole else [route[0]]
    read = _globals_read(body)
    anchor = _function("<anchor>", [ast.Pass()], top)
    return Excerpt(
        tree=ast.Module([*body, anchor], []),
        anchor=anchor,
        route=tuple(route),
        passed=passed,
        other_calls=[] if is_only_call else calls,
        set_elsewhere=sorted(path for path in elsewhere & read if "." in path),
        changed_later=[each for each in _targets(after) if dotted_name(each) in read],
        steps_by_epoch=_steps_by_epoch(chain[-1]),
    )


def _globals_read(body: list[ast.stmt]) -> set[str]:
    """The names and chains of attributes that the functions in it take from the module."""
    found = set()
    for definition in filter(defined_name, statements_in(body)):
        outer = free_names(definition)
        found |= {ast.unparse(path) for path in syntax.paths_read(definition) if free_names(path) <= outer}
    return found


def _targets(block: list[ast.stmt]) -> list[ast.Name | ast.Attribute]:
    paths = (each for each in syntax.own_nodes(block) if isinstance(each, ast.Name | ast.Attribute))
    return list(dict.fromkeys(each for each in paths if isinstance(each.ctx, ast.Store)))


def _steps_by_epoch(node: Definition) -> bool:
    loops = (each for each in statements_in(getattr(node, "body", [])) if isinstance(each, ast.For))
    by_epoch = (each for each in loops if names.counts_epochs(ast.unparse(each.target)))
    calls = "\n".join(facts(line).calls for loop in by_epoch for line in loop.body if isinstance(line, ast.Expr))
    return any(names.is_scheduler(call.removesuffix(".step")) for call in calls.split() if call.endswith(".step"))


def _unregistered(node: ast.stmt) -> ast.stmt:
    """A decorator that enters a definition in a registry gives it back, and may import the whole project to do so."""
    if not isinstance(node, ast.FunctionDef | ast.ClassDef):
        return node
    made = copy.copy(node)
    made.decorator_list = [each for each in node.decorator_list if "register" not in facts(each).words]
    return made


def _left_out(block: list[ast.stmt], given: Collection[str], is_bare: bool) -> set[str]:
    """A given value replaces a constant where that is written, and any other name altogether."""
    assignments = (each for each in block if isinstance(each, ast.Assign | ast.AnnAssign))
    constants = bound_names(each for each in assignments if each.value and is_constant(each.value))
    computed = computed_names(block)
    if is_bare:
        optimizers = {path for line in block for path in syntax.paths_written(line) if names.is_optimizer(path)}
        return model_and_data(block) | computed | optimizers
    return model_and_data(block) | ((computed - constants) & set(given))


def _set_by_functions(tree: ast.Module, top: Definition, block: list[ast.stmt]) -> set[str]:
    """The globals, and their attributes, that are assigned by functions which the block does not call.

    What those hold in the run cannot be told from the top level.
    """
    called = {last_name(each.func) for each in syntax.own_nodes(block) if isinstance(each, ast.Call)}
    found: set[str] = set()
    for first, *inner in syntax.definitions(tree.body):
        function = inner[-1] if inner else first
        if isinstance(function, ast.FunctionDef) and first is not top and function.name not in called:
            paths = {dotted_name(each) or "" for each in _targets(function.body)}
            if any(isinstance(each, ast.Global) for each in statements_in(function.body)) or "." in "".join(paths):
                outer = free_names(function)
                found |= {path for path in paths if path.partition(".")[0] in outer}
    return found


def _namesakes(body: list[ast.stmt], node: Definition) -> list[ast.stmt]:
    """All its definitions, as in the branches of an `if`."""
    return [each for each in statements_in(body) if defined_name(each) == defined_name(node)]


def _around_first_use(body: list[ast.stmt], top: Definition) -> tuple[list[ast.stmt], list[ast.stmt]]:
    """The statements before the first that may call the function, and those from there on."""
    users = {defined_name(top)}
    defined = [each for each in statements_in(body) if defined_name(each)]
    while more := {defined_name(each) for each in defined if users & set(facts(each).words.split())} - users:
        users |= more
    first, *others = _namesakes(body, top)
    around = [each for each in statements_in(body) if {first, top} <= set(statements_in([each]))]
    defined_by = (around[-1].end_lineno or 0) if others and around else top.lineno
    later = [each for each in statements_in(body) if each.lineno > defined_by and not defined_name(each)]
    uses = (each for each in later if not syntax.blocks_of(each) and users & free_names(each))
    training = (each for each in later if isinstance(each, syntax.Loop) and "backward" in facts(each).calls)
    use = next(uses, None) or next(training, None)
    if use is None and others:
        return body, []
    if use is None:
        return [*statements_before(body, top), top, *(each for each in body if each.lineno > top.lineno)], []
    loops = (each for each in statements_in(body) if isinstance(each, syntax.Loop) and use in statements_in([each]))
    start = next(loops, use)
    return statements_before(body, start), [each for each in statements_in(body) if each.lineno >= start.lineno]


def _calls_of(tree: ast.Module, top: Definition) -> list[ast.Call]:
    """Those in the file, but for its calls of itself."""
    own = set(ast.walk(top)) if isinstance(top, ast.FunctionDef) else set()
    calls = (each for each in ast.walk(tree) if isinstance(each, ast.Call) and each not in own)
    return [each for each in calls if dotted_name(each.func) == defined_name(top)]


def _called(top: Definition) -> ast.stmt:
    """A class's constructor, or the function itself."""
    body = top.body if isinstance(top, ast.ClassDef) else []
    return next((each for each in body if defined_name(each) == "__init__"), top)


def replaced_defaults(call: ast.Call, top: Definition) -> dict[str, ast.expr]:
    """The defaults in whose place a call passes something else, by the names of their parameters."""
    function = _called(top)
    defaults = syntax.parameters(function) if isinstance(function, ast.FunctionDef) else {}
    passed = arguments_by_name(call, top)
    return {
        name: default
        for name, default in defaults.items()
        if default and name in passed and ast.dump(passed[name]) != ast.dump(default)
    }


def arguments_by_name(call: ast.Call, top: Definition) -> dict[str, ast.expr]:
    """What a call passes, by the names of the parameters. It is empty where that cannot be told."""
    function = _called(top)
    if not isinstance(function, ast.FunctionDef) or any(isinstance(each, ast.Starred) for each in call.args):
        return {}
    order = list(syntax.parameters(function))[function is not top :]
    return dict(zip(order, call.args, strict=False)) | {each.arg: each.value for each in call.keywords if each.arg}


def _arguments(call: ast.Call, top: Definition, changing: set[str]) -> dict[str, ast.expr]:
    """The arguments that stay the same while the module runs on."""
    return {name: each for name, each in arguments_by_name(call, top).items() if not free_names(each) & changing}


def _numbers_passed(call: ast.Call, top: Definition) -> dict[str, ast.expr]:
    """A number that is written out means the same wherever the call stands, and an edit can go there."""
    passed = arguments_by_name(call, top).items()
    return {name: each for name, each in passed if isinstance(each, ast.Constant) and type(each.value) in (int, float)}


def _function(name: str, body: list[ast.stmt], like: ast.stmt) -> ast.FunctionDef:
    [made] = ast.parse("def f(): pass").body
    assert isinstance(made, ast.FunctionDef)
    made.name = name
    made.body = [each if hasattr(each, "lineno") else ast.copy_location(each, like) for each in body]
    return ast.copy_location(made, like)


def _returning(function: ast.FunctionDef, body: list[ast.stmt], result: ast.expr) -> ast.FunctionDef:
    """A copy under a name of its own, so that the callers of the function still get the whole."""
    made = copy.copy(function)
    made.name = f"<{function.name}>"
    made.decorator_list = [each for each in made.decorator_list if last_name(each) in ("staticmethod", "classmethod")]
    made.body = [*body, ast.copy_location(ast.Return(ast.copy_location(result, function)), function)]
    return made


def _leading_to(
    outer: Definition, inner: Definition, cut_inner: Definition, given: Collection[str], is_bare: bool
) -> Definition:
    """The function or class around a definition, with only what that needs."""
    if isinstance(outer, ast.ClassDef):
        if cut_inner is inner:
            return outer
        made = copy.copy(outer)
        made.body = [*outer.body, cut_inner]
        return made
    assert isinstance(outer, ast.FunctionDef)
    before, _ = _around_first_use(outer.body, inner)
    before = [each for each in before if not isinstance(each, ast.Return)]
    left_out = _left_out(before, given, is_bare) - syntax.parameters(outer).keys()
    if cut_inner is inner and len(_namesakes(outer.body, inner)) > 1:
        body = sliced(before, [defined_name(inner) or ""], left_out)
    else:
        body = [*sliced([each for each in before if each is not inner], free_names(cut_inner), left_out), cut_inner]
    return _returning(outer, body, ast.Name(defined_name(cut_inner) or "", ast.Load()))


def _as_factory(node: Definition, file: str, given: Collection[str], is_bare: bool) -> Definition:
    """A function that trains is cut down to one that returns its scheduler, or the lines that set its rate."""
    if not isinstance(node, ast.FunctionDef):
        return node
    loop = syntax.training_loop(node)
    before = statements_before(node.body, loop) if loop else node.body
    built = syntax.scheduler_assignments(before)
    returns = [each for each in statements_in(node.body) if isinstance(each, ast.Return) and each.value]
    returns = [each for each in returns if not (each.value and is_constant(each.value))]
    sets_up_all = returns == node.body[-1:] and bool(model_and_data(node.body))
    deferred = [] if built or syntax.makes_schedule(node) else syntax.deferred_schedulers(before)
    # A partial that the function calls itself is a step on its way, and not its schedule.
    deferred = [each for each in deferred if defined_name(each) not in facts(node).calls.split()]
    if loop is None and not deferred and not (built and (sets_up_all or not returns)):
        return node
    built = built or deferred
    left_out = _left_out(before, given, is_bare) - syntax.parameters(node).keys()
    is_by_hand = loop is not None and syntax.writes_rate(loop)
    if built and not is_by_hand:
        name = _outermost_scheduler(built, file)
        own = [each for each in built if dotted_name(each.targets[0]) == name]
        last = max(number for number, line in enumerate(before) if own[-1] in statements_in([line]))
        left_out -= {dotted_name(each.targets[0]) for each in built}
        return _returning(node, sliced(before[: last + 1], (), left_out, own), ast.parse(name, mode="eval").body)
    if loop is not None and is_by_hand and not built:
        inner = _rate_lines(loop, bound_names(before) | syntax.parameters(node).keys(), file)
        body = [*sliced(before, free_names(inner), left_out), inner]
        return _returning(node, body, ast.Name(inner.name, ast.Load()))
    how = "both builds a scheduler and sets the rate" if built else "neither builds a scheduler nor sets the rate"
    raise InputError(Location(file, node.lineno), f"{quoted(node.name)} trains, and {how}.", "Open its script whole.")


def _outermost_scheduler(built: list[ast.Assign], file: str) -> str:
    """The name of the first scheduler that is not a member of another."""
    targets = [dotted_name(each.targets[0]) or "" for each in built]
    members = {
        ast.unparse(path)
        for target, each in zip(targets, built, strict=True)
        for path in syntax.paths_read(each.value)
        if ast.unparse(path) != target
    }
    roots = {name: each for name, each in zip(targets, built, strict=True) if name not in members}
    optimizers = [{ast.unparse(path) for path in syntax.paths_read(each.value)} for each in roots.values()]
    if any(names.is_optimizer(path) for later in optimizers[1:] for path in optimizers[0] & later):
        what = "One optimizer has several schedulers here, and only the training loop tells when each is stepped."
        raise InputError(Location(file, built[0].lineno), what, "Open its script whole.")
    return next(iter(roots), targets[-1])


def _rate_lines(loop: syntax.Loop, outer_names: set[str], file: str) -> ast.FunctionDef:
    """The lines of a training loop that set the rate, as a function of the counters that they read."""
    writes = [each for each in statements_in(loop.body) if not syntax.blocks_of(each) and syntax.writes_rate(each)]
    around = [each for each in statements_in([loop]) if isinstance(each, syntax.Loop)]
    around = [each for each in around if writes[0] in statements_in([each]) and not _is_over_groups(each)]
    innermost = around[-1]
    indices = bound_names(each.target for each in around if isinstance(each, ast.For))
    counters = indices | {
        name for name in syntax.paths_written(loop) if names.is_counter(name) or names.may_be_counter(name)
    }
    body = sliced(innermost.body, (), counters | model_and_data(innermost.body), writes)
    own = bound_names(body)
    used = set().union(*map(free_names, body))
    elsewhere = (used & bound_names([loop])) - own - counters
    if elsewhere or not set(writes) <= set(statements_in(innermost.body)):
        what = "The rate is set across several loops here, so it is no function of one step."
        raise InputError(Location(file, writes[0].lineno), what, "Open its script whole.")
    carried = sorted((own & outer_names) - counters)
    made = _function(RATE_LINES, [*([ast.Nonlocal(carried)] if carried else []), *body], writes[0])
    made.args.args = [ast.arg(name) for name in sorted((used & counters) - own)]
    return made


def _is_over_groups(loop: syntax.Loop) -> bool:
    return isinstance(loop, ast.For) and bool({"param_groups", "optimizers"} & set(facts(loop.iter).words.split()))
