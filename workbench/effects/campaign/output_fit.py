"""Fits one output to the tests, starting from the history's response or from physics alone."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import block_diag
from scipy.special import expit

from workbench.core.progress import Progress
from workbench.core.records import Array
from workbench.data.quantities.groups import INTERMITTENT_EMISSIONS
from workbench.data.tags import Tag
from workbench.effects.campaign.basis import (
    Basis,
    build_basis,
    join_terms,
)
from workbench.effects.campaign.coverage import DRIFT_HORIZON_TESTS
from workbench.effects.campaign.output_model import (
    DRIFT_SIZE,
    NOISE_SIZE,
    PLATEAU_KNEE_SLOPE,
    UPSET_SIZE,
    CampaignDesign,
    OutputModel,
)
from workbench.effects.priors import CO_SLOPE
from workbench.effects.response import INTERVAL_Z_SCORE, MARGIN_Z_SCORE, Link, Response
from workbench.effects.terms import Terms
from workbench.stats.hierarchical_regression import Mixture

#: CO may be a plateau plus an exponential. The plateau's candidates, as fractions of its lowest.
PLATEAU_FRACTIONS = (0.5, 0.8)
#: Returns diminish: a square's prior mean is this many of its stds in the unfavourable direction.
CONVEXITY = 0.8
#: Past the highest level yet tested, CO may rise this many times as much again as predicted.
KNEE_ALLOWANCE = 0.4
#: A smooth fit rounds off a knee, so CO may be higher by this fraction of its rise from a plateau.
PLATEAU_ALLOWANCE = 0.28
#: The tests' terms cover most errors of form, so this fraction of the usual allowance remains.
#: CO has allowances of its own.
MODEL_ERROR_SCALE, CO_MODEL_ERROR_SCALE = 0.5, 0.25
#: The posterior already allows for unknown noise and form, so advice needs a smaller margin.
TESTED_MARGIN_Z_SCORE = 2.1
DRAW_COUNT = 320


@dataclass(frozen=True)
class OutputFit:
    """One output's response, and its diagnostics by test, in its own unit and NaN where unread."""

    response: Response
    #: Per full move of each coordinate, on the link scale.
    slopes: Array
    #: Rows: the estimate, and the ends of its 90 % interval.
    held_out: Array
    drift: Array
    #: On the link scale, a typical set-point's prior effect over a full move.
    amplitude: float
    plateau: float


def fit_output(
    design: CampaignDesign,
    readings: Array,
    tag: Tag,
    history: Response | None,
    shared_ridge: Array | None,
    rng: np.random.Generator,
    progress: Progress,
) -> OutputFit:
    """Fit `readings` [test] of `tag`. `shared_ridge` is another output's direction of change."""
    models = [
        OutputModel(design, readings, tag, history, link)
        for link in ([history.link] if history else _list_links(readings, tag))
    ]
    if history:
        changed = replace(design, prior=replace(design.prior, is_contradicted=True))
        models.append(replace(models[0], design=changed))
    fits = [model.build_regression(build_basis(model.design.prior)) for model in models]
    evidence = [fit.log_evidence + each.log_weight for each, fit in zip(models, fits, strict=True)]
    model, first = models[np.argmax(evidence)], fits[np.argmax(evidence)]
    design, additive = model.design, build_basis(model.design.prior)
    is_setpoint, count = design.prior.is_setpoint, len(design.prior.gains)

    slopes = model.compute_slopes(additive, first.mode.mean)
    relevance = np.hypot(slopes / model.amplitude, first.mode.stds[:count] / 2)
    # Dampers act together through air staging, and on CO, together with O2 through the air margin.
    is_damper = is_setpoint & (design.oxygen_units == 0)
    directions = [slopes * (is_setpoint if model.is_intermittent else is_damper)]
    directions += [] if shared_ridge is None else [shared_ridge * is_damper]
    ridges = [
        direction / np.linalg.norm(direction)
        for direction in directions
        if np.count_nonzero(direction) > 1 and len(model.y) > 3
    ]
    basis = build_basis(design.prior, relevance, np.array(ridges), rng)
    is_minimised = tag.goal != "maximise" if tag.role == "target" else model.is_intermittent
    sign = 1 if is_minimised else -1 if tag.role == "target" else 0
    squares = sign * CONVEXITY * first.mode.stds[count : 2 * count] * is_setpoint
    plateau = model.estimate_plateau(additive)
    model = replace(model, square_means=squares, plateau=plateau)
    regression = model.build_regression(basis)
    mixture = regression.integrate_hyperparameters(rng, progress)

    is_effect = np.zeros(len(first.stds), bool)
    is_effect[: 2 * count] = np.tile(is_setpoint, 2)
    offset = model.compute_prior_fit(additive, with_squares=False) if not history else 0
    null = replace(first, y=first.y + offset, stds=first.stds * ~is_effect)
    probability = expit(max(first.log_evidence, regression.log_evidence) - null.log_evidence)
    probability = max(probability, history.effect_probability if history else 0)
    return _summarise_fit(model, basis, mixture, float(probability), rng)


def _list_links(readings: Array, tag: Tag) -> list[Link]:
    values = readings[np.isfinite(readings)]
    if tag.quantity in INTERMITTENT_EMISSIONS:
        reference = tag.max if tag.max and tag.max > 0 else np.abs(values).max(initial=0) or 1
        offsets = [0.02 * reference - 2 * values.min(initial=0)]
        if len(values) > 3 and values.min() > offsets[0]:
            offsets += [-fraction * values.min() for fraction in PLATEAU_FRACTIONS]
        return [Link(log_offset=offset) for offset in offsets]
    if len(values) > 3 and values.min() > 0 and values.std() > 0.02 * values.mean():
        return [Link(), Link(log_offset=0.0)]
    return [Link()]


def _summarise_fit(
    model: OutputModel, basis: Basis, mixture: Mixture, probability: float, rng: np.random.Generator
) -> OutputFit:
    """Convert `mixture` to a `Response` over the history's terms and `basis`."""
    terms, mean, draws = _join_posterior(model, basis, mixture, rng)
    noise_std, drift_std = _estimate_noise(model, mixture)
    link, history, prior = model.link, model.history, model.design.prior
    rows = model.coordinates if len(model.y) else model.design.recorded[::20]
    rows = rows if len(rows) else np.zeros((1, len(prior.gains)))
    fitted = mean @ terms(rows)
    if link.log_offset is not None and not model.is_intermittent:
        # A proportional change is as uncertain as its level, for which the drift stands.
        drift_std = np.sqrt(drift_std**2 + np.mean((terms(rows).T @ draws) ** 2))
    ends = np.append(fitted, history.scatter[0] if history else [])
    knots = ends.max() + np.array([-1e-9 - np.ptp(ends), 0, 30 * model.amplitude])
    scatter = np.full(3, INTERVAL_Z_SCORE * np.hypot(noise_std / 2, drift_std))
    allowance = KNEE_ALLOWANCE * model.is_intermittent * (knots - ends.max()).clip(0)
    rounding = PLATEAU_ALLOWANCE * model.plateau * (knots - knots[0])

    sample = rows[:: len(rows) // 6 + 1, None]
    steps = np.diag(0.25 / prior.gains)
    above, below = (terms((sample + each).reshape(-1, len(steps))) for each in (steps, -steps))
    gradients = (above - below).T / np.tile(2 * steps.diagonal(), len(sample))[:, None]
    variances = (gradients @ mean) ** 2 + np.mean((gradients @ draws) ** 2, 1)

    gain = float(link.compute_gain(np.array(model.level)))
    span = _compute_span(model.values, history, 4 * model.amplitude * gain)
    levels = np.append(model.values, model.level)
    reach = max(1.5 * span, 10 * model.amplitude * gain)
    lowest, highest = levels.min() - reach, levels.max() + reach
    if link.log_offset is not None:
        highest = 10 * max(levels.max() + link.log_offset, model.tag.max or 0)
    bounds = (max(lowest, 0) if levels.min() >= 0 else lowest, highest)
    if history:
        bounds = min(bounds[0], history.bounds[0]), max(bounds[1], history.bounds[1])
    response = Response(
        link=link,
        terms=terms,
        mean=mean,
        draws=draws,
        sensitivity=np.sqrt(variances.reshape(len(sample), -1).mean(0)),
        effect_probability=probability,
        drift_std=drift_std,
        noise_std=noise_std,
        # Near its plateau, one low reading of CO says little about the room to its knee.
        persistence=0 if model.is_intermittent else 1 / (1 + (noise_std / drift_std) ** 2),
        scatter=np.array([knots, scatter, np.hypot(scatter, rounding) + allowance]),
        span=span,
        margin_z_score=np.interp(model.plateau, [0, 1], [TESTED_MARGIN_Z_SCORE, MARGIN_Z_SCORE]),
        bounds=bounds,
        model_error_scale=CO_MODEL_ERROR_SCALE if model.is_intermittent else MODEL_ERROR_SCALE,
    )
    slopes = model.compute_slopes(basis, mixture.mean)
    return OutputFit(
        response, slopes, *_diagnose_tests(model, mixture), model.amplitude, model.plateau
    )


def _join_posterior(
    model: OutputModel, basis: Basis, mixture: Mixture, rng: np.random.Generator
) -> tuple[Terms, Array, Array]:
    """Return the terms, mean and draws. The draws' second moments are the covariance."""
    terms, inherited_mean, factor = model.inherited
    own_count = len(basis.stds)
    count = own_count + 1 + factor.shape[1]
    variances, axes = np.linalg.eigh(mixture.covariance[:count, :count])
    deviations = np.column_stack([mixture.mean[:count], axes * np.sqrt(variances.clip(0))])
    deviations[:own_count, 0] += model.get_prior_means(basis)
    own = deviations[:own_count] * (basis.terms.sizes * model.amplitude)[:, None]
    inherited = factor @ deviations[own_count + 1 :]
    inherited[:, 0] += inherited_mean
    inherited[0] += (
        model.amplitude * deviations[own_count] - model.compute_term_offsets(basis) @ own
    )

    # No test lies below the lowest O2, so the slope there keeps its prior: steeper than above.
    floors = np.where(model.oxygen_units, model.design.lowest, -np.inf)
    hinges = []
    for index in np.flatnonzero(model.oxygen_units):
        rows = np.zeros((2, len(floors)))
        rows[:, index] = floors[index] + np.array([0, 0.2 / model.oxygen_units[index]])
        ends = own[:, 0] @ basis.terms(rows) + inherited[:, 0] @ terms(rows)
        slope = max(1.15 * (ends[0] - ends[1]) / 0.2, CO_SLOPE, model.plateau * PLATEAU_KNEE_SLOPE)
        hinges.append(slope * model.oxygen_units[index])
    joined, order = join_terms(terms, basis.terms, floors)
    stacked = np.vstack([inherited, own])
    mean = np.append(stacked[:, 0], hinges)[order]
    factor = block_diag(stacked[:, 1:], np.diag(hinges) * (0.3 + 0.3 * model.plateau))[order]
    rank = factor.shape[1]
    # A random rotation makes the columns behave as draws, and is exact up to `DRAW_COUNT`.
    rotation = np.linalg.qr(rng.normal(size=(max(rank, DRAW_COUNT), min(rank, DRAW_COUNT))))[0]
    rotation = rotation.T if rank < DRAW_COUNT else rotation
    return joined, mean, factor @ rotation * np.sqrt(max(rank, DRAW_COUNT))


def _estimate_noise(model: OutputModel, mixture: Mixture) -> tuple[float, float]:
    """Return the stds of one test's noise and of the coming drift, on the link scale."""
    count, kind_count = len(model.y), len(model.noise_columns)
    variances = mixture.variances[-kind_count * count :: count] if count else np.ones(3)
    drift = DRIFT_HORIZON_TESTS * DRIFT_SIZE**2 * variances[0] + UPSET_SIZE**2 * variances[1]
    # CO's limit binds at high readings, where the analyser's own noise counts for little.
    noise = NOISE_SIZE**2 * (variances[2] + variances[3:].sum() / 9**model.is_intermittent)
    drift_std = model.amplitude * np.sqrt(drift)
    if model.history and count < 4:
        drift_std = max(drift_std, model.history.drift_std)
    return float(model.amplitude * np.sqrt(noise)), float(drift_std)


def _diagnose_tests(model: OutputModel, mixture: Mixture) -> tuple[Array, Array]:
    """Return `OutputFit.held_out`, and `drift` relative to the first test."""
    held_out, drift = np.full((2, 3, len(model.readings)), np.nan)
    count, signs = len(model.y), INTERVAL_Z_SCORE * np.array([[0], [-1], [1]])
    if count < 2:
        return held_out, drift
    errors = signs * mixture.held_out_stds - mixture.held_out_errors
    held_out[:, model.is_read] = model.link.inverse_transform(model.y + model.amplitude * errors)
    start = len(mixture.mean) - len(model.noise_columns) * count
    columns, paths = slice(start, start + 2 * count), np.hstack(model.noise_columns[:2])
    paths -= paths[0]
    stds = np.sqrt(((paths @ mixture.covariance[columns, columns]) * paths).sum(1).clip(0))
    gain = model.amplitude * model.link.compute_gain(np.array(model.level))
    drift[:, model.is_read] = gain * (paths @ mixture.mean[columns] + signs * stds)
    return held_out, drift


def _compute_span(values: Array, history: Response | None, default: float) -> float:
    """Return the larger of the ranges of `values` and `history`; `default` if too few are known."""
    span = max(np.ptp(values) if len(values) else 0, history.span if history else 0)
    return float(span if span and (history or len(values) > 3) else max(span, default))
