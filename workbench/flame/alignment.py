"""Aligns flame samples with lagged analyser readings, and with the preceding samples."""

from typing import Literal

import numpy as np

from workbench.core.records import Array, Record
from workbench.data.cleaning import CleanedData
from workbench.data.cleaning.series import Timeline
from workbench.data.timeline import MAX_BRIDGED_ROWS, compute_sampling_interval, is_gap, to_seconds
from workbench.stats.least_squares import compute_residuals

#: Bounds on the lag search.
MAX_LAG_SECONDS, MAX_LAG_CANDIDATES, LAG_SEARCH_COMPONENTS = 1200, 120, 12
#: A lag is accepted only if its residual variance is below this fraction of that at zero lag.
MAX_RESIDUAL_RATIO = 0.8
#: It must also leave less than this fraction of the readings' variance, or it may be chance.
MAX_UNEXPLAINED = 0.5


class AnalyserLag(Record):
    """The delay from the flame to an analyser's reading, and where that value came from."""

    minutes: float
    source: Literal["set by hand", "from Clean", "found from the video", "none found"]


class AnalyserSeries:
    """One tag's cleaned readings at their recorded times, with any shift by Clean undone."""

    def __init__(self, cleaned: CleanedData, name: str) -> None:
        index, self._lag = cleaned.values.index, cleaned.lags.get(name)
        rows = Timeline(index).find_offset_rows(
            self._lag.minutes if self._lag else 0, allow_skipped=True
        )
        self._times, first = np.unique(to_seconds(index)[rows[rows >= 0]], return_index=True)
        self._values = cleaned.values[name].to_numpy(float)[rows >= 0][first]
        self._step = compute_sampling_interval(index)

    def interpolate_at(self, times: Array) -> Array:
        """Return the readings at `times` (epoch seconds); NaN in gaps."""
        return interpolate_series(times, self._times, self._values, self._step)

    def resolve_lag(self, manual_minutes: float | None, times: Array, scores: Array) -> AnalyserLag:
        """Return `manual_minutes`, or else Clean's lag, or else a lag estimated from the video.

        The estimate minimises the residual variance of the readings regressed on the
        component `scores` of the training samples at `times`.
        """
        if manual_minutes is not None:
            return AnalyserLag(minutes=manual_minutes, source="set by hand")
        if self._lag and self._lag.source != "not identifiable":
            return AnalyserLag(minutes=self._lag.minutes, source="from Clean")
        stride = self._step * np.ceil(MAX_LAG_SECONDS / MAX_LAG_CANDIDATES / self._step)
        candidates = np.arange(0, MAX_LAG_SECONDS + 1, stride)
        unexplained = np.array(
            [
                _compute_unexplained_fraction(
                    scores[:, :LAG_SEARCH_COMPONENTS], self.interpolate_at(times + lag)
                )
                for lag in candidates
            ]
        )
        if unexplained.min() < min(MAX_RESIDUAL_RATIO * unexplained[0], MAX_UNEXPLAINED):
            return AnalyserLag(
                minutes=candidates[unexplained.argmin()] / 60, source="found from the video"
            )
        return AnalyserLag(minutes=0, source="none found")


def interpolate_series(query_times: Array, times: Array, values: Array, step: float) -> Array:
    """Interpolate `values` linearly at `query_times`; NaN next to a missing value or in a gap.

    `times` is ascending, with a nominal interval of `step`.
    """
    if not len(times):
        return np.full(len(query_times), np.nan)
    after = np.searchsorted(times, query_times - 1e-3).clip(0, len(times) - 1)
    in_gap = is_gap(times[after] - times[np.maximum(after - 1, 0)], step, MAX_BRIDGED_ROWS)
    interpolated = np.where(in_gap, np.nan, np.interp(query_times, times, values, np.nan, np.nan))
    return np.where(np.abs(times[after] - query_times) <= 1e-3, values[after], interpolated)


def build_sequence_indices(times: Array, step: float, sequence_length: int) -> Array:
    """Return the indices of the `sequence_length` samples that end at each, as [step, sample].

    After a gap in `times` (nominal interval `step`), the first sample is repeated as padding.
    """
    indices = np.arange(len(times))
    starts = np.where(is_gap(np.diff(times, prepend=-np.inf), step, MAX_BRIDGED_ROWS), indices, 0)
    return np.maximum(
        indices - np.arange(sequence_length)[::-1, None], np.maximum.accumulate(starts)
    )


def _compute_unexplained_fraction(scores: Array, values: Array) -> float:
    is_finite = np.isfinite(values)
    if is_finite.sum() < 4 * scores.shape[1] + 4 or not np.ptp(values[is_finite]):
        return 1.0
    design = np.column_stack([scores[is_finite], np.ones(is_finite.sum())])
    residuals = compute_residuals(design, values[is_finite])
    return float(residuals.var() / values[is_finite].var())
