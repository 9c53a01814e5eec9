"""The time axis of a table, whose index holds either timestamps or row numbers."""

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from workbench.core.records import Array

MILLISECONDS_PER_DAY = 86_400_000
#: Interpolation, lag shifts and plotted lines cross a gap of up to this many missing rows, because
#: historians drop single samples. Rolling windows cross none.
MAX_BRIDGED_ROWS = 2
#: A table of at most this many rows is a log of tests: campaigns have 15 to 60, some entered twice.
MAX_TEST_COUNT = 120


def has_timestamps(index: pd.Index) -> bool:
    """Return True if `index` holds timestamps rather than row numbers."""
    return isinstance(index, pd.DatetimeIndex)


def to_seconds(index: pd.Index) -> Array:
    """Return `index` as seconds since the epoch in local time, or as row numbers."""
    if has_timestamps(index):
        return index.to_numpy("datetime64[ms]").astype(np.int64) / 1000
    return index.to_numpy(float)


def compute_sampling_interval(index: pd.Index) -> float:
    """Return the median positive interval of `index`, in the units of `to_seconds`."""
    intervals = np.diff(to_seconds(index))
    return float(np.median(intervals[intervals > 0])) if (intervals > 0).any() else 1.0


def compute_rows_per_hour(index: pd.Index) -> float:
    """Return the sampling rate of `index` in rows per hour, or 0 without timestamps."""
    return 3600 / compute_sampling_interval(index) if has_timestamps(index) else 0


def is_gap(intervals: ArrayLike, sampling_interval: ArrayLike, max_missing_rows: int = 0) -> Array:
    """Flag the `intervals` between rows that skip more than `max_missing_rows` rows.

    Intervals are rounded to multiples of `sampling_interval`, so timestamp jitter is not a gap.
    """
    return np.greater(intervals, np.multiply(max_missing_rows + 1.5, sampling_interval))


def label_segments(index: pd.Index) -> Array:
    """Return each row's 0-based segment id. A gap in `index` starts a new segment."""
    times = to_seconds(index)
    return np.cumsum(is_gap(np.diff(times, prepend=times[:1]), compute_sampling_interval(index)))


def find_line_breaks(times: Array) -> Array:
    """Return the indices of the ascending `times` that follow a gap too long to draw a line over.

    An interval must also be long for its neighbourhood, as files of different rates may be merged.
    """
    intervals = np.diff(times)
    if not len(positive := intervals[intervals > 0]):
        return np.zeros(0, int)
    gaps = np.flatnonzero(is_gap(intervals, np.median(positive[:20_000]), MAX_BRIDGED_ROWS))
    neighbours = sliding_window_view(np.pad(intervals, 7, "reflect"), 15)[gaps]
    return gaps[is_gap(intervals[gaps], np.median(neighbours, axis=1), MAX_BRIDGED_ROWS)] + 1


def format_timestamp(index: pd.Index, position: int) -> str:
    """Format `index[position]` as a timestamp, or as a 1-based row number."""
    value = index[position]
    return f"{value:%Y-%m-%d %H:%M}" if has_timestamps(index) else f"row {value + 1:,}"


def is_time_series(values: pd.DataFrame) -> bool:
    """Return True if the rows of `values` are a record of continuous running, in time order.

    A short table is a log of tests. A table without timestamps must be serially correlated in
    most columns, and sorted by none.
    """
    if len(values) <= MAX_TEST_COUNT or has_timestamps(values.index):
        return len(values) > MAX_TEST_COUNT
    columns = [column.dropna() for _, column in values.items() if column.std() > 0]
    if any(
        (column.is_monotonic_increasing or column.is_monotonic_decreasing) and column.nunique() > 2
        for column in columns
    ):
        return False
    is_smooth = [column.diff().var() < column.var() for column in columns]
    return 2 * sum(is_smooth) >= len(columns)
