"""How far a slope that is learnt from steps may be biased, because the plant caused the steps."""

import numpy as np
import pandas as pd

from workbench.core.records import Array
from workbench.effects.moves import compute_creep_fraction
from workbench.stats.correlated_noise import DriftNoise
from workbench.stats.least_squares import compute_ridge_residuals, fit_ridge

#: The standard deviation of the fraction of a disturbance that is mistaken for the next step's
#: effect. It is greater in coarse rows, where most of the disturbance shares the step's row.
FINE_REVERSION_STD, COARSE_REVERSION_STD = 0.35, 1.0
#: A disturbance is measured from the mean of this many earlier blocks.
BASELINE_BLOCK_COUNT = 24
#: A disturbance's square is reduced by this many times its variance under chance alone.
CHANCE_VARIANCE_FACTOR = 3
#: Undetected small steps and misfit of the schedule make less creep than this fraction of the
#: movement, over this many blocks.
MIN_LOOP_CREEP, CREEP_LAG = 0.25, 2
#: Creep shows a slope if it stands this many standard errors from zero.
CREEP_Z_THRESHOLD = 3
#: Two slopes are alike if they differ by under this fraction.
SLOPE_TOLERANCE = 0.4
#: A loop answers another set-point's step at once, or with one of these half-lives, in blocks.
LOOP_HALF_LIVES = (1, 4)


def build_nuisance_regressors(steps: Array, creep: Array, bias_scales: Array) -> Array:
    """Return regressors that leave only `steps` to identify the set-points' slopes and squares.

    `steps` and `creep` are [block, set-point]. The last columns are the steps themselves, times
    `bias_scales` [set-point], where that is not 0.
    """
    control = _remove_step_responses(creep, steps)
    caused = steps + creep - control
    squares = (control * (control + 2 * caused))[:, _flag_creeping(creep, steps)]
    biased = np.hstack([caused, caused**2 / 2]) * np.tile(bias_scales, 2)
    columns = np.hstack([control, squares, biased])
    return columns[:, columns.any(0)]


def _flag_creeping(creep: Array, steps: Array) -> Array:
    pairs = zip(np.diff(creep, axis=0).T, np.diff(steps, axis=0).T, strict=True)
    return np.array([compute_creep_fraction(*pair, CREEP_LAG) for pair in pairs]) > MIN_LOOP_CREEP


def _remove_step_responses(creep: Array, steps: Array) -> Array:
    """Return `creep` less the part that `steps` explain, both as [block, set-point].

    What a loop does in answer to a step has the step's cause, and so is evidence. This is the
    first stage of instrumental variables, and the result is its control function.
    """
    changes = pd.DataFrame(np.diff(steps, axis=0, prepend=steps[:1]))
    lagged = [changes.ewm(halflife=blocks, adjust=False).mean() for blocks in LOOP_HALF_LIVES]
    creep_changes = np.diff(creep, axis=0, prepend=creep[:1])
    return compute_ridge_residuals(np.hstack([changes, *lagged]), creep_changes).cumsum(0)


def estimate_slope_bias(
    residual: Array,
    slopes: Array,
    steps: Array,
    creep: Array,
    noise: DriftNoise,
    is_coarse: bool,
) -> Array:
    """Return the standard deviation of the bias in each set-point's slope.

    `residual` [block] is the output less its fitted response, whose `slopes` are per unit of the
    set-points' `steps` and `creep` [block, set-point].
    """
    # Crews who answer alarms step at peaks, which would have subsided anyway.
    anomaly = residual - pd.Series(residual).ewm(span=BASELINE_BLOCK_COUNT).mean().to_numpy()
    sizes = np.diff(steps, axis=0)
    energy = (sizes**2).sum(0) + 1e-300
    squares = (anomaly[:-1] @ sizes / energy) ** 2 - CHANCE_VARIANCE_FACTOR * anomaly.var() / energy
    reversion = (COARSE_REVERSION_STD if is_coarse else FINE_REVERSION_STD) * np.sqrt(
        squares.clip(0)
    )

    # If the output follows the steps just as it follows the creep, one loop may have made both.
    whitened = noise.whiten(np.column_stack([np.ones(len(residual)), steps, creep, residual]))
    centred = compute_ridge_residuals(whitened[:, :1], whitened[:, 1:])
    corrections = fit_ridge(centred[:, :-1], centred[:, -1], 1e-9).reshape(2, -1)
    step_slopes, creep_slopes = slopes + corrections
    creep_information = (centred[:, len(slopes) : -1] ** 2).sum(0)
    is_suspect = (
        _flag_creeping(creep, steps)
        & (creep_slopes**2 * creep_information > CREEP_Z_THRESHOLD**2 * centred[:, -1].var())
        & (np.abs(creep_slopes - step_slopes) < SLOPE_TOLERANCE * np.abs(step_slopes))
    )
    return np.hypot(reversion, 2 * step_slopes * is_suspect)
