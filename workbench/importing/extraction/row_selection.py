"""Selects the data rows of a table, and counts the other rows by reason."""

from collections import Counter

import numpy as np

from workbench.core.errors import WorkbenchError
from workbench.core.records import Array
from workbench.importing.extraction.cells import MALFORMED_ROW, TRUNCATED, ParsedCells
from workbench.importing.layouts.plan import ReadPlan
from workbench.importing.parsing import keywords
from workbench.importing.parsing.cell_types import TEXT

BLANK, NO_TIMESTAMP, NOTES = "blank", "with no readable timestamp", "of headings, notes or totals"


def select_data_rows(
    source_name: str,
    plan: ReadPlan,
    cells: ParsedCells,
    has_timestamp: Array | None,
    keep_all_rows: bool,
) -> tuple[Array, Counter[str]]:
    """Return the mask of rows to keep, and the counts of the others by reason.

    `has_timestamp` is `None` for an untimed table. `keep_all_rows` also keeps bad data rows.
    """
    column_count = len(plan.value_columns)
    row_count = cells.values.shape[1]
    texts = cells.status_texts.texts
    keep = np.zeros(row_count, bool) if has_timestamp is None else has_timestamp.copy()
    undecided = np.flatnonzero(~keep)
    selection = slice(None) if has_timestamp is None else undecided
    values = cells.values[:column_count, selection]
    codes = cells.text_codes[:column_count, selection]
    numeric = ~np.isnan(np.fmax.reduce(values, axis=0))
    blank = ~numeric & ~codes.any(axis=0)
    text_rows = np.flatnonzero(~numeric & ~blank)
    is_status = np.zeros(len(undecided), bool)
    is_status[text_rows] = _flag_status_rows(plan, texts, codes[:, text_rows])
    _check_repeated_headings(source_name, plan, texts, codes[:, ~numeric & ~blank & ~is_status])
    if has_timestamp is None:
        if plan.layout == "long":
            is_status |= blank & (cells.label_codes[plan.label_columns["tag"]] > 0)
        is_data = (numeric | is_status) & ~_flag_total_rows(plan, texts, codes, keep_all_rows)
        is_inside = undecided < np.flatnonzero(is_data).max(initial=0)
        # One last row of bare separators is an empty row; many are a spreadsheet's padding.
        kept = is_data | (blank & (is_inside | ((~is_inside).sum() == 2)) & keep_all_rows)
    else:
        is_inside = undecided < np.flatnonzero(has_timestamp).max(initial=0)
        is_data = (numeric | is_status) & (is_inside | (not plan.region.ends_with_totals))
        blank &= is_inside  # Below the table, a note has no value cells either.
        kept = is_data & (keep_all_rows and plan.layout == "wide")
    keep[undecided[kept]] = True
    reasons = {NO_TIMESTAMP: is_data, BLANK: blank, NOTES: ~is_data & ~blank}
    return keep, +Counter({reason: int((mask & ~kept).sum()) for reason, mask in reasons.items()})


def _flag_status_rows(plan: ReadPlan, texts: list[str], codes: Array) -> Array:
    """Among text-only rows, flag those whose text is a status in place of readings."""
    headings = {cell for row in plan.region.header_rows for cell in row if cell}
    is_status = [
        text in (MALFORMED_ROW, TRUNCATED)
        or keywords.is_fault(text)
        or keywords.parse_boolean(text) is not None
        for text in texts
    ]
    repeats_heading = np.array([text in headings for text in texts])[codes].any(axis=0)
    is_full = codes.all(axis=0) & (len(codes) > 1)
    # A horizontal rule or end marker occupies only the first column.
    is_punctuation = np.array([not any(map(str.isalnum, text)) for text in texts])[codes[0]]
    is_rule = is_punctuation & ~codes[1:].any(axis=0) & (len(codes) > 1)
    return np.asarray(
        (np.array(is_status)[codes].all(axis=0) | is_full) & ~repeats_heading & ~is_rule
    )


def _flag_total_rows(plan: ReadPlan, texts: list[str], codes: Array, keep_all_rows: bool) -> Array:
    """Flag rows of totals by their label, the only evidence in an untimed table."""
    is_label = np.array([keywords.is_summary(text) for text in texts])
    totals = np.zeros(codes.shape[1], bool)
    for index, column in enumerate(plan.value_columns):
        if plan.region.column_types[column] != TEXT and index == 0:
            totals |= is_label[codes[index]]
        elif plan.region.column_types[column] == TEXT and not keep_all_rows:
            # "Max" may also name a case.
            trailing = is_label[codes[index, ::-1]] | (codes[index, ::-1] == 0)
            totals |= np.logical_and.accumulate(trailing)[::-1] & (codes[index] > 0)
    return totals


def _check_repeated_headings(
    source_name: str, plan: ReadPlan, texts: list[str], codes: Array
) -> None:
    """Raise if a repeated header, as in concatenated exports, has different columns."""
    column_headings = [
        {row[index].casefold() for row in plan.region.header_rows} | {""}
        for index in plan.value_columns
    ]
    for row in np.unique(codes[:, :5000], axis=1).T:
        row_texts = [texts[code] for code in row]
        moved = [
            text
            for text, headings in zip(row_texts, column_headings, strict=True)
            if text.casefold() not in headings
        ]
        shared = {text.casefold() for text in row_texts if text} & set().union(*column_headings)
        if moved and shared and len(set(row_texts) - {""}) > len(row_texts) / 2:
            raise WorkbenchError(
                f'{source_name} has a second table with other columns (one is "{moved[0]}") below '
                "the first. Save each table as a file of its own, and open them together."
            )
