"""Bayesian linear regression on few samples, with the prior variances integrated out.

Every source of variation, noise included, is a column of the design. The columns' log variances
are linear in standard normal hyperparameters. Few samples cannot fix those, so optimising them, as
empirical Bayes does, would give intervals that are too narrow.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from workbench.core.progress import Progress
from workbench.core.records import Array

MAX_SCORING_ITERATIONS, VARIATIONAL_ROUNDS = 25, 4
#: Antithetic pairs of hyperparameter samples: in a variational round, and in the final mixture.
ROUND_PAIR_COUNT, MIXTURE_PAIR_COUNT = 6, 14
#: No step changes a hyperparameter by more than this many prior standard deviations.
MAX_STEP = 1.0


@dataclass(frozen=True)
class Mixture:
    """The moments of the coefficients' posterior, averaged over the hyperparameters."""

    mean: Array
    covariance: Array
    #: The posterior mean of each column's prior variance.
    variances: Array
    #: Each sample's error when it is predicted from the others, and that error's std.
    held_out_errors: Array
    held_out_stds: Array


@dataclass(frozen=True)
class HierarchicalRegression:
    """The model `y = design @ coefficients`, with independent zero-mean Gaussian coefficients.

    Their prior stds are `stds * exp(loadings @ theta)`, where `theta` is standard normal.
    """

    design: Array
    y: Array
    stds: Array
    loadings: Array

    @cached_property
    def mode(self) -> Conditional:
        """The fit at the most probable hyperparameters, by Fisher scoring with backtracking."""
        best = Conditional(self, np.zeros(self.loadings.shape[1]))
        for _ in range(MAX_SCORING_ITERATIONS):
            step = _limit_step(np.linalg.solve(best.precision, best.gradient))
            trials = (Conditional(self, best.theta + size * step) for size in (1, 0.3, 0.1))
            trial = next((each for each in trials if each.log_joint > best.log_joint), best)
            best, improvement = trial, trial.log_joint - best.log_joint
            if improvement < 0.02:
                break
        return best

    @property
    def log_evidence(self) -> float:
        """Laplace's approximation of the log marginal likelihood, less a constant."""
        return float(self.mode.log_joint - 0.5 * np.linalg.slogdet(self.mode.precision)[1])

    def integrate_hyperparameters(self, rng: np.random.Generator, progress: Progress) -> Mixture:
        """Average the posterior over a Gaussian variational fit of `theta`, importance-weighted."""
        centre, precision = self.mode.theta, self.mode.precision

        def sample_fits(pair_count: int) -> tuple[list[Conditional], Array]:
            progress.raise_if_cancelled()
            normals = rng.normal(size=(pair_count, len(centre)))
            normals = np.vstack([normals, -normals])
            thetas = centre + normals @ np.linalg.inv(np.linalg.cholesky(precision))
            return [Conditional(self, theta) for theta in thetas], -0.5 * (normals**2).sum(1)

        for _ in range(VARIATIONAL_ROUNDS if len(self.y) > 1 else 0):
            fits = sample_fits(ROUND_PAIR_COUNT)[0]
            precision = (precision + np.mean([fit.precision for fit in fits[::3]], 0)) / 2
            gradient = np.mean([fit.gradient for fit in fits], 0)
            centre = centre + 0.5 * _limit_step(np.linalg.solve(precision, gradient))
        fits, log_proposals = sample_fits(MIXTURE_PAIR_COUNT)
        log_ratios = np.array([fit.log_joint for fit in fits]) - log_proposals
        # Tempered, because in many dimensions one sample would take all the weight.
        log_ratios /= max(np.subtract(*np.quantile(log_ratios, [0.85, 0.5])), 1)
        weights = np.exp((log_ratios - np.quantile(log_ratios, 0.9)).clip(None, 0))
        weights /= weights.sum()

        means = np.array([fit.mean for fit in fits])
        deviations = (means - weights @ means) * np.sqrt(weights)[:, None]
        variances = weights @ [fit.stds**2 for fit in fits]
        explained = np.vstack(
            [
                np.sqrt(weight) * fit.whitened * fit.stds
                for weight, fit in zip(weights, fits, strict=True)
            ]
        )
        held_out_variances = 1 / np.array([(fit.whitener**2).sum(0) for fit in fits])
        errors = held_out_variances * [fit.whitened_y @ fit.whitener for fit in fits]
        return Mixture(
            weights @ means,
            np.diag(variances) - explained.T @ explained + deviations.T @ deviations,
            variances,
            weights @ errors,
            np.sqrt(weights @ (held_out_variances + (errors - weights @ errors) ** 2)),
        )


class Conditional:
    """The posterior of a `regression` given its hyperparameters `theta`."""

    def __init__(self, regression: HierarchicalRegression, theta: Array) -> None:
        self.theta, self._loadings = theta, regression.loadings
        self.stds = regression.stds * np.exp(regression.loadings @ theta)
        self._scaled = regression.design * self.stds
        covariance = self._scaled @ self._scaled.T
        covariance[np.diag_indices_from(covariance)] *= 1 + 1e-11
        self.whitener = covariance  # LAPACK refuses an empty matrix.
        if len(covariance):
            self.whitener = dtrtri(dpotrf(covariance, lower=True)[0], lower=True)[0]
        self.whitened_y = self.whitener @ regression.y
        self.log_joint = np.log(np.abs(self.whitener.diagonal())).sum() - 0.5 * (
            self.whitened_y @ self.whitened_y + theta @ theta
        )

    @cached_property
    def whitened(self) -> Array:
        """The design, scaled by the prior and whitened by the samples' covariance."""
        return self.whitener @ self._scaled

    @property
    def mean(self) -> Array:
        return self.stds * (self.whitened_y @ self.whitened)

    @property
    def gradient(self) -> Array:
        """The gradient of `log_joint` in `theta`."""
        scores = (self.whitened_y @ self.whitened) ** 2 - (self.whitened**2).sum(0)
        return scores @ self._loadings - self.theta

    @cached_property
    def precision(self) -> Array:
        """The Fisher information of `theta`, plus its prior precision."""
        overlap = self.whitened.T @ self.whitened
        return 2 * self._loadings.T @ (overlap * overlap) @ self._loadings + np.eye(len(self.theta))


def _limit_step(step: Array) -> Array:
    return step / max(np.abs(step).max(initial=0) / MAX_STEP, 1)
