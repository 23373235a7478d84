"""`fit`, on logs of known formulas."""

import math

import pytest

import schedlab

STEPS = range(0, 1001, 10)
RATES = [0.002 * (step / 100 if step < 100 else (1 + math.cos(math.pi * (step - 100) / 900)) / 2) for step in STEPS]


def table(header, between=","):
    return header + "\n" + "".join(f"{step}{between}{rate!r}\n" for step, rate in zip(STEPS, RATES, strict=True))


def test_the_design_follows_the_log(run, tmp_path):
    (tmp_path / "log.csv").write_text(table("step,lr"))
    code, out, err = run("fit log.csv")
    assert code == 0 and "linear warm-up, then cosine" in err and "taken to be updates" in err
    assert schedlab.loads(out.decode()).schedules["learning_rate"].values(STEPS) == pytest.approx(RATES, abs=1e-9)
    assert run("fit log.csv -o design.yaml")[:2] == (0, b"") and (tmp_path / "design.yaml").read_bytes() == out


def test_the_readers_options(run, tmp_path):
    (tmp_path / "log.csv").write_text(table("tick;speed", ";").replace(".", ","))
    code, out, _ = run("fit log.csv --rate speed --step tick --decimal , --clock epochs")
    schedule = schedlab.loads(out.decode()).schedules["learning_rate"]
    assert (code, schedule.clock, schedule.length, schedule.base) == (0, "epochs", 1000, 0.002)


def test_one_of_several_runs(run, tmp_path):
    for name, rate in {"fast": 0.1, "slow": 0.01}.items():
        (tmp_path / "runs" / name).mkdir(parents=True)
        (tmp_path / "runs" / name / "log.csv").write_text("step,lr\n" + "".join(f"{n},{rate}\n" for n in range(9)))
    assert "2 rates" in run("fit runs")[2]
    assert b"base: 0.01\n" in run("fit runs --run slow")[1]
    assert run("fit runs --run other")[0] == 2


@pytest.mark.parametrize(
    ("text", "words", "message"),
    [
        (table("step,lr"), "-o log.csv", "would replace this file"),
        (table("step,lr"), "--tolerance 5", "between 0 and 100%"),
        (table("step,loss"), "", "--rate"),
        ("step,lr\n1,0.1\n2,0.1\n", "", "log.csv: It has fewer than three steps"),
    ],
    ids=["input", "tolerance", "no rate", "short"],
)
def test_refusals(run, tmp_path, text, words, message):
    (tmp_path / "log.csv").write_text(text)
    code, _, err = run(f"fit log.csv {words}")
    assert code == 2 and message in err and (tmp_path / "log.csv").read_text() == text
