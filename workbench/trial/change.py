"""Estimates one output's change at equal conditions."""

from typing import Any

import numpy as np
import pandas as pd

from workbench.core.import_lock import IMPORT_LOCK
from workbench.core.progress import Progress
from workbench.core.records import Array
from workbench.data.timeline import compute_sampling_interval, to_seconds
from workbench.stats.blocks import average_blocks, count_block_rows
from workbench.stats.variance_components import build_drift_covariances, estimate_contrast
from workbench.trial.basis import build_basis_families, standardise_conditions
from workbench.trial.differences import compute_fraction_within, compute_overlap
from workbench.trial.periods import find_block_starts
from workbench.trial.result import AFTER, BEFORE, MIN_OVERLAP, OUTSIDE, OutputChange

#: On each side. Fewer rows cannot show their own autocorrelation.
MIN_ROWS = 12
#: History spans a side if it covers this fraction of the side's rows.
MIN_HISTORY_COVERAGE = 0.5


def estimate_change(
    output: pd.Series,
    conditions: pd.DataFrame,
    sides: Array,
    confidence: float,
    progress: Progress,
    max_drift_seconds: float = np.inf,
) -> OutputChange:
    """Estimate the change in `output` from the BEFORE to the AFTER rows of `sides`.

    Block averages are adjusted for `conditions` by a mixed model. The interval is Student's,
    at `confidence` per cent, with Satterthwaite's degrees of freedom. Drift with a time constant
    over `max_drift_seconds` counts as change.
    """
    with IMPORT_LOCK:
        from scipy.special import stdtrit

    # The set-points between the periods are unknown, so each segment there has its own intercept.
    segment_ids = np.where(
        sides == OUTSIDE, AFTER + np.cumsum(np.diff(sides, prepend=-1) != 0), sides
    )
    usable = (output.notna() & conditions.notna().all(axis=1)).to_numpy()
    values, times = output.to_numpy()[usable], to_seconds(output.index)[usable]
    sides, segment_ids = sides[usable], segment_ids[usable]
    before, after = values[sides == BEFORE], values[sides == AFTER]
    measured: dict[str, Any] = {
        "before": before.mean() if len(before) else np.nan,
        "after": after.mean() if len(after) else np.nan,
        "rows_before": len(before),
        "rows_after": len(after),
    }
    if min(len(before), len(after)) < MIN_ROWS:
        warning = f"it needs {MIN_ROWS} rows on each side with a reading and every condition"
        measured |= dict.fromkeys(("times", "sides", "adjusted_averages"), np.empty(0))
        return OutputChange(**measured, change=np.nan, low=np.nan, high=np.nan, warning=warning)

    sample_interval = compute_sampling_interval(output.index)
    starts = find_block_starts(times, sides, sample_interval)
    counts = count_block_rows(starts, len(values))
    first_times, last_times, block_sides = times[starts], times[starts + counts - 1], sides[starts]

    def average_column(column: Array) -> Array:
        progress.raise_if_cancelled()
        return average_blocks(column, starts)

    condition_values = {name: column.to_numpy(float) for name, column in conditions.items()}

    def get_standardised(name: str) -> Array:
        progress.raise_if_cancelled()
        return standardise_conditions(condition_values[name][usable])

    condition_kernels, warning = [], ""
    if conditions.shape[1]:
        segment_means = np.bincount(segment_ids, values) / np.bincount(segment_ids).clip(1)
        residuals = values - segment_means[segment_ids]
        primary = max(conditions, key=lambda name: abs(get_standardised(name) @ residuals))
        for family in build_basis_families(
            get_standardised(primary),
            lambda: map(get_standardised, conditions.columns.drop(primary)),
        ):
            columns = np.array([average_column(basis_function) for basis_function in family])
            if len(columns) and np.ptp(columns, axis=1).max() > 1e-9:
                columns -= columns.mean(1, keepdims=True)
                condition_kernels.append(columns.T @ columns)
        if _requires_extrapolation(get_standardised(primary), sides):
            warning = f"the periods ran at different {primary}, and no history spans both"
    averages = average_column(values)
    # Duplicate or closely spaced timestamps are moved apart, so that no two blocks overlap in time.
    elapsed = np.cumsum(np.diff(times, prepend=times[0]).clip(sample_interval))
    estimate = estimate_contrast(
        averages,
        fixed_effects=(segment_ids[starts, None] == np.unique(segment_ids[starts])).astype(float),
        contrast=counts
        * ((block_sides == AFTER) / len(after) - (block_sides == BEFORE) / len(before)),
        noise_kernels=[
            np.diag(1 / counts),
            *build_drift_covariances(
                elapsed[starts], elapsed[starts + counts - 1] + sample_interval, max_drift_seconds
            ),
        ],
        condition_kernels=condition_kernels,
        progress=progress,
    )
    margin = stdtrit(estimate.degrees_of_freedom, 0.5 + confidence / 200) * estimate.standard_error
    margin += 1e-9 * abs(averages).max()  # Rounding error is not a change.
    after_adjustment = np.average(
        estimate.condition_effects, weights=counts * (block_sides == AFTER)
    )
    return OutputChange(
        **measured,
        change=estimate.value,
        low=estimate.value - margin,
        high=estimate.value + margin,
        warning=warning,
        times=(first_times + last_times) / 2,
        sides=block_sides,
        adjusted_averages=averages - estimate.condition_effects + after_adjustment,
    )


def _requires_extrapolation(condition: Array, sides: Array) -> bool:
    """Return True if the sides barely overlap in `condition`, and no history spans both."""
    before, after, history = (condition[sides == side] for side in (BEFORE, AFTER, OUTSIDE))
    if compute_overlap(before, after) >= MIN_OVERLAP:
        return False
    return (
        not len(history)
        or min(compute_fraction_within(rows, history) for rows in (before, after))
        < MIN_HISTORY_COVERAGE
    )
