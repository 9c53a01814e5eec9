"""SOM training: batch training in NumPy; initialisation and online training through MiniSom."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.core.import_lock import IMPORT_LOCK
from workbench.core.mapreduce import limit_blas_threads
from workbench.core.progress import SILENT, Progress
from workbench.core.records import Array
from workbench.states.lattice import Lattice
from workbench.states.matching import RowBlock
from workbench.states.settings import Initialisation, Training
from workbench.stats.moments import map_row_blocks
from workbench.stats.pca import compute_principal_axes

#: Enough rows to find the first two principal components.
INITIALISATION_ROWS = 1000
#: Scaled rows are cached between epochs up to this many values, and recomputed above it.
MAX_CACHED_CELLS = 2**23
#: Above this radius each vector averages so many neurons' rows that a subsample gives the same map.
ROUGH_RADIUS, ROUGH_ROWS_PER_NEURON, MIN_ROUGH_ROWS = 1.5, 6, 2000
INITIAL_LEARNING_RATE, FINAL_LEARNING_RATE = 0.5, 0.02


class TrainingData:
    """A table with missing values, and the standardisation that a map applies to it."""

    def __init__(self, values: Array, mean: Array, scale: Array) -> None:
        self.values, self.mean, self.scale = values, mean, scale
        self._cache: dict[int, RowBlock] = {}

    def scale_rows(self, rows: Any) -> Array:
        """Return the standardised values at the index or slice `rows`."""
        return (self.values[rows] - self.mean) / self.scale

    def get_block(self, rows: slice) -> RowBlock:
        """Return the slice `rows` as a `RowBlock`, which is cached if the table is small."""
        block = self._cache.get(rows.start) or RowBlock.from_values(
            self.values[rows], self.mean, self.scale
        )
        if self.values.size <= MAX_CACHED_CELLS:
            self._cache[rows.start] = block
        return block


@dataclass(frozen=True)
class TrainingSchedule:
    """The number of epochs, the neighbourhood radii in neurons, and the algorithm."""

    epochs: int
    radius: float | None
    final_radius: float
    training: Training = "batch"
    start: Initialisation = "linear"

    def compute_radii(self, lattice: Lattice) -> Array:
        """Return each epoch's radius on `lattice`, decreasing geometrically to `final_radius`."""
        initial_radius = self.radius or max(max(lattice.shape) / 4, self.final_radius)
        return np.geomspace(initial_radius, self.final_radius, self.epochs)


@limit_blas_threads()  # On a busy PC, threads make so many small products ten times slower.
def train_som(
    rows: TrainingData,
    lattice: Lattice,
    schedule: TrainingSchedule,
    seed: int,
    progress: Progress = SILENT,
) -> Array:
    """Train a Kohonen map on `rows`, and return its scaled vectors with shape (neurons, tags)."""
    rng = np.random.default_rng(seed)
    row_count = len(rows.values)
    rough_count = min(row_count, max(ROUGH_ROWS_PER_NEURON * lattice.size, MIN_ROUGH_ROWS))
    rough = TrainingData(
        rows.values[rng.choice(row_count, rough_count, replace=False)], rows.mean, rows.scale
    )
    sample = np.nan_to_num(rough.scale_rows(slice(INITIALISATION_ROWS)))
    vectors = _initialise_vectors(sample, lattice, schedule.start, seed)
    radii = schedule.compute_radii(lattice)
    rates = np.geomspace(INITIAL_LEARNING_RATE, FINAL_LEARNING_RATE, len(radii))
    for (radius, rate), subprogress in progress.track_items(list(zip(radii, rates, strict=True))):
        if schedule.training == "batch":
            is_rough_phase = radius > max(ROUGH_RADIUS, radii[-1])
            vectors = run_batch_epoch(
                rough if is_rough_phase else rows, vectors, lattice, radius, subprogress
            )
        else:
            order = rng.permutation(row_count)
            vectors = _run_online_epoch(rows, order, vectors, lattice, radius, rate, subprogress)
    return vectors


def run_batch_epoch(
    rows: TrainingData, vectors: Array, lattice: Lattice, radius: float, progress: Progress = SILENT
) -> Array:
    """Return `vectors` after one batch update: the means of `rows`, weighted by a Gaussian kernel.

    `radius` is the kernel's standard deviation on `lattice`, in neurons.
    """

    def sum_block(row_slice: slice) -> Array:
        block = rows.get_block(row_slice)
        return block.sum_by_group(block.find_nearest(vectors)[0], lattice.size)

    sums, counts = lattice.compute_neighbourhood_kernel(radius) @ sum(
        map_row_blocks(sum_block, rows.values.shape, progress)
    )
    return np.divide(sums, counts, out=vectors.copy(), where=counts > 0)


def compute_u_matrix(vectors: Array, lattice: Lattice) -> Array:
    """Return each of the `vectors`' mean distance to its neighbours, relative to the largest."""
    if not np.ptp(vectors, axis=0).any():
        return np.zeros(lattice.size)
    return _make_minisom(vectors, lattice).distance_map("mean").T.ravel()


def _initialise_vectors(sample: Array, lattice: Lattice, start: Initialisation, seed: int) -> Array:
    tag_count = sample.shape[1]
    if start == "random" or len(sample) < 2:
        som = _make_minisom(np.zeros((lattice.size, tag_count)), lattice, seed)
        som.random_weights_init(sample if len(sample) else np.zeros((1, tag_count)))
        return _get_vectors(som)
    # MiniSom lays the first component along its x, which must be the longer side. It also needs
    # two tags, and spans one unit whatever the data's spread.
    is_portrait = lattice.shape[0] > lattice.shape[1]
    landscape = Lattice((min(lattice.shape), max(lattice.shape)))
    som = _make_minisom(np.zeros((lattice.size, tag_count + 1)), landscape)
    with warnings.catch_warnings(action="ignore"):  # A map of one row is valid.
        som.pca_weights_init(np.pad(sample, [(0, 0), (0, 1)]))
    plane = (som.get_weights().reshape(lattice.size, -1) if is_portrait else _get_vectors(som))[
        :, :tag_count
    ]
    mean = sample.mean(0)
    variances, axes = compute_principal_axes((sample - mean).T @ (sample - mean) / len(sample))
    return mean + (plane - mean) @ (axes.T * np.sqrt(variances)) @ axes


def _run_online_epoch(
    rows: TrainingData,
    order: Array,
    vectors: Array,
    lattice: Lattice,
    radius: float,
    learning_rate: float,
    progress: Progress,
) -> Array:
    som = _make_minisom(vectors, lattice, learning_rate=learning_rate)
    weights, kernel = (
        som.get_weights(),
        lattice.compute_neighbourhood_kernel(radius).reshape(*lattice.shape, *lattice.shape),
    )
    # With an even number of hexagonal rows, MiniSom's own neighbourhood shifts the other rows
    # than its distance map does.
    som.neighborhood = lambda winner, sigma: kernel[winner[::-1]].T
    for step, row_index in enumerate(order):
        if step % 50 == 0:
            progress.update(step / len(order))
        row = rows.scale_rows(row_index)
        if (is_missing := np.isnan(row)).any():  # A gap neither picks the neuron nor moves it.
            distances = np.nansum((weights - row) ** 2, axis=2)
            winner = np.unravel_index(distances.argmin(), distances.shape)
            som.update(np.where(is_missing, weights, row), winner, 0, 1)
        else:
            som.update(row, som.winner(row), 0, 1)
    return _get_vectors(som)


def _make_minisom(vectors: Array, lattice: Lattice, seed: int = 0, **options: float) -> Any:
    """A MiniSom that holds these vectors. It indexes them by column, then row."""
    with IMPORT_LOCK:
        from minisom import MiniSom

    rows, columns = lattice.shape
    tag_count = vectors.shape[1]
    som = MiniSom(columns, rows, tag_count, topology=lattice.topology, random_seed=seed, **options)
    som.get_weights()[:] = vectors.reshape(rows, columns, tag_count).swapaxes(0, 1)
    return som


def _get_vectors(som: Any) -> Array:
    weights = som.get_weights()
    return weights.swapaxes(0, 1).reshape(-1, weights.shape[2])
