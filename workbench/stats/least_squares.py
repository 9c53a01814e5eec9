"""Ordinary and penalised (ridge) least squares.

A `design` is [row, term]. `targets` are [row] or [row, target]. A `penalty` is added to the
Gram matrix XᵀX: a scalar or a vector [term] to its diagonal, or a matrix [term, term].
"""

import numpy as np

from workbench.core.records import Array

#: The penalty of `compute_ridge_residuals`, relative to each term's sum of squares, and its
#: floor. They make collinear and all-zero terms solvable without biasing the others.
RELATIVE_PENALTY, MIN_PENALTY = 1e-6, 1e-12


def solve_normal_equations(gram: Array, moments: Array, penalty: Array | float = 0.0) -> Array:
    """Return the coefficients β that solve (`gram` + `penalty`) β = `moments`.

    `gram` is XᵀX and `moments` is Xᵀy. Both may have leading batch axes.
    """
    matrix = penalty if np.ndim(penalty) == 2 else penalty * np.eye(gram.shape[-1])
    return np.linalg.solve(gram + matrix, moments)


def fit_least_squares(design: Array, targets: Array, rcond: float | None = None) -> Array:
    """Return the minimum-norm least-squares coefficients of `targets` on `design`.

    Singular values below `rcond` times the largest count as zero.
    """
    return np.linalg.lstsq(design, targets, rcond)[0]


def compute_residuals(design: Array, targets: Array) -> Array:
    """Return the least-squares residuals of `targets` on `design`, which may be collinear."""
    return targets - design @ fit_least_squares(design, targets)


def fit_ridge(design: Array, targets: Array, penalty: Array | float) -> Array:
    """Return the ridge coefficients of `targets` on `design`."""
    return solve_normal_equations(design.T @ design, design.T @ targets, penalty)


def compute_ridge_residuals(design: Array, targets: Array) -> Array:
    """Approximate `compute_residuals` by the normal equations, which is faster on many rows."""
    gram = design.T @ design
    penalty = RELATIVE_PENALTY * gram.diagonal() + MIN_PENALTY
    return targets - design @ solve_normal_equations(gram, design.T @ targets, penalty)


def fit_ridge_with_gaps(design: Array, targets: Array, penalty: Array | float) -> Array:
    """Return the ridge coefficients [term, target] of each target on the rows where it is finite.

    The Gram matrix is computed once, and downdated by each target's missing rows.
    """
    gram, is_missing = design.T @ design, ~np.isfinite(targets)
    moments = design.T @ np.where(is_missing, 0, targets)
    coefficients = np.empty(moments.shape)
    for index, rows in enumerate(is_missing.T):
        downdated = gram - design[rows].T @ design[rows]
        coefficients[:, index] = solve_normal_equations(downdated, moments[:, index], penalty)
    return coefficients


def compute_fold_products(design: Array, targets: Array, fold_count: int) -> tuple[Array, Array]:
    """Return XᵀX [fold, term, term] and XᵀY [fold, term, target] of consecutive folds of rows."""
    folds = list(zip(*(np.array_split(v, fold_count) for v in (design, targets)), strict=True))
    return np.array([x.T @ x for x, _ in folds]), np.array([x.T @ y for x, y in folds])


def cross_validate_ridge(grams: Array, moments: Array, penalty: Array | float) -> Array:
    """Return each fold's held-out sum of squared residuals less that of y, as [fold, target].

    `grams` and `moments` come from `compute_fold_products`. A negative value means that the
    fit on the other folds predicts better than zero does.
    """
    coefficients = solve_normal_equations(grams.sum(0) - grams, moments.sum(0) - moments, penalty)
    return (coefficients * (grams @ coefficients - 2 * moments)).sum(1)
