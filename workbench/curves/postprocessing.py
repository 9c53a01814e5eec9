"""Turns the breakpoints' optima into smooth curves that are feasible and gain significantly."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workbench.core.mapreduce import split_rows
from workbench.core.progress import Progress
from workbench.core.records import Array
from workbench.curves.breakpoint import BreakpointSolver, flag_limited_outputs
from workbench.curves.result import CurveGain, pool_gains
from workbench.curves.scoring import SamplePrediction, ScoringSample
from workbench.curves.smoothing import smooth_moves
from workbench.optimise.evidence import attribute_gain
from workbench.optimise.problem import GAIN_Z_THRESHOLD, OptimisationProblem
from workbench.optimise.recommendation import is_significant_gain

#: A breakpoint is corrected for a limit this many times before its move is scaled back.
MAX_CORRECTIONS = 4
BACKTRACK_FACTORS = (0.85, 0.6, 0.3)
#: A margin is itself an estimate, so it may be violated by this fraction of the output's range.
MARGIN_TOLERANCE = 0.002
#: A breakpoint with less interpolation weight on a violating row waits for its neighbour's
#: correction, which may be enough.
MIN_VIOLATOR_WEIGHT = 0.4


@dataclass
class CurveOptimiser:
    """Solves one set's breakpoints, then smooths and verifies the curves through them."""

    solvers: list[BreakpointSolver]
    breakpoints: Array
    hours: Array
    sample: ScoringSample
    #: The plant's whole range of load.
    load_range: float
    smoothing: float

    @property
    def problem(self) -> OptimisationProblem:
        """Supplies the objective weights and the output limits, which every breakpoint shares."""
        return self.solvers[0].nominal_problem

    @cached_property
    def present_curves(self) -> Array:
        return np.array([solver.nominal_problem.region.present for solver in self.solvers])

    @cached_property
    def fallback_curves(self) -> Array:
        return np.array([solver.fallback_setpoints for solver in self.solvers])

    @cached_property
    def fallback_prediction(self) -> SamplePrediction:
        return self.sample.predict_outputs(self.sample.apply_curves(self.fallback_curves))

    def solve_breakpoints(
        self, has_enough_data: Array, max_moves: int | None, progress: Progress
    ) -> None:
        """Solve the breakpoints in the mask `has_enough_data`, in descending order of hours.

        If `max_moves` is set, the first breakpoint that gains selects which set-points move.
        """
        fixed_mask = np.zeros(self.present_curves.shape[1], bool)
        order = [
            index for index in np.argsort(-self.hours, kind="stable") if has_enough_data[index]
        ]
        for index, _ in progress.track_items(order):
            solver, weights = self.solvers[index], self.sample.weights[:, index]
            self._add_worst_case_rows(
                index, self._fallback_violations[0], weights >= min(0.5, weights.max())
            )
            solver.find_optimum(fixed_mask, max_moves)
            if max_moves and solver.has_new_values and not fixed_mask.any():
                fixed_mask = solver.optimal_setpoints == solver.nominal_problem.region.present

    def finalise_curves(self) -> tuple[Array, SamplePrediction]:
        """Return the final curves and their prediction, reverting breakpoints that fail."""
        while any(solver.has_new_values for solver in self.solvers):
            if (curves := self._find_feasible_curves()) is None:
                continue
            prediction = self.sample.predict_outputs(self.sample.apply_curves(curves))
            rejected = [
                solver
                for solver, setpoints, gain in zip(
                    self.solvers,
                    curves,
                    prediction.compute_gains(self.fallback_prediction),
                    strict=True,
                )
                if solver.outcome == "gain"
                and not (
                    is_significant_gain(solver.problem, setpoints) and self._is_significant(gain)
                )
            ]
            # Operators who respond to more than load may outperform any curve.
            pooled_gain = pool_gains(
                prediction.compute_gains(self.sample.as_run), self.hours / self.hours.sum()
            )
            if not rejected and not self._is_significant(pooled_gain):
                rejected = [solver for solver in self.solvers if solver.outcome == "gain"]
                if any(solver.outcome == "restores" for solver in self.solvers):
                    rejected = []
            if not rejected:
                return curves, prediction
            for solver in rejected:
                solver.revert_to_present("no gain")
        return self.fallback_curves, self.fallback_prediction

    def compute_gain_fractions(self, curves: Array) -> Array:
        """Return each set-point's fraction of the hour-weighted gain of `curves`."""
        contributions = np.zeros(curves.shape[1])
        for solver, setpoints, hours in zip(self.solvers, curves, self.hours, strict=True):
            if solver.has_new_values:
                change = solver.nominal_problem.compute_objective(
                    solver.nominal_problem.predict(setpoints[None])
                )[0]
                contributions += hours * change * attribute_gain(solver.nominal_problem, setpoints)
        return contributions / contributions.sum() if contributions.sum() < 0 else 0 * contributions

    def _is_significant(self, gain: CurveGain) -> bool:
        weights = dict(
            zip(
                self.problem.effects.outputs,
                self.problem.weights * self.problem.objective_scales,
                strict=True,
            )
        )
        scales = np.array([weights.get(name, 0) for name in self.sample.effects.outputs])
        return bool(
            gain.change @ scales + GAIN_Z_THRESHOLD * np.linalg.norm(gain.standard_error * scales)
            < 0
        )

    def _find_feasible_curves(self) -> Array | None:
        """Return smooth curves feasible at every row, or None after reverting a breakpoint."""
        moves = (
            np.array([solver.optimal_setpoints for solver in self.solvers]) - self.present_curves
        )
        smoothed_curves = self.present_curves + smooth_moves(
            moves, self.breakpoints, self.hours, self.load_range, self.smoothing
        )
        curves = np.array(
            [
                solver.project_to_feasible(setpoints)
                for solver, setpoints in zip(self.solvers, smoothed_curves, strict=True)
            ]
        )
        for backtrack_factor in [*[None] * MAX_CORRECTIONS, *BACKTRACK_FACTORS, 0]:
            excess = self._compute_excess_violations(curves)
            violators = [
                (index, solver, violating_rows)
                for index, solver in enumerate(self.solvers)
                if solver.has_new_values
                and (
                    violating_rows := (self.sample.weights[:, index] > 0) & (excess > 0).any(1)
                ).any()
            ]
            if not violators:
                return curves
            max_weights = [
                (self.sample.weights[:, index] * violating_rows).max()
                for index, _, violating_rows in violators
            ]
            for (index, solver, violating_rows), weight in zip(violators, max_weights, strict=True):
                if weight < min(MIN_VIOLATOR_WEIGHT, max(max_weights)):
                    continue
                if backtrack_factor is None:
                    self._add_worst_case_rows(
                        index, np.where(excess > 0, excess, -np.inf), violating_rows
                    )
                    curves[index] = solver.project_to_feasible(smoothed_curves[index])
                elif backtrack_factor:
                    setpoints = solver.fallback_setpoints + backtrack_factor * (
                        curves[index] - solver.fallback_setpoints
                    )
                    curves[index] = solver.problem.region.round_to_steps(setpoints)
                else:
                    solver.revert_to_present(
                        "infeasible" if solver.outcome == "restores" else "no gain"
                    )
        return None

    def _add_worst_case_rows(self, index: int, violations: Array, row_mask: Array) -> None:
        """Constrain breakpoint `index` at each limit's worst row among `row_mask`."""
        violations = np.where(row_mask[:, None], violations, -np.inf)
        worst = np.unique(violations.argmax(0)[np.isfinite(violations.max(0))])
        self.solvers[index].worst_case_rows += list(
            self.sample.apply_curves(self.present_curves)[worst]
        )

    def _compute_excess_violations(self, curves: Array) -> Array:
        """Return each row's violation of each limit on `curves`, less the violation allowed.

        A plant that is already inside a limit's margin may stay there but come no closer.
        """
        margin_violations, level_violations = self._compute_violations(curves)
        fallback_margins, fallback_levels = self._fallback_violations
        near = self.sample.weights > 0
        moving = np.array([solver.has_new_values for solver in self.solvers])
        relaxations = [
            self._normalise_violations(solver.problem.lower_bounds, solver.problem.upper_bounds)
            for solver in self.solvers
        ]
        allowed = (near[:, :, None] * np.array(relaxations)).max(1)
        # Beside an unchanged breakpoint, require only that the violation does not grow.
        is_beside_unchanged = (near @ ~moving)[:, None]
        allowed = np.maximum(allowed, is_beside_unchanged * fallback_margins) + MARGIN_TOLERANCE
        return np.maximum(
            margin_violations - allowed,
            level_violations - (is_beside_unchanged * fallback_levels).clip(0) - 1e-9,
        )

    @cached_property
    def _fallback_violations(self) -> tuple[Array, Array]:
        return self._compute_violations(self.fallback_curves)

    def _compute_violations(self, curves: Array) -> tuple[Array, Array]:
        """Return violations of shape (rows, limits), with and without the uncertainty margin."""
        inputs, limited = self.sample.apply_curves(curves), flag_limited_outputs(self.problem)
        effects = self.problem.effects.select_outputs(limited)
        lowest, level, highest = np.zeros((3, len(inputs), len(limited)))
        for block in split_rows(len(inputs), 256) if limited.any() else ():
            self.sample.progress.raise_if_cancelled()
            prediction = effects.predict(self._present_inputs[block], inputs[block])
            lowest[block, limited] = prediction.level_lower
            highest[block, limited] = prediction.level_upper
            level[block, limited] = prediction.level
        return self._normalise_violations(lowest, highest), self._normalise_violations(level, level)

    @cached_property
    def _present_inputs(self) -> Array:
        return self.sample.apply_curves(self.present_curves)

    def _normalise_violations(self, lowest: Array, highest: Array) -> Array:
        """Return the violations of the user's limits, as fractions of each output's range."""
        problem = self.problem
        spans = np.array([response.span or 1.0 for response in problem.effects.responses])
        has_upper, has_lower = np.isfinite(problem.upper_bounds), np.isfinite(problem.lower_bounds)
        over = (highest[..., has_upper] - problem.upper_bounds[has_upper]) / spans[has_upper]
        under = (problem.lower_bounds[has_lower] - lowest[..., has_lower]) / spans[has_lower]
        return np.concatenate([over, under], axis=-1)
