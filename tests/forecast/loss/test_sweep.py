"""Five real runs of one small model, at peaks from 0.001 to 0.1. The run at 0.01 ended lowest."""

from pathlib import Path

import pytest

import schedlab

SWEEP = sorted((Path(__file__).parents[2] / "cases" / "sweep").glob("*.csv"))


def test_suggest_keeps_the_peak_of_the_best_run():
    final_losses = {path.stem: float(path.read_text().split(",")[-1]) for path in SWEEP}
    assert min(final_losses, key=final_losses.get) == "lr0.01"
    suggestion = schedlab.suggest(SWEEP, 5000)
    assert suggestion.design.schedules["learning_rate"].values().max() == pytest.approx(0.01, rel=0.01)
    assert "lr0.01" in schedlab.explain(suggestion)
    assert "several-peaks" in [caution.code for caution in suggestion.forecast.model.cautions]
