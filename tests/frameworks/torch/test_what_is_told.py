"""What a curve rests on, or leaves out, is said with it."""

import schedlab

HEAD = "import torch\noptimizer = torch.optim.SGD(model.parameters(), lr=0.1)\n"
LOOP = "scheduler = torch.optim.lr_scheduler.StepLR(optimizer, 3)\nfor epoch in range(epochs):\n    scheduler.step()\n"


def assumed(design):
    return {each.name: each.value for each in schedlab.assumptions(design)}


def test_a_gpu_is_an_assumption_only_where_the_curve_rests_on_it():
    script = f"{HEAD}epochs = 20 if torch.cuda.is_available() else 5\n{LOOP}"
    with_gpu, without = schedlab.loads(script), schedlab.loads(script, values={"torch.cuda.is_available()": False})
    assert [each.schedules["learning_rate"].length for each in (with_gpu, without)] == [20, 5]
    assert assumed(with_gpu)["torch.cuda.is_available()"] == "True"
    plain = schedlab.loads(f"{HEAD}epochs = 5\nif torch.cuda.is_available():\n    model.cuda()\n{LOOP}")
    assert "torch.cuda.is_available()" not in assumed(plain)


def test_a_project_names_the_launch_script_whose_flags_are_not_drawn(tmp_path):
    (tmp_path / "train.py").write_text(f"{HEAD}epochs = 5\n{LOOP}")
    (tmp_path / "run.sh").write_text("python train.py --lr 0.3\n")
    (tmp_path / "other.sh").write_text("python pretrain.py --lr 0.3\n")
    [note] = [each for each in schedlab.load(tmp_path).loading.diagnostics if each.code == "launch-unread"]
    assert note.message == "The curve has the defaults of train.py, and not the flags in run.sh."


def test_a_script_that_restores_too_little_gets_no_fix_that_would_leave_it_as_it_is():
    script = f"""{HEAD}
import argparse
parser = argparse.ArgumentParser()
parser.add_argument("--resume", action="store_true")
start = 0
scheduler = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, T_max=20)
if parser.parse_args().resume:
    checkpoint = torch.load("last.pt")
    model.load_state_dict(checkpoint["model"])
    start = checkpoint["epoch"]
for epoch in range(start, 20):
    optimizer.step()
    scheduler.step()
"""
    findings = schedlab.check(schedlab.loads(script))
    assert [each.fix for each in findings if each.code == "resume-leap"] == [None]
