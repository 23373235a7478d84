import ast
import re

from schedlab.core.bundle import ROOT
from schedlab.core.errors import InputError
from schedlab.ui import words

SHOWN_IN_THE_APP = ("checks", "curriculum", "design", "forecast", "frameworks", "logs", "schedules", "studies")
OUR_FLAGS = re.compile(
    r" --(reward|step|rows|decimal|length|noise|episode-length|to|into|set|variant|tolerance"
    r"|loss|rate|warmup)\b"
)


def texts():
    for package in SHOWN_IN_THE_APP:
        for path in (ROOT / "schedlab" / package).rglob("*.py"):
            tree = ast.parse(path.read_text(encoding="utf-8"))
            parts = {id(part) for node in ast.walk(tree) if isinstance(node, ast.JoinedStr) for part in node.values}
            for node in ast.walk(tree):
                if isinstance(node, ast.JoinedStr):
                    yield "".join(part.value if isinstance(part, ast.Constant) else "x" for part in node.values)
                elif isinstance(node, ast.Constant) and isinstance(node.value, str) and id(node) not in parts:
                    yield node.value


def test_no_message_of_the_library_names_a_flag_in_the_app():
    with_flags = [text for text in texts() if OUR_FLAGS.search(text)]
    assert with_flags and [text for text in map(words.in_app_words, with_flags) if OUR_FLAGS.search(text)] == []


def test_a_target_goes_by_its_label_and_a_path_into_the_model_is_left_out():
    assert words.in_app_words("Export to rllib-python for that.") == "Export to RLlib Python for that."
    assert words.message(InputError("schedules.: ''", "It needs a name.")) == "It needs a name."
    assert words.message(InputError("run.yaml, line 3", "It is cut.")) == "run.yaml, line 3: It is cut."
