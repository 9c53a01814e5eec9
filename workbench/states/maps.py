"""A SOM trained on a plant's rows, with a component plane for every tag."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import pandas as pd

from workbench.core.import_lock import IMPORT_LOCK
from workbench.core.progress import SILENT, Progress
from workbench.core.records import Array, Frame, Record
from workbench.states.codebook import Codebook, estimate_held_out_distance
from workbench.states.feature_weights import compute_correlations
from workbench.states.lattice import Lattice, suggest_shape
from workbench.states.matching import RowBlock, compute_means
from workbench.states.settings import StatesSettings, Topology
from workbench.states.training import TrainingData, TrainingSchedule, compute_u_matrix, train_som
from workbench.stats.moments import compute_mean_and_std

#: More rows do not improve a few hundred neurons. All rows are matched after training.
MAX_TRAINING_ROWS = 50_000
MAX_VALIDATION_ROWS = 10_000
#: A row is novel beyond the largest of these: multiples of the training rows' 99.5th percentile
#: distance and of the held-out distance, and a floor in standard deviations for noise-free data.
TRAINING_DISTANCE_FACTOR, HELD_OUT_DISTANCE_FACTOR, MIN_NOVELTY_DISTANCE = 1.2, 1.3, 0.2


class StateMap(Record):
    """A trained map with its hit counts, component planes and quality measures."""

    shape: tuple[int, int]
    topology: Topology
    codebook: Codebook
    #: The neuron of each row of the cleaned data, or -1.
    row_neurons: Array
    hits: Array
    #: Every used tag's value at each neuron, in its own units, with similar tags adjacent.
    planes: Frame
    u_matrix: Array
    quantisation_error: float
    topographic_error: float
    #: A row further than this from its neuron is novel.
    max_distance: float

    @property
    def lattice(self) -> Lattice:
        return _get_lattice(self.shape, self.topology)


_get_lattice = lru_cache(maxsize=4)(Lattice)


def subsample_indices(rows: Array, max_count: int, seed: int) -> Array:
    """Return a sorted random sample of at most `max_count` of the indices in `rows`."""
    return np.sort(np.random.default_rng(seed).permutation(rows)[:max_count])


def train_state_map(
    values: pd.DataFrame,
    rows: Array,
    weights: dict[str, float],
    settings: StatesSettings,
    seed: int,
    progress: Progress = SILENT,
) -> StateMap:
    """Train a SOM on the `rows` of `values`. `weights` maps each input tag to its multiplier."""
    tags, feature_weights = list(weights), np.array(list(weights.values()))
    sample_indices = subsample_indices(rows, MAX_TRAINING_ROWS, seed)
    sample = np.empty((len(sample_indices), len(tags)), order="F")
    for index, name in enumerate(tags):
        progress.raise_if_cancelled()
        sample[:, index] = values[name].to_numpy(float)[sample_indices]
    mean, std = compute_mean_and_std(sample)
    lattice = _get_lattice(settings.shape or suggest_shape(len(rows)), settings.topology)
    schedule = TrainingSchedule(
        settings.epochs, settings.radius, settings.final_radius, settings.training, settings.start
    )
    scaled = TrainingData(sample, mean, std / feature_weights)
    vectors = train_som(scaled, lattice, schedule, seed, progress.subprogress(0, 0.6))
    codebook = Codebook(
        tags=tuple(tags), mean=mean, std=std, feature_weights=feature_weights, vectors=vectors
    )
    matches = codebook.match_rows(values, progress.subprogress(0.6, 0.8))
    neurons = np.full(len(values), -1, np.int16)
    neurons[rows] = matches.nearest[rows]
    distances = matches.distance[neurons >= 0] if (neurons >= 0).any() else np.zeros(1)
    validation_rows = values.iloc[
        subsample_indices(np.flatnonzero(neurons >= 0), MAX_VALIDATION_ROWS, seed)
    ]
    two_nearest = RowBlock.from_values(codebook.scale_rows(validation_rows)).find_nearest(
        vectors, ranks=2
    )
    kernel = lattice.compute_neighbourhood_kernel(settings.final_radius)
    planes = pd.DataFrame(
        {
            name: origin + compute_means(*(totals[:2] @ kernel))
            for name, origin, totals in compute_group_totals(
                values, neurons, lattice.size, progress.subprogress(0.8, 1)
            )
        }
    )
    held_out_distance = estimate_held_out_distance(codebook, validation_rows)
    progress.raise_if_cancelled()
    return StateMap(
        shape=lattice.shape,
        topology=lattice.topology,
        codebook=codebook,
        row_neurons=neurons,
        hits=np.bincount(neurons[neurons >= 0], minlength=lattice.size),
        planes=planes[order_by_similarity(planes)],
        u_matrix=compute_u_matrix(vectors, lattice),
        quantisation_error=distances.mean(),
        topographic_error=lattice.are_non_adjacent(*two_nearest).sum()
        / max(two_nearest.shape[1], 1),
        max_distance=max(
            TRAINING_DISTANCE_FACTOR * np.percentile(distances, 99.5),
            HELD_OUT_DISTANCE_FACTOR * held_out_distance,
            MIN_NOVELTY_DISTANCE,
        ),
    )


def compute_group_totals(
    values: pd.DataFrame, groups: Array, group_count: int, progress: Progress = SILENT
) -> Iterator[tuple[str, float, Array]]:
    """Yield each tag, an origin, and by group the sum, count and sum of squares about the origin.

    `groups` labels the rows of `values` from 0 to `group_count` - 1. Rows labelled -1 are skipped.
    """
    rows = np.flatnonzero(groups >= 0)
    labels = groups[rows].astype(np.intp)
    sizes = np.bincount(labels, minlength=group_count)
    for name, _ in progress.track_items(list(values)):
        column = values[name].to_numpy(float).take(rows)
        is_missing = np.isnan(column)
        origin = 0.0 if is_missing.all() else column[is_missing.argmin()]  # Keeps a constant exact.
        column -= origin
        column[is_missing] = 0
        sums, squares = (np.bincount(labels, terms, group_count) for terms in (column, column**2))
        yield (
            name,
            origin,
            np.stack(
                [sums, sizes - np.bincount(labels[is_missing], minlength=group_count), squares]
            ),
        )


def order_by_similarity(planes: pd.DataFrame) -> list[str]:
    """Return the tags of `planes` in the leaf order of a clustering by absolute correlation."""
    with IMPORT_LOCK:
        from scipy.cluster.hierarchy import leaves_list, linkage

    if planes.shape[1] < 3:
        return list(planes)
    dissimilarity = (1 - compute_correlations(planes).abs().to_numpy()).clip(0)
    tree = linkage(
        dissimilarity[np.triu_indices(len(dissimilarity), 1)], "average", optimal_ordering=True
    )
    return list(planes.columns[leaves_list(tree)])
