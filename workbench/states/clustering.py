"""k-means clustering, with the criteria that suggest the number of clusters."""

import warnings

import numpy as np

from workbench.core.import_lock import IMPORT_LOCK
from workbench.core.progress import SILENT, Progress
from workbench.core.records import Array, Record
from workbench.states.matching import RowBlock
from workbench.states.settings import MAX_STATES
from workbench.stats.pca import find_elbow

#: k-means gains nothing from more rows than this.
MAX_KMEANS_POINTS = 5000
#: Clusters with less overlap are well separated. The halves of a uniform distribution score 0.58.
MAX_SEPARATED_OVERLAP = 0.45
#: On a uniform distribution the index decreases indefinitely, so it selects only among small
#: counts, and takes the smallest within this factor of the minimum.
MAX_OVERLAPPING_CLUSTERS, INDEX_TOLERANCE = 6, 1.05


class Clustering(Record):
    """The chosen k-means fit, with the criteria of every cluster count that was tried."""

    centres: Array
    #: For 1, 2, 3... clusters: the within-cluster sum of squares, and two separation indices.
    inertia: Array
    davies_bouldin: Array
    overlap: Array
    suggested_count: int

    def assign_clusters(self, points: Array) -> Array:
        """Return the index of the nearest centre for each row of `points`."""
        return RowBlock.from_values(points).find_nearest(self.centres)[0]


def fit_k_means(
    points: Array,
    count: int | None = None,
    *,
    weights: Array | None = None,
    rows: Array | None = None,
    by_elbow: bool = True,
    min_count: int = 2,
    seed: int = 0,
    progress: Progress = SILENT,
) -> Clustering:
    """Cluster `points` into `count` clusters, or as many as the elbow or Davies-Bouldin suggests.

    There are fewer if there are too few distinct points. Where `points` summarise other rows,
    as neurons do, pass their `weights` and a sample of those `rows`.
    """
    progress.raise_if_cancelled()  # scikit-learn takes most of a second to load.
    with IMPORT_LOCK:
        from sklearn.cluster import KMeans
        from threadpoolctl import threadpool_limits

    weights = np.ones(len(points)) if weights is None else weights
    sample_indices = np.random.default_rng(seed).permutation(np.flatnonzero(weights))[
        :MAX_KMEANS_POINTS
    ]
    points, weights = (
        (points[sample_indices], weights[sample_indices])
        if len(sample_indices)
        else (points[:1], np.ones(1))
    )
    distinct_count = len(np.unique(points.round(6), axis=0))
    # Threads only slow so small a job, and make its sums depend on their timing.
    with threadpool_limits(1, user_api="openmp"), warnings.catch_warnings(action="ignore"):
        fits = [
            KMeans(k, n_init=5, random_state=seed).fit(points, sample_weight=weights)
            for k, _ in progress.track_items(
                range(1, min(max(MAX_STATES, count or 1), distinct_count) + 1)
            )
        ]
    inertia = np.array([fit.inertia_ for fit in fits])
    davies_bouldin = np.array(
        [compute_davies_bouldin(points, fit.labels_, weights) for fit in fits]
    )
    rows = points if rows is None or not len(rows) else rows
    block = RowBlock.from_values(rows)
    overlaps = np.array(
        [compute_overlap(rows, block.find_nearest(fit.cluster_centers_)[0]) for fit in fits]
    )
    suggested_count = suggest_cluster_count(inertia, davies_bouldin, overlaps, by_elbow, min_count)
    centres = fits[min(count or suggested_count, len(fits)) - 1].cluster_centers_
    return Clustering(
        centres=centres,
        inertia=inertia,
        davies_bouldin=davies_bouldin,
        overlap=overlaps,
        suggested_count=suggested_count,
    )


def suggest_cluster_count(
    inertia: Array, davies_bouldin: Array, overlaps: Array, by_elbow: bool, min_count: int
) -> int:
    """Choose the number of clusters, such as process states, from the criteria of 1, 2, 3...

    It is the elbow of `inertia` if `by_elbow`, or else the smallest count from `min_count` with
    about the lowest `davies_bouldin`. It rises to any count whose `overlaps` is well separated.
    """
    separated = np.flatnonzero(overlaps < MAX_SEPARATED_OVERLAP)
    first = min(min_count, len(inertia)) - 1
    candidates = davies_bouldin[first : max(MAX_OVERLAPPING_CLUSTERS, min_count)]
    best = (
        find_elbow(inertia)
        if by_elbow
        else first + np.argmax(candidates <= INDEX_TOLERANCE * candidates.min())
    )
    # Both criteria merge well-separated clusters when another lies much further away.
    return int(max([best, *separated])) + 1


def compute_davies_bouldin(points: Array, labels: Array, weights: Array) -> float:
    """Return the Davies-Bouldin index of `labels` on `points`. Lower is more distinct.

    Unlike scikit-learn's, it takes a weight for each point.
    """
    memberships, centres, offsets, distances = _compute_cluster_geometry(points, labels, weights)
    radii = memberships @ np.linalg.norm(offsets, axis=1)
    return ((radii[:, None] + radii) / distances).max(1).mean() if len(centres) > 1 else np.nan


def compute_overlap(points: Array, labels: Array) -> float:
    """Return the worst pair of clusters' summed standard deviations over their distance.

    The standard deviations of `points` are taken along the line between the two centres.
    """
    memberships, centres, offsets, distances = _compute_cluster_geometry(
        points, labels, np.ones(len(points))
    )
    projections = offsets @ centres.T
    widths = np.sqrt(
        memberships
        @ (projections - projections[np.arange(len(projections)), memberships.argmax(0), None]) ** 2
    )
    return ((widths + widths.T) / distances**2).max() if len(centres) > 1 else np.nan


def _compute_cluster_geometry(
    points: Array, labels: Array, weights: Array
) -> tuple[Array, Array, Array, Array]:
    """Return normalised memberships, centres, each point's offset, and the centres' distances."""
    clusters, labels = np.unique(labels, return_inverse=True)
    memberships = (labels == np.arange(len(clusters))[:, None]) * weights
    memberships = memberships / memberships.sum(1, keepdims=True)
    centres = memberships @ points
    distances = np.linalg.norm(centres[:, None] - centres, axis=2)
    return (
        memberships,
        centres,
        points - centres[labels],
        np.where(distances > 0, distances, np.inf),
    )
