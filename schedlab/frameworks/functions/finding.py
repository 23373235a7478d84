"""The functions and classes of a project that look like its schedule."""

import ast
import posixpath
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from schedlab.core.errors import InputError
from schedlab.core.hints import Pointer
from schedlab.frameworks.entry_points import is_aside, is_not_current, is_test
from schedlab.frameworks.functions import names, syntax
from schedlab.frameworks.functions.syntax import Definition
from schedlab.frameworks.source import Source
from schedlab.pyreader.project import Project
from schedlab.pyreader.syntax import facts, last_name, parse_pasted, parse_script

_MOST_LISTED = 5
_MOST_PARSED = 400_000
"""Characters of code that are parsed in all, of the likeliest files."""
_WORDS = (b"lr", b"LR", b"learning_rate", b"warmup")
_SIGN = re.compile(
    r"(?:def|class) \w*?(?:_lr|lr_|lr\b|LR|Lr|learning_rate|[sS]chedul|[wW]arm_?[uU]p|[aA]nneal|[cC]osine)"
    r"|\[.lr.\] *\*?=[^=]|LR\(|Restarts\(|schedule_with_warmup\(|(get|create)_scheduler[(,]"
)
_TOP_LEVEL = re.compile(r"\n(?=(?:def|class) |if __name__|@)")
_RATE_NAME = re.compile(r"(^|_)lrs?(_|$)|LR|Lr|learning_?rate|LearningRate")
_SCHEDULE_NAME = re.compile(r"schedul|warm_?up|anneal|cosine|decay|wsd|noam", re.IGNORECASE)
_NO_SCHEDULE = re.compile(
    r"^_*(test|save|load|log|print|plot|parse|add|register|is|check|validate)(_|$)|^Test|^__(?!call|init)"
)
_RATE_WORD = re.compile(r"(^|_)lrs?(_|$)|learning_rate|param_groups|LR$", re.MULTILINE)
_SHAPE_WORD = re.compile(r"warm|^cos$|decay|anneal|milestone|cooldown|gamma|power", re.IGNORECASE | re.MULTILINE)


class _Candidate(NamedTuple):
    pointer: Pointer
    score: float


def schedule_functions(project: Project, entry: Source | None = None) -> list[Pointer]:
    """The best first, by their paths in the project. Those that the `entry` script defines or names are favoured."""
    texts = module_texts(project, entry)
    entry_path = entry.path if entry else ""
    found: list[_Candidate] = []
    room = _MOST_PARSED
    for path in sorted(texts, key=lambda path: -_file_score(path, entry_path)):
        if room > 0 and not (found and is_aside(path)) and (_is_of_rates(path) or _SIGN.search(texts[path])):
            pieces = [piece for piece in _TOP_LEVEL.split(texts[path]) if _is_of_rates(path) or _SIGN.search(piece)]
            room -= sum(map(len, pieces))
            found += _in_file(path, pieces, texts[path])
    best = sorted(found, key=lambda each: -each.score - _file_score(each.pointer.file, entry_path))[:40]
    configs = "\n".join(config_texts(project).values()) if len(best) > 1 else ""
    scores = {each.pointer: each.score + _use_score(each.pointer, texts, configs, entry_path) for each in best}
    return sorted(scores, key=lambda pointer: -scores[pointer])[:_MOST_LISTED]


def module_texts(project: Project, entry: Source | None) -> dict[str, str]:
    """The modules that mention a rate, less the old copies. A project that is too large to list gives none."""
    texts = {entry.path: entry.text} if entry else {}
    with suppress(InputError):
        for path in project.paths():
            if path.endswith(".py") and path not in texts and not is_test(path) and not is_not_current(path):
                with suppress(InputError):
                    data = project.read(path)
                    if any(word in data for word in _WORDS):
                        texts[path] = data.decode(errors="replace").replace("\r\n", "\n").lstrip("\ufeff")
    return texts


def config_texts(project: Project, name: str = "sched") -> dict[str, str]:
    """Its configs and launch scripts that mention a scheduler, or have this name in small or capital letters."""
    texts = {}
    with suppress(InputError):
        paths = [path for path in project.paths() if path.endswith((".yaml", ".yml", ".json", ".toml", ".sh"))]
        for path in paths[:300]:
            with suppress(InputError):
                text = project.read(path)[:20_000].decode(errors="replace")
                if "sched" in text or name in text.lower():
                    texts[path] = text
    return texts


def _is_of_rates(path: str) -> bool:
    return bool(re.search(r"(^|/)(lr|learning_rate)[^/]*$", path))


def _file_score(path: str, entry: str) -> float:
    named = bool(re.search(r"sched|(\b|_)lr|optim", posixpath.basename(path)))
    is_beside = bool(entry) and path.partition("/")[0] == entry.partition("/")[0]
    return 4 * (path == entry) + named + is_beside / 2 - 5 * (is_aside(path) and path != entry) - path.count("/") / 10


def _use_score(pointer: Pointer, texts: Mapping[str, str], configs: str, entry: str) -> float:
    """What the entry script calls is likelier than what only a config names, and that than what nothing uses."""
    name = pointer.function.partition(".")[0]
    word = re.compile(rf"\b{re.escape(name)}\b")
    uses = {path: len(word.findall(text)) - (path == pointer.file) for path, text in texts.items() if name in text}
    is_shadowed = pointer.file != entry and re.search(rf"(def|class) {re.escape(name)}\b", texts.get(entry, ""))
    users = sum(map(bool, uses.values()))
    score = _file_score(pointer.file, entry) + bool(users) + min(users, 8) / 8
    score += 3 * bool(uses.get(entry) and pointer.file != entry and not is_shadowed)
    score += any(count and "train" in path for path, count in uses.items())
    return score + (min(len(word.findall(configs)), 4) / 2 if name in configs else 0)


def _in_file(path: str, pieces: list[str], text: str) -> Iterator[_Candidate]:
    """Only the top-level definitions with a sign are parsed, unless one of them was cut out of a string."""
    try:
        trees = [parse_script(piece, path) for piece in pieces] if len(text) > 20_000 else [parse_pasted(text, path)]
    except InputError:
        try:
            trees = [parse_pasted(text, path)]
        except InputError:
            return
    scores = {chain: _score(chain, path) for tree in trees for chain in syntax.definitions(tree.body)}
    for chain, score in scores.items():
        if score > 0 and not _is_part_of_another(chain, scores):
            yield _Candidate(Pointer(path, syntax.qualified(chain)), score)


def _is_part_of_another(chain: tuple[Definition, ...], scores: Mapping[tuple[Definition, ...], float]) -> bool:
    """A scheduler's method and a factory's closure are drawn through the scheduler and the factory."""
    for size in range(1, len(chain)):
        outer = chain[size - 1]
        is_whole = not isinstance(outer, ast.FunctionDef) or syntax.training_loop(outer) is None
        if (
            is_whole
            and not isinstance(chain[size], ast.ClassDef)
            and scores[chain[:size]] >= scores[chain] - 2
            and scores[chain[:size]] > 0
        ):
            return True
    return False


def _score(chain: tuple[Definition, ...], path: str) -> float:
    """How much a definition looks like a schedule of the rate. It is 0 without evidence from its code."""
    node = chain[-1]
    name = syntax.defined_name(node) or ""
    is_of_rate = bool(_RATE_NAME.search(name))
    if _NO_SCHEDULE.search(name) or (names.NOT_OF_A_RATE.search(name) and not is_of_rate):
        return 0
    if len(chain) > 1 and _abstract_methods(chain[-2]) & {
        each.removeprefix("self.") for each in facts(node).calls.split()
    }:
        return 0  # Only a subclass can be drawn.
    is_named = is_of_rate or bool(_SCHEDULE_NAME.search(syntax.qualified(chain) if _is_config(node) else name))
    is_named |= _is_of_rates(path) and len(chain) == 1
    words = facts(node).words
    has_rate = is_of_rate or bool(_RATE_WORD.search(words))
    has_shape = bool(_SHAPE_WORD.search(words))
    is_shaped = is_named and has_shape and not names.NOT_OF_A_RATE.search(posixpath.basename(path))
    if not (has_rate or is_shaped or (syntax.BUILDS.search(words) and "warmup" in ast.unparse(node))):
        return 0
    if isinstance(node, ast.ClassDef):
        evidence = _class_evidence(node) if is_named or any(_RATE_NAME.search(last_name(b)) for b in node.bases) else 0
    else:
        evidence = _function_evidence(node, is_named, has_shape)
    is_cosine = "cos" in words.split() or "cos" in name.lower()
    is_part = name.startswith("_") or _wraps_another(node) or bool(re.search("dummy|const", name, re.IGNORECASE))
    return evidence and evidence + 2 * has_rate + is_named + has_shape + is_cosine / 2 - 2 * is_part


def _is_config(node: Definition) -> bool:
    return isinstance(node, ast.ClassDef) and node.name == "Config"


def _wraps_another(node: Definition) -> bool:
    """Whether it needs a scheduler or a function, which nobody can give by name."""
    body = node.body if isinstance(node, ast.ClassDef) else []
    fields = [last_name(each.target) for each in body if isinstance(each, ast.AnnAssign) and each.value is None]
    functions = [each for each in body if syntax.defined_name(each) == "__init__"] or [node]
    for function in functions:
        if isinstance(function, ast.FunctionDef):
            fields += [name for name, default in syntax.parameters(function).items() if default is None]
    return any(re.fullmatch(r"(\w+_)?(schedulers?|lambda|fn|func)|inner", name) for name in fields)


def _abstract_methods(node: Definition) -> set[str]:
    """Those that a class leaves to its subclasses."""

    def is_abstract(method: ast.FunctionDef) -> bool:
        only_raises = isinstance(method.body[-1], ast.Raise) and len(method.body) <= 2
        return "abstractmethod" in facts(method).words or (only_raises and "NotImplemented" in facts(method).words)

    body = node.body if isinstance(node, ast.ClassDef) else []
    return {each.name for each in body if isinstance(each, ast.FunctionDef) and is_abstract(each)}


def _class_evidence(node: ast.ClassDef) -> float:
    methods = [each for each in node.body if isinstance(each, ast.FunctionDef)]
    is_subclass = bool(methods) and any("LR" in last_name(base) for base in node.bases)
    computes = any(map(_computes, methods)) or syntax.BUILDS.search(facts(node).calls) or is_subclass
    return 3 if computes and not _abstract_methods(node) else 0


def _function_evidence(node: ast.FunctionDef | ast.Assign, is_named: bool, has_shape: bool) -> float:
    function = node.value if isinstance(node, ast.Assign) else node
    if not isinstance(function, ast.FunctionDef | ast.Lambda):
        return 0
    if isinstance(function, ast.FunctionDef) and (loop := syntax.training_loop(function)):
        is_built = bool(syntax.scheduler_assignments(function.body))
        is_computed = syntax.writes_rate(loop) and not re.search(r"(^|_)lr$|sched", facts(loop).calls, re.MULTILINE)
        return 1 if is_built != syntax.writes_rate(loop) and (is_built or is_computed) else 0
    takes_step = any(names.is_counter(name) or names.may_be_counter(name) for name in syntax.parameters(function))
    reads_step = any(names.is_counter(ast.unparse(each)) for each in syntax.paths_read(function))
    is_per_step = (takes_step or reads_step) and _computes(function)
    if is_per_step and syntax.writes_rate(function):
        return 4 if has_shape else 2
    if is_named and is_per_step and _has_result(function):
        return 3
    is_deferred = isinstance(function, ast.FunctionDef) and syntax.deferred_schedulers(function.body)
    if syntax.BUILDS.search(facts(function).calls) or is_deferred:
        return 3 if is_named else 1.5
    name = syntax.defined_name(node) or ""
    takes_optimizer = any(map(names.is_optimizer, syntax.parameters(function)))
    if (
        "schedul" in name
        and _has_result(function)
        and (takes_optimizer or (_RATE_NAME.search(name) and _computes(node)))
    ):
        return 2.5
    is_array = re.search(r"(linspace|concatenate)$", facts(function).calls, re.MULTILINE)
    return 2 if is_named and (syntax.makes_schedule(function) or (is_array and has_shape)) else 0


def _computes(node: ast.AST) -> bool:
    """Whether it has arithmetic of its own, and does not only pass a rate on."""
    operations = (each.op for each in ast.walk(node) if isinstance(each, ast.BinOp | ast.AugAssign))
    return any(isinstance(each, ast.Mult | ast.Div | ast.Pow) for each in operations)


def _has_result(node: ast.FunctionDef | ast.Lambda) -> bool:
    returns = (each for each in ast.walk(node) if isinstance(each, ast.Return))
    return isinstance(node, ast.Lambda) or any(each.value for each in returns)
