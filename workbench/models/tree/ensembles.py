"""Random forests and gradient boosting: grown by scikit-learn, and kept as arrays."""

from functools import partial
from itertools import count

import numpy as np

from workbench.core.futures import run_cancellable
from workbench.core.import_lock import IMPORT_LOCK
from workbench.core.mapreduce import map_blocks
from workbench.core.progress import SILENT, Progress
from workbench.core.records import Array, Record
from workbench.models.tree.arrays import (
    TreeEnsemble,
    build_tree,
    concatenate_trees,
    convert_sklearn_tree,
)
from workbench.stats.sampling import sample_indices

#: The maximum size of a bootstrap sample. It bounds a tree's size and time.
MAX_BOOTSTRAP_ROWS = 10_000
#: A tree's cost grows with its inputs, yet it splits on only a few dozen. With over twice
#: `MAX_SCREENED_INPUTS`, the first `SCREENING_TREES` trees see all inputs, and the rest only the
#: most important ones.
MAX_SCREENED_INPUTS, SCREENING_TREES = 60, 4
#: Boosting quantises each input to at most this many values.
MAX_BINS = 255
#: Boosting screens a wide table too, by a pilot fit of this many rounds, bins and rows.
SCREENING_ROUNDS, SCREENING_BINS, SCREENING_ROWS = 40, 51, 5000


class ForestClassifier(Record):
    """A random forest that predicts integer labels."""

    classes: Array
    #: `trees.predict` returns class probabilities.
    trees: TreeEnsemble

    def predict(self, inputs: Array) -> Array:
        """Return the most probable label for each row of `inputs`."""
        return self.classes[self.trees.predict(inputs).argmax(axis=1)]


def grow_forest(
    inputs: Array,
    target: Array,
    *,
    rows: Array | None = None,
    tree_count: int = 100,
    max_depth: int | None = None,
    min_leaf_rows: int = 5,
    seed: int = 0,
    class_count: int = 0,
    progress: Progress = SILENT,
) -> TreeEnsemble:
    """Grow a random forest of `tree_count` trees on `rows` (default: all rows).

    If `class_count` is not zero, `target` holds class indices from 0.
    """
    with IMPORT_LOCK:
        from sklearn.tree import DecisionTreeRegressor

    pool = np.arange(len(target)) if rows is None else rows
    # Squared error on one column per class is the Gini index, and no tree can lack a class.
    columns = np.eye(class_count)[target] if class_count else target[:, None]

    def grow_tree(input_indices: Array, tree_index: int) -> tuple[TreeEnsemble, Array]:
        """Return a tree on `input_indices`, and the importance of each of those inputs."""
        rng = np.random.default_rng([seed, tree_index])
        drawn, multiplicities = np.unique(
            rng.choice(pool, min(len(pool), MAX_BOOTSTRAP_ROWS)), return_counts=True
        )
        tree = DecisionTreeRegressor(
            max_depth=max_depth,
            min_samples_leaf=min_leaf_rows,
            max_features=max(len(input_indices) // 3, min(len(input_indices), 3)),
            random_state=rng.integers(2**31),
        )
        run_cancellable(
            lambda: tree.fit(inputs[drawn][:, input_indices], columns[drawn], multiplicities),
            progress,
        )
        grown = convert_sklearn_tree(tree.tree_, multi_output=class_count > 0)
        return grown.model_copy(
            update={"feature": input_indices[grown.feature]}
        ), tree.feature_importances_

    all_inputs = np.arange(inputs.shape[1], dtype=np.int16)
    screening_count = (
        min(tree_count, SCREENING_TREES)
        if len(all_inputs) > 2 * MAX_SCREENED_INPUTS
        else tree_count
    )
    screening_trees = list(
        map_blocks(
            partial(grow_tree, all_inputs),
            range(screening_count),
            progress.subprogress(0, screening_count / tree_count),
        )
    )
    selected_inputs = _select_important_inputs(
        np.sum([importances for _, importances in screening_trees], axis=0)
    )
    remaining_trees = map_blocks(
        partial(grow_tree, selected_inputs),
        range(screening_count, tree_count),
        progress.subprogress(screening_count / tree_count, 1),
    )
    return concatenate_trees(
        [tree for tree, _ in [*screening_trees, *remaining_trees]], 1 / tree_count
    )


def grow_classifier(
    inputs: Array,
    labels: Array,
    *,
    tree_count: int = 100,
    max_depth: int | None = 10,
    seed: int = 0,
    progress: Progress = SILENT,
) -> ForestClassifier:
    """Grow a random forest that predicts the integer `labels` from `inputs` [row, input]."""
    classes, codes = np.unique(labels, return_inverse=True)
    grown = grow_forest(
        inputs,
        codes,
        tree_count=tree_count,
        max_depth=max_depth,
        min_leaf_rows=1,
        seed=seed,
        class_count=len(classes),
        progress=progress,
    )
    return ForestClassifier(classes=classes, trees=grown)


def grow_boosting(
    inputs: Array,
    target: Array,
    *,
    robust: bool = False,
    rounds: int = 200,
    max_bins: int = MAX_BINS,
    seed: int = 0,
    progress: Progress = SILENT,
) -> TreeEnsemble:
    """Fit `rounds` of gradient boosting. If `robust`, minimise absolute error, to resist spikes."""
    input_indices = np.arange(inputs.shape[1])
    fit_trees = partial(_fit_boosted_trees, robust=robust, seed=seed)
    if len(input_indices) > 2 * MAX_SCREENED_INPUTS and rounds > SCREENING_ROUNDS:
        rows = sample_indices(len(target), SCREENING_ROWS)
        pilot, _ = fit_trees(
            inputs[rows],
            target[rows],
            SCREENING_ROUNDS,
            SCREENING_BINS,
            progress.subprogress(0, 0.2),
        )
        nodes = np.concatenate(pilot)
        splits = nodes[nodes["is_leaf"] == 0]
        input_indices = _select_important_inputs(
            np.bincount(splits["feature_idx"], splits["gain"], len(input_indices))
        )
        inputs, progress = inputs[:, input_indices], progress.subprogress(0.2, 1)
    trees, base = fit_trees(inputs, target, rounds, max_bins, progress)
    grown = [
        build_tree(
            nodes["is_leaf"].astype(bool),
            nodes["left"],
            nodes["right"],
            input_indices[nodes["feature_idx"]],
            nodes["num_threshold"],
            nodes["value"],
        )
        for nodes in trees
    ]
    return concatenate_trees(grown, base=base)


def _select_important_inputs(importances: Array) -> Array:
    """Return the ascending indices of the `MAX_SCREENED_INPUTS` greatest `importances`."""
    return np.sort(importances.argsort()[-MAX_SCREENED_INPUTS:]).astype(np.int16)


def _fit_boosted_trees(
    inputs: Array,
    target: Array,
    rounds: int,
    max_bins: int,
    progress: Progress,
    *,
    robust: bool,
    seed: int,
) -> tuple[list[Array], float]:
    """Return scikit-learn's structured array of each tree's nodes, and the base prediction."""
    with IMPORT_LOCK:
        from sklearn.ensemble import HistGradientBoostingRegressor
        from threadpoolctl import threadpool_limits

    call_counter = count()

    def report_round(*_: object) -> int:
        """Stands in for the score, which is the only hook between rounds. It always rises."""
        progress.update((call_index := next(call_counter)) / (2 * rounds + 2))
        return call_index

    model = HistGradientBoostingRegressor(
        loss="absolute_error" if robust else "squared_error",
        learning_rate=min(16 / rounds, 0.3),
        max_iter=rounds,
        max_leaf_nodes=16,
        max_bins=max_bins,
        min_samples_leaf=int(np.clip(len(target) // 100, 3, 40)),
        max_features=max(0.4, min(3 / inputs.shape[1], 1.0)),
        early_stopping=True,
        scoring=report_round,
        random_state=seed,
    )

    def fit_model() -> None:
        with threadpool_limits(1, user_api="openmp"):  # Several are grown at once.
            model.fit(inputs, target, X_val=inputs[:2], y_val=target[:2])

    # Sorting a wide table into bins comes before the first round, and has no hook.
    run_cancellable(fit_model, progress)
    return [tree.nodes for (tree,) in model._predictors], model._baseline_prediction.item()
