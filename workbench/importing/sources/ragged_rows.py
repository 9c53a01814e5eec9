"""Fallback parser for text whose rows differ in width or quoting, which pyarrow rejects."""

import re
from itertools import islice, zip_longest

import pyarrow as pa

from workbench.importing.errors import check_table_size
from workbench.importing.parsing.numbers import parse_any_number
from workbench.importing.sources.grid import (
    Block,
    Rows,
)
from workbench.importing.sources.tokeniser import (
    SEPARATORS,
    split_lines,
    tokenise_rows,
)


def parse_ragged_rows(
    source_name: str, text: str, separator: str, width: int, modal_width: int, is_unterminated: bool
) -> Block:
    """Tokenise `text` into `width` or more columns, flagging malformed rows and truncation.

    Most rows have `modal_width` cells. `is_unterminated` means that `text` ends the file without
    a line ending.
    """
    all_rows = [cells for cells, _ in tokenise_rows(split_lines(text), separator)]
    rows = [cells for cells in all_rows if len(cells) > 1 or "".join(cells).strip()]
    check_table_size(source_name, len(rows), width)
    # With whitespace separators an empty cell is invisible, so a short row cannot be aligned.
    min_width = 0 if SEPARATORS[separator] else modal_width
    malformed_rows = []
    complete_row = next((row for row in rows if len(row) == modal_width), [])
    for row_index, row in enumerate(rows):
        has_extra_cells = len(row) != modal_width and "".join(row[width:]).strip()
        if len(row) < min_width or has_extra_cells or _is_shifted(row, complete_row):
            malformed_rows.append(row_index)
        elif len(row) == modal_width:
            complete_row = row
    truncated_cell = None
    if is_unterminated and len(rows) > 1 and _is_truncated(rows, modal_width):
        truncated_cell = (len(rows) - 1, len(rows[-1]) - 1)
        rows[-1][-1] = ""
    width = max(width, modal_width)
    columns = islice(zip_longest([""] * width, *rows, fillvalue=""), width)
    texts = [pa.array(column[1:], pa.string()) for column in columns]
    return Block(
        texts,
        blank_line_count=len(all_rows) - len(rows),
        malformed_rows=malformed_rows,
        truncated_cell=truncated_cell,
    )


def _is_shifted(row: list[str], complete_row: list[str]) -> bool:
    """Return True if short `row` lacks a middle cell: its last value resembles the last column."""
    if not 1 < len(row) < len(complete_row):
        return False
    last, same_column, last_column = (
        parse_any_number(cell) for cell in (row[-1], complete_row[len(row) - 1], complete_row[-1])
    )
    return abs(last - same_column) > 5 * abs(last - last_column) + 0.3 * max(
        abs(last), abs(same_column)
    )


def _is_truncated(rows: Rows, modal_width: int) -> bool:
    """Return True if the unterminated last row is incomplete, possibly within a number."""
    *previous_rows, last_row = rows[-30:]
    if len(last_row) < modal_width:
        return all(len(row) >= modal_width for row in previous_rows)
    numbers = (
        re.fullmatch(r"-?\d+(?:[.,](\d*))?", row[-1].strip()) for row in [*previous_rows, last_row]
    )
    *previous_fractions, last_fraction = (number and (number[1] or "") for number in numbers)
    decimal_counts = {len(fraction) for fraction in previous_fractions if fraction is not None}
    is_zero_padded = len(decimal_counts) == 1 and any(
        fraction and fraction[-1] == "0" for fraction in previous_fractions
    )
    return (
        last_fraction is not None and is_zero_padded and len(last_fraction) < decimal_counts.pop()
    )
