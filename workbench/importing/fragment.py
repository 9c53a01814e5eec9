"""Partial tables of readings, with sorting, alignment, forward filling and resampling."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from workbench.core.progress import SILENT, Progress
from workbench.core.records import Array
from workbench.data.timeline import MILLISECONDS_PER_DAY, is_gap
from workbench.importing.errors import check_table_size

#: More rows than this with one timestamp indicate coarse timestamps, not duplicates.
MAX_DUPLICATE_ROWS = 8
#: A slow tag is forward-filled across up to this many missing readings, which covers a weekend.
MAX_MISSING_READINGS = 2
#: Fragments that overlap by more than this cover one period; otherwise they are consecutive.
MIN_CONCURRENT_OVERLAP = 0.5


@dataclass(eq=False)
class TableFragment:
    """The readings of tags that share their timestamps."""

    name: str
    tags: list[str]
    #: Shape (tags, rows), so that each tag's readings are contiguous.
    values: Array
    #: `datetime64[ms]`, or `None` if the rows have no timestamps.
    times: Array | None
    units: dict[str, str] = field(default_factory=dict)
    descriptions: dict[str, str] = field(default_factory=dict)

    @property
    def row_count(self) -> int:
        return self.values.shape[1]

    @property
    def epoch_ms(self) -> Array:
        assert self.times is not None
        return self.times.view(np.int64)

    @property
    def interval_ms(self) -> float:
        """The median sampling interval of sorted rows; a day for a single row at midnight."""
        intervals = np.diff(self.epoch_ms)
        if intervals.any():
            return float(np.median(intervals[intervals > 0]))
        return MILLISECONDS_PER_DAY if self.epoch_ms[0] % MILLISECONDS_PER_DAY == 0 else 0

    def select_rows(self, row_indices: Array, progress: Progress = SILENT) -> None:
        """Keep only `row_indices`, in that order. In place, since the table may fill the memory."""
        if self.times is not None:
            self.times = self.times[row_indices]
        if not np.array_equal(row_indices, np.arange(len(row_indices))):
            for readings in self.values:
                progress.raise_if_cancelled()
                readings[: len(row_indices)] = readings[row_indices]
        self.values = self.values[:, : len(row_indices)]

    def sort_by_time(self, progress: Progress = SILENT) -> bool:
        """Sort the rows stably by time, and return True if their order changed."""
        intervals = np.diff(self.epoch_ms)
        if not (intervals < 0).any():
            return False
        row_indices = np.arange(self.row_count)
        # Newest first, also within a repeated hour.
        if (intervals < 0).sum() > 3 * (intervals > 0).sum():
            row_indices = row_indices[::-1]
        self.select_rows(
            row_indices[np.argsort(self.epoch_ms[row_indices], kind="stable")], progress
        )
        return True

    def merge_duplicates(self, progress: Progress = SILENT) -> int:
        """Merge sorted rows with equal timestamps and no conflicting value; count those removed."""
        if np.diff(self.epoch_ms).all():
            return 0
        counts = np.unique(self.epoch_ms, return_counts=True)[1]
        is_mergeable = np.repeat(counts <= MAX_DUPLICATE_ROWS, counts)
        is_kept = np.ones(self.row_count, bool)
        for lag in range(1, min(int(counts.max()), MAX_DUPLICATE_ROWS)):
            # In reverse, so that a run of duplicates is merged into its first row.
            for rank in reversed(range(lag, min(int(counts.max()), MAX_DUPLICATE_ROWS))):
                later = (np.cumsum(counts) - counts + rank)[counts > rank]
                later = later[is_mergeable[later] & is_kept[later] & is_kept[later - lag]]
                for readings in self.values:
                    later = later[~flag_conflicts(readings[later], readings[later - lag])]
                for readings in self.values:
                    progress.raise_if_cancelled()
                    earlier_values = readings[later - lag]
                    readings[later - lag] = np.where(
                        np.isnan(earlier_values), readings[later], earlier_values
                    )
                is_kept[later] = False
        self.select_rows(np.flatnonzero(is_kept), progress)
        return int((~is_kept).sum())

    def aggregate_runs(
        self, run_times_ms: Array, method: str, progress: Progress = SILENT
    ) -> TableFragment:
        """Reduce each run of equal `run_times_ms` to one row, by "first", "last" or "average"."""
        starts = np.flatnonzero(np.diff(run_times_ms, prepend=run_times_ms[0] - 1))
        values = np.empty((len(self.tags), len(starts)))
        for out, readings in zip(values, self.values, strict=True):
            progress.raise_if_cancelled()
            is_valid = ~np.isnan(readings)
            counts = np.add.reduceat(is_valid, starts, dtype=np.int64)
            if method == "average":
                out[:] = np.add.reduceat(np.where(is_valid, readings, 0), starts) / counts.clip(1)
            elif is_valid.any():
                ends = np.cumsum(counts)
                out[:] = readings[is_valid].take(
                    ends - (1 if method == "last" else counts), mode="clip"
                )
            out[counts == 0] = np.nan
        return replace(self, values=values, times=run_times_ms[starts].astype("M8[ms]"))

    def resample_mean(self, minutes: float, progress: Progress = SILENT) -> TableFragment:
        """Average over bins of `minutes`, each labelled with its start."""
        step_ms = round(minutes * 60_000)
        return self.aggregate_runs(self.epoch_ms // step_ms * step_ms, "average", progress)

    def forward_fill(self, times: Array, hold_minutes: float | None) -> tuple[TableFragment, int]:
        """Sample at `times` by zero-order hold; also return the count of unused rows.

        A reading expires after `hold_minutes`. By default it lasts until the next one, or for one
        interval if a gap of more than `MAX_MISSING_READINGS` follows.
        """
        query_ms, interval = times.view(np.int64), self.interval_ms
        intervals = np.diff(self.epoch_ms, append=np.iinfo(np.int64).max // 2)
        hold_ms = np.where(is_gap(intervals, interval, MAX_MISSING_READINGS), interval, intervals)
        if hold_minutes is not None:
            hold_ms[:] = hold_minutes * 60_000
        latest = np.searchsorted(self.epoch_ms, query_ms, "right") - 1
        is_held = (latest >= 0) & (
            query_ms - self.epoch_ms[latest] < np.maximum(hold_ms[latest], 1)
        )
        check_table_size(self.name, len(times), len(self.tags))
        values = self.values.take(latest, axis=1)
        values[:, ~is_held] = np.nan
        unused_count = self.row_count - len(np.unique(latest[is_held]))
        return replace(self, values=values, times=times), unused_count


def compute_overlap(first: TableFragment, second: TableFragment) -> float:
    """Return the period that both sorted fragments cover, as a fraction of the shorter one."""
    if first.times is None or second.times is None:
        return 0
    ends = [fragment.epoch_ms[-1] + max(fragment.interval_ms, 1) for fragment in (first, second)]
    shared_ms = min(ends) - max(first.epoch_ms[0], second.epoch_ms[0])
    return max(shared_ms, 0) / min(ends[0] - first.epoch_ms[0], ends[1] - second.epoch_ms[0])


def flag_conflicts(first: Array, second: Array) -> Array:
    """Return True where `first` and `second` both have a value and the values differ."""
    return np.abs(first - second) > 1e-9 * np.abs(first)


def join_on_time(fragments: Sequence[TableFragment], progress: Progress = SILENT) -> TableFragment:
    """Outer-join sorted `fragments` on time. Repeated timestamps are paired in order."""
    first, tags = fragments[0], [tag for fragment in fragments for tag in fragment.tags]
    if len(fragments) == 1:
        return first
    times, row_indices = first.epoch_ms, [np.arange(first.row_count)] * len(fragments)
    if not all(np.array_equal(fragment.epoch_ms, times) for fragment in fragments):
        unique_times = np.unique(np.concatenate([fragment.epoch_ms for fragment in fragments]))
        time_indices = [np.searchsorted(unique_times, fragment.epoch_ms) for fragment in fragments]
        repeat_ranks = [
            np.arange(fragment.row_count) - np.searchsorted(fragment.epoch_ms, fragment.epoch_ms)
            for fragment in fragments
        ]
        counts = np.zeros(len(unique_times), np.int64)
        for time_index, repeat_rank in zip(time_indices, repeat_ranks, strict=True):
            progress.raise_if_cancelled()
            np.maximum.at(counts, time_index, repeat_rank + 1)
        times, starts = unique_times.repeat(counts), np.cumsum(counts) - counts
        row_indices = [
            starts[time_index] + repeat_rank
            for time_index, repeat_rank in zip(time_indices, repeat_ranks, strict=True)
        ]
    check_table_size(first.name, len(times), len(tags), "Set a time step")
    values, tag_index = np.empty((len(tags), len(times))), 0
    for fragment, rows in zip(fragments, row_indices, strict=True):
        for readings in fragment.values:
            progress.raise_if_cancelled()
            values[tag_index] = np.nan
            values[tag_index, rows] = readings
            tag_index += 1
    return _build_with_metadata(fragments, tags, values, times.view("M8[ms]"))


def concatenate_rows(
    fragments: Sequence[TableFragment], progress: Progress = SILENT
) -> TableFragment:
    """Concatenate `fragments` without sorting, over the union of their tags."""
    if len(fragments) == 1:
        return fragments[0]
    names = dict.fromkeys(tag for fragment in fragments for tag in fragment.tags)
    tags = {tag: index for index, tag in enumerate(names)}
    row_count, offset = sum(fragment.row_count for fragment in fragments), 0
    check_table_size("The files together", row_count, len(tags))
    values = np.empty((len(tags), row_count))
    for fragment in fragments:
        progress.raise_if_cancelled()
        if len(fragment.tags) < len(tags):
            values[:, offset : offset + fragment.row_count] = np.nan
        values[[tags[tag] for tag in fragment.tags], offset : offset + fragment.row_count] = (
            fragment.values
        )
        offset += fragment.row_count
    times = [fragment.times for fragment in fragments if fragment.times is not None]
    return _build_with_metadata(
        fragments, list(tags), values, np.concatenate(times) if times else None
    )


def _build_with_metadata(
    fragments: Sequence[TableFragment], tags: list[str], values: Array, times: Array | None
) -> TableFragment:
    units = {tag: unit for fragment in reversed(fragments) for tag, unit in fragment.units.items()}
    descriptions = {
        tag: text for fragment in reversed(fragments) for tag, text in fragment.descriptions.items()
    }
    return TableFragment(fragments[0].name, tags, values, times, units, descriptions)
