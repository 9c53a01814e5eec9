"""Estimates analyser lags by cross-correlating each output with a combination of the inputs.

One damper of fifty changes an analyser by less than its noise, so the inputs' second differences
are first combined by ridge regression, separately for each candidate lag. The regression is
cross-fitted on two halves of the history, so that overfitting cannot produce a peak.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from workbench.core.progress import Progress
from workbench.core.records import Array
from workbench.data.cleaning.series import Timeline, take_rows
from workbench.stats.least_squares import solve_normal_equations
from workbench.stats.sampling import sample_indices

#: Larger samples or finer lag grids add only run time.
MAX_SAMPLE_ROWS, MAX_CANDIDATE_LAGS = 30_000, 120
#: The number of blocks of rows that are treated as independent.
BLOCK_COUNT = 40
#: Standard errors by which a peak must exceed zero, and the correlation at zero lag.
PEAK_Z_THRESHOLD, IMPROVEMENT_Z_THRESHOLD = 5.0, 2.0
#: The index of zero among the candidate lags. Two negative lags verify a peak at zero.
ZERO_LAG_INDEX = 2
#: Differences over longer spans mostly follow the daily cycle.
MAX_SPAN_MINUTES = 45
#: A lower peak does not justify a shift, however significant it is.
MIN_PEAK_CORRELATION = 0.15
#: Zero lag counts as identified only if its correlation is this fraction of the peak's.
MIN_ZERO_LAG_RATIO = 0.9
#: Output differences are winsorised at this quantile, so that one large event cannot dominate.
WINSORISING_QUANTILE = 0.998


@dataclass(frozen=True)
class LagEstimate:
    """One output's correlation with the inputs at each candidate lag, and its peak."""

    candidate_lags: Array
    correlation: Array
    #: None if the peak is not significant.
    estimated_minutes: float | None
    #: The output's change for a unit change in each input.
    gains: Array


def estimate_lags(
    timeline: Timeline,
    inputs: Sequence[str],
    outputs: Sequence[str],
    get_values: Callable[[str], Array],
    max_lag_minutes: float | None,
    progress: Progress,
) -> dict[str, LagEstimate]:
    """Estimate the lag of each of `outputs` behind `inputs`, up to `max_lag_minutes`.

    `get_values` returns a tag's readings on `timeline`.
    """
    max_lag_rows = _resolve_max_lag_rows(timeline, max_lag_minutes)
    stride = -(-max_lag_rows // MAX_CANDIDATE_LAGS)
    lag_indices = np.arange(-ZERO_LAG_INDEX, -(-max_lag_rows // stride) + 2)
    step = stride * timeline.step_minutes
    # Short spans resolve a lag best. Longer ones detect it in a noisy or slow signal.
    spans = [max(4, len(lag_indices) // 6)]
    if timeline.has_timestamps and 2 * spans[0] * step <= MAX_SPAN_MINUTES:
        spans.append(min(round(MAX_SPAN_MINUTES / step), 4 * spans[0]))
    estimates: dict[str, LagEstimate] = {}
    for span, subprogress in progress.track_items(spans):
        if unresolved := [
            name
            for name in outputs
            if name not in estimates or estimates[name].estimated_minutes is None
        ]:
            estimator = _LagEstimator(
                timeline, inputs, get_values, lag_indices, step, span, subprogress
            )
            estimates |= {
                name: estimator.estimate_lag(get_values(name))
                for name, _ in subprogress.track_items(unresolved)
            }
            del estimator  # Free its arrays before the next is allocated.
    return estimates


def _resolve_max_lag_rows(timeline: Timeline, max_lag_minutes: float | None) -> int:
    """Default to 24 rows, within one to four hours. The limit is a tenth of the history."""
    step = timeline.step_minutes
    default_minutes = max(np.clip(24 * step, 60, 240), 3 * step) if timeline.has_timestamps else 30
    max_lag_rows = round((max_lag_minutes or default_minutes) / step)
    return max(min(max_lag_rows, len(timeline.minutes) // 10), 1)


class _LagEstimator:
    def __init__(
        self,
        timeline: Timeline,
        inputs: Sequence[str],
        get_values: Callable[[str], Array],
        lag_indices: Array,
        step: float,
        span: int,
        progress: Progress,
    ) -> None:
        """Candidate lags are `lag_indices` × `step` minutes; differences span `span` steps."""
        self._span, self._candidate_lags = span, lag_indices * step
        row_count = len(timeline.minutes)
        rows = sample_indices(row_count, MAX_SAMPLE_ROWS)
        self._block_ids = np.arange(len(rows)) * BLOCK_COUNT // len(rows)
        # Even blocks first, so that each half is one slice.
        order = np.argsort(self._block_ids % 2, kind="stable")
        rows, self._block_ids = rows[order], self._block_ids[order]
        middle = np.count_nonzero(self._block_ids % 2 == 0)
        self._halves = slice(0, middle), slice(middle, None)
        offsets = np.arange(lag_indices[0] - span, lag_indices[-1] + span + 1) * step
        self._rows = np.array(
            [timeline.find_offset_rows(minutes, rows).astype(np.int32) for minutes in offsets]
        )
        zero_lag_rows = self._rows[ZERO_LAG_INDEX : ZERO_LAG_INDEX + 2 * span + 1 : span]
        self._is_recorded = (zero_lag_rows >= 0).all(0)
        changes = np.empty((len(inputs), len(rows)), np.float32)
        self._scale = np.ones(len(inputs))
        for input_index, name in enumerate(inputs):
            progress.raise_if_cancelled()
            differences = np.nan_to_num(
                _compute_second_differences(take_rows(get_values(name), zero_lag_rows), 1)[0]
            )
            self._scale[input_index] = np.sqrt((differences**2).mean()) or 1
            changes[input_index] = differences / self._scale[input_index]
        self._changes = [changes[:, half] for half in self._halves]
        self._grams = [half_changes @ half_changes.T for half_changes in self._changes]
        self._penalty = 1e-3 * len(rows) + len(changes)

    def estimate_lag(self, output: Array) -> LagEstimate:
        """Estimate the lag of the readings `output`."""
        actual = _compute_second_differences(take_rows(output, self._rows), self._span)
        is_valid = np.isfinite(actual) & self._is_recorded
        actual[~is_valid] = 0
        is_valid_at_zero = is_valid[ZERO_LAG_INDEX]
        magnitudes = np.abs(
            actual[ZERO_LAG_INDEX, is_valid_at_zero] if is_valid_at_zero.any() else [0]
        )
        limit = np.quantile(magnitudes, WINSORISING_QUANTILE) or magnitudes.max() or 1.0
        actual = np.clip(actual / limit, -1, 1).astype(np.float32)  # Enough at unit scale.
        even_weights, odd_weights = (
            solve_normal_equations(gram, changes @ actual[:, half].T, self._penalty).T.astype(
                np.float32
            )
            for half, changes, gram in zip(self._halves, self._changes, self._grams, strict=True)
        )
        predicted = (
            np.hstack([odd_weights @ self._changes[0], even_weights @ self._changes[1]]) * is_valid
        )
        best, is_significant = _select_peak(predicted, actual, is_valid, self._block_ids)
        return LagEstimate(
            self._candidate_lags,
            _compute_row_correlations(predicted[best] * is_valid, actual).astype(float),
            float(self._candidate_lags[best]) if is_significant else None,
            limit * (even_weights[best] + odd_weights[best]) / 2 / self._scale,
        )


def _select_peak(
    predicted: Array, actual: Array, is_valid: Array, block_ids: Array
) -> tuple[int, bool]:
    """Return the index of the best lag, and whether it is significant. Arrays are [lag, row].

    A positive lag must be a significant interior peak, and significantly better than zero lag.
    """

    def compute_block_terms(lag_index: int, rows: Array) -> Array:
        """Return each block's contribution to the correlation over the flagged `rows`."""
        first, second = (_normalise_vector(side[lag_index] * rows) for side in (predicted, actual))
        return np.bincount(block_ids, first * second, BLOCK_COUNT)

    def is_correlated(lag_index: int) -> bool:
        return (
            _compute_z_score(compute_block_terms(lag_index, is_valid[lag_index])) > PEAK_Z_THRESHOLD
        )

    correlation = _compute_row_correlations(predicted, actual)
    best = ZERO_LAG_INDEX + int(correlation[ZERO_LAG_INDEX:].argmax())
    common_rows = is_valid[best] & is_valid[ZERO_LAG_INDEX]
    improvement = compute_block_terms(best, common_rows) - compute_block_terms(
        ZERO_LAG_INDEX, common_rows
    )
    if (
        best < len(correlation) - 1
        and correlation[best] > max(MIN_PEAK_CORRELATION, correlation[:ZERO_LAG_INDEX].max())
        and is_correlated(best)
        and _compute_z_score(improvement) > IMPROVEMENT_Z_THRESHOLD
    ):
        return best, True
    is_near_peak = correlation[ZERO_LAG_INDEX] > MIN_ZERO_LAG_RATIO * correlation[best]
    return (
        (ZERO_LAG_INDEX, True) if is_near_peak and is_correlated(ZERO_LAG_INDEX) else (best, False)
    )


def _compute_second_differences(series: Array, span: int) -> Array:
    """Return the second differences of `series` along axis 0, at a spacing of `span` rows.

    A step affects several rows, which lifts it above the noise, and a slow analyser peaks about
    half-way through its response. Linear trends cancel, which removes drift and the daily cycle:
    both correlate at any lag.
    """
    return series[2 * span :] - 2 * series[span:-span] + series[: -2 * span]


def _normalise_vector(vector: Array) -> Array:
    return vector / (np.linalg.norm(vector) or 1)


def _compute_row_correlations(first: Array, second: Array) -> Array:
    """Return the uncentred correlation of each row of `first` with that row of `second`."""
    norms = np.sqrt(np.vecdot(first, first) * np.vecdot(second, second))
    return np.vecdot(first, second) / np.where(norms > 0, norms, 1)


def _compute_z_score(block_terms: Array) -> float:
    """Return the sum of `block_terms` in standard errors, after a signed square root."""
    # The square root limits the influence of one large event.
    block_terms = np.sign(block_terms) * np.sqrt(np.abs(block_terms))
    standard_error = block_terms.std(ddof=1) * np.sqrt(len(block_terms))
    return float(block_terms.sum() / standard_error) if standard_error > 0 else 0.0
