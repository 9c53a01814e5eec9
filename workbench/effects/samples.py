"""One output's readings, averaged over blocks of rows, and the inputs that led up to each block."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from workbench.core.mapreduce import split_rows
from workbench.core.progress import Progress
from workbench.core.records import Array
from workbench.effects.terms import Terms
from workbench.stats.blocks import average_blocks, count_block_rows

#: How many rows before its reading a cause may lie. Cleaning may have shifted a little too far.
LAGS = np.arange(-3, 45)
#: Rows: pure delays, then exponential settling with half-lives of 1, 3 and 8 rows.
IMPULSE_RESPONSE_BASIS = np.vstack(
    [lag == LAGS for lag in range(-3, 4)]
    + [(LAGS >= 0) * (half_life * 6 > LAGS) * 0.5 ** (LAGS / half_life) for half_life in (1, 3, 8)]
)
IMPULSE_RESPONSE_BASIS /= IMPULSE_RESPONSE_BASIS.sum(1, keepdims=True)
#: Longer histories are averaged into this many blocks, which bounds the time of a fit.
MAX_BLOCK_COUNT = 4400


@dataclass(frozen=True)
class Observations:
    """What all outputs' fits share."""

    #: As [row, coordinate], and whether each coordinate is a tested set-point.
    coordinates: Array
    is_tested: Array
    #: Each row's time in sampling intervals, so that gaps skip numbers.
    sample_indices: Array
    is_time_series: bool
    #: Whether rows are too far apart to show which of two events came first.
    is_coarse: bool
    #: Each tested set-point's bias, split into steps and creep, as [row, set-point]. They have no
    #: columns outside a time series.
    steps: Array
    creep: Array

    @property
    def tested_indices(self) -> Array:
        return np.flatnonzero(self.is_tested)


@dataclass(frozen=True)
class Samples:
    """The block averages of one output."""

    observations: Observations
    #: NaN where a row has no reading.
    readings: Array
    #: The fraction of a reading that comes from the inputs at each of `LAGS`.
    impulse_response: Array = field(default_factory=lambda: 1.0 * (LAGS == 0))

    @cached_property
    def read_rows(self) -> Array:
        return np.flatnonzero(np.isfinite(self.readings))

    @cached_property
    def _block_times(self) -> Array:
        """The time of each row that has a reading, in blocks."""
        block_rows = len(self.read_rows) // MAX_BLOCK_COUNT + 1
        return self.observations.sample_indices[self.read_rows] // block_rows

    @cached_property
    def starts(self) -> Array:
        """The index in `read_rows` at which each block starts."""
        return np.flatnonzero(np.diff(self._block_times, prepend=-1))

    @cached_property
    def counts(self) -> Array:
        return count_block_rows(self.starts, len(self.read_rows))

    @property
    def time_steps(self) -> Array:
        return np.diff(self._block_times[self.starts], prepend=-1.0)

    @property
    def white_variances(self) -> Array:
        """Each block's white-noise variance, relative to the median block's."""
        return np.median(self.counts) / self.counts

    @cached_property
    def block_readings(self) -> Array:
        return average_blocks(self.readings[self.read_rows], self.starts)

    @cached_property
    def averaging_matrix(self) -> csr_array:
        """The weight of each row's inputs in each block's mean reading, as [block, row]."""
        lags = self.impulse_response > 0
        causes = (self.read_rows[:, None] - LAGS[lags]).clip(0, len(self.readings) - 1)
        blocks = np.arange(len(self.counts)).repeat(self.counts)
        weights = self.impulse_response[lags] / self.counts[blocks, None]
        return csr_array(
            (weights.ravel(), (blocks.repeat(lags.sum()), causes.ravel())),
            (len(self.counts), len(self.readings)),
        )

    def convolve_rows(self, steady: Array, impulse_response: Array) -> Array:
        """Return the block averages of the `steady` state [row], lagged by `impulse_response`."""
        padded = np.pad(steady, (LAGS[-1], -LAGS[0]), "edge")
        readings = np.convolve(padded, impulse_response, "valid")
        return average_blocks(readings[self.read_rows], self.starts)

    def average_terms(self, terms: Terms, progress: Progress) -> Array:
        """Return each block's mean of each of `terms`, which is not the term at the mean inputs."""
        coordinates = self.observations.coordinates.astype(np.float32)
        means = np.empty((len(self.counts), len(terms.sizes)), order="F")
        for blocks in split_rows(len(means), 256):
            progress.raise_if_cancelled()
            weights = self.averaging_matrix[blocks].astype(np.float32)
            rows = np.unique(weights.indices)
            means[blocks] = weights[:, rows] @ terms(coordinates[rows]).T
        return means
