"""A table's clock: the UTC offset that its timestamps have at each instant."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from workbench.core.records import Array
from workbench.data.timeline import MILLISECONDS_PER_DAY

#: Daylight saving moves a clock by at most this many minutes, at most once in so many days.
MAX_SEASONAL_SHIFT, MIN_SEASON_DAYS = 60, 7

#: The first and last instant (ms since 1970, UTC) of a run of rows, and their offset in minutes.
Period = tuple[int, int, int]


@dataclass(frozen=True)
class Clock:
    """Sorted periods of constant offset. An offset holds until the next period starts."""

    periods: tuple[Period, ...]

    @classmethod
    def from_periods(cls, periods: Iterable[Period]) -> Self:
        return cls(tuple(sorted(periods)))

    @classmethod
    def from_rows(cls, instants: Array, offsets: Array) -> Self:
        """Return the clock of rows at `instants` (int64 ms) that have `offsets`."""
        order = np.argsort(instants, kind="stable")
        instants, sorted_offsets = instants[order], offsets[order]
        starts = np.flatnonzero(np.diff(sorted_offsets, prepend=sorted_offsets[0] - 1))
        is_seasonal = (
            np.ptp(offsets) <= MAX_SEASONAL_SHIFT
            and (np.diff(instants[starts[1:]]) > MIN_SEASON_DAYS * MILLISECONDS_PER_DAY).all()
        )
        if not is_seasonal:  # Rows from several zones take the first that is not UTC.
            return cls(
                ((int(instants[0]), int(instants[-1]), int(offsets[np.argmax(offsets != 0)])),)
            )
        ends = np.append(starts[1:], len(instants)) - 1
        columns = (instants[starts], instants[ends], sorted_offsets[starts])
        return cls(tuple(zip(*(column.tolist() for column in columns), strict=True)))

    @property
    def is_utc(self) -> bool:
        return not any(offset for _, _, offset in self.periods)

    def to_local(self, instants: Array) -> Array:
        """Convert `datetime64[ms]` UTC `instants` to the times that this clock shows."""
        starts, _, offsets = np.array(self.periods).T
        indices = (np.searchsorted(starts, instants.view(np.int64), "right") - 1).clip(0)
        return instants + offsets[indices].astype("m8[m]")

    def is_compatible(self, other: Clock) -> bool:
        """Return True if `other` may be the same clock, over another period or season."""
        distances = [
            (max(start - other_end, other_start - end), abs(offset - other_offset))
            for start, end, offset in self.periods
            for other_start, other_end, other_offset in other.periods
        ]
        gap_ms, shift = min(distances)
        if gap_ms <= 0:
            return not any(shift for gap_ms, shift in distances if gap_ms <= 0)
        is_other_season = gap_ms > MIN_SEASON_DAYS * MILLISECONDS_PER_DAY
        return shift <= (MAX_SEASONAL_SHIFT if is_other_season else 0)

    def describe_offsets(self) -> str:
        """Return the offsets as text, such as "UTC+01:00 and UTC+02:00"."""
        return " and ".join(
            f"UTC{'-' if offset < 0 else '+'}{abs(offset) // 60:02}:{abs(offset) % 60:02}"
            for offset in sorted({offset for _, _, offset in self.periods})
        )
