"""MLflow's run folders and its database, and numbers with no name."""

import sqlite3
from contextlib import closing

import pytest

import schedlab
from schedlab.core.errors import InputError
from schedlab.logs import LogOptions, is_log, read_trace, read_uploads
from schedlab.logs.following import Follower
from schedlab.logs.rates import logged_rates
from tests.logs.reading import CASES, mlflow_database, points, read, says, zipped

ROWS = [("lr", step, 0.5 / 2**step) for step in range(3)] + [("train/loss", 0, 2), ("train/loss", 1, float("nan"))]


def run_folder(number, name, stage="active"):
    """As MLflow 3.19 writes it."""
    files = {
        "meta.yaml": f"lifecycle_stage: {stage}\nrun_name: {name}\n",
        "tags/mlflow.runName": name,
        "params/lr": "0.5",
        "params/max_steps": "10",
        "metrics/system/cpu_loss": "1700000000000 9.0 0\n",
        "artifacts/notes.txt": "1\n2\n3\n",
    }
    for index, (key, step, value) in enumerate(ROWS):
        files[f"metrics/{key}"] = files.get(f"metrics/{key}", "") + f"{1_700_000_000_000 + index} {value} {step}\n"
    return [(f"mlruns/1/{str(number) * 32}/{path}", text.encode()) for path, text in files.items()]


FOLDER = [*run_folder(1, "one"), *run_folder(2, "two"), *run_folder(3, "gone", "deleted")]
DATABASE = mlflow_database({"one": ROWS, "two": ROWS, "gone": ROWS}, ["gone"], [("max_steps", "10")])


@pytest.mark.parametrize("files", [FOLDER, [("mlruns.zip", zipped(FOLDER))], [("mlflow.db", DATABASE)]])
def test_runs_have_their_names_and_metrics(files):
    trace = read_uploads(files)
    assert [run.split()[0] for run in trace.runs] == ["one", "two"]
    assert points(trace, "learning_rate") == ([0, 1, 2], [0.5, 0.25, 0.125])
    assert points(trace, "loss") == ([0], [2]) and says(trace, "no number for 'train/loss'")
    assert [rate.length for rate in logged_rates(trace)] == [10, 10]


def test_a_metric_alone_is_rows_of_time_value_and_step():
    trace = read_trace(CASES / "logs" / "mlflow_val_loss")
    assert (trace.tracks, points(trace, "validation_loss")) == ((), ([0], [0.42]))
    trace = read_trace(CASES / "logs" / "mlflow_train_loss")
    steps, losses = points(trace, "loss")
    assert steps == list(range(20)) and losses == pytest.approx([2 / (step + 1) ** 0.5 for step in steps], abs=1e-4)
    assert trace.sessions[0].clock.values[:2].tolist() == [1_700_000_000, 1_700_000_060]


def test_a_metric_of_another_kind_is_no_reward():
    with pytest.raises(InputError, match="Its columns are 'accuracy'"):
        read("1700000000000 0.42 0\n1700000000001 0.5 1\n", "accuracy")


def test_a_metric_with_no_steps_and_one_with_a_data_set():
    trace = read("1700000000000 3.0 0 mnist ab12\n1700000000001 2.0 0 mnist ab12\n", "loss")
    assert points(trace, "loss") == ([0, 1], [3, 2]) and says(trace, "numbered from 0")


@pytest.mark.parametrize("mode", ["delete", "wal"])
def test_a_database_in_use_is_followed_and_left_as_it_is(tmp_path, mode):
    (path := tmp_path / "ml flow?.db").write_bytes(mlflow_database({"one": ROWS}))
    follower = Follower(path)
    with closing(sqlite3.connect(path)) as writer:
        writer.execute(f"PRAGMA journal_mode = {mode}")
        for step in (3, 4):
            writer.execute("INSERT INTO metrics VALUES ('lr', 0.1, ?, ?, ?, 0)", (2e12 + step, "0" * 32, step))
            writer.commit()
            before = {file: file.read_bytes() for file in tmp_path.iterdir()}
            follower.look()
            assert points(follower.read(LogOptions()), "learning_rate")[0][-1] == step
            assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before
    assert read_trace(path).runs == ("",) and list(tmp_path.iterdir()) == [path]


def test_other_and_broken_databases_are_named():
    with closing(sqlite3.connect(":memory:")) as other:
        other.execute("CREATE TABLE trials (value)")
        with pytest.raises(InputError, match="but not MLflow's"):
            read(other.serialize(), "study.db")
    with pytest.raises(InputError, match="database cannot be read"):
        read(DATABASE[:700], "mlflow.db")
    assert is_log("mlflow.db", DATABASE)


@pytest.mark.parametrize("text", ["0.9\n0.5\n0.4\n", "0.9 0.5 0.4\n", "1 0.9\n2 0.5\n3 0.4\n"])
def test_bare_numbers_need_evidence_to_be_rewards(tmp_path, text):
    def series(name, **options):
        (tmp_path / name).write_text(text)
        trace = schedlab.read_trace(tmp_path / name, **options)
        return {each.name: each.points.values.tolist() for each in trace.every_series}

    with pytest.raises(InputError, match="nothing says what they are"):
        series("numbers.txt")
    values = [0.9, 0.5, 0.4]
    assert series("run1_rewards.txt") == series("numbers.txt", wanted="reward") == {"reward": values}
    assert series("numbers.txt", reward="score") == {"reward": values}
    assert series("train_losses.txt", wanted="reward") == {"loss": values}
    assert series("lr.txt") == {"learning_rate": values}
