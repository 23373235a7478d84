"""How today's projects get their settings and their optimizer. Each script is really run, with the real library."""

import pytest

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
FILES = {"run.yaml": "steps: 4\noptim:\n  lr: 2e-2\n", "kit/__init__.py": "", "kit/run.yaml": "steps: 5\n"}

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
