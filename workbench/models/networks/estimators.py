"""IDELM and AELM as scikit-learn estimators. Inside `on_cluster`, they are fitted there."""

from collections.abc import Sequence
from itertools import pairwise
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from workbench.core.mapreduce import map_blocks, split_rows
from workbench.core.records import Array
from workbench.models.networks import fitting, hidden_layers
from workbench.models.networks.grid_search import compute_fold_edges, search_grid
from workbench.models.networks.network import BLOCK_ROWS, HiddenLayer, Network

FLOAT_DTYPES = (np.float64, np.float32)


class _BaseELM(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """`network_` is the fitted model as plain arrays."""

    random_state: Any

    def predict(self, X: Any) -> Array:
        """Predict every target for `X` [row, input]."""
        check_is_fitted(self)
        inputs = validate_data(self, X, reset=False, dtype=FLOAT_DTYPES)
        blocks = split_rows(len(inputs), BLOCK_ROWS)
        if len(blocks) == 1:
            return self.network_.predict(inputs)
        predictions = map_blocks(lambda rows: self.network_.predict(inputs[rows]), blocks)
        return np.concatenate(list(predictions))

    def _validate_fit_input(self, X: Any, y: Any, min_samples: int = 1) -> tuple[Array, Array, int]:
        """Return the inputs, the targets as columns, and a seed."""
        inputs, targets = validate_data(
            self,
            X,
            y,
            dtype=FLOAT_DTYPES,
            multi_output=True,
            y_numeric=True,
            ensure_min_samples=min_samples,
        )
        self._is_single_target = targets.ndim == 1
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        return inputs, np.asarray(targets).reshape(len(inputs), -1), seed

    def _store_network(self, network: Network) -> Self:
        self.network_ = Network(layer=network.layer, beta=self._squeeze_target_axis(network.beta))
        return self

    def _squeeze_target_axis(self, per_target: Array) -> Any:
        return per_target.take(0, axis=-1) if self._is_single_target else per_target

    def _search_grid(
        self,
        layer: HiddenLayer,
        inputs: Array,
        targets: Array,
        node_counts: Sequence[int],
        regularisations: Sequence[float],
        folds: int,
    ) -> Self:
        offset = hidden_layers.compute_target_offset(layer, targets)
        fold_equations = [
            fitting.accumulate_shards(
                layer, offset, fitting.split_shards(inputs[start:stop], targets[start:stop])
            )
            for start, stop in pairwise(compute_fold_edges(len(inputs), folds))
        ]
        result = search_grid(layer, offset, fold_equations, node_counts, regularisations)
        self.cv_rmse_ = self._squeeze_target_axis(np.sqrt(result.squared_errors / len(inputs)))
        self.hidden_nodes_ = self._squeeze_target_axis(result.node_counts)
        self.regularisation_ = self._squeeze_target_axis(result.regularisation)
        return self._store_network(result.network)


class IDELM(_BaseELM):
    """A regularised extreme learning machine, fitted by map-reduce over blocks of rows.

    `hidden_nodes` is the paper's L and `regularisation` its A: a larger A fits more closely.
    `published` gives the paper's scaling and nodes. Inputs and targets need no scaling, and
    memory does not depend on the number of rows.
    """

    def __init__(
        self,
        hidden_nodes: int = 1000,
        regularisation: float = 256,
        *,
        published: bool = False,
        block_rows: int = BLOCK_ROWS,
        random_state: Any = 0,
    ) -> None:
        self.hidden_nodes = hidden_nodes
        self.regularisation = regularisation
        self.published = published
        self.block_rows = block_rows
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Fit `y` [row] or [row, target] on `X` [row, input]."""
        (node_count,), (regularisation,) = (
            _validate_node_counts([self.hidden_nodes]),
            _validate_regularisations([self.regularisation]),
        )
        check_scalar(self.block_rows, "block_rows", Integral, min_val=1)
        inputs, targets, seed = self._validate_fit_input(X, y)
        layer = hidden_layers.build_idelm_layer(inputs, node_count, seed, self.published)
        shards = fitting.split_shards(inputs, targets, self.block_rows)
        return self._store_network(
            fitting.fit_network(
                layer, hidden_layers.compute_target_offset(layer, targets), shards, regularisation
            )
        )


class IDELMCV(_BaseELM):
    """IDELM with each target's L and A chosen on `folds` unshuffled blocks of rows.

    After fitting, `cv_rmse_` is the error as [L, A] or [L, A, target], and `hidden_nodes_` and
    `regularisation_` are the choices.
    """

    def __init__(
        self,
        hidden_nodes: Sequence[int] = hidden_layers.IDELM_NODES,
        regularisation: Sequence[float] = hidden_layers.IDELM_REGULARISATION,
        folds: int = 5,
        *,
        published: bool = False,
        random_state: Any = 0,
    ) -> None:
        self.hidden_nodes = hidden_nodes
        self.regularisation = regularisation
        self.folds = folds
        self.published = published
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Choose each target's L and A by cross-validation, then refit on all of `X` and `y`."""
        node_counts, regularisations = (
            _validate_node_counts(self.hidden_nodes),
            _validate_regularisations(self.regularisation),
        )
        inputs, targets, seed = self._validate_fit_input(X, y, _validate_fold_count(self.folds))
        layer = hidden_layers.build_idelm_layer(inputs, max(node_counts), seed, self.published)
        return self._search_grid(layer, inputs, targets, node_counts, regularisations, self.folds)


class AELM(_BaseELM):
    """The ameliorated extreme learning machine. Fit all targets together: they shape its nodes.

    With no `hidden_nodes`, the number is chosen on `folds` unshuffled blocks of rows.
    """

    def __init__(
        self, hidden_nodes: int | None = None, *, folds: int = 5, random_state: Any = 0
    ) -> None:
        self.hidden_nodes = hidden_nodes
        self.folds = folds
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Fit `y` [row] or [row, target] on `X` [row, input]."""
        node_counts = _validate_node_counts(
            hidden_layers.AELM_NODES if self.hidden_nodes is None else [self.hidden_nodes]
        )
        inputs, targets, seed = self._validate_fit_input(X, y, _validate_fold_count(self.folds))
        blocks = fitting.split_even_blocks(len(inputs))
        layer = hidden_layers.build_aelm_layer(
            inputs, inputs, targets, blocks, max(node_counts), seed
        )
        return self._search_grid(
            layer, inputs, targets, node_counts, hidden_layers.AELM_REGULARISATION, self.folds
        )


def _validate_node_counts(node_counts: Any) -> list[int]:
    return _validate_numbers(
        node_counts, "hidden_nodes", Integral, min_val=1, max_val=hidden_layers.MAX_NODES
    )


def _validate_regularisations(regularisations: Any) -> list[float]:
    return _validate_numbers(regularisations, "regularisation", Real, min_val=1e-30, max_val=1e30)


def _validate_numbers(values: Any, name: str, number_type: type, **bounds: float) -> list[Any]:
    numbers = np.ravel(values).tolist()
    if not numbers or any(value != value for value in numbers):
        raise ValueError(f"{name} must hold one or more numbers, not {values!r}.")
    return [check_scalar(value, name, number_type, **bounds) for value in numbers]


def _validate_fold_count(folds: Any) -> int:
    return check_scalar(folds, "folds", Integral, min_val=2, max_val=100)
