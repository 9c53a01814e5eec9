"""One output's posterior response to the conditions and set-points."""

import math
from typing import NamedTuple

import numpy as np

from workbench.core.records import Array, Record
from workbench.effects.terms import Terms

#: Standard deviations to each end of a 90 % interval, and to the margin kept from a limit.
INTERVAL_Z_SCORE, MARGIN_Z_SCORE = 1.645, 2.5
#: No model's form is exactly right. Its error is these fractions of the predicted change, and of
#: the moves' separate effects, which may be large even where they cancel.
CHANGE_ERROR_FRACTION, GROSS_ERROR_FRACTION = 0.12, 0.065
#: An effect at least this probable is reported as shown.
SIGNIFICANT_PROBABILITY = 0.95

type Shapes = tuple[tuple[int, ...], tuple[int, ...]]


def compute_model_error_variance(change: Array, gross_effect: Array) -> Array:
    """Return the variance to add to a predicted `change` for error in the model's form.

    `gross_effect` is the sum of the absolute effects of the separate moves, in the same unit.
    """
    return (CHANGE_ERROR_FRACTION * change) ** 2 + (GROSS_ERROR_FRACTION * gross_effect) ** 2


def split_cases(rows: Array, shapes: Shapes) -> tuple[Array, Array]:
    """Split `rows` into the present rows and the cases, whose leading axes have these `shapes`."""
    count, trailing = math.prod(shapes[0]), rows.shape[1:]
    return rows[:count].reshape(shapes[0] + trailing), rows[count:].reshape(shapes[1] + trailing)


class Moments(NamedTuple):
    """The posterior at some cases, on the link scale."""

    present_fitted: Array
    fitted: Array
    level_variance: Array
    #: Of the change from the present.
    change_variance: Array


class Link(Record):
    """The scale on which an output's terms add: log(y + `log_offset`), or y if that is None."""

    log_offset: float | None = None

    def transform(self, values: Array) -> Array:
        """Map `values` from the output's unit to the link scale."""
        if self.log_offset is None:
            return values
        # A negative offset is a plateau, and a reading below that counts as just above it.
        lowest = max(self.log_offset / 2, -self.log_offset / 10) + 1e-300
        return np.log((values + self.log_offset).clip(lowest))

    def inverse_transform(self, values: Array) -> Array:
        """Map `values` from the link scale to the output's unit."""
        if self.log_offset is None:
            return values
        return np.exp(values.clip(-50, 50)) - self.log_offset

    def compute_gain(self, levels: Array) -> Array:
        """Return the output's change per unit on the link scale, at `levels` in its own unit."""
        return np.ones_like(levels) if self.log_offset is None else levels + self.log_offset


class Response(Record):
    """All values but `span` and `bounds` are on the link scale."""

    link: Link
    terms: Terms
    #: The terms' posterior mean coefficients, and posterior deviations from them as [term, draw].
    mean: Array
    draws: Array
    #: The root-mean-square slope along each coordinate, its uncertainty included.
    sensitivity: Array
    #: The posterior probability that the tested set-points have any effect.
    effect_probability: float
    #: The standard deviations of unmeasured drift, and of one test's noise.
    drift_std: float
    noise_std: float
    #: The fraction of a reading's deviation from the model that is expected to persist.
    persistence: float
    #: Rows: fitted values, ascending; and how far readings scatter below and above each.
    scatter: Array
    #: The output's range in the cleaned data, which scales its weight.
    span: float
    #: No predicted level is outside these: far from the data, polynomials diverge.
    bounds: tuple[float, float]
    #: The reading less the fitted value, at one operating point or at each; NaN without a reading.
    reading_residual: float | Array = math.nan
    #: Scales the allowance for error in the model's form, most of which a fit to tests includes.
    model_error_scale: float = 1.0
    margin_z_score: float = MARGIN_Z_SCORE

    @property
    def is_significant(self) -> bool:
        return self.effect_probability >= SIGNIFICANT_PROBABILITY

    def to_output_unit(self, values: Array) -> Array:
        """Map `values` from the link scale to levels within `bounds`."""
        return self.link.inverse_transform(values).clip(*self.bounds)

    def compute_residuals(self, coordinates: Array, readings: Array) -> Array:
        """Return `readings` less the fitted values at their `coordinates` [row, coordinate]."""
        fitted = self.mean @ self.terms(coordinates)
        return self.link.transform(readings) - fitted.reshape(readings.shape)

    def anchor_to_readings(self, coordinates: Array, readings: Array) -> Response:
        """Return a copy whose level is set by `readings`, one for each row of `coordinates`."""
        if np.isnan(readings).all():
            return self
        low, high = self.bounds
        bounds = (
            min(low, np.nanmin(readings) - self.span * (low < 0)),
            max(high, 10 * np.nanmax(readings)),
        )
        residuals = self.compute_residuals(coordinates, np.asarray(readings))
        return self.model_copy(update={"reading_residual": residuals, "bounds": bounds})

    def compute_moments(self, coordinates: Array, shapes: Shapes) -> Moments:
        """Return the moments at `coordinates`, whose rows `split_cases` splits by `shapes`."""
        terms = self.terms(coordinates)
        present_draws, draws = split_cases(terms.T @ self.draws, shapes)
        level_variance = np.vecdot(draws, draws) / draws.shape[-1]
        draws -= present_draws
        change_variance = np.vecdot(draws, draws) / draws.shape[-1]
        return Moments(*split_cases(self.mean @ terms, shapes), level_variance, change_variance)

    def expand_moments(self, present: Array, centre: Array, offsets: Array) -> Moments:
        """Return the moments, to first order, at `centre` plus `offsets` [case, point, coordinate].

        `present` and `centre` are [point, coordinate]. The cost hardly depends on the cases.
        """
        terms = self.terms(np.vstack([present, centre]))
        present_fitted, fitted = np.split(self.mean @ terms, [len(present)])
        present_draws, draws = np.split(terms.T @ self.draws, [len(present)])
        deviations = np.array([draws, draws - present_draws])
        variance_weights = 2 / draws.shape[1] * self.draws @ deviations.transpose(0, 2, 1)
        mean_weights = np.broadcast_to(self.mean[:, None], variance_weights.shape[1:])
        gradients = self.terms.compute_gradients(
            centre, np.array([mean_weights, *variance_weights])
        )
        changes = np.vecdot(gradients[:, None], offsets)
        variances = (deviations**2).mean(2)[:, None] + changes[1:]
        return Moments(present_fitted, fitted + changes[0], *variances.clip(0))

    def predict(self, moments: Moments, moves: Array, unchecked_moves: Array) -> list[Array]:
        """Return a `Prediction`'s fields for the cases that have these `moments`.

        `moves` [..., coordinate] is each case's distance from the present, and `unchecked_moves`
        the part of it that no data covers.
        """
        present_fitted, fitted = moments.present_fitted, moments.fitted
        form_variance = compute_model_error_variance(
            fitted - present_fitted, moves @ self.sensitivity
        )
        error_variance = (unchecked_moves @ self.sensitivity) ** 2
        error_variance = error_variance + self.model_error_scale**2 * form_variance
        level_variance = moments.level_variance + error_variance
        change_variance = moments.change_variance + error_variance
        is_measured = np.isfinite(self.reading_residual)
        residual = np.where(is_measured, self.reading_residual, 0)
        scatter_factor = np.where(is_measured, np.sqrt(1 - self.persistence**2), 1)
        # A reading counts in full on the side of a limit. On the other side it may be stale, as
        # just after a move, so it counts only as far as drift explains it and will persist.
        lasting = self.persistence * residual.clip(-self.drift_std, self.drift_std)
        low_shift, high_shift = np.minimum(residual, lasting), np.maximum(residual, lasting)
        std = np.sqrt(np.where(is_measured, change_variance, level_variance))
        margin = self.margin_z_score * std
        # Spikes set in abruptly, so the scatter is that of a level one standard deviation worse.
        below = np.interp(fitted - std, self.scatter[0], self.scatter[1])
        above = np.interp(fitted + std, self.scatter[0], self.scatter[2])
        lower = fitted + low_shift - np.hypot(margin, scatter_factor * below)
        upper = fitted + high_shift + np.hypot(margin, scatter_factor * above)

        is_logarithmic = self.link.log_offset is not None
        shift = high_shift if is_logarithmic else residual
        level = self.to_output_unit(fitted + shift)
        change = level - self.to_output_unit(present_fitted + shift)
        change_std = np.hypot(
            np.sqrt(change_variance) * self.link.compute_gain(level),
            # A proportional change is as uncertain as the level that it scales.
            is_logarithmic * scatter_factor * self.drift_std * change,
        )
        return [
            level,
            change,
            change_std.clip(0, 4 * self.span + np.abs(change)),
            self.link.inverse_transform(lower).clip(self.bounds[0] if is_logarithmic else -np.inf),
            self.link.inverse_transform(upper),
        ]
