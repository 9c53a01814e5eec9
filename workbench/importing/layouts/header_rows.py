"""Decides which header rows hold the tag names, the units and the descriptions."""

import re
from collections.abc import Callable
from statistics import fmean

from workbench.importing.parsing import keywords
from workbench.importing.parsing.cell_types import TEXT, classify_cell
from workbench.importing.parsing.units import (
    is_unit,
    strip_brackets,
)
from workbench.importing.settings import FileFormat
from workbench.importing.sources.grid import Rows

#: A row of units needs this fraction of known units, since plants also invent their own.
MIN_UNIT_FRACTION = 0.4
#: A row of names may have this fraction of cells that look like units, such as "MW" or "T".
MAX_NAME_ROW_UNIT_FRACTION = 0.6
#: If more headings than this are generic ("Value"), the tag names are in another row.
MAX_GENERIC_FRACTION = 0.3


def classify_header_rows(
    header_rows: Rows, value_columns: list[int], label_columns: list[int], options: FileFormat
) -> dict[str, int]:
    """Return the one-based row for header_row, unit_row and description_row; 0 if absent.

    Rows are scored by their cells in `value_columns` and their labels in `label_columns`.
    Rows set in `options` take precedence.
    """
    cells = {
        row_index + 1: [row[column] for column in value_columns if row[column]]
        for row_index, row in enumerate(header_rows)
    }
    cells = {row: row_cells for row, row_cells in cells.items() if row_cells}

    def has_label(row: int, predicate: Callable[[str], bool]) -> bool:
        return any(
            predicate(header_rows[row - 1][column])
            for column in label_columns[:2]
            if header_rows[row - 1][column]
        )

    def compute_fraction(row: int, predicate: Callable[[str], object]) -> float:
        return fmean(bool(predicate(cell)) for cell in cells[row])

    def score_unit_row(row: int) -> float:
        if has_label(row, keywords.is_unit_heading):
            return 2
        return compute_fraction(
            row,
            lambda cell: is_unit(cell) or strip_brackets(cell) != cell or cell in ("-", "--"),
        )

    def compute_mean_words(row: int) -> float:
        return fmean(len(cell.split()) for cell in cells[row])

    def is_full(row: int) -> bool:
        is_title = (
            sum(map(bool, header_rows[row - 1])) == 1 < len(header_rows[row - 1])
            and header_rows[row - 1][0]
        )
        is_text = (
            compute_fraction(row, lambda cell: classify_cell(cell) == TEXT) >= 0.5
            or row >= len(header_rows) - 1
        )
        is_named = has_label(row, keywords.is_time) or has_label(row, keywords.is_tag)
        is_wide = len(cells[row]) >= max(len(value_columns), max(map(len, cells.values()))) / 2
        is_metadata = has_label(row, keywords.is_summary) or has_label(
            row, lambda cell: cell[-1] == ":"
        )
        return not is_title and (is_named or (is_wide and is_text and not is_metadata))

    def score_name_row(row: int) -> tuple[float, ...]:
        distinct_fraction = len(set(cells[row])) / len(value_columns)
        has_codes = (
            compute_fraction(row, lambda cell: re.fullmatch(r"\S*[\d_.:]\S*", cell)) > 0.7
            and distinct_fraction == 1
        )
        has_time_label = has_label(row, keywords.is_time)
        return (
            has_label(row, keywords.is_tag) and distinct_fraction > 0.5,
            score_unit_row(row) < MAX_NAME_ROW_UNIT_FRACTION
            and not has_label(row, keywords.is_description),
            distinct_fraction > 0.5
            or (has_time_label and compute_fraction(row, keywords.is_value) < MAX_GENERIC_FRACTION),
            has_time_label and (compute_mean_words(row) < 2 or has_codes),
            not has_label(row, bool)
            and (has_codes or (distinct_fraction == 1 and compute_mean_words(row) < 1.6)),
            has_time_label,
            round(distinct_fraction, 1),
            -round(compute_mean_words(row)),
            row,
        )

    full_rows = [row for row in cells if is_full(row)]
    # Rows above the blank row that precedes the headings are preamble.
    time_label_row = max(
        (
            row
            for row in full_rows
            if has_label(row, keywords.is_time) and score_unit_row(row) < MAX_NAME_ROW_UNIT_FRACTION
        ),
        default=0,
    )
    blank_row = max(
        (row for row in range(1, time_label_row) if not any(header_rows[row - 1])), default=0
    )
    if (
        time_label_row
        and compute_fraction(time_label_row, keywords.is_value) < MAX_GENERIC_FRACTION
    ):
        full_rows = [row for row in full_rows if row > blank_row]
    configured_rows = (options.unit_row, options.description_row)
    name_row = options.header_row
    if name_row is None:
        name_row = max(
            (row for row in full_rows if row not in configured_rows), key=score_name_row, default=0
        )

    def is_tag_metadata(row: int) -> bool:
        """Return True if `row` describes the tags, rather than being preamble."""
        label_predicates = (
            keywords.is_unit_heading,
            keywords.is_description,
            keywords.is_time,
            keywords.is_tag,
        )
        if row == name_row or not name_row or row in configured_rows:
            return False
        if row > name_row or any(has_label(row, predicate) for predicate in label_predicates):
            return not has_label(row, keywords.is_summary)
        is_adjacent = all(any(between) for between in header_rows[row:name_row])
        return (
            is_adjacent and not has_label(row, bool) and (bool(label_columns) or row in full_rows)
        )

    metadata_rows = [row for row in cells if is_tag_metadata(row)]
    unit_row = max(
        (row for row in metadata_rows if score_unit_row(row) >= MIN_UNIT_FRACTION),
        key=score_unit_row,
        default=0,
    )
    unit_row = unit_row if options.unit_row is None else options.unit_row
    text_rows = [
        row
        for row in metadata_rows
        if has_label(row, keywords.is_description)
        or (row in full_rows and row != unit_row and len(set(cells[row])) > len(cells[row]) / 2)
    ]
    description_row = max(
        text_rows,
        key=lambda row: (has_label(row, keywords.is_description), compute_mean_words(row)),
        default=0,
    )
    return {
        "header_row": name_row,
        "unit_row": unit_row,
        "description_row": description_row if configured_rows[1] is None else configured_rows[1],
    }
