"""The Python API takes what the command line takes."""

import numpy as np
import pytest
import yaml

import schedlab
from schedlab.core.bundle import EXAMPLES

CONFIGS = EXAMPLES / "configs"
SCRIPT = """import torch
epochs = 400
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
scheduler = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, T_max=100)
for epoch in range(epochs):
    optimizer.step()
    scheduler.step()
"""


def test_assumptions_are_listed_or_asked_for():
    [assumed] = schedlab.assumptions(schedlab.loads(SCRIPT))
    assert (assumed.name, assumed.value, assumed.kind, assumed.line) == ("epochs", "400", "default", 2)
    with pytest.raises(schedlab.InputError, match="epochs"):
        schedlab.loads(SCRIPT, assume=False)


def test_variants_are_what_load_takes(tmp_path):
    (path := tmp_path / "grid.yaml").write_text("run: PPO\nconfig: {lr: {grid_search: [0.1, 0.2]}}\n")
    rates = [schedlab.load(path, variant=each).schedules["learning_rate"].base for each in schedlab.variants(path)]
    assert rates == [0.1, 0.2] and schedlab.variants(CONFIGS / "mlagents.yaml") == ()
    for name in ("train.py", "other.py"):
        (tmp_path / name).write_text(SCRIPT.replace("0.1", "args.lr"))
    assert schedlab.variants(tmp_path) == ("train.py", "other.py")


def test_findings_have_lines_and_paths_are_checked(tmp_path):
    (path := tmp_path / "train.py").write_text(SCRIPT)
    assert [(each.file, each.line) for each in schedlab.check(schedlab.load(path))] == [("train.py", 4)]
    result = schedlab.check_paths(tmp_path)
    assert result.passed and [(each.file, each.line) for each in result.findings] == [(str(path), 4)]
    assert not schedlab.check_paths([path], strict=True).passed
    assert schedlab.check_paths(path, strict=True, ignore="cosine-rebound").passed
    assert schedlab.check_paths(tmp_path, strict=True, values={"epochs": 100}).passed
    with pytest.raises(schedlab.InputError, match="cannot be read"):
        schedlab.check_paths(tmp_path / "missing.py")


def test_the_log_reader_is_overruled_and_a_log_is_fitted(tmp_path):
    (path := tmp_path / "log.csv").write_text("tick;gain;pace\n1;1,500;0,3\n2;2,500;0,2\n3;3,500;0,1\n")
    trace = schedlab.read_trace(path, reward="gain", rate="pace", step="tick", rows="summaries", decimal=",")
    assert trace.series("reward").values.tolist() == [1.5, 2.5, 3.5]
    assert schedlab.fit(trace).design.schedules["learning_rate"].values([1, 2, 3]) == pytest.approx([0.3, 0.2, 0.1])
    path.write_text("epoch,lr\n" + "".join(f"{epoch},{0.5**epoch}\n" for epoch in range(9)))
    assert schedlab.fit(path).schedule.clock == "epochs"
    for call in (lambda: schedlab.read_trace(path, rows="episode"), lambda: schedlab.fit([1, 2, 3])):
        with pytest.raises(schedlab.InputError):
            call()


def test_export_takes_every_option():
    design = schedlab.load(CONFIGS / "mlagents.yaml")
    assert schedlab.export(design).content == (CONFIGS / "mlagents.yaml").read_bytes()
    new = schedlab.export(design, new=True, behavior="Mine", tolerance="5%", tolerance_mode="relative")
    assert list(yaml.safe_load(new.text)["behaviors"]) == ["Mine", "Chaser"]
    assert "Pendulum-v1" in schedlab.export(design, "rllib", env="Pendulum-v1").text
    other = design.with_schedule("learning_rate", design.schedules["learning_rate"].replace(base=0.5))
    assert "grid_search" in schedlab.export(design, "rllib-python", grid={"a": design, "b": other}).text
    for wrong, message in [({"behaviour": "A"}, "Did you mean 'behavior'"), ({"tolerance_mode": "peek"}, "'peak'")]:
        with pytest.raises(schedlab.InputError, match=message):
            schedlab.export(design, **wrong)


def test_tuned_thresholds_start_the_lessons_when_asked():
    design = schedlab.load(EXAMPLES / "curriculum_progress.yaml")
    [lessons] = design.curriculum.parameters.values()
    shares = np.arange(1, len(lessons)) / 10
    tuned = schedlab.tune(design, starts=[f"{share:.0%}" for share in shares])
    forecast = schedlab.simulate(tuned.design, draws=5)
    assert "lesson" in schedlab.explain(forecast, at=1000)
    steps = [change.step / design.max_steps() for change in forecast.changes]
    assert steps == pytest.approx(shares, abs=0.02)


def test_several_curves_are_plotted_together_and_written(tmp_path):
    rates = {name: schedlab.Schedule(base=base, length=10) for name, base in {"low": 0.1, "high": 0.2}.items()}
    figure = schedlab.plot(rates, log=True, out=tmp_path / "a.svg")
    assert [(line.name, line.y[0]) for line in figure.data] == [("low", 0.1), ("high", 0.2)]
    assert figure.layout.yaxis.type == "log" and ">high</text>" in (tmp_path / "a.svg").read_text("utf-8")


def test_a_whole_design_is_explained():
    schedule = {"base": 0.5, "length": 10}
    design = schedlab.Design(schedules={"beta": schedule, "learning_rate": schedule | {"base": 0.25}})
    assert [line for line in schedlab.explain(design).splitlines() if line[:1].isalpha()] == ["beta", "learning_rate"]
    assert "0.25" in schedlab.explain(design, at=3)
