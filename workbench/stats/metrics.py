"""Regression error metrics."""

import numpy as np

from workbench.core.records import Array


def compute_rms(values: Array, axis: int | tuple[int, ...] | None = None) -> Array:
    """Return the root mean square of `values` along `axis`: the RMSE, if they are residuals."""
    return np.sqrt(np.mean(values**2, axis=axis))


def compute_metrics(measured: Array, predicted: Array) -> dict[str, float]:
    """Return the `rmse`, `mae`, `mre` (mean relative error, a fraction) and `r2` of `predicted`.

    Zeros in `measured` have no relative error, so MRE omits them. Undefined metrics are NaN.
    """
    residuals, is_nonzero = predicted - measured, measured != 0
    relative_errors = np.abs(residuals[is_nonzero] / measured[is_nonzero])
    return {
        "rmse": float(compute_rms(residuals)),
        "mae": np.mean(np.abs(residuals)),
        "mre": np.mean(relative_errors) if is_nonzero.any() else np.nan,
        "r2": 1 - np.mean(residuals**2) / measured.var() if np.ptp(measured) else np.nan,
    }
