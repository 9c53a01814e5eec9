"""Array and time-axis utilities for one tag's readings."""

from functools import cached_property

import numpy as np
import pandas as pd

from workbench.core.import_lock import IMPORT_LOCK
from workbench.core.records import Array
from workbench.data.timeline import (
    MAX_BRIDGED_ROWS,
    compute_sampling_interval,
    has_timestamps,
    is_gap,
    to_seconds,
)

#: This many readings suffice to estimate a quantile.
SAMPLE_SIZE = 10_000
#: A tag with no more levels than this is a switch or a count.
MAX_DISCRETE_LEVELS = 8


class Timeline:
    """Row times in minutes. Without timestamps, a row counts as one minute."""

    def __init__(self, index: pd.Index) -> None:
        self.has_timestamps = has_timestamps(index)
        unit = 60 if self.has_timestamps else 1
        self.minutes = to_seconds(index) / unit
        self.step_minutes = compute_sampling_interval(index) / unit

    @cached_property
    def _match_tolerance(self) -> Array:
        """Half the local sampling interval, which varies if files of different rates are merged."""
        intervals = np.diff(self.minutes, append=self.minutes[-1] + self.step_minutes)
        return np.maximum(compute_running_median(intervals, 15), self.step_minutes) / 2 + 1e-6

    def find_offset_rows(
        self, minutes: float, rows: Array | None = None, allow_skipped: bool = False
    ) -> Array:
        """Return the row `minutes` after each of `rows`, or -1 if none was recorded.

        With `allow_skipped`, the nearest row is used where up to `MAX_BRIDGED_ROWS` are missing.
        """
        times, last = self.minutes, len(self.minutes) - 1
        rows = np.arange(last + 1) if rows is None else rows
        query_times = times[rows] + minutes
        nearest = np.clip(rows + round(minutes / self.step_minutes), 0, last)
        mismatched = np.flatnonzero(np.abs(times[nearest] - query_times) > self.step_minutes / 4)
        after = np.searchsorted(times, query_times[mismatched]).clip(0, last)
        before = np.maximum(after - 1, 0)
        nearest[mismatched] = np.where(
            times[before] + times[after] > 2 * query_times[mismatched], before, after
        )
        is_match = np.abs(times[nearest] - query_times) <= self._match_tolerance[nearest]
        if allow_skipped:
            is_bracketed = (before < after) & (query_times[mismatched] < times[last])
            is_match[mismatched] |= is_bracketed & (
                ~is_gap(times[after] - times[before], self.step_minutes, MAX_BRIDGED_ROWS)
            )
        return np.where(is_match, nearest, -1)

    def compute_minutes_since(self, events: Array) -> Array:
        """Return the minutes since the last row flagged in `events`; infinite before the first."""
        return self.minutes - np.maximum.accumulate(np.where(events, self.minutes, -np.inf))

    def extend_flags(self, flags: Array, minutes: float) -> Array:
        """Return `flags` with each run extended forward by `minutes`."""
        return self.compute_minutes_since(flags) <= minutes + 1e-6 if minutes else flags


def take_rows(values: Array, rows: Array, fill_value: float = np.nan) -> Array:
    """Return `values[rows]`, with `fill_value` where a row is -1."""
    taken = values.take(rows)
    taken[rows < 0] = fill_value
    return taken


def find_runs(flags: Array) -> tuple[Array, Array]:
    """Return the start and exclusive end indices of each run of True in `flags`."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return edges[::2], edges[1::2]


def expand_runs(starts: Array, ends: Array) -> Array:
    """Return every index in the half-open ranges from `starts` to `ends`."""
    lengths = ends - starts
    return np.repeat(starts - lengths.cumsum() + lengths, lengths) + np.arange(lengths.sum())


def subsample_finite(values: Array) -> Array:
    """Return a strided subsample of the finite `values`, large enough to estimate quantiles."""
    # A prime stride avoids aliasing with hourly or daily cycles.
    stride = next((n for n in (1, 7, 17) if len(values) <= n * 2 * SAMPLE_SIZE), 43)
    subsample = values[::stride]
    subsample = subsample[np.isfinite(subsample)]
    return subsample if len(subsample) >= SAMPLE_SIZE / 20 else values[np.isfinite(values)]


def compute_quantile_range(values: Array, tail: float = 0.01) -> tuple[float, float]:
    """Return the `tail` and `1 - tail` quantiles of the finite `values`; NaN if there are none."""
    subsample = subsample_finite(values)
    low, high = np.quantile(subsample, [tail, 1 - tail]) if len(subsample) else (np.nan, np.nan)
    return float(low), float(high)


def is_discrete(values: Array) -> bool:
    """Return True if `values` have at most `MAX_DISCRETE_LEVELS` levels: a switch or a count."""
    return all(_count_levels(subset) <= MAX_DISCRETE_LEVELS for subset in (values[:500], values))


def _count_levels(values: Array) -> int:
    """Sort only the first reading of each run, of which a held tag has few."""
    levels = np.append(values[:1], values[1:][values[1:] != values[:-1]])
    return len(np.unique(levels[np.isfinite(levels)]))


def compute_running_median(values: Array, width: int) -> Array:
    """Return the centred running median of `values` over `width` rows, mirrored at the ends."""
    with IMPORT_LOCK:
        from scipy.ndimage import median_filter

    return median_filter(values, width, mode="mirror") if len(values) > width else values


def interpolate_missing(values: Array) -> Array:
    """Return `values` with NaN linearly interpolated by row, or zeros if none is finite."""
    is_valid = np.isfinite(values)
    if not is_valid.any():
        return np.zeros(len(values))
    if is_valid.all():
        return values
    filled, missing_rows = values.copy(), np.flatnonzero(~is_valid)
    filled[missing_rows] = np.interp(missing_rows, np.flatnonzero(is_valid), values[is_valid])
    return filled
