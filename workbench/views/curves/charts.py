"""The curves and their gain, as charts."""

import numpy as np

from workbench.core.text import format_label
from workbench.curves.result import CurveSet
from workbench.project.snapshot import Snapshot
from workbench.project.steps.clean import CLEAN
from workbench.project.steps.curves import CURVES
from workbench.stats.sampling import subsample_evenly
from workbench.views.charts import (
    GREY,
    Axis,
    Band,
    Chart,
    Line,
    Mark,
    Points,
    ReferenceLine,
)
from workbench.views.curves.messages import format_set_name
from workbench.views.optimise.recommendation import get_change_unit

#: More recorded rows would hide the curves.
MAX_POINTS = 900


def rank_setpoints(curve_set: CurveSet) -> list[int]:
    """Return set-point indices: those with new curves first, by descending fraction of the gain."""
    return np.lexsort([-curve_set.gain_fractions, ~curve_set.changed_mask]).tolist()


def build_curve_chart(snapshot: Snapshot, curve_set: CurveSet, setpoint_index: int) -> Chart:
    """Chart one set-point's recorded values, present curve and new curve against load."""
    curves, tags, values = snapshot[CURVES], snapshot.recipe.tags, snapshot[CLEAN].values
    recent_rows = curve_set.rows[curve_set.rows >= curves.first_row]
    rows = subsample_evenly(recent_rows if len(recent_rows) else curve_set.rows, MAX_POINTS)
    name = curves.setpoints[setpoint_index]
    load, recorded = (values[tag].to_numpy()[rows] for tag in (curves.load_tag, name))
    present = curve_set.present[:, setpoint_index]
    recommended = curve_set.recommended[:, setpoint_index]
    marks: list[Mark] = [
        Points(load, recorded, size=3, opacity=0.35, colour=GREY, label="As run"),
        Line(curve_set.loads, present, dashed=True, colour=1, width=2, label="Present"),
    ]
    if curve_set.changed_mask[setpoint_index]:
        marks += [
            Line(curve_set.loads, recommended, width=2.5, label="New"),
            Points(curve_set.loads, recommended, size=7),
        ]
    low, high = min(recorded.min(), recommended.min()), max(recorded.max(), recommended.max())
    nearby_limits = [
        limit
        for limit in (tags[name].min, tags[name].max)
        if limit is not None and abs(limit - (low + high) / 2) <= 0.7 * (high - low)
    ]
    marks += [
        ReferenceLine(limit, colour=5, label="" if index else "Limit")
        for index, limit in enumerate(nearby_limits)
    ]
    title = name + _format_set_suffix(snapshot, curve_set)
    return Chart(
        title, Axis(tags.format_label(curves.load_tag)), Axis(tags[name].unit or name), marks
    )


def build_gain_chart(snapshot: Snapshot, curve_set: CurveSet, name: str) -> Chart:
    """Chart the change in output `name` against load, with its 90 % interval."""
    curves, tags = snapshot[CURVES], snapshot.recipe.tags
    output_index, has_data = curves.outputs.index(name), curve_set.hours > 0
    change, low, high = np.array(
        [
            [gain.change[output_index], gain.low[output_index], gain.high[output_index]]
            for gain in curve_set.gains
        ]
    )[has_data].T
    loads = curve_set.loads[has_data]
    marks = [
        Band(loads, low, high, label="90 % interval"),
        Line(loads, change, width=2),
        Points(loads, change, size=6),
        ReferenceLine(0, colour=GREY),
    ]
    title = f"{name}: change from how the plant was run{_format_set_suffix(snapshot, curve_set)}"
    change_axis = Axis(format_label("Change", get_change_unit(tags[name].unit)))
    return Chart(title, Axis(tags.format_label(curves.load_tag)), change_axis, marks)


def _format_set_suffix(snapshot: Snapshot, curve_set: CurveSet) -> str:
    return (
        ""
        if snapshot.recipe.curves.per == "plant"
        else f" ({format_set_name(snapshot, curve_set)})"
    )
