"""Logs that are cut short, out of order or untidy: read right, or refused for the real cause."""

import os

import pytest

from schedlab.core.errors import InputError
from schedlab.logs import is_log, read_trace, read_uploads
from tests.logs.reading import CASES, REWARD, events, pairs, points, read, says, zipped

SUMMARY = "[INFO] A. Step: {}. Time Elapsed: 1.0 s. Mean Reward: {}. Std of Reward: 0.100. Training.\n"


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("cut_monitor.csv", ([500, 1000], [500, 500])),
        ("cut_console.log", ([1000], [0.84])),
        ("cut_step.csv", ([1010, 2030, 3070], [1, 2, 3])),
    ],
)
def test_a_half_written_last_row_is_left_out(name, rows):
    trace = read_trace(CASES / name)
    assert pairs(trace) == rows and says(trace, "Dropped 1 row cut short")


@pytest.mark.parametrize("last", ["130", "130,", "130,-", "130,0.", "130,1e-", '130,"0.7', "130,0.7"])
def test_a_row_cut_anywhere_is_left_out(last):
    trace = read("step,reward\n" + "".join(f"{10 * n},0.125\n" for n in range(1, 13)) + last)
    assert (pairs(trace)[0][-1], trace.dropped) == (120, 1)


def test_a_console_line_cut_anywhere_gives_its_true_reward_or_none():
    whole = SUMMARY.format(1000, "0.250") + SUMMARY.format(2000, "12.875")
    for end in range(len(SUMMARY) + 10, len(whole)):
        assert pairs(read(whole[:end], "log"))[1] in ([0.25], [0.25, 12.875])


@pytest.mark.parametrize("name", ["ga3c_header.txt", "rllib_resumed.csv", "group.log", "wandb_history.csv"])
def test_a_whole_last_row_needs_no_newline(name):
    data = (CASES / name).read_bytes()
    trace = read(data.rstrip())
    assert (pairs(trace), trace.dropped) == (pairs(read(data)), 0)


@pytest.mark.parametrize("name", ["title_one_column.csv", "title_with_date.csv"])
def test_a_title_is_neither_the_header_nor_a_row(name):
    trace = read_trace(CASES / name)
    assert (pairs(trace)[1], trace.dropped) == ([0.25, 0.5, 0.75], 0)


def test_steps_that_go_up_and_down_in_time_are_lengths():
    trace = read_trace(CASES / "ga3c_header.txt")
    assert pairs(trace) == ([300, 400, 650, 770], [1, 2, 3, 4]) and says(trace, "each episode's length")
    assert pairs(read("step,reward\n300,1\n100,2\n250,3\n120,4\n")) == ([100, 120, 250, 300], [2, 4, 3, 1])


def test_a_last_row_of_averages_is_no_episode():
    trace = read("Run,Steps,Total Reward\nRun 1,9,1\nRun 2,53,14\nRun 3,13,3\nAverage,25,6\n")
    assert pairs(trace) == ([9, 62, 75], [1, 14, 3]) and says(trace, "Dropped 1 row of totals")


def test_single_steps_add_up_to_episodes():
    trace = read("episode,step,reward\n0,0,1\n0,1,1\n0,2,0.5\n1,0,1\n1,1,-3\n")
    assert pairs(trace) == ([3, 5], [2.5, -2]) and says(trace, "added up")


STRAY = [(1000, 1), (2000, 2), (3000, 3), (0, 9)]


@pytest.mark.parametrize(
    "files",
    [
        [events(*((step, REWARD, reward) for step, reward in STRAY))],
        [events(*((step, REWARD, reward) for step, reward in STRAY[:3])), events((0, REWARD, 9), time=900)],
        ["".join(SUMMARY.format(step, f"{reward}.000") for step, reward in STRAY).encode()],
        [("Wall time,Step,Value\n" + "".join(f"{reward}.5,{step},{reward}\n" for step, reward in STRAY)).encode()],
    ],
    ids=["events", "another event file", "console", "download"],
)
def test_a_stray_record_at_step_0_replaces_nothing(files):
    trace = read_uploads([(f"A/log{index}", data) for index, data in enumerate(files)])
    assert [pairs(trace, index) for index in range(len(trace.tracks))] == [([1000, 2000, 3000], [1, 2, 3])]
    assert says(trace, "Dropped 1 row whose step lies far before")


def test_a_stray_record_replaces_no_rate_either():
    trace = read("step,lr\n10,0.3\n20,0.2\n30,0.1\n0,0.9\n")
    assert points(trace, "learning_rate") == ([10, 20, 30], [0.3, 0.2, 0.1]) and trace.dropped == 1


def test_steps_that_start_again_are_another_run():
    trace = read("step,reward\n" + "".join(f"{step},{run}\n" for run in (1, 2) for step in (7, 20, 31, 45)))
    assert [pairs(trace, run)[1] for run in (0, 1)] == [[1] * 4, [2] * 4] and says(trace, "read as 2 runs")


def test_hidden_files_count_no_more_in_a_zip_or_an_upload_than_in_a_folder(tmp_path):
    files = [("run/rewards.csv", b"step,reward\n5,1\n"), ("run/.old/rewards.csv", b"step,reward\n5,2\n")]
    for name, data in files:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(data)
    for trace in (read_trace(tmp_path), read_uploads(files), read(zipped(files), "run.zip")):
        assert [track.rewards.tolist() for track in trace.tracks] == [[1]]
    assert [track.steps.tolist() for track in read_trace(CASES / "checkpoint.zip").tracks] == [[10, 25, 31]]


def test_other_numbers_in_a_folder_are_not_pooled():
    trace = read_uploads([("rewards.csv", b"step,reward\n5,1\n"), ("pid", b"4711\n"), ("sizes.json", b"[1, 2]")])
    assert len(trace.tracks) == 1


def test_a_broken_file_among_others_is_named():
    trace = read_uploads([("a.csv", b"step,reward\n5,1\n"), ("b.csv", b"step,reward\n5,1\n6,1\n7,0,5\n")])
    assert len(trace.tracks) == 1 and says(trace, "b.csv, line 4: Left out")


def test_rewards_that_are_all_nan_are_the_cause():
    with pytest.raises(InputError, match="every value of 'reward' is empty, NaN"):
        read_trace(CASES / "all_nan.csv")
    with pytest.raises(InputError, match="every value of 'reward' is empty, NaN"):
        read("step,reward,lr\n1,nan,0.1\n").require("reward")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("noise", ["The scene is loading\n", "memory 12 34\n"])
def test_a_console_log_may_begin_with_anything(encoding, noise):
    data = (noise * 6000 + SUMMARY.format(1000, "0.250")).encode(encoding)
    assert pairs(read(data, "output.txt")) == ([1000], [0.25]) and is_log("output.txt", data)


def test_a_subfolder_that_cannot_be_read_is_named(tmp_path, monkeypatch):
    (closed := tmp_path / "closed").mkdir()
    scandir = os.scandir

    def refusing(path):  # Permissions do not stop root.
        if os.fspath(path) == str(closed):
            raise PermissionError(13, "Permission denied", str(closed))
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    with pytest.raises(InputError, match="closed: It cannot be read: Permission denied"):
        read_trace(tmp_path)
    (tmp_path / "log.csv").write_text("step,reward\n5,1\n")
    assert says(read_trace(tmp_path), "closed: Left out: It cannot be read: Permission denied")


def test_a_guessed_encoding_is_told():
    trace = read("step,reward,behavior\n5,1,Läufer\n".encode("cp1252"))
    assert trace.behaviors == ("Läufer",) and says(trace, "cp1252")


def test_a_long_table_keeps_its_lines_across_blocks():
    trace = read("step,reward\n" + "".join(f"{n},{'nan' if n == 299_999 else 0.5}\n" for n in range(300_001)))
    assert len(trace.tracks[0].steps) == 300_000 and says(trace, "line 300001")


def test_steps_that_number_the_rows_beside_other_steps_are_doubted():
    assert says(read("Step,Total Frames,Reward\n0,500,1\n1,900,2\n2,1400,3\n"), "'Total Frames' could be the steps")
