"""Compares running with a revision's curves, in blocks of half an hour."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from workbench.core.progress import Progress
from workbench.core.records import Array
from workbench.data.timeline import compute_sampling_interval, to_seconds
from workbench.monitor.revision import IssuedSet, Revision
from workbench.stats.blocks import count_block_rows

#: Long enough to average out a damper's noise and its lag behind a load ramp.
BLOCK_SECONDS = 1800
#: In choosing the nearest set, no one set-point counts for more than this many usual biases.
MAX_SET_DISTANCE = 3.0


@dataclass(frozen=True)
class Blocks:
    """Consecutive running rows that share a half hour, a set, and whether that set covers them."""

    #: The first row's time, in epoch seconds.
    times: Array
    hours: Array
    loads: Array
    set_indices: Array
    #: False where the load is outside the set's range, or a mill's status is not the set's.
    is_covered: Array
    #: The median offset from the curve, as [block, set-point]; NaN if unread or stopped.
    offsets: Array
    #: The means of the conditions and outputs that the rows have.
    means: pd.DataFrame

    def select_per_block(self, revision: Revision, field: str) -> Array:
        """Return the per-set-point `field` of each block's set, as [block, set-point]."""
        return np.array([getattr(each, field) for each in revision.sets])[self.set_indices]


def average_blocks(values: pd.DataFrame, revision: Revision, progress: Progress) -> Blocks:
    """Return the blocks of the running rows in the cleaned, timestamped `values`."""
    row_hours = compute_sampling_interval(values.index) / 3600
    loads = values[revision.load_tag].to_numpy() if revision.load_tag else np.zeros(len(values))
    is_running = loads > revision.unit_off_load
    if not revision.load_tag:
        is_running &= values.notna().any(axis=1).to_numpy()
    values, loads = values[is_running], loads[is_running]
    setpoints = values.reindex(columns=list(revision.setpoints)).to_numpy(float, copy=True)
    equipment = values.reindex(columns=list(revision.off_levels)).ffill()
    off_levels = pd.Series(revision.off_levels, dtype=float)
    is_off, is_on = equipment.le(off_levels), equipment.gt(off_levels)
    for index, name in enumerate(revision.setpoints):
        if name in is_off:
            setpoints[is_off[name].to_numpy(), index] = np.nan

    set_indices, best = np.zeros(len(loads), int), np.full(len(loads), np.inf)
    offsets, is_covered = np.full(setpoints.shape, np.nan), np.zeros(len(loads), bool)
    for index, _ in progress.track_items(range(len(revision.sets))):
        candidate = revision.sets[index]
        conflict_count = is_off[list(candidate.running)].to_numpy().sum(1)
        conflict_count = conflict_count + is_on[list(candidate.stopped)].to_numpy().sum(1)
        is_outside = (loads < candidate.load_range[0]) | (loads > candidate.load_range[1])
        candidate_offsets = setpoints - candidate.interpolate_values(loads)
        # Sets per state can cover the same row: it is held to the one that it is nearest to.
        mismatch = 2.0 * conflict_count + is_outside
        if len(revision.sets) > 1:
            mismatch += _compute_distance(candidate_offsets, candidate)
        rows = mismatch < best
        set_indices[rows], best[rows], offsets[rows] = (
            index,
            mismatch[rows],
            candidate_offsets[rows],
        )
        is_covered[rows] = ((conflict_count == 0) & ~is_outside)[rows]

    times = to_seconds(values.index)
    keys = np.array([times // BLOCK_SECONDS, set_indices, is_covered])
    is_start = np.diff(keys, prepend=np.nan).any(0)
    starts, block_ids = np.flatnonzero(is_start), np.cumsum(is_start)
    names = [name for name in (*revision.conditions, *revision.outputs) if name in values]
    means = values[names].groupby(block_ids).mean()
    return Blocks(
        times=times[starts],
        hours=count_block_rows(starts, len(times)) * row_hours,
        loads=pd.Series(loads).groupby(block_ids).mean().to_numpy(),
        set_indices=set_indices[starts],
        is_covered=is_covered[starts],
        offsets=pd.DataFrame(offsets).groupby(block_ids).median().to_numpy(),
        means=means.set_axis(values.index[starts]),
    )


def compute_changes(blocks: Blocks, offsets: Array, revision: Revision) -> Array:
    """Return the predicted effect of `offsets` [block, set-point], as [block, set-point, output].

    A NaN offset has no effect.
    """
    changes = np.zeros((*offsets.shape, len(revision.outputs)))
    for index, issued_set in enumerate(revision.sets):
        rows = blocks.set_indices == index
        changes[rows] = issued_set.cost_table.compute_changes(
            issued_set.compute_weights(blocks.loads[rows]),
            np.nan_to_num(offsets[rows]) * (issued_set.is_issued / issued_set.usual_biases),
        )
    return changes


def correct_to_curves(blocks: Blocks, changes: Array, revision: Revision) -> pd.DataFrame:
    """Return the covered hours' conditions, and their outputs less `changes` [block, output]."""
    corrected = blocks.means.copy()
    for name, change in zip(revision.outputs, changes.T, strict=True):
        if name in corrected:
            corrected[name] -= change
    corrected = corrected[blocks.is_covered]
    return corrected.groupby(pd.DatetimeIndex(corrected.index).floor("h")).mean()


def _compute_distance(offsets: Array, issued_set: IssuedSet) -> Array:
    """Return each row's mean square offset from `issued_set`, scaled to be less than 1."""
    scaled = (np.abs(offsets) / issued_set.usual_biases / MAX_SET_DISTANCE).clip(max=1)
    return np.nansum(scaled**2, 1) / (offsets.shape[1] + 1)
