"""How today's projects get their settings and their optimizer. Each script is really run, with the real library."""

import omegaconf
import pytest

from schedlab.frameworks import ReadOptions, import_file
from tests.conformance.script_runs import write
from tests.conformance.verdicts import Case, verdict

HEAD = """import argparse, dataclasses, functools, importlib.resources, types, typing, torch
from dataclasses import dataclass, field
from omegaconf import OmegaConf
net = torch.nn.Linear(2, 1)

def train(rate, steps, make=torch.optim.SGD):
    optimizer = make(net.parameters(), lr=rate)
    scheduler = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.1, steps)
    for step in range(steps):
        optimizer.step()
        scheduler.step()
"""
RECORDS = """
@dataclass
class Optim({base}):
    lr: float = 0.5

@dataclass
class Run({base}):
    steps: int = 3
    optim: Optim = field(default_factory=Optim)

    def __post_init__(self):
        self.steps *= 2
"""
PLAIN = RECORDS.format(base="")
USE = "\ntrain(run.optim.lr, run.steps)"
OWN_PARSER = """
class Parser(argparse.ArgumentParser):
    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        super().add_argument("--config", required=True)

    def parse_known_args(self, *args, **kwargs):
        found, _ = super().parse_known_args(*args, **kwargs)
        self.set_defaults(**OmegaConf.to_container(OmegaConf.load(found.config)))
        return super().parse_known_args(*args, **kwargs)

parser = Parser(description="Train")
parser.add_argument("--steps", type=int)
"""
BY_NAME = """
import re

def named(path):
    parts = re.sub("^th.", "torch.", path).split(".")
    for size in range(len(parts), 0, -1):
        try:
            found = importlib.import_module(".".join(parts[:size]))
        except ImportError:
            continue
        for part in parts[size:]:
            found = getattr(found, part)
        return found
"""
KINDS = """
import enum

class Kind(enum.Enum):
    SLOW = "slow"
    FAST = "fast"

RATES = {Kind.SLOW: 0.1, Kind.FAST: 0.4}
kind = Kind("fast")
"""
RESUMES = """
import glob

class Trainer:
    def load_checkpoint(self, path):
        return torch.load(path)["step"]

trainer = Trainer()
found = glob.glob("*.none")
{start}
optimizer = torch.optim.SGD(net.parameters(), lr=1.0)
while step < 7:
    optimizer.param_groups[0]["lr"] = 1 / (step + 1)
    optimizer.step()
    step += 1
"""
LISTS_BY_PHASE = """
optimizer = torch.optim.SGD(net.parameters(), lr=1.0)

def rates(step):
    if step < 50:
        return [step / 50 for _ in optimizer.param_groups]
    return [50 / step for _ in optimizer.param_groups]

for step in range(3000):
    for group, rate in zip(optimizer.param_groups, rates(step)):
        group["lr"] = rate
    optimizer.step()
"""
GROUP_FACTORS = """
net.__dict__["groups"] = lambda: [{"params": net.parameters(), "lr_mult": 1.0, "is_head": False}]
optimizer = torch.optim.SGD(net.groups(), lr=1.0)
for step in range(5):
    for group in optimizer.param_groups:
        group["lr"] = (2 if group["is_head"] else 1) * group["lr_mult"] / (step + 1)
    optimizer.step()
"""
LATEST = """
import glob

def latest():
    best = -1
    for path in glob.glob("state_*"):
        best = max(best, int(path[6:]))
    if best == -1:
        return None, 0
    return f"state_{best}", best + 1

path, start_epoch = latest()
optimizer = torch.optim.SGD(net.parameters(), lr=1.0)
for epoch in range(start_epoch, 6):
    optimizer.param_groups[0]["lr"] = 0.5**epoch
    optimizer.step()
"""
FABRIC = """
import lightning

def main(fabric, epochs):
    optimizer = torch.optim.SGD(net.parameters(), lr=0.1 * fabric.world_size)
    model, optimizer = fabric.setup(net, optimizer)
    data = torch.utils.data.TensorDataset(torch.zeros(10, 2))
    loader = fabric.setup_dataloaders(torch.utils.data.DataLoader(data, batch_size=4))
    scheduler = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.1, epochs * len(loader))
    for epoch in range(epochs):
        for batch in loader:
            fabric.backward(model(batch[0]).sum())
            optimizer.step()
            scheduler.step()

lightning.Fabric(accelerator="cpu", devices=1).launch(main, 2)
"""
COUNTED_EPOCHS = """
import math, os
loader = os.urandom(4000)
max_steps = 9000
epochs = math.ceil(max_steps / 4000)
optimizer = torch.optim.SGD(net.parameters(), lr=1.0)
step = 0
for epoch in range({epochs}):
    for batch in loader:
        step += 1
        optimizer.param_groups[0]["lr"] = 1 - step / 10_000
        optimizer.step()
        if step >= max_steps:
            break
"""
FILES = {
    "run.yaml": "steps: 4\noptim:\n  lr: 2e-2\n",
    "kit/__init__.py": "",
    "kit/run.yaml": "steps: 5\n",
    "kit/rates.py": "def peak():\n    return 0.7\n",
    "requirements.txt": f"omegaconf=={omegaconf.__version__}\n",
}

DRAWN = {
    "pyrallis": (
        f"import pyrallis{PLAIN}\n@pyrallis.wrap()\ndef main(run: Run):\n    train(run.optim.lr, run.steps)\nmain()",
        "--optim.lr 0.25 --steps 2",
    ),
    "tyro's presets": (
        f"import tyro{PLAIN}\nsets = dict(small=Run(), big=Run(optim=Optim(2.0)))\n"
        "run = tyro.cli(tyro.extras.subcommand_type_from_defaults(sets))" + USE,
        "big --steps 4",
    ),
    "simple_parsing": (
        f"from simple_parsing.helpers import Serializable{RECORDS.format(base='Serializable')}\n"
        "run = Run.load('run.yaml', drop_extra_fields=False)" + USE,
        "",
    ),
    "dacite": (f"import dacite{PLAIN}\nrun = dacite.from_dict(Run, dict(optim=dict(lr=0.3)))" + USE, ""),
    "structured config as an object": (
        f"{PLAIN}\nrun = OmegaConf.merge(OmegaConf.structured(Run), OmegaConf.load('run.yaml'), OmegaConf.from_cli())\n"
        "run = OmegaConf.to_object(run)" + USE,
        "optim.lr=0.7",
    ),
    "own parser": (f"{OWN_PARSER}\nargs, _ = parser.parse_known_args()\ntrain(1.0, args.steps)", "--config run.yaml"),
    "fields": (
        f"{PLAIN}\nrun = Run()\nfor each in dataclasses.fields(run):\n"
        "    if dataclasses.is_dataclass(getattr(run, each.name)):\n        setattr(run, each.name, Optim(0.9))" + USE,
        "",
    ),
    "a package's files": (
        "train(1.0, OmegaConf.load(importlib.resources.files('kit').joinpath('run.yaml')).steps)",
        "",
    ),
    "__import__": ("train(0.1, 3, getattr(__import__('torch.optim', fromlist=['AdamW']), 'AdamW'))", ""),
    "__import__ of the top": ("train(0.1, 3, __import__('torch.optim').optim.AdamW)", ""),
    "reduce": ("train(functools.reduce(lambda a, b: a * b, [0.5, 0.2], 3), typing.cast(int, 4))", ""),
    "built by name": (BY_NAME + "train(named('kit.rates.peak')(), 3, named('th.optim.Adam'))", ""),
    "members among themselves": (KINDS + "train(RATES[kind], 3 if kind == Kind.SLOW else len(kind.value))", ""),
    "a pinned version": (
        f"import omegaconf\ntrain(0.1, 3 if omegaconf.__version__ == '{omegaconf.__version__}' else 5)",
        "",
    ),
    "a trainer that may resume": (
        RESUMES.format(start="if found:\n    step = trainer.load_checkpoint(found[0])\nelse:\n    step = 0"),
        "",
    ),
    "a resume in one line": (RESUMES.format(start="step = trainer.load_checkpoint(found[0]) if found else 0"), ""),
    "a resume, or else perhaps weights": (
        RESUMES.format(
            start="step = 0\nif len(found) > 0:\n    step = trainer.load_checkpoint(found[0])\n"
            "elif glob.glob('*.weights'):\n    net.load_state_dict(torch.load('a.weights'))"
        ),
        "",
    ),
    "arrays joined with a type": (
        "import numpy as np\ntrain(np.concatenate((np.zeros(2), np.linspace(0, 1, 5)), dtype=np.float64)[3], 3)",
        "",
    ),
    "a heap of the best steps": (
        "import heapq\nbest = []\n" + RESUMES.format(start="step = 0") + "    heapq.heappush(best, [7, step])",
        "",
    ),
    "one list or another, zipped": (LISTS_BY_PHASE, ""),
    "factors of groups that the model makes": (GROUP_FACTORS, ""),
    "a search for the latest checkpoint": (LATEST, ""),
    "Fabric": (FABRIC, ""),
    "epochs that are counted to reach a stop": (COUNTED_EPOCHS.format(epochs="epochs"), ""),
    "a stop that is counted from the epochs": (
        COUNTED_EPOCHS.format(epochs="epochs").replace(
            "max_steps = 9000\nepochs = math.ceil(max_steps / 4000)", "epochs = 2\nmax_steps = epochs * 4000"
        ),
        "",
    ),
    "the fields of a record with a foreign base": (
        "import collections.abc\n@dataclass\nclass Run(collections.abc.Hashable):\n    rate: float = 0.3\n"
        "    steps: int = 4\n    __hash__ = None\ntrain(**dataclasses.asdict(Run()))",
        "",
    ),
    "bound by hand": ("types.MethodType(train, 0.3)(5)", ""),
    "transformers' table": (
        "from transformers.optimization import TYPE_TO_SCHEDULER_FUNCTION as TABLE, SchedulerType\n"
        "o = torch.optim.SGD(net.parameters(), 1.0)\ns = TABLE[SchedulerType('cosine')](o, 2, 8)\n"
        "for step in range(8):\n    o.step()\n    s.step()",
        "",
    ),
}


@pytest.mark.parametrize("name", DRAWN)
def test_it_is_drawn_as_it_runs(name, tmp_path):
    code, line = DRAWN[name]
    outcome, reason = verdict(Case({"train.py": HEAD + code, **FILES}, tuple(line.split())), tmp_path)
    assert outcome == "drawn", reason


def test_a_parser_whose_own_method_argparse_would_call_is_marked(tmp_path):
    code = f"{OWN_PARSER}\ntrain(1.0, parser.parse_args().steps or 2)"
    assert verdict(Case({"train.py": HEAD + code, **FILES}, ("--config", "run.yaml")), tmp_path)[0] == "marked"


def read(folder, code, files=(), **options):
    return import_file(write(folder, {"train.py": HEAD + code, **dict(files)}) / "train.py", ReadOptions(**options))


def test_a_run_that_a_placeholder_keeps_from_its_stop_says_so(tmp_path):
    imported = read(tmp_path, COUNTED_EPOCHS.format(epochs=3))
    [note] = [each for each in imported.diagnostics if each.code == "stop-not-reached"]
    assert "after 3,000 updates, before its stop at 9,000" in note.message
    given = read(tmp_path, COUNTED_EPOCHS.format(epochs=3), values={"len(loader)": "4000"})
    assert given.design.schedules["learning_rate"].length == 9000
    assert "stop-not-reached" not in [each.code for each in given.diagnostics]


def test_fabric_gives_each_process_its_part_of_the_data(tmp_path):
    """Each of two processes has 5 of the 10 samples, in 2 batches."""
    schedule = read(tmp_path, FABRIC.replace("devices=1", "devices=2")).design.schedules["learning_rate"]
    assert (schedule.length, schedule.base) == (4, 0.2)


TWO_OPTIMIZERS = """
import pytorch_lightning as pl

class Pair(pl.LightningModule):
    def configure_optimizers(self):
        both = [torch.optim.SGD(net.parameters(), 0.1) for _ in range(2)]
        return both, [{"scheduler": torch.optim.lr_scheduler.StepLR(each, 9), "interval": "step"} for each in both]

pl.Trainer(max_steps=60).fit(Pair(), loader, ckpt_path=latest())
"""


@pytest.mark.parametrize(
    ("pin", "length", "is_marked"), [("==1.8.6", 30, False), ("==1.4.2", 60, False), ("", 30, True)]
)
def test_each_optimizer_counts_towards_max_steps_since_lightning_1_6(pin, length, is_marked, tmp_path):
    """A checkpoint that may not be there marks nothing."""
    imported = read(tmp_path, TWO_OPTIMIZERS, {"requirements.txt": f"pytorch-lightning{pin}\n"})
    codes = [each.code for each in imported.diagnostics]
    assert imported.design.schedules["learning_rate"].length == length
    assert ("script-unfollowed" in codes) == is_marked
    assert "may-resume" in codes


def test_a_launch_script_may_run_a_module(tmp_path):
    files = {"kit/fit.py": f"{HEAD}import sys\ntrain(0.1, int(sys.argv[1]))", "run.sh": "torchrun -m kit.fit 7\n"}
    assert import_file(write(tmp_path, files) / "run.sh").design.schedules["learning_rate"].length == 7
