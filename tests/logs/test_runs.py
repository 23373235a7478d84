"""Event files, console logs, folders and zips."""

import json
import random
import shutil

import numpy as np
import pytest
from tensorboard.util.tensor_util import make_tensor_proto

from harness.curricula import REACH, design_of, lessons
from schedlab.core import limits
from schedlab.core.errors import InputError
from schedlab.forecast.lessons.simulation import simulate
from schedlab.logs import READERS, read_trace, read_uploads
from tests.logs.reading import REWARD, events, mlflow_database, pairs, read, says, zipped


def test_a_run_says_the_same_in_its_events_its_console_and_its_episodes():
    [logged], [printed], [true] = (read_trace(REACH / name).tracks for name in ("", "console.log", "episodes.csv"))
    assert logged.behavior == printed.behavior == "Reach" and logged.rows == "summaries"
    assert logged.lessons["distance"].tolist() == printed.lessons["distance"].tolist()
    np.testing.assert_allclose([logged.rewards, logged.deviations], [printed.rewards, printed.deviations], atol=6e-4)
    first = true.rewards[true.steps < 1000]
    assert (logged.counts[0], logged.rewards[0], logged.highs[0]) == pytest.approx(
        (len(first), first.mean(), first.max())
    )
    assert logged.counts[0] * logged.lengths[0] == pytest.approx(1000, rel=0.01)


def test_a_zip_reads_as_its_folder_and_shows_progress():
    files = [(path.relative_to(REACH.parent).as_posix(), path.read_bytes()) for path in REACH.glob("**/*.*")]
    shares = []
    trace = read_uploads([("results.zip", zipped(files))], progress=shares.append)
    assert trace.tracks[0].rewards.tolist() == read_trace(REACH).tracks[0].rewards.tolist()
    assert trace.config == (REACH / "configuration.yaml").read_bytes() and shares[-1] == 1


def test_runs_pool_and_a_table_of_lesson_changes_is_no_input(tmp_path):
    for name in ("one", "two"):
        shutil.copytree(REACH / "Reach", tmp_path / name / "Reach")
    (tmp_path / "other").mkdir()
    (tmp_path / "other" / "lesson_changes.csv").write_text("step,parameter,lesson\n5,distance,1\n")
    assert read_trace(tmp_path).runs == ("one", "two")
    assert len(read_trace([tmp_path / "one", tmp_path / "two"]).runs) == 2
    with pytest.raises(InputError, match="No column holds rewards"):
        read_trace(tmp_path / "other")


def test_a_resume_replaces_the_steps_that_it_repeats():
    before = events((10, REWARD, 1), (20, REWARD, 2), (30, REWARD, 3))
    after = events((20, REWARD, 5), (30, REWARD, 6), (40, REWARD, 7), time=500)
    trace = read_uploads([("A/events.a", after), ("A/events.b", before)])
    assert (trace.tracks[0].rewards.tolist(), trace.dropped) == ([1, 5, 6, 7], 2)


def test_two_behaviors_without_their_folders_are_not_mixed():
    files = [(f"events.{n}", events((10, REWARD, n), (20, REWARD, n), time=100 + n)) for n in (1, 2)]
    with pytest.raises(InputError, match="different behaviors"):
        read_uploads(files)


def test_a_record_cut_short_or_damaged_is_dropped():
    whole = events((10, REWARD, 1), (20, REWARD, 2), (30, REWARD, 3))
    flipped = bytearray(whole)
    flipped[len(whole) // 3 - 6] ^= 1
    for data, rewards in ((whole[:-3], [1, 2]), (bytes(flipped), [2, 3])):
        trace = read_uploads([("events", data)])
        assert (trace.tracks[0].rewards.tolist(), trace.dropped) == (rewards, 1)


def test_tensors_hold_scalars_and_histograms():
    def tensor(value, dtype):
        return {"tensor": make_tensor_proto(np.array(value, dtype))}

    data = events(
        (10, "mean_reward", tensor(0.75, np.float32)),
        (10, "mean_reward_hist", tensor([[0, 0, 1], [0, 1, 0], [1, 1, 3]], np.float64)),
        (20, "mean_reward", tensor(2, np.int64)),
    )
    [track] = read_uploads([("events", data)]).tracks
    assert track.rewards.tolist() == [0.75, 2]
    assert (track.counts[0], track.deviations[0], track.highs[0]) == pytest.approx((4, np.std([0, 1, 1, 1]), 1))


def test_clipping_a_summary_clips_its_episodes():
    [logged], [true] = read_trace(REACH).tracks, read_trace(REACH / "episodes.csv").tracks
    assert logged.clipped(None, 0.5).rewards[0] == pytest.approx(
        np.minimum(true.rewards[true.steps < 1000], 0.5).mean(), abs=0.005
    )


_SUMMARY = "Step: {}. Time Elapsed: 2.1 s. Mean Reward: {}. Std of Reward: 0.500. Training."
CONSOLES = [
    (
        "INFO:unityagents: Ball: Step: {}. Mean Reward: {}. Std of Reward: 0.5.",
        "\nLesson changed. Now in Lesson 1 : \tx -> 2",
    ),
    (
        "INFO:mlagents.trainers: run-0: Ball: " + _SUMMARY.replace(" s.", " s"),
        "INFO:mlagents.trainers:Ball lesson changed. Now in lesson 1: x -> 2",
    ),
    (
        "2020-10-29 22:00:11 INFO [stats.py:118] Ball. " + _SUMMARY,
        "INFO [manager.py:1] Parameter 'x' has been updated to Float: value=2.0. Now in lesson 'Hard'",
    ),
    (
        "[INFO] Ball. " + _SUMMARY.replace("Mean Reward: ", "Mean Reward:\n") + " ELO: 1200.0.",
        "[INFO] Parameter 'x' is in lesson 'Easy' and has value 'Float: value=1.0'.\n"
        "[INFO] Parameter 'x' is in lesson 'Hard' and has value 'Float: value=2.0'.",
    ),
]


@pytest.mark.parametrize(("summary", "change"), CONSOLES)
def test_console_logs_old_and_new(summary, change):
    text = "\n".join([summary.format(1000, "-1.250"), change, summary.format(2000, "3.000")])
    [track] = read_uploads([("log", text.encode())]).tracks
    assert (track.behavior, track.steps.tolist(), track.rewards.tolist()) == ("Ball", [1000, 2000], [-1.25, 3])
    assert track.deviations.tolist() == [0.5, 0.5] and [n.tolist() for n in track.lessons.values()] == [[0, 1]]


def test_a_resumed_console_log_names_its_lesson_again():
    lesson, row = (
        "[INFO] Parameter 'x' is in lesson '{}' and has value '1'.",
        "[INFO] A. Step: {}. Mean Reward: 1.0. Training.",
    )
    lines = [
        lesson.format("a"),
        row.format(1),
        lesson.format("b"),
        row.format(2),
        "[INFO] Resuming training from step 2.",
    ]
    text = "\n".join([*lines, lesson.format("b"), row.format(3), lesson.format("b"), row.format(4)])
    assert read_uploads([("log", text.encode())]).tracks[0].lessons["x"].tolist() == [0, 1, 1, 2]


def test_a_zip_that_swells_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 10_000)
    with pytest.raises(InputError, match="unpack to more than the limit"):
        read_uploads([("big.zip", zipped([("log.csv", "step,reward\n" + "1,1\n" * 5000)]))])


@pytest.mark.parametrize(("row", "limit"), [("1\n", 10_000_000), ("1, 1, ", 2_000_000), ('{"reward": 1}\n', 2_000_000)])
def test_too_many_lines_are_refused(row, limit):
    with pytest.raises(InputError, match=f"limit of {limit:,} (lines|records)"):
        read_uploads([("log.csv", (row * (limit + 1)).encode())])


_ROWS = [(100 * n, round(0.1 * n, 1)) for n in range(1, 9)]
VALID = {
    "Stable-Baselines3 monitor": '#{"t_start": 1.0}\nr,l,t\n' + "".join(f"{r},20,{s}\n" for s, r in _ROWS),
    "TensorBoard event files": events(*((s, REWARD, r) for s, r in _ROWS)),
    "RLlib results": "".join(
        f'{{"timesteps_total": {s}, "episode_reward_mean": {r}, "episodes_total": {s}}}\n' for s, r in _ROWS
    ),
    "ML-Agents console log": "".join(f"[INFO] A. Step: {s}. Mean Reward: {r}. Std of Reward: 0.1.\n" for s, r in _ROWS),
    "Hugging Face trainer state": json.dumps({"log_history": [{"step": s, "reward": r} for s, r in _ROWS]}),
    "GA3C results": "".join(f"2017-01-31 12:00:00, {r}, {s}\n" for s, r in _ROWS),
    "TensorBoard download": str([[1.5, s, r] for s, r in _ROWS]),
    "Weights & Biases export": "Step,a - reward,a - reward__MIN\n" + "".join(f"{s},{r},{r}\n" for s, r in _ROWS),
    "MLflow metrics": "".join(f"{1_700_000_000_000 + s} {r} {s}\n" for s, r in _ROWS),
    "MLflow database": mlflow_database({"one": [("reward", s, r) for s, r in _ROWS]}),
    "Console log": "".join(f"[rank0] Epoch [1/2] step {s}/900 | reward {r} | lr 1e-3\n" for s, r in _ROWS),
    "Curriculum log": "step,reward,length,is_success,timestamp,episodes_since_start,lesson/p\n"
    + "".join(f"{s},{r},100,1,{s}.5,{s // 100},{s // 400}\n" for s, r in _ROWS),
    "Table": "step;reward;count;std;lesson\n" + "".join(f"{s};{r};5;0.2;{s // 400}\n" for s, r in _ROWS),
}
SCRAPS = [b"", b"\n", b",", b";", b'"', b"-", b"0", b"9" * 9, b"1e308", b"nan", b"\0", b"\xff", b"[", b"{", b" ", b"."]


@pytest.mark.parametrize("format", [*(reader.name for reader in READERS), "zip"])
def test_a_mutated_log_gives_a_forecast_or_a_message(format):
    valid = zipped([("log.csv", VALID["Table"])]) if format == "zip" else VALID[format]
    valid, rng = valid if isinstance(valid, bytes) else valid.encode(), random.Random(format)
    name = "reward" if format == "MLflow metrics" else "log"
    assert read_uploads([(name, valid)]).format == format.replace("zip", "Table")
    design = design_of(lessons(0.3, 0.6, min_lesson_length=3), 1000)
    for _ in range(80):
        data = bytearray(valid)
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(data) + 1)
            data[at : at + rng.choice([0, 1, 1, 5, 400])] = rng.choice(SCRAPS)
        try:
            trace = read_uploads([("log", bytes(data))])
            assert all(np.isfinite(t.rewards).all() and np.all(np.diff(t.steps) >= 0) for t in trace.tracks)
            assert len(simulate(design, trace, draws=2).changes) == 2
        except InputError as error:
            assert error.what and error.mend


@pytest.mark.parametrize("end", ["", "\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("line", "steps"),
    [
        ("Mean Reward: {1}", [1, 2, 3]),  # As write_summary of the first release prints it.
        ("Step: {0}. Mean Reward: {1}", [1000, 2000, 3000]),
        ("INFO:unityagents: Ball: Step: {0}. Mean Reward: {1}", [1000, 2000, 3000]),
    ],
)
def test_a_console_line_may_end_at_its_mean(line, steps, end):
    lines = [line.format(1000, -0.234), "Saved Model", line.format(2000, 1e-05), line.format(3000, 12.5)]
    trace = read((end or "\n").join(lines) + end, "log.txt")
    assert (pairs(trace), trace.tracks[0].rows, trace.dropped) == ((steps, [-0.234, 1e-5, 12.5]), "summaries", 0)
    assert says(trace, "give no step") == trace.tracks[0].numbered == ("Step" not in line)


def test_among_longer_lines_one_that_ends_at_its_mean_is_cut_short():
    lines = [_SUMMARY.format(1000, "0.250"), _SUMMARY.format(2000, "0.875").partition("75")[0], "Mean Reward: 9.0"]
    trace = read("\n".join([*lines, _SUMMARY.format(3000, "0.500")]), "log.txt")
    assert (pairs(trace), trace.dropped) == (([1000, 3000], [0.25, 0.5]), 1)


def test_a_console_log_with_no_whole_summary_says_so():
    with pytest.raises(InputError, match="line 1: This summary is cut short"):
        read("[INFO] Ball. Step: 1000. Time Elapsed: 2.1 s. Mean Reward: 0.8", "log.txt")
