"""Charts of the flame features and the sensor's predictions."""

import numpy as np
import pandas as pd

from workbench.core.records import Array
from workbench.data.cleaning.series import find_runs
from workbench.data.tags import Tags
from workbench.data.timeline import to_seconds
from workbench.flame.features import TEST, VALIDATION, FlameFeatures
from workbench.flame.frame_features import FrameFlag
from workbench.flame.gru import GruNetwork
from workbench.flame.sensor import OUT_OF_DISTRIBUTION, FlameSensor
from workbench.flame.texture import FEATURE_NAMES
from workbench.stats.sampling import subsample_evenly
from workbench.views.charts import (
    GREY,
    MAX_SCATTER_POINTS,
    Axis,
    Bars,
    Chart,
    Line,
    Mark,
    Points,
    ReferenceLine,
    Spans,
    build_trend_line,
)
from workbench.views.flame.messages import METHOD_LABELS

TIME_AXIS = Axis("Time", is_time=True)
MAX_SCREE_BARS = 12
#: In drawing order, so that the sensor is on top.
METHOD_COLOURS = {"pixels": 3, "glcm": 2, "gabor": 0}
FLAG_COLOURS: dict[FrameFlag, int | str] = {
    FrameFlag.BLACK: GREY,
    FrameFlag.SATURATED: 1,
    FrameFlag.FROZEN: 4,
}
#: Fewer samples are also drawn as points, since a line omits an isolated one.
MAX_MARKED_SAMPLES = 200


def build_prediction_chart(
    sensor: FlameSensor, features: FlameFeatures, tags: Tags, name: str
) -> Chart:
    """Chart the measured and predicted values of tag `name` against time."""
    tag, times, step = sensor.tags[name], features.times[features.is_valid], features.step
    marks = [
        *_build_spans(times, features.splits == VALIDATION, step, label="Validation", colour=GREY),
        *_build_spans(times, features.splits == TEST, step, label="Test", colour=2),
        build_trend_line(times, tag.measured, label="Measured, lag removed", colour=1),
        build_trend_line(times, tag.predicted["gabor"], label="From the flame"),
    ]
    return Chart(f"{name} from the flame", TIME_AXIS, Axis(tags.format_label(name)), marks)


def build_methods_chart(
    sensor: FlameSensor, features: FlameFeatures, tags: Tags, name: str
) -> Chart:
    """Chart tag `name` on the test split, as measured and as each set of features predicts it."""
    tag, is_test = sensor.tags[name], features.splits == TEST
    times = features.times[features.is_valid][is_test]
    marks = [
        build_trend_line(times, tag.measured[is_test], label="Measured, lag removed", colour=1),
        *(
            build_trend_line(
                times, tag.predicted[method][is_test], label=METHOD_LABELS[method], colour=colour
            )
            for method, colour in METHOD_COLOURS.items()
        ),
    ]
    title = f"{name} on the test samples, by method"
    return Chart(title, TIME_AXIS, Axis(tags.format_label(name)), marks)


def build_parity_chart(
    sensor: FlameSensor, features: FlameFeatures, tags: Tags, name: str
) -> Chart:
    """Chart the predicted against the measured values of tag `name`, on the test split."""
    tag = sensor.tags[name]
    rows = np.flatnonzero((features.splits == TEST) & np.isfinite(tag.measured))
    rows = subsample_evenly(rows, MAX_SCATTER_POINTS)
    ends = np.array([tag.measured[rows].min(), tag.measured[rows].max()])
    marks = [
        Line(ends, ends, dashed=True, colour=GREY),
        Points(tag.measured[rows], tag.predicted["gabor"][rows]),
    ]
    unit = f" ({tags[name].unit})" if tags[name].unit else ""
    return Chart("Test samples", Axis(f"Measured{unit}"), Axis(f"From the flame{unit}"), marks)


def build_scree_chart(sensor: FlameSensor) -> Chart:
    """Chart the variance explained by the leading components of `sensor`."""
    percentages, count = 100 * sensor.projection.components.variance_ratios, sensor.projection.count
    positions = np.arange(float(MAX_SCREE_BARS))
    marks = [
        Bars(positions, percentages[:MAX_SCREE_BARS], label="Each"),
        Line(positions, percentages.cumsum()[:MAX_SCREE_BARS], label="Cumulative", colour=1),
    ]
    title = f"Scree: {count} components hold {percentages[:count].sum():.1f} %"
    return Chart(title, _build_component_axis(MAX_SCREE_BARS), Axis("Share of variance (%)"), marks)


def build_information_chart(sensor: FlameSensor, names: list[str]) -> Chart:
    """Chart the mutual information between each leading component and each of the tags `names`."""
    width, count = 0.8 / len(names), len(sensor.tags[names[0]].mutual_information)
    marks = [
        Bars(
            np.arange(count) + (index + 0.5) * width - 0.4,
            sensor.tags[name].mutual_information,
            width,
            label=name,
            colour=index,
        )
        for index, name in enumerate(names)
    ]
    return Chart(
        "Mutual information by component",
        _build_component_axis(count),
        Axis("Mutual information (nats)"),
        marks,
    )


def build_loss_chart(name: str, method: str, network: GruNetwork) -> Chart:
    """Chart the loss curves of `network`, which predicts tag `name` by `method`."""
    epochs = np.arange(1.0, len(network.training_loss) + 1)
    marks = [
        Line(epochs, network.training_loss, label="Training"),
        Line(epochs, network.validation_loss, label="Validation", colour=1),
        ReferenceLine(network.best_epoch, vertical=True, label="Best epoch", colour=GREY),
    ]
    title = f"Loss for {name}" + (
        "" if method == "gabor" else f", baseline: {METHOD_LABELS[method]}"
    )
    return Chart(title, Axis("Epoch"), Axis("Squared error ÷ variance"), marks)


def build_trend_chart(features: FlameFeatures, name: str, values: Array | None = None) -> Chart:
    """Chart the feature `name` against time, or else `values`, one per valid sample."""
    times, flags, step = features.times, features.flags, features.step
    marks = [
        mark
        for flag, colour in FLAG_COLOURS.items()
        for mark in _build_spans(
            times, flags == flag, step, label=flag.label.capitalize(), colour=colour
        )
    ]
    if values is None:
        values = features.get_column(FEATURE_NAMES.index(name))[features.is_valid]
        name = "{3} ({0}, {1} px, {2}°)".format(*name.split("_"))
    marks.append(build_trend_line(times[features.is_valid], values))
    return Chart("", TIME_AXIS, Axis(name[0].upper() + name[1:]), marks)


def build_new_video_chart(
    readings: pd.DataFrame, sensor: FlameSensor, tags: Tags, name: str
) -> Chart:
    """Chart tag `name` of `readings`, a table from `FlameSensor.predict_clips`."""
    first, flag_labels = readings.iloc[:, 0], readings.iloc[:, -1].to_numpy()
    has_timestamps = readings.columns[0] == "Time"
    times = to_seconds(pd.Index(first))
    values = readings.iloc[:, 1 + list(sensor.tags).index(name)].to_numpy()
    marks = [
        *_build_spans(times, np.isnan(values), sensor.step, label="No live flame", colour=GREY),
        *_build_spans(
            times,
            flag_labels == OUT_OF_DISTRIBUTION,
            sensor.step,
            label=OUT_OF_DISTRIBUTION.capitalize(),
            colour=5,
        ),
        build_trend_line(times, values),
    ]
    if len(times) < MAX_MARKED_SAMPLES:
        marks.append(Points(times, values))
    return Chart(
        "", TIME_AXIS if has_timestamps else Axis("Time (s)"), Axis(tags.format_label(name)), marks
    )


def _build_component_axis(count: int) -> Axis:
    return Axis("Component", categories=[str(index + 1) for index in range(count)])


def _build_spans(
    times: Array, mask: Array, step: float, label: str, colour: int | str
) -> list[Mark]:
    spans = [
        (times[a] - step / 2, times[b - 1] + step / 2) for a, b in np.transpose(find_runs(mask))
    ]
    return [Spans(spans, label=label, colour=colour)] if spans else []
