import numpy as np
import pytest
import yaml

from schedlab.checks.harness import check, check_origin
from schedlab.core.diagnostics import sentences
from schedlab.core.errors import ExportRefused, InputError
from schedlab.curriculum import editing
from schedlab.frameworks import ReadOptions, import_bytes, import_file
from tests.frameworks.designs import (
    CASES,
    CONFIGS,
    WARM_COSINE,
    chain,
    changed,
    changed_lines,
    design,
    export,
    export_back,
    findings,
    read,
    schedule,
)

CURRENT = (CONFIGS / "mlagents.yaml").read_text()
LEGACY = (CONFIGS / "mlagents_legacy.yaml").read_text()
ONE = "behaviors:\n  A:\n    trainer_type: {}\n    max_steps: 1e5\n    hyperparameters: {{{}}}\n"


def ends(imported):
    return {name: pytest.approx(s.values([0, s.length]), rel=1e-12, abs=0) for name, s in imported.schedules.items()}


def with_lessons(imported, name, lessons):
    return imported.replace(
        curriculum=imported.curriculum.replace(parameters=imported.curriculum.parameters | {name: lessons})
    )


@pytest.mark.parametrize(
    ("trainer", "values", "expected"),
    [
        ("ppo", "", {"learning_rate": [3e-4, 1e-10], "beta": [5e-3, 1e-5], "epsilon": [0.2, 0.1]}),
        (
            "poca",
            "learning_rate_schedule: constant",
            {"learning_rate": [3e-4] * 2, "beta": [5e-3] * 2, "epsilon": [0.2] * 2},
        ),
        ("ppo", "beta: 0, epsilon: 0.05", {"learning_rate": [3e-4, 1e-10], "beta": [0, 1e-5], "epsilon": [0.05, 0.1]}),
        ("sac", "learning_rate: 1e-3", {"learning_rate": [1e-3, 1e-3]}),
    ],
)
def test_each_trainer_s_defaults_and_implied_schedules(trainer, values, expected):
    assert ends(read(ONE.format(trainer, values))) == expected


def test_default_settings_hand_down_a_linear_beta_to_a_constant_behavior():
    imported = read(CURRENT)
    assert ends(imported)["Chaser/learning_rate"] == [1e-3, 1e-3]
    assert ends(imported)["Chaser/beta"] == [5e-3, 1e-5]
    assert imported.behaviors == ("Runner", "Chaser") and imported.run.steps_per_update == 512
    assert imported.curriculum.parameters["noise"][0].value.max_value == 0.2


def test_length_stands_for_max_steps():
    imported = import_file(CONFIGS / "mlagents.yaml", ReadOptions(length=60_000)).design
    assert imported.schedules["learning_rate"].values([30_000]) == pytest.approx([1.5e-4], rel=1e-6)
    assert changed_lines(export_back(imported)) == ["+    max_steps: 60000"] * 2


def test_a_change_reaches_no_other_behavior_through_the_defaults():
    result = export_back(changed(read(CURRENT), "learning_rate", base=1e-4))
    assert changed_lines(result) == ["+      learning_rate: 0.0001"]
    assert list(read(result.text).schedules.values())[1:] == list(read(CURRENT).schedules.values())[1:]


@pytest.mark.parametrize("name", ["learning_rate", "B/learning_rate", "C/learning_rate"])
def test_a_change_reaches_no_other_behavior_through_an_anchor(name):
    text = (
        "behaviors:\n  A: &a\n    trainer_type: ppo\n    hyperparameters:\n      beta: 0.1\n  B: *a\n  C:\n    <<: *a\n"
    )
    wanted = changed(read(text), name, stack="constant")
    result = export_back(wanted)
    assert read(result.text).schedules == wanted.schedules and "&a" in result.text


def test_a_file_of_parameters_alone_is_left_alone():
    assert changed_lines(export_back(read("environment_parameters:\n  wind: 2\n"))) == []


def test_odd_batch_settings_are_left_alone():
    assert changed_lines(export_back(read(ONE.format("ppo", "batch_size: 500, buffer_size: 100")))) == []


def test_a_constant_learning_rate_does_not_drag_beta_along():
    result = export_back(changed(read(ONE.format("ppo", "beta: 0.1")), "learning_rate", stack="constant"))
    assert ends(read(result.text)) == {"learning_rate": [3e-4] * 2, "beta": [0.1, 1e-5], "epsilon": [0.2, 0.1]}


def test_lessons_change_in_place():
    imported = read(CURRENT)
    near, middle, far = imported.curriculum.parameters["distance"]
    stricter = middle.replace(completion_criteria=middle.completion_criteria.replace(threshold=0.9))
    result = export_back(with_lessons(imported, "distance", (near, stricter, far)))
    assert changed_lines(result) == ["-          threshold: 0.75", "+          threshold: 0.9"]
    longer = with_lessons(imported, "distance", (near.replace(name="First", value=1), near, middle, far))
    result = export_back(longer)
    assert {line[0] for line in changed_lines(result)} == {"+"} and read(result.text).curriculum == longer.curriculum
    result = export_back(with_lessons(imported, "distance", (near, far)))
    assert {line[0] for line in changed_lines(result)} == {"-"} and "# episodes" in result.text
    assert "environment_parameters" not in export_back(imported.replace(curriculum=None)).text


def test_into_another_file_its_other_behaviors_and_parameters_stay():
    lessons = [{"value": 1, "completion_criteria": {"threshold": 2}}, {"value": 2}]
    wanted = design(schedule("linear", 1e-4, 30_000), curriculum={"parameters": {"wind": lessons}})
    again = read(export(wanted, "mlagents", CURRENT, behavior="Chaser").text)
    assert ends(again)["Chaser/learning_rate"] == [1e-4, 1e-10] and ends(again)["learning_rate"] == [3e-4, 1e-10]
    assert list(again.curriculum.parameters) == ["noise", "distance", "wind"]
    assert again.curriculum.parameters["wind"][0].completion_criteria.behavior == "Chaser"
    with pytest.raises(ExportRefused, match="Did you mean 'Chaser'"):
        export(wanted, "mlagents", CURRENT, behavior="Chase")


def test_updates_are_converted_with_the_batch_that_the_file_has():
    new, into = export(chain(), "mlagents"), export(chain(), "mlagents", CURRENT)
    [behavior] = yaml.safe_load(new.text)["behaviors"].values()
    assert (behavior["hyperparameters"]["buffer_size"], behavior["max_steps"]) == (10_240, 204_800)
    assert read(into.text).max_steps("Runner") == 20 * 512
    assert "20 updates × 512 environment steps each = 10,240" in " ".join(into.notes)


@pytest.mark.parametrize(("stack", "mode"), [("linear", "linear"), ("cosine", "linear"), ("constant", "constant")])
def test_the_closest_native_schedule_keeps_the_designed_rate(stack, mode):
    [behavior] = yaml.safe_load(export(design(schedule(stack)), "mlagents").text)["behaviors"].values()
    assert [behavior["hyperparameters"][key] for key in ("learning_rate", "learning_rate_schedule")] == [3e-4, mode]


def test_aliases_are_taken_and_the_rest_is_listed():
    others = {name: schedule("constant", 0.25) for name in ("entropy", "clip_range", "momentum")}
    result = export(design(**others), "mlagents")
    assert ends(read(result.text))["beta"] == [0.25, 0.25] == ends(read(result.text))["epsilon"]
    assert len(result.left_out) == 1 and "momentum" in result.left_out[0]
    assert len(export(design(**others), "mlagents", algorithm="sac").left_out) == 3


@pytest.mark.parametrize("stack", ["cosine", "step_decay"])
def test_a_scheduled_parameter_becomes_progress_lessons(stack):
    wanted = design(schedule(length=9000), gravity=schedule(stack, 9.8, 9000))
    result = export(wanted, "mlagents")
    lessons = yaml.safe_load(result.text)["environment_parameters"]["gravity"]["curriculum"]
    thresholds = [lesson["completion_criteria"]["threshold"] for lesson in lessons[:-1]]
    passed = (np.arange(9001)[:, None] / 9000 > np.array(thresholds)).sum(axis=1)
    errors = np.abs(np.array([lesson["value"] for lesson in lessons])[passed] - wanted.schedules["gravity"].values())
    assert errors.max() <= result.fidelity[1].error <= (0.098 if stack == "cosine" else 1e-12)


def test_the_plugin_goes_in_and_comes_out_again():
    wanted = changed(read(CURRENT), "Chaser/learning_rate", stack=WARM_COSINE)
    assert not export(wanted, "mlagents").faithful
    result = export(wanted, "mlagents-plugin")
    behaviors = yaml.safe_load(result.text)["behaviors"]
    assert result.faithful and behaviors["Chaser"]["trainer_type"] == "ppo_curves"
    assert behaviors["Runner"] == yaml.safe_load(CURRENT)["behaviors"]["Runner"]
    assert export(read(result.text), "mlagents-plugin").text == result.text
    assert "_points" not in (native := export(read(result.text), "mlagents").text) and "_curves" not in native
    assert "schedlab" not in "".join(result.package.values())


def test_a_legacy_file_stays_legacy_or_converts_on_request():
    imported = read(LEGACY)
    assert ends(imported)["learning_rate"] == [1e-3, 1e-3] and ends(imported)["beta"] == [5e-3, 1e-5]
    assert changed_lines(export_back(changed(imported, "ChaserBrain/beta", base=0.01))) == ["+    beta: 0.01"]
    [finding] = check_origin(imported)
    for converted in (read(export(imported, "mlagents", LEGACY, convert=True).text), finding.fix.apply(imported)):
        assert converted.origin.format == "mlagents" and check_origin(converted) == []
        assert converted.schedules == imported.schedules


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Brain:\n  max_steps: 100\n  trainer: PPO\n", r"line 3 \(Brain.trainer\).*no trainer 'PPO'.*mean 'ppo'"),
        ("default: {trainer: Sac, max_steps: 100}\nBrain: {beta: 0.1}\n", r"line 1 \(default.trainer\).*'Sac'"),
        ("default: {trainer: dqn, lambd: 0.9, time_horizon: 8}\n", "no trainer 'dqn'. Choose from: ppo, sac"),
        ("Brain: {trainer: offline_bc, max_steps: 100}\n", "'offline_bc' has no schedules"),
    ],
)
def test_a_legacy_trainer_that_is_not_drawn_is_named(text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_a_brain_that_is_left_out_is_told_its_trainer():
    messages = sentences(import_bytes((LEGACY + "Odd: {trainer: PPO}\n").encode(), "config.yaml").diagnostics)
    assert "Left out. The brain 'Odd': ML-Agents has no trainer 'PPO'. Did you mean 'ppo'?" in messages


def test_a_negative_lesson_length_is_read_as_the_trainer_takes_it():
    text = CURRENT.replace("min_lesson_length: 100", "min_lesson_length: -5", 1)
    imported = read(text)
    assert imported.curriculum.criteria["distance"][0].min_lesson_length == 0
    assert findings(text) == [("bad-value", "warning")] and export_back(imported).text == text


def test_a_brain_that_names_another_has_its_settings_until_it_is_changed():
    imported = read(LEGACY + "Twin: RunnerBrain\nTriplet: Twin\n")
    assert ends(imported)["Triplet/learning_rate"] == [1e-3, 1e-3]
    wanted = changed(imported, "Triplet/learning_rate", base=0.5)
    assert read(export_back(wanted).text).schedules == wanted.schedules


def test_a_change_to_a_brain_does_not_reach_one_that_names_it():
    wanted = changed(read(LEGACY + "Twin: RunnerBrain\n"), "learning_rate", base=0.5)
    assert read(export_back(wanted).text).schedules == wanted.schedules


def test_conversion_moves_memory_and_the_oldest_reward_keys():
    text = "default: {trainer: ppo, gamma: 0.9, use_curiosity: true, use_recurrent: true, memory_size: 64, odd: 1}"
    result = export(read(text), "mlagents")
    settings = yaml.safe_load(result.text)["default_settings"]
    assert settings["network_settings"] == {"memory": {"memory_size": 64}}
    assert settings["reward_signals"]["curiosity"] == {"gamma": 0.9, "strength": 0.01, "encoding_size": 128}
    assert "'odd'" in " ".join(result.left_out)


@pytest.mark.parametrize(
    ("right", "wrong", "code", "severity"),
    [
        ("threshold: 0.7\n", "treshold: 0.7\n", "unknown-key", "warning"),
        ("hidden_units", "hiden_units", "unknown-key", "warning"),
        ("epsilon: 0.25", "Epsilon: 0.25", "unknown-key", "error"),
        ("behaviors:", "behaviours:", "unknown-key", "error"),
        ("    curriculum:", "    curiculum:", "unknown-key", "error"),
        ("schedule: constant", "schedule: Constant", "unknown-key", "error"),
        ("summary_freq: 1000", "summary_freq: 1e3", "yaml-number-is-string", "error"),
        ("value: 9.0", "value: 9e0", "yaml-number-is-string", "error"),
        ("beta: 5.0e-3", "beta: 0,005", "yaml-number-is-string", "error"),
    ],
)
def test_a_mistake_is_found_on_its_line_and_its_fix_mends_it(right, wrong, code, severity):
    imported = read(CURRENT.replace(right, wrong))
    [finding] = check_origin(imported)
    line = CURRENT[: CURRENT.index(right)].count("\n") + 1
    assert (finding.code, finding.severity) == (code, severity) and f"line {line} " in finding.place
    mended = finding.fix.apply(imported)
    assert check_origin(mended) == [] and mended.replace(origin=None) == read(CURRENT).replace(origin=None)


def test_an_ignored_key_is_drawn_as_the_trainer_runs_it():
    imported = read(CURRENT.replace("threshold: 0.7\n", "treshold: 0.7\n"))
    assert imported.curriculum.parameters["distance"][0].completion_criteria.threshold == 0
    edited = changed(imported, "beta", base=0.5)
    assert check_origin(edited)[0].fix.apply(edited).schedules["beta"].base == 0.5


def test_numbers_that_the_trainer_converts_are_no_mistake():
    assert findings(CURRENT) == findings(ONE.format("ppo", "learning_rate: 3e-4, beta: 1e-2")) == []


def test_a_progress_threshold_above_1_imports_but_is_not_exported_anew():
    imported = read(CURRENT.replace("measure: reward", "measure: progress").replace("0.75", "75"))
    with pytest.raises(ExportRefused, match="progress threshold 75"):
        export(imported.replace(origin=None), "mlagents")


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("1.0e-3", "fast", r"line 21 .*'fast' is not a finite number"),
        ("max_steps: 30000", "max_steps: 0", "max_steps is 0"),
        ("min_value: 0.0", "min_value: 1.0", r"line 26 .*minimum is above"),
        ("  Runner:", "\tRunner:", "line 16.*tabs"),
    ],
)
def test_a_value_that_cannot_be_drawn_names_its_place(right, wrong, message):
    with pytest.raises(InputError, match=message):
        read(CURRENT.replace(right, wrong, 1))


def test_what_the_parser_s_validators_refuse_is_an_error_on_its_line():
    found = check_origin(read((CASES / "mlagents_refused.yaml").read_text()))
    assert [(finding.code, finding.severity, finding.place.partition(", ")[2]) for finding in found] == [
        ("bad-value", "error", "line 7 (behaviors.Rover.network_settings.memory.memory_size)"),
        ("bad-value", "error", "line 7 (behaviors.Rover.network_settings.memory.sequence_length)"),
        ("missing-key", "error", "line 9 (behaviors.Rover.reward_signals.gail)"),
    ]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ((CASES / "negative_lr.yaml").read_text(), "bad-value"),
        (CURRENT.replace("measure: reward", "measure: progress").replace("0.75", "-0.2"), "bad-value"),
        (CURRENT.replace("num_layers: 1", "memory: {memory_size: 0}"), "bad-value"),
        (CURRENT.replace("epsilon: 0.25", "buffer_size: 30000"), "never-updates"),
        (CURRENT.replace("epsilon: 0.25", "batch_size: 2048"), "never-updates"),
        (ONE.format("sac", "buffer_init_steps: 100000"), "never-updates"),
    ],
)
def test_a_value_that_loses_the_run_is_an_error_that_its_fix_mends(text, code):
    imported = read(text)
    [finding] = check_origin(imported)
    assert (finding.code, finding.severity) == (code, "error")
    assert check_origin(finding.fix.apply(imported)) == []


def test_the_fix_of_a_value_in_an_anchor_mends_its_aliases_on_that_one_line():
    text = CURRENT.replace("num_layers: 1", "memory: {memory_size: 33}")
    [finding] = check_origin(read(text))
    assert finding.fix.apply(read(text)).origin.text == text.replace("memory_size: 33", "memory_size: 34")


def test_a_run_that_never_updates_is_told_both_causes_with_their_numbers():
    imported = read((CASES / "never_updates.yaml").read_text())
    short, batch = [finding for finding in check(imported) if finding.code == "never-updates"]
    assert "buffer_size = 1,024" in short.message and "max_steps = 500" in short.message
    assert "batch_size of 4,096 and a buffer_size of 1,024" in batch.message
    assert check_origin(batch.fix.apply(short.fix.apply(imported))) == []


def test_a_behavior_is_judged_with_what_it_takes_from_the_defaults():
    defaults = "default_settings: {trainer_type: ppo, max_steps: 9, reward_signals: {gail: {demo_path: a.demo}}}\n"
    assert findings(defaults + "behaviors: {A: {max_steps: 1e6, reward_signals: {gail: {strength: 2}}}}") == []
    [finding] = check_origin(read(defaults + "behaviors: {A: {max_steps: 1e6}, B: {}}"))
    assert finding.message.startswith("'B' updates") and "line 1 (default_settings.max_steps)" in finding.place


COMMENTED = """behaviors: {A: {trainer_type: ppo}}
environment_parameters:
  wind: 2  # m/s
  height:  # of the wall
    curriculum:
      - name: Low  # first
        completion_criteria: {behavior: A, threshold: 5e-1}  # half
        value: 1
      - name: Mid  # second
        completion_criteria: {behavior: A, threshold: 0.7}
        value: 2
      - name: High  # third
        completion_criteria: {behavior: A, threshold: 0.9}
        value: 3
      - name: Top
        value: 4
"""


def edited(edit):
    imported = read(COMMENTED)
    return export_back(imported.replace(curriculum=edit(imported.curriculum)))


def test_renamed_parameters_keep_their_lines_and_their_spelling():
    def edit(curriculum):
        curriculum = editing.renamed(editing.renamed(curriculum, "height", "wall"), "wind", "breeze")
        return curriculum.with_criteria("wall", 1, threshold=0.8)

    assert edited(edit).text == COMMENTED.replace("height", "wall").replace("wind", "breeze").replace("0.7", "0.8")


def test_a_lesson_keeps_its_lines_when_it_is_renamed_and_another_is_removed():
    def edit(curriculum):
        renamed = curriculum.parameters["height"][0].replace(name="Easy")
        return editing.without_lesson(editing.with_lesson(curriculum, "height", 0, renamed), "height", 1)

    lines = COMMENTED.replace("Low", "Easy").splitlines()
    assert edited(edit).text.splitlines() == lines[:8] + lines[11:]


def test_lessons_keep_their_comments_when_the_first_goes_and_a_last_one_comes():
    result = edited(lambda c: editing.with_next_lesson(editing.without_lesson(c, "height", 0), "height"))
    assert [line[1:] for line in changed_lines(result) if line[0] == "-"] == COMMENTED.splitlines()[5:8]
    assert "Mid  # second" in result.text and "High  # third" in result.text


def test_a_new_base_scales_the_plugin_s_points_where_they_stand():
    points = "learning_rate_points: [[100, 0.00001], [1e3, 3.0e-4], [100000, 0]]"
    text = ONE.format("ppo_curves", points)
    result = export(changed(read(text), "learning_rate", base=6e-4), "mlagents-plugin", text)
    assert result.text == text.replace("0.00001", "0.00002").replace("3.0e-4", "6.0e-4")


def test_a_curve_that_the_trainer_cannot_follow_is_explained():
    assert not any("closest" in note for note in export(design(schedule("linear")), "mlagents").notes)
    [why] = [note for note in export(design(), "mlagents").notes if "closest" in note]
    assert "constant" in why and "mlagents-plugin" in why
