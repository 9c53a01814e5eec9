"""Detects where the preamble and header end and the data rows begin."""

from collections import Counter
from statistics import median

from workbench.core.errors import WorkbenchError
from workbench.importing.errors import NoReadingsError
from workbench.importing.parsing.cell_types import (
    DATE,
    EMPTY,
    NUMBER,
    TEXT,
    TIME_OF_DAY,
    classify_cell,
)
from workbench.importing.parsing.keywords import is_fault, is_summary, is_time, parse_boolean
from workbench.importing.parsing.units import is_unit
from workbench.importing.sources.grid import Rows

#: A time column has a timestamp in this fraction of rows; footers and bad cells take the rest.
MIN_TIMESTAMP_FRACTION = 0.4
#: A data row has this fraction of the median number of cells; preamble rows have fewer.
MIN_FULL_ROW_FRACTION = 0.7


def detect_first_row(source_name: str, rows: Rows, cell_types: Rows) -> int:
    """Return the index of the first data row among `rows`, whose cells have `cell_types`."""

    def count_readings(index: int) -> int:
        cells = zip(rows[index], cell_types[index], strict=True)
        return sum(
            cell_type == NUMBER or (cell_type == TEXT and parse_boolean(cell) is not None)
            for cell, cell_type in cells
        )

    reading_counts = {
        index: count for index in range(len(rows)) if (count := count_readings(index))
    }
    timestamp_columns = [
        {index for index, cell_type in enumerate(row) if cell_type in (DATE, TIME_OF_DAY)}
        for row in cell_types
    ]
    last_rows = list(reading_counts)[-20:] or range(len(rows))
    counts = Counter(column for index in last_rows for column in timestamp_columns[index])
    non_summary_rows = [
        index for index in last_rows if not is_summary(rows[index][0] if rows[index] else "")
    ]
    if time_columns := {
        column
        for column, count in counts.items()
        if count >= MIN_TIMESTAMP_FRACTION * len(non_summary_rows)
    }:
        timestamped_rows = [
            index
            for index in reading_counts or range(len(rows))
            if timestamp_columns[index] & time_columns
        ]
        # The preamble may hold timestamps too.
        for index, row in enumerate(rows[: timestamped_rows[:5][-1]]):
            if not timestamp_columns[index] and any(
                is_time(row[column]) for column in time_columns if column < len(row)
            ):
                timestamped_rows = [later for later in timestamped_rows if later > index]
                break
        first_row = timestamped_rows[0]
        while first_row and (
            not any(rows[first_row - 1])
            or _is_data_row(
                cell_types[first_row - 1], cell_types[timestamped_rows[0]], time_columns
            )
        ):
            first_row -= 1
    elif reading_counts:
        if any(
            len(columns) > max(2, len(row) / 2)
            for columns, row in zip(timestamp_columns, rows, strict=True)
        ):
            raise WorkbenchError(
                f"{source_name} has its timestamps across a row. Transpose it, so that they run "
                "down a column (in Excel: Copy, then Paste Special with Transpose)."
            )
        first_row = _detect_first_untimed_row(rows, cell_types, reading_counts)
    else:
        fault_rows = (index for index, row in enumerate(rows) if index and _has_only_faults(row))
        if not (first_row := next(fault_rows, 0)):
            raise NoReadingsError(
                f"{source_name} has no rows of numbers. Check that it is the export with the "
                "readings, and that its separator and encoding are right."
            )
    # The first data rows may have a bad timestamp or only bad values.
    for index in reversed(range(1, first_row)):
        has_bad_timestamp = (
            index in reading_counts
            and time_columns
            and reading_counts[index] >= sum(map(bool, rows[index])) - len(time_columns)
        )
        has_header = any(sum(map(bool, row)) > len(time_columns) for row in rows[:index])
        if (
            has_bad_timestamp and has_header and not _has_row_label(rows[index])
        ) or _has_only_faults(rows[index]):
            first_row = index
        elif any(rows[index]):
            break
    return next(index for index in range(first_row, len(rows)) if any(rows[index]))


def _is_data_row(cell_types: list[str], reference_types: list[str], time_columns: set[int]) -> bool:
    """Return True if a row without numbers has the timestamp and width of a data row."""
    has_timestamp = any(
        cell_types[index] in (DATE, TIME_OF_DAY)
        for index in time_columns
        if index < len(cell_types)
    )
    return has_timestamp and len(cell_types) >= len(reference_types)


def _detect_first_untimed_row(rows: Rows, cell_types: Rows, reading_counts: dict[int, int]) -> int:
    median_width = median(sum(map(bool, rows[index])) for index in list(reading_counts)[-20:])
    counts = Counter(
        column
        for index in reading_counts
        for column, cell_type in enumerate(cell_types[index])
        if cell_type == NUMBER
    )
    columns = [column for column, count in counts.items() if count > len(reading_counts) / 3]

    def is_candidate(index: int) -> bool:
        row = rows[index]
        texts = [
            row[column]
            for column in columns
            if column < len(row) and cell_types[index][column] == TEXT
        ]
        unknown_count = sum(not is_fault(text) and parse_boolean(text) is None for text in texts)
        is_column_numbers = [cell for cell in row if cell] == [
            str(number) for number in range(max(reading_counts[index], 2))
        ]
        return (
            reading_counts[index] > unknown_count
            and not _has_row_label(row)
            and not (index == 0 and is_column_numbers)
        )

    candidates = list(filter(is_candidate, reading_counts)) or list(reading_counts)
    next_cells = [cell for row in rows[candidates[0] + 1 :][:1] for cell in row if cell]
    if candidates[1:] and len(next_cells) > median_width / 2 and all(map(is_unit, next_cells)):
        del candidates[0]  # Numeric tag names above a row of units.
    # The preamble may hold numbers too, but they do not fill a row.
    first_full_row = next(
        (
            index
            for index in candidates
            if sum(map(bool, rows[index])) > MIN_FULL_ROW_FRACTION * median_width
        ),
        candidates[0],
    )
    header_candidates = (
        index
        for index in range(first_full_row)
        if cell_types[index].count(TEXT) > median_width / 2 and index not in candidates
    )
    header = max(
        (index for index in header_candidates if not _has_only_faults(rows[index])), default=None
    )
    if header is None:
        return next(
            index
            for index in candidates
            if len(rows[index]) >= len(rows[first_full_row]) or index == first_full_row
        )
    return next(index for index in candidates if index > header)


def _has_row_label(row: list[str]) -> bool:
    return any(is_time(cell) or is_summary(cell) for cell in row[:2] if classify_cell(cell) == TEXT)


def _has_only_faults(row: list[str]) -> bool:
    cells = [cell for cell in row if cell and classify_cell(cell) != EMPTY]
    has_letters = any(any(map(str.isalpha, cell)) for cell in cells)
    all_faults = all(is_fault(cell) and not is_unit(cell) and cell[0] not in "[<" for cell in cells)
    return has_letters and all_faults and len(cells) > len(row) / 2
