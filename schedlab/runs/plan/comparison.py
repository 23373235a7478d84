"""Each learning rate of a log against the schedule that a design has for it."""

from dataclasses import replace

from schedlab.design.model import Design
from schedlab.logs import Trace
from schedlab.logs.rates import LoggedRate, logged_rates
from schedlab.runs.behavior_facts import behavior_facts, logged_name
from schedlab.runs.plan.pairing import rows_of
from schedlab.runs.plan.search import Search
from schedlab.runs.plan.verdict import Comparison

_MOST_RATES = 50


def compare(design: Design, trace: Trace) -> list[Comparison]:
    """One for each logged rate that the design has a schedule for. Among several, each message says whose it is."""
    rates = logged_rates(trace)
    planned = [(rate, name) for rate in rates if (name := _planned_name(design, rate, trace))]
    found = []
    for rate, name in planned[:_MOST_RATES]:
        rate, left_out = _under_the_last_settings(rate, trace)
        comparison = Search(design, name, rate).comparison()
        label = f"{rate.label}: " if len(rates) > 1 else ""
        found.append(replace(comparison, message=f"{label}{comparison.message}{left_out}"))
    if len(planned) > _MOST_RATES:
        more = f" The log's {len(planned) - _MOST_RATES:,} further rates are not compared."
        found[-1] = replace(found[-1], message=found[-1].message + more)
    return found


def _planned_name(design: Design, rate: LoggedRate, trace: Trace) -> str | None:
    if not design.behaviors or rate.behavior is None:
        return design.learning_rate()
    own = (name for name in design.behaviors if rate.behavior in logged_name(name, design.behaviors, trace))
    return design.learning_rate(behavior) if (behavior := next(own, None)) else None


def _under_the_last_settings(rate: LoggedRate, trace: Trace) -> tuple[LoggedRate, str]:
    """A trainer that logs its settings may have been resumed with others. No one config is the plan of both parts."""
    resumes = behavior_facts(trace.of_run(rate.run), rate.behavior).resumes if len(trace.sessions) > 1 else ()
    changed = [resume.step for resume in resumes if resume.changed]
    if not changed or not (kept := rate.logged_steps > changed[-1]).any():
        return rate, ""
    since = rows_of(rate, kept)
    return since, f" The rows up to step {changed[-1]:,} are left out, since the run was resumed with other settings."
