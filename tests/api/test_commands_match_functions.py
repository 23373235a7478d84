"""Every command and its function take the same options, and give the same result and diagnostics."""

import inspect
import json
import logging
import re
import shutil
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
import typer

import schedlab
from schedlab.cli.commands import commands
from schedlab.cli.spelling import as_flags, flag_of
from schedlab.core.bundle import EXAMPLES
from schedlab.core.terminal import printable
from schedlab.frameworks.registry import targets
from schedlab.logs.csv_output import write_csv

COMMANDS = typer.main.get_command(commands).commands
FUNCTIONS = {
    "check": schedlab.check_paths,
    "import": schedlab.save,
    "trace": schedlab.read_trace,
    **{name: getattr(schedlab, name) for name in COMMANDS.keys() - {"app", "check", "import", "site", "trace"}},
}
HOW_IT_IS_SHOWN = {"--verbose", "--json", "--format", "--out", "--watch", "--every"}
POSITIONAL = {"design", "schedule", "subject", "path", "paths", "steps", "run"}
"""What a command takes as FILE, LOG or RUN."""
ONLY_IN_PYTHON = {
    "progress": "The command shows a bar.",
    "processes": "The command takes all the cores.",
    "wanted": "Each command knows which series it needs.",
    "grid": "The command takes several files.",
    "arguments": "The command takes them after `--`.",
    "own": "Each has a flag, from the registry.",
}


def flags(command):
    return {max(option.opts, key=len) for option in COMMANDS[command].params if option.param_type_name == "option"}


def keywords(function):
    return set(inspect.signature(function).parameters)


@pytest.mark.parametrize("command", sorted(FUNCTIONS))
def test_every_flag_is_a_keyword(command):
    """The flags of FILE are those of `load`, and the flags of a log are those of `read_trace`."""
    taken = keywords(FUNCTIONS[command]) | keywords(schedlab.load) | keywords(schedlab.read_trace)
    if command == "export":
        taken |= {option.name for target in targets().values() for option in target.options}
    if command == "status":
        taken.add("strict")  # It sets the exit code, by the result's `is_off_plan`.
    assert flags(command) - HOW_IT_IS_SHOWN <= set(map(flag_of, taken))


@pytest.mark.parametrize("command", sorted(FUNCTIONS))
def test_every_keyword_is_a_flag(command):
    options = keywords(FUNCTIONS[command]) - POSITIONAL - ONLY_IN_PYTHON.keys()
    if command == "fit":
        options.remove("values")  # The command fits a log, which has its own.
    assert set(map(flag_of, options)) <= flags(command)


def saved(design, **keywords):
    schedlab.save(design, "function.yaml", **keywords)
    return Path("function.yaml").read_text(encoding="utf-8")


def read(path):
    return Path(path).read_text(encoding="utf-8")


def as_json(changes):
    return json.loads(json.dumps([asdict(change) for change in changes]))


def trace_csv(trace):
    with open("function.csv", "w", encoding="utf-8", newline="") as file:
        write_csv(trace, file)
    return read("function.csv")


def plotted(designs, **keywords):
    schedlab.plot(designs, out="function.svg", **keywords)
    return read("function.svg")


def page_without_ids(path):
    """Plotly gives each figure a random id."""
    return re.sub(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "", read(path))


def reported(design, trace):
    schedlab.report(design, "function.html", trace)
    return page_without_ids("function.html")


def rows(forecast):
    return pytest.approx(np.column_stack([forecast.steps, forecast.loss, forecast.low, forecast.high]), rel=1e-5)


SCRIPT, STUCK, CONFIG, LOSS = (
    "scripts/train.py",
    "stuck_run",
    "stuck_run/configuration.yaml",
    "loss_run/cosine_24000.csv",
)
CASES = {
    f"curve {SCRIPT} --at 0,1k --length 2k --set args.lr=0.5": (
        lambda out: out,
        lambda: "".join(schedlab.curve(schedlab.load(SCRIPT, length="2k", values={"args.lr": 0.5}), at="0,1k").csv()),
    ),
    "explain ppo_annealing.yaml --param clip_range --at 100": (
        lambda out: out.removesuffix("\n"),
        lambda: schedlab.explain(schedlab.load("ppo_annealing.yaml"), 100, param="clip_range"),
    ),
    f"plot {SCRIPT} --log -o command.svg": (
        lambda _: read("command.svg"),
        lambda: plotted({SCRIPT: schedlab.load(SCRIPT)}, log=True),
    ),
    f"check {SCRIPT} --json --length 900": (
        lambda out: [(row["code"], row["line"], row["message"]) for row in json.loads(out)],
        lambda: [(each.code, each.line, each.message) for each in schedlab.check_paths(SCRIPT, length=900).findings],
    ),
    f"status {STUCK} --json": (
        lambda out: {name: each["lesson"] for name, each in json.loads(out)["parameters"].items()},
        lambda: {name: each.lesson for name, each in schedlab.status(STUCK).runs[0].parameters.items()},
    ),
    f"trace {STUCK}": (lambda out: out, lambda: trace_csv(schedlab.read_trace(STUCK))),
    "fit logged_rate.csv --tolerance 3%": (
        lambda out: out,
        lambda: saved(schedlab.fit("logged_rate.csv", tolerance="3%").design),
    ),
    f"loss warmup_cosine.yaml --trace {LOSS} --at 5k,10k": (
        lambda out: np.loadtxt(out.splitlines()[1:], delimiter=","),
        lambda: rows(schedlab.loss(schedlab.load("warmup_cosine.yaml"), LOSS, at="5k,10k")),
    ),
    f"suggest --trace {LOSS} --length 12k": (lambda out: out, lambda: saved(schedlab.suggest(LOSS, "12k").design)),
    f"simulate {CONFIG} --trace {STUCK} --from-now --draws 20 --json": (
        lambda out: json.loads(out)["changes"],
        lambda: as_json(schedlab.simulate(schedlab.load(CONFIG), STUCK, from_now=True, draws=20).changes),
    ),
    f"simulate no_lessons.yaml --trace {STUCK} --from-now --json": (
        lambda out: json.loads(out)["leaps"],
        lambda: as_json(schedlab.simulate(schedlab.load("no_lessons.yaml"), STUCK, from_now=True).leaps),
    ),
    f"tune longer.yaml --trace {STUCK} --from-now --avoid-leaps --json": (
        lambda out: tuple(json.loads(out)["thresholds"]),
        lambda: schedlab.tune(schedlab.load("longer.yaml"), STUCK, from_now=True, avoid_leaps=True).thresholds,
    ),
    "rescale warmup_cosine.yaml --batch-size 64 --old-batch-size 32 --peak sqrt": (
        lambda out: out,
        lambda: saved(
            schedlab.rescale(schedlab.load("warmup_cosine.yaml"), batch_size=64, old_batch_size=32, peak="sqrt")
        ),
    ),
    f"import {SCRIPT} --with-source": (lambda out: out, lambda: saved(schedlab.load(SCRIPT), with_source=True)),
    "export ppo_annealing.yaml --to rllib --tolerance 0.1% --env Pendulum-v1": (
        lambda out: out,
        lambda: schedlab.export(schedlab.load("ppo_annealing.yaml"), "rllib", tolerance="0.1%", env="Pendulum-v1").text,
    ),
    f"export longer.yaml --trace {STUCK} --from-now": (
        lambda out: out,
        lambda: schedlab.export(schedlab.load("longer.yaml"), trace=STUCK, from_now=True).text,
    ),
    f"report {SCRIPT} -o command.html": (
        lambda _: page_without_ids("command.html"),
        lambda: reported(schedlab.load(SCRIPT), None),
    ),
}


def test_every_command_has_a_case():
    assert {line.split()[0] for line in CASES} == FUNCTIONS.keys()


@pytest.fixture
def examples(tmp_path, run):
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    longer = re.sub(r"max_steps: \d+", "max_steps: 90000", read(CONFIG))
    Path("longer.yaml").write_text(longer)
    Path("no_lessons.yaml").write_text(longer.partition("environment_parameters:")[0])


@pytest.mark.parametrize("line", CASES)
def test_the_same_result_and_diagnostics(run, examples, caplog, line):
    printed, called = CASES[line]
    code, out, err = run(line)
    with caplog.at_level(logging.WARNING, "schedlab"):
        returned = called()
    assert code == 0
    assert printed(out.decode()) == returned
    assert returned not in ([], {}, "", ())
    told = re.findall(r"^(?:note|warning|error|left out|still wrong): (?!Add -o)(.*)", err, re.MULTILINE)
    logged = [record.diagnostic for record in caplog.records if record.name == "schedlab"]
    assert sorted(told) == sorted(printable(each.text(as_flags)) for each in logged)


def test_a_schedule_serves_wherever_a_design_does(tmp_path):
    schedule = schedlab.Schedule(base=0.1, length=300, stack={"CosineAnnealingLR": {"T_max": 100}})
    assert [finding.code for finding in schedlab.check(schedule)] == ["cosine-rebound"]
    assert "T_max=100" in schedlab.export(schedule, "torch").text
    assert schedlab.curve(schedule, at=[0, 50]).values == pytest.approx([0.1, 0.05])
    assert schedlab.rescale(schedule, devices=2).schedules["learning_rate"].length == 150
    assert schedlab.assumptions(schedule) == ()
    schedlab.report(schedule, tmp_path / "report.html")
    schedlab.save(schedule, tmp_path / "design.yaml")
    assert schedlab.load(tmp_path / "design.yaml").schedules == {"learning_rate": schedule}


def test_a_path_in_the_place_of_a_design_is_refused():
    with pytest.raises(schedlab.InputError, match=r"schedlab\.load"):
        schedlab.check("train.py")
