"""`check` on many files and on folders. Expected lines are found in the text that the test writes."""

import json
import multiprocessing
import os
import zipfile
from pathlib import Path

import pytest

from schedlab.checks import harness
from schedlab.checks.repository import check_paths
from schedlab.checks.repository.silencing import is_silenced
from schedlab.core import limits
from schedlab.frameworks import ReadOptions

REBOUND = """import torch
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
scheduler = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, T_max=100)
for epoch in range(400):
    optimizer.step()
    scheduler.step()
"""
SOUND = REBOUND.replace("T_max=100", "T_max=400")
MODULE = """import torch

def build(optimizer, period=100):
    return torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, T_max=period)

def optimizer_of(model, args):
    return torch.optim.SGD(model.parameters(), lr=args.lr)
"""
CALLER = "from shared import build\n" + REBOUND.replace(
    "torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, T_max=100)", "build(optimizer)"
)
BY_LOSS = SOUND + '    optimizer.param_groups[0]["lr"] = model(x).item()\n'
MISSPELT = "behaviors:\n  A:\n    trainer_type: ppo\n    max_step: 50000\n"
LESSONS = """behaviors:
  A:
    trainer_type: ppo
environment_parameters:
  size:
    curriculum:
      - name: first
        value: 1
        completion_criteria: {measure: progress, behavior: A, threshold: 0.2}
      - name: second
        value: 2
        completion_criteria: {measure: progress, behavior: A, threshold: 1.5}
      - name: third
        value: 3
"""
EXPERIMENTS = """sound:
  run: PPO
  stop: {num_env_steps_sampled_lifetime: 1000000}
  config:
    lr: 0.001
collapses:
  run: PPO
  stop: {num_env_steps_sampled_lifetime: 1000000}
  config:
    gamma: {grid_search: [0.9, 0.99]}
    lr: [[0, 0.001], [100000, 0.0]]
"""


def line_of(text, words):
    return next(number for number, line in enumerate(text.splitlines(), 1) if words in line)


@pytest.fixture
def repo(run, tmp_path, monkeypatch):
    """Writes files into an empty repository, which is the working folder."""
    (root := tmp_path / "repo" / ".git").mkdir(parents=True)
    monkeypatch.chdir(root.parent)
    monkeypatch.delenv("GITHUB_WORKSPACE", raising=False)

    def write(files):
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())

    return write


def found(run, words="."):
    return [(row["file"], row["line"], row["code"]) for row in json.loads(run(f"check --json {words}")[1])]


def test_a_folder_gives_each_finding_with_its_file_and_line(run, repo):
    repo({"a/train.py": REBOUND, "b/sound.py": SOUND, "c/ppo.yml": MISSPELT})
    assert found(run) == [("a/train.py", 3, "cosine-rebound"), ("c/ppo.yml", 4, "unknown-key")]
    code, out, err = run("check .")
    assert code == 1 and out.startswith(b"a/train.py, line 3 (schedules.learning_rate): warning [cosine-rebound] ")
    assert err == "Checked 3 files: 1 error, 1 warning.\n"
    assert set(json.loads(run("check . --format json")[1])[0]) == {
        "code",
        "severity",
        "message",
        "place",
        "file",
        "line",
    }


def test_what_holds_no_schedule_is_skipped_without_a_word(run, repo):
    aside = [".git/x", ".venv/x", "node_modules/x", "build/x", "env/x", "p.egg-info/x"]
    repo({f"{name}.py": REBOUND for name in aside} | {"env/pyvenv.cfg": ""})
    others = {
        "shared.py": MODULE,
        "empty.py": "",
        "evaluate.py": "import torch\nif __name__ == '__main__':\n    print(torch.load('trained.pt'))\n",
        "old.py": "print 'hello'\n",
        "package.json": '{"name": "x"}',
        "result.json": '{"step": 1, "loss": 2, "lr_schedule": null}\n{"step": 2, "loss": 1, "lr_schedule": null}\n',
        "chart.yaml": "a: {{ .Values.b }\n",
        "cron.yaml": "schedules:\n  - daily\n",
        "run.sh": "X=1\nY=2\ncase $1 in\n  a) torch ;;\nesac\n",
        "binary.json": bytes(range(256)),
    }
    repo(others)
    os.mkfifo("pipe.py")
    os.symlink("nowhere", "broken.py")
    os.symlink(".", "circle")
    summary = f"Nothing was checked: no file gave a schedule. {len(others)} skipped.\n"
    assert run("check . --strict") == (0, b"Nothing was checked.\n", summary)


@pytest.mark.parametrize(
    "start",
    ["go()", "if __name__ == '__main__':\n    go()", "try:\n# Now.\n    go(\n)\nfinally:\n    pass", "Fire(go)"],
)
def test_a_module_is_checked_once_it_starts_something(run, repo, start):
    module = "from fire import Fire\ndef go():\n" + "".join(f"    {line}\n" for line in REBOUND.splitlines())
    repo({"job.py": module + "constraints = Registry('optimizers')\n"})
    assert found(run) == []
    repo({"job.py": module + start})
    assert found(run) == [("job.py", 5, "cosine-rebound")]


def test_a_finding_that_two_scripts_reach_is_given_once_in_its_module(run, repo):
    repo({"shared.py": MODULE, "one.py": CALLER, "jobs/two.py": CALLER})
    assert found(run) == found(run, "one.py jobs/two.py . one.py") == [("shared.py", 4, "total-miscounted")]
    repo({"shared.py": MODULE.replace("period)\n", "period)  # schedlab: ignore\n")})
    assert found(run) == []


def test_a_folder_is_the_project_where_nothing_marks_a_root(run, repo, tmp_path):
    script = "from tools.loop import go\nif __name__ == '__main__':\n    go()  # Trains.\n"
    body = "def go():\n" + "".join(f"    {line}\n" for line in REBOUND.splitlines())
    repo({"../bare/jobs/train.py": script, "../bare/tools/loop.py": body})
    assert found(run, "../bare") == [("../bare/tools/loop.py", 4, "cosine-rebound")]


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("train.py", BY_LOSS, "only known while the script runs"),
        ("train.py", SOUND.replace("0.1", "args.lr"), '--set "args.lr=VALUE"'),
        ("train.py", "import keras\nlr_schedule = keras.optimizers.schedules.CosineDecay(0.1, 9)\n", "Keras"),
        ("ppo.yaml", MISSPELT + "   learning_rate: [\n", "not valid YAML"),
        ("ppo.yaml", f"```yaml\n{MISSPELT}```\n", "not valid YAML"),
        ("design.yaml", "schedlab: 1\nschedules: {a: {base: x}}\n", "'x'"),
    ],
)
def test_what_cannot_be_followed_is_listed_and_fails_only_when_strict(run, repo, name, text, reason):
    repo({name: text})
    code, out, err = run("check .")
    assert code == 0 and out.startswith(name.encode()) and reason in out.decode() and "1 not followed" in err
    assert run("check . --strict")[0] == 1 and run("check . --strict --ignore not-followed")[0] == 0
    code, out, err = run("check . --json")
    assert json.loads(out) == [] and reason in err
    assert run(f"check {name}")[:2] == (2, b"") and run(f"check --skip-unrelated {name}")[0] == 0


def test_a_config_that_a_script_loads_is_checked_there(run, repo):
    script = "import yaml\nconfig = yaml.safe_load(open('config.yaml'))\n" + SOUND.replace("0.1", "config['lr']")
    repo({"config.yaml": "lr: 0.1\nwarmup_steps: 5\n"})
    assert run("check . --strict")[0] == 1
    repo({"train.py": script})
    assert run("check . --strict")[0] == 0


def test_strict_and_ignore(run, repo):
    repo({"train.py": REBOUND, "ppo.yaml": MISSPELT})
    assert run("check . --ignore unknown-key")[0] == 0
    assert run("check . --ignore unknown-key --strict")[0] == 1
    for both in ("unknown-key,cosine-rebound", "unknown-key --ignore cosine-rebound"):
        assert run(f"check . --strict --ignore {both}")[::2] == (0, "Checked 2 files: no findings. 2 ignored.\n")
    code, _, err = run("check . --ignore cosine-rebund")
    assert code == 2 and "Did you mean 'cosine-rebound'?" in err


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("old", "new", "is_silent"),
    [
        ("100)", "100)  # schedlab: ignore", True),
        ("100)", "100)  # noqa  #schedlab:ignore[stage-inert, cosine-rebound] it's meant", True),
        ("\nscheduler =", "\n# schedlab: ignore[cosine-rebound]\nscheduler =", True),
        ("(optimizer, T_max=100)", "(optimizer, \\\n T_max=100)  # schedlab: ignore", True),
        ("100)", "100)  # schedlab: ignore[stage-inert]", False),
        ("100)", "100)  # schedlab: ignore[]", False),
        ("100)", "100)  # schedlab: ignored", False),
        ("100)", "100); print('# schedlab: ignore')", False),
        ("0.1)", "0.1)  # schedlab: ignore", False),
    ],
)
def test_a_comment_silences_one_line(run, repo, old, new, is_silent, ending):
    repo({"train.py": REBOUND.replace(old, new).replace("\n", ending)})
    assert len(found(run)) == len(found(run, "train.py")) == (0 if is_silent else 1)


def test_a_comment_above_a_shell_command_reaches_all_its_lines():
    command = "launch \\\n  --warmup_steps 5 \\\n  --other 1\n"
    text = f"# schedlab: ignore[stage-inert]\n{command}{command}"
    assert [line for line in range(2, 8) if is_silenced("stage-inert", text, line)] == [2, 3, 4]


def test_a_comment_in_yaml_and_a_misspelt_one(run, repo):
    repo({"ppo.yaml": MISSPELT.replace("50000", "50000  # schedlab: ignore[unknown-key]")})
    assert run("check .")[0] == 0
    repo({"ppo.yaml": MISSPELT.replace("50000", "50000  # schedlab: ignore[unknown-keys]")})
    code, _, err = run("check .")
    assert code == 1 and "ppo.yaml, line 4: The comment names no rule 'unknown-keys'. Did you mean" in err


GA3C = """class Config:
    EPISODES = 1000
    ANNEALING_EPISODE_COUNT = 100
    LEARNING_RATE_START = 0.001
    LEARNING_RATE_END = -0.001
"""
DESIGN = """schedlab: 1
schedules:
  beta: {base: 0.1, length: 10}
  learning_rate:
    base: 0.1
    length: 400
    stack: {CosineAnnealingLR: {T_max: 100}}
curriculum:
  max_steps: 1000
  parameters:
    size:
      - {value: 1, completion_criteria: {measure: progress, threshold: 0.2}}
      - {value: 2, completion_criteria: {measure: progress, threshold: 1.5}}
      - {value: 3}
"""
CURRICULUM = "measure: progress\nmin_lesson_length: 1\nsignal_smoothing: false\nthresholds:\n  - 0.2\n  - 1.5\n"
POINTS = """default_settings:
  trainer_type: ppo_curves
  hyperparameters:
    learning_rate_points: [[0, 0.001], [50000, 0.0]]
behaviors:
  A:
    max_steps: 500000
"""
LEGACY = "default:\n  trainer: ppo\n  batch_size: 64\n  learning_rate: 0.001\nA:\n  learning_rate: -0.001\n"
RLLIB_SCRIPT = """from ray.rllib.algorithms.ppo import PPOConfig
config = PPOConfig().training(lr=[[0, 0.001], [100000, 0.0], [1000000, 0.0]])
"""


@pytest.mark.parametrize(
    ("name", "text", "code", "words"),
    [
        ("a.yaml", LESSONS, "threshold-unreachable", "1.5"),
        ("a.yaml", POINTS, "value-collapse", "_points"),
        ("a.yaml", LEGACY, "value-negative", "-0.001"),
        ("a.yaml", CURRICULUM, "threshold-unreachable", "1.5"),
        ("a.yaml", EXPERIMENTS, "value-collapse", "[[0"),
        ("Config.py", GA3C, "value-negative", "LEARNING_RATE_START"),
        ("a.py", RLLIB_SCRIPT, "value-collapse", "lr="),
        ("a.yaml", DESIGN, "cosine-rebound", "learning_rate"),
        ("a.yaml", DESIGN, "threshold-unreachable", "1.5"),
    ],
    ids=lambda value: value[:22],
)
def test_a_finding_about_a_curve_or_a_lesson_points_at_its_line(run, repo, name, text, code, words):
    repo({name: text})
    assert [row for row in found(run) if row[2] == code] == [(name, line_of(text, words), code)]


def test_a_design_file_has_the_findings_of_its_origin_at_that_key(run, repo):
    repo({"ppo.yaml": MISSPELT})
    run("import ppo.yaml --with-source -o design.yaml")
    line = line_of(Path("design.yaml").read_text(), "origin:")
    assert found(run, "design.yaml") == [("design.yaml", line, "unknown-key")]
    assert b"(ppo.yaml, line 4 " in run("check design.yaml")[1]


def test_a_design_file_that_names_its_source_has_that_file_s_findings_at_their_lines(run, repo):
    repo({"ppo.yaml": MISSPELT})
    run("import ppo.yaml -o design.yaml")
    assert found(run, "design.yaml") == [("ppo.yaml", 4, "unknown-key")]
    Path("ppo.yaml").unlink()
    assert found(run, "design.yaml") == [] and "is not at hand" in run("check design.yaml")[2]


def test_a_notebook_s_finding_names_its_cell_and_an_annotation_has_the_line_of_its_file(run, repo):
    first, rest = REBOUND.split("\n", 1)
    cells = [("markdown", "# Title"), ("code", f"%matplotlib inline\n{first}"), ("code", rest)]
    cells = [{"cell_type": kind, "source": source.splitlines(keepends=True)} for kind, source in cells]
    text = json.dumps({"cells": cells}, indent=1)
    repo({"a.ipynb": text})
    assert found(run) == [("a.ipynb", 2, "cosine-rebound")]
    assert b"a.ipynb, cell 3, line 2" in run("check .")[1]
    assert f"line={line_of(text, 'T_max')},".encode() in run("check . --format github")[1]


def test_every_variant_is_checked_up_to_the_limit(run, repo, monkeypatch):
    repo({"a.yaml": EXPERIMENTS})
    assert b"variant 2. collapses" in run("check a.yaml")[1]
    assert found(run, "a.yaml --variant sound") == []
    monkeypatch.setattr(limits, "CHECKED_VARIANTS", 1)
    assert "Only its first 1 variants" in run("check .")[2]


def test_arguments_and_a_variant_describe_one_run(run, repo):
    flags = "import argparse\np = argparse.ArgumentParser()\np.add_argument('--epochs', type=int, default=100)\n"
    script = flags + REBOUND.replace("400", "p.parse_args().epochs")
    repo({"jobs/train.py": script})
    with zipfile.ZipFile("p.zip", "w") as archive:
        archive.writestr("train.py", script)
    assert found(run) == []
    for path, file in [(".", "jobs/train.py"), ("jobs/train.py", "jobs/train.py"), ("p.zip", "p.zip/train.py")]:
        assert found(run, f"{path} -- --epochs 400") == [(file, 6, "cosine-rebound")]
    assert run("check . jobs -- --epochs 400")[0] == 2


def test_assumptions_stand_beside_a_folders_findings(run, repo):
    repo({"a.py": "epochs = 400\n" + REBOUND.replace("400", "epochs"), "b.py": "n = 400\n" + SOUND.replace("400", "n")})
    assert run("check .")[2].splitlines()[:-1] == ["note: a.py was read with epochs = 400."]


def test_a_named_file_that_cannot_be_read_does_not_hide_the_others(run, repo):
    repo({"train.py": REBOUND, "package.json": "{}", "README.md": "Hello"})
    code, out, err = run("check package.json missing.py train.py")
    assert code == 2 and b"cosine-rebound" in out and "error: package.json" in err and "error: missing.py" in err
    assert run("check --skip-unrelated package.json README.md train.py")[0] == 0
    assert run("check --skip-unrelated missing.py")[0] == 2


def test_annotations_are_escaped(run, repo):
    repo({"a,b:100%\n.yaml": MISSPELT.replace("  A:", '  "50%\\n::error::x":'), "train.py": BY_LOSS})
    first, second = run("check . --format github")[1].decode().splitlines()
    assert first.startswith("::error file=a%2Cb%3A100%25%0A.yaml,line=4,title=schedlab%3A unknown-key::")
    assert "behaviors.50%25%0A::error::x.max_step" in first
    assert second.startswith("::notice file=train.py,line=7,")
    assert run(f"check {Path('train.py').absolute()} --skip-unrelated --strict --format github")[1].startswith(
        b"::error file=train.py,"
    )
    assert len(run("check .")[1].splitlines()) == 2


@pytest.mark.parametrize("dies", [False, True])
def test_a_crash_in_one_file_does_not_hide_the_others(repo, monkeypatch, dies):
    repo({f"train_{number:02}.py": REBOUND for number in range(40)})
    check = harness.check

    def failing(design, *rest):
        if design.origin.name == "train_07.py":
            return os._exit(1) if dies else 1 / 0
        return check(design, *rest)

    monkeypatch.setattr(harness, "check", failing)
    # Only a forked process has the patch.
    monkeypatch.setattr(multiprocessing, "get_context", lambda _=None, real=multiprocessing.get_context: real("fork"))
    shares = []
    result = check_paths(["."], ReadOptions(), processes=2, progress=shares.append)
    assert len(result.findings) == 39 and [each.file for each in result.not_followed] == ["train_07.py"]
    assert shares == [done / 40 for done in range(1, 41)]


def test_a_launcher_under_any_name_is_checked_and_a_test_of_it_is_not(run, repo):
    body = "def train():\n" + "".join(f"    {line}\n" for line in REBOUND.splitlines())
    launcher = "from loop import train\ntrain()\n"
    repo({"../one/first_try.py": launcher, "../one/loop.py": body})
    repo({"../two/tests/test_loop.py": launcher, "../two/loop.py": body})
    assert found(run, "../one") == [("../one/loop.py", 4, "cosine-rebound")]
    assert found(run, "../two") == []


def test_a_config_in_python_that_is_refused_is_listed(run, repo):
    config = "optim_wrapper = dict(optimizer=dict(type='SGD', lr=0.1))\ntrain_cfg = dict(by_epoch=True, max_epochs=9)\n"
    repo({"../own/net.py": config + "param_scheduler = [dict(type='OwnCurve', end=9)]\n"})
    assert b"OwnCurve" in run("check ../own")[1]
