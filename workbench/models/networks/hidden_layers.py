"""Construction of the hidden layers of the extreme learning machines IDELM and AELM."""

from collections.abc import Sequence

import numpy as np

from workbench.core.mapreduce import split_rows
from workbench.core.progress import SILENT, Progress
from workbench.core.records import Array
from workbench.models.networks.network import BLOCK_ROWS, HiddenLayer
from workbench.models.networks.normal_equations import accumulate_equations
from workbench.stats.least_squares import fit_least_squares

#: AELM's paper gives no rule for its size, and no penalty: these are searched.
AELM_NODES = (5, 10, 20, 40, 80)
AELM_REGULARISATION = (2.0**0, 2.0**8, 2.0**16, 2.0**24)
#: IDELM's grid of L and A, unless the user gives another.
IDELM_NODES = (50, 100, 200, 400, 700, 1000)
IDELM_REGULARISATION = (1, 4, 16, 64, 256, 1024, 4096, 16384, 65536)
MAX_NODES = 20_000


def build_idelm_layer(
    inputs: Array, node_count: int, seed: int, published: bool = False
) -> HiddenLayer:
    """Build a random layer of `node_count` nodes, scaled to `inputs` [row, input].

    Inputs are standardised, or scaled to [-1, 1] if `published`.
    """
    centre, gain = _fit_min_max_scaling(inputs) if published else _fit_standard_scaling(inputs)
    return build_random_layer(centre, gain, node_count, seed, published)


def build_random_layer(
    centre: Array, gain: Array, node_count: int, seed: int, published: bool
) -> HiddenLayer:
    """Draw `node_count` IDELM nodes for inputs scaled by `centre` and `gain`.

    With the same `seed`, a smaller layer is a prefix of a larger one.
    """
    input_count = len(centre)
    weight_rng, mask_rng = np.random.default_rng(seed).spawn(2)
    if published:
        weights = weight_rng.uniform(-1, 1, (node_count, input_count + 1)).T
        return HiddenLayer(
            centre=centre, gain=gain, weights=weights, activation="sigmoid", direct=False
        )
    weights = weight_rng.normal(size=(node_count, input_count + 1))
    # Every second node has a fan-in of one to three inputs: most of a plant's curvature lies in
    # single set-points and pairs, which nodes that combine dozens of inputs represent poorly.
    fan_in = np.resize([input_count, 1, input_count, 2, input_count, 3], node_count)
    weights[:, 1:] *= mask_rng.random((node_count, input_count)).argsort(axis=1) < fan_in[:, None]
    weights[:, 1:] /= np.linalg.norm(weights[:, 1:], axis=1, keepdims=True)
    # Some nodes have larger weights, to fit sharp nonlinearities. The benefit is greater with fewer
    # inputs.
    weights *= (1 + 6 / input_count) ** np.resize([0, 0, 0.5, 0, 1], node_count)[:, None]
    return HiddenLayer(centre=centre, gain=gain, weights=weights.T, activation="tanh", direct=True)


def build_aelm_layer(
    sample: Array,
    inputs: Array,
    targets: Array,
    blocks: Sequence[Array | slice],
    node_count: int,
    seed: int,
    progress: Progress = SILENT,
) -> HiddenLayer:
    """Build AELM's layer, [ω b] = P·T·x̃⁺: random combinations of the targets' linear fits.

    The fits use the rows in `blocks`. `sample` holds the inputs' extremes, for scaling.
    """
    centre, gain = _fit_min_max_scaling(sample)
    no_nodes = np.empty((len(centre) + 1, 0))
    linear_layer = HiddenLayer(
        centre=centre, gain=gain, weights=no_nodes, activation="pid", direct=True
    )
    target_extremes = [
        reduction(targets[rows], axis=0) for rows in blocks for reduction in (np.min, np.max)
    ]
    target_centre, target_gain = _fit_min_max_scaling(np.array(target_extremes))
    equations = accumulate_equations(
        linear_layer, inputs, targets, blocks, target_centre, progress=progress
    )
    coefficients = fit_least_squares(equations.gram, equations.moments * target_gain, rcond=1e-12)
    mixing_matrix = np.random.default_rng(seed).uniform(-1, 1, (node_count, targets.shape[1]))
    return linear_layer.model_copy(
        update={"weights": coefficients @ mixing_matrix.T, "direct": False}
    )


def compute_target_offset(layer: HiddenLayer, targets: Array) -> Array:
    """Return the offset to subtract from `targets` [row, target] before fitting `layer`.

    It is the mean, or the mid-range for the published forms, which scale to [-1, 1].
    """
    return targets.mean(axis=0, dtype=float) if layer.direct else _fit_min_max_scaling(targets)[0]


def _fit_min_max_scaling(values: Array) -> tuple[Array, Array]:
    low, high = values.min(axis=0).astype(float), values.max(axis=0).astype(float)
    return (low + high) / 2, compute_gain((high - low) / 2, high)


def _fit_standard_scaling(values: Array) -> tuple[Array, Array]:
    centre = values.mean(axis=0, dtype=float)
    blocks = split_rows(len(values), BLOCK_ROWS)
    sum_of_squares = np.sum([((values[rows] - centre) ** 2).sum(axis=0) for rows in blocks], axis=0)
    return centre, compute_gain(np.sqrt(sum_of_squares / len(values)), centre)


def compute_gain(scale: Array, magnitude: Array) -> Array:
    """Return 1 / `scale`, or 0 for a constant column: one negligible beside `magnitude`."""
    return np.divide(1, scale, out=np.zeros_like(scale), where=scale > 1e-10 * np.abs(magnitude))
