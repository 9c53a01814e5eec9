"""Nearest-reference-vector search over each row's observed tags.

Rows are processed in blocks, so memory use does not depend on their number.
"""

from dataclasses import dataclass

import numpy as np

from workbench.core.import_lock import IMPORT_LOCK
from workbench.core.mapreduce import split_rows
from workbench.core.records import Array

#: This many row-to-vector distances fit in the processor's cache.
CACHED_DISTANCES = 2**17


@dataclass(frozen=True)
class RowBlock:
    """Scaled rows, laid out so that one matrix product ranks every vector for every row."""

    #: Columns: the values, with 0 for missing; an observed flag for each tag in `has_missing`; a
    #: constant 1.
    table: Array
    has_missing: Array

    @classmethod
    def from_values(
        cls, values: Array, mean: Array | float = 0.0, scale: Array | float = 1.0
    ) -> RowBlock:
        """Build a block of (`values` - `mean`) / `scale`. NaN marks a missing value."""
        is_missing = np.isnan(values)
        has_missing: Array = (
            np.asarray(is_missing.any(0)) if is_missing.any() else np.zeros(values.shape[1], bool)
        )
        tag_count = len(has_missing)
        table = np.ones((len(values), tag_count + has_missing.sum() + 1), np.float32)
        np.divide(values - mean, scale, out=table[:, :tag_count], casting="same_kind")
        if has_missing.any():
            np.copyto(table[:, :tag_count], 0, where=is_missing)
            table[:, tag_count:-1] = ~is_missing[:, has_missing]
        return cls(table, has_missing)

    def find_nearest(self, vectors: Array, ranks: int = 1) -> Array:
        """Return the indices of each row's `ranks` nearest `vectors`: shape (`ranks`, rows)."""
        squares = vectors**2
        terms = [-2 * vectors.T, squares.T[self.has_missing], squares.T[~self.has_missing].sum(0)]
        factors = np.vstack(terms).astype(np.float32, order="C")
        indices = np.empty((ranks, len(self.table)), np.int32)
        for rows in split_rows(len(self.table), CACHED_DISTANCES // len(vectors) + 1):
            distances = self.table[rows] @ factors  # Less the row's own square, which ranks none.
            for rank in range(ranks):
                if rank:
                    distances[np.arange(len(distances)), indices[rank - 1, rows]] = np.inf
                indices[rank, rows] = distances.argmin(1)
        return indices

    def sum_by_group(self, groups: Array, group_count: int) -> Array:
        """Return the sums and counts of observed values, with shape (2, `group_count`, tags)."""
        with IMPORT_LOCK:
            from scipy.sparse import csc_array

        row_count, tag_count = len(groups), len(self.has_missing)
        ones, starts = np.ones(row_count, np.float32), np.arange(row_count + 1, dtype=np.int32)
        sums = csc_array((ones, groups, starts), shape=(group_count, row_count)) @ self.table
        count_columns = np.where(self.has_missing, tag_count + np.cumsum(self.has_missing) - 1, -1)
        return np.stack([sums[:, :tag_count], sums[:, count_columns]], dtype=float)


def compute_squared_errors(scaled: Array, matched: Array) -> Array:
    """Return the squared differences of `scaled` from `matched`, with 0 for missing values."""
    return np.fmax((scaled - matched) ** 2, 0)


def compute_means(sums: Array, counts: Array) -> Array:
    """Return `sums` over `counts`, with NaN where the count is 0."""
    return sums / np.where(counts > 0, counts, np.nan)
