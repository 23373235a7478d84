from harness.curricula import design_of, lessons
from schedlab.forecast.lessons.simulation import simulate
from schedlab.forecast.lessons.status import status_of
from schedlab.logs import read_uploads
from schedlab.render.curriculum import forecast_chart
from schedlab.render.figures import figure
from schedlab.render.lesson_table import change_rows
from schedlab.render.logs import trace_chart
from schedlab.render.runs import runs_chart

DESIGN = design_of(lessons(0.3, 0.7, min_lesson_length=5), max_steps=20_000)


def log(name, change, end):
    """An episode every 50 steps, whose reward is its step over 10,000."""
    rows = [f"{step},{step / 10_000},{int(step >= change)}" for step in range(50, end + 1, 50)]
    return name, "\n".join(["step,reward,lesson", *rows]).encode()


def lines(chart):
    return {line.name: (list(line.x), list(line.y)) for line in chart.lines}


def test_a_logged_change_has_no_band_and_the_forecast_begins_where_the_log_ends():
    forecast = simulate(DESIGN, read_uploads([log("log.csv", 3200, 5000)]), draws=20, from_now=True)
    chart = forecast_chart(DESIGN, forecast)
    drawn = lines(chart)
    assert drawn["as logged"] == ([0, 3200, 5000], [0, 1, 1]) and drawn["logged change"] == ([3200], [1])
    assert (drawn["p"][0][0], drawn["p"][1][0], drawn["learning rate"][0][0]) == (5000, 1, 5000)
    bands = [shade.start for shade in chart.panels[1].shades]
    assert len(bands) == 1 and bands[0] > 5000
    logged, coming = change_rows(forecast)
    assert (logged["At step"], logged["90% band"], logged["Chance"]) == ("3,200", "", "as logged")
    assert " to " in coming["90% band"]


def test_the_designed_rate_goes_on_from_the_end_of_the_log():
    trace = read_uploads([log("log.csv", 3200, 5000)])
    steps, rates = lines(trace_chart(DESIGN, trace, from_now=True))["learning rate"]
    assert (steps[0], steps[-1], round(rates[0] / 3e-4, 6)) == (5000, 20_000, 0.75)


def test_each_run_has_its_rewards_and_lessons_and_its_name_stays_text():
    trace = read_uploads([log("<b>/log.csv", 1000, 3000), log("slow/log.csv", 4000, 6000)])
    chart = runs_chart(trace, status_of(trace))
    drawn = lines(chart)
    [fast, slow] = (points for name, points in drawn.items() if name.startswith("lesson in"))
    assert fast == ([0, 1000, 3000], [0, 1, 1]) and slow == ([0, 4000, 6000], [0, 1, 1])
    assert len(drawn) == 4 and not any("<" in trace.name for trace in figure(chart).data)
