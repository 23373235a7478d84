"""Schedules that are built in Python."""

import inspect
import subprocess
import sys
import tomllib

import pytest

import schedlab
from schedlab import InputError, Schedule, stages
from schedlab.core.bundle import ROOT
from schedlab.schedules import STAGES, real_torch
from schedlab.schedules.constructors import constructors
from schedlab.schedules.stage import Context

BUILT_IN = {kind: stage for kind, stage in STAGES.items() if stage.__module__.startswith("schedlab.")}


def warmup_cosine():
    stack = stages.sequence(stages.linear(start=0, end=1, length=500), stages.cosine(end=0.1))
    return Schedule(base=3e-4, clock="updates", length=10_000, stack=stack)


def test_the_constructors_are_current():
    """Write them anew with: python -m schedlab.schedules.constructors schedlab/stages.py"""
    assert (ROOT / "schedlab/stages.py").read_text(encoding="utf-8") == constructors()


@pytest.mark.parametrize("kind", BUILT_IN)
def test_a_constructor_takes_and_explains_each_field(kind):
    constructor, stage = getattr(stages, kind), BUILT_IN[kind]
    assert set(inspect.signature(constructor).parameters) == set(stage.model_fields)
    assert all(f"{name}: " in constructor.__doc__ for name in stage.model_fields)
    expected = stage(**stage.starter(Context(length=100, base=0.1)))
    arguments = dict(expected)
    members = [arguments.pop(stage.holds)] if stage.holds else []
    assert constructor(*members, **arguments) == expected


def test_the_last_stage_fills_the_run():
    schedule = warmup_cosine()
    assert schedule([0, 250, 500, 5250, 10_000]) == pytest.approx([0, 1.5e-4, 3e-4, 1.65e-4, 3e-5])
    assert schedule.set("cosine.end", 0.01)(10_000) == pytest.approx(3e-6)
    assert schedule.set("length", 2500)([1500, 2500]) == pytest.approx([1.65e-4, 3e-5])


def test_a_built_schedule_is_saved_whole(tmp_path):
    schedlab.save(warmup_cosine(), tmp_path / "design.yaml")
    assert schedlab.load(tmp_path / "design.yaml").schedules["learning_rate"] == warmup_cosine()


def test_members_come_one_by_one_or_in_a_list():
    first, second = stages.ConstantLR(0.5, 2), stages.ExponentialLR(0.1)
    stack = stages.SequentialLR([first, second], milestones=[2])
    assert stack == stages.SequentialLR(first, second, milestones=[2])
    assert Schedule(base=2, length=3, stack=stack).values() == pytest.approx([1, 1, 2, 0.2])


@pytest.mark.parametrize(
    ("build", "where", "what"),
    [
        (lambda: stages.cosine(end="low"), "cosine.end", "not a finite number"),
        (lambda: stages.linear(length=-5), "linear.length", "5"),
        (lambda: stages.sequence(stages.constant(), stages.cosine()), "sequence.stages", "or rest"),
        (lambda: stages.sequence(stages.linear, stages.cosine()), "sequence.stages", "stage"),
        (lambda: stages.LambdaLR(lambda step: 1), "LambdaLR.lr_lambda", "formula"),
    ],
)
def test_a_wrong_argument_is_named(build, where, what):
    with pytest.raises(InputError) as raised:
        build()
    assert where in raised.value.where
    assert what in str(raised.value)


def test_building_a_schedule_imports_no_torch():
    code = "import sys; from schedlab import Schedule, stages; Schedule(base=1, length=9, stack=stages.StepLR(3))(4)"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'torch' not in sys.modules"], cwd=ROOT, check=True)


def test_what_needs_torch_gives_the_command_for_this_environment(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError) as raised:
        real_torch.make_optimizer((0.1,))
    [extra] = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]["torch"]
    assert sys.executable in raised.value.mend
    assert raised.value.mend.endswith(extra)
