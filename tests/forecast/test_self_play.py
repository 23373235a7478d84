"""Self-play: the time left and the Elo. But for `selfplay_two_teams`, the real trainer wrote these logs."""

import json
import re

import pytest

import schedlab
from schedlab.render.logs import trace_chart
from schedlab.render.status_sentences import behavior_rows, status_lines
from tests.frameworks.designs import CASES

LOGS = CASES / "self_play"
ROW = re.compile(r"(\w+)\. Step: (\d+)\. Time Elapsed: ([\d.]+) s")


def cut(folder, name, rows):
    """The status of a console log when it had so many rows."""
    lines = (LOGS / name).read_text().splitlines(keepends=True)
    last = [index for index, line in enumerate(lines) if ROW.search(line)][rows - 1]
    (folder / name).write_text("".join(lines[: last + 1]))
    return schedlab.status(folder / name)


def times(name):
    return {(who, int(step)): float(seconds) for who, step, seconds in ROW.findall((LOGS / name).read_text())}


def test_two_teams_that_take_turns_need_twice_the_time(run):
    command = f"status {LOGS}/selfplay_two_teams.log --config {LOGS}/selfplay_two_teams.yaml"
    said = run(command)[1].decode()
    # Each has 3,600,000 steps to go at 100 a second, and Red ends one turn before Blue.
    assert re.findall(r"The rest takes about (\d+) h", said) == ["19", "20"]
    assert said.count("Elo 1,200") == 2
    blue = json.loads(run(f"{command} --json")[1])["behaviors"]["Blue"]
    assert (blue["elo"], blue["speed"], blue["turns"]["others"]) == (1200, 50, ["Red"])


@pytest.mark.parametrize("name", ["a_team_each.log", "one_behavior.log", "both_on_both_teams.log"])
@pytest.mark.parametrize("rows", [4, 5, 7, 10, 13])
def test_the_time_to_a_step_is_what_the_real_run_took(tmp_path, name, rows):
    [run], real = cut(tmp_path, name, rows).runs, times(name)
    now = sorted(real.values())[rows - 1]
    timed = {who: facts for who, facts in run.behaviors.items() if facts.speed}
    assert "Red" in timed
    for who, facts in timed.items():
        assert (facts.turns is not None) == (name == "a_team_each.log")
        assert facts.seconds_until(9000) == pytest.approx(real[who, 9000] - now, rel=0.25)


def test_a_near_step_comes_at_once_or_after_the_wait(tmp_path):
    [run] = cut(tmp_path, "selfplay_two_teams.log", 45).runs  # Red is 50,000 steps into its second turn.
    assert run.behaviors["Red"].seconds_until(260_000) == 100
    assert run.behaviors["Red"].seconds_until(410_000) == 1600 + 2000
    assert run.behaviors["Blue"].seconds_until(210_000) == 1500 + 100


def test_a_team_that_has_had_no_turn_is_said_to_be_assumed(tmp_path):
    assert "Until Blue has logged a speed" in " ".join(status_lines(cut(tmp_path, "a_team_each.log", 3)))
    cut(tmp_path, "selfplay_two_teams.log", 10)
    [run] = schedlab.status(tmp_path / "selfplay_two_teams.log", schedlab.load(LOGS / "selfplay_two_teams.yaml")).runs
    assert "team-not-logged" in [each.code for each in run.diagnostics]


def test_event_files_give_the_elo_and_the_turns_of_the_console():
    events, console = (schedlab.status(LOGS / f"a_team_each.{suffix}") for suffix in ("zip", "log"))
    assert {row["Behavior"]: row["Elo"] for row in behavior_rows(events)} == {"Red": "1,308", "Blue": "1,265"}
    for who, facts in events.runs[0].behaviors.items():
        assert facts.turns.steps == 2000
        assert facts.speed == pytest.approx(console.runs[0].behaviors[who].speed, rel=0.02)
    chart = trace_chart(schedlab.load(LOGS / "selfplay_two_teams.yaml"), schedlab.read_trace(LOGS / "a_team_each.zip"))
    assert len(next(panel for panel in chart.panels if panel.title == "Elo").lines) == 2
