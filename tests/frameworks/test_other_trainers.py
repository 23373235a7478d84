"""DeepSpeed, Megatron-LM, mmengine and Ultralytics. Expected rates are arithmetic from those trainers' sources."""

import json
import math
from pathlib import Path

import pytest

import schedlab
from schedlab.checks.repository.paths import check_paths
from schedlab.core.errors import InputError
from schedlab.frameworks import ExportOptions, ReadOptions, export_design, import_bytes, open_design
from schedlab.frameworks.detection import config_of
from schedlab.frameworks.exporting import home_target
from schedlab.frameworks.importing import file_source
from schedlab.pyreader.project import Bundle

CASES = Path(__file__).parents[1] / "cases" / "trainers"


def read(name, text, **values):
    named = {"images": "len(train_dataset)", "classes": "len(names)", "yolo": "version(ultralytics)"}
    options = ReadOptions({named.get(key, key): str(value) for key, value in values.items()})
    return import_bytes(text.encode(), name, options).design


def rate(design, name="learning_rate"):
    return design.schedules[name]


def codes(design):
    return [finding.code for finding in schedlab.check(design)]


def in_folder(folder, files, **values):
    """The design of the first file."""
    for name, text in files.items():
        (folder / name).write_text(text)
    return open_design(folder / next(iter(files)), ReadOptions(values))


def patches(design, path):
    export = export_design(design, home_target(design), ExportOptions(into=file_source(path)))
    assert export.fidelity[0].exact
    return {patch.path: patch.new for patch in export.patches}


@pytest.mark.parametrize(
    ("name", "length", "rates"),
    [
        ("deepspeed_log_warmup.json", 10_000, {0: 0, 1: 0, 10: 1e-4 / 3, 1001: 1e-4, 5501: 5e-5}),
        ("megatron_decay_short.sh", 4000, {100: 1.5e-4, 200: 3e-4, 2000: 1.65e-4, 3800: 3e-5, 3999: 3e-5}),
        ("mmengine_config.py", 25, {9: 0.05, 10: 0.005, 20: 0.0005}),
        ("ds.yaml", 1000, {10: 1e-5, 100: 2e-5, 999: 2e-5}),
        ("ds_inline.yaml", 1000, {10: 2e-5 / 3, 100: 4e-5 / 3}),
    ],
)
def test_each_trainers_file_is_drawn(name, length, rates):
    schedule = rate(open_design(CASES / name))
    assert schedule.length == length
    assert {step: schedule(step) for step in rates} == pytest.approx(rates, rel=1e-9)


@pytest.mark.parametrize(
    ("name", "text", "trainer"),
    [
        ("a.toml", (CASES / "torchtitan_wsd.toml").read_text(), "torchtitan"),
        ("pasted text", (CASES / "torchtitan_wsd.toml").read_text(), "torchtitan"),
        ("a.toml", 'network_module = "networks.lora"\nunet_lr = 1e-4\n', "kohya"),
        ("a.yaml", "params:\n  config: {horizon_length: 16, mini_epochs: 4, e_clip: 0.2}", "rl_games"),
        ("a.yaml", "SOLVER: {BASE_LR: 0.02, MAX_ITER: 90000}", "detectron2"),
        ("a.yaml", "scheduler: {t_warmup: 2000, alpha_f: 0.1}", "OLMo"),
        ("a.yaml", "lr0: 0.01\nlrf: 0.01\nanchor_t: 4.0", "YOLOv5"),
    ],
)
def test_another_format_is_named_with_the_ways_to_its_curve(name, text, trainer):
    with pytest.raises(InputError, match=rf"{trainer}.*FILE\.py:FUNCTION.*schedlab\.capture"):
        read(name, text)


def deepspeed(kind="WarmupDecayLR", **parameters):
    scheduler = {"type": kind, "params": {"warmup_num_steps": 100, "total_num_steps": 900} | parameters}
    return json.dumps({"optimizer": {"type": "Adam", "params": {"lr": 1e-4}}, "scheduler": scheduler})


def mmengine(schedulers, loop="by_epoch=True, max_epochs=12", more=""):
    optimizer = "optim_wrapper = dict(optimizer=dict(lr=0.1))"
    return f"{optimizer}\nparam_scheduler = {schedulers}\ntrain_cfg = dict({loop})\n{more}"


MEGATRON = "torchrun pretrain_gpt.py --lr 1e-3 --global-batch-size 100 --lr-decay-style cosine "
SFT = "learning_rate: 2.0e-5\nmax_steps: 100\nlr_scheduler_type: cosine\nwarmup_steps: 10\n"
YOLO = "from ultralytics import YOLO\nmodel = YOLO('yolo11n.pt')\n"
ENGINE = """import deepspeed
engine, _, loader, _ = deepspeed.initialize(model=net, model_parameters=weights, training_data=data, config={})
for step in range(900):
    engine.step()
"""
MISTAKES = [
    ("optimizer-rate-ignored", "ds.json", deepspeed()),
    ("logarithmic-warmup", "ds.json", deepspeed(warmup_max_lr=1e-4)),
    ("warmup-type-unknown", "ds.json", deepspeed(warmup_type="Linear")),
    ("scheduler-replaced", "a.yaml", SFT + "deepspeed:\n  bf16: {}\n  scheduler: {type: WarmupLR}\n"),
    ("samples-and-iterations", "a.sh", MEGATRON + "--train-iters 900 --lr-warmup-samples 5000"),
    ("samples-too-few", "a.sh", MEGATRON + "--train-samples 90000 --lr-warmup-samples 50"),
    ("warmup-and-fraction", "a.sh", MEGATRON + "--train-iters 900 --lr-warmup-iters 5 --lr-warmup-fraction 0.1"),
    ("decay-shorter-than-run", "a.sh", (CASES / "megatron_decay_short.sh").read_text()),
    ("flag-ignored", "a.sh", MEGATRON + "--train-iters 900 --lr-wsd-decay-iters 90"),
    ("by-epoch", "a.py", mmengine("dict(type='PolyLR')", "by_epoch=False, max_iters=900")),
    ("by-epoch", "a.py", mmengine("dict(type='LinearLR', end=500)")),
    ("by-epoch", "a.py", mmengine("dict(type='MultiStepLR', by_epoch=False, milestones=[8, 11])")),
    ("outside-begin-end", "a.py", mmengine("dict(type='MultiStepLR', end=8, milestones=[6, 10])")),
    ("outside-begin-end", "a.py", mmengine("dict(type='LinearLR', end=1)")),
    ("outside-begin-end", "a.py", mmengine("dict(type='CosineAnnealingLR', T_max=12, end=6)")),
    ("counted-from-begin", "a.py", mmengine("dict(type='MultiStepLR', begin=2, milestones=[3, 8])")),
    ("lr0-ignored", "a.sh", "yolo train lr0=0.003"),
    ("lr0-ignored", "a.py", YOLO + "model.train(lr0=0.003)"),
    ("lrf-is-a-factor", "a.yaml", "optimizer: SGD\nlr0: 0.01\nlrf: 0.00001\n"),
    ("bias-starts-high", "a.py", YOLO + "model.train(optimizer='AdamW', lr0=0.001)"),
]


@pytest.mark.parametrize(("code", "name", "text"), MISTAKES, ids=[each[0] for each in MISTAKES])
def test_a_mistake_is_found_and_its_fix_mends_it(code, name, text):
    design = read(name, text)
    finding = next(each for each in schedlab.check(design) if each.code == code)
    mended = finding.fix.apply(design).origin.text
    assert mended != text
    assert code not in codes(read(name, mended))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("ds.json", deepspeed(warmup_max_lr=1e-4, warmup_type="linear")),
        ("a.py", ENGINE.format(deepspeed(warmup_max_lr=1e-4, warmup_type="linear"))),
        ("a.py", ENGINE.format(deepspeed("WarmupCosineLR", warmup_type="log"))),
        ("a.sh", MEGATRON + "--train-iters 900 --lr-warmup-fraction 0.01 --min-lr 1e-4 --sequence-parallel"),
        (
            "a.py",
            mmengine("[dict(type='LinearLR', by_epoch=False, end=500), dict(type='MultiStepLR', milestones=[8])]"),
        ),
        ("a.sh", MEGATRON + "--train-samples 90050 --lr-warmup-samples 1234"),
        ("a.sh", "yolo detect train data=my.yaml epochs=50 imgsz=640"),
        ("a.py", YOLO + "model.train(data='my.yaml', optimizer='SGD', lr0=0.02, cos_lr=True, warmup_momentum=0.5)"),
    ],
)
def test_a_sound_file_has_no_finding(name, text):
    assert codes(read(name, text)) == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", SFT + "deepspeed: nowhere.json\n"),
        (
            "a.py",
            "import transformers as t\nt.Trainer(m, t.TrainingArguments(max_steps=9, deepspeed='no.json')).train()",
        ),
        ("a.sh", MEGATRON + "--train-iters 900 --lr-cooldown-iters 50"),
        ("a.sh", MEGATRON + "--train-iters 900 --use-checkpoint-opt_param-scheduler"),
        ("a.py", "_base_ = 'mmdet::_base_/default_runtime.py'\n" + mmengine("[]")),
        ("a.py", mmengine("[]", more="custom_hooks = [dict(type='MyLrHook')]")),
        ("a.sh", "yolo train time=3"),
        ("a.sh", MEGATRON + "--train-iters 900 --rampup-batch-size 20 20 500"),
        ("a.py", YOLO + "model.overrides['lrf'] = 0.5\nmodel.train(epochs=3)"),
        ("a.py", YOLO + "model.train(trainer=Mine, epochs=3)"),
        (
            "a.py",
            YOLO
            + "def f(t):\n    t.optimizer.param_groups[0]['lr'] = 1\nmodel.add_callback('x', f)\nmodel.train(epochs=3)",
        ),
    ],
)
def test_what_is_not_followed_marks_the_curve(name, text):
    assert {"launch-unfollowed", "script-unfollowed"} & set(codes(read(name, text)))


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("ds.json", (CASES / "ds.json").read_text(), 'replaces "auto"'),
        ("ds.json", deepspeed(warmup_steps=5), "TypeError.*warmup_num_steps"),
        ("ds.json", deepspeed(warmup_max_lr=[]), "not a .*number"),
        ("a.yaml", SFT + "deepspeed: {optimizer: {type: Adam, params: {lr: 0.1}}}", "raises ValueError"),
        ("a.sh", MEGATRON + "--train-iters 90 --lr-warmup-iters 100", "outlasts the decay"),
        ("a.sh", MEGATRON + "--train-samples 9000 --rampup-batch-size 8 7 100", "do not lead from 8 to 100"),
        ("a.py", "_base_ = ['./nowhere.py']\n", "base ./nowhere.py is not here"),
        ("a.py", "_base_ = ['./a.py']\nparam_scheduler = []", "lead back to it|is not here"),
        ("a.py", "lr_config = dict(policy='step', step=[8, 11])\n", "old mmcv"),
        ("a.py", mmengine("dict(type='QuadraticWarmupLR')"), "no scheduler 'QuadraticWarmupLR'"),
        ("a.py", mmengine("dict(type='ExponentialLR', gamma=open('x').read())"), "Only running the config"),
        ("a.py", mmengine("[]", more="change(optim_wrapper)"), "not followed may change"),
        ("a.py", mmengine("[]", more="while x:\n    optim_wrapper['optimizer']['lr'] = 3"), "not followed may change"),
        ("a.py", mmengine("[]", more="if x:\n    train_cfg = 3"), "Only running the config"),
        ("a.py", mmengine("[]", more="for a in range(9999):\n  for b in range(9999):\n    c = 1"), "limit"),
        ("a.py", mmengine("[]", more="globals().update(other)"), "Only running the config"),
        ("a.sh", "yolo train resume model=last.pt", "args.yaml"),
        ("a.py", YOLO + "model.train(resume=True)", "args.yaml"),
    ],
)
def test_a_refusal_names_its_cause(name, text, cause):
    with pytest.raises(InputError, match=cause):
        read(name, text)


def test_a_default_peak_is_found_in_a_script_too():
    assert "optimizer-rate-ignored" in codes(read("a.py", ENGINE.format(deepspeed())))


def test_an_older_deepspeed_has_a_default_peak_and_another_first_update():
    text = '{"optimizer": {"params": {"lr": 1e-4}}, "scheduler": {"type": "WarmupLR", "params": {}}}'
    assert rate(read("ds.json", text))([0, 2000]) == pytest.approx([0, 1e-4])
    assert rate(read("ds.json", text, **{"version(deepspeed)": "0.14.0"}))([0, 2000]) == pytest.approx([1e-4, 1e-3])


def test_an_edit_under_the_trainer_leaves_auto_alone(tmp_path):
    files = {name: (CASES / name).read_text() for name in ("ds.yaml", "ds.json")}
    design = schedlab.set_value(in_folder(tmp_path, files), "logarithmic.length", 49)
    assert patches(design, tmp_path / "ds.yaml") == {"ds.yaml": files["ds.yaml"].replace("steps: 100\n", "steps: 50\n")}


@pytest.mark.parametrize("line", ["--deepspeed ds.json", "accelerate launch --config_file zero.yaml sft.py"])
def test_a_command_line_may_name_the_deepspeed_config(line, tmp_path):
    (tmp_path / "ds.json").write_text((CASES / "ds.json").read_text())
    (tmp_path / "zero.yaml").write_text("num_processes: 2\ndeepspeed_config: {deepspeed_config_file: ds.json}\n")
    (tmp_path / "sft.yaml").write_text(SFT)
    parsed = "t.HfArgumentParser(t.TrainingArguments).parse_args_into_dataclasses()[0]"
    (tmp_path / "sft.py").write_text(f"import transformers as t\nt.Trainer(m, {parsed}).train()")
    flags = " --learning_rate 2e-5 --max_steps 100 --warmup_steps 10"
    for name in ("sft.yaml", "sft.py"):
        schedule = rate(open_design(tmp_path / name, ReadOptions(arguments=line + flags)))
        assert schedule([3, 99]) == pytest.approx([2e-5 * math.log10(3), 2e-5])


def test_a_launch_script_finds_the_config_that_it_writes():
    config = (CASES / "ds.json").read_text()
    flags = "--learning_rate 2e-5 --max_steps 900 --warmup_steps 100 --lr_scheduler_type cosine --deepspeed ds.json"
    assert rate(read("a.sh", f"cat > ds.json <<EOF\n{config}\nEOF\npython sft.py {flags}"))(10) == pytest.approx(1e-5)


def test_a_longer_warm_up_changes_megatrons_fraction_and_not_its_decay(tmp_path):
    line = MEGATRON + "--train-iters 900 --lr-decay-iters 800 --lr-warmup-fraction 0.01\n"
    design = schedlab.set_value(in_folder(tmp_path, {"a.sh": line}), "linear.length", 40)
    assert patches(design, tmp_path / "a.sh") == {"a.sh": line.replace("0.01", "0.05")}


def test_megatron_deepspeed_counts_tokens_one_iteration_late():
    flags = "--seq-length 10 --train-iters 999 --train-tokens 500000 --lr-warmup-tokens 50000 --lr-decay-tokens 450000"
    schedule = rate(read("a.sh", MEGATRON + flags))
    assert schedule.length == 500
    assert schedule([1, 26, 51, 251, 451]) == pytest.approx([0, 5e-4, 1e-3, 5e-4, 0])


def test_megatrons_batch_sizes_in_steps_speed_the_decay_up():
    flags = "--train-samples 3000 --seq-length 10 --step-batch-size-schedule '0:10 10K:20' --lr-decay-style linear"
    schedule = rate(read("a.sh", f"python pretrain_gpt.py --micro-batch-size 1 --lr 3 {flags}"))
    assert schedule.length == 200
    assert schedule([50, 100, 150]) == pytest.approx([2.5, 2, 1])


def test_an_edit_of_a_value_in_a_base_goes_into_the_child(tmp_path):
    base = mmengine("[dict(type='MultiStepLR', milestones=[8, 11])]")
    design = in_folder(tmp_path, {"child.py": "_base_ = './base.py'\n", "base.py": base})
    design = schedlab.set_value(design, "base", 0.2)
    design = schedlab.set_value(design, "piecewise.points", [[0, 1], [5, 0.1], [11, 0.01]])
    assert patches(design, tmp_path / "child.py") == {
        "child.py": "_base_ = './base.py'\nparam_scheduler = [\n    dict(type='MultiStepLR', milestones=[5, 11]),\n]\n"
        "optim_wrapper = dict(optimizer=dict(lr=0.2))\n"
    }


def test_auto_scale_lr_follows_the_launch(tmp_path):
    config = mmengine("[]", more="train_dataloader = dict(batch_size=2)\nauto_scale_lr = dict(base_batch_size=16)")
    line = "torchrun --nproc_per_node 4 tools/train.py c.py --launcher pytorch"
    assert "rate-not-scaled" in codes(in_folder(tmp_path, {"a.sh": line, "c.py": config}))
    assert rate(in_folder(tmp_path, {"a.sh": line + " --auto-scale-lr"})).base == pytest.approx(0.05)
    assert rate(in_folder(tmp_path, {"a.sh": "./tools/dist_train.sh c.py 2 --auto-scale-lr"})).base == 0.025


def ultralytics_rates(nb, warm, epochs, is_late):
    """The loop of Ultralytics' trainer, for the weights and the biases."""

    def lf(epoch):
        return (1 - math.cos(math.pi * epoch / epochs)) / 2 * (0.1 - 1) + 1

    for epoch in range(epochs):
        rates = [0.02 * lf(max(epoch - is_late, 0))] * 2
        for batch in range(epoch * nb, (epoch + 1) * nb):
            if batch in warm:
                rates = [first + (0.02 * lf(epoch) - first) * batch / warm.length for first in (0, 0.1)]
            yield rates


class Warm:
    def __init__(self, length, last):
        self.length, self.last = length, last

    def __contains__(self, batch):
        return batch <= self.last


@pytest.mark.parametrize(
    ("release", "warm", "is_late"),
    [
        ("8.1.30", Warm(100, 100), 1),
        ("8.3.0", Warm(100, 100), 0),
        ("8.4.150", Warm(20, 19), 0),
        ("8.4.190", Warm(20, 20), 0),
    ],
)
def test_each_release_of_ultralytics_has_its_own_schedule(release, warm, is_late):
    line = "yolo train optimizer=SGD lr0=0.02 lrf=0.1 cos_lr epochs=15 warmup_epochs=1.5 device=0,1"
    design = read("pasted text", line, images=200, yolo=release)
    weights, biases = zip(*ultralytics_rates(13, warm, 15, is_late), strict=True)
    assert rate(design).values()[:-1] == pytest.approx(weights, rel=1e-9)
    assert rate(design, "learning_rate_bias").values()[:-1] == pytest.approx(biases, rel=1e-9)


def test_auto_takes_its_rate_from_the_classes_and_the_length_of_the_run(tmp_path):
    files = {"train.py": YOLO + "model.train(data='pets.yaml', lr0=0.5)", "pets.yaml": "names: [cat]\n"}
    assert rate(in_folder(tmp_path, files, **{"len(train_dataset)": "6400"})).base == 0.002
    assert rate(in_folder(tmp_path, files, **{"len(train_dataset)": "6401"})).base == 0.01


def test_a_short_epoch_makes_the_warm_up_of_older_releases_long():
    assert "warmup-at-least-100" in codes(read("a.sh", "yolo train epochs=20", images=100, yolo="8.3.0"))
    assert "warmup-at-least-100" not in codes(read("a.sh", "yolo train epochs=20", images=100))


def test_another_rate_under_auto_names_the_optimizer(tmp_path):
    design = in_folder(tmp_path, {"train.py": YOLO + "model.train(epochs=30)\n"})
    written = patches(schedlab.set_value(design, "base", 0.003), tmp_path / "train.py")["train.py"]
    assert all(each in written for each in ("lr0=0.003", 'optimizer="AdamW"', "warmup_bias_lr=0"))


@pytest.mark.parametrize(
    ("target", "share"), [("deepspeed", 0.011), ("megatron", 0), ("mmengine", 1e-8), ("ultralytics", 0.15)]
)
def test_a_new_file_follows_a_warm_up_and_a_cosine(target, share):
    stages = [{"linear": {"start": 0, "end": 1, "length": 100}}, {"cosine": {"end": 0.1, "length": 1900}}]
    schedule = schedlab.Schedule(base=0.003, length=2000, stack={"sequence": {"stages": stages}})
    design = read("a.sh", MEGATRON + "--train-iters 1").replace(origin=None, run={"updates_per_epoch": 50})
    export = export_design(design.with_schedule("learning_rate", schedule), target, ExportOptions())
    again = rate(read(export.file_name, export.text, **({"images": 800} if target == "ultralytics" else {})))
    assert again.values()[:2000] == pytest.approx(schedule.values()[:2000], abs=0.003 * share + 1e-15)


def test_check_finds_each_trainer_in_a_folder_and_passes_over_their_parts(tmp_path):
    for number, (_, name, text) in enumerate(MISTAKES):
        (tmp_path / f"{number}{name}").write_text(text)
    (tmp_path / "auto.json").write_text((CASES / "ds.json").read_text())
    (tmp_path / "base.py").write_text("param_scheduler = dict(type='PolyLR')\n")
    (tmp_path / "child.py").write_text("_base_ = './10a.py'\n")
    (tmp_path / "cells.ipynb").write_text(json.dumps({"cells": [{"cell_type": "code", "source": "!yolo train"}]}))
    results = check_paths([tmp_path], ReadOptions())
    assert {finding.code for finding in results.findings} >= {code for code, _, _ in MISTAKES}
    assert not results.not_followed
    assert f"Checked {len(MISTAKES) + 2} files" in results.summary


def test_the_config_that_names_the_others_is_the_one_to_open():
    files = [(name, (CASES / name).read_bytes()) for name in ("ds.json", "ds.yaml", "ds_inline.yaml")]
    assert config_of(Bundle.of(files[:2])) == "ds.yaml"
    assert config_of(Bundle.of(files)) is None


@pytest.mark.parametrize("target", ["deepspeed", "megatron", "mmengine", "ultralytics", "transformers", "sb3", "rllib"])
def test_of_a_stack_with_a_value_for_each_group_the_first_group_is_exported(target):
    stack = {"OneCycleLR": {"max_lr": [0.1, 0.5], "total_steps": 1000}}
    schedule = schedlab.Schedule(base=0.1, groups=[0.5], length=1000, stack=stack)
    export = schedlab.export(
        schedlab.Design(schedules={"learning_rate": schedule}, run={"steps_per_update": 64}), target
    )
    assert export.fidelity[0].designed.values().max() == pytest.approx(0.1)
    assert export.fidelity[0].error < 0.1


def test_a_rate_of_0_throughout_is_no_faithful_export_to_deepspeed():
    schedule = schedlab.Schedule(base=0.1, length=100, stack={"constant": {"value": 0}})
    assert not schedlab.export(schedule, "deepspeed").faithful
