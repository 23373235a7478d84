import random

import numpy as np
import pytest

from schedlab.design.gallery import example
from schedlab.schedules import STAGES, Run, Schedule, editing
from schedlab.schedules.clocks import MissingFigure
from schedlab.schedules.conversion import converted, mistimed
from schedlab.schedules.handles import dragged, handles
from schedlab.schedules.operators import Sequential


def main(name):
    design = example(name)
    return design.schedules[design.schedule_name()]


def on_stack(schedule, edit, *arguments):
    return schedule.edited((), lambda stage, context: edit(stage, *arguments, context))


def test_the_switch_puts_the_milestone_where_the_first_member_ends():
    in_sequence = on_stack(main("chained"), editing.regrouped, True)
    assert (in_sequence.stack.kind, in_sequence.stack.milestones) == ("SequentialLR", (10,))
    assert in_sequence.values([9, 10, 11]) == pytest.approx([0.003, 0.03, 0.009])
    assert on_stack(in_sequence, editing.regrouped, False) == main("chained")


def test_a_closed_form_turns_torchs_container_into_the_operator():
    schedule = on_stack(main("chained"), editing.added, STAGES["constant"](value=2))
    assert schedule.stack.kind == "multiply"
    assert schedule.values() == pytest.approx(2 * main("chained").values())


def test_a_moved_member_takes_its_duration_along():
    schedule = on_stack(main("warmup_stable_decay"), editing.moved, 1, 1)
    assert schedule.stack.starts(schedule.context()) == [0, 2500, 12_500]


@pytest.mark.parametrize("name", ["warmup_cosine", "one_cycle", "step_decay", "ppo_annealing", "chained"])
def test_a_warm_up_changes_only_the_start(name):
    before, after = main(name), on_stack(main(name), editing.warmed_up, 1)
    late = np.linspace(0.06 * before.length + 1, before.length, 9).round()
    assert after.values(0)[0] <= 0.0101 * before.values(0)[0]
    assert after.values(late) == pytest.approx(before.values(late))


def test_a_warm_up_lasts_at_least_as_long_as_asked():
    assert on_stack(Schedule(base=1, length=100), editing.warmed_up, 20).values([10, 20]) == pytest.approx([0.5, 1])


def test_any_run_of_edits_keeps_a_drawable_stack():
    for seed in range(40):
        rng, schedule = random.Random(seed), main("chained")
        context = schedule.context()
        for _ in range(8):
            path, stage = rng.choice(list(schedule.stack.walk()))
            edits = [
                lambda s: editing.added(s, editing.new_stage(rng.choice(list(STAGES)), context), context),  # noqa: B023
                lambda s: editing.wrapped(s, rng.choice(["multiply", "sequence", "repeat", "clamp"]), context),  # noqa: B023
                lambda s: s.replace(muted=True),
                lambda s: None,
            ]
            if editing.is_group(stage):
                edits += [lambda s: editing.regrouped(s, not isinstance(s, Sequential), context)] * 2  # noqa: B023
            edit = rng.choice(edits)
            schedule = schedule.edited(path, lambda stage, _, edit=edit: edit(stage))
            assert schedule.failure() or np.isfinite(schedule.values()).all()
            assert all(0 <= handle.step <= 20 for handle in handles(schedule))


def test_dragging_a_boundary_stretches_both_neighbours():
    schedule = main("warmup_stable_decay")
    moved = dragged(schedule, handles(schedule)[1], 25_000.4, 0)
    assert [stage.length for stage in moved.stack.stages] == ["5%", "45%", "50%"]
    torch = dragged(main("warmup_cosine"), handles(main("warmup_cosine"))[0], 2000, 0).stack
    assert (torch.milestones, torch.schedulers[0].total_iters, torch.schedulers[1].T_max) == ((2000,), 2000, 8000)


def test_a_knot_lands_where_it_is_dropped_whatever_multiplies_it():
    knots = {"piecewise": {"points": [[0, 1], [50, 0.5], [100, 0]]}}
    schedule = Schedule(base=0.2, length=100, stack={"multiply": {"stages": [{"constant": {"value": 0.5}}, knots]}})
    knot = handles(schedule)[1]
    assert (knot.step, knot.value) == (50, pytest.approx(0.05))
    assert dragged(schedule, knot, 30, 0.08).values(30) == pytest.approx([0.08])
    assert dragged(schedule, knot, 500, -1).stack.stages[1].points[1] == (100, 0)


def test_clock_arithmetic():
    supervised = Run(dataset_size=1000, batch_size=32, devices=2, accumulation=3)
    assert [supervised.ratio("epochs", unit) for unit in ("batches", "updates")] == [16, 6]
    learning = Run(steps_per_update=4000, batch_size=100, epochs_per_update=3, episode_length=50)
    assert [learning.ratio("updates", unit) for unit in ("env_steps", "episodes", "batches")] == [4000, 80, 120]
    with pytest.raises(MissingFigure, match="steps_per_update"):
        supervised.ratio("updates", "env_steps")


def test_a_converted_schedule_keeps_its_curve_and_a_mistimed_one_does_not():
    run, schedule = Run(updates_per_epoch=10), main("step_decay")
    assert converted(schedule, run, "updates").values([299, 300, 600]) == pytest.approx([0.1, 0.01, 0.001])
    wrong = mistimed(schedule, run, "updates")
    assert wrong.values[wrong.steps == 3] == pytest.approx([0.01])
