"""Formatting and parsing of numbers and lists."""

import pytest

from workbench.core.errors import WorkbenchError
from workbench.core.text import FixedPrecision, format_list, format_number, parse_number


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (1086.234, "1,086"),
        (0.012345, "0.01235"),
        (12.0, "12"),
        (float("nan"), "–"),
        (FixedPrecision(-0.001, 1), "0.0"),
        (FixedPrecision(2.26, 1, signed=True), "+2.3"),
    ],
)
def test_numbers_read_as_an_engineer_writes_them(value, text):
    assert format_number(value) == text


def test_typed_numbers_take_either_decimal_mark_unless_ambiguous():
    assert parse_number(" 3,5") == parse_number("3.5") == 3.5
    for text in ("1,234", "nan", "three"):
        with pytest.raises(WorkbenchError, match=text):
            parse_number(text)


def test_long_lists_are_truncated():
    assert [format_list("A"), format_list("ABC"), format_list("ABCDE", 3)] == [
        "A",
        "A, B and C",
        "A, B and 3 more",
    ]
