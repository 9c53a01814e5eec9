"""Model selection for one output: choose on the folds, score on the test split, refit."""

from dataclasses import replace

import numpy as np

from workbench.core.mapreduce import map_blocks
from workbench.core.progress import Progress
from workbench.core.records import Array
from workbench.models.drift import forecast_bias
from workbench.models.output_model import (
    BASELINE_KINDS,
    HeldOutPredictions,
    OutputModel,
    Score,
    ValidationGrid,
)
from workbench.models.selection.blending import MAX_BLEND_SIZE, select_blend
from workbench.models.selection.cross_validation import (
    FAST_CANDIDATES,
    CandidateResult,
    cross_validate_candidates,
    evaluate_candidate,
)
from workbench.models.selection.network_candidates import tune_median_model, tune_probe_model
from workbench.models.selection.preprocessing import select_preprocessing
from workbench.models.selection.task import (
    TEST,
    LearningTask,
    compute_detrended_mae,
    silence_progress,
)
from workbench.models.selection.tree_candidates import grow_task_cart
from workbench.models.tree.cart import Cart, CpSearch
from workbench.stats.metrics import compute_metrics
from workbench.stats.sampling import subsample_evenly

DISPLAY_TREE_DEPTH = 4
MAX_TRAINING_SCORE_ROWS = 1000


def select_model(task: LearningTask, is_condition: Array, progress: Progress) -> OutputModel:
    """Select, score and refit the model of `task`'s output.

    `is_condition` masks the inputs that the baseline model may use.
    """
    readings = task.measured[task.get_rows(task.all_splits)]
    cancel_only = silence_progress(progress)
    varies = np.ptp(readings) > 0
    kinds: list[str] = list(task.settings.candidates) if varies else []
    if varies and not task.settings.published:
        task = select_preprocessing(task, progress.subprogress(0, 0.15))
    results = cross_validate_candidates(task, kinds, progress.subprogress(0.15, 0.8))
    if varies and is_condition.any() and not is_condition.all():
        results["conditions"] = evaluate_candidate(
            task, tune_probe_model(task.subsample_folds(), cancel_only, is_condition), cancel_only
        )
    else:
        results["typical"] = evaluate_candidate(task, tune_median_model(task), cancel_only)
    finalists = [kind for kind in kinds if not results[kind].eliminated] or ["typical"]
    predictions = {kind: result.predicted for kind, result in results.items()}
    weights = _select_weights(task, {kind: predictions[kind] for kind in finalists})
    for kind in weights:  # Only these are plotted, and so need every row.
        unscored = task.predict_splits(results[kind].models, cancel_only, ~task.is_scored)
        predictions[kind] = np.where(task.is_scored, predictions[kind], unscored)
    chosen = next(iter(weights)) if len(weights) == 1 else "blend"
    predictions[chosen] = np.sum(
        [weight * predictions[kind] for kind, weight in weights.items()], axis=0
    )

    # Every model gets the same bias correction, so that their scores are comparable.
    rows, residuals = task.get_rows([*task.folds, TEST]), task.target - predictions[chosen]
    test_bias = _estimate_bias(task, residuals[task.get_rows(task.folds)], 1 / len(task.folds))
    predictions = {
        kind: values + test_bias * (task.splits == TEST) for kind, values in predictions.items()
    }

    training_metrics = _compute_training_metrics(task, results, weights)
    kept = [kind for kind in finalists if kind in weights or kind in FAST_CANDIDATES]
    refits = map_blocks(
        lambda kind: results[kind].tuned.fit_model(task.all_splits, cancel_only),
        kept,
        progress.subprogress(0.8, 0.9),
    )
    searches = [results[kind].tuned.search for kind in ("idelm", "cart") if kind in results]
    cp = next((search for search in searches if isinstance(search, CpSearch)), None)
    tree = _grow_display_tree(task, results["cart"], cancel_only).prune(cp.best_cp) if cp else None
    transform = task.target_transform
    return OutputModel(
        target_transform=transform if task.settings.published else transform.fit_bounds(readings),
        models=dict(zip(kept, refits, strict=True)),
        blend_weights=weights,
        bias=_estimate_bias(task, residuals[rows], task.settings.test_share / 100),
        scores=tuple(
            _compute_score(task, kind, results.get(kind), predictions[kind], training_metrics[kind])
            for kind in predictions
        ),
        held_out=HeldOutPredictions(
            rows=rows.astype(np.int32),
            is_test=task.splits[rows] == TEST,
            measured=task.measured[rows].astype(np.float32),
            predicted=transform.inverse_transform(predictions[chosen][rows]).astype(np.float32),
        ),
        importance=_compute_permutation_importance(
            task, results, weights, progress.subprogress(0.9, 1)
        ),
        discounts_drift=task.weighting.block_mean_weight < 1,
        discounts_spikes=task.weighting.weights is not None,
        grid=next((search for search in searches if isinstance(search, ValidationGrid)), None),
        cp_search=cp,
        tree=tree,
    )


def _grow_display_tree(task: LearningTask, cart: CandidateResult, progress: Progress) -> Cart:
    """Grow CART's top levels, at low fidelity if CART was eliminated and is only displayed."""
    low_fidelity = cart.eliminated and not task.settings.published
    return grow_task_cart(
        replace(task, low_fidelity=low_fidelity), task.all_splits, progress, DISPLAY_TREE_DEPTH
    )


def _estimate_bias(task: LearningTask, residuals: Array, refitted_fraction: float) -> float:
    """Forecast the bias, less the `refitted_fraction` of it that refitting will absorb."""
    return forecast_bias(residuals) * (1 - refitted_fraction) if task.accounts_for_drift else 0.0


def _compute_score(
    task: LearningTask,
    kind: str,
    result: CandidateResult | None,
    predictions: Array,
    training_metrics: dict[str, float],
) -> Score:
    test_rows, eliminated = task.get_rows([TEST]), bool(result and result.eliminated)
    measured = task.measured[test_rows]
    predicted = task.target_transform.inverse_transform(predictions[test_rows])
    return Score(
        kind=kind,
        description=result.tuned.description if result and kind not in BASELINE_KINDS else "",
        eliminated=eliminated,
        validation_error=np.nan if eliminated else task.compute_validation_error(predictions),
        detrended_mae=compute_detrended_mae(predicted - measured),
        training_mae=training_metrics["mae"],
        training_r2=training_metrics["r2"],
        **compute_metrics(measured, predicted),
    )


def _compute_training_metrics(
    task: LearningTask, results: dict[str, CandidateResult], weights: dict[str, float]
) -> dict[str, dict[str, float]]:
    """Score each tested model, and their blend by `weights`, on rows of its training folds."""
    metrics, blend_terms = {}, []
    rows_by_elimination = {
        is_eliminated: subsample_evenly(task.get_rows(folds), MAX_TRAINING_SCORE_ROWS)
        for is_eliminated, folds in (
            (False, task.folds),
            (True, task.get_training_folds(task.folds[-1])),
        )
    }

    def score_predictions(rows: Array, predicted: Array) -> dict[str, float]:
        levels = task.target_transform.inverse_transform(predicted)
        return compute_metrics(task.measured[rows], levels)

    for kind, result in results.items():
        rows = rows_by_elimination[result.eliminated]
        predicted = result.models[TEST].predict(task.inputs[rows])
        metrics[kind] = score_predictions(rows, predicted)
        if kind in weights:
            blend_terms.append(weights[kind] * predicted)
    return metrics | {
        "blend": score_predictions(rows_by_elimination[False], np.sum(blend_terms, 0))
    }


def _select_weights(task: LearningTask, predictions: dict[str, Array]) -> dict[str, float]:
    if task.settings.use in predictions:
        return {task.settings.use: 1.0}
    max_size = 1 if task.settings.published else MAX_BLEND_SIZE
    return select_blend(predictions, task.compute_validation_error, max_size)


def _compute_permutation_importance(
    task: LearningTask,
    results: dict[str, CandidateResult],
    weights: dict[str, float],
    progress: Progress,
) -> Array:
    """Return the mean absolute change in the test predictions when each input is shuffled."""
    input_count = task.inputs.shape[1]
    inputs = task.inputs[
        subsample_evenly(task.get_rows([TEST]), np.clip(25_000 // input_count, 200, 1500))
    ]
    # Values come from the whole history: a slow input may not move in the test rows at all.
    donor_rows = np.random.default_rng(task.seed).choice(
        task.get_rows(task.all_splits), len(inputs)
    )

    def predict_blend(rows: Array) -> Array:
        terms = [
            weight * results[kind].models[TEST].predict(rows) for kind, weight in weights.items()
        ]
        return task.target_transform.inverse_transform(np.sum(terms, axis=0))

    reference = predict_blend(inputs)

    def compute_change(column: int) -> float:
        shuffled = inputs.copy()
        shuffled[:, column] = task.inputs[donor_rows, column]
        return np.abs(predict_blend(shuffled) - reference).mean()

    return np.array(list(map_blocks(compute_change, range(input_count), progress)))
