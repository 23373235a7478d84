"""What the last release offered is still there, but for what CHANGELOG.md lists.

tests/design and tests/ui pin what users have stored.
"""

import inspect
import json
import pkgutil
from pathlib import Path

import pytest

import schedlab
from schedlab.frameworks.registry import formats, targets
from tests.released.surface import surface

NEW_DEFAULTS = {("fit", "clock"): "None"}
REMOVED_PAGES = {"try_it"}


@pytest.fixture(params=sorted(Path(__file__).parent.glob("*.json")), ids=lambda path: path.stem)
def released(request):
    return json.loads(request.param.read_text())


def test_every_flag_is_still_taken(released):
    now = surface()["flags"]
    for command, flags in released["flags"].items():
        assert flags.items() <= now[command].items(), command


def test_every_function_takes_its_arguments_as_before(released):
    now = surface()["functions"]
    for name, parameters in released["functions"].items():
        by_word = {parameter[0]: parameter for parameter in now[name]}
        for place, (word, kind, default) in enumerate(parameters):
            current = by_word[word] if kind in ("KEYWORD_ONLY", "VAR_KEYWORD") else now[name][place]
            default = NEW_DEFAULTS.get((name, word), default)
            # One that had to be given may gain a default.
            assert current == [word, kind, current[2] if default == repr(inspect.Parameter.empty) else default], name


def test_every_name_and_page_is_still_there(released):
    assert set(released["names"]) <= set(surface()["names"])
    assert set(released["pages"]) - REMOVED_PAGES <= set(surface()["pages"])


def test_the_names_that_commands_and_stored_designs_use_are_still_known():
    assert set(targets()) >= {
        *("mlagents", "mlagents-plugin", "rllib", "rllib-python"),
        *("torch", "ga3c", "legacy-curriculum", "lesson-controller"),
    }
    assert set(formats()) >= {"mlagents", "mlagents_legacy", "curriculum", "rllib", "ga3c", "torch"}


def test_no_subpackage_hides_a_function():
    """Importing `schedlab.explain` as a package would replace the function of that name."""
    assert {module.name for module in pkgutil.iter_modules(schedlab.__path__)} & set(schedlab.__all__) == {"stages"}
