"""Causal rolling windows and shifts, which never cross a gap in time."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.indexers import BaseIndexer

from workbench.core.errors import WorkbenchError
from workbench.core.records import Array
from workbench.data.combustion import Values
from workbench.data.timeline import (
    compute_sampling_interval,
    has_timestamps,
    label_segments,
    to_seconds,
)


class Span(NamedTuple):
    #: In seconds, or in rows.
    length: float
    in_rows: bool


class _WindowIndexer(BaseIndexer):
    def get_window_bounds(
        self, num_values: int, min_periods: Any, center: Any, closed: Any, step: Any
    ) -> tuple[Array, Array]:
        return self.index_array, np.arange(1, num_values + 1)


class TimeWindows:
    """Window operations on an index in any order. A row without a timestamp is its own window."""

    def __init__(self, index: pd.Index) -> None:
        self._index = index

    def compute_rolling_mean(self, values: Values, span: Span) -> Array:
        """Return the mean of `values` over the trailing `span`."""
        return self._restore_order(
            self._build_rolling_window(values, span).mean(), fill_value=values
        )

    def compute_rolling_std(self, values: Values, span: Span) -> Array:
        """Return the sample standard deviation of `values` over the trailing `span`."""
        return self._restore_order(self._build_rolling_window(values, span).std())

    def shift_values(self, values: Values, span: Span) -> Array:
        """Return the reading nearest to `span` earlier, which tolerates timestamp jitter."""
        times, step = self._get_time_axis(span)
        query_times, row_indices = times - span.length, np.arange(len(times))
        later = np.searchsorted(times, query_times).clip(self._segment_starts, row_indices)
        earlier = np.maximum(later - 1, self._segment_starts)
        nearest = np.where(
            query_times - times[earlier] <= times[later] - query_times, earlier, later
        )
        shifted = self._sort_values(values)[nearest if span.length else row_indices]
        return self._restore_order(
            np.where(times[nearest] - query_times > step / 2, np.nan, shifted)
        )

    @cached_property
    def _sort_order(self) -> Array:
        valid_rows = np.flatnonzero(self._index.notna())
        return valid_rows[np.argsort(to_seconds(self._index[valid_rows]), kind="stable")]

    @cached_property
    def _segment_starts(self) -> Array:
        """For each sorted row, the position at which its segment starts."""
        segment_ids = label_segments(self._index[self._sort_order])
        return np.searchsorted(segment_ids, segment_ids)

    def _get_time_axis(self, span: Span) -> tuple[Array, float]:
        if span.in_rows:
            return np.arange(len(self._sort_order), dtype=float), 1.0
        if not has_timestamps(self._index):
            raise WorkbenchError(
                "The span is a duration, but these rows have no timestamps. Add a time column, "
                'or give the span in rows, such as "6 rows".'
            )
        index = self._index[self._sort_order]
        return to_seconds(index), compute_sampling_interval(index)

    def _build_rolling_window(self, values: Values, span: Span) -> Any:
        if not span.length:
            raise WorkbenchError("A rolling window must be longer than zero.")
        times, _ = self._get_time_axis(span)
        starts = np.searchsorted(times, times - span.length + 1e-4)  # Timestamps are in whole ms.
        windows = _WindowIndexer(starts.clip(self._segment_starts, np.arange(len(times))))
        return pd.Series(self._sort_values(values)).rolling(windows, min_periods=1)

    def _sort_values(self, values: Values) -> Array:
        return np.broadcast_to(values, len(self._index))[self._sort_order]

    def _restore_order(self, sorted_values: Values, fill_value: Values = np.nan) -> Array:
        result = np.full(len(self._index), fill_value)
        result[self._sort_order] = sorted_values
        return result
