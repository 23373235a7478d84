"""Runs the real DeepSpeed, Megatron and mmengine. Each line of its input is a job, and gets a line with the rates.

It has a process of its own, since transformers, Accelerate and Lightning behave otherwise where DeepSpeed is installed.
"""

import argparse
import contextlib
import json
import os
import runpy
import sys
import tempfile
import traceback
from unittest.mock import MagicMock, patch

import torch
from torch.optim.optimizer import register_optimizer_step_pre_hook

FOLDER = tempfile.TemporaryDirectory()


def join_group():
    """One process that meets itself in a file. DeepSpeed would otherwise look for MPI, and listen on a port."""
    import deepspeed

    if not torch.distributed.is_initialized():
        deepspeed.ops.__compatible_ops__.clear()  # Nothing is compiled.
        torch.distributed.init_process_group("gloo", f"file://{FOLDER.name}/store", rank=0, world_size=1)


def script(path, arguments=()):
    """The rate of each update that a script makes."""
    from accelerate.state import AcceleratorState, GradientState

    join_group()
    rates = []
    hook = register_optimizer_step_pre_hook(lambda optimizer, *_: rates.append(optimizer.param_groups[0]["lr"]))
    variables = dict(os.environ)
    sys.argv = [path, *arguments]
    try:
        with contextlib.chdir(os.path.dirname(path)):
            runpy.run_path(path, run_name="__main__")
    finally:
        hook.remove()
        AcceleratorState._reset_state(True)
        GradientState._reset_state()
        os.environ.clear()
        os.environ.update(variables)
    return rates


def deepspeed_engine(path, length):
    import deepspeed

    join_group()
    model = torch.nn.Linear(1, 1)
    engine, optimizer, _, _ = deepspeed.initialize(model=model, model_parameters=model.parameters(), config=path)
    rates = []
    while len(rates) < length:
        engine.backward(engine(torch.ones(1, 1)).sum())
        if engine.is_gradient_accumulation_boundary():
            rates.append(optimizer.param_groups[0]["lr"])
        engine.step()
    return rates


def megatron(words):
    """megatron-core has the scheduler and the batch sizes. The loop around them is not on PyPI, so it is done here."""
    from megatron.core.num_microbatches_calculator import _build_num_microbatches_calculator
    from megatron.core.optimizer_param_scheduler import OptimizerParamScheduler

    parser = argparse.ArgumentParser(allow_abbrev=False)
    for unit in ("iters", "samples"):
        for stem in ("train", "lr-decay", "lr-warmup", "lr-wsd-decay"):
            parser.add_argument(f"--{stem}-{unit}", type=int)
    for name in ("lr", "min-lr", "lr-warmup-init", "lr-warmup-fraction"):
        parser.add_argument(f"--{name}", type=float)
    parser.add_argument("--global-batch-size", type=int)
    parser.add_argument("--rampup-batch-size", type=int, nargs=3)
    parser.add_argument("--lr-decay-style", default="linear")
    parser.add_argument("--lr-wsd-decay-style", default="exponential")
    flags = vars(parser.parse_known_args(words)[0])
    batch = flags["global_batch_size"]
    ramp = flags["rampup_batch_size"]
    unit, scale = ("iters", batch) if flags["train_iters"] else ("samples", 1)
    total, decay, warm, wsd = (
        (flags[f"{stem}_{unit}"] or 0) * scale for stem in ("train", "lr_decay", "lr_warmup", "lr_wsd_decay")
    )
    decay = decay or total
    fraction = flags["lr_warmup_fraction"]
    optimizer = torch.optim.SGD([torch.zeros(1)], lr=1)
    rates = {"init_lr": flags["lr_warmup_init"] or 0, "max_lr": flags["lr"], "min_lr": flags["min_lr"] or 0}
    scheduler = OptimizerParamScheduler(
        optimizer,
        **rates,
        lr_warmup_steps=warm if fraction is None else fraction * decay,
        lr_decay_steps=decay,
        lr_decay_style=flags["lr_decay_style"],
        wsd_decay_steps=wsd or None,
        lr_wsd_decay_style=flags["lr_wsd_decay_style"],
        start_wd=0,
        end_wd=0,
        wd_incr_steps=total,
        wd_incr_style="constant",
    )
    batches = _build_num_microbatches_calculator(1, ramp, batch, 1, 1, False)
    used = []
    while (ramp and scheduler.num_steps <= ramp[2]) or scheduler.num_steps + batch <= total:
        used.append(optimizer.param_groups[0]["lr"])
        batches.update(scheduler.num_steps, consistency_check=True)
        scheduler.step(increment=batches.get())
    return used


def mmengine(path, batches, options=()):
    """The rate at each iteration of the real Runner."""
    sys.modules.setdefault("cv2", MagicMock(__spec__=None))  # mmengine needs OpenCV only to draw pictures.
    from mmengine.config import Config, DictAction
    from mmengine.hooks import ParamSchedulerHook
    from mmengine.model import BaseModel
    from mmengine.runner import Runner

    rates = []

    class Model(BaseModel):
        def __init__(self):
            super().__init__()
            self.weight = torch.nn.Parameter(torch.zeros(1))

        def forward(self, *args, **keywords):
            raise NotImplementedError

        def train_step(self, data, optim_wrapper):
            rates.append(optim_wrapper.param_groups[0]["lr"])
            optim_wrapper.update_params(self.weight.sum())
            return {}

    class Quiet(Runner):
        """It does not ask compilers for their versions, nor write its config out."""

        def _log_env(self, env_cfg):
            pass

        def dump_config(self):
            pass

        def register_hooks(self, *ignored):
            self.register_hook(ParamSchedulerHook())

    parser = argparse.ArgumentParser()
    parser.add_argument("--cfg-options", nargs="+", action=DictAction, default={})
    config = Config.fromfile(path)
    config.merge_from_dict(parser.parse_args(options).cfg_options)
    config = config.to_dict()
    size = config.get("train_dataloader", {}).get("batch_size", 1)
    loader = torch.utils.data.DataLoader(range(batches * size), size)
    parts = {key: config.get(key) for key in ("optim_wrapper", "param_scheduler", "train_cfg", "auto_scale_lr")}
    # A loop of iterations sleeps for two seconds each time that its data run out.
    with tempfile.TemporaryDirectory() as folder, patch("time.sleep"):
        name = os.path.basename(folder)
        Quiet(Model(), folder, loader, **parts, log_level="ERROR", experiment_name=name).train()
    return rates


if __name__ == "__main__":
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        try:
            answer = globals()[name](*arguments)
        except Exception:
            answer = traceback.format_exc()
        print(json.dumps(answer), file=answers, flush=True)
