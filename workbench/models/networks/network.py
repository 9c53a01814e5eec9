"""A network with one hidden layer: the form of IDELM, AELM and the linear model."""

from typing import Literal

import numpy as np

from workbench.core.mapreduce import split_rows
from workbench.core.records import Array, Record

#: Rows whose node outputs are held at once.
BLOCK_ROWS = 2048


class HiddenLayer(Record):
    """Maps inputs to features: a constant, the scaled inputs if `direct`, then the nodes.

    Inputs are scaled as `(inputs - centre) * gain`. The field names are keys of the JSON
    file that `FolderModel.save` writes.
    """

    centre: Array
    gain: Array
    #: A column for each node: its bias, then its weight on each scaled input.
    weights: Array
    activation: Literal["tanh", "sigmoid", "pid"]
    direct: bool

    @property
    def node_count(self) -> int:
        return self.weights.shape[1]

    @property
    def linear_feature_count(self) -> int:
        """The number of features before the nodes: the constant and any direct inputs."""
        return 1 + self.direct * len(self.centre)

    def truncate_nodes(self, node_count: int) -> HiddenLayer:
        """Return a copy with only the first `node_count` nodes."""
        return self.model_copy(update={"weights": self.weights[:, :node_count].copy()})

    def compute_features(self, inputs: Array, dtype: type = float) -> Array:
        """Return the feature matrix H [row, feature] of `inputs` [row, input], as `dtype`."""
        # Built feature by feature, so that the nodes are one contiguous block to work in place on.
        scaled: Array = np.ones((len(self.centre) + 1, len(inputs)), dtype)
        scaled[1:] = ((inputs - self.centre) * self.gain).T
        features: Array = np.empty(
            (self.linear_feature_count + self.node_count, len(inputs)), dtype
        )
        features[: self.linear_feature_count] = scaled[: self.linear_feature_count]
        activations = features[self.linear_feature_count :]
        np.matmul(self.weights.T.astype(dtype, copy=False), scaled, out=activations)
        if self.activation == "tanh":
            np.tanh(activations, out=activations)
        else:
            sigmoid = 0.5 + 0.5 * np.tanh(0.5 * activations)  # This form cannot overflow.
            activations[:] = (
                sigmoid if self.activation == "sigmoid" else activations + sigmoid * (2 - sigmoid)
            )
        return features.T


class SinglePrecisionLayer(HiddenLayer):
    """Computes nodes in float32, four times faster, for model selection and fitting.

    Fits still accumulate in float64, for stability. A stored model has a `HiddenLayer`.
    """

    def compute_features(self, inputs: Array, dtype: type = np.float32) -> Array:
        """Compute the features in float32, and return them as `dtype`."""
        return super().compute_features(inputs, np.float32).astype(dtype, copy=False)


class Network(Record):
    """A hidden layer and its output weights."""

    kind: Literal["network"] = "network"
    layer: HiddenLayer
    #: A row for each feature, and a column for each target if there are several.
    beta: Array

    def predict(self, inputs: Array) -> Array:
        """Predict `inputs` [row, input], in blocks of `BLOCK_ROWS` rows."""
        predicted = np.empty((len(inputs), *self.beta.shape[1:]))
        for rows in split_rows(len(inputs), BLOCK_ROWS):
            predicted[rows] = self.layer.compute_features(inputs[rows]) @ self.beta
        return predicted
