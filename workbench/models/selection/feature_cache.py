"""IDELM's features of every row, computed once for all outputs, folds and probe models."""

import numpy as np

from workbench.core.mapreduce import map_blocks, split_rows
from workbench.core.progress import Progress
from workbench.core.records import Array
from workbench.models.networks.network import BLOCK_ROWS, HiddenLayer, SinglePrecisionLayer

MAX_CACHE_BYTES = 300_000_000


class FeatureCache:
    """The features of `inputs` for as many leading nodes of `layer` as fit in `max_bytes`.

    It serves every `SinglePrecisionLayer` that is a prefix of those nodes.
    """

    def __init__(
        self,
        inputs: Array,
        layer: HiddenLayer,
        progress: Progress,
        max_bytes: int = MAX_CACHE_BYTES,
    ) -> None:
        max_nodes = max_bytes // (4 * len(inputs)) - layer.linear_feature_count
        self._inputs = inputs
        self._layer = SinglePrecisionLayer(**dict(layer.truncate_nodes(max(max_nodes, 0))))
        if self._layer.node_count:
            feature_count = layer.linear_feature_count + self._layer.node_count
            self._features = np.empty((len(inputs), feature_count), np.float32)
            list(map_blocks(self._fill_rows, split_rows(len(inputs), BLOCK_ROWS // 8), progress))

    def get_features(self, layer: HiddenLayer, rows: Array) -> Array:
        """Return a new array of `layer`'s features [row, feature] at `rows`, cached or not."""
        if self._is_cached(layer):
            return self._features[rows, : layer.linear_feature_count + layer.node_count]
        return layer.compute_features(self._inputs[rows])

    def _fill_rows(self, rows: slice) -> None:
        """This transposes, which is fast only if `rows` are few enough for the CPU cache."""
        self._features[rows] = self._layer.compute_features(self._inputs[rows])

    def _is_cached(self, layer: HiddenLayer) -> bool:
        cached = self._layer
        return (
            isinstance(layer, SinglePrecisionLayer)
            and 0 < layer.node_count <= cached.node_count
            and (layer.activation, layer.direct) == (cached.activation, cached.direct)
            and np.array_equal(layer.centre, cached.centre)
            and np.array_equal(layer.gain, cached.gain)
            and np.array_equal(layer.weights, cached.weights[:, : layer.node_count])
        )
