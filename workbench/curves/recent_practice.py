"""Finds where operators' present practice began, so that no gain is promised twice."""

from itertools import product

import numpy as np
import pandas as pd

from workbench.core.records import Array
from workbench.data.tags import Tags
from workbench.data.timeline import has_timestamps, to_seconds
from workbench.effects import Effects
from workbench.stats.sampling import subsample_evenly

#: A step in one series is a change of practice beyond this t statistic. Steps in many are one if
#: their probability is below exp(-`TAIL_EXPONENT`).
CHANGE_T_THRESHOLD, TAIL_EXPONENT = 5.0, 7.0
#: The most days compared on each side: few find a brief change, and many a small one.
WINDOWS = (14, 45)
#: Day-to-day moves below this fraction of their mean square count as none.
MIN_ACTIVITY_FRACTION = 0.02
#: A series' usual variance is at least this fraction of its variance over all days.
MIN_VARIANCE_FRACTION = 0.1
#: The days with data that are needed before the first change, and after any.
MIN_HISTORY_DAYS, MIN_PRACTICE_DAYS = 7, 3
MAX_AUTOCORRELATION = 0.95
#: Rows per day suffice to average, up to this many days.
ROWS_PER_DAY, MAX_DAYS = 24, 730
#: An earlier row takes the set-points of one of about this fraction of the recent rows, those
#: nearest to it in load.
DONOR_FRACTION = 0.1


def find_practice_start(
    values: pd.DataFrame, usable_rows: Array, effects: Effects, tags: Tags
) -> int:
    """Return the index of the first row of `values` under present practice; 0 if it never changed.

    It looks at the daily means of the set-points' biases, and of their effect on each target.
    """
    if not (effects.is_time_series and has_timestamps(values.index)):
        return 0
    row_days = to_seconds(values.index) // 86_400
    days = np.unique(row_days[usable_rows])[-MAX_DAYS:]
    if len(days) < MIN_HISTORY_DAYS + MIN_PRACTICE_DAYS:
        return 0
    rows = subsample_evenly(usable_rows[row_days[usable_rows] >= days[0]], ROWS_PER_DAY * len(days))
    coordinates = effects.schedule.to_coordinates(values.iloc[rows][effects.inputs].to_numpy(float))
    # Mills that start and stop are no change of practice.
    is_tuned = (effects.schedule.residual_std > 0) & np.isnan(effects.schedule.min_running_value)
    is_tuned = np.append(np.zeros(len(effects.conditions), bool), is_tuned)
    if not is_tuned.any():
        return 0
    predicted = [
        response.mean @ (response.terms(coordinates) - response.terms(coordinates * ~is_tuned))
        for name, response in zip(effects.outputs, effects.responses, strict=True)
        if tags[name].role == "target" and response.is_significant
    ]
    columns = np.column_stack([coordinates[:, is_tuned], *predicted])
    daily = pd.DataFrame(columns).groupby(row_days[rows]).mean()
    start = find_last_change(*np.hsplit(daily.to_numpy(), [is_tuned.sum()]))
    # The day of the change itself is partly under the old practice.
    return int(np.searchsorted(row_days, daily.index[start], "right")) if start else 0


def carry_back_practice(
    setpoints: Array, load: Array, load_curves: Array, is_recent: Array
) -> Array:
    """Return `setpoints` [row, set-point] as if every row had been run like the `is_recent` rows.

    Each earlier row takes the offsets from `load_curves` [row, set-point] of a recent row at a
    similar `load`. The whole history's conditions then still weight the gain and test the limits.
    """
    donors = np.flatnonzero(is_recent)[np.argsort(load[is_recent], kind="stable")]
    if not len(donors):
        return setpoints
    ranks = np.searchsorted(load[donors], load[~is_recent]).clip(max=len(donors) - 1)
    # Near either end of the load range the window narrows, so that it stays centred.
    widths = np.minimum(
        DONOR_FRACTION * len(donors) / 2, np.minimum(ranks, len(donors) - 1 - ranks)
    )
    jitter = np.random.default_rng(0).uniform(-1, 1, len(ranks))
    chosen = donors[ranks + np.round(widths * jitter).astype(int)]
    carried = setpoints.copy()
    carried[~is_recent] = load_curves[~is_recent] + (setpoints - load_curves)[chosen]
    return carried


def find_last_change(biases: Array, effects: Array) -> int:
    """Return the index of the day of the last change of practice, or 0 if there is none.

    `biases` [day, set-point] are in comparable units, and `effects` are [day, target]. Means before
    and after each day are compared with the variation of the first third, taken as AR(1). A change
    is a step in an effect, in how much operators move the set-points, or in many biases together.
    """
    day_count, setpoint_count = biases.shape
    activity = (np.diff(biases, axis=0) ** 2).mean(1)
    activity = np.log(
        np.append(activity, activity[-1]) + MIN_ACTIVITY_FRACTION * activity.mean() + 1e-300
    )
    series = np.column_stack([biases, effects, activity])
    reference = series[: max(day_count // 3, MIN_HISTORY_DAYS)]
    reference = reference - reference.mean(0)
    variances, reference_biases = reference.var(0, ddof=1), reference[:, :setpoint_count]
    # A set-point that happened to rest in those days may still be stepped like the others.
    variances[:setpoint_count] = variances[:setpoint_count].clip(variances[:setpoint_count].mean())
    variances = variances.clip(MIN_VARIANCE_FRACTION * series.var(0) + 1e-300)
    products = (reference_biases[1:] * reference_biases[:-1]).sum()
    autocorrelation = products / max((reference_biases**2).sum(), 1e-300)
    # Kendall's correction for the bias of the estimate in a short series.
    autocorrelation += (1 + 3 * autocorrelation) / len(reference)
    autocorrelation = np.clip(autocorrelation, 0, MAX_AUTOCORRELATION)
    # Laurent and Massart's bound on a sum of correlated squares.
    scaled = reference_biases / np.sqrt(variances[:setpoint_count] * (len(reference) - 1))
    eigenvalues = np.linalg.svd(scaled, compute_uv=False) ** 2
    sum_threshold = setpoint_count + 2 * (
        np.sqrt(TAIL_EXPONENT * eigenvalues @ eigenvalues) + TAIL_EXPONENT * eigenvalues.max()
    )

    def score_change(start: int, day: int, window: int) -> float:
        """Score a change at `day` from the days since `start`. Above 1, it is significant."""
        days = np.arange(max(day - window, start), min(day + window, day_count))
        weights = np.where(days < day, -1 / (days < day).sum(), 1 / (days >= day).sum())
        variance = weights @ autocorrelation ** np.abs(days[:, None] - days) @ weights
        squares = (weights @ series[days]) ** 2 / (variance * variances)
        return max(
            squares[setpoint_count:].max() / CHANGE_T_THRESHOLD**2,
            squares[:setpoint_count].sum() / sum_threshold,
        )

    # Binary segmentation, following the later part.
    start = 0
    while True:
        first_day = max(start + MIN_PRACTICE_DAYS, MIN_HISTORY_DAYS)
        candidates = product(range(first_day, day_count - MIN_PRACTICE_DAYS + 1), WINDOWS)
        scores = ((score_change(start, day, window), day) for day, window in candidates)
        score, day = max(scores, default=(0.0, 0))
        if score <= 1:
            return start
        start = day
