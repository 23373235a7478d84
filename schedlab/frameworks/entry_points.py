"""The scripts of a project that start a training run."""

import posixpath
import re
from collections import Counter
from contextlib import suppress

from schedlab.core.errors import InputError, quoted, suggestion
from schedlab.core.location import in_option
from schedlab.pyreader.project import CODE_SUFFIXES, Project

# The patterns for a script's text are searched for in lower case.
_STARTS = re.compile(
    r"\n(if +(__name__|.__main__.) *==|(for|while) |(main|train|run)\w*\(|[\w.]+\.(fit|train|learn)\()"
)
_STEPS = re.compile(r"\.(step|fit|train|learn)\(")
_UPDATES = re.compile(r"\.(backward\(|fit\(|learn\(|minimize\(|run_training\()|\.step\(\)|trainer\.train\(")
_SETS_UP = ("optim.", "optimizer", "lr_scheduler", "rllib", "trainer", "trainingarguments", "learning_rate")
_CALLS_TRAINING = re.compile(
    r"(train|fit|learn)\w*\((?!\)|false|true|mode)|(?<![.\w])train\(|solver\(|agent\.(train|learn|update|step)|runner"
)
_IMPORTS_TRAINING = re.compile(r"\n(from|import) [\w., ]*(train|scaffold|engine)")
_NAMES = (
    (6, re.compile(r"(^|_)(pre_?)?train(ing)?$|^pretrain(?!ed)")),
    (5, re.compile(r"train(?!e[rd])|^(__)?main(__)?$")),
    (4, re.compile(r"^main")),
    (3, re.compile(r"trainer|fine_?tun|main|^run")),
)
_PLAIN_NAME = 4
_SUBMITS = re.compile(r"submitit|sagemaker|slurm")
_OTHER_WORK = re.compile(
    r"(^|[/_.-])(tests?|conftest|eval\w*|demos?|docs?|tutorials|setup|bench\w*|infer\w*|predict\w*|generat(e|ion)|sampl(e|ing)"
    r"|convert\w*|export\w*|merge|prepare|preprocess\w*|download\w*|extract\w*|visuali[sz]\w*|plot\w*|serve|server"
    r"|inspect|split|stats|(pre_)?encode|gradio|webui|app|cache|tok|tokeni[sz]e\w*|profil\w*|debug)([/_.-]|$)"
)
_NOT_CURRENT = re.compile(
    r"(^|[/_.-])(records?|archived?|legacy|deprecated|old|backup|bak|third_?party|3rd_?party|vendor(ed)?|externals?"
    r"|dependencies|deps|submodules|experimental|dev|contrib|extensions)([/_.-]|$)"
)
_TEST = re.compile(r"(^|/)(tests?/|test_[^/]*$|conftest\.py$)|_tests?\.py$")
_LAUNCH = re.compile(r"\b(python[\d.]*|torchrun|deepspeed|accelerate launch|srun|uv run)\b(?:.*\\\n)*.*")
_LAUNCHED = re.compile(r"([\w./-]+)\.py\b|-m +([\w.]+)")
_DECLARED = re.compile(r"""^["']?[\w-]+["']? *= *["']([\w.]+):\w+["']""", re.MULTILINE)
_MOST_LAUNCH_SCRIPTS = 60


def _plain(path: str) -> str:
    return path.replace("\\", "/").lower()


def is_test(path: str) -> bool:
    return bool(_TEST.search(_plain(path)))


def is_aside(path: str) -> bool:
    """Whether its path says that a file is for other work than training, is an old copy, or is another project's."""
    return bool(_OTHER_WORK.search(_plain(path))) or is_not_current(path)


def is_not_current(path: str) -> bool:
    return bool(_NOT_CURRENT.search(_plain(path)))


def _name_score(path: str) -> int:
    stem = posixpath.splitext(posixpath.basename(_plain(path)))[0]
    return next((score for score, pattern in _NAMES if pattern.search(stem)), 0)


def may_stand_in(path: str, best: str) -> bool:
    """Whether a script may be drawn in the place of the best one. It must be named as surely as one that trains."""
    return not is_aside(path) and _name_score(path) >= min(_name_score(best), _PLAIN_NAME)


def looks_like_training(path: str, words: str) -> bool:
    """Whether a script updates a model or has that done, as far as its path and its text in lower case tell."""
    is_named = _name_score(path) > 0
    sets_up = any(word in words for word in _SETS_UP)
    if _UPDATES.search(words):
        return sets_up or is_named or ".learn(" in words
    if _OTHER_WORK.search(posixpath.basename(_plain(path))):
        return False
    if is_named:
        return sets_up or bool(_CALLS_TRAINING.search(words)) or bool(_IMPORTS_TRAINING.search(words))
    return sets_up and bool(_CALLS_TRAINING.search(words) or re.search(r"trainer\(|\.train\(\)|rllib|lr\(", words))


def is_no_training(path: str, words: str) -> bool:
    """Whether it is a test, or code for inference or for data. Nobody misses the curve of such a file."""
    return path.lower().endswith(CODE_SUFFIXES) and (is_test(path) or not looks_like_training(path, words))


def entry_points(project: Project) -> list[str]:
    """The likeliest first: by their names, their places, and how often the project's own instructions launch them."""
    paths = project.paths()
    evidence = {}
    for path in paths:
        if path.endswith(CODE_SUFFIXES):
            with suppress(InputError):
                words = "\n" + project.read(path).lower().decode("latin-1").removeprefix("\xef\xbb\xbf")
                starts = path.endswith("__main__.py") or (_STEPS if path.endswith(".ipynb") else _STARTS).search(words)
                if starts and looks_like_training(path, words):
                    evidence[path] = bool(_UPDATES.search(words)) - 2 * bool(_SUBMITS.search(path) or "submit" in words)
    launches = _launches(project, paths) if len(evidence) > 1 else Counter()

    def rank(path: str) -> tuple[bool, bool, float, int]:
        launched = sum(count for name, count in launches.items() if f"/{path}".endswith(f"/{name}"))
        score = _name_score(path) + evidence[path] + bool(launched) + min(launched, 8) / 4 - path.count("/") / 2
        return is_test(path), is_aside(path), 3 * path.endswith(".ipynb") - score, len(path)

    return sorted(evidence, key=rank)


def _launches(project: Project, paths: list[str]) -> Counter[str]:
    """How much the README, the packaging and the shell scripts speak for each script, by the end of its path."""
    found: Counter[str] = Counter()
    scripts = sorted((path for path in paths if path.endswith(".sh") and not is_aside(path)), key=len)
    for path in ["README.md", *scripts[:_MOST_LAUNCH_SCRIPTS]]:
        for line in _LAUNCH.finditer(_text(project, path)):
            for script, module in _LAUNCHED.findall(line[0]):
                found[f"{script.lstrip('./') or module.replace('.', '/')}.py"] += 1 if path in scripts else 3
    for module in _DECLARED.findall(_text(project, "pyproject.toml")):
        found[f"{module.replace('.', '/')}.py"] += 3
    return found


def _text(project: Project, path: str) -> str:
    with suppress(InputError):
        return project.read(path).decode(errors="replace").replace("\r\n", "\n")
    return ""


def chosen(entries: list[str], variant: str) -> str:
    """By its path, its file's name, or its number from 1."""
    numbered = {str(number): path for number, path in enumerate(entries, 1)}
    by_name = {posixpath.basename(path): path for path in reversed(entries)}
    if found := (numbered | by_name | {path: path for path in entries}).get(variant):
        return found
    raise InputError(
        in_option("variant"), f"The project has no entry point {quoted(variant)}.", suggestion(variant, entries)
    )
