"""MMTLBO's Pareto archive, with diversity maintained by an adaptive grid."""

import moocore
import numpy as np

from workbench.core.records import Array
from workbench.optimise.search.problem import Generation


def select_archive(points: Generation, size: int, divisions: int) -> Generation:
    """Select at most `size` distinct, non-dominated `points` from among the least violating.

    `divisions` is the number of grid cells along each objective.
    """
    points = points.select_rows(points.violation == points.violation.min())
    points = points.select_rows(moocore.is_nondominated(points.objectives))
    if len(points) <= size:
        return points
    return points.select_rows(
        _truncate_archive(normalise_objectives(points.objectives), size, divisions)
    )


def select_teachers(
    archive: Generation, count: int, divisions: int, rng: np.random.Generator
) -> Array:
    """Draw `count` indices of `archive` by roulette, weighting cells by inverse occupancy."""
    cell_ids = _assign_cells(normalise_objectives(archive.objectives), divisions)
    weights = np.bincount(cell_ids)[cell_ids] ** -2.0
    # Extra weight for the best in each objective, or a many-objective front stops short of its
    # ends.
    weights[archive.objectives.argmin(axis=0)] += 0.05 * weights.sum()
    return rng.choice(len(archive), count, p=weights / weights.sum())


def normalise_objectives(objectives: Array) -> Array:
    """Scale each column of `objectives` from 0 at its minimum to 1 at its maximum."""
    span = np.ptp(objectives, axis=0)
    return (objectives - objectives.min(axis=0)) / np.where(span > 0, span, 1)


def _assign_cells(normalised: Array, divisions: int) -> Array:
    """Return the id of each point's grid cell, numbering only the occupied cells."""
    grid_indices = np.minimum(normalised * divisions, divisions - 1).astype(np.uint8, order="C")
    # Viewing each row as one byte string sorts many times faster than `axis=0`.
    return np.unique(grid_indices.view(f"V{normalised.shape[1]}").ravel(), return_inverse=True)[1]


def _truncate_archive(normalised: Array, size: int, divisions: int) -> Array:
    """Return a mask of `size` points, evicting from the most occupied cells by least loss."""
    # loss[i, j]: the squared distance by which j falls short of i, where it is worse.
    loss = np.zeros((len(normalised), len(normalised)))
    for column in normalised.T:
        loss += np.maximum(column - column[:, None], 0) ** 2
    np.fill_diagonal(loss, np.inf)
    substitute = loss.argmin(axis=1)
    eviction_loss = loss.min(axis=1)
    cell_ids = _assign_cells(normalised, divisions)
    occupancy = np.bincount(cell_ids)
    # Losses are below the number of objectives, so with this weight they only break ties in
    # occupancy. The best point in each objective is an end of the front, and is evicted last.
    weight = np.full(len(normalised), normalised.shape[1])
    weight[normalised.argmin(axis=0)] = 0
    kept = np.ones(len(normalised), bool)
    for _ in range(len(normalised) - size):
        evicted = (eviction_loss - weight * occupancy[cell_ids]).argmin()
        kept[evicted] = False
        occupancy[cell_ids[evicted]] -= 1
        loss[:, evicted] = eviction_loss[evicted] = np.inf
        for row in np.flatnonzero((substitute == evicted) & kept):
            substitute[row] = loss[row].argmin()
            eviction_loss[row] = loss[row, substitute[row]]
    return kept
