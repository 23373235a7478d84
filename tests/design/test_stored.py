"""Design files that release 1.2.0 wrote, each with its source's text, open and save whole."""

from pathlib import Path

import pytest
import yaml

import schedlab
from schedlab.frameworks.source import Source

STORED = Path(__file__).with_name("stored")
PATHS = sorted(STORED.glob("*.yaml"))


def written_back(design):
    return schedlab.export(design, into=Source.from_origin(design.origin))


def added_lines(export):
    return [line[1:].strip() for line in export.diff.splitlines() if line[0] == "+" and line[:3] != "+++"]


@pytest.mark.parametrize("path", [path for path in PATHS if path.stem != "notebook"], ids=lambda path: path.stem)
def test_it_saves_whole(path, tmp_path):
    schedlab.save(schedlab.load(path), tmp_path / "again.yaml")
    assert yaml.safe_load((tmp_path / "again.yaml").read_bytes()) == yaml.safe_load(path.read_bytes())


def test_a_notebooks_lines_become_cells_and_lines():
    stored = yaml.safe_load((STORED / "notebook.yaml").read_bytes())["origin"]
    design = schedlab.load(STORED / "notebook.yaml")
    [assumption] = schedlab.assumptions(design)
    [finding] = schedlab.check(design)
    assert design.origin.text == stored["text"]
    assert [(each.location.cell, each.line) for each in (assumption, finding)] == [(2, 2), (3, 2)]


# OneCycleLR overwrites the base, so that edit would change nothing in the Lightning script.
@pytest.mark.parametrize("path", [path for path in PATHS if "script_" not in path.stem], ids=lambda path: path.stem)
def test_an_edit_goes_back_into_its_source(path):
    design = schedlab.load(path)
    schedule = design.schedules["learning_rate"]
    export = written_back(design.with_schedule("learning_rate", schedule.replace(base=2 * schedule.base)))
    assert export.is_edit and export.faithful and added_lines(export)


def test_a_stored_finding_keeps_its_fix():
    design = schedlab.load(STORED / "script_with_finding.yaml")
    [fix] = [finding.fix for finding in schedlab.check(design) if finding.fix]
    assert fix.apply(design).schedules == schedlab.load(STORED / "script_after_fix.yaml").schedules


@pytest.mark.parametrize(("name", "written"), [("script_after_fix", "interval"), ("config_after_fix", "max_steps")])
def test_a_stored_fix_is_still_a_change_to_the_users_file(name, written):
    [line] = added_lines(written_back(schedlab.load(STORED / f"{name}.yaml")))
    assert written in line
