"""Runs for the loss in the workspace, and on the pages without a browser."""

import json
from unittest import mock

import numpy as np
import pytest

from harness.curricula import REACH
from schedlab.design.gallery import example
from schedlab.design.model import Design
from schedlab.forecast import loss
from schedlab.learn.real_runs import COSINE, LATE_DECAY
from schedlab.schedules import Schedule
from schedlab.ui import log_reading
from schedlab.ui.loss.opening import routed, with_runs, without_file
from schedlab.ui.workspace import Workspace, opening, storage
from tests.rate_logs import trainer_state, warm_cosine
from tests.ui.tab import Tab

FIRST = Workspace.of(example("chained"))
RUN = ("run.csv", COSINE.read_bytes())
CONFIG, REWARDS = ((name, (REACH / name).read_bytes()) for name in ("configuration.yaml", "episodes.csv"))


def read(space, files, _=None):
    return log_reading.read_afresh(space, files)


def opened(space, *uploads):
    return routed(space, opening.open_files(space, uploads), read)


def texts(design, page="design"):
    """All that a page says of this design, with the real run open."""
    tab = Tab(design, page)
    tab.session.workspace = with_runs(*tab.session.workspace.holding([RUN]))
    tab.draw()
    return tab.words()


def test_a_log_of_a_loss_opens_as_its_own_design_and_undo_keeps_the_run_for_the_old_one():
    found = opened(FIRST, RUN)
    space, rate = found.workspace, found.workspace.design.schedules["learning_rate"]
    assert (found.page, space.log, rate.length) == ("design", None, 24_000)
    assert rate.values([1080, 2160, 24_000]) == pytest.approx([1.5e-4, 3e-4, 3e-5], rel=1e-3)
    assert (space.undo().design, space.undo().work.runs) == (FIRST.design, space.work.runs)
    assert space.undo().undo().work == FIRST.work


@pytest.mark.parametrize(
    ("log", "page"), [(REWARDS, "curriculum"), (("rate.csv", b"step,lr\n0,0.4\n10,0.3\n20,0.2\n"), "design")]
)
def test_rewards_go_to_the_curriculum_page_and_a_rate_to_the_editor(log, page):
    found = opened(FIRST, log)
    assert (found.page, found.workspace.work.runs) == (page, None)


def test_a_design_that_comes_with_the_log_is_kept():
    space = opened(FIRST, RUN, ("design.yaml", (COSINE.parent / "late_decay.yaml").read_bytes())).workspace
    assert space.design.schedules["learning_rate"].values(15_000) == pytest.approx([3e-4])
    assert space.log is None and space.read(space.work.runs.files) == [RUN]


def test_logs_of_one_name_are_two_runs():
    space = opened(FIRST, RUN, ("run.csv", LATE_DECAY.read_bytes())).workspace
    assert len(read(space, space.work.runs.files).runs) == 2


def test_the_runs_outlast_another_design_and_a_reload_beside_the_log_of_lessons():
    lessons = opened(FIRST, CONFIG, REWARDS).workspace
    space = opened(lessons, RUN).workspace.pruned()
    record, makers = storage.Packer().pack(space)
    space = storage.unpack(json.loads(json.dumps(record)), {digest: text() for digest, text in makers.items()})
    assert (space.design, space.read(space.log)) == (lessons.design, [REWARDS])
    other = opening.open_design(space, example("step_decay")).workspace.pruned()
    assert other.read(other.work.runs.files) == [RUN]


def test_an_edit_does_not_fit_again():
    tab = Tab()
    with mock.patch.object(loss, "fit_loss", wraps=loss.fit_loss) as fit:
        tab.send(tab.control("Try a real run"))
        tab.draw()
        tab.send(tab.control("Base value"), "2e-4")
        tab.draw()
    assert fit.call_count == 1 and tab.session.workspace.design.schedules["learning_rate"].base == 2e-4


def test_a_design_in_epochs_is_asked_for_the_figures_that_convert_it():
    said = texts(example("step_decay"))
    assert "No forecast of the loss." in said and "Set dataset_size under Clocks" in said


def test_compare_ranks_the_rest_when_a_variant_raises_and_says_which_it_cannot_separate():
    def line(end):
        return Schedule(base=3e-4, length=24_000, stack={"linear": {"end": end}})

    raises = Schedule(base=3e-4, length=24_000, stack={"OneCycleLR": {"max_lr": 3e-4, "total_steps": 100}})
    design = Design(schedules={"learning_rate": line(0.1)}, pinned={"twin": line(0.101), "raises": raises})
    said = texts(design, "compare")
    assert "No forecast for raises." in said and "The data cannot separate" in said and "`" not in said


def test_a_stored_choice_of_the_first_releases_last_lesson_leads_to_the_real_run():
    tab = Tab(page="learn")
    tab.session.workspace = tab.session.workspace.choose("learn.lesson", "try_it").choose("trial.seeds", 3)
    tab.draw()
    assert tab.control("Open this run in the editor")


def test_one_undo_brings_back_the_run_that_another_replaced():
    first = opened(FIRST, RUN).workspace
    second = opened(first, ("other.csv", LATE_DECAY.read_bytes())).workspace
    assert second.work.runs != first.work.runs and second.undo().work == first.work


def test_one_of_several_runs_can_be_left_out():
    both = opened(FIRST, RUN, ("other.csv", LATE_DECAY.read_bytes())).workspace
    assert both.read(without_file(both, "other.csv").work.runs.files) == [RUN]


def test_an_unfinished_trainer_state_opens_at_its_planned_length():
    rows = [{"step": t, "loss": 2 + t**-0.5, "learning_rate": 1e-3 * (1 - t / 1000)} for t in range(10, 501, 10)]
    state = json.dumps({"log_history": rows, "max_steps": 1000}).encode()
    assert opened(FIRST, ("trainer_state.json", state)).workspace.design.schedules["learning_rate"].length == 1000


def test_fit_and_open_give_one_design_for_a_log_of_part_of_a_run(tmp_path):
    log = trainer_state(tmp_path, warm_cosine, range(400, 1201, 10))
    tab = Tab(page="fit")
    tab.upload("fit.upload", log)
    assert "over 100 steps is assumed" in tab.words() and "ends at step 1,199 of 2,000" in tab.words()
    tab.use("Open it as a design")
    for design in (tab.design, opened(FIRST, (log.name, log.read_bytes())).workspace.design):
        steps = np.arange(2001)
        assert design.schedules["learning_rate"].length == 2000
        assert design.schedules["learning_rate"].values(steps) == pytest.approx(warm_cosine(steps), abs=1e-9)
