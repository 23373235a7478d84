"""The rest of the run as a length, and `Schedule.set`."""

import numpy as np
import pytest

import schedlab
from schedlab.core.errors import InputError
from schedlab.design import file, link
from schedlab.design.model import Design
from schedlab.frameworks import registry
from schedlab.schedules import STAGES, Run, Schedule, editing
from schedlab.schedules.comparison import sweep
from schedlab.schedules.conversion import converted
from schedlab.schedules.handles import dragged, handles, round_step

LESSONS_ONLY = ("legacy-curriculum", "lesson-controller", "gymnasium")


def warm_up(length):
    return {"linear": {"start": 0, "end": 1, "length": length}}


def cosine(length):
    return {"cosine": {"end": 0.1, "length": length}}


def sequence(*stages, **fields):
    return {"sequence": {"stages": stages, **fields}}


def run_of(stack, length=1000):
    return Schedule(base=1, length=length, stack=stack)


def warm_cosine(warm, length):
    steps = np.arange(length + 1)
    return np.where(steps < warm, steps / warm, 0.1 + 0.45 * (1 + np.cos(np.pi * (steps - warm) / (length - warm))))


@pytest.mark.parametrize(
    "stack",
    [
        sequence(warm_up(100), cosine("rest")),
        sequence(warm_up("10%"), cosine(" Rest")),
        sequence(warm_up("rest"), cosine(900)),
        sequence(warm_up("rest"), cosine("rest"), milestones=[100]),
        sequence(warm_up(100), {"clamp": {"stage": {"multiply": {"stages": [cosine("rest")]}}}}),
        sequence(warm_up(100), {"constant": {"length": 50, "muted": True}}, cosine("rest")),
        sequence(sequence(warm_up("rest"), {"constant": {"length": 0}}), cosine("90%")),
        {"LambdaLR": {"lr_lambda": sequence(warm_up(100), cosine("rest"))}},
    ],
)
def test_the_rest_is_what_the_other_stages_leave(stack):
    schedule = run_of(stack)
    assert schedule.values() == pytest.approx(warm_cosine(100, 1000))
    design = Design(schedules={"learning_rate": schedule})
    assert file.loads(file.dumps(design)) == link.decode(link.encode(design)) == design


def test_several_members_share_the_rest_and_none_is_left_after_a_long_warm_up():
    assert run_of(sequence(warm_up("rest"), cosine("rest")), 1001).values() == pytest.approx(warm_cosine(500, 1001))
    assert run_of(sequence(warm_up(2000), cosine("rest")))(1000) == 0.5


def test_in_a_repeat_the_rest_is_the_cycle():
    schedule = run_of({"repeat": {"stage": sequence(warm_up(10), cosine("rest")), "length": 100}})
    assert schedule.values(range(300, 400)) == pytest.approx(warm_cosine(10, 100)[:-1])


def test_only_a_stages_own_length_can_be_the_rest():
    with pytest.raises(InputError, match="not a count"):
        run_of("constant").set("stack", sequence(warm_up(5), cosine(5), milestones=["rest"]))


@pytest.mark.parametrize("written", ["rest", 900, "90%"])
def test_a_decay_that_ends_with_the_run_follows_every_change(written):
    schedule = run_of(sequence(warm_up(100), cosine(written)))
    assert schedule.set("linear.length", "40%").values() == pytest.approx(warm_cosine(400, 1000))
    assert schedule.set("length", 3000).values() == pytest.approx(warm_cosine(100, 3000))
    assert sweep(schedule, "length", [3000])["length = 3000"] == schedule.set("length", 3000)
    assert dragged(schedule, handles(schedule)[0], 250, 0).values() == pytest.approx(warm_cosine(250, 1000))
    coarse = converted(schedule.set("linear.length", 105), Run(updates_per_epoch=30), "epochs")
    assert coarse.values() == pytest.approx(warm_cosine(4, 33))


def test_a_length_stays_as_it_was_written_until_it_has_to_follow():
    schedule = run_of(sequence(warm_up(100), cosine(900)))
    assert schedule.set("cosine.end", 0.2).stack.stages[1].length == 900
    assert schedule.set("cosine.length", 500).set("length", 2000).stack.stages[1].length == 500


def test_a_stage_that_is_added_to_a_sequence_takes_the_rest():
    schedule = run_of(sequence(warm_up("10%"), cosine("rest")))
    longer = schedule.edited((), lambda stage, context: editing.added(stage, STAGES["linear"](), context))
    assert [stage.length for stage in longer.stack.stages] == ["10%", "45%", "rest"]
    assert longer.stack.milestones is None


def test_an_exported_module_ends_with_the_run():
    design = Design(schedules={"learning_rate": run_of(sequence(warm_up(100), cosine("rest")))})
    again = schedlab.loads(schedlab.export(design, to="torch").text)
    assert again.schedules["learning_rate"].values() == pytest.approx(warm_cosine(100, 1000))


def test_set_gives_a_changed_copy():
    schedule = run_of(sequence(warm_up(100), warm_up(100), cosine("rest")))
    changed = schedule.set("Cosine.END", 0.01).set("linear 2.start", "0,5").set("base", 2)
    assert [changed(100), changed(1000), schedule(1000)] == pytest.approx([1, 0.02, 0.1])
    assert type(changed(100)) is float and changed([100, 1000]).shape == (2,)


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("cosine.ned", 0, "cosine.end"),
        ("linear.end", 0, "'linear 1.end' or 'linear 2.end'"),
        ("cosine.end", "low", "cosine.end.*not a finite number"),
        ("length", 0, "length.*greater than or equal to 1"),
    ],
)
def test_set_says_what_is_wrong(name, value, said):
    with pytest.raises(InputError, match=said):
        run_of(sequence(warm_up(100), warm_up(100), cosine("rest"))).set(name, value)


@pytest.mark.parametrize("target", [name for name in registry.targets() if name not in LESSONS_ONLY])
@pytest.mark.parametrize("last", ["cosine", "linear", "polynomial", "constant"])
def test_every_target_takes_the_rest_as_its_count(target, last):
    def exported(length):
        schedule = Schedule(base=0.001, length=200, stack=sequence(warm_up(20), {last: {"length": length}}))
        run = Run(steps_per_update=100, episode_length=10) if target != "timm" else Run(updates_per_epoch=10)
        export = schedlab.export(Design(schedules={"learning_rate": schedule}, run=run), to=target)
        values = schedlab.loads(export.text).schedules["learning_rate"].values()
        return [each.error for each in export.fidelity], values.tolist()

    assert exported("rest") == exported(180)


def test_findings_and_sentences_take_the_rest_as_its_count():
    rest, count = (run_of(sequence(warm_up(900), cosine(length))).set("cosine.end", -1) for length in ("rest", 100))
    assert list(map(str, schedlab.check(rest))) == list(map(str, schedlab.check(count))) != []
    assert [schedlab.explain(rest), schedlab.explain(rest, 950)] == [
        schedlab.explain(count),
        schedlab.explain(count, 950),
    ]


def test_a_share_of_one_is_no_length():
    with pytest.raises(InputError, match=r"Did you mean 5%\?"):
        run_of(warm_up(10)).set("linear.length", 0.05)


@pytest.mark.parametrize(("written", "shown", "expected"), [("5%", 3750, "19%"), ("5%", 375, "18.9%"), (9, 3750, 710)])
def test_a_drag_gives_a_round_number(written, shown, expected):
    schedule = run_of(sequence(warm_up(written), cosine("rest")), 3750)
    [handle] = handles(schedule)
    moved = dragged(schedule, handle, round_step(schedule, handle, 0.1889695 * 3750, shown), 0)
    assert moved.stack.stages[0].length == expected
