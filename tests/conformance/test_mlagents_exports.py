"""The real ML-Agents trainer parses the exports and trains on them."""

import csv
import json
import random
import subprocess

import numpy as np
import pytest
import yaml

from schedlab.design.model import Design
from schedlab.frameworks import export_design, open_design
from schedlab.frameworks.gymnasium.code import curriculum_data
from schedlab.frameworks.gymnasium.lessons import Lessons
from schedlab.frameworks.mlagents import schema
from tests.conformance.real_mlagents import probe, python
from tests.frameworks.designs import (
    CHAIN_VALUES,
    CONFIGS,
    WARM_COSINE,
    chain,
    changed,
    design,
    export,
    read,
    schedule,
)

STEPS = 3000
TRAINERS = {
    "ppo": "{batch_size: 64, buffer_size: 256, num_epoch: 1}",
    "sac": "{batch_size: 32, buffer_size: 2000, steps_per_update: 50}",
    "poca": "{batch_size: 64, buffer_size: 256, num_epoch: 1}",
}


def parse(folder, texts, path=""):
    files = [folder / f"{index}.yaml" for index in range(len(texts))]
    for file, text in zip(files, texts, strict=True):
        file.write_text(text, "utf-8", newline="")
    return list(probe("parse", *files, path=path).values())


def train(folder, result, path=""):
    (folder / "config.yaml").write_bytes(result.content)
    return probe("train", folder / "config.yaml", folder / "run", path=path)


def config(*kinds):
    network = "network_settings: {hidden_units: 8, num_layers: 1}"
    lines = [
        f"  {k}: {{trainer_type: {k}, hyperparameters: {TRAINERS[k]}, {network}, max_steps: {STEPS}}}" for k in kinds
    ]
    return "\n".join(["behaviors:", *lines, ""])


def assert_trained_as_predicted(updates, result):
    for fidelity in result.fidelity:
        if fidelity.how.startswith(tuple(schema.FLOORS)):
            rows = updates[fidelity.designed.behavior or "ppo"]
            steps = np.array(list(map(float, rows)))
            used = np.array([row[fidelity.name.rpartition("/")[2]] for row in rows.values()])
            assert len(steps) >= 8
            np.testing.assert_allclose(used, fidelity.followed(steps), rtol=1e-9, atol=1e-18)
            if fidelity.designed.clock == "env_steps":
                inside = steps <= fidelity.designed.length
                assert np.abs(used - fidelity.designed.values(steps))[inside].max() <= fidelity.error


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugin")
    (folder / "source").mkdir()
    for name, text in export(chain(), "mlagents-plugin").package.items():
        (folder / "source" / name).write_text(text)
    install = ["-m", "pip", "install", "-q", "--no-index", "--no-build-isolation", "--target", folder / "site"]
    subprocess.run([python(), *install, folder / "source"], check=True)
    return folder / "site"


def test_native_schedules_and_progress_lessons_train(tmp_path):
    wanted = changed(read(config("ppo", "sac")), "learning_rate", base=1e-3, stack="cosine")
    wanted = changed(changed(wanted, "beta", stack="constant"), "epsilon", base=0.3)
    wanted = changed(wanted, "sac/learning_rate", base=5e-4, stack="linear")
    stairs = {"piecewise": {"points": [[0, 2], [1000, 3], [2000, 5]], "interpolation": "hold"}}
    result = export(wanted.replace(schedules=wanted.schedules | {"distance": schedule(stairs, 1, STEPS)}), "mlagents")
    assert_trained_as_predicted(train(tmp_path, result), result)
    with open(tmp_path / "run" / "lesson_changes.csv") as file:
        changes = [int(row["step"]) for row in csv.DictReader(file)]
    # The trainer's step count moves a trajectory at a time.
    assert len(changes) == 2 and 1000 <= changes[0] < 1100 and 2000 <= changes[1] < 2100


def test_a_new_config_for_a_torch_chain_trains(tmp_path):
    result = export(chain(run={"steps_per_update": 128, "batch_size": 64}), "mlagents")
    assert_trained_as_predicted(train(tmp_path, result), result)


def test_the_plugin_follows_any_curve_in_ppo_sac_and_poca(tmp_path, plugin):
    wanted = read(config(*TRAINERS))
    stacks = {"learning_rate": WARM_COSINE, "beta": {"step_decay": {}}, "epsilon": {"cosine": {"end": 0.3}}}
    for name in wanted.schedules:
        wanted = changed(wanted, name, stack=stacks[name.rpartition("/")[2]])
    result = export(wanted, "mlagents-plugin")
    assert result.faithful and len(result.fidelity) == 7
    assert_trained_as_predicted(train(tmp_path, result, plugin), result)
    written = open_design(tmp_path / "run" / "configuration.yaml").schedules["sac/learning_rate"]
    assert np.abs(written.values() - wanted.schedules["sac/learning_rate"].values()).max() <= 3e-4 * 0.001


def test_a_new_plugin_config_follows_a_torch_chain(tmp_path, plugin):
    result = export(chain(run={"steps_per_update": 128, "batch_size": 64}), "mlagents-plugin")
    rows = train(tmp_path, result, plugin)["ppo"]
    expected = np.interp(list(map(int, rows)), np.arange(21) * 128, CHAIN_VALUES)
    np.testing.assert_allclose([row["learning_rate"] for row in rows.values()], expected, rtol=1e-9)


def assert_read_alike(text, parsed):
    assert "error" not in parsed, (text, parsed)
    imported = read(text)
    for name, drawn in imported.schedules.items():
        setting = name.rpartition("/")[2]
        real = parsed["behaviors"][drawn.behavior] if drawn.behavior else parsed["default_settings"]
        values, start = real["hyperparameters"], real["hyperparameters"][setting]
        end = schema.FLOORS[setting] if values[f"{setting}_schedule"] == "linear" else start
        start, end = (points[0][1], points[-1][1]) if (points := values.get(f"{setting}_points")) else (start, end)
        assert drawn.length == real["max_steps"]
        assert drawn.values([0, 10**12]) == pytest.approx([start, end], rel=1e-9, abs=1e-18), (text, name)
    for name, lessons in (imported.curriculum.parameters if imported.curriculum else {}).items():
        for lesson, real in zip(lessons, parsed["environment_parameters"][name]["curriculum"], strict=True):
            assert real["completion_criteria"] == (lesson.completion_criteria and dict(lesson.completion_criteria))
            assert lesson.name == real["name"]


def exports_of(paths):
    """Each file as it is and with another schedule, for both targets."""
    texts = []
    for imported in map(open_design, paths):
        edits = [changed(imported, name, base=2e-4, stack=WARM_COSINE) for name in list(imported.schedules)[:1]]
        texts += [export_design(d, to).text for d in (imported, *edits) for to in ("mlagents", "mlagents-plugin")]
    return texts


def test_the_parser_takes_every_export_of_every_file_and_reads_it_as_schedlab_does(tmp_path, plugin):
    texts = exports_of(CONFIGS.glob("*.yaml"))
    nasty = "a: b\n- 'c' \"d\" #e {f} *g !!h"
    lessons = [{"name": nasty, "value": 1, "completion_criteria": {}}, {"value": 2}]
    named = design(schedule(behavior=nasty), curriculum={"parameters": {nasty: lessons}}).replace(title=nasty)
    texts += [export(named, "mlagents", algorithm=kind).text for kind in TRAINERS]
    assert len(texts) > 20
    for text, parsed in zip(texts, parse(tmp_path, texts, plugin), strict=True):
        assert_read_alike(text, parsed)


def random_config(rng):
    def settings(typed):
        choices = {f"{name}_schedule": rng.choice(["linear", "constant"]) for name in schema.FLOORS}
        choices |= {"learning_rate": "1e-3", "beta": 0.02, "epsilon": 0.05}
        values = {key: value for key, value in choices.items() if rng.random() < 0.4}
        own = {"hyperparameters": values} if rng.random() < 0.8 else {}
        return ({"trainer_type": "poca"} if typed else {}) | own | ({"max_steps": "2e5"} if rng.random() < 0.5 else {})

    defaults = settings(True) if rng.random() < 0.6 else None
    shared = settings(defaults is None)
    return yaml.dump({"default_settings": defaults, "behaviors": {"A": shared, "B": shared, "C": settings(True)}})


def test_defaults_anchors_and_implied_schedules_are_read_and_edited_as_the_trainer_sees_them(tmp_path, plugin):
    rng, texts = random.Random(1), []
    for _ in range(60):
        imported = read(text := random_config(rng))
        name = rng.choice(list(imported.schedules))
        result = export(changed(imported, name, stack="constant"), "mlagents")
        others = {other: s for other, s in read(result.text).schedules.items() if other != name}
        assert others == {other: s for other, s in imported.schedules.items() if other != name}
        texts += [text, result.text, export(changed(imported, name, stack="cosine"), "mlagents-plugin").text]
    for text, parsed in zip(texts, parse(tmp_path, texts, plugin), strict=True):
        assert_read_alike(text, parsed)


def test_what_an_export_adds_is_read_alike_in_every_system_encoding(tmp_path):
    names = ["Лёгкий", "難しい 🙂"]
    lessons = [{"name": names[0], "value": 1, "completion_criteria": {}}, {"name": names[1], "value": 2}]
    wanted = design(schedule(behavior="Läufer"), curriculum={"parameters": {"höhe": lessons}})
    wanted = wanted.replace(title="Ёж — ソ表 ×", notes=["Розминка “5 %” 学习率\x81"])
    encodings = ["cp1252", "cp932", "cp936", "cp949"]
    for into in (None, config("ppo")):
        (tmp_path / "config.yaml").write_bytes(export(wanted, "mlagents", into).content)
        found = probe("decode", tmp_path / "config.yaml", *encodings)
        for encoding in encodings:
            assert [
                lesson["name"] for lesson in found[encoding]["environment_parameters"]["höhe"]["curriculum"]
            ] == names
    # The same names in plain UTF-8 do come out wrong, so the encodings are really in force.
    (tmp_path / "config.yaml").write_text(f"environment_parameters: {{{names[0]}: 1}}", "utf-8")
    for parsed in probe("decode", tmp_path / "config.yaml", *encodings).values():
        assert names[0] not in parsed.get("environment_parameters", ())


def test_the_callback_s_rules_are_those_of_the_real_manager(tmp_path):
    rng, cases, expected = random.Random(2), [], []
    for _ in range(100):

        def lesson():
            criteria = {"measure": rng.choice(["reward", "progress"]), "threshold": round(rng.random(), 2)}
            criteria |= {"min_lesson_length": rng.choice([0, 1, 5, 20]), "signal_smoothing": rng.random() < 0.5}
            return {"value": 1, "completion_criteria": criteria | {"behavior": "A"}}

        parameters = {name: [lesson(), lesson(), lesson(), {"value": 2}] for name in "pq"}
        wanted = Design.model_validate({"curriculum": {"parameters": parameters}})
        rewards = [rng.gauss(step / 200, 0.3) for step in range(200)]
        cases.append({"config": yaml.safe_load(export(wanted, "mlagents").text), "rewards": rewards})
        lessons = Lessons(curriculum_data(wanted.curriculum.replace(max_steps=200)))
        expected.append([])
        for step, reward in enumerate(rewards, 1):
            lessons.add_episode(step, reward)
            expected[-1].append(dict(lessons.numbers))
    (tmp_path / "cases.json").write_text(json.dumps(cases))
    assert probe("lessons", tmp_path / "cases.json") == expected
    assert sum(sum(numbers[-1].values()) for numbers in expected) > 300
