"""Detects frozen sensors: runs of equal readings that are unusually long for the tag."""

import numpy as np

from workbench.core.records import Array
from workbench.data.cleaning.series import (
    compute_quantile_range,
    expand_runs,
    find_runs,
    is_discrete,
    subsample_finite,
)

#: Shorter runs of equal readings occur by chance in any tag.
MIN_FROZEN_ROWS = 5
#: An input that is constant for more than this fraction of rows is held deliberately.
MAX_CONSTANT_FRACTION = 0.2
#: A freeze must be this many times longer than the tag's typical run.
MIN_LENGTH_RATIO = 4
#: A tag that repeats more than this fraction of its readings is quantised.
QUANTISED_REPEAT_FRACTION = 0.1
#: A quantised tag can be constant for a long time in steady operation, and then changes by a
#: typical step. A sensor that recovers from a freeze changes by this many typical steps.
MIN_EXIT_STEP_RATIO = 2.5
#: A measurement's changes reverse sign more often than this; a ramped demand's do not.
MIN_REVERSAL_FRACTION = 0.1


def find_frozen_rows(values: Array, min_rows: float, may_be_constant: bool) -> Array:
    """Return the rows that repeat a frozen reading. The first reading of each run is valid.

    A run needs at least `min_rows` rows. `may_be_constant` marks a tag that could be a demand
    signal or a stopped mill, as an analyser cannot.
    """
    rows = np.flatnonzero(np.isfinite(values))
    readings = values[rows]
    starts, ends = find_runs(readings[1:] == readings[:-1])
    repeats = ends - starts
    is_long = repeats >= max(min_rows, MIN_FROZEN_ROWS) - 1
    if not is_long.any() or is_discrete(readings):
        return rows[:0]
    # Quantised tags, tags stored by exception and daily analyses repeat values normally.
    all_repeats = np.append(repeats, np.zeros(len(readings) - repeats.sum() - len(repeats)))
    typical_repeats = np.quantile(all_repeats, 0.98)
    repeat_fraction = (all_repeats > 0).mean()
    differences = np.diff(readings)
    changes = differences[differences != 0]
    if may_be_constant and (
        repeats[is_long].sum() > MAX_CONSTANT_FRACTION * len(readings) or not _is_noisy(changes)
    ):
        return rows[:0]
    is_long &= repeats > max(MIN_LENGTH_RATIO * typical_repeats, 7 * (repeat_fraction > 0.005))
    if repeat_fraction > QUANTISED_REPEAT_FRACTION:
        exit_step = np.abs(np.append(differences, np.inf)[ends])
        is_long &= (exit_step > MIN_EXIT_STEP_RATIO * np.median(np.abs(changes))) | (
            repeats > (30 if may_be_constant else 10) * typical_repeats
        )
    starts, ends = starts[is_long], ends[is_long]
    is_frozen = ~_flag_saturated_runs(readings, starts, ends, may_be_constant)
    return rows[expand_runs(starts[is_frozen] + 1, ends[is_frozen] + 1)]


def _is_noisy(changes: Array) -> bool:
    """Return True if `changes` often reverse sign: a measurement, not a ramped demand."""
    return bool((np.diff(np.sign(changes)) != 0).mean() > MIN_REVERSAL_FRACTION)


def _flag_saturated_runs(
    readings: Array, starts: Array, ends: Array, may_be_constant: bool
) -> Array:
    """Flag the runs at a stopped mill's zero, or at a limit that the tag reaches repeatedly."""
    run_values = readings[starts]
    is_saturated = np.zeros(len(run_values), bool)
    other_readings = subsample_finite(np.delete(readings, expand_runs(starts, ends + 1)))
    if not len(run_values) or not len(other_readings):
        return is_saturated
    low, high = compute_quantile_range(other_readings, 0.005)
    run_start_values = readings[np.diff(readings, prepend=np.nan) != 0]
    for level in np.unique(run_values[(run_values <= low) | (run_values >= high)]):
        is_near_range = low - (high - low) / 10 <= level <= high + (high - low) / 10
        is_recurring = np.count_nonzero(run_start_values == level) >= 3
        is_saturated[run_values == level] = is_near_range and (is_recurring or level == 0)
    return is_saturated | (
        may_be_constant & (np.abs(run_values) <= 0.02 * abs(high)) & (run_values <= max(low, 0))
    )
