"""The search of a network's L and A on a task's folds, which skips cells that cannot win."""

from collections.abc import Callable, Sequence

import numpy as np

from workbench.core.progress import Progress
from workbench.core.records import Array
from workbench.models.networks.grid_search import Fold, cross_validate_grid

#: Layers of up to this many nodes are evaluated at every A. A cell's cost grows as L³.
MAX_SCREENING_NODES = 400
#: Scoring such layers is limited by memory bandwidth, so this many values of A share one pass.
SCREENING_BATCH_SIZE = 5
#: Larger layers are evaluated at further values of A only while within this ratio of the best.
MAX_CONTENDING_ERROR_RATIO = 1.05


def search_cells(
    folds: Sequence[Fold],
    node_counts: Sequence[int],
    regularisations: Sequence[float],
    is_exhaustive: bool,
    on_update: Callable[[Array], None],
    progress: Progress,
) -> Array:
    """Return the mean error over `folds` as [A, L], with NaN for skipped cells.

    `node_counts` and `regularisations` are ascending. Unless `is_exhaustive`, layers over
    `MAX_SCREENING_NODES` start from the best A of the largest screened layer, and descend to
    their own minimum along A. `on_update` receives a copy of the errors after each A.
    """
    errors = np.full((len(regularisations), len(node_counts)), np.nan)
    screened_count = sum(count <= MAX_SCREENING_NODES for count in node_counts)
    if is_exhaustive or not screened_count:
        screened_count = len(node_counts)

    def evaluate_cells(a_indices: Sequence[int], columns: slice, progress: Progress) -> None:
        values = [regularisations[index] for index in a_indices]
        counts = node_counts[columns]
        batch_size = SCREENING_BATCH_SIZE if counts[-1] <= MAX_SCREENING_NODES else 1
        totals = cross_validate_grid(folds, counts, values, progress, batch_size)
        for index, total in zip(a_indices, totals, strict=True):
            errors[index, columns] = total / len(folds)
            on_update(errors.copy())

    a_indices, large = range(len(regularisations)), slice(screened_count, None)
    if not node_counts[large]:
        evaluate_cells(a_indices, slice(None), progress)
        return errors
    evaluate_cells(a_indices, slice(screened_count), progress.subprogress(0, 0.4))
    pending = [int(errors[:, screened_count - 1].argmin())]
    for _, subprogress in progress.subprogress(0.4, 1).track_items(a_indices):
        evaluate_cells(pending[:1], large, subprogress)
        large_errors = errors[:, large].min(axis=1)
        best = int(np.nanargmin(large_errors))
        pending = [i for i in (best - 1, best + 1) if i in a_indices and np.isnan(large_errors[i])]
        if not pending or large_errors[best] > MAX_CONTENDING_ERROR_RATIO * np.nanmin(errors):
            break
    return errors
