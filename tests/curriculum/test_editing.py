import pytest

from harness.curricula import lessons
from schedlab.core.errors import InputError
from schedlab.curriculum import editing
from schedlab.curriculum.model import Curriculum


def test_a_new_lesson_goes_a_step_further_and_removing_it_undoes_that():
    before = Curriculum(parameters={"p": lessons(0.5, measure="progress")})
    after = editing.with_next_lesson(before, "p")
    assert [lesson.value for lesson in after.parameters["p"]] == [0, 1, 2]
    assert [criteria.threshold for criteria in after.criteria["p"]] == [0.5, 0.75]
    assert editing.without_lesson(after, "p", 2) == before


@pytest.mark.parametrize(("rules", "together"), [("mlagents", False), ("mlagents_legacy", True)])
def test_parameters_that_share_a_lesson_number_are_edited_together(rules, together):
    curriculum = Curriculum(rules=rules, parameters={"p": lessons(1), "q": lessons(1)})
    for edited in (curriculum.with_criteria("p", 0, threshold=2), editing.with_next_lesson(curriculum, "p")):
        assert (edited.criteria["p"] == edited.criteria["q"]) == together


def test_names_stay_unique():
    two = editing.with_parameter(editing.with_parameter(Curriculum()))
    assert list(editing.renamed(two, "difficulty", "wind").parameters) == ["wind", "difficulty_2"]
    with pytest.raises(InputError, match="already"):
        editing.renamed(two, "difficulty", "difficulty_2")
