"""One output's learning task: its data splits and its validation error."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import or_

import numpy as np

from workbench.core.mapreduce import map_blocks, split_rows
from workbench.core.progress import Progress
from workbench.core.records import Array
from workbench.models.networks.network import BLOCK_ROWS, Network
from workbench.models.networks.normal_equations import UNIFORM_WEIGHTING, SampleWeighting
from workbench.models.output_model import Model
from workbench.models.selection.feature_cache import FeatureCache
from workbench.models.settings import ModelSettings
from workbench.models.target_transform import TargetTransform
from workbench.stats.metrics import compute_rms
from workbench.stats.sampling import sample_indices, subsample_evenly

type Splits = tuple[int, ...]

#: Labels of the splits other than the folds, which are numbered from 0.
UNUSED, GAP, TEST = -3, -2, -1
#: The fraction of rows left out after each fold, because neighbouring rows are autocorrelated.
GAP_FRACTION = 0.005
#: A fold's validation error uses at most this many blocks of this many rows.
MAX_VALIDATION_BLOCKS, VALIDATION_BLOCK_ROWS = 48, 128
#: Probe models train on at most this many row blocks of each fold.
SUBSAMPLE_BLOCKS = 6


def assign_splits(usable: Array, settings: ModelSettings, seed: int) -> Array:
    """Return each row's fold index, or TEST, GAP or (where not `usable`) UNUSED."""
    row_count = int(usable.sum())
    training_count = row_count - round(row_count * settings.test_share / 100)
    labels = np.full(row_count, TEST, np.int8)
    labels[:training_count] = np.arange(training_count) * settings.folds // training_count
    if settings.split == "random":
        np.random.default_rng(seed).shuffle(labels)
    else:
        for end in np.flatnonzero(np.diff(labels)) + 1:
            labels[end - int(row_count * GAP_FRACTION) : end] = GAP
    splits = np.full(len(usable), UNUSED, np.int8)
    splits[usable] = labels
    return splits


def silence_progress(progress: Progress) -> Progress:
    """Return a `Progress` that shares `progress`'s cancellation but reports nothing."""
    return Progress(cancel_event=progress.cancel_event)


@dataclass(frozen=True, eq=False)
class LearningTask:
    """One output to learn. Every array but `scaling_sample` has an entry per data row."""

    name: str
    inputs: Array
    measured: Array
    #: Enough rows of the inputs to scale them by, with each input's extremes.
    scaling_sample: Array
    #: Every output, for AELM.
    outputs: Array
    splits: Array
    settings: ModelSettings
    seed: int
    target_transform: TargetTransform
    feature_cache: FeatureCache
    weighting: SampleWeighting = UNIFORM_WEIGHTING
    #: Grow trees on fewer rows and rounds, only to decide whether to eliminate them.
    low_fidelity: bool = False

    @cached_property
    def target(self) -> Array:
        return self.target_transform.transform(self.measured)

    @property
    def folds(self) -> Splits:
        return tuple(range(self.settings.folds))

    @property
    def all_splits(self) -> Splits:
        return (*self.folds, GAP, TEST)

    @property
    def accounts_for_drift(self) -> bool:
        return self.settings.split == "later" and not self.settings.published

    def get_training_folds(self, fold: int) -> Splits:
        """Return every fold except `fold`."""
        return tuple(other for other in self.folds if other != fold)

    def get_rows(self, splits: Iterable[int]) -> Array:
        """Return the indices of the rows in `splits`, in ascending order."""
        return np.flatnonzero(reduce(or_, (self.splits == split for split in splits)))

    def get_row_blocks(self, splits: Iterable[int]) -> list[Array]:
        """Return the row indices of `splits` in blocks, none of which spans two splits."""
        by_split = (self.get_rows([split]) for split in splits)
        return [rows[block] for rows in by_split for block in split_rows(len(rows), BLOCK_ROWS)]

    def subsample_folds(self) -> LearningTask:
        """Return the task with each fold reduced to `SUBSAMPLE_BLOCKS` evenly spaced blocks."""
        splits = np.where(self.splits >= 0, UNUSED, self.splits)
        for fold in self.folds:
            blocks = self.get_row_blocks([fold])
            for index in sample_indices(len(blocks), SUBSAMPLE_BLOCKS):
                splits[blocks[index]] = fold
        return replace(self, splits=splits)

    @cached_property
    def validation_rows(self) -> list[Array]:
        """Each fold's rows that the validation error is computed on, as [block, row]."""
        return [
            subsample_evenly(_split_blocks(self.get_rows([fold])), MAX_VALIDATION_BLOCKS)
            for fold in self.folds
        ]

    def compute_fold_error(
        self, fold: int, predicted: Array, detrended_weight: float = 0.5
    ) -> Array:
        """Return the validation error of `predicted` [..., row], for `fold`'s validation rows.

        It mixes the MAE with, at `detrended_weight`, the MAE about each block's median residual:
        unpredictable drift would otherwise mask the differences between models.
        """
        blocks = self.validation_rows[fold]
        values = self.target_transform.inverse_transform(predicted)
        residuals = values.reshape(*predicted.shape[:-1], *blocks.shape) - self.measured[blocks]
        if self.settings.published:
            return compute_rms(residuals, axis=(-2, -1))
        errors = np.abs(residuals).mean(axis=(-2, -1))
        if self.accounts_for_drift:
            residuals.sort()
            # The sum of distances from the median is the upper half's sum less the lower half's.
            half = blocks.shape[1] // 2
            signs = np.repeat([-1.0, 0.0, 1.0], [half, blocks.shape[1] % 2, half])
            detrended_errors = (residuals @ signs).mean(axis=-1) / blocks.shape[1]
            errors += detrended_weight * (detrended_errors - errors)
        return errors

    def compute_validation_error(self, predicted: Array) -> float:
        """Return the mean validation error over the folds, of `predicted` for every row."""
        errors = [
            self.compute_fold_error(fold, predicted[rows.ravel()])
            for fold, rows in enumerate(self.validation_rows)
        ]
        return float(np.mean(errors))

    @cached_property
    def is_scored(self) -> Array:
        """The mask of validation and test rows: about a quarter of a long history."""
        mask = self.splits == TEST
        mask[np.concatenate(self.validation_rows, axis=None)] = True
        return mask

    def predict_splits(
        self, models: dict[int, Model], progress: Progress, row_mask: Array | bool = True
    ) -> Array:
        """Predict each split in `models` on the transformed scale. Other rows are NaN."""
        masked_task = replace(self, splits=np.where(row_mask, self.splits, UNUSED))
        jobs = [
            (model, rows)
            for split, model in models.items()
            for rows in masked_task.get_row_blocks([split])
        ]
        predicted = np.full(len(self.splits), np.nan)
        predictions = map_blocks(lambda job: self._predict_rows(*job), jobs, progress)
        for (_, rows), values in zip(jobs, predictions, strict=True):
            predicted[rows] = values
        return predicted

    def _predict_rows(self, model: Model, rows: Array) -> Array:
        if not (isinstance(model, Network) and model.layer.direct):
            return model.predict(self.inputs[rows])
        features = self.feature_cache.get_features(model.layer, rows)
        # The intercept may be large beside the variation, so it stays in double precision.
        return features[:, 1:] @ model.beta[1:].astype(features.dtype) + model.beta[0]


def compute_detrended_mae(residuals: Array) -> float:
    """Return the mean absolute deviation of time-ordered `residuals` from their block medians."""
    blocks = _split_blocks(residuals)
    return np.mean(np.abs(blocks - np.median(blocks, axis=1, keepdims=True)))


def _split_blocks(values: Array) -> Array:
    block_count = max(len(values) // VALIDATION_BLOCK_ROWS, 1)
    return values[: len(values) // block_count * block_count].reshape(block_count, -1)
