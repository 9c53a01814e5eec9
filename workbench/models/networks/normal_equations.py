"""A network's normal equations, accumulated over blocks of rows by map-reduce."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from operator import add

import numpy as np

from workbench.core.mapreduce import map_reduce
from workbench.core.progress import SILENT, Progress
from workbench.core.records import Array
from workbench.models.networks.network import HiddenLayer


@dataclass(frozen=True)
class SampleWeighting:
    """The weights of rows, and of low-frequency variation, in a fit."""

    weights: Array | None = None
    #: The mean of each block of this many rows has weight `block_mean_weight`; deviations from it
    #: have weight 1. Slow unmeasured drift is then not attributed to a slowly changing input.
    block_rows: int = 32
    block_mean_weight: float = 1.0

    def whiten_rows(self, values: Array, rows: Array | slice) -> None:
        """Transform `values` [row, column] at `rows` in place, to weight their least squares.

        Shrinking each block's mean, unlike subtracting its products from S, has no cancellation,
        so it suits single precision.
        """
        scales = np.ones(len(values), values.dtype)
        if self.weights is not None:
            scales[:] = np.sqrt(self.weights[rows])
        if self.block_mean_weight < 1:
            edge = len(values) - len(values) % self.block_rows
            for span in (slice(edge), slice(edge, None)):  # Full blocks, then the remainder.
                if row_count := len(values[span]):
                    shape = (-1, min(row_count, self.block_rows), values.shape[1])
                    blocks = values[span].reshape(shape, copy=False)
                    weights = (scales[span] ** 2).reshape(len(blocks), 1, -1)
                    weights *= (1 - self.block_mean_weight**0.5) / weights.sum(2, keepdims=True)
                    blocks -= weights @ blocks
        if self.weights is not None:
            values *= scales[:, None]


UNIFORM_WEIGHTING = SampleWeighting()


@dataclass(frozen=True)
class NormalEquations:
    """A fit's sufficient statistics: S = HᵀH, D = HᵀT and each target's sum of squares."""

    gram: Array
    moments: Array
    sum_of_squares: Array

    def __add__(self, other: NormalEquations) -> NormalEquations:
        return NormalEquations(
            self.gram + other.gram,
            self.moments + other.moments,
            self.sum_of_squares + other.sum_of_squares,
        )

    def __sub__(self, other: NormalEquations) -> NormalEquations:
        return NormalEquations(
            self.gram - other.gram,
            self.moments - other.moments,
            self.sum_of_squares - other.sum_of_squares,
        )

    def compute_squared_error(self, betas: Array) -> Array:
        """Return the sum of squared residuals [L, target] of `betas` [feature, L, target]."""
        change = (betas * (np.tensordot(self.gram, betas, 1) - 2 * self.moments[:, None])).sum(0)
        return np.maximum(self.sum_of_squares + change, 0)


def accumulate_equations(
    layer: HiddenLayer,
    inputs: Array,
    targets: Array,
    blocks: Sequence[Array | slice],
    offset: Array,
    weighting: SampleWeighting = UNIFORM_WEIGHTING,
    progress: Progress = SILENT,
) -> NormalEquations:
    """Sum the normal equations of `targets - offset` over the rows in `blocks`, on threads."""
    mapper = partial(_compute_block_equations, layer, inputs, targets, offset, weighting, float)
    return map_reduce(mapper, add, blocks, progress)


def accumulate_shard(
    layer: HiddenLayer, offset: Array, dtype: type, shard: Iterable[tuple[Array, Array]]
) -> NormalEquations:
    """Sum the normal equations of the blocks in `shard`, so that a worker returns one S."""
    block_equations = (
        _compute_block_equations(layer, *block, offset, UNIFORM_WEIGHTING, dtype, slice(None))
        for block in shard
    )
    return reduce(add, block_equations)


def _compute_block_equations(
    layer: HiddenLayer,
    inputs: Array,
    targets: Array,
    offset: Array,
    weighting: SampleWeighting,
    dtype: type,
    rows: Array | slice,
) -> NormalEquations:
    features = layer.compute_features(inputs[rows], dtype)
    return form_equations(features, targets[rows] - offset, weighting, rows)


def form_equations(
    features: Array, target: Array, weighting: SampleWeighting, rows: Array | slice
) -> NormalEquations:
    """Return the equations of `features` and `target` at `rows`, overwriting both arrays.

    The products have the precision of `features`.
    """
    weighting.whiten_rows(features, rows)
    weighting.whiten_rows(target, rows)
    gram = (features.T @ features).astype(float, copy=False)
    moments = features.T @ target.astype(features.dtype, copy=False)
    return NormalEquations(gram, moments.astype(float), (target**2).sum(axis=0))
