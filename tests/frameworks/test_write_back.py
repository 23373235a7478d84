"""What every write-back promises: only what the user changed, and an error that is never understated."""

import numpy as np
import pytest

from schedlab.frameworks import ExportOptions, export_design
from schedlab.frameworks.source import Source
from tests.frameworks.designs import design, read, schedule

COSINE = schedule({"cosine": {"length": "100%"}}, 3e-4, 3, "epochs")
SFT = (
    "accelerate launch --num_processes 8 sft.py --learning_rate 2e-5 --lr_scheduler_type cosine --max_steps 2000 "
    "--per_device_train_batch_size 4 --gradient_accumulation_steps 16 --output_dir o\n"
)
TIMM = (
    "torchrun --nproc_per_node 8 train.py --sched cosine --lr 0.1 --epochs 3 --warmup-epochs 0 "
    "-b 4 --grad-accum-steps 16\n"
)


def into(wanted, to, text, name="launch.sh"):
    return export_design(wanted, to, ExportOptions(into=Source(name, text)))


def test_devices_and_accumulation_that_the_design_does_not_state_stay():
    export = into(design(COSINE, run={"updates_per_epoch": 500}), "transformers", SFT)
    assert export.text == SFT.replace("2e-5", "0.0003").replace("2000", "1500") and export.fidelity[0].exact


def test_timm_keeps_them_too_beside_a_batch_size_that_is_stated():
    export = into(design(COSINE, run={"batch_size": 32}), "timm", TIMM)
    assert export.text == TIMM.replace("0.1", "0.0003").replace("-b 4", "-b 32")


@pytest.mark.parametrize(("to", "text"), [("transformers", SFT), ("timm", TIMM)])
def test_one_device_is_written_where_the_user_has_changed_the_file_s_eight(to, text):
    opened = read(text, "launch.sh")
    export = into(opened.replace(run=opened.run.replace(devices=1, accumulation=1)), to, text)
    assert export.text == text.replace(" 8 ", " 1 ").replace(" 16", " 1")


def test_the_error_of_a_long_run_is_a_bound_and_no_sample():
    stages = [{"linear": {"start": 0, "end": 1, "length": 3000}}, {"exponential": {"rate": 0.5, "length": 1500}}]
    export = export_design(
        design(schedule({"multiply": {"stages": stages}}, 1e-3, 6_000_000, "updates")), "transformers"
    )
    steps = np.arange(6_000_000.0)
    designed = 1e-3 * np.minimum(steps / 3000, 1) * 0.5 ** (steps / 1500)
    true = np.abs(read(export.text).schedules["learning_rate"].values(steps) - designed).max()
    assert true <= export.fidelity[0].error <= 1.01 * true
