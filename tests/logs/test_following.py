"""A log that grows reads as it would if it were opened anew."""

import json
import random
from contextlib import suppress

import pytest

from schedlab.core import limits
from schedlab.core.errors import InputError
from schedlab.logs import LogOptions, read_trace
from schedlab.logs.following import Follower
from tests.logs.reading import pairs
from tests.results_folders import climbing, summaries, write_run

MONITOR = b'#{"t_start": 1.7e9}\nr,l,t\n' + b"".join(b"%d.5,20,%d\n" % (row, row) for row in range(200))
PROGRESS = b"timesteps_total,episode_reward_mean,time_total_s\n" + b"".join(
    b"%d,%d.5,%d\n" % (row * 4000, row, row) for row in range(1, 200)
)


def reading(follower):
    follower.look()
    return follower.read(LogOptions())


@pytest.mark.parametrize(
    ("name", "data"),
    [("events.out.tfevents.1.host", summaries(climbing(60_000))), ("monitor.csv", MONITOR), ("progress.csv", PROGRESS)],
    ids=["events", "monitor", "progress"],
)
def test_growth_that_stops_in_the_middle_of_a_row(tmp_path, name, data):
    follower = Follower(tmp_path)
    for size in [*sorted(random.Random(0).sample(range(300, len(data)), 12)), len(data)]:
        (tmp_path / name).write_bytes(data[:size])
        assert pairs(reading(follower)) == pairs(read_trace(tmp_path))


def test_old_bytes_are_not_read_again(tmp_path):
    path = write_run(tmp_path, climbing(60_000))
    follower = Follower(tmp_path)
    before = reading(follower)
    assert reading(follower) is before
    grown = bytearray(summaries(climbing(70_000)))
    grown[6000:9000] = bytes(3000)
    path.write_bytes(grown)
    assert pairs(reading(follower))[0] == list(range(1000, 70_001, 1000))


def test_a_run_that_is_started_again_is_read_from_its_beginning(tmp_path):
    path = write_run(tmp_path, climbing())
    follower = Follower(tmp_path)
    reading(follower)
    path.write_bytes(summaries([(step, 7, 0) for step in range(500, 30_001, 500)]))
    assert set(pairs(reading(follower))[1]) == {7}


def test_a_folder_may_fill_later(tmp_path):
    follower = Follower(tmp_path / "run")
    with pytest.raises(InputError):
        reading(follower)
    write_run(tmp_path / "run", climbing(3000))
    assert pairs(reading(follower))[0] == [1000, 2000, 3000]


SUMMARY = "[INFO] Bär. Step: {0}. Time Elapsed: 1.0 s. Mean Reward:\n{1}.500. Std of Reward: 0.100. Training.\r\n"
TEXTS = {
    "ML-Agents": ("", SUMMARY),
    "named numbers": ("", "é step {0} | reward {1}.5 | lr 0.1\r\n"),
    "Stable-Baselines3": (
        "",
        "-" * 20 + "\n| rollout/ |  |\n|    ep_rew_mean | {1}.5 |\n| time/ |  |\n|    total_timesteps | {0} |\n",
    ),
    "table": ("step,note,reward\n", '{0},"two\nlines",{1}.5\n'),
    "JSON": ("", '{{"step": {0}, "reward": {1}.5}}\n'),
    "MLflow": ("", "1700000000000 {1}.5 {0}\n"),
}


def text_log(kind, rows=30_000, encoding="utf-8", reward=None):
    header, row = TEXTS[kind]
    return (header + "".join(row.format(10 * n, reward or n % 7) for n in range(1, rows + 1))).encode(encoding)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("kind", TEXTS)
def test_a_text_log_that_grows_by_any_bytes_ends_up_whole(tmp_path, kind, encoding):
    data = text_log(kind, encoding=encoding)
    follower = Follower(path := tmp_path / "reward")
    for size in [*sorted(random.Random(0).sample(range(70_000, len(data)), 5)), len(data)]:
        path.write_bytes(data[:size])
        with suppress(InputError):  # A quote may be open.
            reading(follower)
    assert pairs(reading(follower)) == ([10 * n for n in range(1, 30_001)], [n % 7 + 0.5 for n in range(1, 30_001)])


@pytest.mark.parametrize("kind", TEXTS)
def test_old_text_is_not_parsed_again_unless_the_file_is_replaced(tmp_path, kind):
    (path := tmp_path / "reward").write_bytes(text_log(kind, reward=1))
    follower = Follower(path)
    reading(follower)
    grown = text_log(kind, 30_010, reward=1)
    path.write_bytes(grown[:100_000] + grown[100_000:101_000].replace(b"1.5", b"2.5") + grown[101_000:])
    assert pairs(reading(follower))[1] == [1.5] * 30_010
    for rows, reward in ((30_020, 3), (20_000, 4), (20_000, 5)):
        path.write_bytes(text_log(kind, rows, reward=reward))
        assert pairs(reading(follower))[1] == [reward + 0.5] * rows


def test_an_indented_history_counts_its_records_and_not_its_lines(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "LOG_RECORDS", 30_010)
    history = [{"loss": n / 8, "step": n} for n in range(30_000)]
    (path := tmp_path / "trainer_state.json").write_text(json.dumps({"log_history": history, "max_steps": 9}, indent=2))
    trace = read_trace(path)
    assert trace.series("loss").values.tolist() == [n / 8 for n in range(30_000)]
    assert trace.sessions[0].settings == {"max_steps": "9"}
