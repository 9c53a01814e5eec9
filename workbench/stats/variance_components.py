"""Estimates a contrast of block averages, and its standard error, with a linear mixed model.

The fixed effects are an intercept per segment. The variance components are white noise,
first-order drifts at geometrically spaced time constants, and basis functions of the
conditions. Their variances are fitted by restricted maximum likelihood (REML).
"""

from dataclasses import dataclass

import numpy as np

from workbench.core.import_lock import IMPORT_LOCK
from workbench.core.progress import Progress
from workbench.core.records import Array

#: The ratio between successive drift time constants.
TIME_CONSTANT_RATIO = 5
#: Each iteration multiplies every variance by its observed-to-expected ratio, raised to the
#: over-relaxation exponent.
REML_ITERATIONS, OVER_RELAXATION = 20, 1.5
#: By chance, the periods' variance seldom exceeds this multiple of the fitted variance.
MAX_VARIANCE_RATIO = 1.3


@dataclass(frozen=True)
class ContrastEstimate:
    value: float
    standard_error: float
    degrees_of_freedom: float
    #: The fitted effect of the conditions on each block.
    condition_effects: Array


def build_drift_covariances(
    starts: Array, ends: Array, max_time_constant: float = np.inf
) -> list[Array]:
    """Return the covariance of block averages under a unit first-order drift, per time constant.

    Block i covers the times from `starts[i]` to `ends[i]`. The time constants run up to the whole
    span, or `max_time_constant` if that is shorter.
    """
    lengths = ends - starts
    gaps = np.maximum(starts[:, None] - ends, starts - ends[:, None]).clip(0)
    shortest = np.quantile(lengths, 0.25) / 2
    longest = min(ends[-1] - starts[0], max_time_constant)
    component_count = (
        int(np.clip(np.ceil(np.log(longest / shortest) / np.log(TIME_CONSTANT_RATIO)), 1, 8)) + 1
    )
    covariances = []
    for time_constant in np.geomspace(shortest, longest, component_count):
        relative_lengths = lengths / time_constant
        mean_decay = -np.expm1(-relative_lengths) / relative_lengths
        covariance = np.outer(mean_decay, mean_decay) * np.exp(-gaps / time_constant)
        np.fill_diagonal(covariance, 2 * (1 - mean_decay) / relative_lengths)
        covariances.append(covariance)
    return covariances


def estimate_contrast(
    averages: Array,
    fixed_effects: Array,
    contrast: Array,
    noise_kernels: list[Array],
    condition_kernels: list[Array],
    progress: Progress,
) -> ContrastEstimate:
    """Estimate `contrast @ averages`, less the effect of the conditions.

    `fixed_effects` has an indicator column per segment. Each kernel is a (blocks, blocks)
    covariance whose scale is fitted by REML.
    """
    kernels = np.array(noise_kernels + condition_kernels)
    flat_kernels = kernels.reshape(len(kernels), -1)
    residuals = averages - fixed_effects @ (averages @ fixed_effects / fixed_effects.sum(0))
    scale = residuals.std()
    if scale <= 1e-12 * abs(averages).max():
        return ContrastEstimate(float(contrast @ averages), 0.0, np.inf, np.zeros(len(averages)))
    residuals /= scale
    variances = 1 / np.einsum("kii->k", kernels) * len(averages) / len(kernels)
    for _ in range(REML_ITERATIONS):
        progress.raise_if_cancelled()
        precision = _compute_reml_precision(np.tensordot(variances, kernels, 1), fixed_effects)
        score = precision @ residuals
        observed, expected = kernels @ score @ score, flat_kernels @ precision.ravel()
        variances *= (observed / np.maximum(expected, 1e-12)).clip(0.05, 5) ** OVER_RELAXATION
    covariance = np.tensordot(variances, kernels, 1)
    precision = _compute_reml_precision(covariance, fixed_effects)
    smoother = (
        np.tensordot(variances[len(noise_kernels) :], kernels[len(noise_kernels) :], 1) @ precision
    )
    weights = contrast - contrast @ smoother
    contributions = variances * (kernels @ weights @ weights)
    # Satterthwaite's degrees of freedom for the estimated variance. The added identity keeps the
    # information matrix regular when components are not identifiable.
    scaled_kernels = precision @ kernels * variances[:, None, None]
    information = (
        scaled_kernels.reshape(len(scaled_kernels), -1)
        @ scaled_kernels.transpose(0, 2, 1).reshape(len(scaled_kernels), -1).T
    )
    estimate_variance = contributions @ np.linalg.solve(
        information + np.eye(len(scaled_kernels)), contributions
    )
    # Inflate the variance if the periods were clearly noisier than the history.
    inside = contrast != 0
    squared_residuals = (precision @ residuals)[inside] ** 2 / precision.diagonal()[inside]
    variance_ratio = np.average(squared_residuals, weights=abs(contrast[inside]))
    variance = contributions.sum() * (variance_ratio if variance_ratio > MAX_VARIANCE_RATIO else 1)
    return ContrastEstimate(
        value=float(contrast @ averages - scale * contrast @ smoother @ residuals),
        standard_error=float(scale * np.sqrt(variance)),
        degrees_of_freedom=float(contributions.sum() ** 2 / estimate_variance),
        condition_effects=scale * smoother @ residuals,
    )


def _compute_reml_precision(covariance: Array, fixed_effects: Array) -> Array:
    """Return the inverse of `covariance`, with `fixed_effects` projected out."""
    with IMPORT_LOCK:
        from scipy.linalg import inv

    jitter = 1e-10 * covariance.diagonal().max()  # Noise-free tags would leave it singular.
    inverse = inv(covariance + jitter * np.eye(len(covariance)), assume_a="pos", check_finite=False)
    weighted = inverse @ fixed_effects
    return inverse - weighted @ np.linalg.solve(fixed_effects.T @ weighted, weighted.T)
