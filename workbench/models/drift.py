"""Correction for slow unmeasured drift: a model's initial bias, and online bias correction."""

import numpy as np
import pandas as pd

from workbench.core.import_lock import IMPORT_LOCK
from workbench.core.mapreduce import map_blocks, split_rows
from workbench.core.progress import SILENT, Progress
from workbench.core.records import Array, Record
from workbench.models.target_transform import TargetTransform
from workbench.stats.least_squares import solve_normal_equations
from workbench.stats.pca import compute_principal_axes

#: The half-lives, in readings, of the corrections that are mixed.
CORRECTION_HALF_LIVES = (3, 12, 48, 192, 768)
#: The half-life of a correction's mean loss, and the exponent that turns losses into mixing
#: weights.
LOSS_HALF_LIFE, MIXING_EXPONENT = 500, 16
#: Beyond this multiple of the noise, a spike's weight redescends to zero and a loss is capped, so
#: that one step change does not dominate the mean loss.
OUTLIER_NOISE_RATIO = 12
#: The ridge penalty on slopes, in readings: a prior that the bias is independent of the operating
#: point.
SLOPE_PENALTY = 4.0
#: The maximum number of principal components of the inputs that the bias may depend on.
MAX_COMPONENTS = 10
#: Residuals beyond this multiple of the noise are down-weighted.
HUBER_NOISE_RATIO = 1.5


class OnlineBiasCorrector(Record):
    """Corrects one output's predictions by exponentially weighted ridge fits of residuals."""

    target_transform: TargetTransform
    #: `(inputs - centre) @ projection` gives the features of the operating point.
    centre: Array
    projection: Array
    #: The output's median and standard deviation, and the median absolute detrended residual, all
    #: on the transformed scale.
    output_median: float
    output_std: float
    noise: float
    #: Readings outside these are taken for instrument faults.
    valid_range: tuple[float, float]

    def project_inputs(self, inputs: Array) -> Array:
        """Return the features [row, component] of `inputs` [row, input]."""
        return inputs @ self.projection - self.centre @ self.projection

    def correct_predictions(
        self,
        features: Array,
        predicted: Array,
        measured: Array,
        delay: int,
        progress: Progress = SILENT,
    ) -> Array:
        """Correct each of `predicted` from `measured` values at least `delay` rows earlier.

        Rows are in time order. `features` come from `project_inputs`.
        """
        low, high = self.valid_range
        valid_rows = np.flatnonzero(np.isfinite(predicted) & (measured >= low) & (measured <= high))
        if not len(valid_rows) or not self.noise:
            return predicted
        transformed = self.target_transform.transform(predicted)
        features = np.column_stack([features, (transformed - self.output_median) / self.output_std])
        features = np.column_stack([np.ones(len(features)), features.clip(-4, 4)])
        residuals = self.target_transform.transform(measured[valid_rows]) - transformed[valid_rows]
        recent_noise = (
            pd.Series(np.abs(_detrend_residuals(residuals))).rolling(200, min_periods=25).median()
        )
        noise = np.fmax(recent_noise.to_numpy(), self.noise)
        weights = compute_huber_weights(residuals, noise)
        weights *= np.minimum(OUTLIER_NOISE_RATIO * weights, 1)
        latest = np.searchsorted(valid_rows, np.arange(len(features)) - delay, side="right") - 1

        def compute_correction(half_life: int) -> Array:
            slopes = _fit_recursive_ridge(
                features[valid_rows], residuals, weights, half_life, progress
            )
            return np.where(latest < 0, 0, (slopes[latest] * features).sum(axis=1))

        corrections = np.column_stack(
            [
                np.zeros(len(features)),
                *map_blocks(compute_correction, CORRECTION_HALF_LIVES, progress),
            ]
        )
        losses = np.minimum(
            np.abs(residuals[:, None] - corrections[valid_rows]),
            OUTLIER_NOISE_RATIO * noise[:, None],
        )
        mean_losses = (
            pd.DataFrame(losses).ewm(halflife=LOSS_HALF_LIFE).mean().to_numpy() + 1e-6 * self.noise
        )
        mixing_weights = (mean_losses.min(axis=1, keepdims=True) / mean_losses) ** MIXING_EXPONENT
        mixing_weights /= mixing_weights.sum(axis=1, keepdims=True)
        corrected = self.target_transform.inverse_transform(
            transformed + (corrections * mixing_weights[latest]).sum(axis=1)
        )
        return np.where(latest < 0, predicted, corrected)


def fit_bias_corrector(
    inputs: Array, measured: Array, predicted: Array, target_transform: TargetTransform
) -> OnlineBiasCorrector:
    """Fit a corrector to a sample of `inputs` and the time-ordered held-out predictions."""
    centre, std = inputs.mean(axis=0, dtype=float), inputs.std(axis=0, dtype=float)
    projection = np.diag(1 / np.where(std > 0, std, np.inf))
    if len(projection) > MAX_COMPONENTS:
        standardised = (inputs - centre) * projection.diagonal()
        variances, axes = compute_principal_axes(standardised.T @ standardised / len(inputs))
        scales = np.sqrt(np.maximum(variances[:MAX_COMPONENTS], 1))
        projection = projection @ axes[:MAX_COMPONENTS].T / scales
    transformed, span = target_transform.transform(measured), np.ptp(measured)
    noise = estimate_noise(transformed - target_transform.transform(predicted))
    return OnlineBiasCorrector(
        target_transform=TargetTransform(
            asinh_scale=target_transform.asinh_scale, low=target_transform.low
        ),
        centre=centre,
        projection=projection,
        output_median=np.median(transformed),
        output_std=transformed.std(),
        noise=max(noise, 0.01 * transformed.std()) if span else 0,
        valid_range=(measured.min() - 5 * span, measured.max() + 5 * span),
    )


def estimate_noise(residuals: Array) -> float:
    """Return the median absolute value of `residuals`, after removing their drift."""
    return float(np.median(np.abs(_detrend_residuals(residuals))))


def compute_huber_weights(residuals: Array, noise: Array | float) -> Array:
    """Return Huber weights of the detrended `residuals`, with `noise` as their scale."""
    threshold = HUBER_NOISE_RATIO * noise
    return threshold / np.maximum(np.abs(_detrend_residuals(residuals)), threshold)


def forecast_bias(residuals: Array) -> float:
    """Forecast the next period's mean residual, relative to the mean of `residuals`.

    Exponentially weighted means of several half-lives are weighted by their backtest error,
    so a level shift is carried forward only if past shifts persisted.
    """
    block_count = 40
    if len(residuals) < 10 * block_count:
        return 0.0
    levels = pd.Series([np.median(block) for block in np.array_split(residuals, block_count)])
    forecasts = np.array(
        [levels.ewm(halflife=half_life).mean() for half_life in (1, 2, 4, 8, 16, 1e9)]
    )
    future_levels = (
        levels[::-1].rolling(block_count // 4, min_periods=1).mean()[::-1].shift(-1).to_numpy()
    )
    evaluated = slice(block_count // 4, -block_count // 10)
    backtest_errors = forecasts[:, evaluated] - future_levels[evaluated]
    squared_errors = (backtest_errors**2).mean(axis=1) + 1e-300
    mixing_weights = (squared_errors.min() / squared_errors) ** 4
    mixing_weights[-1] *= 4  # A history holds few shifts, so favour its overall mean.
    return float(np.average(forecasts[:, -1], weights=mixing_weights) - levels.mean())


def _detrend_residuals(residuals: Array) -> Array:
    # Zeros go first, so that a spike among the first readings is not taken for the level.
    padding = np.zeros(4)
    level = pd.Series(np.append(padding, residuals)).rolling(25, min_periods=1).median()
    return residuals - level.to_numpy()[len(padding) :]


def _fit_recursive_ridge(
    features: Array, residuals: Array, weights: Array, half_life: int, progress: Progress
) -> Array:
    """Return the exponentially weighted ridge coefficients after each reading."""
    with IMPORT_LOCK:
        from scipy.signal import lfilter

    feature_count = features.shape[1]
    penalty = np.diag([0.1, *[SLOPE_PENALTY] * (feature_count - 1)])
    augmented = np.column_stack([features, residuals])
    slopes, filter_state = np.empty_like(features), np.zeros((1, feature_count, feature_count + 1))
    for rows in split_rows(len(features), 4096):
        progress.raise_if_cancelled()
        products = (features[rows] * weights[rows, None])[:, :, None] * augmented[rows, None, :]
        sums, filter_state = lfilter(
            [1], [1, -(0.5 ** (1 / half_life))], products, axis=0, zi=filter_state
        )
        slopes[rows] = solve_normal_equations(sums[..., :-1], sums[..., -1:], penalty)[..., 0]
    return slopes
