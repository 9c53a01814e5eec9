"""Maps trial periods to rows, and rows to blocks."""

import numpy as np
import pandas as pd

from workbench.core.errors import WorkbenchError
from workbench.core.records import Array
from workbench.data.period import Period
from workbench.data.timeline import format_timestamp, has_timestamps, is_gap, to_seconds
from workbench.trial.result import AFTER, BEFORE, OUTSIDE
from workbench.trial.settings import TrialSettings

#: About how many blocks lie in the periods, just outside them, and over the rest of the history.
INSIDE_BLOCKS, NEAR_BLOCKS, FAR_BLOCKS = 96, 48, 40


def find_period_rows(index: pd.Index, period: Period) -> slice:
    """Return the slice of `index` that `period` covers, including both ends."""
    if isinstance(period.start, int) == has_timestamps(index):
        expected = "times such as 2026-03-01 06:00" if has_timestamps(index) else "row numbers"
        raise WorkbenchError(f"Trial period {period}: this data needs {expected}. Enter it again.")
    ends = pd.Index([period.start, period.end])
    start, end = to_seconds(ends) if has_timestamps(index) else to_seconds(ends) - 1
    times = to_seconds(index)
    return slice(int(np.searchsorted(times, start)), int(np.searchsorted(times, end, "right")))


def build_periods(index: pd.Index, mask: Array) -> list[Period]:
    """Return a period for each run of consecutive rows of `index` in the boolean `mask`."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
    ends = [index[[first, stop - 1]] for first, stop in edges]
    bounds = [
        pair.to_pydatetime() if has_timestamps(index) else (pair + 1).tolist() for pair in ends
    ]
    return [Period(start=start, end=end) for start, end in bounds]


def label_sides(index: pd.Index, settings: TrialSettings) -> Array:
    """Label each row of `index` OUTSIDE, BEFORE or AFTER.

    A row shared by two adjacent periods belongs to the later. Raises `WorkbenchError`
    if a period of `settings` is missing, empty or overlaps another.
    """
    for name in ("before", "after"):
        if not getattr(settings, name):
            raise WorkbenchError(f'The trial has no "{name}" period. Add one.')
    periods = [(period, BEFORE) for period in settings.before] + [
        (period, AFTER) for period in settings.after
    ]
    located = [(find_period_rows(index, period), period, side) for period, side in periods]
    sides = np.full(len(index), OUTSIDE)
    previous = None
    for rows, period, side in sorted(located, key=lambda item: (item[1].start, item[1].end)):
        if rows.start == rows.stop:
            raise WorkbenchError(
                f"The trial period {period} holds no rows: the data runs from "
                f"{format_timestamp(index, 0)} to {format_timestamp(index, -1)}. Correct the "
                "period, or add the newer export."
            )
        if previous and period.start < previous.end:  # type: ignore[operator]
            raise WorkbenchError(
                f"The trial periods {previous} and {period} overlap. Shorten or remove one."
            )
        sides[rows], previous = side, period
    return sides


def find_block_starts(times: Array, sides: Array, sample_interval: float) -> Array:
    """Return the first row of each block. Blocks are short near the periods, and long elsewhere.

    `times` and `sample_interval` are in seconds. No block mixes `sides`.
    """
    inside = sides != OUTSIDE
    segment_ids = np.cumsum(np.diff(sides, prepend=-1) != 0)
    counts = np.bincount(sides)
    # Each side gets half the blocks, so that a short side's own variance can be estimated.
    width = np.ceil(counts / (INSIDE_BLOCKS / 2))
    width[OUTSIDE] = max(width[BEFORE], width[AFTER])
    row_indices = np.arange(len(times))
    inside_rows = row_indices[inside]
    next_inside = np.searchsorted(inside_rows, row_indices).clip(max=len(inside_rows) - 1)
    distance = np.minimum(
        abs(inside_rows[next_inside] - row_indices),
        abs(inside_rows[(next_inside - 1).clip(0)] - row_indices),
    )
    sorted_distances = np.sort(distance[~inside])
    near_row_count = int(NEAR_BLOCKS * width[OUTSIDE])
    far = (
        distance > sorted_distances[near_row_count]
        if near_row_count < len(sorted_distances)
        else np.zeros(len(times), bool)
    )
    widths = np.where(far, max(np.ceil(far.sum() / FAR_BLOCKS), width[OUTSIDE]), width[sides])
    # A block never spans a gap longer than itself, unless such gaps are common.
    intervals = np.diff(times, prepend=times[0]) / (widths * sample_interval)  # In block lengths.
    common_interval = np.sort(intervals)[-min(FAR_BLOCKS, len(intervals))]
    is_after_gap = is_gap(intervals, 1) & (intervals > common_interval)
    starts_run = (
        (np.diff(segment_ids, prepend=0) != 0) | np.diff(far, prepend=far[0]) | is_after_gap
    )
    offsets = row_indices - np.maximum.accumulate(np.where(starts_run, row_indices, 0))
    return np.flatnonzero(offsets % widths == 0)
