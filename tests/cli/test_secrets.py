"""Source text stays with its owner: a design file names it, and a report has none of it."""

import base64
import re
import shutil
from pathlib import Path

import pytest

import schedlab
from schedlab.design.file import dumps
from schedlab.frameworks import import_bytes
from schedlab.ui.workspace import opening
from tests.ui.tab import Tab

CASES = Path(__file__).parents[1] / "cases" / "sharing"
SCRIPT = "secret_in_report/train.py"
SECRETS = {"token.sh": "hf_FAKE_NOT_A_TOKEN", SCRIPT: "SECRET_TOKEN"}


@pytest.fixture(autouse=True)
def cases(tmp_path):
    shutil.copytree(CASES, tmp_path, dirs_exist_ok=True)
    (tmp_path / "designs").mkdir()


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


@pytest.mark.parametrize("source", SECRETS)
@pytest.mark.parametrize("command", ["import", "report", "plot"])
def test_no_output_has_a_line_of_the_source(run, source, command):
    assert run(f"{command} {source} -o out.html")[0] == 0
    written = Path("out.html").read_text(encoding="utf-8")
    assert SECRETS[source] not in written
    assert not [line for line in Path(source).read_text().splitlines() if line.strip() in written]


@pytest.mark.parametrize("source", SECRETS)
def test_a_design_with_its_source_saves_whole_and_its_report_has_none(run, source):
    run(f"import {source} --with-source -o design.yaml")
    assert SECRETS[source] in Path("design.yaml").read_text()
    Path(source).unlink()
    assert run("import design.yaml")[1] == Path("design.yaml").read_bytes()
    schedlab.save(schedlab.load("design.yaml"), "again.yaml")
    assert Path("again.yaml").read_bytes() == Path("design.yaml").read_bytes()
    run("report design.yaml -o report.html")
    assert SECRETS[source] not in Path("report.html").read_text(encoding="utf-8")


def test_a_secret_on_the_command_line_is_withheld(run):
    Path("train.py").write_text(
        "import argparse, torch\n"
        "parser = argparse.ArgumentParser()\n"
        "parser.add_argument('--hub_token')\n"
        "parser.add_argument('--lr', type=float, default=0.1)\n"
        "args = parser.parse_args()\n"
        "opt = torch.optim.SGD(model.parameters(), lr=args.lr)\n"
        "for epoch in range(10):\n"
        "    opt.step()\n"
    )
    run("import train.py -o design.yaml -- --hub_token hf_FAKE --lr 0.5")
    assert "hf_FAKE" not in Path("design.yaml").read_text()
    assert schedlab.load("design.yaml").origin.arguments == ("--hub_token", "withheld", "--lr", "0.5")


def test_an_export_finds_the_source_from_the_design_files_folder(run):
    run("import token.sh -o designs/design.yaml")
    assert "path: ../token.sh" in Path("designs/design.yaml").read_text()
    edit("designs/design.yaml", "base: 2.0e-05", "base: 3.0e-05")
    code, out, _ = run("export designs/design.yaml")
    assert (code, out.decode()) == (0, Path("token.sh").read_text().replace("2e-5", "3e-5"))


def test_saving_elsewhere_keeps_the_way_to_the_source(run):
    run(f"import {SCRIPT} -o design.yaml")
    run("import design.yaml -o designs/copy.yaml")
    assert f"path: ../{SCRIPT}" in Path("designs/copy.yaml").read_text()
    assert schedlab.load("designs/copy.yaml") == schedlab.load(SCRIPT)


@pytest.mark.parametrize(
    ("source", "base", "old", "new"), [("token.sh", "2.0e-05", "2e-5", "0.5"), (SCRIPT, "0.1", "0.1", "0.5")]
)
def test_a_changed_source_is_asked_for(run, source, base, old, new):
    run(f"import {source} -o design.yaml")
    edit("design.yaml", f"base: {base}", "base: 0.5")
    Path(source).write_text(Path(source).read_text() + "# A later change.\n")
    code, out, err = run("export design.yaml")
    assert "has changed since" in err and "--into" in err
    assert code == (0 if source == SCRIPT else 2)  # A script's design can still be a module of its own.
    code, out, err = run(f"export design.yaml --into {source}")
    assert code == 0 and ("has changed since the design was read" in err) == (source == SCRIPT)
    assert out.decode().replace("5e-1", "0.5") == Path(source).read_text().replace(old, new)


def test_a_fix_of_the_source_outlasts_saving_without_its_text(run):
    Path("ppo.yaml").write_text("behaviors:\n  A: {trainer_type: ppo, max_step: 1000}  # key: FAKEKEY\n")
    design = schedlab.load("ppo.yaml")
    [finding] = [each for each in schedlab.check(design) if each.code == "unknown-key"]
    schedlab.save(finding.fix.apply(design), "design.yaml")
    assert "FAKEKEY" not in Path("design.yaml").read_text()
    assert run("export design.yaml")[1].decode() == Path("ppo.yaml").read_text().replace("max_step", "max_steps")


def test_a_conversion_of_the_source_outlasts_saving_too(run):
    Path("old.yaml").write_text("default: {trainer: ppo, batch_size: 8, buffer_size: 64, max_steps: 1000}\nA: {}\n")
    design = schedlab.load("old.yaml")
    [finding] = [each for each in schedlab.check(design) if each.code == "legacy-format"]
    schedlab.save(converted := finding.fix.apply(design), "design.yaml")
    assert schedlab.load("design.yaml").origin == converted.origin
    assert b"behaviors:" in run("export design.yaml --into old.yaml")[1]


def test_a_design_file_cannot_name_an_absolute_path(run):
    run("import token.sh -o design.yaml")
    edit("design.yaml", "path: token.sh", f"path: {Path('token.sh').absolute()}")
    code, _, err = run("export design.yaml")
    assert code == 2 and "not a relative path" in err


def test_an_uploaded_design_never_leads_to_a_file_of_the_server(run):
    run("import token.sh -o design.yaml")
    design = import_bytes(Path("design.yaml").read_bytes(), "design.yaml").design
    assert design.origin is None
    assert "path: token.sh" in dumps(design)


def test_the_app_saves_the_source_only_when_asked():
    def saved():
        tab.draw()
        return tab.send(tab.control("Design file"))["file"]["content"]

    tab = Tab()
    tab.session.apply(lambda space: opening.open_files(space, [("token.sh", (CASES / "token.sh").read_bytes())]))
    assert b"hf_FAKE" not in base64.b64decode(saved())
    tab.send(tab.control("Put the text of token.sh into the design file"), True)
    whole = base64.b64decode(saved())
    assert b"hf_FAKE" in whole
    tab.session.apply(lambda space: opening.open_files(space, [("design.yaml", whole)]))
    assert base64.b64decode(saved()) == whole


GUARDED = """\
import argparse, os, torch, wandb
parser = argparse.ArgumentParser()
parser.add_argument('--hf_token', default='FAKE1')
parser.add_argument('--db', default='postgres://me:FAKE2@host/runs')
parser.add_argument('--scheduler_key', default='step')
parser.add_argument('--total_token', type=int, default=10)
parser.add_argument('--lr', type=float, default=0.1)
args = parser.parse_args()
KEY = os.environ.get('WANDB_API_KEY', 'FAKE3')
opt = torch.optim.SGD(model.parameters(), lr=args.lr if args.hf_token and 'runs' in args.db else 1)
sch = torch.optim.lr_scheduler.StepLR(opt, 5 if args.scheduler_key == 'step' else 2)
for epoch in range(args.total_token):
    opt.step()
    sch.step()
    if KEY:
        wandb.log({'lr': sch.get_last_lr()[0]})
"""


@pytest.mark.parametrize("output", ["import -o out.yaml", "report -o out.html", "plot -o out.svg"])
@pytest.mark.parametrize(
    "given",
    ["", "--set args.hf_token=FAKE4 --set hub_token=FAKE5", f"-- --hf hf_{'FAKE' * 9} --db https://me:FAKE6@host/runs"],
)
def test_a_secret_that_the_script_tests_is_withheld(run, output, given):
    Path("train.py").write_text(GUARDED)
    command, _, name = output.split()
    assert run(f"{command} train.py -o {name} {given}")[0] == 0
    written = Path(name).read_text(encoding="utf-8")
    assert not re.search(r"FAKE(\d|FAKE)", written)
    assert "total_token" in written


def test_what_only_sounds_secret_is_kept(run):
    Path("train.py").write_text(GUARDED)
    run("import train.py -o design.yaml -- --scheduler_key other --total_token 20")
    assert schedlab.load("design.yaml").origin.arguments == ("--scheduler_key", "other", "--total_token", "20")


def test_a_command_with_a_withheld_secret_says_so(run):
    Path("train.py").write_text(GUARDED)
    run("import train.py -o design.yaml -- --hf_token FAKE4")
    edit("design.yaml", "base: 0.1", "base: 0.2")
    for how in ("--flags", "--into train.py"):
        assert "Put yours in its place" in run(f"export design.yaml {how}")[2]


@pytest.mark.parametrize("source", SECRETS)
def test_the_repr_that_a_notebook_saves_has_no_source(source):
    design = schedlab.load(CASES / source)
    assert SECRETS[source] not in repr(design) + str(design)


def test_a_source_that_is_gone_cannot_be_put_in(run):
    run("import token.sh -o design.yaml")
    Path("token.sh").unlink()
    code, _, err = run("import design.yaml --with-source -o whole.yaml")
    assert code == 2 and "leave out --with-source" in err and not Path("whole.yaml").exists()


def test_a_finding_names_a_flag_without_its_value(run):
    command = "python train.py --learning_rate 0.1 --max_steps 9 --lr_scheduler_type cosine --output_dir out"
    Path("run.sh").write_text(f"{command}\n  --hub_token=FAKE7\n")
    run("report run.sh -o report.html")
    written = Path("report.html").read_text(encoding="utf-8")
    assert "ended above --hub_token" in written and "FAKE7" not in written
