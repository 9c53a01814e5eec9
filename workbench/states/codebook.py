"""A codebook: reference vectors over named tags, and the matching of rows to them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from workbench.core.progress import SILENT, Progress
from workbench.core.records import Array, Record
from workbench.states.matching import RowBlock, compute_means, compute_squared_errors
from workbench.stats.moments import map_row_blocks

#: A row is matched only if its observed tags carry this fraction of the total weight.
MIN_OBSERVED_WEIGHT = 0.2
BLOCK_COUNT = 10


@dataclass(frozen=True)
class RowMatches:
    """The best-matching reference vector of each row."""

    #: Each row's nearest vector, or -1 where it has too few readings.
    nearest: Array
    #: The distance to it, in standard deviations of a typical tag.
    distance: Array
    #: The index of the tag that differs most from it.
    most_deviant_tag: Array


class Codebook(Record):
    """Reference vectors, and the scaling under which rows are compared with them."""

    tags: tuple[str, ...]
    mean: Array
    std: Array
    feature_weights: Array
    vectors: Array

    def scale_rows(self, rows: pd.DataFrame) -> Array:
        """Return `rows` standardised and weighted, in the order of `tags`, with NaN for missing."""
        values = rows.reindex(columns=list(self.tags)).to_numpy(float)
        values = np.where(np.isfinite(values), values, np.nan)
        return ((values - self.mean) * (self.feature_weights / self.std)).clip(-1e6, 1e6)

    def impute_rows(self, rows: pd.DataFrame) -> Array:
        """Return `rows` scaled, with missing values taken from each row's nearest vector."""
        scaled = self.scale_rows(rows)
        nearest = self.vectors[RowBlock.from_values(scaled).find_nearest(self.vectors)[0]]
        return np.where(np.isnan(scaled), nearest, scaled)

    def match_rows(self, rows: pd.DataFrame, progress: Progress = SILENT) -> RowMatches:
        """Find the nearest vector for each of `rows`. A tag that `rows` lacks counts as missing."""
        weights = self.feature_weights**2

        def match_block(block: slice) -> tuple[Array, Array, Array]:
            scaled = self.scale_rows(rows.iloc[block])
            nearest = RowBlock.from_values(scaled).find_nearest(self.vectors)[0]
            squared_errors = compute_squared_errors(scaled, self.vectors[nearest])
            observed_weight = ~np.isnan(scaled) @ weights
            is_matched = observed_weight >= MIN_OBSERVED_WEIGHT * weights.sum()
            distance = np.sqrt(
                squared_errors.sum(1) / np.where(is_matched, observed_weight, np.nan)
            )
            return np.where(is_matched, nearest, -1), distance, (squared_errors / weights).argmax(1)

        results = map_row_blocks(match_block, (len(rows), len(self.tags)), progress)
        return RowMatches(*map(np.concatenate, zip(*results, strict=True)))


def estimate_held_out_distance(codebook: Codebook, rows: pd.DataFrame) -> float:
    """Return the 90th percentile of the distance from `rows` to neurons fitted on other blocks.

    Set-points are held for hours and neurons memorise each such period, so new rows lie further
    from the `codebook` than its training rows do.
    """
    imputed, size = codebook.impute_rows(rows), len(codebook.vectors)
    if len(imputed) < BLOCK_COUNT:
        return 0.0
    is_odd_block = np.arange(len(imputed)) * BLOCK_COUNT // len(imputed) % 2 == 1
    distances = []
    for half in (is_odd_block, ~is_odd_block):
        block = RowBlock.from_values(imputed[half])
        sums, counts = block.sum_by_group(block.find_nearest(codebook.vectors)[0], size)
        vectors = compute_means(sums, counts)[counts[:, 0] > 0]
        nearest = vectors[RowBlock.from_values(imputed[~half]).find_nearest(vectors)[0]]
        distances += [np.linalg.norm(imputed[~half] - nearest, axis=1)]
    return (
        np.percentile(np.concatenate(distances), 90)
        / np.linalg.norm(codebook.feature_weights).item()
    )
