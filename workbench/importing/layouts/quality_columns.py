"""Detects quality columns and the value columns that they apply to."""

import re
from collections import Counter

from workbench.core.text import fold_text
from workbench.importing.layouts.data_region import DataRegion
from workbench.importing.parsing import keywords
from workbench.importing.parsing.cell_types import NUMBER
from workbench.importing.parsing.numbers import parse_any_number
from workbench.importing.parsing.quality_standards import decode_status_codes, parse_quality_code

#: The OPC DA code for good quality.
OPC_GOOD = 192
#: Historians use few quality codes; a column with more distinct values holds readings.
MAX_DISTINCT_CODES = 11
#: The fraction of cells with a good code that identifies a quality column without a heading.
MIN_GOOD_FRACTION = 0.3


def detect_quality_columns(
    region: DataRegion, names: list[str], columns: list[int], configured: int | None, is_long: bool
) -> tuple[dict[int, int], set[int]]:
    """Return the quality column of each of `columns` that has one, and all non-value columns."""

    def has_quality_codes(column: int) -> bool:
        """Judge by the cells, since a heading like "Mill A status" is often a digital tag."""
        cells = Counter(region.get_non_empty(column))
        if len(cells) > MAX_DISTINCT_CODES or keywords.is_value(names[column]):
            return False
        good = (cell for cell in cells if keywords.is_good(cell) or cell == str(OPC_GOOD))
        return sum(cells[cell] for cell in good) > MIN_GOOD_FRACTION * cells.total()

    def has_integers(column: int) -> bool:
        cells = region.get_non_empty(column)
        return sum(parse_any_number(cell) % 1 > 0 for cell in cells) <= len(cells) // 12

    def has_quality_heading(column: int) -> bool:
        if keywords.is_status(names[column]) and not is_long:
            # A state such as "Start-up" describes the plant, not the quality of a reading.
            predicates = (keywords.is_good, keywords.is_fault, str.isdecimal)
            codes = set(region.get_non_empty(column))
            return (has_quality_codes(column) or any(map(keywords.is_good, codes))) and all(
                any(predicate(cell) for predicate in predicates) for cell in codes
            )
        return (
            keywords.is_quality(names[column]) or keywords.is_status(names[column])
        ) and has_integers(column)

    def is_unnamed_quality(column: int) -> bool:
        if is_long and not any(names) and column == columns[0] + 1:
            return has_integers(column)
        return column != columns[0] and (is_long or not names[column]) and has_quality_codes(column)

    def is_tag_flag(column: int, suffix_match: re.Match[str]) -> bool:
        """Tell a tag's flag column from tags such as "Steam quality" or "Mill A status"."""
        codes, quality_keyword = set(region.get_non_empty(column)), suffix_match["quality"]
        if _has_letter_flags(codes) or (codes and _has_status_codes(codes, bool(quality_keyword))):
            return True
        if (
            quality_keyword
            and codes
            and all(
                keywords.parse_boolean(code) is not None or code in ("Y", "N") for code in codes
            )
        ):
            return True
        every_tag_has_one = len(columns) >= 4 and all(map(suffix_matches.get, columns[1::2]))
        return (
            bool(quality_keyword or every_tag_has_one)
            and has_integers(column)
            and len(codes) < 6
            and bool(codes & {"0", "1"})
        )

    def find_described_tag(column: int) -> int | None:
        """Match a column such as "NOx source" to its tag, if it has only words for good and bad."""
        words, name = set(region.get_non_empty(column)), fold_text(names[column])
        has_flags = (
            len(words) <= MAX_DISTINCT_CODES
            and any(map(keywords.is_good, words))
            and _has_status_codes(words, False)
        )
        stems = (
            [tag for tag in tags if tag and tag != name and name.startswith(tag)]
            if has_flags
            else []
        )
        return tags[max(stems, key=len)] if stems else None

    suffix_matches = {
        column: keywords.QUALITY_SUFFIX.fullmatch(fold_text(names[column])) for column in columns
    }
    tags = {fold_text(names[column]): column for column in columns}
    per_tag, shared = {}, []
    for column, suffix_match in suffix_matches.items():
        if column == configured or has_quality_heading(column):
            shared.append(column)
        elif suffix_match and (
            suffix_match["method"]
            or has_quality_codes(column)
            or (suffix_match[1] in tags and is_tag_flag(column, suffix_match))
        ):
            stems = (other for name, other in tags.items() if name.startswith(suffix_match[1]))
            value_column = tags.get(suffix_match[1], column - 1 if column - 1 in stems else None)
            if value_column is not None:
                per_tag[value_column] = column
        elif (value_column := find_described_tag(column)) is not None:
            per_tag[value_column] = column
        elif is_unnamed_quality(column):
            shared.append(column)
    non_value_columns = {*per_tag.values(), *shared}
    value_columns = [column for column in columns if column not in non_value_columns]
    if configured in shared:
        return dict.fromkeys(value_columns, configured), non_value_columns
    if len(shared) > 1 and not is_long and all(column - 1 in value_columns for column in shared):
        return {column - 1: column for column in shared} | per_tag, non_value_columns
    if shared:
        best = max(
            shared,
            key=lambda column: (
                bool(region.get_non_empty(column)),
                "opc" in names[column].casefold(),
                "detail" not in names[column].casefold(),
                keywords.is_quality(names[column]),
                region.column_types[column] == NUMBER,
            ),
        )
        return dict.fromkeys(value_columns, best) | per_tag, non_value_columns
    return per_tag, non_value_columns


def _has_letter_flags(codes: set[str]) -> bool:
    """Return True for emission monitor flags: N (normal) or V (valid), among C, M and so on."""
    all_letters = all(code.isalpha() and len(code) < 3 and code != "Y" for code in codes)
    return all_letters and bool(codes & {"N", "V"})


def _has_status_codes(codes: set[str], has_quality_heading: bool) -> bool:
    """Return True if `codes` are words for good and bad, or the numbers of an OPC standard."""
    if all(keywords.is_good(code) or keywords.is_fault(code) for code in codes):
        return True
    numbers = [number for code in codes if (number := parse_quality_code(code)) is not None]
    # A status word may happen to have the bits of a good code, but is seldom exactly 192.
    return (
        (has_quality_heading or OPC_GOOD in numbers)
        and len(numbers) == len(codes) <= MAX_DISTINCT_CODES
        and not any(number % 1 for number in numbers)
        and decode_status_codes(numbers, is_opc=False) is not None
    )
