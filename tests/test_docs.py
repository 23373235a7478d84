import re
import shlex
import shutil
import sys

import pytest

import schedlab
from schedlab.checks import reference as rules
from schedlab.cli import main
from schedlab.core.bundle import ROOT
from schedlab.schedules.reference import reference

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_stage_reference_is_current():
    assert (ROOT / "docs/stages.md").read_text(encoding="utf-8") == reference()


def test_the_rule_reference_is_current():
    assert (ROOT / "docs/rules.md").read_text(encoding="utf-8") == rules.reference()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, section in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if section:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert section in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_manuals_design_is_sound():
    text = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/schedules.md").read_text(encoding="utf-8"), re.DOTALL)[1]
    assert schedlab.check(schedlab.loads(text)) == []


def first_example(page):
    """The lines of the first block with a command. Where commands begin with $, the other lines are their output."""
    blocks = re.findall(r"^```\w*\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)
    return next(
        (block.splitlines() for block in blocks if re.search(r"^(\$ )?schedlab (?!app|site)", block, re.MULTILINE)), []
    )


@pytest.mark.parametrize("page", [page for page in PAGES if first_example(page)], ids=lambda page: page.name)
def test_a_pages_first_example_runs_and_prints_what_it_shows(page, tmp_path, monkeypatch, capfd):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    lines, printed = first_example(page), ""
    shown = [line for line in lines if lines[0].startswith("$") and not line.startswith("$")]
    for words in (shlex.split(line.removeprefix("$ "), comments=True) for line in lines if line not in shown):
        if words[:1] == ["cd"]:
            monkeypatch.chdir(words[1])
        elif words[:1] == ["schedlab"] and words[1] not in ("app", "site"):
            monkeypatch.setattr(sys, "argv", words)
            with pytest.raises(SystemExit) as stop:
                main()
            printed += "".join(capfd.readouterr())
            assert bool(stop.value.code) == any(line.startswith("error:") for line in shown), printed
    assert [line for line in shown if line.partition("…")[0].strip() not in printed] == []
