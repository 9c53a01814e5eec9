"""One regression of one output on a set of terms, by generalised least squares."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import nnls
from scipy.special import expit

from workbench.core.mapreduce import split_rows
from workbench.core.progress import Progress
from workbench.core.records import Array
from workbench.effects.confounding import build_nuisance_regressors, estimate_slope_bias
from workbench.effects.response import Link
from workbench.effects.samples import IMPULSE_RESPONSE_BASIS, Samples
from workbench.effects.terms import CURVATURE, HINGES, LEVEL, SLOPES, SQUARES, Terms
from workbench.stats.correlated_noise import DriftNoise
from workbench.stats.empirical_bayes import (
    FIXED_PRIOR,
    Posterior,
    compute_log_bayes_factor,
    fit_empirical_bayes,
)
from workbench.stats.least_squares import compute_ridge_residuals
from workbench.stats.sampling import subsample_evenly

#: The variance that each family is expected to explain, before the data says otherwise. In the
#: additive model it is a fraction of the output's variance.
ADDITIVE_VARIANCE = 0.1
#: In the nonlinear model it is a fraction of the set-points' effect: a boiler is mostly straight
#: lines and diminishing returns. Changes of slope, as at an overhaul, are rare but may be large.
EFFECT_FRACTIONS = {SLOPES: 0.5, CURVATURE: 0.3}
OTHER_FRACTION, CHANGE_FRACTION = 0.02, 0.002
#: A set-point's slope may have been different before each of these fractions of the history.
CHANGE_POINTS = (0.5, 0.75, 0.875, 0.9375)
#: The prior variance that stands for a flat prior, for an output of unit variance.
FLAT_VARIANCE = 100.0
#: Prior standard deviations of the set-points' whole effect, relative to the output's, and the
#: prior odds that they have one.
EFFECT_SCALES, EFFECT_PRIOR_ODDS = np.geomspace(0.03, 1, 8), 0.25
#: A step and its settling lie within this many blocks of its largest change.
EXCLUDED_BLOCK_RADIUS = 3
#: The number of groups of samples over which the errors' independence is checked.
GROUP_COUNT = 24
#: Rounds of refitting the noise to the residuals, and of empirical Bayes within each.
NOISE_ROUNDS, BAYES_ITERATIONS = 2, 8


@dataclass(frozen=True)
class Prior:
    """What is known of an output before the data, on the link scale."""

    link: Link
    #: The expected slope along each coordinate.
    slopes: Array
    #: The expected slope below each finite floor of the terms. It is uncertain by half.
    hinge_slopes: Array
    #: Whether isolated high readings are faults to discount, rather than what a limit is about.
    discounts_outliers: bool

    def get_coefficients(self, terms: Terms) -> Array:
        """Return the prior mean coefficient of each of `terms`."""
        coefficients = np.zeros(len(terms.sizes))
        coefficients[terms.find_slope_terms(np.arange(len(self.slopes)))] = self.slopes
        coefficients[terms.families == HINGES] = self.hinge_slopes
        return coefficients


@dataclass(frozen=True)
class Fit:
    """A posterior over `terms` and then nuisance regressors, for the output's standardised link."""

    samples: Samples
    prior: Prior
    terms: Terms
    #: The regression is of `y`, which is the link less the prior mean and `centre`, over `scale`.
    centre: float
    scale: float
    design: Array
    y: Array
    posterior: Posterior
    noise: DriftNoise
    dispersion: float
    #: The log marginal likelihood in the output's own unit, so that links can be compared.
    log_evidence: float

    @property
    def term_count(self) -> int:
        return len(self.terms.sizes)

    @property
    def term_means(self) -> Array:
        """Each block's mean of each term."""
        return self.design[:, : self.term_count] / self.terms.sizes

    @property
    def learnt_coefficients(self) -> Array:
        """The terms' posterior mean less their prior mean, on the link scale."""
        return self.posterior.mean[: self.term_count] * self.terms.sizes * self.scale

    @property
    def coefficients(self) -> Array:
        return self.learnt_coefficients + self.prior.get_coefficients(self.terms)

    @property
    def response_residual(self) -> Array:
        """`y` less the terms, but not less the nuisance regressors."""
        return self.y - self.design[:, : self.term_count] @ self.posterior.mean[: self.term_count]

    def predict(self, coordinates: Array, progress: Progress) -> Array:
        """Return the steady-state link at `coordinates` [row, coordinate], less `centre`."""
        rows, coefficients, blocks = coordinates.astype(np.float32), self.coefficients, []
        for block in split_rows(len(rows), 1000):
            progress.raise_if_cancelled()
            blocks.append(coefficients.astype(np.float32) @ self.terms(rows[block]))
        return np.concatenate(blocks, dtype=float)


def fit_terms(
    samples: Samples,
    terms: Terms,
    prior: Prior,
    previous: Fit | None,
    rng: np.random.Generator,
    progress: Progress,
) -> Fit:
    """Fit `terms` to `samples`, alternating empirical Bayes with maximum-likelihood noise.

    A `previous` fit supplies the noise, the size of the effects and the impulse response.
    """
    observations = samples.observations
    if previous and observations.is_time_series:
        samples = replace(samples, impulse_response=_fit_impulse_response(previous, progress))
    term_means = samples.average_terms(terms, progress)
    y = prior.link.transform(samples.block_readings) - term_means @ prior.get_coefficients(terms)
    centre, scale = y.mean(), y.std() or 1.0
    y = (y - centre) / scale
    log_jacobian = np.log(scale * prior.link.compute_gain(samples.block_readings)).sum()
    steps, creep = (samples.averaging_matrix @ x for x in (observations.steps, observations.creep))
    ends = [int(fraction * len(y)) for fraction in CHANGE_POINTS]
    earlier_steps = np.hstack([steps[np.arange(len(y)).clip(0, end)] - steps[end] for end in ends])
    bias_stds = np.zeros(steps.shape[1])
    if previous and steps.size:
        slopes = previous.coefficients[terms.find_slope_terms(observations.tested_indices)]
        bias_stds = estimate_slope_bias(
            previous.response_residual,
            slopes / previous.scale,
            steps,
            creep,
            previous.noise,
            observations.is_coarse,
        )
    nuisance = build_nuisance_regressors(steps, creep, bias_stds / np.sqrt(FLAT_VARIANCE))
    # Stacked by column, which is the order that LAPACK needs.
    columns = np.vstack([term_means.T * terms.sizes[:, None], earlier_steps.T, nuisance.T, y]).T
    design = columns[:, :-1]
    families, variances = _build_prior(design, terms, earlier_steps.shape[1], previous)
    variances[: len(terms.sizes)][terms.families == HINGES] = (prior.hinge_slopes / 2 / scale) ** 2

    base_noise = DriftNoise(samples.time_steps, samples.white_variances, (5.0, -2.0, 1.0, -1.0))
    if not observations.is_time_series:
        base_noise = replace(base_noise, log_parameters=(0.0, -9.0))
    noise, dispersion = (previous.noise, previous.dispersion) if previous else (base_noise, 1.0)
    for _ in range(1 if previous else NOISE_ROUNDS):
        whitened = noise.whiten(columns)
        posterior = fit_empirical_bayes(
            whitened[:, :-1],
            whitened[:, -1],
            families,
            variances,
            BAYES_ITERATIONS,
            progress,
            dispersion,
        )
        log_evidence = posterior.log_evidence - noise.compute_half_log_determinant() - log_jacobian
        residual = y - design @ posterior.mean
        if observations.is_time_series:
            # Residuals of plausible fits: those of the best fit alone would understate the drift.
            plausible = residual[:, None] - design @ posterior.sample_deviations(rng, 2)
            noise = noise.fit_parameters(plausible)
            if prior.discounts_outliers:
                noise = replace(base_noise, log_parameters=noise.log_parameters)
                noise = noise.admit_outliers(residual)
        # Out of time order, a more flexible fit would absorb the drift that dispersion measures.
        if observations.is_time_series or not previous:
            slopes = design[:, terms.find_slope_terms(observations.tested_indices)]
            dispersion = _estimate_dispersion(
                noise.whiten(slopes),
                noise.whiten(residual[:, None])[:, 0],
                observations.is_time_series,
            )
    return Fit(
        samples, prior, terms, centre, scale, design, y, posterior, noise, dispersion, log_evidence
    )


def compute_effect_probability(fit: Fit) -> float:
    """Return the posterior probability that the tested set-points act, from an additive `fit`."""
    is_effect = np.zeros(fit.design.shape[1], bool)
    is_effect[: fit.term_count] = np.isin(fit.terms.families, (SLOPES, SQUARES))
    if not is_effect.any() or not fit.y.any():
        return 0.0
    y = fit.y + fit.term_means @ fit.prior.get_coefficients(fit.terms) / fit.scale
    noise = fit.noise
    if fit.samples.observations.is_time_series:
        # The most telling step is left out: it may have coincided with a change of coal.
        effect = noise.whiten(fit.design @ (fit.posterior.mean * is_effect)[:, None])[:, 0]
        is_excluded = np.abs(np.arange(len(y)) - np.abs(effect).argmax()) <= EXCLUDED_BLOCK_RADIUS
        noise = replace(noise, jump_variances=noise.jump_variances + 1e4 * is_excluded)
    whitened = noise.whiten(np.column_stack([fit.design, y]))
    variances = EFFECT_SCALES**2 / is_effect.sum()
    log_factor = compute_log_bayes_factor(
        whitened[:, :-1], whitened[:, -1], fit.posterior, is_effect, variances
    )
    return float(expit(log_factor + np.log(EFFECT_PRIOR_ODDS)))


def _build_prior(
    design: Array, terms: Terms, change_count: int, previous: Fit | None
) -> tuple[Array, Array]:
    """Return the family and the expected prior variance of each column of `design`."""
    change_family = terms.families.max(initial=HINGES) + 1
    families = np.zeros(design.shape[1], int)  # Nuisance regressors have the level's prior.
    families[: len(terms.sizes)] = terms.families
    families[len(terms.sizes) :][:change_count] = change_family
    explained, effect_variance = np.full(len(families), ADDITIVE_VARIANCE), ADDITIVE_VARIANCE
    if previous and CURVATURE in terms.families:
        coordinates = subsample_evenly(previous.samples.observations.coordinates, 500)
        without_bias = coordinates * ~previous.samples.observations.is_tested
        effect = previous.coefficients @ (
            previous.terms(coordinates) - previous.terms(without_bias)
        )
        effect_variance = effect.var() / previous.scale**2 + 1e-6
        explained = effect_variance * np.array(
            [EFFECT_FRACTIONS.get(family, OTHER_FRACTION) for family in families]
        )
    explained[families == change_family] = CHANGE_FRACTION * effect_variance
    variances = explained / np.maximum(np.bincount(families, design.var(0)), 1e-3)[families]
    variances[families == LEVEL] = FLAT_VARIANCE
    return np.where(np.isin(families, (LEVEL, HINGES)), FIXED_PRIOR, families), variances


def _estimate_dispersion(slopes: Array, residual: Array, is_time_series: bool) -> float:
    """Return the whitened `slopes`' cluster-robust variance over their nominal one, at least 1.

    The clusters are periods of a time series. Otherwise they are ranges of each set-point, because
    rows that share a value may come from one period, and so share its drift.
    """
    ratios = []
    for column in slopes.T:
        position = np.arange(len(column)) if is_time_series else column
        edges = np.quantile(position, np.linspace(0, 1, GROUP_COUNT + 1)[1:-1])
        scores = np.bincount(np.searchsorted(edges, position), column * residual)
        ratios.append(scores @ scores / (column @ column * np.mean(residual**2) + 1e-300))
    return max(float(np.mean(ratios or [1])), 1.0)


def _fit_impulse_response(fit: Fit, progress: Progress) -> Array:
    """Return the mix of `IMPULSE_RESPONSE_BASIS` that best maps the steady state to the readings.

    A boiler that settles slowly would otherwise seem to respond less than it does.
    """
    samples = fit.samples
    steady = fit.predict(samples.observations.coordinates, progress)
    responses = [samples.convolve_rows(steady, shape) for shape in IMPULSE_RESPONSE_BASIS]
    nuisance = fit.scale * fit.design[:, fit.term_count :] @ fit.posterior.mean[fit.term_count :]
    target = fit.prior.link.transform(samples.block_readings) - nuisance
    whitened = fit.noise.whiten(np.column_stack([np.ones(len(target)), *responses, target]))
    centred = compute_ridge_residuals(whitened[:, :1], whitened[:, 1:])
    weights = nnls(centred[:, :-1], centred[:, -1])[0]
    if not weights.any():
        return samples.impulse_response
    return weights @ IMPULSE_RESPONSE_BASIS / weights.sum()
