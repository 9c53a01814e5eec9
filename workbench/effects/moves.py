"""Splits a set-point's history into operators' steps, which are evidence, and creep, which is not.

A control loop moves its set-point because the plant has drifted, so the set-point seems to cause
the drift. Operators move a set-point abruptly and then leave it.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import binary_dilation, maximum_filter1d

from workbench.core.records import Array

#: A step exceeds this many standard deviations of the changes at rest, and this fraction of the
#: bias's standard deviation.
STEP_Z_THRESHOLD, MIN_STEP_FRACTION = 5.0, 0.25
#: The lower quartile of the absolute value of a standard normal variable.
NORMAL_QUARTILE_ABSOLUTE = 0.3186
#: An actuator or an operator completes a step within this time. A loop takes longer.
MAX_STEP_HOURS = 1 / 3
#: Where a loop is at work, only a step within this many rows is taken for an operator's.
MAX_JUMP_ROWS = 1.5
#: A set-point rests between steps if creep is under this fraction of its lasting movement, and
#: has no usable steps if creep is over the second fraction.
MAX_RESTING_CREEP, MAX_STEPPED_CREEP = 0.03, 0.7
#: Only rows this frequent show whether an output moved before a set-point or after it.
MIN_ORDERING_ROWS_PER_HOUR = 4
#: A bias with no memory is set afresh for each row, unless it is under this fraction of the
#: set-point's standard deviation, when it is measurement noise.
MIN_RESET_FRACTION = 0.25


@dataclass(frozen=True)
class Moves:
    """The movement of one set-point about its schedule."""

    #: The cumulative movement that is not evidence, per row.
    creep: Array
    has_steps: bool


def split_moves(values: Array, scheduled: Array, rows_per_hour: float) -> Moves:
    """Split the bias, `values` less `scheduled`, into steps and creep.

    `rows_per_hour` is 0 if unknown.
    """
    bias = values - scheduled
    changes = np.diff(bias)
    if changes.var() > bias.var():
        has_steps = bool(bias.std() > MIN_RESET_FRACTION * values.std())
        return Moves(bias * (not has_steps), has_steps)
    can_order = rows_per_hour >= MIN_ORDERING_ROWS_PER_HOUR
    is_step, duration = _flag_steps(changes, np.diff(scheduled), bias.std())
    if can_order:
        is_step &= duration <= MAX_STEP_HOURS * rows_per_hour + 1
    else:  # An averaged row holds part of a step, which may be too small to flag by itself.
        is_step = binary_dilation(is_step)
    lag = max(min(round(24 * (rows_per_hour or 1)), len(bias) // 10), 1)
    if compute_creep_fraction(changes * ~is_step, changes * is_step, lag) > MAX_RESTING_CREEP:
        is_step &= can_order & (duration <= MAX_JUMP_ROWS)
    if compute_creep_fraction(changes * ~is_step, changes * is_step, lag) > MAX_STEPPED_CREEP:
        return Moves(bias, has_steps=False)
    return Moves(np.append(0, np.cumsum(changes * ~is_step)), has_steps=True)


def compute_creep_fraction(creep_changes: Array, step_changes: Array, lag: int) -> float:
    """Return the fraction of a set-point's lasting movement that is creep.

    The variogram's rise from `lag` rows to twice that excludes noise, and any misfit of the
    schedule whose period is `lag`.
    """
    creep = np.cumsum(creep_changes)
    rise = np.var(creep[2 * lag :] - creep[: -2 * lag]) - np.var(creep[lag:] - creep[:-lag])
    stepping = lag * np.mean(step_changes**2)
    return float(abs(rise) / (abs(rise) + stepping)) if stepping else 1.0


def _flag_steps(changes: Array, schedule_changes: Array, bias_std: float) -> tuple[Array, Array]:
    """Flag the `changes` of the bias in a large run in one direction, and give its rows."""
    sizes, activity = np.abs(changes), maximum_filter1d(np.abs(schedule_changes), 5)
    # A set-point trails its schedule, so the noise at rest is greater while the load moves.
    bins = np.searchsorted(np.quantile(activity, [0.5, 0.8, 0.95]), activity)
    noise_std = np.empty(len(sizes))
    for index in np.unique(bins):
        noise_std[bins == index] = (
            np.quantile(sizes[bins == index], 0.25) / NORMAL_QUARTILE_ABSOLUTE
        )
    # The floor stands in for the noise of a set-point that is recorded exactly.
    directions = np.sign(changes) * (sizes > np.maximum(2 * noise_std, 0.01 * bias_std))
    runs = np.cumsum(np.diff(directions, prepend=0) != 0)
    travel, noise_variance, energy = (
        np.bincount(runs, weights)[runs] for weights in (sizes, noise_std**2, sizes**2)
    )
    threshold = np.maximum(STEP_Z_THRESHOLD * np.sqrt(noise_variance), MIN_STEP_FRACTION * bias_std)
    # This effective duration discounts small changes that happen to adjoin a step.
    return (directions != 0) & (travel > threshold), travel**2 / (energy + 1e-300)


def undo_interpolation(values: Array, scheduled: Array) -> Array:
    """Return `values` with the bias held along each straight line, until the line's last row.

    A historian that stores by deadband exports a step as a line from the previous stored point.
    """
    levels = np.unique(values)
    resolution = np.diff(levels).min(initial=np.inf) + 1e-9 * np.abs(levels).max()
    slopes = np.diff(values)
    # Rounding bends a line by up to two units of the last digit, but on/off values are not rounded.
    tolerance = min(2.01 * resolution, 0.01 * np.ptp(levels))
    is_stored = np.concatenate([[True], np.abs(np.diff(slopes)) > tolerance, [True]])
    starts = np.maximum.accumulate(np.arange(len(values)) * is_stored)
    return np.where(values == values[starts], values, scheduled + (values - scheduled)[starts])
