"""Sequential quadratic programming (SQP) at many operating points at once.

The method is that of Nocedal and Wright's Numerical Optimization, chapter 18: a damped BFGS
Hessian, and a line search on an L1 merit function. All points share each call of the model, whose
overhead would otherwise dominate.
"""

import numpy as np

from workbench.core.import_lock import IMPORT_LOCK
from workbench.core.records import Array
from workbench.optimise.constraints import FeasibleRegion
from workbench.optimise.problem import OptimisationProblem

#: The finite-difference step and the first step from the present set-points, where the cost has a
#: kink. Both are fractions of each set-point's allowed range.
DIFFERENCE_STEP, FIRST_STEP = 1e-4, 0.15
#: The cost is scaled to a gradient of this norm, and a smaller decrease ends the search.
GRADIENT_NORM, TOLERANCE = 5.0, 2e-3
#: The search aims this far inside an output's limit, as a fraction of the output's range.
LIMIT_BACKOFF = 2e-4
#: The scale of a slack variable, which keeps a subproblem feasible when its limits conflict.
SLACK_SCALE = 1e-3
STEP_LENGTHS, MAX_ITERATIONS, MAX_FAILED_STEPS = np.array([1, 0.4, 0.12]), 40, 3


def find_local_optimum(problem: OptimisationProblem, start: Array) -> Array:
    """Return the best set-points found from `start`, which is [set-point] or [point, set-point].

    If none keep the output limits, they are the least violating ones.
    """
    best = problem.region.repair(np.atleast_2d(start))
    widths = np.broadcast_to(problem.region.high - problem.region.low, best.shape)
    if not len(free := np.flatnonzero(widths.any(0))):
        return best.reshape(start.shape)
    # The axes of the unit coordinates, as [axis, point, set-point].
    axes = np.eye(best.shape[1])[free, None] * widths
    best_values = _evaluate_cases(problem, best[None])[0]
    x = _leave_present(problem, best, axes)
    values = _evaluate_cases(problem, x[None])[0]
    gradients = _compute_gradients(problem, x, values, axes)
    cost_scales = GRADIENT_NORM / np.maximum(
        np.linalg.norm(gradients[:, 0], axis=1), np.abs(values[:, 0])
    ).clip(1e-4)
    hessians = np.eye(len(free)) / cost_scales[:, None, None]
    penalties, failure_counts = np.zeros_like(values[:, 1:]), np.zeros(len(x), int)
    active = np.arange(len(x))
    for _ in range(MAX_ITERATIONS):
        points, rows = problem.select_points(active), np.arange(len(active))
        position, own_axes = x[active], axes[:, active]
        steps, multipliers = _solve_subproblems(
            points.region, position, own_axes, values[active], gradients[active], hessians[active]
        )
        penalties[active] = np.maximum(1.5 * multipliers, (penalties[active] + multipliers) / 2)
        moves = np.einsum("pa,aps->ps", steps, own_axes)
        trials = points.region.repair(position + STEP_LENGTHS[:, None, None] * moves)
        trial_values = _evaluate_cases(points, trials)
        candidates = np.concatenate([best[None, active], trials])
        candidate_values = np.concatenate([best_values[None, active], trial_values])
        violations = candidate_values[..., 1:].clip(0).sum(-1)
        winners = np.lexsort((candidate_values[..., 0], violations), axis=0)[0]
        best[active] = candidates[winners, rows]
        best_values[active] = candidate_values[winners, rows]

        merit = _compute_merit(values[active], penalties[active])
        decreases = merit - _compute_merit(trial_values, penalties[active])
        choices, is_better = decreases.argmax(0), decreases.max(0) > 0
        linearised = values[active] + np.einsum("pva,pa->pv", gradients[active], steps)
        expected = (merit - _compute_merit(linearised, penalties[active])) * cost_scales[active]
        is_feasible = (trial_values[0, :, 1:] <= 0).all(1) | (np.abs(steps).max(1) < 1e-4)
        failure_counts[active] += ~is_better
        hessians[active[~is_better]] *= 10
        goes_on = ~((expected < TOLERANCE) & is_feasible)
        goes_on &= failure_counts[active] < MAX_FAILED_STEPS
        if len(rows := rows[goes_on & is_better]):
            moved, chosen = active[rows], choices[rows]
            x[moved], values[moved] = trials[chosen, rows], trial_values[chosen, rows]
            changes = -gradients[moved]
            gradients[moved] = _compute_gradients(
                points.select_points(rows), x[moved], values[moved], axes[:, moved]
            )
            changes += gradients[moved]
            hessians[moved] = _update_hessians(
                hessians[moved],
                STEP_LENGTHS[chosen, None] * steps[rows],
                changes[:, 0] + np.einsum("pl,pla->pa", multipliers[rows], changes[:, 1:]),
            )
        if not len(active := active[goes_on]):
            break
    return best.reshape(start.shape)


def select_best_candidate(problem: OptimisationProblem, x: Array) -> Array:
    """Return each point's case in `x` with the least violation, and then the least cost."""
    winners = np.lexsort(problem.evaluate_setpoints(x), axis=0)[:1]
    return np.take_along_axis(x, winners[..., None], 0)[0]


def _evaluate_cases(problem: OptimisationProblem, x: Array, centre: Array | None = None) -> Array:
    """Return the cost and then each output violation, as [case, point, value]."""
    prediction = problem.predict(x, centre)
    cost = problem.compute_cost(prediction)[..., None]
    return np.concatenate([cost, problem.compute_output_violations(prediction)], axis=-1)


def _compute_gradients(problem: OptimisationProblem, x: Array, values: Array, axes: Array) -> Array:
    """Return the forward differences of `values` at `x` along `axes`, as [point, value, axis]."""
    differences = _evaluate_cases(problem, x + DIFFERENCE_STEP * axes, x) - values
    return differences.transpose(1, 2, 0) / DIFFERENCE_STEP


def _compute_merit(values: Array, penalties: Array) -> Array:
    return values[..., 0] + ((values[..., 1:] + LIMIT_BACKOFF).clip(0) * penalties).sum(-1)


def _leave_present(problem: OptimisationProblem, x: Array, axes: Array) -> Array:
    """Step the rows of `x` that move nothing down the gradient of the mean objective."""
    is_present = (x == problem.inputs[..., len(problem.effects.conditions) :]).all(1)
    if not is_present.any():
        return x.copy()
    slopes = problem.compute_objective(problem.predict(x + DIFFERENCE_STEP * axes, x))[0]
    steps = -FIRST_STEP * is_present * slopes / np.abs(slopes).max(0).clip(1e-300)
    return problem.region.repair(x + np.einsum("ap,aps->ps", steps, axes))


def _solve_subproblems(
    region: FeasibleRegion, x: Array, axes: Array, values: Array, gradients: Array, hessians: Array
) -> tuple[Array, Array]:
    """Return each point's step in unit coordinates, and its output limits' Lagrange multipliers.

    Each quadratic programme is reduced to a least-distance programme, and that to non-negative
    least squares, as in Lawson and Hanson's Solving Least Squares Problems, chapter 23.
    """
    with IMPORT_LOCK:
        from scipy.optimize import nnls

    widths, limit_count = axes.sum(2).T, values.shape[1] - 1
    # A fixed set-point's axis has no length, so any bounds will do for it.
    max_falls, max_rises = (
        np.where(widths > 0, np.einsum("ps,aps->pa", gap, axes) / widths.clip(1e-150) ** 2, 1)
        for gap in (x - region.low, region.high - x)
    )
    linear = (axes @ region.constraint_matrix.T).transpose(1, 2, 0)
    offsets = (x - region.present) @ region.constraint_matrix.T
    normals = np.concatenate([gradients[:, 1:], linear, -linear], axis=1)
    slacks = np.hstack(
        [
            -values[:, 1:] - LIMIT_BACKOFF,
            (region.constraint_tolerance - offsets).clip(0),
            (region.constraint_tolerance + offsets).clip(0),
        ]
    )
    attainable = np.minimum(normals * max_rises[:, None], -normals * max_falls[:, None]).sum(2)
    norms = np.linalg.norm(normals, axis=2).clip(1e-12)
    identity = np.broadcast_to(np.eye(len(axes)), hessians.shape)
    matrix = np.concatenate([normals / norms[..., None], identity, -identity], axis=1)
    limits = np.hstack([np.maximum(slacks, attainable) / norms, max_rises, max_falls])

    scales = np.trace(hessians, axis1=1, axis2=2)[:, None] / len(axes)
    factors = np.linalg.inv(np.linalg.cholesky(hessians / scales[..., None] + 1e-8 * identity))
    whitened = factors @ matrix.transpose(0, 2, 1)
    whitened_gradient = factors @ (gradients[:, 0] / scales)[..., None]
    limits += (whitened * whitened_gradient).sum(1)
    slack_rows = SLACK_SCALE * np.eye(normals.shape[1], matrix.shape[1])
    systems = -np.concatenate(
        [whitened, np.broadcast_to(slack_rows, (len(x), *slack_rows.shape)), limits[:, None]], 1
    )
    target, max_iterations = np.eye(systems.shape[1])[-1], 30 * systems.shape[2]
    duals = np.array([nnls(system, target, maxiter=max_iterations)[0] for system in systems])
    duals /= (1 + (limits * duals).sum(1, keepdims=True)).clip(1e-12)
    steps = -(factors.transpose(0, 2, 1) @ (whitened_gradient + whitened @ duals[..., None]))
    multipliers = (scales * duals[:, :limit_count]) / norms[:, :limit_count]
    return steps[..., 0].clip(-max_falls, max_rises), multipliers


def _update_hessians(hessians: Array, steps: Array, gradient_changes: Array) -> Array:
    """Apply the BFGS update, with Powell's damping to keep `hessians` positive definite."""
    products = (hessians @ steps[..., None])[..., 0]
    assumed = (steps * products).sum(1, keepdims=True).clip(1e-300)
    observed = (steps * gradient_changes).sum(1, keepdims=True)
    damping = 0.8 * assumed / np.maximum(assumed - observed, 0.8 * assumed)
    damped = damping * gradient_changes + (1 - damping) * products
    added = damped / np.sqrt((steps * damped).sum(1, keepdims=True).clip(1e-300))
    removed = products / np.sqrt(assumed)
    return hessians + added[:, :, None] * added[:, None] - removed[:, :, None] * removed[:, None]
