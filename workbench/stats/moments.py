"""Column means and standard deviations of large tables, computed in blocks of rows."""

from collections.abc import Callable, Iterator

import numpy as np

from workbench.core.mapreduce import limit_blas_threads, map_blocks, split_rows
from workbench.core.progress import SILENT, Progress
from workbench.core.records import Array

#: The cells in a block of rows, which bounds the memory of temporary arrays.
BLOCK_CELLS = 2**19


def map_row_blocks[T](
    function: Callable[[slice], T], shape: tuple[int, ...], progress: Progress = SILENT
) -> Iterator[T]:
    """Yield the result of `function` for each slice of the rows of a table of `shape`."""
    blocks = split_rows(shape[0], min(BLOCK_CELLS // max(shape[1], 1) + 1, 2**14))
    if len(blocks) > 2:
        return map_blocks(function, blocks, progress)
    progress.raise_if_cancelled()
    with limit_blas_threads():  # Threads would cost more than they save.
        return iter([function(rows) for rows in blocks or [slice(0, 0)]])


def compute_mean_and_std(values: Array) -> tuple[Array, Array]:
    """Return each column's mean and standard deviation, ignoring NaN in `values`.

    A constant column has a standard deviation of 1, and an empty one a mean of 0.
    """
    origin = np.nan_to_num(np.fmin.reduce(values, axis=0, initial=np.nan)).astype(float)

    def compute_moments(rows: slice) -> Array:
        shifted = values[rows] - origin  # Keeps a constant exact, and a large offset harmless.
        is_missing = np.isnan(shifted)
        count = np.full(len(origin), len(shifted))
        if is_missing.any():
            shifted[is_missing], count = 0, count - is_missing.sum(0)
        return np.stack(
            [count, np.einsum("ij->j", shifted), np.einsum("ij,ij->j", shifted, shifted)]
        )

    count, total, squares = np.sum(list(map_row_blocks(compute_moments, values.shape)), axis=0)
    mean, mean_square = total / np.maximum(count, 1), squares / np.maximum(count, 1)
    std = np.sqrt(np.maximum(mean_square - mean**2, 0))
    return origin + mean, np.where(std > 0, std, 1.0)
