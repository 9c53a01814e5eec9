"""The first pass: each column's range, mean, standard deviation and error codes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np

from workbench.core.progress import Progress
from workbench.core.records import Array
from workbench.data.cleaning.limits import ERROR_CODES, MAX_PHYSICAL_MAGNITUDE
from workbench.models.folder.files import Partition


@dataclass(frozen=True)
class ColumnStatistics:
    """Statistics of each column's valid readings. Adding two merges them."""

    count: Array
    mean: Array
    #: The sum of squared deviations from the mean.
    squared_deviations: Array
    low: Array
    high: Array
    #: As [code, column]: the count of each error code, which the other statistics exclude.
    code_counts: Array

    def __add__(self, other: ColumnStatistics) -> ColumnStatistics:
        count, mean_difference = self.count + other.count, other.mean - self.mean
        weight = other.count / np.maximum(count, 1)
        return ColumnStatistics(
            count,
            self.mean + mean_difference * weight,
            self.squared_deviations
            + other.squared_deviations
            + mean_difference**2 * self.count * weight,
            np.fmin(self.low, other.low),
            np.fmax(self.high, other.high),
            self.code_counts + other.code_counts,
        )

    @property
    def std(self) -> Array:
        return np.sqrt(self.squared_deviations / self.count)

    def restore_plausible_codes(self) -> ColumnStatistics:
        """Count as readings the error codes near a column's range, such as 999.9 mbar."""
        margin, merged = (self.high - self.low) / 4, self
        for index, code in enumerate(ERROR_CODES):
            is_plausible = (code >= self.low - margin) & (code <= self.high + margin)
            if code == -1:  # A position of a switch.
                is_plausible |= ~(self.low > 0) | (self.low == self.high)
            count, restored = (
                self.code_counts[index] * is_plausible,
                np.zeros_like(self.code_counts),
            )
            restored[index], value = count, np.where(count, code, np.nan)
            merged += ColumnStatistics(
                count, np.where(count, code, 0), 0.0 * count, value, value, -restored
            )
        return merged

    def mask_invalid(self, batch: Array) -> None:
        """Replace error codes and absurd values in `batch` [column, row] with NaN, in place."""
        batch[~(np.abs(batch) < MAX_PHYSICAL_MAGNITUDE)] = np.nan
        for code, column in zip(*self.code_counts.nonzero(), strict=True):
            batch[column, batch[column] == ERROR_CODES[code]] = np.nan


def compute_partition_statistics(
    columns: Sequence[str], progress: Progress, partition: Partition
) -> ColumnStatistics:
    """Return the statistics of `columns` over the rows of `partition`."""
    return reduce(add, map(_compute_batch_statistics, partition.read_batches(columns, progress)))


def _compute_batch_statistics(batch: Array) -> ColumnStatistics:
    batch[~(np.abs(batch) < MAX_PHYSICAL_MAGNITUDE)] = np.nan
    code_counts = np.zeros((len(ERROR_CODES), len(batch)), int)
    within = (ERROR_CODES[:, None] >= np.fmin.reduce(batch, 1)) & (
        ERROR_CODES[:, None] <= np.fmax.reduce(batch, 1)
    )
    for code, column in zip(*within.nonzero(), strict=True):
        batch[column, is_code := batch[column] == ERROR_CODES[code]] = np.nan
        code_counts[code, column] = np.count_nonzero(is_code)
    low, high, is_missing = np.fmin.reduce(batch, 1), np.fmax.reduce(batch, 1), np.isnan(batch)
    count = batch.shape[1] - np.count_nonzero(is_missing, axis=1)
    batch[is_missing] = 0
    mean = batch.sum(axis=1) / np.maximum(count, 1)
    batch -= mean[:, None]
    batch[is_missing] = 0
    return ColumnStatistics(
        count, mean, np.einsum("ij,ij->i", batch, batch), low, high, code_counts
    )
