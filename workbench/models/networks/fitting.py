"""One fit of a network's output weights, from shards of rows on threads or a cluster."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial, reduce
from itertools import chain, starmap
from operator import add, iadd

import numpy as np

from workbench.core.cluster import get_cluster
from workbench.core.import_lock import IMPORT_LOCK
from workbench.core.mapreduce import limit_blas_threads, map_blocks, map_reduce, split_rows
from workbench.core.records import Array
from workbench.models.networks.network import BLOCK_ROWS, HiddenLayer, Network
from workbench.models.networks.normal_equations import NormalEquations, accumulate_shard
from workbench.models.networks.ridge import RidgeSolver, compute_penalties

#: The input of one map task: blocks of inputs and targets.
Shard = list[tuple[Array, Array]]
#: Feature matrices of these sizes fit in memory, and are large enough for single precision to save
#: time.
IN_MEMORY_FEATURE_VALUES = range(2**18, 2**22)
#: Rounding in a single-precision S grows as √rows. The node penalty must exceed √rows over these
#: divisors for iterative refinement to converge: with a single, and a double-precision factor.
IN_MEMORY_PENALTY_DIVISOR, STREAMED_PENALTY_DIVISOR = 20, 100
#: An in-memory fit has converged if its last step changed the fit by this relative sum of squares.
REFINEMENT_STEPS, REFINEMENT_TOLERANCE = 3, 1e-10


def split_even_blocks(row_count: int, max_rows: int = BLOCK_ROWS) -> list[slice]:
    """Split `row_count` rows into an even number of equal blocks, to balance the threads."""
    return split_rows(row_count, -(-row_count // (2 * -(-row_count // (2 * max_rows)))))


def split_shards(inputs: Array, targets: Array, block_rows: int = BLOCK_ROWS) -> list[Shard]:
    """Split the rows into shards, independently of the executor so that sums round alike."""
    blocks = [(inputs[rows], targets[rows]) for rows in split_even_blocks(len(inputs), block_rows)]
    blocks_per_shard = min(len(blocks) // 32 + 1, 16)
    return [blocks[span] for span in split_rows(len(blocks), blocks_per_shard)]


def accumulate_shards(
    layer: HiddenLayer, offset: Array, shards: Sequence[Shard], dtype: type = float
) -> NormalEquations:
    """Sum the normal equations of `shards`, on the active cluster if there is one."""
    mapper = partial(accumulate_shard, layer, offset, dtype)
    return map_reduce(mapper, add, shards, executor=get_cluster())


def fit_network(
    layer: HiddenLayer, offset: Array, shards: Sequence[Shard], regularisation: float
) -> Network:
    """Fit the output weights of all nodes of `layer`, with A = `regularisation`.

    S takes half the time in single precision. That is used where the penalty far exceeds
    its rounding error, and β is then corrected by iterative refinement.
    """
    penalties, beta = compute_penalties(layer, regularisation), None
    row_count = sum(len(inputs) for shard in shards for inputs, _ in shard)
    relative_penalty = penalties[-1] / np.sqrt(row_count)
    fits_in_memory = row_count * len(penalties) in IN_MEMORY_FEATURE_VALUES
    if fits_in_memory and relative_penalty > 1 / IN_MEMORY_PENALTY_DIVISOR:
        with suppress(np.linalg.LinAlgError):
            beta = _fit_in_memory(layer, offset, shards, penalties)
    if beta is None:
        is_stable = relative_penalty > 1 / STREAMED_PENALTY_DIVISOR
        dtype = np.float32 if is_stable and row_count > 2 * layer.node_count else float
        beta = _fit_streamed(layer, offset, shards, penalties, dtype)
    beta[0] += offset
    return Network(layer=layer, beta=beta)


def _fit_in_memory(
    layer: HiddenLayer, offset: Array, shards: Sequence[Shard], penalties: Array
) -> Array:
    """Fit in single precision with cached features. The work is too small to distribute."""
    with IMPORT_LOCK:
        import scipy.linalg  # noqa: F401  Thread limits reach only libraries already loaded.

    def compute_products(block: tuple[Array, Array]) -> tuple[Array, Array, Array]:
        features = layer.compute_features(block[0], np.float32)
        return features, (block[1] - offset) / target_scale, features.T @ features

    blocks = list(chain.from_iterable(shards))
    # Whatever their units, the targets must neither overflow nor underflow.
    target_scale = np.max([np.abs(targets - offset).max(axis=0) for _, targets in blocks], axis=0)
    target_scale[target_scale == 0] = 1
    cached = list(map_blocks(compute_products, blocks))
    beta = np.zeros((len(penalties), len(offset)), np.float32)
    with limit_blas_threads():  # NumPy's and SciPy's threads would wait on each other.
        solver = RidgeSolver(reduce(iadd, (gram for *_, gram in cached)), penalties)
        for _ in range(REFINEMENT_STEPS):
            gradient = reduce(add, (h.T @ (t - h @ beta).astype(np.float32) for h, t, _ in cached))
            beta, change = solver.refine_solution(beta, gradient)
    if not (change <= REFINEMENT_TOLERANCE * sum((t**2).sum(0) for _, t, _ in cached)).all():
        raise np.linalg.LinAlgError("iterative refinement did not converge in single precision")
    return beta * target_scale


def _fit_streamed(
    layer: HiddenLayer, offset: Array, shards: Sequence[Shard], penalties: Array, dtype: type
) -> Array:
    """Fit from equations accumulated as `dtype`, with a second pass if that is single precision."""
    equations = accumulate_shards(layer, offset, shards, dtype)
    solver = RidgeSolver(equations.gram, penalties)
    beta = solver.solve_all(equations.moments)
    if dtype is float:
        return beta
    mapper = partial(_compute_gradient, layer, offset, beta)
    return solver.refine_solution(beta, map_reduce(mapper, add, shards, executor=get_cluster()))[0]


def _compute_gradient(
    layer: HiddenLayer, offset: Array, beta: Array, shard: Iterable[tuple[Array, Array]]
) -> Array:
    """Return Hᵀ(T − Hβ), in double precision."""

    def compute_block_gradient(inputs: Array, targets: Array) -> Array:
        features = layer.compute_features(inputs)
        return features.T @ (targets - offset - features @ beta)

    return reduce(add, starmap(compute_block_gradient, shard))
