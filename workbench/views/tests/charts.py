"""Charts of a campaign: progress, effects, interactions, fit, drift and the O2 sweep."""

from collections.abc import Sequence

import numpy as np

from workbench.core.records import Array
from workbench.core.text import format_label
from workbench.data.tags import Tags
from workbench.experiments.analysis import Estimate, MainEffect, OutputAnalysis, SweepResult
from workbench.experiments.sweep import require_sweep_tags
from workbench.views.charts import GREY, Axis, Band, Chart, Line, Mark, Points, ReferenceLine
from workbench.views.optimise.recommendation import format_change_label, get_change_unit
from workbench.views.tests.tables import format_load_phrase
from workbench.views.tests.view_model import CampaignView

KIND_COLOURS: dict[str, int | str] = {
    "baseline": GREY,
    "exploration": 0,
    "sweep": 3,
    "confirmation": 2,
}
LIMIT_COLOUR, POINT_SIZE = 5, 9
TEST_AXIS = Axis("Test")


def build_gain_chart(view: CampaignView) -> Chart:
    """Chart each test's gain over the baseline, and the best so far. It needs the analysis."""
    analysis, tags = view.analysis, view.tags
    assert analysis
    numbers, is_outside = analysis.numbers, ~analysis.is_inside_limits
    marks = [
        ReferenceLine(0, colour=GREY),
        Line(numbers.repeat(2)[1:], analysis.best_gains.repeat(2)[:-1], label="Best", colour=1),
        *_build_kind_points(view, np.where(is_outside, np.nan, analysis.gains)),
    ]
    if is_outside.any():
        x, y = numbers[is_outside], analysis.gains[is_outside]
        marks.append(Points(x, y, POINT_SIZE, label="Past a limit", colour=LIMIT_COLOUR))
    target = next((name for name in tags.targets if tags[name].weight), tags.targets[0])
    label = f"Weighted gain, as {target}" if len(tags.targets) > 1 else f"Gain in {target}"
    y_axis = Axis(format_label(label, get_change_unit(tags[target].unit)))
    return Chart("Gain over the baseline, less drift", TEST_AXIS, y_axis, marks)


def build_readings_chart(view: CampaignView, name: str) -> Chart:
    """Chart the readings of the output `name` by test, with its limits."""
    readings = view.log.used_values[name].to_numpy()
    marks = [*_build_limit_lines(view.tags, name), *_build_kind_points(view, readings)]
    y_axis = _build_limited_axis(view.tags, name, readings)
    return Chart(f"{name} as measured", TEST_AXIS, y_axis, marks)


def build_effects_chart(output: OutputAnalysis, tags: Tags, max_count: int) -> Chart:
    """Chart the `max_count` largest main effects on `output`, with their intervals."""
    effects = output.main_effects[:max_count]
    return _build_interval_chart(
        f"{output.name}, from each set-point's lowest value to its highest",
        f"Change in {format_change_label(output.name, tags)}",
        [(effect.setpoint, effect.change) for effect in effects],
    )


def build_curve_chart(output: OutputAnalysis, effect: MainEffect, tags: Tags) -> Chart:
    """Chart the change in `output` along one set-point, with the others at the baseline."""
    level, low, high = effect.curve
    return Chart(
        f"{output.name} against {effect.setpoint}",
        Axis(tags.format_label(effect.setpoint)),
        Axis(f"Change in {format_change_label(output.name, tags)}"),
        [
            Band(effect.values, low, high, label="90 % interval"),
            ReferenceLine(0, colour=GREY),
            Line(effect.values, level, width=2),
        ],
    )


def build_interactions_chart(output: OutputAnalysis, tags: Tags) -> Chart:
    """Chart the largest interactions in `output`, with their intervals."""
    return _build_interval_chart(
        f"Interactions in {output.name}",
        f"Change in the effect on {format_change_label(output.name, tags)}",
        [(" × ".join(each.setpoints), each.change) for each in output.interactions],
    )


def build_fit_chart(output: OutputAnalysis, tags: Tags) -> Chart:
    """Chart each reading of `output` against its prediction from the other tests."""
    (level, low, high), measured = output.predicted, output.measured
    values = np.concatenate([level, measured])
    ends = np.array([np.fmin.reduce(values), np.fmax.reduce(values)])
    label = tags.format_label(output.name)
    return Chart(
        f"{output.name}, each test predicted from the others",
        Axis(f"Measured {label}"),
        Axis(f"Predicted {label}"),
        [
            Line(ends, ends, dashed=True, colour=GREY),
            Line(*_join_intervals(measured, low, high), width=1, label="90 % interval", colour=4),
            Points(measured, level, 7),
        ],
    )


def build_drift_chart(view: CampaignView, output: OutputAnalysis) -> Chart:
    """Chart the drift that is removed from `output`, with the baseline tests that show it."""
    assert view.analysis
    is_read = np.isfinite(output.drift[0])
    numbers, (level, low, high) = view.analysis.numbers[is_read], output.drift[:, is_read]
    is_baseline = view.analysis.is_baseline[is_read]
    baselines = (level + output.change[is_read])[is_baseline]
    return Chart(
        f"Baseline drift of {output.name}",
        TEST_AXIS,
        Axis(f"Drift in {format_change_label(output.name, view.tags)}"),
        [
            Band(numbers, low, high, label="90 % interval"),
            Line(numbers, level, width=2),
            Points(numbers[is_baseline], baselines, POINT_SIZE, label="Baseline", colour=GREY),
        ],
    )


def build_sweep_chart(sweep: SweepResult, tags: Tags) -> Chart:
    """Chart CO against O2 in `sweep`, with the knee and the floor once they are found."""
    oxygen, co = require_sweep_tags(tags)
    marks = [
        *_build_limit_lines(tags, co),
        Line(sweep.oxygen[::-1], sweep.co[::-1]),
        Points(sweep.oxygen, sweep.co, POINT_SIZE),
    ]
    heights = np.array([0, sweep.co.max()])
    for label, position, colour in (("Knee", sweep.knee, 1), ("Floor", sweep.floor, 2)):
        if position is not None:
            marks.append(Line(np.full(2, position), heights, width=2, label=label, colour=colour))
    title = f"O2 sweep{format_load_phrase(tags, sweep.load)}"
    return Chart(
        title, Axis(tags.format_label(oxygen)), _build_limited_axis(tags, co, sweep.co), marks
    )


def _build_kind_points(view: CampaignView, values: Array) -> list[Mark]:
    numbers = np.array([test.number for test in view.log.used_tests])
    return [
        Points(
            numbers[is_kind], values[is_kind], POINT_SIZE, label=kind.capitalize(), colour=colour
        )
        for kind, colour in KIND_COLOURS.items()
        if (is_kind := view.kinds == kind).any()
    ]


def _list_limits(tags: Tags, name: str) -> list[float]:
    return [limit for limit in (tags[name].min, tags[name].max) if limit is not None]


def _build_limit_lines(tags: Tags, name: str) -> list[Mark]:
    return [
        ReferenceLine(limit, label="" if index else "Limit", colour=LIMIT_COLOUR)
        for index, limit in enumerate(_list_limits(tags, name))
    ]


def _build_limited_axis(tags: Tags, name: str, readings: Array) -> Axis:
    """Return an axis that spans `readings` and the limits of the tag `name`."""
    values = np.append(readings[np.isfinite(readings)], _list_limits(tags, name))
    if not len(values) or not (margin := 0.06 * np.ptp(values)):
        return Axis(tags.format_label(name))
    return Axis(tags.format_label(name), limits=(values.min() - margin, values.max() + margin))


def _join_intervals(positions: Array, low: Array, high: Array) -> tuple[Array, Array]:
    """Return the coordinates of one broken line that draws an interval at each of `positions`."""
    return positions.repeat(3), np.column_stack([low, high, np.nan * low]).ravel()


def _build_interval_chart(
    title: str, x_label: str, estimates: Sequence[tuple[str, Estimate]]
) -> Chart:
    """Chart labelled `estimates` from the top down."""
    estimates = estimates[::-1]
    rows = [(each.value, each.low, each.high, each.is_significant) for _, each in estimates]
    value, low, high, is_significant = np.reshape(rows, (-1, 4)).T
    positions = np.arange(len(rows), dtype=float)
    marks: list[Mark] = [ReferenceLine(0, vertical=True, colour=GREY)]
    styles: list[tuple[str, int | str]] = [("Not proven", GREY), ("Proven, at 90 %", 0)]
    for flag, (label, colour) in enumerate(styles):
        if (is_shown := is_significant == flag).any():
            y, x = _join_intervals(positions[is_shown], low[is_shown], high[is_shown])
            marks.append(Line(x, y, width=2, colour=colour))
            marks.append(
                Points(value[is_shown], positions[is_shown], POINT_SIZE, label=label, colour=colour)
            )
    y_axis = Axis("", [label for label, _ in estimates], limits=(-0.6, len(rows) - 0.4))
    return Chart(title, Axis(x_label), y_axis, marks)
