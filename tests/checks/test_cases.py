"""Small files as people write them, each with the findings that it must get and no others."""

import pytest

import schedlab
from schedlab.core.diagnostics import sentences
from schedlab.frameworks import import_file
from tests.frameworks.designs import CASES, design, read, schedule


def codes(subject, trace=None):
    return [finding.code for finding in schedlab.check(subject, trace)]


@pytest.mark.parametrize(
    ("name", "expected", "numbers"),
    [
        ("named_lr.yaml", ["lesson-starved"], "9e-6, 3% of its peak"),
        ("selfplay_reward.yaml", ["reward-not-a-measure"], "above 0.8"),
        ("rising_cosine.py", ["floor-above-base"], "eta_min is 0.001, above the base rate of 1e-4"),
        ("seq_zero.py", ["stage-inert", "torch-version"], "the whole run is 100 times too low"),
    ],
)
def test_a_mistake_is_found_and_its_fix_mends_it(name, expected, numbers):
    subject = schedlab.load(CASES / name)
    last = schedlab.check(subject)[-1]
    assert codes(subject) == expected and numbers in last.message
    assert last.code not in codes(last.fix.apply(subject))


@pytest.mark.parametrize("name", ["percent_epochs.yaml", "constant_warmup.py", "group.yaml", "default_behavior.yaml"])
def test_a_sound_file_gets_nothing(name):
    assert codes(schedlab.load(CASES / name)) == []


def test_a_share_of_the_run_that_rounds_to_nothing_is_told():
    imported = import_file(CASES / "percent_epochs.yaml")
    assert "linear has no effect" in sentences(imported.diagnostics)[0]
    assert "linear has no effect" in schedlab.explain(imported.design.schedules["learning_rate"])


def test_a_behavior_that_only_the_defaults_cover_runs_for_their_steps():
    [change] = schedlab.simulate(schedlab.load(CASES / "default_behavior.yaml")).changes
    assert change.step == pytest.approx(0.5 * 1_000_000, rel=0.005)


def test_self_play_in_the_defaults_counts_and_a_behavior_can_turn_it_off():
    text = (CASES / "default_behavior.yaml").read_text().replace("progress", "reward")
    text = text.replace("trainer_type: ppo", "trainer_type: ppo\n  self_play: {window: 5}")
    assert codes(read(text)) == ["reward-not-a-measure"]
    assert codes(read(text.replace("Scout:", "Rover:\n    self_play: null"))) == []


@pytest.mark.parametrize("name", ["lr", "LR", "actor_lr", "Learning Rate", "learning_rate_2"])
def test_a_learning_rate_is_one_under_any_of_its_names(name):
    subject = schedlab.loads(
        (CASES / "named_lr.yaml").read_text().replace("  lr:", f"  entropy: {{base: 1, length: 9}}\n  {name}:")
    )
    assert codes(subject) == ["lesson-starved"] and subject.schedule_name() == name


def test_a_run_that_is_shorter_than_one_update():
    assert codes(design(schedule(length=500), run={"steps_per_update": 1024})) == ["never-updates"]
    assert codes(design(schedule(length=5000), run={"steps_per_update": 1024})) == []


@pytest.mark.parametrize(
    ("stack", "expected"),
    [
        ({"CosineAnnealingWarmRestarts": {"T_0": 50, "eta_min": 0.2}}, ["floor-above-base"]),
        ({"ReduceLROnPlateau": {"min_lr": 0.2}}, ["floor-above-base"]),
        ({"CosineAnnealingLR": {"T_max": 100, "eta_min": 0.01}}, []),
    ],
)
def test_a_floor_is_a_rate(stack, expected):
    assert codes(design(schedule(stack, 0.1, 100, "epochs"))) == expected


@pytest.mark.parametrize(
    "members",
    [
        [{"ChainedScheduler": {"schedulers": ["LinearLR"]}}, {"ExponentialLR": {"gamma": 0.99}}],
        ["LinearLR", {"MultiplicativeLR": {"lr_lambda": "0.99"}}],
    ],
)
def test_a_stack_that_old_torch_runs_otherwise_is_worth_knowing(members):
    stack = {"SequentialLR": {"schedulers": members, "milestones": [5]}}
    findings = schedlab.check(design(schedule(stack, 0.1, 100, "epochs")))
    assert ("torch-version", "info") in [(finding.code, finding.severity) for finding in findings]


def test_a_log_in_which_only_the_group_is_rewarded():
    subject, trace = schedlab.load(CASES / "group.yaml"), schedlab.read_trace(CASES / "group.log")
    [finding] = schedlab.check(subject, trace)
    assert finding.code == "reward-not-a-measure" and "the group's reaches 0.9" in finding.message
    assert codes(finding.fix.apply(subject), trace) == []
