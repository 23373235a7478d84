"""What a trainer stops on or passes over, and the spellings that it takes. Each case follows that trainer's source."""

import json
import shlex
import subprocess

import pytest

import schedlab
from schedlab.checks.repository.paths import check_paths
from schedlab.cli.spelling import as_flags
from schedlab.core.hints import given_values
from schedlab.frameworks.source import NeedsValues, ReadOptions
from schedlab.render.course import describe_course
from schedlab.sources.shell import script
from schedlab.sources.surroundings import Surroundings
from tests.frameworks.test_other_trainers import codes, in_folder, patches, rate, read

MEGATRON = "python pretrain_gpt.py --lr 1e-4 --global-batch-size 8 --train-iters 1000 "
BASE = """optim_wrapper = dict(optimizer=dict(type='SGD', lr=0.02))
train_cfg = dict(by_epoch=True, max_epochs=12)
param_scheduler = [dict(type='MultiStepLR', milestones=[8])]
"""


def deepspeed(kind="WarmupDecayLR", **more):
    params = {"warmup_max_lr": 3e-4, "warmup_num_steps": 100, "total_num_steps": 1000, "warmup_type": "linear"}
    optimizer = {"type": "AdamW", "params": {"lr": 3e-4}}
    config = {
        "train_batch_size": 8,
        "optimizer": optimizer,
        "scheduler": kind and {"type": kind, "params": params | more},
    }
    return json.dumps(config, indent=1)


def checked(folder, name, text):
    (folder / "base.py").write_text(BASE)
    (folder / name).write_text(text)
    return check_paths([str(folder)], ReadOptions())


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.json", deepspeed(warmup_steps=5), "Did you mean 'warmup_num_steps'"),
        ("a.json", deepspeed("WarmupDecayLr"), "Did you mean 'WarmupDecayLR'"),
        ("a.json", deepspeed(warmup_num_steps="100"), "without quotes"),
        ("a.json", deepspeed(warmup_max_lr="3e-4"), "without quotes"),
        ("a.json", deepspeed(None), "null"),
        ("a.sh", MEGATRON + "--lr-warmup-iters 2000", "outlasts"),
        ("a.sh", MEGATRON + "--lr-decay-style cosin", "Did you mean 'cosine'"),
        ("a.sh", MEGATRON + "--global-batch-size 0", "batch of 0"),
        ("a.sh", f"{MEGATRON}\n{MEGATRON} --min-lr 1", "command 2"),
        ("a.sh", "yolo train epoch=10", "Did you mean 'epochs'"),
        ("a.sh", "yolo train batch_size=4", "Did you mean 'batch'"),
        ("a.sh", "yolo train --epochs 10", "epochs=VALUE"),
        ("a.py", "_base_ = 'base.py'\nparam_scheduler = dict(type='PolyLR')", "Add _delete_=True"),
        ("a.py", "_base_ = 'base.py'\nparam_scheduler = [dict(type='StepLR', step=3)]", "no 'step'"),
    ],
)
def test_what_the_trainer_stops_on_fails_the_check_of_a_folder(tmp_path, name, text, words):
    result = checked(tmp_path, name, text)
    [error] = [each for each in result.findings if each.severity == "error"]
    assert error.code == "trainer-stops" and words in str(error)
    assert not result.passed


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", deepspeed("LambdaLR")),
        ("a.json", deepspeed(warmup_num_steps="auto")),
        ("a.sh", MEGATRON + "--lr-decay-style forks_own"),
        ("a.sh", MEGATRON + "--lr-warmup-iters 100 --lr-decay-tokens 1000"),
        ("a.sh", "yolo train optimize=False cls=0.3 resume=False cos_lr name=$NAME epochs=3"),
    ],
)
def test_what_may_run_is_no_error(tmp_path, name, text):
    assert checked(tmp_path, name, text).passed


@pytest.mark.parametrize("comment", ["// a: b, c", "# it's {", "/* a\n b: */"])
def test_deepspeed_takes_comments_and_an_edit_keeps_them(tmp_path, comment):
    text = deepspeed().replace(' "scheduler"', f' {comment}\n "scheduler"').replace('"linear"', '"linear",')
    design = in_folder(tmp_path, {"a.json": text})
    assert rate(design)(51) == pytest.approx(1.5e-4)
    edited = patches(schedlab.set_value(design, "base", 0.002), tmp_path / "a.json")
    assert edited == {"a.json": text.replace("0.0003", "0.002")}


def test_a_warm_up_beyond_the_run_names_no_idle_stages():
    assert "stage-inert" not in codes(read("a.json", deepspeed(total_num_steps=50)))


def test_yolo_takes_spaces_around_equals_and_a_last_comma():
    design = read("a.sh", "yolo train data = coco128.yaml epochs =10 lr0= 0.002, optimizer=sgd")
    assert (rate(design).base, rate(design).length) == (0.002, 80)


def test_a_warm_up_with_dents_is_told_as_one():
    told = describe_course(rate(read("a.sh", "yolo train data=coco128.yaml epochs=30")))
    assert told.startswith(f"{3 * 128 // 16} updates of warm-up") and "rise" not in told


@pytest.mark.parametrize(
    ("line", "is_idle"),
    [
        ("optimizer = dict(lr=0.5)", True),
        ("max_epochs = 50", True),
        ("max_epochs = 12", False),
        ("max_epochs = 50\ntrain_cfg = dict(max_epochs=max_epochs // 2)", False),
    ],
)
def test_a_variable_that_the_runner_does_not_read_is_found(tmp_path, line, is_idle):
    design = in_folder(tmp_path, {"a.py": f"_base_ = 'base.py'\n{line}\n", "base.py": BASE})
    assert ("variable-idle" in codes(design)) == is_idle


def test_a_job_that_sbatch_gets_on_its_input_is_followed():
    assert rate(read("a.sh", f'CMD="cd x; {MEGATRON}"\nsbatch <<EOF\nsrun -l bash -c "$CMD"\nEOF\n')).length == 1000


def test_all_missing_arguments_are_asked_for_at_once():
    with pytest.raises(NeedsValues) as asked:
        read("a.sh", "python pretrain_gpt.py --lr $3 --global-batch-size 8 --train-iters $5 --save $1")
    assert list(asked.value.names) == ["$3", "$5"]


@pytest.mark.parametrize("name", ["$3", "len(loader)", "c['g']", 'c["g"]', "`x`"])
def test_a_hint_can_be_pasted_into_a_shell(name):
    flags = as_flags(given_values({name: "1"}))
    printed = subprocess.run(["sh", "-c", f"printf '%s\\n' {flags}"], capture_output=True, text=True, check=True)
    assert printed.stdout.splitlines() == shlex.split(flags) == ["--set", f"{name}=1"]


def test_a_script_is_followed_again_only_if_a_file_of_it_has_changed():
    def follow(variables):
        return script.follow(". ./v.sh\npython a.py $A", "a.sh", Surroundings(read=lambda path: variables))

    assert follow("A=1") is follow("A=1")
    assert follow("A=2").commands[-1].words[-1].text == "2"


def test_an_export_names_the_scheduler_that_runs(tmp_path):
    config = deepspeed(warmup_max_lr="auto", warmup_num_steps="auto", total_num_steps="auto").replace(
        "0.0003", '"auto"'
    )
    line = "deepspeed run.py --deepspeed ds.json --learning_rate 2e-5 --max_steps 500 --lr_scheduler_type cosine"
    design = in_folder(tmp_path, {"a.sh": f"{line} --warmup_steps 50 --output_dir o\n", "ds.json": config})
    assert schedlab.export(design, into=tmp_path / "a.sh").fidelity[0].how == "DeepSpeed's WarmupDecayLR"


@pytest.mark.parametrize("keyword", ["mpu", "mesh_param", "a_new_keyword"])
def test_a_keyword_of_initialize_that_is_not_modelled_marks_or_refuses_the_curve(keyword):
    code = (
        "import deepspeed, kit\n"
        f"engine, *_ = deepspeed.initialize(model=kit.net, config={deepspeed()}, MORE)\n"
        "for step in range(1000):\n    engine.backward(engine(kit.batch))\n    engine.step()\n"
    )
    assert "script-unfollowed" not in codes(read("a.py", code.replace("MORE", "")))
    try:
        design = read("a.py", code.replace("MORE", f"{keyword}=kit.value"))
    except schedlab.InputError as error:
        assert keyword in error.what
    else:
        assert "script-unfollowed" in codes(design)
