"""Reads tag names, units and descriptions from the header rows, which may be in any order."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from workbench.core.errors import WorkbenchError
from workbench.data.unit_spellings import is_same_unit
from workbench.importing.layouts.data_region import DataRegion
from workbench.importing.layouts.header_rows import classify_header_rows
from workbench.importing.layouts.time_columns import TIME_SUFFIX
from workbench.importing.parsing import keywords
from workbench.importing.parsing.cell_types import EMPTY
from workbench.importing.parsing.units import (
    split_heading_unit,
    strip_brackets,
)
from workbench.importing.settings import FileFormat
from workbench.importing.sources.grid import Rows

VALUE_SUFFIX = re.compile(r"[\s_.:-]+[(\[]?(value ?y?|wert)[)\]]?$", re.I)


@dataclass
class Header:
    """The tag metadata in the rows above the data."""

    #: By column, and empty where the file gives none.
    names: list[str]
    units: list[str]
    descriptions: list[str]
    #: The one-based source row of each, keyed by its format option; 0 if absent.
    row_numbers: dict[str, int]


def read_header(
    source_name: str,
    region: DataRegion,
    time_columns: Sequence[int],
    pairs: dict[int, int],
    options: FileFormat,
) -> Header:
    """Read the header of `region`. `pairs` maps each paired value column to its time column."""
    header_rows = [_move_pair_headings(row, pairs) for row in region.header_rows]
    value_columns = [
        column
        for column, column_type in enumerate(region.column_types)
        if column not in time_columns
    ]
    if not pairs or len(value_columns) > len(pairs):
        value_columns = [
            column for column in value_columns if region.column_types[column] != EMPTY
        ] or value_columns
    row_numbers = classify_header_rows(
        header_rows,
        value_columns,
        [*time_columns, *range(min([*value_columns, *time_columns]))],
        options,
    )
    blank = [""] * len(region.column_types)
    for option, row in row_numbers.items():
        if row > len(header_rows):
            raise WorkbenchError(
                f"{source_name}: {option} is {row}, but the readings start at row "
                f"{region.first_row + 1}. Correct it, or set first_row."
            )
    names, units, descriptions = (
        list(header_rows[row - 1] if row else blank) for row in row_numbers.values()
    )
    if names[0].startswith("#") and (names[0][1:2] == " " or keywords.is_time(names[0])):
        names[0] = names[0].lstrip("# ")
    if (
        next_row := row_numbers["header_row"] + 1
    ) not in row_numbers.values() and 1 < next_row <= len(header_rows):
        names = _append_subheadings(names, header_rows[next_row - 1], value_columns)
    names = _prepend_groups(names, header_rows[: row_numbers["header_row"]][-2:-1], value_columns)
    units = ["" if unit in ("-", "--") else unit for unit in map(strip_brackets, units)]
    if options.split_units:
        split = [split_heading_unit(heading) for heading in names]
        counts = Counter(short_name.casefold() for short_name, _ in split)
        for column, (short_name, unit) in enumerate(split):
            if is_same_unit(unit, units[column]):
                # "O2 (%)" and "O2 (ppm)" must stay apart.
                names[column] = short_name if counts[short_name.casefold()] == 1 else names[column]
                units[column] = units[column] or unit.strip("-")
    return Header(names, units, descriptions, row_numbers)


def _move_pair_headings(row: list[str], pairs: dict[int, int]) -> list[str]:
    """Move each pair's heading, which may be over either column, to its value column."""
    row = list(row)
    for value_column, time_column in pairs.items():
        if keywords.is_summary(row[time_column]):
            row[value_column] = ""
        elif not row[value_column] or keywords.is_value(row[value_column]):
            unit = split_heading_unit(row[value_column])[1]
            is_generic = keywords.is_time(row[time_column]) or keywords.is_tag(row[time_column])
            row[value_column] = unit if is_generic else TIME_SUFFIX.sub("", row[time_column])
        elif TIME_SUFFIX.search(row[time_column]):
            row[value_column] = VALUE_SUFFIX.sub("", row[value_column])
    return row


def _append_subheadings(
    names: list[str], subheadings: list[str], value_columns: list[int]
) -> list[str]:
    """Combine a merged heading with each of its `subheadings`, such as "Left" and "Right"."""
    joined, name = list(names), ""
    for column, next_column in zip_longest(value_columns, value_columns[1:]):
        name = names[column] or name
        is_merged = not names[column] or (
            next_column is not None and not names[next_column] and subheadings[next_column]
        )
        if is_merged and name and subheadings[column]:
            joined[column] = f"{name} {subheadings[column]}"
    return joined


def _prepend_groups(names: list[str], group_rows: Rows, value_columns: list[int]) -> list[str]:
    """Prefix repeated `names` with the group heading above them, as in "Mill A Flow"."""
    counts, group = Counter(names), ""
    for row in group_rows:
        for column in value_columns:
            group = row[column] or group
            marks_quality = keywords.is_quality(names[column]) or keywords.is_status(names[column])
            if not names[column]:
                names[column] = row[column]
            elif counts[names[column]] > 1 and not marks_quality:
                names[column] = (
                    group
                    if keywords.is_value(names[column]) and group
                    else f"{group} {names[column]}"
                )
    return [name.strip() for name in names]
