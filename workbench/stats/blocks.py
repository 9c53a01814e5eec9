"""Block averages: consecutive rows averaged into one sample.

Blocks are given by `starts`, the strictly increasing index of each block's first row.
"""

import numpy as np

from workbench.core.records import Array


def count_block_rows(starts: Array, row_count: int) -> Array:
    """Return the number of rows in each block, of `row_count` rows in all."""
    return np.diff(starts, append=row_count)


def average_blocks(values: Array, starts: Array) -> Array:
    """Return the mean of `values` [row, ...] over each block, as [block, ...]."""
    return (np.add.reduceat(values, starts).T / count_block_rows(starts, len(values))).T
