"""The trained soft sensor: its test scores, and its predictions from new video."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from workbench.core.progress import SILENT, Progress
from workbench.core.records import Array, Record
from workbench.flame.alignment import AnalyserLag, build_sequence_indices
from workbench.flame.clip_timing import EPOCH
from workbench.flame.extraction import extract_new_features
from workbench.flame.features import FlameFeatures
from workbench.flame.frame_features import FrameFlag
from workbench.flame.gru import GruNetwork
from workbench.flame.settings import Clip, Texture, make_component_names
from workbench.stats.metrics import compute_rms
from workbench.stats.pca import PrincipalComponents

OUT_OF_DISTRIBUTION = "unlike the training video"
#: A sample is out of distribution beyond this multiple of the largest training or test distance.
MAX_DISTANCE_RATIO = 1.25
#: A reliable sensor's mean absolute error is below this fraction of the mean baseline's.
MAX_ERROR_RATIO = 0.8


class FeatureProjection(Record):
    """The PCA of the training samples, and the number of components that the network uses."""

    components: PrincipalComponents
    count: int

    def transform(self, features: Array) -> Array:
        """Return the half-whitened component scores of `features` ([sample, feature]).

        Half-whitening makes low-variance components learnable without letting their noise dominate.
        """
        stds = np.sqrt(self.components.variances[: self.count]).clip(1e-9)
        return self.components.compute_scores(features, self.count) / np.sqrt(stds * stds[0])

    def compute_score(self, features: FlameFeatures, component_index: int) -> Array:
        """Return one component's score for the valid `features`, without copying them."""
        weights = self.components.axes[component_index] / self.components.std
        sums = [
            clip.values[:, : len(weights)] @ weights.astype(np.float32) for clip in features.clips
        ]
        return np.concatenate(sums)[features.is_valid] - self.components.mean @ weights

    def compute_distance(self, features: Array) -> Array:
        """Return the RMS z-score of each row of `features` against the training samples."""
        return compute_rms((features - self.components.mean) / self.components.std, axis=1)


class SensorScore(Record):
    """Error metrics on the test split. `mape` is in %."""

    mape: float
    mae: float
    rmse: float
    r2: float


class TagModel(Record):
    """One tag's network and its evaluation. Arrays have one row per valid sample."""

    lag: AnalyserLag
    network: GruNetwork
    target_mean: float
    target_std: float
    measured: Array
    #: By method: "gabor" is the sensor, and "glcm", "pixels" and "mean" are baselines.
    predicted: dict[str, Array]
    scores: dict[str, SensorScore]
    #: Between the tag and each leading component, in nats.
    mutual_information: Array

    @property
    def is_reliable(self) -> bool:
        """Whether the sensor clearly beats the mean baseline on the test split, with R² > 0."""
        sensor_score = self.scores["gabor"]
        return sensor_score.mae < MAX_ERROR_RATIO * self.scores["mean"].mae and sensor_score.r2 > 0


class FlameSensor(Record):
    """One trained network per tag, with everything needed to apply them to new video."""

    texture: Texture
    size: tuple[int, int]
    step: float
    memory: int
    projection: FeatureProjection
    #: The largest `FeatureProjection.compute_distance` in the sensor's own video.
    max_distance: float
    #: How many components the study uses as tags.
    tag_count: int
    tags: dict[str, TagModel]

    def predict_clips(self, clips: Sequence[Clip], progress: Progress = SILENT) -> pd.DataFrame:
        """Return a row for each sample of `clips`: its time, predictions and flag."""
        return self.predict_features(
            extract_new_features(clips, self.texture, self.step, self.size, progress)
        )

    def predict_features(self, features: FlameFeatures) -> pd.DataFrame:
        """Return the table of `predict_clips` from extracted `features`."""
        is_valid, values = features.is_valid, features.get_valid_values("gabor")
        inputs = self.projection.transform(values)
        sequence_indices = build_sequence_indices(features.times[is_valid], self.step, self.memory)
        columns = {
            name: tag.target_mean + tag.target_std * tag.network.predict(inputs, sequence_indices)
            for name, tag in self.tags.items()
        }
        scores = self.projection.components.compute_scores(values, self.tag_count)
        columns |= dict(zip(make_component_names(self.tag_count), scores.T, strict=True))
        table = pd.DataFrame(columns, np.flatnonzero(is_valid)).reindex(range(len(is_valid)))
        flag_labels = np.array([flag.label if flag else "" for flag in FrameFlag], object)[
            features.flags
        ]
        is_distant = (
            self.projection.compute_distance(values) > MAX_DISTANCE_RATIO * self.max_distance
        )
        flag_labels[np.flatnonzero(is_valid)[is_distant]] = OUT_OF_DISTRIBUTION
        seconds = features.times.round(3)
        # Video with no known start begins at time 0.
        if features.clips[0].start:
            table.insert(0, "Time", EPOCH + pd.to_timedelta(seconds, "s").round("ms"), True)
        else:
            table.insert(0, "Seconds", seconds, True)
        table.insert(table.shape[1], "Flag", flag_labels, True)
        return table
