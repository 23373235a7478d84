"""DeepSpeed, Megatron and mmengine give the drawn rates on random settings, before and after an edit goes back."""

import json
import os
import random
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import schedlab
from schedlab.frameworks import ExportOptions, ReadOptions, export_design, open_design
from schedlab.frameworks.exporting import home_target
from schedlab.frameworks.importing import file_source

PACKAGES = os.environ.get("SCHEDLAB_TRAINERS", str(Path(__file__).parents[2] / ".venv-trainers"))
ROUNDS = int(os.environ.get("SCHEDLAB_ROUNDS", 40))
BATCHES = 7


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    """Asks the probe. It gives the rates, or the traceback of what the trainer has raised."""
    alone = {"RANK": "0", "LOCAL_RANK": "0", "WORLD_SIZE": "1", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": "0"}
    offline = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo", "HF_HUB_OFFLINE": "1"}
    variables = os.environ | alone | offline | {"PYTHONPATH": PACKAGES, "DS_ACCELERATOR": "cpu"}
    command = [sys.executable, "-W", "ignore", Path(__file__).with_name("other_trainers_probe.py")]
    log = tmp_path_factory.mktemp("probe") / "log"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with log.open("w") as errors, subprocess.Popen(command, env=variables, stderr=errors, **pipes) as probe:

        def ask(*job):
            print(json.dumps(job, default=str), file=probe.stdin, flush=True)
            answer = probe.stdout.readline()
            assert answer, log.read_text()[-3000:]
            return json.loads(answer)

        yield ask


def assert_same(design, rates, about, every=1):
    assert not isinstance(rates, str), f"{about}\n{rates}"
    schedule = design.schedules["learning_rate"]
    drawn = np.repeat(schedule.values()[:-1], every)
    assert len(drawn) == len(rates), about
    np.testing.assert_allclose(drawn, rates, rtol=1e-9, atol=1e-13 * max(rates), err_msg=about)


def write_back(design, path):
    """Saves the export, and says whether it claims to be exact."""
    export = export_design(design, home_target(design), ExportOptions(into=file_source(path)))
    assert export.patches or export.is_edit
    for patch in export.patches:
        (path.parent / patch.path).write_text(patch.new)
    return export.fidelity[0].exact


def edited(design, rng):
    """The design with another base, or with another length of its first stage that has one."""
    schedule = design.schedules["learning_rate"]
    names = [name for name in ("logarithmic", "linear 1", "linear") if _has(schedule, f"{name}.length")]
    if names and rng.random() < 0.5:
        return design.with_schedule("learning_rate", schedule.set(f"{names[0]}.length", rng.randint(3, 9)))
    return schedlab.set_value(design, "base", 1.5 * schedule.base)


def _has(schedule, name):
    try:
        schedule.set(name, 3)
    except schedlab.InputError:
        return False
    return True


def assert_edit_goes_back(design, path, rng, run, options=ReadOptions()):  # noqa: B008
    """The real trainer follows the written file as it is drawn, and that is the design wherever the export says so."""
    wanted = edited(design, rng)
    is_exact = write_back(wanted, path)
    again = open_design(path, options)
    rates, every = run(again)
    assert_same(wanted if is_exact else again, rates, path.read_text(), every)
    return is_exact


def some_of(rng, values):
    return {key: value for key, value in values.items() if rng.random() < 0.7}


def random_scheduler(rng):
    warm = some_of(rng, {"warmup_type": rng.choice(["log", "linear"])}) | {"warmup_num_steps": rng.randint(1, 15)}
    rates = some_of(rng, {"warmup_min_lr": rng.choice([0, 1e-5]), "warmup_max_lr": rng.choice([2e-4, 3e-3])})
    total = {"total_num_steps": rng.randint(8, 60)}
    cycle = {"cycle_second_step_size": rng.randint(0, 20), "decay_step_size": 5, "decay_lr_rate": 0.3}
    stairs = {"cycle_first_stair_count": rng.choice([0, 3]), "cycle_second_stair_count": rng.choice([0, 4])}
    test = {"lr_range_test_step_rate": 2.5, "lr_range_test_staircase": rng.random() < 0.5}
    first = {"cycle_min_lr": 1e-4, "cycle_max_lr": 2e-3, "cycle_first_step_size": rng.randint(1, 20)}
    kind, parameters = rng.choice(
        [
            ("WarmupLR", warm | rates),
            ("WarmupDecayLR", warm | rates | total),
            ("WarmupCosineLR", warm | total | some_of(rng, {"warmup_min_ratio": 0.1, "cos_min_ratio": 0.05})),
            ("OneCycle", first | some_of(rng, cycle | stairs)),
            ("LRRangeTest", {"lr_range_test_step_size": rng.randint(1, 9)} | some_of(rng, test)),
            ("StepLR", {"step_size": rng.randint(3, 20), "gamma": 0.5}),
        ]
    )
    return {"type": kind, "params": parameters}


def random_config(rng):
    optimizer = {"type": "Adam", "params": {"lr": rng.choice([2e-4, 5e-4]), "torch_adam": True}}
    batches = {"train_micro_batch_size_per_gpu": 1, "gradient_accumulation_steps": rng.choice([1, 1, 3])}
    return batches | {"optimizer": optimizer, "scheduler": random_scheduler(rng)}


def test_deepspeeds_engine_runs_a_config_as_drawn(real, tmp_path):
    path = tmp_path / "ds.json"
    exact = 0
    for seed in range(ROUNDS):
        rng = random.Random(seed)
        path.write_text(json.dumps(random_config(rng), indent=1))
        length = rng.randint(20, 50)
        options = ReadOptions({"length": str(length)})
        design = open_design(path, options)

        def run(design, length=length):
            return real("deepspeed_engine", path, length), 1

        assert_same(design, run(design)[0], path.read_text())
        exact += assert_edit_goes_back(design, path, rng, run, options)
    assert exact > 0.7 * ROUNDS


ENGINE = """import argparse, deepspeed, torch
from deepspeed.runtime.lr_schedules import WarmupLR
args = deepspeed.add_config_arguments(argparse.ArgumentParser()).parse_args()
model = torch.nn.Linear(1, 1)
data = torch.utils.data.TensorDataset(torch.ones(14, 1))
{start}
for epoch in range(3):
    for batch in torch.utils.data.DataLoader(data, batch_size=engine.train_micro_batch_size_per_gpu()):
        engine.backward(engine(batch[0]).sum())
        engine.step()
"""
OWN = "optimizer = torch.optim.AdamW(model.parameters(), lr=0.004)\n"
STARTS = [
    "engine, _, _, _ = deepspeed.initialize(model=model, model_parameters=model.parameters(), config={config})",
    "engine, *_ = deepspeed.initialize(model=model, model_parameters=model.parameters(), config='ds.json')",
    "engine = deepspeed.initialize(args, model, model_parameters=model.parameters())[0]",
    OWN + "engine, *_ = deepspeed.initialize(model=model, optimizer=optimizer, config='ds.json')",
    OWN + "scheduler = torch.optim.lr_scheduler.StepLR(optimizer, 4, 0.5)\n"
    "engine, *_ = deepspeed.initialize(model=model, optimizer=optimizer, lr_scheduler=scheduler, config='ds.json')",
    OWN + "build = lambda optimizer: WarmupLR(optimizer, warmup_num_steps=6)\n"
    "engine, *_ = deepspeed.initialize(model=model, optimizer=optimizer, lr_scheduler=build, config='ds.json')",
]


def test_deepspeeds_engine_runs_a_script_as_drawn(real, tmp_path):
    path = tmp_path / "train.py"
    for seed in range(ROUNDS // 2):
        rng = random.Random(seed)
        config = random_config(rng)
        start = STARTS[seed % len(STARTS)]
        (tmp_path / "ds.json").write_text(json.dumps(config))
        path.write_text(ENGINE.format(start=start.format(config=config)))
        arguments = ("--deepspeed_config", "ds.json") if "(args" in start else ()
        design = open_design(path, ReadOptions(arguments=arguments))
        assert not [each for each in design.origin.remarks if each.code == "script-unfollowed"]
        assert_same(design, real("script", path, arguments), f"{start}\n{config}")


def test_an_edit_goes_back_into_a_script_with_an_inline_config(real, tmp_path):
    path = tmp_path / "train.py"
    parameters = {"warmup_max_lr": 0.002, "warmup_num_steps": 7, "total_num_steps": 42}
    config = random_config(random.Random(1)) | {"gradient_accumulation_steps": 1}
    config["scheduler"] = {"type": "WarmupDecayLR", "params": parameters}
    path.write_text(ENGINE.format(start=STARTS[0].format(config=config)))
    wanted = schedlab.set_value(open_design(path), "base", 0.005)
    assert write_back(wanted, path)
    assert_same(wanted, real("script", path), path.read_text())


MODEL = """import torch
class Model(torch.nn.Linear):
    def forward(self, x):
        return {"loss": super().forward(x).sum()}
data = [{"x": torch.ones(1)}] * 24
"""
TRAINER = """from transformers import Trainer, TrainingArguments
Trainer(Model(1, 1), TrainingArguments({arguments}), train_dataset=data).train()
"""
QUIET = {"output_dir": "out", "report_to": "none", "save_strategy": "no", "use_cpu": True, "optim": "adamw_torch"}


def as_script(arguments):
    return MODEL + TRAINER.format(arguments=", ".join(f"{key}={value!r}" for key, value in (arguments | QUIET).items()))


@pytest.mark.parametrize("kind", ["WarmupLR", "WarmupDecayLR", "WarmupCosineLR", None])
def test_the_trainer_fills_in_auto_as_drawn(kind, real, tmp_path):
    rng = random.Random(kind)
    keys = ["warmup_num_steps", *["total_num_steps"] * (kind != "WarmupLR")]
    keys += ["warmup_min_lr", "warmup_max_lr"] * (kind != "WarmupCosineLR")
    config = dict.fromkeys(["train_micro_batch_size_per_gpu", "gradient_accumulation_steps"], "auto")
    config["optimizer"] = {"type": "Adam", "params": {"lr": "auto", "torch_adam": True}}
    config["zero_optimization"] = {"stage": 0}
    config |= {"scheduler": {"type": kind, "params": dict.fromkeys(keys, "auto")}} if kind else {}
    (tmp_path / "ds.json").write_text(json.dumps(config))
    arguments = {"learning_rate": 3e-4, "lr_scheduler_type": "cosine", "warmup_steps": rng.randint(3, 6)}
    arguments |= {"per_device_train_batch_size": 2, "gradient_accumulation_steps": 2, "deepspeed": "ds.json"}
    path = tmp_path / "sft.json"
    path.write_text(json.dumps(arguments))
    script = tmp_path / "train.py"

    def run(design):
        script.write_text(as_script(json.loads(path.read_text())))
        return real("script", script), 1

    options = ReadOptions({"len(train_dataset)": "24"})
    design = open_design(path, options)
    rates, _ = run(design)
    assert_same(design, rates, "the config")
    assert_same(open_design(script), rates, "the script")
    assert_edit_goes_back(design, path, rng, run, options)


ACCELERATE = """from accelerate import Accelerator, DeepSpeedPlugin
from accelerate.utils import DummyOptim, DummyScheduler
accelerator = Accelerator(deepspeed_plugin=DeepSpeedPlugin(hf_ds_config="ds.json"))
model = Model(1, 1)
optimizer = DummyOptim(model.parameters(), lr=0.003)
scheduler = DummyScheduler(optimizer, total_num_steps=20, warmup_num_steps=5)
loader = torch.utils.data.DataLoader(data, batch_size=2)
model, optimizer, loader, scheduler = accelerator.prepare(model, optimizer, loader, scheduler)
for epoch in range(3):
    for batch in loader:
        with accelerator.accumulate(model):
            accelerator.backward(model(**batch)["loss"])
            optimizer.step()
            scheduler.step()
"""


def test_accelerate_fills_in_auto_as_drawn(real, tmp_path):
    keys = ["warmup_min_lr", "warmup_max_lr", "warmup_num_steps", "total_num_steps"]
    config = {"train_micro_batch_size_per_gpu": "auto", "gradient_accumulation_steps": 2}
    config["zero_optimization"] = {"stage": 0}
    config["optimizer"] = {"type": "Adam", "params": {"lr": "auto", "torch_adam": True}}
    config["scheduler"] = {"type": "WarmupDecayLR", "params": dict.fromkeys(keys, "auto")}
    (tmp_path / "ds.json").write_text(json.dumps(config))
    path = tmp_path / "train.py"
    path.write_text(MODEL + ACCELERATE)
    assert_same(open_design(path), real("script", path), "")


def random_flags(rng):
    batch = rng.choice([8, 12, 32])
    unit = rng.choice(["iters", "samples"])

    def length(low, high):
        return rng.randint(low, high) if unit == "iters" else rng.randint(low, high) * batch + rng.choice([0, 0, 5])

    flags = {"lr": rng.choice([3e-4, 1e-3]), "global-batch-size": batch, f"train-{unit}": length(60, 120)}
    flags |= some_of(
        rng, {"min-lr": 2e-5, f"lr-decay-{unit}": length(40, 140), "lr-warmup-init": rng.choice([0, 1e-5])}
    )
    flags |= rng.choice([{}, {f"lr-warmup-{unit}": length(1, 20)}, {"lr-warmup-fraction": rng.choice([0.1, 0.137])}])
    flags["lr-decay-style"] = rng.choice(["constant", "linear", "cosine", "cosine", "inverse-square-root", "WSD"])
    if flags["lr-decay-style"] == "WSD":
        flags[f"lr-wsd-decay-{unit}"] = length(5, 38)
        flags |= some_of(rng, {"lr-wsd-decay-style": rng.choice(["linear", "cosine", "minus_sqrt"])})
    if unit == "samples" and rng.random() < 0.4:
        flags["rampup-batch-size"] = f"4 {rng.choice([1, 2, 4])} {rng.randint(50, 30 * batch)}"
    return " ".join(f"--{name} {value}" for name, value in flags.items())


def test_megatrons_scheduler_runs_a_launch_as_drawn(real, tmp_path):
    path = tmp_path / "pretrain.sh"
    exact = 0
    for seed in range(3 * ROUNDS):
        rng = random.Random(seed)
        path.write_text(f"torchrun pretrain_gpt.py {random_flags(rng)}\n")
        design = open_design(path)

        def run(design):
            return real("megatron", shlex.split(path.read_text())), 1

        assert_same(design, run(design)[0], path.read_text())
        exact += assert_edit_goes_back(design, path, rng, run) if seed < ROUNDS else 0
    assert exact > 0.6 * ROUNDS


def random_entry(rng, begin, end):
    floor = rng.choice([{}, {"eta_min": 1e-4}])
    steps = max(end - begin, 2)
    kind, values = rng.choice(
        [
            ("LinearLR", some_of(rng, {"start_factor": 0.01, "end_factor": rng.choice([1, 0.5])})),
            ("ConstantLR", {"factor": rng.choice([1, 0.25])}),
            ("StepLR", {"step_size": rng.randint(1, 3), "gamma": 0.7}),
            ("MultiStepLR", {"milestones": sorted(rng.choices(range(steps + 1), k=2))}),
            ("ExponentialLR", {"gamma": 0.95}),
            ("PolyLR", floor | {"power": rng.choice([1, 0.9])}),
            ("CosineAnnealingLR", rng.choice([floor, {"eta_min_ratio": 0.1}])),
            ("CosineAnnealingLR", floor | {"T_max": rng.randint(steps // 2, 2 * steps)}),
            ("CosineRestartLR", {"periods": [2, steps], "restart_weights": [1, 0.5], "eta_min": 1e-5}),
            ("OneCycleLR", {"eta_max": 0.02, "pct_start": 0.45, "three_phase": steps > 12, "total_steps": steps + 3}),
        ]
    )
    return {"type": kind, **values, "begin": begin, "end": end}


def random_schedulers(rng, is_by_epoch, count):
    """A warm-up and a decay as people write them, or any few."""
    iterations = count * BATCHES if is_by_epoch else count
    entries = []
    start = 0
    for number in range(rng.randint(1, 3)):
        unit = rng.choice(
            [{}, {"convert_to_iter_based": True}, {"by_epoch": False}] if is_by_epoch else [{"by_epoch": False}]
        )
        size = 1 if "by_epoch" in unit else BATCHES
        begin = min(rng.choice([0, -(-start // size), -(-start // size)]), iterations // size - 1)
        end = rng.randint(begin + 1, iterations // size) if number < 2 else iterations // size
        entry = random_entry(rng, begin, end) | unit
        if number == 0 and rng.random() < 0.5:
            entry = {"type": "LinearLR", "start_factor": 0.001, "end": rng.randint(2, 5), **unit}
        elif entry["type"] != "OneCycleLR" and rng.random() < 0.3:
            del entry["end"]
        start = entry.get("end", 0) * size
        entries.append(entry)
    return entries


def test_mmengines_runner_runs_a_config_as_drawn(real, tmp_path):
    path = tmp_path / "config.py"
    options = ReadOptions({"updates_per_epoch": str(BATCHES)})
    exact = 0
    for seed in range(3 * ROUNDS):
        rng = random.Random(seed)
        is_by_epoch = rng.random() < 0.7
        count = rng.randint(8, 14) if is_by_epoch else rng.randint(30, 60)
        loop = {"by_epoch": is_by_epoch, "max_epochs" if is_by_epoch else "max_iters": count}
        wrapper = {"optimizer": {"type": "SGD", "lr": 0.01}, "accumulative_counts": rng.choice([1, 2])}
        lines = [f"param_scheduler = {random_schedulers(rng, is_by_epoch, count)}", f"train_cfg = {loop}"]
        lines += [f"optim_wrapper = {wrapper}", "train_dataloader = dict(batch_size=2)"]
        lines += [f"auto_scale_lr = dict(enable={rng.random() < 0.3}, base_batch_size=8)"]
        rng.shuffle(lines)
        (tmp_path / "base.py").write_text(base := "\n".join(lines[:2]))
        path.write_text("\n".join(["_base_ = './base.py'", *lines[2:]]))

        def run(design):
            return real("mmengine", path, BATCHES), BATCHES if design.schedules[
                "learning_rate"
            ].clock == "epochs" else 1

        design = open_design(path, options)
        rates, every = run(design)
        assert_same(design, rates, "\n".join(lines), every)
        exact += assert_edit_goes_back(design, path, rng, run, options) if seed < ROUNDS else 0
        assert (tmp_path / "base.py").read_text() == base
    assert exact > 0.5 * ROUNDS


BASE = """epochs = 6
optim_wrapper = dict(optimizer=dict(type='SGD', lr=0.01, momentum=0.9))
param_scheduler = [dict(type='LinearLR', end=9, by_epoch=False), dict(type='MultiStepLR', milestones=[2, 4])]
train_cfg = dict(type='EpochBasedTrainLoop', max_epochs=epochs)
"""
INHERITS = "_base_ = ['base.py']\n"
CHILDREN = {
    "merged": INHERITS + "optim_wrapper = dict(optimizer=dict(lr=0.5 * 4 / 16))",
    "deleted": INHERITS + "train_cfg = dict(_delete_=True, by_epoch=False, max_iters=20)",
    "referred to": INHERITS + "param_scheduler = [dict(type='CosineAnnealingLR', T_max={{_base_.epochs}})]",
    "assigned": INHERITS
    + "_base_.param_scheduler[1].milestones = [_base_.epochs // 2]\n_base_.train_cfg.max_epochs += 1",
    "updated": INHERITS + "optim_wrapper = _base_.optim_wrapper\noptim_wrapper['optimizer'].update(lr=0.3)",
    "replaced": INHERITS + "optim_wrapper = dict(optimizer=dict(lr=0.3))\n"
    "optim_wrapper.update(optimizer=dict(momentum=0.5))",
    "looped": INHERITS + "param_scheduler = []\nfor n in range(2):\n"
    "    param_scheduler.append(dict(type='StepLR', step_size=n + 2) if n else dict(type='ExponentialLR', gamma=0.9))",
    "imported": "from mmengine.config import read_base\nfrom mmengine.optim import PolyLR\n"
    "with read_base():\n    from .base import *\n"
    "optim_wrapper.update(optimizer=dict(lr=0.2))\nparam_scheduler[1] = dict(type=PolyLR, end=epochs)",
}


@pytest.mark.parametrize("name", CHILDREN)
def test_a_config_inherits_as_in_mmengine(name, real, tmp_path):
    (tmp_path / "base.py").write_text(BASE)
    path = tmp_path / "config.py"
    path.write_text(CHILDREN[name])
    options = ReadOptions({"updates_per_epoch": str(BATCHES)})

    def check(design):
        every = BATCHES if design.schedules["learning_rate"].clock == "epochs" else 1
        assert_same(design, real("mmengine", path, BATCHES), path.read_text(), every)

    design = open_design(path, options)
    check(design)
    wanted = schedlab.set_value(design, "base", 0.07)
    assert write_back(wanted, path)
    check(wanted)


def test_cfg_options_override_as_in_mmengine(real, tmp_path):
    path = tmp_path / "config.py"
    path.write_text(BASE)
    words = ("--cfg-options", "optim_wrapper.optimizer.lr=0.2", "param_scheduler.1.milestones=[1,3]", "epochs=2")
    design = open_design(path, ReadOptions({"updates_per_epoch": str(BATCHES)}, arguments=words))
    assert_same(design, real("mmengine", path, BATCHES, words), "")
