"""Detects a sheet that holds statistics of a workbook's other sheets, under the same headings."""

import re
from collections.abc import Sequence

import numpy as np

from workbench.core.records import Array
from workbench.core.text import fold_text
from workbench.importing.fragment import TableFragment, concatenate_rows

MAX_SUMMARY_ROWS = 120
#: Statistics are often rounded. This fraction of a tag's range is allowed for it.
ROUNDING_TOLERANCE = 0.01
_SHEET_NAME = re.compile(
    r"summar|statisti|\bstats?\b|quantile|percentile|quartile|describe|correl|averages|"
    r"zusammenfassung|统计|汇总|통계|요약"
)


def is_summary_sheet(sheet: TableFragment, others: Sequence[TableFragment]) -> bool:
    """Return True if the untimed `sheet` summarises `others`, by its name or by its values."""
    if not others or sheet.row_count > MAX_SUMMARY_ROWS:
        return False
    if _has_summary_name(sheet):
        return any(other.row_count > sheet.row_count for other in others)
    data = [other for other in others if not _has_summary_name(other)]
    largest = sorted(data, key=lambda other: other.row_count)[-3:]
    pooled = [concatenate_rows(data)] if data[1:] else []
    return any(_holds_statistics(sheet, source) for source in [*largest, *pooled])


def _has_summary_name(sheet: TableFragment) -> bool:
    return bool(_SHEET_NAME.search(fold_text(sheet.name.partition(", sheet ")[2])))


def _holds_statistics(sheet: TableFragment, source: TableFragment) -> bool:
    """Return True if most rows of `sheet` equal one statistic of `source` in every shared tag."""
    matches = []
    for tag, values in zip(sheet.tags, sheet.values, strict=True):
        readings = source.values[source.tags.index(tag)] if tag in source.tags else values[:0]
        readings = readings[~np.isnan(readings)]
        if len(readings) > 2 and np.ptp(readings):
            errors = np.abs(values[:, None] - _compute_statistics(readings))
            matches.append(errors <= ROUNDING_TOLERANCE * np.ptp(readings))
    if len(matches) < 2 or sheet.row_count == source.row_count:
        return False
    is_match = np.logical_and.reduce(matches)
    # Where all tags rise together, as in a load sweep, any further test is also a quantile.
    ranks = np.argsort(source.values, axis=1, kind="stable")
    has_common_order = bool((ranks == ranks[0]).all())
    return bool(is_match[:, : 6 if has_common_order else None].any(axis=1).mean() > 0.6)


def _compute_statistics(readings: Array) -> Array:
    moments = [readings.mean(), readings.std(), readings.std(ddof=1), readings.var(ddof=1)]
    quantiles = np.quantile(readings, np.linspace(0, 1, 201))
    return np.array([*moments, readings.sum(), len(readings), *quantiles])
