"""Detects analysers that are not reading flue gas while the unit runs: dead, or in calibration."""

from collections.abc import Sequence

import numpy as np

from workbench.core.records import Array
from workbench.data.cleaning.result import MaskReason
from workbench.data.cleaning.rules import MINUTES_PER_DAY
from workbench.data.cleaning.series import (
    Timeline,
    compute_quantile_range,
    expand_runs,
    find_runs,
    is_discrete,
    subsample_finite,
)
from workbench.data.cleaning.state import CleaningState
from workbench.data.quantities.groups import ANALYSER_QUANTITIES, NONZERO_GASES
from workbench.data.tags import Tags
from workbench.stats.sampling import subsample_evenly

#: In %: what an O2 probe reads in air, and the most that it reads in flue gas.
AMBIENT_O2_RANGE, MAX_FLUE_GAS_O2 = (20.0, 21.4), 16
#: A dead analyser reads less than this fraction of its tag's median.
ZERO_FRACTION = 0.03
#: A zero and span check takes no longer than this.
MAX_CALIBRATION_MINUTES = 60
#: Calibration gas differs from the flue gas before and after by this fraction of the latter.
MIN_GAS_CONTRAST = 0.25
#: Its readings on different days agree to this fraction of that difference.
MAX_GAS_SCATTER = 0.1
#: A daily check is sought in this many days, and needs this many with readings.
MAX_SAMPLED_DAYS, MIN_DAYS = 40, 5


def mask_analyser_faults(state: CleaningState, tags: Tags, names: Sequence[str]) -> None:
    """Mask calibration gas, air and dead signals in the analysers among `names`."""
    analysers = [name for name in names if tags[name].quantity in ANALYSER_QUANTITIES]
    for name in analysers:
        flags = flag_daily_calibration(state.values[name], state.timeline)
        state.mask_rows(name, flags, MaskReason.CALIBRATION)
    faults = {}
    for name in (name for name in analysers if tags[name].quantity in NONZERO_GASES):
        flags = _flag_dead_signal(state.values[name])
        if tags[name].quantity == "oxygen":
            flags |= flag_ambient_o2(state.values[name])
        if flags.any():
            faults[name] = flags
    if not faults:
        return
    calibration_rows = _find_calibration_rows(state, tags, faults if state.is_time_series else {})
    for name in analysers:
        state.mask_rows(name, calibration_rows, MaskReason.CALIBRATION)
    for name in analysers:
        if tags[name].quantity in NONZERO_GASES:
            rows = faults.get(name, calibration_rows[:0])
        else:
            rows = _find_shared_fault_rows(state.values[name], list(faults.values()))
        state.mask_rows(name, rows, MaskReason.ANALYSER_FAULT)


def flag_ambient_o2(values: Array) -> Array:
    """Flag the `values` that are the O2 of air, in a tag that otherwise has that of flue gas."""
    is_ambient = (values > AMBIENT_O2_RANGE[0]) & (values < AMBIENT_O2_RANGE[1])
    return is_ambient & (
        is_ambient.any() and compute_quantile_range(values[~is_ambient], 0.1)[1] < MAX_FLUE_GAS_O2
    )


def flag_daily_calibration(values: Array, timeline: Timeline) -> Array:
    """Flag the times of day at which `values` jump to the same reading on most days.

    A daily process event, such as soot-blowing, recurs at its time but not at one value.
    """
    flags = np.zeros(len(values), bool)
    slot_minutes = max(timeline.step_minutes, 1)
    first_day, last_day = timeline.minutes[[0, -1]] // MINUTES_PER_DAY
    if (
        not timeline.has_timestamps
        or slot_minutes > MAX_CALIBRATION_MINUTES / 2
        or last_day - first_day < MIN_DAYS
    ):
        return flags
    slot_count = round(MINUTES_PER_DAY / slot_minutes)
    days = subsample_evenly(np.arange(first_day, last_day + 1), MAX_SAMPLED_DAYS)
    slot_starts = days[:, None] * MINUTES_PER_DAY + np.arange(slot_count) * slot_minutes
    rows = np.searchsorted(timeline.minutes, slot_starts - 1e-6).clip(max=len(values) - 1)
    is_in_slot = np.abs(timeline.minutes[rows] - slot_starts) < slot_minutes - 1e-6
    readings = np.where(is_in_slot, values[rows], np.nan)

    # Each reading's change from an hour before and an hour after: a check differs from both.
    offset = int(np.ceil(MAX_CALIBRATION_MINUTES / slot_minutes))
    low, level, high = _compute_column_quantiles(readings, [0.2, 0.5, 0.8])
    before, after = level - np.roll(level, offset), level - np.roll(level, -offset)
    contrast = np.where(before * after > 0, np.minimum(np.abs(before), np.abs(after)), 0)
    flue_scatter = np.minimum(np.roll(high - low, offset), np.roll(high - low, -offset))
    is_gas = (
        (np.isfinite(readings).sum(0) >= MIN_DAYS)
        & (contrast > MIN_GAS_CONTRAST * np.abs(np.roll(level, offset)))
        & (contrast > flue_scatter / 2)
        & (high - low < MAX_GAS_SCATTER * contrast)
        & (flue_scatter > 0)
    )
    if not is_gas.any():
        return flags
    # The sample line takes time to fill and to flush, and span gas may resemble flue gas.
    is_disturbed = is_gas | (contrast > flue_scatter / 2) | (high - low < flue_scatter / 4)
    is_check = is_gas
    for _ in range(offset):
        is_check = is_disturbed & (is_check | np.roll(is_check, 1) | np.roll(is_check, -1))
    slots = (timeline.minutes % MINUTES_PER_DAY / slot_minutes + 1e-6).astype(int)
    return is_check[slots % slot_count]


def _compute_column_quantiles(readings: Array, fractions: list[float]) -> Array:
    """Return the nearest-rank quantiles of each column. `np.nanquantile` loops over columns."""
    ranks = np.outer(fractions, np.maximum(np.isfinite(readings).sum(0) - 1, 0))
    return np.take_along_axis(np.sort(readings, axis=0), ranks.round().astype(int), axis=0)


def _flag_dead_signal(values: Array) -> Array:
    """Flag the `values` near zero, unless the tag's real readings come that low too."""
    sample = subsample_finite(values)
    # A factor of a test design may be coded as 0, 1 and 2.
    if is_discrete(sample) or (highest := np.quantile(sample, 0.99)) <= 0:
        return np.zeros(len(values), bool)
    threshold = ZERO_FRACTION * np.median(sample[sample > ZERO_FRACTION * highest])
    is_zero = np.abs(sample) < threshold
    low_fraction = np.mean(~is_zero & (np.abs(sample) < 3 * threshold))
    if low_fraction > max(is_zero.mean() / 3, 0.002):
        return np.zeros(len(values), bool)
    return np.abs(values) < threshold


def _find_calibration_rows(state: CleaningState, tags: Tags, faults: dict[str, Array]) -> Array:
    """Return the rows of the brief `faults` of an O2 analyser in which NOx or CO2 jumps too.

    Calibration gases are mixed in nitrogen, or are air. A real dip in O2 leaves the NOx in place.
    """
    others = [
        values
        for name, values in state.values.items()
        if tags[name].quantity in NONZERO_GASES and tags[name].quantity != "oxygen"
    ]
    rows = [np.zeros(0, int)]
    for flags in (faults[name] for name in faults if tags[name].quantity == "oxygen"):
        starts, ends = find_runs(flags)
        is_brief = (ends - starts) * state.timeline.step_minutes <= MAX_CALIBRATION_MINUTES
        starts, ends = starts[is_brief & (starts > 0)], ends[is_brief & (starts > 0)]
        run_rows, run_ids = expand_runs(starts, ends), np.repeat(starts, ends - starts)
        for values in others:
            before = values[run_ids - 1]
            has_jumped = np.abs(values[run_rows] - before) > 2 * MIN_GAS_CONTRAST * np.abs(before)
            rows.append(run_rows[np.isin(run_ids, run_ids[has_jumped])])
    return np.concatenate(rows)


def _find_shared_fault_rows(values: Array, faults: list[Array]) -> Array:
    """Return the rows of the runs of `faults` in other analysers throughout which `values` are 0.

    CO or SO2 may truly be zero for days, so only another analyser can show that it is dead.
    """
    threshold = ZERO_FRACTION * max(compute_quantile_range(values, 0.1)[1], 0)
    nonzero_count = np.append(0, np.cumsum(np.abs(values) > threshold))
    starts, ends = np.hstack([find_runs(flags) for flags in faults])
    is_dead = nonzero_count[ends] - nonzero_count[starts] <= 0.05 * (ends - starts)
    return expand_runs(starts[is_dead], ends[is_dead])
