"""Detects and transposes a table that has a row per tag, and a column per test or time."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import fmean

import pyarrow as pa

from workbench.core.errors import WorkbenchError
from workbench.core.text import format_list
from workbench.importing.errors import MAX_COLUMNS, NoReadingsError, check_table_size
from workbench.importing.parsing import keywords
from workbench.importing.parsing.cell_types import DATE, NUMBER, TEXT, TIME_OF_DAY, classify_cell
from workbench.importing.parsing.units import is_unit, split_heading_unit
from workbench.importing.sources.grid import Block, Grid, Rows
from workbench.importing.sources.in_memory import build_grid

#: The corner of the table that is examined, and the leading columns that may name the tags.
SAMPLE_SIZE, MAX_LABEL_COLUMNS = 60, 4
#: The fraction of rows with a distinct name, and with a known unit.
MIN_NAME_FRACTION, MIN_UNIT_FRACTION = 0.7, 0.4


@dataclass
class _Structure:
    name_column: int
    unit_column: int | None
    first_value_column: int
    #: The first row with a cell for each test. It may hold headings or readings.
    first_row: int
    has_headings: bool
    #: Whether the headings or the units show that the rows are tags.
    is_evident: bool


def transpose_if_needed(grid: Grid, layout: str | None) -> Grid | None:
    """Return `grid` transposed if its tags are in rows, as detected or as `layout` states."""
    structure = _detect_structure(grid) if layout in (None, "transposed") else None
    if structure and (structure.is_evident or layout):
        return _transpose_table(grid, structure)
    if layout == "transposed":
        raise WorkbenchError(
            f"{grid.name} has no column of tag names with readings beside it. Change layout."
        )
    return None


def _detect_structure(grid: Grid) -> _Structure | None:
    sample = [[cell.strip() for cell in row[:SAMPLE_SIZE]] for row in grid.head[:SAMPLE_SIZE]]
    width = max(map(len, sample), default=0)
    sample = [[*row, *[""] * (width - len(row))] for row in sample]
    rows = [row for row in sample if sum(classify_cell(cell) == NUMBER for cell in row) > 1]
    if not rows:
        return None

    def compute_fraction(column: int, predicate: Callable[[str], bool]) -> float:
        return fmean(predicate(row[column]) for row in rows)

    def has_names(column: int) -> bool:
        names = {row[column] for row in rows if classify_cell(row[column]) == TEXT}
        return len(names) >= MIN_NAME_FRACTION * len(rows) and not all(map(is_unit, names))

    name_column = next(filter(has_names, [*range(min(width, MAX_LABEL_COLUMNS)), width - 1]), None)
    if name_column is None or any(compute_fraction(i, _is_timestamp) > 0.5 for i in range(width)):
        return None
    others = range(name_column + 1, width) or range(name_column)
    unit_column = next(
        (i for i in others if compute_fraction(i, is_unit) >= MIN_UNIT_FRACTION), None
    )
    value_columns = [
        column
        for column in others
        if compute_fraction(column, lambda cell: classify_cell(cell) == NUMBER) >= 0.5
    ]
    full_rows = [
        index
        for index, row in enumerate(sample)
        if fmean(bool(row[i]) for i in value_columns or [0]) > 0.7
    ]
    if len(value_columns) < 2 or not full_rows:
        return None
    first_row = sample[full_rows[0]]
    headings = [first_row[column] for column in value_columns if first_row[column]]
    is_numbered = keywords.is_test(first_row[name_column]) or headings == [
        str(number + 1) for number in range(len(headings))
    ]
    has_headings = is_numbered or not any(classify_cell(cell) == NUMBER for cell in headings)
    units = [
        split_heading_unit(row[name_column])[1] if unit_column is None else row[unit_column]
        for row in rows
    ]
    has_row_units = (
        len(set(filter(is_unit, units))) > 1
        and fmean(map(is_unit, units)) >= MIN_UNIT_FRACTION
        # A tag list also has a unit in each row, beside its ranges.
        and fmean(map(_is_reference, headings)) < 0.5
        and not any(split_heading_unit(cell)[1] and not cell[0].isdigit() for cell in headings)
    )
    is_evident = (
        has_row_units
        or fmean(keywords.is_test(cell) or _is_timestamp(cell) for cell in headings) > 0.6
        or (
            has_headings
            and is_numbered
            and keywords.is_test(first_row[name_column])
            and all(map(str.isdecimal, headings))
        )
    )
    return _Structure(
        name_column, unit_column, value_columns[0], full_rows[0], has_headings, is_evident
    )


def _is_timestamp(cell: str) -> bool:
    return classify_cell(cell) in (DATE, TIME_OF_DAY)


def _is_reference(heading: str) -> bool:
    """Return True if `heading` is of design values, limits, statistics or remarks, not a test."""
    predicates = (keywords.is_limit, keywords.is_summary, keywords.is_remark)
    return bool(keywords.make_comparison_key(heading)) and any(
        is_kind(heading) for is_kind in predicates
    )


def _transpose_table(grid: Grid, structure: _Structure) -> Grid:
    rows: Rows = []
    for load in grid.get_block_loaders(structure.first_row, max(map(len, grid.head)), {}):
        # Section titles, notes and totals are not tags.
        rows += [
            row
            for row in load().to_rows()
            if any(row[structure.first_value_column :])
            and not keywords.is_summary(row[structure.name_column])
        ]
        check_table_size(grid.name, 1, len(rows))
    value_columns, unused_headings = [], []
    for column, heading in enumerate(
        cell.strip() * structure.has_headings for cell in next(iter(rows), ())
    ):
        if column in (structure.name_column, structure.unit_column):
            continue
        if column >= structure.first_value_column and not _is_reference(heading):
            value_columns += [column] * any(row[column] for row in rows)
        elif heading:
            unused_headings.append(heading)
    if not value_columns:
        raise NoReadingsError(f"{grid.name} has no column of tests. Change layout.")
    columns = [
        [
            row[structure.name_column],
            "" if structure.unit_column is None else row[structure.unit_column],
            *(row[column] for column in value_columns),
        ]
        for row in rows
    ]
    if structure.has_headings:
        headings = [cell.strip() for cell in columns[0][2:]]
        columns[0] = (
            ["Time", "", *headings]
            if _is_timestamp(headings[0])
            else ["Test", "", *(f"Test {cell}" if cell.isdecimal() else cell for cell in headings)]
        )
    block = Block([pa.array(cells, pa.string()) for cells in columns])
    return replace(
        build_grid(grid.name, [block], grid.detected_format),
        declared_options={"header_row": 1, "unit_row": 2, "description_row": 0, "first_row": 3},
        notes=[f"Columns not used: {format_list(unused_headings, MAX_COLUMNS)}."]
        * bool(unused_headings),
    )
