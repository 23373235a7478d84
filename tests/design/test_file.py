import base64
import random
import re
import zlib
from pathlib import Path

import pytest

from schedlab.checks.harness import check
from schedlab.core import limits
from schedlab.core.errors import InputError
from schedlab.core.files import write_atomic
from schedlab.design import editing, link
from schedlab.design.file import dumps, loads
from schedlab.design.gallery import example, examples
from schedlab.design.model import Design, Note
from schedlab.design.table import curve_csv
from schedlab.frameworks import read_design
from schedlab.render.sentences import describe, explain_step
from tests.random_designs import mixed_schedule, torch_schedule

STORED = Path(__file__).with_name("format_1.yaml").read_text(encoding="utf-8")
STORED_LINK = (
    "eNodjEEKg0AQBO_7in5BiJBc5p5bTn5AxnVYJeMozgoB8e-6e6suivY4yqDcE5rghXcVpwCo8GaTpW7jLEUAPbsQno"
    "-mrqhL_BH2dbgDr0rFUh4Jr7o88x1UBD7_dTGxPLF-W8KReJ65nL3PcAF6eSdI"
)


def test_format_1_opens_whole():
    design = loads(STORED)
    assert design.schedules["learning_rate"].values(10, group=1) == pytest.approx([0.3**11])
    assert design.schedules["entropy"].values(500_000) == pytest.approx([0.01 * (0.1 + 0.9 * 0.25)])
    assert design.curriculum.parameters["height"][1].value.max_value == 3
    assert (len(design.notes), list(design.pinned), design.origin.text) == (3, ["flat"], "lr = 0.03\r\n")
    assert loads(dumps(design)) == design


def test_a_link_of_format_1_opens():
    assert link.decode(STORED_LINK).schedules["learning_rate"].values(2) == pytest.approx([0.025])


@pytest.mark.parametrize(
    "retyped",
    [
        lambda text: text.replace("base: 0.03", "base: 3e-2").replace("length: 1000000", "length: 1e6"),
        lambda text: text.replace("base: 0.03", "base: 0,03").replace("length: 1000000", "length: 1,000,000"),
        lambda text: text.replace("ConstantLR: {factor", "constantlr: {Factor").replace("env_steps", "ENV_STEPS"),
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("5%", "5 %"),
    ],
)
def test_a_design_as_people_type_it(retyped):
    assert read_design(retyped(STORED).encode(), "design.yaml") == loads(STORED)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("gamma: 0.3", "gama: 0.3", r"line 20 \(.*ExponentialLR.gama\): Unknown key 'gama'. Did you mean 'gamma'"),
        ("ExponentialLR", "ExponentLR", "line 20.*Did you mean 'ExponentialLR'"),
        ("gamma: 0.3", "gamma: 0,3", "line 20.*decimals with a point"),
        ("gamma: 0.3", "gamma: fast", "line 20.*'fast' is not a finite number"),
        ("length: 20\n", "length: '2.000'\n", "line 12.*Write 2000 or 2\\."),
        ("length: 20\n", "length: 0\n", "line 12.*greater than or equal to 1"),
        ("    base: 0.03\n", "", "line 9.*'base' is missing"),
        ("clock: updates\n", "clock: days\n", "line 11.*'updates'"),
        ("  entropy:", "  learning_rate:", "line 22.*given twice"),
        ("    clock: updates\n", "\tclock: updates\n", "line 11.*tabs"),
        ("gamma: 0.3}", "gamma: 0.3", "not valid YAML.*from line 20"),
        ("gamma: 0.3", "gamma: !!python/object/apply:os.getcwd []", "line 20.*builds no objects"),
        ("schedlab: 1", "schedlab: 2", "line 2.*Upgrade"),
    ],
)
def test_a_mistake_is_named_with_its_place_and_its_cure(old, new, message):
    with pytest.raises(InputError, match=message):
        loads(STORED.replace(old, new, 1))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)), "100,000 values"),
        ("a0: &a0 {x: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(30)), "100,000"),
        ("a: " + "[" * 100_000, "64 levels"),
        ("a: &a [*a]", "its own anchor"),
        ("#" * (limits.CONFIG_BYTES + 1), "limit of 1 MB"),
    ],
    ids=["aliases", "merges", "nesting", "a circle", "size"],
)
def test_yaml_past_the_limits_is_refused(text, words):
    with pytest.raises(InputError, match=words):
        read_design(f"schedlab: 1\n{text}".encode(), "big.yaml")


def test_any_text_survives_a_file_and_a_link():
    for text in ["a: b\n- c #d", "'\"\\", " lead\r\n\ttrail ", "\x85\u2028😀\0", "null", "1e3", "<<", "=", "\n\n"]:
        design = example("chained").replace(title=text, notes=[Note(text=text)])
        design = editing.renamed(design, "learning_rate", text)
        assert loads(dumps(design)) == link.decode(link.encode(design)) == design


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("A" * 9000, "8,000 characters"),
        (base64.urlsafe_b64encode(zlib.compress(b" " * 5_000_000, 9)).decode(), "limit of 1 MB"),
        (STORED_LINK[:-9], "cut short"),
        ("not a link é", "damaged"),
    ],
    ids=["long", "swelling", "cut", "nonsense"],
)
def test_a_bad_link_is_refused(code, words):
    with pytest.raises(InputError, match=words):
        link.decode(code)


def test_a_large_design_has_no_link():
    assert link.encode(Design(title=random.Random(0).randbytes(9000).hex())) is None


def test_mutated_designs_give_a_curve_or_a_message():
    rng, outcomes = random.Random(0), set()
    texts = [STORED, *(dumps(d) for d in examples().values() if not d.curriculum)]
    texts += [
        dumps(Design(schedules={"lr": make(seed)})) for seed in range(40) for make in (torch_schedule, mixed_schedule)
    ]
    odd = ["0", "-1", "1e300", "1e-300", "1e12", "2.5", "null", "[]", "{}", "true", "x", "0%", "9999%", "[[1]]", ".nan"]
    for _ in range(700):
        tokens = re.findall(r"[\w.%-]+|\s+|.", rng.choice(texts))
        numbers = [i for i, token in enumerate(tokens) if token[0].isdigit()][1:]
        tokens[rng.choice(numbers) if rng.random() < 0.8 else rng.randrange(len(tokens))] = rng.choice(odd)
        try:
            design = read_design("".join(tokens).encode(), "design.yaml").replace(curriculum=None)
            check(design)
            outcomes.add(all(describe(s) and explain_step(s, 3) for s in design.schedules.values()))
        except InputError:
            outcomes.add(None)
    assert outcomes == {True, None}


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    (path := tmp_path / "design.yaml").write_text("old")

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(InputError, match="No space"):
        write_atomic(path, "new")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_note_follows_its_schedule_and_outlives_it():
    design = editing.renamed(loads(STORED), "learning_rate", "lr")
    assert [note.text for _, note in editing.notes_at(design, "lr")] == ["After the rate"]
    assert len(editing.notes_at(editing.without_schedule(design, "lr"), at_end=True)) == 2


def test_a_name_stays_text_in_a_spreadsheet():
    schedule = example("chained").schedules["learning_rate"]
    assert curve_csv('=SUM(1,"2")', schedule).splitlines()[:2] == ['step,"\'=SUM(1,""2"")"', "0,0.003"]
