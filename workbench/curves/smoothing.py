"""Curvature-penalised smoothing across breakpoints."""

import numpy as np

from workbench.core.records import Array
from workbench.stats.least_squares import solve_normal_equations

#: A strength of 1 removes features shorter than about this fraction of the load range.
SMOOTHING_LENGTH_FRACTION = 0.17


def build_curvature_penalty(breakpoints: Array, length_scale: float) -> Array:
    """Return P such that `y @ P @ y` integrates y's squared curvature, in `length_scale` units."""
    gaps = np.diff(breakpoints)[:, None] / length_scale
    slope_changes = np.diff(np.diff(np.eye(len(breakpoints)), axis=0) / gaps, axis=0)
    return slope_changes.T @ (slope_changes * 2 / (gaps[1:] + gaps[:-1]))


def smooth_moves(
    moves: Array, breakpoints: Array, hours: Array, load_range: float, strength: float
) -> Array:
    """Smooth `moves` (breakpoints, set-points) by penalised weighted least squares.

    All columns share one linear smoother, which preserves totals. A breakpoint is weighted by its
    load interval and its `hours`, so a rare load follows its neighbours but still influences them.
    """
    length_scale = SMOOTHING_LENGTH_FRACTION * load_range
    gaps = np.diff(breakpoints, prepend=breakpoints[0], append=breakpoints[-1]) / length_scale
    widths = (gaps[1:] + gaps[:-1]) / 2
    weights = np.diag(np.sqrt(widths * widths.sum() * (hours / hours.sum() + 0.001)))
    penalty = strength * build_curvature_penalty(breakpoints, length_scale)
    return solve_normal_equations(weights, weights @ moves, penalty)
