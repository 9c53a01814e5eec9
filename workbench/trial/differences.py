"""Compares the conditions and the set-points between the periods."""

import numpy as np
import pandas as pd

from workbench.core.progress import Progress
from workbench.core.records import Array
from workbench.stats.least_squares import fit_ridge_with_gaps
from workbench.trial.basis import standardise_conditions
from workbench.trial.result import AFTER, BEFORE, OUTSIDE, ConditionComparison, SetpointChange

#: Rows sampled from each side, and from the history, to regress the set-points on the conditions.
MAX_SAMPLE_ROWS = 4000
#: Curves against load may bend at these quantiles of it.
KNOT_QUANTILES = np.linspace(0, 1, 12)[1:-1]
#: A regression matches a control system's curve only to this fraction of its standard deviation.
CURVE_RESOLUTION = 0.03


def compute_fraction_within(values: Array, reference: Array) -> float:
    """Return the fraction of `values` between the 1st and 99th percentiles of `reference`."""
    low, high = np.quantile(reference, [0.01, 0.99])
    return float(np.mean((values >= low) & (values <= high)))


def compute_overlap(before: Array, after: Array) -> float:
    """Return the larger fraction of either sample that lies within the other's range."""
    return max(compute_fraction_within(before, after), compute_fraction_within(after, before))


def compare_condition(column: pd.Series, sides: Array) -> ConditionComparison:
    """Return the means and the overlap of `column` on the BEFORE and AFTER rows of `sides`."""
    before, after = (column[sides == side].dropna().to_numpy() for side in (BEFORE, AFTER))
    return ConditionComparison(
        before=before.mean(), after=after.mean(), overlap=compute_overlap(before, after)
    )


def compare_setpoints(
    setpoints: pd.DataFrame, conditions: pd.DataFrame, sides: Array, progress: Progress
) -> dict[str, SetpointChange]:
    """Estimate each set-point's change by ridge regression on `sides` and `conditions`.

    Each condition has a parabola, and the one that the set-points follow most has a curve with
    hinges too. A column of `setpoints` with no readings on one side is omitted.
    """
    has_conditions = conditions.notna().all(axis=1).to_numpy()
    groups = [np.flatnonzero(has_conditions & (sides == side)) for side in (OUTSIDE, BEFORE, AFTER)]
    rows = np.concatenate([group[:: len(group) // MAX_SAMPLE_ROWS + 1] for group in groups])
    sides, standardised = (
        sides[rows],
        standardise_conditions(conditions.iloc[rows].to_numpy(float).T),
    )
    readings = setpoints.iloc[rows].to_numpy(float)
    shifted = readings - np.fmin.reduce(readings, initial=np.nan)  # An offset would cost precision.
    terms = [*standardised, *standardised**2, *_build_hinges(standardised, shifted)]
    design = np.column_stack([sides[:, None] == [OUTSIDE, BEFORE, AFTER], *terms])
    # A small penalty attributes to the side whatever is confounded with the conditions.
    penalty = np.diag([1e-9] * 3 + [1e-3 * len(rows)] * len(terms))
    fits = fit_ridge_with_gaps(design, shifted, penalty)
    # It also shrinks slopes that are well known. A second pass on the residuals undoes that.
    fits += fit_ridge_with_gaps(design, shifted - design @ fits, penalty)
    changes = {}
    for index, _ in progress.track_items(range(setpoints.shape[1])):
        values, coefficients = readings[:, index], fits[:, index]
        has_reading = np.isfinite(values)
        before, after = (values[has_reading & (sides == side)] for side in (BEFORE, AFTER))
        if not len(before) or not len(after):
            continue
        if np.ptp(before) == np.ptp(after) == 0:
            # A constant set-point needs no adjustment, whatever its history.
            change, residual_std = after[0] - before[0], 0
        else:
            change = coefficients[AFTER] - coefficients[BEFORE]
            residual_std = (values - design @ coefficients)[has_reading & (sides != OUTSIDE)].std()
            curve_std = (design[:, 3:] @ coefficients[3:]).std()
            residual_std = max(residual_std, CURVE_RESOLUTION * curve_std)
        effect_size = abs(change) / max(residual_std, 1e-6 * abs(values[has_reading]).max(), 1e-12)
        changes[setpoints.columns[index]] = SetpointChange(
            before=before.mean(), after=after.mean(), change=change, effect_size=effect_size
        )
    return changes


def _build_hinges(conditions: Array, setpoints: Array) -> Array:
    """Return hinge terms of the row of `conditions` most correlated with `setpoints` [row, tag]."""
    if not len(conditions):
        return conditions
    filled = pd.DataFrame(setpoints).ffill().bfill().fillna(0).to_numpy()
    primary = conditions[((conditions @ standardise_conditions(filled.T).T) ** 2).sum(1).argmax()]
    return (primary - np.quantile(primary, KNOT_QUANTILES)[:, None]).clip(0)
