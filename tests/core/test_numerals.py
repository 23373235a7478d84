"""One rule for commas, wherever numbers are typed."""

import re

import pytest

from schedlab.core.frozen import to_count, to_number
from schedlab.core.numerals import could_be_pair, split_numbers
from schedlab.forecast.lessons.tuning import parse_starts
from schedlab.schedules import Schedule


@pytest.mark.parametrize(("text", "number"), [("0,003", 0.003), ("−1,5e2", -150), ("1,000,000", 1e6), ("1.234", 1.234)])
def test_one_number(text, number):
    assert to_number(text) == number


def test_a_comma_with_two_meanings_is_asked_about():
    with pytest.raises(ValueError, match=r"Write 1500 or 1\.500"):
        to_number("1,500")
    assert [could_be_pair(text) for text in ("1,5", "1,000", "0,5", "-1,5", "1,000,000")] == [True, True] + [False] * 3


@pytest.mark.parametrize(
    ("text", "options", "numbers"),
    [
        ("100,200, 300", {"in_doubt": "list"}, "100 200 300"),
        ("0,500,1000", {"in_doubt": "list"}, "0 500 1000"),
        ("10,000", {"in_doubt": "list"}, "10000"),
        ("[10,20; 30]", {}, "10 20 30"),
        ("0,5 0,25", {"decimals": True}, "0,5 0,25"),
        ("0,1", {"decimals": True, "least": 2}, "0 1"),
        ("0.1,0.01", {"decimals": True}, "0.1 0.01"),
    ],
)
def test_lists(text, options, numbers):
    assert split_numbers(text, **options) == numbers.split()


@pytest.mark.parametrize("text", ["1,000,2,000", "100,000,200,000", "100 000 200 000", "0,001,0,002"])
def test_a_list_is_never_cut_inside_a_number(text):
    with pytest.raises(ValueError, match="one number or several"):
        split_numbers(text, in_doubt="list")


@pytest.mark.parametrize(
    ("text", "starts"),
    [("100,200", [100, 200]), ("12,500; 25,500", [12_500, 25_500]), ("5,000", [5000]), ("10,100%", [10, "100%"])],
)
def test_starts(text, starts):
    assert parse_starts(text) == starts


COUNTS = {
    "10,000": 10_000,
    "10 000": 10_000,
    "10\u202f000": 10_000,
    "1 500 000": 1_500_000,
    "1.000.000": 1_000_000,
    "10k": 10_000,
    "10 K": 10_000,
    "2M": 2_000_000,
    "1.5M": 1_500_000,
    "4.1M": 4_100_000,
    "5e6": 5_000_000,
}


@pytest.mark.parametrize(("text", "count"), COUNTS.items())
def test_a_count_is_spelt_alike_in_every_field_and_list(text, count):
    torch = Schedule(base=1, length=text, stack={"MultiStepLR": {"milestones": split_numbers(f"5, {text}")}})
    shape = Schedule(base=1, length=5, stack={"linear": {"length": text}})
    assert (to_count(text), torch.length, shape.stack.length) == (count, count, count)
    assert torch.stack.milestones == (5, count)
    assert parse_starts(text) == [count]


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("10.000", "thousands or decimals. Write 10000 or 10."),
        ("1,500k", "thousands or decimals"),
        ("1,5", "not a whole number"),
        ("1.2345k", "not a whole number"),
        ("ten", "such as 500, 10,000, 10k or 2M"),
        ("10kk", "'10kk' is not a count"),
        ("1..5k", "'1..5k' is not a count"),
        ("", "An empty value is not a count"),
    ],
)
def test_a_bad_count_gets_advice_on_counts(text, advice):
    with pytest.raises(ValueError, match=re.escape(advice)):
        to_count(text)


def test_torch_keeps_its_fractions_of_a_step():
    assert Schedule(base=1, length=5, stack={"StepLR": {"step_size": "2.5"}}).stack.step_size == 2.5


@pytest.mark.parametrize("text", ["10k", "10 000", "10,000"])
def test_other_numbers_do_not_gain_the_spellings(text):
    with pytest.raises(ValueError):
        to_number(text)


@pytest.mark.parametrize(
    ("text", "starts"),
    [
        ("10 %, 20 %", ["10%", "20%"]),
        ("10 % 20 %", ["10%", "20%"]),
        ("10k 1.5 M", [10_000, 1_500_000]),
        ("10k,20k", [10_000, 20_000]),
        ("10 000 20 000", [10_000, 20_000]),
        ("12 500, 25 500", [12_500, 25_500]),
        ("100 200 300", [100, 200, 300]),
        ("50 100,000", [50, 100_000]),
        ("10, 50 100%", [10, 50, "100%"]),
    ],
)
def test_spaces_inside_and_between_counts(text, starts):
    assert parse_starts(text) == starts


def test_a_row_of_a_table_takes_a_spaced_step():
    assert split_numbers("10 000, 0.5", decimals=True, least=2) == ["10000", "0.5"]
    assert split_numbers("10 %, 0.5", decimals=True, least=2) == ["10%", "0.5"]
