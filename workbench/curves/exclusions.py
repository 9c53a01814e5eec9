"""Excludes set-points that a curve against load cannot represent, and atypical rows."""

import numpy as np

from workbench.core.records import Array
from workbench.curves.present import FOLD_COUNT
from workbench.curves.result import ExclusionReason
from workbench.data.equipment import flag_below_running
from workbench.data.quantities.groups import DISCRETE_QUANTITIES
from workbench.data.tags import Tags
from workbench.effects import Effects
from workbench.stats.least_squares import compute_fold_products, cross_validate_ridge

#: A set-point depends on more than load if the other conditions explain this fraction of its
#: held-out residual variance, or if its residuals exceed this multiple of their standard deviation
#: about the schedule.
MIN_EXPLAINED_FRACTION, MAX_RESIDUAL_STD_RATIO = 0.55, 3.0
#: A set excludes the rows with a mill's minority status, if they are below this fraction.
RARE_STATUS_FRACTION = 0.03
#: Per row, on scaled conditions. It only keeps collinear conditions solvable.
RIDGE_PENALTY = 1e-3


def drop_rare_status_rows(setpoint_columns: list[Array], rows: Array, effects: Effects) -> Array:
    """Return the indices `rows`, less those where a set-point has a rare on/off status."""
    is_typical, running_levels = np.ones(len(rows), bool), effects.schedule.min_running_value
    for index in np.flatnonzero(np.isfinite(running_levels)):
        off = flag_below_running(setpoint_columns[index][rows], running_levels[index])
        if min(off.mean(), 1 - off.mean()) < RARE_STATUS_FRACTION:
            is_typical &= off == (off.mean() > 0.5)
    return rows[is_typical] if is_typical.mean() > 0.5 else rows


def find_excluded_setpoints(
    inputs: Array, residuals: Array, effects: Effects, tags: Tags, constraint_matrix: Array
) -> dict[str, ExclusionReason]:
    """Return the reason for each set-point that gets no new curve.

    `inputs` and their `residuals` from the present curves have shape (rows, inputs).
    `constraint_matrix` has a row of set-point weights for each total to preserve.
    """
    schedule, condition_count = effects.schedule, len(effects.conditions)
    members = constraint_matrix != 0
    off_fraction = flag_below_running(inputs[:, condition_count:], schedule.min_running_value).mean(
        0
    )
    switches = (off_fraction > 0) & (off_fraction < 1)
    conditions, setpoints = np.hsplit(residuals / schedule.scale, [condition_count])
    is_scattered = (
        residuals[:, condition_count:].std(0) > MAX_RESIDUAL_STD_RATIO * schedule.residual_std
    )
    follows = (is_scattered | _flag_explained_by_conditions(conditions, setpoints)) & (
        schedule.residual_std > 0
    )
    # Curves cannot preserve a total while one of its members is excluded.
    is_discrete = np.array(
        [tags[name].quantity in DISCRETE_QUANTITIES for name in effects.setpoints]
    )
    tied = switches | follows | is_discrete
    for _ in members:
        tied = tied | members[(members & tied).any(1)].any(0)
    locked = np.array([tags[name].locked for name in effects.setpoints])
    reasons: dict[ExclusionReason, Array] = {
        # For the same reason, a locked set-point in a total with free ones holds its present curve.
        "locked": locked & ~members[(members & ~locked).any(1)].any(0),
        "off": off_fraction == 1,
        "switches": switches,
        "never moved": schedule.residual_std == 0,
        "discrete": is_discrete,
        "follows": follows,
        "tied": tied,
    }
    return {
        name: next(reason for reason, mask in reasons.items() if mask[index])
        for index, name in enumerate(effects.setpoints)
        if any(mask[index] for mask in reasons.values())
    }


def _flag_explained_by_conditions(conditions: Array, setpoints: Array) -> Array:
    """Flag the `setpoints` that a cross-validated ridge fit on `conditions` explains."""
    grams, moments = compute_fold_products(conditions, setpoints, FOLD_COUNT)
    explained = -cross_validate_ridge(grams, moments, RIDGE_PENALTY * len(conditions)).sum(0)
    return explained > MIN_EXPLAINED_FRACTION * (setpoints**2).sum(0)
