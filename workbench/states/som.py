"""The self-organising map as a scikit-learn estimator."""

from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, Self, get_args

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from workbench.core.records import Array
from workbench.states.lattice import Lattice, suggest_shape
from workbench.states.matching import RowBlock, compute_squared_errors
from workbench.states.settings import FINAL_RADIUS, Initialisation, Topology, Training
from workbench.states.training import TrainingData, TrainingSchedule, compute_u_matrix, train_som
from workbench.stats.moments import compute_mean_and_std, map_row_blocks

MAX_NEURONS = 10_000


class SOM(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A self-organising map. NaN is a gap: it neither picks a row's neuron nor moves one.

    `shape` is the rows and columns of neurons, or None to suit the data. The Gaussian
    neighbourhood shrinks from `radius` (by default a quarter of the longer side) to
    `final_radius`. With `standardise`, distances count each tag in its standard deviations.

    After `fit`, `weights_[row, column]` is a neuron's reference vector in the units of the input.
    A tag with no reading at all has weights of 0.
    """

    def __init__(
        self,
        shape: tuple[int, int] | None = (24, 16),
        epochs: int = 10,
        *,
        topology: Topology = "hexagonal",
        training: Training = "batch",
        start: Initialisation = "linear",
        radius: float | None = None,
        final_radius: float = FINAL_RADIUS,
        standardise: bool = True,
        random_state: Any = 0,
    ) -> None:
        self.shape = shape
        self.epochs = epochs
        self.topology = topology
        self.training = training
        self.start = start
        self.radius = radius
        self.final_radius = final_radius
        self.standardise = standardise
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train the map on `X` (rows by tags, NaN for missing). `y` is ignored."""
        self._check_parameters()
        X = self._validate_input(X, reset=True)
        self.mean_, std = compute_mean_and_std(X)
        self.scale_ = std if self.standardise else np.ones_like(std)
        shape = suggest_shape(len(X)) if self.shape is None else self.shape
        lattice = Lattice((shape[0], shape[1]), self.topology)
        schedule = TrainingSchedule(
            self.epochs, self.radius, self.final_radius, self.training, self.start
        )
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        vectors = train_som(TrainingData(X, self.mean_, self.scale_), lattice, schedule, seed)
        self.weights_ = (self.mean_ + vectors * self.scale_).reshape(*lattice.shape, -1)
        self._n_features_out = lattice.size
        return self

    def predict(self, X: Any) -> Array:
        """Each row's neuron, numbered row by row, or -1 for a row with no reading."""

        def find_neurons(rows: Array, vectors: Array) -> Array:
            return np.where(
                np.isnan(rows).all(1), -1, RowBlock.from_values(rows).find_nearest(vectors)[0]
            )

        return self._apply_in_blocks(X, find_neurons)

    def fit_predict(self, X: Any, y: Any = None) -> Array:
        """Train on `X` and return each row's neuron."""
        return self.fit(X).predict(X)

    def transform(self, X: Any) -> Array:
        """Each row's distance to every neuron."""

        def compute_distances(rows: Array, vectors: Array) -> Array:
            is_observed, rows = ~np.isnan(rows), np.nan_to_num(rows)
            squares = (rows**2).sum(1)[:, None] - 2 * rows @ vectors.T + is_observed @ vectors.T**2
            return np.sqrt(squares.clip(0))

        return self._apply_in_blocks(X, compute_distances)

    def quantisation_error(self, X: Any) -> float:
        """The mean distance from a row to its neuron."""

        def compute_distances(rows: Array, vectors: Array) -> Array:
            rows = rows[~np.isnan(rows).all(1)]
            return np.sqrt(
                compute_squared_errors(
                    rows, vectors[RowBlock.from_values(rows).find_nearest(vectors)[0]]
                ).sum(1)
            )

        return float(self._apply_in_blocks(X, compute_distances).mean())

    def topographic_error(self, X: Any) -> float:
        """Return the fraction of the rows of `X` whose two nearest neurons are not adjacent."""

        def find_two_nearest(rows: Array, vectors: Array) -> Array:
            return (
                RowBlock.from_values(rows[~np.isnan(rows).all(1)]).find_nearest(vectors, ranks=2).T
            )

        pairs = self._apply_in_blocks(X, find_two_nearest)
        return float(self._lattice.are_non_adjacent(*pairs.T).mean())

    def score(self, X: Any, y: Any = None) -> float:
        """Return the negative quantisation error on `X`."""
        return -self.quantisation_error(X)

    def distance_map(self) -> Array:
        """The U-matrix, by row and column, from 0 to 1."""
        return compute_u_matrix(self._vectors, self._lattice).reshape(self._lattice.shape)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    @property
    def _lattice(self) -> Lattice:
        return Lattice(self.weights_.shape[:2], self.topology)

    @property
    def _vectors(self) -> Array:
        check_is_fitted(self)
        return (self.weights_.reshape(-1, self.n_features_in_) - self.mean_) / self.scale_

    def _apply_in_blocks(self, X: Any, function: Callable[[Array, Array], Array]) -> Array:
        vectors = self._vectors
        rows = TrainingData(self._validate_input(X, reset=False), self.mean_, self.scale_)
        results = map_row_blocks(
            lambda block: function(rows.scale_rows(block), vectors), rows.values.shape
        )
        return np.concatenate(list(results))

    def _validate_input(self, X: Any, reset: bool) -> Array:
        dtypes = [np.float64, np.float32]
        return validate_data(self, X, reset=reset, dtype=dtypes, ensure_all_finite="allow-nan")

    def _check_parameters(self) -> None:
        if self.shape is not None:
            if np.shape(self.shape) != (2,):
                raise ValueError(f"shape must be (rows, columns), not {self.shape!r}.")
            for side in self.shape:
                check_scalar(side, "shape", Integral, min_val=1)
            if self.shape[0] * self.shape[1] > MAX_NEURONS:
                raise ValueError(f"shape {self.shape} is over the limit of {MAX_NEURONS} neurons.")
        check_scalar(self.epochs, "epochs", Integral, min_val=1)
        check_scalar(self.final_radius, "final_radius", Real, min_val=0.01)
        if self.radius is not None:
            check_scalar(self.radius, "radius", Real, min_val=0.01)
        for name, literal_type in (
            ("topology", Topology),
            ("training", Training),
            ("start", Initialisation),
        ):
            if (value := getattr(self, name)) not in get_args(literal_type):
                raise ValueError(f"{name} must be one of {get_args(literal_type)}, not {value!r}.")
