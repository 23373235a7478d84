"""Designs and shortcuts that the tests of the frameworks share."""

from itertools import pairwise
from pathlib import Path

import numpy as np

from schedlab.checks.harness import check_origin
from schedlab.design.model import Design
from schedlab.frameworks import ExportOptions, export_design, read_design
from schedlab.frameworks.registry import targets
from schedlab.frameworks.source import Source

CONFIGS = Path(__file__).parents[2] / "examples" / "configs"
CASES = Path(__file__).parents[1] / "cases"
RUNS = CASES / "runs"

WARM_COSINE = {
    "sequence": {"stages": [{"linear": {"start": 0, "end": 1, "length": "10%"}}, {"cosine": {"length": "90%"}}]}
}
CHAIN = {
    "ChainedScheduler": {
        "schedulers": [{"ConstantLR": {"factor": 0.1, "total_iters": 10}}, {"ExponentialLR": {"gamma": 0.3}}]
    }
}
CHAIN_VALUES = [0.03 * 0.3**n * (0.1 if n < 10 else 1) for n in range(21)]


def schedule(stack=WARM_COSINE, base=3e-4, length=100_000, clock="env_steps", **more):
    return {"base": base, "length": length, "clock": clock, "stack": stack, **more}


def design(learning_rate=None, *, run=None, curriculum=None, **others):
    schedules = {"learning_rate": learning_rate or schedule(), **others}
    return Design.model_validate({"schedules": schedules, "run": run or {}, "curriculum": curriculum})


def chain(**more):
    return design(schedule(CHAIN, 0.03, 20, "updates"), **more)


def read(text, name="config.yaml"):
    return read_design(text.encode(), name)


def export(what, to, into=None, **options):
    shared = {name: options.pop(name) for name in list(options) if name in ExportOptions.__dataclass_fields__}
    return export_design(what, to, ExportOptions(into=into and Source("config.yaml", into), own=options, **shared))


def export_back(imported):
    """Into the file that the design came from."""
    to = next(name for name, target in targets().items() if imported.origin.format in target.formats)
    return export_design(imported, to, ExportOptions(into=Source.from_origin(imported.origin)))


def changed(what, name, **fields):
    return what.with_schedule(name, what.schedules[name].replace(**fields))


def changed_lines(result):
    return [line for line in result.diff.splitlines()[2:] if line[0] in "+-"]


def findings(text, name="config.yaml"):
    return [(finding.code, finding.severity) for finding in check_origin(read(text, name))]


def interpolate(knots, steps):
    """RLlib's rule, written out: the piece whose half-open range holds the step, or else the last value."""
    steps = np.asarray(steps, dtype=float)
    if not isinstance(knots, list):
        return np.full(steps.shape, knots)
    values = np.full(steps.shape, float(knots[-1][1]))
    for (left, a), (right, b) in pairwise(knots):
        inside = slice(*np.searchsorted(steps, [left, right]))
        values[inside] = a + (steps[inside] - left) / max(right - left, 1) * (b - a)
    return values
