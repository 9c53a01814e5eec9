"""Classifies a cell as empty, a number, a date, a time of day or text."""

import re
from functools import lru_cache

from workbench.importing.parsing.numbers import is_number, split_unit_suffix
from workbench.importing.parsing.timestamps import match_template

EMPTY, NUMBER, DATE, TIME_OF_DAY, TEXT = "empty", "number", "date", "clock", "text"
_DIGITS_TO_ONES = bytes.maketrans(b"023456789", b"1" * 9)


def classify_cell(cell: str) -> str:
    """Return the type of `cell`. A `DATE` may include a time; a `TIME_OF_DAY` has no date."""
    return (
        TEXT
        if len(cell) > 80
        else _classify_template(cell.encode(errors="replace").translate(_DIGITS_TO_ONES))
    )


@lru_cache(maxsize=2**14)
def _classify_template(encoded: bytes) -> str:
    template = encoded.decode()
    if not template or re.fullmatch(r":?[-=_]{4,}:?", template):  # A horizontal rule.
        return EMPTY
    if is_number(template):
        return NUMBER
    if pattern := match_template(template.replace("1", "0")):
        return DATE if pattern.style else TIME_OF_DAY
    return NUMBER if split_unit_suffix(template)[1] == "%" else TEXT
