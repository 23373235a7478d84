import numpy as np
import pytest

from schedlab.render.fidelity import fidelity_chart
from tests.frameworks.designs import CHAIN_VALUES, chain, design, export, schedule


def traces(result):
    return {line.name: line for line in fidelity_chart(result.fidelity[0]).lines}


def test_an_exact_export_is_drawn_on_the_target_s_clock_without_an_error():
    drawn = traces(export(chain(), "rllib"))
    assert list(drawn["designed"].x) == list(range(0, 80_001, 4000)) and "error" not in drawn
    assert drawn["what the trainer follows"].y == pytest.approx(CHAIN_VALUES, rel=1e-9, abs=0)


def test_rllib_s_staircase_is_drawn_and_its_lag_is_stated():
    result = export(design(schedule("linear", 1, 40_000)), "rllib")
    assert traces(result)["held between updates"].y == pytest.approx(np.linspace(1, 0, 11))
    assert "4,000 steps, in which the line moves on by up to 0.1." in str(result.fidelity[0])


def test_the_largest_error_of_a_long_run_is_marked_with_few_points():
    drawn = traces(export(design(schedule(length=30_000_000)), "mlagents"))
    assert (drawn["largest error"].x[0], drawn["largest error"].y[0]) == (0, pytest.approx(np.max(drawn["error"].y)))
    assert len(drawn["designed"].x) < 3000
