"""One breakpoint as an optimisation problem, with output limits enforced at worst-case rows."""

from dataclasses import dataclass, field, replace

import numpy as np

from workbench.core.progress import Progress
from workbench.core.records import Array
from workbench.curves.result import NEW_VALUE_OUTCOMES, BreakpointOutcome
from workbench.effects import Prediction
from workbench.optimise.local_search import find_local_optimum
from workbench.optimise.problem import OptimisationProblem
from workbench.optimise.recommendation import recommend_setpoints
from workbench.optimise.simplification import round_within_limits

#: Trust-region half-widths, as fractions of a set-point's feasible range. They are tried in turn
#: when the smoothed curve violates a limit.
TRUST_REGION_FRACTIONS = (0.04, 0.15, 0.4, 1.0)


def flag_limited_outputs(problem: OptimisationProblem) -> Array:
    """Return a mask of the outputs of `problem` that have a lower or an upper bound."""
    return np.isfinite(problem.lower_bounds) | np.isfinite(problem.upper_bounds)


@dataclass
class BreakpointSolver:
    """Finds the set-points at one breakpoint, and holds the solver's state."""

    #: At this load's average conditions, from the present curves.
    nominal_problem: OptimisationProblem
    progress: Progress
    outcome: BreakpointOutcome = "few hours"
    #: Historical rows near this load, on the present curves, at which the limits are tightest.
    worst_case_rows: list[Array] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.problem = replace(self.nominal_problem, model=self._predict_worst_case)
        region = self.nominal_problem.region
        #: The present curves, projected into the user's bounds.
        self.fallback_setpoints = region.round_to_steps(region.repair(region.present[None])[0])
        #: The optimum at this breakpoint, before smoothing.
        self.optimal_setpoints = self.fallback_setpoints

    @property
    def has_new_values(self) -> bool:
        return self.outcome in NEW_VALUE_OUTCOMES

    @property
    def final_outcome(self) -> BreakpointOutcome:
        """The outcome, allowing for present curves that had to be projected into their bounds."""
        is_projected = (
            not self.has_new_values
            and (self.fallback_setpoints != self.nominal_problem.region.present).any()
        )
        return "restores" if is_projected else self.outcome

    def find_optimum(self, fixed_mask: Array, max_moves: int | None) -> None:
        """Optimise at most `max_moves` set-points outside `fixed_mask`, ignoring step sizes."""
        region = self.problem.region.fix_setpoints(fixed_mask)
        problem = replace(self.problem, region=replace(region, steps=0 * region.steps))
        verdict, optimum = recommend_setpoints(problem, max_moves)
        if verdict in ("gain", "restores"):
            self.outcome, self.optimal_setpoints = verdict, optimum
            self.problem = replace(self.problem, region=region).relax_to_admit(optimum)
        else:
            self.revert_to_present("infeasible" if verdict == "infeasible" else "no gain")

    def revert_to_present(self, outcome: BreakpointOutcome) -> None:
        """Discard the optimum, and record the reason in `outcome`."""
        self.outcome, self.optimal_setpoints = outcome, self.fallback_setpoints

    def project_to_feasible(self, smoothed_setpoints: Array) -> Array:
        """Return feasible set-points, rounded to their steps, close to `smoothed_setpoints`."""
        if not self.has_new_values:
            return self.fallback_setpoints
        region = self.problem.region
        region = region.fix_setpoints(
            (smoothed_setpoints == region.present) & (self.optimal_setpoints == region.present)
        )
        problem = replace(self.problem, region=region)
        setpoints = smoothed_setpoints = region.repair(smoothed_setpoints[None])[0]
        for fraction in TRUST_REGION_FRACTIONS:
            if not problem.evaluate_setpoints(setpoints[None])[1][0]:
                break
            width = fraction * (region.high - region.low)
            low = np.maximum(region.low, smoothed_setpoints - width)
            high = np.minimum(region.high, smoothed_setpoints + width)
            setpoints = find_local_optimum(
                replace(problem, region=replace(region, low=low, high=high)), setpoints
            )
        rounded = region.round_to_steps(setpoints)
        return (
            round_within_limits(problem, setpoints)
            if problem.evaluate_setpoints(rounded[None])[1][0]
            else rounded
        )

    def _predict_worst_case(self, present: Array, candidates: Array) -> Prediction:
        """Return the change at nominal conditions, with the levels of the worst-case row."""
        self.progress.raise_if_cancelled()
        nominal, limited = self.nominal_problem, flag_limited_outputs(self.nominal_problem)
        prediction = nominal.effects.predict(present, candidates)
        if not self.worst_case_rows:
            return prediction
        starts = np.repeat(self.worst_case_rows, len(candidates), axis=0)
        moved = starts + np.tile(candidates - present, (len(self.worst_case_rows), 1))
        worst_case = nominal.effects.select_outputs(limited).predict(starts, moved)
        levels, lowest, highest = (
            np.vstack([getattr(prediction, name)[:, limited], getattr(worst_case, name)]).reshape(
                -1, len(candidates), limited.sum()
            )
            for name in ("level", "level_lower", "level_upper")
        )
        violations = np.maximum(
            levels - nominal.upper_bounds[limited], nominal.lower_bounds[limited] - levels
        )
        prediction.level[:, limited] = np.take_along_axis(levels, violations.argmax(0)[None], 0)[0]
        prediction.level_lower[:, limited] = lowest.min(0)
        prediction.level_upper[:, limited] = highest.max(0)
        return prediction
