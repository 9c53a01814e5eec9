"""Selection of an output's transform and sample weights, by cross-validated probe models."""

from dataclasses import replace
from operator import itemgetter

import numpy as np

from workbench.core.progress import Progress
from workbench.models.drift import compute_huber_weights, estimate_noise
from workbench.models.networks.normal_equations import SampleWeighting
from workbench.models.output_model import ValidationGrid
from workbench.models.selection.network_candidates import TunedCandidate, tune_probe_model
from workbench.models.selection.task import GAP, TEST, LearningTask, silence_progress
from workbench.models.target_transform import list_candidate_transforms

#: The options for down-weighting drift.
BLOCK_MEAN_WEIGHTINGS = (
    SampleWeighting(block_rows=32, block_mean_weight=0.1),
    SampleWeighting(block_rows=32, block_mean_weight=0.01),
    SampleWeighting(block_rows=256, block_mean_weight=0.01),
)


def select_preprocessing(task: LearningTask, progress: Progress) -> LearningTask:
    """Return `task` with each preprocessing option that lowers its validation error."""
    transforms = list_candidate_transforms(task.measured[task.get_rows(task.folds)])
    subprogresses = iter(
        progress.track_items(range(len(transforms) + len(BLOCK_MEAN_WEIGHTINGS) + 1))
    )

    def evaluate_option(option: LearningTask) -> tuple[float, LearningTask, TunedCandidate]:
        tuned = tune_probe_model(option.subsample_folds(), next(subprogresses)[1])
        assert isinstance(tuned.search, ValidationGrid)
        return tuned.search.errors.min(), option, tuned

    get_error = itemgetter(0)
    best = min(
        (evaluate_option(replace(task, target_transform=t)) for t in transforms), key=get_error
    )
    for weighting in BLOCK_MEAN_WEIGHTINGS if task.accounts_for_drift else ():
        best = min(best, evaluate_option(replace(best[1], weighting=weighting)), key=get_error)
    robust_task = _downweight_spikes(best[1], best[2], silence_progress(progress))
    return min(best, evaluate_option(robust_task), key=get_error)[1]


def _downweight_spikes(
    task: LearningTask, tuned: TunedCandidate, progress: Progress
) -> LearningTask:
    """Return `task` with Huber weights computed from out-of-fold residuals."""
    models = {fold: tuned.fit_model(task.get_training_folds(fold), progress) for fold in task.folds}
    models[GAP] = models[TEST] = tuned.fit_model(task.folds, progress)
    residuals = task.target - task.predict_splits(models, progress)
    fold_rows, weights = task.get_rows(task.folds), np.ones(len(residuals))
    if noise := estimate_noise(residuals[fold_rows]):
        for rows in (
            fold_rows,
            task.get_rows([GAP, TEST]),
        ):  # Separately, to avoid test leakage.
            weights[rows] = compute_huber_weights(residuals[rows], noise)
    return replace(task, weighting=replace(task.weighting, weights=weights))
