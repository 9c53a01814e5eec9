"""Fits one output's additive and nonlinear models, and summarises them as a `Response`."""

import numpy as np

from workbench.core.progress import Progress
from workbench.core.records import Array
from workbench.effects.fitting import Fit, Prior, compute_effect_probability, fit_terms
from workbench.effects.response import MARGIN_Z_SCORE, Link, Response
from workbench.effects.samples import Samples
from workbench.effects.terms import (
    LEVEL,
    SLOPES,
    SQUARES,
    build_additive_terms,
    build_nonlinear_terms,
)

DRAW_COUNT = 160
#: Drift goes on after a reading, so a reading removes at most half of its variance.
MAX_PERSISTENCE = 0.7
#: Empirical Bayes treats its estimated priors as known, and so understates the uncertainty.
PRIOR_WIDENING = 1.15
#: The nonlinear terms are placed along the additive fit's slopes, which must probably be real.
MIN_NONLINEAR_PROBABILITY = 0.9
#: A limit applies to this quantile of the readings, so that drift can double the rate of spikes
#: before more than one reading in twenty exceeds it.
LIMIT_QUANTILE = 0.975
#: The scatter of readings is measured between these quantiles of the fitted value, in bins of at
#: least this many rows. Limits bind in the tails, so the bins are narrow there.
SCATTER_BIN_EDGES, MIN_SCATTER_ROWS = (0.02, 0.06, 0.15, 0.3, 0.5, 0.7, 0.85, 0.94, 0.98), 20
#: Slopes are averaged over this many rows.
GRADIENT_ROW_COUNT = 100


def fit_additive_model(
    samples: Samples, prior: Prior, floors: Array, rng: np.random.Generator, progress: Progress
) -> Fit:
    """Fit the additive model of one output, with curves for the inputs most correlated with it."""
    coordinates = samples.averaging_matrix @ samples.observations.coordinates
    relevance = np.abs((coordinates - coordinates.mean(0)).T @ samples.block_readings) + 1e-12
    relevance *= coordinates.std(0) > 1e-9
    terms = build_additive_terms(samples.observations.is_tested, relevance, floors)
    return fit_terms(samples, terms, prior, None, rng, progress)


def learn_response(
    samples: Samples,
    priors: list[Prior],
    floors: Array,
    groups: Array,
    span: float,
    seed: int,
    progress: Progress,
) -> Response:
    """Learn one output's response under whichever of `priors` has the greatest evidence.

    `groups` marks similar set-points, and `span` is the output's range.
    """
    rng = np.random.default_rng(seed)
    first = fit_additive_model(samples, priors[0], floors, rng, progress)
    fits = [fit_terms(samples, first.terms, prior, first, rng, progress) for prior in priors]
    fit = max(fits, key=lambda fit: fit.log_evidence)
    probability = compute_effect_probability(fit)

    def add_nonlinear_terms(fit: Fit) -> Fit:
        gradients = _compute_gradients(fit, rng, progress)
        is_tested = samples.observations.is_tested
        terms = build_nonlinear_terms(
            is_tested,
            np.sqrt(np.mean(gradients**2, 0)),
            _find_ridges(gradients * is_tested, samples.observations.coordinates),
            groups,
            floors,
            rng,
        )
        return fit_terms(fit.samples, terms, fit.prior, fit, rng, progress)

    if probability >= MIN_NONLINEAR_PROBABILITY:
        fit = add_nonlinear_terms(add_nonlinear_terms(fit))
    return _summarise_fit(fit, probability, span, rng, progress)


def _compute_gradients(fit: Fit, rng: np.random.Generator, progress: Progress) -> Array:
    """Return the fit's slopes at random rows of the data, as [row, coordinate]."""
    samples = fit.samples
    rows = samples.observations.coordinates[rng.choice(samples.read_rows, GRADIENT_ROW_COUNT)]
    # An input that acts only through its own slope needs no finite difference.
    terms, count = fit.terms, rows.shape[1]
    gradients = np.tile(fit.coefficients[terms.find_slope_terms(np.arange(count))], (len(rows), 1))
    factors = terms.products[1 + count :] - 1
    for index in np.unique(factors[(factors >= 0) & (factors < count)]):
        step = 0.5 * (np.arange(count) == index)
        gradients[:, index] = np.subtract(
            *np.split(fit.predict(np.vstack([rows + step, rows - step]), progress), 2)
        )
    return gradients * (np.ptp(samples.observations.coordinates, axis=0) > 1e-9)


def _find_ridges(gradients: Array, coordinates: Array) -> Array:
    """Return the mean of `gradients` and their two principal axes, scaled to unit variance."""
    axes = np.linalg.svd(gradients - gradients.mean(0), full_matrices=False)[2][:2]
    ridges = np.vstack([gradients.mean(0), axes]) * gradients.any(0)
    stds = (coordinates @ ridges.T).std(0)
    return ridges[stds > 1e-12] / stds[stds > 1e-12, None]


def _summarise_fit(
    fit: Fit, probability: float, span: float, rng: np.random.Generator, progress: Progress
) -> Response:
    """Average `fit` with the model of no effect, whose probability is 1 - `probability`."""
    samples, terms, link = fit.samples, fit.terms, fit.prior.link
    term_means, readings = fit.term_means, samples.block_readings
    draws = fit.posterior.sample_deviations(rng, DRAW_COUNT)[: fit.term_count]
    # With few degrees of freedom the noise itself is uncertain, as in Student's t.
    widening = PRIOR_WIDENING * (1 + 2 / max(fit.posterior.degrees_of_freedom, 1))
    draws *= (widening * fit.scale * (np.ptp(readings) > 0)) * terms.sizes[:, None]
    effect = fit.learnt_coefficients * np.isin(terms.families, (SLOPES, SQUARES))
    effect[fit.prior.get_coefficients(terms) != 0] = 0  # Physics rules out no effect there.
    mean = fit.coefficients - (1 - probability) * effect
    draws += np.sqrt(probability * (1 - probability)) * np.outer(
        effect, rng.normal(size=DRAW_COUNT)
    )

    # The level is the data's average. Drift about it is allowed for separately.
    residual = link.transform(readings) - term_means @ mean
    is_level = terms.families == LEVEL
    mean[is_level] += residual.mean()
    draws[is_level] -= term_means.mean(0) @ draws
    if link.log_offset is not None:  # Spikes put the mean above the geometric mean.
        mean[is_level] += np.log(
            (readings + link.log_offset).sum() / np.exp(term_means @ mean).sum()
        )
    fitted = term_means @ mean
    white_noise = fit.scale * fit.noise.estimate_white_noise(
        fit.y - fit.design @ fit.posterior.mean
    )
    is_time_series = samples.observations.is_time_series
    drift_std = float(np.std(residual - white_noise * is_time_series))
    noise_std = fit.scale * np.sqrt(fit.posterior.noise_variance / fit.dispersion)
    row_fitted = fitted.repeat(samples.counts)
    row_readings = samples.readings[samples.read_rows]
    row_variance = np.var(link.transform(row_readings) - row_fitted) + 1e-300

    slopes = draws[terms.find_slope_terms(np.arange(len(terms.floors)))]
    variances = np.mean(_compute_gradients(fit, rng, progress) ** 2, 0) + np.mean(slopes**2, 1)
    lowest = readings.min() - 1.5 * span
    return Response(
        link=link,
        terms=terms,
        mean=mean,
        draws=draws,
        sensitivity=np.sqrt(variances),
        effect_probability=probability,
        drift_std=drift_std if is_time_series else max(drift_std, noise_std),
        noise_std=noise_std,
        persistence=min(drift_std**2 / row_variance, MAX_PERSISTENCE) * is_time_series,
        scatter=_measure_scatter(link, row_fitted, row_readings, MARGIN_Z_SCORE * drift_std),
        span=span,
        bounds=(
            max(lowest, 0) if readings.min() >= 0 else lowest,
            readings.max() + 1.5 * span
            if link.log_offset is None
            else 10 * (readings.max() + link.log_offset),
        ),
    )


def _measure_scatter(link: Link, fitted: Array, readings: Array, min_scatter: float) -> Array:
    """Return `Response.scatter` for the `fitted` values of `readings`, at least `min_scatter`.

    Scatter that is symmetric in the output's unit is the analyser's noise. The rest is spikes.
    """
    edges = [
        edge
        for edge in SCATTER_BIN_EDGES
        if min(edge, 1 - edge) * len(fitted) >= 2 * MIN_SCATTER_ROWS
    ]
    bins = np.split(np.argsort(fitted), (np.array(edges) * len(fitted)).astype(int))
    centres = np.array([fitted[rows].mean() for rows in bins])
    residuals, quantiles = (
        readings - link.inverse_transform(fitted),
        [1 - LIMIT_QUANTILE, 0.5, LIMIT_QUANTILE],
    )
    low, median, high = np.transpose([np.quantile(residuals[rows], quantiles) for rows in bins])
    asymmetry = (high - median) ** 2 - (median - low) ** 2
    levels = link.inverse_transform(centres) + median
    low = link.transform(levels - np.sqrt((-asymmetry).clip(0))) - centres
    high = link.transform(levels + np.sqrt(asymmetry.clip(0))) - centres
    # A bound never falls as the fitted value rises, or a search would seek the dip.
    high = np.maximum.accumulate(centres + np.maximum(high, min_scatter))
    low = np.minimum.accumulate((centres + np.minimum(low, -min_scatter))[::-1])[::-1]
    return np.array([centres, centres - low, high - centres])
