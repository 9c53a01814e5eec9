"""Cross-validated search of a network's node count L and regularisation A."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import batched, product
from operator import add

import numpy as np

from workbench.core.mapreduce import map_blocks
from workbench.core.progress import SILENT, Progress
from workbench.core.records import Array
from workbench.models.networks.network import HiddenLayer, Network
from workbench.models.networks.normal_equations import NormalEquations
from workbench.models.networks.ridge import solve_network, solve_weights


@dataclass(frozen=True)
class Fold:
    """One fold of a cross-validation: what to train on, and how to score the result."""

    layer: HiddenLayer
    training_equations: NormalEquations
    #: Maps output weights [feature, L, target] to their held-out errors [L, ...].
    compute_errors: Callable[[Array], Array]


@dataclass(frozen=True)
class GridSearchResult:
    """The outcome of `search_grid`."""

    #: Summed over every row while it was held out, as [L, A, target].
    squared_errors: Array
    #: Each target's best L and A, and the network fitted with them on all the rows.
    node_counts: Array
    regularisation: Array
    network: Network


def compute_fold_edges(row_count: int, fold_count: int) -> list[int]:
    """Return the boundaries of `fold_count` consecutive folds, as `KFold` places them."""
    sizes = [(row_count + fold_count - 1 - fold) // fold_count for fold in range(fold_count)]
    return np.cumsum([0, *sizes]).tolist()


def cross_validate_grid(
    folds: Sequence[Fold],
    node_counts: Sequence[int],
    regularisations: Sequence[float],
    progress: Progress = SILENT,
    batch_size: int = 1,
) -> Iterator[Array]:
    """Yield, for each of `regularisations`, the errors of `node_counts` summed over `folds`.

    The weights of `batch_size` values are scored together, in one pass over the held-out rows.
    This stays on threads: sending an S to a worker takes longer than solving with it.
    """

    def evaluate_batch(job: tuple[Sequence[float], Fold]) -> Array:
        batch, fold = job
        betas = [solve_weights(fold.layer, fold.training_equations, node_counts, a) for a in batch]
        errors = fold.compute_errors(np.concatenate(betas, axis=1))
        return errors.reshape(len(batch), len(node_counts), *errors.shape[1:])

    jobs = list(product(batched(regularisations, batch_size, strict=False), folds))
    for fold_errors in batched(map_blocks(evaluate_batch, jobs, progress), len(folds), strict=True):
        yield from np.sum(fold_errors, axis=0)


def search_grid(
    layer: HiddenLayer,
    offset: Array,
    fold_equations: Sequence[NormalEquations],
    node_counts: Sequence[int],
    regularisations: Sequence[float],
    progress: Progress = SILENT,
) -> GridSearchResult:
    """Choose each target's L and A by held-out squared error, and refit on all folds.

    A fold trains on the total of `fold_equations` less its own, so rows are read only once.
    """
    total = reduce(add, fold_equations)
    folds = [Fold(layer, total - own, own.compute_squared_error) for own in fold_equations]
    errors = np.stack(list(cross_validate_grid(folds, node_counts, regularisations, progress)), 1)
    rows, columns = np.divmod(errors.reshape(-1, len(offset)).argmin(axis=0), len(regularisations))
    best_l, best_a = np.take(node_counts, rows), np.take(regularisations, columns)
    network = solve_network(layer, total, offset, best_l.tolist(), best_a.tolist())
    return GridSearchResult(errors, best_l, best_a, network)
