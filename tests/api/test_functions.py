import re
import shutil
import tomllib

import pytest

import schedlab
from schedlab.core.bundle import EXAMPLES, ROOT
from schedlab.design.gallery import examples

PLOT = "application/vnd.plotly.v1+json"


def test_the_public_names_are_the_documented_ones():
    documented = set(re.findall(r"^\| `(\w+)", (ROOT / "docs/python.md").read_text(encoding="utf-8"), re.MULTILINE))
    assert set(schedlab.__all__) <= documented
    assert all(callable(getattr(schedlab, name)) for name in schedlab.__all__ if name != "stages")


def test_from_a_script_to_a_file_and_back(tmp_path):
    design = schedlab.loads("s = StepLR(Adam(p, lr=args.lr), 2, 0.5)", length=4, values={"args.lr": 0.4})
    schedlab.save(design, tmp_path / "design.yaml")
    schedule = schedlab.load(tmp_path / "design.yaml").schedules["learning_rate"]
    assert schedule.values() == pytest.approx([0.4, 0.4, 0.2, 0.2, 0.1])
    assert schedlab.explain(schedule, at=4).startswith("0.4 × 0.5² = 0.1.")
    assert "StepLR(optimizer, step_size=2, gamma=0.5)" in schedlab.export(design, "torch").text


def test_jupyter_shows_designs_schedules_and_forecasts_as_plots():
    design = schedlab.load(EXAMPLES / "ppo_annealing.yaml")
    assert [trace["name"] for trace in design._repr_mimebundle_()[PLOT]["data"]] == ["learning_rate", "clip_range"]
    assert design.schedules["clip_range"]._repr_mimebundle_()[PLOT]["data"]
    taught = next(design for design in examples().values() if design.curriculum)
    assert schedlab.simulate(taught)._repr_mimebundle_()[PLOT]["data"]


def test_users_text_stays_text_in_a_report(tmp_path):
    nasty = "</script><img src=x onerror=alert(1)>"
    schedule = schedlab.Schedule(base=1, length=5)
    design = schedlab.Design(
        title=nasty,
        notes=[f"{nasty} ![](http://example.invalid/a.png) **bold**"],
        schedules={nasty: schedule},
        pinned={nasty: schedule},
    )
    schedlab.report(design, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8").partition("</script><h1>")[2]
    assert "<img" not in page and "&lt;img src=x" in page and "<strong>bold</strong>" in page


def test_requirements_are_the_packages_dependencies():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    listed = (ROOT / "requirements.txt").read_text().split()
    assert listed == project["dependencies"]


@pytest.mark.parametrize(
    ("write", "target"),
    [
        (schedlab.report, "design.yaml"),
        (schedlab.report, "link.yaml"),
        (schedlab.report, "run/configuration.yaml"),
        (schedlab.report, "run/console.log"),
        (schedlab.save, "run/configuration.yaml"),
        (schedlab.save, "run/console.log"),
    ],
)
def test_a_writer_never_replaces_what_was_read(tmp_path, monkeypatch, write, target):
    shutil.copytree(EXAMPLES / "reach_run", tmp_path / "run")
    shutil.copyfile(EXAMPLES / "warmup_cosine.yaml", tmp_path / "design.yaml")
    (tmp_path / "link.yaml").hardlink_to(tmp_path / "design.yaml")
    monkeypatch.chdir(tmp_path)
    design = schedlab.load("design.yaml").replace(title="Changed")
    schedlab.read_trace("run")
    monkeypatch.chdir(tmp_path / "run")
    before = (tmp_path / target).read_bytes()
    with pytest.raises(schedlab.InputError, match="would replace"):
        write(design, tmp_path / target)
    assert (tmp_path / target).read_bytes() == before


@pytest.mark.parametrize("write", [schedlab.report, schedlab.save])
@pytest.mark.parametrize("opened", [schedlab.load, lambda path: schedlab.loads(path.read_bytes().decode())])
def test_a_writer_never_replaces_the_designs_config(tmp_path, write, opened):
    (config := tmp_path / "ppo.yaml").write_text(text := "run: PPO\nconfig: {lr: 0.1}\n")
    with pytest.raises(schedlab.InputError, match="would replace"):
        write(opened(config), config)
    assert config.read_text() == text


def test_a_design_file_is_edited_in_place_and_a_report_is_written_anew(tmp_path):
    shutil.copyfile(EXAMPLES / "warmup_cosine.yaml", path := tmp_path / "design.yaml")
    for title in ("First", "Second"):
        schedlab.save(schedlab.load(path).replace(title=title), path)
        schedlab.report(schedlab.load(path), tmp_path / "report.html")
    assert "<h1>Second" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_report_ranks_the_design_and_its_pins_by_the_logs_loss(tmp_path):
    log, schedule = EXAMPLES / "loss_run/cosine_24000.csv", schedlab.Schedule(base=3e-4, length=24_000, stack="cosine")
    pinned = {"<b>flat": schedule.replace(stack="constant")}
    schedlab.report(schedlab.Design(schedules={"lr": schedule}, pinned=pinned), tmp_path / "report.html", log)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<td>lr now</td><td>1</td>" in page and "<td>&lt;b&gt;flat</td><td>2</td>" in page
