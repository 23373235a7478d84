"""Public logs, against the readers of their own formats."""

import numpy as np
import pandas as pd
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from schedlab.core.errors import InputError
from schedlab.logs import is_log, read_trace
from tests.corpus.files import CORPUS, LOGS, UNITY


@pytest.mark.parametrize("path", sorted(UNITY.glob("*/*/events.*")), ids=lambda path: path.name)
def test_event_files_read_as_tensorboard_reads_them(path):
    theirs = EventAccumulator(str(path), {"scalars": 0, "histograms": 0}).Reload()
    [track] = read_trace(path).tracks
    assert list(zip(track.steps, track.rewards, strict=True)) == [
        (event.step, event.value) for event in theirs.Scalars("Environment/Cumulative Reward")
    ]
    assert track.counts.tolist() == [
        e.histogram_value.num for e in theirs.Histograms("Environment/Cumulative Reward_hist")
    ]


@pytest.mark.parametrize("name", ["", "progress.csv", "result.json", "events.out.tfevents.1534804044.host"])
def test_rllibs_old_stack(name):
    rows = pd.read_csv(LOGS / "rllib_impala" / "progress.csv").dropna(subset="episode_reward_mean")
    trace = read_trace(LOGS / "rllib_impala" / name)
    np.testing.assert_allclose(trace.tracks[0].steps, rows.timesteps_total, rtol=1e-7)
    np.testing.assert_allclose(trace.tracks[0].rewards, rows.episode_reward_mean, rtol=1e-6)
    assert trace.dropped == 1 and trace.series("learning_rate").values[0] == pytest.approx(5e-4)


@pytest.mark.parametrize("name", ["sb3_cartpole_monitor.csv", "sb3_short_monitor.csv"])
def test_monitors(name):
    rows, [track] = pd.read_csv(LOGS / name, skiprows=1), read_trace(LOGS / name).tracks
    assert (track.rows, track.steps.tolist(), track.rewards.tolist()) == (
        "episodes",
        list(rows.l.cumsum()),
        list(rows.r),
    )


def test_the_download_and_the_empty_monitor():
    rows, [track] = pd.read_csv(LOGS / "tensorboard_download.csv"), read_trace(LOGS / "tensorboard_download.csv").tracks
    assert (track.rows, track.steps.tolist()) == ("summaries", list(rows.Step))
    np.testing.assert_allclose(track.rewards, rows.Value)
    with pytest.raises(InputError, match="no rewards"):
        read_trace(LOGS / "sb3_empty_monitor.csv")


def test_configs_are_not_taken_for_logs():
    configs = [path for path in CORPUS.glob("**/*") if path.suffix == ".yaml" or "legacy" in str(path.parent)]
    assert len(configs) > 10
    assert [path.name for path in configs if is_log("pasted text", path.read_bytes())] == []
