"""Number parsing with either decimal mark. Other text is kept as the reason for a NaN."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from threading import Lock

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.core.records import Array
from workbench.importing.parsing.keywords import normalise_whitespace, parse_boolean
from workbench.importing.parsing.string_buffers import build_string_array, get_string_buffers
from workbench.importing.parsing.units import is_unit

_GROUP_SEPARATORS = " '’\u00a0\u202f\u2009"
_SWAP_MARKS = str.maketrans(".,", ",.")


def _build_patterns(decimal_mark: str, group_mark: str) -> tuple[str, str]:
    """Return regexes for an ungrouped number, and one with thousands or Indian grouping."""
    thousands = f"[0-9]{{0,2}}([{group_mark}{_GROUP_SEPARATORS}][0-9]{{3}})+"
    lakhs = "[0-9]?(,[0-9]{2})+,[0-9]{3}" if group_mark == "," else thousands
    return (
        f"[+-]?([0-9]+([{decimal_mark}][0-9]*)?|[{decimal_mark}][0-9]+)([eE][+-]?[0-9]+)?",
        f"[+-]?[1-9]({thousands}|{lakhs})([{decimal_mark}][0-9]*)?",
    )


_PLAIN, _GROUPED = _build_patterns(".", ",")
#: The regex of a number, by decimal mark.
NUMBER_PATTERNS = {"point": f"{_PLAIN}|{_GROUPED}", "comma": "|".join(_build_patterns(",", "."))}
#: Valid with either decimal mark, with values that differ by a factor of 1000.
AMBIGUOUS_NUMBER = r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}"
OTHER_TEXT = "other text"


class StringTable:
    """Thread-safe interning of strings as integer codes. The empty string has code 0."""

    def __init__(self, max_size: int) -> None:
        self.texts = [""]
        self._codes, self._max_size, self._lock = {"": 0}, max_size, Lock()

    def intern_text(self, text: str) -> int:
        """Return the code of `text`. Past `max_size`, new non-boolean text is `OTHER_TEXT`."""
        with self._lock:
            if (
                text not in self._codes
                and len(self.texts) > self._max_size
                and parse_boolean(text) is None
            ):
                text = OTHER_TEXT
            if text not in self._codes:
                self._codes[text] = len(self.texts)
                self.texts.append(text)
            return self._codes[text]


@dataclass
class ParsedNumbers:
    """The result of `parse_numbers`. `values` is NaN where a cell is empty or text."""

    values: Array
    #: Indices of the non-numeric cells, and their codes in the string table.
    text_indices: Array
    text_codes: Array
    #: Cells valid only with the other decimal mark, and cells such as 1,234 read as thousands.
    other_mark_indices: Array
    ambiguous_indices: Array


def match_cells(cells: pa.Array, pattern: str) -> Array:
    """Return a boolean mask of the `cells` that fully match the regex `pattern`."""
    matched = pc.match_substring_regex(cells, f"^(?:{pattern})$")
    return matched.fill_null(False).to_numpy(zero_copy_only=False)


def parse_numbers(cells: pa.Array, decimal_mark: str, string_table: StringTable) -> ParsedNumbers:
    """Parse string `cells` with `decimal_mark` ("point" or "comma"), interning non-numbers.

    Tries an Arrow cast, then regexes, then Python, each on the cells that remain.
    """
    data, offsets = get_string_buffers(cells)
    if decimal_mark == "comma":
        data = data ^ ((data | 2) == ord(".")).view(np.uint8) * np.uint8(2)  # Swaps . and ,
    non_empty = offsets[1:] > offsets[:-1]
    ends_in_digit = non_empty & (data.take(offsets[1:] - 1, mode="clip") - np.uint8(48) < 10)
    try:
        values = _cast_to_float(build_string_array(data, offsets, ends_in_digit))
        remaining = np.flatnonzero(non_empty ^ ends_in_digit)
    except pa.ArrowInvalid:
        values, remaining = np.full(len(cells), np.nan), np.flatnonzero(non_empty)
    no_indices = remaining[:0]
    if not len(remaining):
        return ParsedNumbers(values, no_indices, no_indices, no_indices, no_indices)
    ambiguous = no_indices
    if (data.take(offsets[remaining + 1] - 1) <= ord("9")).any():  # Status text ends in a letter.
        remaining_cells = pc.ascii_trim_whitespace(
            build_string_array(data, offsets).take(remaining)
        )
        matched = match_cells(remaining_cells, _PLAIN)
        values[remaining[matched]] = _cast_to_float(remaining_cells.filter(matched))
        remaining, remaining_cells = remaining[~matched], remaining_cells.filter(~matched)
        matched = match_cells(remaining_cells, _GROUPED)
        grouped = remaining_cells.filter(matched)
        values[remaining[matched]] = _cast_to_float(
            pc.replace_substring_regex(grouped, f"[,{_GROUP_SEPARATORS}]", "")
        )
        ambiguous = remaining[matched][match_cells(grouped, AMBIGUOUS_NUMBER)]
        remaining = remaining[~matched]

    distinct = cells.take(remaining).dictionary_encode()
    text_indices, texts = distinct.indices.to_numpy(), distinct.dictionary.to_pylist()
    with_mark = np.array([_parse_number(text, decimal_mark) for text in texts])
    with_other_mark = np.array(
        [_parse_number(text, "point" if decimal_mark == "comma" else "comma") for text in texts]
    )
    numbers = np.where(np.isnan(with_mark), with_other_mark, with_mark)
    codes = [
        string_table.intern_text(normalise_whitespace(text)[:80]) if np.isnan(value) else 0
        for text, value in zip(texts, numbers, strict=True)
    ]
    values[remaining] = numbers[text_indices]
    other_mark = remaining[(np.isnan(with_mark) & ~np.isnan(with_other_mark))[text_indices]]
    return ParsedNumbers(
        values, remaining, np.array(codes, int)[text_indices], other_mark, ambiguous
    )


def is_number(text: str) -> bool:
    """Return True if `text` is a number with either decimal mark."""
    return not (np.isnan(_parse_number(text, "point")) and np.isnan(_parse_number(text, "comma")))


def parse_any_number(text: str) -> float:
    """Parse `text` with a decimal point, or failing that a comma; NaN if it is no number."""
    value = _parse_number(text, "point")
    return _parse_number(text, "comma") if np.isnan(value) else value


def split_unit_suffix(text: str) -> tuple[str, str]:
    """Split a cell such as "3.9 %" into number and unit; otherwise return `(text, "")`."""
    match = re.fullmatch(r"([-+\d., ]*\d) ?(\D.*)", text)
    return (match[1], match[2]) if match and is_unit(match[2]) else (text, "")


def _cast_to_float(cells: pa.Array) -> Array:
    return cells.cast(pa.float64()).to_numpy(zero_copy_only=False, writable=True)


@lru_cache(maxsize=2**12)
def _parse_number(text: str, decimal_mark: str) -> float:
    """Parse `text`, accepting full-width digits, U+2212 minus and Excel's text prefixes."""
    if len(text) > 80:
        return np.nan
    text = unicodedata.normalize("NFKC", text).strip().replace("−", "-").lstrip("'=").strip('"')
    if not re.fullmatch(NUMBER_PATTERNS[decimal_mark], text):
        return np.nan
    return float(
        re.sub(
            f"[,{_GROUP_SEPARATORS}]",
            "",
            text.translate(_SWAP_MARKS) if decimal_mark == "comma" else text,
        )
    )
