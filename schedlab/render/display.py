"""One figure for a schedule, a design or a forecast: what Jupyter shows."""

import json
from typing import Any

import plotly.graph_objects as go
from plotly.subplots import make_subplots

from schedlab.design.model import Design
from schedlab.forecast.lessons.draws import Forecast
from schedlab.render.curriculum import forecast_figure
from schedlab.render.curves import needs_log_axis, schedule_figure
from schedlab.schedules import Schedule

_MOST_ROWS = 6


def figure_of(subject: Design | Schedule | Forecast) -> go.Figure:
    """A design with lessons shows them on its synthetic learner; any other shows a row for each schedule."""
    if isinstance(subject, Forecast):
        return go.Figure(forecast_figure(Design(curriculum=subject.plan.curriculum), subject))
    if isinstance(subject, Design) and subject.curriculum and subject.curriculum.criteria:
        from schedlab.forecast.lessons.simulation import simulate

        return go.Figure(forecast_figure(subject, simulate(subject)))
    schedules = subject.schedules if isinstance(subject, Design) else {"value": subject}
    specs = [schedule_figure(name, s, log=needs_log_axis(s)) for name, s in list(schedules.items())[:_MOST_ROWS]]
    if len(specs) <= 1:
        return go.Figure(*specs)
    figure = make_subplots(rows=len(specs)).update_layout(height=240 * len(specs), showlegend=False, margin={"t": 20})
    for row, spec in enumerate(specs, 1):
        figure.add_traces([trace for trace in spec["data"] if "yaxis" not in trace], rows=row, cols=1)
        figure.update_xaxes(spec["layout"]["xaxis"], row=row).update_yaxes(spec["layout"]["yaxis"], row=row)
    return figure


def mimebundle(subject: Design | Schedule | Forecast) -> dict[str, Any]:
    """Plotly's own type, and whatever more its renderer for this kind of notebook adds."""
    figure = figure_of(subject)
    return {"application/vnd.plotly.v1+json": json.loads(figure.to_json())} | figure._repr_mimebundle_()
