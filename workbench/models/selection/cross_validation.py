"""Cross-validation of the candidates, with early elimination of slow, inaccurate ones."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import compress

import numpy as np

from workbench.core.mapreduce import map_blocks
from workbench.core.progress import Progress
from workbench.core.records import Array
from workbench.models.output_model import Model
from workbench.models.selection.blending import select_blend
from workbench.models.selection.candidate import TunedCandidate, Tuner
from workbench.models.selection.network_candidates import tune_aelm, tune_idelm, tune_linear
from workbench.models.selection.task import TEST, LearningTask, Splits, silence_progress
from workbench.models.selection.tree_candidates import tune_boosting, tune_cart, tune_forest

#: The tuner of each `ModelKind`. Kinds are study-file values, and are saved in projects.
FAST_CANDIDATES: dict[str, Tuner] = {"linear": tune_linear, "idelm": tune_idelm, "aelm": tune_aelm}
#: Each is evaluated on one fold, first at low fidelity, and eliminated if its error exceeds the
#: best by the ratio below. The larger ratio allows for low fidelity, which adds about 15 % to the
#: error.
SLOW_CANDIDATES: dict[str, Tuner] = {
    "cart": tune_cart,
    "boosting": tune_boosting,
    "forest": tune_forest,
}
LOW_FIDELITY_ELIMINATION_RATIO, ELIMINATION_RATIO = 1.5, 1.3
#: The stricter ratio for a candidate that has no weight in that fold's best blend.
UNBLENDED_ELIMINATION_RATIO = 1.15


@dataclass(frozen=True)
class CandidateResult:
    """A tuned candidate with its out-of-fold predictions."""

    tuned: TunedCandidate
    #: The out-of-fold prediction of each scored row, on the transformed scale.
    predicted: Array
    #: The models that made them, by the split that they predicted.
    models: dict[int, Model]
    eliminated: bool = False


def cross_validate_candidates(
    task: LearningTask, kinds: list[str], progress: Progress
) -> dict[str, CandidateResult]:
    """Tune and cross-validate each of `kinds` on `task`.

    A slow kind is first evaluated on the last fold, and eliminated if it is far worse there.
    """

    def tune_and_evaluate(
        kind: str, task: LearningTask, folds: Splits, progress: Progress
    ) -> CandidateResult:
        tuned = (FAST_CANDIDATES | SLOW_CANDIDATES)[kind](task, folds, progress.subprogress(0, 0.6))
        return evaluate_candidate(task, tuned, progress.subprogress(0.6, 1), folds)

    fast_kinds = progress.subprogress(0, 0.6).track_items(
        [kind for kind in kinds if kind in FAST_CANDIDATES]
    )
    results = {
        kind: tune_and_evaluate(kind, task, task.folds, subprogress)
        for kind, subprogress in fast_kinds
    }
    remaining, last_fold = [kind for kind in SLOW_CANDIDATES if kind in kinds], task.folds[-1:]
    rounds = [] if task.settings.published else [replace(task, low_fidelity=True)]
    rounds = [*rounds, task] if len(kinds) > 1 else []
    for round_task, subprogress in progress.subprogress(0.6, 0.75).track_items(rounds):
        evaluate_on_last_fold = partial(
            tune_and_evaluate, task=round_task, folds=last_fold, progress=silence_progress(progress)
        )
        results |= zip(
            remaining, map_blocks(evaluate_on_last_fold, remaining, subprogress), strict=True
        )
        eliminable = set(remaining) - {task.settings.use}
        eliminated = _find_eliminated(round_task, results, last_fold[0]) & eliminable
        results |= {kind: replace(results[kind], eliminated=True) for kind in eliminated}
        remaining = [kind for kind in remaining if kind not in eliminated]
    for kind, subprogress in progress.subprogress(0.75, 1).track_items(remaining):
        results[kind] = tune_and_evaluate(kind, task, task.folds, subprogress)
    return results


def _find_eliminated(
    task: LearningTask, results: dict[str, CandidateResult], fold: int
) -> set[str]:
    """Return the kinds that are not best on `fold`, and far worse once drift is removed."""
    predictions = {
        kind: result.predicted[task.validation_rows[fold].ravel()]
        for kind, result in results.items()
    }
    metrics = (
        partial(task.compute_fold_error, fold),
        partial(task.compute_fold_error, fold, detrended_weight=1),
    )
    errors, detrended_errors = (metric(np.array(list(predictions.values()))) for metric in metrics)
    max_ratios = [LOW_FIDELITY_ELIMINATION_RATIO]
    if not task.low_fidelity:
        blended = {kind for metric in metrics for kind in select_blend(predictions, metric)}
        max_ratios = [
            ELIMINATION_RATIO if kind in blended else UNBLENDED_ELIMINATION_RATIO
            for kind in results
        ]
    exceeds_ratio = detrended_errors > np.multiply(max_ratios, detrended_errors.min())
    return set(compress(results, (errors > errors.min()) & exceeds_ratio))


def evaluate_candidate(
    task: LearningTask, tuned: TunedCandidate, progress: Progress, folds: Splits | None = None
) -> CandidateResult:
    """Fit `tuned` without each of `folds` (default: all), and predict the held-out rows.

    With a single fold, that fold's model also predicts the test rows.
    """
    training_splits = {TEST: task.folds} if folds in (None, task.folds) else {}
    training_splits |= {fold: task.get_training_folds(fold) for fold in folds or task.folds}
    fits = map_blocks(
        lambda splits: tuned.fit_model(splits, silence_progress(progress)),
        list(training_splits.values()),
        progress.subprogress(0, 0.9),
    )
    models = dict(zip(training_splits, fits, strict=True))
    models.setdefault(TEST, models[task.folds[-1]])
    return CandidateResult(
        tuned, task.predict_splits(models, progress.subprogress(0.9, 1), task.is_scored), models
    )
