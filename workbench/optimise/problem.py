"""The optimisation problem: objective, output limits and feasible region."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from workbench.core.errors import WorkbenchError
from workbench.core.records import Array
from workbench.data.tags import Tags
from workbench.effects import Effects, Prediction
from workbench.optimise.constraints import FeasibleRegion, build_feasible_region, select_points
from workbench.optimise.search.problem import Problem
from workbench.optimise.settings import OptimiseSettings

#: A change is significant when it is this many standard deviations from zero.
GAIN_Z_THRESHOLD = 2.3
#: A measured output is near a limit within this fraction of it, or of the output's range if less.
NEAR_LIMIT_FRACTION = 0.1


@dataclass(frozen=True)
class OptimisationProblem:
    """The problem at one operating point, or at many if `inputs` is [point, input].

    Methods take `x` as [case, set-point] or [case, point, set-point], unless they say otherwise.
    The weights, the bounds and the region may each have a row per point, or one for all.
    """

    effects: Effects
    inputs: Array
    region: FeasibleRegion
    #: Per output: -1 to maximise, 1 to minimise or 0 for a response, divided by its range.
    objective_scales: Array
    #: Per output; they sum to 1.
    weights: Array
    #: Limits on the outputs, infinite where there is none.
    lower_bounds: Array
    upper_bounds: Array
    #: Standard deviations of the predicted change that are added to a move's cost.
    risk_aversion: float
    #: Replaces `effects.predict`: it takes the present inputs and the cases.
    model: Callable[[Array, Array], Prediction] | None = None
    #: The limits that the outputs may come no closer to, NaN elsewhere: see `relax_margins`.
    near_lower: Array | None = None
    near_upper: Array | None = None

    @property
    def spans(self) -> Array:
        """Each output's range, which is the unit of its violations."""
        return np.array([response.span or 1.0 for response in self.effects.responses])

    def select_points(self, indices: Array | int) -> OptimisationProblem:
        """Return the problem at the operating points at `indices`."""
        effects = self.effects.select_points(indices) if self.inputs.ndim > 1 else self.effects
        names = "inputs", "weights", "lower_bounds", "upper_bounds", "near_lower", "near_upper"
        return replace(
            self,
            effects=effects,
            region=self.region.select_points(indices),
            **select_points(self, names, indices),
        )

    def predict(self, x: Array, centre: Array | None = None) -> Prediction:
        """Predict the outputs at set-points `x`, relative to the present set-points.

        Give the `centre` [point, set-point] if every case is a tiny step from it.
        """
        cases = self.prepend_conditions(x)
        if self.model is None:
            centre = None if centre is None else self.prepend_conditions(centre)
            prediction = self.effects.predict(self.inputs, cases, centre)
        elif self.inputs.ndim == 1 and x.ndim > 2:
            flat = self.model(self.inputs, cases.reshape(-1, cases.shape[-1]))
            columns = (getattr(flat, field.name) for field in fields(flat))
            prediction = Prediction(*(column.reshape(*x.shape[:-1], -1) for column in columns))
        else:
            prediction = self.model(self.inputs, cases)
        if self.near_lower is None or self.near_upper is None:
            return prediction
        # Drift is the same before and after, so only the change is uncertain.
        margin = GAIN_Z_THRESHOLD * prediction.change_std
        lower = self.near_lower + prediction.change - margin
        upper = self.near_upper + prediction.change + margin
        return replace(
            prediction,
            level_lower=np.where(np.isnan(lower), prediction.level_lower, lower),
            level_upper=np.where(np.isnan(upper), prediction.level_upper, upper),
        )

    def prepend_conditions(self, x: Array) -> Array:
        """Return model inputs: the operating point's conditions, then `x`."""
        count = len(self.effects.conditions)
        conditions = np.broadcast_to(self.inputs[..., :count], (*x.shape[:-1], count))
        return np.concatenate([conditions, x], axis=-1)

    def compute_objective(self, prediction: Prediction) -> tuple[Array, Array]:
        """Return the change in the weighted objective (lower is better), and its std."""
        scales = self.weights * self.objective_scales
        std = np.linalg.norm(prediction.change_std * scales, axis=-1)
        return (prediction.change * scales).sum(-1), std

    def compute_cost(self, prediction: Prediction) -> Array:
        """Return the objective plus `risk_aversion` standard deviations, per case."""
        change, std = self.compute_objective(prediction)
        return change + self.risk_aversion * std

    def compute_output_violations(self, prediction: Prediction) -> Array:
        """Return a column per output limit, in fractions of the output's range; negative if met."""
        violations = [
            ((sign * (level - bounds)) / self.spans)[..., np.isfinite(np.atleast_2d(bounds)[0])]
            for sign, level, bounds in (
                (1, prediction.level_upper, self.upper_bounds),
                (-1, prediction.level_lower, self.lower_bounds),
            )
        ]
        return np.concatenate(violations, axis=-1)

    def evaluate_setpoints(
        self, x: Array, prediction: Prediction | None = None
    ) -> tuple[Array, Array]:
        """Return the cost and the total constraint violation of each case in `x`."""
        prediction = prediction or self.predict(x)
        violation = self.compute_output_violations(prediction).clip(0).sum(-1)
        violation += np.abs(self.region.compute_excess(x)).sum(-1)
        return self.compute_cost(prediction), violation

    def to_search_problem(
        self, starts: Sequence[Array] = (), weighted: bool = True, max_moves: int | None = None
    ) -> Problem:
        """Pose this problem for PSO or MMTLBO, seeded with the present set-points and `starts`.

        There is one objective if `weighted`, and otherwise one per target. Each candidate keeps
        only its `max_moves` largest moves.
        """
        region = self.region

        def evaluate(x: Array) -> tuple[Array, Array]:
            prediction = self.predict(x)
            cost, violation = self.evaluate_setpoints(x, prediction)
            if weighted:
                return cost[:, None], violation
            scales = self.objective_scales
            risk = self.risk_aversion * prediction.change_std * abs(scales)
            return (prediction.change * scales + risk)[:, scales != 0], violation

        def repair(x: Array) -> Array:
            return (region.keep_largest_moves(x, max_moves) if max_moves else region).repair(x)

        return Problem(
            region.low, region.high, evaluate, repair, np.array([region.present, *starts])
        )

    def relax_to_admit(self, x: Array) -> OptimisationProblem:
        """Return the problem with its output limits relaxed just enough to admit one case, `x`."""
        prediction = self.predict(x[None])
        slack = 1e-9 * np.abs(prediction.level[0])
        return replace(
            self,
            lower_bounds=np.minimum(self.lower_bounds, prediction.level_lower[0] - slack),
            upper_bounds=np.maximum(self.upper_bounds, prediction.level_upper[0] + slack),
        )

    def relax_margins(self) -> OptimisationProblem:
        """Return the problem for outputs that are inside a limit, but not by the full margin.

        A move must then almost surely not take the output towards that limit.
        """
        if self.near_upper is not None:
            return self
        baseline = self.predict(self.region.present[None])
        level, is_measured = baseline.level[0], self.effects.flag_anchored_outputs()

        def find_near_limits(sign: int, limits: Array, worst_level: Array) -> Array:
            distance = sign * (limits - level)
            near_distance = NEAR_LIMIT_FRACTION * np.minimum(np.abs(limits), self.spans)
            is_near = (sign * (worst_level - limits) > 0) | is_measured & (distance < near_distance)
            return np.where(is_near & (distance >= 0), limits, np.nan)

        return replace(
            self,
            near_lower=find_near_limits(-1, self.lower_bounds, baseline.level_lower[0]),
            near_upper=find_near_limits(1, self.upper_bounds, baseline.level_upper[0]),
        )

    def flag_near_outputs(self) -> Array:
        """Return a mask of the outputs that `relax_margins` keeps from approaching a limit."""
        assert self.near_lower is not None and self.near_upper is not None
        return ~np.isnan(self.near_lower) | ~np.isnan(self.near_upper)


def build_problem(
    inputs: Array, effects: Effects, tags: Tags, settings: OptimiseSettings
) -> OptimisationProblem:
    """Build the problem at `inputs` (conditions, then set-points) from the limits in `tags`."""
    outputs = [tags[name] for name in effects.outputs]
    is_target = np.array([tag.role == "target" for tag in outputs])
    weights = is_target * [tag.weight for tag in outputs]
    if not weights.any():
        raise WorkbenchError("Every target's weight is 0. Give at least one a weight above 0.")
    signs = is_target * [-1 if tag.goal == "maximise" else 1 for tag in outputs]
    return OptimisationProblem(
        effects,
        inputs,
        build_feasible_region(inputs, effects, tags, settings.keep_total),
        signs / np.array([response.span or 1.0 for response in effects.responses]),
        weights / weights.sum(),
        np.array([-np.inf if tag.min is None else tag.min for tag in outputs]),
        np.array([np.inf if tag.max is None else tag.max for tag in outputs]),
        settings.caution,
    )
