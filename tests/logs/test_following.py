"""A log that grows reads as it would if it were opened anew."""

import random

import pytest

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
