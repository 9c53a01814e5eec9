"""Tells real bursts of CO or smoke, which no change in an input precedes, from faults."""

from collections.abc import Iterable

import numpy as np

from workbench.core.import_lock import IMPORT_LOCK
from workbench.core.records import Array
from workbench.data.cleaning.series import Timeline, expand_runs, find_runs, subsample_finite

#: A row this long is an average, which a momentary fault of the signal cannot lift far.
MIN_AVERAGING_MINUTES = 30
SIGNIFICANCE_LEVEL = 0.002
#: An analyser that stays at full scale for longer than this has failed.
MAX_SATURATION_MINUTES = 240


def are_real_bursts(start_rows: Array, timeline: Timeline, drivers: Iterable[Array]) -> bool:
    """Return True if the upward jumps of an emission at `start_rows` belong to the process.

    Faults strike at any time, but real bursts cluster at one end of some tag in `drivers`, such as
    at low O2. Fisher's method combines the percentile ranks of each driver at `start_rows`.
    """
    if timeline.has_timestamps and timeline.step_minutes >= MIN_AVERAGING_MINUTES:
        return True
    with IMPORT_LOCK:
        from scipy.special import gammaincc

    p_values = []
    for values in drivers:
        levels = values[start_rows]
        if not len(levels := levels[np.isfinite(levels)]):
            continue
        sample = np.sort(subsample_finite(values))
        counts_at_or_below = np.searchsorted(sample, levels, "right")
        counts_at_or_above = len(sample) - np.searchsorted(sample, levels, "left")
        for counts in (counts_at_or_below, counts_at_or_above):
            statistic = -np.log((counts + 1) / (len(sample) + 1)).sum()
            p_values.append(gammaincc(len(levels), statistic))
    return bool(p_values) and bool(min(p_values) * len(p_values) < SIGNIFICANCE_LEVEL)


def find_saturated_rows(values: Array, timeline: Timeline) -> Array:
    """Return the rows of the brief runs at the maximum of `values`: bursts beyond full scale."""
    starts, ends = find_runs(values == np.fmax.reduce(values))
    is_brief = (ends - starts) * timeline.step_minutes <= MAX_SATURATION_MINUTES
    return expand_runs(starts[is_brief], ends[is_brief])
