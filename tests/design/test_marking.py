import pytest

from schedlab.api.drawing import report_page
from schedlab.core.errors import InputError
from schedlab.design import link
from schedlab.design.editing import renamed, without_schedule
from schedlab.design.file import dumps, loads
from schedlab.design.gallery import example, exercises
from schedlab.design.marking import mark
from schedlab.design.model import Design, Exercise
from schedlab.schedules import Schedule, editing


def decay(gamma, length=40, **fields):
    return Schedule(**{"base": 1, "length": length, "stack": {"ExponentialLR": {"gamma": gamma}}} | fields)


def marked(schedule, target, **fields):
    return mark(Design(schedules={"learning_rate": schedule}, exercise=Exercise(target=target, **fields)))


@pytest.mark.parametrize("exercise", [Exercise(), Exercise(question="*Why?*\n", answer=42, tolerance="2.5 %")])
def test_an_exercise_survives_the_file_and_the_link(exercise):
    for design in (Design(exercise=exercise), Design(exercise=exercise.replace(target=decay(0.5)))):
        assert loads(dumps(design)) == design == link.decode(link.encode(design))
    assert "exercise" not in dumps(example("chained"))


def test_a_tolerance_is_a_share():
    assert [Exercise(tolerance=given).tolerance for given in ("5%", "5 %", 0.05)] == [0.05] * 3
    with pytest.raises(InputError, match="such as 1%"):
        Exercise().replace(tolerance=5)


def test_nothing_is_marked_without_a_target_or_a_schedule():
    assert mark(example("chained")) is marked(decay(0.5), None) is None
    assert mark(Design(exercise=Exercise(target=decay(0.5)))) is None


def test_any_stack_passes_within_the_tolerance():
    steps = Schedule(base=1.009, length=40, stack={"StepLR": {"step_size": 1, "gamma": 0.5}})
    assert marked(steps, decay(0.5)).passed and marked(steps.replace(base=1.04), decay(0.5), tolerance="5%").passed
    result = marked(steps.replace(base=1.02), decay(0.5))
    assert (result.passed, result.step) == (False, 0)
    assert "it is 1.02 where the target is 1, 2% too high" in result.sentence


@pytest.mark.parametrize(("gamma", "aim", "length"), [(0.301, 0.3, 20), (0.9999899, 0.99999, 1_000_000)])
def test_a_wrong_gamma_fails_in_the_tail(gamma, aim, length):
    assert max(gamma**step - aim**step for step in range(0, length, length // 20)) < 0.01
    result = marked(decay(gamma, length), decay(aim, length))
    assert (result.passed, result.step) == (False, length)
    assert f"{100 * ((gamma / aim) ** length - 1):.3g}% too".lstrip("-") in result.sentence


def test_torch_can_match_a_warm_up_from_zero():
    target = Schedule(base=1, length=20, stack={"linear": {"start": 0, "end": 1, "length": 10}})
    assert marked(target.replace(stack={"LinearLR": {"start_factor": 1e-6, "total_iters": 10}}), target).passed
    assert not marked(target.replace(stack={"LinearLR": {"start_factor": 0.1, "total_iters": 10}}), target).passed


def test_another_run_or_an_exception_is_named():
    assert "has 30 updates, and the target has 40 updates" in marked(decay(0.5, 30), decay(0.5)).sentence
    assert "has 40 epochs" in marked(decay(0.5, clock="epochs"), decay(0.5)).sentence
    raising = decay(0.5, stack={"ConstantLR": {"factor": 0, "total_iters": 7}})
    assert (marked(raising, decay(0.5)).step, marked(raising, raising).passed) == (7, False)
    assert "torch raises at step 7" in marked(raising, decay(0.5)).sentence


def typed(schedule, index, **numbers):
    return schedule.edited((index,), lambda stage, _: stage.replace(**numbers))


def switched(schedule):
    return schedule.replace(stack=editing.regrouped(schedule.stack, True, schedule.context()))


SOLUTIONS = {
    "1_two_decays": lambda s: typed(typed(s, 0, gamma=0.9), 1, step_size=10, gamma=0.5),
    "2_back_to_the_base": switched,
    "3_missing_warmup": lambda s: typed(switched(s), 1, T_0=40),
    "5_order_matters": lambda s: s.replace(stack=editing.moved(s.stack, 0, 1, s.context())),
}


def test_each_shipped_target_is_reached_by_following_its_answer():
    assert len(exercises()) == 5
    assert [name for name, design in exercises().items() if design.exercise.target] == list(SOLUTIONS)
    for name, solve in SOLUTIONS.items():
        design = exercises()[name]
        assert not mark(design).passed
        assert mark(design.with_schedule("learning_rate", solve(design.schedules["learning_rate"]))).passed


def test_the_report_shows_the_question_and_folds_the_answer():
    exercise = Exercise(question="Is it *so*?", answer="<b>No</b>", target=decay(0.5))
    page = report_page(Design(schedules={"learning_rate": decay(0.5)}, exercise=exercise)).value.decode()
    assert "<h2>Exercise</h2><p>Is it <em>so</em>?</p>" in page and "matches the target" in page
    assert "<details><summary>The answer</summary><p>&lt;b&gt;No" in page


def test_the_target_is_for_the_schedule_that_it_names():
    falling, flat = Schedule(base=0.2, length=10, stack="linear"), Schedule(base=0.2, length=10)
    exercise = {"target": falling, "schedule": "epsilon"}
    design = Design(schedules={"learning_rate": falling, "epsilon": flat}, exercise=exercise)
    assert not mark(design).passed
    solved = design.with_schedule("epsilon", falling).with_schedule("learning_rate", flat)
    assert mark(solved).passed
    assert mark(renamed(solved, "epsilon", "clip")).passed
    assert "named epsilon" in mark(without_schedule(design, "epsilon")).sentence
