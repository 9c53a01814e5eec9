"""Detects the pairs layout, in which each tag has its own time column."""

import re
from itertools import pairwise

from workbench.importing.layouts.data_region import DataRegion
from workbench.importing.layouts.time_columns import TimeColumns, select_time
from workbench.importing.parsing import keywords
from workbench.importing.parsing.cell_types import EMPTY, TEXT
from workbench.importing.settings import FileFormat

#: A timestamp column has this fraction of distinct values, unlike a calibration date.
MIN_DISTINCT_FRACTION = 0.4
_TIME_WORD = re.compile(r"time|date|zeit|datum|stamp|时间|時間|시간|^ts?[\W\d_]|_ts?$", re.I)


def find_pair_name_columns(region: DataRegion, times: list[TimeColumns]) -> list[int]:
    """Return the name columns, if each tag has one directly before its time column."""
    preceding = [time.columns[0] - 1 for time in times]
    names = [
        set(region.get_non_empty(column))
        for column in preceding
        if column >= 0 and region.column_types[column] == TEXT
    ]
    one_name_each = (
        all(len(name) == 1 for name in names) and len(set().union(*names)) == len(times) > 1
    )
    return preceding if one_name_each else []


def _is_plain_time(region: DataRegion, column: int) -> bool:
    return any(map(keywords.is_time, region.get_headings(column)))


def _is_tag_of_times(region: DataRegion, time: TimeColumns) -> bool:
    """Return True if `time` is headed like a tag, such as "Soot blown", and has no value column."""
    headings, next_column = region.get_headings(time.columns[0]), time.columns[-1] + 1
    if (
        not headings
        or any(map(_TIME_WORD.search, headings))
        or _is_plain_time(region, time.columns[0])
    ):
        return False
    is_last = next_column == len(region.column_types)
    return is_last or bool(set(region.get_headings(next_column)) - set(headings))


def detect_pairs(
    region: DataRegion, times: list[TimeColumns], data_columns: list[int], options: FileFormat
) -> list[tuple[TimeColumns | None, list[int]]]:
    """Group each of `times` with its adjacent value columns; empty if under two groups."""
    non_empty = [
        column
        for column in data_columns
        if region.column_types[column] != EMPTY or region.get_headings(column)
    ]
    if options.layout != "pairs" and times and _is_plain_time(region, times[0].columns[0]):
        times = [times[0], *(time for time in times[1:] if not _is_tag_of_times(region, time))]
    if len(times) < 2 or not non_empty:
        return []
    values_first = non_empty[0] < times[0].columns[0] and non_empty[-1] < times[-1].columns[0]
    starts = [time.columns[0] for time in times]
    edges = [-1, *starts] if values_first else [*starts, len(region.column_types)]
    groups: list[tuple[TimeColumns | None, list[int]]] = []
    pending_times: list[TimeColumns] = []
    for time, (left, right) in zip(times, pairwise(edges), strict=True):
        pending_times.append(time)
        if columns := [column for column in non_empty if left < column < right]:
            groups.append((select_time(region, pending_times), columns))
            pending_times = []
    if len(groups) < 2:
        return []
    group_time_columns = [time.columns for time, _ in groups if time]

    same_heading = (
        len(
            {
                tuple(region.get_headings(time_columns[0])[-1:])
                for time_columns in group_time_columns
            }
        )
        == 1
    )
    same_size = len({len(columns) for _, columns in groups}) == 1
    samples = [
        [*zip(*(region.get_non_empty(column) for column in time_columns), strict=False)]
        for time_columns in group_time_columns
    ]
    all_vary = all(len(set(sample)) > MIN_DISTINCT_FRACTION * len(sample) for sample in samples)
    encodings = {time.is_numeric for time, _ in groups if time}
    all_named = len(encodings) > 1 and all(
        any(map(keywords.is_time, region.get_headings(time_columns[0])))
        for time_columns in group_time_columns
    )
    if options.layout != "pairs" and not same_heading and (all_named or not all_vary):
        return []
    if not same_size and not values_first:  # Tags left of the first time belong to it.
        groups[0][1][:0] = [column for column in non_empty if column < starts[0]]
    return groups
