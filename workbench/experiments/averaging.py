"""Averages the historian's data over each test, once it has settled."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import pandas as pd

from workbench.core.records import Array
from workbench.data.timeline import has_timestamps
from workbench.experiments.settings import LogEntry

MAX_SETTLING_FRACTION = 2 / 3
#: A change between a test's first and last third is real beyond this many standard errors.
TREND_Z_THRESHOLD = 4.0


@dataclass(frozen=True)
class Timing:
    settle_minutes: float
    record_minutes: float

    def get_period(self, test: LogEntry) -> tuple[datetime, datetime] | None:
        """Return the start and end of `test`, which without an end lasts as long as planned."""
        duration = timedelta(minutes=self.settle_minutes + self.record_minutes)
        return (test.start, test.end or test.start + duration) if test.start else None

    def select_settled_rows(self, values: pd.DataFrame, test: LogEntry) -> pd.DataFrame:
        """Return the rows of `values` in `test` after settling, and before its end."""
        if not (period := self.get_period(test)) or not has_timestamps(values.index):
            return values[:0]
        start, end = period
        settling = min(
            timedelta(minutes=self.settle_minutes), MAX_SETTLING_FRACTION * (end - start)
        )
        first, stop = values.index.searchsorted([start + settling, end])
        if first == stop:  # Hourly rows are labelled with their start, which precedes settling.
            first = max(values.index.searchsorted(start), stop - 1)
        return values.iloc[first:stop]


def measure_movement(readings: Array) -> float:
    """Return how far `readings` moved within a test, beyond their noise; 0 if they were steady."""
    readings = readings[np.isfinite(readings)]
    if len(readings) < 3:
        return 0.0
    thirds = np.array([part.mean() for part in np.array_split(readings, 3)])
    noise_std = np.median(np.abs(np.diff(readings))) / 0.954
    standard_error = noise_std * np.sqrt(6 / len(readings))
    return float(np.ptp(thirds) * (np.ptp(thirds) > TREND_Z_THRESHOLD * standard_error))
