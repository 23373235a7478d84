"""One Plotly figure for a schedule, a design or a forecast: what Jupyter shows."""

import json
from typing import Any

from plotly.graph_objects import Figure

from schedlab.design.model import Design
from schedlab.forecast.lessons.draws import Forecast
from schedlab.render.curriculum import forecast_chart
from schedlab.render.curves import needs_log_axis, schedule_chart
from schedlab.render.figures import figure, rows
from schedlab.schedules import Schedule

_MOST_ROWS = 6


def figure_of(subject: Design | Schedule | Forecast) -> Figure:
    """A design with lessons shows them on its synthetic learner; any other shows a row for each schedule."""
    if isinstance(subject, Forecast):
        return figure(forecast_chart(Design(curriculum=subject.plan.curriculum), subject))
    if isinstance(subject, Design) and subject.curriculum and subject.curriculum.criteria:
        from schedlab.forecast.lessons.simulation import simulate

        return figure(forecast_chart(subject, simulate(subject)))
    schedules = subject.schedules if isinstance(subject, Design) else {"value": subject}
    charts = [
        schedule_chart(name, each, log=needs_log_axis(each)) for name, each in list(schedules.items())[:_MOST_ROWS]
    ]
    if len(charts) > 1:
        return rows(charts)
    return figure(charts[0]) if charts else Figure()


def mimebundle(drawn: Figure) -> dict[str, Any]:
    """Plotly's own type, and whatever more its renderer for this kind of notebook adds."""
    return {"application/vnd.plotly.v1+json": json.loads(drawn.to_json())} | drawn._repr_mimebundle_()
