"""Splits a grid's sampled rows into header and data, and infers each column's type."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import zip_longest

from workbench.core.errors import WorkbenchError
from workbench.importing.errors import NoReadingsError
from workbench.importing.layouts.first_row import detect_first_row
from workbench.importing.parsing.cell_types import (
    DATE,
    EMPTY,
    NUMBER,
    TEXT,
    TIME_OF_DAY,
    classify_cell,
)
from workbench.importing.parsing.keywords import is_fault, is_summary, is_time, parse_boolean
from workbench.importing.parsing.units import normalise_heading
from workbench.importing.sources.grid import Grid, Rows


@dataclass
class DataRegion:
    """The data rows of a grid, as sampled. `first_row` is their zero-based start."""

    first_row: int
    #: The rows above the data, padded or cut to the table's width.
    header_rows: Rows
    #: A sample of each column's cells, and their predominant type.
    column_samples: Rows
    column_types: list[str]
    ends_with_totals: bool
    #: Cells from further down, for the columns that are empty in the first rows.
    late_cells: dict[int, list[str]]

    def get_headings(self, column: int) -> list[str]:
        """Return the non-empty header cells of `column`, from top to bottom."""
        return [row[column] for row in self.header_rows[-12:] if row[column]]

    def get_non_empty(self, column: int) -> list[str]:
        """Return the non-empty sampled cells of `column`."""
        return [*filter(None, self.column_samples[column]), *self.late_cells.get(column, ())]


def detect_data_region(
    grid: Grid, first_row: int | None, late_cells: dict[int, list[str]]
) -> DataRegion:
    """Sample the data region of `grid`, from zero-based `first_row` or else a detected row.

    `late_cells` give the type of the columns that are empty in the head of `grid`.
    """
    rows = [[cell.strip() for cell in row] for row in grid.head]
    cell_types = [[classify_cell(cell) for cell in row] for row in rows]
    if first_row is None:
        if grid.tail:
            _check_preamble_length(grid)
        first_row = detect_first_row(grid.name, rows, cell_types)
    if not any(map(any, rows[first_row:])):
        raise NoReadingsError(
            f"{grid.name} has no rows of readings. Export it again with its data."
        )
    sample = [row for row in rows[first_row:] if any(row)]
    header_rows = [[normalise_heading(cell) for cell in row] for row in rows[:first_row]]
    header_rows = [
        row if set(cell_types[index]) != {EMPTY} else [] for index, row in enumerate(header_rows)
    ]
    row_widths = sorted(map(_get_used_width, sample))
    header_width = max(
        (_get_used_width(row) for row in header_rows[-6:] if sum(map(bool, row)) > 1), default=0
    )
    # A minority of rows wider than the header are malformed, not extra columns.
    width = max(header_width, row_widths[len(row_widths) // 2]) if header_width else row_widths[-1]
    stored_width = len(max(rows[:first_row], key=len, default=[]))
    width = max(width, min(row_widths[-1], stored_width))
    if grid.detected_format.get("separator") in ("space", "aligned") or header_width > 1:
        header_rows = _align_headings(grid, header_rows, cell_types[first_row:], width)
    width = max(width, max(late_cells, default=-1) + 1)
    sample += [[cell.strip() for cell in row] for row in grid.tail]
    sample = [row for row in sample if any(row)]
    totals = [row for row in sample[1:][-8:] if is_summary(next(filter(None, row)))]
    sample = [row for row in sample if row not in totals] or sample
    columns = [list(cells[1:]) for cells in zip_longest([""] * width, *sample, fillvalue="")]
    types_by_column = list(zip_longest([EMPTY] * width, *cell_types[first_row:], fillvalue=EMPTY))[
        :width
    ]
    column_types = [
        _infer_column_type(tuple(map(classify_cell, cells)), cells)
        if (cells := late_cells.get(column))
        else _infer_column_type(types_by_column[column], columns[column])
        for column in range(width)
    ]
    return DataRegion(
        first_row,
        [[*row, *[""] * width][:width] for row in header_rows],
        columns[:width],
        column_types,
        bool(totals),
        late_cells,
    )


def _check_preamble_length(grid: Grid) -> None:
    """Raise if the last rows of `grid` are data, but its head ends before any such row."""

    def collect_types(rows: Rows) -> list[set[str]]:
        # The separator was detected from the head, so it may not be that of the data.
        return [
            {
                classify_cell(part.strip())
                for cell in row[:60]
                for part in (cell, *re.split("[,;\t|]", cell))
            }
            for row in rows
            if any(row)
        ]

    head_types, tail_types = set().union(*collect_types(grid.head[-30:])), collect_types(grid.tail)
    has_late_dates = (
        DATE not in head_types
        and sum({DATE, NUMBER} <= types for types in tail_types) > len(tail_types) / 2
    )
    if has_late_dates or (
        head_types <= {TEXT, EMPTY}
        and not any(
            is_fault(cell) or parse_boolean(cell) is not None for cell in grid.head[-1] if cell
        )
        and any(NUMBER in types for types in tail_types[-3:])
    ):
        raise NoReadingsError(
            f"{grid.name} has no readings in its first {len(grid.head):,} rows, so it is over the "
            f"limit of {len(grid.head):,} rows above the readings. Delete the title rows."
        )


def _get_used_width(row: list[str]) -> int:
    return max((index + 1 for index, cell in enumerate(row) if cell), default=0)


def _infer_column_type(cell_types: tuple[str, ...], cells: list[str]) -> str:
    counts = Counter(cell_types)
    modal_type = max((DATE, TIME_OF_DAY, NUMBER), key=counts.__getitem__)
    if not counts[TEXT] or counts[modal_type] >= counts[TEXT]:
        return modal_type if counts[modal_type] else EMPTY
    texts = [cell for cell in cells if classify_cell(cell) == TEXT]
    if 2 * sum(is_fault(text) or parse_boolean(text) is not None for text in texts) > len(texts):
        return modal_type if counts[modal_type] else NUMBER
    return modal_type if modal_type == DATE and counts[DATE] > 0.3 * counts[TEXT] else TEXT


def _align_headings(grid: Grid, header_rows: Rows, cell_types: Rows, width: int) -> Rows:
    """Shift `header_rows` right if the data rows have one extra leading cell."""
    header_width = max(map(len, header_rows), default=0)
    if header_width < 2 or header_width >= width:
        return header_rows
    leading_types = cell_types[0][:3]
    names = next(row for row in reversed(header_rows) if len(row) == header_width)
    if leading_types[:2] == [DATE, TIME_OF_DAY] and is_time(names[0]) and not is_time(names[1]):
        if header_width == width - 1:
            return [
                [*row[:1], "", *row[1:]] if len(row) == header_width else row for row in header_rows
            ]
    elif header_width == width - 1 and leading_types[0] in (DATE, TEXT) and not is_time(names[0]):
        return [["", *row] if len(row) == header_width else row for row in header_rows]
    if grid.detected_format.get("separator") in ("comma", "space"):
        raise WorkbenchError(
            f"{grid.name} has {header_width} headings but {width} cells in a row, so values cannot "
            "be matched to tags. The separator may also be inside its numbers or words. Export it "
            "with tabs or semicolons."
        )
    return header_rows
