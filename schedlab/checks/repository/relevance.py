"""Which of a folder's files are worth reading, and which refusals are worth telling."""

import ast
import os
import re
from collections.abc import Iterator

from schedlab.core import limits
from schedlab.core.errors import InputError
from schedlab.frameworks import registry
from schedlab.frameworks.adapter import Format
from schedlab.frameworks.entry_points import is_no_training, is_test
from schedlab.frameworks.lookalikes import is_table
from schedlab.frameworks.source import NeedsValues, Source
from schedlab.pyreader.project import CODE_SUFFIXES
from schedlab.pyreader.syntax import parse_script

# All of these are searched for in lower case.
_OPTIMIZING = ("optim.", "optimizer", "optimiser", "learning_rate", "lr=", "lr =", "lr_", "_lr", ".fit(", ".learn(")
_OF_CONFIGS = ("\n_base_", "read_base(", "param_scheduler", "optim_wrapper", "!yolo ")
"""Python that holds settings, and may have no word of training."""
_TRAINING = (
    *_OPTIMIZING,
    "_schedule(",
    "train",
    "learn",
    "lr:",
    'lr"',
    "lr(",
    "--lr",
    "config()",
    "thresholds",
    "schedlab",
    *_OF_CONFIGS,
)
_LAUNCHER = re.compile(r"train|main|^run")
_RATE = re.compile(r"(?<![a-z])lr(?![a-z])|learning.?rate|trainer_type|curriculum|^\W*schedlab\W*:", re.MULTILINE)
_SCHEDULE = re.compile(
    r"lr[_-]?(schedul|decay|warm)|learning[_-]?rate[_-]?(schedul|decay)|anneal[_-]lr|optimizers\.schedules"
    r"|warm_?up[_-]?(steps|epochs|ratio|iters|lr)|(decay|cosine|linear|polynomial)_schedule\(|\blr *[*/]="
)
_OWN_SCHEDULE = re.compile(
    r"lr_scheduler\.\w+\(|\wlr\(\s*\w*opt|\[.lr.\] *[*/]?=[^=]|configure_optimizers|\.learn\(|rllib|--learning.rate"
)
_STARTS_TRAINING = re.compile(r"\b(train|fit|learn)\w*\((?!mode|true|false)|import (run_)?train\w*$", re.MULTILINE)
_STARTING = re.compile(r"train(?<!strain)|learn|schedul|^(main|run|fit|step|launch|lr)(_|$)|lr$")
_COMMENT = re.compile(r"^#.*", re.MULTILINE)
_STATEMENT = re.compile(r"\n(?=[^\s)\]}])")
_DEFINITIONS = ("def ", "async def ", "class ", "@", "import ", "from ")
_DEFINED = re.compile(r"^def (\w+)", re.MULTILINE)
_WORD = re.compile(r"\w+")
_OF_PARTS = ("left-to-trainer", "config-incomplete")
"""The codes of refusals of a file that is a part of others, and is checked with those."""
_SMALL_DATA = 50_000
"""A config can leave every rate to its trainer, so one up to this size is read whatever its words."""


def first_words(path: str) -> str:
    """A file's start, good enough to look for words in, whatever its encoding."""
    with open(path, "rb") as file:
        return file.read(limits.CONFIG_BYTES).replace(b"\0", b"").lower().decode("latin-1")


def _has_any(text: str, words: tuple[str, ...]) -> bool:
    """Several times faster than one pattern of them all."""
    text = text.replace("constrain", "")
    return any(word in text for word in words)


def may_train(path: str, words: str) -> bool:
    """The cheap test, before a file is parsed."""
    name = os.path.basename(path).lower()
    if name.endswith(".py"):
        return _has_any("\n" + words, _TRAINING) or bool(_LAUNCHER.search(name))
    return name.endswith(".ipynb") or len(words) < _SMALL_DATA or _has_any(words, _TRAINING)


def holds_settings(words: str) -> bool:
    """Whether it is Python that only states a trainer's settings, and so may look like no training script."""
    return _has_any("\n" + words, _OF_CONFIGS) or ("yolo" in words and (".train(" in words or "train " in words))


def is_for_other_work(path: str, words: str) -> bool:
    """Whether it is a test, or shows no sign of training. To follow its imports would take long, and find nothing."""
    if holds_settings(words):
        return False
    if not path.lower().endswith((*CODE_SUFFIXES, ".sh")) or _OWN_SCHEDULE.search(words):
        return False
    if is_test(path):
        return True
    may_start = _LAUNCHER.search(os.path.basename(path).lower()) or _STARTS_TRAINING.search(words)
    return is_no_training(path, words) and not may_start and not _RATE.search(words)


def is_library(source: Source) -> bool:
    """A module that defines functions and starts nothing. Its rates depend on its callers, and are checked there."""
    if not source.name.lower().endswith(CODE_SUFFIXES):
        return False
    if any(format.is_handed_over(source) for format in registry.formats().values()):
        return False
    words = source.text.lower()
    if not may_train(os.path.splitext(source.name)[0] + ".py", words) or _only_defines(source.text):
        return True
    try:
        tree = parse_script(source.text, source.name)
    except InputError:
        return not _RATE.search(words)
    nodes = list(_run_on_import(tree))
    functions = {node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)}
    # Libraries call their own functions too, to register things. It counts where there is an optimizer.
    trainers = functions if _has_any(words, _OPTIMIZING) else set()
    if any(_starts(node, trainers) for node in nodes):
        return False
    # Without a function, it is settings or a snippet, unless it only passes names on.
    return bool(functions) or not any(isinstance(node, ast.Call | ast.ClassDef) for node in nodes)


def _only_defines(code: str) -> bool:
    """Settles most modules by their unindented lines, which is far cheaper than a syntax tree."""
    functions = set(_DEFINED.findall(code))
    if "__main__" in code or not (functions or "\n    def " in code):
        return False
    statements = _STATEMENT.split(_COMMENT.sub("", code))
    rest = "\n".join(each for each in statements if not each.startswith((*_DEFINITIONS, "__all__")))
    return not any(word in functions or _STARTING.search(word.lower()) for word in set(_WORD.findall(rest)))


def _run_on_import(tree: ast.Module) -> Iterator[ast.AST]:
    waiting: list[ast.AST] = [tree]
    while waiting:
        yield (node := waiting.pop())
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
            waiting += node.body if isinstance(node, ast.ClassDef) else ast.iter_child_nodes(node)


def _starts(node: ast.AST, functions: set[str]) -> bool:
    match node:
        case ast.Constant("__main__"):
            return True
        case ast.Expr(ast.Call(ast.Name(name))) if name in functions:
            return True
        case ast.Expr(ast.Call(args=[ast.Name(name)])) if name in functions:
            return True
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name), _, keywords):
            words = [name, *(keyword.arg or "" for keyword in keywords)]
            return any(_STARTING.search(word.lower()) for word in words)
    return False


def is_misread(source: Source, format: Format | None) -> bool:
    """Pasted code has no name, so Python is told by content. In a folder, the suffix knows better."""
    return format is not None and format.syntax == "python" and not source.name.lower().endswith(CODE_SUFFIXES)


def seems_to_schedule(error: InputError, format: Format | None, source: Source, words: str) -> bool:
    """Whether a file that was refused is worth listing. `format` claimed it, and `words` serve if it has no text."""
    if format is None and source.name.lower().endswith(".json") and (not source.text or is_table(source)):
        return False  # A run's results repeat its settings.
    if error.code in _OF_PARTS:
        return False
    words = source.text.lower() or words
    if isinstance(error, NeedsValues) or (format is not None and format.syntax != "python"):
        return True
    # A reader that found no training at all refuses the file as a whole, and one that got stuck names the line.
    line = error.location.line or 0
    got_stuck = line > (0 if format is None else 1) and not source.name.lower().endswith(".sh")
    if got_stuck and (format is not None or _RATE.search(words)):
        return True
    return bool(_SCHEDULE.search(words))
