"""Empirical Bayes linear regression, with a learnt prior for each family of terms.

Within a family, log variances are normal, with a mean and width estimated from the data.
So a family shrinks to zero, shrinks evenly, or keeps a few large terms. Optimising the
posterior mean then does not exploit noise, as optimising a least-squares fit does.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from workbench.core.progress import Progress
from workbench.core.records import Array

#: The grid of a term's log prior variance, for an output of unit variance.
LOG_VARIANCES = np.arange(-24.0, 4.1, 0.7)
#: The standard deviation of a family's log variance about its expected value.
HYPERPRIOR_STD = 1.5
#: The family of terms whose prior variances are given, not learnt.
FIXED_PRIOR = -1
_CENTRES, _WIDTHS = np.meshgrid(LOG_VARIANCES[4:-2], [0.7, 1.5, 2.5, 3.5])
_PRIORS = np.exp(-0.5 * ((LOG_VARIANCES - _CENTRES.reshape(-1, 1)) / _WIDTHS.reshape(-1, 1)) ** 2)
_TYPICAL_LOG_VARIANCES = (_CENTRES + _WIDTHS**2 / 4).ravel()
_PRIORS = _PRIORS / _PRIORS.sum(1, keepdims=True) + 1e-12


@dataclass(frozen=True)
class Posterior:
    """The Gaussian posterior of a regression's coefficients."""

    mean: Array
    #: `covariance_factor.T @ covariance_factor` is the covariance.
    covariance_factor: Array
    prior_variances: Array
    #: The variance of the whitened errors.
    noise_variance: float
    #: The log likelihood of the whitened data, with the coefficients integrated out.
    log_evidence: float
    #: The number of samples less the effective number of coefficients.
    degrees_of_freedom: float

    def sample_deviations(self, rng: np.random.Generator, count: int) -> Array:
        """Draw `count` posterior deviations from the mean, as [term, draw]."""
        return self.covariance_factor.T @ rng.normal(size=(len(self.mean), count))


def fit_empirical_bayes(
    design: Array,
    y: Array,
    families: Array,
    expected_variances: Array,
    iterations: int,
    progress: Progress,
    dispersion: float = 1.0,
) -> Posterior:
    """Regress `y` [sample] on `design` [sample, term], both whitened, learning the prior.

    `families` labels each term, and `expected_variances` is each term's initial prior variance.
    The likelihood is tempered by `dispersion`, as if that many samples counted as one.
    """
    prior = expected_variances
    gram, moment, sum_of_squares = design.T @ design, design.T @ y, y @ y
    noise_variance = 0.3 * dispersion * sum_of_squares / len(y) + 1e-12
    for remaining in reversed(range(iterations)):
        progress.raise_if_cancelled()
        covariance_factor, half_log_determinant = _factorise_covariance(
            gram / noise_variance, prior
        )
        mean = covariance_factor.T @ (covariance_factor @ moment) / noise_variance
        # The fraction of each term that the data, and not the prior, determines.
        data_weights = np.clip(
            1 - np.einsum("ij,ij->j", covariance_factor, covariance_factor) / prior, 1e-9, 1 - 1e-9
        )
        updated_prior, uncertainty_prior = _match_mixture_prior(
            mean / data_weights,
            prior * (1 - data_weights) / data_weights,
            families,
            expected_variances,
        )
        updated_prior, uncertainty_prior = np.where(
            families == FIXED_PRIOR, prior, [updated_prior, uncertainty_prior]
        )
        if remaining:
            squared_error = sum_of_squares - 2 * mean @ moment + mean @ gram @ mean
            noise_variance = dispersion * max(
                squared_error / max(len(y) - data_weights.sum(), 1),
                1e-7 * sum_of_squares / len(y),
                1e-12,
            )
            prior = prior**0.35 * updated_prior**0.65  # Damped, or alike terms would take turns.
    log_evidence = (
        -0.5 * (len(y) * np.log(noise_variance) + (sum_of_squares - mean @ moment) / noise_variance)
        - half_log_determinant
    )
    covariance_factor = _factorise_covariance(
        gram / noise_variance, np.maximum(uncertainty_prior, prior)
    )[0]
    degrees_of_freedom = len(y) - data_weights.sum()
    return Posterior(
        mean, covariance_factor, prior, noise_variance, log_evidence, degrees_of_freedom
    )


def compute_log_bayes_factor(
    design: Array, y: Array, posterior: Posterior, is_tested: Array, variances: Array
) -> float:
    """Return the log evidence that the terms in `is_tested` are present rather than all zero.

    `posterior` is the fit of `y` on `design`, and gives the noise and the other terms' priors. The
    tested terms share one prior variance, which is equally likely to be any of `variances`.
    """
    columns = np.column_stack([design[:, is_tested], y]) / np.sqrt(posterior.noise_variance)
    others = design[:, ~is_tested] / np.sqrt(posterior.noise_variance)
    factor, _ = _factorise_covariance(others.T @ others, posterior.prior_variances[~is_tested])
    explained = factor @ (others.T @ columns)
    information = columns.T @ columns - explained.T @ explained
    eigenvalues, axes = np.linalg.eigh(information[:-1, :-1])
    inflation = 1 + np.outer(variances, eigenvalues.clip(0))
    gains = variances[:, None] * (information[-1, :-1] @ axes) ** 2 / inflation
    log_factors = 0.5 * (gains - np.log(inflation)).sum(1)
    return float(np.logaddexp.reduce(log_factors) - np.log(len(variances)))


def _factorise_covariance(information: Array, prior: Array) -> tuple[Array, float]:
    scale = np.sqrt(prior)
    precision = information * np.outer(scale, scale)
    precision[np.diag_indices_from(precision)] += 1
    factor = dpotrf(precision.T, lower=True, overwrite_a=True)[0]
    half_log_determinant = np.log(factor.diagonal()).sum()
    return dtrtri(factor, lower=True, overwrite_c=True)[0] * scale, half_log_determinant


def _match_mixture_prior(
    estimates: Array, error_variances: Array, families: Array, expected_variances: Array
) -> tuple[Array, Array]:
    """Return two Gaussian prior variances that match each term's mixture prior.

    `estimates` and `error_variances` are the likelihood's mean and variance. The first result
    matches the mixture's posterior mean, and the second its posterior variance.
    """
    grid = np.exp(LOG_VARIANCES)
    total = error_variances[:, None] + grid
    log_likelihoods = -0.5 * (np.log(total) + estimates[:, None] ** 2 / total)
    probabilities = np.exp(log_likelihoods - log_likelihoods.max(1, keepdims=True))
    for family in np.unique(families):
        members = families == family
        support = np.log(probabilities[members] @ _PRIORS.T).sum(0)
        # The hyperprior stops weak evidence from eliminating a whole family of terms.
        support -= (
            0.5
            * (
                (_TYPICAL_LOG_VARIANCES - np.log(expected_variances[members].mean()))
                / HYPERPRIOR_STD
            )
            ** 2
        )
        probabilities[members] *= np.exp(support - support.max()) @ _PRIORS
    probabilities /= probabilities.sum(1, keepdims=True)
    shrinkage = (probabilities * grid / total).sum(1)
    shrinkage_variance = (probabilities * (grid / total - shrinkage[:, None]) ** 2).sum(1)
    variance_ratio = np.minimum(
        shrinkage + shrinkage_variance * estimates**2 / error_variances, 0.9
    )
    return shrinkage / (probabilities / total).sum(1), error_variances * variance_ratio / (
        1 - variance_ratio
    )
