"""Decides which set-points to recommend at each operating point, if any."""

from dataclasses import replace

import numpy as np

from workbench.core.records import Array
from workbench.optimise.local_search import find_local_optimum, select_best_candidate
from workbench.optimise.problem import GAIN_Z_THRESHOLD, OptimisationProblem
from workbench.optimise.simplification import round_within_limits, simplify_moves
from workbench.optimise.verdict import Verdict

#: A gain below this fraction of the targets' ranges could not be measured on the plant.
MIN_GAIN = 0.001
#: Weights and ranges are approximate, so a loss on one target counts this fraction more.
TRADE_OFF_PENALTY = 0.3


def recommend_setpoints(
    problem: OptimisationProblem, max_moves: int | None, candidates: Array | None = None
) -> tuple[Verdict, Array]:
    """As `recommend_at_points` for one operating point, with `candidates` as [case, set-point]."""
    verdicts, x = recommend_at_points(
        problem, max_moves, None if candidates is None else candidates[:, None]
    )
    return verdicts[0], x[0]


def recommend_at_points(
    problem: OptimisationProblem, max_moves: int | None, candidates: Array | None = None
) -> tuple[list[Verdict], Array]:
    """Return each point's verdict and set-points: if infeasible, the least violating ones.

    `candidates` [case, point, set-point] come from a global search, in case the local optimum is
    not the best. At most `max_moves` set-points move.
    """
    region, present = problem.region, np.atleast_2d(problem.region.present)
    was_violating = _violates_limits(problem, present)
    verdicts, x = np.where(was_violating, "infeasible", "no gain"), present.copy()
    if not any(response.is_significant for response in problem.effects.responses):
        return verdicts.tolist(), x
    relaxed = problem.relax_margins()

    def solve_locally(attempt: OptimisationProblem, rows: Array) -> Array:
        points = attempt.select_points(rows)
        optimum = find_local_optimum(points, present[rows])
        if candidates is not None:
            start = select_best_candidate(points, np.vstack([optimum[None], candidates[:, rows]]))
            if len(restarted := np.flatnonzero((start != optimum).any(1))):
                optimum[restarted] = find_local_optimum(
                    points.select_points(restarted), start[restarted]
                )
        return simplify_moves(points, optimum, max_moves)

    # A gain that is not significant may become so with smaller, more certain moves.
    solution = solve_locally(relaxed, np.arange(len(x)))
    is_gain = _is_safe_gain(relaxed, solution)
    if problem.risk_aversion < GAIN_Z_THRESHOLD and len(
        rows := np.flatnonzero(~is_gain & ~was_violating)
    ):
        retried = solve_locally(replace(relaxed, risk_aversion=GAIN_Z_THRESHOLD), rows)
        is_gain[rows] = _is_safe_gain(relaxed.select_points(rows), retried)
        solution[rows[is_gain[rows]]] = retried[is_gain[rows]]
    verdicts[is_gain], x[is_gain] = "gain", solution[is_gain]

    is_out_of_range = ((present < region.low) | (present > region.high)).any(1)
    if len(rows := np.flatnonzero(~is_gain & (was_violating | is_out_of_range))):
        # The smallest move brings a set-point into range, unless it violates another constraint.
        points = relaxed.select_points(rows)
        smallest = points.region.round_to_steps(points.region.repair(present[rows]))
        suffices = ~was_violating[rows] & is_within_margins(points, smallest)
        suffices &= (smallest != present[rows]).sum(1) <= (max_moves or x.shape[1])
        x[rows] = np.where(suffices[:, None], smallest, solution[rows])
        verdicts[rows] = np.select(
            [
                _violates_limits(points, x[rows]) | _approaches_near_limit(points, x[rows]),
                is_significant_gain(points, x[rows]),
            ],
            ["infeasible", "gain"],
            "restores",
        )
    return verdicts.tolist(), x


def judge_candidates(
    problem: OptimisationProblem, x: Array, max_moves: int | None
) -> tuple[list[Verdict], Array]:
    """Judge a search's own points `x` [point, set-point], after applying steps and `max_moves`."""
    is_moved = x != problem.region.present
    if max_moves:
        problem = replace(problem, region=problem.region.fix_setpoints(~is_moved))
    if max_moves and is_moved.sum(1).max() > max_moves:
        x = simplify_moves(problem, x, max_moves)
    else:
        x = round_within_limits(problem, x)
    conditions = [~is_within_margins(problem, x), is_significant_gain(problem, x)]
    return np.select(conditions, ["infeasible", "gain"], "unproven").tolist(), x


def is_significant_gain(problem: OptimisationProblem, x: Array) -> Array:
    """Return whether each point's set-points `x` improve the objective, by a one-sided z-test."""
    prediction = problem.predict(x[None])
    change, std = problem.compute_objective(prediction)
    losses = (prediction.change * problem.weights * problem.objective_scales).clip(0).sum(-1)
    worst_change = change + GAIN_Z_THRESHOLD * std + TRADE_OFF_PENALTY * losses
    return ((worst_change < 0) & (change < -MIN_GAIN))[0]


def is_within_margins(problem: OptimisationProblem, x: Array) -> Array:
    """Return whether each point's set-points `x` keep every constraint, with its margin."""
    return problem.evaluate_setpoints(x[None])[1][0] == 0


def _is_safe_gain(problem: OptimisationProblem, x: Array) -> Array:
    return is_within_margins(problem, x) & is_significant_gain(problem, x)


def _violates_limits(problem: OptimisationProblem, x: Array) -> Array:
    """Return whether `x` changes a kept total, or puts an output's predicted level past a limit."""
    level = problem.predict(x[None]).level[0]
    is_outside = (level > problem.upper_bounds) | (level < problem.lower_bounds)
    return is_outside.any(-1) | problem.region.compute_excess(x).any(-1)


def _approaches_near_limit(relaxed: OptimisationProblem, x: Array) -> Array:
    """Return whether `x` is expected to take an output towards a limit that it is already near."""
    change = relaxed.predict(x[None]).change[0]
    rises = (change > 0) & (relaxed.near_upper == relaxed.upper_bounds)
    return (rises | (change < 0) & (relaxed.near_lower == relaxed.lower_bounds)).any(-1)
