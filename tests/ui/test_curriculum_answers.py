"""What the Curriculum page draws and says of a forecast: doubts, success rates and self-play."""

import re

import numpy as np
import pytest

from tests.frameworks.designs import CASES
from tests.results_folders import climbing, config, write_run
from tests.ui.tab import Tab, lines

SELF_PLAY = CASES / "self_play"


@pytest.fixture
def three_rows(follow, tmp_path):
    write_run(tmp_path, climbing(3000), config((0.16, 0.17)))
    return follow(tmp_path)


def test_a_card_says_why_the_log_cannot_tell_as_the_command_line_does(three_rows, tmp_path, run):
    [reason] = re.findall(r"The log cannot tell when it ends\. (.*)", run(f"status {tmp_path}")[1].decode())
    assert f"From now, the log cannot tell when it ends. {reason}" in three_rows.words()
    assert not re.search("near step [\\d,]+ \\(|of the draws|unlikely", three_rows.words())
    assert [row[2:] for row in three_rows.table("Lesson changes")] == [["cannot tell", "", ""]] * 2


def test_nothing_but_the_threshold_is_drawn_where_the_log_cannot_tell(three_rows):
    handle = next(node for node in three_rows.controls() if node["id"] == "threshold.wall.0")
    frames = three_rows.send(handle, True, preview=True)["fan"]["frames"]
    assert len(frames) > 10
    for reward, wall, *_ in [three_rows.panels().values(), *(frame["panels"] for frame in frames)]:
        past_the_log = [name for name, (x, _) in (lines(reward) | lines(wall)).items() if np.nanmax(x) > 3000]
        assert past_the_log == ["threshold"]
        assert [(each["from"], each["to"], each["label"]) for each in wall["shades"]] == [
            (3000, 100_000, "the log cannot tell")
        ]


def test_no_tool_gives_a_step_where_the_log_cannot_tell(three_rows):
    three_rows.use("Why hasn't it advanced?", "50k")
    assert any(said.startswith("The log cannot tell when 'wall' enters lesson 1") for said in three_rows.said("info"))
    three_rows.use("Tool", "Heat map")
    assert any("too short to show a trend" in said for said in three_rows.said("error"))
    three_rows.use("Forecast", "A new run")
    three_rows.use("Tool", "Rule sets")
    assert {cell for row in three_rows.table("Lesson changes under each rule set") for cell in row[1:]} == {
        "cannot tell"
    }
    assert "In a new run, the log cannot tell" in three_rows.words() and not three_rows.said("warning")


def test_a_threshold_out_of_reach_is_said_to_be_so_and_smoothing_is_not_blamed(follow, tmp_path):
    write_run(tmp_path, climbing(30_000), config((0.5, 0.7, 0.8)))
    tab = follow(tmp_path)
    tab.send([box for box in tab.controls() if box.get("label") == "threshold"][1], "50")
    tab.draw()
    assert re.search(
        "From now, (no draw ends it|it ends in [0-9.]+% of the draws). On the reward's present trend", tab.words()
    )
    assert any("[threshold-unreachable]" in said for said in tab.said("warning"))
    assert "Smoothing carries" not in tab.words() and "ends near" not in tab.words()
    assert set(lines(tab.panels()["wall"])["wall"][1]) == {1}
    tab.use("Export")
    assert any("needs a mean reward above 50" in said for said in tab.said("warning"))
    assert not tab.said("success") and "Smoothing carries" not in tab.words()


def test_a_trend_is_not_drawn_further_than_the_log_can_tell(follow, tmp_path):
    write_run(tmp_path, climbing(10_000), config((50, 60), max_steps=10**6), max_steps=10**6)
    tab = follow(tmp_path)
    by = int(re.search(r"most draws do not end it by step ([\d,]+)", tab.words())[1].replace(",", ""))
    wall = tab.panels()["wall"]
    assert lines(wall)["wall"][0][-1] == by < 10**6
    assert (by, 10**6, "the log cannot tell") in [(each["from"], each["to"], each["label"]) for each in wall["shades"]]


def with_measures(*measures, thresholds=()):
    tab = Tab(page="curriculum")
    tab.use("The lessons are for", "gymnasium")
    for label, values in (("threshold", thresholds), ("measure", measures)):
        for index, value in enumerate(values):
            tab.send([box for box in tab.controls() if box.get("label") == label][index], value)
            tab.draw()
    return tab


@pytest.mark.parametrize(
    ("measures", "titles"),
    [(("success", "success"), ["success rate"]), (("reward", "success"), ["reward", "success rate"])],
)
def test_a_success_rate_has_a_panel_with_its_threshold_and_its_handle(measures, titles):
    tab = with_measures(*measures)
    assert list(tab.panels())[:-2] == titles
    drawn = lines(tab.panels()["success rate"])
    assert np.nanmax(drawn["success threshold"][1]) == 0.8
    assert np.nanmax(drawn["success rate"][1]) == pytest.approx(0.8, abs=0.02)
    handle = next(node for node in tab.controls() if node["id"] == "threshold.difficulty.1")
    assert handle["grip"]["panel"] == len(titles) - 1
    tab.send(handle, {"x": 0, "y": 7})
    assert tab.design.curriculum.criteria["difficulty"][1].threshold == 0.99


def test_a_learner_of_large_rewards_becomes_one_of_success_rates():
    tab = with_measures()
    tab.use("Settings", "Rewards")
    tab.use("ceiling", "200")
    tab.use("Settings", "Lessons")
    for index in range(2):
        tab.send([box for box in tab.controls() if box.get("label") == "measure"][index], "success")
        tab.draw()
    assert "whose success rate rises from 0 towards 1." in tab.words()


def test_lessons_on_a_log_of_two_teams_name_the_one_that_they_watch(follow):
    tab = follow(SELF_PLAY / "a_team_each.log")
    tab.use("Behavior", "Red")
    tab.use("Add a parameter")
    assert "of Red" in tab.said("plain")


def test_a_self_play_run_shows_its_elo_and_the_time_with_turns(follow):
    tab = follow(SELF_PLAY / "selfplay_two_teams.log")
    tab.use("Give the run's config")
    tab.upload("log.config.file", SELF_PLAY / "selfplay_two_teams.yaml")
    assert sorted(re.findall(r"The rest takes about (\d+) h", tab.words())) == ["19", "20"]
    assert all("1,200" in row for row in tab.table("Behaviors"))
    low, high = tab.panels()["Elo"]["limits"]
    assert 1100 < low < 1200 < high < 1300
    tab.use("Add a parameter")
    assert list(tab.panels())[:3] == ["reward", "difficulty", "Elo"]
