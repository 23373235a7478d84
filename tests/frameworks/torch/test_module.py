"""An exported module, opened again."""

import ast

import pytest

from schedlab.core.diagnostics import sentences
from schedlab.design.gallery import examples
from schedlab.design.model import Note
from schedlab.frameworks import import_bytes
from tests.frameworks.designs import design, export, read, schedule
from tests.frameworks.test_registries import NASTY

SCHEDULED = {name: example for name, example in examples().items() if example.schedules}


def is_for_gymnasium(design):
    """Its lessons need code of their own, so this export refuses it."""
    return design.curriculum is not None and design.curriculum.is_for_gymnasium


@pytest.mark.parametrize("name", [name for name, each in SCHEDULED.items() if not is_for_gymnasium(each)])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_it_is_the_same_design(name, newline):
    text = export(SCHEDULED[name], "torch").text.replace("\n", newline)
    assert read(text, "schedule.py").replace(origin=None) == SCHEDULED[name]


def test_any_schedule_can_be_the_optimizer_s_and_any_text_a_note():
    wanted = design(entropy=schedule("linear", 0.01)).replace(title=NASTY, notes=(Note(text=f"a\n\n  {NASTY}\n"),))
    assert read(export(wanted, "torch", schedule="entropy").text).replace(origin=None) == wanted


def test_a_comment_about_rllib_does_not_make_it_rllib_s():
    wanted = design().replace(
        notes=(Note(text="As in RLlib:\nfrom ray.rllib import PPOConfig\nPPOConfig().training()"),)
    )
    again = read(export(wanted, "torch").text, "schedule.py")
    assert again.origin.format == "torch" and again.replace(origin=None) == wanted


def test_a_formatter_and_a_new_base_rate_keep_the_stages():
    text = export(SCHEDULED["decaying_restarts"], "torch").text.replace("BASE_LR = 0.05", "BASE_LR = 0.2")
    formatted = ast.unparse(ast.parse(text)) + text[text.index("\n# The design behind") :]
    wanted = SCHEDULED["decaying_restarts"].schedules["learning_rate"].replace(base=0.2)
    assert read(formatted, "schedule.py").schedules["learning_rate"] == wanted


def test_changed_code_wins_over_the_stored_design():
    stepped = design(schedule({"StepLR": {"step_size": 2, "gamma": 0.5}}, 1.0, 4, "episodes"))
    imported = import_bytes(export(stepped, "torch").text.replace("gamma=0.5", "gamma=0.1").encode(), "schedule.py")
    found = imported.design.schedules["learning_rate"]
    assert found.values() == pytest.approx([1, 1, 0.1, 0.1, 0.01]) and found.clock == "episodes"
    assert "not what the stored design exports" in sentences(imported.diagnostics)[0]
