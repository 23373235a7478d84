import pytest

from harness.curricula import REACH, design_of, lessons, table
from schedlab.checks.harness import check_lessons as check
from schedlab.checks.harness import check_origin
from schedlab.design import gallery
from schedlab.forecast.lessons.plans import learner_of, with_fixed_learner
from schedlab.frameworks import open_design
from schedlab.logs import read_trace
from tests.frameworks.designs import read

ONES = table(reward=[1] * 500, length=[200] * 500)
SHORT, LONG = {"threshold": 0.5, "min_lesson_length": 10}, {"threshold": 0.6, "min_lesson_length": 200}

MISTAKES = [
    ("unknown-behavior", design_of(lessons(0.5, behavior="a")), None, "watches the behavior 'a'"),
    ("threshold-unreachable", design_of(lessons(1, measure="progress")), None, "reaches 1 as the run ends"),
    ("threshold-unreachable", design_of(lessons(1)), ONES, "strictly above"),
    ("threshold-unreachable", design_of(lessons(3)), ONES, "stays near 1"),
    ("threshold-unreachable", design_of(lessons(0.5), rules="mlagents_legacy"), None, "keeps no rewards"),
    ("lesson-gate-too-long", design_of(lessons(0.5, min_lesson_length=50_000)), None, "average under 2 steps"),
    ("lesson-gate-too-long", design_of(lessons(0.5, min_lesson_length=1000)), ONES, "about 500 episodes of 200"),
    ("smoothing-early-pass", design_of(lessons(-0.75)), None, "above -1,"),
    ("smoothing-early-pass", design_of(lessons(8, 5)), None, "above 4,"),
    ("buffer-shared", design_of(lessons(SHORT, LONG)), None, "up to 200 episodes"),
    ("buffer-shared", design_of({"p": lessons(LONG), "q": lessons(0.3, measure="progress")}), None, "count its 200"),
    ("lesson-starved", design_of(lessons(0.5, 0.95, measure="progress")), None, "1.5e-5, 5% of its peak"),
    ("lesson-starved", design_of(lessons(0.5, min_lesson_length=450)), ONES, "step 90,000"),
]


@pytest.mark.parametrize(("code", "design", "trace", "words"), MISTAKES)
def test_each_mistake_is_found_and_its_fix_cures_it(code, design, trace, words):
    [finding] = check(design, trace)
    assert finding.code == code and words in finding.message
    if finding.fix:
        assert check(finding.fix.apply(design), trace) == []


@pytest.mark.parametrize(
    "design",
    [
        design_of(lessons(0.5, 0.9, behavior="A", min_lesson_length=100)),
        design_of(lessons(0.85, 0.8, min_lesson_length=100)),
        design_of(lessons(-0.75, signal_smoothing=False)),
        design_of(lessons(0.5, 0.95, measure="progress"), end=1),
        design_of({"p": lessons(LONG), "q": lessons(LONG)}),
        design_of({}),
    ],
)
def test_sound_curricula_are_left_alone(design):
    assert check(design) == check(design, ONES) == []


def test_a_real_run_and_the_examples_get_no_warning():
    assert check(open_design(REACH / "configuration.yaml"), read_trace(REACH)) == []
    examples = [design for name, design in gallery.examples().items() if name.startswith("curriculum")]
    assert len(examples) >= 4 and {finding.severity for design in examples for finding in check(design)} <= {"info"}


def test_a_fix_keeps_the_synthetic_learner():
    design = design_of(lessons(3))
    [finding] = check(design, ONES)
    assert learner_of(finding.fix.apply(design).curriculum) == learner_of(design.curriculum)


def test_a_fix_of_the_file_reaches_lessons_whose_learner_is_fixed():
    text = (REACH / "configuration.yaml").read_text(encoding="utf-8")
    design = with_fixed_learner(read(text.replace("threshold:", "treshold:", 1)))
    [fix] = [finding.fix for finding in check_origin(design) if "treshold" in finding.message]
    assert fix.apply(design).curriculum == read(text).curriculum.replace(learner=design.curriculum.learner)
