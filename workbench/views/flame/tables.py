"""Tables of the flame clips and the sensor's predictions."""

import numpy as np
import pandas as pd

from workbench.core.text import FixedPrecision, count_decimals
from workbench.data.tags import Tags
from workbench.flame.clip_timing import to_datetime
from workbench.flame.features import FlameFeatures
from workbench.flame.frame_features import FAULT_FLAGS
from workbench.flame.sensor import FlameSensor
from workbench.views.blocks import Cell, Table
from workbench.views.flame.messages import METHOD_LABELS

SPLIT_LABELS = ("training", "validation", "test")
#: A longer list of clips is only in the workbook.
MAX_PRINTED_CLIPS = 24


def build_comparison_table(sensor: FlameSensor, tags: Tags, names: list[str]) -> Table:
    """Tabulate the test errors of the sensor and its baselines for the tags `names`."""
    rows: list[list[Cell]] = []
    for name in names:
        scores = sensor.tags[name].scores
        decimals = count_decimals(scores["gabor"].mae, 2)
        rows += [
            [
                tags.format_label(name),
                label,
                FixedPrecision(scores[method].mape, 1),
                FixedPrecision(scores[method].mae, decimals),
                FixedPrecision(scores[method].rmse, decimals),
                FixedPrecision(scores[method].r2, 2),
            ]
            for method, label in METHOD_LABELS.items()
        ]
    return Table(
        "Flame sensor and its baselines",
        ["Tag", "Method", "MAPE (%)", "MAE", "RMSE", "R²"],
        rows,
        "On the last fifth of the samples. Each set of features feeds a GRU trained the same way.",
    )


def build_clip_table(features: FlameFeatures) -> Table:
    """Tabulate each clip's span, sample count and flagged frames."""

    rows: list[list[Cell]] = [
        [
            clip.clip.file.name,
            f"{to_datetime(clip.start):%Y-%m-%d %H:%M:%S}",
            FixedPrecision((clip.end - clip.start) / 60, 1),
            len(clip.times),
            int(clip.flag_counts.sum()),
            *(int(clip.flag_counts[:, flag].sum()) for flag in FAULT_FLAGS),
        ]
        for clip in features.clips
    ]
    header = ["Clip", "Start", "Length (min)", "Samples", "Frames read"]
    header += [flag.label.capitalize() for flag in FAULT_FLAGS]
    return Table("Flame clips", header, rows, workbook_only=len(rows) > MAX_PRINTED_CLIPS)


def build_prediction_table(sensor: FlameSensor, features: FlameFeatures, tags: Tags) -> Table:
    """Tabulate the measured and predicted values of every valid sample."""
    columns = {"Part": np.array(SPLIT_LABELS)[features.splits]}
    for name, tag in sensor.tags.items():
        columns[f"{tags.format_label(name)} measured"] = tag.measured
        columns[f"{tags.format_label(name)} from the flame"] = tag.predicted["gabor"]
    times = pd.to_datetime(features.times[features.is_valid], unit="s")
    rows = list(zip(times, *(values.tolist() for values in columns.values()), strict=True))
    return Table("Flame readings", ["Time", *columns], rows, workbook_only=True)
