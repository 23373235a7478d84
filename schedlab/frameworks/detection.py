"""Which format a file has. It is claimed on positive evidence only, or else the message says what it looks like."""

import ast
import re
from pathlib import PurePath
from typing import TYPE_CHECKING

from schedlab.core.errors import InputError, quoted
from schedlab.core.location import Location
from schedlab.design import file as design_file
from schedlab.frameworks import registry
from schedlab.frameworks.source import Source
from schedlab.pyreader.project import Project
from schedlab.pyreader.syntax import check_density, parse_script
from schedlab.sources.shell.detection import is_shell

if TYPE_CHECKING:
    from schedlab.frameworks.adapter import Format, Syntax

_PYTHON_LINE = re.compile(r"^[ \t>]*(import \w|from \S+ import |(class|def) \w|[\w.]+ *= *\S|[\w.]+\()", re.MULTILINE)
_YAML_LINE = re.compile(r"^[ \t]*(- +)?(?!else:|try:|except:|finally:)\"?[\w./-]+\"? *:(?!.*\s=\s)(\s|$)", re.MULTILINE)
_JSON_LINES = re.compile(r"\{.*\}\s*\n\{")
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m|\[(\d\d;){0,3}(00?|39)m")
"""Copying often loses the escape character, and then only the code that ends a colour is sure."""
_FEW_FILES = 50
_YAML_SUFFIXES = (".yaml", ".yml", ".json")


def format_of(source: Source) -> "Format | None":
    """None for a design file."""
    if not source.text.strip():
        raise InputError(source.name, "The file is empty.", "Check that it was saved.")
    _refuse_colour_codes(source)
    if PurePath(source.name).suffix == ".py" or _PYTHON_LINE.search(source.text[:2000]):
        check_density(source.text, source.name)
    syntax = _syntax(source)
    if syntax == "yaml" and design_file.is_design(source.data):
        return None
    readable = syntax in ("python", "shell") or (syntax == "yaml" and isinstance(source.data, dict))
    candidates = registry.formats_for(source, syntax) if readable and syntax else []
    scores = [format.detect(source) for format in candidates]
    if max(scores, default=0) > 0:
        return candidates[scores.index(max(scores))]
    from schedlab.frameworks.lookalikes import looks_like

    what, hint = looks_like(source, syntax)
    kinds = ", ".join(format.label for format in registry.formats().values())
    raise InputError(source.name, what, hint or f"Give a design, or one of these: {kinds}.")


def config_of(project: Project) -> str | None:
    """The one config or launch script among a few files that names all the others, itself or through them."""
    paths = project.paths()
    if not 1 < len(paths) <= _FEW_FILES:
        return None
    texts = {path: project.read(path).decode("latin-1") for path in paths}
    named = {path for path in paths for other in paths if other != path and _is_named(path, texts[other])}
    tops = [path for path in paths if path not in named]
    return tops[0] if len(tops) == 1 else None


def _is_named(path: str, text: str) -> bool:
    """A module may be imported, and is then named without its suffix."""
    file = PurePath(path)
    return file.name in text or (file.suffix == ".py" and f"{file.stem} import" in text)


def _refuse_colour_codes(source: Source) -> None:
    """They hide a file's words, so any other cause would be a wrong one. Code may have them in its strings."""
    found = _COLOUR_CODE.search(source.text)
    if found is None:
        return
    from schedlab.frameworks.lookalikes import is_table

    if _is_code(source) or _is_data(source) or is_table(source):
        return
    line = source.text.count("\n", 0, found.start()) + 1
    what = f"It holds a terminal's colour codes, such as {quoted(found[0])}."
    hint = "Give the file itself and not a terminal's view of it, or remove the codes."
    raise InputError(Location(source.name, line), what, hint)


def _syntax(source: Source) -> "Syntax | None":
    """The language that the text is in, or tries to be in. None for any other text."""
    text = source.text.replace("\r", "\n")
    suffix = PurePath(source.name).suffix.lower()
    if _is_toml(source):
        return None
    if is_shell(source.name, source.text):
        return "shell"
    python_lines = len(_PYTHON_LINE.findall(text))
    yaml_lines = len(_YAML_LINE.findall(text))
    if (python_lines or source.is_notebook) and _is_code(source):
        return "python"
    if _is_data(source) and (yaml_lines >= python_lines or suffix in _YAML_SUFFIXES or source.is_json):
        return "yaml"
    # Neither parses. The error to show is that of the language which was meant.
    if suffix in (".csv", ".tsv", ".log") or _JSON_LINES.match(text):
        return None
    if suffix in _YAML_SUFFIXES:
        return "yaml"
    if suffix == ".py" or python_lines > yaml_lines:
        return "python"
    return "yaml" if yaml_lines or text.lstrip().startswith("{") else None


def _is_toml(source: Source) -> bool:
    if PurePath(source.name).suffix.lower() not in ("", ".toml"):
        return False
    from schedlab.frameworks.lookalikes import toml_of

    return toml_of(source) is not None


def _is_code(source: Source) -> bool:
    """`lr: 0.1` is valid Python too, as an annotation, and so is most JSON."""
    try:
        statements = parse_script(source.text, source.name).body
    except InputError:
        return False
    return any(
        not (isinstance(statement, ast.AnnAssign) and statement.value is None)
        and not (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Dict | ast.List))
        for statement in statements
    )


def _is_data(source: Source) -> bool:
    try:
        return isinstance(source.data, dict | list)
    except InputError:
        return False
