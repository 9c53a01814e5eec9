"""The tree-based candidates, each as a function that tunes it on some folds of a task."""

from functools import cache

import numpy as np

from workbench.core.mapreduce import map_blocks
from workbench.core.progress import Progress
from workbench.core.records import Array
from workbench.core.text import format_count
from workbench.models.output_model import Model
from workbench.models.selection.candidate import TunedCandidate
from workbench.models.selection.task import LearningTask, Splits
from workbench.models.tree.cart import Cart, CpSearch, grow_cart, make_repeated_folds, search_cp
from workbench.models.tree.ensembles import MAX_BINS, MAX_BOOTSTRAP_ROWS, grow_boosting, grow_forest
from workbench.stats.sampling import subsample_evenly

#: The maximum rows times inputs for CART and for boosting. Rows are subsampled evenly.
MAX_CART_CELLS, MAX_BOOSTING_CELLS = 2_000_000, 4_000_000
#: A low-fidelity fit divides its rows, rounds and bins by this, down to these minimums.
LOW_FIDELITY_DIVISOR, LOW_FIDELITY_MIN_ROWS, LOW_FIDELITY_MIN_ROUNDS = 5, 3000, 40
#: Trees that suffice to validate a forest, since more only reduce its variance: at low fidelity, on
#: one fold, and on all folds.
LOW_FIDELITY_TREES, SINGLE_FOLD_TREES, CROSS_VALIDATION_TREES = 8, 10, 25


def tune_forest(task: LearningTask, folds: Splits, progress: Progress) -> TunedCandidate:
    """Return the random forest candidate. It has no hyperparameter to search."""
    max_trees = CROSS_VALIDATION_TREES if folds == task.folds else SINGLE_FOLD_TREES
    validation_trees = min(
        task.settings.trees, LOW_FIDELITY_TREES if task.low_fidelity else max_trees
    )

    def fit_model(splits: Splits, progress: Progress) -> Model:
        rows = task.get_rows(splits)
        if task.low_fidelity:
            rows = _apply_fidelity(task, subsample_evenly(rows, MAX_BOOTSTRAP_ROWS))
        return grow_forest(
            task.inputs,
            task.target,
            rows=rows,
            tree_count=validation_trees if len(splits) < len(task.folds) else task.settings.trees,
            seed=task.seed,
            progress=progress,
        )

    return TunedCandidate(fit_model, format_count(task.settings.trees, "tree"))


def tune_boosting(task: LearningTask, folds: Splits, progress: Progress) -> TunedCandidate:
    """Return the gradient boosting candidate. It has no hyperparameter to search."""
    rounds = task.settings.rounds
    if task.low_fidelity:
        rounds = max(rounds // LOW_FIDELITY_DIVISOR, min(rounds, LOW_FIDELITY_MIN_ROUNDS))

    def fit_model(splits: Splits, progress: Progress) -> Model:
        rows = _select_rows(task, splits, MAX_BOOSTING_CELLS)
        return grow_boosting(
            task.inputs[rows],
            task.target[rows],
            robust=task.weighting.weights is not None,
            rounds=rounds,
            max_bins=MAX_BINS // LOW_FIDELITY_DIVISOR if task.low_fidelity else MAX_BINS,
            seed=task.seed,
            progress=progress,
        )

    return TunedCandidate(fit_model, format_count(task.settings.rounds, "round"))


def tune_cart(task: LearningTask, folds: Splits, progress: Progress) -> TunedCandidate:
    """Choose CART's CP on `folds` of `task`, or by repeated random folds if as published."""
    cps = tuple(sorted(set(task.settings.cp)))
    grow_cached = cache(lambda training_splits: grow_task_cart(task, training_splits, progress))

    def compute_errors(fold: int) -> Array:
        cart = grow_cached(task.get_training_folds(fold))
        inputs = task.inputs[task.validation_rows[fold].ravel()]
        predicted = np.array([cart.prune(cp).tree.predict(inputs) for cp in cps])
        return task.compute_fold_error(fold, predicted)

    if task.settings.published:
        splits = make_repeated_folds(_select_rows(task, task.folds, MAX_CART_CELLS), seed=task.seed)
        search = search_cp(task.inputs, task.target, splits, cps, seed=task.seed, progress=progress)
    else:
        search = CpSearch(
            cps=cps, errors=np.array(list(map_blocks(compute_errors, folds, progress)))
        )
    return TunedCandidate(
        lambda training_splits, _: grow_cached(training_splits).prune(search.best_cp).tree,
        f"CP {search.best_cp:g}",
        search,
    )


def grow_task_cart(
    task: LearningTask, splits: Splits, progress: Progress, max_depth: int | None = None
) -> Cart:
    """Grow an unpruned CART on `splits` of `task`, subsampled to `MAX_CART_CELLS`."""
    rows = _select_rows(task, splits, MAX_CART_CELLS)
    inputs, target = task.inputs[rows], task.target[rows]
    return grow_cart(inputs, target, max_depth=max_depth, seed=task.seed, progress=progress)


def _select_rows(task: LearningTask, splits: Splits, max_cells: int) -> Array:
    max_rows = max_cells // max(task.inputs.shape[1], 20)
    return _apply_fidelity(task, subsample_evenly(task.get_rows(splits), max_rows))


def _apply_fidelity(task: LearningTask, rows: Array) -> Array:
    max_rows = max(len(rows) // LOW_FIDELITY_DIVISOR, LOW_FIDELITY_MIN_ROWS)
    return subsample_evenly(rows, max_rows) if task.low_fidelity else rows
