"""No message of the library names a flag, and every front end can spell each option that a hint names."""

import ast
import inspect
import re

import pytest

import schedlab
from schedlab.cli.spelling import as_flags, flag_of
from schedlab.core.bundle import ROOT
from schedlab.core.diagnostics import info
from schedlab.core.hints import Command, Hint, Option, in_python
from schedlab.core.location import Location, in_design
from schedlab.ui.spelling import as_inputs, spelled
from tests.api.test_commands_match_functions import COMMANDS, flags

LIBRARY = [path for path in (ROOT / "schedlab").rglob("*.py") if not {"cli", "ui"} & set(path.relative_to(ROOT).parts)]
NOT_MESSAGES = ("__main__.py", "reference.py", "constructors.py")
"""Contributors' commands, and the writers of generated files."""
TREES = {path: ast.parse(path.read_text(encoding="utf-8")) for path in LIBRARY if path.name not in NOT_MESSAGES}
OUR_FLAGS = {flag for command in COMMANDS for flag in flags(command)}
OUR_COMMAND = re.compile(rf"\bschedlab ({'|'.join(COMMANDS)})\b")
ALSO_THE_TRAINERS = {"--config", "--env", "--seed", "--epochs", "--batch-size"}
"""Messages name these as flags of mlagents-learn or of the user's script."""


def texts(tree):
    """Every string but the docstrings."""
    docstrings = {id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    strings = (node for node in ast.walk(tree) if isinstance(node, ast.Constant) and isinstance(node.value, str))
    return [node.value for node in strings if id(node) not in docstrings]


def first_arguments(function):
    calls = (node for tree in TREES.values() for node in ast.walk(tree) if isinstance(node, ast.Call))
    named = (call for call in calls if getattr(call.func, "id", "") == function and call.args)
    return sorted({call.args[0].value for call in named if isinstance(call.args[0], ast.Constant)})


def test_the_library_names_no_flag():
    found = [
        (path.name, text)
        for path, tree in TREES.items()
        for text in texts(tree)
        if set(re.findall(r"--[a-z-]+", text)) & (OUR_FLAGS - ALSO_THE_TRAINERS) or OUR_COMMAND.search(text)
    ]
    assert found == []


@pytest.mark.parametrize("name", first_arguments("Option"))
def test_an_option_in_a_hint_exists_in_every_front_end(name):
    functions = [getattr(schedlab, each) for each in schedlab.__all__ if each[0].islower() and each != "stages"]
    keywords = {keyword for function in functions for keyword in inspect.signature(function).parameters}
    assert name in keywords or flag_of(name) in flags("export")
    assert flag_of(name) in OUR_FLAGS or name == "arguments"
    assert "--" not in as_inputs(Option(name))


@pytest.mark.parametrize("name", first_arguments("Command"))
def test_a_command_in_a_hint_exists_in_every_front_end(name):
    assert callable(getattr(schedlab, name))
    assert as_flags(Command(name)).split()[1] in COMMANDS
    assert as_inputs(Command(name))


def test_each_front_end_has_its_own_spelling():
    hint = Hint("Export it with ", Option("to", "rllib-python"), ".")
    assert [hint.text(spelling) for spelling in (in_python, as_flags, as_inputs)] == [
        "Export it with to='rllib-python'.",
        "Export it with --to rllib-python.",
        "Export it with “RLlib Python”.",
    ]


def test_the_app_keeps_a_location_only_if_it_is_in_a_file():
    assert spelled(info("a", "It needs a name.", at=in_design("schedules"))) == "It needs a name."
    assert spelled(info("a", "It is cut.", at=Location("run.yaml", 3))) == "run.yaml, line 3: It is cut."


def test_a_python_caller_is_told_a_keyword():
    with pytest.raises(schedlab.InputError) as refusal:
        schedlab.loads("opt = torch.optim.SGD(p, lr=args.lr)\nfor epoch in range(3):\n    opt.step()", assume=False)
    assert "values={'args.lr'" in refusal.value.mend


def test_an_option_that_a_target_ignores_is_named_as_it_was_given(run):
    _, _, err = run("export mlagents.yaml --to rllib --param beta")
    assert "note: --param: This option means nothing" in err
