"""The editor, a sweep and the API give the same design for the same value."""

import random
from pathlib import Path

import pytest

import schedlab
from schedlab.design.gallery import example
from schedlab.schedules import parameters
from schedlab.schedules.comparison import sweepable
from schedlab.schedules.editing import stage_at
from schedlab.ui.design.parts import Place
from schedlab.ui.workspace import Workspace, opening
from schedlab.ui.workspace.storage import Packer, unpack
from tests.frameworks.test_editing import WARM_COSINE
from tests.ui.tab import Tab

CASES = Path(__file__).parents[1] / "cases"
RECIPES = ("warmup_then_cosine", "warmup_cosine", "chained", "step_decay")
FILES = ("sft.yaml", "per_batch.py", "hf_trainer.py")
RATE = "learning_rate"


def opened(name):
    if name in RECIPES:
        return example(name)
    return schedlab.load(CASES / name) if name in FILES else schedlab.loads(WARM_COSINE)


def tab_on(design, page):
    tab = Tab(page=page)
    tab.session.workspace = Workspace.of(design)
    tab.draw()
    return tab


def act(tab, control, value=None):
    tab.send(control if isinstance(control, dict) else tab.control(control), value)
    tab.draw()


def typed_in_editor(design, key, text):
    schedule, tab = design.schedules[RATE], tab_on(design, "design")
    path, field = parameters.find(key, schedule.stack, ["base", "length"])
    owner = f"schedule.{RATE}" if path is None else Place(RATE, stage_at(schedule.stack, path).kind, path).id
    act(tab, {"id": f"{owner}.{field}"}, text)
    return tab.session.workspace


def swept_and_used(design, key, text):
    tab = tab_on(design, "compare")
    steps = [("What to compare", "Sweep one field"), ("Field", key), ("Values", text), ("Pin them all", None)]
    for label, value in [*steps, ("Use", None), ("Unpin", None)]:
        act(tab, label, value)
    return tab.session.workspace.design


def reloaded(space):
    record, texts = Packer().pack(space)
    return unpack(record, {digest: text() for digest, text in texts.items()})


@pytest.mark.parametrize("name", [*RECIPES, *FILES, "constants"])
def test_the_editor_a_sweep_and_the_api_agree(name):
    rng, design = random.Random(name), opened(name)
    for turn in range(7):
        numbers = {key: value for key, value in sweepable(design.schedules[RATE]).items() if value}
        key = rng.choice(list(numbers)) if turn else "length"
        now = numbers[key]
        if isinstance(now, str):
            text = f"{rng.randint(1, 40)}%"
        else:
            text = str(now * rng.choice([2, 3])) if isinstance(now, int) else f"{now / rng.choice([2, 4]):.6g}"
        by_api, space = schedlab.set_value(design, key, text), reloaded(typed_in_editor(design, key, text))
        assert space.design == by_api == swept_and_used(design, key, text), (key, text)
        assert space.undo().design == design != by_api
        if design.origin is None:
            assert by_api.schedules[RATE] == design.schedules[RATE].set(key, text)
        design = by_api


def test_an_edit_of_one_command_does_not_hide_how_the_next_differs():
    script = "".join(
        f"python sft.py --learning_rate {rate} --num_train_epochs 1 --warmup_steps 5\n" for rate in (1e-3, 2e-3)
    )
    design = schedlab.set_value(schedlab.loads(script, values={"len(train_dataset)": 800}), "base", 0.5)
    other = opening.with_variant(Workspace.of(design), "command 2")
    schedule = other.workspace.design.schedules[RATE]
    assert (schedule.base, schedule.length) == (2e-3, 100) and "Undo brings your edits back" in other.notice
