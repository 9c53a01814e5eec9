"""The ridge solution for a network's output weights, β = (I/A + S)⁻¹D."""

from collections.abc import Sequence

import numpy as np

from workbench.core.import_lock import IMPORT_LOCK
from workbench.core.records import Array
from workbench.models.networks.network import HiddenLayer, Network
from workbench.models.networks.normal_equations import NormalEquations

#: The default layer's features vary far more than the published one's. Their penalty is this
#: many times 1/A, so that the same values of A suit both.
PENALTY_SCALE = 1024.0
#: Linear terms are penalised this many times less than nodes, as they extrapolate better.
LINEAR_PENALTY_DIVISOR = 16
#: Below this fraction of its trace, a penalty may not make a rounded S positive definite.
MIN_RELATIVE_PENALTY = 1e-13


class RidgeSolver:
    """The Cholesky factorisation of `gram` plus the diagonal `penalties`, in `gram`'s precision.

    Only the first `len(penalties)` features are used.
    """

    def __init__(self, gram: Array, penalties: Array) -> None:
        with IMPORT_LOCK:
            from scipy.linalg import cholesky

        system = gram[: len(penalties), : len(penalties)].copy()
        min_penalty = MIN_RELATIVE_PENALTY * np.trace(system)
        system[np.diag_indices_from(system)] += np.maximum(penalties, min_penalty)
        self._penalties = penalties
        if system.dtype == np.float32:  # NumPy's routine would convert it to double precision.
            self._upper = cholesky(system.T, lower=True, overwrite_a=True, check_finite=False).T
        else:
            self._upper = np.linalg.cholesky(system.T).T

    def solve_nested(self, moments: Array, feature_counts: Sequence[int]) -> Array:
        """Return β [feature, count, target] for each of `feature_counts`, zero-padded.

        One factorisation serves every count: a smaller system's factor is a leading block of it.
        """
        with IMPORT_LOCK:
            from scipy.linalg import solve_triangular

        size = len(self._upper)
        moments = moments[:size].astype(self._upper.dtype, copy=False)
        forward = solve_triangular(self._upper, moments, trans="T", check_finite=False)
        is_included = np.arange(size)[:, None] < feature_counts
        truncated = (forward[:, None] * is_included[..., None]).reshape(size, -1)
        betas = solve_triangular(self._upper, truncated, check_finite=False)
        return betas.reshape(size, len(feature_counts), -1)

    def solve_all(self, moments: Array) -> Array:
        """Return β [feature, target] for all features."""
        return self.solve_nested(moments, [len(self._upper)])[:, 0]

    def refine_solution(self, beta: Array, gradient: Array) -> tuple[Array, Array]:
        """Apply one step of iterative refinement to `beta`, given `gradient` = Hᵀ(T − Hβ).

        Also returns each target's squared change in the fitted values.
        """
        residual = gradient - self._penalties[:, None] * beta
        step = self.solve_all(residual)
        return beta + step, (step * residual).sum(axis=0)


def compute_penalties(layer: HiddenLayer, regularisation: float) -> Array:
    """Return each feature's ridge penalty for the paper's A, `regularisation`."""
    node_penalty = (PENALTY_SCALE if layer.direct else 1) / regularisation
    penalties = np.full(layer.linear_feature_count + layer.node_count, node_penalty)
    penalties[1 : layer.linear_feature_count] /= LINEAR_PENALTY_DIVISOR
    penalties[0] = 0 if layer.direct else 1e30  # The published forms have no constant.
    return penalties


def solve_weights(
    layer: HiddenLayer,
    equations: NormalEquations,
    node_counts: Sequence[int],
    regularisation: float,
) -> Array:
    """Return β [feature, L, target] for each L in `node_counts`, up to the largest's features."""
    feature_counts = [layer.linear_feature_count + count for count in node_counts]
    penalties = compute_penalties(layer, regularisation)[: max(feature_counts)]
    return RidgeSolver(equations.gram, penalties).solve_nested(equations.moments, feature_counts)


def solve_network(
    layer: HiddenLayer,
    equations: NormalEquations,
    offset: Array,
    node_counts: Sequence[int],
    regularisations: Sequence[float],
) -> Network:
    """Return the network with each target's own L (`node_counts`) and A (`regularisations`)."""
    beta = np.zeros((layer.linear_feature_count + max(node_counts), len(node_counts)))
    for regularisation in set(regularisations):
        targets = np.flatnonzero(np.equal(regularisations, regularisation))
        counts = np.take(node_counts, targets).tolist()
        betas = solve_weights(layer, equations, counts, regularisation)
        beta[: len(betas), targets] = betas[:, np.arange(len(targets)), targets]
    beta[0] += offset
    return Network(layer=layer.truncate_nodes(max(node_counts)), beta=beta)
