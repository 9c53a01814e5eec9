"""Value-based rules: error codes, signal dropouts, valid ranges and outlier scores."""

import numpy as np

from workbench.core.records import Array
from workbench.data.cleaning.result import MaskReason
from workbench.data.cleaning.rules import OutlierRule, RangeAction
from workbench.data.cleaning.series import (
    compute_quantile_range,
    expand_runs,
    find_runs,
    is_discrete,
)
from workbench.data.cleaning.state import CleaningState

_NINES = [999, 999.9, 999.99, 9999, 9999.9, 9999.99, 99999, 99999.9, 999999, 9999999, 99999999]
#: Values that loggers write for a missing reading: repeated nines, and integer limits.
ERROR_CODES = np.array(
    [
        *_NINES, *np.negative(_NINES), -1, -99, -99.9, -99.99, -999.25, -8888,
        32767, -32767, -32768, 65535, 2**31 - 1, -(2**31), 2**32 - 1,
    ]
)  # fmt: skip
#: Beyond any plant reading in any unit. Floating-point error codes, such as 3.4e38, lie here.
MAX_PHYSICAL_MAGNITUDE = 1e19
#: A longer run of zeros may be a stopped mill.
MAX_DROPOUT_MINUTES = 60
#: A tag that is zero in a greater fraction of rows is zero in normal operation.
MAX_DROPOUT_FRACTION = 0.02
#: The median absolute deviation of a Gaussian, in standard deviations.
GAUSSIAN_MAD = 0.6745
#: Each method's reason code and default limit.
OUTLIER_METHODS = {
    "z-score": (MaskReason.Z_SCORE, 3.0),
    "robust z-score": (MaskReason.ROBUST_Z_SCORE, 3.5),
    "iqr": (MaskReason.IQR, 1.5),
}


def flag_error_codes(values: Array) -> Array:
    """Flag the `ERROR_CODES` in `values`, except those near the tag's range, such as 999.9 mbar."""
    extremes = np.fmin.reduce(values), np.fmax.reduce(values)
    codes = ERROR_CODES[(extremes[0] <= ERROR_CODES) & (extremes[1] >= ERROR_CODES)]
    is_code = np.isin(values, codes)
    if is_code.any():
        low, high = compute_quantile_range(values[~is_code], 0.001)
        margin = (high - low) / 4
        is_plausible = (codes >= low - margin) & (codes <= high + margin)
        is_plausible |= (codes == -1) & (low <= 0)  # A valid switch position.
        is_code[is_code] = ~np.isin(values[is_code], codes[is_plausible])
    return is_code


def find_dropout_rows(values: Array, step_minutes: float) -> Array:
    """Return the rows of rare, short runs of zeros in `values` that are otherwise far from zero."""
    is_zero = values == 0
    if not 0 < is_zero.mean() < MAX_DROPOUT_FRACTION:
        return np.zeros(0, int)
    nonzero_values = values[~is_zero]
    low, high = compute_quantile_range(nonzero_values)
    starts, ends = find_runs(is_zero)
    is_dropout = (
        ((ends - starts) * step_minutes <= MAX_DROPOUT_MINUTES)
        & (low > high / 4)
        & (not is_discrete(nonzero_values))
    )
    return expand_runs(starts[is_dropout], ends[is_dropout])


def enforce_range(
    state: CleaningState,
    name: str,
    lower: float | None,
    upper: float | None,
    action: RangeAction,
    reason: MaskReason,
) -> None:
    """Mask or clip, according to `action`, the readings of `name` outside `lower` to `upper`."""
    for limit, is_beyond in ((lower, np.less), (upper, np.greater)):
        if limit is not None:
            rows = is_beyond(state.values[name], limit)
            state.replace_rows(name, rows, reason, limit if action == "clip" else np.nan)


def apply_outlier_rule(state: CleaningState, name: str, rule: OutlierRule) -> None:
    """Mask or clip the readings of `name` whose Z-score, robust Z-score or IQR exceeds `rule`."""
    reason, default_limit = OUTLIER_METHODS[rule.method]
    values = state.values[name][np.isfinite(state.values[name])]
    if len(values) < 2:
        return
    if rule.method == "z-score":
        low = high = values.mean()
        scale = values.std(ddof=1)
    elif rule.method == "robust z-score":
        low = high = np.median(values)
        scale = np.median(np.abs(values - low)) / GAUSSIAN_MAD
    else:
        low, high = np.quantile(values, [0.25, 0.75])
        scale = high - low
    if scale > 0:  # It is 0 for a held set-point or a switch, which would lose every other value.
        max_distance = (rule.limit or default_limit) * scale
        enforce_range(state, name, low - max_distance, high + max_distance, rule.action, reason)
