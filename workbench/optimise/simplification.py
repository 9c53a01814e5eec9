"""Makes an optimum practical: drops its least valuable moves, and rounds the rest to steps.

`x` is [set-point] or [point, set-point] throughout.
"""

from dataclasses import replace

import numpy as np

from workbench.core.records import Array
from workbench.optimise.local_search import find_local_optimum
from workbench.optimise.problem import OptimisationProblem

#: Moves that together give less than this fraction of the gain are not worth an operator's time.
NEGLIGIBLE_GAIN_FRACTION = 0.01
MAX_ROUNDING_ATTEMPTS = 4


def simplify_moves(problem: OptimisationProblem, x: Array, max_moves: int | None) -> Array:
    """Return `x` without negligible moves, with at most `max_moves`, and rounded to steps."""
    shape, x = x.shape, np.array(x, ndmin=2)
    is_pending = np.ones(len(x), bool)
    while is_pending.any():
        region = problem.region
        nearest_allowed = region.present.clip(region.low, region.high)
        is_unmoved = np.abs(x - nearest_allowed) < 1e-6 * (region.high - region.low)
        x = np.where(is_unmoved, nearest_allowed, x)
        is_fixed, has_surplus = _choose_dropped_moves(problem, x, max_moves, is_pending)
        has_dropped = (is_fixed & (x != region.present)).any(1)
        problem = replace(problem, region=region.fix_setpoints(is_fixed))
        x, is_pending = problem.region.repair(x), has_dropped & has_surplus
        if len(rows := np.flatnonzero(has_dropped)):
            violation = problem.select_points(rows).evaluate_setpoints(x[None, rows])[1][0]
            if len(rows := rows[is_pending[rows] | (violation > 0)]):
                x[rows] = find_local_optimum(problem.select_points(rows), x[rows])
    return round_within_limits(problem, x).reshape(shape)


def round_within_limits(problem: OptimisationProblem, x: Array) -> Array:
    """Round `x` to whole steps. If that violates an output limit, tighten the limit and retry."""
    if not problem.region.steps.any():
        return x
    shape, x = x.shape, np.atleast_2d(x)
    rounded = np.array(problem.region.round_to_steps(x))
    rows = np.flatnonzero(problem.evaluate_setpoints(x[None])[1][0] == 0)
    lower_shift, upper_shift = np.zeros((2, len(x), len(problem.effects.outputs)))
    for _ in range(MAX_ROUNDING_ATTEMPTS):
        prediction = problem.predict(rounded[None])
        rows = rows[problem.evaluate_setpoints(rounded[None], prediction)[1][0, rows] > 0]
        if not len(rows):
            break
        lower_shift += 2 * (problem.lower_bounds - prediction.level_lower[0]).clip(0)
        upper_shift += 2 * (prediction.level_upper[0] - problem.upper_bounds).clip(0)
        tightened = replace(
            problem,
            lower_bounds=problem.lower_bounds + lower_shift,
            upper_bounds=problem.upper_bounds - upper_shift,
        ).select_points(rows)
        rounded[rows] = tightened.region.round_to_steps(find_local_optimum(tightened, x[rows]))
    return rounded.reshape(shape)


def _choose_dropped_moves(
    problem: OptimisationProblem, x: Array, max_moves: int | None, is_pending: Array
) -> tuple[Array, Array]:
    """Return a mask of the set-points to fix, and one of the points that exceed `max_moves`.

    A point in the mask `is_pending` drops its negligible moves, or a third of its surplus ones.
    """
    region, identity = problem.region, np.eye(x.shape[1], dtype=bool)
    is_moved = x != region.present
    is_optional = is_moved & (region.low <= region.present) & (region.present <= region.high)
    is_optional &= is_pending[:, None]
    without_each = region.fix_setpoints(~is_moved | identity[:, None]).repair(x)
    prediction = problem.predict(np.concatenate([x[None], without_each]))
    costs = problem.compute_cost(prediction)
    violations = problem.compute_output_violations(prediction).clip(0)
    # A move that reduces the violation of a limit is valued like the same amount of gain.
    values = costs[1:] - costs[0] + (violations[1:] - violations[0]).clip(0).sum(2)
    values = np.where(is_optional, values.T, np.inf)
    cumulative_values = np.sort(values.clip(0)).cumsum(1)
    negligible = (cumulative_values < NEGLIGIBLE_GAIN_FRACTION * np.abs(costs[0, :, None])).sum(1)
    surplus = np.minimum(is_moved.sum(1) - (max_moves or x.shape[1]), is_optional.sum(1))
    is_fixed, drop_counts = ~is_moved, np.maximum(negligible, (surplus + 2) // 3)
    for indices in np.argsort(values).T:
        if not drop_counts.any():
            break
        is_dropped = identity[indices] & is_optional & (drop_counts > 0)[:, None]
        # A move that a kept total requires cannot be dropped.
        repaired = region.fix_setpoints(is_fixed | is_dropped).repair(x)
        is_dropped &= ~((region.compute_excess(repaired) != 0) @ (region.constraint_matrix != 0))
        is_fixed, drop_counts = is_fixed | is_dropped, drop_counts - is_dropped.any(1)
    return is_fixed, surplus > 0
