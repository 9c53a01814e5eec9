"""The published heat-rate model: one CART on the conditions and the valve states."""

import numpy as np

from workbench.burners.block_averages import PatternBlocks
from workbench.burners.wall import BurnerWall
from workbench.core.progress import Progress
from workbench.core.records import Array, Record
from workbench.models.tree.arrays import TreeEnsemble
from workbench.models.tree.cart import CpSearch, grow_cart, make_repeated_folds, search_cp
from workbench.stats.metrics import compute_metrics


class HeatRateTree(Record):
    """The tree pruned at the best complexity parameter (CP), and the search for that CP."""

    tree: TreeEnsemble
    search: CpSearch
    #: For each CP: the leaf count, and the RMSE, MAE and R² on the test data.
    test_scores: list[tuple[int, float, float, float]]


def fit_heat_rate_tree(
    training: PatternBlocks,
    test: PatternBlocks,
    wall: BurnerWall,
    cps: tuple[float, ...],
    seed: int,
    progress: Progress,
) -> HeatRateTree:
    """Choose among `cps` by repeated cross-validation on `training`, and score each on `test`."""

    def build_inputs(blocks: PatternBlocks) -> Array:
        return np.hstack(
            [blocks.readings.conditions, wall.to_valve_states(blocks.readings.patterns)]
        )

    training_inputs, test_inputs = build_inputs(training), build_inputs(test)
    folds = make_repeated_folds(np.arange(len(training)), seed=seed)
    search = search_cp(
        training_inputs, training.heat_rate, folds, cps, seed=seed, progress=progress
    )
    unpruned = grow_cart(training_inputs, training.heat_rate, seed=seed)
    trees, scores = {cp: unpruned.prune(cp).tree for cp in cps}, []
    for tree in map(trees.__getitem__, cps):
        metrics = compute_metrics(test.heat_rate, tree.predict(test_inputs))
        scores.append(((len(tree.value) + 1) // 2, metrics["rmse"], metrics["mae"], metrics["r2"]))
    return HeatRateTree(tree=trees[search.best_cp], search=search, test_scores=scores)
