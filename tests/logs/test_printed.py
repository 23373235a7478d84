"""Console logs whose lines have named numbers."""

import random

import numpy as np
import pytest

from schedlab.core.errors import InputError
from schedlab.logs import is_log, read_trace, read_uploads
from schedlab.logs.rates import logged_rates
from tests.logs.reading import CASES, pairs, points, read, says

RATES = [0.001, 0.002, 0.003, 0.004]
LOSSES = [4.5, 3.25, 2.5, 2.125]
EPOCH_AND_BATCH = [(1, 10), (1, 20), (2, 10), (2, 20)]


def printed(line):
    """Four rows at steps 10 to 40, in two epochs of 20 batches."""
    rows = zip(range(10, 50, 10), EPOCH_AND_BATCH, RATES, LOSSES, strict=True)
    return "".join(line.format(s=s, e=e, e0=e - 1, b=b, lr=lr, loss=loss) + "\n" for s, (e, b), lr, loss in rows)


LINES = [
    "step {s} | lr {lr:.0e} | loss {loss}",
    "Step: {s}, Loss: {loss:.4f}, LR: {lr:.6f}",
    "step={s} loss={loss} lr=[{lr}]",
    "iter {s}: loss {loss}, time 200.00ms, mfu 40.00%, learning rate {lr}",
    "{s} | loss {loss} | lr {lr:e} | 101.25ms | mfu 3.20%",
    "step {s:4d}/40 | train loss {loss} | norm 1.5 | lr {lr:.2e} | (12.50 ms | 800 tok/s)",
    "2024-01-31 10:00:{s},123 - train.py:88 - INFO - global_step {s} loss tensor({loss}, grad_fn=<Mean>) lr {lr}",
    "\x1b[32m[rank0]\x1b[0m step: \x1b[1m{s}\x1b[0m  loss: {loss}  lr: {lr}",
    "01/31 10:00:{s} - mmengine - INFO - Epoch(train)  [{e}][{b:3d}/20]  lr: {lr:.4e}  eta: 0:10:00  loss: {loss}",
    "01/31 10:00:{s} - mmengine - INFO - Iter(train) [{s:3d}/40]  lr: {lr:.4e}  decode.loss_ce: 9.0  loss: {loss}",
    " [2024-01-31 10:00:00] iteration {s:8d}/      40 | consumed samples: 640 | elapsed time per iteration (ms): 15.5 |"
    " learning rate: {lr:.6E} | global batch size: 8 | lm loss: {loss:.6E} | loss scale: 1.0 | grad norm: 0.2 |",
    "Train: {e0} [{b:4d}/20 ( 50%)]  Loss: {loss} (9.99)  Time: 0.5s, 100.00/s  (0.5s, 99.00/s)  LR: {lr:.3e}",
    "Train: [{e0}/2][{b}/20]\teta 0:01:00 lr {lr:.6f}\t wd 0.05\ttime 0.5 (0.5)\tloss {loss} (9.9)\tloss_scale 65536.0",
    "Epoch: [{e0}]  [{b:3d}/20]  eta: 0:00:10  lr: {lr:.6f}  loss: {loss} (9.9)  time: 0.1  max mem: 100",
    "Epoch [{e}/2], Step [{b}/20], Loss: {loss}, lr: {lr}",
    "Epoch [{e}/2], Step [{s}/40], Loss: {loss}, lr: {lr}",
    "| epoch {e:3d} | {b:5d}/   20 batches | lr {lr} | ms/batch 10.00 | loss {loss} | ppl 99.00",
    "[{e}/2][{b}/20] loss {loss} lr {lr}",
    "[{e}, {b:5d}] loss: {loss} lr: {lr}",
    "epoch {e:03d}: {b:5d} / 20 loss={loss}, nll_loss=9.9, num_updates={s}, lr={lr}",
    "\rEpoch {e}:  50%|██▌  | {b}/20 [00:01<00:01, 9.5it/s, loss=9, lr=9]"
    "\rEpoch {e}:  50%|██▌  | {b}/20 [00:01<00:01, 9.5it/s, loss={loss}, lr={lr}]",
    "{{'loss': {loss}, 'learning_rate': {lr}, 'step': {s}}}",
    "{{'loss': {loss}, 'learning_rate': {lr}, 'epoch': 0.0, 'global_step/max_steps': '{s}/40'}}",
    "Step {s}, used time 3.5 (s), avg loss so far is {loss}, the lr is {lr}",
    "Start step {s} ======,lr={lr}\nloss {loss}",
    "Step {s}\n  loss: {loss}\n  lr: {lr}",
]


@pytest.mark.parametrize("line", LINES)
@pytest.mark.parametrize("before", ["", "Namespace(lr=0.1, epoch=90, loss='ce')\nlr: 0.1\nmax epoch 90\n"])
def test_lines_give_their_steps_rates_and_losses(line, before):
    text = before + printed(line)
    trace = read(text, "output.txt")
    assert points(trace, "learning_rate") == ([10, 20, 30, 40], RATES)
    assert points(trace, "loss") == ([10, 20, 30, 40], LOSSES)
    assert (trace.format, trace.tracks, trace.dropped) == ("Console log", (), 0)
    assert is_log("pasted text", text.encode())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_as_windows_saves_it(encoding, end):
    trace = read(printed(LINES[0]).replace("\n", end).encode(encoding), "output.txt")
    assert points(trace, "loss") == ([10, 20, 30, 40], LOSSES)


@pytest.mark.parametrize(
    ("line", "logger", "first", "slack", "length", "per_epoch"),
    [
        (LINES[8], "mmengine", 9, 0, None, 20),
        (LINES[9], "mmengine", 9, 0, 40, None),
        (LINES[10], "Megatron", 10, 0, 40, None),
        (LINES[14], "", 10, 1, 40, 20),
        (LINES[15], "", 10, 1, 40, None),
    ],
)
def test_totals_and_clocks(line, logger, first, slack, length, per_epoch):
    [rate] = logged_rates(read(printed(line), "a.log"))
    assert (rate.logger, rate.points.steps[0], rate.slack) == (logger, first, slack)
    assert (rate.length, rate.updates_per_epoch) == (length, per_epoch)


def test_mmengine_and_nanogpt():
    trace = read_trace(CASES / "logs" / "mmengine_console.log")
    steps, rates = points(trace, "learning_rate")
    assert steps == list(range(1, 21)) and rates == pytest.approx([step * 1e-4 for step in steps])
    trace = read_trace(CASES / "logs" / "nanogpt_console.log")
    steps, losses = points(trace, "loss")
    assert steps == list(range(20)) and losses == pytest.approx([4 * (step + 1) ** -0.2 for step in steps], abs=1e-4)


def test_a_row_for_each_epoch():
    trace = read("".join(f"epoch {e} | lr {lr} | loss 0.4\n" for e, lr in enumerate(RATES, 1)), "output.txt")
    [rate] = logged_rates(trace)
    assert (rate.clock, rate.points.steps.tolist(), rate.logged_steps.tolist()) == (
        "epochs",
        [0, 1, 2, 3],
        [1, 2, 3, 4],
    )


def test_keras_counts_its_epochs_in_a_line_above():
    row = "Epoch {}/9\n100/100 [=====] - 1s 2ms/step - loss: {} - val_loss: 7.5 - lr: 0.0010\n"
    trace = read("".join(row.format(epoch, loss) for epoch, loss in enumerate(LOSSES, 1)), "output.txt")
    assert points(trace, "loss") == ([100, 200, 300, 400], LOSSES)
    assert points(trace, "validation_loss")[1] == [7.5] * 4 and logged_rates(trace)[0].length == 900


@pytest.mark.parametrize(
    "validation",
    [
        "step {s}: train loss 8.5, val loss 7.5",
        " validation loss at iteration {s} | lm loss value: 7.500000E+00 | lm loss PPL: 1.808042E+03 |",
        "Test: [ 0/9]  Loss: 1.0 (1.0)\nTest: [ 9/9]  Loss: 2.0 (7.5)",
        "Validation: Average loss: 7.5, Accuracy: 98/100 (98%)",
    ],
)
def test_a_validation_is_not_the_training(validation):
    trace = read(printed(LINES[0] + "\n" + validation), "output.txt")
    assert points(trace, "loss") == ([10, 20, 30, 40], LOSSES)
    assert points(trace, "validation_loss") == ([10, 20, 30, 40], [7.5] * 4)


def test_of_several_processes_one_is_read():
    lines = [
        f"[rank{rank}] step {step} loss {rank}.5" for rank, step in [(0, 1), (0, 2), (1, 1), (0, 3), (1, 2), (1, 3)]
    ]
    trace = read("\n".join(lines) + "\n", "a.log")
    assert points(trace, "loss") == ([1, 2, 3], [0.5] * 3) and trace.dropped == 0


def test_names_that_differ_in_a_digit_are_groups():
    trace = read(printed("step {s} lr0 {lr} lr1 0.5 top1 9 top5 9"), "a.log")
    assert points(trace, "learning_rate")[1] == RATES and points(trace, "learning_rate/lr1")[1] == [0.5] * 4
    assert points(read(printed("step {s} a1 {lr} a2 5"), "a.log", learning_rate="a1"), "learning_rate")[1] == RATES


def test_a_resume_and_a_nan():
    rows = [(1, 4), (2, 3), (3, 9), (4, 9), (3, 2), (4, "nan"), (5, 1)]
    trace = read("".join(f"step {step} lr 0.1 loss {loss}\n" for step, loss in rows), "a.log")
    assert points(trace, "loss") == ([1, 2, 3, 5], [4, 3, 2, 1]) and says(trace, "line 6: Dropped 1 row with no number")
    assert logged_rates(trace)[0].resumes == (3,)


def test_a_line_cut_anywhere_gives_its_true_numbers_or_none():
    whole = printed("step {s} | loss {loss:.4f} | lr {lr:.2e}")
    for end in range(whole.rindex("step"), len(whole)):
        trace = read(whole[:end], "a.log")
        assert points(trace, "learning_rate")[1] in (RATES[:3], RATES)
        assert points(trace, "loss")[1] in (LOSSES[:3], LOSSES)
    assert points(read(whole.rstrip(), "a.log"), "learning_rate")[1] == RATES


def test_the_trainers_rows_take_their_steps_from_its_bar():
    row = "\r{{'loss': {loss}, 'grad_norm': 1.0, 'learning_rate': {lr}, 'epoch': 0.{s}}}\n"
    bar = "\r 25%|██  | {s}/100 [00:01<00:03, 9.0it/s]"
    [rate] = logged_rates(read(printed(row + bar), "a.log"))
    assert (rate.logged_steps.tolist(), rate.length, rate.updates_per_epoch) == ([10, 20, 30, 40], 100, 100)
    # Where the output is buffered, the rows come in a bunch and the bar says nothing about them.
    [rate] = logged_rates(read(printed(bar) + printed(row) + bar.format(s=41), "a.log"))
    assert (rate.clock, rate.points.steps.tolist()) == ("epochs", [0.1, 0.2, 0.3, 0.4])


def test_the_trainers_rounded_epochs_are_spread():
    true = np.arange(1, 200) * 0.0013
    rows = (
        f"{{'loss': 1.0, 'learning_rate': {1 - epoch:.5f}, 'epoch': {round(epoch, 2)}}}\n" for epoch in true.tolist()
    )
    [rate] = logged_rates(read("".join(rows), "a.log"))
    np.testing.assert_allclose(rate.points.steps, true, atol=0.0013)


def test_rewards_need_a_name_that_says_so():
    trace = read("global_step=100, episodic_return=[1.]\nglobal_step=250, episodic_return=[-2.5]\n", "a.log")
    assert pairs(trace) == ([100, 250], [1, -2.5])
    rows = [(1, 30, 5), (2, 10, 6), (3, 25, 7), (4, 5, 8)]
    assert pairs(read("".join("Episode {} steps {} score {}\n".format(*row) for row in rows), "a.log")) == (
        [30, 40, 65, 70],
        [5, 6, 7, 8],
    )
    assert read(printed("step {s} lr {lr} score {loss}"), "a.log").tracks == ()


def test_rows_may_begin_after_a_long_preamble():
    rows = "".join(f"step {step} loss 0.5\n" for step in range(1000))
    assert len(read("a layer of the model\n" * 9000 + rows, "output.txt").series("loss").steps) == 1000


def test_a_long_log_is_the_same_across_blocks():
    rng = random.Random(0)
    losses = [round(rng.uniform(-20, 20), rng.randint(1, 6)) for _ in range(60_000)]
    text = "".join(
        f"Epoch 1, step {step}: loss {loss} and some words to fill the line\n" for step, loss in enumerate(losses)
    )
    assert points(read(text, "a.log"), "loss") == (list(range(60_000)), losses)


NO_LOGS = [
    "lr: 0.001\nepochs: 10\nloss: 0.3\nstep: 5\n",
    "a:\n  lr: 0.1\n  step: 1\nb:\n  lr: 0.2\n  step: 2\nc:\n  lr: 0.3\n  step: 3\nd:\n  lr: 0.4\n  step: 4\n",
    "phases:\n- {epoch: 0, lr: 0.1}\n- {epoch: 30, lr: 0.01}\n- {epoch: 60, lr: 0.001}\n",
    "python a.py --epoch 1 --lr 0.1\npython a.py --epoch 2 --lr 0.2\npython a.py --epoch 3 --lr 0.3\n",
    "import torch\n# step 1 loss 0.5\n# step 2 loss 0.4\n# step 3 loss 0.3\n",
    "plan = [\n    dict(step=1, lr=0.1),\n    dict(step=2, lr=0.2),\n    dict(step=3, lr=0.3),\n]\n",
    "We train with lr 0.1 until epoch 30.\nAt epoch 60 the loss is 0.4, and then it stays.\nIt took 3 days.\n",
    "[optimizer]\nlr = 0.1\nstep = 10\n[other]\nlr = 0.2\nstep = 20\n[third]\nlr = 0.3\nstep = 30\n",
]


@pytest.mark.parametrize("text", NO_LOGS)
def test_configs_scripts_and_prose_are_no_logs(text):
    assert not is_log("pasted text", text.encode())


def test_a_folder_with_a_script_and_configs_reads_as_its_log():
    others = [(name, text.encode()) for name, text in zip("abcdefgh", NO_LOGS, strict=True)]
    others += [("README.md", printed("step {s} lr 9").encode()), ("ds.json", b'{"optimizer": {"lr": 0.5}}')]
    trace = read_uploads([*others, ("train.py", b"lr = 0.1\n"), ("slurm-1.out", printed(LINES[0]).encode())])
    assert trace.runs == ("",) and points(trace, "learning_rate")[1] == RATES


def test_a_console_log_with_no_named_series_is_told_what_is_read():
    with pytest.raises(InputError, match="a console log with lines such as"):
        read("Using cpu device\nStep 1 of 3: loading\nStep 2 of 3: building\n", "a.log")


def test_a_source_file_and_a_setting_are_no_series():
    trace = read(printed("[loss_scaler.py:181:update] OVERFLOW\n[logging.py:96] step={s}, lr=[{lr}, {lr}]"), "a.log")
    assert [series.name for series in trace.logged] == ["learning_rate"]
    trace = read("Epoch 0\nlearning_rate: 0.1\n" + "".join(f"Epoch {n} loss 0.5\n" for n in range(9)), "a.log")
    assert list(trace.taken) == ["loss", "epoch"]


def test_rare_rows_among_progress_bars():
    bars = "\r 50%|##  | 5/10 [00:24<00:00, 63.84it/s]" * 9000
    trace = read("".join(f"{bars}\nepoch {n} | loss {n}.5\n" for n in range(3)) + bars, "train.log")
    assert points(trace, "loss") == ([0, 1, 2], [0.5, 1.5, 2.5])


def test_floats_in_full_among_other_lines():
    rng = random.Random(0)
    rows = [(10_000 * step, rng.gauss(0, 10), 10 ** rng.uniform(-7, 0)) for step in range(1, 500)]
    lines = (
        f"step {s:,} kl {rng.random()} loss {loss} lr1 {lr}\nshard {rng.getrandbits(64):x}\n" for s, loss, lr in rows
    )
    trace = read("".join(lines), "a.log")
    steps, losses, rates = map(list, zip(*rows, strict=True))
    assert (points(trace, "loss"), points(trace, "learning_rate")) == ((steps, losses), (steps, rates))


def test_a_long_run_of_the_trainer_begins_at_epoch_0_for_many_rows():
    line = "\r{{'loss': {loss}, 'learning_rate': {lr}, 'epoch': 0.0}}\n\r  0%|  | {s}/90000 [00:01<90:03, 9.0it/s]"
    [rate] = logged_rates(read(printed(line), "output.txt"))
    assert (rate.logged_steps.tolist(), rate.length, rate.updates_per_epoch) == ([10, 20, 30, 40], 90_000, None)


def test_a_setting_named_epoch_moves_no_step():
    trace = read("epoch: 100\n" + printed(" 25%|##  | {s}/40 [00:01<00:03, 9.0it/s, loss={loss}]"), "a.log")
    assert points(trace, "loss") == ([10, 20, 30, 40], LOSSES)
