"""Trains the sensor and its baselines identically, and scores them on the test split."""

from dataclasses import dataclass

import numpy as np

from workbench.core.errors import WorkbenchError
from workbench.core.import_lock import IMPORT_LOCK
from workbench.core.mapreduce import limit_blas_threads
from workbench.core.progress import SILENT, Progress
from workbench.core.records import Array
from workbench.core.text import format_count
from workbench.data.cleaning import CleanedData
from workbench.flame import gru
from workbench.flame.alignment import AnalyserSeries, build_sequence_indices
from workbench.flame.components import fit_components
from workbench.flame.features import TEST, TRAINING, VALIDATION, FlameFeatures
from workbench.flame.frame_features import FEATURE_SLICES
from workbench.flame.sensor import FeatureProjection, FlameSensor, SensorScore, TagModel
from workbench.flame.settings import FlameSettings
from workbench.stats.metrics import compute_metrics
from workbench.stats.pca import PrincipalComponents
from workbench.stats.sampling import subsample_evenly

MIN_SPLIT_SAMPLES = 5
#: Mutual information is estimated for this many leading components.
MUTUAL_INFORMATION_COMPONENTS = 12


@dataclass(frozen=True)
class TrainingUpdate:
    """A partial result: one network after an epoch."""

    tag: str
    method: str
    network: gru.GruNetwork


def train_sensor(
    features: FlameFeatures,
    cleaned: CleanedData,
    names: list[str],
    settings: FlameSettings,
    seed: int,
    progress: Progress = SILENT,
) -> FlameSensor:
    """Train one GRU on the components of `features` for each of the tags `names` in `cleaned`."""
    if not names:
        raise WorkbenchError(
            'The flame sensor has nothing to predict. Give a tag such as O2 the role "target".'
        )
    with limit_blas_threads():
        trainer = _Trainer(features, settings, seed)
        tags = {
            name: trainer.train_tag(name, AnalyserSeries(cleaned, name), subprogress)
            for name, subprogress in progress.track_items(names)
        }
    projection = trainer.projections["gabor"]
    return FlameSensor(
        texture=features.texture,
        size=features.clips[0].size,
        step=features.step,
        memory=settings.memory,
        projection=projection,
        max_distance=projection.compute_distance(features.get_valid_values("gabor")).max(),
        tag_count=settings.components_as_tags,
        tags=tags,
    )


class _Trainer:
    def __init__(self, features: FlameFeatures, settings: FlameSettings, seed: int) -> None:
        self.settings, self.seed = settings, seed
        self.times, self.splits = features.times[features.is_valid], features.splits
        self.projections = {
            method: self._build_projection(fit_components(features, method))
            for method in FEATURE_SLICES
        }
        self.inputs = {
            method: self.projections[method].transform(features.get_valid_values(method))
            for method in FEATURE_SLICES
        }
        self.sequence_indices = build_sequence_indices(self.times, features.step, settings.memory)

    def train_tag(self, name: str, series: AnalyserSeries, progress: Progress) -> TagModel:
        with IMPORT_LOCK:
            from sklearn.feature_selection import mutual_info_regression

        gabor_inputs = self.inputs["gabor"]
        lag_rows = subsample_evenly(np.flatnonzero(self.splits == TRAINING), 5000)
        lag = series.resolve_lag(
            self.settings.lags.get(name), self.times[lag_rows], gabor_inputs[lag_rows]
        )
        measured = series.interpolate_at(self.times + 60 * lag.minutes)
        training, validation, test = self._split_rows(name, measured)
        mean, std = measured[training].mean(), measured[training].std()
        networks = {
            method: self._fit_network(
                name, method, (measured - mean) / std, training, validation, subprogress
            )
            for method, subprogress in progress.track_items(
                list(FEATURE_SLICES), f"Training the sensor for {name}"
            )
        }
        predicted = {
            method: mean + std * network.predict(self.inputs[method], self.sequence_indices)
            for method, network in networks.items()
        } | {"mean": np.full(len(measured), measured[np.r_[training, validation]].mean())}
        subsample = subsample_evenly(training, 2000)
        return TagModel(
            lag=lag,
            network=networks["gabor"],
            target_mean=mean,
            target_std=std,
            measured=measured,
            predicted=predicted,
            scores={
                method: _compute_score(measured[test], values[test])
                for method, values in predicted.items()
            },
            mutual_information=mutual_info_regression(
                gabor_inputs[subsample, :MUTUAL_INFORMATION_COMPONENTS],
                measured[subsample],
                random_state=self.seed,
            ),
        )

    def _build_projection(self, components: PrincipalComponents) -> FeatureProjection:
        is_below_target = components.variance_ratios.cumsum() < self.settings.variance / 100 - 1e-9
        return FeatureProjection(
            components=components, count=min(int(is_below_target.sum()) + 1, len(is_below_target))
        )

    def _split_rows(self, name: str, measured: Array) -> list[Array]:
        is_finite = np.isfinite(measured)
        rows = [
            np.flatnonzero(is_finite & (self.splits == split))
            for split in (TRAINING, VALIDATION, TEST)
        ]
        for split_rows, split_name in zip(rows, ("training", "validation", "test"), strict=True):
            if len(split_rows) < MIN_SPLIT_SAMPLES:
                raise WorkbenchError(
                    f'"{name}" has only {format_count(len(split_rows), "clean reading")} in the '
                    f"{split_name} part of the video, and needs {MIN_SPLIT_SAMPLES}. Check its lag "
                    "and its cleaning, or untick it under Tags to predict."
                )
        if not np.ptp(measured[rows[0]]):
            raise WorkbenchError(
                f'"{name}" never changes in the training part of the video, so it cannot be '
                "learnt. Add video in which it does, or untick it under Tags to predict."
            )
        return rows

    def _fit_network(
        self,
        name: str,
        method: str,
        targets: Array,
        training: Array,
        validation: Array,
        progress: Progress,
    ) -> gru.GruNetwork:
        def report_epoch(network: gru.GruNetwork) -> None:
            progress.update(len(network.training_loss) / self.settings.epochs)
            progress.publish_partial(TrainingUpdate(name, method, network))

        inputs = self.inputs[method]
        return gru.train_gru(
            inputs,
            self.sequence_indices,
            targets,
            training,
            validation,
            self.settings,
            self.seed,
            report_epoch,
        )


def _compute_score(measured: Array, predicted: Array) -> SensorScore:
    metrics = compute_metrics(measured, predicted)
    return SensorScore(
        mape=100 * metrics["mre"], mae=metrics["mae"], rmse=metrics["rmse"], r2=metrics["r2"]
    )
