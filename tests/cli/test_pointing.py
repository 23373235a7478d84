"""Pointing at a function through each way in, and what a refusal offers. tests/conformance really runs such code."""

import json
import zipfile

import pytest

import schedlab
from schedlab.core.bundle import OPEN_VARIABLE
from schedlab.core.errors import InputError
from schedlab.core.hints import Pointer
from schedlab.frameworks.source import NeedsValues
from schedlab.ui.workspace import opening
from tests.ui.tab import Tab

SCHEDULE = """\
PEAK = 0.01
WARMUP = 10

def get_lr(it, max_iters, floor=0.0):
    if it < WARMUP:
        return PEAK * it / WARMUP
    return floor + (PEAK - floor) * (max_iters - it) / (max_iters - WARMUP)
"""
PROJECT = {
    "pyproject.toml": "",
    "train.py": "import engine\nfrom lib.rates import get_lr\nif __name__ == '__main__':\n    engine.train(get_lr)\n",
    "lib/rates.py": SCHEDULE,
    "lib/noise.py": "def get_beta_schedule(t, warmup):\n    return t / warmup * lr\n",
    "lib/unused.py": "def step_lr(epoch, lr, decay):\n    return lr * decay ** (epoch // 30)\n",
    "tests/test_rates.py": "def get_lr(step, warmup):\n    return step / warmup\n",
    "records/old.py": SCHEDULE,
}


@pytest.fixture
def project(tmp_path, monkeypatch):
    for name, text in PROJECT.items():
        (tmp_path / "repo" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "repo" / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    return tmp_path / "repo"


def load(tmp_path, text, function="f", **keywords):
    (tmp_path / "f.py").write_text(text)
    return schedlab.load(f"{tmp_path / 'f.py'}:{function}", **{"length": 100} | keywords)


def rates(design):
    return design.schedules["learning_rate"]


@pytest.mark.parametrize("path", ["repo", "repo/train.py"])
def test_a_refusal_lists_the_functions_with_the_best_first(project, path):
    with pytest.raises(InputError) as refusal:
        schedlab.load(path)
    offered = [(each.file.replace("\\", "/"), each.function) for each in refusal.value.hint.functions]
    assert offered == [("repo/lib/rates.py", "get_lr"), ("repo/lib/unused.py", "step_lr")]


def test_the_command_in_a_refusal_draws_the_curve(project, run):
    _, _, told = run("curve repo")
    command = told.partition("schedlab curve")[2].partition(" (")[0].replace(" N", " 110")
    _, out, _ = run(f"curve {command} --at 5,60")
    assert [float(line.split(b",")[1]) for line in out.split()[1:]] == pytest.approx([0.005, 0.005])


def test_a_zip_takes_the_function_as_its_variant(project):
    with zipfile.ZipFile("repo.zip", "w") as archive:
        for name in ("lib/rates.py", "pyproject.toml"):
            archive.writestr(f"repo/{name}", PROJECT[name])
    with pytest.raises(InputError, match="no training script") as refusal:
        schedlab.load("repo.zip")
    assert refusal.value.hint.functions == (Pointer("lib/rates.py", "get_lr"),)
    assert rates(schedlab.load("repo.zip", variant="lib/rates.py:get_lr", length=110))(60) == pytest.approx(0.005)


def test_check_and_explain_take_a_function(project, run):
    code, out, told = run("check repo/lib/rates.py:get_lr --length 100")
    assert code == 0 and "Checked 1 file" in out.decode() + told
    assert b"0.01" in run("explain repo/lib/rates.py:get_lr --length 100")[1]


def test_a_design_file_finds_its_function_again_and_patches_it(project, run):
    run("import repo/lib/rates.py:get_lr --length 100 -o design.yaml")
    design = schedlab.set_value(schedlab.load("design.yaml"), "base", 0.05)
    assert {each.name for each in design.assumptions} == {"PEAK", "WARMUP", "floor", "max_iters"}
    assert schedlab.export(design, into="repo/lib/rates.py").text == SCHEDULE.replace("0.01", "0.05")


def test_a_given_default_goes_into_the_signature(project, run):
    pointer = "repo/lib/rates.py:get_lr"
    _, out, _ = run(f"export {pointer} --into {pointer} --length 100 --set floor=0.001")
    assert out.decode() == SCHEDULE.replace("floor=0.0", "floor=0.001")


def test_a_notebook_has_functions_too(tmp_path):
    cells = [{"cell_type": "code", "source": text} for text in SCHEDULE.split("\n\n")]
    (tmp_path / "n.ipynb").write_text(json.dumps({"cells": cells, "nbformat": 4}))
    assert rates(schedlab.load(f"{tmp_path / 'n.ipynb'}:get_lr", length=110))(60) == pytest.approx(0.005)


def test_the_length_is_asked_for_with_the_rest(tmp_path):
    with pytest.raises(NeedsValues) as asked:
        load(tmp_path, "def f(step, lr, total_steps):\n    return lr * (1 - step / total_steps)\n", length=None)
    assert list(asked.value.names) == ["lr", "length"]


def test_a_stated_length_is_the_runs_unless_one_is_given(tmp_path):
    text = "max_steps = 200\ndef f(step):\n    return 1 - step / max_steps\n"
    assert rates(load(tmp_path, text, length=None)).length == 200
    assert rates(load(tmp_path, text))(100) == pytest.approx(0.5)


def test_two_lengths_are_both_asked_for(tmp_path):
    with pytest.raises(NeedsValues) as asked:
        load(tmp_path, "def f(step, max_steps, num_steps):\n    return step / max_steps / num_steps\n")
    assert set(asked.value.names) == {"max_steps", "num_steps"}


def test_a_short_name_stands_for_a_configs_value(tmp_path):
    design = load(tmp_path, "def f(step, args):\n    return args.peak * step / 100\n", values={"peak": 2})
    assert rates(design)(50) == pytest.approx(1)


@pytest.mark.parametrize(("last", "value"), [("0.25 if step >= 100 else 1", 0.25), ("1 / (100 - step) ** 0", 1)])
def test_the_step_after_the_last_has_the_functions_value(tmp_path, last, value):
    assert rates(load(tmp_path, f"def f(step):\n    return {last}\n"))(100) == pytest.approx(value)


def test_a_function_without_a_value_after_the_last_step_is_drawn(tmp_path):
    assert rates(load(tmp_path, "def f(step):\n    return 1 / (100 - step)\n"))(98) == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("def g(step):\n    return 1\n", "defines no function or class 'f'"),
        ("class A:\n    def f(self, t): ...\nclass B:\n    def f(self, t): ...\n", "Choose from: A.f, B.f"),
        ("def f(step):\n    print(step)\n", "neither returns a number nor sets"),
        ("def f(step):\n    if step > 40:\n        raise ValueError\n    return 1\n", "raises at step 41"),
        ("import other\ndef f(step):\n    return other.rate(step)\n", "only known while the script runs"),
        ("import other\ndef f(optimizer, step):\n    other.set_lr(optimizer, step)\n", "seems to set the rate"),
        ("def f():\n    return [0.1, 0.2]\n", "gives 2 values, and the run is longer"),
        (
            "def f(optimizer):\n    scheduler = StepLR(optimizer, 3)\n    warmup_scheduler = LinearLR(optimizer)\n",
            "several schedulers",
        ),
        ("def f(seen, ramp):\n    return seen / ramp\n", "cannot tell which input of 'f' is the step"),
        (
            "import other\ndef f(step):\n    for end in other.ends():\n        if step < end:\n            return 1\n"
            "    return 2\n",
            "only known while the script runs",
        ),
    ],
)
def test_what_cannot_be_told_is_refused(tmp_path, text, told):
    with pytest.raises(InputError, match=told):
        load(tmp_path, text)


def test_a_global_that_a_function_sets_is_asked_for(tmp_path):
    text = "peak = 0\ndef setup(x):\n    global peak\n    peak = x\ndef f(step):\n    return peak * step\n"
    with pytest.raises(NeedsValues) as asked:
        load(tmp_path, text)
    assert list(asked.value.names) == ["peak"]


@pytest.mark.parametrize(
    "text",
    [
        "peak = 1\ndef f(step):\n    return peak\nfor step in range(100):\n    f(step)\n    peak *= 0.9\n",
        "def f(step, high=False):\n    return 1 + high\ndef main():\n    f(3, high=True)\n",
    ],
)
def test_a_value_that_the_run_may_not_have_is_marked(tmp_path, text):
    assert "script-unfollowed" in {each.code for each in load(tmp_path, text).loading.diagnostics}


def test_the_file_is_never_run(tmp_path):
    load(tmp_path, f"open({str(tmp_path / 'ran')!r}, 'w')\ndef f(step):\n    return 0.1\n")
    assert not (tmp_path / "ran").exists()


def test_a_folder_in_which_nothing_can_be_checked_offers_its_functions(project, run):
    (project / "train.py").write_text(PROJECT["train.py"].replace("(get_lr)", "(get_lr, warmup_steps=5)"))
    assert "rates.py:get_lr --length N" in run("check repo")[2].replace("'", "")


def test_the_app_opens_the_function_that_its_command_line_names(project, monkeypatch):
    monkeypatch.setenv(OPEN_VARIABLE, f"{project / 'lib' / 'rates.py'}:get_lr")
    waiting = Tab().session.workspace
    assert waiting.choice("waiting.questions", {}) == {"length": ""}
    answered = opening.answered(waiting.choose("waiting.questions", {"length": "110"})).workspace
    assert rates(answered.design)(60) == pytest.approx(0.005)


def test_pasted_code_offers_its_functions():
    waiting = opening.open_file(Tab().session.workspace, ("pasted text", SCHEDULE.encode())).workspace
    [function] = waiting.choice(opening.OFFERED, [])
    asking = opening.pointed_at(waiting, function).workspace
    answered = opening.answered(asking.choose("waiting.questions", {"length": "110"})).workspace
    assert rates(answered.design)(60) == pytest.approx(0.005)


def test_an_edit_that_no_file_holds_is_never_called_written(tmp_path):
    text = "def f(step, peak):\n    return peak * (1 - step / 100)\n"
    design = schedlab.set_value(load(tmp_path, text, values={"peak": 0.1}), "base", 0.002)
    export = schedlab.export(design, into=tmp_path / "f.py")
    [told] = [each for each in export.diagnostics if each.code == "value-unwritten"]
    assert told.severity == "warning" and "peak = 0.002" in told.message
    assert "already" not in export.why_unchanged and not export.command


def test_a_value_without_a_name_is_refused(project, run):
    code, _, told = run("curve repo/lib/rates.py:get_lr --length 100 --set =1")
    assert code == 2 and "single quotes" in told


def test_no_side_script_is_drawn_for_a_refused_entry_point(project):
    (project / "train.py").write_text(PROJECT["train.py"] + "    engine.parse_args()\n")
    probe = "import torch\nopt = torch.optim.SGD(p, lr=0.1)\nfor step in range(9):\n    opt.step()\n"
    (project / "probe.py").write_text(probe)
    with pytest.raises(InputError, match="launch line") as refusal:
        schedlab.load("repo")
    assert refusal.value.hint.functions[0].function == "get_lr"
    assert rates(schedlab.load("repo", variant="probe.py")).length == 9


@pytest.mark.parametrize(("length", "is_told"), [(5, True), (100, False)])
def test_a_run_that_ends_in_its_warm_up_says_what_its_base_is(project, run, length, is_told):
    told = run(f"curve repo/lib/rates.py:get_lr --length {length} --set max_iters=100 --verbose")[2]
    assert ("still rises" in told) == is_told


def test_a_functions_call_of_itself_is_no_other_use(tmp_path):
    text = "def f(step, peak=0.1):\n    return peak if step < 50 else f(0, peak=peak / 2)\n"
    assert not [each for each in load(tmp_path, text).origin.remarks if "passes its own" in each.message]


def test_a_word_in_the_box_of_a_number_names_that_box():
    file = ("f.py", b"def f(step, peak):\n    return peak / (1 + step)\n")
    with pytest.raises(InputError, match=r"peak.*'abc'") as refusal:
        opening.open_file(Tab().session.workspace, file, answers={"peak": "abc", "length": "9"}, function="f.py:f")
    assert "capture" not in refusal.value.mend


def test_an_edit_goes_into_the_numbers_of_the_only_call(tmp_path):
    text = "def f(step, peak, floor=0.5):\n    return peak * max(1 - step / 100, floor)\n"
    text += "def train(loss):\n    for step in range(100):\n        loss.backward(f(step, 0.03, floor=0.25))\n"
    design = load(tmp_path, text)
    assert rates(design)(90) == pytest.approx(0.03 * 0.25) and not design.origin.remarks
    export = schedlab.export(schedlab.set_value(design, "base", 0.002), into=tmp_path / "f.py")
    assert export.text == text.replace("0.03", "0.002")


ABSTRACT = """\
class Warmup:
    def __init__(self, optimizer, warmup):
        self.optimizer, self.warmup, self.count = optimizer, warmup, 0
    def factor(self, step):
        raise NotImplementedError
    def step(self):
        self.count += 1
        for group in self.optimizer.param_groups:
            group["lr"] = 0.1 * self.factor(self.count)

class LinearWarmup(Warmup):
    def factor(self, step):
        return min(1, step / self.warmup)
"""
DEFERRED = """\
def prepare(engine, cfg):
    make = partial(get_scheduler, "linear", num_warmup_steps=cfg.warmup, num_training_steps=cfg.steps)
    return engine.start(make)
"""
BUILT = "def setup(self):\n    self.scheduler = get_scheduler('linear', self.opt, num_warmup_steps=5)\n"


@pytest.mark.parametrize(("text", "offered"), [(ABSTRACT, "LinearWarmup"), (DEFERRED, "prepare"), (BUILT, "setup")])
def test_only_what_can_be_drawn_is_offered(tmp_path, text, offered):
    (tmp_path / "parts.py").write_text(text)
    (tmp_path / "train.py").write_text("import engine\nengine.train()\n")
    with pytest.raises(InputError) as refusal:
        schedlab.load(tmp_path / "train.py")
    assert [each.function for each in refusal.value.hint.functions] == [offered]


@pytest.mark.parametrize(
    ("name", "text", "is_warned"),
    [
        ("run.yaml", "scheduler:\n  warmup_steps: 25\n", True),
        ("run.json", '{"scheduler": {"warmup_steps": 2.5e1}}', True),
        ("run.sh", "python train.py --scheduler ramp --warmup-steps 25", True),
        ("train.py", "from f import ramp\nlr = ramp(0, 25)\n", True),
        ("run.yaml", "scheduler:\n  warmup_steps: 50  # warmup_steps: 25\n  ema_warmup_steps: 3\n", False),
        ("train.py", "from f import ramp\nlr = ramp(0, 50)\n", False),
    ],
)
def test_a_default_that_the_project_replaces_is_warned_of(tmp_path, name, text, is_warned):
    def warned(**values):
        design = load(
            tmp_path, "def ramp(step, warmup_steps=50):\n    return step / warmup_steps\n", "ramp", values=values
        )
        return any(
            each.severity == "warning" and "warmup_steps to 2" in each.message for each in design.loading.diagnostics
        )

    (tmp_path / name).write_text(text)
    assert warned() == is_warned
    assert not warned(warmup_steps=25)


@pytest.mark.parametrize(
    ("read", "length", "told"), [("max_steps", 80, "--set"), ("last", 90, "last = 80"), ("last", 80, None)]
)
def test_a_length_in_other_units_is_not_proposed_for_change(tmp_path, run, read, length, told):
    (tmp_path / "f.py").write_text(
        f"max_steps = 20\nlast = max_steps * 4\ndef f(it):\n    return 0.5 ** (it / {read})\n"
    )
    notes = run(f"curve {tmp_path}/f.py:f --length {length}")[2]
    assert told in notes if told else "stays at" not in notes
    assert ("To change it too" in notes) == (read == "max_steps")
