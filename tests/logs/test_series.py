"""Named series, and which column is taken for each."""

import csv
import io
import json
import re
import subprocess
import sys

import pytest

from schedlab.core.errors import InputError
from schedlab.logs import NO_COLUMN, Ambiguous, LogOptions, is_log, read_trace, read_uploads
from schedlab.logs.csv_output import write_csv
from tests.logs.reading import CASES, REWARD, events, pairs, points, read, says


def test_a_trainers_state_has_a_rate_and_a_loss():
    trace = read_trace(CASES / "trainer_state.json")
    assert (trace.tracks, trace.series("reward")) == ((), None)
    assert points(trace, "learning_rate") == ([10, 20, 30], [0.002, 0.001, 0])
    assert points(trace, "loss") == ([10, 20, 30], [2, 1.5, 1.2])


def test_checkpoints_are_one_run_and_the_closing_mean_is_no_loss():
    history = [{"step": 10, "eval_loss": 3.0}, {"step": 20, "eval_loss": 2.0}, {"step": 20, "train_loss": 9.0}]
    files = [
        (f"out/checkpoint-{n}/trainer_state.json", json.dumps({"log_history": history[:n]}).encode()) for n in (1, 3)
    ]
    trace = read_uploads(files)
    assert len(trace.runs) == 1 and points(trace, "loss") == ([10, 20], [3, 2])


def test_each_series_of_a_sparse_table_has_its_own_rows():
    trace = read_trace(CASES / "lightning_lr_only.csv")
    assert points(trace, "learning_rate") == ([9, 19, 29], [0.1, 0.05, 0.025])
    assert (points(trace, "loss"), trace.notes) == (([9, 19, 29], [1, 0.7, 0.5]), ())


def test_a_diverged_loss_is_told():
    trace = read("epoch,loss\n1,2\n2,1\n3,nan\n4,inf\n")
    assert points(trace, "loss") == ([1, 2], [2, 1]) and says(trace, "Dropped 2 rows with no number for 'loss'")


def test_each_behavior_has_its_own_series():
    group, rate = "Environment/Group Cumulative Reward", "Policy/Learning Rate"
    first, second = events((10, REWARD, 0), (10, group, 0.5), (20, rate, 0.25)), events((30, rate, 0.125))
    trace = read_uploads([("run/A/events", first), ("run/B/events", second)])
    assert points(trace, "group_reward", "A") == ([10], [0.5]) and trace.series("group_reward", "B") is None
    assert [points(trace, "learning_rate", name) for name in "AB"] == [([20], [0.25]), ([30], [0.125])]


def test_the_consoles_group_reward():
    assert points(read_trace(CASES / "group.log"), "group_reward", "Rover")[1] == [0.9] * 8
    assert pairs(read_trace(CASES / "group.log", LogOptions(reward="Mean Group Reward")))[1] == [0.9] * 8


@pytest.mark.parametrize("name", ["group.log", "cut_monitor.csv", "rllib_resumed.csv", "nfd.zip", "trainer_state.json"])
@pytest.mark.parametrize("option", ["reward", "step"])
def test_an_unknown_name_is_an_error_in_every_format(name, option):
    with pytest.raises(InputError, match="There is no column 'nonsense'"):
        read_trace(CASES / name, LogOptions(**{option: "nonsense"}))


def test_another_reward_does_not_get_the_usual_ones_deviation():
    assert read("step,reward,std,bonus\n1,5,2,0.5\n", reward="bonus").tracks[0].deviations is None


def test_the_runs_own_steps_come_before_the_count_of_log_calls():
    assert pairs(read_trace(CASES / "wandb_history.csv")) == ([50_000, 100_000, 150_000], [1, 2, 3])
    assert says(read("_step,reward\n0,1\n1,2\n"), "may count calls of log()")


def test_steps_under_an_unknown_name_are_asked_for():
    text = "Schritt;Belohnung\n1.000;0,5\n2.500;0,7\n4.100;0,9\n"
    with pytest.raises(Ambiguous) as question:
        read(text, reward="Belohnung")
    assert (question.value.option, question.value.choices) == ("step", ("Schritt", NO_COLUMN))
    assert pairs(read(text, reward="Belohnung", step="Schritt")) == ([1000, 2500, 4100], [0.5, 0.7, 0.9])
    assert pairs(read(text, reward="Belohnung", step=NO_COLUMN))[0] == [1, 2, 3]


def test_a_resumed_rllib_log_counts_its_own_episodes():
    assert read_trace(CASES / "rllib_resumed.csv").tracks[0].counts.tolist() == [4, 4, 4]
    counts = read("episode_reward_mean,timesteps_total,episodes_total\n1,9000,90\n2,9400,94\n").tracks[0].counts
    assert counts[1] == 4 and not counts[0] > 0


def test_two_columns_with_the_same_rewards_are_one():
    assert pairs(read_trace(CASES / "rllib_two_names.csv")) == ([4000, 8000, 12_000], [20.5, 41, 70.5])


@pytest.mark.parametrize(
    "names",
    [
        "critic_lr,alpha_lr,actor_lr",
        "learners/p/qf_learning_rate,learners/p/alpha_learning_rate,learners/p/policy_learning_rate",
        "config/lr,min_lr,lr-Adam",
    ],
)
def test_the_policys_rate_is_taken(names):
    trace = read(f"step,{names}\n1,0.3,0.2,0.1\n2,0.3,0.2,0.05\n", wanted="learning_rate")
    assert points(trace, "learning_rate") == ([1, 2], [0.1, 0.05])


@pytest.mark.parametrize("name", ["loss", "accuracy", "reward"])
def test_another_quantity_is_not_taken_for_the_rate(name):
    with pytest.raises(InputError, match=f"No column holds a learning rate. Its columns are 'step', '{name}'"):
        read(f"step,{name}\n1,0.3\n2,0.2\n3,0.1\n", wanted="learning_rate").require("learning_rate")


@pytest.mark.parametrize(
    "text",
    [
        "name,score\nAda,7\nBob,5\nCy,9\n",
        "Date,Return\n2020-01-01,0.1\n2020-01-02,-0.2\n",
        "lr,batch_size,loss\n0.1,32,0.5\n0.01,32,0.4\n0.1,64,0.6\n",
        "lr,epochs,loss\n0.1,20,0.5\n0.01,10,0.4\n0.1,30,0.6\n0.01,10,0.3\n",
        "dataset,SVM,LR\niris,0.97,0.95\nwine,0.9,0.92\n",
    ],
)
def test_a_data_set_or_a_table_of_results_is_no_log(text):
    with pytest.raises(InputError, match="does not look like a training log"):
        read(text)


def test_a_classifiers_score_is_no_reward():
    assert read("epoch,loss,val_score\n1,2,0.5\n2,1,0.7\n").series("reward") is None


def test_a_list_of_trials_is_no_log():
    results = [{"last_result": {"episode_reward_mean": n, "timesteps_total": 9}} for n in (1, 2)]
    with pytest.raises(InputError, match="lists an experiment's trials"):
        read(json.dumps({"checkpoints": results}))


def test_rows_several_episodes_apart_are_their_means():
    trace = read("episode,timestep,reward\n3,600,1\n7,1200,2\n9,1800,3\n")
    assert (trace.tracks[0].rows, trace.tracks[0].counts.tolist()) == ("summaries", [3, 4, 2])
    assert says(trace, "taken as their means")


@pytest.mark.parametrize(
    ("steps", "rows", "apart"),
    [
        ([20_000, 40_000, 50_000, 100_000, 140_000], "summaries", "10,000 to 50,000"),
        ([1_507, 3_420, 4_731, 7_002, 9_950], "episodes", "1,311 to 2,948"),
    ],
)
def test_uneven_rows_far_apart_are_summaries_on_a_grid_and_the_guess_is_told(steps, rows, apart):
    trace = read("step,reward\n" + "".join(f"{step},1.5\n" for step in steps))
    assert trace.tracks[0].rows == rows
    assert says(trace, f"{apart} steps apart, and are taken as {rows}")


def test_a_config_with_rates_is_no_log():
    assert not is_log("config.json", b'{"lr": [0.1, 0.01], "epochs": 10, "loss": "mse", "steps": 5}')
    stop = {"stop": {"training_iteration": 9, "episode_reward_mean": 200}, "config": {"lr": 0.1}}
    assert not is_log("config.json", json.dumps(stop, indent=2).encode())


def test_pasted_code_with_numbers_in_columns_is_no_log():
    assert not is_log("pasted text", (CASES / "ga3c_overflow.py").read_bytes())
    assert is_log("pasted text", b"lr = 0.1\nstep,reward\n1,0.5\n2,0.6\n3,0.7\n4,0.9\n")


def test_series_read_back_from_their_listing():
    first = read("step,lr,loss\n1,0.1,\n2,,3.5\n3,0.05,2\n")
    write_csv(first, out := io.StringIO())
    assert out.getvalue() == "step,learning_rate,loss\n1,0.1,\n2,,3.5\n3,0.05,2.0\n"
    assert points(read(out.getvalue()), "loss") == ([2, 3], [3.5, 2])


def test_listed_numbers_are_spelled_as_python_does():
    rewards = [sign * 10.0**power / part for sign in (1, -1) for power in range(-9, 20) for part in (1, 3, 8)]
    write_csv(read("reward\n" + "".join(f"{reward}\n" for reward in rewards)), out := io.StringIO())
    assert out.getvalue().splitlines()[1:] == [f"{row},{reward}" for row, reward in enumerate(rewards, 1)]


@pytest.mark.parametrize("name", ["=1+1", "a;=1+1", "a\t@x", "a\r=1+1"])
def test_no_name_starts_a_formula(name):
    data = events((10, REWARD, 1), (10, f"Environment/Lesson Number/{name}", 0))
    write_csv(read_uploads([(f"run/{name}/events", data)]), out := io.StringIO())
    assert not re.search(r'(^|[,;\t\r\n])"?[=@]', out.getvalue())
    assert [len(row) for row in csv.reader(io.StringIO(out.getvalue(), newline=""))] == [4, 4]


def test_pandas_is_loaded_only_for_a_table():
    code = "import sys, schedlab.logs as l; l.read_trace(sys.argv[1]); print({'pandas', 'pyarrow'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code, CASES / "group.log"], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("header", "cells", "other"),
    [
        ("info/learner/a/learner_stats/cur_lr,info/learner/b/learner_stats/cur_lr", "0.1,0.2", "info/learner/b/"),
        ("info", "\"{'a': {'cur_lr': 0.1}, 'b': {'cur_lr': 0.2}}\"", "info/policy 2/cur_lr"),
    ],
)
def test_a_second_policys_rate_is_named_in_a_note(header, cells, other):
    rows = "".join(f"{n},{n}00,0.5,{cells}\n" for n in (1, 2, 3))
    trace = read(f"training_iteration,timesteps_total,episode_reward_mean,{header}\n{rows}", "progress.csv")
    assert points(trace, "learning_rate") == ([100, 200, 300], [0.1] * 3)
    assert says(trace, f"not from '{other}")


def test_llama_factorys_log_is_read_by_its_current_steps():
    trace = read_trace(CASES / "llamafactory_trainer_log.jsonl")
    assert points(trace, "loss")[0] == list(range(10, 401, 10)) and trace.dropped == 0
    assert trace.sessions[-1].settings == {"max_steps": "1000"}


@pytest.mark.parametrize(("clock", "steps"), [("step", [5, 10, 15]), ("epoch", [5, 10, 15]), ("acc", [0, 1, 2])])
def test_a_column_that_never_changes_is_no_clock(clock, steps):
    values = (5, 10, 15) if clock != "acc" else (0.5, 0.6, 0.7)
    rows = "".join(f"900,{value},{loss}\n" for value, loss in zip(values, (3, 2, 1), strict=True))
    trace = read(f"total_steps,{clock},loss\n{rows}")
    assert points(trace, "loss") == (steps, [3, 2, 1]) and says(trace, "'total_steps' never changes")


def test_a_tag_that_never_changes_is_no_clock():
    logged = [(step, tag, value) for step in (1, 2, 3) for tag, value in (("total_steps", 900), ("loss", 4 - step))]
    assert points(read(events(*logged), "events.out.tfevents.1"), "loss") == ([1, 2, 3], [3, 2, 1])


def test_the_first_rows_of_a_log_may_share_their_step():
    trace = read("step,loss,val_loss\n10,2,\n10,,3\n")
    assert points(trace, "loss") == ([10], [2])


def test_what_was_dropped_has_a_code_and_a_line():
    [dropped] = read("step,reward\n1,1\n2,\n3,2\n4,1\n").diagnostics
    assert (dropped.code, dropped.severity, dropped.file, dropped.line) == ("rows-dropped", "warning", "log.csv", 3)


def test_a_caller_has_the_series_called_by_its_own_noun():
    assert says(read("step,reward\n1,1\n2,\n3,2\n", noun="value"), "with no value or no step")
    assert says(read("0.5\n0.4\n0.3\n", noun="value"), "are taken as values")
    with pytest.raises(InputError, match="No column holds values"):
        read("step,a\n1,1\n2,3\n", noun="value")
