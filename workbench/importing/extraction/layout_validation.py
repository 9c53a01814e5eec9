"""Checks that detect a read plan that would succeed but misinterpret the file."""

import re

import numpy as np
import pandas as pd

from workbench.core.errors import WorkbenchError
from workbench.core.records import Array
from workbench.importing.extraction.cells import ParsedCells
from workbench.importing.layouts.plan import ReadPlan
from workbench.importing.parsing.cell_types import NUMBER, TEXT
from workbench.importing.parsing.keywords import (
    is_average,
    is_identifier,
    is_tag,
    is_time,
    is_value,
)
from workbench.importing.settings import NO_COLUMN

#: With two or more tags per timestamp, at most about half of the timestamps are distinct.
MAX_LONG_DISTINCT_FRACTION = 0.6
#: With its key column, nearly every row of a long table is distinct.
MIN_KEY_DISTINCT_FRACTION = 0.9
#: Folding afternoons onto mornings leaves half of a day's timestamps distinct.
MAX_FOLDED_DISTINCT_FRACTION = 0.75


def check_unparsed_timestamps(source_name: str, plan: ReadPlan) -> None:
    """Raise if `plan` is untimed only because a time column has an unknown format."""
    for index, heading in enumerate(plan.header.names if plan.groups[0][0] is None else ()):
        cells = plan.region.get_non_empty(index)
        if (
            is_time(heading)
            and plan.region.column_types[index] == TEXT
            and re.search(r"\d\D+\d", cells[0])
        ):
            raise WorkbenchError(
                f'{source_name}: "{cells[0]}" in the column "{heading}" is not a complete date '
                "that can be read. Export timestamps as 2026-03-11 18:00, or set time_column to "
                f'"{NO_COLUMN}".'
            )


def check_twelve_hour_clock(
    source_name: str, plan: ReadPlan, times: Array | None, keep: Array
) -> None:
    """Raise if the kept `times` use a 12-hour clock without AM or PM."""
    if times is None or not keep.any():
        return
    stride = len(times) // 5000 + 1
    sample = times[::stride][keep[::stride]]
    hours = sample.astype("M8[h]").view(np.int64) % 24
    if not len(sample) or (hours.min(), hours.max()) != (1, 12):
        return
    has_repeats = plan.layout != "long" and len(
        pd.unique(sample)
    ) < MAX_FOLDED_DISTINCT_FRACTION * len(sample)
    if has_repeats or (np.ptp(sample) > np.timedelta64(1, "D") and len(set(hours)) > 3):
        raise WorkbenchError(
            f"{source_name}: its hours run from 1 to 12 with no AM or PM, so mornings cannot be "
            "told from afternoons. Export timestamps as 2026-03-11 18:00."
        )


def find_key_column(
    plan: ReadPlan, cells: ParsedCells, times: Array | None, keep: Array
) -> int | None:
    """Return a text column that distinguishes rows with equal `times`, implying a long layout."""
    if times is None:
        return None
    types, names = plan.region.column_types, plan.header.names
    numeric_headings = [names[index] for index in plan.value_columns if types[index] == NUMBER]
    # Beside several kinds of reading, a key that is not headed as a tag names plant units.
    has_one_reading = (
        len(numeric_headings) < 2
        or not any(names)
        or any(is_value(heading) or is_average(heading) for heading in numeric_headings)
    )
    text_columns = [
        index
        for index in plan.value_columns
        if types[index] == TEXT
        and (has_one_reading or is_tag(names[index]))
        and not is_identifier(names[index])
    ]
    if not text_columns or len(
        pd.unique(epoch_ms := times[keep].view(np.int64))
    ) > MAX_LONG_DISTINCT_FRACTION * len(epoch_ms):
        return None
    for column in text_columns:
        codes = cells.text_codes[cells.get_index(column), keep]
        distinct_count = len(pd.unique(epoch_ms * 2**16 + codes))
        if (
            distinct_count > MIN_KEY_DISTINCT_FRACTION * len(epoch_ms)
            and len(pd.unique(codes)) <= len(epoch_ms) / 2
        ):
            return column
    return None


def check_single_tag(
    source_name: str, plan: ReadPlan, cells: ParsedCells, times: Array | None, keep: Array
) -> None:
    """Raise if a "Value" column has mostly repeated `times`, and so holds several tags."""
    heading = next(filter(is_value, map(plan.get_heading, plan.value_columns)), None)
    if (
        heading is None
        or times is None
        or len(pd.unique(times[keep])) > MAX_LONG_DISTINCT_FRACTION * keep.sum()
    ):
        return
    if heading in cells.status_texts.texts:
        raise WorkbenchError(
            f"{source_name} has a second table for the same times below the first. Save each as a "
            "file named after its tag, and open them together."
        )
    if keep.sum() > 10:
        raise WorkbenchError(
            f'{source_name} has several readings under "{heading}" for each time, and no column '
            'that names their tags. Set tag_column, or set layout to "wide" if they are of one '
            "tag."
        )
