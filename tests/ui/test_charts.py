import numpy as np
import pytest

from schedlab.render.chart import Chart, Line, Panel
from schedlab.ui import charts


@pytest.mark.filterwarnings("error")
def test_a_line_of_gaps_alone_has_no_say_in_the_axis():
    lines = [Line("", np.array(x), np.array(x), "#000000") for x in ([np.nan], [], [0, np.nan, 7])]
    assert charts.chart("gaps", Chart("steps", [Panel("reward", lines)])).end == 7
