"""Configs from public repositories are drawn, checked and simulated, and go back with only the change that was made."""

import numpy as np
import pytest

from schedlab import plot, simulate
from schedlab.checks.harness import check, check_origin
from schedlab.curriculum.editing import renamed
from schedlab.design import file as design_file
from schedlab.frameworks import open_design
from tests.corpus.files import CORPUS, SHARED
from tests.frameworks.designs import changed, changed_lines, export, export_back

PATTERNS = ("corpus/mlagents*/*", "corpus/rllib/*", "corpus/**/params.json", "**/configuration.yaml", "sources/ga3c*")
PATHS = sorted({path for pattern in PATTERNS for path in SHARED.glob(pattern)})
each_file = pytest.mark.parametrize("path", PATHS, ids=lambda path: "/".join(path.parts[-2:]))


def test_the_corpus_is_there():
    assert len(PATHS) >= 24


@each_file
def test_an_unchanged_import_gives_the_same_bytes(path):
    assert (
        export_back(design_file.loads(design_file.dumps(open_design(path), with_source=True))).content
        == path.read_bytes()
    )


@each_file
def test_each_is_drawn_checked_and_simulated(path):
    imported = open_design(path)
    has_lessons = bool(imported.curriculum and imported.curriculum.criteria)
    assert imported.schedules or has_lessons
    for schedule in imported.schedules.values():
        values = schedule.values(np.linspace(0, schedule.length, 50).round())
        assert np.isfinite(values).all() and values.min() >= 0
    assert plot(imported if imported.schedules else simulate(imported)).data
    errors = {finding.code for finding in check(imported) if finding.severity == "error"}
    assert errors <= {"legacy-format"}
    if has_lessons:
        forecast = simulate(imported).forecast
        for name, ends in imported.curriculum.criteria.items():
            steps = [forecast.change(name, lesson).step for lesson in range(1, len(ends) + 1)]
            reached = [step for step in steps if step is not None]
            assert steps[: len(reached)] == sorted(reached)


def single_changes(imported):
    """Each design that differs from the file's in one value."""
    for name, schedule in list(imported.schedules.items())[:6]:
        if schedule.stack.kind == "piecewise":
            *points, (step, value) = schedule.stack.points
            yield changed(imported, name, stack={"piecewise": {"points": [*points, (step, value + 0.25)]}})
        elif imported.origin.format == "ga3c":
            yield imported.replace(curriculum=imported.curriculum.replace(rolling_window=7))
        else:
            yield changed(imported, name, base=schedule.base * 1.25)
    parameters = imported.curriculum.parameters if imported.curriculum else {}
    for name, (first, *rest) in parameters.items():
        lessons = {name: (first.replace(value=first.value + 0.25), *rest)}
        yield imported.replace(curriculum=imported.curriculum.replace(parameters=parameters | lessons))


@each_file
def test_changing_one_value_changes_one_line(path):
    for wanted in single_changes(open_design(path)):
        assert [line[0] for line in changed_lines(export_back(wanted))] in (["+"], ["-", "+"])


@pytest.mark.parametrize("path", [path for path in PATHS if path.parent.name == "mlagents" or "conf" in path.name[:4]])
def test_a_config_that_trains_today_gets_no_warning(path):
    assert [finding for finding in check_origin(open_design(path)) if finding.severity != "info"] == []


def test_a_renamed_parameter_changes_its_own_line_and_keeps_every_comment():
    imported = open_design(CORPUS / "mlagents" / "two_behaviors_commented.yaml")
    curriculum = renamed(imported.curriculum, "lesson", "level")
    assert changed_lines(export_back(imported.replace(curriculum=curriculum))) == ["-  lesson:", "+  level:"]
    stricter = imported.replace(curriculum=curriculum.with_criteria("level", 1, threshold=5.0))
    expected = imported.origin.text.replace("  lesson:", "  level:").replace("threshold: 4.0", "threshold: 5.0")
    assert export_back(stricter).text == expected


def test_a_warm_up_that_the_old_sac_cannot_take_is_explained():
    imported = open_design(CORPUS / "rllib" / "halfcheetah-sac.yaml")
    stages = [{"linear": {"start": 0, "end": 1, "length": "5%"}}, "constant"]
    wanted = changed(imported, "learning_rate", stack={"sequence": {"stages": stages}})
    result = export_back(wanted)
    assert result.diff == "" and "The notes say why" in result.why_unchanged
    [why] = [note for note in result.notes if "cannot be written" in note]
    assert "old API stack" in why and "new file" in why and "actor_lr" in why
    assert export(wanted, "rllib", new=True).faithful
