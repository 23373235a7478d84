"""Public configs, their mutants and their exports, before the real ML-Agents parser."""

from tests.conformance.test_mlagents_checks import assert_errors_match_refusals
from tests.conformance.test_mlagents_exports import assert_read_alike, exports_of, parse, plugin
from tests.corpus.files import CORPUS

__all__ = ["plugin"]


def test_check_gives_an_error_whenever_the_parser_refuses_a_mutant(tmp_path):
    assert_errors_match_refusals([path.read_text() for path in sorted((CORPUS / "mlagents").iterdir())], 500, tmp_path)


def test_the_parser_takes_every_export_and_reads_it_as_schedlab_does(tmp_path, plugin):
    patterns = ("mlagents*/*", "rllib/*", "unity_runs/*/*.yaml")
    texts = exports_of(path for pattern in patterns for path in CORPUS.glob(pattern))
    assert len(texts) > 60
    for text, parsed in zip(texts, parse(tmp_path, texts, plugin), strict=True):
        assert_read_alike(text, parsed)
