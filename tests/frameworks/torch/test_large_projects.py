"""What cannot reach the rate costs next to nothing, and what cannot be worked out is asked for."""

import ast

import pytest

import schedlab
from schedlab.core import limits
from schedlab.frameworks.source import NeedsValues
from schedlab.pyreader import syntax
from schedlab.pyreader.reader import Interpreter

LOOP = """
optimizer = torch.optim.SGD(model.parameters(), lr=1.0)
scheduler = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, steps)
for step in range(steps):
    {inside}
    optimizer.step()
    scheduler.step()
"""


def write(folder, files):
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder / "train.py"


def falls_in(steps, design):
    schedule = design.schedules["learning_rate"]
    return list(schedule.values()[: schedule.length]) == pytest.approx([1 - step / steps for step in range(steps)])


def levels(count):
    """Each function calls the next sixteen times, so to read the first would take 16 ** count calls."""
    made = (
        f"def level{n}(x):\n    for _ in [0] * 16:\n        x = level{n + 1}(x)\n    return x\n" for n in range(count)
    )
    return "".join(made) + f"def level{count}(x):\n    return x.relu()\n"


@pytest.fixture
def readers(monkeypatch):
    made = []
    start = Interpreter.__init__
    monkeypatch.setattr(Interpreter, "__init__", lambda self, *args: made.append(self) or start(self, *args))
    return made


@pytest.mark.parametrize("inside", ["level0(model.weight)", "level0(model.weight).sum().backward()"])
def test_the_work_does_not_grow_with_that_of_the_model(inside, readers, tmp_path):
    script = "import torch\nfrom model import level0\nsteps = 10" + LOOP.format(inside=inside)
    for count in (3, 9):
        design = schedlab.load(write(tmp_path, {"train.py": script, "model.py": levels(count)}))
        assert falls_in(10, design) and not design.origin.remarks
    small, large = readers
    assert large.work < 1.2 * small.work


def test_a_stop_that_is_too_long_to_follow_marks_the_curve(tmp_path):
    script = f"import torch\n{levels(9)}steps = 10" + LOOP.format(inside="if level0(step):\n        break")
    [finding] = schedlab.check(schedlab.load(write(tmp_path, {"train.py": script})))
    assert finding.code == "script-unfollowed" and "takes too long" in finding.message


def test_a_check_parses_a_module_once_for_all_the_scripts_that_import_it(monkeypatch, tmp_path):
    shared = f"# {tmp_path}\ndef count():\n    return 10\n"
    script = "import torch\nfrom shared import count\nsteps = count()" + LOOP.format(inside="loss.backward()")
    write(tmp_path, {"shared.py": shared, **{f"train_{n}.py": f"{script}# {n}" for n in range(3)}})
    parsed = []
    monkeypatch.setattr(syntax, "parse_python", lambda text, name: parsed.append(text) or ast.parse(text))
    assert len(schedlab.check_paths(tmp_path).checked) == 3
    assert parsed.count(shared) == 1


def test_the_trees_that_are_kept_are_bounded(monkeypatch):
    monkeypatch.setattr(syntax, "_KEPT_CHARACTERS", 100)
    first = syntax.parse_script("x = 1", "a.py")
    assert syntax.parse_script("x = 1", "a.py") is first
    syntax.parse_script("#" * 100, "b.py")
    assert syntax.parse_script("x = 1", "a.py") is not first


def test_what_cannot_be_worked_out_is_asked_for_by_the_scripts_own_variable(tmp_path):
    helper = (
        "def size(model):\n    count = sum(p.numel() for p in list(model.parameters())[1:] + [0])\n    return count\n"
    )
    script = "import torch\nfrom helper import size\ntokens = 20 * size(model)\nsteps = tokens // 100"
    path = write(tmp_path, {"train.py": script + LOOP.format(inside="pass"), "helper.py": helper})
    with pytest.raises(NeedsValues) as asked:
        schedlab.load(path)
    assert list(asked.value.names) == ["tokens"]
    assert falls_in(7, schedlab.load(path, values={"tokens": 700}))


def test_a_placeholder_grows_until_the_run_outlasts_its_warm_up(tmp_path):
    script = "import torch\nsteps = len(loader) - 5000" + LOOP.format(inside="pass")
    design = schedlab.load(write(tmp_path, {"train.py": script}))
    [size] = [each for each in design.assumptions if each.kind == "placeholder" and each.name == "len(loader)"]
    assert design.schedules["learning_rate"].length == int(size.value) - 5000 > 0


def test_type_parameters_are_read_under_any_python(tmp_path):
    helper = "type Count = int\nclass Box[T]:\n    size = 5\ndef twice[T: list[int]](x):\n    return 2 * x\n"
    script = "import torch\nfrom helper import Box, twice\nsteps = twice(Box.size)" + LOOP.format(inside="pass")
    assert falls_in(10, schedlab.load(write(tmp_path, {"train.py": script, "helper.py": helper})))


def test_a_search_for_a_checkpoint_is_taken_to_find_none(tmp_path):
    search = "resume = 0\nfound = os.listdir('out')\nif len(found) > 0:\n    resume = int(found[-1])\n"
    script = f"import os, torch\n{search}steps = 10 - resume" + LOOP.format(inside="pass")
    assert falls_in(10, schedlab.load(write(tmp_path, {"train.py": script})))


def test_a_project_of_more_than_a_design_file_holds_is_read(tmp_path):
    filler = "# " + "a" * 97 + "\n"
    modules = {f"part{n}.py": filler * (limits.CONFIG_BYTES // 200) + f"size = {n}\n" for n in range(1, 5)}
    imports = "".join(f"import part{n}\n" for n in range(1, 5))
    script = f"import torch\n{imports}steps = part1.size + part2.size + part3.size + part4.size"
    design = schedlab.load(write(tmp_path, {"train.py": script + LOOP.format(inside="pass"), **modules}))
    assert falls_in(10, design)
    schedlab.save(design, tmp_path / "design.yaml")
    assert falls_in(10, schedlab.load(tmp_path / "design.yaml"))
    with pytest.raises(schedlab.InputError, match="source"):
        schedlab.save(design, tmp_path / "whole.yaml", with_source=True)
    assert not (tmp_path / "whole.yaml").exists()


RESUMABLE = """import json, os, torch
state = {{"step": 0}}
def restore(state):
    path = None
    for name in os.listdir("saves"):
        path = name
    {guard}
    state["step"] = json.load(open(path))["step"]
    optimizer.load_state_dict(torch.load(path))
optimizer = torch.optim.SGD(model.parameters(), lr=1.0)
restore(state)
done = 0
while state["step"] < 2500:
    optimizer.param_groups[0]["lr"] = 1 - done / 2500
    optimizer.step()
    done += 1
    state["step"] += 1
"""


def test_a_loader_that_returns_early_is_taken_to_find_no_checkpoint(tmp_path):
    script = RESUMABLE.format(guard="if path is None:\n        return")
    assert falls_in(2500, schedlab.load(write(tmp_path, {"train.py": script})))


def test_a_counter_whose_start_is_unknown_gives_no_made_up_length(tmp_path):
    with pytest.raises(schedlab.InputError):
        schedlab.load(write(tmp_path, {"train.py": RESUMABLE.format(guard="pass")}))


def test_a_script_that_is_too_dense_is_not_parsed_to_offer_its_functions(monkeypatch, tmp_path):
    script = "import torch\n" + "a=1\n" * limits.SCRIPT_TOKENS + "optimizer.param_groups[0]['lr'] = 1\n"
    path = write(tmp_path, {"train.py": script})
    sizes = []
    parse = ast.parse
    monkeypatch.setattr(ast, "parse", lambda text, *args, **more: sizes.append(len(text)) or parse(text, *args, **more))
    with pytest.raises(schedlab.InputError, match="limit"):
        schedlab.load(path)
    assert max(sizes, default=0) < limits.SCRIPT_TOKENS
