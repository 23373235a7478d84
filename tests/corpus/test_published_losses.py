"""The loss forecast on the curves of Luo et al. (2025)."""

import numpy as np
import pytest

from harness.loss_published import PAPER, PAPERS_RUNS, score
from tests.corpus.files import SHARED


@pytest.mark.parametrize("size", PAPER)
def test_three_runs_forecast_the_others_about_as_well_as_the_paper(size):
    found = score(SHARED / "loss" / size, PAPERS_RUNS)
    assert found.error <= 1.1 * PAPER[size] and 0.8 <= found.covered <= 0.97


def test_the_cosine_run_alone_forecasts_the_others():
    error, covered, _ = np.mean([score(SHARED / "loss" / size, ("cosine_24000",)) for size in PAPER], axis=0)
    assert error <= 0.012 and covered >= 0.8
