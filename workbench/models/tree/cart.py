"""CART, and the search for its complexity parameter. One grown tree is pruned to every CP."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from workbench.core.futures import run_cancellable
from workbench.core.import_lock import IMPORT_LOCK
from workbench.core.mapreduce import map_blocks
from workbench.core.progress import SILENT, Progress
from workbench.core.records import Array, Record
from workbench.models.settings import DEFAULT_CPS
from workbench.models.tree.arrays import TreeEnsemble, build_tree, convert_sklearn_tree
from workbench.stats.metrics import compute_rms


@dataclass(frozen=True)
class TreeNode:
    """One node of a tree, for display."""

    #: The splits that lead to it: the input index, whether the input is above the threshold, and
    #: the threshold.
    path: tuple[tuple[int, bool, float], ...]
    value: float
    row_count: int
    is_leaf: bool


class Cart(Record):
    """A regression tree, with the node statistics that cost-complexity pruning needs."""

    tree: TreeEnsemble
    #: Each node's row count, and its sum of squared residuals.
    row_counts: Array
    squared_errors: Array

    def prune(self, cp: float) -> Cart:
        """Return the subtree that minimises error + `cp` × root error × leaves, as rpart does."""
        tree = self.tree
        left, right = tree.children.T
        is_leaf = left == right
        cost = self.squared_errors + cp * self.squared_errors[0]
        levels = list(_iterate_levels(tree.children, is_leaf))
        for level in reversed(levels):
            splits = level[~is_leaf[level]]
            subtree_cost = cost[left[splits]] + cost[right[splits]]
            is_leaf[splits] = cost[splits] <= subtree_cost
            cost[splits] = np.minimum(cost[splits], subtree_cost)
        kept = np.sort(np.concatenate(list(_iterate_levels(tree.children, is_leaf))))
        left, right = np.searchsorted(kept, tree.children[kept]).T
        node_arrays = (tree.feature[kept], tree.threshold[kept], tree.value[kept])
        return Cart(
            tree=build_tree(is_leaf[kept], left, right, *node_arrays),
            row_counts=self.row_counts[kept],
            squared_errors=self.squared_errors[kept],
        )

    def iterate_nodes(
        self, node: int = 0, path: tuple[tuple[int, bool, float], ...] = ()
    ) -> Iterator[TreeNode]:
        """Yield the nodes of the subtree at `node`, in pre-order."""
        tree = self.tree
        left, right = tree.children[node]
        yield TreeNode(path, float(tree.value[node]), int(self.row_counts[node]), left == right)
        if left != right:
            for above, child in ((False, left), (True, right)):
                split = (int(tree.feature[node]), above, float(tree.threshold[node]))
                yield from self.iterate_nodes(child, (*path, split))


class CpSearch(Record):
    """The validation errors of CART's complexity parameter (CP) values."""

    cps: tuple[float, ...]
    #: RMSE on the rows left out, as [split, CP].
    errors: Array

    @property
    def best_cp(self) -> float:
        """The CP of least mean error. Ties go to the smallest tree."""
        return -min(zip(self.errors.mean(axis=0), (-cp for cp in self.cps), strict=True))[1]


def grow_cart(
    inputs: Array,
    target: Array,
    *,
    max_depth: int | None = None,
    min_leaf_rows: int = 7,
    seed: int = 0,
    progress: Progress = SILENT,
) -> Cart:
    """Grow an unpruned tree. The default `min_leaf_rows` is rpart's."""
    with IMPORT_LOCK:
        from sklearn.tree import DecisionTreeRegressor

    model = DecisionTreeRegressor(
        max_depth=max_depth, min_samples_leaf=min_leaf_rows, random_state=seed
    )
    tree = run_cancellable(lambda: model.fit(inputs, target), progress).tree_
    row_counts = tree.n_node_samples.astype(np.int32)
    return Cart(
        tree=convert_sklearn_tree(tree),
        row_counts=row_counts,
        squared_errors=tree.impurity * row_counts,
    )


def make_repeated_folds(
    rows: Array, folds: int = 3, repeats: int = 3, seed: int = 0
) -> list[tuple[Array, Array]]:
    """Split `rows` by repeated random k-fold, into (training, validation) pairs."""
    rng = np.random.default_rng(seed)
    assignments = [rng.permutation(len(rows)) % folds for _ in range(repeats)]
    return [
        (rows[assignment != fold], rows[assignment == fold])
        for assignment in assignments
        for fold in range(folds)
    ]


def search_cp(
    inputs: Array,
    target: Array,
    splits: Sequence[tuple[Array, Array]],
    cps: Sequence[float] = DEFAULT_CPS,
    *,
    seed: int = 0,
    progress: Progress = SILENT,
) -> CpSearch:
    """Return the RMSE of each of `cps` on each (training, validation) pair in `splits`."""

    def compute_errors(split: tuple[Array, Array]) -> list[float]:
        train, validation = split
        cart = grow_cart(inputs[train], target[train], seed=seed, progress=progress)
        residuals = (
            cart.prune(cp).tree.predict(inputs[validation]) - target[validation] for cp in cps
        )
        return [float(compute_rms(residual)) for residual in residuals]

    return CpSearch(
        cps=tuple(cps), errors=np.array(list(map_blocks(compute_errors, splits, progress)))
    )


def _iterate_levels(children: Array, is_leaf: Array) -> Iterator[Array]:
    level = np.zeros(1, int)
    while len(level):
        yield level
        level = children[level[~is_leaf[level]]].ravel()
