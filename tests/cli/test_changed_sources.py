"""An export into a source that the user has changed since: it goes into the same run, and the changes stay."""

from pathlib import Path

import pytest

SCRIPT = """\
import torch, yaml
cfg = yaml.safe_load(open("cfg.yaml"))
opt = torch.optim.SGD(model.parameters(), lr=cfg["lr"])
for epoch in range(10):
    opt.step()
"""
LAUNCH = "python train.py --learning_rate {} --max_steps 100 --lr_scheduler_type cosine --output_dir out\n"
ENTRY = "{}:\n  policy: MlpPolicy\n  n_timesteps: 20480\n  n_steps: 2048\n  learning_rate: {}\n"
TWO_RUNS = {
    "run.sh": LAUNCH.format(0.2) + LAUNCH.format(0.1),
    "ppo.yml": ENTRY.format("CartPole-v1", 0.2) + ENTRY.format("Pendulum-v1", 0.1),
}


def edited_design(run, source, flags=""):
    assert run(f"import {source} {flags} -o design.yaml")[0] == 0
    text = Path("design.yaml").read_text()
    Path("design.yaml").write_text(text.replace("base: 0.1", "base: 0.5"))


def append(name, line):
    Path(name).write_text(Path(name).read_text() + line)


@pytest.fixture
def project(run):
    Path("train.py").write_text(SCRIPT)
    Path("cfg.yaml").write_text("lr: 0.1\n")


@pytest.mark.parametrize("flags", ["", "--with-source"])
@pytest.mark.parametrize("changed", ["cfg.yaml", "train.py"])
def test_a_later_change_of_the_project_stays(run, project, flags, changed):
    edited_design(run, "train.py", flags)
    append(changed, "# Later.\n")
    expected = Path("cfg.yaml").read_text().replace("0.1", "0.5")
    code, _, err = run("export design.yaml --into train.py -o cfg.yaml")
    assert code == 0 and "has changed since the design was read" in err
    assert Path("cfg.yaml").read_text() == expected


def test_the_held_text_never_replaces_a_later_one(run):
    Path("run.sh").write_text(LAUNCH.format(0.1))
    edited_design(run, "run.sh", "--with-source")
    append("run.sh", "echo done\n")
    code, _, err = run("export design.yaml -o run.sh")
    assert code == 2 and "--into" in err
    assert Path("run.sh").read_text() == LAUNCH.format(0.1) + "echo done\n"
    assert run("export design.yaml --into run.sh -o run.sh")[0] == 0
    assert Path("run.sh").read_text() == LAUNCH.format(0.5) + "echo done\n"


@pytest.mark.parametrize("flags", ["", "--with-source"])
@pytest.mark.parametrize("name", TWO_RUNS)
def test_the_edit_goes_into_the_run_that_was_read(run, name, flags):
    Path(name).write_text(TWO_RUNS[name])
    edited_design(run, name, f"--variant 2 {flags}")
    append(name, "# Later.\n")
    code, out, err = run(f"export design.yaml --into {name}")
    assert "goes into command 2 of 2" in err or "goes into the entry Pendulum-v1" in err
    assert (code, out.decode()) == (0, Path(name).read_text().replace("0.1", "0.5"))


def test_a_run_that_is_gone_is_asked_for(run):
    Path("ppo.yml").write_text(TWO_RUNS["ppo.yml"])
    edited_design(run, "ppo.yml", "--variant 2")
    Path("ppo.yml").write_text(TWO_RUNS["ppo.yml"].replace("Pendulum", "Acrobot"))
    code, _, err = run("export design.yaml --into ppo.yml")
    assert code == 2 and "Pendulum-v1" in err
