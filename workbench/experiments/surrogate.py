"""The effects model at one baseline, in the linear-Gaussian form that test design needs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workbench.core.records import Array
from workbench.effects.campaign import CampaignFit
from workbench.effects.response import Response
from workbench.optimise.problem import OptimisationProblem

#: Standard deviations of the model's uncertainty that a planned test keeps from a limit.
SAFETY_Z_SCORE = 2.3
#: It keeps this many more where CO is on a plateau, since errors there are skewed.
PLATEAU_Z_SCORE = 0.8
#: Where the baseline itself lacks that margin, a test may lack this many noise stds more.
NEAR_LIMIT_SLACK = 0.5


@dataclass(frozen=True)
class Beliefs:
    """The outputs' links at some points are `means + factors @ z`, for standard normal `z`."""

    #: As [output, point] and [output, point, latent variable].
    means: Array
    factors: Array

    @property
    def stds(self) -> Array:
        return np.sqrt(np.einsum("opk,opk->op", self.factors, self.factors))


class Surrogate:
    """The weighted targets and limited outputs of `problem`, whose model is that of `fit`."""

    def __init__(self, problem: OptimisationProblem, fit: CampaignFit, baseline: Array) -> None:
        self.problem, self.baseline = problem, baseline
        scales = problem.weights * problem.objective_scales
        limits = np.array([problem.lower_bounds, problem.upper_bounds])
        indices = np.flatnonzero((scales != 0) | np.isfinite(limits).any(0))
        self.names = [fit.effects.outputs[index] for index in indices]
        self.responses: list[Response] = [fit.effects.responses[index] for index in indices]
        self.noise_stds = np.array([each.noise_std for each in self.responses])
        self.drift_stds = np.array([each.drift_std for each in self.responses])
        self.amplitudes = np.array([fit.diagnostics[index].amplitude for index in indices])
        plateaus = np.array([fit.diagnostics[index].plateau for index in indices])
        self._z_scores = SAFETY_Z_SCORE + PLATEAU_Z_SCORE * plateaus
        self._scales = scales[indices]
        self._coefficients = [
            np.column_stack([each.mean, each.draws / np.sqrt(each.draws.shape[1])]).astype(
                np.float32
            )
            for each in self.responses
        ]
        #: As [lower or upper, output], on the link scale. An output with no known level has none.
        self.limits = np.tile([[-np.inf], [np.inf]], len(indices))
        self.has_unread_limit = False
        for position, index in enumerate(indices):
            is_limited = np.isfinite(limits[:, index])
            if fit.diagnostics[index].has_level:
                link = self.responses[position].link
                self.limits[is_limited, position] = link.transform(limits[is_limited, index])
            else:
                self.has_unread_limit |= bool(is_limited.any())

    @property
    def latent_count(self) -> int:
        return self._coefficients[0].shape[1] - 1

    def compute_beliefs(self, x: Array) -> Beliefs:
        """Return the posterior at the set-points `x` [point, set-point]."""
        values = self._apply_coefficients(x, self._coefficients)
        return Beliefs(values[:, :, 0].astype(float), values[:, :, 1:])

    def draw_coefficients(self, latents: Array) -> list[Array]:
        """Return each output's coefficients [term, draw] for `latents` [output, latent, draw]."""
        return [
            each[:, :1] + each[:, 1:] @ z.astype(np.float32)
            for each, z in zip(self._coefficients, latents, strict=True)
        ]

    def evaluate_draws(self, x: Array, coefficients: list[Array]) -> tuple[Array, Array]:
        """Return the objective and the limit violation of each draw at `x`, as [point, draw]."""
        links = self._apply_coefficients(x, coefficients)
        return self.compute_objective(links), self.compute_violation(links, links)

    def compute_objective(self, links: Array) -> Array:
        """Return the weighted objective, lower being better, of `links` [output, ...]."""
        pairs = zip(self._scales, self.responses, links, strict=True)
        return np.sum(
            [scale * each.to_output_unit(link) for scale, each, link in pairs if scale], 0
        )

    @cached_property
    def objective_gains(self) -> Array:
        """The objective's change per unit of each output's link, at the baseline."""
        means = self.compute_beliefs(self.baseline[None]).means
        pairs = zip(self.responses, means, strict=True)
        return self._scales * [
            each.link.compute_gain(each.to_output_unit(mean))[0] for each, mean in pairs
        ]

    def compute_bounds(self, means: Array, stds: Array) -> tuple[Array, Array]:
        """Return the lowest and highest plausible readings, on the link scale, as [output, ...]."""
        scatter = np.array(
            [
                [np.interp(mean, each.scatter[0], row) for row in each.scatter[1:]]
                for each, mean in zip(self.responses, means, strict=True)
            ]
        )
        margin = (self._z_scores * stds.T).T
        return means - np.hypot(margin, scatter[:, 0]), means + np.hypot(margin, scatter[:, 1])

    @cached_property
    def safe_limits(self) -> Array:
        """`limits`, relaxed to admit tests that are about as safe as the baseline."""
        beliefs = self.compute_beliefs(self.baseline[None])
        low, high = (bound[:, 0] for bound in self.compute_bounds(beliefs.means, beliefs.stds))
        slack = NEAR_LIMIT_SLACK * self.noise_stds
        return np.array(
            [np.minimum(self.limits[0], low - slack), np.maximum(self.limits[1], high + slack)]
        )

    def compute_risk(self, means: Array, stds: Array) -> Array:
        """Return how far the plausible readings pass `safe_limits`; 0 where a test is safe."""
        return self.compute_violation(*self.compute_bounds(means, stds), self.safe_limits)

    def compute_violation(self, low: Array, high: Array, limits: Array | None = None) -> Array:
        """Return how far `low` and `high` [output, ...] pass the limits, in typical effects."""
        lower, upper = self.limits if limits is None else limits
        excess = (lower - low.T).clip(0) + (high.T - upper).clip(0)
        return (excess / self.amplitudes).sum(-1).T

    def _apply_coefficients(self, x: Array, coefficients: list[Array]) -> Array:
        schedule = self.problem.effects.schedule
        coordinates = schedule.to_coordinates(self.problem.prepend_conditions(x)).astype(np.float32)
        pairs = zip(self.responses, coefficients, strict=True)
        return np.array([each.terms(coordinates).T @ columns for each, columns in pairs])
