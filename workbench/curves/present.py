"""Fits the curves that the operators run now, and rounds them to step sizes."""

from collections.abc import Sequence

import numpy as np

from workbench.core.records import Array
from workbench.core.text import count_decimals
from workbench.curves.smoothing import build_curvature_penalty
from workbench.data.tags import Tags
from workbench.effects import Effects
from workbench.stats.least_squares import (
    compute_fold_products,
    cross_validate_ridge,
    fit_least_squares,
    solve_normal_equations,
)

#: Candidate curvature penalties, relative to the mean squared error, from strongest to weakest.
CURVATURE_PENALTIES, FOLD_COUNT = (30, 1, 0.1, 0.01, 1e-3, 1e-5), 8


def compute_interpolation_weights(load: Array, breakpoints: Array) -> Array:
    """Return weights of shape (rows, breakpoints): `weights @ values` interpolates at `load`."""
    return np.column_stack(
        [np.interp(load, breakpoints, basis) for basis in np.eye(len(breakpoints))]
    )


def fit_penalised_curves(weights: Array, breakpoints: Array, values: Array) -> Array:
    """Fit each column of `values` at `breakpoints` by least squares with a curvature penalty.

    Blocked cross-validation selects each column's penalty, so that correlated noise,
    such as one shift's practice, does not bend it. Returns (breakpoints, columns).
    """
    centre = values.mean(0)
    curvature = build_curvature_penalty(breakpoints, np.diff(breakpoints).mean())
    grams, moments = compute_fold_products(weights, values - centre, FOLD_COUNT)
    fits, held_out_errors = [], []
    for strength in CURVATURE_PENALTIES:
        penalty = len(values) * (strength * curvature + 1e-9 * np.eye(len(breakpoints)))
        held_out_errors.append(cross_validate_ridge(grams, moments, penalty))
        fits.append(centre + solve_normal_equations(grams.sum(0), moments.sum(0), penalty))
    # The strongest penalty within one standard error of the best.
    errors, columns = np.array(held_out_errors), np.arange(values.shape[1])
    excess_errors = errors - errors[errors.sum(1).argmin(0), :, columns].T
    chosen = (excess_errors.mean(1) <= excess_errors.std(1) / np.sqrt(FOLD_COUNT - 1)).argmax(0)
    return np.array(fits)[chosen, :, columns].T


def build_constraint_matrix(effects: Effects, totals: Sequence[Sequence[str]]) -> Array:
    """Return a row of set-point weights for each of `totals` and each collinearity constraint."""
    total_rows = [np.isin(effects.setpoints, total) for total in totals]
    return np.vstack([*total_rows, effects.schedule.constraint_matrix])


def fit_present_curves(
    weights: Array, breakpoints: Array, setpoints: Array, constraint_matrix: Array
) -> Array:
    """Fit `setpoints` against load, consistently with the totals in `constraint_matrix`.

    A total is known better than its members, so those with most scatter absorb the mismatch.
    """
    curves = fit_penalised_curves(weights, breakpoints, setpoints)
    shortfall = (
        fit_penalised_curves(weights, breakpoints, setpoints @ constraint_matrix.T)
        - curves @ constraint_matrix.T
    )
    residual_std = (setpoints - weights @ curves).std(0)
    curves += fit_least_squares(constraint_matrix * residual_std, shortfall.T).T * residual_std
    # Linear segments overshoot where a damper is on its end stop, and extrapolate where there is no
    # data.
    return curves.clip(setpoints.min(0), setpoints.max(0))


def choose_step_sizes(effects: Effects, tags: Tags, excluded: Sequence[str]) -> Array:
    """Return each set-point's step from `tags`, or else a power of ten fine enough for its moves.

    Rounding to these steps makes the printed table the one that was scored.
    """
    schedule, steps = effects.schedule, []
    for index, name in enumerate(effects.setpoints):
        magnitude = max(
            abs(end[schedule.condition_count + index])
            for end in (schedule.input_min, schedule.input_max)
        )
        moves = (schedule.residual_std[index], tags[name].max_move or 0)
        decimals = max(count_decimals(magnitude, 3), *(count_decimals(move, 2) for move in moves))
        is_fixed = name in excluded or tags[name].locked
        steps.append(10.0 ** -(decimals + 1) if is_fixed else tags[name].step or 10.0**-decimals)
    return np.array(steps)


def round_to_steps(curves: Array, steps: Array, totals: Sequence[Array]) -> Array:
    """Round `curves` to `steps` by error diffusion within each of `totals` (column indices).

    Each total is then in error by at most half a step.
    """
    rounded = np.round(curves / steps) * steps
    for members in totals:
        carry = np.zeros(len(curves))
        for index in members[np.argsort(-steps[members], kind="stable")]:
            rounded[:, index] = np.round((curves[:, index] + carry) / steps[index]) * steps[index]
            carry += curves[:, index] - rounded[:, index]
    return rounded.round(10) + 0
