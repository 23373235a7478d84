"""What may import what, outside the package. `lint-imports` holds the rules inside it."""

import re

import pytest

from schedlab.core.bundle import ROOT


def files_matching(folder, pattern):
    found = (path for path in (ROOT / folder).rglob("*.py") if "cases" not in path.parts)
    return [path for path in found if re.search(pattern, path.read_text(encoding="utf-8"), re.MULTILINE)]


@pytest.mark.parametrize(
    ("folder", "forbidden"), [("tests", "benchmarks"), ("benchmarks", "tests"), ("harness", "tests|benchmarks")]
)
def test_tests_and_benchmarks_share_only_the_harness(folder, forbidden):
    assert files_matching(folder, rf"^\s*(from|import) ({forbidden})\b") == []


def test_only_one_suite_reads_third_party_files():
    readers = files_matching("tests", r"tests\.corpus|/ \"shared\"")
    assert {path.parent.name for path in readers if path.name != "test_layout.py"} == {"corpus"}
