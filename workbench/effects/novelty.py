"""Whether a case is like anything recorded, taking all its inputs together."""

import numpy as np

from workbench.core.records import Array, Record
from workbench.stats.pca import compute_principal_axes
from workbench.stats.sampling import subsample_evenly

MAX_SAMPLE_ROWS, PERIOD_COUNT = 4000, 20


class NoveltyDetector(Record):
    """A sample of the history, in units where every combination of inputs has equal spread."""

    whitening: Array
    rows: Array
    #: How far the plant's own new periods have been from the others, but for the rarest.
    usual_distance: float

    def score_novelty(self, standard: Array) -> Array:
        """Above 1, a case is further from the history than the plant has gone by itself."""
        return (
            _compute_nearest_distances(standard @ self.whitening, self.rows) / self.usual_distance
        )


def fit_novelty_detector(standard: Array) -> NoveltyDetector:
    """Fit the detector to the `standard` (standardised) inputs of the history, in time order."""
    sample = subsample_evenly(standard, MAX_SAMPLE_ROWS)
    variances, axes = compute_principal_axes(sample.T @ sample / len(sample))
    whitening = (axes.T / np.sqrt(variances + 1e-3))[:, ::-1]
    rows = (sample @ whitening).astype(np.float32)
    periods = np.array_split(np.arange(len(rows)), min(PERIOD_COUNT, len(rows)))
    distances = np.concatenate(
        [_compute_nearest_distances(rows[period], np.delete(rows, period, 0)) for period in periods]
    )
    return NoveltyDetector(
        whitening=whitening, rows=rows, usual_distance=np.quantile(distances, 0.99) + 0.1
    )


def _compute_nearest_distances(cases: Array, rows: Array) -> Array:
    squares = (rows**2).sum(1) - 2 * cases.astype(np.float32) @ rows.T
    return np.sqrt((squares.min(1) + (cases**2).sum(1)).clip(0))
