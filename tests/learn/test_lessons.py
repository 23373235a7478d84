import pytest

from schedlab.design.file import dumps, loads
from schedlab.learn import LESSONS

# What each lesson's first question comes to, by arithmetic.
TRUTHS = {
    "chained": (0.03 * 0.3**10, "all the decay so far stays"),
    "sequence": (0.03, "Back at 0.03"),
    "order": (0.04 * 0.5 - 0.04, "The cosine first is lower"),
    "overwrite": (0.1, "no warm-up"),
    "rebound": (0.1, "Back at 0.1"),
    "step": (3e-4 * (1 - 250 / 1e6), "Still nearly"),
    "resume": (0.001, "drops twice"),
    "longer": (3e-4 * (1 - 450_001 / 1e6), "Somewhere higher"),
    "linear": (0.125, "an eighth"),
    "power": (3e-4 / 4, "25%"),
    "smoothing": (1, "Yes"),
    "noise": (1, "Nearly always"),
}


@pytest.mark.parametrize("key", TRUTHS)
def test_the_answer_is_right(key):
    scene = LESSONS[key].scene()
    assert scene.truth == pytest.approx(TRUTHS[key][0])
    assert TRUTHS[key][1] in scene.right


def test_a_longer_gate_later_delays_the_first_lesson():
    assert LESSONS["buffer"].scene().right == "Later"
    assert LESSONS["buffer"].scene(later_gate=20).truth == 1


@pytest.mark.parametrize("lesson", LESSONS.values(), ids=LESSONS)
def test_the_numbers_follow_each_control_to_its_ends(lesson):
    for name, control in lesson.controls.items():
        first, last = (lesson.scene(**{name: value}) for value in (control.options[0], control.options[-1]))
        assert control.default in control.options
        assert first.setup + first.moral != last.setup + last.moral
        assert loads(dumps(last.design)) == last.design
