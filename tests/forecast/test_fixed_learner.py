import pytest

from harness.curricula import REACH, design_of, lessons
from schedlab.design.gallery import example
from schedlab.forecast.lessons.plans import learner_of, with_fixed_learner
from schedlab.forecast.lessons.simulation import simulate
from schedlab.forecast.lessons.tuning import tune
from schedlab.frameworks import open_design
from schedlab.logs import read_trace
from tests.frameworks.designs import CONFIGS, export_back


def test_a_tuned_design_starts_its_lesson_where_it_was_asked_to():
    design = design_of(lessons(5, min_lesson_length=100), max_steps=500_000)
    proposal = tune(design, starts=[100_000])
    assert proposal.design.curriculum.learner == learner_of(design.curriculum)
    assert simulate(proposal.design).changes[0].step == pytest.approx(100_000, abs=15_000)


def test_tuning_on_a_log_writes_no_learner():
    assert tune(open_design(REACH / "configuration.yaml"), read_trace(REACH)).design.curriculum.learner is None


def test_a_fixed_learner_does_not_follow_a_raised_threshold():
    design = design_of(lessons(0.5))
    fixed = with_fixed_learner(design)
    assert simulate(fixed).changes == simulate(design).changes
    raised = fixed.replace(curriculum=fixed.curriculum.with_criteria("p", 0, threshold=50))
    assert simulate(raised).changes[0].probability == 0
    for other in (raised, example("chained"), design_of({})):
        assert with_fixed_learner(other) is other


@pytest.mark.parametrize("name", ["mlagents.yaml", "legacy_curriculum.yaml", "lesson_controller.yaml"])
def test_an_export_into_the_config_leaves_it_as_it_was(name):
    design = open_design(CONFIGS / name)
    fixed = with_fixed_learner(design)
    before, after = export_back(design), export_back(fixed)
    assert fixed != design and after.content == (CONFIGS / name).read_bytes()
    assert (after.notes, after.left_out) == (before.notes, before.left_out)
