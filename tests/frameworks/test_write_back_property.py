"""Random edits in every format: only those change, and the stated error is never below the true one."""

import json
import random
from string import Template
from typing import NamedTuple

import numpy as np
import pytest

import schedlab
from schedlab.frameworks import ExportOptions, export_design, read_design
from schedlab.frameworks.exporting import home_target
from schedlab.frameworks.registry import formats
from schedlab.frameworks.source import Source


class Case(NamedTuple):
    """A file in which each `$name` is a setting on a line of its own, with the values that it may have."""

    name: str
    text: str
    choices: dict[str, tuple]


RATES = (0.0002, 0.0003, 0.0005, 0.001, 0.004)
TRAINER = {"rate": RATES, "warm": (10, 25, 40), "steps": (200, 300, 450), "kind": ("linear", "cosine")}
TIMM = {"rate": RATES, "warm": (2, 3, 5), "epochs": (30, 45, 60), "floor": (0.0001, 0.00015)}
LONG = {"rate": RATES, "steps": (20480, 30720, 40960)}
CLIPPED = LONG | {"clip": (0.1, 0.2, 0.3)}
LESSONS = {"first": (0.5, 1.5, 2.5), "height": (4.5, 6.5, 8.5), "episodes": (10, 50, 100)}
TORCH = """import torch
from torch.optim.lr_scheduler import StepLR
EPOCHS = $epochs  # mine
optimizer = torch.optim.SGD(net.parameters(), lr=$rate)
scheduler = StepLR(
    optimizer,
    step_size=$every,
    gamma=$gamma,
)
for epoch in range(EPOCHS):
    optimizer.step()
    scheduler.step()
"""
STEPPED = {"rate": RATES, "epochs": (30, 45, 60), "every": (7, 11, 13), "gamma": (0.2, 0.5, 0.7)}
NOTEBOOK = json.dumps(
    {"cells": [{"cell_type": "code", "source": ["%matplotlib inline\n", *TORCH.splitlines(True)]}]}, indent=1
)
MEGATRON = {"rate": RATES, "warm": (10, 25, 40), "steps": (200, 300, 450), "floor": (0.0001, 0.00015)}
MM = {"rate": RATES, "warm": (2, 3, 5), "epochs": (30, 45, 60), "floor": (0.0001, 0.00015)}
MM_CONFIG = """optim_wrapper = dict(optimizer=dict(type='SGD', lr=$rate))  # é
param_scheduler = [
    dict(type='LinearLR', start_factor=0.1, end=$warm),
    dict(type='CosineAnnealingLR', begin=$warm, eta_min=$floor),
]
train_cfg = dict(by_epoch=True, max_epochs=$epochs)
"""
YOLO = {"rate": RATES, "warm": (2, 3, 5), "epochs": (30, 45, 60), "final": (0.01, 0.1, 0.2)}
YOLO_LINE = (
    "yolo train optimizer=SGD warmup_bias_lr=0 \\\n lr0=$rate lrf=$final \\\n epochs=$epochs warmup_epochs=$warm"
)
YOLO_CELLS = [{"cell_type": "code", "source": ["x = 1\n", *f"!{YOLO_LINE}".splitlines(True)]}]
CASES = [
    Case(
        "ds_config.json",
        '{\n "optimizer": {"type": "Adam", "params": {"lr": $rate}},\n "scheduler": {\n  "type": "WarmupDecayLR",\n'
        '  "params": {\n   "warmup_max_lr": $rate,\n   "warmup_num_steps": $warm,\n   "total_num_steps": $steps\n'
        "  }\n }\n}\n",
        {key: TRAINER[key] for key in ("rate", "warm", "steps")},
    ),
    Case(
        "sft_deepspeed.yaml",
        "learning_rate: $rate\nwarmup_steps: $warm\nmax_steps: $steps\nper_device_train_batch_size: 2\ndeepspeed:\n"
        "  scheduler:\n    type: WarmupDecayLR\n"
        "    params: {warmup_max_lr: auto, warmup_num_steps: auto, total_num_steps: auto}\n",
        {key: TRAINER[key] for key in ("rate", "warm", "steps")},
    ),
    Case(
        "pretrain.sh",
        "ARGS=(\n --lr $rate\n --min-lr $floor\n --lr-warmup-iters $warm\n --train-iters $steps\n)\n"
        "torchrun pretrain_gpt.py --global-batch-size 8 --lr-decay-style cosine $${ARGS[@]}\n",
        MEGATRON,
    ),
    Case("schedule.py", MM_CONFIG, MM),
    Case(
        "mm.sh",
        "cat > c.py <<EOF\noptim_wrapper = dict(optimizer=dict(type='SGD', lr=1))\n"
        "param_scheduler = dict(type='PolyLR', by_epoch=False)\nEOF\n"
        "python tools/train.py c.py --cfg-options \\\n param_scheduler.power=$power \\\n"
        " optim_wrapper.optimizer.lr=$peak \\\n train_cfg.max_iters=$steps\n",
        {"peak": RATES, "steps": TRAINER["steps"], "power": (2, 3)},
    ),
    Case(
        "yolo.yaml",
        "optimizer: SGD\nwarmup_bias_lr: 0\nlr0: $rate\nlrf: $final\nepochs: $epochs\nwarmup_epochs: $warm\n",
        YOLO,
    ),
    Case("yolo.sh", YOLO_LINE + "\n", YOLO),
    Case("yolo.ipynb", json.dumps({"cells": YOLO_CELLS}, indent=1), YOLO),
    Case(
        "yolo.py",
        "from ultralytics import YOLO\nEPOCHS = $epochs\nYOLO('yolo11n.pt').train(\n    optimizer='SGD',\n"
        "    epochs=EPOCHS,\n"
        "    lr0=$rate,\n    lrf=$final,\n    warmup_epochs=$warm,\n    warmup_bias_lr=0,\n)\n",
        YOLO,
    ),
    Case("train.py", TORCH, STEPPED),
    Case("train.ipynb", NOTEBOOK, STEPPED),
    Case(
        "trainer.py",
        "from transformers import Trainer, TrainingArguments\nargs = TrainingArguments(\n    'out',\n"
        '    learning_rate=$rate,\n    warmup_steps=$warm,\n    max_steps=$steps,\n    lr_scheduler_type="$kind",\n)\n'
        "Trainer(model, args).train()\n",
        TRAINER,
    ),
    Case(
        "sft.yaml",
        "# mine\nlearning_rate: $rate\nwarmup_steps: $warm  # é\nmax_steps: $steps\nlr_scheduler_type: $kind\n"
        "gradient_accumulation_steps: 16\n",
        TRAINER,
    ),
    Case(
        "sft.json",
        '{\n "learning_rate": $rate,\n "warmup_steps": $warm,\n "max_steps": $steps,\n "lr_scheduler_type": "$kind"\n}',
        TRAINER,
    ),
    Case(
        "sft.sh",
        "LR=$rate\ntorchrun --nproc_per_node 8 sft.py \\\n --learning_rate $$LR \\\n --warmup_steps=$warm \\\n"
        " --max_steps $steps \\\n --lr_scheduler_type $kind > log\n",
        TRAINER,
    ),
    Case("args.yaml", "sched: cosine\nlr: $rate\nepochs: $epochs\nwarmup_epochs: $warm\nmin_lr: $floor\n", TIMM),
    Case(
        "timm.sh",
        "./distributed_train.sh 4 /data --sched cosine -b 64 \\\n --lr $rate \\\n --epochs $epochs \\\n"
        " --warmup-epochs $warm \\\n --min-lr $floor\n",
        TIMM,
    ),
    Case(
        "sb3.py",
        "from stable_baselines3 import PPO\nRATE = $rate\nmodel = PPO(\n    'MlpPolicy',\n    'CartPole-v1',\n"
        "    learning_rate=lambda left: RATE * left,\n    clip_range=$clip,\n)\nmodel.learn($steps)\n",
        CLIPPED,
    ),
    Case(
        "ppo.yml",
        "CartPole-v1:\n  policy: MlpPolicy\n  n_timesteps: $steps\n  learning_rate: lin_$rate\n  clip_range: $clip\n",
        CLIPPED,
    ),
    Case(
        "rllib.yaml",
        "run: PPO\nstop:\n  num_env_steps_sampled_lifetime: $steps\nconfig:\n  env: X\n  lr:\n  - [0, $rate]\n"
        "  - [$knot, 0.0001]\n  clip_param: $clip\n",
        CLIPPED | {"knot": (5000, 9000, 12000)},
    ),
    Case(
        "config.py",
        "from ray import tune\nfrom ray.rllib.algorithms.ppo import PPOConfig\nLR = $rate\n"
        "config = PPOConfig().training(\n    lr=[[0, LR], [$knot, 0.0001]],\n    clip_param=$clip,\n)\n"
        "tune.run('PPO', config=config, stop={'num_env_steps_sampled_lifetime': $steps})\n",
        CLIPPED | {"knot": (5000, 9000, 12000)},
    ),
    Case(
        "unity.yaml",
        "behaviors:\n  A:\n    trainer_type: ppo\n    max_steps: $steps\n    hyperparameters:\n"
        "      learning_rate: $rate\n      epsilon: $clip\nenvironment_parameters:\n  wall:\n    curriculum:\n"
        "    - name: Low\n      value: 1.0\n      completion_criteria:\n        behavior: A\n        measure: reward\n"
        "        threshold: $first\n        min_lesson_length: $episodes\n    - name: High\n      value: $height\n",
        CLIPPED | LESSONS,
    ),
    Case(
        "trainer_config.yaml",
        "default:\n  trainer: ppo\n  time_horizon: 64\nBrain:\n  max_steps: $steps\n  learning_rate: $rate\n"
        "  epsilon: $clip\n",
        LONG | {"clip": (0.15, 0.2, 0.3)},
    ),
    Case(
        "Config.py",
        "class Config:\n    EPISODES = $steps\n    ANNEALING_EPISODE_COUNT = 9000\n    LEARNING_RATE_START = $rate\n"
        "    LEARNING_RATE_END = 0.0001\n    BETA_START = $clip\n    BETA_END = 0.01\n",
        CLIPPED,
    ),
    Case(
        "Brain.json",
        '{\n "measure": "reward",\n "thresholds": [$first],\n "min_lesson_length": $episodes,\n'
        ' "signal_smoothing": true,\n "parameters": {"wall": [1.0, $height]}\n}\n',
        LESSONS,
    ),
]


def filled(case, values, newline="\n"):
    return Template(case.text).substitute(values).replace("\n", newline)


def drawn(case, text):
    return read_design(text.encode(), case.name)


def written_back(case, text, design):
    return export_design(design, home_target(design), ExportOptions(into=Source.from_bytes(text.encode(), case.name)))


def assert_error_is_bounded(case, design, export):
    """The exported file is read again, and compared with the design at every step that an update can use."""
    again = drawn(case, export.text)
    assert {each.name for each in export.fidelity} == design.schedules.keys()
    for fidelity in export.fidelity:
        designed = design.schedules[fidelity.name]
        steps = np.arange(designed.length)
        true = np.abs(again.schedules[fidelity.name].values(steps) - designed.values(steps)).max()
        # Reading a file again rounds too.
        assert true <= fidelity.error + 1e-12 * designed.base


def test_the_cases_cover_every_format():
    rng = random.Random(0)
    texts = [(case, filled(case, {key: rng.choice(each) for key, each in case.choices.items()})) for case in CASES]
    assert {drawn(case, text).origin.format for case, text in texts} == formats().keys()


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_only_the_edited_settings_change(case):
    rng = random.Random(case.name)
    for _ in range(6):
        old = {key: rng.choice(each) for key, each in case.choices.items()}
        new = old | {key: rng.choice(case.choices[key]) for key in rng.sample(sorted(old), rng.randint(0, 3))}
        newline = rng.choice(["\n", "\r\n"])
        text, expected = filled(case, old, newline), filled(case, new, newline)
        design = drawn(case, expected).replace(origin=drawn(case, text).origin)
        export = written_back(case, text, design)
        assert export.text == expected and all(each.exact for each in export.fidelity)
        assert_error_is_bounded(case, design, export)


def random_stack(rng):
    rise = {"linear": {"start": rng.choice([0, 0.1]), "end": 1, "length": f"{rng.randint(5, 20)}%"}}
    falls = [
        {"cosine": {"end": rng.choice([0, 0.3]), "length": f"{rng.randint(40, 80)}%"}},
        {"exponential": {"rate": rng.uniform(0.2, 0.9), "length": f"{rng.randint(5, 50)}%"}},
        {"piecewise": {"points": [[0, 1], [3, 0.2], [4, 0.9], [20, 0.5]]}},
    ]
    return {rng.choice(["sequence", "multiply"]): {"stages": [rise, rng.choice(falls)]}}


@pytest.mark.parametrize("case", [case for case in CASES if "rate" in case.choices], ids=lambda case: case.name)
def test_any_other_curve_is_within_its_stated_error(case):
    rng = random.Random(case.name)
    # Each proposal for timm is drawn by the script reader, which is slow.
    for _ in range(1 if case.choices == TIMM else 3):
        text = filled(case, {key: rng.choice(each) for key, each in case.choices.items()})
        design = drawn(case, text)
        design = design.with_schedule(
            "learning_rate", design.schedules["learning_rate"].replace(stack=random_stack(rng))
        )
        export = written_back(case, text, design)
        # A script that cannot give the curve gets a module, which has it exactly, or a config.
        assert_error_is_bounded(case if export.is_edit else case._replace(name=export.file_name), design, export)


@pytest.mark.parametrize("case", [case for case in CASES if "rate" in case.choices], ids=lambda case: case.name)
def test_edits_that_have_changed_settings_go_back_within_their_stated_error(case):
    rng = random.Random(case.name)
    text = filled(case, {key: each[0] for key, each in case.choices.items()})
    design = drawn(case, text)
    for key, value in rng.sample([("base", 0.0007), ("length", 2 * design.schedules["learning_rate"].length)], 2):
        design = schedlab.set_value(design, key, value, param="learning_rate")
        assert getattr(design.schedules["learning_rate"], key) == value
        export = written_back(case, text, design)
        assert export.is_edit
        assert_error_is_bounded(case, design, export)
