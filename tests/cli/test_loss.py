import csv
import shutil
from pathlib import Path

import numpy as np
import pytest

import schedlab
from tests.loss_runs import EXAMPLE, example_model, schedule

COSINE = schedule({"cosine": {"end": 0.1, "length": 21_840}}, length=24_000, peak=3e-4, warmup=2160)
CONSTANT = schedule({"constant": {}}, length=24_000, peak=3e-4, warmup=2160)
LAST_LOSS = float(EXAMPLE.read_text().rpartition(",")[2])


@pytest.fixture(autouse=True)
def _files(run):
    shutil.copy(EXAMPLE, "run.csv")
    for name, planned in (("cosine", COSINE), ("constant", CONSTANT), ("high", COSINE.replace(base=1e-3))):
        schedlab.save(schedlab.Design(schedules={"learning_rate": planned}), f"{name}.yaml")


def test_loss_prints_the_band_and_says_what_it_assumed(run):
    code, out, err = run("loss cosine.yaml --trace run.csv --at 10k,23920")
    header, early, last = csv.reader(out.decode().splitlines())
    assert (code, header, early[0], last[0]) == (0, ["step", "loss", "low", "high"], "10000", "23920")
    assert float(last[2]) < LAST_LOSS < float(last[3]) and float(last[1]) == pytest.approx(LAST_LOSS, abs=0.003)
    assert "2,160 steps is assumed" in err and "without the last 25%" in err and "warning" not in err


def test_several_files_are_ranked(run):
    code, out, err = run("loss constant.yaml cosine.yaml high.yaml --trace run.csv")
    rows = list(csv.DictReader(out.decode().splitlines()))
    assert code == 0 and [(row["step"], row["rank"]) for row in rows] == [("24000", rank) for rank in "123"]
    assert rows[-1]["file"] == "constant.yaml" and float(rows[-1]["chance"]) < 0.1
    assert "warning: high.yaml: The peak rate, 0.001, is above the highest logged" in err


def test_a_suggestion_can_be_opened_checked_and_exported(run):
    code, out, err = run("suggest --trace run.csv --length 30k -o best.yaml")
    design = schedlab.load("best.yaml")
    assert (code, out, schedlab.check(design)) == (0, b"", []) and "20% more steps, 36,000 in all" in err
    assert design.schedules["learning_rate"].values().max() == 3e-4
    assert run("export best.yaml --to torch")[0] == 0


def test_the_decay_can_start_now(run):
    Path("half.csv").write_text("".join(EXAMPLE.read_text().splitlines(keepends=True)[:81]))
    code, out, _ = run("suggest --trace half.csv --length 14000 --from-now --decay-now")
    rates = schedlab.loads(out.decode()).schedules["learning_rate"].values()
    assert code == 0 and rates[:12_273] == pytest.approx(COSINE.values()[:12_273], abs=1e-7)
    assert np.all(np.diff(rates[12_272:]) < 0) and len(rates) == 14_001


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("suggest --trace run.csv --length 30k -o run.csv", "run.csv"),
        ("suggest --trace run.csv --length 30k --decay-now", "Add --from-now"),
        ("loss cosine.yaml --trace run.csv --at soon", "--at"),
        ("loss cosine.yaml --trace run.csv --loss los", "Did you mean 'loss'?"),
    ],
)
def test_bad_input_is_told(run, line, words):
    code, out, err = run(line)
    assert (code, out) == (2, b"") and words in err.splitlines()[-1]
    assert Path("run.csv").read_bytes() == EXAMPLE.read_bytes()


def test_python_does_the_same(caplog):
    forecast = schedlab.loss(schedlab.load("cosine.yaml"), "run.csv", at=[23_920])
    assert forecast.loss == pytest.approx([LAST_LOSS], abs=0.003) and "2,160 steps is assumed" in caplog.text
    best = schedlab.suggest(forecast.model, 24_000)
    ranking = schedlab.loss({"<b>flat</b>": CONSTANT, "best": best.design}, example_model())
    assert schedlab.explain(ranking).splitlines()[1].startswith("1. best: ")
    assert schedlab.explain(best.forecast) in schedlab.explain(best)
    band, _, logged, median, flat = schedlab.plot(ranking).data
    assert (band.fill, logged.y[-1], flat.name) == ("toself", LAST_LOSS, "&lt;b&gt;flat&lt;/b&gt;")
    assert min(band.y) < median.y[-1] < LAST_LOSS
    for subject in ("cosine.yaml", []):
        with pytest.raises(schedlab.InputError, match=r"neither a design|no design"):
            schedlab.loss(subject, forecast.model)
