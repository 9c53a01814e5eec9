"""Messages that describe the flame results."""

import numpy as np
import pandas as pd

from workbench.core.text import format_count, format_list, format_number
from workbench.data.tags import Tags
from workbench.flame.features import TEST, TRAINING, VALIDATION, FlameFeatures
from workbench.flame.frame_features import format_fault_counts
from workbench.flame.sensor import OUT_OF_DISTRIBUTION, FlameSensor, TagModel
from workbench.flame.texture import FEATURE_NAMES

METHOD_LABELS = {
    "gabor": "Gabor-GLCM (the sensor)",
    "glcm": "GLCM without Gabor",
    "pixels": "Pixels with PCA",
    "mean": "Constant mean",
}


def describe_accuracy(sensor: FlameSensor, tags: Tags) -> str:
    """State the test error of each reliable tag of `sensor`, and warn of the others."""
    reliable = [name for name, tag in sensor.tags.items() if tag.is_reliable]
    unreliable = [name for name in sensor.tags if name not in reliable]
    sentences = []
    if reliable:
        errors = format_list((_format_error(name, sensor.tags[name], tags) for name in reliable), 4)
        sentences.append(f"On the last fifth of the video, unseen in training, it reads {errors}.")
    if unreliable:
        sentences.append(
            f"For {format_list(unreliable)} it does not clearly beat the constant mean on the last "
            "fifth of the video. Do not rely on it there: check the start time, the lag and the "
            "region, or add video."
        )
    return " ".join(sentences).replace(" it ", " the sensor ", 1)


def describe_training(sensor: FlameSensor, features: FlameFeatures) -> str:
    """State the split sizes, the component count and the analyser lags."""
    sizes, faults = np.bincount(features.splits), features.describe_faults()
    lags = (
        f"{name} {tag.lag.minutes:.3g} min ({tag.lag.source})" for name, tag in sensor.tags.items()
    )
    return (
        f"Samples: {sizes[TRAINING]:,} for training, {sizes[VALIDATION]:,} for validation and "
        f"{sizes[TEST]:,} for the test{f'; {faults} were left out' if faults else ''}. The sensor "
        f"reads {format_count(sensor.projection.count, 'component')} of the "
        f"{len(FEATURE_NAMES)} texture features. Analyser lags: {format_list(lags)}."
    )


def describe_predictions(readings: pd.DataFrame) -> str:
    """State how many of `readings` have values, and how many are flagged."""
    labels = readings.iloc[:, -1]
    text = f"Read {format_count(labels.isin(['', OUT_OF_DISTRIBUTION]).sum(), 'sample')}."
    if faults := format_fault_counts(labels):
        text += f" No value is given for {faults}."
    if count := (labels == OUT_OF_DISTRIBUTION).sum():
        text += f" Do not rely on the {count:,} flagged as {OUT_OF_DISTRIBUTION}."
    return text


def _format_error(name: str, tag: TagModel, tags: Tags) -> str:
    sensor_error, baseline_error = (
        format_number(tag.scores[method].mae, tags[name].unit, 2) for method in ("gabor", "mean")
    )
    return f"{name} to {sensor_error} on average (constant mean: {baseline_error})"
