"""Correlated noise: slow AR(1) drift, optional fast AR(1) upsets, and white noise.

Generalised least squares under this model stops drift from being attributed to a set-point.
It amounts to regressing changes on changes, over time scales estimated from the data.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import cholesky_banded
from scipy.linalg.lapack import dtbtrs
from scipy.ndimage import maximum_filter1d
from scipy.optimize import minimize

from workbench.core.records import Array

#: A standardised auxiliary residual above this marks a jump in the drift, or a spike.
OUTLIER_Z_THRESHOLD = 3.5
#: The median of the absolute value of a standard normal variable.
NORMAL_MEDIAN_ABSOLUTE = 0.6745
#: Upsets decay within this many samples. Anything slower is drift.
MAX_UPSET_TIME_CONSTANT = 16


@dataclass(frozen=True)
class DriftNoise:
    """The error covariance of unevenly spaced samples, relative to a typical white-noise variance.

    Applying the components' AR filters leaves a banded covariance, so all work is linear in the
    number of samples.
    """

    #: Time since the previous sample, in samples.
    time_steps: Array
    #: Each sample's white-noise variance.
    white_variances: Array
    #: Logarithms of the drift's time constant and of its innovation variance per sample. Two more
    #: give the same for the upsets, whose decay ignores gaps.
    log_parameters: tuple[float, ...] = (4.0, -1.0)
    #: The variance of a jump in the drift just before each sample.
    jump_variances: Array | float = 0.0

    def whiten(self, columns: Array) -> Array:
        """Transform `columns` [sample, column] to independent errors of equal variance."""
        if not columns.size:  # LAPACK's wrapper corrupts memory on an empty array.
            return columns
        white_filter = self._components[0][0]
        filtered = np.array(columns, float, order="F")
        for lag in range(1, len(white_filter)):
            filtered[lag:] += white_filter[lag, lag:, None] * columns[:-lag]
        return dtbtrs(self._factor, filtered, "L", overwrite_b=True)[0]

    def compute_half_log_determinant(self) -> float:
        """Return half the log determinant of the errors' covariance."""
        return float(np.log(self._factor[0]).sum())

    def estimate_white_noise(self, residual: Array) -> Array:
        """Return the conditional mean of the white-noise component of `residual` [sample]."""
        return self.white_variances * self._compute_scores(residual)[0]

    def fit_parameters(self, residuals: Array) -> DriftNoise:
        """Return a copy with the maximum-likelihood parameters for `residuals` [sample, column]."""

        def compute_loss(log_parameters: Array) -> float:
            noise = replace(self, log_parameters=tuple(log_parameters))
            variance = np.mean(noise.whiten(residuals) ** 2) + 1e-12
            return 0.5 * np.log(variance) + noise.compute_half_log_determinant() / len(residuals)

        bounds = [(0.0, np.log(self.time_steps.sum())), (-9.0, 4.0)]
        bounds += [(-1.0, np.log(MAX_UPSET_TIME_CONSTANT)), (-7.0, 4.0)]
        bounds = bounds[: len(self.log_parameters)]
        start = np.clip(self.log_parameters, *np.transpose(bounds))
        options = {"maxfun": 30 * len(bounds)} | ({"ftol": 1e-5} if len(bounds) > 2 else {})
        best = minimize(compute_loss, start, method="L-BFGS-B", bounds=bounds, options=options).x
        return replace(self, log_parameters=tuple(best))

    def admit_outliers(self, residual: Array) -> DriftNoise:
        """Return a copy whose variances allow for the spikes and jumps in `residual` [sample].

        Each local maximum of the standardised auxiliary residuals (Harvey and Koopman, 1992) adds
        its squared size to the variance of the component that explains it best.
        """
        scores = np.abs(self._compute_scores(residual)[:2])
        score_stds = np.median(scores, axis=1, keepdims=True) / NORMAL_MEDIAN_ABSOLUTE + 1e-12
        z_scores = scores / score_stds
        is_peak = z_scores >= maximum_filter1d(z_scores.max(0), 5).clip(OUTLIER_Z_THRESHOLD)
        noise_std = np.median(np.abs(self.whiten(residual[:, None]))) / NORMAL_MEDIAN_ABSOLUTE
        spikes, jumps = (is_peak * z_scores * noise_std / score_stds).clip(0, 1e3) ** 2
        return replace(self, white_variances=self.white_variances + spikes, jump_variances=jumps)

    def _compute_scores(self, residual: Array) -> Array:
        """Return the likelihood's gradient for a disturbance, as [component, sample]."""
        solved = dtbtrs(self._factor, self.whiten(residual[:, None]), "L", "T")[0][:, 0]
        return np.array(
            [
                sum(np.roll(weights * solved, -lag) for lag, weights in enumerate(ar_filter))
                for ar_filter, _ in self._components
            ]
        )

    @cached_property
    def _components(self) -> list[tuple[Array, Array]]:
        """For white noise, drift and upsets: their filter [lag, sample], and their variances."""
        time_constant, variance_ratio, *upset = np.exp(self.log_parameters)
        ones = np.ones(len(self.time_steps))
        slow = np.exp(-self.time_steps / time_constant)
        slow[0] = 0
        drift_variances = variance_ratio * time_constant / 2 * (1 - slow**2) + self.jump_variances
        if not upset:
            return [(np.array([ones, -slow]), self.white_variances), (ones[None], drift_variances)]
        fast = np.exp(-1 / upset[0]) * (np.arange(len(ones)) > 0)
        return [
            (np.array([ones, -slow - fast, fast * np.roll(slow, 1)]), self.white_variances),
            (np.array([ones, -fast]), drift_variances),
            (np.array([ones, -slow]), upset[1] * ones),
        ]

    @cached_property
    def _factor(self) -> Array:
        """The banded Cholesky factor of the filtered errors' covariance."""
        count = len(self.time_steps)
        bands = np.zeros((len(self._components), count))
        for ar_filter, variances in self._components:
            for lag, weights in enumerate(ar_filter):
                weighted = weights[lag:] * variances[: count - lag]
                for band, later_weights in enumerate(ar_filter[lag:]):
                    stop = count - band
                    bands[band, lag:stop] += weighted[: stop - lag] * later_weights[lag + band :]
        return cholesky_banded(bands, lower=True, check_finite=False)
