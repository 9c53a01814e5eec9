"""A monitored period, as charts."""

import numpy as np

from workbench.monitor.result import SECONDS_PER_DAY
from workbench.stats.sampling import subsample_evenly
from workbench.views.charts import (
    GREY,
    Axis,
    Band,
    Bars,
    Chart,
    Heatmap,
    Line,
    Mark,
    Points,
    ReferenceLine,
    Spans,
    build_trend_line,
)
from workbench.views.monitor.view_model import MonitorView

#: More points would hide the curve.
MAX_POINTS = 900
ON_COLOUR, OFF_COLOUR = 2, 5
#: From never on the curve to always, in an order of lightness that survives a grey printer.
ADHERENCE_COLOURS = ("#A63603", "#F16913", "#FDBE85", "#E3EEF5")
TIME_AXIS = Axis("Time", is_time=True)


def build_curve_chart(
    view: MonitorView, setpoint_index: int, set_index: int | None = None
) -> Chart:
    """Chart a set-point's values over its curve in one set, by default the commonest."""
    result, revision = view.result, view.revision
    set_index = int(np.bincount(result.set_indices).argmax()) if set_index is None else set_index
    issued_set, name = revision.sets[set_index], revision.setpoints[setpoint_index]
    loads, curve = issued_set.loads, issued_set.values[:, setpoint_index]
    offsets, tolerance = result.offsets[:, setpoint_index], issued_set.tolerances[setpoint_index]
    rows = np.flatnonzero((result.set_indices == set_index) & np.isfinite(offsets))
    rows = subsample_evenly(rows, MAX_POINTS)
    x, is_on = result.loads[rows], result.is_on_curve[rows, setpoint_index]
    y = np.interp(x, loads, curve) + offsets[rows]
    previous = issued_set.previous_values[:, setpoint_index]
    marks: list[Mark] = [
        Band(loads, curve - tolerance, curve + tolerance),
        Points(x[is_on], y[is_on], size=3, opacity=0.5, colour=ON_COLOUR, label="On"),
        Points(x[~is_on], y[~is_on], size=3, opacity=0.6, colour=OFF_COLOUR, label="Off"),
        Line(loads, previous, dashed=True, colour=GREY, label="Before"),
        Line(loads, curve, width=2, label="Issued" if revision.number else "New"),
    ]
    return Chart(
        name + f" ({issued_set.name})" * (len(revision.sets) > 1),
        Axis(revision.tags.format_label(revision.load_tag) or "Operating point"),
        Axis(revision.tags[name].unit or name),
        marks,
    )


def build_offset_chart(view: MonitorView, setpoint_index: int) -> Chart:
    """Chart a set-point's offset from its curve over time, with its departures shaded."""
    result, name = view.result, view.revision.setpoints[setpoint_index]
    tolerance = view.revision.sets[np.bincount(result.set_indices).argmax()].tolerances[
        setpoint_index
    ]
    spans = [(each.start, each.end) for each in result.departures if each.setpoint == name]
    marks: list[Mark] = [
        Spans(spans, colour=OFF_COLOUR, label="Departure" * bool(spans)),
        build_trend_line(result.times, result.offsets[:, setpoint_index].astype(float)),
        ReferenceLine(tolerance, colour=GREY, label="Band"),
        ReferenceLine(-tolerance, colour=GREY),
    ]
    offset_axis = Axis(f"Offset ({view.get_change_unit(name)})".removesuffix(" ()"))
    return Chart(f"{name}: offset from its curve", TIME_AXIS, offset_axis, marks)


def build_calendar_chart(view: MonitorView, max_count: int) -> Chart:
    """Chart the daily time on the curve of the `max_count` set-points that rank first."""
    result, days = view.result, view.result.days
    shown = view.ranked_setpoints[:max_count][::-1]
    labels = ((result.times - days[0]) // SECONDS_PER_DAY).astype(int)
    adherence = result.compute_adherence(labels, round((days[-1] - days[0]) / SECONDS_PER_DAY) + 1)
    edges = (days[0], days[-1] + SECONDS_PER_DAY, -0.5, len(shown) - 0.5)
    return Chart(
        "Time on the curves by day",
        Axis("Day", is_time=True),
        Axis("", categories=[view.revision.setpoints[index] for index in shown]),
        [Heatmap(100 * adherence.T[shown], edges)],
        Axis("On curve (%)", limits=(0, 100)),
        ADHERENCE_COLOURS,
    )


def build_loss_chart(view: MonitorView, target: str) -> Chart:
    """Chart the daily loss in `target`, beside the gain that was promised."""
    result, index = view.result, view.revision.outputs.index(target)
    lost = result.to_daily_frame()[f"{target} lost"].to_numpy()
    middays, width = result.days + SECONDS_PER_DAY / 2, 0.8 * SECONDS_PER_DAY
    marks: list[Mark] = [Bars(middays, lost, width, colour=OFF_COLOUR)]
    if (gain := -result.deliveries[target].promised * view.revision.worsening_signs[index]) > 0:
        marks.append(ReferenceLine(gain, label="The whole promised gain"))
    return Chart(
        f"{target} lost by being off the curves",
        Axis("Day", is_time=True),
        Axis(view.format_change_label(target, "lost")),
        marks,
    )
